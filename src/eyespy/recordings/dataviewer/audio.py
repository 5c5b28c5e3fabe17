"""When a voice was recorded and when a sound was played, from Experiment Builder's messages."""

import re
from typing import NamedTuple

import pandas as pd

from eyespy.recordings.dataviewer.commands import commands, spelt_path

_RECORDED = re.compile(r"(?:(\d{1,12})\s+)?(.+)", re.DOTALL)
_PLAYED = re.compile(r"(?:\d+\s+){0,2}(.*)", re.DOTALL)


class Take(NamedTuple):
    """One run of the microphone."""

    position: int
    time_ms: float
    file: str | None
    sample: int = 0
    """The index of the sample that was recorded at ``time_ms``."""
    n_samples: int | None = None


def takes(messages: pd.DataFrame) -> list[Take]:
    """Return a take for each ARECSTART, with the length that its ARECSTOP gives."""
    found: list[Take] = []
    running: dict[str, int] = {}
    for command in commands(messages, "ARECSTART", "ARECSTOP"):
        if hit := _RECORDED.fullmatch(command.rest):
            sample, file = int(hit[1] or 0), spelt_path(hit[2])
            if command.verb == "ARECSTART":
                running[file] = len(found)
                found.append(Take(command.position, command.time_ms, file, sample))
            elif file in running and sample:
                row = running.pop(file)
                found[row] = found[row]._replace(n_samples=sample + 1)
    return found


def played_sounds(messages: pd.DataFrame) -> list[tuple[int, float, str]]:
    """Return the position, time and file of each APLAYSTART."""
    return [
        (command.position, command.time_ms, spelt_path(hit[1]))
        for command in commands(messages, "APLAYSTART")
        if (hit := _PLAYED.fullmatch(command.rest))
    ]
