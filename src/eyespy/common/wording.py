"""Counts and paths in messages and figures."""

import re
from collections.abc import Sequence

_FOLDERS = re.compile(r"(?:(?<!\w)[A-Za-z]:[/\\]|(?<![^\s'\"(])(?:/|\\\\)(?=\w))[^:;,]*[/\\]")


def how_many(number: int, thing: str) -> str:
    """Return "1 trial" or "1,200 trials"."""
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def some_of(names: Sequence[str], most: int) -> str:
    """Return "a, b and 3 more"."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def without_folders(text: str) -> str:
    """Shorten each absolute path to its last part, for a text that goes into shared results."""
    return _FOLDERS.sub("", text)
