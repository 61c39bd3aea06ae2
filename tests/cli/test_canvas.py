"""pad, crop and trim, and the rule for new area."""

import numpy as np
import pytest
from batches import batch, plant
from numpy.testing import assert_array_equal
from PIL import Image, ImageChops, ImageOps
from support import DTYPES, full, noise

GRAVITIES = {
    "northwest": (0, 0),
    "north": (0.5, 0),
    "east": (1, 0.5),
    "centre": (0.5, 0.5),
    "south-west": (0, 1),
    "SouthEast": (1, 1),
}
ADDERS = [
    "pad --margin 2",
    "resize --size 20x30 --fit contain",
    "rotate --angle 45",
    "warp --matrix '1,0,4.5;0,1,4.5'",
]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_margins_equal_numpys(gf, rng, dtype, channels):
    image = noise(rng, (9, 14, channels), dtype)
    fill = full(dtype) * (channels % 2)
    expected = np.pad(image, [(1, 30), (0, 2), (0, 0)], constant_values=fill).squeeze()
    assert_array_equal(gf.apply("pad --margin 1,2,30,0", image, device="cpu").squeeze(), expected)


@pytest.mark.parametrize("gravity", GRAVITIES)
def test_gravity_places_the_image_and_finds_it_again(gf, rng, gravity):
    image = noise(rng, (9, 14, 3))
    x, y = (int(share * room) for share, room in zip(GRAVITIES[gravity], (7, 11), strict=True))
    expected = ImageOps.expand(Image.fromarray(image), (x, y, 7 - x, 11 - y), "#204060")
    padded = gf.apply(f"pad --size 21x20 --gravity {gravity} --background '#204060'", image)
    assert_array_equal(padded, np.array(expected))
    assert_array_equal(gf.apply(f"crop --area 14x9 --gravity {gravity}", padded), image)


@pytest.mark.parametrize("chain", ADDERS)
@pytest.mark.parametrize(
    ("channels", "background", "corner"),
    [
        (1, None, 255),
        (3, None, [255] * 3),
        (2, None, [0, 0]),
        (4, None, [0] * 4),
        (4, "white", [255] * 4),
        (1, "black", 0),
        (1, "red", [255, 0, 0]),
        (1, "transparent", [0, 0]),
        (3, "#10203080", [16, 32, 48, 128]),
        (2, "#1238", [17, 34, 51, 136]),
    ],
)
def test_the_rule_for_new_area(gf, chain, channels, background, corner):
    image = np.full((10, 10, channels), 99, np.uint8)
    option = ["--background", background] if background else []
    shared = gf.apply(chain, image, *option)
    assert shared[0, 0].squeeze().tolist() == corner
    assert shared[shared.shape[0] // 2 + 1, shared.shape[1] // 2 + 1].ravel()[0] == 99
    if background:
        own = gf.apply(f"{chain} --background '{background}'", image, "--background", "blue")
        assert_array_equal(own, shared)


@pytest.mark.parametrize("chain", [*ADDERS, "rotate --angle 90", "resize --size 9"])
def test_a_batch_is_redone_if_the_background_matters(gf, chain):
    plant(gf.dir / "src", ["a.png"])
    batch(gf, chain=chain)
    status = "done" if chain in ADDERS else "skipped"
    assert batch(gf, "--background", "white", chain=chain) == {status: {"a.png"}}
    assert batch(gf, "--background", "#fff8", chain=chain) == {"done": {"a.png"}}


def test_colours_follow_the_storage_order(gf):
    chain = "convert --layout bgr | pad --margin 1 --background red | convert --layout rgb"
    assert gf.apply(chain, np.zeros((1, 1, 3), np.uint16))[0, 0].tolist() == [65535, 0, 0]


@pytest.mark.parametrize(("background", "flat"), [("transparent", 255), ("#00000080", 127)])
def test_a_translucent_background_is_flattened_onto_white(gf, background, flat):
    image = np.zeros((1, 1, 4), np.uint8)
    assert (gf.apply("convert --layout rgb", image, "--background", background) == flat).all()


@pytest.mark.parametrize(
    ("options", "box"),
    [
        ("--area 4x3", (3, 2, 7, 5)),
        ("--area 4x3+1+2", (1, 2, 5, 5)),
        ("--area 4x3+1+2 --gravity southeast", (6, 3, 10, 6)),
        ("--area 4x3-1+1 --gravity center", (2, 3, 6, 6)),
        ("--aspect 1:1", (1, 0, 9, 8)),
        ("--aspect 16:9 --gravity south", (0, 2, 11, 8)),
        ("--aspect 0.5 --gravity east", (7, 0, 11, 8)),
        ("--aspect 11:8", (0, 0, 11, 8)),
        ("--aspect 1e300:1e-300", (0, 3, 11, 4)),
    ],
)
def test_crops(gf, rng, options, box):
    image = noise(rng, (8, 11))
    assert_array_equal(
        gf.apply(f"crop {options}", image), np.array(Image.fromarray(image).crop(box))
    )


@pytest.mark.parametrize("device", ["ref", "cpu"])
def test_trim_equals_pillows_bounding_box(gf, rng, device):
    for width in (1, 40, 300, 5000):
        image = rng.integers(100, 111, (30, width, 3), np.uint8)
        image[0, 0] = 100
        for _ in range(2):
            image[rng.integers(1, 30), rng.integers(width), rng.integers(3)] = rng.choice([89, 111])
        picture = Image.fromarray(image)
        change = ImageChops.difference(picture, Image.new("RGB", picture.size, (100,) * 3))
        expected = picture.crop(change.point(lambda v: v > 10).getbbox())
        assert_array_equal(gf.apply("trim", image, device=device), np.array(expected))


@pytest.mark.parametrize("dtype", DTYPES)
def test_trim_undoes_pad_and_leaves_a_blank_image(gf, rng, dtype):
    image = noise(rng, (9, 14, 3), dtype) / 2
    image = image.astype(dtype)
    for background in ("white", "transparent"):
        chain = f"pad --margin 3,0,5,70 --background {background} | trim --tolerance 0"
        assert_array_equal(gf.apply(chain, image, device="cpu")[..., :3], image)
    assert gf.apply("trim", np.ones((5, 6), dtype)).shape == (5, 6)


def test_trim_ignores_hidden_colour(gf, rng):
    image = noise(rng, (10, 10, 4))
    image[..., 3] = 0
    image[2:5, 3:7, 3] = 255
    image[8, 8, 3] = 3
    assert_array_equal(gf.apply("trim", image), image[2:5, 3:7])
    image[0, 0] = image[8, 8] = (1, 2, 3, 255)
    assert_array_equal(gf.apply("trim --tolerance 0", image), image[2:5, 3:7])


def test_trim_takes_off_missing_data(gf):
    heights = np.full((6, 6), np.nan, np.float32)
    heights[1:3, 2:5] = 700
    assert_array_equal(gf.apply("trim", heights, device="cpu"), heights[1:3, 2:5])


@pytest.mark.parametrize(
    ("chain", "message"),
    [
        ("pad", "either --size or --margin"),
        ("pad --size 20x20 --margin 1", "either"),
        ("pad --size 20x8", "does not fit"),
        *((f"pad --size {s}", "--size must be") for s in ("20x", "x20", "0", "9x9x9", "50%")),
        *(
            (f"pad --margin {m}", "--margin must be")
            for m in ("-1", "1,2", "1.5", "1,2,3,4,5", "1,", "nan", "1e30")
        ),
        ("pad --margin 50000", "--max-pixels"),
        ("pad --size 9223372036854775807", "--max-pixels"),
        *(
            (f"pad --margin 1 --background '{c}'", "must be")
            for c in ("#12345", "1000", "#gg0000ff")
        ),
        ("crop", "either --area or --aspect"),
        ("crop --area 10x9", "not inside"),
        ("crop --area 2x2+9223372036854775807+0 --gravity east", "not inside"),
        ("crop --area 2x2+1", "--area must be"),
        *(
            (f"crop --aspect {a}", "--aspect must be")
            for a in ("0:1", "1:0", "-1:-1", "nan:1", "4:")
        ),
        ("trim --tolerance 10", "--tolerance must be"),
    ],
)
def test_bad_options(gf, chain, message):
    assert message in gf.fails("run", chain, gf.save("in.npy", np.zeros((9, 9), np.uint8)), "o.npy")
