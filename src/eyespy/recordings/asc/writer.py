"""ASC lines as bytes, to append to a file. ``edf.writer`` has the same functions."""

import math
from collections.abc import Iterable
from datetime import datetime

import numpy as np
from numpy.typing import ArrayLike

from eyespy.recordings.edf.writer import header_lines
from eyespy.recordings.items import Blink, Event, Fixation, Setup


def header(when: datetime, lines: Iterable[str] = ()) -> bytes:
    """Return the start of a file. ``lines`` follow the standard ones."""
    return _lines(*(f"** {line}" for line in header_lines(when, lines)), "**", "")


def message(time_ms: float, text: str) -> bytes:
    """Line breaks become spaces, so that no text can pass for a sample or an event."""
    return _lines(f"MSG\t{int(time_ms)} {' '.join(text.replace(chr(0), ' ').splitlines())}")


def button(time_ms: float, number: int, pressed: bool) -> bytes:
    return _lines(f"BUTTON\t{int(time_ms)}\t{number}\t{int(pressed)}")


def start_block(time_ms: float, setup: Setup) -> bytes:
    eyes = "\t".join(eye.upper() for eye in setup.eyes)
    layout = f"GAZE\t{eyes}\tRATE\t{setup.rate_hz:7.2f}\tTRACKING\t{setup.tracking}\tFILTER\t2"
    settings, mode = (message(time_ms, text) for text in setup.announcements)
    opening = _lines(
        f"START\t{int(time_ms)} \t{eyes}\tSAMPLES\tEVENTS",
        "PRESCALER\t1",
        "VPRESCALER\t1",
        f"PUPIL\t{'DIAMETER' if setup.pupil_is_diameter else 'AREA'}",
        f"EVENTS\t{layout}",
        f"SAMPLES\t{layout}",
    )
    return settings + opening + mode


def samples(
    setup: Setup, time_ms: ArrayLike, x_px: ArrayLike, y_px: ArrayLike, pupil: ArrayLike
) -> bytes:
    """``time_ms`` has shape (n,), the others (n, eyes). NaN marks lost gaze."""
    times = np.asarray(time_ms, float)
    n_eyes = len(setup.eyes)
    x, y, size = (np.asarray(v, float).reshape(len(times), n_eyes) for v in (x_px, y_px, pupil))
    by_eye = np.stack([x, y, np.nan_to_num(size)], axis=2).reshape(len(times), 3 * n_eyes)
    fine = setup.rate_hz > 1000
    table = np.column_stack([np.floor(times * 2) / 2 if fine else np.floor(times), by_eye])
    line = ("%.1f" if fine else "%d") + "\t%7.1f" * 3 * n_eyes + "\t." + ".." * n_eyes + "\n"
    return (line * len(times) % tuple(table.ravel().tolist())).replace("    nan", "   .").encode()


def event(setup: Setup, item: Event) -> bytes:
    """Return the start and end lines of a finished event."""
    values: list[str] = []
    if isinstance(item, Blink):
        kind = "BLINK"
    elif isinstance(item, Fixation):
        kind, values = "FIX", [_number(item.x_px), _number(item.y_px), _number(item.pupil, 0)]
    else:
        amplitude_deg = math.hypot(
            (item.end_x_px - item.start_x_px) / setup.px_per_deg[0],
            (item.end_y_px - item.start_y_px) / setup.px_per_deg[1],
        )
        ends = (item.start_x_px, item.start_y_px, item.end_x_px, item.end_y_px)
        # Other readers insist on numbers in the last two columns, as the vendor's files have.
        amplitude_deg, peak = np.nan_to_num([amplitude_deg, item.peak_velocity_deg_s])
        kind, values = "SACC", [*map(_number, ends), _number(amplitude_deg, 2), _number(peak, 0)]
    start_ms, end_ms = int(item.start_ms), int(item.end_ms)
    duration_ms = end_ms - start_ms + math.ceil(1000 / setup.rate_hz)
    opening = f"{kind} {item.eye[0].upper()}  {start_ms}"
    return _lines(f"S{opening}", "\t".join([f"E{opening}", str(end_ms), str(duration_ms), *values]))


def end_block(time_ms: float, setup: Setup) -> bytes:
    x, y = setup.px_per_deg
    return _lines(f"END\t{int(time_ms)} \tSAMPLES\tEVENTS\tRES\t{x:7.2f}\t{y:7.2f}")


def end() -> bytes:
    """An ASC file has no end mark."""
    return b""


def _number(value: float, decimals: int = 1) -> str:
    return "   ." if math.isnan(value) else f"{value:7.{decimals}f}"


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
