"""Tests on a column, such as ``phase=bV1|bV2`` or ``lapse_ms>-1000``: parsed, never evaluated."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.table_files import plain_name

_SIGN = r"(>=|<=|=>|=<|!=|<>|==|[=<>≥≤≠])"
_USUAL = {"==": "=", "<>": "!=", "≠": "!=", "=>": ">=", "≥": ">=", "=<": "<=", "≤": "<="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_AND = re.compile(rf"\s*(?:&&?|;|\band\b)\s*(?=[^&;]*{_SIGN})", re.IGNORECASE)
_FORMS = (
    "Write COL=VALUE, COL=A|B, COL!=VALUE, or a comparison such as lapse_ms>-1000. At a prompt, "
    "put quotation marks around a test that holds <, > or |."
)


@dataclass(frozen=True)
class Criterion:
    """``sign`` is =, !=, <, <=, > or >=. The first two take several values, as they were typed."""

    column: str
    sign: str
    values: tuple[str, ...]

    @property
    def cell(self) -> str:
        """The test as a batch table holds it, under the column's name."""
        return ("" if self.sign == "=" else self.sign) + "|".join(self.values)

    def __str__(self) -> str:
        if self.sign in _MIRRORED:
            return f"{self.column} {self.sign} {self.values[0]}"
        return f"{self.column} {'' if self.sign == '=' else 'not '}{' or '.join(self.values)}"


def find_column(name: str, columns: Iterable[str]) -> str:
    """Return the column that ``name`` means, whatever its case and punctuation, unit or not."""
    columns = list(columns)
    if name in columns:
        return name
    for unit in ("", "ms", "px"):
        for column in columns:
            if plain_name(column) == plain_name(name) + unit:
                return column
    raise InputError(f"There is no column '{name}'. {spelling_hint(name, columns)}")


def parse_test(text: str, columns: Iterable[str]) -> tuple[Criterion, ...]:
    """Parse one test, a range such as ``-1000<lapse_ms<0``, or several tests joined by &."""
    columns = list(columns)
    return tuple(found for part in _joined(text) for found in _parse(part, columns))


def parse_cell(text: str, column: str) -> tuple[Criterion, ...]:
    """Parse a cell under ``column`` in a batch table. The column's name and = may be left out."""
    found: list[Criterion] = []
    for part in _joined(text):
        if not re.search(_SIGN, part):
            part = f"={part}"
        if sign := re.match(_SIGN, part):
            found.append(_criterion(column, sign[0], part[sign.end() :]))
        else:
            found += _parse(part, [column])
    return tuple(found)


def _joined(text: str) -> list[str]:
    parts = _AND.split(text.strip())[::2]
    return parts if all(re.search(_SIGN, part) for part in parts) else [text.strip()]


def _parse(text: str, columns: list[str]) -> tuple[Criterion, ...]:
    match [_USUAL.get(piece, piece).strip() for piece in re.split(_SIGN, text)]:
        case [low, first, name, second, high] if first in _MIRRORED and second in _MIRRORED:
            column = find_column(name, columns)
            return _criterion(column, _MIRRORED[first], low), _criterion(column, second, high)
        case [name, _, *_] if name:
            name, sign, value = re.split(_SIGN, text, maxsplit=1)
            return (_criterion(find_column(name.strip(), columns), sign, value),)
    raise InputError(f"'{text}' is not a test. {_FORMS}")


def _criterion(column: str, sign: str, text: str) -> Criterion:
    sign = _USUAL.get(sign, sign)
    values = tuple(re.sub(r"""^["'“](.*)["'”]$""", r"\1", v.strip()) for v in text.split("|"))
    if not all(values) or (sign in _MIRRORED and len(values) > 1):
        raise InputError(
            f"'{column}{sign}{text}' is not a test. {_FORMS} An empty cell is written ()."
        )
    return Criterion(column, sign, values)
