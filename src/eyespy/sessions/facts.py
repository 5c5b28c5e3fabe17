"""What the journal says of a session as a whole: how far it got, and how well it kept time."""

from eyespy.study.records import Interrupted, Skipped
from eyespy.study.session import SessionRecord
from eyespy.study.timeline import PRACTICE


def describe_session(session: SessionRecord) -> dict[str, object]:
    """Return the journal's part of the session's row in sessions.csv."""
    start, trials = session.start, session.trials
    late_ms = [
        abs(trial.onset_local_ms - trial.planned_onset_local_ms)
        for trial in trials
        if trial.planned_onset_local_ms is not None
    ]
    beeps_ms = [
        abs(beep_ms - trial.onset_local_ms - from_ms)
        for trial in trials
        for beep_ms, from_ms in zip(
            trial.beeps_local_ms, sorted(p.from_ms for p in trial.timeline.play), strict=False
        )
    ]
    delays_ms = [part.loop_delay_ms for part in session.parts if part.loop_delay_ms is not None]
    varied = any(trial.condition for trial in trials)
    return {
        "kind": start.kind,
        "started": start.started,
        "condition": start.condition or ("within" if varied else ""),
        "finished": session.finished,
        "n_parts": len(session.parts),
        "n_test_trials": sum(trial.block != PRACTICE for trial in trials),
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
        "trial_list": start.trial_list,
        "script": start.script,
        "frame_ms": session.parts[-1].frame_ms,
    }
