"""Maps of selections, made by the functions of ``eyespy heatmap``."""

import base64
import io
import os
import shlex
import tempfile
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from eyespy.browser.explore.cells import Json, menu, records, usual_menus
from eyespy.common.errors import InputError
from eyespy.common.schemas import TEXT
from eyespy.common.table_files import read_table, write_table
from eyespy.gaze.criteria import find_column
from eyespy.gaze.maps import WEIGHTINGS, Points, coarse_maps, map_of_points
from eyespy.gaze.measures import measure_groups
from eyespy.gaze.similarity import similarity_table
from eyespy.pipeline.heatmap.backdrops import Backdrops
from eyespy.pipeline.heatmap.selections import LIFTING, Chosen, Gaze, choose
from eyespy.pipeline.source import study_source
from eyespy.pipeline.steps import StudyTables
from eyespy.report.gaze_images import HEAT_COLOURS, difference_layer, drawn_box, heat_layer
from eyespy.report.scene import Scene, paint
from eyespy.sessions.trial_key import TRIAL

BATCH = "selections.csv"
_MOST_DRAWN = 2000
_REACH_SIGMAS = 2  # about as far as one fixation colours a map
_OF_SCENE = [*TRIAL, "stimulus", "condition"]


class Maps:
    """Each method takes a selection as the tests that ``--where`` takes."""

    def __init__(self, tables: StudyTables) -> None:
        self._study, self._kernel = tables.study, tables.kernel
        self._gaze = cache(lambda keep: Gaze(study_source(tables, keep, coded=True)))
        self._usual = self._gaze(frozenset())
        self._backdrops = Backdrops(self._usual.source, self._study.root, None)
        self._backdrop = lru_cache(maxsize=32)(_backdrop)
        self.show, self.menu = lru_cache(maxsize=8)(self._show), cache(self._menu)

    @cached_property
    def overview(self) -> Json:
        source, fixations = self._usual.source, self._usual.fixations
        analysis = self._study.settings.analysis
        wanted = ["participant", "session", "task", "condition", "stimulus", *analysis.factors]
        menus = usual_menus(fixations, [*wanted, "answer", "phase", "lapse_ms"])
        return {
            "columns": [*(name for name in fixations if fixations[name].notna().any()), "period"],
            "menus": menus + ["period"] * bool(analysis.periods),
            "notes": [
                *source.notes,
                *(f"Left out, {why}: {n:,}" for why, n in source.left_out.items()),
            ],
            "colours": HEAT_COLOURS,
        }

    def _menu(self, name: str) -> Json:
        name = find_column(name, [*self._usual.fixations.columns, "period"])
        gaze = self._gaze(frozenset([LIFTING[name]] if name in LIFTING else []))
        return menu(gaze.fixations, gaze.selector, name)

    def _choose(self, where: Sequence[str]) -> Chosen:
        try:
            return choose(self._study.root, self._gaze, where, [], None)[0][0]
        except InputError as fault:
            raise InputError(str(fault).removeprefix(f"{self._study.root}: ")) from None

    def _show(self, where: tuple[str, ...]) -> Json:
        one, kernel = self._choose(where), self._kernel
        points, rows = one.points, one.selection.rows
        trials = one.gaze.fixations[_OF_SCENE].iloc[rows[np.unique(points.trial, True)[1]]]
        shown: set[str | None] = set(trials["stimulus"].to_numpy(object, na_value=None))
        scene = self._backdrops.of(trials, shown, kernel.screen_px, str(one.selection))
        backdrop, box = self._backdrop(scene)
        return {
            "title": str(one.selection),
            "n_stimuli": len(shown),
            "screen_px": kernel.screen_px,
            "sigma_px": kernel.sigma_px,
            "reach_px": _REACH_SIGMAS * kernel.sigma_px,
            "cutoff": kernel.cutoff,
            "box_px": _box_around(points, box, 2 * kernel.sigma_px),
            "backdrop": backdrop,
            "is_blank": not (scene.has_picture or scene.outlines),
            "measures": records(measure_groups([points], kernel))[0],
            "fixations": _drawn(points),
            "command": self._command(one),
            **{by: _png(heat_layer(map_of_points(points, kernel, by).values)) for by in WEIGHTINGS},
        }

    def difference(self, first: Sequence[str], second: Sequence[str]) -> Json:
        """Return one duration map less another, each summing to 1, and how alike they are."""
        pair, kernel = [self._choose(where).points for where in (first, second)], self._kernel
        a, b = (coarse_maps(own, np.zeros(len(own), np.intp), 1, kernel)[0] for own in pair)
        likeness = similarity_table(pair, kernel).set_index(["a", "b"]).loc[[(0, 1)]]
        return {
            "layer": _png(difference_layer(a - b)),
            "cell_px": kernel.cell_px,
            **records(likeness[["cc"]])[0],
        }

    def trials_at(self, where: Sequence[str], x_px: float, y_px: float) -> pd.DataFrame:
        """Return the selection's trials that have a fixation within reach of a place."""
        one, reach_px = self._choose(where), _REACH_SIGMAS * self._kernel.sigma_px
        near = np.hypot(one.points.x_px - x_px, one.points.y_px - y_px) <= reach_px
        return one.gaze.fixations[TRIAL].iloc[one.selection.rows[near]].drop_duplicates()

    def figure(self, where: Sequence[str], kind: str, image_format: str) -> tuple[str, bytes]:
        """Return the name and the bytes of one of the files that the command writes."""
        from eyespy.pipeline.heatmap.images import draw_selections

        with tempfile.TemporaryDirectory(prefix="eyespy-") as folder:
            chosen, out = [self._choose(where)], Path(folder)
            (stem,) = draw_selections(
                chosen, [self._kernel], [], self._backdrops, out, image_format
            )
            if not (path := out / f"{stem}_{kind}.{image_format}").exists():
                raise InputError(f"This selection has no {kind} map.")
            return path.name, path.read_bytes()

    def add_to_batch(self, where: Sequence[str]) -> Json:
        """Add the selection to the study's batch table, unless it is there."""
        one, path = self._choose(where), self._study.root / BATCH
        cells = {"name": str(one.selection), **one.selection.cells}
        table = pd.DataFrame()
        if path.exists():
            table = read_table(path, dict.fromkeys([*self._usual.fixations, *cells], TEXT))
        both = pd.concat([table, pd.DataFrame([cells], dtype="str")])
        tests = both.drop(columns="name").assign(any=0)
        if not tests.duplicated().iloc[-1]:
            write_table(path, both)
        return {"command": _command_line(self._study.root, "--batch", str(path))}

    def _command(self, one: Chosen) -> str:
        tests = [f"{t.column}{t.sign}{'|'.join(t.values)}" for t in one.selection.criteria]
        return _command_line(self._study.root, *(w for test in tests for w in ("--where", test)))


def _command_line(root: Path, *options: str) -> str:
    words = ["eyespy", "heatmap", str(root), *options, "--out", str(root / "maps")]
    if os.name != "nt":
        return shlex.join(words)
    return " ".join(w if shlex.quote(w) == w else '"' + w.replace('"', '""') + '"' for w in words)


def _backdrop(scene: Scene) -> tuple[str, tuple[int, int, int, int] | None]:
    """Return the scene as a picture, and the box around what is on it."""
    under = paint(scene)
    return _png(under), drawn_box(under)


def _box_around(points: Points, box: Sequence[int] | None, margin_px: float) -> list[float]:
    """Return a box that holds the stimulus and all but the most outlying fixations."""
    corners = np.quantile([points.x_px, points.y_px], [0.005, 0.995], axis=1)
    corners = np.vstack([corners, np.reshape(box or [], (-1, 2))])
    return [*(corners.min(axis=0) - margin_px), *(corners.max(axis=0) + margin_px)]


def _drawn(points: Points) -> Json:
    """Return the fixations for the overlay: of many, those of evenly spaced trials."""
    place = np.unique(points.trial, return_inverse=True)[1]
    own = points[np.flatnonzero(place % -(-len(points) // _MOST_DRAWN) == 0)]
    return {name: getattr(own, name).tolist() for name in ("x_px", "y_px", "duration_ms", "trial")}


def _png(picture: Image.Image) -> str:
    picture.save(stream := io.BytesIO(), "PNG", compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(stream.getvalue()).decode()}"
