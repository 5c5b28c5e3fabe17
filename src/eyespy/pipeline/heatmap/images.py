"""The pictures of each selection: its overlay and both maps."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from eyespy.common.files import file_stem, folded
from eyespy.common.pictures import pictures_in
from eyespy.common.progress import track
from eyespy.gaze.areas import Area
from eyespy.gaze.maps import TRIAL_COLUMNS, WEIGHTINGS, Kernel, heat_map
from eyespy.pipeline.heatmap.selections import Chosen
from eyespy.pipeline.workers import run_jobs
from eyespy.report.gaze_maps import heat_map_figure, overlay_figure
from eyespy.report.scene import Scene, paint
from eyespy.report.style import save_figure

_DRAWN = (*TRIAL_COLUMNS, "x_px", "y_px", "duration_ms", "trial_ms")
# Below this many selections, starting workers takes longer than it saves.
_WORTH_WORKERS = 30


@dataclass(frozen=True)
class _Drawing:
    fixations: pd.DataFrame
    title: str
    scene: Scene
    areas: Sequence[Area]
    stem: str


def draw_selections(
    chosen: Sequence[Chosen],
    areas: Sequence[Area],
    kernel: Kernel,
    out: Path,
    image_format: str,
    stimuli: Path | None,
) -> tuple[list[str | None], list[str]]:
    """Draw every selection that has a fixation. Return how their file names begin, and notes."""
    pictures = pictures_in(stimuli) if stimuli and stimuli.is_dir() else None
    source = chosen[0].gaze.source
    grey = source.study.settings.stimuli.background_grey if source.study else 240
    stems: list[str | None] = []
    drawings, taken, unseen, mixed = [], set(), set(), set()
    for number, one in enumerate(chosen, 1):
        if not len(one.selection.rows):
            stems.append(None)
            continue
        fixations, shown = one.fixations, set(one.stimuli)
        stimulus = next(iter(shown)) if len(shown) == 1 else None
        picture = stimuli if pictures is None else pictures.get(folded(stimulus or ""))
        scene = Scene.of_picture(picture, kernel.screen_px, grey)
        if picture is None and source.scenes:
            shared = source.scenes.shared_by(fixations)
            scene = shared or scene
            if shared is None and len(shown) == 1:
                mixed.add(str(one.selection))
        if pictures is not None and stimulus is not None and not scene.has_picture:
            unseen.add(stimulus)
        stem = _stem(one)
        while folded(stem) in taken:  # names that differ only in case are one file on Windows
            stem = f"{stem}_{number}"
        taken.add(folded(stem))
        stems.append(stem)
        title = str(one.selection)
        if len(shown) > 1:
            title += f" ({len(shown):,} stimuli pooled)"
        outlined = [area for area in areas if area.stimulus in (None, stimulus)]
        drawings.append(_Drawing(fixations.filter(_DRAWN), title, scene, outlined, stem))

    draw = functools.partial(_draw, kernel, source.banner, out, image_format)
    jobs = -1 if len(drawings) >= _WORTH_WORKERS else 1
    list(track(run_jobs(draw, drawings, jobs=jobs, cluster=None), "Drawing", len(drawings)))
    notes = (
        [f"{stimuli} has no picture for {len(unseen)} stimuli, such as '{min(unseen)}'."]
        if unseen
        else []
    )
    if mixed:
        notes.append(
            f"Selections drawn on a blank screen, since their trials showed different pictures: "
            f"{len(mixed)}, such as '{min(mixed)}'. Split them with --by."
        )
    return stems, notes


def _stem(one: Chosen) -> str:
    cells = one.selection.cells
    if one.selection.name:
        return file_stem("_".join([one.selection.name, *one.selection.group.values()]))
    text = "_".join(f"{column}-{cell}" for column, cell in cells.items())
    for sign, word in (("|", "-or-"), (">=", "from"), (">", "over"), ("<=", "to"), ("<", "under")):
        text = text.replace(sign, word)
    return file_stem(text or "all")


def _draw(kernel: Kernel, banner: str, out: Path, image_format: str, drawing: _Drawing) -> None:
    common = paint(drawing.scene), drawing.title, banner, drawing.areas
    figure = overlay_figure(drawing.fixations, *common)
    save_figure(figure, out / f"{drawing.stem}_overlay.{image_format}")
    for weighting in WEIGHTINGS:
        if (heat := heat_map(drawing.fixations, kernel, weighting)).peak:
            figure = heat_map_figure(heat, *common)
            save_figure(figure, out / f"{drawing.stem}_{weighting}.{image_format}")
