"""What a label belongs to, which decides how scanpaths are held out and how labels are shuffled."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.learning.scanpaths import Floats, Ints, Scanpaths
from eyespy.learning.timing import log_lengths, shuffle_with_time, time_evidence
from eyespy.learning.trials import Trials, is_answer

Unit = Literal["participant", "stimulus", "scanpath"]
CLASS_LIMIT = 2000
_FEW_PEOPLE = 8  # fewer have too few orders for their labels to be exchanged as wholes


@dataclass(frozen=True)
class Design:
    """Labelled scanpaths. ``paths.groups`` numbers the units that are held out together.

    Shuffling exchanges the labels of ``carriers`` within ``blocks``, in one random order of the
    ``shuffled_units`` for all blocks. ``by_stimulus`` says that a model may know the stimulus
    without knowing the label.
    """

    paths: Scanpaths
    codes: Ints
    classes: list[str]
    level: Unit
    held_out: Unit
    by_stimulus: bool
    shuffling: str
    carriers: Ints
    blocks: Ints
    shuffled_units: Ints
    by_time: Floats | None = None
    """For an answer: how well each scanpath's length suits each label. See ``timing``."""

    def folds(self, count: int, codes: Ints | None = None, units: Ints | None = None) -> Ints:
        """Deal the units into at most ``count`` folds, and return each scanpath's fold.

        Units that have one label each are dealt class by class. Holding out one of them alone
        would leave its class short in training, and push accuracy below chance.
        """
        codes = self.codes if codes is None else codes
        units = self.paths.groups if units is None else units
        of_unit = np.zeros(units.max() + 1, int)
        if _decides(units, codes):
            of_unit[units] = codes
            count = min(count, max(2, len(of_unit) // len(self.classes)))
        order = np.lexsort((np.random.default_rng(0).random(len(of_unit)), of_unit))
        return np.argsort(order)[units] % count

    def shuffled(self, rng: np.random.Generator, rows: Ints) -> Ints:
        """Return the labels of these scanpaths as chance might have given them."""
        if self.by_time is not None:
            return shuffle_with_time(self.codes[rows], self.blocks[rows], self.by_time[rows], rng)
        _, first, carrier = np.unique(self.carriers[rows], return_index=True, return_inverse=True)
        leading = rows[first]  # one scanpath of each carrier
        blocks, units, codes = (
            self.blocks[leading],
            self.shuffled_units[leading],
            self.codes[leading],
        )
        tie_break = 1e-9
        drawn = rng.random(units.max() + 1)[units] + rng.random(len(first)) * tie_break
        moved = np.empty_like(codes)
        moved[np.lexsort((drawn, blocks))] = codes[np.lexsort((units, blocks))]
        return moved[carrier]


def plan(trials: Trials, label: str, hold_out: Unit | None = None) -> Design:
    """Work out the design of scanpaths that all have a label."""
    table, each = trials.table, np.arange(len(trials.table))
    classes, codes = np.unique(table["truth"].to_numpy(str), return_inverse=True)
    if not 2 <= len(classes) <= CLASS_LIMIT:
        raise InputError(
            f"{label} has {len(classes):,} value(s) among the scanpaths, and a label needs from 2 "
            f"to {CLASS_LIMIT:,}. Fill in its column, or choose another label or selection."
        )
    people, pictures = (_numbered(table, key) for key in ("participant", "stimulus"))
    units: dict[Unit, Ints] = {"participant": people, "stimulus": pictures, "scanpath": each}
    if hold_out is None:
        wanted: Unit = "stimulus" if label == "participant" else "participant"
        hold_out = wanted if units[wanted].any() else "scanpath"
    _require_repeats(units[hold_out], codes, label, hold_out)
    # The label belongs to the coarsest unit that decides it, unless it merely names that unit.
    owners = [
        unit
        for unit, numbers in units.items()
        if len(classes) < numbers.max() + 1 and _decides(numbers, codes)
    ]
    level = min(owners, key=lambda unit: (units[unit].max(), unit != "scanpath"))
    free_of_stimulus = bool(pictures.any()) and not _decides(pictures, codes)
    blocks: Ints = np.zeros_like(each)
    shuffled_units = units[level]
    if level != "scanpath":
        shuffling = f"between {'participants' if level == 'participant' else 'stimuli'}"
    elif free_of_stimulus:
        shuffling, blocks = "within each stimulus", pictures
        if people.max() + 1 >= _FEW_PEOPLE and label != "participant":
            shuffled_units = people
    elif people.any() and not _decides(people, codes):
        shuffling, blocks = "within each participant", people
    else:
        shuffling = "between scanpaths"
    by_time = None
    if level == "scanpath" and is_answer(label):
        by_time = time_evidence(log_lengths(trials.paths), codes, pictures)
        shuffling += ", keeping the link with time"
    return Design(
        replace(trials.paths, groups=units[hold_out]),
        codes,
        classes.tolist(),
        level,
        hold_out,
        free_of_stimulus and hold_out != "stimulus",
        shuffling,
        units[level],
        blocks,
        shuffled_units,
        by_time,
    )


def _numbered(table: pd.DataFrame, key: str) -> Ints:
    if key not in table:
        return np.zeros(len(table), int)
    return np.unique(table[key].fillna("").to_numpy(str), return_inverse=True)[1]


def _decides(units: Ints, codes: Ints) -> bool:
    """Tell whether each unit has one label."""
    some = np.zeros(units.max() + 1, int)
    some[units] = codes
    return bool((some[units] == codes).all())


def _require_repeats(units: Ints, codes: Ints, label: str, unit: Unit) -> None:
    if (pd.Series(units).groupby(codes).nunique() > 1).sum() < 2:
        raise InputError(
            f"Fewer than two values of {label} occur with more than one {unit}, so a {unit} that "
            "is held out leaves nothing to learn its label from. Add data, name the scanpaths in "
            "the columns participant, stimulus and trial, or choose another label or --hold-out."
        )
