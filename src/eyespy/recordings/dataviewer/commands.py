"""Data Viewer's commands, as ``!V`` messages or as the lines of a file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from eyespy.common.files import decode, read_bytes

NUMBER = r"[-+]?(?:\d{1,9}(?:\.\d*)?|\.\d+)(?:[eE]-\d+)?"
LIMIT_MB = 50
_LINE_END = re.compile(r"\r\n?|\n")


class Command(NamedTuple):
    position: int
    """The message's place in the table that it came from."""
    time_ms: float
    """When it happened: the message's offset is already subtracted."""
    verb: str
    rest: str


def commands(messages: pd.DataFrame, *verbs: str) -> list[Command]:
    """Return the ``!V`` messages with one of these verbs."""
    hits = messages[messages["text"].str.match(rf"!V\s+(?:{'|'.join(verbs)})(?:\s|$)")]
    return [
        Command(position, time_ms, *first_word(text[2:]))
        for position, time_ms, text in zip(
            hits.index.tolist(), hits["time_ms"].tolist(), hits["text"].tolist(), strict=True
        )
    ]


def first_word(text: str) -> tuple[str, str]:
    """Return the first word and all that follows it."""
    word, rest, *_ = *text.strip().split(maxsplit=1), "", ""
    return word, rest


def leading_offsets(text: str) -> tuple[list[float], str]:
    """Return up to two numbers that begin a line, and the rest of it."""
    offsets_ms: list[float] = []
    while len(offsets_ms) < 2 and re.fullmatch(NUMBER, first_word(text)[0]):
        number, text = first_word(text)
        offsets_ms.append(float(number))
    return offsets_ms, text


def spelt_path(text: str) -> str:
    """Return a path without quotation marks, and with forward slashes."""
    return text.strip().strip('"').replace("\\", "/")


def file_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield the number and text of each line of an .ias or .vcl file, but for comments."""
    text = decode(read_bytes(path, LIMIT_MB))
    for number, line in enumerate(_LINE_END.split(text), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield number, line.strip()
