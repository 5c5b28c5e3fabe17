"""A way to put fixations on lines that does not need every line to have been read.

Distances are in line spacings. The constants were chosen on the adults of Carr et al. (2022), as
recorded and with simulated drift and rereading added.
"""

import numpy as np

from eyespy.gaze.interest.hits import Indices, Numbers
from eyespy.gaze.lines.layout import Text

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
_ALONG_Y = 0.45
"""A smaller rise is probably along a line."""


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
