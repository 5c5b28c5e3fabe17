"""Small recordings with known contents."""

import struct
from datetime import datetime

import numpy as np

from eyespy.recordings.edf import writer as edf_writer
from eyespy.recordings.items import Blink, Fixation, Saccade, Setup
from eyespy.recordings.read import read_recording

WHEN = datetime(2024, 5, 6, 7, 8, 9)
BOTH = Setup(("left", "right"), 500)
RIGHT = Setup(("right",), 1000)


def gaze(setup, start_ms, n, seed=0):
    """Return time, x, y and pupil in the files' own precision, with a blink in the middle."""
    rng = np.random.default_rng(seed)
    shape = (n, len(setup.eyes))
    x, y = (np.round(mean + rng.normal(0, 0.5, shape).cumsum(axis=0), 1) for mean in (500, 400))
    pupil = np.round(1000 + rng.normal(0, 1, shape).cumsum(axis=0))
    for values in (x, y, pupil):
        values[n // 2 : n // 2 + 10] = np.nan
    return start_ms + np.arange(n) * 1000 / setup.rate_hz, x, y, pupil


def trial(writer, setup, number, start_ms, n=200):
    time_ms, x, y, pupil = gaze(setup, start_ms, n, number)
    middle = n // 2
    events = [
        event
        for eye in setup.eyes
        for event in (
            Fixation(eye, time_ms[2], time_ms[middle - 6], 500.5, 400.5, 1001),
            Blink(eye, time_ms[middle], time_ms[middle + 9]),
            Saccade(eye, time_ms[middle - 5], time_ms[middle + 15], 500, 400, 575, 500, 250),
            Fixation(eye, time_ms[middle + 16], time_ms[-1], 575, 500, 990),
        )
    ]
    return b"".join(
        [
            writer.message(start_ms - 20, f"TRIALID t{number}"),
            writer.message(start_ms - 1, "GAZE_COORDS 0.00 0.00 1023.00 767.00"),
            writer.start_block(start_ms, setup),
            writer.message(start_ms + 16, f"6 !V IMGLOAD CENTER images/pic {number}.png 512 384"),
            writer.samples(setup, time_ms, x, y, pupil),
            *(writer.event(setup, event) for event in events),
            writer.button(time_ms[-2], 5, True),
            writer.button(time_ms[-1], 5, False),
            writer.end_block(time_ms[-1] + 1, setup),
            writer.message(time_ms[-1] + 5, f"!V TRIAL_VAR size {number:03}"),
            writer.message(time_ms[-1] + 9, "TRIAL_RESULT 0"),
        ]
    )


def session(writer, setups=(BOTH, BOTH), n=200):
    """Return a whole file with one trial for each of ``setups``."""
    step_ms = max(5000, 5 * n)
    trials = [trial(writer, s, k, 100_000 + step_ms * k, n) for k, s in enumerate(setups, 1)]
    start = writer.header(WHEN, ["EYELINK II CL v5.50 Jun 16 2022"])
    return (
        start
        + writer.message(90_000, "DISPLAY_COORDS 0 0 1023 767")
        + b"".join(trials)
        + writer.end()
    )


class HostLike:
    """An EDF writer that stores only every tenth time in full, as a real Host PC does."""

    def __getattr__(self, name):
        return getattr(edf_writer, name)

    def samples(self, setup, time_ms, *values):
        full = edf_writer.samples(setup, time_ms, *values)
        rows = np.frombuffer(full, np.uint8).reshape(len(time_ms), -1).copy()
        short = np.arange(len(rows)) % 10 > 0
        rows[short, 0] &= 0xDF
        rows[short, 5] = np.diff(np.floor(time_ms), prepend=0)[short]
        keep = np.ones(rows.shape, bool)
        keep[short, 2:5] = False
        return rows[keep].tobytes()


def remote_sample(time_ms, x_px, target):
    """Return one left-eye sample with gaze, pupil and the remote mode's target."""
    return struct.pack(">HIhhHB4h", 0xA511, time_ms, x_px * 10, 3000, 900, 0xB4, *target)


def read(folder, content, **options):
    path = folder / "made.dat"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_recording(path, **options)


def block(start_ms, end_ms, lines, eyes="LEFT", more="", rate=500, kind="GAZE"):
    """Return ASC text: ``lines`` inside a block. With no ``end_ms`` it has no END."""
    opening = [
        f"START\t{start_ms} \t{eyes}\tSAMPLES\tEVENTS",
        f"SAMPLES {kind} {eyes} RATE {rate} {more}",
    ]
    closing = [] if end_ms is None else [f"END\t{end_ms} \tSAMPLES\tEVENTS\tRES\t  40.00\t  40.00"]
    return "".join(f"{line}\n" for line in [*opening, *lines, *closing])


def scripted(script):
    """Return ASC text with a step every 100 ms from 100: a message, or [ and ] for a block."""
    lines = []
    for number, step in enumerate(map(str.strip, script.split(";")), 1):
        if step == "[":
            lines.append(f"START\t{100 * number} \tLEFT\tEVENTS")
        elif step == "]":
            lines.append(f"END\t{100 * number} \tEVENTS\tRES\t  40.00\t  40.00")
        elif step.startswith("BUTTON"):
            lines.append(step.replace("BUTTON", f"BUTTON {100 * number}"))
        else:
            lines.append(f"MSG\t{100 * number} {step}")
    return "\n".join(lines) + "\n"
