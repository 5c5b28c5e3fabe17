"""The shape of a session that eyespy ran, from its journal and its recordings."""

import math
from itertools import compress
from pathlib import Path

import pandas as pd

from eyespy.common.errors import InputError
from eyespy.sessions.facts import describe_session
from eyespy.sessions.parts import Part, holds, read_parts
from eyespy.sessions.reasons import Reason
from eyespy.sessions.shape import Session
from eyespy.study.geometry import Geometry
from eyespy.study.records import Skipped, TrialEnd
from eyespy.study.session import SessionRecord

Row = dict[str, object]
_AS_JOURNALLED = {
    *("trial", "block", "stimulus", "label", "stimulus_type", "condition"),
    *("list_index", "drift_deg", "dropped_frames", "audio_overruns"),
}


def read_journalled(folder: Path) -> Session:
    """Return the finished trials of the session in ``folder``."""
    record = SessionRecord.open(folder)
    if not record.trials:
        raise InputError("no trial was finished")
    has_gaze = any(part.has_gaze for part in record.parts)
    parts = read_parts(record) if has_gaze else []
    home = f"data/{record.start.key.path}"
    spoken = [trial for trial in record.trials if trial.wav]
    return Session(
        key=record.start.key,
        geometry=Geometry.of(record.rig.screen),
        trials=_trials(record, home, parts),
        events=pd.DataFrame(row for trial in record.trials for row in _events(trial)),
        screens=_screens(record, home),
        areas=_areas(record),
        audio=pd.DataFrame(_audio(record, home, trial) for trial in spoken),
        prompts=pd.DataFrame(row for trial in spoken for row in _prompts(record, trial)),
        # The journal records no key for a trial that timed out. Untracked trials ask for one.
        presses=pd.DataFrame([] if has_gaze else map(_press, record.trials)),
        has_gaze=has_gaze,
        recordings=tuple(part.recording for part in parts if part.recording),
        facts=describe_session(record),
        recording_facts={
            part.recording.name: {"part": part.number, "clock_scatter_ms": part.clock.residual_ms}
            for part in parts
            if part.recording and part.clock
        },
        notes=tuple(note for part in parts for note in part.notes),
        dropped_trials={Reason.SKIPPED: len(record.of(Skipped))},
    )


def _since_onset(trial: TrialEnd, local_ms: float | None) -> float:
    return math.nan if local_ms is None else local_ms - trial.onset_local_ms


def _trials(record: SessionRecord, home: str, parts: list[Part]) -> pd.DataFrame:
    smoothed = {condition.name: condition.smoothed for condition in record.settings.conditions}
    planned = {item.image: item for item in record.start.order}
    placed = {
        trial.trial: {
            "recording": part.recording.name,
            "onset_tracker_ms": part.clock.to_tracker(trial.onset_local_ms),
            "clock_speed": part.clock.speed,
        }
        for part in parts
        if part.recording and part.clock
        for trial in compress(part.trials, holds(part.recording, part.clock, part.trials))
    }
    rows = [
        {
            **trial.model_dump(include=_AS_JOURNALLED),
            **placed.get(trial.trial, {}),
            "smoothed": smoothed.get(trial.condition or ""),
            "image": f"{home}/{trial.image}",
            "baseline_ms": record.settings.verbal.baseline_ms if trial.wav else 0,
            "end_ms": _since_onset(trial, trial.offset_local_ms),
            "source": planned[trial.image].source,
            "stimulus_box_px": math.prod((planned[trial.image].box_px or [math.nan])[-2:]) * 1.0,
        }
        for trial in record.trials
    ]
    return pd.DataFrame(rows).astype({"source": "str"})


def _events(trial: TrialEnd) -> list[Row]:
    """The names are those of the messages in the EDF."""
    moments = [
        ("screen", "STIMULUS_ON", trial.onset_local_ms),
        *(("sound", f"BEEP {n}", at_ms) for n, at_ms in enumerate(trial.beeps_local_ms, 1)),
        ("screen", "STIMULUS_OFF", trial.offset_local_ms),
    ]
    return [
        {"trial": trial.trial, "time_ms": _since_onset(trial, at_ms), "kind": kind, "name": name}
        for kind, name, at_ms in moments
    ]


def _screens(record: SessionRecord, home: str) -> pd.DataFrame:
    screen, grey = record.rig.screen, record.settings.stimuli.background_grey
    rows = [
        {"trial": trial.trial, "end_ms": _since_onset(trial, trial.offset_local_ms), **paint}
        for trial in record.trials
        for paint in ({"colour": "#" + f"{grey:02x}" * 3}, {"image": f"{home}/{trial.image}"})
    ]
    whole = {"left_px": 0, "top_px": 0, "width_px": screen.width_px, "height_px": screen.height_px}
    return pd.DataFrame(rows).assign(start_ms=0, **whole)


def _areas(record: SessionRecord) -> pd.DataFrame:
    boxes = {item.image: item.box_px for item in record.start.order}
    rows = [
        (trial.trial, box[0], box[1], box[0] + box[2], box[1] + box[3])
        for trial in record.trials
        if (box := boxes[trial.image])
    ]
    table = pd.DataFrame(rows, columns=["trial", "left_px", "top_px", "right_px", "bottom_px"])
    return table.assign(area_id=1, area="stimulus", shape="rectangle")


def _audio(record: SessionRecord, home: str, trial: TrialEnd) -> Row:
    verbal, start_ms = record.settings.verbal, _since_onset(trial, trial.audio_start_local_ms)
    return {
        "trial": trial.trial,
        "file": f"{home}/{trial.wav}",
        "start_ms": start_ms,
        "end_ms": start_ms + verbal.duration_ms + verbal.audio_tail_ms,
        "speed": trial.audio_speed,
    }


def _prompts(record: SessionRecord, trial: TrialEnd) -> list[Row]:
    verbal = record.settings.verbal
    return [
        {
            "trial": trial.trial,
            "prompt": prompt,
            "opens_ms": opens_ms,
            "closes_ms": closes_ms,
            "every_word": False,
            "tone_hz": verbal.beep_hz,
            "tone_ms": verbal.beep_ms,
            "error_hz": verbal.error_hz,
            "error_ms": verbal.error_ms,
        }
        for prompt, (opens_ms, closes_ms) in enumerate(verbal.windows_ms, 1)
    ]


def _press(trial: TrialEnd) -> Row:
    return {
        "trial": trial.trial,
        "prompt": 1,
        "answered_by": "key",
        "answer": trial.key_answer,
        "time_ms": _since_onset(trial, trial.key_local_ms),
    }
