"""Faults that a user can mend. The command line shows them without a traceback."""

import difflib
from collections.abc import Iterable
from pathlib import Path


class EyespyError(Exception):
    """A fault whose message gives the cause and the next step."""


class InputError(EyespyError):
    """A file or an argument cannot be used. The message gives file, fault and remedy."""


class DeviceError(EyespyError):
    """The screen, tracker, microphone or disk failed during a live session."""


def require_known_version(path: Path | str, found: object, newest: int) -> None:
    """Refuse a stored file whose format is newer than this release."""
    if isinstance(found, int) and found > newest:
        raise InputError(
            f"{path}: its format version is {found} and this eyespy reads up to {newest}. "
            "Install a newer eyespy."
        )


def spelling_hint(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that suggests the choice nearest to ``word``, or lists the choices."""
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.lower(), by_lower, n=1)
    if nearest:
        return f"Did you mean '{by_lower[nearest[0]]}'?"
    listed = list(by_lower.values())
    return f"Choose from: {', '.join(listed[:30])}{', ...' if len(listed) > 30 else ''}."


def install_hint(extra: str) -> str:
    """Return how to install one of eyespy's optional sets of libraries."""
    return f'Install it from the eyespy folder with: pip install ".[{extra}]"'
