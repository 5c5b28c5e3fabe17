"""What the report says of each session and recording, and of all that was left out."""

import pandas as pd

from eyespy.recordings.model import Recording
from eyespy.sessions.parts import Part
from eyespy.study.records import Interrupted, Skipped
from eyespy.study.session import SessionRecord

LEFT_OUT = ["participant", "task", "what", "n", "reason"]


def describe_session(session: SessionRecord) -> pd.DataFrame:
    """Return one row: who, when, how far it got, and how well it kept time."""
    start, trials = session.start, session.trials
    late_ms = [
        abs(trial.onset_local_ms - trial.planned_onset_local_ms)
        for trial in trials
        if trial.planned_onset_local_ms is not None
    ]
    beeps_ms = [
        abs(beep_ms - trial.onset_local_ms - window_ms[0])
        for trial in trials
        for beep_ms, window_ms in zip(
            trial.beeps_local_ms, session.settings.verbal.windows_ms, strict=False
        )
    ]
    delays_ms = [part.loop_delay_ms for part in session.parts if part.loop_delay_ms is not None]
    row = {
        "participant": start.participant,
        "task": start.task,
        "kind": start.kind,
        "started": start.started,
        "condition": start.condition or ("" if start.task == "manual" else "within"),
        "finished": session.finished,
        "n_parts": len(session.parts),
        "n_test_trials": sum(trial.block == "test" for trial in trials),
        "n_skipped": len(session.of(Skipped)),
        "n_shown_again": sum(trial.after_interruption for trial in trials),
        "interruptions": "; ".join(entry.cause for entry in session.of(Interrupted)),
        "overrides": "; ".join(start.overrides),
        "dropped_frames": sum(trial.dropped_frames for trial in trials),
        "audio_overruns": sum(trial.audio_overruns for trial in trials),
        "worst_onset_error_ms": max(late_ms, default=float("nan")),
        "worst_beep_error_ms": max(beeps_ms, default=float("nan")),
        "loop_delay_ms": delays_ms[-1] if delays_ms else float("nan"),
        "software": ", ".join(f"{name} {version}" for name, version in start.versions.items()),
    }
    return pd.DataFrame([row])


def describe_recording(part: Part, recording: Recording) -> pd.DataFrame:
    """Return one row: the tracker's settings as the file states them, and the clocks' fit."""
    block = recording.blocks.iloc[-1]
    row = {
        "part": part.number,
        "recording": recording.name,
        "tracker": recording.tracker or "",
        "host_version": recording.host_version or "",
        **{name: block[name] for name in ("eyes", "rate_hz", "tracking", "pupil_measure")},
        "clock_scatter_ms": part.clock.residual_ms if part.clock else float("nan"),
    }
    return pd.DataFrame([row])


def counted(rows: pd.DataFrame, what: str, reasons: pd.Series) -> pd.DataFrame:
    """Count the rows that have a reason, by participant, task and reason, as ``what``."""
    given = rows[["participant", "task"]].assign(reason=reasons)
    counts = given.groupby(["participant", "task", "reason"]).size().rename("n").reset_index()
    return counts.assign(what=what)[LEFT_OUT]
