"""Taking one person's rows out of a table, and leaving every other byte as its author saved it."""

import codecs
import re
from pathlib import Path

import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.files import folded, replacing
from eyespy.common.schemas import PARTICIPANTS
from eyespy.common.table_files import read_table

_UTF16_BY_MARK = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# A row of a table: a line, which goes on while a quoted cell is open.
_LINE = re.compile(r"""(?:(?<![^,;\t|\r\n])"(?:[^"]|"")*+"|[^\r\n])*+(?:\r\n?|\n|\Z)""")
# Only the code is interpreted, so that a fault in another column never hinders a withdrawal.
_CODE = {"code": PARTICIPANTS["code"]}


def rows_of(table: Path, code: str) -> pd.DataFrame:
    rows = read_table(table, _CODE)
    return rows[rows["code"].fillna("").map(folded) == folded(code)]


def unlist(table: Path, code: str) -> None:
    rows, theirs = read_table(table, _CODE), rows_of(table, code).index
    raw = table.read_bytes()
    # Latin-1 hands back every byte of UTF-8 and of the Windows code pages unchanged.
    codec = _UTF16_BY_MARK.get(raw[:2], "latin-1")
    lines = _LINE.findall(raw.decode(codec))
    kept = (line for number, line in enumerate(lines, 1) if number not in theirs)
    with replacing(table, sync=True) as draft:
        draft.write_bytes("".join(kept).encode(codec))
        left, wanted = read_table(draft, _CODE), rows.drop(index=theirs)
        if left.fillna("").to_numpy().tolist() != wanted.fillna("").to_numpy().tolist():
            raise InputError(f"{table}: its lines are not its rows.")
