"""Public data with other people's answers, as the tables that our functions take."""

import gzip
import itertools
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd

_CARR_LETTER_PX, _CARR_LINE_PX, _CARR_FIRST_LINE_PX = 16, 64, 155


def carr(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the fixations with ``true_line``, missing if discarded, and the passages' words."""
    words = [
        (name, word[0], 352 + _CARR_LETTER_PX * word.start(), _CARR_LINE_PX * line)
        for name, passage in json.loads((folder / "passages.json").read_bytes()).items()
        for line, text in enumerate(passage["__TextBlock__"]["text"])
        for word in re.finditer(r"\S+", text)
    ]
    areas = pd.DataFrame(words, columns=["stimulus", "text", "left_px", "top_px"])
    areas["right_px"] = areas["left_px"] + _CARR_LETTER_PX * (areas["text"].str.len() + 1)
    areas["top_px"] += _CARR_FIRST_LINE_PX - _CARR_LINE_PX // 2
    areas["bottom_px"] = areas["top_px"] + _CARR_LINE_PX
    raw, gold = (
        json.loads(gzip.decompress((folder / f"{name}.json.gz").read_bytes()))
        for name in ("sample", "gold")
    )
    rows = [
        {
            "trial": name,
            "age_group": trial["age_group"],
            "stimulus": trial["passage_id"],
            "trial_ms": seen["start"],
            "duration_ms": seen["end"] - seen["start"],
            "x_px": seen["x"],
            "y_px": seen["y"],
            "true_line": np.nan
            if true.get("discarded")
            else (true["y"] - _CARR_FIRST_LINE_PX) / _CARR_LINE_PX + 1,
        }
        for name, trial in raw.items()
        for seen, true in zip(
            trial["fixations"]["__FixationSequence__"],
            gold[name]["fixations"]["__FixationSequence__"],
            strict=True,
        )
    ]
    return pd.DataFrame(rows), areas


def data_viewer(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return Data Viewer's fixations, and its area report with our names for the areas' boxes.

    Its fixation report lists each fixation's areas and no position. The other reports give most
    positions. Any other fixation is put where exactly the listed areas hold it, and is ``guessed``.
    So is one that a report saved later has moved out of its area.
    """
    names = {"RECORDING_SESSION_LABEL": "participant", "TRIAL_INDEX": "trial", "IA_ID": "area_id"}
    names |= {f"IA_{side.upper()}": f"{side}_px" for side in ("left", "top", "right", "bottom")}
    names |= {"CURRENT_FIX_START": "trial_ms", "CURRENT_FIX_X": "x_px", "CURRENT_FIX_Y": "y_px"}
    fixations, places, report = (
        pd.read_csv(folder / f"{name}.xls", sep="\t", na_values=".").rename(columns=names)
        for name in ("fixation_report", "fixation_report_xy", "ia_report")
    )
    columns = ["participant", "trial", "trial_ms", "x_px", "y_px"]
    known = [
        report[[*columns[:2], *(f"IA_{nth}_FIXATION_{part}" for part in ("TIME", "X", "Y"))]]
        .set_axis(columns, axis=1)
        .dropna()
        for nth in ("FIRST", "SECOND", "THIRD", "LAST")
    ]
    places = pd.concat([*known, places[columns]]).drop_duplicates(columns[:3])
    fixations = fixations.merge(places, "left", on=columns[:3])
    fixations["duration_ms"] = fixations["CURRENT_FIX_END"] - fixations["trial_ms"] + 1
    fixations["guessed"] = fixations["x_px"].isna()
    lists = fixations["CURRENT_FIX_INTEREST_AREAS"]
    fixations["in_two_areas"] = lists.str.contains(",")
    boxes = dict(list(report.groupby(columns[:2])))
    for row in fixations.itertuples():
        own = boxes[row.participant, row.trial]
        wanted = own["area_id"].isin(json.loads(lists[row.Index])).to_numpy()
        left, top, right, bottom = own[["left_px", "top_px", "right_px", "bottom_px"]].to_numpy().T
        corners = itertools.product((*left, *right), (*top, *bottom))
        x, y = next(
            (x, y)
            for x, y in itertools.chain([(row.x_px, row.y_px)], corners)
            if (((left <= x) & (x < right) & (top <= y) & (y < bottom)) == wanted).all()
        )
        if wanted.any() and (x, y) != (row.x_px, row.y_px):
            fixations.loc[row.Index, ["x_px", "y_px", "guessed"]] = x, y, True
    return fixations, report


def _side_by_side(names: list[str]) -> pd.DataFrame:
    """Return an area of one pixel for each name, for data that name areas and give no position."""
    left_px = np.arange(len(names))
    return pd.DataFrame({"area": names, "left_px": left_px, "right_px": left_px + 1}).assign(
        top_px=0, bottom_px=1
    )


def word_recognition(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return eyetrackingR's samples and areas."""
    read = pd.read_csv(folder / "word_recognition.csv.gz", low_memory=False)
    x_px = np.select([read["Animate"].eq(True), read["Inanimate"].eq(True)], [0, 1], -1)
    samples = pd.DataFrame(
        {
            "participant": read["ParticipantName"],
            "stimulus": read["Trial"],
            "trial_ms": read["TimeFromTrialOnset"],
            "x_px": np.where(read["TrackLoss"], np.nan, x_px),
            "y_px": 0,
        }
    )
    return samples, _side_by_side(["Animate", "Inanimate"])


def vwpre(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return VWPre's samples, timed from its message, its areas, and its own bins."""
    read, bins = (
        pd.read_csv(folder / f"{name}.csv.gz", low_memory=False).rename(
            columns={"RECORDING_SESSION_LABEL": "participant", "Subject": "participant"}
            | {"TRIAL_INDEX": "trial"}
        )
        for name in ("VWdat", "plotdat")
    )
    first_ms = read.groupby(["participant", "trial"])["TIMESTAMP"].transform("min")
    area = read["RIGHT_INTEREST_AREA_ID"].fillna(read["LEFT_INTEREST_AREA_ID"]).fillna(0)
    samples = read[["participant", "trial"]].assign(
        trial_ms=read["TIMESTAMP"] - first_ms - 100, x_px=area - 1, y_px=0
    )
    return samples, _side_by_side(["1", "2", "3", "4"]), bins
