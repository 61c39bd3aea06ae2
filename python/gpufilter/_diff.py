"""Comparing two images."""

import math
import os
import shlex
from dataclasses import dataclass
from typing import Any

from . import _native
from ._context import path_bytes, to_bytes
from ._errors import Error
from ._images import Path, context_of, load
from ._views import image_of, readable


@dataclass(frozen=True)
class Difference:
    same: bool  # the verdict
    compared_pixels: int
    diff_pixels: int
    max_delta: float  # in 8-bit levels
    psnr: float  # infinite if they are equal
    ssim: float | None  # if it was asked for
    regions: list[tuple[int, int, int, int]]  # x, y, width and height, from the top down

    def __bool__(self) -> bool:
        raise Error("a Difference is neither true nor false; its verdict is .same")


def _rules(options: dict[str, object]) -> bytes:
    words = []
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            if value is not None and value is not False:
                words.append(flag if value is True else f"{flag}={value}")
    return to_bytes("the options", shlex.join(words))


def _is_path(image: object) -> bool:
    return isinstance(image, (str, os.PathLike))


def _pixels(image: Any, layout: str | None, picture: bytes | None) -> tuple[Any, str | None]:
    """Of a file that is compared with an array. The library cannot know where they came from."""
    if not _is_path(image):
        return image, layout
    pixels = load(image)
    if picture and os.path.exists(picture) and os.path.samefile(picture, image):
        raise Error(f"{os.fsdecode(picture)}: the picture would replace an image that is compared")
    return pixels, None


def diff(
    a: Any,
    b: Any,
    *,
    layout: str | None = None,
    picture: Path | None = None,
    device: object = None,
    **options: object,
) -> Difference:
    """Compares arrays or files. The options are those of `gpufilter diff`, such as metric="screen",
    max_diff_pixels=10 and ignore=["50x20+0+0"]. If the two differ, `picture` shows where."""
    output = None if picture is None else path_bytes(picture)
    if _is_path(a) and _is_path(b):
        paths = (path_bytes(a), path_bytes(b))
        found = _native.compare(
            context_of(device).handle, paths, (None, None), _rules(options), output
        )
    else:
        (a, a_layout), (b, b_layout) = _pixels(a, layout, output), _pixels(b, layout, output)
        first, second = readable("a", a), readable("b", b)
        images = (image_of("a", first, a_layout), image_of("b", second, b_layout))
        found = _native.compare(
            context_of(device, first, second).handle, (None, None), images, _rules(options), output
        )
    return Difference(*found[:5], None if math.isnan(found[5]) else found[5], found[6])
