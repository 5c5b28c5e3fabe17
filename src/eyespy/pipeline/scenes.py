"""What each trial showed, from the tables of screens and areas."""

import functools
import itertools
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from eyespy.common.files import digest
from eyespy.gaze.interest.hits import numbers
from eyespy.pipeline.steps import StudyTables
from eyespy.report.scene import Layer, Outline, Scene
from eyespy.sessions.columns import SESSION
from eyespy.sessions.shape import AREAS, SCREENS
from eyespy.sessions.trial_key import TRIAL

Row = dict[Any, Any]


class _ByTrial:
    def __init__(self, table: pd.DataFrame) -> None:
        self._sessions = table.groupby(SESSION).indices if len(table) else {}
        self._trials = numbers(table, "trial")
        own = table.filter([*SCREENS, *AREAS.keys() - SCREENS.keys()])
        self._table = pa.Table.from_pandas(own, preserve_index=False).combine_chunks()

    def of(self, key: tuple[Any, ...]) -> list[Row]:
        if (rows := self._sessions.get(key[:-1])) is None:
            return []
        return list(self._table.take(rows[self._trials[rows] == key[-1]]).to_pylist())


class Scenes:
    """A trial's scene is the screen that stood longest between its onset and its end."""

    def __init__(self, sessions: StudyTables) -> None:
        self._root, self._screen_px = sessions.study.root, sessions.kernel.screen_px
        self._grey = sessions.settings.stimuli.background_grey
        read = functools.partial(sessions.table, coded=True)
        self._trials = _ByTrial(read("trials", [*TRIAL, "image", "start_ms", "end_ms"]))
        self._screens = _ByTrial(read("screens"))
        self._own_pictures = sessions.rig is not None
        self._only_ink_differs = self._own_pictures and not sessions.settings.task
        areas = read("area_shapes")
        # The one area that eyespy gives a picture of its own is only that picture's box.
        self.has_areas = len(areas) > 0 and (not sessions.rig or areas.duplicated(TRIAL).any())
        self._areas = _ByTrial(areas if self.has_areas else areas[:0])
        self._digest = functools.cache(digest)

    def of_trial(self, key: tuple[Any, ...]) -> Scene:
        """``key`` holds the values of ``TRIAL``. A picture whose file is gone is left out."""
        (trial,) = self._trials.of(key)
        screens = self._screens.of(key)
        if not any(row["image"] for row in screens) and trial["image"]:
            screens.append({"image": trial["image"]})
        length_ms = math.inf
        if trial["start_ms"] is not None and trial["end_ms"] is not None:
            length_ms = trial["end_ms"] - trial["start_ms"]
        moment_ms = longest_screen_ms(screens, length_ms)
        standing = (row for row in screens if _stands(row, moment_ms))
        layers = tuple(filter(None, map(self._layer, standing)))
        areas = self._areas.of(key)
        areas = [row for row in areas if _stands(row, moment_ms)] or areas
        outlines = tuple(map(_outline, areas))
        return Scene(self._screen_px, self._grey, layers, outlines, grey_ink=self._own_pictures)

    def typical_of(self, rows: pd.DataFrame) -> Scene:
        """Return the scene of the first of these trials or fixations in their usual condition."""
        usual = rows["condition"].mode()
        first = rows[rows["condition"] == usual.iloc[0]] if len(usual) else rows
        return self.of_trial(tuple(first[TRIAL].iloc[0]))

    def shared_by(self, rows: pd.DataFrame) -> Scene | None:
        """Return the scene behind these trials or fixations, or None if their pictures differ.

        The [[conditions]] of a stimulus differ in ink alone, so they count as one picture.
        """
        if self._only_ink_differs:
            return self.typical_of(rows) if rows["stimulus"].nunique() == 1 else None
        keys = rows[TRIAL].drop_duplicates().itertuples(index=False, name=None)
        first = self.of_trial(next(keys))
        for key in keys:
            if (other := self.of_trial(key)).layers != first.layers:
                return None
            if other.outlines != first.outlines:
                first = replace(first, outlines=())
        return first

    def _layer(self, row: Row) -> Layer | None:
        if not row["image"]:
            return Layer(colour=row["colour"])
        path: Path = self._root / row["image"]
        if not path.is_file():
            return None
        corner_px, size_px = _pair(row, "left_px", "top_px"), _pair(row, "width_px", "height_px")
        return Layer(path, self._digest(path), corner_px=corner_px, size_px=size_px)


def longest_screen_ms(screens: list[Row], length_ms: float) -> float:
    """Return the middle of the longest time in the trial with pictures and without a change."""
    times_ms = {row.get(edge) or 0 for row in screens for edge in ("start_ms", "end_ms")}
    # A trial of unknown length ends just after its last change.
    last_ms = length_ms if math.isfinite(length_ms) else max(times_ms, default=0) + 1
    changes_ms = sorted({0, last_ms, *(ms for ms in times_ms if 0 < ms < last_ms)})

    def worth(span_ms: tuple[float, float]) -> tuple[bool, float]:
        standing = [row for row in screens if _stands(row, span_ms[0])]
        return bool(standing and standing[-1]["image"]), span_ms[1] - span_ms[0]

    return sum(max(itertools.pairwise(changes_ms), key=worth, default=(0, 0))) / 2


def _stands(row: Row, moment_ms: float) -> bool:
    start_ms, end_ms = row.get("start_ms"), row.get("end_ms")
    return (start_ms is None or start_ms <= moment_ms) and (end_ms is None or moment_ms < end_ms)


def _pair(row: Row, first: str, second: str) -> tuple[int, int] | None:
    if row.get(first) is None or row.get(second) is None:
        return None
    return round(row[first]), round(row[second])


def _outline(area: Row) -> Outline:
    corners = [(area["left_px"], area["top_px"]), (area["right_px"], area["bottom_px"])]
    if area["shape"] == "polygon":
        corners = [point.split(",") for point in area["points"].split()]
    corners_px = tuple((float(x), float(y)) for x, y in corners)
    return Outline(area["shape"], corners_px, area["text"] or area["area"] or "")
