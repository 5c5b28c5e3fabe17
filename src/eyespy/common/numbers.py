"""Numbers as people type them: either decimal mark, grouped thousands, words for missing."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from eyespy.common.errors import InputError

MISSING = ("", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none")
_OTHER = {".": ",", ",": "."}


def _grouped(mark: str) -> str:
    return rf"-?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+"


def _with_decimal(mark: str) -> str:
    whole = rf"(?:{_grouped(_OTHER[mark])}|-?[0-9]+)"
    return rf"(?:{whole}(?:[{mark}][0-9]*)?|-?[{mark}][0-9]+)(?:e[+-]?[0-9]+)?"


def parse_numbers(
    path: Path, columns: Mapping[str, pd.Series], *, point_is_sure: bool
) -> dict[str, pd.Series]:
    """Convert columns of text, indexed by line, with the one decimal mark that fits them all.

    ``point_is_sure`` says that 1.234 alone is no sign of grouped thousands, as in a
    comma-separated file.
    """
    cells = {name: _tidy(name, column) for name, column in columns.items()}
    mark = _decimal_mark(path, cells, point_is_sure)
    numbers = {}
    for name, column in cells.items():
        valid = column.str.fullmatch(_with_decimal(mark))
        if not valid.all():
            line = valid.idxmin()
            raise InputError(
                f"{path}, line {line}: {columns[name][line]!r} in column {name} is not a number "
                f"(this file's decimal mark is '{mark}'). Correct the cell or leave it empty."
            )
        plain = column.str.replace(_OTHER[mark], "").str.replace(",", ".")
        parsed = plain.astype("float64[pyarrow]").astype("float64")
        numbers[name] = parsed.reindex(columns[name].index)
    return numbers


def _tidy(name: str, column: pd.Series) -> pd.Series:
    """Return the cells that hold something, without spacing or the unit that ends ``name``."""
    column = column.dropna()
    odd = column[~column.str.fullmatch(r"-?[0-9][0-9.,]*")]
    if odd.empty:
        return column
    odd = odd.str.normalize("NFKC").str.lower().str.replace("\u2212", "-").str.removeprefix("+")
    odd = odd.str.replace("[ '\u2019](\\d{3})", r"\1", regex=True)
    if "_" in name:
        odd = odd.str.removesuffix(name.rpartition("_")[2]).str.rstrip()
    return column.mask(column.index.isin(odd.index), odd).drop(odd.index[odd.isin(MISSING)])


def _decimal_mark(path: Path, cells: Mapping[str, pd.Series], point_is_sure: bool) -> str:
    """Return the mark that some cell proves; failing that, the only sensible reading."""
    if point_is_sure and not any(
        column.str.contains(",", regex=False).any() for column in cells.values()
    ):
        return "."
    marked = {name: column[column.str.contains("[.,]")] for name, column in cells.items()}
    proofs = dict.fromkeys(".,", 0)
    for column in marked.values():
        point, comma = (column.str.fullmatch(_with_decimal(mark)) for mark in ".,")
        proofs["."] += int((point & ~comma).sum())
        proofs[","] += int((comma & ~point).sum())
    if any(proofs.values()):
        return max(proofs, key=proofs.__getitem__)
    for name, column in marked.items():
        unsure = column[column.str.fullmatch(_grouped("," if point_is_sure else ".,"))]
        if len(unsure):
            line, cell = unsure.index[0], unsure.iloc[0]
            raise InputError(
                f"{path}, line {line}: {cell!r} in column {name} could be a decimal or a number "
                "with grouped thousands, and no other cell decides it. Save the file without "
                "thousands separators, or with another number of decimals."
            )
    return "."
