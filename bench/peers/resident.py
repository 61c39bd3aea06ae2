"""A directory through a library, with one resident, single-threaded process on each core.

Usage: resident.py opencv|pillow|LIBVIPS[,access=sequential] sobel|thumbnail|cover SRC DST SIZE
"""

import ctypes
import os
import sys
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path
from typing import Any

Filter = Callable[[str, str], None]
PEER, OPERATION, SOURCE, TARGET, SIZE = sys.argv[1:]


def with_opencv() -> Filter:
    import cv2
    import opencv

    cv2.setNumThreads(1)
    if OPERATION == "thumbnail":
        return lambda source, target: opencv.thumbnail(source, target, SIZE)
    return opencv.sobel if OPERATION == "sobel" else opencv.cover


def with_pillow() -> Filter:
    from PIL import Image, ImageOps

    def cover(source: str, target: str) -> None:
        with Image.open(source) as image:
            ImageOps.fit(image, (224, 224), Image.Resampling.BILINEAR).save(target, quality=90)

    return cover


def with_libvips() -> Filter:
    library, _, reading = PEER.partition(",")
    vips = ctypes.CDLL(library)
    vips.vips_init(b"resident")
    vips.vips_concurrency_set(1)
    vips.vips_cache_set_max(0)
    vips.vips_image_new_from_file.restype = ctypes.c_void_p

    def run(source: str, target: str) -> None:
        result = ctypes.c_void_p()
        if OPERATION == "sobel":
            name = f"{source}[{reading}]".encode()
            image = ctypes.c_void_p(vips.vips_image_new_from_file(name, None))
            failed = not image or vips.vips_sobel(image, ctypes.byref(result), None)
            vips.g_object_unref(image)
        else:
            failed = vips.vips_thumbnail(source.encode(), ctypes.byref(result), int(SIZE), None)
        settings = "compression=1" if target.endswith(".png") else "Q=90,subsample-mode=on"
        if failed or vips.vips_image_write_to_file(result, f"{target}[{settings}]".encode(), None):
            raise RuntimeError(f"libvips failed on {source}")
        vips.g_object_unref(result)

    return run


def work(names: list[str]) -> None:
    run = {"opencv": with_opencv, "pillow": with_pillow}.get(PEER, with_libvips)()
    while True:
        with taken.get_lock():
            index = taken.value
            taken.value += 1
        if index >= len(names):
            return
        run(f"{SOURCE}/{names[index]}", f"{TARGET}/{names[index]}")


if __name__ == "__main__":
    Path(TARGET).mkdir()
    forking = get_context("fork")
    taken: Any = forking.Value("i", 0)
    files = sorted(os.listdir(SOURCE))
    workers = [forking.Process(target=work, args=(files,)) for _ in os.sched_getaffinity(0)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    sys.exit(any(worker.exitcode for worker in workers))
