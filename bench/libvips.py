"""Times libvips' resize from memory to memory, and prints the seconds and its version.

Usage: libvips.py LIBRARY THREADS SIDE CHANNELS SCALE KERNEL. kernels.py runs this in a process of
its own, since libvips may need other versions of libraries that OpenCV and NumPy load.
"""

import ctypes
import math
import random
import statistics
import sys
import timeit
from ctypes import byref, c_char_p, c_double, c_size_t, c_void_p

KERNELS = {"nearest": 0, "linear": 1, "cubic": 2, "lanczos3": 5}
UCHAR = 0


class Libvips:
    def __init__(self, path: str, threads: int) -> None:
        try:
            self.lib = ctypes.CDLL(path)
        except OSError as error:
            raise SystemExit(error) from None
        self.lib.vips_version_string.restype = c_char_p
        self.lib.vips_error_buffer.restype = c_char_p
        self.lib.vips_image_new_from_memory.restype = c_void_p
        self.check(self.lib.vips_init(b"kernels"))
        self.lib.vips_concurrency_set(threads)
        self.lib.vips_cache_set_max(0)  # or a repeated call would be answered from the cache
        self.version = self.lib.vips_version_string().decode()

    def check(self, status: int) -> None:
        if status:
            raise SystemExit(self.lib.vips_error_buffer().decode())

    def square(self, pixels: bytearray, side: int, channels: int) -> c_void_p:
        memory = byref(ctypes.c_char.from_buffer(pixels)), c_size_t(len(pixels))
        return c_void_p(self.lib.vips_image_new_from_memory(*memory, side, side, channels, UCHAR))

    def resize(self, image: c_void_p, out: bytearray, scale: float, kernel: str) -> None:
        """With libvips' defaults, which start a large reduction with a cheaper box filter."""
        result = c_void_p()
        options = b"kernel", KERNELS[kernel], None
        self.check(self.lib.vips_resize(image, byref(result), c_double(scale), *options))
        side, channels = (
            self.lib.vips_image_get_width(result),
            self.lib.vips_image_get_bands(result),
        )
        target = self.square(out, side, channels)
        self.check(self.lib.vips_image_write(result, target))
        self.lib.g_object_unref(target)
        self.lib.g_object_unref(result)


def measure(vips: Libvips, side: int, channels: int, scale: float, kernel: str) -> float:
    pixels = bytearray(random.Random(1).randbytes(side * channels)) * side
    out = bytearray(math.ceil(side * scale) ** 2 * channels)
    image = vips.square(pixels, side, channels)
    timer = timeit.Timer(lambda: vips.resize(image, out, scale, kernel))
    repeats = 1 if timer.timeit(1) > 1 else 7  # that run also warms up
    return statistics.median(timer.repeat(repeats, 1))


def main() -> None:
    library, threads, side, channels, scale, kernel = sys.argv[1:]
    vips = Libvips(library, int(threads))
    print(measure(vips, int(side), int(channels), float(scale), kernel), vips.version)


if __name__ == "__main__":
    main()
