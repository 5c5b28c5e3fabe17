"""The parts of a session, each with its recording and its own fit of the two clocks."""

from dataclasses import dataclass

import numpy as np

from eyespy.common.errors import InputError
from eyespy.common.files import digest
from eyespy.recordings.model import Recording
from eyespy.recordings.read import read_recording
from eyespy.study.clock_fit import ClockFit, fit_clock
from eyespy.study.records import Fetched, PartStart, TrialEnd
from eyespy.study.session import SessionRecord


@dataclass(frozen=True)
class Part:
    """``notes`` says what was wrong with the part's files, and what was used in their place."""

    number: int
    trials: list[TrialEnd]
    recording: Recording | None
    clock: ClockFit | None
    notes: list[str]


def read_parts(session: SessionRecord) -> list[Part]:
    """Return each part that has finished trials.

    Its recording is the EDF. Where that is missing or damaged, gaze saved from the link stands in
    if it holds more of the trials.
    """
    parts = []
    for start in session.parts:
        if trials := [trial for trial in session.trials if trial.part == start.part]:
            pairs = [pair for trial in trials for pair in trial.clock_pairs_ms]
            clock = fit_clock(pairs) if pairs else None
            parts.append(_read_part(session, start, trials, clock))
    return parts


def holds(recording: Recording, clock: ClockFit, trials: list[TrialEnd]) -> list[bool]:
    """Tell, for each trial, whether the recording has it where the journal's clocks put it.

    This also catches a file that belongs to another session.
    """
    marks = recording.messages[recording.messages["text"].str.startswith("TRIALID ")]
    names = ["", *marks["text"].str.removeprefix("TRIALID ").str.strip()]
    onsets_ms = clock.to_tracker(np.array([trial.onset_local_ms for trial in trials]))
    offsets_ms = clock.to_tracker(np.array([trial.offset_local_ms for trial in trials]))
    starts_ms, ends_ms = (recording.blocks[edge].to_numpy() for edge in ("start_ms", "end_ms"))
    return [
        names[np.searchsorted(marks["time_ms"], onset_ms)] == str(trial.trial)
        and bool(np.any((starts_ms <= onset_ms) & (ends_ms >= offset_ms)))
        for trial, onset_ms, offset_ms in zip(trials, onsets_ms, offsets_ms, strict=True)
    ]


def _read_part(
    session: SessionRecord, start: PartStart, trials: list[TrialEnd], clock: ClockFit | None
) -> Part:
    notes: list[str] = []
    best, most = None, 0
    for name in filter(None, (start.edf, start.link_asc)) if clock else ():
        if not (path := session.folder / name).exists():
            advice = "; 'eyespy recover' may fetch it" if name == start.edf else ""
            notes.append(f"{name} is missing{advice}")
            continue
        try:
            recording = read_recording(path)
        except InputError as fault:  # an OSError may pass, so it must not be cached as damage
            notes.append(str(fault).replace(str(path), name))
            continue
        assert clock is not None
        held = sum(holds(recording, clock, trials))
        notes += [f"{name}: {damage}" for damage in recording.damage]
        if held < len(trials):
            notes.append(f"{name} holds {held} of its {len(trials)} trials")
        fetched = [each.digest for each in session.of(Fetched) if each.part == start.part]
        # What is left of a damaged file may still be the best that there is.
        if name == start.edf and fetched and not recording.damage and digest(path) not in fetched:
            notes.append(f"{name} is not the file that was fetched; 'eyespy recover' may fetch it")
            continue
        if held > most or (held == most > 0 and not recording.damage):
            best, most = recording, held
        if held == len(trials) and not recording.damage:
            break
    if best is not None and best.name == start.link_asc:
        notes.append(f"gaze comes from the link's copy, {best.name}")
    return Part(start.part, trials, best, clock, notes)
