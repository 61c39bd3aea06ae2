"""resize and thumbnail, held to Pillow's float mode."""

import numpy as np
import pytest
from PIL import Image, ImageOps
from support import DTYPES, assert_within_1, full, noise

FILTERS = {
    "nearest": Image.Resampling.NEAREST,
    "area": Image.Resampling.BOX,
    "linear": Image.Resampling.BILINEAR,
    "cubic": Image.Resampling.BICUBIC,
    "lanczos3": Image.Resampling.LANCZOS,
}


def pillow(image, size, name="lanczos3", box=None):
    planes = [Image.fromarray(plane) for plane in np.moveaxis(image.astype(np.float32), 2, 0)]
    return np.dstack([plane.resize(size, FILTERS[name], box) for plane in planes]).astype(float)


def stretch(gf, image, size, name="lanczos3", device="ref"):
    chain = f"resize --size {size[0]}x{size[1]} --fit exact --filter {name}"
    return gf.apply(chain, image, device=device)


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_equals_pillow(gf, rng, name, dtype):
    # With these sides no centre falls between two pixels, where Pillow's choice is a rounding's.
    image = noise(rng, (53, 211, 3), dtype)
    for size in [(100, 20), (3, 1), (340, 128), (211, 8), (32, 53), (1, 1)]:
        assert_within_1(stretch(gf, image, size, name), pillow(image, size, name))


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_colour_is_weighted_by_alpha(gf, rng, name, dtype):
    image = noise(rng, (53, 61, 4), dtype)
    image[rng.random((53, 61)) < 0.3, 3] = 0
    image[:, :20, 3] = 0
    for size in [(24, 20), (96, 80)]:
        actual = stretch(gf, image, size, name)
        alpha = pillow(image[..., 3:], size, name)
        sums = pillow(image[..., :3] * image[..., 3:].astype(float), size, name)
        assert_within_1(actual[..., 3:], alpha)
        hidden = actual[..., 3] == 0
        assert hidden.any() and not actual[hidden].any()
        # Pillow's own floats are too coarse to divide by less.
        seen = alpha[..., 0] >= (0.51 if dtype == np.uint8 else 0.05 * full(dtype))
        assert_within_1(actual[seen][:, :3], sums[seen] / alpha[seen])


@pytest.mark.parametrize("dtype", DTYPES)
def test_opaque_alpha_changes_nothing(gf, rng, dtype):
    image = noise(rng, (90, 131, 4), dtype)
    image[..., 3] = full(dtype)
    for name in FILTERS:
        for size in [(50, 7), (200, 177)]:
            actual = stretch(gf, image, size, name)
            np.testing.assert_array_equal(actual[..., :3], stretch(gf, image[..., :3], size, name))
            assert (actual[..., 3] == full(dtype)).all()


@pytest.mark.parametrize("name", list(FILTERS)[1:])
def test_transparent_black_does_not_darken_white(gf, name):
    image = np.array([[[255, 255, 255, 255], [0, 0, 0, 0]]], np.uint8)
    assert stretch(gf, image, (1, 1), name).tolist() == [[[255, 255, 255, 128]]]


@pytest.mark.parametrize("size", ["33%", "100%", "250%"])
def test_a_faint_flat_colour_is_kept(gf, size):
    image = np.full((40, 50, 4), (200, 100, 50, 2), np.uint8)
    assert (gf.apply(f"resize --size {size}", image) == (200, 100, 50, 2)).all()


@pytest.mark.parametrize("name", list(FILTERS)[1:])
def test_fine_stripes_shrink_to_their_mean(gf, name):
    image = np.tile(np.array([0, 255, 0], np.uint8), (30, 30))
    assert np.abs(stretch(gf, image, (30, 10), name)[:, 3:-3] - 85.0).max() <= 1


@pytest.mark.parametrize("name", ["area", "lanczos3"])
@pytest.mark.parametrize("shape", [(7001, 1), (1, 7001)])
def test_long_sums_keep_16_bits(gf, name, shape):
    for level in (65535, 54321):
        assert stretch(gf, np.full(shape, level, np.uint16), (1, 1), name).item() == level


def test_hidden_infinities_do_not_leak(gf):
    image = np.array([[[0.25, 1], [np.inf, 0], [np.nan, 0], [0.25, 1]]], np.float32)
    assert stretch(gf, image, (1, 1), "area").tolist() == [[[0.25, 0.5]]]


@pytest.mark.parametrize(
    ("chain", "size"),
    [
        ("resize --size 50x50", (50, 33)),
        ("resize --size 600x100", (150, 100)),
        ("resize --size 600x600", (600, 400)),
        ("resize --size 50x50 --fit cover", (50, 50)),
        ("resize --size 7x90 --fit exact", (7, 90)),
        ("resize --size 100x --fit exact", (100, 67)),
        ("resize --size x15 --fit cover", (23, 15)),
        ("resize --size 12.5%", (38, 25)),
        ("resize --size 0.01%", (1, 1)),
        ("resize --size 50", (50, 33)),
        ("resize --size 50 --fit outside", (75, 50)),
        ("resize --size 600x100 --fit outside", (600, 400)),
        ("resize --size 50x60 --fit contain", (50, 60)),
        ("resize --size 50x --fit contain", (50, 33)),
        ("resize --size 600 --no-enlarge", (300, 200)),
        ("resize --size 150 --no-enlarge", (150, 100)),
        ("resize --size 250 --fit outside --no-enlarge", (300, 200)),
        ("resize --size 250 --fit cover --no-enlarge", (250, 200)),
        ("resize --size 500x9 --fit exact --no-enlarge", (300, 9)),
        ("resize --size 600 --fit contain --no-enlarge", (600, 600)),
        ("resize --size 200% --no-enlarge", (300, 200)),
        ("thumbnail --size 60x", (60, 40)),
        ("thumbnail --size x60", (90, 60)),
        ("thumbnail --size x600", (300, 200)),
        ("thumbnail --size 64", (64, 43)),
        ("thumbnail --size 1000x20", (30, 20)),
        ("thumbnail --size 299", (299, 199)),
        ("thumbnail --size 1000", (300, 200)),
    ],
)
def test_sizes(gf, chain, size):
    assert gf.apply(chain, np.zeros((200, 300), np.uint8)).shape[::-1] == size


@pytest.mark.parametrize("size", [(40, 40), (64, 10), (200, 256), (50, 75)])
def test_cover_takes_the_middle(gf, rng, size):
    image = noise(rng, (75, 120))
    expected = ImageOps.fit(Image.fromarray(image.astype(np.float32)), size, FILTERS["lanczos3"])
    actual = gf.apply(f"resize --size {size[0]}x{size[1]} --fit cover", image)
    assert_within_1(actual, np.array(expected))


@pytest.mark.parametrize(("gravity", "centering"), [("northwest", (0, 0)), ("southeast", (1, 1))])
def test_gravity_chooses_the_part_or_the_place(gf, rng, gravity, centering):
    image = noise(rng, (75, 120))
    picture = Image.fromarray(image.astype(np.float32))
    for size in (40, 40), (64, 10):
        chain = f"resize --size {size[0]}x{size[1]} --gravity {gravity} --fit"
        covered = ImageOps.fit(picture, size, FILTERS["lanczos3"], centering=centering)
        contained = ImageOps.pad(picture, size, FILTERS["lanczos3"], 255, centering)
        assert_within_1(gf.apply(f"{chain} cover", image), np.array(covered))
        assert_within_1(gf.apply(f"{chain} contain", image), np.array(contained))


def test_no_enlarge_keeps_the_pixels(gf, rng):
    image = noise(rng, (20, 30))
    chain = "resize --size 40x24 --fit contain --no-enlarge"
    assert (gf.apply(chain, image) == np.pad(image, [(2, 2), (5, 5)], constant_values=255)).all()
    assert (
        gf.apply("resize --size 10x24 --fit cover --no-enlarge", image) == image[:, 10:20]
    ).all()


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_like_pillow_is_bit_for_bit(gf, rng, name, mode):
    for case in range(12):
        width, height, *size = (int(side) for side in rng.integers(1, 100, 4))
        size = {
            0: (width, height),
            1: (width, size[1]),
            2: (size[0], height),
            3: (3 * width, 1),
        }.get(case, tuple(size))
        image = noise(rng, (height, width, len(mode)))
        image[rng.random(image.shape) < 0.3] = rng.choice([0, 255])
        picture, covers = Image.frombytes(mode, (width, height), image.tobytes()), case % 2
        expected = (
            ImageOps.fit(picture, size, FILTERS[name])
            if covers
            else picture.resize(size, FILTERS[name])
        )
        chain = f"resize --size {size[0]}x{size[1]} --like pillow --filter {name} --fit "
        actual = gf.apply(chain + ("cover" if covers else "exact"), image, device="cpu")
        assert actual.tobytes() == expected.tobytes(), (width, height, size)


def test_like_pillow_needs_8_bits(gf):
    name = gf.save("in.npy", np.zeros((4, 4), np.uint16))
    assert "8-bit" in gf.fails("resize", "--size=2", "--like=pillow", name, "out.npy")


@pytest.mark.parametrize(
    ("op", "size"),
    [("resize", s) for s in ("", "x", "0", "0x5", "5x-5", "5x5x", "0%", "nan%", "5%x", "1e30%")]
    + [("thumbnail", s) for s in ("0", "x", "5x0", "50%", "999999999999999999999")],
)
def test_bad_sizes(gf, op, size):
    name = gf.save("in.npy", np.zeros((4, 4), np.uint8))
    assert "--size must be" in gf.fails(op, "--size", size, name, "out.npy")


def test_a_huge_result_is_refused(gf):
    name = gf.save("in.npy", np.zeros((4, 4), np.uint8))
    assert "--max-pixels" in gf.fails("resize", "--size", "90000x", name, "out.npy")


@pytest.mark.parametrize("size", ["9%", "61%", "230%"])
@pytest.mark.parametrize("name", ["nearest", "lanczos3"])
def test_bands_and_threads_change_nothing(gf, rng, size, name):
    image, chain = noise(rng, (700, 150, 4)), f"resize --size {size} --filter {name}"
    banded = gf.apply(chain, image, "--threads", 5, device="cpu")
    np.testing.assert_array_equal(banded, gf.apply(chain, image, "--threads", 1))


def save_jpeg(gf, rng, size, orientation=1):
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture = Image.fromarray(noise(rng, (30, 40, 3))).resize(size, FILTERS["cubic"])
    picture.save(gf.dir / "in.jpg", exif=exif, quality=90, subsampling=0)


def scaled_decode(path, divisor, size):
    """libjpeg's reduced image, resized by Pillow from the part of it that is the picture."""
    with Image.open(path) as image:
        width, height = image.size
        image.draft("RGB", (width // divisor, height // divisor))
        assert image.size == (-(-width // divisor), -(-height // divisor))
        return pillow(np.array(image), size, box=(0, 0, width / divisor, height / divisor))


@pytest.mark.parametrize(
    ("side", "height", "divisor"),
    [(170, 128, 1), (160, 120, 2), (81, 61, 2), (80, 60, 4), (41, 31, 4), (40, 30, 8), (9, 7, 8)],
)
def test_thumbnail_decodes_a_jpeg_scaled(gf, rng, side, height, divisor):
    save_jpeg(gf, rng, (641, 481))
    gf.ok("thumbnail", "--size", side, "in.jpg", "out.npy")
    ours, theirs = gf.load("out.npy"), scaled_decode(gf.dir / "in.jpg", divisor, (side, height))
    assert_within_1(ours[:-2, :-2], theirs[:-2, :-2])
    assert np.abs(ours - np.clip(theirs, 0, 255)).max() <= 4  # libjpeg's edges take in padding


@pytest.mark.parametrize("orientation", range(1, 9))
def test_thumbnail_fits_the_upright_image(gf, rng, orientation):
    save_jpeg(gf, rng, (641, 481), orientation)
    gf.ok("thumbnail", "--size", "30x100", "in.jpg", "out.npy")
    stored = scaled_decode(gf.dir / "in.jpg", 8, (30, 23) if orientation < 5 else (40, 30))
    turned = stored if orientation < 5 else stored.swapaxes(0, 1)
    flips = [(), (1,), (0, 1), (0,)][(orientation - 1) % 4]
    assert_within_1(gf.load("out.npy"), np.flip(turned, flips))


def test_only_the_head_of_a_chain_is_decoded_scaled(gf, rng):
    save_jpeg(gf, rng, (641, 481))
    gf.ok("run", "convert | thumbnail --size 40", "in.jpg", "late.npy")
    assert_within_1(gf.load("late.npy"), scaled_decode(gf.dir / "in.jpg", 1, (40, 30)))
    gf.ok("run", "thumbnail --size 40 | transpose", "in.jpg", "head.npy")
    expected = scaled_decode(gf.dir / "in.jpg", 8, (40, 30)).swapaxes(0, 1)
    assert_within_1(gf.load("head.npy"), expected)
    gf.ok("verify", "thumbnail --size 40", "in.jpg")
