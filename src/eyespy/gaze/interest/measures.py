"""The measures of each area in each trial, by the rules of SR Research's Data Viewer.

"Later" means a higher area id. A run is a series of consecutive fixations in one area, and a
fixation outside every area ends it. A fixation counts in every area that holds it.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyespy.common.schemas import DTYPES
from eyespy.gaze.interest.hits import (
    Indices,
    Numbers,
    Placed,
    assign_areas,
    numbers,
    require_columns,
)
from eyespy.sessions.columns import AREA_MEASURES

_ZERO_IF_UNSEEN = ("n_fixations", "dwell_ms", "n_runs", "dwell_share")


def area_measures(
    fixations: pd.DataFrame, areas: pd.DataFrame, trials: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Return a row for each trial and area, fixated or not, with the columns of areas.csv.

    ``fixations`` has one eye's trial_ms, duration_ms, x_px and y_px. Those of participant, session,
    task, trial, stimulus and period that it has name the trial. ``areas`` has left_px, top_px,
    right_px and bottom_px, and may have area_id, area, shape, points, start_ms and end_ms. Its own
    naming columns say where each area holds: with only ``stimulus``, wherever that was shown.
    ``trials`` lists the trials to measure, so that those without a fixation get rows too.
    """
    require_columns(fixations, "fixations", "duration_ms")
    placed = Placed.of(fixations, areas, trials)
    # An area that moves has several rows. The areas of all trials are numbered in one series, so
    # nothing in an earlier trial is ever later, and nothing in a later trial earlier.
    at, ids = placed.areas["at"].to_numpy(), numbers(placed.areas, "area_id")
    opens = _changes(at, ids)
    point, row, start_ms, length_ms = placed.hits()
    area = (opens.cumsum() - 1)[row]
    order = np.lexsort([start_ms, point, area])
    first = np.flatnonzero(_changes(area[order], point[order]))
    length_ms, hit = np.add.reduceat(length_ms[order], first), order[first]
    left_px = numbers(placed.areas, "left_px")[row[hit]]
    seen, found = _measure(placed.gaze, point[hit], area[hit], start_ms[hit], length_ms, left_px)

    at, ids = at[opens], ids[opens]
    columns = {}
    for name, values in found.items():
        columns[name] = np.full(len(at), 0.0 if name in _ZERO_IF_UNSEEN else np.nan)
        columns[name][seen] = values
    on_first_pass = columns["progressive"] == 1
    first_ms = np.where(on_first_pass, columns["first_fixation_ms"], np.nan)
    follows = on_first_pass & (np.diff(ids, append=np.nan) == 1) & (np.diff(at, append=-1) == 0)
    columns |= {
        "skipped": ~on_first_pass,
        "spillover_ms": np.where(follows, np.roll(first_ms, -1), np.nan),
        "gaze_duration_ms": np.where(on_first_pass, columns["first_run_ms"], np.nan),
        "single_fixation_ms": np.where(columns["first_run_fixations"] == 1, first_ms, np.nan),
        "only_fixation_ms": np.where(columns["n_fixations"] == 1, first_ms, np.nan),
    }
    typed = {
        name: _typed(columns[name], DTYPES[column.kind]) for name, column in AREA_MEASURES.items()
    }
    named = placed.areas.filter(["area_id", "area", "text"]).rename(columns={"text": "area_text"})
    heads = placed.trials.iloc[at], named[opens]
    parts = [*(head.reset_index(drop=True) for head in heads), pd.DataFrame(typed, copy=False)]
    return pd.concat(parts, axis=1)


def _typed(values: Numbers, dtype: str) -> Numbers | pd.api.extensions.ExtensionArray:
    """pandas' own conversions check every value, which takes longer than the measures."""
    if dtype == "float64":
        return values.round(6)
    missing = np.isnan(values)
    if dtype == "boolean":
        return pd.arrays.BooleanArray(values == 1, missing)
    return pd.arrays.IntegerArray(np.where(missing, 0, values).astype(np.int64), missing)


def _changes(*columns: Indices | Numbers) -> NDArray[np.bool_]:
    """Mark the first row, and each that differs from the one before."""
    return np.asarray(np.any([np.diff(each, prepend=np.nan) != 0 for each in columns], axis=0))


def _measure(
    gaze: pd.DataFrame,
    point: Indices,
    area: Indices,
    start_ms: Numbers,
    length_ms: Numbers,
    left_px: Numbers,
) -> tuple[Indices, dict[str, NDArray[np.generic]]]:
    """Return the fixated areas and their measures, from hits in the order of area and time."""
    at, x_px = gaze["at"].to_numpy(), numbers(gaze, "x_px")
    duration_ms = numbers(gaze, "duration_ms", 0)
    # One more place at the end stands for "no fixation", before the first and after the last.
    latest, earliest = np.full(len(at) + 1, -1), np.full(len(at) + 1, np.iinfo(np.intp).max)
    np.maximum.at(latest, point, area)
    np.minimum.at(earliest, point, area)

    opens_area, opens_run = _changes(area), _changes(area, point - np.arange(len(point)))
    first, runs = np.flatnonzero(opens_area), np.flatnonzero(opens_run)
    owner, seen, entry = opens_area.cumsum() - 1, area[first], point[first]

    def total(values: NDArray[np.generic]) -> Numbers:
        return np.asarray(np.bincount(owner, values.astype(float), len(seen)), float)

    run_ms, run_ends = np.add.reduceat(length_ms, runs), np.append(runs, len(point))[1:]
    first_run, n_runs = runs.searchsorted(first), total(opens_run).astype(np.intp)
    second_run = np.minimum(first_run + 1, len(runs) - 1)
    last_of_first_run = run_ends[first_run] - 1
    trial_start, trial_end = (at.searchsorted(at[entry], side) for side in ("left", "right"))
    progressive = np.append(-1, np.maximum.accumulate(latest))[entry] < seen
    passed = _first_later(latest, entry + 1, trial_end, seen)
    before_passing = point < passed[owner]
    inside_ms = np.append(0, np.where(latest[:-1] >= 0, duration_ms, 0).cumsum())
    goes_back = (earliest[point + 1] < area) & np.roll(opens_run, -1)
    trial_ms = np.bincount(at, duration_ms)[at[entry]]
    return seen, {
        "n_fixations": np.diff(first, append=len(point)),
        "dwell_ms": total(length_ms),
        "dwell_share": total(length_ms) / np.where(trial_ms > 0, trial_ms, np.nan),
        "n_runs": n_runs,
        "first_entry_ms": start_ms[first],
        "first_exit_ms": (start_ms + length_ms)[last_of_first_run],
        "first_fixation_ms": length_ms[first],
        "first_fixation_index": entry - trial_start + 1,
        "first_run_ms": run_ms[first_run],
        "first_run_fixations": last_of_first_run - first + 1,
        "second_run_ms": np.where(n_runs > 1, run_ms[second_run], np.nan),
        "last_run_ms": run_ms[first_run + n_runs - 1],
        "go_past_ms": inside_ms[passed] - inside_ms[entry + 1] + length_ms[first],
        "selective_go_past_ms": total(length_ms * before_passing),
        "progressive": progressive,
        "regressions_in": total(opens_run & (latest[point - 1] > area)),
        "regressions_out": total(goes_back & before_passing) * progressive,
        "regressions_out_full": total(goes_back),
        "landing_px": x_px[entry] - left_px[first],
        "launch_px": np.where(entry > trial_start, left_px[first] - x_px[entry - 1], np.nan),
    }


def _first_later(latest: Indices, start: Indices, stop: Indices, area: Indices) -> Indices:
    """Return the first position from each ``start`` with a later area, or else its ``stop``."""
    # maxima[k] is the latest area among 2**k fixations. Jump over the longest blocks first.
    maxima = [latest]
    while (width := 2 ** (len(maxima) - 1)) < (stop - start).max(initial=0):
        maxima.append(np.maximum(maxima[-1], np.pad(maxima[-1][width:], (0, width))))
    for k, block in reversed(list(enumerate(maxima))):
        start = np.minimum(start + (block[start] <= area) * 2**k, stop)
    return start


def area_transitions(fixations: pd.DataFrame, areas: pd.DataFrame) -> pd.DataFrame:
    """Count, in each trial, the moves from a fixation in one area to the next in another.

    A fixation outside every area comes between no pair: a move through it is not counted.
    """
    placed = Placed.of(fixations, areas)
    looks = assign_areas(fixations, areas)[["area_id", "area"]]
    looks = looks.iloc[placed.gaze.index].reset_index(drop=True)
    at = placed.gaze["at"].to_numpy()
    moves = looks.add_prefix("from_").join(looks.shift(-1).add_prefix("to_")).assign(at=at)
    moved = (moves["from_area_id"] != moves["to_area_id"]).fillna(False)
    moves = moves[moved & (np.diff(at, append=-1) == 0)]
    counts = moves.groupby(["at", *moves.columns[:-1]], dropna=False).size()
    table = counts.rename("n_transitions").reset_index()
    return placed.trials.iloc[table.pop("at")].reset_index(drop=True).join(table)
