"""The lines of an ASC that open, describe and close its recording blocks."""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from eyespy.recordings.asc.lines import TIME
from eyespy.recordings.asc.samples import UNITS, SampleColumns
from eyespy.recordings.assembly import Block, name_eyes
from eyespy.recordings.items import EYES

_WORDS = r"(?:\s+[A-Z_]+)*"
_START = re.compile(rf"START\s+({TIME})({_WORDS})\s*", re.ASCII)
_END = re.compile(rf"END\s+({TIME}){_WORDS}(?:\s+(\S+)\s+(\S+))?\s*", re.ASCII)
_DECLARATION = re.compile(r"(?:SAMPLES|EVENTS)\s+(?:GAZE|HREF|PUPIL)(?:\s+[A-Z_\d.,]+)*\s*")
_SETTING = re.compile(r"(V?PRESCALER)\s+([1-9]\d{0,3})\s*|PUPIL\s+(AREA|DIAMETER)\s*", re.ASCII)


@dataclass
class Stretch:
    """What holds from a line on, until the next START."""

    line: int
    layout: SampleColumns
    href_events: bool = False
    prescalers: dict[str, int] = field(default_factory=dict)


class Blocks:
    """The blocks so far. Stretch 0 is whatever comes before the first of them."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.stretches = [Stretch(0, SampleColumns())]

    def stretch_of(self, numbers: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the stretch that each of these sorted line numbers is in."""
        first, stop = (
            bisect_right(self.stretches, number, key=attrgetter("line"))
            for number in (numbers[[0, -1]] if len(numbers) else (0, 0))
        )
        starts = np.searchsorted(numbers, [each.line for each in self.stretches[first - 1 : stop]])
        return np.repeat(np.arange(first - 1, stop), np.diff(starts, append=len(numbers)))

    def read(self, number: int, line: str) -> bool:
        """Take in a line; return whether it is one of these."""
        stretch = self.stretches[-1]
        is_open = bool(self.blocks) and not self.blocks[-1].closed
        block = self.blocks[-1] if is_open else Block(math.nan)
        if hit := _START.fullmatch(line):
            eyes = _eyes(hit[2].split())
            self.blocks.append(Block(_number(hit[1]), eyes=name_eyes(eyes)))
            layout = stretch.layout._replace(eyes=eyes or stretch.layout.eyes)
            self.stretches.append(Stretch(number, layout, stretch.href_events))
        elif hit := _END.fullmatch(line):
            if _number(hit[1]) >= block.start_ms:
                block.end_ms, block.closed = _number(hit[1]), True
                scale = stretch.prescalers.get("PRESCALER", 1)
                block.x_px_per_deg, block.y_px_per_deg = (_number(hit[n]) / scale for n in (2, 3))
        elif hit := _SETTING.fullmatch(line):
            if hit[1]:
                stretch.prescalers[hit[1]] = int(hit[2])
            else:
                block.pupil_measure = hit[3].lower()
        elif declared := _declared(line):
            layout, block.rate_hz, block.tracking, block.filter = declared
            if not is_open:
                # Its START was lost, so what it declares is not about the block before.
                self.stretches.append(stretch := Stretch(number, stretch.layout))
                self.blocks.append(block)
            if line.startswith("SAMPLES"):
                stretch.layout = layout._replace(eyes=layout.eyes or stretch.layout.eyes)
            else:
                stretch.href_events = layout.unit == "href"
            block.eyes = name_eyes(layout.eyes) or block.eyes
        else:
            return False
        return True


@lru_cache(maxsize=64)
def _declared(line: str) -> tuple[SampleColumns, float, str | None, float] | None:
    if not _DECLARATION.fullmatch(line):
        return None
    words = line.split()
    after = dict(pairwise(words))
    options = frozenset(words) & {"VEL", "RES", "INPUT", "HTARGET"}
    rate_hz = _number(after.get("RATE")) or math.nan
    layout = SampleColumns(_eyes(words), UNITS[words[1]], options)
    return layout, rate_hz, after.get("TRACKING"), _number(after.get("FILTER"))


def _eyes(words: list[str]) -> tuple[str, ...]:
    return tuple(eye for eye in EYES if eye.upper() in words)


def _number(word: str | None) -> float:
    return float(word.replace(",", ".")) if word and re.fullmatch(TIME, word) else math.nan
