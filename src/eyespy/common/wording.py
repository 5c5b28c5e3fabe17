"""Counts and paths in messages and figures."""

import re

_FOLDERS = re.compile(r"(?:(?<!\w)[A-Za-z]:[/\\]|(?<![^\s'\"(])(?:/|\\\\)(?=\w))[^:;,]*[/\\]")


def how_many(number: int, thing: str) -> str:
    """Return "1 trial" or "1,200 trials"."""
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def without_folders(text: str) -> str:
    """Shorten each absolute path to its last part, for a text that goes into shared results."""
    return _FOLDERS.sub("", text)
