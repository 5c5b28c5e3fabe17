"""When gaze was sampled and how often, also where the file does not say."""

import numpy as np
from numpy.typing import NDArray

from eyespy.recordings.model import Recording


def recorded_spans(recording: Recording) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the blocks' starts and ends; in a file of samples alone, pauses part the blocks."""
    if len(recording.blocks):
        return recording.blocks["start_ms"].to_numpy(), recording.blocks["end_ms"].to_numpy()
    time_ms = recording.samples["time_ms"].to_numpy()
    firsts = np.flatnonzero(np.diff(time_ms, prepend=-np.inf) > 20)
    lasts = np.append(firsts[1:], len(time_ms))[: len(firsts)] - 1
    return time_ms[firsts], time_ms[lasts] + 0.5


def usual_period_ms(time_ms: NDArray[np.float64]) -> float:
    """Return the sampling period that the times show, also where each comes twice."""
    steps = np.diff(time_ms[:10_001])
    if not len(steps):
        return np.nan
    return 0.5 if (steps == 0).mean() > 0.3 else float(np.median(steps)) or np.nan
