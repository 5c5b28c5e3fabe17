"""Fixations in one form, from a recording, a Data Viewer report or a plain table."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.schemas import NUMBER, TEXT, Column, Schema
from eyespy.common.table_files import read_table
from eyespy.recordings.detection import detect_fixations
from eyespy.recordings.model import Recording
from eyespy.recordings.read import is_recording, read_recording
from eyespy.recordings.trials import TRIAL_COLUMNS, find_trials, in_trials

COLUMNS = (
    *("participant", "recording", "trial", "stimulus", "eye", "start_ms", "end_ms"),
    *("duration_ms", "trial_ms", "x_px", "y_px", "pupil"),
)
SCREEN_COLUMNS = ("screen_width_px", "screen_height_px")
# Data Viewer counts a fixation's times from the start of its trial. Its names come first, because
# its reports also hold the experiment's variables, which may be called x or duration.
_SCHEMA: Schema = {
    "participant": Column("text", aliases=("RECORDING_SESSION_LABEL", "subject")),
    "recording": TEXT,
    "trial": Column("text", aliases=("TRIAL_INDEX",)),
    "stimulus": TEXT,
    "eye": Column("text", aliases=("EYE_USED",)),
    "start_ms": Column("number", aliases=("start",)),
    "end_ms": Column("number", aliases=("end",)),
    "duration_ms": Column("number", aliases=("CURRENT_FIX_DURATION", "duration")),
    "trial_ms": Column("number", aliases=("CURRENT_FIX_START",)),
    "x_px": Column("number", required=True, aliases=("CURRENT_FIX_X", "x")),
    "y_px": Column("number", required=True, aliases=("CURRENT_FIX_Y", "y")),
    "pupil": Column("number", aliases=("CURRENT_FIX_PUPIL",)),
    "end_trial_ms": Column("number", aliases=("CURRENT_FIX_END",)),
    "TRIAL_START_TIME": NUMBER,
    **dict.fromkeys(SCREEN_COLUMNS, NUMBER),
}
_EYES = {"l": "left", "left": "left", "r": "right", "right": "right"}


@dataclass(frozen=True)
class FixationTable:
    """Every fixation of every eye, in time order. ``recording`` is None for a table."""

    fixations: pd.DataFrame
    screen_px: tuple[int, int] | None
    damage: tuple[str, ...] = ()
    recording: Recording | None = None


def read_fixations(path: Path | str, *, detect: bool = False) -> FixationTable:
    """Read the fixations of an EDF, an ASC, a Data Viewer fixation report or any table.

    A table needs only x and y. Of COLUMNS it gets those that it has or implies, and its other
    columns stay text. ``detect`` finds the fixations of a recording that has only samples.
    """
    path = Path(path)
    if not is_recording(path):
        return read_fixation_table(path)
    recording = with_fixations(read_recording(path), detect=detect)
    if recording.fixations.empty and len(recording.samples) and not detect:
        raise InputError(
            f"{path}: it has samples but no fixations. Find them with 'eyespy import --detect', "
            "and use the fixations.csv that it writes."
        )
    fixations = fixations_of(recording, find_trials(recording))
    return FixationTable(fixations, recording.screen_px, recording.damage, recording)


def with_fixations(recording: Recording, *, detect: bool) -> Recording:
    """With ``detect``, give a recording that has no fixations those found in its samples."""
    if detect and recording.fixations.empty:
        return replace(recording, fixations=detect_fixations(recording))
    return recording


def participant_of(name: str) -> str:
    """Return a file's name without its extensions."""
    return Path(name.removesuffix(".gz")).stem


def fixations_of(recording: Recording, trials: pd.DataFrame) -> pd.DataFrame:
    """Return a recording's fixations, each with its trial's stimulus and variables."""
    variables = [str(name) for name in trials.columns if name not in TRIAL_COLUMNS]
    table = in_trials(recording.fixations, trials, ["stimulus", *variables])
    return _ordered(
        table.assign(participant=participant_of(recording.name), recording=recording.name)
    )


def read_fixation_table(path: Path) -> FixationTable:
    """Read a Data Viewer fixation report or a plain table."""
    table = read_table(path, _SCHEMA)
    if "TRIAL_INDEX" in table and "recording" not in table:
        # In a report, a column called trial is the experiment's, and may start again in each block.
        table = table.rename(columns={"trial": "var_trial", "TRIAL_INDEX": "trial"})
    if "duration_ms" not in table:
        for start, end in (("start_ms", "end_ms"), ("trial_ms", "end_trial_ms")):
            if start in table and end in table:
                table["duration_ms"] = table[end] - table[start]
    if "duration_ms" in table and (negative := table["duration_ms"] < 0).any():
        raise InputError(
            f"{path}, line {negative.idxmax()}: the fixation ends before it starts. Correct its "
            "duration or its times."
        )
    if "recording" not in table:
        table["recording"] = path.name
    if "eye" in table:
        given = table["eye"].mask(table["eye"] == ".")
        words = given.str.normalize("NFKC").str.lower().str.strip(".")
        table["eye"] = words.map(_EYES).fillna(given).astype("str")
    if "trial" in table:
        table = _with_numbered_trials(table)
    elif "end_trial_ms" in table and "trial_ms" in table:
        table["trial"] = _trials_from_times(table)
    if "TRIAL_START_TIME" in table and "start_ms" not in table:
        for relative, name in (("trial_ms", "start_ms"), ("end_trial_ms", "end_ms")):
            if relative in table:
                table[name] = table["TRIAL_START_TIME"] + table[relative]
    return FixationTable(_ordered(_in_time_order(table)), _screen_px(table))


def _ordered(table: pd.DataFrame) -> pd.DataFrame:
    ours = [name for name in COLUMNS if name in table]
    return table[[*ours, *table.columns.difference(ours, sort=False)]].reset_index(drop=True)


def _with_numbered_trials(table: pd.DataFrame) -> pd.DataFrame:
    """Trials that have names are numbered as they come, and keep the name as ``trial_id``."""
    codes, names = pd.factorize(table["trial"].mask(table["trial"] == "."))
    if names.str.fullmatch(r"-?\d{1,15}(?:[.,]0*)?").all():
        numbers = names.str.replace(r"[.,]0*$", "", regex=True).astype("int64").to_numpy()
    else:
        numbers = np.arange(1, len(names) + 1)
        table = table.assign(trial_id=table.get("trial_id", table["trial"]))
    return table.assign(trial=pd.array(numbers, dtype="Int64").take(codes, allow_fill=True))


def _trials_from_times(table: pd.DataFrame) -> pd.Series:
    """In a report with no TRIAL_INDEX, a trial starts where the time goes back."""
    person = table["participant"].fillna("") if "participant" in table else table["recording"]
    previous_end_ms = table["end_trial_ms"].groupby(person).shift()
    return (~(table["trial_ms"] >= previous_end_ms)).groupby(person).cumsum().astype("Int64")


def _in_time_order(table: pd.DataFrame) -> pd.DataFrame:
    """Sort each scanpath by its times, if it has any; scanpaths stay in the order they come."""
    times = [table[name].to_numpy() for name in ("trial_ms", "start_ms") if name in table]
    if not times:
        return table
    keys = [name for name in ("recording", "participant", "stimulus", "trial") if name in table]
    scanpath = table.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    order = np.lexsort([*times, scanpath])
    return table if (order == np.argsort(scanpath, kind="stable")).all() else table.iloc[order]


def _screen_px(table: pd.DataFrame) -> tuple[int, int] | None:
    sizes = table.reindex(columns=list(SCREEN_COLUMNS)).drop_duplicates().to_numpy()
    if len(sizes) == 1 and (sizes >= 1).all() and np.isfinite(sizes).all():
        return int(sizes[0, 0]), int(sizes[0, 1])
    return None
