"""The constants of the EDF format, shared by its reader and its writer.

After a text header come big-endian records with no padding, index or checksum. A record is a
sample, whose flag word says which fields follow, or a type followed by tagged values.
"""

from enum import IntEnum
from functools import lru_cache

import numpy as np

SIGNATURE = b"SR_RESEARCH_"
HEADER_END = b"ENDP:\n"
END_MARK = b"\0\0"
MISSING = -32768
MISSING_HREF = -7936
"""Stands for both HREF axes of a sample whose eye was lost."""
SCALE = 10
"""Gaze, resolution and velocity are stored in tenths."""

# A sample's flag word.
EYE_FLAGS = {"left": 0x8000, "right": 0x4000}
FULL_TIME = 0x2000
RAW, HREF, GAZE, RESOLUTION, PUPIL = 0x1000, 0x0800, 0x0400, 0x0200, 0x0100
STATUS, INPUT, BUTTONS, HEAD = 0x0080, 0x0040, 0x0020, 0x0010
EXTRAS, HALF_MS, IS_SAMPLE = 0x000C, 0x0002, 0x0001
REMOTE_TARGET = 0xB4


class Type(IntEnum):
    """The low six bits of a tagged record's first byte. The high two give the eye."""

    PARSER_START = 1
    PARSER_END = 2
    BLINK_START = 3
    BLINK = 4
    SACCADE_START = 5
    SACCADE = 6
    FIXATION_START = 7
    FIXATION = 8
    FIXATION_UPDATE = 9
    PARSER_BREAK = 10
    SAMPLES_START = 15
    SAMPLES_END = 16
    EVENTS_START = 17
    EVENTS_END = 18
    MESSAGE = 24
    BUTTON = 25
    INPUT = 28
    LOST_DATA = 63


class Tag(IntEnum):
    """Some values have a second meaning in the records that start a block."""

    START = 0x21
    END = RATE = 0x41
    START_HREF, END_HREF, MEAN_HREF = 0x29, 0x49, 0x69
    START_GAZE, END_GAZE, MEAN_GAZE = 0x2A, 0x4A, 0x6A
    START_RESOLUTION = 0x2B
    END_RESOLUTION = MODE = 0x4B
    START_PUPIL = POSITION_DIVISOR = 0x30
    END_PUPIL = VELOCITY_DIVISOR = 0x51
    MEAN_PUPIL = 0x72
    START_VELOCITY, END_VELOCITY, MEAN_VELOCITY, PEAK_VELOCITY = 0x33, 0x53, 0x73, 0x93
    STATUS = SAMPLE_FLAGS = 0xB4
    INPUT = EVENT_FIELDS = 0x55
    BUTTONS = PUPIL_MEASURE = 0x56
    TEXT = 0x5E


DIAMETER = 0x0080


@lru_cache(maxsize=1024)
def sample_dtype(flags: int, head_words: int = 0) -> np.dtype[np.void]:
    """Return the layout of a sample after its flag word and time."""
    eyes = [eye for eye, bit in EYE_FLAGS.items() if flags & bit]
    fields: list[tuple[str, str]] = []
    for bit, unit in ((RAW, "raw"), (HREF, "href"), (GAZE, "px")):
        if flags & bit:
            fields += [(f"{eye}_{axis}_{unit}", ">i2") for eye in eyes for axis in "xy"]
    if flags & RESOLUTION:
        fields += [("x_px_per_deg", ">i2"), ("y_px_per_deg", ">i2")]
    if flags & PUPIL:
        fields += [(f"{eye}_pupil", ">u2") for eye in eyes]
    for bit, name in ((STATUS, "status"), (INPUT, "input"), (BUTTONS, "buttons")):
        if flags & bit:
            fields.append((name, ">u2"))
    if flags & HEAD:
        fields += [("head_type", "u1"), *((f"head_{n}", ">i2") for n in range(head_words))]
    return np.dtype(fields)
