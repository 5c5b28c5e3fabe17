"""Degrees for a recording's gaze, from the screen if it is known and else from the file."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from eyespy.recordings.assembly import Columns
from eyespy.recordings.model import Recording

if TYPE_CHECKING:
    from eyespy.study.settings.rig import Screen

Floats = NDArray[np.float64]
_HREF_DISTANCE = 15_000
"""HREF positions lie on a plane this many units from the eye."""


def px_per_deg(recording: Recording, n_blocks: int) -> Floats:
    """Return each block's horizontal and vertical resolution, with shape (n_blocks, 2).

    A block's own figure is a mean that gaze far off the screen can inflate tenfold, and a block
    with no END has none. There the tracker's saccade amplitudes give the resolution. NaN means
    that the file has neither.
    """
    blocks = recording.blocks[["x_px_per_deg", "y_px_per_deg"]].reindex(range(n_blocks))
    saccades = recording.saccades[recording.saccades["amplitude_deg"].between(1, 30)]
    moved_px = np.hypot(*(saccades[f"end_{a}_px"] - saccades[f"start_{a}_px"] for a in "xy"))
    implied = (moved_px / saccades["amplitude_deg"]).median()
    blocks = blocks.mask((blocks > 1.5 * implied) | (blocks <= 0))
    return np.array(blocks.fillna(blocks.median()).fillna(implied), float)


def usual_px_per_deg(recording: Recording) -> float:
    """Return one resolution for the whole recording, or NaN."""
    return float(np.median(px_per_deg(recording, max(len(recording.blocks), 1))))


def direction_deg(
    samples: Columns, eye: str, rows: slice, screen: "Screen | None", scale: Floats
) -> tuple[NDArray[np.bool_], Floats, Floats]:
    """Return which samples have a position, and their angles; NaN where those cannot be known."""
    x, y = samples[f"{eye}_x_px"][rows], samples[f"{eye}_y_px"][rows]
    valid = np.isfinite(x + y)
    for unit in ("href", "raw"):
        if f"{eye}_x_{unit}" in samples and not valid.any():
            x, y = samples[f"{eye}_x_{unit}"][rows], samples[f"{eye}_y_{unit}"][rows]
            if unit == "raw":
                return np.isfinite(x + y), x * np.nan, y * np.nan
            angles = np.arctan2(x, _HREF_DISTANCE), np.arctan2(y, np.hypot(_HREF_DISTANCE, x))
            return np.isfinite(x + y), np.degrees(angles[0]), np.degrees(angles[1])
    if screen is None:
        return valid, x / scale[0], y / scale[1]
    # The settings that this imports take longer to load than a small recording takes to read.
    from eyespy.study import geometry

    return valid, *geometry.direction_deg(screen, x, y)
