"""Append-only files of JSON lines that survive a crash at any moment."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eyespy.common.errors import InputError, require_known_version
from eyespy.common.holds import open_to_write

FORMAT_VERSION = 2
_CUT_OFF = b" <cut off>"


def append(path: Path, entry: dict[str, Any]) -> None:
    """Add one entry, and return only once the disk has it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    line = json.dumps({"format_version": FORMAT_VERSION, **entry}, ensure_ascii=False)
    with open_to_write(path, "ab+") as stream:
        # An entry counts once its line has ended. A crash can leave the last line unended: it
        # is marked, so that it never counts later and is told apart from damage.
        stream.seek(max(stream.seek(0, os.SEEK_END) - 1, 0))
        closing = b"" if stream.read(1) in (b"", b"\n") else _CUT_OFF + b"\n"
        stream.write(closing + line.encode() + b"\n")
        stream.flush()
        os.fsync(stream.fileno())


def lines(path: Path) -> Iterator[bytes]:
    """Yield the lines that have ended; none if there is no file."""
    if path.exists():
        with path.open("rb", buffering=2**16) as stream:
            yield from (line for line in stream if line.endswith(b"\n"))


def read(path: Path, limit: int | None = None) -> list[dict[str, Any]]:
    """Return the finished entries in order, or the first ``limit``; none if there is no file."""
    entries: list[dict[str, Any]] = []
    for number, line in enumerate(lines(path), 1):
        if len(entries) == limit:
            break
        if not line.strip() or line.rstrip().endswith(_CUT_OFF):
            continue
        try:
            entry = json.loads(line)
            version = entry.pop("format_version")
        except (ValueError, KeyError, AttributeError, TypeError):
            raise InputError(
                f"{path}, line {number}: the entry is damaged. Restore the file from a backup, "
                "or delete that line to do without what it recorded."
            ) from None
        require_known_version(path, version, FORMAT_VERSION)
        entries.append(entry)
    return entries
