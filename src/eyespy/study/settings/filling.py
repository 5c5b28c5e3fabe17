"""Settings whose values may come from the trial's row, as in from_ms = "{soa}"."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Self

from pydantic import (
    SerializerFunctionWrapHandler,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_serializer,
    field_validator,
)

from eyespy.common.table_files import plain_name
from eyespy.study.settings.base import Section

_BRACES = re.compile(r"\{\{|\}\}|\{([^{}]+)\}")
_FILLED = "filled"


def columns_in(value: object) -> Iterator[str]:
    """Yield the columns that a value names. A doubled brace is an ordinary one."""
    if isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from columns_in(part)
    elif isinstance(value, str):
        yield from (found[1] for found in _BRACES.finditer(value) if found[1])


def cell(row: Mapping[str, str], column: str) -> str:
    """Return a row's cell, whatever the case and punctuation of the column's name."""
    if column in row:
        return row[column]
    return next((text for name, text in row.items() if plain_name(name) == plain_name(column)), "")


def fill(value: Any, row: Mapping[str, str]) -> Any:
    if isinstance(value, list | tuple):
        return [fill(part, row) for part in value]
    if isinstance(value, dict):
        return {name: fill(part, row) for name, part in value.items()}
    if isinstance(value, str):
        return _BRACES.sub(lambda found: cell(row, found[1]) if found[1] else found[0][0], value)
    return value


def _as_number(value: Any) -> Any:
    """Take a typeset minus, and a decimal comma that cannot be one between thousands."""
    if isinstance(value, list):
        return list(map(_as_number, value))
    if isinstance(value, dict):
        return {name: _as_number(part) for name, part in value.items()}
    return re.sub(r"^(-?\d+),(\d\d?)$", r"\1.\2", str(value).replace("\N{MINUS SIGN}", "-"))


class Fillable(Section):
    """A value that names a column stays as typed, whatever its field's type, until `filled`."""

    FOR_ALL_TRIALS: ClassVar[frozenset[str]] = frozenset()
    """The settings that no row can fill."""

    @field_validator("*", mode="wrap")
    @classmethod
    def _wait_for_the_row(
        cls, value: Any, check: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Any:
        if info.field_name in cls.FOR_ALL_TRIALS:
            return check(value)
        if info.context != _FILLED:
            if isinstance(value, str) and re.search(r"[{}]", _BRACES.sub("", value)):
                raise ValueError("a brace has no partner. Write {column}, or {{ to show a brace")
            return value if any(columns_in(value)) else check(value)
        try:
            return check(value)
        except ValidationError:
            return check(_as_number(value))

    @field_serializer("*", mode="wrap")
    def _as_typed(self, value: Any, write: SerializerFunctionWrapHandler) -> Any:
        return value if any(columns_in(value)) else write(value)

    def patterns(self) -> dict[str, Any]:
        """Return the settings that name columns."""
        own = ((name, value) for name, value in self if name not in self.FOR_ALL_TRIALS)
        return {name: value for name, value in own if any(columns_in(value))}

    def filled(self, row: Mapping[str, str]) -> Self:
        """Return these settings for one trial, or raise pydantic's ValidationError."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        for name in given.keys() - self.FOR_ALL_TRIALS:
            given[name] = fill(given[name], row)
        return self.model_validate(given, context=_FILLED)
