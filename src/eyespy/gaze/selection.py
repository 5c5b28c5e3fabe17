"""Selecting fixations by any column, and splitting a selection into groups."""

import contextlib
import functools
import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import folded
from eyespy.common.numbers import MISSING, parse_numbers
from eyespy.common.table_files import FLAGS
from eyespy.gaze.criteria import Criterion, parse_test
from eyespy.gaze.maps import Indices, split_by

EMPTY = "()"
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class AbsentValue(InputError):
    """A test names a value that its column never holds."""


@dataclass(frozen=True)
class Selection:
    """The rows that pass ``criteria`` and hold the values of ``group``."""

    criteria: tuple[Criterion, ...]
    rows: Indices
    group: Mapping[str, str] = field(default_factory=dict)
    name: str = ""

    @property
    def cells(self) -> dict[str, str]:
        """The selection as a row of a batch table."""
        tests: dict[str, list[str]] = {"name": [self.name]} if self.name else {}
        for criterion in self.criteria:
            tests.setdefault(criterion.column, []).append(criterion.cell)
        return {column: " & ".join(cells) for column, cells in tests.items()} | dict(self.group)

    def __str__(self) -> str:
        words = [str(test) for test in self.criteria if test.column not in self.group]
        words += [f"{column} {value}" for column, value in self.group.items()]
        return ": ".join(filter(None, (self.name, ", ".join(words)))) or "all fixations"


def select(fixations: pd.DataFrame, *tests: str) -> pd.DataFrame:
    """Return the rows that pass every test, such as ``"phase=bV1", "lapse_ms>-1000"``."""
    fixations = with_answer(fixations)
    criteria = tuple(found for test in tests for found in parse_test(test, fixations.columns))
    return fixations.iloc[Selector(fixations).rows(criteria)]


def passing(table: pd.DataFrame, test: str) -> NDArray[np.bool_]:
    """Mark the rows that pass a test, in one part of a table that may lack its column or values."""
    selector, passed = Selector(table), np.ones(len(table), bool)
    try:
        criteria = parse_test(test, table.columns)
    except InputError:
        return ~passed
    for criterion in criteria:
        named = np.zeros(len(table), bool)
        sign = "=" if criterion.sign == "!=" else criterion.sign
        for value in criterion.values:
            with contextlib.suppress(AbsentValue):
                named[selector.rows((Criterion(criterion.column, sign, (value,)),))] = True
        passed &= named if sign == criterion.sign else ~named & table[criterion.column].notna()
    return passed


def with_answer(fixations: pd.DataFrame) -> pd.DataFrame:
    """Add, to a study's fixations, two columns that select gaze by what was said.

    ``answer`` is the answer that lapse_ms counts from. ``pair`` is both answers in sorted order,
    so that "4+9" is 4 then 9, or 9 then 4.
    """
    if not {"phase", "answer_1", "answer_2"} <= set(fixations.columns):
        return fixations
    first, second = (fixations[name].astype("str") for name in ("answer_1", "answer_2"))
    derived = {
        "answer": first.where(fixations["phase"].isin(["bV1", "V1", "V1+"]), second),
        "pair": (first + "+" + second).where(first <= second, second + "+" + first),
    }
    return fixations.assign(**{name: new for name, new in derived.items() if name not in fixations})


class Selector:
    """Runs many selections on one table, sharing the work that they have in common."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._column = functools.cache(lambda name: _Column(table[name]))
        self._n_rows = len(table)
        self._narrowed = functools.lru_cache(maxsize=256)(self._narrow)

    def rows(self, criteria: tuple[Criterion, ...]) -> Indices:
        """Return the positions of the rows that pass. An empty cell passes only ``=()``."""
        return self._narrowed(criteria)

    def values(self, name: str) -> list[str]:
        """Return what a column holds, as a test would spell it, in natural order."""
        column = self._column(name)
        codes = np.unique(column.codes)
        return [column.words[code] for code in codes[np.argsort(column.ranks[codes])]]

    def sorted_by(self, name: str, rows: Indices, *, descending: bool = False) -> Indices:
        """Return ``rows`` in the natural order of a column, with empty cells last."""
        column = self._column(name)
        codes = column.codes[rows]
        return rows[np.lexsort([column.ranks[codes] * (-1 if descending else 1), codes < 0])]

    def split(self, selection: Selection, by: Sequence[str]) -> Iterator[Selection]:
        """Yield a selection for each combination of the columns' values, in natural order."""
        if not by or not len(selection.rows):
            yield selection
            return
        columns = [self._column(name) for name in by]
        ranks = pd.DataFrame(dict(enumerate(c.ranks[c.codes[selection.rows]] for c in columns)))
        groups = ranks.groupby(list(ranks.columns))
        for part in split_by(groups.ngroup().to_numpy(), groups.ngroups):
            rows = selection.rows[part]
            group = {column.name: column.words[column.codes[rows[0]]] for column in columns}
            yield Selection(selection.criteria, rows, group, selection.name)

    def _narrow(self, criteria: tuple[Criterion, ...]) -> Indices:
        if not criteria:
            return np.arange(self._n_rows)
        rows, column = self._narrowed(criteria[:-1]), self._column(criteria[-1].column)
        return rows.compress(column.passing(criteria[-1])[column.codes[rows]])


class _Column:
    """A column as its distinct values and a code for each row. Code -1 is an empty cell."""

    def __init__(self, cells: pd.Series) -> None:
        self.name = str(cells.name)
        self.codes, self.values = pd.factorize(cells)
        self.is_flag = pd.api.types.is_bool_dtype(cells)
        self.is_number = pd.api.types.is_numeric_dtype(cells) and not self.is_flag

    @functools.cached_property
    def words(self) -> list[str]:
        if self.is_number:
            return [*(f"{value:.15g}" for value in self.values), EMPTY]
        return [*(str(v).lower() if self.is_flag else str(v) for v in self.values), EMPTY]

    @functools.cached_property
    def ranks(self) -> Indices:
        """Each value's place in an order that puts trial 2 before trial 10, and empty last."""
        keys = [
            value if self.is_number else re.sub(r"\d+", lambda n: n[0].zfill(20), word.casefold())
            for value, word in zip(self.values, self.words, strict=False)
        ]
        return np.append(np.argsort(np.argsort(keys)), len(keys))

    @functools.cached_property
    def numbers(self) -> NDArray[np.float64]:
        if self.is_number:
            return np.asarray(self.values, float)
        texts = pd.Series(self.words[:-1], dtype="str")
        try:
            parsed = parse_numbers(Path(), {self.name: texts}, point_is_sure=True)
        except InputError:
            raise InputError(
                f"Column {self.name} holds text, such as '{texts.max()}', so it cannot be "
                f"compared with < or >. List its values instead: {self.name}=A|B."
            ) from None
        return np.asarray(parsed[self.name], float)

    @functools.cached_property
    def _spellings(self) -> dict[str, list[int]]:
        """The codes under each loose spelling."""
        codes: dict[str, list[int]] = {}
        for code, word in enumerate(self.words[:-1]):
            codes.setdefault(self._loose(word), []).append(code)
        return codes

    def _loose(self, word: str) -> str:
        """Ignore case, what a spreadsheet does to a number (007, 7.0), and a pair's order."""
        if re.fullmatch(r"\d{1,15}([.,]\d+)?", word):
            return f"{float(word.replace(',', '.')):.15g}"
        parts = folded(word).split("+")
        return "+".join(sorted(parts) if self.name == "pair" else parts)

    def passing(self, criterion: Criterion) -> NDArray[np.bool_]:
        """Tell for each value, and last for an empty cell, whether it passes."""
        if compare := _COMPARE.get(criterion.sign):
            return np.append(compare(self.numbers, _number(criterion.values[0], self.name)), False)
        named = np.zeros(len(self.values) + 1, bool)
        absent = []
        whole = "|".join(criterion.values)  # a cell may itself be "boat|ship"
        is_whole = not self.is_number and whole in self.words
        for typed in [whole] if is_whole else criterion.values:
            codes = self._codes(typed)
            named[codes] = True
            if not codes and not (self.is_number or self.is_flag):
                absent.append(typed)
        # A numeral that nobody said is no slip of the pen, if the rest of the test makes sense.
        lenient = named.any() or criterion.sign == "!="
        if slips := [typed for typed in absent if not (lenient and re.fullmatch(r"\d", typed))]:
            hint = spelling_hint(slips[0], self.words[:-1] or [EMPTY])
            raise AbsentValue(f"No usable fixation has {self.name} '{slips[0]}'. {hint}")
        return named if criterion.sign == "=" else np.append(~named[:-1], False)

    def _codes(self, typed: str) -> list[int]:
        if typed == EMPTY or (typed.lower() in MISSING and (self.is_number or self.is_flag)):
            return [-1]
        if self.is_number:
            return list(np.flatnonzero(self.numbers == _number(typed, self.name)))
        if self.is_flag and typed.lower() not in FLAGS:
            raise InputError(f"Column {self.name} is true or false, so it cannot be '{typed}'.")
        if self.is_flag:
            return self._spellings.get(str(FLAGS[typed.lower()]).lower(), [])
        codes = self._spellings.get(self._loose(typed), [])
        if exact := [code for code in codes if self.words[code] == typed]:
            return exact
        if len(codes) > 1:
            meanings = " or ".join(f"'{self.words[code]}'" for code in codes)
            raise InputError(f"{self.name} '{typed}' could be {meanings}. Spell it exactly.")
        return codes


def _number(typed: str, column: str) -> float:
    if re.fullmatch(r"[+-]?\d+", typed):
        return float(typed)
    bare = typed.removesuffix(column.rpartition("_")[2]).strip()  # "-1000 ms" under lapse_ms
    try:
        cells = {column: pd.Series([bare], dtype="str")}
        number = float(parse_numbers(Path(), cells, point_is_sure=False)[column].iloc[0])
    except InputError:
        number = np.nan
    if np.isnan(number):
        raise InputError(
            f"The test on {column} needs a number, and '{typed}' is not plainly one. Write it "
            "like 1250 or 1.25; with three decimals, add a zero (1.1250)."
        )
    return number
