"""Declared columns of the tables that people bring and that eyespy writes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import pandas as pd

ColumnKind = Literal["text", "number", "integer", "flag"]
DTYPES: dict[ColumnKind, str] = {
    "text": "str",
    "number": "float64",
    "integer": "Int64",
    "flag": "boolean",
}


@dataclass(frozen=True)
class Column:
    """One column: its kind, whether a file must have it, and other names that it goes by."""

    kind: ColumnKind
    required: bool = False
    aliases: tuple[str, ...] = ()


Schema = Mapping[str, Column]
TEXT, NUMBER, INTEGER, FLAG = Column("text"), Column("number"), Column("integer"), Column("flag")


def conform(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Return ``table`` with the schema's columns first, typed, and empty where absent."""
    others = [name for name in table.columns if name not in schema]
    table = table.reindex(columns=[*schema, *others])
    for (name, column), dtype in zip(schema.items(), table.dtypes, strict=False):
        if str(dtype) != DTYPES[column.kind]:
            table[name] = table[name].astype(DTYPES[column.kind])
    return table


PARTICIPANTS: Schema = {
    "code": Column("text", required=True, aliases=("participant",)),
    "age": NUMBER,
    "sex": TEXT,
    "vision_correction": TEXT,
    "dominant_eye": TEXT,
    "experimenter": TEXT,
}
