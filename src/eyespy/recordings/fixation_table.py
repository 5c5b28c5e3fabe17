"""Fixations in one form, from a recording, a Data Viewer report or a plain table."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.table_files import with_composed_text
from eyespy.recordings.angles import usual_px_per_deg
from eyespy.recordings.detection import detect_fixations
from eyespy.recordings.exports.layouts import RESOLUTION, SCREEN_COLUMNS
from eyespy.recordings.exports.reader import read_export
from eyespy.recordings.identity import participant_of
from eyespy.recordings.model import Recording
from eyespy.recordings.read import is_recording, read_recording
from eyespy.recordings.trials import TRIAL_COLUMNS, in_trials, split_trials

COLUMNS = (
    *("participant", "recording", "trial", "stimulus", "eye", "start_ms", "end_ms"),
    *("duration_ms", "trial_ms", "x_px", "y_px", "pupil"),
)


@dataclass(frozen=True)
class FixationTable:
    """Every fixation of every eye, in time order. ``recording`` is None for a table.

    ``damage`` says what was lost, and what else the user must know.
    """

    fixations: pd.DataFrame
    screen_px: tuple[int, int] | None
    damage: tuple[str, ...] = ()
    recording: Recording | None = None
    trials: pd.DataFrame | None = None


def read_fixations(
    path: Path | str, *, detect: bool = False, screen_px: tuple[int, int] | None = None
) -> FixationTable:
    """Read the fixations of an EDF, an ASC, a Data Viewer fixation report or any table.

    A table needs only x and y. Of COLUMNS it gets those that it has or implies, and its other
    columns stay text. ``detect`` finds the fixations of a recording that has only samples.
    ``screen_px`` is for a table that does not give its screen.
    """
    path = Path(path)
    if not is_recording(path):
        return read_fixation_table(path, screen_px)
    recording = with_fixations(read_recording(path), detect=detect)
    if recording.fixations.empty and len(recording.samples) and not detect:
        raise InputError(
            f"{path}: it has samples but no fixations. Find them with 'eyespy import --detect', "
            "and use the fixations.csv that it writes."
        )
    split = split_trials(recording)
    trials, notes = split.described(), (*recording.damage, *split.notes)
    return FixationTable(
        fixations_of(recording, trials), recording.screen_px, notes, recording, trials
    )


def with_fixations(
    recording: Recording, *, detect: bool, px_per_deg: float | None = None
) -> Recording:
    """With ``detect``, give a recording that has no fixations those found in its samples."""
    if detect and recording.fixations.empty:
        return replace(recording, fixations=detect_fixations(recording, px_per_deg))
    return recording


def fixations_of(recording: Recording, trials: pd.DataFrame) -> pd.DataFrame:
    """Return a recording's fixations, each with its trial's stimulus and variables."""
    variables = [str(name) for name in trials.columns if name not in TRIAL_COLUMNS]
    table = in_trials(recording.fixations, trials, ["stimulus", *variables])
    screen = zip(SCREEN_COLUMNS, recording.screen_px or (None, None), strict=True)
    table = table.assign(
        participant=participant_of(recording.name),
        recording=recording.name,
        **dict(screen),
        **{RESOLUTION: round(usual_px_per_deg(recording), 2)},
    )
    return _ordered(table.astype(dict.fromkeys(SCREEN_COLUMNS, "Int64")))


def read_fixation_table(path: Path, screen_px: tuple[int, int] | None = None) -> FixationTable:
    """Read a tracker's export or a plain table. ``screen_px`` is for rows that give no screen."""
    table, notes = read_export(path, screen_px)
    screens = screens_of(table)
    only_px = screens[0] if len(screens) == 1 else None
    return FixationTable(_ordered(with_composed_text(table)), only_px, tuple(notes))


def screens_of(fixations: pd.DataFrame) -> list[tuple[int, int] | None]:
    """Return the screens that the rows give, with None for rows that give none."""
    given = fixations.reindex(columns=list(SCREEN_COLUMNS)).drop_duplicates()
    sizes = given.to_numpy(float, na_value=np.nan)
    return list(
        dict.fromkeys(
            (int(w), int(h)) if w >= 1 and h >= 1 and w * h < np.inf else None for w, h in sizes
        )
    )


def _ordered(table: pd.DataFrame) -> pd.DataFrame:
    ours = [name for name in COLUMNS if name in table]
    return table[[*ours, *table.columns.difference(ours, sort=False)]].reset_index(drop=True)
