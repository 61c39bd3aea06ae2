"""`gpufilter diff`, held to NumPy, OpenCV, pixelmatch's counts and worked cases."""

import csv
import os

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin
from suites import boxes, report
from support import DTYPES, full, noise

RED, AMBER, MAGENTA = [255, 0, 0], [255, 200, 0], [200, 0, 200]


def pixel(*samples, dtype=np.uint8):
    return np.array([[samples]], dtype)


def white(height, width):
    return np.full((height, width, 3), 255, np.uint8)


def dotted(count=5):
    a, b = white(40, 50), white(40, 50)
    b[20, 10 : 10 + count] = 0
    return a, b


def picture(gf, name="diff.png"):
    return np.asarray(Image.open(gf.dir / name))


WHITE_CORNER = np.pad(white(1, 1), [(0, 1), (0, 1), (0, 0)])


@pytest.mark.parametrize(
    ("a", "b", "count", "delta"),
    [
        (pixel(0x8B, 0x40, 0x5F), pixel(0x8C, 0x40, 0x5F), 1, 1),
        (pixel(255, 255, 255, 255), pixel(255, 255, 255, 0), 1, 255),
        (pixel(0, 0, 0), pixel(0, 0, 0, 0), 1, 255),
        (white(1, 1), WHITE_CORNER, 3, 0),
        (pixel(9, 9, 1000, dtype=np.uint16), pixel(9, 9, 1001, dtype=np.uint16), 1, 1 / 257),
        (pixel(0, 0, np.nan, dtype=np.float32), pixel(0, 0, 0, dtype=np.float32), 1, 255),
        (pixel(0, 0, 2, dtype=np.float32), pixel(0, 0, 4, dtype=np.float32), 1, 510),
    ],
)
def test_what_other_tools_have_missed_differs(gf, a, b, count, delta):
    for pair in [(a, b), (b, a)]:
        result = report(gf, *pair, "diff.png")
        assert not result["same"]
        assert (result["diff_pixels"], result["max_delta"]) == (count, pytest.approx(delta))


@pytest.mark.parametrize("metric", ["exact", "yiq", "screen"])
def test_layout_depth_and_hidden_colour_do_not_count(gf, rng, metric):
    gray = np.arange(256, dtype=np.uint8).reshape(16, 16)
    rgba = np.dstack([gray, gray, gray, np.full_like(gray, 255)])
    hidden = noise(rng, (2, 16, 16, 4)) * np.uint8([1, 1, 1, 0])
    odd = pixel(np.nan, np.inf, 0.0, dtype=np.float32)
    pairs = [(gray, rgba), (gray, rgba * np.uint16(257)), (gray / np.float32(255), rgba), hidden]
    for a, b in [*pairs, (odd, odd * np.float32([1, 1, -1]))]:
        result = report(gf, a, b, "--metric", metric, "--ssim")
        assert result["same"] and result["regions"] == []
        assert [result[key] for key in ("max_delta", "psnr", "ssim")] == [0, None, 1]


@pytest.mark.parametrize("dtype", DTYPES)
def test_tolerance_and_measures_are_numpy_s(gf, rng, dtype):
    a = rng.integers(8, 248, (37, 301, 3))
    b = a + rng.integers(-4, 5, a.shape) * (rng.random(a.shape) < 0.2)
    stored = [(v * (full(dtype) / 255)).astype(dtype) for v in (a, b)]
    for tolerance in (0, 1, 2.5, 3, 4):
        result = report(gf, *stored, "--tolerance", tolerance)
        assert result["diff_pixels"] == (np.abs(a - b).max(axis=2) > tolerance).sum()
    assert result["same"] and result["max_delta"] == pytest.approx(4, abs=1e-4)
    assert result["psnr"] == pytest.approx(cv2.PSNR(a.astype(np.uint8), b.astype(np.uint8)))


def wang_ssim(a, b):
    x, y = (v @ [0.299, 0.587, 0.114] for v in (a, b))

    def mean(v):
        return cv2.GaussianBlur(v, (11, 11), 1.5)[5:-5, 5:-5]

    c1, c2 = 2.55**2, 7.65**2
    product, squares = mean(x) * mean(y), mean(x) ** 2 + mean(y) ** 2
    structure = (2 * (mean(x * y) - product) + c2) / (mean(x * x + y * y) - squares + c2)
    return ((2 * product + c1) / (squares + c1) * structure).mean()


def test_ssim_is_wang_s_and_limits_judge_instead_of_counts(gf, rng):
    a = cv2.GaussianBlur(noise(rng, (60, 90, 3)), (0, 0), 1)
    for b in [255 - a, a // 2, cv2.blur(a, (3, 3))]:
        result = report(gf, a, b, "--ssim")
        assert result["ssim"] == pytest.approx(wang_ssim(a, b), abs=1e-5)
    for option, value in [("--min-ssim", result["ssim"]), ("--min-psnr", result["psnr"])]:
        assert report(gf, a, b, option, value - 0.001)["same"]
        assert not report(gf, a, b, option, value + 0.001)["same"]
        assert not report(gf, a, b, option, value - 0.001, "--max-diff-pixels", 9)["same"]
    assert gf.ok("diff", "0.npy", "1.npy", "--min-ssim", 0) == b""
    assert b"SSIM 1.000000" in gf.ok("diff", "0.npy", "0.npy", "--ssim")


@pytest.mark.parametrize(
    ("options", "same"),
    [
        ("--max-diff-pixels 5", True),
        ("--max-diff-pixels 4", False),
        ("--max-diff-ratio 0.0025", True),
        ("--max-diff-ratio 0.0024", False),
        ("--max-diff-ratio 0.5 --max-diff-pixels 4", False),
        ("--max-diff-ratio 0.001 --max-diff-pixels 9", False),
    ],
)
def test_budgets(gf, options, same):
    result = report(gf, *dotted(), *options.split())
    assert (result["same"], result["diff_pixels"]) == (same, 5)


def test_yiq_gives_pixelmatch_s_counts(gf, corpus):
    with open(corpus / "pairs/yiq-counts.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert rows
    for row in rows:
        pair = [corpus / f"pairs/{row['pair']}-{side}.png" for side in "ab"]
        options = ["--metric", "yiq", "--threshold", row["threshold"]]
        usual = report(gf, *pair, *options)
        everything = report(gf, *pair, *options, "--include-antialiasing")["diff_pixels"]
        assert (usual["diff_pixels"], everything) == (
            int(row["default"]),
            int(row["including_antialiasing"]),
        )
        assert usual["diff_pixels"] + usual["excused_pixels"] == everything


def test_yiq_excuses_a_slope_and_weighs_colours(gf):
    a = white(9, 9)
    a[:, :4] = 0
    b = a.copy()
    a[:, 4], b[:, 4] = 60, 200
    assert report(gf, a, b, "--metric", "yiq")["excused_pixels"] == 9
    assert report(gf, a, b, "--metric", "yiq", "--include-antialiasing")["diff_pixels"] == 9
    # Greys differ beyond sqrt(35215 / 0.5053) / 10 = 26.4 levels, and pure blues beyond 78.8.
    for near, far in [((26, 26, 26), (27, 27, 27)), ((0, 0, 78), (0, 0, 79))]:
        assert report(gf, pixel(0, 0, 0), pixel(*near), "--metric", "yiq")["same"]
        assert not report(gf, pixel(0, 0, 0), pixel(*far), "--metric", "yiq")["same"]


@pytest.mark.parametrize("metric", ["exact", "yiq"])
def test_ignored_pixels_are_in_no_measure(gf, rng, metric):
    a = noise(rng, (40, 50, 3))
    b, mask = a.copy(), np.zeros((40, 50, 4), np.uint8)
    b[:8, 44:] ^= 128
    b[20:30, 5:15] ^= 128
    mask[20:30, 5:15] = [0, 0, 1, 255]
    mask[35:] = [255, 255, 255, 0]
    options = ["--metric", metric, "--ssim", "--ignore", "100x10+44-2"]
    assert boxes(report(gf, a, b, *options)) == [(5, 20, 10, 10)]
    for more in [["--ignore", "10x10+5+20"], ["--mask", gf.save("mask.npy", mask)]]:
        result = report(gf, a, b, *options, *more)
        assert result["same"] and result["compared_pixels"] == 2000 - 48 - 100
        assert [result[key] for key in ("max_delta", "psnr", "ssim")] == [0, None, 1]
    assert report(gf, a, b, "--ignore", "50x40+0+0", "--max-diff-ratio", 0, "--min-ssim", 1)["same"]


def test_regions_and_the_picture(gf):
    a = white(80, 120)
    a[:, :4], a[:, 4] = 0, 60
    b = a.copy()
    b[:, 4] = 200
    b[10:14, 30:40] = b[15, 45] = b[60, 100] = 0
    result = report(gf, a, b, "diff.png", "--metric", "yiq", "--ignore", "9x9+60+30")
    assert boxes(result) == [(30, 10, 16, 6), (100, 60, 1, 1)]
    drawn = picture(gf)
    assert np.array_equal((drawn == RED).all(axis=2), (b == 0).all(axis=2) & (a == 255).all(axis=2))
    assert (drawn[:, 4] == AMBER).all() and (drawn[56, 96:105] == MAGENTA).all()
    assert drawn[34, 64, 2] > drawn[34, 64, 0] and (drawn[70, :4] == 192).all()


def test_different_sizes_always_fail_and_are_drawn(gf):
    result = report(gf, white(4, 30), white(20, 6), "diff.png", "--max-diff-ratio", 1)
    assert not result["same"] and (result["diff_pixels"], result["compared_pixels"]) == (192, 216)
    assert (result["a"], result["b"]) == ({"width": 30, "height": 4}, {"width": 6, "height": 20})
    drawn = picture(gf).astype(int)
    assert drawn.shape == (20, 30, 3)
    assert (drawn[..., 0] > drawn[..., 1]).sum() == 192
    assert b"30x4 and 6x20" in gf.run("diff", "0.npy", "1.npy", "--min-psnr", 0).stdout


@pytest.mark.parametrize("metric", ["exact", "yiq", "screen"])
def test_allowed_sizes_are_judged_as_if_cropped(gf, rng, metric):
    words = ["--metric", metric, "--ssim", "--ignore=9x99+40+5"]
    for changed in False, True:
        whole = noise(rng, (43, 53, 3))
        (ha, hb), (wa, wb) = rng.permutation([40, 43]), rng.integers(50, 54, 2)
        a, b = whole[:ha, :wa].copy(), whole[:hb, :wb].copy()
        b[30:, 20:30] ^= np.uint8(128 * changed)
        cropped = report(gf, *(i[:40, : min(wa, wb)].copy() for i in (a, b)), *words)
        result = report(gf, a, b, "--max-size-diff=3", *words)
        assert result.pop("overlap_only") and result["same"] != changed
        assert result == cropped | {"a": result["a"], "b": result["b"]}
        assert report(gf, a, b, "--max-size-diff=2", *words) == report(gf, a, b, *words)


def test_allowed_sizes_are_named_and_drawn_as_ignored(gf):
    b = white(42, 50)
    b[5, 5] = b[41, 40] = 0
    assert boxes(report(gf, white(40, 51), b, "diff.png", "--max-size-diff=2")) == [(5, 5, 1, 1)]
    drawn = picture(gf)
    assert drawn.shape == (42, 51, 3)
    assert [*drawn[41, 20]] == [*drawn[20, 50]] == [190, 220, 255]
    text = gf.run("diff", "0.npy", "1.npy", "--max-size-diff=2").stdout
    assert b"1 of 2000 pixels" in text and b"51x40 and 50x42, which is allowed\n" in text
    assert "overlap_only" not in report(gf, b, b, "--max-size-diff=2")


def page(rng):
    """Lines of "text" on white, beside a sidebar."""
    image = white(400, 200)
    for top in range(12, 380, 20):
        image[top : top + 11, 50:190] = noise(rng, (11, 140, 3))
    image[:, :30] = noise(rng, (400, 30, 3))
    return image


def test_moved_content_is_named(gf, rng):
    a = page(rng)
    pushed = a.copy()
    pushed[222:, 30:], pushed[212:222, 30:] = a[212:-10, 30:], 90
    grown = np.insert(a, [100] * 7 + [300] * 3, 90, axis=0)
    edited = grown.copy()
    edited[205, 60] ^= 1
    nudged = a.copy()
    nudged[32:43, 30:] = np.roll(a[32:43, 30:], 6, axis=1)
    nudged[72:83, 100] = 0
    cases = [
        (a, nudged, [("columns", 50, 6)]),
        (a.swapaxes(0, 1).copy(), nudged.swapaxes(0, 1).copy(), [("rows", 50, 6)]),
        (a, pushed, [("rows", 212, 10)]),
        (a, edited, [("rows", 100, 7), ("rows", 300, 10)]),
        (grown, a, [("rows", 107, -7), ("rows", 310, -10)]),
        (a, np.insert(a, [70] * 4, 0, axis=1)[:, :200], [("columns", 70, 4)]),
        (a, page(rng), []),
    ]
    for first, second, moves in cases:
        found = report(gf, first, second)["moves"]
        assert [(move["lines"], move["from"], move["by"]) for move in found] == moves
    done = gf.run("diff", gf.save("a.npy", a), gf.save("b.npy", pushed))
    assert b"\nrows from 212 moved down by 10\n" in done.stdout


@pytest.mark.parametrize("name", ["diff.png", "diff.jpg"])
def test_a_pass_removes_only_our_picture(gf, name):
    a, b = dotted()
    path = gf.dir / name
    report(gf, a, b, name)
    gf.fails("diff", "0.npy", "missing.png", name)
    assert path.exists()
    assert report(gf, a, b, name, "--max-diff-pixels", 5)["same"] and not path.exists()

    report(gf, a, b, "ours.png")
    gf.ok("crop", "--area", "9x9+0+0", "ours.png", name)
    for make in [lambda: None, lambda: Image.fromarray(a).save(path), lambda: path.write_text("x")]:
        make()
        before = path.read_bytes()
        assert report(gf, a, a, name, "--overwrite")["same"] and path.read_bytes() == before
    path.unlink()
    os.mkfifo(path)
    assert report(gf, a, a, name)["same"] and path.exists()


@pytest.mark.parametrize("name", ["c.png", "c.jpg", "c.tif", "c.webp"])
def test_another_s_file_is_replaced_only_with_overwrite(gf, name):
    a, b = dotted()
    path = gf.dir / name
    Image.fromarray(a).save(path)
    before = path.read_bytes()
    for second in gf.save("b.npy", b), gf.save("a.npy", a), "unread.png":
        message = gf.fails("diff", "a.npy", second, name)
        assert name in message and "--overwrite" in message and path.read_bytes() == before
    report(gf, a, b, name, "--overwrite")
    assert path.read_bytes() != before
    path.write_bytes(b"")
    for options in [], ["--strip"], ["--codec=opencv"], []:
        assert not report(gf, a, b, name, *options)["same"]
    assert report(gf, a, a, name)["same"] and not path.exists()


def test_a_format_that_cannot_be_signed_is_replaced(gf):
    (gf.dir / "diff.ppm").write_text("anything")
    report(gf, *dotted(), "diff.ppm")
    assert picture(gf, "diff.ppm")[20, 10].tolist() == RED


def test_the_signature_of_earlier_releases_is_known(gf):
    info = PngImagePlugin.PngInfo()
    info.add_itxt(
        "XML:com.adobe.xmp",
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/"'
        ' xmp:CreatorTool="gpufilter diff" xmp:Label="3x2"/></rdf:RDF></x:xmpmeta>',
    )
    Image.fromarray(white(2, 3)).save(gf.dir / "diff.png", pnginfo=info)
    assert not report(gf, *dotted(), "diff.png")["same"] and picture(gf).shape == (40, 50, 3)


def test_pipes(gf):
    a, b = dotted()
    report(gf, a, b, "diff.png")
    done = gf.run("diff", "-", "1.npy", "-", input=(gf.dir / "0.npy").read_bytes())
    assert (done.returncode, done.stdout) == (1, (gf.dir / "diff.png").read_bytes())
    assert b"differ in 5 of 2000 pixels" in done.stderr


def test_errors_are_never_verdicts(gf, rng):
    Image.fromarray(noise(rng, (50, 50, 3))).save(gf.dir / "a.png")
    whole = (gf.dir / "a.png").read_bytes()
    (gf.dir / "cut.png").write_bytes(whole[:-200])
    cases = {
        "cut.png cut.png": "cut.png",
        "a.png cut.png --max-diff-ratio 1": "cut.png",
        "missing.png a.png": "missing.png",
        "- -": "only one input",
        "a.png a.png ./a.png": "would replace an input",
        "a.png a.png diff.xyz": "xyz",
        "a.png a.png - --json": "standard output",
        "a.png a.png --ignore 1,2,3,4": "WxH+X+Y",
        "a.png a.png --ignore 1x1+0+9999999999": "limit",
        f"a.png a.png --mask {gf.save('mask.npy', white(2, 3))}": "3x2, but the image is 50x50",
        "a.png a.png --threshold 0.2": "--metric yiq",
        "a.png a.png --metric yiq --tolerance 2": "--metric exact",
        "a.png mask.npy nowhere/diff.png": "nowhere/diff.png",
    }
    for arguments, words in cases.items():
        assert words in gf.fails("diff", *arguments.split())
    assert (gf.dir / "a.png").read_bytes() == whole


def test_raw_frames_take_a_mask_of_any_format(gf):
    for name, samples in {"a": b"\1\2\3", "b": b"\1\7\7", "mask.raw": b"\0\0\xff"}.items():
        (gf.dir / name).write_bytes(samples)
    gf.ok("convert", "mask.raw", "mask.png", "--raw", "3x1:gray")
    for mask in "mask.raw", "mask.png":
        result = report(gf, "a", "b", "--raw", "3x1:gray", "--mask", mask)
        assert (result["compared_pixels"], result["diff_pixels"]) == (2, 1)


def test_profiles_count_only_if_both_have_one(gf, rng):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    image = noise(rng, (20, 20, 3))
    Image.fromarray(image).save(gf.dir / "a.png", icc_profile=srgb)
    Image.fromarray(image[..., ::-1]).save(gf.dir / "b.png", icc_profile=swapped)
    assert report(gf, "a.png", "b.png", "--tolerance", 1)["same"]
    assert not report(gf, "a.png", "b.png", "--metric", "yiq")["same"]
    assert report(gf, image[..., ::-1].copy(), "b.png")["same"]


def test_a_gpu_gives_the_same_report_and_picture(gf, gpu, rng):
    a, b = page(rng), page(rng)
    results = [
        report(gf, a, b, f"{device}.png", "--metric", "yiq", "--ssim", "--device", device)
        for device in ("cpu", "cuda")
    ]
    assert results[0] == results[1]
    assert np.array_equal(picture(gf, "cpu.png"), picture(gf, "cuda.png"))


@pytest.mark.parametrize("metric", ["exact", "yiq", "screen1"])
def test_a_gpu_with_little_memory_takes_a_large_pair(gf, gpu, rng, metric):
    a = np.tile(page(rng), (5, 9, 1))  # 11 MB
    b = np.roll(a, 1, axis=1)
    command = "diff", gf.save("a.npy", a), gf.save("b.npy", b), "--metric", metric, "--ssim"
    on_gpu = gf.run(*command, "--json", "-v", "--device", "cuda", "--gpu-memory", "16M")
    assert on_gpu.returncode == 1 and b"device cuda:0" in on_gpu.stderr
    assert on_gpu.stdout == gf.run(*command, "--json", "--device", "cpu").stdout
