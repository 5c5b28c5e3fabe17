"""Which areas hold each fixation or sample, and for how long."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyespy.common.errors import InputError

Numbers = NDArray[np.float64]
Indices = NDArray[np.intp]
BOX = ("left_px", "top_px", "right_px", "bottom_px")
_OF_AREA = (*BOX, "area_id", "area", "text", "shape", "points", "start_ms", "end_ms")
_OF_TRIAL = ("participant", "session", "task", "trial", "stimulus", "period")


def numbers(table: pd.DataFrame, name: str, missing: float = np.nan) -> Numbers:
    """Return a column as floats, with ``missing`` for an empty cell or an absent column."""
    if name not in table:
        return np.full(len(table), missing, float)
    return np.asarray(table[name].to_numpy(float, na_value=missing))


def require_columns(table: pd.DataFrame, what: str, *names: str) -> None:
    if absent := [name for name in names if name not in table]:
        raise InputError(
            f"The {what} have no column {', '.join(absent)}; theirs are "
            f"{', '.join(map(str, table.columns))}. Add or rename the column."
        )


@dataclass(frozen=True)
class Placed:
    """Gaze and areas, each sorted by ``at``: the row of its trial in ``trials``.

    Within a trial, gaze is in time order and areas are in the order of their ids.
    """

    trials: pd.DataFrame
    gaze: pd.DataFrame
    areas: pd.DataFrame

    @classmethod
    def of(
        cls, gaze: pd.DataFrame, areas: pd.DataFrame, trials: pd.DataFrame | None = None
    ) -> Self:
        """Give each trial the areas that agree with it in the naming columns that both have."""
        require_columns(gaze, "fixations", "trial_ms", "x_px", "y_px")
        require_columns(areas, "areas", *BOX)
        key = [name for name in _OF_TRIAL if name in gaze and (trials is None or name in trials)]
        if not key:
            raise InputError("The fixations have no column trial or stimulus. Add one.")
        named = gaze[key] if trials is None else trials.filter(_OF_TRIAL)
        if trials is None:
            at = named.groupby(key, sort=False, dropna=False).ngroup().to_numpy()
            trials = named.iloc[np.unique(at, return_index=True)[1]].reset_index(drop=True)
        else:
            trials = named.drop_duplicates(key, ignore_index=True)
            found = gaze[key].merge(trials[key].reset_index(names="at"), "left", on=key)
            at = found["at"].fillna(-1).to_numpy(np.intp)
        order = np.lexsort([numbers(gaze, "trial_ms"), at])
        order = order[at[order] >= 0]
        gaze = gaze.filter(["trial_ms", "duration_ms", "x_px", "y_px"]).set_axis(range(len(gaze)))
        shared = [name for name in trials if name in areas]
        areas = areas.filter([*shared, *_OF_AREA])
        shown = trials[shared].reset_index(names="at")
        areas = shown.merge(areas, on=shared) if shared else shown.merge(areas, "cross")
        if "area_id" not in areas:
            areas["area_id"] = areas.groupby("at").cumcount() + 1
        areas = areas.iloc[np.lexsort([numbers(areas, "area_id"), areas["at"]])]
        return cls(trials, gaze.assign(at=at).iloc[order], areas.reset_index(drop=True))

    def hits(self) -> tuple[Indices, Indices, Numbers, Numbers]:
        """Return positions in ``gaze`` and ``areas`` that meet, and the start and length of that.

        A box holds its left and top edges, and not the other two. A timed area holds only the part
        of a fixation during which it was there. Gaze without ``duration_ms`` is instants.
        """
        x_px, y_px = numbers(self.gaze, "x_px"), numbers(self.gaze, "y_px")
        point, row = self._in_boxes(x_px, y_px)
        start_ms = numbers(self.gaze, "trial_ms")[point]
        length_ms = numbers(self.gaze, "duration_ms", 0)[point]
        comes_ms = numbers(self.areas, "start_ms", -np.inf)[row]
        goes_ms = numbers(self.areas, "end_ms", np.inf)[row]
        inside = (start_ms < goes_ms) & ((start_ms + length_ms > comes_ms) | (start_ms == comes_ms))
        length_ms -= (comes_ms - start_ms).clip(0) + (start_ms + length_ms - goes_ms).clip(0)
        inside &= _in_outlines(self.areas, row, x_px[point], y_px[point])
        start_ms = np.maximum(start_ms, comes_ms)
        return point[inside], row[inside], start_ms[inside], length_ms[inside]

    def _in_boxes(self, x_px: Numbers, y_px: Numbers) -> tuple[Indices, Indices]:
        """Try every trial's first area at once, then every trial's second, and so on."""
        left, top, right, bottom = (numbers(self.areas, side) for side in BOX)
        at = self.gaze["at"].to_numpy()
        edges = self.areas["at"].to_numpy().searchsorted(np.arange(len(self.trials) + 1))
        counts = np.diff(edges)[at]
        # With the fullest trials first, the points that have one more area to try are a slice.
        order = np.argsort(-counts, kind="stable")
        first, x_px, y_px = edges[at[order]], x_px[order], y_px[order]
        points, rows = [order[:0]], [order[:0]]
        for slot, n in enumerate((-counts[order]).searchsorted(-np.arange(counts.max(initial=0)))):
            row = first[:n] + slot
            near = np.flatnonzero((left[row] <= x_px[:n]) & (x_px[:n] < right[row]))
            near = near[(top[row[near]] <= y_px[near]) & (y_px[near] < bottom[row[near]])]
            points.append(order[near])
            rows.append(row[near])
        return np.concatenate(points), np.concatenate(rows)


def _in_outlines(
    areas: pd.DataFrame, row: Indices, x_px: Numbers, y_px: Numbers
) -> NDArray[np.bool_]:
    """Tell whether points that lie in the boxes of these rows also lie in their shapes."""
    inside = np.ones(len(row), bool)
    if "shape" not in areas:
        return inside
    oval = np.flatnonzero((areas["shape"] == "ellipse").to_numpy(bool)[row])
    left, top, right, bottom = (numbers(areas, side)[row[oval]] for side in BOX)
    across = (2 * x_px[oval] - left - right) / (right - left)
    down = (2 * y_px[oval] - top - bottom) / (bottom - top)
    inside[oval] = np.hypot(across, down) <= 1
    angular = np.flatnonzero((areas["shape"] == "polygon").to_numpy(bool)[row])
    if len(angular):
        outlines = areas["points"].iloc[row[angular]]
        for points, own in outlines.groupby(outlines.to_numpy()).indices.items():
            corners_px = np.array([point.split(",") for point in str(points).split()], float)
            inside[angular[own]] = in_polygon(corners_px, x_px[angular[own]], y_px[angular[own]])
    return inside


def in_polygon(corners_px: Numbers, x_px: Numbers, y_px: Numbers) -> NDArray[np.bool_]:
    """A point is inside if an odd number of edges lie to its right."""
    inside = np.zeros(np.broadcast_shapes(x_px.shape, y_px.shape), bool)
    for (x0, y0), (x1, y1) in zip(corners_px, np.roll(corners_px, 1, axis=0), strict=True):
        if y0 != y1:
            crossing_px = x0 + (y_px - y0) * (x1 - x0) / (y1 - y0)
            inside ^= ((y0 > y_px) != (y1 > y_px)) & (x_px < crossing_px)
    return inside


def assign_areas(fixations: pd.DataFrame, areas: pd.DataFrame) -> pd.DataFrame:
    """Return ``area_id`` and ``area`` for each fixation; both are missing outside every area.

    Of several areas, it is the one that held the fixation longest, and then the smallest.
    ``across`` is how far into it the fixation lies, from 0 at its left edge to 1 at its right.
    The tables are those that ``area_measures`` takes.
    """
    placed = Placed.of(fixations, areas)
    point, row, _, length_ms = placed.hits()
    left, top, right, bottom = (numbers(placed.areas, side)[row] for side in BOX)
    order = np.lexsort([(right - left) * (bottom - top), -length_ms.round(3), point])
    best = order[np.unique(point[order], return_index=True)[1]]
    found = placed.areas.reindex(columns=["area_id", "area"]).iloc[row[best]]
    found = found.astype({"area_id": "Int64", "area": "str"})
    across = (numbers(placed.gaze, "x_px")[point] - left) / (right - left)
    found["across"] = across[best]
    found = found.set_axis(placed.gaze.index[point[best]]).reindex(range(len(fixations)))
    return found.set_axis(fixations.index)
