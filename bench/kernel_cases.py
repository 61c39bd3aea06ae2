"""The cases of the kernel benchmark, with their targets and their rivals."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

# Takes the input and an output of the same shape.
OpenCVCall = Callable[[Any, Any], Any]

SEPIA = "'.39,.77,.19;.35,.69,.17;.27,.53,.13'"


@dataclass(frozen=True)
class Case:
    chain: str
    layout: str = "rgb"
    share: int | None = None  # the GPU's target, in percent of a device copy's speed
    npp: str | None = None  # a rival in npp.cu, and its size
    opencv: OpenCVCall | None = None
    ratio: float = 1  # the CPU's target, as a multiple of OpenCV's speed
    vips: tuple[float, str] | None = None  # the scale and kernel of a libvips resize to equal


def opencv_sobel() -> OpenCVCall:
    kept: list[Any] = [None] * 3  # so that OpenCV reuses its outputs, as we do

    def call(image: Any, _: Any) -> None:
        kept[0] = cv2.Sobel(image, cv2.CV_32F, 1, 0, dst=kept[0], borderType=cv2.BORDER_REPLICATE)
        kept[1] = cv2.Sobel(image, cv2.CV_32F, 0, 1, dst=kept[1], borderType=cv2.BORDER_REPLICATE)
        kept[2] = cv2.magnitude(kept[0], kept[1], kept[2])

    return call


def opencv_box(radius: int) -> OpenCVCall:
    size = (2 * radius + 1,) * 2
    return lambda image, out: cv2.blur(image, size, out, borderType=cv2.BORDER_REPLICATE)


def core_cases(layout: str) -> list[Case]:
    alpha = layout == "rgba"
    cases = [Case("sobel", layout, 65 if alpha else 70, "sobel:1", opencv_sobel(), ratio=4)]
    for radius in (1, 2, 7, 25, 100):
        share = (30 if alpha else 60) if radius <= 2 else (12 if alpha else 25)
        opencv = opencv_box(radius)
        cases.append(Case(f"box --radius {radius}", layout, share, f"box:{radius}", opencv))
    cases.append(Case("transpose", layout, 80, "transpose:0", cv2.transpose))
    if alpha:
        cases.append(Case("blend --with rgba", layout, 80, "over:0"))
    else:
        cases.append(Case(f"blend --with {layout} --opacity 0.5", layout, 80, "fade:0"))
        cases.append(Case(f"blend --with {layout}a", layout, 80))
    return [*cases, Case(f"mix --with {layout}", layout, 80, "mix:0")]


def gaussian_case(sigma: float, layout: str = "rgb", share: int | None = None) -> Case:
    radius = math.ceil(3 * sigma)

    def opencv(image: Any, out: Any) -> None:
        size = (2 * radius + 1,) * 2
        cv2.GaussianBlur(image, size, sigma, out, borderType=cv2.BORDER_REPLICATE)

    return Case(f"gaussian --sigma {sigma}", layout, share, f"gaussian:{radius}", opencv)


def convolve_case(rows: str, divisor: int, share: int | None = None) -> Case:
    kernel = np.array([row.split(",") for row in rows.split(";")], np.float32) / divisor

    def opencv(image: Any, out: Any) -> None:
        cv2.filter2D(image, -1, kernel, out, borderType=cv2.BORDER_REPLICATE)

    chain = f"convolve --kernel '{rows}' --divisor {divisor}"
    return Case(chain, "rgb", share, f"convolve:{len(kernel) // 2}", opencv)


def linear_cases() -> list[Case]:
    return [
        gaussian_case(0.6, share=50),
        gaussian_case(2, share=25),
        gaussian_case(2, "rgba"),
        gaussian_case(5),
        Case("sharpen"),
        convolve_case("1,2,3;4,-5,6;7,8,9", 35, share=55),
        convolve_case("1,1,1;1,1,1;1,1,1", 9, share=55),
        convolve_case("1,2,3,2,1;2,5,6,5,2;3,6,8,6,3;2,5,6,5,2;1,2,3,2,1", 84),
    ]


def moving_cases() -> list[Case]:
    return [
        Case("crop --area 8000x8000+101+101", share=80, npp="crop:101"),
        Case("flip --axis horizontal", share=80, npp="mirror:1"),
        Case("flip --axis vertical", share=80, npp="mirror:0"),
        Case("rotate --angle 90", share=80),
        Case("rotate --angle 180", share=80, npp="mirror:2"),
        Case("rotate --angle 270", share=80),
    ]


def pixel_cases() -> list[Case]:
    return [
        Case("gray", share=80, npp="gray:0"),
        Case("swizzle --order bgr", share=80, npp="swap:0"),
        Case("convert --layout bgra", share=80),
        Case("convert --depth 16", share=80),
        Case("convert --depth 32", share=80),
        Case(f"matrix --rows {SEPIA}", share=80, npp="twist:0"),
        Case("invert", share=80, npp="not:0"),
        Case("threshold", share=80, npp="compare:0"),
        Case("levels --gamma 2.2", share=80, npp="gamma:0"),
        Case("sigmoid", share=80),
        Case("expr --formula 'v^2.2'", share=80),
        Case("equalize", share=80),  # its table only: the histogram is a pass of its own
        Case("invert | levels --gamma 2.2 | sigmoid | swizzle --order bgr"),
    ]


def opencv_rank(op: str, radius: int) -> OpenCVCall:
    size = 2 * radius + 1
    if op == "median":
        return lambda image, out: cv2.medianBlur(image, size, out)
    square = cv2.getStructuringElement(cv2.MORPH_RECT, (size, size))
    return lambda image, out: getattr(cv2, op)(image, square, out, borderType=cv2.BORDER_REPLICATE)


def rank_cases() -> list[Case]:
    return [
        Case(
            f"{op} --radius {r}", "rgb", share if r == 1 else None, f"{op}:{r}", opencv_rank(op, r)
        )
        for op, share in (("erode", 55), ("dilate", 55), ("median", 30))
        for r in (1, 2, 5)
    ]


def resize_case(percent: float, name: str, layout: str = "rgb", npp: str | None = None) -> Case:
    vips = None if name == "area" else (percent / 100, name)
    return Case(f"resize --size {percent}% --filter {name}", layout, npp=npp, vips=vips)


def resize_cases() -> list[Case]:
    # When shrinking, NPP widens no filter but its supersampling, so it is no rival to the others.
    return [
        *(resize_case(percent, "lanczos3") for percent in (75, 50, 25, 6.25, 150)),
        resize_case(50, "lanczos3", "gray"),
        resize_case(50, "lanczos3", "rgba"),
        resize_case(50, "nearest", npp="resize:1"),
        resize_case(50, "area", npp="resize:8"),
        resize_case(12.5, "area", npp="resize:8"),
        resize_case(150, "linear", npp="resize:2"),
        resize_case(150, "cubic", npp="resize:4"),
    ]


def all_cases() -> list[Case]:
    return [
        *core_cases("gray"),
        *core_cases("rgb"),
        *core_cases("rgba"),
        *linear_cases(),
        *moving_cases(),
        *pixel_cases(),
        *rank_cases(),
        *resize_cases(),
    ]
