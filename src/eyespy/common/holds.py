"""Outlasting another program's brief hold on a file.

On Windows a virus scanner or a sync client opens each new file, and until it lets go, renaming or
writing that file raises PermissionError.
"""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Literal, TypeVar

Result = TypeVar("Result")
_WAITS_S = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8)


def _patiently(action: Callable[[], Result]) -> Result:
    for wait_s in _WAITS_S:
        try:
            return action()
        except PermissionError:
            time.sleep(wait_s)
    return action()


def rename(source: Path, target: Path) -> Path:
    """Move a file or a folder, in place of any file that is there."""
    return _patiently(lambda: source.replace(target))


def open_to_write(path: Path, mode: Literal["ab", "ab+", "rb+"]) -> BinaryIO:
    return _patiently(lambda: path.open(mode))


def flush_to_disk(path: Path) -> None:
    with open_to_write(path, "rb+") as stream:
        os.fsync(stream.fileno())
