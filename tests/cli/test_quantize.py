"""quantize: its promises, and its error beside Pillow's and pngquant's."""

import shutil
import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image
from support import DTYPES, ROOT, assert_exact, noise

every_dither = pytest.mark.parametrize("dither", ["none", "ordered", "diffusion"])


def sample(name, mode):
    return np.array(Image.open(ROOT / "sample_images" / name).convert(mode))


def colours_of(image):
    return np.unique(image.reshape(image.shape[0] * image.shape[1], -1), axis=0)


def psnr(a, b):
    """Of RGBA, over black and over white."""
    shown = [(v[..., :3] - under) * v[..., 3:] / 255 for v in (a, b) for under in (0.0, 255.0)]
    return 10 * np.log10(255**2 / np.mean((np.array(shown[:2]) - shown[2:]) ** 2))


@every_dither
@pytest.mark.parametrize("channels, dtype", list(enumerate([*DTYPES, np.uint8], 1)))
@pytest.mark.parametrize("count", [2, 3, 100])
def test_there_are_no_more_colours_than_asked_for(gf, rng, dither, channels, dtype, count):
    image = noise(rng, (130, 50, channels), dtype)
    result = gf.apply(f"quantize --colors {count} --dither {dither}", image, device="cpu")
    assert result.dtype == np.uint8 and result.size == image.size
    assert 0.9 * count <= len(colours_of(result)) <= count


def test_each_pixel_gets_the_nearest_colour(gf):
    image = sample("color.png", "RGB")[::2, ::2]
    result = gf.apply("quantize", image, device="cpu").astype(int)
    distances = ((image[..., None, :] - colours_of(result)) ** 2).sum(axis=3)
    assert_exact(((image - result) ** 2).sum(axis=2), distances.min(axis=2))


@every_dither
@pytest.mark.parametrize("side", [40, 1100])
def test_few_colours_stay_however_rare(gf, rng, dither, side):
    palette = noise(rng, (256, 4))
    image = palette[rng.integers(0, 20, (side, side))]
    image[7, :36] = palette[20:56]
    assert_exact(gf.apply(f"quantize --colors 56 --dither {dither}", image, device="cpu"), image)
    fewer = gf.apply(f"quantize --colors 55 --dither {dither}", image, device="cpu")
    assert len(colours_of(fewer)) <= 55


@every_dither
@pytest.mark.parametrize("count", [2, 4, 256])
def test_opaque_and_transparent_stay_so(gf, rng, dither, count):
    image = noise(rng, (70, 70, 4))
    image[..., 3] = rng.choice([0, 1, 90, 250, 254, 255], (70, 70))
    alpha = gf.apply(f"quantize --colors {count} --dither {dither}", image, device="cpu")[..., 3]
    assert (alpha[image[..., 3] == 0] == 0).all() and (alpha[image[..., 3] == 255] == 255).all()


def test_one_transparent_pixel_among_millions_stays_so(gf, rng):
    image = np.dstack([noise(rng, (1500, 1500, 3)), np.full((1500, 1500), 255, np.uint8)])
    image[0, 0, 3] = 0
    assert_exact(gf.apply("quantize --colors 16", image, device="cpu")[..., 3], image[..., 3])


@pytest.mark.parametrize("dither", ["ordered", "diffusion"])
def test_dithering_keeps_the_local_mean_and_shows_no_lines(gf, dither):
    ramp = np.tile(np.arange(1024) // 4, (200, 1)).astype(np.uint8)

    def error(name):
        result = gf.apply(f"quantize --colors 8 --dither {name}", ramp, device="cpu")
        return (result.astype(float) - ramp)[:, 128:-128]

    blurred = [cv2.blur(error(name), (8, 8)).std() for name in (dither, "none")]
    assert blurred[0] < blurred[1] / 5
    if dither == "diffusion":
        by_row = cv2.blur(error(dither), (32, 1)).std(axis=1)[8:]
        assert by_row.max() < 2 * np.median(by_row)


def test_it_beats_pillows_median_cut(gf):
    image = sample("color.png", "RGBA")
    rival = Image.fromarray(image[..., :3]).quantize(64, dither=Image.Dither.NONE).convert("RGBA")
    assert psnr(image, gf.apply("quantize --colors 64", image)) > psnr(image, np.array(rival))


@pytest.mark.parametrize("name", ["color.png", "alpha.png"])
@pytest.mark.parametrize("count", [16, 256])
def test_it_is_within_a_decibel_of_pngquant(gf, name, count):
    if not shutil.which("pngquant"):
        pytest.skip("pngquant is missing")
    image = sample(name, "RGBA")
    Image.fromarray(image).save(gf.dir / "in.png")
    command = ["pngquant", "--nofs", "-o", "rival.png", str(count), "in.png"]
    subprocess.run(command, cwd=gf.dir, check=True)
    rival = np.array(Image.open(gf.dir / "rival.png").convert("RGBA"))
    assert psnr(image, gf.apply(f"quantize --colors {count}", image)) > psnr(image, rival) - 1


@pytest.mark.parametrize("count", ["1", "257", "2.5"])
def test_bad_counts(gf, count):
    gf.save("in.npy", np.zeros((4, 4), np.uint8))
    assert "from 2 to 256" in gf.fails("quantize", "--colors", count, "in.npy", "out.npy")
