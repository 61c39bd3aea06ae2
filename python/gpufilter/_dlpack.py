"""Other libraries' arrays as plain memory, and our memory as their arrays."""

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import Error

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13  # DLPack's device types
KINDS = {0: "i", 1: "u", 2: "f", 6: "b"}  # NumPy's letters for DLPack's type codes
LEGACY_DEFAULT_STREAM = 1


@dataclass
class Memory:
    """An array's elements, which `owner` keeps alive. Strides are in bytes."""

    owner: object
    address: int
    gpu: int | None
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    writable: bool = True

    def is_packed(self, first_axis: int = 0) -> bool:
        """Whether the axes from that one on are in row-major order, with no gaps."""
        packed = packed_strides(self.shape, self.dtype)
        axes = range(first_axis, len(self.shape))
        return all(self.shape[i] == 1 or self.strides[i] == packed[i] for i in axes)

    @property
    def __array_interface__(self) -> dict[str, object]:
        assert self.gpu is None
        return {
            "version": 3,
            "data": (self.address, not self.writable),
            "typestr": self.dtype.str,
            "shape": self.shape,
            "strides": self.strides,
        }


def packed_strides(shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[int, ...]:
    return tuple(dtype.itemsize * math.prod(shape[i + 1 :]) for i in range(len(shape)))


def _from_numpy(array: NDArray[Any]) -> Memory:
    address, read_only = array.__array_interface__["data"]
    return Memory(array, address, None, array.dtype, array.shape, array.strides, not read_only)


def _capsule_of(array: Any) -> object:
    """The library copies CUDA memory on the default stream, so the producer must order its own
    work before that."""
    on_gpu = array.__dlpack_device__()[0] in (CUDA, CUDA_MANAGED)
    stream = {"stream": LEGACY_DEFAULT_STREAM} if on_gpu else {}
    try:
        return array.__dlpack__(**stream, max_version=(1, 0))
    except TypeError:  # the protocol before 1.0
        return array.__dlpack__(**stream)


def _from_dlpack(name: str, array: Any) -> Memory:
    try:
        capsule = _capsule_of(array)
        address, device, element, shape, strides, writable = _native.import_dlpack(capsule)
    except (BufferError, RuntimeError, ValueError) as error:
        raise Error(f"{name}: {error}") from error
    if device[0] not in (CPU, CUDA, CUDA_HOST, CUDA_MANAGED):
        raise Error(f"{name} is neither in the host's memory nor in an NVIDIA GPU's")
    code, bits, lanes = element
    if code not in KINDS or bits % 8 or lanes != 1:
        raise Error(f"{name} has elements of {getattr(array, 'dtype', 'an unknown type')}")
    dtype = np.dtype(f"{KINDS[code]}{bits // 8}")
    in_bytes = strides and tuple(stride * dtype.itemsize for stride in strides)
    gpu = device[1] if device[0] in (CUDA, CUDA_MANAGED) else None
    return Memory(
        capsule, address, gpu, dtype, shape, in_bytes or packed_strides(shape, dtype), writable
    )


def memory_of(name: str, array: Any) -> Memory:
    """Also takes what NumPy can view as an array, such as a Pillow image, but only for reading."""
    if isinstance(array, np.ndarray):
        return _from_numpy(array)
    if hasattr(array, "__dlpack__"):
        return _from_dlpack(name, array)
    if not hasattr(array, "__array_interface__"):
        raise Error(f"{name} must be an array, not {type(array).__name__}")
    mode = getattr(array, "mode", "RGB")
    if mode not in ("L", "LA", "RGB", "RGBA", "F") and not mode.startswith("I;16"):
        raise Error(f"{name} is a Pillow image of mode {mode}; convert it to RGB first")
    memory = _from_numpy(np.asarray(array))
    memory.writable = False
    return memory


class DeviceArray:
    """A finished result in a GPU's memory, for torch.from_dlpack() and its like. The memory lives
    until this and every array made from it have gone."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self.shape, self.dtype, self.device = memory.shape, memory.dtype, f"cuda:{memory.gpu}"

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"

    def __len__(self) -> int:
        return self.shape[0]

    def __dlpack_device__(self) -> tuple[int, int]:
        return (CPU, 0) if self._memory.gpu is None else (CUDA, self._memory.gpu)

    def __dlpack__(
        self,
        *,
        stream: object = None,  # no work is pending, so any stream may go ahead
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        device = self.__dlpack_device__()
        if copy or dl_device not in (None, device):
            raise BufferError(f"a DeviceArray is shared on {self.device}, and never copied")
        code = next(code for code, kind in KINDS.items() if kind == self.dtype.kind)
        versioned = max_version is not None and max_version[0] >= 1
        memory, element = self._memory, (code, 8 * self.dtype.itemsize)
        return _native.export_dlpack(
            memory.owner, memory.address, device, element, versioned, *self.shape
        )


def new_array(
    owner: object,
    address: int,
    gpu: int | None,
    dtype: Any,
    shape: tuple[int, ...],
    like: Any = None,
) -> Any:
    """Of the library that `like` comes from, or else a NumPy array or a DeviceArray."""
    dtype = np.dtype(dtype)
    memory = Memory(owner, address, gpu, dtype, shape, packed_strides(shape, dtype))
    library = None if like is None or isinstance(like, np.ndarray) else _library_of(like)
    if library:
        return library.from_dlpack(DeviceArray(memory))
    return np.asarray(memory) if gpu is None else DeviceArray(memory)


def _library_of(array: Any) -> Any:
    if hasattr(array, "__array_namespace__"):
        return array.__array_namespace__()
    packages = (sys.modules.get(kind.__module__.partition(".")[0]) for kind in type(array).__mro__)
    return next((package for package in packages if hasattr(package, "from_dlpack")), None)
