"""Fixations for a recording that has only samples: a velocity threshold, then merging.

The method is I-VT (Salvucci and Goldberg 2000), with a threshold that rises in noisy data.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyespy.common.errors import InputError
from eyespy.common.runs import true_runs
from eyespy.recordings.angles import px_per_deg
from eyespy.recordings.model import EVENT_COLUMNS, Recording
from eyespy.recordings.sampling import recorded_spans, usual_period_ms

Floats = NDArray[np.float64]
THRESHOLD_DEG_S = 30
SHORTEST_MS = 40
_NOISE_FACTOR = 4
_SMOOTHING_MS = 4
_MERGE_MS, _MERGE_DEG = 16, 0.3


def detect_fixations(recording: Recording, given_px_per_deg: float | None = None) -> pd.DataFrame:
    """Return each eye's fixations, in the form of ``recording.fixations``.

    ``given_px_per_deg`` is for a file that has no resolution.
    """
    time_ms = recording.samples["time_ms"].to_numpy()
    start_ms, _ = recorded_spans(recording)
    scales = np.nan_to_num(px_per_deg(recording, len(start_ms)), nan=given_px_per_deg or np.nan)
    if np.isnan(scales).any():
        raise InputError(
            f"{recording.name}: it does not say how many pixels make a degree, and fixations are "
            "found by speed. Give that to 'eyespy import', as in --px-per-deg 40."
        )
    bounds = np.searchsorted(time_ms, [-np.inf, *start_ms[1:], np.inf])
    columns = EVENT_COLUMNS["fixations"]
    tables = [recording.fixations[list(columns)].iloc[:0]]
    for eye in recording.eyes:
        names = ["time_ms", *(f"{eye}_{name}" for name in ("x_px", "y_px", "pupil"))]
        values = [recording.samples[name].to_numpy() for name in names]
        found = [
            _in_block(scale, *(column[start:stop] for column in values))
            for scale, start, stop in zip(scales, bounds, bounds[1:], strict=False)
        ]
        table = pd.DataFrame(np.concatenate([np.empty((0, 6)), *found]), columns=list(columns[1:]))
        tables.append(table.assign(eye=pd.array([eye] * len(table), dtype="str")))
    return pd.concat(tables).sort_values("start_ms", kind="stable", ignore_index=True)


def _in_block(scale: Floats, time_ms: Floats, x_px: Floats, y_px: Floats, pupil: Floats) -> Floats:
    period_ms = usual_period_ms(time_ms)
    if not 0 < period_ms < SHORTEST_MS or len(time_ms) * period_ms < SHORTEST_MS:
        return np.empty((0, 6))
    x_deg, y_deg = x_px / scale[0], y_px / scale[1]
    reach = max(1, round(_SMOOTHING_MS / period_ms))
    speed_deg_s = np.hypot(_slope(x_deg, reach), _slope(y_deg, reach)) * 1000 / period_ms
    lost = np.isnan(x_deg + y_deg) | (np.diff(time_ms, prepend=time_ms[0]) > 2.5 * period_ms)
    if np.isnan(speed_deg_s).all():
        return np.empty((0, 6))
    threshold = max(THRESHOLD_DEG_S, _NOISE_FACTOR * float(np.nanmedian(speed_deg_s)))
    still = (speed_deg_s < threshold) & ~lost
    starts, stops = true_runs(still).T
    # A burst of noise that leaves the eye where it was does not end a fixation.
    before, after, n_lost = stops[:-1] - 1, starts[1:], np.cumsum(lost)
    moved_deg = np.hypot(x_deg[after] - x_deg[before], y_deg[after] - y_deg[before])
    brief = time_ms[after] - time_ms[before] <= _MERGE_MS
    merged = np.flatnonzero(brief & (moved_deg < _MERGE_DEG) & (n_lost[after] == n_lost[before]))
    starts, stops = np.delete(starts, merged + 1), np.delete(stops, merged)
    duration_ms = time_ms[stops - 1] - time_ms[starts] + period_ms
    long = duration_ms >= SHORTEST_MS
    starts, stops = starts[long], stops[long]
    means = [_means(values, starts, stops).round(1) for values in (x_px, y_px, pupil)]
    return np.column_stack([time_ms[starts], time_ms[stops - 1], duration_ms[long], *means])


def _slope(values: Floats, reach: int) -> Floats:
    """Return the least-squares slope over ``reach`` samples on either side."""
    weights = np.arange(-reach, reach + 1.0)
    return np.correlate(np.pad(values, reach, mode="edge"), weights / (weights @ weights))


def _means(values: Floats, starts: NDArray[np.int64], stops: NDArray[np.int64]) -> Floats:
    sums, counts = (
        np.append(0, np.cumsum(each)) for each in (np.nan_to_num(values), ~np.isnan(values))
    )
    n = counts[stops] - counts[starts]
    means: Floats = (sums[stops] - sums[starts]) / np.where(n > 0, n, np.nan)
    return means
