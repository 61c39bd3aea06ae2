"""The C library through ctypes, which knows only its binary interface, against the program."""

import ctypes as c

import numpy as np
import pytest
import test_memory
from PIL import Image
from profiles import P3
from support import PROGRAM, noise, sanitized


def structure(**fields):
    """A structure that starts with its size, and knows it."""

    class Sized(c.Structure):
        _fields_ = [("size", c.c_size_t), *fields.items()]

        def __init__(self, **values):
            super().__init__(c.sizeof(Sized), **values)

    return Sized


Picture = structure(
    data=c.c_void_p,
    stride=c.c_ssize_t,
    **dict.fromkeys(["width", "height", "layout", "depth", "memory"], c.c_int),
    stream=c.c_void_p,
    allocation=c.c_void_p,
)
Loading = structure(**dict.fromkeys(["frame", "no_orient", "stored_colors", "reserved"], c.c_int))
LoadingThrough = structure(**dict(Loading._fields_[1:]), chain=c.c_void_p)
Saving = structure(
    format=c.c_char_p,
    **dict.fromkeys(["quality", "subsampling", "compression", "lossless"], c.c_int),
)


class Library:
    def __init__(self):
        self.so = c.CDLL(str(PROGRAM.with_name("libgpufilter.so.1")))
        self.context = self.call("gf_context_create", None, gives=c.c_void_p)

    def call(self, name, *args, gives=c.c_bool):
        function, why = self.so[name], c.create_string_buffer(1024)
        function.restype = gives
        result = function(*(c.byref(a) if isinstance(a, c.Structure) else a for a in args), why)
        assert result, why.value
        return gives(result)


@pytest.fixture
def library(gf, monkeypatch):
    if sanitized() or not PROGRAM.with_name("libgpufilter.so.1").exists():
        pytest.skip("there is no library that Python can load")
    monkeypatch.chdir(gf.dir)
    opened = Library()
    yield opened
    opened.so.gf_context_destroy(opened.context)


def view(array):
    """Of 8-bit RGB."""
    height, width, _ = array.shape
    return Picture(
        data=array.ctypes.data,
        stride=array.strides[0],
        width=width,
        height=height,
        layout=3,
        depth=8,
    )


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, "--srgb --frame 0"),
        ({"frame": 1}, "--srgb --frame 1"),
        ({"no_orient": 1}, "--srgb --frame 0 --no-orient"),
    ],
)
def test_loading_is_the_programs(gf, rng, library, options, flags):
    first, second = (Image.fromarray(noise(rng, (20, 30, 3))) for _ in range(2))
    first.save(
        "in.tif", save_all=True, append_images=[second], icc_profile=P3.icc(), tiffinfo={0x112: 6}
    )
    gf.ok("convert", "in.tif", "expected.npy", *flags.split())
    expected = gf.load("expected.npy")
    actual = np.zeros_like(expected)
    library.call("gf_image_load", library.context, b"in.tif", view(actual), Loading(**options))
    np.testing.assert_array_equal(actual, expected)


def test_a_chain_given_to_the_loader_decodes_a_jpeg_small(gf, rng, library):
    Image.fromarray(noise(rng, (400, 640, 3))).save("a.jpg")
    text, through, after = "thumbnail --size 40 | sharpen", *np.zeros((2, 25, 40, 3), np.uint8)
    chain = library.call("gf_chain_create", library.context, text.encode(), gives=c.c_void_p)
    options = LoadingThrough(chain=chain)
    library.call("gf_image_load", library.context, b"a.jpg", view(through), options)
    library.call("gf_chain_run", chain, view(np.array(Image.open("a.jpg"))), view(after))
    library.so.gf_chain_destroy(chain)
    gf.ok("run", text, "a.jpg", "out.npy")
    np.testing.assert_array_equal(through, gf.load("out.npy"))
    assert not np.array_equal(through, after)


def test_profiles_are_applied_unless_refused(gf, rng, library):
    stored, base = noise(rng, (2, 20, 30, 3))
    Image.fromarray(stored).save("p3.png", icc_profile=P3.icc())
    actual = np.zeros_like(stored)
    options = Loading(stored_colors=1)
    library.call("gf_image_load", library.context, b"p3.png", view(actual), options)
    np.testing.assert_array_equal(actual, stored)

    text = "mix --with p3.png | sharpen"
    chain = library.call("gf_chain_create", library.context, text.encode(), gives=c.c_void_p)
    library.call("gf_chain_run", chain, view(base[::-1]), view(actual))
    library.so.gf_chain_destroy(chain)
    np.testing.assert_array_equal(actual, gf.apply(text, base[::-1]))


@pytest.mark.parametrize(
    ("name", "options", "flags"),
    [
        ("a.png", {}, ""),
        ("a.png", {"compression": -1}, "--compression 0"),
        ("a.tif", {"compression": 9}, "--compression 9"),
        ("a.jpg", {}, ""),
        ("a.jpg", {"quality": 40, "subsampling": 444}, "--quality 40 --subsampling 444"),
        ("a", {"format": b"jpeg", "subsampling": 422}, "--format jpeg --subsampling 422"),
        ("a.webp", {"lossless": 1}, "--lossless"),
    ],
)
def test_saving_is_the_programs(gf, rng, library, name, options, flags):
    image = noise(rng, (20, 30, 3)) // 64
    library.call("gf_image_save", library.context, name.encode(), view(image), Saving(**options))
    gf.ok("convert", gf.save("in.npy", image), f"program-{name}", *flags.split())
    assert (gf.dir / name).read_bytes() == (gf.dir / f"program-{name}").read_bytes()


def test_any_allocation_may_fail(gf, rng, monkeypatch):
    program = PROGRAM.with_name("test_starved_api")
    if not program.exists():
        pytest.skip("test_starved_api was not built")
    monkeypatch.setattr(test_memory, "STARVED", program)
    Image.fromarray(noise(rng, (20, 30, 3))).save(gf.dir / "in.png")
    test_memory.starve(gf, "library")
