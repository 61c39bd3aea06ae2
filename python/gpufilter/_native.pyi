from typing import Any

# Address, stride, width, height, layout, depth and memory, as in a gf_image.
Image = tuple[int, int, int, int, int, int, int]
# Address, height, width, channels, element, planar and memory, as in a gf_tensor.
Tensor = tuple[int, int, int, int, int, bool, int]

version: str

def context(device: str, threads: int, max_pixels: int, /) -> object: ...
def chain(context: object, text: bytes, /) -> object: ...
def run(chain: object, image: Image | None, out: Image, /) -> tuple[object, Image]: ...
def describe(chain: object, image: Image, /) -> Image: ...
def enqueue(
    chain: object, image: Image, address: int, out: Image, out_address: int, stream: int, /
) -> None: ...
def load(
    context: object,
    source: bytes | memoryview,
    is_path: bool,
    out: Image,
    frame: int,
    no_orient: bool,
    stored_colors: bool,
    chain: object,
    /,
) -> tuple[object, Image]: ...
def save(
    context: object,
    path: bytes | None,
    image: Image,
    format: str | None,
    quality: int,
    subsampling: int,
    compression: int,
    lossless: bool,
    /,
) -> bytes: ...
def compare(
    context: object,
    paths: tuple[bytes | None, bytes | None],
    images: tuple[Image | None, Image | None],
    rules: bytes,
    picture: bytes | None,
    /,
) -> tuple[bool, int, int, float, float, float, list[tuple[int, int, int, int]]]: ...
def load_tensor(
    context: object,
    files: tuple[tuple[bytes, memoryview | None], ...],
    table: Any,
    options: tuple[object, ...],
    chain: object,
    out: Tensor,
    stop: bytearray | None,
    /,
) -> tuple[object, int, tuple[int, int, int], list[tuple[int, str, int]]]: ...
def import_dlpack(
    capsule: object, /
) -> tuple[
    int, tuple[int, int], tuple[int, int, int], tuple[int, ...], tuple[int, ...] | None, bool
]: ...
def export_dlpack(
    owner: object,
    address: int,
    device: tuple[int, int],
    dtype: tuple[int, int],
    versioned: bool,
    /,
    *shape: int,
) -> object: ...
