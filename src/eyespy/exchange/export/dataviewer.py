"""Fixation and interest-area reports under the column names of SR Research's Data Viewer."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.exchange.export.folder import exporting
from eyespy.exchange.export.tsv import write_tsv
from eyespy.gaze.interest.cleaning import as_cleaned
from eyespy.gaze.interest.hits import BOX
from eyespy.gaze.interest.periods import trim_to_periods
from eyespy.pipeline.session_steps import SessionSteps
from eyespy.pipeline.steps import StudyTables, study_tables
from eyespy.study.folder import Study
from eyespy.study.keys import FIRST_SESSION
from eyespy.study.settings.analysis import WHOLE_TRIAL

AREA_NAMES = {
    "area_id": "IA_ID",
    "area": "IA_LABEL",
    "dwell_ms": "IA_DWELL_TIME",
    "dwell_share": "IA_DWELL_TIME_%",
    "n_fixations": "IA_FIXATION_COUNT",
    "n_runs": "IA_RUN_COUNT",
    "first_fixation_ms": "IA_FIRST_FIXATION_DURATION",
    "first_entry_ms": "IA_FIRST_FIXATION_TIME",
    "first_fixation_index": "IA_FIRST_FIXATION_INDEX",
    "progressive": "IA_FIRST_FIX_PROGRESSIVE",
    "first_run_ms": "IA_FIRST_RUN_DWELL_TIME",
    "first_run_fixations": "IA_FIRST_RUN_FIXATION_COUNT",
    "landing_px": "IA_FIRST_RUN_LANDING_POSITION",
    "launch_px": "IA_FIRST_RUN_LAUNCH_SITE",
    "second_run_ms": "IA_SECOND_RUN_DWELL_TIME",
    "last_run_ms": "IA_LAST_RUN_DWELL_TIME",
    "skipped": "IA_SKIP",
    "go_past_ms": "IA_REGRESSION_PATH_DURATION",
    "selective_go_past_ms": "IA_SELECTIVE_REGRESSION_PATH_DURATION",
    "regressions_in": "IA_REGRESSION_IN_COUNT",
    "regressions_out": "IA_REGRESSION_OUT_COUNT",
    "regressions_out_full": "IA_REGRESSION_OUT_FULL_COUNT",
    "spillover_ms": "IA_SPILLOVER",
}
_FIXATION_NAMES = {
    "trial_ms": "START",
    "last_ms": "END",
    "duration_ms": "DURATION",
    "x_px": "X",
    "y_px": "Y",
    "pupil": "PUPIL",
    "area_id": "INTEREST_AREA_ID",
    "area": "INTEREST_AREA_LABEL",
}
_IN_PERIOD = ["trial", "period"]


def export_dataviewer(study: Study, out: Path) -> Path:
    """Write fixation_report.txt and ia_report.txt, and a pair for each period, named after it."""
    tables = study_tables(study)
    reports: dict[str, list[pd.DataFrame]] = {}
    for steps in tables.sessions:
        for kind, report in _reports(steps, tables):
            for period, rows in report.groupby("IP_LABEL"):
                suffix = "" if period == WHOLE_TRIAL else f"_{period}"
                reports.setdefault(f"{kind}_report{suffix}.txt", []).append(rows)
    if not reports:
        raise InputError(f"{study.root}: no trial that counts has gaze. See results/left_out.csv.")
    with exporting(study, out) as draft:
        for name, parts in reports.items():
            write_tsv(draft / name, pd.concat(parts, ignore_index=True).apply(_cells))
    return out


def _cells(column: pd.Series) -> pd.Series:
    """Data Viewer writes whole numbers without decimals, and a full stop for a missing value."""
    text = column.astype("str")
    return (text.str.removesuffix(".0") if column.dtype.kind == "f" else text).fillna(".")


def _reports(steps: SessionSteps, tables: StudyTables) -> Iterator[tuple[str, pd.DataFrame]]:
    spans = steps.joined.table("periods")
    if spans.empty or (spans := spans[spans["excluded"].isna()]).empty:
        return
    cleaned = steps.gaze.table("cleaned")
    # Data Viewer's end is the time of a fixation's last sample.
    interval_ms = (cleaned["duration_ms"] - cleaned["end_ms"] + cleaned["start_ms"]).median()
    fixations = trim_to_periods(as_cleaned(cleaned), spans)
    fixations["last_ms"] = fixations["trial_ms"] + fixations["duration_ms"] - interval_ms
    heads = _heads(steps, spans, fixations, tables)
    yield "fixation", _under(heads, fixations, _fixation_columns(fixations))
    if len(areas := steps.joined.table("areas")):
        shapes = steps.shape().all_areas.drop_duplicates(["trial", "area_id"])
        areas = areas.merge(
            shapes[["trial", "area_id", "shape", *BOX]], on=["trial", "area_id"], suffixes=("_", "")
        )
        yield "ia", _under(heads, areas, _area_columns(areas, interval_ms))


def _heads(
    steps: SessionSteps, spans: pd.DataFrame, fixations: pd.DataFrame, tables: StudyTables
) -> pd.DataFrame:
    """Return what every row says of its trial and period, indexed by those two."""
    key = steps.header.key
    several = len(steps.study.settings.tasks) > 1 or key.session != FIRST_SESSION
    trials = steps.joined.table("trials").set_index("trial").loc[spans["trial"]]
    trials = trials.set_axis(pd.MultiIndex.from_frame(spans[_IN_PERIOD]))
    durations = fixations.groupby(_IN_PERIOD)["duration_ms"]
    heads = pd.DataFrame(
        {
            "RECORDING_SESSION_LABEL": key.path.replace("/", "_") if several else key.participant,
            "TRIAL_INDEX": spans["trial"].array,
            "DATA_FILE": trials["recording"],
            "EYE_USED": trials["eye"].str.upper(),
            "IP_LABEL": spans["period"].array,
            "IP_START_TIME": trials["start_ms"] + spans["start_ms"].to_numpy(),
            "IP_END_TIME": trials["start_ms"] + spans["end_ms"].to_numpy(),
            "TRIAL_START_TIME": trials["start_ms"],
            "TRIAL_FIXATION_COUNT": durations.size().reindex(trials.index, fill_value=0),
            "TRIAL_DWELL_TIME": durations.sum().reindex(trials.index, fill_value=0),
        },
        trials.index,
    )
    ours = trials[["participant", "stimulus", "block", "condition", "label"]]
    return heads.join(ours).join(
        trials.rename(columns=tables.spellings).reindex(columns=tables.variables)
    )


def _under(heads: pd.DataFrame, rows: pd.DataFrame, columns: pd.DataFrame) -> pd.DataFrame:
    report = rows[_IN_PERIOD].join(columns).join(heads, on=_IN_PERIOD, how="inner")
    return report[[*heads.columns[:2], *columns, *heads.columns[2:]]].round(4)


def _fixation_columns(fixations: pd.DataFrame) -> pd.DataFrame:
    own = fixations[list(_FIXATION_NAMES)].rename(columns=_FIXATION_NAMES)
    trial = [fixations[name] for name in _IN_PERIOD]
    own.insert(0, "INDEX", own.groupby(trial).cumcount() + 1)
    neighbours = (
        own.groupby(trial).shift(step).add_prefix(f"{name}_FIX_")
        for name, step in (("PREVIOUS", 1), ("NEXT", -1))
    )
    in_area = own.groupby([*trial, "INTEREST_AREA_ID"])["DURATION"]
    of_area = {
        "INTEREST_AREAS": "[ " + own["INTEREST_AREA_ID"].astype("str").fillna("") + "]",
        "INTEREST_AREA_DWELL_TIME": in_area.transform("sum"),
        "INTEREST_AREA_FIX_COUNT": in_area.transform("count"),
    }
    return pd.concat([own.assign(**of_area).add_prefix("CURRENT_FIX_"), *neighbours], axis=1)


def _area_columns(areas: pd.DataFrame, interval_ms: float) -> pd.DataFrame:
    columns = areas[list(AREA_NAMES)].astype({"progressive": "Int64", "skipped": "Int64"})
    columns = columns.rename(columns=AREA_NAMES)
    for name in columns.filter(regex="^IA_REGRESSION_.*_COUNT$"):
        columns[str(name).removesuffix("_COUNT")] = np.minimum(columns[name], 1)
    return columns.assign(
        IA_FIRST_RUN_START_TIME=areas["first_entry_ms"],
        IA_FIRST_RUN_END_TIME=areas["first_exit_ms"] - interval_ms,
        IA_TYPE=areas["shape"].replace("polygon", "freehand").str.upper(),
        **{f"IA_{side.removesuffix('_px').upper()}": areas[side] for side in BOX},
    )
