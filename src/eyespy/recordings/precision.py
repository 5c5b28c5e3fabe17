"""Precision of gaze, as ETDQualitizer defines it (Niehorster et al. 2026).

Reference: doi:10.3758/s13428-026-03039-4.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
WINDOW_MS = 200
MEASURES = ("rms_s2s_deg", "std_deg", "bcea_deg2", "window_rms_s2s_deg", "window_std_deg")
IN_FIXATIONS = ("fixation_rms_s2s_deg", "fixation_std_deg")
_BCEA_SHARE = 0.68
_SETTLING_MS = 20
"""A fixation's ends still hold the edges of its saccades."""
_FEWEST_SAMPLES = 5


@dataclass
class Precision:
    """Running sums over stretches of gaze, so that no step or window bridges two of them."""

    n: int = 0
    n_steps: int = 0
    steps: float = 0.0
    origin: tuple[float, float] | None = None
    moments: Floats = field(default_factory=lambda: np.zeros(5))
    window_steps: list[Floats] = field(default_factory=list)
    window_variances: list[Floats] = field(default_factory=list)

    def add(self, x_deg: Floats, y_deg: Floats, adjacent: NDArray[np.bool_], window: int) -> None:
        """Take in one stretch. ``adjacent`` tells which steps are one sampling period long."""
        valid = np.isfinite(x_deg + y_deg)
        if not valid.any():
            return
        # Sums of squares keep their digits when they are taken about a point in the data.
        first = valid.argmax()
        self.origin = self.origin or (x_deg[first], y_deg[first])
        x, y, lost = x_deg - self.origin[0], y_deg - self.origin[1], np.flatnonzero(~valid)
        x[lost] = y[lost] = 0
        has_step = valid[1:] & valid[:-1] & adjacent
        steps = np.diff(x) ** 2 + np.diff(y) ** 2
        steps[~has_step] = 0
        xx, yy = x * x, y * y
        self.n += len(x) - len(lost)
        self.n_steps += int(np.count_nonzero(has_step))
        self.steps += float(steps.sum())
        self.moments += (x.sum(), y.sum(), xx.sum(), yy.sum(), (x * y).sum())
        if len(x) >= window > 1:
            with np.errstate(invalid="ignore", divide="ignore"):
                n_steps, n = _counts(has_step, window - 1), _counts(valid, window)
                mean_step = _sums(steps, window - 1) / n_steps
                sum_x, sum_y = _paired_sums(x, y, window)
                spread = _sums(xx + yy, window) - (sum_x**2 + sum_y**2) / n
                self.window_steps.append(mean_step[n_steps > 0])
                self.window_variances.append((spread / n)[n > 0])

    def measures(self) -> tuple[float, ...]:
        """Return the values of MEASURES; NaN where there is too little gaze for one."""
        std = bcea = math.nan
        if self.n > 1:
            x, y, xx, yy, xy = self.moments / self.n
            var_x, var_y, covariance = xx - x * x, yy - y * y, xy - x * y
            std = _root(var_x + var_y)
            area = _root(var_x * var_y - covariance**2) * self.n / (self.n - 1)
            bcea = -2 * math.pi * math.log(1 - _BCEA_SHARE) * area
        rms = _root(self.steps / self.n_steps) if self.n_steps else math.nan
        return rms, std, bcea, _median_root(self.window_steps), _median_root(self.window_variances)


def within_fixations(
    time_ms: Floats, x_deg: Floats, y_deg: Floats, starts_ms: Floats, ends_ms: Floats
) -> Floats:
    """Return RMS-S2S and STD of each fixation that has no lost sample, with shape (2, n)."""
    if not len(time_ms):
        return np.empty((2, 0))
    near = slice(ends_ms.searchsorted(time_ms[0]), starts_ms.searchsorted(time_ms[-1]))
    firsts = time_ms.searchsorted(starts_ms[near] + _SETTLING_MS)
    stops = time_ms.searchsorted(ends_ms[near] - _SETTLING_MS, "right")
    firsts, stops = (rows[stops - firsts >= _FEWEST_SAMPLES] for rows in (firsts, stops))
    gaze = np.append(x_deg + 1j * y_deg, 0)

    def means(values: NDArray[Any], fewer: int = 0) -> NDArray[Any]:
        edges = np.column_stack([firsts, stops - fewer]).ravel()
        return np.asarray(np.add.reduceat(values, edges)[::2] / (stops - fewer - firsts))

    variances = means(np.abs(gaze) ** 2) - np.abs(means(gaze)) ** 2
    squares = np.array([means(np.abs(np.diff(gaze)) ** 2, 1), np.maximum(variances, 0)])
    return np.asarray(np.sqrt(squares[:, np.isfinite(variances)]))


def _sums(values: NDArray[Any], window: int) -> NDArray[Any]:
    totals = np.zeros(len(values) + 1, values.dtype)
    np.cumsum(values, out=totals[1:])
    return totals[window:] - totals[:-window]


def _paired_sums(x: Floats, y: Floats, window: int) -> tuple[Floats, Floats]:
    """A running sum of complex numbers takes no longer than one of reals."""
    pairs = np.empty(len(x), complex)
    pairs.real, pairs.imag = x, y
    sums = _sums(pairs, window)
    return sums.real, sums.imag


def _counts(flags: NDArray[np.bool_], window: int) -> Floats:
    if flags.all():
        return np.full(len(flags) - window + 1, float(window))
    return _sums(flags.astype(np.int32), window).astype(float)


def _root(value: float) -> float:
    return math.sqrt(max(value, 0))


def _median_root(pieces: list[Floats]) -> float:
    squares = np.concatenate([np.empty(0), *pieces])
    if not len(squares):
        return math.nan
    half = len(squares) // 2
    squares.partition(half)
    lower = squares[half] if len(squares) % 2 else squares[:half].max()
    return (_root(lower) + _root(squares[half])) / 2
