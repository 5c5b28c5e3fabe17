"""The screen, trials and better eye of fixations that come from a file and not from a study."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from eyespy.common.schemas import INTEGER, NUMBER, TEXT
from eyespy.common.table_files import read_table
from eyespy.gaze.maps import LARGEST_SCREEN_PX, TRIAL_COLUMNS
from eyespy.recordings.exports.layouts import RESOLUTION, SCREEN_COLUMNS
from eyespy.recordings.fixation_table import FixationTable, screens_of
from eyespy.recordings.identity import participant_of
from eyespy.recordings.quality import recording_quality
from eyespy.sessions.exclusions import choose_eyes
from eyespy.study.settings.analysis import Analysis

_QUALITY = {"recording": TEXT, "trial": INTEGER, "data_loss": NUMBER}
_SPANS = {"recording": TEXT, "participant": TEXT, "trial": INTEGER}


def on_screen(read: FixationTable, screen_px: tuple[int, int] | None) -> FixationTable:
    """Put the user's screen in the place of the file's, and scale the gaze if it has several."""
    screens, table = screens_of(read.fixations), read.fixations
    if screen_px is None or screens in ([screen_px], [None], []):
        return replace(read, screen_px=screen_px or read.screen_px)
    note = f"The file gives a screen of {listed_screens(screens)}, and --screen overrides it."
    if len(screens) > 1:
        note = f"Gaze from screens of {listed_screens(screens)} is scaled to --screen."
        scale = np.divide(screen_px, table[list(SCREEN_COLUMNS)].to_numpy(float))
        table = table.assign(x_px=table["x_px"] * scale[:, 0], y_px=table["y_px"] * scale[:, 1])
        if RESOLUTION in table:
            table[RESOLUTION] *= scale.mean(axis=1)
    return replace(read, fixations=table, screen_px=screen_px, damage=(*read.damage, note))


def off_own_screen(read: FixationTable) -> pd.Series:
    """Mark the fixations that are off their screen. An unknown one may be of any size."""
    given_px = read.fixations.reindex(columns=list(SCREEN_COLUMNS)).fillna(LARGEST_SCREEN_PX)
    sides_px = np.array(read.screen_px or given_px, float)
    place_px = read.fixations[["x_px", "y_px"]]
    return ~((place_px >= 0) & (place_px < sides_px)).all(axis=1)


def listed_screens(screens: Sequence[tuple[int, int] | None]) -> str:
    return " and ".join(f"{each[0]}x{each[1]}" if each else "unknown size" for each in screens)


def usable_trials(read: FixationTable, rows: pd.DataFrame, imported: Path | None) -> pd.DataFrame:
    """Return a row for each trial, with the columns that hold for all of it."""
    keys = [name for name in TRIAL_COLUMNS if name in rows]
    rows = rows.dropna(subset=["trial"]) if "trial" in rows else rows
    texts = rows.select_dtypes("str").columns.difference([*keys, "eye"])
    constant = (rows.groupby(keys, dropna=False)[list(texts)].nunique(dropna=False) <= 1).all()
    trials = rows.drop_duplicates(keys).filter([*keys, *texts[constant], *SCREEN_COLUMNS])
    listed = None
    if read.recording and read.trials is not None:
        name = read.recording.name
        listed = read.trials.assign(recording=name, participant=participant_of(name))
    elif imported and (path := imported.with_name("trials.csv")).is_file():
        listed = read_table(path, _SPANS)
    if listed is None:
        return trials
    seen = [pd.MultiIndex.from_frame(each[list(_SPANS)]) for each in (listed, read.fixations)]
    # An import's trial that the analyst took out of fixations.csv is not one without gaze.
    empty = ~seen[0].isin(seen[1]) & (listed.get("n_fixations", "0") == "0")
    return pd.concat([trials, listed[empty].filter(trials.columns)], ignore_index=True)


def eye_quality(read: FixationTable, imported: Path | None) -> pd.DataFrame | None:
    """Return each eye's quality over each whole recording, where it is known and is needed."""
    if read.fixations["eye"].nunique() < 2:
        return None
    if read.recording is not None:
        return recording_quality(read.recording).assign(recording=read.recording.name)
    if imported and (path := imported.with_name("quality.csv")).is_file():
        quality = read_table(path, _QUALITY)
        return quality[quality["trial"].isna()]
    return None


def other_eye(fixations: pd.DataFrame, quality: pd.DataFrame | None) -> pd.Series:
    """Mark the second eye wherever a trial has fixations of both."""
    better = {}
    if quality is not None:
        chosen = choose_eyes(quality, ["recording"], "auto", Analysis().max_gaze_loss)
        better = dict(zip(chosen["recording"], chosen["eye"], strict=True))
    best = fixations["recording"].map(better).astype("str").fillna("right")
    trial = [
        fixations[name]
        for name in ("recording", "participant", "trial", "stimulus")
        if name in fixations
    ]
    is_best = fixations["eye"] == best
    return (
        is_best.groupby(trial, dropna=False).transform("any") & ~is_best & fixations["eye"].notna()
    )
