"""Single images: running chains, loading and saving."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._context import Chain, Context, context_for, device_name, parse, path_bytes
from ._dlpack import Memory, new_array
from ._errors import Error, whole
from ._streams import run_queued
from ._views import (
    CHANNELS,
    DTYPES,
    Image,
    depth_of,
    has_rows,
    image_of,
    layout_for,
    layout_number,
    readable,
    writable,
)

Path = str | os.PathLike[str] | os.PathLike[bytes]
Source = Path | bytes | bytearray | memoryview

# Fills an output, and returns the owner of any new memory with what the output then is.
Producer = Callable[[Image], tuple[object, tuple[int, ...]]]


def context_of(device: object, *arrays: Memory | None, threads: int | None = None) -> Context:
    """Arrays on a GPU choose it. Otherwise `device` does."""
    homes = {f"cuda:{array.gpu}" for array in arrays if array and array.gpu is not None}
    names = (
        homes
        if device is None or (homes and str(device) == "cuda")
        else homes | {device_name(device)}
    )
    if len(names) > 1:
        raise Error(f"one call cannot use both {' and '.join(sorted(names))}")
    return context_for(next(iter(names), None), threads)


def file_contents(name: str, source: Any) -> memoryview:
    try:
        view = memoryview(source)
    except TypeError:
        view = None
    if view is None or view.ndim != 1 or view.itemsize != 1:
        raise Error(f"{name} must be a path or a file's bytes, not {type(source).__name__}")
    return view if view.contiguous else memoryview(view.tobytes())


def _fill(out: Memory, layout: str | None, produce: Producer) -> None:
    if has_rows(out):
        produce(image_of("out", out, layout))
    elif out.gpu is None:
        packed = np.empty(out.shape, DTYPES[depth_of("out", out.dtype)])
        produce(image_of("out", writable("out", packed), layout))
        np.asarray(out)[...] = packed
    else:
        raise Error("out has gaps between its pixels, which on a GPU it may not")


def _as_array(context: Context, owner: object, image: Image, like: Any, flat: bool) -> Any:
    channels = CHANNELS[image.layout - 1]
    shape = (image.height, image.width) + (() if channels == 1 and flat else (channels,))
    gpu = context.gpu if image.memory else None
    return new_array(owner, image.address, gpu, DTYPES[image.depth], shape, like)


def _in_order(context: Context, owner: object, image: Image, bgr: bool) -> tuple[object, Image]:
    """An array does not say its layout, so one that a decoder or a chain chose is not passed on."""
    layout = layout_number(layout_for(CHANNELS[image.layout - 1], bgr))
    if layout == image.layout:
        return owner, image
    new_owner, fields = _native.run(context.copy, image, Image(layout=layout, memory=image.memory))
    return new_owner, Image(*fields)


def run(
    chain: str | Chain,
    image: Any = None,
    *,
    layout: str | None = None,
    dtype: Any = None,
    device: object = None,
    out: Any = None,
) -> Any:
    """Runs a chain such as "gaussian --sigma 2 | sobel" on an array of (H, W) or (H, W, C).

    The result is an array of the same library, in the same memory, with its colours in the same
    order. `image` is None if the chain starts with `field`.
    """
    if device is None and (queued := run_queued(chain, image, layout, dtype, out)) is not None:
        return queued
    source = None if image is None else readable("the image", image)
    target = None if out is None else writable("out", out)
    context = context_of(device, source, target)
    view = image_of("the image", source, layout) if source else None
    handle, bgr = parse(chain, context), layout_number(layout) > 4
    if target:
        channels = min(target.shape[2], 4) if len(target.shape) == 3 else 1
        _fill(target, layout_for(channels, bgr), lambda to: _native.run(handle, view, to))
        return out
    on_gpu = source.gpu is not None if source else context.gpu is not None
    wanted = Image(depth=0 if dtype is None else depth_of("dtype", dtype), memory=on_gpu)
    owner, fields = _native.run(handle, view, wanted)
    flat = not source or source.shape[2:] != (1,)
    return _as_array(context, *_in_order(context, owner, Image(*fields), bgr), image, flat)


def load(
    source: Source,
    *,
    chain: str | Chain | None = None,
    layout: str | None = None,
    dtype: Any = None,
    frame: int = 0,
    orient: bool = True,
    srgb: bool = True,
    device: object = None,
    out: Any = None,
) -> Any:
    """Decodes a file, or its bytes, upright and in sRGB. The result has the file's channels and
    depth unless `layout` and `dtype` name others. With a GPU's `device`, it is a DeviceArray."""
    target = None if out is None else writable("out", out)
    context = context_of(device, target)
    is_path = isinstance(source, (str, os.PathLike))
    file = path_bytes(source) if is_path else file_contents("the source", source)
    options = (
        whole("frame", frame, 0),
        not orient,
        not srgb,
        None if chain is None else parse(chain, context),
    )

    def produce(to: Image) -> tuple[object, tuple[int, ...]]:
        return _native.load(context.handle, file, is_path, to, *options)

    if target:
        _fill(target, layout, produce)
        return out
    depth = 0 if dtype is None else depth_of("dtype", dtype)
    number = layout_number(layout)
    owner, fields = produce(Image(layout=number, depth=depth, memory=context.gpu is not None))
    return _as_array(context, *_in_order(context, owner, Image(*fields), number > 4), None, True)


def _write(
    path: bytes | None,
    image: Any,
    layout: str | None,
    format: str | None,
    quality: int | None,
    subsampling: int,
    compression: int,
    lossless: bool,
) -> bytes:
    memory = readable("the image", image)
    return _native.save(
        context_of(None, memory).handle,
        path,
        image_of("the image", memory, layout),
        None if format is None else str(format),
        0 if quality is None else whole("quality", quality, 1, 100),
        whole("subsampling", subsampling, 420, 444),
        whole("compression", compression, 0, 9) or -1,
        lossless,
    )


def save(
    path: Path,
    image: Any,
    *,
    layout: str | None = None,
    format: str | None = None,
    quality: int | None = None,
    subsampling: int = 420,
    compression: int = 1,
    lossless: bool = False,
) -> None:
    """Writes a file, which appears whole or not at all. The options are the program's."""
    _write(path_bytes(path), image, layout, format, quality, subsampling, compression, lossless)


def encode(
    image: Any,
    format: str,
    *,
    layout: str | None = None,
    quality: int | None = None,
    subsampling: int = 420,
    compression: int = 1,
    lossless: bool = False,
) -> bytes:
    """The bytes that save() would write."""
    return _write(None, image, layout, format, quality, subsampling, compression, lossless)
