"""The loader's order, shards, random draws and prefetching."""

import re
import threading

import numpy as np
import pytest
from package import gf as py
from package import refusal
from support import ROOT, noise

same = np.testing.assert_array_equal


def numbered(count):
    """Files whose one pixel is their index."""
    return [b"P5 1 1 255 " + bytes([i]) for i in range(count)]


def order_of(loader):
    batches = [(batch.images[:, 0, 0, 0].tolist(), batch.indices.tolist()) for batch in loader]
    assert len(batches) == len(loader) and all(pixels == indices for pixels, indices in batches)
    return [indices for _, indices in batches]


class Recorded:
    """Sources that note how many have been fetched."""

    def __init__(self, files):
        self.files, self.fetched = files, []

    def __len__(self):
        return len(self.files)

    def __getitem__(self, index):
        self.fetched.append(index)
        return self.files[index]


def test_order_and_epochs():
    assert order_of(py.Loader(numbered(5), 2)) == [[0, 1], [2, 3], [4]]
    assert order_of(py.Loader(numbered(5), 2, drop_last=True)) == [[0, 1], [2, 3]]
    loader = py.Loader(numbered(10), batch_size=10, shuffle=True, seed=7)
    first, second = order_of(loader), order_of(loader)
    assert first != second and sorted(first[0]) == sorted(second[0]) == list(range(10))
    loader.set_epoch(1)
    assert order_of(loader) == second


def test_a_seed_means_the_same_in_every_release():
    files = [py.encode(np.zeros((375, 500), np.uint8), "png")] * 4
    options = {"boxes": "random", "flips": "random", "size": 2}
    (batch,) = py.Loader(files, 4, shuffle=True, seed=2**64 - 1, **options)
    assert np.column_stack([batch.indices, batch.boxes, batch.flips]).tolist() == [
        [0, 0, 26, 338, 401, 1],
        [2, 4, 200, 250, 224, 0],
        [3, 149, 237, 220, 214, 0],
        [1, 12, 128, 339, 307, 1],
    ]


def test_ranks_share_the_files_and_take_equally_many_steps(rng):
    for _ in range(60):
        count, world, size = (int(rng.integers(1, most)) for most in (40, 6, 6))
        drop_last = rng.random() < 0.3
        options = {"shuffle": True, "seed": 3, "drop_last": drop_last}
        ranks = [
            order_of(py.Loader(numbered(count), size, shard=(rank, world), **options))
            for rank in range(world)
        ]
        sizes = {len(batch) for batches in ranks for batch in batches}
        seen = [index for batches in ranks for batch in batches for index in batch]
        assert len({len(batches) for batches in ranks}) == 1 and sizes <= set(range(1, size + 1))
        if drop_last:
            assert sizes <= {size} and len(set(seen)) == len(seen) > count - world * size
        else:
            assert set(seen) == set(range(count))
            assert len(seen) == count or size == 1 or count < world


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, [0, 1, 2, 3]),
        ({"SLURM_PROCID": "1", "SLURM_NTASKS": "2"}, [1, 3]),
        ({"SLURM_PROCID": "1", "SLURM_NTASKS": "2", "RANK": "2", "WORLD_SIZE": "4"}, [2]),
    ],
)
def test_launchers_name_the_shard(monkeypatch, variables, expected):
    for name in "RANK", "WORLD_SIZE", "SLURM_PROCID", "SLURM_NTASKS":
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert order_of(py.Loader(numbered(4), 4, shard="auto")) == [expected]


def test_draws_depend_on_nothing_but_seed_epoch_and_file(rng):
    files = [py.encode(noise(rng, (*rng.integers(20, 80, 2), 3)), "jpeg") for _ in range(24)]

    def images(batch_size, **options):
        found = {}
        for batch in py.Loader(files, batch_size, boxes="random", flips=0.5, size=16, **options):
            chosen = [files[index] for index in batch.indices]
            replayed = py.load_batch(chosen, boxes=batch.boxes, flips=batch.flips, size=16)
            same(batch.images, replayed.images)
            found |= {
                i: image.tobytes() for i, image in zip(batch.indices, batch.images, strict=True)
            }
        return found

    expected = images(5)
    assert images(7, shuffle=True, threads=1, prefetch=0) == expected != images(5, seed=1)
    assert images(24, threads=5, device="ref") == expected
    assert images(3, shard=(1, 2)).items() <= expected.items()


def drawn_boxes(height, width, count, **ranges):
    file = b"P4 %d %d " % (width, height) + bytes(-(-width // 8) * height)
    (batch,) = py.Loader([file] * count, count, boxes=py.RandomBoxes(**ranges), flips=0.25, size=1)
    assert abs(batch.flips.mean() - 0.25) < 2 / count**0.5
    return batch.boxes


def test_random_boxes_keep_to_their_ranges():
    top, left, height, width = drawn_boxes(80, 80, 2000, scale=(0.1, 0.3), ratio=(0.5, 2)).T
    assert top.min() == left.min() == 0 and (top + height).max() == (left + width).max() == 80
    np.testing.assert_allclose(
        np.quantile(height * width / 6400, [0, 0.5, 1]), [0.1, 0.2, 0.3], atol=0.01
    )
    np.testing.assert_allclose(
        np.quantile(np.log2(width / height), [0, 0.25, 1]), [-1, -0.5, 1], atol=0.07
    )
    same(drawn_boxes(3, 100, 1, scale=(1, 1)), [(0, 48, 3, 4)])


def test_random_boxes_are_distributed_as_torchvisions():
    torch, transforms = pytest.importorskip("torch"), pytest.importorskip("torchvision.transforms")
    torch.manual_seed(0)
    draw, image = transforms.RandomResizedCrop.get_params, torch.empty(1, 60, 100)
    theirs = [draw(image, (0.08, 1), (3 / 4, 4 / 3)) for _ in range(5000)]
    points = np.linspace(0.1, 0.9, 9)
    np.testing.assert_allclose(
        np.quantile(drawn_boxes(60, 100, 5000), points, axis=0),
        np.quantile(theirs, points, axis=0),
        atol=2,
    )


def test_given_boxes_and_flips_follow_their_files():
    files, boxes = [b"P5 2 2 255 \0\1\2\3"] * 4, [(i // 2, 0, 1, 2) for i in range(4)]
    for batch in py.Loader(files, 3, shuffle=True, boxes=boxes, flips=[0, 1, 0, 1]):
        same(batch.images[:, 0, 0, 0], batch.indices)


def test_it_stays_only_so_far_ahead_and_ends_its_threads():
    sources = Recorded(numbered(100))
    batches = iter(py.Loader(sources, 4, prefetch=3))
    for _ in range(5):
        next(batches)
    del batches
    assert 20 <= len(sources.fetched) <= 32
    assert not any(thread.name.startswith("gpufilter") for thread in threading.enumerate())


@pytest.mark.parametrize("count", [1, 3])
def test_the_callers_arrays_are_filled_in_turn(count):
    outs = [np.zeros((2, 1, 1, 3), np.uint8) for _ in range(count)]
    sources = Recorded(numbered(21))
    for number, batch in enumerate(
        py.Loader(sources, 2, prefetch=9, out=outs if count > 1 else outs[0])
    ):
        assert np.shares_memory(batch.images, outs[number % count])
        assert len(sources.fetched) <= 2 * (number + count)
        same(batch.images[:, 0, 0, 0], batch.indices)


def test_bad_files_raise_in_their_turn_or_are_reported():
    files = [*numbered(5), b"junk", *numbered(2)]
    batches = iter(py.Loader(files, 2, size=1))
    next(batches), next(batches)
    with pytest.raises(py.BatchError, match="item 5") as raised:
        next(batches)
    assert raised.value.batch.indices.tolist() == [4, 5]
    reported = [list(batch.errors) for batch in py.Loader(files, 2, size=1, on_error="report")]
    assert reported == [[], [], [1], []]


def test_the_manuals_examples(tmp_path, monkeypatch, rng):
    training, single = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S
    )
    monkeypatch.chdir(tmp_path)
    py.save("photo.jpg", noise(rng, (30, 40, 3)))
    exec(single, {"gf": py})
    torch = pytest.importorskip("torch")
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * 224 * 224, 2))
    names = {"paths": ["photo.jpg"] * 4, "labels": torch.ones(4, dtype=torch.long), "model": model}
    names |= {"optimizer": torch.optim.SGD(model.parameters(), 1e-3), "epochs": 3, "device": "cpu"}
    exec(training, names)
    assert model(names["images"]).argmax(1).tolist() == [1] * 4


def test_mistakes_are_named_at_once():
    for words, options in {
        "batch_size must be": {"batch_size": 0},
        "the rank must be a whole number from 0 to 1, not 2": {"shard": (2, 2)},
        "shard must be": {"shard": 3},
        "probability": {"flips": 1.5},
        "flips must be 2 booleans": {"flips": True},
        "boxes must be 2 rows": {"boxes": "randm"},
        "did you mean 'sobel'": {"chain": "sobell"},
    }.items():
        with refusal(words):
            py.Loader(numbered(2), **options)
