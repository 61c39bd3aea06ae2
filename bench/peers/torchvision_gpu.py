"""A directory of JPEG files through torchvision, decoded and encoded on the GPU, from one thread.

It prints the seconds after a first batch, the number of files and their mean size, as JSON.

Usage: torchvision_gpu.py sobel|cover SRC DST
"""

import json
import sys
import time
from pathlib import Path

import torch
from torch.nn.functional import pad
from torchvision import io
from torchvision.transforms.v2.functional import center_crop, resize

OPERATION, SOURCE, TARGET = sys.argv[1:4]
BATCH = 8 if OPERATION == "sobel" else 256


def sobel(image: torch.Tensor) -> torch.Tensor:
    padded = pad(image.half(), (1, 1, 1, 1), mode="replicate")
    rows = padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]
    columns = padded[..., :-2] + 2 * padded[..., 1:-1] + padded[..., 2:]
    length = torch.hypot(rows[..., 2:] - rows[..., :-2], columns[:, 2:] - columns[:, :-2])
    return length.round_().clamp_(max=255).byte()


def cover(image: torch.Tensor) -> torch.Tensor:
    return center_crop(resize(image, [224]), [224, 224]).contiguous()


def run(files: list[Path]) -> int:
    """Returns the bytes that were written."""
    data = [io.read_file(str(file)) for file in files]
    images = io.decode_jpeg(data, mode=io.ImageReadMode.RGB, device="cuda")
    results = [(sobel if OPERATION == "sobel" else cover)(image) for image in images]
    encoded = io.encode_jpeg(results, quality=90)
    for file, result in zip(files, encoded, strict=True):
        io.write_file(f"{TARGET}/{file.name}", result.cpu())
    return sum(len(result) for result in encoded)


def main() -> None:
    Path(TARGET).mkdir()
    files = sorted(Path(SOURCE).iterdir())[: 18 * BATCH]
    run(files[:BATCH])
    start = time.perf_counter()
    size = sum(run(files[first : first + BATCH]) for first in range(0, len(files), BATCH))
    print(json.dumps([time.perf_counter() - start, len(files), size / len(files)]))


if __name__ == "__main__":
    main()
