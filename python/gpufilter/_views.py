"""Arrays as the library's images: rows of any stride, with no gaps between their pixels."""

import math
from typing import Any, NamedTuple

import numpy as np

from ._dlpack import Memory, memory_of
from ._errors import LARGEST_SIDE, Error, one_of

LAYOUTS = ("gray", "graya", "rgb", "rgba", "bgr", "bgra")  # numbered from 1
CHANNELS = (1, 2, 3, 4, 3, 4)
DTYPES: dict[int, np.dtype[Any]] = {
    8: np.dtype(np.uint8),
    16: np.dtype(np.uint16),
    32: np.dtype(np.float32),
}


class Image(NamedTuple):
    """A gf_image. With no address, it asks the library to allocate one."""

    address: int = 0
    stride: int = 0
    width: int = 0
    height: int = 0
    layout: int = 0
    depth: int = 0
    memory: int = 0


def layout_number(layout: str | None) -> int:
    return 0 if layout is None else 1 + LAYOUTS.index(one_of("layout", layout, LAYOUTS))


def layout_for(channels: int, bgr: bool) -> str:
    return LAYOUTS[channels - 1 + 2 * (bgr and channels >= 3)]


def depth_of(name: str, dtype: Any) -> int:
    try:
        native = np.dtype(dtype).newbyteorder("=")
    except TypeError:
        native = None
    for depth, known in DTYPES.items():
        if native == known:
            return depth
    raise Error(f"{name} must be uint8, uint16 or float32 (from 0 to 1), not {native or dtype}")


def _channels(name: str, shape: tuple[int, ...]) -> int:
    if len(shape) not in (2, 3) or not all(0 < side <= LARGEST_SIDE for side in shape):
        raise Error(f"{name} must have the shape (H, W) or (H, W, C), not {shape}")
    if len(shape) == 3 and shape[2] > 4:
        advice = "; move the channels last" if shape[0] <= 4 else ""
        raise Error(f"{name} has the shape {shape}, so more than 4 channels{advice}")
    return shape[2] if len(shape) == 3 else 1


def has_rows(memory: Memory) -> bool:
    """Whether the library can use it as it lies."""
    row = memory.dtype.itemsize * math.prod(memory.shape[1:])
    apart = memory.shape[0] == 1 or abs(memory.strides[0]) >= row
    return memory.dtype.isnative and memory.is_packed(1) and apart


def image_of(name: str, memory: Memory, layout: str | None) -> Image:
    """For memory that has rows. By default, colours are in the order RGB."""
    channels = _channels(name, memory.shape)
    number = layout_number(layout) or channels
    if CHANNELS[number - 1] != channels:
        raise Error(f"{name} has {channels} channels, but {layout} has {CHANNELS[number - 1]}")
    height, width = memory.shape[:2]
    stride = memory.strides[0] if height > 1 else 0
    depth = depth_of(name, memory.dtype)
    return Image(memory.address, stride, width, height, number, depth, memory.gpu is not None)


def readable(name: str, array: Any) -> Memory:
    """The array's own memory if that has rows, and otherwise a copy."""
    memory = memory_of(name, array)
    _channels(name, memory.shape)
    if has_rows(memory):
        return memory
    if memory.gpu is None:
        dtype = DTYPES[depth_of(name, memory.dtype)]
        return memory_of(name, np.ascontiguousarray(np.asarray(memory), dtype))
    memory = memory_of(
        name, array.contiguous() if hasattr(array, "contiguous") else array.copy("C")
    )
    if not has_rows(memory):
        raise Error(f"{name} has gaps between its pixels; make it contiguous")
    return memory


def writable(name: str, array: Any) -> Memory:
    memory = memory_of(name, array)
    if not memory.writable:
        raise Error(f"{name} is read-only")
    return memory
