"""`diff` and `regress` on bands, layers and samples that a picture of floats does not show."""

import json

import numpy as np
import pytest
from PIL import Image
from suites import TREES, boxes, regress, report
from support import noise


def tiff(gf, name, bands, **options):
    """The first three bands are RGB, and none is alpha."""
    tifffile = pytest.importorskip("tifffile")
    (gf.dir / name).parent.mkdir(exist_ok=True)
    options = {"photometric": "rgb", "planarconfig": "contig", **options}
    count = bands.shape[-1]
    if options["planarconfig"] == "separate":
        bands = np.moveaxis(bands, -1, -3)
    tifffile.imwrite(gf.dir / name, bands, extrasamples=[0] * (count - 3), **options)
    return name


def exr(gf, name, channels):
    oiio = pytest.importorskip("OpenImageIO")
    pixels = np.dstack(list(channels.values())).astype(np.float32)
    spec = oiio.ImageSpec(*pixels.shape[1::-1], len(channels), "float")
    spec.channelnames = list(channels)
    out = oiio.ImageOutput.create("exr")
    assert out.open(str(gf.dir / name), spec) and out.write_image(pixels) and out.close()
    return name


def array(gf, name, bands):
    return gf.save(name.replace(".tif", ".npy"), bands)


def listed(result):
    return [(band["name"], band["in"]) for band in result.get("bands", {"list": []})["list"]]


@pytest.mark.parametrize(("first", "second"), [(tiff, tiff), (array, array), (tiff, array)])
@pytest.mark.parametrize("count", [5, 6, 10])
def test_one_sample_of_any_band_is_found(gf, rng, first, second, count):
    a = noise(rng, (9, 11, count), np.uint16)
    a[4:, :, 3:] = 0
    name = first(gf, "a.tif", a)
    assert report(gf, name, second(gf, "b.tif", a.byteswap().view(">u2")))["same"]
    for band in range(count):
        b, x, y = a.copy(), rng.integers(11), rng.integers(9)
        b[y, x, band] ^= 1
        other = second(gf, "b.tif", b)
        result = report(gf, name, other)
        assert not result["same"] and boxes(result) == [(x, y, 1, 1)]
        assert result["max_delta"] == pytest.approx(1 / 257) and result["compared_pixels"] == 99
        assert band < 3 or listed(result) == [(str(band), "both")]
        assert report(gf, name, other, "--channels", (band + 1) % count)["same"]
        assert report(gf, name, other, "--ignore", f"1x1+{x}+{y}")["same"]


def test_a_pixel_counts_once_and_is_drawn(gf, rng):
    a = noise(rng, (30, 40, 5))
    b = a.copy()
    b[3, 4] ^= 16
    b[20, 30, 4] ^= 64
    names = tiff(gf, "a.tif", a), tiff(gf, "b.tif", b, planarconfig="separate")
    result = report(gf, *names, "diff.png")
    assert (result["diff_pixels"], result["max_delta"]) == (2, 64)
    assert result["psnr"] == pytest.approx(10 * np.log10(255**2 * 1200 / (16**2 + 64**2)))
    red = (np.asarray(Image.open(gf.dir / "diff.png")) == [255, 0, 0]).all(axis=2)
    assert np.argwhere(red).tolist() == [[3, 4], [20, 30]]
    assert report(gf, *names, "--max-diff-pixels=2")["same"]
    assert b"\n2 bands differ: 3, 4\n" in gf.run("diff", *names).stdout
    assert "--channels" in gf.fails("diff", "a.tif", "-", input=(gf.dir / "b.tif").read_bytes())


def test_a_band_that_only_one_has_fails_whatever_the_limits(gf, rng):
    a = noise(rng, (9, 11, 4))
    names = tiff(gf, "a.tif", a), gf.save("b.npy", a[..., :3])
    result = report(gf, *names, "--max-diff-ratio=1")
    assert not result["same"] and listed(result) == [("3", "a")]
    assert listed(report(gf, *names[::-1])) == [("3", "b")]
    assert report(gf, *names, "--channels=0,1,2")["same"]


def test_bands_of_later_pages_count(gf, rng):
    a = noise(rng, (3, 9, 11, 4))
    b = a.copy()
    b[2, 5, 5, 3] ^= 1
    result = report(gf, tiff(gf, "a.tif", a), tiff(gf, "b.tif", b))
    assert result["frames"]["shown"] == 2 and listed(result) == [("3", "both")]


def test_layers_pair_by_name(gf, opencv, rng):
    layers = {name: rng.random((6, 7)) for name in ["R", "G", "B", "Z", "n.X", "n.Y"]}
    a = exr(gf, "a.exr", layers)
    more = exr(gf, "b.exr", {**layers, "albedo.R": layers["Z"], "n.Y": layers["n.X"]})
    assert listed(report(gf, a, more)) == [("albedo.R", "b"), ("n.Y", "both")]
    layers["depth"] = layers.pop("Z")
    assert listed(report(gf, a, exr(gf, "c.exr", layers))) == [("Z", "a"), ("depth", "b")]


def test_light_under_zero_alpha_counts(gf, opencv):
    def glow(name, light, alpha=0.0):
        colours = {c: np.full((2, 3), light) for c in "RGB"}
        return exr(gf, name, {**colours, "A": np.full((2, 3), alpha)})

    hidden = gf.save("hidden.npy", np.full((2, 3, 4), [1, 1, 1, 0], np.float32))
    assert report(gf, glow("a.exr", 0.5), glow("b.exr", 0.25))["max_delta"] == 63.75
    assert not report(gf, "a.exr", hidden)["same"]
    assert report(gf, glow("dark.exr", 0), hidden)["same"]

    # Divided by this alpha, these two neighbours round to one float.
    alpha = np.float32(0.7)
    values = np.float32(0.99) + np.arange(9, dtype=np.float32) * np.float32(2**-24)
    i = np.flatnonzero(np.diff(values / alpha) == 0)[0]
    names = glow("a.exr", values[i], alpha), glow("b.exr", values[i + 1], alpha)
    assert not report(gf, *names)["same"]


def test_a_picked_band_hides_no_other(gf):
    flow = np.zeros((2, 3, 2), np.uint8)
    assert report(gf, flow, flow + np.uint8([9, 0]))["same"]
    assert report(gf, "0.npy", "1.npy", "--channels=0,1")["max_delta"] == 9


@pytest.mark.parametrize("save", [tiff, array])
@pytest.mark.parametrize(
    ("dtype", "value", "neighbour"),
    [
        (np.float32, 0, 1e-45),
        (np.float32, 3e38, np.inf),
        (np.float64, 0.1, np.nextafter(0.1, 1)),
        (np.int32, -(2**30), 1 - 2**30),
        (np.uint32, 2**32 - 2, 2**32 - 1),
        (np.int64, 2**62 + 2**37 - 1, 2**62 + 2**37 - 2),
    ],
)
def test_neighbouring_samples_differ(gf, save, dtype, value, neighbour):
    for count, band in (3, 1), (5, 4):
        a = np.full((2, 3, count), value, dtype)
        b = a.copy()
        b[1, 2, band] = neighbour
        name = save(gf, "a.tif", a)
        assert report(gf, name, gf.save("same.npy", np.asfortranarray(a)))["same"]
        result = report(gf, name, save(gf, "b.tif", b))
        assert not result["same"] and boxes(result) == [(2, 1, 1, 1)]


def test_wide_samples_keep_to_tolerance_and_alpha(gf, rng):
    a = rng.random((4, 5, 4))
    assert report(gf, a, a + 1e-12, "--tolerance=0.001")["same"]
    assert report(gf, a, a.astype(np.float32))["same"]
    assert report(gf, a * [1, 1, 1, 0], a * [2, 3, 4, 0])["same"]
    assert report(gf, a[..., :3], a * [1, 1, 1, 0] + [0, 0, 0, 1])["same"]


def test_indices_count_only_when_asked_for(gf):
    for name, index in ("a.png", 1), ("b.png", 2):
        mask = Image.new("P", (3, 2), index)
        mask.putpalette([0, 0, 0, 9, 9, 9, 9, 9, 9])
        mask.save(gf.dir / name)
    assert report(gf, "a.png", "b.png")["same"]
    assert report(gf, "a.png", "b.png", "--indices")["diff_pixels"] == 6


def test_regress_checks_every_band_of_copies(gf, rng):
    a = noise(rng, (20, 20, 4))
    options = {"planarconfig": "separate", "compression": "zlib"}
    for tree, change in zip(TREES, (0, 1), strict=True):
        tiff(gf, f"{tree}/changed.tif", a ^ np.uint8([0, 0, 0, change]))
        whole = (gf.dir / tiff(gf, f"{tree}/same.tif", a, **options)).read_bytes()
        (gf.dir / tree / "damaged.tif").write_bytes(whole[:-50] + bytes(50))
    found = regress(gf, "--report=report", status=2)
    assert [image["status"] for image in found.values()] == ["changed", "error", "same"]
    done = gf.run("regress", *TREES, "--include=changed.tif", "--report=report", "--json")
    assert done.stderr == b"" and listed(json.loads(done.stdout)["images"][0]) == [("3", "both")]


@pytest.mark.parametrize("save", [tiff, array])
def test_hundreds_of_bands_are_all_compared(gf, rng, save):
    bands = noise(rng, (6, 5, 203), np.uint16)
    a, changed = save(gf, "a.tif", bands), [4, 27, 30, 31, 202]
    bands[1, 2, changed] ^= 1
    done = gf.run("diff", a, save(gf, "b.tif", bands), "--json")
    assert listed(json.loads(done.stdout)) == [(str(band), "both") for band in changed]


def test_bands_are_turned_upright(gf, rng):
    bands = noise(rng, (6, 5, 7))
    turned = tiff(gf, "b.tif", np.rot90(bands), extratags=[(274, "H", 1, 6)])
    gf.ok("diff", tiff(gf, "a.tif", bands), turned)
