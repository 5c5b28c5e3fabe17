"""What simulated participants take a stimulus for, and how often they change their minds.

``published_answers.csv`` holds the percentages that Khoury (2011) reports for 54 MNIST digits,
as ``answer:percent``. ``e`` is an empty answer, and ``?`` is what our copy of the thesis lost.
A change such as ``4-9:29`` is the share of trials with those two answers in either order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from eyespy.common.schemas import TEXT
from eyespy.common.table_files import read_table
from eyespy.simulation.eyes import Floats
from eyespy.simulation.looking import turn_of

Presentation = Literal["manual", "unsmoothed", "smoothed"]
PUBLISHED = Path(__file__).with_name("published_answers.csv")
NUMERALS = tuple("0123456789")
# Second looks at this rate keep every unpublished pair below the least of the published ones.
_SECOND_LOOKS = 0.35
# The thesis has 1.42% of first and 0.26% of second answers empty.
_SILENCE_BY_PROMPT = np.array([1.42, 0.26]) / 0.84
_UNPUBLISHED_SILENCE = 0.005


@dataclass(frozen=True)
class Opinion:
    """The chances of each pair of answers to one stimulus."""

    answers: tuple[str, ...]
    joint: Floats
    """By first answer and second. It is symmetric, so both prompts have the same rates."""
    silence: float
    """The chance of no answer, averaged over the prompts."""

    @property
    def doubt(self) -> float:
        """The chance of anything but the likeliest answer."""
        return float(1 - self.joint.sum(axis=1).max())

    def silence_at(self, prompt: int) -> float:
        return float(self.silence * _SILENCE_BY_PROMPT[prompt - 1])

    def draw(self, rng: np.random.Generator) -> list[str | None]:
        """Return a first and a second answer; None is silence."""
        pair = divmod(int(rng.choice(self.joint.size, p=self.joint.ravel())), len(self.answers))
        silent = rng.random(2) < [self.silence_at(1), self.silence_at(2)]
        return [None if mute else self.answers[at] for at, mute in zip(pair, silent, strict=True)]


def opinion_of(
    stimulus: str,
    label: str | None,
    kind: str | None,
    viewing: Presentation,
    answers: Sequence[str],
) -> Opinion:
    """Return the published opinion of a digit, or else a plausible one of any stimulus."""
    row = published_answers().get(stimulus)
    if row and row["label"] == label and set(NUMERALS) <= set(answers):
        shares, silence = _shares(row[viewing])
        return Opinion(NUMERALS, _joint(shares, row.get(f"{viewing}_change", "")), silence)
    turn = turn_of(stimulus)
    best = answers.index(label) if label in answers else int(turn * len(answers))
    rival = (best + 1 + int(turn * 997) % max(len(answers) - 1, 1)) % len(answers)
    wrong = {"regular": 0.01, "easy": 0.01, "irregular": 0.3}.get(kind or "", 0.02 + 0.25 * turn)
    shares = np.full(len(answers), 0.2 * wrong / len(answers))
    shares[rival] += 0.8 * wrong
    shares[best] += 1 - wrong
    silence = 0 if viewing == "manual" else _UNPUBLISHED_SILENCE
    return Opinion(tuple(answers), _joint(shares, ""), silence)


@cache
def published_answers() -> dict[str, dict[str, str]]:
    """Return the cells of each digit's row, by the name of the stimulus and then by column."""
    table = read_table(PUBLISHED, {"stimulus": TEXT})
    return {row["stimulus"]: row for row in table.fillna("").to_dict("records")}


def _shares(published: str) -> tuple[Floats, float]:
    """Return each numeral's share of the answers given, and the share of empty answers."""
    entries = [entry.split(":") for entry in published.split()]
    known = {answer: float(share) for answer, share in entries if "?" not in answer + share}
    lost = 100 - sum(known.values())
    if "?" in published or lost > 3:  # less than that is rounding
        heirs = [answer for answer, share in entries if share == "?"]
        heirs = heirs or [numeral for numeral in NUMERALS if numeral not in known]
        known |= dict.fromkeys(heirs, max(lost, 0) / len(heirs))
    shares = np.array([known.get(numeral, 0) for numeral in NUMERALS])
    return shares / shares.sum(), known.get("e", 0) / sum(known.values())


def _joint(shares: Floats, change: str) -> Floats:
    joint = _SECOND_LOOKS * np.outer(shares, shares)
    np.fill_diagonal(joint, 0)
    if change:
        names, percent = change.split(":")
        pair = [int(name) for name in names.split("-")]
        each_way = min(float(percent) / 200, *shares[pair])
        joint[pair, pair[::-1]] = 0
        for numeral in pair:  # its other changes get no more than its share has left
            scale = min((shares[numeral] - each_way) / max(joint[numeral].sum(), 1e-12), 1)
            joint[numeral] *= scale
            joint[:, numeral] *= scale
        joint[pair, pair[::-1]] = each_way
    np.fill_diagonal(joint, np.maximum(shares - joint.sum(axis=1), 0))
    return joint
