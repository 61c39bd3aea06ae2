"""TIFF's pages, a file for each frame, join, and batches of such files."""

import io

import numpy as np
import pytest
import tifffile
from animations import DELAYS, FORMATS, assert_frames, play, save, scene
from PIL import Image
from profiles import P3
from support import noise


def write_pages(path, pages, **options):
    with tifffile.TiffWriter(path) as file:
        for i, page in enumerate(pages):
            file.write(page, metadata=None, resolution=(100 + i, 100 + i), **options)
    return path.name


def assert_pages(file, expected):
    with tifffile.TiffFile(file) as tiff:
        assert len(tiff.pages) == len(expected)
        for page, wanted in zip(tiff.pages, expected, strict=True):
            assert page.dtype == wanted.dtype
            np.testing.assert_array_equal(page.asarray(), wanted)


@pytest.fixture
def pages(rng):
    return [
        noise(rng, (9, 7)),
        noise(rng, (400, 301, 3), np.uint16),
        noise(rng, (5, 6), np.float32),
    ]


def test_pages_keep_their_own_kind(gf, pages):
    path, flipped = gf.dir / "a.tif", [page[::-1] for page in pages]
    piped = (gf.dir / write_pages(path, pages)).read_bytes()
    gf.ok("flip", "--axis=vertical", path, path)
    assert_pages(path, flipped)
    with tifffile.TiffFile(path) as tiff:
        assert [page.tags["XResolution"].value for page in tiff.pages] == [
            (n, 1) for n in (100, 101, 102)
        ]
    result = gf.ok("flip", "--axis=vertical", "-", "-", "--format=tiff", input=piped)
    assert_pages(io.BytesIO(result), flipped)


def test_in_place_looks_at_every_page(gf, pages):
    path = gf.dir / write_pages(gf.dir / "a.tif", pages[:2])
    before = path.read_bytes()
    gf.ok("thumbnail", "--size=500", path, path)
    assert path.read_bytes() == before
    gf.ok("thumbnail", "--size=40", path, path)
    assert [page.shape for page in tifffile.TiffFile(path).pages] == [(9, 7), (40, 30, 3)]


@pytest.mark.parametrize(
    "second, cause",
    [
        ({"photometric": "separated"}, "CMYK"),
        ({"extratags": [(40000, "s", 0, "private")]}, "tag 40000"),
        ({"subfiletype": 1}, "smaller versions"),
    ],
)
def test_what_a_later_page_would_lose(gf, rng, second, cause):
    (gf.dir / "d").mkdir()
    path = gf.dir / "d/a.tif"
    with tifffile.TiffWriter(path) as file:
        for options in [{}, second, {}]:
            file.write(noise(rng, (8, 8, 4)), metadata=None, **options)
    before = path.read_bytes()
    assert cause in gf.fails("invert", path, path)
    assert cause in gf.run("batch", "invert", "d", "d", "--in-place", "--dry-run").stderr.decode()
    assert path.read_bytes() == before


def test_a_stack_of_more_dimensions_is_not_flattened(gf, rng):
    tifffile.imwrite(gf.dir / "a.tif", noise(rng, (2, 5, 8, 8)))
    assert "stack" in gf.fails("invert", "a.tif", "a.tif")


def test_pages_are_trimmed_apart_and_make_no_apng(gf):
    frames = scene(2, alpha=True)
    frames[1, 20, 20] = 255
    source = save(gf.dir / "in.tif", frames)
    gf.ok("trim", source, "out.tif")
    assert_pages(gf.dir / "out.tif", [frames[0, 5:11, 3:10], frames[1, 6:21, 6:21]])
    assert b"only the first of 2" in gf.run("convert", source, "out.png").stderr
    assert "one size" in gf.fails("convert", "out.tif", "out.gif")


def test_a_file_for_each_frame(gf, pages):
    gf.ok("convert", write_pages(gf.dir / "in.tif", pages), "new/p{frame}.npy")
    assert sorted(path.name for path in (gf.dir / "new").iterdir()) == [
        "p0.npy",
        "p1.npy",
        "p2.npy",
    ]
    for i, page in enumerate(pages):
        np.testing.assert_array_equal(gf.load(f"new/p{i}.npy"), page)
    gf.ok("convert", "in.tif", "only{frame}.npy", "--frame=2")
    gf.ok("convert", "new/p0.npy", "only{frame}.npy")
    assert sorted(path.name for path in gf.dir.glob("only*")) == ["only0.npy", "only2.npy"]


@pytest.mark.parametrize("name", ["0.gif", "1.gif"])
def test_numbered_files_spare_their_input(gf, name):
    path = gf.dir / save(gf.dir / name, scene())
    before = path.read_bytes()
    assert "4 frames" in gf.fails("convert", path, "{frame}.gif")
    assert path.read_bytes() == before


@pytest.mark.parametrize("kind", FORMATS)
def test_join(gf, kind):
    frames, grey = scene(), np.full((24, 32), 77, np.uint8)
    inputs = gf.save("grey.npy", grey), save(gf.dir / "moving.gif", frames)
    out, exact = gf.dir / f"out.{kind}", ["--lossless"] * (kind == "webp")
    gf.ok("join", *inputs, "-o", out, *exact)
    assert_frames(out, [grey, *frames])
    assert play(out)[1:] == ([100, *DELAYS], 0)
    gf.ok("join", *inputs, "-o", out, "--delay=30", *exact)
    assert play(out)[1] == [30] * 5


def test_join_makes_pages(gf, pages):
    gf.ok("join", *(gf.save(f"{i}.npy", page) for i, page in enumerate(pages)), "-o", "out.tif")
    assert_pages(gf.dir / "out.tif", pages)
    assert "one size" in gf.fails("join", "0.npy", "1.npy", "-o", "out.webp")
    assert "one frame" in gf.fails("join", "0.npy", "-o", "out.jpg")
    assert "is an input" in gf.fails("join", "0.npy", "out.tif", "-o", "out.tif")
    assert "missing.png" in gf.fails("join", "0.npy", "missing.png", "-o", "new.tif")
    assert not list(gf.dir.glob("*.webp")) and not (gf.dir / "new.tif").exists()


def test_join_brings_colours_into_the_first_profile(gf):
    image = Image.new("RGB", (4, 4), (200, 60, 50))
    image.save(gf.dir / "srgb.png")
    image.save(gf.dir / "p3.png", icc_profile=P3.icc())
    gf.ok("join", "srgb.png", "p3.png", "-o", "out.png")
    first, second = (frame[0, 0, :3] for frame in play(gf.dir / "out.png")[0])
    assert tuple(first) == (200, 60, 50) and np.abs(second - np.array([217, 42, 39])).max() <= 1


def test_a_batch_filters_every_frame(gf):
    (gf.dir / "src").mkdir()
    names = [save(gf.dir / f"src/{kind}{{frame}}.{kind}", scene()) for kind in [*FORMATS, "tif"]]
    assert gf.run("batch", "tee {name}-copy.tif | invert", "src", "dst").returncode == 0
    for name in names:
        assert_frames(gf.dir / "dst" / name, 255 - scene())
        assert_frames(gf.dir / "dst" / f"{name.split('.')[0]}-copy.tif", scene())


@pytest.mark.parametrize("where", [["dst"], ["src", "--in-place"]])
def test_a_gif_that_became_a_png_stays_one(gf, where):
    (gf.dir / "src/below").mkdir(parents=True)
    save(gf.dir / "src/below/a.gif", scene())
    assert gf.run("batch", "invert", "src", *where, "--format=png").returncode == 0
    images = {path: path.read_bytes() for path in gf.dir.rglob("a.*")}
    for _ in range(2):
        assert gf.run("batch", "invert", "src", *where).returncode == 0
        assert {path: path.read_bytes() for path in gf.dir.rglob("a.*")} == images


@pytest.mark.parametrize("options", [{"imagej": True}, {}])
@pytest.mark.parametrize("shape", [(5, 40, 33), (2, 3, 9, 7), (4, 9, 7, 3)])
def test_a_stack_with_one_directory_has_all_its_frames(gf, rng, options, shape):
    def write(name):
        photometric = "rgb" if shape[-1] == 3 else "minisblack"
        tifffile.imwrite(gf.dir / name, stack, truncate=True, photometric=photometric, **options)

    stack = noise(rng, shape, np.uint8 if shape[-1] == 3 else np.uint16)
    frames = stack.reshape(-1, *shape[-3 if shape[-1] == 3 else -2 :])
    write("a.tif")
    gf.ok("invert", "a.tif", "out.tif")
    assert_pages(gf.dir / "out.tif", ~frames)
    assert "description of a stack" in gf.fails("invert", "a.tif", "a.tif")

    frames[-1, -1, -1] ^= 1
    write("b.tif")
    said = gf.run("diff", "a.tif", "b.tif").stdout.decode()
    assert f"1 of {len(frames)} frames" in said and f": {len(frames) - 1}" in said
    file = (gf.dir / "b.tif").read_bytes()
    assert "cut off" in gf.refuses(file[: -frames[0].nbytes], "--frame=0")


def test_a_page_with_its_stacks_description_is_one_frame(gf, rng):
    page = noise(rng, (9, 7))
    tifffile.imwrite(gf.dir / "a.tif", page, description="ImageJ=1.54\nimages=9\n", metadata=None)
    np.testing.assert_array_equal(gf.decode((gf.dir / "a.tif").read_bytes()), page)


@pytest.mark.parametrize("shape", [(2, 9, 7), (5, 9, 7, 3), (6, 9, 7, 4)])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_tifffiles_plain_stacks_are_replaced_unless_data_follows(gf, rng, shape, dtype):
    stack, path = noise(rng, shape, dtype), gf.dir / "a.tif"
    tifffile.imwrite(path, stack, photometric="rgb" if len(shape) == 4 else "minisblack")
    file = path.read_bytes()
    gf.ok("flip", "--axis=vertical", path, path)
    assert_pages(path, stack[:, ::-1])
    path.write_bytes(file + b"some more")
    assert "appended data" in gf.fails("invert", path, path)
