"""OpenEXR, against OpenImageIO."""

import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import PROGRAM, noise

oiio = pytest.importorskip("OpenImageIO")
pytestmark = pytest.mark.skipif(
    not PROGRAM.with_name("gpufilter-openexr.so").exists(), reason="the module was not built"
)

COMPRESSIONS = ["none", "rle", "zips", "zip", "piz", "pxr24", "b44", "b44a", "dwaa", "dwab"]


def spec_of(samples, names, at=(0, 0), display=None, tile=None, **attributes):
    height, width, count = samples.shape
    kind = {"e": "half", "f": "float", "I": "uint"}[samples.dtype.char]
    spec = oiio.ImageSpec(width, height, count, kind)
    spec.channelnames = tuple(names)
    spec.x, spec.y = map(int, at)
    display = display or (*at, width, height)
    spec.full_x, spec.full_y, spec.full_width, spec.full_height = map(int, display)
    spec.tile_width, spec.tile_height = tile or (0, 0)
    for name, value in attributes.items():
        spec.attribute(name, *(value if isinstance(value, tuple) else [value]))
    return spec


def write(gf, samples, names, **options):
    path = str(gf.dir / "in.exr")
    out = oiio.ImageOutput.create(path)
    assert out.open(path, spec_of(samples, names, **options))
    assert out.write_image(samples) and out.close()
    return (gf.dir / "in.exr").read_bytes()


def read(gf, name):
    file = oiio.ImageInput.open(str(gf.dir / name))
    return file.read_image("float"), file.spec()


def held(gf, file, *args):
    """The floats that a filter would see, with any warning let pass."""
    done = gf.run("convert", "-", "-", "--format=raw", *args, input=file)
    assert done.returncode == 0, done.stderr
    return np.frombuffer(done.stdout, np.float32)


def by_hand(width, height, channels, rows, upward=False):
    """An uncompressed file of halves. Channels are (name, sampling), and rows are their bytes."""

    def attribute(name, kind, value):
        return b"%s\0%s\0%s%s" % (name, kind, struct.pack("<I", len(value)), value)

    listing = b"".join(name + b"\0" + struct.pack("<4I", 1, 0, n, n) for name, n in channels)
    window = struct.pack("<4i", 0, 0, width - 1, height - 1)
    file = b"v/1\1\2\0\0\0" + attribute(b"channels", b"chlist", listing + b"\0")
    file += attribute(b"compression", b"compression", b"\0")
    file += attribute(b"lineOrder", b"lineOrder", bytes([upward]))
    file += attribute(b"dataWindow", b"box2i", window)
    file += attribute(b"displayWindow", b"box2i", window) + b"\0"
    step = -1 if upward else 1
    chunks = [struct.pack("<2I", y, len(row)) + row for y, row in enumerate(rows)][::step]
    offsets = len(file) + 8 * height + np.cumsum([0, *map(len, chunks[:-1])])
    return file + offsets[::step].astype("<u8").tobytes() + b"".join(chunks)


def test_the_picture_is_the_display_window(gf, rng):
    for turn in range(40):
        height, width = rng.integers(1, [300, 40])
        samples = noise(rng, (height, width, 3), np.float32).astype("ef"[turn // 20])
        x, y, left, top = rng.integers(-30, 30, 4)
        across, down = rng.integers(1, [60, 300])
        file = write(
            gf,
            samples,
            "RGB",
            at=(x, y),
            display=(left, top, across, down),
            tile=(16, 8) if turn % 3 == 0 else None,
            compression=COMPRESSIONS[turn % 10],
        )
        canvas = np.zeros((400, 140, 3), np.float32)
        canvas[y + 30 :, x + 30 :][:height, :width] = read(gf, "in.exr")[0]
        expected = canvas[top + 30 :, left + 30 :][:down, :across]
        assert_array_equal(held(gf, file, "--threads", 3), expected.ravel(), f"turn {turn}")


def test_alpha_is_divided_out_and_is_zero_outside_the_data(gf):
    samples = np.array([[[0.25, 0.5, 1, 0.5], [1, 0.5, 0, 0]]], np.float32)
    file = write(gf, samples, "RGBA", display=(0, 0, 3, 1))
    assert held(gf, file).tolist() == [0.5, 1, 2, 0.5, 1, 0.5, 0, 0, 0, 0, 0, 0]


def test_straight_alpha_is_multiplied_in(gf):
    pam = b"P7\nWIDTH 2\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
    gf.ok("convert", "-", "out.exr", input=pam + bytes([255, 0, 0, 128, 255, 255, 255, 0]))
    assert_allclose(read(gf, "out.exr")[0], [[[128 / 255, 0, 0, 128 / 255], [0] * 4]], atol=1e-6)


@pytest.mark.parametrize(
    ("names", "picture"),
    [
        ("Z", [0]),
        ("A", [0]),
        ("R", [0]),
        ("mist.Z", [0]),
        ("R G", [0, 1, None]),
        ("R G B Z diffuse.R", [0, 1, 2]),
        ("Y Z", [0]),
        ("Z layer.red layer.green layer.blue", [1, 2, 3]),
        ("N.X N.Y N.Z key.R key.G key.B", [3, 4, 5]),
        ("V.AO.R V.AO.G V.AO.B V.Combined.R V.Combined.G V.Combined.B", [3, 4, 5]),
    ],
)
def test_channels_make_a_picture_and_each_can_be_picked(gf, rng, names, picture):
    names = names.split()
    samples = noise(rng, (2, 3, len(names)), np.float32)
    file = write(gf, samples, names)
    planes = [np.zeros((2, 3)) if c is None else samples[..., c] for c in picture]
    assert_array_equal(held(gf, file), np.dstack(planes).ravel())
    for number, name in enumerate(names):
        for word in [number, name]:
            assert_array_equal(gf.decode(file, "--channels", word), samples[..., number])
    assert f"0 {names[0]}" in gf.refuses(file, "--channels", "none")


@pytest.mark.parametrize("code", "efI")
@pytest.mark.parametrize("names", ["Y", "RGB"])
def test_written_files_keep_their_type_and_are_the_same_everywhere(gf, rng, code, names):
    samples = (rng.random((101, 700, len(names))) * 1000).astype(code)
    write(gf, samples, names)
    gf.ok("flip", "--axis=horizontal", "in.exr", "out.exr", "--threads=1")
    pixels, spec = read(gf, "out.exr")
    assert (spec.format, spec.channelnames) == (read(gf, "in.exr")[1].format, tuple(names))
    assert_array_equal(pixels, read(gf, "in.exr")[0][:, ::-1])
    piped = gf.ok("flip", "--axis=horizontal", "in.exr", "-", "--format=exr", "--threads=4")
    assert piped == (gf.dir / "out.exr").read_bytes()


def test_premultiplied_values_stand_between_exr_and_numpy(gf, rng):
    samples = noise(rng, (20, 30, 4), np.float32)
    samples[:5, :, 3] = 0
    assert_array_equal(gf.decode(write(gf, samples, "RGBA")), samples)
    for source in ["in.exr", "out.npy"]:
        gf.ok("flip", "--axis=vertical", source, "out.exr")
        assert_array_equal(read(gf, "out.exr")[0], samples[::-1])
    gf.ok("expr", "--formula=v", "in.exr", "out.exr")
    assert_allclose(read(gf, "out.exr")[0], samples, rtol=1e-6)


ACES = tuple(np.float32([0.7347, 0.2653, 0, 1, 0.0001, -0.077, 0.32168, 0.33767]).tolist())
REC_709 = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329)
# The Academy's matrix from ACES 2065-1 to Rec. 709, with Bradford's adaptation.
FROM_ACES = np.array(
    [[2.52169, -1.13413, -0.38756], [-0.27648, 1.37272, -0.09624], [-0.01538, -0.15298, 1.16835]]
)


def write_in(gf, name, primaries, light):
    stored = light @ np.linalg.inv(FROM_ACES).T if primaries == ACES else light
    file = write(gf, stored.astype(np.float32), "RGB", chromaticities=("float[8]", primaries))
    (gf.dir / name).write_bytes(file)


def test_srgb_follows_chromaticities_and_keeps_highlights(gf, rng):
    light = rng.random((9, 8, 3)) * 6
    write_in(gf, "aces.exr", ACES, light)
    assert b"Stated primaries" in gf.ok("info", "aces.exr")
    gf.ok("convert", "aces.exr", "out.exr", "--srgb")
    found, spec = read(gf, "out.exr")
    assert spec.getattribute("chromaticities") is None
    assert_allclose(found, light, atol=0.01)


@pytest.mark.parametrize(
    "command",
    [
        ["convert", "aces.exr", "out.png", "--srgb"],
        ["join", "plain.png", "aces.exr", "-o", "out.png"],
        ["join", "aces.exr", "aces.exr", "-o", "out.png"],
        ["join", "aces.exr", "709.exr", "-o", "out.png"],
        ["montage", "plain.png", "aces.exr", "--columns=1", "-o", "out.png"],
        ["blend", "plain.png", "aces.exr", "out.png"],
        ["blend", "aces.exr", "plain.png", "out.png"],
        ["blend", "aces.exr", "aces.exr", "out.png"],
        ["blend", "709.exr", "aces.exr", "out.png"],
    ],
    ids=" ".join,
)
def test_the_same_light_in_other_primaries_looks_the_same(gf, rng, command):
    light = 0.1 + 0.8 * rng.random((9, 8, 3))
    write_in(gf, "aces.exr", ACES, light)
    write_in(gf, "709.exr", REC_709, light)
    gf.ok("convert", "709.exr", "plain.png")
    gf.ok(*command)
    last = f"--frame={int(command[0] == 'join')}"
    found = gf.decode((gf.dir / "out.png").read_bytes(), "--srgb", last)[-9:, :, :3]
    assert_allclose(
        found / np.iinfo(found.dtype).max, 1.055 * light ** (1 / 2.4) - 0.055, atol=0.02
    )


def test_diff_goes_by_chromaticities(gf, rng):
    light = rng.random((9, 8, 3))
    write_in(gf, "aces.exr", ACES, light)
    write_in(gf, "709.exr", REC_709, light)
    gf.ok("diff", "aces.exr", "709.exr", "--tolerance=1")
    write(gf, light.astype(np.float32), "RGB", chromaticities=("float[8]", ACES))
    assert gf.run("diff", "in.exr", "709.exr", "--tolerance=1").returncode == 1


def test_chromaticities_are_kept_and_a_chosen_depth_outranks_half(gf):
    write(gf, np.ones((2, 2, 3), np.float16), "RGB", chromaticities=("float[8]", ACES))
    gf.ok("convert", "--depth=32", "in.exr", "out.exr")
    spec = read(gf, "out.exr")[1]
    assert (spec.getattribute("chromaticities"), spec.format) == (ACES, oiio.TypeFloat)


def test_rows_may_be_stored_from_the_bottom_up(gf, rng):
    samples = rng.random((150, 9)).astype(np.float16)
    file = by_hand(9, 150, [(b"Y", 1)], [row.tobytes() for row in samples], upward=True)
    assert_array_equal(gf.decode(file), samples)


def test_parts_are_frames(gf, rng):
    parts = [noise(rng, (3, 4, 3), np.float32), noise(rng, (3, 4, 1), np.float32)]
    specs = [spec_of(part, names) for part, names in zip(parts, ["RGB", "Z"], strict=True)]
    path = str(gf.dir / "in.exr")
    out = oiio.ImageOutput.create(path)
    assert out.open(path, tuple(specs)) and out.write_image(parts[0])
    assert out.open(path, specs[1], "AppendSubimage") and out.write_image(parts[1]) and out.close()
    file = (gf.dir / "in.exr").read_bytes()
    for number, part in enumerate(parts):
        assert_array_equal(gf.decode(file, "--frame", number), part.squeeze())
    assert "no frame 2" in gf.refuses(file, "--frame", 2)


def test_luminance_and_chroma_become_colours(gf):
    colour = np.array([0.6, 0.3, 0.1])
    luminance = colour @ [0.2126, 0.7152, 0.0722]
    red, _, blue = colour / luminance - 1
    rows = [np.float16([blue] * 3 + [red] * 3 + [luminance] * 6), np.float16([luminance] * 6)]
    file = by_hand(6, 4, [(b"BY", 2), (b"RY", 2), (b"Y", 1)], [row.tobytes() for row in rows] * 2)
    assert_allclose(held(gf, file).reshape(24, 3), [colour] * 24, atol=2e-3)


def test_a_subsampled_channel_is_repeated(gf):
    samples = np.arange(120, dtype=np.float16).reshape(40, 3)
    rows = [b"" if y % 3 else samples[y // 3].tobytes() for y in range(120)]
    rows = [row + bytes(18) for row in rows]
    file = by_hand(9, 120, [(b"U", 3), (b"V", 1)], rows)
    assert_array_equal(gf.decode(file, "--channels", "U"), samples.repeat(3, 0).repeat(3, 1))


def test_deep_files_and_newer_kinds_are_refused_by_name(gf):
    spec = spec_of(np.zeros((2, 2, 1), np.float32), "Z")
    spec.deep = True
    assert oiio.ImageBuf(spec).write(str(gf.dir / "deep.exr"))
    assert "deep OpenEXR" in gf.fails("convert", "deep.exr", "out.npy")
    file = by_hand(1, 1, [(b"Y", 1)], [bytes(2)])
    assert gf.decode(file).tolist() == [[0]]
    newer = file.replace(b"compression\0\1\0\0\0\0", b"compression\0\1\0\0\0\x63")
    for other in [newer, file[:4] + b"\3" + file[5:]]:
        assert "kind of OpenEXR file cannot be read" in gf.refuses(other)


def test_cuts_damage_and_vast_claims_are_refused(gf, rng):
    file = write(gf, np.ones((40, 30, 3), np.float16), "RGB", compression="zip")
    for size in [*range(4, len(file), 37), len(file) - 1]:
        assert "cut off" in gf.refuses(file[:size])
    assert "damaged OpenEXR" in gf.refuses(file[:-9] + bytes(9))
    vast = file.replace(struct.pack("<2i", 29, 39), struct.pack("<2i", 20_000_000, 39))
    assert "too short" in gf.refuses(vast)


@pytest.mark.parametrize("compression", COMPRESSIONS[:4])
def test_a_window_wider_than_its_pixels_is_damage(gf, compression):
    file = write(gf, np.ones((40, 30, 3), np.float16), "RGB", compression=compression)
    assert (gf.decode(file) == 1).all()
    wider = file.replace(struct.pack("<2i", 29, 39), struct.pack("<2i", 59, 39))
    assert "damaged OpenEXR" in gf.refuses(wider)
