"""Gaze on MNIST's training digits, in the digits' own pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from eyespy.common.errors import InputError
from eyespy.common.wording import how_many
from eyespy.learning.attention.glimpses import SIDE, Greys, TopDown
from eyespy.learning.scanpaths import Floats, Ints, ScreenPx
from eyespy.pipeline.classify.scanpaths import Selected, selected_source
from eyespy.study.catalogue import ink_box

_LEAST_DIGITS = 3
_SWAPPED_P = 1e-4
# AttentionMNIST names a digit such as 01_17308: its number from 1, test set after training set.
_NAME = r"^(?:train-|\d+_)(?P<train>\d{1,6})$|^test-(?P<test>\d{1,6})$"


@dataclass(frozen=True)
class Lesson:
    """A top-down map, the digits that taught it, and what was left out."""

    top_down: TopDown
    stimuli: list[str]
    notes: list[str]
    banner: str


def learn_from_gaze(
    path: Path | str, train: tuple[Greys, Greys], screen_px: ScreenPx | None, where: Sequence[str]
) -> Lesson:
    """Learn a top-down map from gaze on training digits. Gaze on test digits is never used."""
    source = selected_source(path, screen_px, where, usual_px=(SIDE, SIDE))
    fixations, (images, labels) = source.fixations, train
    names = fixations.reindex(columns=["stimulus"])["stimulus"].astype("str")
    numbers = names.str.extract(_NAME).astype(float)
    usable = numbers["train"].between(1, len(images))
    tested = numbers["test"].notna() | (numbers["train"] > len(images))
    if (count := names[usable].nunique()) < _LEAST_DIGITS:
        raise InputError(
            f"{path}: it has gaze on {count} of MNIST's training digits, and at least "
            f"{_LEAST_DIGITS} are needed. Gaze on test digits is never learned from. Show training "
            "digits, named like train-12 in the column stimulus."
        )
    fixations, shown = fixations[usable], numbers["train"][usable].to_numpy(int) - 1
    if "label" in fixations:
        said = pd.to_numeric(fixations["label"], errors="coerce")
        if (wrong := said.between(0, 9) & (said != labels[shown])).any():
            raise InputError(
                f"{path}: the label of {names[wrong.idxmax()]} is not that of MNIST's digit of "
                "that number. Check the names: the numbers count from 1."
            )
    places_px = _in_digit(path, source, fixations, images[shown])
    on_digit = ((places_px > -2) & (places_px < SIDE + 2)).all(axis=1)
    if len(np.unique(shown[on_digit])) < _LEAST_DIGITS:
        raise InputError(f"{path}: its fixations do not fall on the digits. Check the calibration.")
    left_out = source.left_out | {
        "on a test digit": tested.sum(),
        "not on an MNIST digit": (~usable & ~tested).sum(),
        "beside the digit": (~on_digit).sum(),
    }
    stimuli = sorted(set(names[usable][on_digit]))
    notes = [
        f"Top-down map: {on_digit.sum():,} fixations on {len(stimuli)} training digits.",
        *source.notes,
        *(f"{how_many(n, 'fixation')} left out: {why}." for why, n in left_out.items() if n),
    ]
    shown, places_px = shown[on_digit], places_px[on_digit]
    if source.study is None and _is_swapped(images, shown, places_px):
        places_px = places_px[:, ::-1]
        notes.append(
            "x_px and y_px are exchanged: the positions follow each digit's own ink only if x_px "
            "is its row."
        )
    top_down = TopDown.learn(images, shown, places_px)
    return Lesson(top_down, stimuli, notes, source.banner)


def _is_swapped(images: Greys, shown: Ints, places_px: Floats) -> bool:
    """Tell whether x is clearly the row, as in the AttentionMNIST clicks.

    Only what sets a digit apart from the others counts. Otherwise gaze that merely spreads
    sideways would seem swapped, since digits are tall.
    """
    digits, digit = np.unique(shown, return_inverse=True)
    own_ink = images[digits] - images[digits].mean(axis=0)
    x, y = places_px.clip(0, SIDE - 1).astype(int).T
    lead = np.bincount(digit, own_ink[digit, x, y] - own_ink[digit, y, x]) / np.bincount(digit)
    return bool(lead.mean() > stats.t.isf(_SWAPPED_P, len(lead) - 1) * stats.sem(lead) + 1)


def _in_digit(path: Path | str, source: Selected, fixations: pd.DataFrame, images: Greys) -> Floats:
    """Return (x, y) in the digit. In a study, the box around the ink shown is MNIST's ink box."""
    places_px: Floats = fixations[["x_px", "y_px"]].to_numpy(float, copy=True)
    if source.study is None:
        if source.screen_px[0] != source.screen_px[1]:
            raise InputError(
                f"{path}: it does not say where on the screen the digit was. Name the study "
                "instead, or give positions within the digit's square image, with its size as "
                "--screen."
            )
        return places_px * SIDE / source.screen_px[0]
    shown = fixations.fillna({"condition": ""}).groupby(["stimulus", "condition"])
    for (stimulus, condition), rows in shown.indices.items():
        if (picture := source.image(stimulus, condition)) is None:
            raise InputError(f"{path}: the sessions' image of {stimulus} is missing. Restore it.")
        box, ink = np.array(ink_box(picture)), np.argwhere(images[rows[0]].T > 38)
        corner, size = ink.min(axis=0), np.ptp(ink, axis=0) + 1
        places_px[rows] = corner + (places_px[rows] - box[:2]) / box[2:] * size
    return places_px
