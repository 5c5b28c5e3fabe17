"""Decoding the samples of an EDF, and leaving out those that cannot be trusted."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from eyespy.recordings.assembly import Columns, Growing, mark_missing
from eyespy.recordings.edf import format as edf
from eyespy.recordings.edf.scan import SampleFields

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int64]
RESOLUTION = ("x_px_per_deg", "y_px_per_deg")
_PIECE = 1 << 15


def gather(data: Bytes, at: Offsets, dtype: Any) -> NDArray[Any]:
    """Return the values of one type that start at the offsets ``at``."""
    size = np.dtype(dtype).itemsize
    if not size or not len(at):
        return np.zeros(len(at), dtype)
    # Indexing opaque items copies each in one go, where rows of bytes would go byte by byte.
    items: NDArray[Any] = sliding_window_view(data, size).view(f"V{size}")[:, 0][at].view(dtype)
    return items


def locate(data: Bytes, layout: SampleFields, runs: list[int]) -> Offsets:
    """Return the offset of every sample, by stepping through all the runs side by side."""
    at, end = np.array(runs, np.int64).reshape(-1, 2).T
    size = 3 + edf.sample_dtype(*layout).itemsize
    step = np.where(np.arange(256) << 8 & edf.FULL_TIME, size + 3, size)
    starts = []
    while len(at):
        starts.append(at)
        at = at + step[data[at]]
        going = at < end
        at, end = at[going], end[going]
    return np.sort(np.concatenate(starts))


def decode(data: Bytes, layout: SampleFields, at: Offsets, extras: bool) -> Columns:
    """Return the samples at ``at``, unscaled. ``stamp`` is a time or, if short, a step."""
    flags = gather(data, at, ">u2").astype(np.uint16)
    full = flags & edf.FULL_TIME != 0
    stamp = data[at + 2].astype(float)
    stamp[full] = gather(data, at[full] + 2, ">u4")
    rows = gather(data, at + np.where(full, 6, 3), edf.sample_dtype(*layout))
    columns: Columns = {"at": at, "flags": flags, "stamp": stamp}
    has_gaze = layout.flags & edf.GAZE
    for name in rows.dtype.names or ():
        is_position = name.endswith(("_px", "_href", "_raw", "_px_per_deg"))
        usual = name.endswith(("_px", "_pupil", "_px_per_deg")) or (is_position and not has_gaze)
        if extras or usual:
            only_averaged = name in RESOLUTION and not extras
            values = columns[name] = rows[name].astype(np.float32 if only_averaged else float)
            if is_position or name.endswith("_pupil"):
                values[values == (edf.MISSING if is_position else 0)] = np.nan
    for eye in edf.EYE_FLAGS:
        if f"{eye}_x_href" in columns:
            mark_missing(columns, f"{eye}_x_href", edf.MISSING_HREF)
    if layout.head_words == 4 and (remote := rows["head_type"] == edf.REMOTE_TARGET).any():
        for word, (name, divisor) in enumerate(
            {"target_x": 1, "target_y": 1, "target_distance_mm": edf.SCALE}.items()
        ):
            values = rows[f"head_{word}"]
            columns[name] = np.where(remote & (values != edf.MISSING), values / divisor, np.nan)
    return columns


def read_samples(data: Bytes, runs: dict[SampleFields, list[int]], extras: bool) -> Columns:
    """Return the samples of every layout in the order of the file, with ``time_ms``."""
    located = {layout: locate(data, layout, spans) for layout, spans in runs.items() if spans}
    if not located:
        return {
            "at": np.empty(0, np.int64),
            "flags": np.empty(0, np.uint16),
            "time_ms": np.empty(0),
        }
    decoded = Growing(sum(map(len, located.values())))
    for layout, at in located.items():
        for start in range(0, len(at), _PIECE):
            decoded.append(decode(data, layout, at[start : start + _PIECE], extras))
    columns, is_mixed = decoded.columns(), len(located) > 1
    del decoded, located, at
    if is_mixed:
        order = np.argsort(columns["at"], kind="stable")
        columns = {name: columns.pop(name)[order] for name in list(columns)}
    stamp, flags = columns.pop("stamp"), columns["flags"]
    full = np.flatnonzero(flags & edf.FULL_TIME)
    # Turn each full time into the step from the sample before it, so that one sum gives all.
    if len(full):
        last_of_group = np.add.reduceat(stamp, full)
        stamp[: full[0]] = 0
        stamp[full[1:]] -= last_of_group[:-1]
    columns["time_ms"] = np.cumsum(stamp, out=stamp)
    stamp[flags & edf.HALF_MS != 0] += 0.5
    return columns


def trusted(
    samples: Columns, edges: Offsets, period_ms_at: Callable[[Offsets], NDArray[np.float64]]
) -> NDArray[np.bool_]:
    """Tell which samples have a time that can be trusted.

    Most samples store only the step from the one before, and about every tenth the full time.
    Where the steps do not add up to the next full time, bytes were lost or changed somewhere in
    that group. ``edges`` are the offsets at which blocks start and damage ends; ``period_ms_at``
    gives the sampling period that the blocks declare at any offsets.
    """
    time_ms, full = samples["time_ms"], samples["flags"] & edf.FULL_TIME != 0
    if not len(time_ms):
        return np.empty(0, bool)
    fresh = np.zeros(len(time_ms) + 1, bool)
    fresh[[0, -1]] = fresh[np.searchsorted(samples["at"], edges)] = True
    some = np.arange(1, len(time_ms), len(time_ms) // 999 | 1)
    usual_ms = np.quantile(time_ms[some] - time_ms[some - 1], 0.75) if len(some) else 0
    odd = np.zeros(len(time_ms), bool)
    for start in range(1, len(time_ms), _PIECE):
        step_ms = np.diff(time_ms[start - 1 : start + _PIECE])
        unusual = np.flatnonzero((step_ms <= 0) | (step_ms > 1.5 * usual_ms))
        step_ms, period_ms = step_ms[unusual], period_ms_at(samples["at"][start + unusual])
        # Some 2000 Hz files may lack the half-millisecond flag, so there a time can come twice.
        explained = np.where(step_ms == 0, ~(period_ms >= 1), step_ms <= 1.5 * period_ms)
        odd[start + unusual] = (step_ms < 0) | ~explained
    odd &= ~fresh[:-1]
    firsts = np.flatnonzero(full | fresh[:-1])
    nexts = np.append(firsts[1:], len(time_ms))
    is_last = fresh[nexts]
    # Nothing checks the last group before an edge, so its own steps must be regular.
    inner_odd = np.logical_or.reduceat(odd & ~full, firsts)
    bad = ~full[firsts] | np.where(is_last, inner_odd | odd[firsts], np.append(odd, False)[nexts])
    return np.repeat(~bad, nexts - firsts)
