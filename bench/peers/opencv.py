"""The benchmark's jobs as a user of OpenCV would write them, with the arguments of `vips`."""

import sys
from typing import Any

import cv2


def save(path: str, image: Any) -> None:
    settings = [cv2.IMWRITE_JPEG_QUALITY, 90] if path.endswith(".jpg") else []
    if not cv2.imwrite(path, image, settings):
        sys.exit(f"{path} was not written")


def sobel(source: str, target: str) -> None:
    image = cv2.imread(source)
    across = cv2.Sobel(image, cv2.CV_32F, 1, 0, borderType=cv2.BORDER_REPLICATE)
    down = cv2.Sobel(image, cv2.CV_32F, 0, 1, borderType=cv2.BORDER_REPLICATE)
    save(target, cv2.convertScaleAbs(cv2.magnitude(across, down, across)))


def thumbnail(source: str, target: str, size: str) -> None:
    """A quarter is the reduction that leaves twice the size for the benchmark's photograph."""
    image = cv2.imread(source, cv2.IMREAD_REDUCED_COLOR_4)
    scale = int(size) / max(image.shape[:2])
    save(target, cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))


def cover(source: str, target: str) -> None:
    """OpenCV's linear filter does not widen as it shrinks, so this is less work than ours."""
    image = cv2.imread(source)
    side = min(image.shape[:2])
    top, left = ((length - side) // 2 for length in image.shape[:2])
    save(target, cv2.resize(image[top : top + side, left : left + side], (224, 224)))


def compare(first: str, second: str) -> None:
    """Prints the largest difference between two images' samples."""
    print(int(cv2.norm(cv2.imread(first), cv2.imread(second), cv2.NORM_INF)))


def to_png(source: str, target: str) -> None:
    """With zlib's level 6 and a filter chosen for each row, as most programs write PNG."""
    settings = [cv2.IMWRITE_PNG_COMPRESSION, 6]
    cv2.imwrite(target, cv2.imread(source), settings)


if __name__ == "__main__":
    if sys.argv[1] == "--version":
        print(cv2.__version__)
    else:
        globals()[sys.argv[1]](*sys.argv[2:])
