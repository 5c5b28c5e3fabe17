"""Tables and menus as the page takes them."""

import json
from typing import Any

import pandas as pd

from eyespy.gaze.selection import Selector

Json = dict[str, Any]
_MOST_LISTED_NUMBERS = 12


def records(table: pd.DataFrame) -> list[Json]:
    """Return the rows with None for what is missing."""
    rows: list[Json] = json.loads(table.to_json(orient="records", double_precision=6))
    return rows


def menu(table: pd.DataFrame, selector: Selector, name: str) -> Json:
    """Return a column's values or, for a measure, its range."""
    cells = table[name]
    is_measure = pd.api.types.is_float_dtype(cells)
    if is_measure or (
        pd.api.types.is_integer_dtype(cells) and cells.nunique() > _MOST_LISTED_NUMBERS
    ):
        known = cells.dropna()
        return {"column": name, "range": [f"{n:g}" for n in known.agg(["min", "max"]).dropna()]}
    return {"column": name, "values": selector.values(name)}


def usual_menus(table: pd.DataFrame, names: list[str]) -> list[str]:
    """Return those of the columns that tell rows apart."""
    return [name for name in dict.fromkeys(names) if name in table and table[name].nunique() > 1]
