"""Each selection's gaze in each area, with the trials that have no fixation."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd

from eyespy.gaze.areas import COLUMNS, Area, Showing, dwell_rows
from eyespy.gaze.maps import Indices
from eyespy.gaze.selection import AbsentValue, Selection, Selector
from eyespy.pipeline.heatmap.selections import Chosen, Gaze

_NO_ROWS = np.empty(0, np.intp)
# A test on one of these chooses fixations within a trial, and leaves the trial itself in.
_WITHIN_TRIALS = ("trial_ms", "start_ms", "end_ms", "duration_ms", "x_px", "y_px", "pupil")


def dwell_tables(
    chosen: Sequence[Chosen], areas: Sequence[Area]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the selections' cells and the results, with a row for each selection and area."""
    by_stimulus: dict[str | None, list[Area]] = {}
    for area in areas:
        by_stimulus.setdefault(area.stimulus, []).append(area)
    trials_of = functools.cache(_Trials)
    cells, rows = [], []
    for (gaze, _), group in groupby(chosen, lambda one: (one.gaze, one.line)):
        trials = trials_of(gaze)
        for selection, own_trials in trials.matched([one.selection for one in group]):
            stimuli = [None, *gaze.stimuli[selection.rows], *trials.showing.stimuli[own_trials]]
            own = [area for name in dict.fromkeys(stimuli) for area in by_stimulus.get(name, [])]
            shown = [gaze.showing.of(area, selection.rows) for area in own]
            found = dwell_rows(
                gaze.points[selection.rows], own, shown, trials.counts(own, own_trials)
            )
            rows += found
            cells += [selection.cells] * len(found)
    names = dict.fromkeys(name for one in chosen for name in one.selection.cells)
    return pd.DataFrame(cells, columns=list(names), dtype="str"), pd.DataFrame(
        rows, columns=COLUMNS
    )


class _Trials:
    """The trials that count, selected as their fixations are."""

    def __init__(self, gaze: Gaze) -> None:
        given = gaze.source.usable_trials
        table = pd.DataFrame() if given is None else given
        self._table = table.drop(columns=[*_WITHIN_TRIALS, "eye"], errors="ignore")
        self._selector, self.showing = Selector(self._table), Showing(self._table)

    def matched(self, parts: list[Selection]) -> Iterator[tuple[Selection, Indices]]:
        """Yield the parts of one split selection with their trials, and the parts with no gaze."""
        whole, by = replace(parts[0], group={}), list(parts[0].group)
        tests = tuple(test for test in whole.criteria if test.column not in _WITHIN_TRIALS)
        rows = _NO_ROWS
        if {*by, *(test.column for test in tests)} <= set(self._table):
            with suppress(AbsentValue):
                rows = self._selector.rows(tests)
        left = {tuple(part.group.values()): part for part in parts}
        for part in self._selector.split(replace(whole, rows=rows), by) if len(rows) else ():
            yield left.pop(tuple(part.group.values()), replace(part, rows=_NO_ROWS)), part.rows
        yield from ((part, _NO_ROWS) for part in left.values())

    def counts(self, areas: Sequence[Area], rows: Indices) -> dict[str, int]:
        """Return how many of these trials had each name of an area."""
        had: dict[str, set[int]] = {}
        for area in areas:
            if all(test.column in self._table for test in area.tests):
                had.setdefault(area.name, set()).update(rows[self.showing.of(area, rows)])
        return {name: len(trials) for name, trials in had.items()}
