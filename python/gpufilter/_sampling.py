"""Which files go in which batch, and their random numbers.

All of it is a function of the seed, the epoch and a file's index. NumPy's generators may change
from release to release, so they are not used.
"""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import Error, whole

ORDER, BOXES, FLIPS = range(3)  # independent streams
LAUNCHERS = (("RANK", "WORLD_SIZE"), ("SLURM_PROCID", "SLURM_NTASKS"))  # torchrun's, and srun's


def _mix(x: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's output function."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


def random_bits(
    seed: int, epoch: int, stream: int, indices: NDArray[np.int64]
) -> NDArray[np.uint64]:
    state = np.zeros(1, np.uint64)
    for part in (seed, epoch, stream, indices):
        counter = np.atleast_1d(np.asarray(part, np.uint64)) + np.uint64(1)
        state = _mix(state + counter * np.uint64(0x9E3779B97F4A7C15))
    return state


def shard_of(shard: Any) -> tuple[int, int]:
    if shard is None:
        return 0, 1
    if isinstance(shard, str) and shard == "auto":
        names = next((pair for pair in LAUNCHERS if all(n in os.environ for n in pair)), None)
        texts = [os.environ[name] for name in names] if names else ["0", "1"]
        shard = [int(text) if text.isdecimal() else text for text in texts]
    if not isinstance(shard, (tuple, list)) or len(shard) != 2:
        raise Error(f'shard must be (rank, world size) or "auto", not {shard!r}')
    world = whole("the world size", shard[1], 1)
    return whole("the rank", shard[0], 0, world - 1), world


def count_batches(files: int, world: int, batch_size: int, drop_last: bool) -> int:
    """It is the same on every rank, since ranks that train together wait for each other."""
    return files // (world * batch_size) if drop_last else -(-files // (world * batch_size))


def split_into_batches(
    order: NDArray[np.int64], shard: tuple[int, int], batch_size: int, drop_last: bool
) -> list[NDArray[np.int64]]:
    """Shards differ by a file at most. Where that would leave a rank a batch short, it halves its
    last one. Only if that has a single file is another repeated."""
    rank, world = shard
    count = count_batches(len(order), world, batch_size, drop_last)
    own = order[rank::world]
    batches = [own[start : start + batch_size] for start in range(0, len(own), batch_size)][:count]
    if len(batches) < count and batches and len(batches[-1]) > 1:
        batches[-1:] = np.array_split(batches[-1], 2)
    elif len(batches) < count:
        batches.append(order[[rank % len(order)]])
    return batches
