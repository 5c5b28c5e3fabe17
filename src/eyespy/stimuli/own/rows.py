"""A task's trial lists, read and checked against the columns that its settings name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path
from typing import Self

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.schemas import TEXT
from eyespy.common.table_files import plain_name, read_cells
from eyespy.study.folder import Study
from eyespy.study.settings.base import Location, place_of, read_toml_text
from eyespy.study.settings.filling import Fillable, cell, columns_in
from eyespy.study.settings.tasks import TaskTable
from eyespy.study.stimulus_table import LIMIT_ROWS
from eyespy.study.timeline import PRACTICE

_FAILED_FORMULA = re.compile(r"#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL)!)")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True)
class Row:
    cells: dict[str, str]
    """Every column of the task's lists. An empty cell is an empty text."""
    block: str
    path: Path
    line: int

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}"

    def in_condition(self, name: str) -> Self:
        """Return this row for the people who get one of the study's [[conditions]]."""
        if "condition" in self.cells:
            raise InputError(
                f"{self.path}: it has a column condition, and study.toml has [[conditions]]. "
                "Rename the column, or remove them."
            )
        return replace(self, cells=self.cells | {"condition": name})


def setting_place(study: Study, task: str, *location: str | int) -> str:
    """Name one of a task's settings, with its line in study.toml."""
    text = read_toml_text(study.root / "study.toml")
    return f"study.toml {place_of(('task', task, *location), text)}"


def parts_of(table: TaskTable) -> Iterator[tuple[Location, Fillable]]:
    """Yield the task's table and those inside it, each with its place."""
    yield (), table
    yield from ((("show", at), show) for at, show in enumerate(table.show))
    yield from ((("listen", at), listen) for at, listen in enumerate(table.listen))


def _named_columns(table: TaskTable) -> dict[str, Location]:
    named: dict[str, Location] = {}
    for location, part in parts_of(table):
        for setting, value in part.patterns().items():
            named |= dict.fromkeys(columns_in(value), (*location, setting))
    for setting in ("item", "latin_square", "lists", "blocks", "max_run", "min_gap"):
        value = getattr(table, setting) or ()
        named |= dict.fromkeys([value] if isinstance(value, str) else value, (setting,))
    return named


def read_rows(study: Study, task: str) -> list[Row]:
    """Return the rows of the trial list, then the fillers, then the practice list."""
    table = study.settings.task[task]
    rows = _read(study, task, "trials")
    blocks = list(dict.fromkeys(row.block for row in rows if row.block != PRACTICE))
    if not blocks:
        raise InputError(f"{rows[0].path}: all its rows are practice. Add the real trials.")
    if table.fillers:
        rows = [replace(row, cells={"filler": "no"} | row.cells) for row in rows]
        for row, block in zip(_read(study, task, "fillers"), cycle(blocks)):
            named = cell(row.cells, table.blocks or "block")
            cells = row.cells | {"filler": "yes"}
            rows.append(replace(row, cells=cells, block=row.block if named else block))
    if table.practice:
        rows += [replace(row, block=PRACTICE) for row in _read(study, task, "practice")]
    for name in table.block_instructions:
        if name not in (known := {row.block for row in rows}):
            place = setting_place(study, task, "block_instructions")
            raise InputError(f"{place}: no block is called {name!r}. {spelling_hint(name, known)}")
    columns = dict.fromkeys(rows[0].cells)
    spelt = set(map(plain_name, columns))
    columns |= dict.fromkeys(n for row in rows for n in row.cells if plain_name(n) not in spelt)
    return [replace(row, cells={name: cell(row.cells, name) for name in columns}) for row in rows]


def _read(study: Study, task: str, setting: str) -> list[Row]:
    table = study.settings.task[task]
    path = study.root / getattr(table, setting).replace("\\", "/")
    named = _named_columns(table)
    if study.settings.listed_conditions:
        named.pop("condition", None)
    spellings = {plain_name(name): name for name in ("block", "condition", "label", *named)}
    schema = dict.fromkeys(spellings.values(), TEXT)
    stored = read_cells(path, schema, or_first_row=True)
    sheet = stored.table(schema).fillna("")
    if not 0 < len(sheet) <= LIMIT_ROWS:
        raise InputError(f"{path}: it lists {len(sheet):,} trials. List 1 to {LIMIT_ROWS:,}.")
    # Practice and fillers need only the columns that make a trial, not those that order it.
    for name, location in named.items():
        needed = setting == "trials" or location[0] not in table.FOR_ALL_TRIALS - {"show", "listen"}
        if needed and plain_name(name) not in map(plain_name, sheet.columns):
            raise InputError(
                f"{path}: it has no column {name!r}, which {setting_place(study, task, *location)} "
                f"asks for. {spelling_hint(name, sheet.columns)}"
            )
    _require_braces(study, task, list(sheet.columns))
    times = {name for name, place in named.items() if str(place[-1]).endswith("_ms")}
    # Semicolons go with decimal commas, and there 1.500 is likely a second and a half.
    may_be_grouped = times if stored.separator == ";" else set()
    rows = []
    for line, record in zip(sheet.index, sheet.to_dict("records"), strict=True):
        cells = {str(name): text for name, text in record.items()}
        if failed := [name for name in named if _FAILED_FORMULA.fullmatch(cell(cells, name))]:
            raise InputError(
                f"{path}, line {line}: {cell(cells, failed[0])} in column {failed[0]} is a "
                "formula that failed. Correct the cell."
            )
        if unsure := [n for n in sorted(may_be_grouped) if _GROUPED.fullmatch(cell(cells, n))]:
            raise InputError(
                f"{path}, line {line}: {cell(cells, unsure[0])} in column {unsure[0]} may have a "
                "point between thousands. Write it without one, or with fewer decimals."
            )
        block = cell(cells, table.blocks or "block") or "test"
        if PRACTICE in (block.lower(), cell(cells, "block").lower()) or _is_marked_practice(cells):
            block = PRACTICE
        rows.append(Row(cells, block, path, int(line)))
    _require_one_spelling(rows, table, study.settings.analysis.factors)
    return rows


def _is_marked_practice(cells: dict[str, str]) -> bool:
    return cell(cells, PRACTICE).lower() in ("yes", "true")


def _require_braces(study: Study, task: str, columns: list[str]) -> None:
    """Refuse expect = "name" for "{name}": every answer would be scored against that one word."""
    for location, part in parts_of(study.settings.task[task]):
        for setting in ("text", "expect") if location else ():
            if (value := getattr(part, setting, None)) in columns:
                raise InputError(
                    f"{setting_place(study, task, *location, setting)}: this is the word "
                    f'{value!r} in every trial. For the column, write "{{{value}}}". If you mean '
                    "the word, rename the column."
                )


def _require_one_spelling(rows: list[Row], table: TaskTable, factors: Sequence[str]) -> None:
    """Refuse "Related" beside "related": they would count as two levels."""
    ordering = (*table.latin_square, table.lists, table.blocks or "block", *table.max_run)
    for column in (*ordering, *factors):
        first: dict[str, str] = {}
        for row in rows:
            value = cell(row.cells, column) if column else ""
            if (other := first.setdefault(value.casefold(), value)) != value and len(value) > 1:
                raise InputError(
                    f"{row}: {value!r} in column {column} is {other!r} further up. Spell them "
                    "alike, or tell them apart by more than capitals."
                )
