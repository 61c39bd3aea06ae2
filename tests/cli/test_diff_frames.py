"""`diff` and `regress` on files of several frames, which Pillow writes."""

import io
import json
import zlib

import numpy as np
import pytest
from PIL import Image
from suites import TREES, boxes, canvas, page_data, pair, put, regress, report

FORMATS = ["tiff", "gif", "png", "webp", "ppm"]


def frames(count, changed=()):
    """No two are alike, so that encoders merge none. A changed one has 16 more dark pixels."""
    return [canvas((i, 0), *[(30, 10 + i % 20)] * (i in changed)) for i in range(count)]


def encoded(images, format, **options):
    if format == "ppm":
        return b"".join(b"P6 %d %d 255\n" % i.shape[1::-1] + i.tobytes() for i in images)
    first, *rest = map(Image.fromarray, images)
    file = io.BytesIO()
    first.save(file, format, save_all=True, append_images=rest, lossless=True, **options)
    return file.getvalue()


def save(gf, name, images):
    return put(gf.dir / name, encoded(images, name.split(".")[-1])).name


def failed(result):
    ranges = result["frames"]["list"]
    return [i for r in ranges for i in range(r["from"], r["from"] + r["count"])]


@pytest.mark.parametrize("format", FORMATS)
def test_the_frames_that_differ_are_found(gf, rng, format):
    a = save(gf, f"a.{format}", frames(7))
    assert report(gf, a, save(gf, "same.tiff", frames(7)))["compared_pixels"] == 7 * 2400
    for count in 1, 2, 4:
        changed = sorted(rng.choice(7, count, replace=False))
        b = save(gf, f"b.{format}", frames(7, changed))
        result = report(gf, a, b, "diff.png")
        assert not result["same"] and failed(result) == changed
        assert result["diff_pixels"] == 16 * count and result["frames"]["shown"] == changed[0]
        alone = report(gf, a, b, "alone.png", "--frame", changed[0])
        assert "frames" not in alone and result["psnr"] == alone["psnr"]
        assert boxes(result) == boxes(alone) == [(30, 10 + changed[0], 4, 4)]
        assert (gf.dir / "diff.png").read_bytes() == (gf.dir / "alone.png").read_bytes()


def test_limits_and_masks_hold_for_each_frame(gf):
    a, b = save(gf, "a.tiff", frames(6)), save(gf, "b.tiff", frames(6, [1, 2, 5]))
    assert b"\n3 of 6 frames differ: 1-2, 5; frame 1 is shown\n" in gf.run("diff", a, b).stdout
    assert report(gf, a, b, "--max-diff-pixels", 16)["same"]
    assert failed(report(gf, a, b, "--max-diff-ratio", 15.9 / 2400)) == [1, 2, 5]
    mask = np.zeros((40, 60), np.uint8)
    mask[:16, 30:] = 255
    gf.save("mask.npy", mask)
    done = gf.run("diff", a, b, "--json", "--mask=-", input=(gf.dir / "mask.npy").read_bytes())
    assert failed(json.loads(done.stdout)) == [5]


@pytest.mark.parametrize("format", FORMATS)
def test_different_counts_fail_whatever_the_limits(gf, format):
    a, b = save(gf, f"a.{format}", frames(2)), save(gf, f"b.{format}", frames(4))
    for order in (a, b), (b, a):
        result = report(gf, *order, "diff.png", "--max-diff-ratio=1", "--ignore=60x40+0+0")
        assert not result["same"] and failed(result) == [2, 3]
    assert (result["frames"]["a"], result["frames"]["b"]) == (4, 2)
    assert report(gf, a, b, "diff.png")["diff_pixels"] == 2 * 2400
    drawn = np.asarray(Image.open(gf.dir / "diff.png"))
    assert (drawn[..., 0] > drawn[..., 1]).all()
    assert b"numbers of frames differ: 2 and 4\n" in gf.run("diff", a, b).stdout


def test_each_frame_is_held_to_the_size_limit(gf):
    a = save(gf, "a.tiff", [canvas()] * 3)
    b = save(gf, "b.tiff", [canvas()[:-1], canvas()[:, :-2], canvas()])
    assert report(gf, a, b, "--max-size-diff=2")["same"]
    assert failed(report(gf, a, b, "--max-size-diff=1")) == [1]
    assert failed(report(gf, a, save(gf, "c.tiff", [canvas()] * 2), "--max-size-diff=99")) == [2]


def test_regress_takes_the_size_limit(gf):
    pair(gf, "a.png", canvas(), canvas()[:-1])
    assert gf.run("regress", *TREES).returncode == 1
    assert gf.run("regress", *TREES, "--max-size-diff=1").returncode == 0


def test_pages_may_have_their_own_sizes(gf):
    pages = [canvas(), canvas(size=(9, 70)), canvas(size=(50, 8))]
    a, b = save(gf, "a.tiff", pages), save(gf, "b.ppm", pages)
    assert report(gf, a, b, "--ignore=2x2+0+0")["compared_pixels"] == 2400 + 630 + 400 - 12
    result = report(gf, a, save(gf, "c.ppm", [*pages[:2], canvas(size=(50, 9))]))
    assert failed(result) == [2] and (result["a"]["width"], result["b"]["width"]) == (8, 9)


def test_a_pyramid_s_levels_are_no_pages(gf):
    tifffile = pytest.importorskip("tifffile")
    with tifffile.TiffWriter(gf.dir / "a.tiff") as file:
        for page in frames(4):
            file.write(page)
            file.write(page[::2, ::2], subfiletype=1)
    result = report(gf, "a.tiff", save(gf, "b.tiff", frames(4, [2])))
    assert failed(result) == [2] and result["frames"]["a"] == 4


@pytest.mark.parametrize(
    ("header", "options"), [(b"P5 2 1 255\n", []), (b"", ["--raw", "2x1:gray"])], ids=["pgm", "raw"]
)
def test_frames_on_a_pipe(gf, header, options):
    first, second, other = header + b"\1\2", header + b"\3\4", header + b"\3\5"
    put(gf.dir / "a", first + second)
    command = "diff", "a", "-", *options
    gf.ok(*command, input=first + second)
    for stream, index in (first, 1), (first + other, 1), (first + second + second, 2):
        done = gf.run(*command, "--json", input=stream)
        assert done.returncode == 1 and failed(json.loads(done.stdout)) == [index]
    assert "cut off" in gf.fails(*command, input=first + second + second[:-1])
    gf.ok(*command, "--frame", 0, input=first + other)


@pytest.mark.parametrize("format", FORMATS[:-1])
def test_a_pipe_is_kept_for_its_later_frames(gf, format):
    a, b = save(gf, f"a.{format}", frames(3)), save(gf, f"b.{format}", frames(3, [2]))
    piped = gf.run("diff", a, "-", "--json", input=(gf.dir / b).read_bytes())
    assert failed(json.loads(piped.stdout)) == [2]
    with open(gf.dir / b, "rb") as file:
        assert failed(json.loads(gf.run("diff", a, "-", "--json", stdin=file).stdout)) == [2]


@pytest.mark.parametrize("format", FORMATS)
def test_copies_get_the_result_of_a_comparison(gf, format):
    file = encoded(frames(5), format)
    pair(gf, f"copies.{format}", file, file)
    pair(gf, f"decoded.{format}", file, encoded(frames(5), "ppm") + b"\n")
    copies, decoded = regress(gf, "--ignore=3x3+1+1", "--ssim", status=0).values()
    assert copies | {"path": ""} == decoded | {"path": ""} and copies["frames"]["a"] == 5


@pytest.mark.parametrize(
    ("format", "options"),
    [
        ("tiff", {"compression": "tiff_adobe_deflate"}),
        ("gif", {}),
        ("gif", {"disposal": 2}),
        ("gif", {"disposal": 3}),
        ("png", {}),
        ("png", {"disposal": 1}),
        ("webp", {}),
    ],
)
def test_damage_to_any_frame_of_copies_is_found(gf, rng, format, options):
    whole = encoded(frames(4), format, **options)
    for i in range(30):
        damaged = bytearray(whole)
        damaged[rng.integers(len(whole) // 4, len(whole))] ^= 0xFF
        damaged = with_sound_checksums(damaged) if format == "png" else bytes(damaged)
        pair(gf, f"copies/{i}.{format}", damaged, damaged)
        pair(gf, f"decoded/{i}.{format}", damaged, damaged + b"\0\0")
    found = {path: image["status"] for path, image in regress(gf, status=2).items()}
    for i in range(30):
        assert found[f"copies/{i}.{format}"] == found[f"decoded/{i}.{format}"]


def with_sound_checksums(png):
    at = 8
    while (end := at + 8 + int.from_bytes(png[at : at + 4], "big")) + 4 <= len(png):
        png[end : end + 4] = zlib.crc32(png[at + 4 : end]).to_bytes(4, "big")
        at = end + 4
    return bytes(png)


def test_the_report_shows_the_first_frame_that_differs(gf):
    before, after = frames(3), frames(3, [1])
    pair(gf, "changed.png", encoded(before, "png"), encoded(after, "png"))
    pair(gf, "longer.gif", encoded(before[:2], "gif"), encoded(before, "gif"))
    pair(gf, "added.tiff", None, encoded(before, "tiff"))
    done = gf.run("regress", *TREES, "--report=report")
    assert (done.returncode, done.stderr) == (1, b"")
    assert b"1 of 3 frames differs: 1;" in done.stdout and b"was 2 and is 3" in done.stdout
    shown = {}
    for path, image in page_data(gf.dir / "report/index.html").items():
        for role in {"baseline", "actual"} & image["pictures"].keys():
            with Image.open(gf.dir / "report" / image["pictures"][role]["src"]) as file:
                shown[path, role] = file.convert("RGB").tobytes()
    assert shown == {
        ("changed.png", "baseline"): before[1].tobytes(),
        ("changed.png", "actual"): after[1].tobytes(),
        ("longer.gif", "actual"): before[2].tobytes(),
        ("added.tiff", "actual"): before[0].tobytes(),
    }
    gf.ok("regress", *TREES, "--update")
    assert gf.ok("regress", *TREES) == b""
