"""From a source and the analyst's tests to the fixations of each selection."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.gaze.criteria import Criterion, find_column, parse_test
from eyespy.gaze.files import read_batch
from eyespy.gaze.maps import Kernel, Points
from eyespy.gaze.selection import AbsentValue, Selection, Selector, with_answer
from eyespy.pipeline.source import Source, load_source

# Naming one of these asks for rows that are left out by default.
_LIFTING = {
    "eye": "eye",
    "other_eye": "eye",
    "block": "block",
    "before_stimulus": "before_stimulus",
}


class Gaze:
    """A source's fixations, made ready for many selections."""

    def __init__(self, source: Source, kernel: Kernel) -> None:
        self.source = source
        self.fixations = with_answer(source.fixations)
        self.selector = Selector(self.fixations)
        self.points = Points.of(self.fixations, kernel)

    @functools.cached_property
    def stimuli(self) -> np.ndarray:
        """Each row's stimulus, or None."""
        names = self.fixations.reindex(columns=["stimulus"])["stimulus"]
        return np.asarray(names.astype("str").to_numpy(object, na_value=None))


@dataclass(frozen=True)
class Chosen:
    """A selection and the gaze that its rows count in."""

    gaze: Gaze
    selection: Selection

    @property
    def points(self) -> Points:
        return self.gaze.points[self.selection.rows]

    @property
    def fixations(self) -> pd.DataFrame:
        return self.gaze.fixations.iloc[self.selection.rows]

    @property
    def stimuli(self) -> np.ndarray:
        return self.gaze.stimuli[self.selection.rows]


def open_gaze(
    path: Path, screen_px: tuple[int, int] | None, sigma_px: float | None, cutoff: float | None
) -> tuple[Gaze, Kernel]:
    """Load a source. What is not given comes from the study, or else from the thesis."""
    source = load_source(path, screen_px)
    if source.screen_px is None:
        reach = source.fixations[["x_px", "y_px"]].quantile(0.999)
        raise InputError(
            f"{path}: it does not say how large the screen was, and the measures depend on that. "
            f"Add the size, such as --screen 1920x1080. Its fixations reach about "
            f"x = {reach['x_px']:.0f} and y = {reach['y_px']:.0f}."
        )
    usual = source.kernel or Kernel  # whose attributes are the defaults
    kernel = Kernel(
        source.screen_px,
        usual.sigma_px if sigma_px is None else sigma_px,
        usual.cutoff if cutoff is None else cutoff,
    )
    return Gaze(source, kernel), kernel


def choose(
    path: Path,
    usual: Gaze,
    kernel: Kernel,
    where: Sequence[str],
    by: Sequence[str],
    batch: Path | None,
) -> tuple[list[Chosen], list[str]]:
    """Return every selection, and notes on batch rows that chose nothing.

    ``where`` narrows every row of ``batch``, and ``by`` splits each.
    """
    columns = list(usual.fixations.columns)
    shared = tuple(criterion for test in where for criterion in parse_test(test, columns))
    by = [*dict.fromkeys(find_column(name, columns) for name in by)]

    @functools.cache
    def gaze_keeping(lifted: frozenset[str]) -> Gaze:
        return Gaze(load_source(path, kernel.screen_px, lifted), kernel) if lifted else usual

    def gaze_for(criteria: tuple[Criterion, ...]) -> Gaze:
        named = {*by, *(criterion.column for criterion in criteria)}
        return gaze_keeping(frozenset(_LIFTING[name] for name in named & _LIFTING.keys()))

    chosen: list[Chosen] = []
    notes = []
    for line, (name, own) in (read_batch(batch, columns) if batch else {0: ("", ())}).items():
        gaze = gaze_for(shared + own)
        if not len(gaze.selector.rows(shared)) and not batch:
            raise InputError(f"{path}: {_why_none(gaze, shared)}")
        try:
            rows = gaze.selector.rows(shared + own)
            if not len(rows):
                notes.append(f"{batch}, line {line}: {_why_none(gaze, shared + own)}")
        except AbsentValue as fault:
            rows = np.empty(0, np.intp)
            notes.append(f"{batch}, line {line}: {fault}")
        except InputError as fault:
            raise InputError(f"{batch}, line {line}: {fault}") from None
        parts = gaze.selector.split(Selection(shared + own, rows, name=name), by)
        chosen += [Chosen(gaze, part) for part in parts]
    return chosen, notes


def _why_none(gaze: Gaze, criteria: tuple[Criterion, ...]) -> str:
    counts = [len(gaze.selector.rows(criteria[:used])) for used in range(len(criteria) + 1)]
    if not counts[0]:
        reasons = "; ".join(f"{reason}: {n:,}" for reason, n in gaze.source.left_out.items())
        return (
            f"it has no usable fixation ({reasons or 'none was recorded'}). Check the screen's "
            "size; 'eyespy import --detect' finds fixations in a recording that has only samples."
        )
    last = counts.index(0) - 1
    return f"'{criteria[last]}' leaves none of {counts[last]:,} fixations. Loosen the selection."
