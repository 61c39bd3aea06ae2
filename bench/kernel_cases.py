"""The cases of the kernel benchmark, with their targets and their rivals."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

# Takes the input and an output of the same shape.
OpenCVCall = Callable[[Any, Any], Any]

WHITE = (255, 255, 255)
SEPIA = "'.39,.77,.19;.35,.69,.17;.27,.53,.13'"


@dataclass(frozen=True)
class Case:
    chain: str
    layout: str = "rgb"  # of noise; or discs, which are grey
    share: int | None = None  # the GPU's target, in percent of a device copy's speed
    npp: str | None = None  # a rival in npp.cu, and its size
    opencv: OpenCVCall | None = None
    ratio: float = 1  # the CPU's target, as a multiple of OpenCV's speed
    vips: tuple[float, str] | None = None  # the scale and kernel of a libvips resize to equal
    task: bool = False  # it takes turns with the host, so the GPU's time is that of the whole task
    depth: int = 8

    @property
    def image(self) -> str:
        """The input's name, for bench_kernels and for the tables."""
        return self.layout if self.depth == 8 else f"{self.layout}{self.depth}"


def at_other_depths(case: Case, share: int | None = None) -> list[Case]:
    return [replace(case, depth=depth, share=share, ratio=1) for depth in (16, 32)]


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
    cases = [Case("sobel", layout, 65 if alpha else 88, "sobel:1", opencv_sobel(), ratio=4)]
    cases += at_other_depths(cases[-1], None if alpha else 60)
    for radius in (1, 2, 7, 25, 100):
        share = (30 if alpha else 60) if radius <= 2 else (12 if alpha else 45)
        opencv = opencv_box(radius)
        cases.append(Case(f"box --radius {radius}", layout, share, f"box:{radius}", opencv))
        cases += at_other_depths(cases[-1], None if alpha else 60 if radius == 1 else 25)
    cases.append(Case("transpose", layout, 80, "transpose:0", cv2.transpose))
    if alpha:
        cases.append(Case("blend --with rgba", layout, 80, "over:0"))
    else:
        for depth, name in ((8, ""), (16, "16"), (32, "32")):
            fade = f"blend --with {layout}{name} --opacity 0.5"
            cases.append(Case(fade, layout, 80, "fade:0", depth=depth))
            cases.append(Case(f"blend --with {layout}a{name}", layout, 80, depth=depth))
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
        gaussian_case(2, share=50),
        *at_other_depths(gaussian_case(2)),
        gaussian_case(2, "rgba"),
        gaussian_case(5, share=25),
        *at_other_depths(gaussian_case(5)),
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


def pad_case(margin: int) -> Case:
    kept: list[Any] = [None]

    def opencv(image: Any, _: Any) -> None:
        kept[0] = cv2.copyMakeBorder(image, *[margin] * 4, cv2.BORDER_CONSTANT, kept[0], WHITE)

    return Case(f"pad --margin {margin}", "rgb", 80, f"pad:{margin}", opencv)


def warp_cases(name: str, mode: int, npp_mode: int, share: int | None) -> list[Case]:
    """npp.cu has the same mappings."""
    tilt = "1.02,0.05,-150;0.03,1.05,-200;0.000002,0.000004,1"
    matrix = np.array([row.split(",") for row in tilt.split(";")], float)

    def rotation(angle: int) -> Case:
        def opencv(image: Any, out: Any) -> None:
            turn = cv2.getRotationMatrix2D([(n - 1) / 2 for n in image.shape[1::-1]], -angle, 1)
            cv2.warpAffine(image, turn, image.shape[1::-1], out, mode, borderValue=WHITE)

        chain = f"rotate --angle {angle} --keep-size --filter {name}"
        return Case(chain, "rgb", share, f"rotate{angle}:{npp_mode}", opencv)

    def perspective(image: Any, out: Any) -> None:
        cv2.warpPerspective(image, matrix, image.shape[1::-1], out, mode, borderValue=WHITE)

    chain = f"warp --matrix '{tilt}' --filter {name}"
    return [rotation(3), rotation(30), Case(chain, "rgb", share, f"tilt:{npp_mode}", perspective)]


def geometry_cases() -> list[Case]:
    return [
        pad_case(101),
        *warp_cases("nearest", cv2.INTER_NEAREST, 1, None),
        *warp_cases("linear", cv2.INTER_LINEAR, 2, 30),
        *warp_cases("cubic", cv2.INTER_CUBIC, 4, None),
        Case("warp --matrix '1,0,0;0,1,0;0,0.0001,1' --filter linear"),  # most of it shrinks
        Case("resize --size 50% --like pillow --filter linear"),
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


def rank_case(op: str, radius: int, share: int | None = None) -> Case:
    return Case(f"{op} --radius {radius}", "rgb", share, f"{op}:{radius}", opencv_rank(op, radius))


def rank_cases() -> list[Case]:
    extremes = ((1, 55), (2, None), (5, 40), (25, None))
    return [
        *(rank_case(op, radius, share) for op in ("erode", "dilate") for radius, share in extremes),
        *at_other_depths(rank_case("erode", 5)),
        rank_case("median", 1, 30),
        *at_other_depths(rank_case("median", 1), 35),
        rank_case("median", 2, 15),
        *at_other_depths(rank_case("median", 2)),
        rank_case("median", 5),
    ]


def resize_case(percent: float, name: str, layout: str = "rgb", npp: str | None = None) -> Case:
    vips = None if name == "area" else (percent / 100, name)
    return Case(f"resize --size {percent}% --filter {name}", layout, npp=npp, vips=vips)


def resize_cases() -> list[Case]:
    # When shrinking, NPP widens no filter but its supersampling, so it is no rival to the others.
    return [
        *(replace(resize_case(percent, "lanczos3"), share=35) for percent in (75, 50, 25)),
        *at_other_depths(Case("resize --size 50% --filter lanczos3")),
        *(resize_case(percent, "lanczos3") for percent in (6.25, 150)),
        resize_case(50, "lanczos3", "gray"),
        resize_case(50, "lanczos3", "rgba"),
        resize_case(50, "nearest", npp="resize:1"),
        resize_case(50, "area", npp="resize:8"),
        resize_case(12.5, "area", npp="resize:8"),
        resize_case(150, "linear", npp="resize:2"),
        resize_case(150, "cubic", npp="resize:4"),
    ]


def reusing(*stages: Callable[[Any, Any], Any]) -> OpenCVCall:
    """Stages that each take the result before, and their own output of the last time."""
    kept: list[Any] = [None] * len(stages)

    def call(image: Any, _: Any) -> Any:
        for i, stage in enumerate(stages):
            image = kept[i] = stage(image, kept[i])
        return image

    return call


def opencv_convert(code: int) -> Callable[[Any, Any], Any]:
    return lambda image, out: cv2.cvtColor(image, code, out)


def opencv_mask() -> OpenCVCall:
    masks: list[Any] = []

    def insert(rgba: Any, _: Any) -> Any:
        if not masks:
            masks.append(rgba[..., 0].copy())
        return cv2.insertChannel(masks[0], rgba, 3)

    return reusing(opencv_convert(cv2.COLOR_RGB2RGBA), insert)


def colour_cases() -> list[Case]:
    table, matrix = np.arange(256, dtype=np.uint8), np.eye(3) * 0.7 + 0.1

    def look_up(image: Any, out: Any) -> Any:
        return cv2.LUT(image, table, out)

    def transform(image: Any, out: Any) -> Any:
        return cv2.transform(image, matrix, out)

    def colormap(image: Any, out: Any) -> Any:
        return cv2.applyColorMap(image, cv2.COLORMAP_VIRIDIS, out)

    everything = "adjust --brightness 1.1 --contrast 1.2 --saturation 1.5 --hue 40"
    return [
        Case("adjust --brightness 1.1 --contrast 1.2", "rgb", 80, "gamma:0", look_up),
        Case("adjust --saturation 1.5", "rgb", 80, "twist:0", transform),
        Case(everything, "rgb", 80, "twist:0", reusing(look_up, transform, transform)),
        Case("mask --with gray", "rgb", 80, opencv=opencv_mask()),
        Case("colormap --range 0:1", "gray", 80, "palette:0", reusing(colormap)),
        Case("colormap --range 0:1", "rgb", 80, opencv=colormap),
        Case("quantize", task=True),
        Case("quantize --dither diffusion", task=True),
    ]


def opencv_clahe(layout: str) -> OpenCVCall:
    clahe = cv2.createCLAHE(2, (8, 8))
    on_luma = reusing(lambda image, out: cv2.extractChannel(image, 0, out), clahe.apply)
    if layout == "gray":
        return reusing(clahe.apply)
    return reusing(
        opencv_convert(cv2.COLOR_RGB2YCrCb),
        lambda image, out: cv2.insertChannel(on_luma(image, None), image, 0),
        opencv_convert(cv2.COLOR_YCrCb2RGB),
    )


def bilateral_case(sigma: int) -> Case:
    def opencv(image: Any, out: Any) -> None:
        cv2.bilateralFilter(image, 6 * sigma + 1, 25.5, sigma, out, cv2.BORDER_REPLICATE)

    chain = f"bilateral --sigma {sigma} --range 0.1"
    return Case(chain, npp=f"bilateral:{3 * sigma}", opencv=opencv)


def analysis_cases() -> list[Case]:
    def adaptive(image: Any, out: Any) -> Any:
        method = cv2.ADAPTIVE_THRESH_MEAN_C
        return cv2.adaptiveThreshold(image, 255, method, cv2.THRESH_BINARY, 31, 10.2, out)

    def canny(image: Any, out: Any) -> Any:
        return cv2.Canny(image, 51, 153, out, L2gradient=True)

    def label(image: Any, out: Any) -> Any:
        return cv2.connectedComponents(image, out, 8, cv2.CV_32S)[1]

    edges, gray = "canny --low 0.2 --high 0.6", opencv_convert(cv2.COLOR_RGB2GRAY)
    return [
        Case("threshold --level local", "gray", npp="adaptive:15", opencv=reusing(adaptive)),
        # OpenCV takes only grey, so it gets the same bytes as one wide image.
        Case(
            "threshold --level local",
            opencv=reusing(lambda image, out: adaptive(image.reshape(len(image), -1), out)),
        ),
        *(Case("clahe", form, opencv=opencv_clahe(form), task=True) for form in ("gray", "rgb")),
        Case(edges, "rgb", npp="canny:0", opencv=reusing(gray, canny), task=True),
        Case(edges, "discs", npp="canny:0", opencv=reusing(canny), task=True),
        Case("label", "discs", npp="label:0", opencv=reusing(label), task=True),
        bilateral_case(1),
        bilateral_case(2),
    ]


def all_cases() -> list[Case]:
    return [
        *core_cases("gray"),
        *core_cases("rgb"),
        *core_cases("rgba"),
        *linear_cases(),
        *moving_cases(),
        *geometry_cases(),
        *pixel_cases(),
        *rank_cases(),
        *resize_cases(),
        *colour_cases(),
        *analysis_cases(),
    ]
