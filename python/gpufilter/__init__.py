"""Image filters, codecs and a data loader that give the same bytes on the CPU and on a GPU."""

from . import _native
from ._batch import Batch, BatchError, RandomBoxes, load_batch
from ._context import Chain, configure
from ._diff import Difference, diff
from ._dlpack import DeviceArray
from ._errors import Code, Error
from ._images import encode, load, run, save
from ._loader import Loader

__version__: str = _native.version
__all__ = [
    "Batch",
    "BatchError",
    "Chain",
    "Code",
    "DeviceArray",
    "Difference",
    "Error",
    "Loader",
    "RandomBoxes",
    "configure",
    "diff",
    "encode",
    "load",
    "load_batch",
    "run",
    "save",
]
