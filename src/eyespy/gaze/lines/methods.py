"""Three ways to put one reading's fixations on lines, which go wrong in different ways.

Each takes the fixations in time order and returns each one's line, from 0. Distances are in line
spacings, and x grows in the direction of reading. None assumes that every line was read.
The constants were chosen on the adults of Carr et al. (2022, doi:10.3758/s13428-021-01554-0).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eyespy.gaze.interest.hits import Indices, Numbers

_OFFSETS = np.linspace(-1.5, 1.5, 31)
"""How far below its line the recorded gaze may have drifted."""
_SCATTER = 0.14
"""Of fixations around their line, once the drift is known."""
_DRIFT_PER_FIXATION, _DRIFT_PER_WIDTH = 0.05, 0.1
_PULL_TO_NO_DRIFT = 0.15
_SWEEP = 0.25
"""A move of this share of the text's width may be a sweep to another line."""
_LINE_CHANGES = np.array([(5, 2, 0, 5), (4.5, 0, 4.5, 6), (1.5, 0, 4.5, 5)])
"""Negative log probabilities of going up a line, staying, going down one, and going to any other:
after a sweep back, after a short move, and after a sweep forward."""
_FIRST_FEW, _LATE_START = 4, 2
"""The cost for each of the first few fixations of not being on the first line."""
_RUN_STEP_X, _RUN_STEP_Y = 4, 0.4
_SKIP_A_WORD, _JUMP = 0.4, 7


@dataclass(frozen=True)
class Text:
    """The middle of each word in reading order, and the line that it stands on."""

    word_x: Numbers
    word_line: Indices
    line_y: Numbers
    line_start: Numbers
    line_end: Numbers

    @cached_property
    def width(self) -> float:
        return float(self.line_end.max() - self.line_start.min())


def nearest(x: Numbers, y: Numbers, text: Text) -> Indices:
    """No correction: the line whose middle is closest."""
    return np.asarray(np.abs(y[:, None] - text.line_y).argmin(axis=1))


def track(x: Numbers, y: Numbers, text: Text) -> Indices:
    """Follow the line and the drift together, and once more with the drift's slope taken out."""
    lines = _likeliest_path(x, y, text)
    across, below = x - x.mean(), y - text.line_y[lines]
    slope = across @ below / (across @ across + text.width**2)  # shrunk, for short readings
    return _likeliest_path(x, y - slope * across, text)


def _likeliest_path(x: Numbers, y: Numbers, text: Text) -> Indices:
    """Viterbi's algorithm, over states that are a line and an offset."""
    n_lines, moves = len(text.line_y), np.diff(x) / text.width
    miss = (y[:, None, None] - text.line_y[:, None] - _OFFSETS) / _SCATTER
    beyond = np.maximum(text.line_start - x[:, None], x[:, None] - text.line_end).clip(0, 4)
    costs = 2.5 * np.log1p(miss**2 / 4) + beyond[:, :, None] + _PULL_TO_NO_DRIFT * _OFFSETS**2
    down = np.arange(n_lines) - np.arange(n_lines)[:, None]
    kind = np.where(abs(down) <= 1, down + 1, 3)
    changing, sweeps = _LINE_CHANGES[:, kind], np.digitize(moves, [-_SWEEP, _SWEEP])
    wander = (_OFFSETS - _OFFSETS[:, None]) ** 2 / 2
    firmness = (_DRIFT_PER_FIXATION + _DRIFT_PER_WIDTH * abs(moves)) ** -2
    costs[0] += 2 * _OFFSETS**2
    costs[:_FIRST_FEW, 1:] += _LATE_START
    for n, (sweep, firm) in enumerate(zip(sweeps, firmness, strict=True)):
        by_line = (costs[n][:, None, :] + changing[sweep][:, :, None]).min(axis=0)
        costs[n + 1] += (by_line.T[:, :, None] + firm * wander[:, None, :]).min(axis=0)
    lines = np.empty(len(x), np.intp)
    lines[-1], offset = divmod(costs[-1].argmin(), len(_OFFSETS))
    for n in reversed(range(len(moves))):
        step = changing[sweeps[n]][:, lines[n + 1], None] + firmness[n] * wander[offset]
        lines[n], offset = divmod((costs[n] + step).argmin(), len(_OFFSETS))
    return lines


def grow(x: Numbers, y: Numbers, text: Text) -> Indices:
    """Start from the widest run of near fixations, and add the run that fits beside them best.

    A run is measured against its nearest placed neighbours, so lines may slope and bend. The idea
    is that of Glandorf and Schroeder's "slice".
    """
    apart = (abs(np.diff(x)) > _RUN_STEP_X) | (abs(np.diff(y)) > _RUN_STEP_Y)
    run = np.append(0, apart.cumsum())
    sizes, starts = np.bincount(run), np.flatnonzero(np.append(True, apart))
    # Lines are numbered from the first run's, and matched with the text's at the end.
    row = np.interp(y, *_with_margins(text.line_y))
    lines, waiting = np.zeros(len(x), np.intp), np.ones(len(sizes), bool)
    weight, drift = np.zeros(len(x)), np.zeros(len(x))
    best = int((np.maximum.reduceat(x, starts) - np.minimum.reduceat(x, starts)).argmax())
    line = round(row[run == best].mean())
    for _ in sizes:
        own = slice(starts[best], starts[best] + sizes[best])
        lines[own], waiting[best] = line, False
        closeness = (1 + (x[own, None] - x) ** 2 / 2 + (y[own, None] - y) ** 2) ** -2
        weight += closeness.sum(axis=0)
        drift += (row[own] - line) @ closeness
        guess = np.bincount(run, row - drift / weight) / sizes
        clear = (0.5 - abs(guess - guess.round())) ** 2 * np.bincount(run, np.sqrt(weight))
        best = int(np.where(waiting, clear, -1).argmax())
        line = round(guess[best])
    last = len(text.line_y) - 1

    def misfit(shift: int) -> float:
        off_text = (lines + shift < 0) | (lines + shift > last)
        late_start = np.median(lines[: 2 * _FIRST_FEW]) + shift > 0
        return float(20 * off_text.mean() + late_start / 2 + abs((row - lines - shift).mean()))

    return np.asarray((lines + min((-1, 0, 1), key=misfit)).clip(0, last))


def _with_margins(line_y: Numbers) -> tuple[Numbers, Numbers]:
    """Return heights and their line numbers, carried on above and below the text."""
    margin = 10
    heights = np.concatenate([line_y[:1] - margin, line_y, line_y[-1:] + margin])
    return heights, np.array([-margin, *range(len(line_y)), len(line_y) - 1 + margin], float)


def warp(x: Numbers, y: Numbers, text: Text) -> Indices:
    """Match the fixations to the words in reading order by dynamic time warping (Carr et al.).

    Here the match may begin and end at any word, and may go back at a price, for rereading.
    """
    costs = np.hypot((x[:, None] - text.word_x) / 2, y[:, None] - text.line_y[text.word_line])
    skipped = _SKIP_A_WORD * np.arange(len(text.word_x))
    costs[0] += skipped.clip(max=_JUMP)
    for n in range(1, len(x)):
        onward = np.minimum.accumulate(costs[n - 1] - skipped) + skipped
        costs[n] += np.minimum(onward, costs[n - 1].min() + _JUMP)
    words = np.empty(len(x), np.intp)
    words[-1] = costs[-1].argmin()
    for n in reversed(range(len(x) - 1)):
        step = skipped[words[n + 1]] - skipped
        words[n] = (costs[n] + np.where(step >= 0, step.clip(max=_JUMP), _JUMP)).argmin()
    return text.word_line[words]
