"""The library's contexts, one for each device and setting, and chains that were parsed in them."""

import os
import sys
import threading
from dataclasses import dataclass

from . import _native
from ._errors import Code, Error, whole

MOST_THREADS = 1024


@dataclass(frozen=True, eq=False)
class Context:
    handle: object
    gpu: int | None
    copy: object  # a chain that changes nothing; while it exists, a GPU keeps its buffers


_contexts: dict[tuple[str, int, int], Context] = {}
_lock = threading.Lock()
_threads = _max_pixels = 0
_user: int | None = None  # the process that has made contexts


def configure(*, threads: int | None = None, max_pixels: int | None = None) -> None:
    """Sets the threads of later calls, and the largest image that they take. None is the default:
    all the CPUs that the process may use, and 2**30 pixels."""
    global _threads, _max_pixels
    _threads, _max_pixels = (
        0 if threads is None else whole("threads", threads, 1, MOST_THREADS),
        0 if max_pixels is None else whole("max_pixels", max_pixels, 1, 2**62),
    )


def check_process() -> None:
    """A child has neither its parent's threads nor its GPU, and would wait for them for ever."""
    if _user is not None and _user != os.getpid():
        raise Error(
            "this process was forked after its parent had used gpufilter; start it with "
            "multiprocessing's 'spawn' or 'forkserver', or use gf.Loader, which needs no workers",
            Code.FORKED,
        )


def device_name(device: object) -> str:
    """Takes a torch.device too. Plain "cuda" is PyTorch's current GPU, if that has chosen one."""
    name = "cpu" if device is None else str(device)
    if name != "cuda":
        return name
    torch = sys.modules.get("torch")
    return f"cuda:{torch.cuda.current_device() if torch and torch.cuda.is_initialized() else 0}"


def context_for(device: object, threads: int | None = None) -> Context:
    global _user
    check_process()
    _user = os.getpid()
    count = _threads if threads is None else whole("threads", threads, 1, MOST_THREADS)
    key = (device_name(device), count, _max_pixels)
    if key not in _contexts:
        with _lock:
            if key not in _contexts:
                handle = _native.context(*key)
                kind, _, index = key[0].partition(":")
                gpu = int(index) if kind == "cuda" else None
                _contexts[key] = Context(handle, gpu, _native.chain(handle, b"convert"))
    return _contexts[key]


def to_bytes(name: str, text: object) -> bytes:
    """A path, or text that may hold some, as the library takes it."""
    if not isinstance(text, (str, os.PathLike)):
        raise Error(f"{name} must be text or a path, not {type(text).__name__}")
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise Error(f"{name} has a null character: {text!r}")
    return encoded


def path_bytes(path: object) -> bytes:
    """The library would take "-" for a standard stream."""
    encoded = to_bytes("a file's name", path)
    return b"./-" if encoded == b"-" else encoded


class Chain:
    """A chain for many runs. It is parsed once for each device, and reads the images that it names
    with --with then, where plain text has them read for every call."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._handles: dict[Context, object] = {}

    def __repr__(self) -> str:
        return f"Chain({self.text!r})"

    def __reduce__(self) -> tuple[type["Chain"], tuple[str]]:
        return Chain, (self.text,)


def parse(chain: str | Chain, context: Context) -> object:
    if not isinstance(chain, Chain):
        return _native.chain(context.handle, to_bytes("the chain", chain))
    if context not in chain._handles:
        chain._handles[context] = parse(chain.text, context)
    return chain._handles[context]
