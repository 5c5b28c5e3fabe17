"""Messages: their offsets, and what the tracker says in them of screen and calibration."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eyespy.common.files import WESTERN, decode
from eyespy.recordings.model import TEXT

Stamped = list[tuple[float, str]]

# A longer number is some other clock's reading, not a delay.
_OFFSET = r"^[+-]?\d{1,6}[ \t]+\S"
_OWN = r"^(!CAL (CALIBRATION|VALIDATION)|VALIDATE |DRIFTCORRECT |(GAZE|DISPLAY)_COORDS)"
_NUMBER = r"-?\d{1,9}(?:\.\d+)?"
_EYE = r"(?P<eye>LEFT|RIGHT)"
_GRADED = rf"(?P<layout>\w+) +[LR]+ +{_EYE} +(?P<grade>[A-Z]+)"
_PIXELS = rf"deg\. +(?P<offset_x_px>{_NUMBER}), *(?P<offset_y_px>{_NUMBER}) +pix"
_TARGET = (
    rf"{_EYE} +at +(?P<x_px>{_NUMBER}), *(?P<y_px>{_NUMBER}) +"
    rf"OFFSET +(?P<error_deg>{_NUMBER}) +{_PIXELS}"
)
_TABLES = {
    "calibrations": re.compile(rf"!CAL CALIBRATION +{_GRADED}"),
    "validations": re.compile(
        rf"!CAL VALIDATION +{_GRADED} +ERROR +(?P<mean_error_deg>{_NUMBER}) +avg\. +"
        rf"(?P<max_error_deg>{_NUMBER}) +max(?: +OFFSET +(?P<offset_deg>{_NUMBER}) +{_PIXELS})?"
    ),
    "validation_points": re.compile(rf"VALIDATE +[LR]+ +\d?POINT +(?P<point>\d{{1,3}}) +{_TARGET}"),
    "drift_checks": re.compile(rf"DRIFTCORRECT +[LR]+ +{_TARGET}"),
}
_WORDS: dict[str, Callable[[str], str]] = {"eye": str.lower, "grade": str.lower, "layout": str}
_COORDS = re.compile(r"(GAZE|DISPLAY)_COORDS[ =]+" + r"[ ,\t]+".join([f"({_NUMBER})"] * 4))


def message_table(stamp_ms: NDArray[np.float64], raw: pa.Array) -> pd.DataFrame:
    """Return the messages in the order of what they report.

    A leading whole number is the delay between an event and its message, so it is subtracted.
    """
    raw_text = pc.ascii_trim_whitespace(as_text(raw))
    time_ms, text = stamp_ms.copy(), raw_text
    delayed = pc.match_substring_regex(raw_text, _OFFSET)
    if delayed.true_count:
        halves = pc.ascii_split_whitespace(raw_text.filter(delayed), max_splits=1)
        offset_ms = pc.list_element(halves, 0).cast(pa.float64()).to_numpy()
        time_ms[delayed.to_numpy(zero_copy_only=False)] -= offset_ms
        text = pc.replace_with_mask(raw_text, delayed, pc.list_element(halves, 1))
    if (np.diff(time_ms) < 0).any() or (np.diff(stamp_ms) < 0).any():
        order = np.lexsort((stamp_ms, time_ms))
        time_ms, stamp_ms = time_ms[order], stamp_ms[order]
        text, raw_text = text.take(order), raw_text.take(order)
    columns = {
        "time_ms": time_ms,
        "text": pd.array(text, dtype=TEXT),
        "raw_time_ms": stamp_ms,
        "raw_text": pd.array(raw_text, dtype=TEXT),
    }
    return pd.DataFrame(columns, copy=False)


def as_text(raw: pa.Array) -> pa.Array:
    """The Host stores whatever bytes it is sent, so each message has its own encoding.

    One message is too short to tell more code pages apart.
    """
    text = raw.view(pa.large_string())
    foreign = pc.invert(pc.string_is_ascii(text))
    if not foreign.true_count:
        return text
    distinct = raw.filter(foreign).dictionary_encode()
    decoded = pa.array(
        [decode(each, WESTERN) for each in distinct.dictionary.to_pylist()], text.type
    )
    return pc.replace_with_mask(text, foreign, decoded.take(distinct.indices))


def tracker_messages(messages: pd.DataFrame) -> Stamped:
    """Return the time and text of the messages about the screen and calibration."""
    text = pa.array(messages["text"].array)
    own = pc.match_substring_regex(text, _OWN)
    time_ms = messages["time_ms"].to_numpy()[np.asarray(own)]
    return list(zip(time_ms.tolist(), text.filter(own).to_pylist(), strict=True))


def calibration_tables(messages: Stamped) -> dict[str, pd.DataFrame]:
    """Return one row for each eye's result, with the tracker's own figures."""
    tables = {}
    for name, pattern in _TABLES.items():
        hits = [(time_ms, hit) for time_ms, text in messages if (hit := pattern.match(text))]
        columns: dict[str, object] = {"time_ms": np.array([time_ms for time_ms, _ in hits], float)}
        for column in sorted(pattern.groupindex, key=lambda group: group != "eye"):
            cells = [hit[column] for _, hit in hits]
            if column in _WORDS:
                columns[column] = pd.array(list(map(_WORDS[column], cells)), dtype=TEXT)
            else:
                columns[column] = np.array(cells, int if column == "point" else float)
        tables[name] = pd.DataFrame(columns, copy=False)
    return tables


def screen_px(messages: Stamped) -> tuple[int, int] | None:
    """Return the commonest size in GAZE_COORDS or, without those, in DISPLAY_COORDS."""
    sizes: dict[str, Counter[tuple[int, int]]] = {"GAZE": Counter(), "DISPLAY": Counter()}
    for _, text in messages:
        if hit := _COORDS.match(text):
            left, top, right, bottom = map(float, hit.groups()[1:])
            # Labs give either the last pixel or the size, and screens have even sizes.
            width, height = (round(span) + round(span) % 2 for span in (right - left, bottom - top))
            if width > 0 and height > 0:
                sizes[hit[1]][width, height] += 1
    known = sizes["GAZE"] or sizes["DISPLAY"]
    return known.most_common(1)[0][0] if known else None
