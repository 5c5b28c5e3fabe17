"""The table of a study's trials, to filter and sort."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from eyespy.browser.explore.cells import Json, menu, records, usual_menus
from eyespy.common.errors import InputError
from eyespy.gaze.criteria import Criterion, find_column, parse_test
from eyespy.gaze.interest.hits import numbers
from eyespy.gaze.maps import Indices
from eyespy.gaze.selection import AbsentValue, Selector
from eyespy.pipeline.steps import StudyTables
from eyespy.sessions.edited import picture_names, trials_alike
from eyespy.sessions.trial_key import TRIAL
from eyespy.study.keys import SessionKey
from eyespy.study.timeline import PRACTICE
from eyespy.study.trial_edits import Alike, AreaPlace

PAGE_ROWS = 100
_FIRST = ("participant", "task", "trial", "flags", "stimulus", "condition")
_LAST = (
    *("list_index", "recording", "start_ms", "end_ms"),
    *("audio_start_ms", "audio_end_ms", "image"),
)


class Listing:
    """trials.csv, with ``flags``. A trial's id is what [exclude] calls it, as in P01/verbal/3."""

    def __init__(self, tables: StudyTables) -> None:
        trials = tables.table("trials", coded=True)
        self._keys = pd.MultiIndex.from_frame(trials[TRIAL])
        self._numbers = numbers(trials, "trial")
        self._sessions = {
            key.path: (key, rows)
            for names, rows in trials.groupby(list(SessionKey._fields)).indices.items()
            for key in [SessionKey._make(names)]
        }
        by_eye = [
            (key.participant, key.session, key.task, trial)
            for key, edits in ((steps.header.key, steps.edits) for steps in tables.sessions)
            for edit in edits
            for trial in edit.trials
        ]
        marks = {
            "doubtful answer": trials.index.isin(self._rows_of(tables.doubtful("answers"))),
            "doubtful words": trials.index.isin(self._rows_of(tables.doubtful("words"))),
            "edited": self._keys.isin(by_eye),
        }
        flags = _flags(trials, pd.DataFrame(marks))
        trials = trials.rename(columns={"flags": "flags_variable"}).assign(flags=flags)
        factors = [name for name in tables.study.settings.analysis.factors if name in trials]
        names = dict.fromkeys([*_FIRST, *factors, *trials.columns])
        self.table = trials[sorted(names, key=_LAST.__contains__)]
        self.columns = [name for name in self.table if self.table[name].notna().any()]
        wanted = ["participant", "task", "session", "condition", "stimulus"]
        self.menus = usual_menus(trials, [*wanted, *factors])
        self.menus.append("flags")
        self._selector = Selector(self.table)
        self._flags = {cell: cell.split(", ") for cell in self._selector.values("flags")}

    def _rows_of(self, trials: pd.DataFrame) -> Indices:
        return np.asarray(self._keys.get_indexer(pd.MultiIndex.from_frame(trials)))

    def menu(self, name: str) -> Json:
        if (name := find_column(name, self.table.columns)) == "flags":
            each = (flag for flags in self._flags.values() for flag in flags)
            return {"column": name, "values": [*dict.fromkeys(each)]}
        return menu(self.table, self._selector, name)

    def _widened(self, test: Criterion) -> Criterion:
        """A test for a flag is also about the trials that have other flags beside it."""
        if test.column != "flags":
            return test
        cells = ([c for c, flags in self._flags.items() if v in flags] or [v] for v in test.values)
        test = replace(test, values=tuple(cell for each in cells for cell in each))
        if test.sign == "!=" and set(test.values) < self._flags.keys():
            # An empty cell passes no "!=", but a trial without flags does lack this one.
            others = tuple(cell for cell in self._flags if cell not in test.values)
            return replace(test, sign="=", values=others)
        return test

    def rows(self, where: Sequence[str], sort: str, among: pd.DataFrame | None) -> Indices:
        """Return the rows that pass the tests, in order. A minus before ``sort`` reverses it."""
        tests = [each for test in where for each in parse_test(test, self.table.columns)]
        try:
            rows = self._selector.rows(tuple(map(self._widened, tests)))
        except AbsentValue as fault:
            raise InputError(str(fault).replace("usable fixation", "trial")) from None
        if among is not None:
            rows = rows[np.isin(rows, self._rows_of(among))]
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
        keys = (self._keys[row] for row in rows)
        return [f"{SessionKey(who, task, visit).path}/{n}" for who, visit, task, n in keys]

    def find(self, trial_id: str) -> tuple[SessionKey, int, int]:
        """Return a trial's session, its number and its row."""
        path, _, number = trial_id.rpartition("/")
        if path in self._sessions and number.isdecimal():
            key, rows = self._sessions[path]
            if len(found := rows[self._numbers[rows] == int(number)]):
                return key, int(number), int(found[0])
        raise InputError(f"The study has no trial {trial_id}. Choose one under Trials.")

    def alike(self, row: int, area: AreaPlace | None = None) -> Alike | None:
        """Return what a trial showed; None without a stimulus or without gaze."""
        own = self.table[["stimulus", "recording", "image"]].iloc[[row]]
        if pd.isna(stimulus := own["stimulus"].iloc[0]) or pd.isna(own["recording"].iloc[0]):
            return None
        return Alike(stimulus=stimulus, picture=picture_names(own).iloc[0], area=area)

    def n_alike(self, row: int) -> int:
        alike = self.alike(row)
        return len(self.rows_alike(self.table["task"].iloc[row], alike)) if alike else 0

    def rows_alike(self, task: str, alike: Alike) -> Indices:
        table = self.table[["task", "stimulus", "recording", "image"]].reset_index(drop=True)
        return np.asarray(trials_alike(table[table["task"] == task], alike).index)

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


def _flags(trials: pd.DataFrame, marks: pd.DataFrame) -> pd.Series:
    """Name, for each trial, what a person should know before trusting it."""
    is_practice = trials["block"] == PRACTICE
    tests = {
        "practice": is_practice,
        "excluded": trials["excluded"].notna() & ~is_practice,
        "gaze unusable": trials["gaze_excluded"].notna(),
        "doubtful lines": trials.reindex(columns=["lines_doubtful"])["lines_doubtful"].eq(True),
        "dropped frames": trials["dropped_frames"] > 0,
        "gaps in sound": trials["audio_overruns"] > 0,
        **dict(marks.items()),
    }
    flags = pd.Series("", trials.index, "str")
    for name, test in tests.items():
        flags[test.fillna(False).astype(bool)] += f", {name}"
    return flags.str.removeprefix(", ").where(flags != "")
