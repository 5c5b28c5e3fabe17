"""What only a whole ASC can tell: lost gaze, half milliseconds, misplaced lines and gaps."""

import numpy as np
from numpy.typing import NDArray

from eyespy.recordings.asc.samples import UNITS
from eyespy.recordings.assembly import Block, Columns, Rows, mark_missing
from eyespy.recordings.items import EYES

_PIECE = 1 << 16


def mark_lost(samples: Columns) -> set[float]:
    """Put NaN where an eye was lost, and return the numbers that stood for "missing" there.

    ``edf2asc -miss`` writes a number of the user's choice, and the file does not say which.
    """
    stand_ins: set[float] = set()
    for eye in EYES:
        if (pupil := samples.get(f"{eye}_pupil")) is None:
            continue
        closed = np.flatnonzero(pupil <= 0)
        pupil[closed] = np.nan
        for unit in UNITS.values():
            if f"{eye}_x_{unit}" in samples:
                x, y = samples[f"{eye}_x_{unit}"], samples[f"{eye}_y_{unit}"]
                alike = closed[x[closed] == y[closed]]
                values, counts = np.unique(x[alike], return_counts=True)
                # Where the pupil was not recorded at all, x and y also meet by chance.
                chance = len(closed) == len(pupil) and len(values) > 1
                if len(alike) and (not chance or counts.max() > len(alike) / 2):
                    stand_in = float(values[counts.argmax()])
                    stand_ins.add(stand_in)
                    mark_missing(samples, f"{eye}_x_{unit}", stand_in, closed)
    for name in [name for name in samples if name.endswith("x_velocity_deg_s")]:
        for stand_in in stand_ins - {0}:
            mark_missing(samples, name, stand_in)
    return stand_ins


def misplaced(time_ms: NDArray[np.float64], bounds: Rows, blocks: list[Block]) -> Rows:
    """Return the samples whose time fits neither their neighbours nor their block.

    ``bounds`` holds each block's first row, and then the number of rows.
    """
    suspects = np.flatnonzero(time_ms[1:] < time_ms[:-1])
    rows = np.union1d(suspects, suspects + 1)
    rows = rows[(rows > 0) & (rows < len(time_ms) - 1)]
    rows = rows[time_ms[rows - 1] <= time_ms[rows + 1]]
    filled = np.flatnonzero(np.diff(bounds))
    firsts, lasts = bounds[filled], bounds[filled + 1] - 1
    start_ms, end_ms = np.array([(b.start_ms, b.end_ms) for b in blocks]).reshape(-1, 2)[filled].T
    early = firsts[(time_ms[firsts] < start_ms / 2) & (time_ms[lasts] >= start_ms)]
    late = lasts[(time_ms[lasts] > end_ms * 2) & (time_ms[firsts] <= end_ms)]
    return np.unique(np.concatenate([rows, early, late]))


def add_half_ms(time_ms: NDArray[np.float64]) -> None:
    """At 2000 Hz each whole time is printed twice, unless the converter was told otherwise."""
    if len(time_ms) < 2 or (time_ms % 1).any():
        return
    second = np.flatnonzero(time_ms[1:] == time_ms[:-1]) + 1
    starts_on_half = len(second) > 0 and second[0] == 2 and time_ms[1] == time_ms[0] + 1
    time_ms[second] += 0.5
    time_ms[0] += 0.5 * starts_on_half


def gaps(time_ms: NDArray[np.float64], bounds: Rows, period_ms: NDArray[np.float64]) -> Rows:
    """Return the rows after which samples are absent within a block."""
    shortest_ms = np.fmin.reduce(period_ms, initial=np.inf)
    pieces = range(0, len(time_ms), _PIECE)
    long = (
        at + np.flatnonzero(np.diff(time_ms[at : at + _PIECE + 1]) > 1.5 * shortest_ms)
        for at in pieces
    )
    rows = np.concatenate([np.empty(0, np.int64), *long])
    rows = rows[~np.isin(rows + 1, bounds)]
    block = np.searchsorted(bounds[:-1], rows, side="right")
    inside: Rows = rows[time_ms[rows + 1] - time_ms[rows] > 1.5 * period_ms[block]]
    return inside


def spliced(samples: Columns, before_gap: Rows) -> Rows:
    """Return the lines that begin before a gap and end after it, because bytes were deleted.

    Such a line has a value that leaps from the line before it to that of the line after.
    """
    rows: Rows = before_gap[(before_gap > 2) & ~np.isin(before_gap - 1, before_gap)]
    suspect = np.zeros(len(rows), bool)
    for name, values in samples.items():
        if name.endswith(("_px", "_pupil")):
            earlier, before, own, after = (values[rows + shift] for shift in (-2, -1, 0, 1))
            smooth = np.abs(own - after) + np.abs(before - earlier)
            suspect |= np.abs(own - before) > 5 * smooth + 5
    joined: Rows = rows[suspect]
    return joined
