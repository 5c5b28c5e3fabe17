"""Reading a table of fixations by its own column names and units."""

from pathlib import Path

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.schemas import TEXT, Column, Schema
from eyespy.common.table_files import FLAGS, Cells, plain_name, read_cells, spelling_in
from eyespy.common.wording import how_many
from eyespy.recordings.exports import units
from eyespy.recordings.exports.keys import varies_in_a_trial, with_keys
from eyespy.recordings.exports.layouts import (
    DATA_VIEWER,
    LAYOUTS,
    PLAIN,
    RESOLUTION,
    SCREEN_COLUMNS,
    TIMES,
    TOP_LEFT,
    Layout,
)

_TEXTS: Schema = {
    "participant": Column("text", aliases=("RECORDING_SESSION_LABEL", "subject")),
    "recording": TEXT,
    "session": TEXT,
    "trial": Column("text", aliases=("TRIAL_INDEX",)),
    "stimulus": TEXT,
    "eye": Column("text", aliases=("EYE_USED",)),
}
_NUMBERS = ("x_px", "y_px", *TIMES, "pupil", *SCREEN_COLUMNS, RESOLUTION)
_IN_A_HEADER: Schema = {
    name: Column("number", aliases=tuple(s for each in LAYOUTS for s in each.numbers.get(name, ())))
    for name in _NUMBERS
} | dict(_TEXTS)
_KIND_COLUMNS = ("Eye movement type", "GazeEventType", "event_type", "event", "type", "Category")
_FIXATION, _OTHER_EVENTS = ("fixation", "visual intake"), ("saccade", "blink")


def read_export(path: Path, screen_px: tuple[int, int] | None) -> tuple[pd.DataFrame, list[str]]:
    """Return a table's fixations under our names and in our units, and what its user must know.

    ``screen_px`` is for the rows that do not give their screen.
    """
    cells = read_cells(path, _IN_A_HEADER)
    layout = _layout(cells)
    table, unit_of = _typed(cells, layout)
    # In our own tables and in Data Viewer's, the other columns are the experiment's variables.
    settled = layout is DATA_VIEWER or {"recording", "x_px", "trial_ms"} <= set(cells.header)
    origin = layout.origin
    if settled:
        origin = TOP_LEFT
    else:
        table, stated = units.stated_origin(_fixations_only(table, layout))
        origin = stated or origin
    table, notes = with_keys(path, table, layout)
    if layout is PLAIN and not settled:
        units.require_no_other_unit(path, table, unit_of)
        table = _valid_only(table, notes)
    table = units.in_ms(path, _each_once(table, layout), unit_of)
    if (lost := units.lost(table, origin)).any():
        code = table["x_px"][lost].iloc[0]
        notes.append(
            f"Taken for lost gaze: {how_many(lost.sum(), 'fixation')} at {code:g},{code:g}."
        )
        table = table.assign(x_px=table["x_px"].mask(lost), y_px=table["y_px"].mask(lost))
    for name, side_px in zip(SCREEN_COLUMNS, screen_px or (), strict=False):
        table[name] = table[name].fillna(side_px) if name in table else side_px
    if "TRIAL_START_TIME" in table and "start_ms" not in table:
        for relative, name in (("trial_ms", "start_ms"), ("end_trial_ms", "end_ms")):
            if relative in table:
                table[name] = table["TRIAL_START_TIME"] + table[relative]
    table = units.in_px(path, _in_time_order(table), unit_of, origin)
    if {"corner_x_px", "corner_y_px"} <= unit_of.keys():  # the picture's place on the screen
        for name in ("x_px", "y_px"):
            table[name] += table.pop(f"corner_{name}")
    elif layout.remark:
        notes.append(layout.remark)
    return table, notes


def _layout(cells: Cells) -> Layout:
    if spelling_in(cells.header, ["x_px"]):
        return PLAIN
    for layout in LAYOUTS:
        if spelling_in(cells.header, layout.numbers["x_px"]):
            return layout
    raise InputError(
        f"{cells.path}: it has no column x_px or y_px; its columns are "
        f"{', '.join(filter(None, cells.header))}. Call the positions x_px and y_px if they are "
        "pixels from the top left, or x_share and y_share if they run from 0 to 1 from there."
    )


def _typed(cells: Cells, layout: Layout) -> tuple[pd.DataFrame, units.Units]:
    """Return the table with our names for its numbers, and the unit that each is still in."""
    numbers = dict(layout.numbers)
    if layout is not DATA_VIEWER:
        numbers.setdefault("duration_ms", PLAIN.numbers["duration_ms"])
    schema, ours, unit_of = dict(_TEXTS), {}, {}
    for name in dict.fromkeys([*_NUMBERS, *numbers]):
        stem, _, own_unit = name.rpartition("_")
        spellings = {name: own_unit} | dict(numbers.get(name, {}))
        written = spelling_in(cells.header, spellings)
        if written or name in ("x_px", "y_px"):
            by_plain = {plain_name(each): unit for each, unit in spellings.items()}
            unit_of[name] = by_plain[plain_name(written or name)]
            # The reader lets a cell end in the unit that ends its column's name.
            declared = f"{stem}_{unit_of[name]}" if unit_of[name] not in ("", own_unit) else name
            schema[declared] = Column("number", required=True, aliases=(written or name,))
            ours[declared] = name
    return cells.table(schema).rename(columns=ours), unit_of


def _fixations_only(table: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Drop the rows of other events, and those that a tracker marks as no fixation."""
    for column in filter(None, (spelling_in(table.columns, [name]) for name in _KIND_COLUMNS)):
        kinds = table[column].str.normalize("NFKC").str.lower().str.strip(".")
        if kinds.isin(_FIXATION).any() and (layout.repeats or kinds.isin(_OTHER_EVENTS).any()):
            table = table[kinds.isin(_FIXATION)]
            break
    if "is_valid" in layout.numbers and "is_valid" in table:
        table = table[table["is_valid"] == 1].drop(columns="is_valid")
    return table.dropna(subset=["x_px", "y_px"], how="all") if layout.repeats else table


def _valid_only(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """A ``valid`` that holds for whole trials is the experiment's, as in a cueing task."""
    column = spelling_in(table.columns, ["valid", "is_valid"])
    if not column or not {"trial", "stimulus"} & set(table):
        return table
    words = table[column].str.lower()
    if not words.dropna().isin(FLAGS).all() or not varies_in_a_trial(table, words.map(FLAGS)):
        return table
    invalid = words.map(FLAGS).eq(False)
    notes.append(f"Left out by column {column}: {how_many(invalid.sum(), 'fixation')}.")
    return table[~invalid]


def _each_once(table: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Of a fixation's rows keep the first with its longest duration, which Gazepoint lets grow."""
    marks = [*filter(None, (spelling_in(table.columns, [name]) for name in layout.repeats))]
    if not marks or marks == ["stimulus"]:
        return table
    keys = [name for name in ("participant", "recording", "trial", "eye") if name in table]
    same = table.groupby([*keys, *marks], dropna=False, sort=False).ngroup()
    fixation = (same != same.shift()).cumsum()
    durations = table.reindex(columns=["duration_ms"])["duration_ms"].fillna(0)
    return table.loc[durations.groupby(fixation).idxmax()]


def _in_time_order(table: pd.DataFrame) -> pd.DataFrame:
    """Sort each scanpath by its times, if it has any; scanpaths stay in the order they come."""
    times = [table[name].to_numpy() for name in ("trial_ms", "start_ms") if name in table]
    if not times:
        return table
    keys = [name for name in ("recording", "participant", "stimulus", "trial") if name in table]
    scanpath = table.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    order = np.lexsort([*times, scanpath])
    return table if (order == np.argsort(scanpath, kind="stable")).all() else table.iloc[order]
