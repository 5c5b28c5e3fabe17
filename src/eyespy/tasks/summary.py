"""How a session went, and the rating that this suggests."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.recordings.model import Recording
from eyespy.recordings.quality import validations_before
from eyespy.recordings.read import read_recording
from eyespy.study.judgements import Grade
from eyespy.study.keys import FIRST_SESSION
from eyespy.study.records import Calibrated, Kind, TrialEnd
from eyespy.study.session import SessionRecord
from eyespy.study.timeline import PRACTICE

# A trial counts as clipped if more than this share of its samples is at full scale.
_CLIPPED_SHARE = 1e-4


@dataclass(frozen=True)
class Measure:
    """A figure of a session's quality; above ``fair`` and ``poor`` it suggests those ratings."""

    name: str
    value: float
    form: str
    fair: float
    poor: float

    @property
    def grade(self) -> Grade:
        return "poor" if self.value > self.poor else "fair" if self.value > self.fair else "good"

    def __str__(self) -> str:
        shown = self.form.format(self.value)
        if not np.isfinite(self.value):
            shown = "unknown" if np.isnan(self.value) else "none was made"
        return f"{self.name}: {shown}{'' if self.grade == 'good' else f' ({self.grade})'}"


@dataclass(frozen=True)
class Summary:
    """A session as it stands. ``faults`` are what is left to do, each with its next step."""

    folder: Path
    participant: str
    task: str
    kind: Kind
    condition: str | None
    finished: bool
    test_trials: int
    planned_trials: int
    measures: tuple[Measure, ...]
    audio_placed: bool
    """False if only the latency that the sound card reports placed the voice in time."""
    backup: Path | None = None
    set_aside: Path | None = None
    """Where earlier rehearsals under the same code were moved."""
    faults: tuple[str, ...] = ()
    session: str = FIRST_SESSION

    @property
    def suggested_rating(self) -> Grade:
        grades = {measure.grade for measure in self.measures}
        return "poor" if "poor" in grades else "fair" if "fair" in grades else "good"

    def __str__(self) -> str:
        facts = [
            f"{self.participant}, {self.task}",
            self.session != FIRST_SESSION and f"session {self.session}",
            self.condition,
            self.kind != "real" and self.kind,
        ]
        state = "finished" if self.finished else "not finished"
        lines = [
            f"{', '.join(fact for fact in facts if fact)}: {state}, with {self.test_trials} of "
            f"{self.planned_trials} test trials in {self.folder}",
            *(f"  {measure}" for measure in self.measures),
        ]
        if not self.audio_placed:
            lines.append(
                "  Answer times may all be off by the sound card's hidden latency. Run `eyespy "
                "doctor` with the loudspeaker on, and enter loop_delay_ms in rig.toml."
            )
        if self.backup:
            lines.append(f"  Verified copy: {self.backup}")
        if self.set_aside:
            lines.append(f"  Earlier rehearsals under this code were moved to {self.set_aside}")
        if self.finished:
            lines.append(f"Suggested rating: {self.suggested_rating}")
        return "\n".join(lines)


def summarise(session: SessionRecord) -> Summary:
    start = session.start
    trials = [trial for trial in session.trials if trial.block != PRACTICE]
    return Summary(
        session.folder,
        start.participant,
        start.task,
        start.kind,
        start.condition,
        session.finished,
        len(trials),
        len(start.tests),
        tuple(_measures(session, trials)) if trials else (),
        all(part.audio_placed is not False for part in session.parts),
        session=start.session,
    )


def _measures(session: SessionRecord, trials: list[TrialEnd]) -> list[Measure]:
    percent, degrees = "{:.0%}", "{:.2f} deg"
    measures = []
    if by_hand := [trial for trial in trials if trial.answered_by]:
        unanswered = fmean(trial.key_answer is None for trial in by_hand)
        measures.append(Measure("Trials with no answer", unanswered, percent, 0.1, 0.3))
    if session.start.has_gaze:
        worst_deg, closing_deg = _validations_deg(session, trials)
        # The tracker's own grades change at 1 and 1.5 degrees.
        measures.append(Measure("Validation error", worst_deg, degrees, 1, 1.5))
        if closing_deg is not None:
            measures.append(Measure("Validation error at the end", closing_deg, degrees, 1.5, 2.5))
        lost = fmean(trial.gaze_lost_share or 0 for trial in trials)
        measures.append(Measure("Gaze lost", lost, percent, 0.15, 0.3))
    if any(trial.on_time for trial in trials):
        late = fmean(not heard for trial in trials for heard in trial.on_time)
        clipped = fmean((trial.clipped_share or 0) > _CLIPPED_SHARE for trial in trials)
        overrun = fmean(trial.audio_overruns > 0 for trial in trials)
        measures += [
            Measure("Late or missing answers", late, percent, 0.25, 0.5),
            Measure("Trials with clipping", clipped, percent, 0.25, 0.75),
            Measure("Trials with lost audio", overrun, percent, 0.05, 0.25),
        ]
    dropped = sum(trial.dropped_frames for trial in trials)
    return [*measures, Measure("Dropped frames", dropped, "{:.0f}", np.inf, np.inf)]


def _validations_deg(session: SessionRecord, trials: list[TrialEnd]) -> tuple[float, float | None]:
    """Return the worst validation under which a test trial ran, and the closing one.

    Each is the better eye's mean error, read from the recording, which also has those that the
    operator made between trials. Without the recording, the tracker's last words stand in.
    """
    in_force_deg: list[float] = []
    closing_deg = None
    for part in session.parts:
        starts_ms = [trial.clock_pairs_ms[0][1] for trial in trials if trial.part == part.part]
        if not starts_ms:
            continue
        try:
            recording = read_recording(session.folder / str(part.edf))
        except InputError:
            said = [entry for entry in session.of(Calibrated) if entry.part == part.part]
            errors_deg = {entry.closing: entry.error_deg for entry in said}
            opening_deg = errors_deg.get(False)
            in_force_deg.append(np.nan if opening_deg is None else opening_deg)
            closing_deg = errors_deg.get(True)
            continue
        eyes = pd.Series(np.tile(recording.eyes, len(starts_ms)))
        found = validations_before(recording, eyes, np.repeat(starts_ms, len(recording.eyes)))
        by_trial = found["validation_mean_deg"].fillna(np.inf).to_numpy(float)
        in_force_deg += by_trial.reshape(len(starts_ms), -1).min(axis=1, initial=np.inf).tolist()
        closing_deg = _closing_deg(recording, starts_ms[-1])
    return float(np.fmax.reduce(in_force_deg)), closing_deg


def _closing_deg(recording: Recording, last_trial_ms: float) -> float | None:
    """A validation that follows a new calibration says nothing of the last trials."""
    calibrated_ms = recording.calibrations["time_ms"]
    until_ms = min(calibrated_ms[calibrated_ms > last_trial_ms], default=np.inf)
    found = recording.validations
    found = found[found["time_ms"].between(last_trial_ms, until_ms, inclusive="neither")]
    return None if found.empty else float(found.groupby("eye")["mean_error_deg"].last().min())
