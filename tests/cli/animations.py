"""Animations that Pillow makes, and what Pillow sees in ours."""

import numpy as np
from PIL import Image, ImageSequence

DELAYS = [40, 100, 250, 70]
FORMATS = ["gif", "webp", "png"]


def scene(count=4, alpha=False, size=(24, 32)):
    """A square of few colours that moves over stripes, or over nothing."""
    frames = np.zeros((count, *size, 4), np.uint8)
    if not alpha:
        frames[...] = (200, 180, 40, 255)
        frames[:, ::3] = (10, 90, 220, 255)
    for i, frame in enumerate(frames):
        frame[5 + i % 9 : 11 + i % 9, 3 + 3 * (i % 7) : 10 + 3 * (i % 7)] = (250, i % 256, 30, 255)
    return frames if alpha else frames[..., :3]


def save(path, frames, delays=DELAYS, loop=3, **options):
    images = [Image.fromarray(frame) for frame in frames]
    if path.suffix == ".gif" and frames[0].shape[-1] == 4:
        options["disposal"] = 2
    if path.suffix != ".tif":
        options |= {"duration": delays, "loop": loop, "lossless": True}
    images[0].save(path, save_all=True, append_images=images[1:], **options)
    return path.name


def visible(pixels):
    """RGBA, with nothing under zero alpha."""
    rgba = np.array(Image.fromarray(pixels).convert("RGBA"))
    return rgba * (rgba[..., 3:] > 0)


def play(path):
    """Frames as RGBA, delays in milliseconds, and the loop count as it is stored."""
    with Image.open(path) as image:
        loop, frames, delays = image.info.get("loop"), [], []
        for frame in ImageSequence.Iterator(image):
            frames.append(visible(np.array(frame.convert("RGBA"))))
            delays.append(frame.info.get("duration"))
    return frames, delays, loop


def assert_frames(path, expected):
    frames = play(path)[0]
    assert len(frames) == len(expected)
    for frame, wanted in zip(frames, expected, strict=True):
        np.testing.assert_array_equal(frame, visible(np.ascontiguousarray(wanted)))
