"""canny and label against OpenCV, on every device that there is."""

import cv2
import numpy as np
import pytest
from support import DTYPES, assert_exact, full, noise


@pytest.fixture(params=["ref", "cpu", "cuda"])
def device(request, has_gpu):
    if request.param == "cuda" and not has_gpu:
        pytest.skip("there is no GPU")
    return request.param


def spiral(side, gap):
    """One line, that winds from the top left corner to the middle."""
    image = np.zeros((side, side), np.uint8)
    for near in range(0, side // 2 - gap, gap):
        far = side - 1 - near
        image[near, max(near - gap, 0) : far] = image[near:far, far] = 1
        image[far, near : far + 1] = image[near + gap : far, near] = 1
    return image


def opencv_labels(mask, connectivity):
    labels = cv2.connectedComponents(mask.astype(np.uint8), connectivity=connectivity)[1]
    names, firsts = np.unique(labels, return_index=True)
    in_order = [name for name in names[np.argsort(firsts)] if name]
    renamed = np.zeros(names.max() + 1, np.uint16)
    renamed[in_order] = np.arange(1, len(in_order) + 1)
    return renamed[labels]


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (2, 2), (150, 129), (67, 1100)])
def test_canny_is_opencvs(gf, rng, device, shape):
    grain = noise(rng, shape)
    smooth = cv2.normalize(cv2.GaussianBlur(grain, None, 2), None, 0, 255, cv2.NORM_MINMAX)
    for image, low, high in [(grain, 1.2, 2.8), (smooth, 0.1, 0.45), (smooth // 64 * 51, 0.8, 0)]:
        expected = cv2.Canny(image, low * 255, high * 255, L2gradient=True)
        assert_exact(gf.apply(f"canny --low {low} --high {high}", image, device=device), expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_canny_works_on_the_8_bit_grey(gf, rng, dtype):
    image = noise(rng, (40, 40, 4), dtype)
    gray = gf.apply("convert --layout gray --depth 8", image)
    expected = cv2.Canny(gray, 51, 204, L2gradient=True)
    assert_exact(gf.apply("canny --low 20% --high 80%", image), expected)


def test_canny_follows_a_spiral_from_one_strong_spot(gf, device):
    image = np.pad(np.kron(spiral(300, 2), np.ones((5, 5), np.uint8)), 5) * 30
    chain = "canny --low 0.2 --high 1"
    assert not gf.apply(chain, image, device=device).any()
    image[5:10, 5:10] = 90
    result = gf.apply(chain, image, device=device)
    assert_exact(result, cv2.Canny(image, 51, 255, L2gradient=True))
    assert result[730:780, 730:780].any()


@pytest.mark.parametrize("connectivity, density", [(4, 0.59), (8, 0.41), (8, 0.97)])
@pytest.mark.parametrize("shape", [(1, 1), (1, 200), (200, 1), (130, 128), (200, 2100)])
def test_label_is_opencvs_in_reading_order(gf, rng, device, connectivity, density, shape):
    image = (rng.random(shape) < density) * rng.integers(1, 256, shape, np.uint8)
    result = gf.apply(f"label --connectivity {connectivity}", image, device=device)
    assert_exact(result, opencv_labels(image, connectivity))


@pytest.mark.parametrize("dtype", DTYPES)
def test_label_counts_any_colour_that_shows(gf, rng, dtype):
    faintest = dtype(full(dtype) / 65535 if dtype == np.float32 else 1)
    image = (rng.random((50, 90, 4)) < [0.3, 0.3, 0.3, 0.6]) * faintest
    expected = opencv_labels(image[..., :3].any(axis=2) & (image[..., 3] > 0), 8)
    assert_exact(gf.apply("label", image.astype(dtype), device="cpu"), expected)


def test_long_winding_areas_are_one(gf, device):
    comb = np.zeros((3, 400001), np.uint8)
    comb[2] = comb[:, ::2] = 1
    for image in (spiral(2000, 2), comb, comb.T.copy()):
        assert_exact(gf.apply("label --connectivity 4", image, device=device), image)


def test_labels_are_not_written_as_black(gf):
    name = gf.save("in.npy", np.eye(9, dtype=np.uint8) * 255)
    for chain, output in ("label", "o.jpg"), ("label | transpose | tee t.gif", "o.png"):
        assert "would be black in 8 bits" in gf.fails("run", chain, name, output)
    gf.ok("run", "invert | gray | invert | label | trim | colormap", name, "o.jpg")


def test_more_areas_than_16_bits_number(gf, device):
    dots = np.zeros((512, 512), np.uint8)
    dots[::2, ::2] = 255
    message = gf.fails("label", gf.save("in.npy", dots), "out.png", "--device", device)
    assert "in.npy" in message and "65536 areas" in message
    assert not (gf.dir / "out.png").exists()
    dots[0, 0] = 0
    assert gf.apply("label", dots, device=device)[510, 510] == 65535


@pytest.mark.parametrize(
    "chain, words",
    [
        ("canny --low 51 --high 153", "write --low 0.2 --high 0.6"),
        ("canny --low -1 --high 1", "--low must be"),
        ("canny --low 0.1", "--high is required"),
        ("label --connectivity 6", "4 or 8"),
    ],
)
def test_bad_options(gf, chain, words):
    gf.save("in.npy", np.zeros((4, 4), np.uint8))
    assert words in gf.fails("run", chain, "in.npy", "out.npy")
