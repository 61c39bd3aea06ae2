"""screen1 as docs/screen-rule.md states it, on whole arrays."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

PAD = 40  # whole cells, and further than the rule looks


def over(reduce, plane, height, width, up, left, step=4):
    """Reduces a rectangle for every step-th pixel, which starts `up` and `left` of it."""
    plane = np.pad(plane, [(up, height), (left, width)])
    rows = reduce(sliding_window_view(plane, height, axis=0)[: -up - 1 : step], axis=-1)
    return reduce(sliding_window_view(rows, width, axis=1)[:, : -left - 1 : step], axis=-1)


def smoothed(plane):
    across = np.roll(plane, 1, 1) + 2 * plane + np.roll(plane, -1, 1)
    return (3 * np.roll(across, 1, 0) + 10 * across + 3 * np.roll(across, -1, 0) + 2) // 4


def moved(plane, share, whole, axis):
    """`whole` times the plane, moved by share / whole of a pixel."""
    return (whole - abs(share)) * plane + abs(share) * np.roll(plane, np.sign(share), axis)


def misfit(a, b, lifts):
    """For each window, at its best slide."""

    def bounds(plane, sign):
        heights = [moved(plane, sign * lift, 4, 0) // 4 for lift in lifts]
        return np.min(heights, axis=0), np.max(heights, axis=0)

    def at(slide):
        a_low, a_high = (moved(bound, slide, 8, 1) for bound in of_a)
        b_low, b_high = (moved(bound, -slide, 8, 1) for bound in of_b)
        return over(np.max, np.maximum(a_low - b_high, b_low - a_high), 8, 8, 0, 0) / 8

    of_a, of_b = bounds(a, 1), bounds(b, -1)
    return np.min([at(slide) for slide in range(-6, 7)], axis=0)


def failing_windows(a, b):
    rises, falls = (np.where(step > 2, step, 0) for step in (b - a, a - b))
    less, more = np.sort([over(np.sum, v, 24, 56, 8, 24) for v in (rises, falls)], axis=0)
    alone = less + more == over(np.sum, rises + falls, 8, 8, 0, 0)
    a, b = smoothed(a), smoothed(b)
    spans = [over(np.max, v, 12, 12, 2, 2) - over(np.min, v, 12, 12, 2, 2) for v in (a, b)]

    def limit(percent):
        return 2 * 16 + np.maximum(*spans) * percent // 100

    free = misfit(a, b, [-2, 0, 2]) > limit(np.select([less == 0, more > 3 * less], [8, 17], 21))
    rigid = np.min([misfit(a, b, [lift]) for lift in range(-2, 3)], axis=0) > limit(21)
    return free | (rigid & (alone | (less == 0)))


def differing_samples(a, b):
    height, width = a.shape
    a, b = (np.pad(v, PAD, mode="edge") for v in (a, b))
    cells = over(np.any, failing_windows(a, b), 2, 2, 1, 1, step=1)
    blamed = cells.repeat(4, 0).repeat(4, 1)[: a.shape[0], : a.shape[1]]
    for low, high in [(a, b), (b, a)]:
        blamed |= over(np.min, high, 5, 5, 2, 2, 1) - over(np.max, low, 5, 5, 2, 2, 1) > 2
    return (blamed & (abs(a - b) > 2))[PAD : PAD + height, PAD : PAD + width]


def planes(image):
    levels = list(np.moveaxis(np.atleast_3d(image).astype(np.int32), 2, 0))
    if len(levels) % 2:
        return levels
    return [(color * levels[-1] + 127) // 255 for color in levels[:-1]] + levels[-1:]


def differing_pixels(a, b):
    pairs = zip(planes(a), planes(b), strict=True)
    return np.any([differing_samples(*pair) for pair in pairs], axis=0)


def counts(a, b):
    """The pixels of two 8-bit images that differ, and those that are excused."""
    differs = differing_pixels(a, b)
    unequal = np.not_equal(planes(a), planes(b)).any(0)
    return differs.sum(), (unequal & ~differs).sum()
