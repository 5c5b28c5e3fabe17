"""Clean, thinned pupil and position traces of one session, after Kret and Sjak-Shie (2019)."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyespy.sessions.trial_key import TRIAL

STEP_MS = 50
BLINK_MARGIN_MS = 100
_SPEED_LIMIT_MADS = 16
_JITTER, _FASTEST_PER_MS = 0.01, 0.005  # as shares of the pupil's size
SIGNALS = ("pupil", "x_px", "y_px")


def pupil_traces(
    samples: pd.DataFrame,
    trials: pd.DataFrame,
    blinks: pd.DataFrame | None = None,
    baseline_ms: float = 500,
) -> pd.DataFrame:
    """Return each trial's mean pupil, x_px and y_px in 50 ms bins, by time_ms from the stimulus.

    ``trials`` gives the eye, start_ms and end_ms. Blinks, lost samples and jumps in size go, with
    100 ms on each side. Nothing is interpolated: a bin with no sample left has no row.
    """
    time_ms = samples["time_ms"].to_numpy(float)
    order = np.argsort(time_ms, kind="stable")
    time_ms = time_ms[order]
    if "trial" not in trials:
        trials = trials.assign(trial=np.arange(1, len(trials) + 1))
    key = [name for name in TRIAL if name in trials]
    tables = [trials[key][:0].assign(**dict.fromkeys(("time_ms", *SIGNALS), np.float32(0)))]
    for eye, own in trials.dropna(subset=["start_ms", "end_ms"]).groupby("eye"):
        if f"{eye}_pupil" not in samples or len(time_ms) < 2:
            continue
        signals = np.array([samples[f"{eye}_{name}"].to_numpy(float)[order] for name in SIGNALS])
        good = _good_samples(time_ms, signals, str(eye), blinks)
        tables.append(_binned(time_ms[good], signals[:, good], own, key, baseline_ms))
    return pd.concat(tables, ignore_index=True)


def usable_pupil(
    samples: pd.DataFrame, eye: str, blinks: pd.DataFrame | None = None
) -> NDArray[np.float64]:
    """Return the pupil size of samples in time order; NaN in those that ``pupil_traces`` drops."""
    signals = np.array([samples[f"{eye}_{name}"].to_numpy(float) for name in SIGNALS])
    good = _good_samples(samples["time_ms"].to_numpy(float), signals, eye, blinks)
    return np.where(good, signals[0], np.nan)


def _good_samples(
    time_ms: NDArray[np.float64],
    signals: NDArray[np.float64],
    eye: str,
    blinks: pd.DataFrame | None,
) -> NDArray[np.bool_]:
    bad = _bad_samples(time_ms, signals)
    if blinks is not None:
        for start_ms, end_ms in blinks.loc[blinks["eye"] == eye, ["start_ms", "end_ms"]].values:
            bad[time_ms.searchsorted(start_ms) : time_ms.searchsorted(end_ms, "right")] = True
    return ~_near(time_ms, time_ms[bad], BLINK_MARGIN_MS)


def _bad_samples(time_ms: NDArray[np.float64], signals: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark samples that are lost, or whose size changes faster than a pupil can."""
    bad = np.asarray(~(np.isfinite(signals).all(axis=0) & (signals[0] > 0)))
    step_ms = np.diff(time_ms)
    jump = np.abs(np.diff(signals[0]))
    measured = ~bad[1:] & ~bad[:-1] & (step_ms < STEP_MS)
    if measured.any():
        usual = np.median(jump[measured])
        limit = usual + _SPEED_LIMIT_MADS * np.median(np.abs(jump[measured] - usual))
        # In a clean trace that limit is so low that it would cut out the light response.
        possible = np.median(signals[0, ~bad]) * (_JITTER + _FASTEST_PER_MS * step_ms)
        bad[1:] |= measured & (jump > np.maximum(limit, possible))
    return bad


def _near(
    time_ms: NDArray[np.float64], marks_ms: NDArray[np.float64], margin_ms: float
) -> NDArray[np.bool_]:
    following_ms = np.append(marks_ms, np.inf)[marks_ms.searchsorted(time_ms - margin_ms)]
    return following_ms <= time_ms + margin_ms


def _binned(
    time_ms: NDArray[np.float64],
    signals: NDArray[np.float64],
    trials: pd.DataFrame,
    key: list[str],
    baseline_ms: float,
) -> pd.DataFrame:
    start_ms, end_ms = (trials[name].to_numpy(float)[:, None] for name in ("start_ms", "end_ms"))
    bins = np.arange(-(baseline_ms // STEP_MS), round((end_ms - start_ms).max() / STEP_MS) + 1)
    edges = time_ms.searchsorted(np.minimum(start_ms + bins * STEP_MS, end_ms))
    counts = np.diff(edges)
    trial, column = np.nonzero(counts)
    totals = np.pad(signals.cumsum(axis=1), ((0, 0), (1, 0)))
    means = np.diff(totals[:, edges])[:, trial, column] / counts[trial, column]
    values = np.vstack([(bins[column] + 0.5) * STEP_MS, means]).astype(np.float32)
    columns = dict(zip(("time_ms", *SIGNALS), values, strict=True))
    return trials[key].iloc[trial].assign(**columns)
