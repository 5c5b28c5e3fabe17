"""The event, message, button and input lines of an ASC."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eyespy.recordings.asc.lines import NUMBER, PADDED, TIME, Lines, as_numbers, number_table
from eyespy.recordings.assembly import Columns, select

KEYWORDS = {"fixations": "EFIX", "saccades": "ESACC", "blinks": "EBLINK"}
_RESOLUTION = ("x_px_per_deg", "y_px_per_deg")
_NO_TIME = 2**32 - 1
_MOVE = ("amplitude_deg", "peak_velocity_deg_s")
_MESSAGE = rf"^MSG[ \t]+{TIME}(?:\s|$)"
# Zeros, binary rubbish, or the end of a sample line where bytes were deleted.
_CONTROL = r"[\x01-\x08\x0e-\x1a\x1c-\x1f]"
BROKEN_TEXT = rf"\x00|{_CONTROL}.*{_CONTROL}|\d\.\d\t[ICR.]{{3}}(?:[CR.]{{2}})?(?: \t.*)?\s*$"


def _ends(unit: str) -> tuple[str, ...]:
    return tuple(f"{end}_{axis}_{unit}" for end in ("start", "end") for axis in "xy")


def _layouts(kind: str, href: bool) -> list[tuple[str, ...]]:
    """Return what may follow the duration. HREF events give HREF values first, then gaze."""
    if kind == "blinks":
        return [()]
    gaze: tuple[str, ...]
    head: tuple[str, ...]
    if kind == "fixations":
        gaze, head = ("x_px", "y_px", "pupil"), ("x_href", "y_href")
        choices = (
            [(*head, "href_pupil", *gaze), (*head, *gaze), (*head, "pupil")] if href else [gaze]
        )
    else:
        gaze, head = (*_ends("px"), *_MOVE), _ends("href")
        both = (*head, *(f"href_{name}" for name in _MOVE), *gaze)
        choices = [both, (*head, *_MOVE)] if href else [gaze]
    return [*choices, *((*names, *_RESOLUTION) for names in choices)]


def read_events(lines: Lines, kind: str, href: bool) -> Iterator[Columns]:
    """Yield the sound lines of one kind of event, with their ``line`` numbers."""
    start = rf"^{KEYWORDS[kind]}\s+[LR]\s+{TIME}\s+{TIME}\s+{TIME}"
    if lines.mostly_match(as_printed := rf"{start}(?:{PADDED})*\s*$"):
        lines = lines[lines.match(as_printed)]
    for names in _layouts(kind, href):
        if not len(lines):
            return
        fits = lines.match(rf"{start}(?:\s+{NUMBER}){{{len(names)}}}\s*$")
        chosen, lines = lines[fits], lines[~fits]
        if not len(chosen):
            continue
        words = chosen.words()
        table = number_table(words, 2, 5 + len(names))
        events = dict(zip(("start_ms", "end_ms", "duration_ms", *names), table, strict=True))
        is_right = pc.equal(pc.list_element(words, 1), "R").to_numpy(zero_copy_only=False)
        span_ms = events["end_ms"] - events["start_ms"]
        # The duration is one sample more than the span, so it checks the two times.
        sound = (span_ms >= 0) & (np.abs(events["duration_ms"] - span_ms) <= 10)
        unknown = events["start_ms"] == _NO_TIME
        events["start_ms"][unknown] = events["duration_ms"][unknown] = np.nan
        sound |= unknown
        yield select({"line": chosen.numbers, "is_right": is_right, **events}, sound)


def mend_starts(events: Columns, lines: Lines, kind: str) -> None:
    """An end line can lack its start time, which the event's start line then gives."""
    if not len(rows := np.flatnonzero(np.isnan(events["start_ms"]))):
        return
    for is_right, letter in enumerate("LR"):
        starts = lines[lines.match(rf"^S{KEYWORDS[kind][1:]}\s+{letter}\s+{TIME}\s*$")]
        start_ms = np.append(number_table(starts.words(), 2, 3)[0], np.nan)
        own = rows[events["is_right"][rows] == is_right]
        found_ms = start_ms[np.searchsorted(starts.numbers, events["line"][own]) - 1]
        events["start_ms"][own] = np.where(found_ms <= events["end_ms"][own], found_ms, np.nan)


def read_messages(lines: Lines) -> tuple[NDArray[np.int64], NDArray[np.float64], pa.Array]:
    """Return the line number, time and text of each sound message."""
    lines = lines[lines.match(_MESSAGE) & ~lines.match(BROKEN_TEXT)]
    words = pc.ascii_split_whitespace(lines.text.view(pa.large_string()), max_splits=2)
    offsets = words.offsets.to_numpy()
    time_ms = as_numbers(words.values.take(offsets[:-1] + 1))
    text = words.values.take(pa.array(offsets[:-1] + 2, mask=np.diff(offsets) < 3))
    return lines.numbers, time_ms, text.view(pa.large_binary()).fill_null(b"")


def read_plain(lines: Lines, keyword: str, names: tuple[str, ...]) -> Columns:
    """Read lines that hold a keyword, a time and whole numbers."""
    lines = lines[lines.match(rf"^{keyword}\s+{TIME}(?:\s+-?\d{{1,9}}){{{len(names)}}}\s*$")]
    table = number_table(lines.words(), 1, 2 + len(names))
    return {"line": lines.numbers, **dict(zip(("time_ms", *names), table, strict=True))}
