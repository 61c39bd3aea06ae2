"""GeoTIFF's tags, on images whose pixels hold the coordinates of their own centres."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

tifffile = pytest.importorskip("tifffile")

SCALE, TIEPOINTS, MATRIX, KEYS, TEXT = 33550, 33922, 34264, 34735, 34737
ITEMS, NODATA, RPC = 42112, 42113, 50844
WIDTH, HEIGHT = 96, 60
CHAINS = [
    "median",
    "crop --area 40x30+7+11",
    "resize --size 50% --filter linear",
    "resize --size 20x30 --fit cover --filter linear",
    "resize --size 192x20 --fit exact --filter linear",
    "resize --size 20x30 --fit cover --gravity east --filter linear",
    "pad --margin 3,9,0,20 | crop --area 90x50+22+5",
    "resize --size 48 --fit contain --gravity south --filter linear | crop --area 48x30+0+18",
    "crop --aspect 1:1",
    "flip --axis horizontal",
    "flip --axis vertical | crop --area 64x40+3+5 | resize --size 32x --filter linear",
    "crop --area 50x50+9+2 | rotate --angle 180",
]


def save(gf, samples, tags, byteorder="<"):
    def entry(code, value):
        kind = "s" if isinstance(value, str) else "H" if code == KEYS else "d"
        return code, kind, len(value), value

    entries = [entry(*tag) for tag in tags.items()]
    photometric = "rgb" if samples.ndim == 3 else "minisblack"
    tifffile.imwrite(
        gf.dir / "in.tif", samples, photometric=photometric, extratags=entries, byteorder=byteorder
    )


def load(gf):
    with tifffile.TiffFile(gf.dir / "out.tif") as file:
        return file.asarray(), {tag.code: tag.value for tag in file.pages[0].tags}


def keys(point):
    return (1, 1, 0, 2, 1025, 0, 1, 1 + point, 1026, TEXT, 5, 0)


def centres(tags, width, height):
    """Where the tags put each pixel's centre: east, north and 0."""
    half = 0 if tags[KEYS][7] == 2 else 0.5
    raster = np.dstack(np.meshgrid(np.arange(width), np.arange(height), 0))[..., :2] + half
    raster = np.dstack([raster, np.zeros((height, width)), np.ones((height, width))])
    if MATRIX in tags:
        assert SCALE not in tags and TIEPOINTS not in tags
        return (raster @ np.reshape(tags[MATRIX], (4, 4)).T)[..., :3]
    ties = np.reshape(tags[TIEPOINTS], (-1, 6))
    if SCALE in tags:
        assert min(tags[SCALE][:2]) > 0
        return ties[0, 3:] + (raster[..., :3] - ties[0, :3]) * tags[SCALE] * [1, -1, 1]
    return raster @ np.linalg.lstsq(np.insert(ties[:, :3], 3, 1, 1), ties[:, 3:], rcond=None)[0]


@pytest.mark.parametrize("point", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        {SCALE: (10, 4, 0), TIEPOINTS: (2, 3, 0, 500, 900, 0)},
        {MATRIX: (3, 1, 0, 50, 2, -4, 0, 70, 0, 0, 0, 0, 0, 0, 0, 1)},
        {TIEPOINTS: (0, 0, 0, 5, 9, 0, 90, 0, 0, 185, 99, 0, 0, 50, 0, 55, -91, 0)},
    ],
    ids=["scale", "matrix", "control points"],
)
def test_pixels_stay_where_they_are_on_earth(gf, model, point):
    tags = model | {KEYS: keys(point), TEXT: "Here|", NODATA: "-9999"}
    save(gf, centres(tags, WIDTH, HEIGHT).astype(np.float32), tags, "<>"[point])
    for chain in CHAINS:
        gf.ok("run", chain, "in.tif", "out.tif")
        pixels, after = load(gf)
        expected = centres(after, *pixels.shape[1::-1])
        assert_allclose(pixels[2:-2, 2:-2], expected[2:-2, 2:-2], atol=0.01, err_msg=chain)
        assert all(after[code] == tags[code] for code in (KEYS, TEXT, NODATA))


def test_a_camera_model_follows_its_pixels(gf):
    model = np.arange(92.0)
    model[[2, 3, 7, 8]] = 20.5, 40.5, 30, 48  # the line and sample at its origin, and their scales
    save(gf, np.zeros((HEIGHT, WIDTH), np.uint8), {RPC: tuple(model)})
    gf.ok("run", "crop --area 80x40+10+4 | resize --size 50%", "in.tif", "out.tif")
    model[[2, 3, 7, 8]] = 8, 15, 15, 24
    assert load(gf)[1][RPC] == tuple(model)


def test_a_turn_drops_the_position_with_a_warning(gf):
    tags = {SCALE: (1, 1, 0), TIEPOINTS: (0,) * 6, KEYS: keys(False), NODATA: "7"}
    save(gf, np.zeros((4, 4), np.uint8), tags)
    done = gf.run("rotate", "--angle=90", "in.tif", "out.tif")
    assert done.returncode == 0 and b"GeoTIFF" in done.stderr
    assert tags.keys() & load(gf)[1].keys() == {NODATA}
    gf.ok("rotate", "--angle=90", "in.tif", "out.png")
    gf.ok("convert", "in.tif", "out.tif", "--strip")
    assert not tags.keys() & load(gf)[1].keys()


def test_gdals_items_follow_their_bands_until_they_are_stale(gf):
    area, unit = '<Item name="AREA">x</Item>', '<Item name="UNITTYPE" sample="{}">m</Item>'
    mean = '<Item name="STATISTICS_MEAN" sample="1">5</Item>'
    items = area + mean + unit.format(2)
    save(gf, np.zeros((4, 4, 3), np.uint16), {ITEMS: f"<G>{items}</G>", NODATA: "65535"})
    for args, kept in [
        (["flip", "--axis=vertical"], items),
        (["invert"], area + unit.format(2)),
        (["convert", "--channels=2"], area + unit.format(0)),
        (["gray"], area),
        (["convert", "--depth=8"], area),
    ]:
        gf.ok(*args, "in.tif", "out.tif")
        tags = load(gf)[1]
        assert tags[ITEMS] == f"<G>{kept}</G>"
        assert (NODATA in tags) == ("--depth=8" not in args)
