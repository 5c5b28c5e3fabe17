"""The heatmap command."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from eyespy.cli.options import Texts, screen_size
from eyespy.common.wording import how_many

_MOST_NOTES = 20


def register(app: App) -> None:
    """Add this module's commands."""
    app.command(heatmap)


def heatmap(
    source: Path,
    /,
    *,
    out: Path,
    where: Texts = None,
    by: Texts = None,
    batch: Path | None = None,
    screen: str | None = None,
    sigma_px: float | None = None,
    cutoff: float | None = None,
    no_images: bool = False,
    image_format: Annotated[Literal["png", "svg", "pdf"], Parameter(name="--format")] = "png",
    stimuli: Path | None = None,
    areas: Path | None = None,
    areas_at: float | None = None,
    similarity: bool = False,
    participant: str | None = None,
) -> None:
    """Draw overlays and heat maps of selected fixations, and measure them.

    Parameters
    ----------
    source
        A study folder, a recording or a table of fixations.
    out
        The folder for heatmaps.csv and the pictures.
    where
        A test that fixations must pass, in quotation marks: `"phase=bV1"`, `"answer_1=4|9"`,
        `"lapse_ms>-1000"`. Repeat it for more tests.
    by
        Columns, as `stimulus,condition`: each combination of their values gets its own maps.
    batch
        A table with one selection a row, a column for each criterion, and tests in its cells.
    screen
        The screen in pixels, as `1920x1080`, for a source that does not say.
    sigma_px
        The Gaussian's standard deviation. Default: one degree where that is known, or else 24.
    cutoff
        The share of the peak under which a map is zero. Default: the study's, or else 0.1075.
    no_images
        Write only the tables, which is much faster.
    image_format
        The pictures' format.
    stimuli
        A picture to draw on, or a folder of pictures named after the stimuli. A study has its own.
    areas
        Interest areas for dwell.csv: a table of shapes, an .ias file or a mask picture, or a
        folder of those two, named after the stimuli.
    areas_at
        Cut interest areas from each stimulus's duration map, at this share of its peak.
    similarity
        Add split-half reliability, and write CC and NSS between the maps to similarity.csv.
    participant
        A regular expression that finds the person in each participant's name, as `"P[0-9]+"`
        does in P01_run2.
    """
    from eyespy.pipeline.heatmap.command import heatmaps

    result = heatmaps(
        source,
        out,
        where=where or (),
        by=by or (),
        batch=batch,
        screen_px=screen_size(screen),
        sigma_px=sigma_px,
        cutoff=cutoff,
        images=not no_images,
        image_format=image_format,
        stimuli=stimuli,
        areas=areas,
        areas_at=areas_at,
        similarity=similarity,
        participant=participant,
    )
    for note in result.notes[:_MOST_NOTES]:
        print(note, file=sys.stderr)
    if len(result.notes) > _MOST_NOTES:
        print(f"All {len(result.notes)} notes are in {out / 'heatmaps.json'}", file=sys.stderr)
    width, height = result.kernel.screen_px
    fixations = how_many(result.table["n_fixations"].sum(), "fixation")
    print(
        f"{how_many(len(result.table), 'selection')}, {fixations}, screen "
        f"{width}x{height}, sigma {result.kernel.sigma_px:g} px: {out / 'heatmaps.csv'}"
    )
