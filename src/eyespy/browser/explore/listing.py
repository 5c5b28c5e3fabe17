"""The table of a study's trials, to filter and sort."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from eyespy.browser.explore.cells import Json, menu, records, usual_menus
from eyespy.common.errors import InputError
from eyespy.gaze.criteria import find_column, parse_test
from eyespy.gaze.maps import Indices
from eyespy.gaze.selection import AbsentValue, Selector
from eyespy.pipeline.steps import StudyTables
from eyespy.sessions.trial_key import TRIAL
from eyespy.study.keys import SessionKey

PAGE_ROWS = 100
_FIRST = ("participant", "task", "trial", "flags", "stimulus", "condition")


class Listing:
    """trials.csv, with ``flags``. A trial's id is what [exclude] calls it, as in P01/verbal/3."""

    def __init__(self, tables: StudyTables) -> None:
        trials = tables.table("trials")
        self._keys = pd.MultiIndex.from_frame(trials[TRIAL])
        edited = self._keys.isin(list(tables.edits[TRIAL].itertuples(index=False, name=None)))
        flags = _flags(trials, edited)
        trials = trials.rename(columns={"flags": "flags_variable"}).assign(flags=flags)
        factors = [name for name in tables.study.settings.analysis.factors if name in trials]
        self.table = trials[[*dict.fromkeys([*_FIRST, *factors, *trials.columns])]]
        self.columns = [name for name in self.table if self.table[name].notna().any()]
        wanted = ["participant", "task", "session", "condition", "stimulus"]
        self.menus = usual_menus(trials, [*wanted, *factors])
        self.menus.append("flags")
        self._selector = Selector(self.table)
        self._sessions = {steps.header.key.path: steps for steps in tables.sessions}

    def menu(self, name: str) -> Json:
        return menu(self.table, self._selector, find_column(name, self.table.columns))

    def rows(self, where: Sequence[str], sort: str, among: pd.DataFrame | None) -> Indices:
        """Return the rows that pass the tests, in order. A minus before ``sort`` reverses it."""
        tests = tuple(each for test in where for each in parse_test(test, self.table.columns))
        try:
            rows = self._selector.rows(tests)
        except AbsentValue as fault:
            raise InputError(str(fault).replace("usable fixation", "trial")) from None
        if among is not None:
            rows = rows[np.isin(rows, self._keys.get_indexer(pd.MultiIndex.from_frame(among)))]
        if not sort:
            return rows
        column = find_column(sort.removeprefix("-"), self.table.columns)
        return self._selector.sorted_by(column, rows, descending=sort.startswith("-"))

    def page(self, rows: Indices, first: int) -> Json:
        shown = rows[first : first + PAGE_ROWS]
        return {
            "n": len(rows),
            "page_rows": PAGE_ROWS,
            "ids": self.ids(shown),
            "rows": records(self.table.iloc[shown][self.columns]),
        }

    def ids(self, rows: Indices) -> list[str]:
        return trial_ids(self.table.iloc[rows])

    def row_of(self, trial_id: str) -> int:
        path, _, number = trial_id.rpartition("/")
        if path in self._sessions and number.isdecimal():
            who = self._sessions[path].header.key
            if (key := (who.participant, who.session, who.task, int(number))) in self._keys:
                return int(self._keys.get_indexer([key])[0])
        raise InputError(f"The study has no trial {trial_id}. Choose one under Trials.")

    @cached_property
    def _showings(self) -> Indices:
        """A number for each task, stimulus and picture; -1 without a stimulus or without gaze."""
        picture = self.table["image"].fillna("").str.replace(".*/", "", regex=True)
        numbers = self.table.groupby(["task", "stimulus", picture]).ngroup()
        return np.asarray(numbers.where(self.table["recording"].notna()).fillna(-1), np.intp)

    def alike(self, row: int) -> Indices:
        """Return the rows of the trials that showed what this one did, itself among them."""
        own = self._showings[row]
        return np.flatnonzero(self._showings == own) if own >= 0 else np.array([row])

    def around(self, row: int, rows: Indices) -> Json:
        """Return a trial's place among ``rows``, and its neighbours there."""
        if row not in rows:  # a decision can take a trial out of the list that led to it
            place = int((rows < row).sum())
            before, after, number = rows[:place], rows[place:], None
        else:
            place = int((rows == row).argmax())
            before, after, number = rows[:place], rows[place + 1 :], place + 1
        return {
            "place": number,
            "n": len(rows),
            "previous": next(iter(self.ids(before[-1:])), None),
            "next": next(iter(self.ids(after[:1])), None),
        }


def trial_ids(trials: pd.DataFrame) -> list[str]:
    keys = zip(*(trials[name] for name in (*SessionKey._fields, "trial")), strict=True)
    return [f"{SessionKey(*key).path}/{trial}" for *key, trial in keys]


def _flags(trials: pd.DataFrame, edited: np.ndarray) -> pd.Series:
    """Name, for each trial, what a person should know before trusting it."""
    is_practice = trials["block"] == "practice"
    tests = {
        "practice": is_practice,
        "excluded": trials["excluded"].notna() & ~is_practice,
        "gaze unusable": trials["gaze_excluded"].notna(),
        "doubtful answer": (trials.filter(regex=r"^status_\d+$") == "doubtful").any(axis=1),
        "doubtful lines": trials.reindex(columns=["lines_doubtful"])["lines_doubtful"].eq(True),
        "dropped frames": trials["dropped_frames"] > 0,
        "gaps in sound": trials["audio_overruns"] > 0,
        "edited": pd.Series(edited),
    }
    flags = pd.Series("", trials.index, "str")
    for name, test in tests.items():
        flags[test.fillna(False).astype(bool)] += f", {name}"
    return flags.str.removeprefix(", ").where(flags != "")
