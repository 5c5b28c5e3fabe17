"""Small folders as other labs' programs leave them."""

import numpy as np
import soundfile
from PIL import Image

from eyespy.recordings.edf import writer as edf_writer
from eyespy.recordings.items import Fixation
from tests.recordings.made import RIGHT, WHEN, gaze

N_TRIALS = 2
ITEMS = ("thing1", "thing2")
STARTS_MS = (110_000, 120_000)
ONSET_MS = 100
"""From the start of recording to the screen."""


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def picture(path, grey):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (200, 100), grey).save(path)


def wav(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.random.default_rng(seed).normal(0, 0.001, 8000), 8000)


def recording(seed, messages=lambda trial: (), writer=edf_writer, screen=True):
    """Return a file of two trials. ``messages`` gives a trial's (ms from its start, text)."""
    pieces = [writer.header(WHEN, ["EYELINK II CL v5.50 Jun 16 2022"])]
    if screen:
        pieces.append(writer.message(90_000, "DISPLAY_COORDS 0 0 1023 767"))
    for trial, start_ms in enumerate(STARTS_MS, 1):
        time_ms, *values = gaze(RIGHT, start_ms, 1000, seed)
        looks = [(200, 500, 450.5 + seed, 380), (550, 900, 560.5 + seed, 390)]
        pieces += [
            writer.message(start_ms - 20, f"TRIALID {trial - 1}"),
            writer.start_block(start_ms, RIGHT),
            *(writer.message(start_ms + at_ms, text) for at_ms, text in messages(trial)),
            writer.samples(RIGHT, time_ms, *values),
            *(
                writer.event(RIGHT, Fixation("right", start_ms + a, start_ms + b, x, y, 1000))
                for a, b, x, y in looks
            ),
            writer.end_block(time_ms[-1] + 1, RIGHT),
            writer.message(time_ms[-1] + 5, f"!V TRIAL_VAR item {ITEMS[trial - 1]}"),
            writer.message(time_ms[-1] + 6, f"!V TRIAL_VAR relation {'AB'[trial - 1]}"),
            writer.message(time_ms[-1] + 9, "TRIAL_RESULT 0"),
        ]
    return b"".join([*pieces, writer.end()])


def builder_session(root, name, seed, writer=edf_writer):
    """Add a session to an Experiment Builder project. Its areas are ``seed`` px from the left."""
    own = f"runtime/dataviewer/{name}"

    def messages(trial):
        return [
            (10, f"!V ARECSTART 0 trial{trial}.wav"),
            (ONSET_MS, "DISPLAY_ITEM"),
            (ONSET_MS, f"!V DRAW_LIST ../../{own}/graphics/VC_{trial}.vcl"),
            (ONSET_MS, f"!V IAREA FILE ../../{own}/aoi/IA_{trial}.ias"),
            (300, "CUE 7"),
        ]

    for trial in range(1, N_TRIALS + 1):
        picture(root / f"runtime/images/{trial}.png", 50 * trial)
        drawn = (
            f"0 CLEAR 255 255 255\n0 IMGLOAD TOP_LEFT ../../runtime/images/{trial}.png 412 334\n"
        )
        put(root / own / f"graphics/VC_{trial}.vcl", drawn)
        put(root / own / f"aoi/IA_{trial}.ias", f"0 RECTANGLE\t1\t{seed}\t334\t612\t434\tword\n")
        wav(root / f"results/{name}/recorded_audio/trial{trial}.wav", 10 * seed + trial)
    suffix = "edf" if writer is edf_writer else "asc"
    return put(root / f"results/{name}/{name}.{suffix}", recording(seed, messages, writer))


def builder_project(root, names=("s1", "s2")):
    for seed, name in enumerate(names, 1):
        builder_session(root, name, seed)
    return root


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
