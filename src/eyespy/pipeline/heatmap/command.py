"""Heat maps, their measures and interest areas, for any selections of a source's fixations."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from eyespy import __version__
from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import protect_inputs, write_text
from eyespy.common.progress import track
from eyespy.common.table_files import write_table
from eyespy.gaze.areas import COLUMNS, Area, areas_from_map, areas_table, dwell_rows
from eyespy.gaze.files import read_areas
from eyespy.gaze.maps import Kernel, heat_map
from eyespy.gaze.measures import measure_groups
from eyespy.gaze.similarity import RELIABILITY, reliability, similarity_table
from eyespy.pipeline.heatmap.selections import Chosen, Gaze, choose, open_gaze

IMAGE_FORMATS = ("png", "svg", "pdf")
MOST_COMPARED = 300


@dataclass(frozen=True)
class Heatmaps:
    """``table`` has one row a selection. The other tables are None unless they were asked for.

    ``notes`` says what was left out, and why.
    """

    table: pd.DataFrame
    dwell: pd.DataFrame | None
    areas: pd.DataFrame | None
    similarity: pd.DataFrame | None
    kernel: Kernel
    notes: tuple[str, ...]


def heatmaps(
    source: Path | str,
    out: Path | str | None = None,
    *,
    where: Sequence[str] | str = (),
    by: Sequence[str] | str = (),
    batch: Path | str | None = None,
    screen_px: tuple[int, int] | None = None,
    sigma_px: float | None = None,
    cutoff: float | None = None,
    images: bool = True,
    image_format: str = "png",
    stimuli: Path | str | None = None,
    areas: Path | str | None = None,
    areas_at: float | None = None,
    similarity: bool = False,
) -> Heatmaps:
    """Measure selections of a study, a recording or a fixation table, and write them to ``out``.

    The arguments are those of ``eyespy heatmap``. With no ``out``, nothing is written or drawn.
    """
    if image_format not in IMAGE_FORMATS:
        hint = spelling_hint(image_format, IMAGE_FORMATS)
        raise InputError(f"Pictures cannot be saved as '{image_format}'. {hint}")
    if areas_at is not None and (areas or not 0 < areas_at <= 1):
        raise InputError("Give either --areas, or --areas-at with a share of the peak such as 0.5.")
    if stimuli and not Path(stimuli).exists():
        raise InputError(f"{stimuli}: there is no such picture or folder. Check the path.")
    where = [where] if isinstance(where, str) else where
    by = [
        name.strip() for names in ([by] if isinstance(by, str) else by) for name in names.split(",")
    ]
    gaze, kernel = open_gaze(Path(source), screen_px, sigma_px, cutoff)
    chosen, notes = choose(
        Path(source), gaze, kernel, where, [*filter(None, by)], Path(batch) if batch else None
    )
    notes = [*_source_notes(chosen[0].gaze), *notes]
    if similarity and len(chosen) > MOST_COMPARED:
        raise InputError(
            f"--similarity compares up to {MOST_COMPARED} selections, and there are "
            f"{len(chosen):,}. Narrow them with --where, or split by fewer columns."
        )
    regions = _areas(chosen, kernel, Path(areas) if areas else None, areas_at, notes)

    cells = pd.DataFrame([one.selection.cells for one in chosen], dtype="str")
    groups = track((one.points for one in chosen), "Measuring", len(chosen))
    table = _beside(cells, measure_groups(groups, kernel))
    tables: dict[str, pd.DataFrame] = {}
    if regions:
        tables |= {"dwell": _dwell(chosen, cells, regions), "interest_areas": areas_table(regions)}
    if similarity:
        table = _beside(table, _reliabilities(chosen, kernel))
        names = [str(one.selection) for one in chosen]
        pairs = similarity_table([one.points for one in chosen], kernel)
        tables["similarity"] = pairs.assign(
            **{end: pairs[end].map(names.__getitem__) for end in "ab"}
        )
    tables["heatmaps"] = table  # written last: where it stands, the run was whole

    if out is not None:
        paths = {name: Path(out) / f"{name}.csv" for name in tables}
        protect_inputs(filter(None, (source, batch, areas)), paths.values())
        paths["heatmaps"].unlink(missing_ok=True)
        if images:
            from eyespy.pipeline.heatmap.images import draw_selections

            table["images"], unseen = draw_selections(
                chosen, regions, kernel, Path(out), image_format, Path(stimuli) if stimuli else None
            )
            notes += unseen
        record = {"format_version": 1, "eyespy": __version__, "source": Path(source).resolve().name}
        record |= {**asdict(kernel), "areas_at": areas_at, "notes": notes}
        write_text(Path(out) / "heatmaps.json", json.dumps(record, indent=2, ensure_ascii=False))
        for name, path in paths.items():
            write_table(path, tables[name])
    dwell, outlines, alike = map(tables.get, ("dwell", "interest_areas", "similarity"))
    return Heatmaps(table, dwell, outlines, alike, kernel, tuple(notes))


def _beside(selections: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """Join the two, even if the analyst selected by a column with a result's name."""
    return selections.rename(columns={name: f"{name}_selected" for name in results}).join(results)


def _source_notes(gaze: Gaze) -> list[str]:
    source = gaze.source
    notes = [*filter(None, [source.banner]), *source.notes]
    notes += [f"Fixations left out, {reason}: {n:,}" for reason, n in source.left_out.items()]
    untimed = int((gaze.points.duration_ms == 0).sum())
    if untimed and untimed == len(gaze.points):
        notes.append("The fixations have no duration_ms, so there are only count maps.")
    elif untimed:
        notes.append(f"Fixations in the count maps only, for want of a duration: {untimed:,}")
    return notes


def _areas(
    chosen: list[Chosen],
    kernel: Kernel,
    path: Path | None,
    threshold: float | None,
    notes: list[str],
) -> list[Area]:
    """Read the areas, or cut them from each stimulus's map of everything that was selected."""
    if path is not None:
        stimuli = set(chosen[0].gaze.stimuli) - {None}
        areas = read_areas(path, kernel, stimuli)
        if unknown := sorted({area.stimulus for area in areas if area.stimulus} - stimuli):
            hint = spelling_hint(unknown[0], stimuli) if stimuli else "The fixations name none."
            notes.append(
                f"{path}: {len(unknown)} stimuli have no gaze, such as '{unknown[0]}'. {hint}"
            )
        return areas
    if threshold is None:
        return []
    rows: dict[Gaze, list[np.ndarray]] = {}
    for one in chosen:
        rows.setdefault(one.gaze, []).append(one.selection.rows)
    pooled = pd.concat(
        gaze.fixations.assign(stimulus=gaze.stimuli).iloc[np.unique(np.concatenate(own))]
        for gaze, own in rows.items()
    )
    areas, uncut = [], replace(kernel, cutoff=0)
    for stimulus, own in pooled.groupby("stimulus", dropna=False):
        heat = heat_map(own, uncut, "duration")
        heat = heat if heat.peak else heat_map(own, uncut, "count")
        areas += areas_from_map(heat, threshold, None if pd.isna(stimulus) else stimulus)
    return areas


def _dwell(chosen: list[Chosen], cells: pd.DataFrame, areas: list[Area]) -> pd.DataFrame:
    by_stimulus: dict[str | None, list[Area]] = {}
    for area in areas:
        by_stimulus.setdefault(area.stimulus, []).append(area)
    rows, owners = [], []
    for index, one in enumerate(chosen):
        shown = dict.fromkeys([None, *one.stimuli])
        own = [area for stimulus in shown for area in by_stimulus.get(stimulus, [])]
        found = dwell_rows(one.points, one.stimuli, own)
        rows += found
        owners += [index] * len(found)
    selections = cells.iloc[owners].reset_index(drop=True)
    return _beside(selections, pd.DataFrame(rows, columns=COLUMNS))


def _reliabilities(chosen: list[Chosen], kernel: Kernel) -> pd.DataFrame:
    rng, rows = np.random.default_rng(0), []
    for one in chosen:
        people = one.fixations.reindex(columns=["participant"])["participant"]
        rows.append(reliability(one.points, pd.factorize(people)[0], kernel, rng))
    return pd.DataFrame(rows, columns=RELIABILITY)
