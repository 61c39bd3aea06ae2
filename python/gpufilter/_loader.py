"""A data loader that prepares the next batches while the caller works on one."""

import itertools
import numbers
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _sampling
from ._batch import (
    BOX,
    COLUMNS,
    FLIP,
    SEED,
    Batch,
    Options,
    RandomBoxes,
    Recipe,
    as_sequence,
    checked_boxes,
    checked_flips,
)
from ._context import check_process
from ._errors import Error, whole
from ._images import Source
from ._views import writable

BATCHES_AT_ONCE = 3  # so that the threads need not wait for the last group of each


class Loader:
    """Iterates over batches, with load_batch()'s options. Each pass is the next epoch.

    `boxes` and `flips` have a row for each file, or are "random"; `boxes` may also be RandomBoxes,
    and `flips` a probability. `out` is an array, or a list of them that are filled in turn.
    """

    def __init__(
        self,
        sources: Iterable[Source],
        batch_size: int = 1,
        *,
        shuffle: bool = False,
        seed: int = 0,
        shard: tuple[int, int] | Literal["auto"] | None = None,
        drop_last: bool = False,
        prefetch: int = 2,
        boxes: Any = None,
        flips: Any = None,
        out: Any = None,
        **options: Unpack[Options],
    ) -> None:
        self._sources = as_sequence(sources)
        self._count = len(self._sources)
        self._batch_size = whole("batch_size", batch_size, 1)
        self._shuffle, self._drop_last = shuffle, drop_last
        self._seed = whole("seed", seed, 0, 2**64 - 1)
        self._shard = _sampling.shard_of(shard)
        self.epoch = 0  # of the next pass

        boxes = RandomBoxes() if isinstance(boxes, str) and boxes == "random" else boxes
        random = boxes if isinstance(boxes, RandomBoxes) else None
        self._boxes = None if boxes is None or random else checked_boxes(boxes, self._count)
        flips = 0.5 if isinstance(flips, str) and flips == "random" else flips
        self._flip_chance, self._flips = 0.0, None
        if isinstance(flips, numbers.Real) and not isinstance(flips, bool):
            self._flip_chance = float(flips)
        elif flips is not None:
            self._flips = checked_flips(flips, self._count)
        if not 0 <= self._flip_chance <= 1:
            raise Error(f"a probability of flips must be from 0 to 1, not {flips}")

        self._outs = [] if out is None else list(out) if isinstance(out, (list, tuple)) else [out]
        self._prefetch = whole("prefetch", prefetch, 0, 1024)
        if self._outs:  # the one that the caller holds is not written
            self._prefetch = min(self._prefetch, len(self._outs) - 1)
        self._recipe = Recipe(options, random, [writable("out", array) for array in self._outs])

    def __len__(self) -> int:
        world = self._shard[1]
        return _sampling.count_batches(self._count, world, self._batch_size, self._drop_last)

    def set_epoch(self, epoch: int) -> None:
        """Chooses the order, boxes and flips of the next pass, as when resuming."""
        self.epoch = whole("epoch", epoch, 0)

    def __iter__(self) -> Iterator[Batch]:
        epoch = self.epoch
        self.epoch += 1
        return self._prefetched(epoch)

    def _batches(self, epoch: int) -> list[NDArray[np.int64]]:
        order = np.arange(self._count, dtype=np.int64)
        if self._shuffle:
            order = order[
                np.argsort(_sampling.random_bits(self._seed, epoch, _sampling.ORDER, order))
            ]
        return _sampling.split_into_batches(order, self._shard, self._batch_size, self._drop_last)

    def _table(self, epoch: int, indices: NDArray[np.int64]) -> NDArray[np.int64]:
        table = np.zeros((len(indices), COLUMNS), np.int64)
        if self._boxes is not None:
            table[:, BOX] = self._boxes[indices]
        bits = _sampling.random_bits(self._seed, epoch, _sampling.BOXES, indices)
        table[:, SEED] = bits.view(np.int64)
        bits = _sampling.random_bits(self._seed, epoch, _sampling.FLIPS, indices)
        drawn = (bits >> np.uint64(11)) * 2.0**-53 < self._flip_chance
        table[:, FLIP] = drawn if self._flips is None else self._flips[indices]
        return table

    def _prefetched(self, epoch: int) -> Iterator[Batch]:
        check_process()
        threads = ThreadPoolExecutor(BATCHES_AT_ONCE, "gpufilter")
        stop = bytearray(1)

        def start(number: int, indices: NDArray[np.int64]) -> Future[Batch]:
            out = self._outs[number % len(self._outs)] if self._outs else None
            # On the caller's thread, so that it follows what the caller has queued on a GPU.
            target = None if out is None else (out, writable("out", out))
            table = self._table(epoch, indices)
            return threads.submit(self._recipe.load, self._sources, indices, table, target, stop)

        starts = itertools.starmap(start, enumerate(self._batches(epoch)))
        pending: deque[Future[Batch]] = deque()
        try:
            for _ in range(len(self)):
                check_process()
                pending.extend(itertools.islice(starts, 1 + self._prefetch - len(pending)))
                yield pending.popleft().result()
        finally:
            stop[0] = 1
            threads.shutdown(cancel_futures=True)
