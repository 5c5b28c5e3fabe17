"""Interest areas, from shapes, a mask or a map, and the gaze that falls in them."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyespy.common.errors import InputError
from eyespy.gaze.criteria import Criterion
from eyespy.gaze.interest.hits import in_polygon
from eyespy.gaze.maps import HeatMap, Indices, Kernel, Points
from eyespy.gaze.selection import AbsentValue, Selector

Mask = NDArray[np.bool_]
COLUMNS = (
    "area",
    "n_trials",
    "n_trials_entered",
    "n_fixations",
    "dwell_ms",
    "fixation_share",
    "dwell_share",
    "fixations_per_trial",
    "dwell_per_trial_ms",
)


@dataclass(frozen=True)
class Area:
    """The true pixels of ``mask``, whose corner lies at ``left_px``, ``top_px`` on the screen.

    With no ``stimulus`` it holds for all. ``tests`` limit it further, as to one trial. Areas
    that share a name count as one.
    """

    name: str
    mask: Mask
    left_px: int = 0
    top_px: int = 0
    stimulus: str | None = None
    tests: tuple[Criterion, ...] = ()

    def holds(self, points: Points) -> Mask:
        row, column = points.y_px - self.top_px, points.x_px - self.left_px
        height, width = self.mask.shape
        inside: Mask = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        inside[inside] = self.mask[row[inside], column[inside]]
        return inside


def shape_area(
    name: str, shape: str, corners_px: NDArray[np.float64], kernel: Kernel, stimulus: str | None
) -> Area:
    """Return the screen's pixels whose centres lie in a rectangle, an ellipse or a polygon.

    ``corners_px`` has an x and a y in each row: a polygon's corners, or two corners of the box.
    """
    low, high = corners_px.min(axis=0), corners_px.max(axis=0)
    (left, top), (right, bottom) = np.ceil([low - 0.5, high - 0.5]).clip(0, kernel.screen_px)
    x, y = np.arange(left, right) + 0.5, np.arange(top, bottom)[:, None] + 0.5
    mask = np.full((len(y), len(x)), shape == "rectangle")
    if shape == "ellipse" and mask.size:
        centre, radius = (low + high) / 2, (high - low) / 2
        mask = np.hypot((x - centre[0]) / radius[0], (y - centre[1]) / radius[1]) <= 1
    elif shape == "polygon":
        mask = in_polygon(corners_px, x, y)
    return Area(name, mask, int(left), int(top), stimulus)


def regions(mask: Mask, stimulus: str | None = None) -> list[Area]:
    """Return a mask's separate regions as area-1, area-2..., after any stimulus, from the top."""
    from scipy import ndimage

    labels, _ = ndimage.label(mask, np.ones((3, 3)))
    prefix = "area" if stimulus is None else f"{stimulus} area"
    return [
        Area(f"{prefix}-{number}", labels[box] == number, box[1].start, box[0].start, stimulus)
        for number, box in enumerate(ndimage.find_objects(labels), 1)
    ]


def areas_from_map(heat: HeatMap, threshold: float, stimulus: str | None = None) -> list[Area]:
    """Return the regions where the map reaches ``threshold``, a share of its peak."""
    return regions((heat.values >= threshold) & (heat.values > 0), stimulus)


def areas_table(areas: Sequence[Area]) -> pd.DataFrame:
    """Return each area's name, stimulus, size and box."""
    rows = [
        (a.name, a.stimulus, int(a.mask.sum()), a.left_px, a.top_px, *a.mask.shape[::-1])
        for a in areas
    ]
    names = ["area", "stimulus", "area_px", "left_px", "top_px", "width_px", "height_px"]
    return pd.DataFrame(rows, columns=names)


class Showing:
    """Tells in which rows of a table, of fixations or of trials, an area was on the screen."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._table, self._selector = table, Selector(table)
        names = table.reindex(columns=["stimulus"])["stimulus"].astype("str")
        self.stimuli = np.asarray(names.to_numpy(object, na_value=None))
        self._passing = functools.cache(self._rows_passing)

    def of(self, area: Area, rows: Indices) -> Mask:
        shown: Mask = (
            np.full(len(rows), True)
            if area.stimulus is None
            else self.stimuli[rows] == area.stimulus
        )
        return shown & np.isin(rows, self._passing(area.tests)) if area.tests else shown

    def _rows_passing(self, tests: tuple[Criterion, ...]) -> Indices:
        if absent := [test.column for test in tests if test.column not in self._table]:
            raise InputError(
                f"The areas differ by {absent[0]}, and the gaze has no such column. Add it to the "
                "fixations, or remove it from the areas."
            )
        try:
            return self._selector.rows(tests)
        except AbsentValue:
            return np.empty(0, np.intp)


def dwell(fixations: pd.DataFrame, areas: Sequence[Area], kernel: Kernel) -> pd.DataFrame:
    """Return the ``COLUMNS`` for each name of an area."""
    showing, rows = Showing(fixations), np.arange(len(fixations))
    shown = [showing.of(area, rows) for area in areas]
    return pd.DataFrame(dwell_rows(Points.of(fixations, kernel), areas, shown), columns=COLUMNS)


def dwell_rows(
    points: Points, areas: Sequence[Area], shown: Sequence[Mask], n_trials: Mapping[str, int] = {}
) -> list[tuple[object, ...]]:
    """Return ``dwell``'s rows. Shares and means are over the fixations with the area ``shown``.

    ``n_trials`` counts, for an area's name, the trials that had it, with or without a fixation.
    """
    found: dict[str, tuple[Mask, Mask]] = {}
    nowhere = np.zeros(len(points), bool)
    for area, own in zip(areas, shown, strict=True):
        could, did = found.get(area.name, (nowhere, nowhere))
        found[area.name] = could | own, did | (own & area.holds(points))
    rows: list[tuple[object, ...]] = []
    for name, (could, did) in found.items():
        every, inside = points[could.nonzero()[0]], points[did.nonzero()[0]]
        if not (n := max(every.n_trials, n_trials.get(name, 0))):
            continue
        total_ms = every.duration_ms.sum(dtype=float) or np.nan
        dwell_ms = inside.duration_ms.sum(dtype=float) if total_ms > 0 or not len(every) else np.nan
        counts = n, inside.n_trials, len(inside), dwell_ms
        shares = len(inside) / (len(every) or np.nan), dwell_ms / total_ms
        rows.append((name, *counts, *shares, len(inside) / n, dwell_ms / n))
    return rows
