"""What the operator reads in the terminal after each trial."""

from eyespy.devices.audio.sounds import peak_dbfs
from eyespy.study.records import TrialEnd
from eyespy.tasks.stage import Stage


def live_line(stage: Stage, trial: TrialEnd) -> str:
    """Leave out what the trial does not have, and the answer, which might be read from behind."""
    parts = [f"trial {trial.trial} ({stage.log.start.progress_at(trial)})"]
    if trial.gaze_lost_share is not None:
        parts.append(f"gaze lost {trial.gaze_lost_share:.0%}")
    if trial.drift_deg is not None:
        parts.append(f"drift {trial.drift_deg:.1f} deg")
    if trial.audio_start_local_ms is not None and trial.wav_print:
        start_ms = trial.audio_start_local_ms
        samples, _ = stage.audio.peek(start_ms, start_ms + trial.wav_print.duration_ms)
        parts.append(f"peak {peak_dbfs(samples):.0f} dBFS")
    if trial.on_time:
        parts.append("voice " + ", ".join("on time" if ok else "LATE" for ok in trial.on_time))
    if trial.answered_by:
        parts.append("NO ANSWER" if trial.key_answer is None else "answered on time")
    warnings = {
        "CLIPPED": trial.clipped_share,
        "AUDIO LOST": trial.audio_overruns,
        "KEYS WENT TO ANOTHER WINDOW": trial.ignored_keys_local_ms,
        "TRIGGERS LOST": stage.triggers.fault,
        "NOBODY RECEIVES THE LSL MARKERS": stage.triggers.unheard,
    }
    return " | ".join([*parts, *(text for text, holds in warnings.items() if holds)])
