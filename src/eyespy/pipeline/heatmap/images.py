"""The pictures of each selection: its overlay and both maps."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from eyespy.common.files import file_stem, folded
from eyespy.common.progress import track
from eyespy.gaze.areas import Area
from eyespy.gaze.maps import WEIGHTINGS, Kernel, Points, map_of_points
from eyespy.pipeline.workers import run_jobs
from eyespy.report.gaze_maps import heat_map_figure, overlay_figure
from eyespy.report.scene import Scene, paint
from eyespy.report.style import save_figure

if TYPE_CHECKING:  # a worker loads this module, and needs no reader
    from eyespy.pipeline.heatmap.backdrops import Backdrops
    from eyespy.pipeline.heatmap.selections import Chosen

_DRAWN = ("x_px", "y_px", "duration_ms", "trial_ms", "start_ms")
# Below this many selections, starting workers takes longer than it saves.
_WORTH_WORKERS = 30


@dataclass(frozen=True)
class _Drawing:
    fixations: pd.DataFrame
    title: str
    scene: Scene
    kernel: Kernel
    areas: Sequence[Area]
    stem: str


def draw_selections(
    chosen: Sequence["Chosen"],
    kernels: Sequence[Kernel],
    areas: Sequence[Area],
    backdrops: "Backdrops",
    out: Path,
    image_format: str,
) -> list[str | None]:
    """Draw every selection that has a fixation. Return how their file names begin."""
    stems: list[str | None] = []
    drawings, taken = [], set()
    order_in = functools.cache(
        lambda gaze: pd.Series(gaze.points.trial).groupby(gaze.points.trial).cumcount().to_numpy()
    )
    for number, (one, kernel) in enumerate(zip(chosen, kernels, strict=True), 1):
        if not len(rows := one.selection.rows):
            stems.append(None)
            continue
        fixations, shown = one.fixations, set(one.stimuli)
        scene = backdrops.of(fixations, shown, kernel.screen_px, str(one.selection))
        stem = _stem(one)
        while folded(stem) in taken:  # names that differ only in case are one file on Windows
            stem = f"{stem}_{number}"
        taken.add(folded(stem))
        stems.append(stem)
        title = str(one.selection)
        if len(shown) > 1:
            title += f" ({len(shown):,} stimuli pooled)"
        outlined = [area for area in areas if one.gaze.showing.of(area, rows).all()]
        drawn = fixations.filter(_DRAWN).assign(
            trial=one.gaze.points.trial[rows], order=order_in(one.gaze)[rows]
        )
        drawings.append(_Drawing(drawn, title, scene, kernel, outlined, stem))

    draw = functools.partial(_draw, chosen[0].gaze.source.banner, out, image_format)
    jobs = -1 if len(drawings) >= _WORTH_WORKERS else 1
    list(track(run_jobs(draw, drawings, jobs=jobs, cluster=None), "Drawing", len(drawings)))
    return stems


def _stem(one: "Chosen") -> str:
    cells = one.selection.cells
    if one.selection.name:
        return file_stem("_".join([one.selection.name, *one.selection.group.values()]))
    text = "_".join(f"{column}-{cell}" for column, cell in cells.items())
    for sign, word in (("|", "-or-"), (">=", "from"), (">", "over"), ("<=", "to"), ("<", "under")):
        text = text.replace(sign, word)
    return file_stem(text or "all")


def _draw(banner: str, out: Path, image_format: str, drawing: _Drawing) -> None:
    common = paint(drawing.scene), drawing.title, banner, drawing.areas
    figure = overlay_figure(drawing.fixations, *common)
    save_figure(figure, out / f"{drawing.stem}_overlay.{image_format}")
    points = Points.of(drawing.fixations, drawing.kernel)
    for weighting in WEIGHTINGS:
        if (heat := map_of_points(points, drawing.kernel, weighting)).peak:
            figure = heat_map_figure(heat, *common)
            save_figure(figure, out / f"{drawing.stem}_{weighting}.{image_format}")
