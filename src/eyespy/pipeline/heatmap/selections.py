"""From a source and the analyst's tests to the fixations of each selection."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.gaze.areas import Showing
from eyespy.gaze.criteria import Criterion, find_column, parse_test
from eyespy.gaze.files import read_batch
from eyespy.gaze.maps import LARGEST_SCREEN_PX, Kernel, Points
from eyespy.gaze.selection import AbsentValue, Selection, Selector, with_answer
from eyespy.pipeline.source import Source, only_screen
from eyespy.recordings.exports.layouts import RESOLUTION, SCREEN_COLUMNS
from eyespy.recordings.fixation_table import screens_of

# Naming one of these asks for rows that are left out by default.
LIFTING = {
    "eye": "eye",
    "other_eye": "eye",
    "block": "block",
    "before_stimulus": "before_stimulus",
    "period": "period",
}


class Gaze:
    """A source's fixations, made ready for many selections."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.fixations = with_answer(source.fixations)
        self.selector = Selector(self.fixations)

    @functools.cached_property
    def points(self) -> Points:
        """The source has left out whatever is off each row's own screen."""
        return Points.of(self.fixations, Kernel((LARGEST_SCREEN_PX,) * 2))

    @functools.cached_property
    def showing(self) -> Showing:
        return Showing(self.fixations)

    @property
    def stimuli(self) -> np.ndarray:
        """Each row's stimulus, or None."""
        return self.showing.stimuli


@dataclass(frozen=True)
class Chosen:
    """A selection and the gaze that its rows count in."""

    gaze: Gaze
    selection: Selection
    line: int = 0
    """Of the batch table."""

    @property
    def points(self) -> Points:
        return self.gaze.points[self.selection.rows]

    @property
    def fixations(self) -> pd.DataFrame:
        return self.gaze.fixations.iloc[self.selection.rows]

    @property
    def stimuli(self) -> np.ndarray:
        return self.gaze.stimuli[self.selection.rows]


def kernels_of(
    path: Path, chosen: Sequence[Chosen], sigma_px: float | None, cutoff: float | None
) -> tuple[list[Kernel], list[str]]:
    """Return each selection's kernel, and notes. Those on one screen share one.

    What is not given comes from the study or the file, or else from the thesis.
    """
    source = chosen[0].gaze.source
    screens = [source.screen_px or only_screen(path, source, one.fixations) for one in chosen]
    if not all(
        screen or not len(one.selection.rows) for screen, one in zip(screens, chosen, strict=True)
    ):
        reach = source.fixations[["x_px", "y_px"]].quantile(0.999)
        raise InputError(
            f"{path}: it does not say how large the screen was, and the measures depend on that. "
            f"Add the size, such as --screen 1920x1080. Its fixations reach about "
            f"x = {reach['x_px']:.0f} and y = {reach['y_px']:.0f}."
        )
    first = next(filter(None, [*screens, *screens_of(source.fixations)]), (LARGEST_SCREEN_PX,) * 2)
    usual = source.kernel or Kernel  # whose attributes are the defaults
    kernels, notes = {}, []
    for screen in dict.fromkeys(screen or first for screen in screens):
        degree_px = np.nan if source.kernel else _degree_px(source, screen)
        if sigma_px is None and not source.kernel and not degree_px > 0:
            notes.append(
                f"Sigma is {usual.sigma_px:g} px, since the source does not say how many pixels "
                "make a degree. Give that as --sigma-px."
            )
        own_px = degree_px if degree_px > 0 else usual.sigma_px
        kernels[screen] = Kernel(
            screen,
            own_px if sigma_px is None else sigma_px,
            usual.cutoff if cutoff is None else cutoff,
        )
    if len(kernels) > 1:
        each = (f"{k.sigma_px:g} px on {w}x{h}" for (w, h), k in kernels.items())
        notes.append(f"Each selection is on its own screen, with a sigma of {' or '.join(each)}.")
    return [kernels[screen or first] for screen in screens], notes


def _degree_px(source: Source, screen_px: tuple[int, int]) -> float:
    """One value for a screen, whatever is selected, so that its maps can be compared."""
    rows = source.fixations.reindex(columns=[RESOLUTION, *SCREEN_COLUMNS]).astype(float)
    if source.screen_px is None:
        rows = rows[(rows[list(SCREEN_COLUMNS)] == list(screen_px)).all(axis=1)]
    return float(np.round(rows[RESOLUTION].median(), 1))


def choose(
    path: Path,
    gaze_keeping: Callable[[frozenset[str]], Gaze],
    where: Sequence[str],
    by: Sequence[str],
    batch: Path | None,
) -> tuple[list[Chosen], list[str]]:
    """Return every selection, and notes on batch rows that chose nothing.

    ``gaze_keeping`` gives the source with some default exclusions lifted, and remembers it.
    ``where`` narrows every row of ``batch``, and ``by`` splits each.
    """
    usual = gaze_keeping(frozenset())
    columns = [*usual.fixations.columns, *(["period"] if usual.source.sessions else [])]
    shared = tuple(criterion for test in where for criterion in parse_test(test, columns))
    by = [*dict.fromkeys(find_column(name, columns) for name in by)]

    def gaze_for(criteria: tuple[Criterion, ...]) -> Gaze:
        named = {*by, *(criterion.column for criterion in criteria)}
        return gaze_keeping(frozenset(LIFTING[name] for name in named & LIFTING.keys()))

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
        chosen += [Chosen(gaze, part, line) for part in parts]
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
