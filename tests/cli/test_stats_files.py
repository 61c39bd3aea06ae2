"""`stats FILE...` against NumPy on the files' joined pixels."""

import json

import numpy as np
import pytest
from support import DTYPES, full, noise
from test_memory import starve


def measure(gf, images, *args):
    names = [gf.save(f"{i}.npy", image) for i, image in enumerate(images)]
    *each, total = map(json.loads, gf.ok("stats", "--json", *names, *args).splitlines())
    assert [report["file"] for report in each] == names
    assert (total["file"], total["files"]) == (None, len(names))
    return each, total


def assert_describes(channel, values):
    assert channel["count"] == values.size == sum(channel["histogram"])
    expected = [values.min(), values.max(), values.mean(), values.std()]
    actual = [channel[key] for key in ("min", "max", "mean", "deviation")]
    np.testing.assert_allclose(actual, expected, rtol=1e-6)


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_file_and_then_all_together(gf, rng, dtype):
    shapes = [(*rng.integers(1, 20, 2), 3) for _ in range(20 if dtype != np.uint8 else 300)]
    images = [noise(rng, shape, dtype) for shape in shapes]
    each, total = measure(gf, images, "--threads", 3)
    assert (each, total) == measure(gf, images, "--threads", 1, "--device", "ref")
    assert each[7] == json.loads(gf.ok("stats", "--json", "7.npy"))
    joined = np.concatenate([image.reshape(-1, 3) for image in images]).astype(float)
    for c, channel in enumerate(total["channels"]):
        assert_describes(channel, joined[:, c])
        parts = [report["channels"][c]["histogram"] for report in each]
        assert channel["histogram"] == np.sum(parts, axis=0).tolist()


def test_grey_counts_as_colour_and_depths_are_promoted(gf, rng):
    gray, rgba = noise(rng, (5, 7)), noise(rng, (4, 3, 4), np.uint16)
    _, total = measure(gf, [gray, rgba])
    assert total["depth"] == 16
    assert [channel["name"] for channel in total["channels"]] == ["red", "green", "blue", "alpha"]
    for c in range(3):
        values = np.append(gray * 257.0, rgba[..., c])
        assert_describes(total["channels"][c], values)
        assert (
            total["channels"][c]["histogram"] == np.histogram(values, 256, (0, 65536))[0].tolist()
        )
    assert_describes(total["channels"][3], rgba[..., 3].astype(float))


def test_floats_on_different_scales_share_one_histogram(gf, rng):
    images = [rng.integers(0, 255, (9, 9)).astype(np.float32) + top + 0.5 for top in (0, -40)]
    images += [np.float32([[-128, 384]]), np.uint8([[0, 255]])]
    _, total = measure(gf, images)
    values = np.concatenate([image.ravel() / full(image.dtype) for image in images])
    (gray,) = total["channels"]
    assert_describes(gray, values.astype(float))
    assert gray["range"] == [-128, 384]
    assert gray["histogram"] == np.histogram(values, 256, (-128, 384))[0].tolist()

    piped = gf.ok("stats", "--json", "-", "1.npy", input=(gf.dir / "0.npy").read_bytes())
    (gray,) = json.loads(piped.splitlines()[-1])["channels"]
    assert gray["count"] == 162 and "histogram" not in gray


@pytest.mark.parametrize("means", [[1e7], [-101325, 0.5, 3e38], [0.25, 4e6, 0, 1]])
def test_the_deviation_is_right_beside_a_large_mean(gf, rng, means):
    image = (means * (1 + 1e-7 * rng.normal(size=(300, 400, len(means))))).astype(np.float32)
    image[0, 0, 0] = np.nan
    channels = json.loads(gf.ok("stats", "--json", gf.save("in.npy", image)))["channels"]
    found = [channel["deviation"] for channel in channels][:3]
    np.testing.assert_allclose(found, np.nanstd(image.astype(float), (0, 1))[:3], rtol=1e-5)


def test_a_bad_file_is_named_and_left_out(gf):
    names = [gf.save("a.npy", np.uint8([[10]])), "gone.png", gf.save("b.npy", np.uint8([[30]]))]
    done = gf.run("stats", *names)
    assert done.returncode == 2
    assert done.stderr == b"gpufilter: gone.png: No such file or directory\n"
    *_, heading, _, values = done.stdout.decode().splitlines()
    assert heading == "2 of 3 files:" and values.split()[:5] == ["gray", "10", "30", "20", "10"]


def test_allocations_may_fail(gf):
    gf.save("a.npy", np.float32([[1, 5]]))
    starve(gf, "stats", "a.npy", gf.save("b.npy", np.uint8([[3, 9]])))
