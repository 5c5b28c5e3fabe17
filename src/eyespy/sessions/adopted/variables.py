"""A recording's variables: those that the user's choices name, and their results' columns."""

import re

import pandas as pd

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.table_files import plain_name
from eyespy.sessions.variables import FILLING, result_names
from eyespy.study.timeline import PRACTICE

_BUILDERS_MISSING = (".", "UNDEFINED", "UNDEFINEDnull")
_YES, _NO = ("yes", "true", "1"), ("no", "false", "0", "na")


def values_of(variables: pd.DataFrame, name: str, source: str) -> list[str | None]:
    """Return a variable's value in each trial. It may be named as sent, or as in the results."""
    spellings = {plain_name(sent): sent for sent in variables}
    spellings |= {column: sent for sent, column in result_names(list(variables)).items()}
    sent = name if name in variables else spellings.get(name) or spellings.get(plain_name(name))
    if sent is None:
        hint = spelling_hint(name, variables) if variables.shape[1] else "It has none at all."
        raise InputError(f"{source}: it has no trial variable {name!r}. {hint}")
    values = variables[sent].fillna(_BUILDERS_MISSING[0]).tolist()
    return [None if value in _BUILDERS_MISSING else value for value in values]


def filled(pattern: str, variables: pd.DataFrame, source: str) -> list[str | None]:
    """Return ``pattern`` for each trial, with each ``{variable}`` filled; None if one is empty."""
    parts = [
        values_of(variables, part, source) if at % 2 else [part] * len(variables)
        for at, part in enumerate(re.split(r"\{([^{}]+)\}", pattern))
    ]
    return [
        None if None in cells else "".join(map(str, cells)) for cells in zip(*parts, strict=True)
    ]


def result_columns(
    variables: pd.DataFrame, expects: pd.Series, source: str
) -> tuple[dict[str, pd.Series], pd.DataFrame]:
    """Return the columns of ours that variables fill, and the others under their results' names."""
    variables = variables.mask(variables.isin(_BUILDERS_MISSING))
    scored = expects.notna().any()
    names = result_names(list(variables), [n for n in FILLING if not (scored and n == "label")])
    ours = {"block": pd.Series("test", variables.index), "label": expects}
    for sent, column in names.items():
        if column in FILLING:
            ours[column] = pd.Series(values_of(variables, sent, source), dtype="str")
    block = ours["block"].fillna("test")
    is_practice = block.str.lower() == PRACTICE
    for sent in variables:
        if plain_name(sent) == "practice":  # as OpenSesame's templates mark it
            said = variables[sent].str.lower()
            if said.dropna().isin((*_YES, *_NO)).all():
                is_practice |= said.isin(_YES)
    ours["block"] = block.mask(is_practice, PRACTICE)
    others = variables.rename(columns=names)
    return ours, others.drop(columns=list(FILLING), errors="ignore")
