"""rotate and warp, held to Pillow, OpenCV and the formulas in real numbers."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from support import DTYPES, assert_within_1, full, noise

KERNELS = {
    "linear": lambda d: np.maximum(1 - d, 0),
    "cubic": lambda d: np.where(
        d < 1, 1 - 2.5 * d**2 + 1.5 * d**3, (2 - 4 * d + 2.5 * d**2 - 0.5 * d**3) * (d < 2)
    ),
    "lanczos3": lambda d: np.sinc(d) * np.sinc(d / 3) * (d < 3),
}
AFFINE = np.array([[1.2, 0.3, -7.3], [-0.2, 1.1, 4.6], [0, 0, 1]])
PERSPECTIVE = np.array([[1.3, 0.1, -3], [0.05, 1.4, -6], [0.001, 0.0015, 1]])


def rows(matrix):
    return "'" + ";".join(",".join(str(float(v)) for v in row) for row in matrix) + "'"


def sources(matrix, width, height):
    """Where each output pixel's centre comes from, counted from the first input pixel's."""
    u, v = np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5)
    x, y, w = np.tensordot(np.linalg.inv(matrix), [u, v, np.ones_like(u)], 1)
    return x / w - 0.5, y / w - 0.5


def interior(x, y, image, margin=3):
    height, width = image.shape[:2]
    inside = (x > margin) & (y > margin) & (x < width - 1 - margin) & (y < height - 1 - margin)
    assert inside.sum() > 500
    return inside


def interpolate(image, x, y, name):
    wx = KERNELS[name](np.abs(x[:, None] - np.arange(image.shape[1])))
    wy = KERNELS[name](np.abs(y[:, None] - np.arange(image.shape[0])))
    sums = np.einsum("ny,yxc,nx->nc", wy, image.astype(float), wx, optimize=True)
    return sums / (wx.sum(1) * wy.sum(1))[:, None]


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_equals_the_formula(gf, rng, name, dtype):
    image = noise(rng, (50, 70, 3), dtype)
    for matrix in AFFINE, PERSPECTIVE:
        actual = gf.apply(f"warp --matrix {rows(matrix)} --filter {name}", image)
        x, y = sources(matrix, 70, 50)
        inside = interior(x, y, image)
        assert_within_1(actual[inside], interpolate(image, x[inside], y[inside], name))


@pytest.mark.parametrize("dtype", DTYPES)
def test_colour_is_weighted_by_alpha(gf, rng, dtype):
    image = noise(rng, (50, 70, 4), dtype)
    image[rng.random((50, 70)) < 0.3, 3] = 0
    x, y = sources(AFFINE, 70, 50)
    inside = interior(x, y, image)
    actual = gf.apply(f"warp --matrix {rows(AFFINE)} --filter linear", image)[inside]
    alpha = interpolate(image[..., 3:], x[inside], y[inside], "linear")
    sums = interpolate(
        image[..., :3] * image[..., 3:].astype(float), x[inside], y[inside], "linear"
    )
    assert_within_1(actual[:, 3:], alpha)
    seen = alpha[:, 0] > 0.05 * full(dtype)
    assert_within_1(actual[seen, :3], sums[seen] / alpha[seen])


@pytest.mark.parametrize("angle", [3, -17.5, 45, 130, 359])
def test_rotation_equals_pillows(gf, rng, angle):
    image = noise(rng, (61, 80))
    turn = Image.fromarray(image.astype(np.float32)).rotate
    theirs = np.array(turn(-angle, Image.Resampling.BILINEAR, fillcolor=math.nan))
    ours = gf.apply(f"rotate --angle {angle} --keep-size --filter linear", image)
    middle = np.hypot(*np.ogrid[-30:31, -39.5:40]) < 29
    assert_within_1(ours[middle], theirs[middle])


def test_corners_equal_opencvs(gf, rng):
    cv2 = pytest.importorskip("cv2")
    image = cv2.GaussianBlur(noise(rng, (90, 120, 3)), (0, 0), 1.5)
    corners = np.float32([[12, 9], [105, 15], [110, 80], [6, 72]])
    frame = np.float32([[0, 0], [130, 0], [130, 100], [0, 100]])
    matrix = cv2.getPerspectiveTransform(corners - 0.5, frame - 0.5)
    chain = f"warp --corners {','.join(map(str, corners.ravel()))} --size 130x100 --filter linear"
    assert_within_1(gf.apply(chain, image), cv2.warpPerspective(image, matrix, (130, 100)) * 1.0)


def test_a_linear_edge_equals_opencvs_constant_border(gf):
    cv2 = pytest.importorskip("cv2")
    image = np.zeros((40, 60), np.uint8)
    matrix = cv2.getRotationMatrix2D((29.5, 19.5), -25, 1)
    theirs = cv2.warpAffine(image, matrix, (60, 40), borderValue=255)
    ours = gf.apply("rotate --angle 25 --keep-size --filter linear", image)
    assert np.abs(ours - theirs.astype(int)).max() <= 5  # OpenCV rounds positions to 1/32


@pytest.mark.parametrize("angle", [1, 30, -100, 725.5])
def test_the_canvas_holds_all_of_the_image(gf, angle):
    alpha = gf.apply(f"rotate --angle {angle}", np.full((40, 90, 2), 255, np.uint8))[..., 1]
    c, s = abs(math.cos(math.radians(angle))), abs(math.sin(math.radians(angle)))
    assert alpha.shape == (math.ceil(90 * s + 40 * c), math.ceil(90 * c + 40 * s))
    assert alpha.sum() / 255 == pytest.approx(40 * 90, abs=2)


@pytest.mark.parametrize("angle", [0, 90, -90, 180.0, 270, -360, 450, 9e17])
def test_right_angles_are_exact(gf, rng, angle):
    image = noise(rng, (7, 12, 4), np.float32)
    expected = np.rot90(image, -int(angle) // 90 % 4)
    assert_array_equal(gf.apply(f"rotate --angle {angle}", image), expected)


def test_a_right_angle_can_keep_the_size(gf, rng):
    image, expected = noise(rng, (7, 12)), np.full((7, 12), 255)
    expected[:, 2:9] = np.rot90(image, -1)[2:9]
    assert_array_equal(gf.apply("rotate --angle 90 --keep-size", image), expected)


def test_moves_by_whole_pixels_are_exact(gf, rng):
    image = noise(rng, (20, 30, 4), np.float32)
    image[5, 5] = np.inf
    assert_array_equal(gf.apply("warp --matrix '2,0,0;0,2,0;0,0,2'", image), image)
    assert_array_equal(
        gf.apply("warp --matrix 0,-1,20,1,0,0 --size 20x30", image), np.rot90(image, -1)
    )
    assert_array_equal(gf.apply("warp --corners 3,2,13,2,13,9,3,9", image), image[2:9, 3:13])
    moved = gf.apply("warp --matrix '1 0 -4; 0 1 3'", image)
    assert_array_equal(moved, np.pad(image[:-3, 4:], [(3, 0), (0, 4), (0, 0)]))


@pytest.mark.parametrize("name", [*KERNELS, "nearest"])
def test_shrinking_alone_is_a_resize(gf, rng, name):
    image = noise(rng, (48, 64, 3))
    warped = gf.apply(f"warp --matrix '.25,0,0;0,.5,0' --size 16x24 --filter {name}", image)
    assert_array_equal(warped, gf.apply(f"resize --size 16x24 --fit exact --filter {name}", image))


def test_no_background_seeps_into_an_enlargement(gf):
    assert not gf.apply(
        "warp --corners 0,0,9,0,9,5,0,5 --size 90x70", np.zeros((5, 9), np.uint8)
    ).any()


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize(
    "matrix",
    [
        [[0.28, 0.1, 0], [-0.1, 0.28, 40], [0, 0, 1]],
        [[0.6, 0.4, 0], [0.4, 0.6, 0], [0, 0, 1]],  # only one diagonal shrinks
        [[1, 0, 0], [0, 1, 0], [0.006, 0.006, 1]],
    ],
    ids=["turned", "diagonal", "perspective"],
)
def test_shrinking_does_not_alias(gf, name, matrix):
    y, x = np.mgrid[:300, :300]
    image = np.float32(0.5 + 0.5 * np.cos((x - y) * 2 * np.pi / 3.1))
    x, y = sources(np.array(matrix), 300, 300)
    far = interior(x, y, image, 20) & (x + y > 300)
    smooth = gf.apply(f"warp --matrix {rows(matrix)} --filter {name}", image, device="cpu")
    picked = gf.apply(f"warp --matrix {rows(matrix)} --filter nearest", image)
    assert smooth[far].std() < 0.05 and picked[far].std() > 0.3


def test_nothing_shows_from_beyond_the_horizon(gf):
    image = np.zeros((100, 100), np.uint8)
    result = gf.apply(
        "warp --matrix '1,0,0;0,-1,30;0,0.02,-0.4' --size 200x200", image, device="cpu"
    )
    x, y = sources(np.array([[1, 0, 0], [0, -1, 30], [0, 0.02, -0.4]]), 200, 200)
    assert (result[interior(x, y, image) & (y > 20)] == 0).all()
    mirrored = gf.apply("warp --matrix '-1,0,0;0,1,-30;0,0.02,-0.4' --size 200x200", image)
    x, y = sources(np.array([[-1, 0, 0], [0, 1, -30], [0, 0.02, -0.4]]), 200, 200)
    assert (mirrored[interior(x, y, image) & (y < 19)] == 255).all()


def test_far_pixels_keep_their_precision(gf):
    ramp = np.tile(np.arange(3_000_000) % 2, (3, 1)).astype(np.float32)
    result = gf.apply("warp --matrix '1,0,-2999000.3;0,1,0' --size 4x3 --filter linear", ramp)
    np.testing.assert_allclose(result[1], [0.3, 0.7, 0.3, 0.7], atol=1e-6)


@pytest.mark.parametrize(
    "chain", ["rotate --angle 33", "warp --corners 40,9,260,30,390,280,-20,300 --size 200x150"]
)
def test_bands_and_threads_change_nothing(gf, rng, chain):
    image = noise(rng, (300, 400, 4))
    assert_array_equal(gf.apply(chain, image, "--threads", 5, device="cpu"), gf.apply(chain, image))


@pytest.mark.parametrize(
    ("chain", "message"),
    [
        *((f"rotate --angle {a}", "--angle must be") for a in ("nan", "inf", "1e999", "3deg")),
        ("rotate --angle 1,5", "decimal commas"),
        ("warp", "either --matrix or --corners"),
        ("warp --matrix 1,0,0,0,1,0 --corners 0,0,1,0,1,1,0,1", "either"),
        *(
            (f"warp --matrix '{m}'", "--matrix must be")
            for m in ("1,0,0", "1,0;0,1", "1,0,0,0;1,0", "nan,0,0;0,1,0", "1e99,0,0;0,1,0", ";")
        ),
        *(
            (f"warp --matrix '{m}'", "singular")
            for m in (
                "1,2,0;2,4,0",
                ".1,.2,.3;.4,.5,.6;.7,.8,.9",
                "1e-200,0,0;0,1,0",
                "0,0,0;0,0,0",
            )
        ),
        ("warp --corners 0,0,9,0,9,9", "--corners must be"),
        *(
            (f"warp --corners {c}", "convex")
            for c in ("0,0,9,0,0,9,9,9", "0,0,4,0,9,0,0,9", "1,1,1,1,1,1,1,1", "0,0,9,0,2,2,0,9")
        ),
        ("warp --matrix 1,0,0,0,1,0 --size 9", "--size must be"),
        ("warp --matrix 1,0,0,0,1,0 --size 99999x99999", "--max-pixels"),
        ("warp --corners 0,0,1e8,0,1e8,1e8,0,1e8", "--max-pixels"),
    ],
)
def test_bad_options(gf, chain, message):
    assert message in gf.fails("run", chain, gf.save("in.npy", np.zeros((9, 9), np.uint8)), "o.npy")


@pytest.mark.parametrize(
    "matrix",
    [
        "1e-9,0,0;0,1e-9,0",
        "1e9,0,0;0,1e9,0",
        "1,0,1e9;0,1,0",
        "1,1,0;1,1.000001,0",
        "1,0,0;0,1,0;9,9,1e-9",
    ],
)
def test_extreme_matrices_are_quick_and_equal(gf, rng, matrix):
    image, chain = noise(rng, (60, 80, 3)), f"warp --matrix '{matrix}'"
    assert_array_equal(gf.apply(chain, image, device="cpu"), gf.apply(chain, image))
