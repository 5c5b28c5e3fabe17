"""The shape of a session that eyespy ran, from its journal and its recordings."""

import math
from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import Any

import pandas as pd
import soundfile

from eyespy.common.errors import InputError
from eyespy.sessions.corrected_rows import CORRECTED, corrected_record
from eyespy.sessions.facts import describe_session
from eyespy.sessions.parts import Part, holds, read_parts
from eyespy.sessions.reasons import Reason
from eyespy.sessions.shape import Session
from eyespy.sessions.variables import FILLING, result_names
from eyespy.study.folder import Study
from eyespy.study.geometry import Geometry
from eyespy.study.records import IMAGES, Skipped, TrialEnd
from eyespy.study.session import SessionRecord
from eyespy.study.timeline import Played, Shown, Span

Row = dict[str, Any]
_BOX = ("left_px", "top_px", "width_px", "height_px")
_LAST_SAMPLE_MS = 20
_AS_JOURNALLED = {
    *("trial", "block", "stimulus", "label", "stimulus_type", "condition"),
    *("list_index", "drift_deg", "dropped_frames", "audio_overruns"),
}


def read_journalled(folder: Path, study: Study | None = None) -> Session:
    """Return the finished trials of the session in ``folder``.

    Given its ``study``, right answers and columns are those of the trial list as it is built now.
    """
    record, n_corrected = SessionRecord.open(folder), 0
    if study:
        record, n_corrected = corrected_record(study, record)
    if not record.trials:
        raise InputError("no trial was finished")
    has_gaze = any(part.has_gaze for part in record.parts)
    parts = read_parts(record) if has_gaze else []
    home = f"data/{record.start.key.path}"
    trials = record.trials
    spoken = [trial for trial in trials if trial.wav]
    return Session(
        key=record.start.key,
        geometry=Geometry.of(record.rig.screen),
        trials=_trials(record, home, parts),
        variables=_variables(record),
        events=pd.DataFrame(row for trial in trials for row in _events(trial)),
        screens=pd.DataFrame(row for trial in trials for row in _screens(record, home, trial)),
        areas=pd.DataFrame(row for trial in trials for row in _areas(trial)),
        audio=pd.DataFrame(_audio(home, trial) for trial in spoken),
        prompts=pd.DataFrame(
            row | _overheard(record, trial) for trial in spoken for row in _prompts(trial)
        ),
        presses=pd.DataFrame(_press(trial) for trial in trials if trial.answered_by),
        has_gaze=has_gaze,
        recordings=tuple(part.recording for part in parts if part.recording),
        facts={**describe_session(record), **({CORRECTED: n_corrected} if n_corrected else {})},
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
    planned = {item.place: item for item in record.start.order}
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
            "image": trial.image and f"{home}/{trial.image}",
            "baseline_ms": abs(_first_ms(trial)),
            "end_ms": _since_onset(trial, trial.offset_local_ms),
            "source": planned[trial.place].source,
            "stimulus_box_px": math.prod((planned[trial.place].box_px or [math.nan])[-2:]) * 1.0,
        }
        for trial in record.trials
    ]
    return pd.DataFrame(rows).astype({"source": "str"})


def _variables(record: SessionRecord) -> pd.DataFrame:
    """A variable that filled one of our columns is there already."""
    table = pd.DataFrame([trial.variables for trial in record.trials], dtype="str")
    names = result_names(list(table))
    sent = next((name for name in names if names[name] == "label"), "")
    if any(trial.variables.get(sent) not in (trial.label, "", None) for trial in record.trials):
        names = result_names(list(table), [name for name in FILLING if name != "label"])
    table = table.mask(table == "").rename(columns=names)
    table = table.drop(columns=list(FILLING), errors="ignore")
    return table.assign(trial=[trial.trial for trial in record.trials])


def _events(trial: TrialEnd) -> list[Row]:
    return [
        {"trial": trial.trial, "time_ms": _since_onset(trial, event.local_ms)}
        | {"kind": event.kind, "name": event.name}
        for event in trial.events
    ]


def _marked(trial: TrialEnd) -> list[tuple[Shown, Row]]:
    """Return each item of the results that appeared, with its times."""
    return [
        (trial.timeline.show[number], _span(trial, span_ms))
        for number, span_ms in sorted(trial.shown_local_ms.items())
        if trial.timeline.show[number].marked
    ]


def _span(trial: TrialEnd, span_ms: Span) -> Row:
    return {"start_ms": _since_onset(trial, span_ms[0]), "end_ms": _since_onset(trial, span_ms[1])}


def _first_ms(trial: TrialEnd) -> float:
    """Return when the trial's baseline or its first item was to begin."""
    timeline = trial.timeline
    return min([-timeline.baseline_ms, *(s.from_ms for s in timeline.show if s.marked)])


def _screens(record: SessionRecord, home: str, trial: TrialEnd) -> list[Row]:
    screen, grey = record.rig.screen, record.settings.stimuli.background_grey
    pictures = [
        {"image": f"{home}/{IMAGES}/{shown.image}", **times}
        | dict(zip(_BOX, shown.box_px, strict=True))
        for shown, times in _marked(trial)
        if shown.image
    ]
    background: Row = {
        "colour": "#" + f"{grey:02x}" * 3,
        "start_ms": min([0, *(times["start_ms"] for _, times in _marked(trial))]),
        "end_ms": _since_onset(trial, trial.offset_local_ms),
        **dict(zip(_BOX, (0, 0, screen.width_px, screen.height_px), strict=True)),
    }
    return [{"trial": trial.trial, **row} for row in (background, *pictures)]


def _areas(trial: TrialEnd) -> list[Row]:
    timeline, rows = trial.timeline, []
    areas = timeline.timed_areas(trial.shown_local_ms, trial.onset_local_ms, trial.offset_local_ms)
    areas += [(n, area, None) for n, area in enumerate(trial.areas, len(timeline.areas) + 1)]
    for area_id, area, span_ms in areas:
        left, top, width, height = area.box_px
        row: Row = {"trial": trial.trial, "area_id": area_id, "area": area.name, "text": area.text}
        row |= {"left_px": left, "top_px": top, "right_px": left + width, "bottom_px": top + height}
        rows.append({**row, "shape": "rectangle", **(_span(trial, span_ms) if span_ms else {})})
    return rows


def _audio(home: str, trial: TrialEnd) -> Row:
    return {
        "trial": trial.trial,
        "file": f"{home}/{trial.wav}",
        "start_ms": _since_onset(trial, trial.audio_start_local_ms),
        "end_ms": _audio_end_ms(trial),
        "speed": trial.audio_speed,
    }


def _audio_end_ms(trial: TrialEnd) -> float:
    """Format 1 did not record a WAV's length, which was then always as planned."""
    planned_ms = trial.timeline.timeout_ms + trial.timeline.audio_tail_ms
    length_ms = trial.wav_print.duration_ms if trial.wav_print else planned_ms
    return _since_onset(trial, trial.audio_start_local_ms) + length_ms


def _prompts(trial: TrialEnd) -> list[Row]:
    """In a trial that an answer ended, a window closes with the WAV."""
    timeline, rows = trial.timeline, []
    tones = {played.from_ms: played for played in timeline.play if played.tone_hz}
    ended = trial.planned_offset_local_ms is None and trial.wav_print
    last_ms = math.floor(_audio_end_ms(trial) - _LAST_SAMPLE_MS) if ended else math.inf
    for prompt, window in enumerate(timeline.listen, 1):
        if window.opens_ms >= last_ms:
            break
        row: Row = {"trial": trial.trial, "prompt": prompt, **window.model_dump()}
        row["closes_ms"] = min(window.closes_ms, last_ms)
        if (tone := tones.get(window.opens_ms)) and tone.to_ms is not None:
            row |= {"tone_hz": tone.tone_hz, "tone_ms": tone.to_ms - tone.from_ms}
        if timeline.error_tone and window.closes_ms <= last_ms:
            hz, length_ms = timeline.error_tone
            # Taking out a tone that never sounded would take the end of a long word with it.
            was_answered = prompt <= len(trial.on_time) and trial.on_time[prompt - 1]
            row |= {"unplayed_hz": hz} if was_answered else {"error_hz": hz, "error_ms": length_ms}
        rows.append(row)
    return rows


def _overheard(record: SessionRecord, trial: TrialEnd) -> Row:
    """Return when sound files played, if they did so through a loudspeaker."""
    files = [played for played in trial.timeline.play if played.sound]
    if not files or not any(p.hears_loudspeaker for p in record.parts if p.part == trial.part):
        return {}

    def end_ms(played: Played) -> float:
        with suppress(soundfile.LibsndfileError):
            length_s = soundfile.info(record.folder / IMAGES / str(played.sound)).duration
            return float(played.from_ms + 1000 * length_s)
        return trial.timeline.timeout_ms

    return {
        "played_from_ms": min(played.from_ms for played in files),
        "played_to_ms": max(end_ms(p) if p.to_ms is None else p.to_ms for p in files),
    }


def _press(trial: TrialEnd) -> Row:
    """An answer by hand is numbered after the spoken ones, whose label it need not share."""
    timeline = trial.timeline
    return {
        "trial": trial.trial,
        "prompt": len(timeline.listen) + 1,
        "answered_by": trial.answered_by,
        "answer": trial.key_answer,
        "time_ms": _since_onset(trial, trial.key_local_ms),
        "expect": timeline.expect if timeline.listen or timeline.expect != trial.label else None,
    }
