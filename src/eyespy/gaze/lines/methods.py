"""Three ways to put one reading's fixations on lines, which go wrong in different ways.

Each takes the fixations in time order and returns each one's line, from 0. Distances are in line
spacings, and x grows in the direction of reading. None assumes that every line was read.
The constants were chosen on the adults of Carr et al. (2022, doi:10.3758/s13428-021-01554-0), as
recorded and with simulated drift and rereading added.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eyespy.gaze.interest.hits import Indices, Numbers

_OFFSETS = np.linspace(-2.4, 2.4, 41)
"""How far below its line the recorded gaze may have drifted."""
_SCATTER = 0.18
"""Of fixations around their line, once the drift is known."""
_DRIFT_PER_FIXATION, _DRIFT_PER_WIDTH = 0.035, 0.1
_SWEEP = 0.25
"""A move of this share of the text's width may be a sweep to another line."""
_LINE_CHANGES = np.array([(6, 3.5, 0, 6.5), (5.5, 0, 5.5, 7.5), (2, 0, 5.5, 6.5)])
"""Costs, as negative log probabilities, of going up a line, staying, going down one, and going to
any other: after a sweep back, after a short move, and after a sweep forward."""
_DRIFT_AT_FIRST, _DRIFT_OVERALL = 2, 8
"""Costs of a whole line's drift. They do not grow with the number of fixations, or a slow reader
would be pulled to the nearest line."""
_FIRST_FEW, _LATE_START, _EARLY_END = 4, 2, 5
"""The cost of each of the first few fixations off the first line, and of ending above the last."""
_ALONG_X, _ALONG_Y = 4, 0.45
"""A smaller move is probably along a line."""
_SKIP_A_WORD, _BACK_A_WORD, _WORST_MATCH = 0.1, 0.3, 3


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


def vote(x: Numbers, y: Numbers, text: Text) -> tuple[Indices, Numbers]:
    """Return the lines, and the share of the three methods that chose each. ``track`` breaks ties.

    ``warp`` cannot follow a large drift, so it starts from the trend that ``track`` found.
    """
    tracked, grown = track(x, y, text), grow(x, y, text)
    warped = warp(x, y - _drift_trend(x, y, text, tracked), text)
    lines = np.where(grown == warped, grown, tracked)
    return lines, (np.array([tracked, grown, warped]) == lines).mean(axis=0)


def track(x: Numbers, y: Numbers, text: Text) -> Indices:
    """Follow the line and the drift together, and once more with the drift's trend taken out."""
    lines = _likeliest_path(x, _levelled(x, y, text), text)
    return _likeliest_path(x, y - _drift_trend(x, y, text, lines), text)


def _levelled(x: Numbers, y: Numbers, text: Text) -> Numbers:
    """Return y without the slope of the moves along lines, which may change during the reading."""
    across = x - text.line_start.min()
    terms = np.column_stack([across, across * np.linspace(-1, 1, len(x))])
    steps, rises, slopes = np.diff(terms, axis=0), np.diff(y), np.zeros(2)
    for _ in range(3):
        along = (abs(steps[:, 0]) < _SWEEP * text.width) & (abs(rises - steps @ slopes) < _ALONG_Y)
        slopes = _ridge_fit(steps, rises, along.astype(float), 20)
    return np.asarray(y - terms @ slopes)


def _drift_trend(x: Numbers, y: Numbers, text: Text, lines: Indices) -> Numbers:
    """Fit the distances from these lines by place and time, with little weight on far ones."""
    across, when = (x - x.mean()) / text.width, np.linspace(-0.5, 0.5, len(x))
    terms = np.column_stack([np.ones(len(x)), when, across, across * when])
    below, weights = y - text.line_y[lines], np.ones(len(x))
    for _ in range(3):
        trend = terms @ _ridge_fit(terms, below, weights, 0.3)
        weights = 1 / (1 + ((below - trend) / 0.3) ** 2)
    return np.asarray(trend)


def _ridge_fit(terms: Numbers, values: Numbers, weights: Numbers, ridge: float) -> Numbers:
    """``ridge`` keeps the coefficients of a short reading near zero."""
    weighted = terms.T * weights
    normal = weighted @ terms + ridge * np.eye(terms.shape[1])
    return np.asarray(np.linalg.solve(normal, weighted @ values), float)


def _likeliest_path(x: Numbers, y: Numbers, text: Text) -> Indices:
    """Viterbi's algorithm, over states that are a line and an offset."""
    n_lines, moves = len(text.line_y), np.diff(x) / text.width
    miss = (y[:, None, None] - text.line_y[:, None] - _OFFSETS) / _SCATTER
    beyond = np.maximum(text.line_start - x[:, None], x[:, None] - text.line_end).clip(0, 4)
    costs = 2.5 * np.log1p(miss**2 / 4) + beyond[:, :, None]
    costs += _DRIFT_OVERALL * _OFFSETS**2 / len(x)
    down = np.arange(n_lines) - np.arange(n_lines)[:, None]
    kind = np.where(abs(down) <= 1, down + 1, 3)
    changing, sweeps = _LINE_CHANGES[:, kind], np.digitize(moves, [-_SWEEP, _SWEEP])
    wander = (_OFFSETS - _OFFSETS[:, None]) ** 2 / 2
    firmness = (_DRIFT_PER_FIXATION + _DRIFT_PER_WIDTH * abs(moves)) ** -2
    costs[0] += _DRIFT_AT_FIRST * _OFFSETS**2
    costs[:_FIRST_FEW, 1:] += _LATE_START
    costs[-1, :-1] += _EARLY_END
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
    apart = (abs(np.diff(x)) > _ALONG_X) | (abs(np.diff(y)) > _ALONG_Y)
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
        closeness = (1 + (x[own, None] - x) ** 2 / 2 + (y[own, None] - y) ** 2) ** -4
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
        return float(
            20 * off_text.mean() + late_start / 2 + 0.3 * abs((row - lines - shift).mean())
        )

    return np.asarray((lines + min(range(-3, 4), key=misfit)).clip(0, last))


def _with_margins(line_y: Numbers) -> tuple[Numbers, Numbers]:
    """Return heights and their line numbers, carried on above and below the text."""
    margin = 10
    heights = np.concatenate([line_y[:1] - margin, line_y, line_y[-1:] + margin])
    return heights, np.array([-margin, *range(len(line_y)), len(line_y) - 1 + margin], float)


def warp(x: Numbers, y: Numbers, text: Text) -> Indices:
    """Match the fixations to the words in reading order by dynamic time warping (Carr et al.).

    Here the match may end at any word, and may skip words and go back at a price.
    """
    costs = np.hypot((x[:, None] - text.word_x) / 2, y[:, None] - text.line_y[text.word_line])
    costs = costs.clip(max=_WORST_MATCH)
    places = np.arange(len(text.word_x))
    skipped, back = _SKIP_A_WORD * places, _BACK_A_WORD * places
    costs[0] += skipped
    for n in range(1, len(x)):
        onward = np.minimum.accumulate(costs[n - 1] - skipped) + skipped
        backward = np.minimum.accumulate((costs[n - 1] + back)[::-1])[::-1] - back
        costs[n] += np.minimum(onward, backward)
    words = np.empty(len(x), np.intp)
    words[-1] = costs[-1].argmin()
    for n in reversed(range(len(x) - 1)):
        step = words[n + 1] - places
        words[n] = (costs[n] + np.maximum(_SKIP_A_WORD * step, -_BACK_A_WORD * step)).argmin()
    return text.word_line[words]
