#!/usr/bin/env python3
"""Times the Python loader and its peers, taking turns. It needs the package, and torchvision.

The job is resize=256 and crop=224, to a normalised float16 NCHW tensor, on small JPEGs in a RAM
disk. Each figure is the median of whole epochs, after one that starts the threads and the workers.
Where PyTorch has a GPU, the tensors end there, and single calls of `sobel` are timed too.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import gpufilter as gf
import torch
from datasets import link_files, make_distinct
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import io, transforms

BATCH = 256
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
HAS_GPU = torch.cuda.is_available()
CORES = len(os.sched_getaffinity(0))

Epoch = Callable[[], Iterable[Any]]


class PillowImages:
    def __init__(self, files: list[Path]) -> None:
        self.files = files
        steps = [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor()]
        self.transform = transforms.Compose([*steps, transforms.Normalize(MEAN, STD)])

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> Any:
        return self.transform(Image.open(self.files[index]).convert("RGB")).half()


def ours(files: list[Path], device: str) -> Epoch:
    loader = gf.Loader(
        files,
        BATCH,
        resize=256,
        crop=224,
        mean=MEAN,
        std=STD,
        dtype="float16",
        channels_first=True,
        device=device,
    )
    return lambda: (torch.from_dlpack(batch.images) for batch in loader)


def pillow(files: list[Path]) -> Epoch:
    images: Any = PillowImages(files)
    loader = DataLoader(
        images, BATCH, num_workers=CORES, persistent_workers=True, pin_memory=HAS_GPU
    )
    return lambda: (batch.cuda(non_blocking=True) if HAS_GPU else batch for batch in loader)


def gpu_decoding(files: list[Path]) -> Epoch:
    def epoch() -> Iterator[Any]:
        for first in range(0, len(files), BATCH):
            data = [io.read_file(str(file)) for file in files[first : first + BATCH]]
            yield io.decode_jpeg(data, mode=io.ImageReadMode.RGB, device="cuda")

    return epoch


def seconds_of(work: Iterable[Any]) -> float:
    start = time.perf_counter()
    for _ in work:
        pass
    if HAS_GPU:
        torch.cuda.synchronize()
    return time.perf_counter() - start


def time_loaders(files: list[Path], runs: int) -> None:
    peer = f"DataLoader and Pillow, {CORES} workers"
    epochs = {peer: pillow(files), "gpufilter, CPU": ours(files, "cpu")}
    if HAS_GPU:
        epochs["gpufilter, GPU"] = ours(files, "cuda")
        epochs["torchvision, GPU decoding alone"] = gpu_decoding(files)
    expected = next(iter(epochs[peer]())).cpu()
    for name in filter(lambda name: name.startswith("gpufilter"), epochs):
        assert torch.equal(next(iter(epochs[name]())).cpu(), expected), name
    times = [[seconds_of(epoch()) for epoch in epochs.values()] for _ in range(1 + runs)]
    for name, seconds in zip(epochs, zip(*times[1:], strict=True), strict=True):
        print(f"{name:40} {len(files) / statistics.median(seconds):8,.0f} images/s", flush=True)


def time_calls() -> None:
    for height, width, calls in (1080, 1920, 2000), (8192, 8192, 100):
        image = torch.randint(256, (height, width, 3), dtype=torch.uint8, device="cuda")
        times = [seconds_of(gf.run("sobel", image) for _ in range(calls)) for _ in range(5)]
        print(
            f"sobel on a {width}x{height} tensor: {statistics.median(times) / calls * 1e6:.0f} µs"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, required=True)
    parser.add_argument("--count", type=int, default=2048 * CORES)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as work:
        distinct = make_distinct(
            options.photos, "small-jpeg", options.count, Path(work, "distinct")
        )
        files = sorted(link_files(distinct, options.count, Path(work, "files")).iterdir())
        time_loaders(files, options.runs)
    if HAS_GPU:
        time_calls()


if __name__ == "__main__":
    main()
