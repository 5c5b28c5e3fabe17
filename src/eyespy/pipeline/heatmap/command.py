"""Heat maps, their measures and interest areas, for any selections of a source's fixations."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from eyespy import __version__
from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import write_text
from eyespy.common.outputs import output_folder
from eyespy.common.progress import track
from eyespy.common.table_files import write_table
from eyespy.gaze.areas import Area, areas_from_map, areas_table
from eyespy.gaze.files import read_areas
from eyespy.gaze.maps import Kernel, heat_map
from eyespy.gaze.measures import measure_groups
from eyespy.gaze.similarity import RELIABILITY, reliability, similarity_table
from eyespy.pipeline.file_gaze import listed_screens
from eyespy.pipeline.heatmap.dwell import dwell_tables
from eyespy.pipeline.heatmap.selections import Chosen, Gaze, choose, kernels_of
from eyespy.pipeline.source import load_source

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
    participant: str | None = None,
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
    load = cache(lambda keep: Gaze(load_source(source, screen_px, keep, participant=participant)))
    chosen, notes = choose(
        Path(source), load, where, [*filter(None, by)], Path(batch) if batch else None
    )
    kernels, on_kernels = kernels_of(Path(source), chosen, sigma_px, cutoff)
    kernel, notes = kernels[0], [*_source_notes(chosen[0].gaze), *on_kernels, *notes]
    if len(set(kernels)) > 1 and (areas or areas_at or similarity):
        screens = listed_screens([*dict.fromkeys(each.screen_px for each in kernels)])
        raise InputError(
            f"{source}: areas and similarity need one screen, and the selections have {screens}. "
            f'Select one, as in --where "screen_width_px={kernel.screen_px[0]}".'
        )
    if similarity and len(chosen) > MOST_COMPARED:
        raise InputError(
            f"--similarity compares up to {MOST_COMPARED} selections, and there are "
            f"{len(chosen):,}. Narrow them with --where, or split by fewer columns."
        )
    regions = _areas(chosen, kernel, Path(areas) if areas else None, areas_at, notes)

    cells = pd.DataFrame([one.selection.cells for one in chosen], dtype="str")
    runs = groupby(
        track(zip(chosen, kernels, strict=True), "Measuring", len(chosen)), lambda p: p[1]
    )
    measures = [measure_groups((one.points for one, _ in run), own) for own, run in runs]
    table = _beside(cells, pd.concat(measures, ignore_index=True))
    tables: dict[str, pd.DataFrame] = {}
    if regions:
        tables |= {
            "dwell": _beside(*dwell_tables(chosen, regions)),
            "interest_areas": areas_table(regions),
        }
    if similarity:
        table = _beside(table, _reliabilities(chosen, kernel))
        names = [str(one.selection) for one in chosen]
        pairs = similarity_table([one.points for one in chosen], kernel)
        tables["similarity"] = pairs.assign(
            **{end: pairs[end].map(names.__getitem__) for end in "ab"}
        )
    tables["heatmaps"] = table  # written last: where it stands, the run was whole

    if out is not None:
        with output_folder(out, "heatmap", [source, batch, areas, stimuli]) as draft:
            if images:
                from eyespy.pipeline.heatmap.backdrops import Backdrops
                from eyespy.pipeline.heatmap.images import draw_selections

                backdrops = Backdrops(
                    chosen[0].gaze.source, Path(source), Path(stimuli) if stimuli else None
                )
                table["images"] = draw_selections(
                    chosen, kernels, regions, backdrops, draft, image_format
                )
                notes += backdrops.notes
            name = Path(source).resolve().name
            record = {"format_version": 1, "eyespy": __version__, "source": name}
            record |= {**asdict(kernel), "areas_at": areas_at, "notes": notes}
            write_text(draft / "heatmaps.json", json.dumps(record, indent=2, ensure_ascii=False))
            for name, result in tables.items():
                write_table(draft / f"{name}.csv", result)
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


def _reliabilities(chosen: list[Chosen], kernel: Kernel) -> pd.DataFrame:
    rng, rows = np.random.default_rng(0), []
    for one in chosen:
        people = one.fixations.reindex(columns=["participant"])["participant"]
        rows.append(reliability(one.points, pd.factorize(people)[0], kernel, rng))
    return pd.DataFrame(rows, columns=RELIABILITY)
