"""Many files into one array, with the bytes of Pillow and torchvision."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._context import Chain, Context, parse, path_bytes
from ._dlpack import Memory, new_array
from ._errors import LARGEST_SIDE, Code, Error, one_of, whole
from ._images import Source, context_of, file_contents
from ._views import writable

ELEMENTS = ("uint8", "float16", "float32")  # in the order of gf_element
FILTERS = ("nearest", "area", "linear", "cubic", "lanczos3")
BOX, FLIP, SEED, COLUMNS = slice(0, 4), 4, 5, 6  # of the table that has a row for each file

Size = int | Sequence[int]


@dataclass(frozen=True)
class RandomBoxes:
    """Boxes with the distribution of torchvision's RandomResizedCrop."""

    scale: tuple[float, float] = (0.08, 1.0)
    ratio: tuple[float, float] = (3 / 4, 4 / 3)


@dataclass
class Batch:
    images: Any  # a NumPy array, a DeviceArray, or what `out` was
    errors: dict[int, str]  # by position in `images`
    indices: NDArray[np.int64]  # of the images' files, among all that were given
    boxes: NDArray[np.int64] = field(repr=False)  # top, left, height and width
    flips: NDArray[np.bool_] = field(repr=False)

    def __len__(self) -> int:
        return len(self.indices)


class BatchError(Error):
    """Some files failed. `batch` has the others, and `code` is the first failure's."""

    batch: Batch


class Options(TypedDict, total=False):
    """What load_batch() and Loader share. docs/python.md describes each."""

    resize: Size | None
    size: Size | None
    crop: Size | None
    filter: str
    chain: str | Chain | None
    mean: float | Sequence[float] | None
    std: float | Sequence[float] | None
    dtype: Any
    channels_first: bool
    orient: bool
    device: object
    threads: int | None
    on_error: Literal["raise", "report"]


def _sides(name: str, size: Any) -> tuple[int, int]:
    """Height and width, or zeros."""
    if size is None:
        return 0, 0
    sides = list(size) if np.ndim(size) else [size]
    if len(sides) not in (1, 2):
        raise Error(f"{name} must be a number or (height, width), not {size!r}")
    return whole(name, sides[0], 1), whole(name, sides[-1], 1)


def _per_channel(name: str, given: Any, nonzero: bool) -> list[float]:
    try:
        values = np.array(given, np.float32).reshape(-1)
    except (TypeError, ValueError):
        values = np.array([np.nan], np.float32)
    if not 1 <= len(values) <= 4 or not np.isfinite(values).all() or (nonzero and not values.all()):
        kind = "number other than 0" if nonzero else "number"
        raise Error(f"{name} must be a finite {kind}, or one for each channel, not {given!r}")
    return [float(value) for value in values]


def _element(dtype: Any) -> str:
    """Takes PyTorch's types too."""
    try:
        name = np.dtype(dtype).name
    except TypeError:
        name = str(dtype).removeprefix("torch.")
    return one_of("dtype", name, ELEMENTS)


class Recipe:
    """The options, checked once for any number of batches."""

    def __init__(self, options: Options, random: RandomBoxes | None, outs: list[Memory]) -> None:
        for name in options.keys() - Options.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {name!r}")
        mean, std = options.get("mean"), options.get("std")
        self.mean = [0.0] if mean is None else _per_channel("mean", mean, False)
        self.std = [0.0] if std is None else _per_channel("std", std, True)
        dtype = options.get("dtype")
        if dtype is None:
            dtype = (
                outs[0].dtype if outs else "uint8" if mean is None and std is None else "float32"
            )
        self.element = _element(dtype)
        self.planar = bool(options.get("channels_first", False))
        self.raises = (
            one_of("on_error", options.get("on_error", "raise"), ("raise", "report")) == "raise"
        )
        self.context: Context = context_of(
            options.get("device"), *outs, threads=options.get("threads")
        )
        chain = options.get("chain")
        self.chain = None if chain is None else parse(chain, self.context)

        resize, size = options.get("resize"), options.get("size")
        if resize is not None and size is not None:
            raise Error("give resize, for the shorter side, or size, but not both")
        shorter = resize is not None and np.size(resize) == 1
        ranges = random or RandomBoxes((0, 0), (0, 0))
        self.fields = (
            tuple(ranges.scale),
            tuple(ranges.ratio),
            _sides("resize", resize)[0] if shorter else 0,
            _sides("size", size) if resize is None or shorter else _sides("resize", resize),
            _sides("crop", options.get("crop")),
            not options.get("orient", True),
            one_of("filter", options.get("filter", "linear"), FILTERS),
            *((values * 4)[:4] for values in (self.mean, self.std)),
        )

    def _tensor(self, out: Memory | None, count: int) -> "_native.Tensor":
        kind = (ELEMENTS.index(self.element), self.planar)
        if out is None:
            return (0, 0, 0, 0, *kind, self.context.gpu is not None)
        order = "N, C, H, W" if self.planar else "N, H, W, C"
        if len(out.shape) != 4 or out.shape[0] < count or not out.is_packed() or 0 in out.shape:
            raise Error(f"out must be contiguous ({order}), with an N of {count} or more")
        if out.dtype != self.element:
            raise Error(f"out is {out.dtype}, but dtype is {self.element}")
        sides = [min(side, LARGEST_SIDE + 1) for side in out.shape[1:]]
        height, width, channels = [*sides[1:], sides[0]] if self.planar else sides
        return (out.address, height, width, channels, *kind, out.gpu is not None)

    def load(
        self,
        sources: Sequence[Source],
        indices: NDArray[np.int64],
        table: NDArray[np.int64],
        out: tuple[Any, Memory] | None,
        stop: bytearray | None = None,
    ) -> Batch:
        """Gives up once another thread sets the byte `stop`. Without one, signals are handled."""
        count = len(indices)
        files = tuple(_file(sources[index], index) for index in indices.tolist())
        tensor = self._tensor(out and out[1], count)
        owner, address, (height, width, channels), failures = _native.load_tensor(
            self.context.handle, files, table, self.fields, self.chain, tensor, stop
        )
        for name, values in ("mean", self.mean), ("std", self.std):
            if len(values) not in (1, channels):
                raise Error(
                    f"{name} has {len(values)} values, but the images have {channels} channels"
                )
        shape = (channels, height, width) if self.planar else (height, width, channels)
        if out:
            images = out[0] if out[1].shape[0] == count else out[0][:count]
        else:
            images = new_array(owner, address, self.context.gpu, self.element, (count, *shape))
        errors = {position: message for position, message, _ in failures}
        batch = Batch(images, errors, indices, table[:, BOX], table[:, FLIP] != 0)
        if failures and self.raises:
            others = f" (and {len(failures) - 1} more of {count} files)" if failures[1:] else ""
            error = BatchError(failures[0][1] + others, Code(failures[0][2]))
            error.batch = batch
            raise error
        return batch


def _file(source: Source, index: int) -> tuple[bytes, memoryview | None]:
    if isinstance(source, (str, os.PathLike)):
        return path_bytes(source), None
    return b"item %d" % index, file_contents(f"item {index}", source)


def as_sequence(sources: Iterable[Source]) -> Sequence[Source]:
    """Anything with a length and an index is left as it is, so it may fetch each file on demand."""
    if isinstance(sources, (str, bytes, os.PathLike)) or not (
        isinstance(sources, Iterable) or hasattr(sources, "__getitem__")
    ):
        raise Error("the sources must be a list of paths, or of files' bytes")
    listed: Any = sources
    indexed = hasattr(listed, "__len__") and hasattr(listed, "__getitem__")
    sequence: Sequence[Source] = listed if indexed and not hasattr(listed, "keys") else list(listed)
    if len(sequence) == 0:
        raise Error("there are no files to load")
    return sequence


def checked_boxes(boxes: Any, count: int) -> NDArray[np.int64]:
    array = np.asarray(boxes)
    if array.shape != (count, 4) or array.dtype.kind not in "iu":
        raise Error(f"boxes must be {count} rows of whole numbers: top, left, height and width")
    if (array[:, 2:] < 1).any() or (abs(array.astype(float)) > LARGEST_SIDE).any():
        raise Error(
            f"a box's height and width must be from 1 to {LARGEST_SIDE}, and its corner within that"
        )
    return array.astype(np.int64)


def checked_flips(flips: Any, count: int) -> NDArray[np.bool_]:
    array = np.asarray(flips)
    if array.shape != (count,) or array.dtype.kind not in "biu":
        raise Error(f"flips must be {count} booleans")
    return array.astype(bool)


def load_batch(
    sources: Iterable[Source],
    *,
    boxes: Any = None,
    flips: Any = None,
    out: Any = None,
    **options: Unpack[Options],
) -> Batch:
    """Decodes files, or their bytes, into one array of (N, H, W, C).

    Each is made RGB, cut to its box, resized, cropped around its centre, flipped, run through the
    chain and normalised. A file that fails is all zeros, and raises a BatchError once the others
    are done, unless on_error is "report".
    """
    files = as_sequence(sources)
    table = np.zeros((len(files), COLUMNS), np.int64)
    if boxes is not None:
        table[:, BOX] = checked_boxes(boxes, len(files))
    if flips is not None:
        table[:, FLIP] = checked_flips(flips, len(files))
    memory = None if out is None else writable("out", out)
    recipe = Recipe(options, None, [memory] if memory else [])
    indices = np.arange(len(files), dtype=np.int64)
    return recipe.load(files, indices, table, (out, memory) if memory else None)
