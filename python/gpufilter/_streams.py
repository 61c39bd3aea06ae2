"""Chains on PyTorch's and CuPy's GPU arrays, queued on that library's current stream.

The library also allocates the result, so both arrays are as safe as after one of its own kernels.
Whatever follows from their shapes is worked out once.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _native
from ._context import Chain, Context, context_for, parse
from ._dlpack import Memory, packed_strides
from ._errors import Error
from ._views import CHANNELS, DTYPES, Image, depth_of, has_rows, image_of, layout_for, layout_number

Shape = tuple[int, ...]
Form = tuple[Shape, Shape | None, Any]  # with strides in bytes unless it is packed, and a dtype


class Library(NamedTuple):
    gpu: Callable[[Any], int | None]  # None for an array that must go through DLPack
    form: Callable[[Any], Form]
    address: Callable[[Any], int]
    stream: Callable[[int], int]
    empty: Callable[[Any, Shape, str], Any]  # on the same GPU as that array
    empty_like: Callable[[Any], Any]  # which PyTorch does in half the time


def _torch(torch: Any) -> Library:
    def form(t: Any) -> Form:
        strides = None if t.is_contiguous() else tuple(t.element_size() * s for s in t.stride())
        return t.shape, strides, t.dtype

    return Library(
        lambda t: t.get_device() if t.is_cuda and not t.requires_grad else None,
        form,
        torch.Tensor.data_ptr,
        # As Triton asks, since the public way takes 3 µs. A build without CUDA lacks it.
        lambda gpu: int(torch._C._cuda_getCurrentRawStream(gpu)),
        lambda like, shape, dtype: like.new_empty(shape, dtype=getattr(torch, dtype)),
        torch.empty_like,
    )


def _cupy(cupy: Any) -> Library:
    return Library(
        lambda a: a.device.id if a.device.id == cupy.cuda.runtime.getDevice() else None,
        lambda a: (a.shape, a.strides, a.dtype),
        lambda a: int(a.data.ptr),
        lambda gpu: int(cupy.cuda.get_current_stream().ptr),
        lambda like, shape, dtype: cupy.empty(shape, dtype),
        lambda like: cupy.empty(like.shape, like.dtype),
    )


@functools.lru_cache
def _library_of(kind: type) -> Library | None:
    for name, array, describe in ("torch", "Tensor", _torch), ("cupy", "ndarray", _cupy):
        module = sys.modules.get(name)
        if kind is getattr(module, array, None):
            return describe(module)
    return None


@functools.lru_cache
def _chain_of(text: str) -> Chain | None:
    """Text that may name a file has it read for every call."""
    return None if "--with" in text or "@" in text else Chain(text)


class Route(NamedTuple):
    """The arguments of a call, but for addresses."""

    chain: object
    source: Image
    target: Image
    shape: Shape
    dtype: str
    alike: bool = False  # the source is packed, and has the target's shape and dtype


def _image_of(form: Form, gpu: int, layout: str | None) -> Image:
    shape, strides, dtype = form
    dtype = DTYPES[depth_of("it", str(dtype).removeprefix("torch."))]
    memory = Memory(None, 0, gpu, dtype, shape, strides or packed_strides(shape, dtype))
    image = image_of("it", memory, layout)
    if not has_rows(memory):
        raise Error("it has gaps between its pixels")
    return image


@functools.lru_cache
def _route(
    chain: Chain, context: Context, form: Form, out: Form | None, layout: str | None, dtype: Any
) -> Route:
    assert context.gpu is not None
    handle, source = parse(chain, context), _image_of(form, context.gpu, layout)
    bgr = layout_number(layout) > 4
    if out:
        channels = min(out[0][2], 4) if len(out[0]) == 3 else 1
        return Route(handle, source, _image_of(out, context.gpu, layout_for(channels, bgr)), (), "")
    result = Image(*_native.describe(handle, source))
    channels = CHANNELS[result.layout - 1]
    target = result._replace(
        layout=layout_number(layout_for(channels, bgr)),
        depth=result.depth if dtype is None else depth_of("dtype", dtype),
        memory=True,
    )
    flat = channels == 1 and form[0][2:] != (1,)
    shape = (result.height, result.width) + (() if flat else (channels,))
    packed = form[1] in (None, packed_strides(form[0], DTYPES[source.depth]))
    alike = packed and (shape, target.depth) == (form[0], source.depth)
    return Route(handle, source, target, shape, DTYPES[target.depth].name, alike)


def run_queued(chain: str | Chain, image: Any, layout: str | None, dtype: Any, out: Any) -> Any:
    """None if the call is not of this kind. The general way then runs it, or names its mistake."""
    library = _library_of(image.__class__)
    gpu = library.gpu(image) if library else None
    if not library or gpu is None:
        return None
    if out is not None and (type(out) is not type(image) or library.gpu(out) != gpu):
        return None
    kept = _chain_of(chain) if isinstance(chain, str) else chain
    if not isinstance(kept, Chain):
        return None
    context, out_form = context_for(f"cuda:{gpu}"), None if out is None else library.form(out)
    try:
        route = _route(kept, context, library.form(image), out_form, layout, dtype)
    except (Error, TypeError):  # the latter for an argument that cannot be hashed
        return None
    if out is None and route.alike:
        out = library.empty_like(image)
    elif out is None:
        out = library.empty(image, route.shape, route.dtype)
    _native.enqueue(
        route.chain,
        route.source,
        library.address(image),
        route.target,
        library.address(out),
        library.stream(gpu),
    )
    return out
