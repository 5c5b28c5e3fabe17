"""EDF records as bytes, to append to a file. ``asc.writer`` has the same functions."""

import struct
from collections.abc import Iterable
from datetime import datetime

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eyespy.recordings.edf import format as edf
from eyespy.recordings.edf.format import Tag, Type
from eyespy.recordings.items import Blink, Event, Fixation, Setup

_FIELDS = edf.FULL_TIME | edf.GAZE | edf.RESOLUTION | edf.PUPIL | edf.STATUS | edf.INPUT
_EVENT_FIELDS = 0x3660


def header(when: datetime, lines: Iterable[str] = ()) -> bytes:
    """Return the start of a file. ``lines`` follow the standard ones."""
    text = "".join(f"{line}\n" for line in header_lines(when, lines))
    return edf.SIGNATURE + b"1000FILE\n" + text.encode() + edf.HEADER_END


def header_lines(when: datetime, lines: Iterable[str]) -> list[str]:
    standard = ["TYPE: EDF_FILE BINARY EVENT SAMPLE TAGGED", "VERSION: EYELINK II 1"]
    own = [" ".join(line.split()) for line in lines]
    return [f"DATE: {when.ctime()}", *standard, "SOURCE: EYELINK CL", *own]


def message(time_ms: float, text: str) -> bytes:
    raw = text.replace("\0", " ").encode()[:30_000] + b"\0"
    counted = struct.pack(">H", len(raw)) + raw
    return _record(Type.MESSAGE, {Tag.START: _time(time_ms), Tag.TEXT: counted})


def button(time_ms: float, number: int, pressed: bool) -> bytes:
    """The word's high byte marks the buttons that changed, its low byte those that are down."""
    word = (0x100 | pressed) << (number - 1)
    return _record(Type.BUTTON, {Tag.START: _time(time_ms), Tag.BUTTONS: _word(word)})


def start_block(time_ms: float, setup: Setup) -> bytes:
    eyes = _eye_flags(setup.eyes)
    start = {Tag.START: _time(time_ms)}
    settings = start | {
        Tag.RATE: struct.pack(">I", round(setup.rate_hz * 0x10000)),
        Tag.POSITION_DIVISOR: _word(edf.SCALE),
        Tag.VELOCITY_DIVISOR: _word(edf.SCALE),
        Tag.MEAN_PUPIL: _word(1),
        Tag.MODE: bytes([setup.corneal, 0x21, 0, 0]),
        Tag.PUPIL_MEASURE: _word(edf.DIAMETER if setup.pupil_is_diameter else 1),
        Tag.PEAK_VELOCITY: _word(1),
        Tag.SAMPLE_FLAGS: _word(eyes | _FIELDS),
    }
    of_events = settings | {Tag.EVENT_FIELDS: _word(_EVENT_FIELDS | 0x8000 | (eyes >> 1 & eyes))}
    return b"".join(
        [
            *(message(time_ms, text) for text in setup.announcements),
            _record(Type.SAMPLES_START, settings),
            _record(Type.EVENTS_START, of_events),
            *(_record(Type.PARSER_START, start, eye) for eye in setup.eyes),
        ]
    )


def samples(
    setup: Setup, time_ms: ArrayLike, x_px: ArrayLike, y_px: ArrayLike, pupil: ArrayLike
) -> bytes:
    """``time_ms`` has shape (n,), the others (n, eyes). NaN marks lost gaze."""
    times = np.asarray(time_ms, float)
    shape = (len(times), len(setup.eyes))
    x, y, size = (np.asarray(values, float).reshape(shape) for values in (x_px, y_px, pupil))
    flags = _eye_flags(setup.eyes) | _FIELDS | edf.IS_SAMPLE
    rows = np.zeros(len(times), [("flags", ">u2"), ("time", ">u4"), *edf.sample_dtype(flags).descr])
    half_ms = (times % 1 >= 0.5) & (setup.rate_hz > 1000)
    rows["flags"] = flags | np.where(half_ms, edf.HALF_MS, 0)
    rows["time"] = np.floor(times)
    rows["x_px_per_deg"], rows["y_px_per_deg"] = _tenths(setup.px_per_deg)
    for column, eye in enumerate(setup.eyes):
        rows[f"{eye}_x_px"] = _tenths(x[:, column])
        rows[f"{eye}_y_px"] = _tenths(y[:, column])
        rows[f"{eye}_pupil"] = _unsigned(size[:, column])
    return rows.tobytes()


def event(setup: Setup, item: Event) -> bytes:
    """Return the start and end records of a finished event."""
    start, end = {Tag.START: _time(item.start_ms)}, {Tag.END: _time(item.end_ms)}
    if isinstance(item, Blink):
        return _record(Type.BLINK_START, start, item.eye) + _record(
            Type.BLINK, start | end, item.eye
        )
    start[Tag.START_RESOLUTION] = end[Tag.END_RESOLUTION] = _pair(*setup.px_per_deg)
    if isinstance(item, Fixation):
        first, last = Type.FIXATION_START, Type.FIXATION
        gaze, pupil = _pair(item.x_px, item.y_px), _word(int(_unsigned(item.pupil)))
        start |= {Tag.START_GAZE: gaze, Tag.START_PUPIL: pupil}
        end |= dict.fromkeys((Tag.MEAN_GAZE, Tag.END_GAZE), gaze)
        end |= dict.fromkeys((Tag.MEAN_PUPIL, Tag.END_PUPIL), pupil)
    else:
        first, last = Type.SACCADE_START, Type.SACCADE
        start[Tag.START_GAZE] = _pair(item.start_x_px, item.start_y_px)
        end[Tag.END_GAZE] = _pair(item.end_x_px, item.end_y_px)
        end[Tag.PEAK_VELOCITY] = _word(int(_unsigned(item.peak_velocity_deg_s * edf.SCALE)))
    return _record(first, start, item.eye) + _record(last, start | end, item.eye)


def end_block(time_ms: float, setup: Setup) -> bytes:
    at = {Tag.END: _time(time_ms)}
    parsers = b"".join(_record(Type.PARSER_END, at, eye) for eye in setup.eyes)
    return parsers + _record(Type.EVENTS_END, at) + _record(Type.SAMPLES_END, at)


def end() -> bytes:
    """Return the mark that tells a whole file from one that was cut off."""
    return edf.END_MARK


def _record(kind: Type, values: dict[Tag, bytes], eye: str | None = None) -> bytes:
    first = kind | (edf.EYE_FLAGS[eye] >> 8 if eye else 0)
    second = 0xC0 if eye or kind in (Type.EVENTS_START, Type.EVENTS_END) else 0
    tagged = b"".join(bytes([tag]) + value for tag, value in values.items())
    return bytes([first, second]) + tagged + b"\0"


def _eye_flags(eyes: Iterable[str]) -> int:
    return sum(edf.EYE_FLAGS[eye] for eye in eyes)


def _time(time_ms: float) -> bytes:
    return struct.pack(">I", int(time_ms))


def _word(value: int) -> bytes:
    return struct.pack(">H", value)


def _pair(x: float, y: float) -> bytes:
    return _tenths((x, y)).astype(">i2").tobytes()


def _tenths(values: ArrayLike) -> NDArray[np.float64]:
    tenths = np.rint(np.asarray(values, float) * edf.SCALE)
    return np.where(np.isnan(tenths), edf.MISSING, tenths.clip(-32767, 32767))


def _unsigned(values: ArrayLike) -> NDArray[np.float64]:
    whole: NDArray[np.float64] = np.fmin(np.fmax(np.rint(np.asarray(values, float)), 0), 0xFFFF)
    return whole
