"""screen2 as docs/screen-rule.md states it, on whole arrays."""

from itertools import product

import numpy as np
import screen_rule
from numpy.lib.stride_tricks import sliding_window_view
from screen_rule import moved, over, smoothed

PAD = 96  # whole cells, and further than the rule looks
DRIFTS = np.array(sorted(range(-32, 32), key=lambda drift: (abs(drift), drift)))


class Pair:
    """Both images, padded. Cells and pixels are counted from the corner of the padding."""

    def __init__(self, a, b):
        self.height, self.width = a.shape[:2]
        margins = [(0, 0), (0, 0), (PAD, PAD + -self.height % 4), (PAD, PAD + -self.width % 4)]
        self.levels = np.pad([screen_rule.planes(a), screen_rule.planes(b)], margins, mode="edge")
        self.inside = np.pad(np.ones(a.shape[:2], bool), margins[2:])
        channels = self.levels.shape[1]
        colours = [0, 1, 1, 2] if channels > 2 else [0] * 4
        self.grey = self.levels[:, colours].sum(1) // 4
        self.grey += 0 if channels % 2 else (255 - self.levels[:, -1]) // 2
        self.off = abs(self.grey[0] - self.grey[1]) > 2
        self.profiles = (self.grey.reshape(2, -1, 4, self.grey.shape[2]).sum(2) + 2) // 4
        wrapped = np.pad(self.profiles, [(0, 0), (0, 0), (1, 1)], mode="edge")
        self.variation = np.ptp(sliding_window_view(wrapped, 6, axis=2)[:, :, ::4], axis=3)
        self.cells = self.inside[::4, ::4]


def by_cell(plane):
    return plane.reshape(plane.shape[0] // 4, 4, -1, 4).swapaxes(1, 2)


def lone_pixels(pair):
    gap = abs(pair.levels[0] - pair.levels[1]).max(0) * pair.inside
    alone = over(np.sum, gap > 2, 9, 9, 4, 4, 1) == 1
    return alone & (gap <= 64) & (min(pair.height, pair.width) >= 16)


def moved_blurs(pair):
    rows = slice(PAD, PAD + pair.height)
    own = pair.levels[:, :, rows].astype(np.int16)
    least, most = own[::-1].copy(), own[::-1].copy()
    for way in (-1, 1):
        going, last = np.ones(own.shape, bool), own[::-1]
        for _ in range(16):
            step = np.roll(last, way, 3)
            going &= abs(step - last) <= 4
            last = step
            least, most = (
                np.minimum(least, step + np.int16(255) * ~going),
                np.maximum(most, step * going),
            )
    slack = 2 + 2 * np.minimum(most - least, 3)
    explained = np.zeros_like(pair.inside)
    explained[rows] = ((own >= least - slack) & (own <= most + slack)).all((0, 1))
    return explained


def alignment(costs, penalties):
    """Indices into DRIFTS, for a row of costs for each cell."""
    steps = DRIFTS[None] - DRIFTS[:, None]
    weights = np.where(abs(steps) <= 2, abs(steps), 6)
    ties = np.where(abs(steps) <= 2, 2 * abs(steps) - (steps < 0), 5 + np.arange(64))
    totals, choices = costs[0], []
    for cost, penalty in zip(costs[1:], penalties[1:], strict=True):
        ways = totals + weights * penalty
        choices.append((128 * ways + ties).argmin(1))
        totals = ways.min(1) + cost
    path = [totals.argmin()]
    for choice in reversed(choices):
        path.append(choice[path[-1]])
    return np.array(path[::-1])


def stretches(pair, side, row):
    """The columns, drifts and costs of each."""
    contrast = pair.variation[side, row - 1 : row + 2].max(0) * pair.cells[row]
    inked = np.flatnonzero(contrast > 2)
    own, other = (pair.profiles[i, row - 1 : row + 2] for i in (side, 1 - side))
    for run in np.split(inked, np.flatnonzero(np.diff(inked) > 16) + 1) if len(inked) else []:
        xs = 4 * run[:, None, None] + np.arange(4)
        costs = abs(own[:, xs] - other[:, xs + DRIFTS[:, None]]).sum((0, 3))
        nearby = sliding_window_view(np.pad(contrast[run], 2), 5).max(1)
        path = alignment(costs, 3 * nearby // 8 + 1)
        cells = np.array([run, DRIFTS[path], costs[np.arange(len(run)), path]])
        yield from np.split(cells, np.flatnonzero(abs(np.diff(DRIFTS[path])) > 2) + 1, axis=1)


def lift_of_line(pair, side, row, columns, drifts, costs):
    """None unless the stretch is a line."""
    left, right = 4 * columns[0], 4 * columns[-1] + 4
    redrawn = drifts[costs > 0]
    variation = pair.variation[side, row - 2 : row + 3][:, columns].sum(1)
    strips = np.convolve(variation, [1, 1, 1], "valid")
    if len(columns) < 4 or 2 * len(redrawn) < len(columns) or (abs(redrawn) <= 1).sum() < 2:
        return None
    if np.ptp(redrawn) > 2 + (right - left) // 16 or strips[1] < strips.max():
        return None
    off = pair.off[:, left:right].any(1)
    top = 4 * row - np.cumprod(off[4 * row - 1 :: -1][:16]).sum()
    bottom = 4 * row + 4 + np.cumprod(off[4 * row + 4 :][:16]).sum()
    own, other = pair.grey[[side, 1 - side], top - 1 : bottom + 1]
    boxes = own[:, left - 2 : right + 2], other[:, left - 2 + drifts[0] : right + 2 + drifts[-1]]
    paper = np.bincount(boxes[0].ravel()).argmax()
    rows = [np.maximum(abs(box - paper) - 2, 0).sum(1) for box in boxes]
    less, more = sorted(ink.sum() for ink in rows)
    if 5 * costs.sum() > 6 * strips[1] or not 10 * less < 10 * more <= 11 * less:
        return None
    inkier = int(1000 * (rows[1].sum() - rows[0].sum()) / less)
    longer = int(1000 * (drifts[-1] - drifts[0]) / (right - left))
    before, after = (16 * ink @ np.arange(len(ink)) // ink.sum() for ink in rows)
    lift = np.sign(after - before) * min((abs(after - before) + 8) // 16, 2)
    has_moved = bottom - top >= 28 if abs(lift) == 2 else np.ptp(redrawn) > 0
    return lift if has_moved and not (abs(longer) > 33 and abs(longer + inkier) > 90) else None


def cells_of_lines(pair):
    """Rows of: the cell's row and column, and its drift and lift from A to B."""
    found = [np.zeros((0, 4), int)]
    for side, row in product((0, 1), np.flatnonzero(pair.cells.any(1))):
        for columns, drifts, costs in stretches(pair, side, row):
            if (lift := lift_of_line(pair, side, row, columns, drifts, costs)) is not None:
                sign = 1 - 2 * side
                found.append(
                    np.array(np.broadcast_arrays(row, columns, sign * drifts, sign * lift)).T
                )
    return np.concatenate(found)


def moves_near(lines, side, row, column):
    near = (abs(lines[:, 0] - row) <= 6) & (abs(lines[:, 1] - column) <= 3)
    drifts, lifts = map(set, lines[near, 2:].T * (1 - 2 * side))
    drifts -= {32}
    return drifts | {drift + 1 for drift in drifts if drift + 2 in drifts}, lifts


def joints(own, paper):
    ink = abs(own[2:-2] - paper)
    sums = sliding_window_view(ink.sum(0), 5)
    beside = np.minimum(sums[:, :2].max(1), sums[:, 3:].max(1))
    valleys = (sums[:, 2] == sums[:, 1:4].min(1)) & (3 * sums[:, 2] < 2 * beside)
    return valleys | (ink.max(0)[2:-2] <= 2 + np.ptp(own) // 5)


def slid(planes, slides):
    """Eight times the planes, moved by each number of eighths of a pixel."""
    shares = slides[:, None, None, None]
    beside = np.where(shares > 0, np.roll(planes, 1, 2), np.roll(planes, -1, 2))
    return (8 - abs(shares)) * planes + abs(shares) * beside


def channel_fits(patches, rigid):
    own, other = patches
    paper = own.max() if own.mean() > (own.min() + own.max()) / 2 else own.min()
    if not other.min() - 2 <= paper <= other.max() + 2:
        return False
    planes = np.array([smoothed(patch) for patch in patches])
    limit = 8 * (32 + np.ptp(planes[:, 1:-1, 1:-1], axis=(1, 2)).max() * 21 // 100)
    heights = [moved(planes, lift, 2, 1) // 2 for lift in ([0] if rigid else [-1, 0, 1])]
    bounds = np.array([np.min(heights, axis=0), np.max(heights, axis=0)])[:, :, 2:-2]
    slides = np.arange(-2, 3) if rigid else np.arange(-8, 9)
    p, q = slid(bounds[:, 0], slides), slid(bounds[:, 1], -slides)
    fitting = np.maximum(p[:, 0] - q[:, 1], q[:, 0] - p[:, 1]).max(1)[:, 2:-2] <= limit
    live = np.ones(len(fitting), bool)
    for fit, joint in zip(np.transpose(fitting), joints(own, paper) & (not rigid), strict=True):
        live = joint | fit & np.convolve(live, [True] * 3, "same")
        if not live.any():
            return False
    return True


def fits(pair, side, row, column, dx, dy, rigid):
    here = np.s_[..., 4 * row - 4 : 4 * row + 8, 4 * column - 6 : 4 * column + 10]
    there = (..., *(slice(s.start + by, s.stop + by) for s, by in [(here[1], dy), (here[2], dx)]))
    other = np.where(pair.inside[there], pair.levels[1 - side][there], pair.levels[side][here])
    own = np.where(pair.inside[here], pair.levels[side][here], other)
    return all(channel_fits(patches, rigid) for patches in zip(own, other, strict=True))


def is_in_other_image(pair, lines, side, row, column):
    drifts, lifts = moves_near(lines, side, row, column)
    moves = [(*move, False) for move in product(drifts | {0}, lifts | {0}) if lifts]
    for cell, size, dx, dy in [(row, pair.height, 0, 1), (column, pair.width, 1, 0)]:
        if size >= 16 and not 8 <= 4 * cell - PAD <= size - 12:
            moves += [(dx, dy, True), (-dx, -dy, True)]
    return any(fits(pair, side, row, column, *move) for move in moves)


def changed_rules(pair):
    blamed = np.zeros_like(pair.off)
    for x in range(PAD, PAD + pair.width - 31, 8):
        level = (np.ptp(pair.grey[:, :, x : x + 32], axis=2) == 0).all(0)
        for y in np.flatnonzero(level & pair.off[:, x] & pair.inside[:, x]):
            for top, bottom in product(range(y - 4, y), range(y + 1, y + 5)):
                a, b = column = pair.grey[:, top : bottom + 1, x]
                low, high = sorted(a[[0, -1]])
                ink = abs(column - np.clip(column, low, high)).sum(1).max()
                steady = level[top : bottom + 1].all() and a[0] == b[0] and a[-1] == b[-1]
                blamed[y, x : x + 32] |= steady and abs((b - a).sum()) > high - low + ink // 4 + 4
    return blamed


def is_paler(own, other, row, column, shift):
    weights = np.outer(4 - abs(np.arange(-3, 4)), 6 - abs(np.arange(-5, 6)))
    near = [
        cells[row - 3 : row + 4, x - 5 : x + 6]
        for cells, x in [(own, column), (other, column + shift)]
    ]
    peak, papers = own[row, column].max(), [cells.min() for cells in near]
    contrast = peak - papers[0]
    if near[1].max() >= peak - 1 - contrast * 7 // 100 or abs(papers[0] - papers[1]) > 2:
        return False
    before, after = (((cells - cells.min()).sum((2, 3)) * weights).sum() for cells in near)
    return 100 * before >= 4 * contrast * 16 * weights.sum() and 100 * after <= 91 * before


def paler_text(pair, lines, excused):
    inner = over(np.all, pair.cells, 3, 3, 1, 1, 1) & by_cell(excused).any((2, 3))
    paler = np.zeros_like(inner)
    for side, grey in product((0, 1), (pair.grey, 255 - pair.grey)):
        own, other = by_cell(grey[side]), by_cell(grey[1 - side])
        duller = other.max((2, 3)) < own.max((2, 3)) - 2
        for row, column in np.argwhere(inner & duller & (np.ptp(own, axis=(2, 3)) >= 32)):
            shifts = [0] + [(drift + 2) // 4 for drift in moves_near(lines, side, row, column)[0]]
            paler[row, column] |= all(is_paler(own, other, row, column, by) for by in shifts)
    return paler.repeat(4, 0).repeat(4, 1) & pair.off & pair.inside


def counts(a, b):
    """The pixels of two 8-bit images that differ, and those that are excused."""
    pair = Pair(a, b)
    unequal = (pair.levels[0] != pair.levels[1]).any(0) & pair.inside
    differs = np.zeros_like(unequal)
    differs[pair.inside] = screen_rule.differing_pixels(a, b).ravel()
    differs &= ~lone_pixels(pair) & ~moved_blurs(pair)
    lines = cells_of_lines(pair)
    for row, column in np.argwhere(by_cell(differs).any((2, 3))):
        if all(is_in_other_image(pair, lines, side, row, column) for side in (0, 1)):
            by_cell(differs)[row, column] = False
    differs |= changed_rules(pair)
    differs |= paler_text(pair, lines, unequal & ~differs)
    return differs.sum(), (unequal & ~differs).sum()
