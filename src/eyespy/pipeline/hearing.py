"""Listening to a session's recordings for the answers that its trials ask for."""

import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from eyespy.speech.answers import hear_recordings
from eyespy.speech.listening import ERROR_LATE_MS, Listening, Tone, Window
from eyespy.study.settings.speech import Answers

_PROMPT = ["trial", "prompt"]
_PLACED_TO_MS = 10  # the step at which sounds are given to windows; onsets do not depend on it
_STOP_MS = 20  # by how much a recording's stated end may miss its last sample
_EARLY_MS = 50  # by how much a measured onset may precede its sound
_LATEST_MS = 3000  # in a recording of several trials, talk this long after one is no late answer


def hear_session(
    root: Path, audio: pd.DataFrame, prompts: pd.DataFrame, answers: Answers, closed: bool = True
) -> pd.DataFrame:
    """Time and recognise a session's spoken answers, given its ``audio`` and ``prompts`` tables.

    Returns the table of `eyespy.speech.answers.find_answers` with each row's ``trial``. Its times
    count from each recording's first sample. A trial without a recording has no rows.
    Unless the list is ``closed``, a word that is not on it is an answer too.
    """
    by_trial = listenings(audio, prompts, closed and bool(answers.words))
    files = audio.set_index("trial")["file"]
    heard = hear_recordings(
        [(root / files[trial], listening) for trial, listening in by_trial.items()], answers
    )
    trials = [trial for trial, listening in by_trial.items() for _ in listening.windows]
    heard["trial"] = pd.array(trials, "Int64")
    # Running speech has its words checked one by one, and here gives only the voice's onset.
    overheard = during_played_sound(heard, audio, prompts)
    running = heard[_PROMPT].merge(prompts, "left", on=_PROMPT)["every_word"].fillna(False)
    heard.loc[overheard & ~running, "status"] = "doubtful"
    heard.loc[overheard & running, "onset_doubtful"] = True
    return heard


def during_played_sound(
    heard: pd.DataFrame, audio: pd.DataFrame, prompts: pd.DataFrame
) -> pd.Series:
    """Tell which answers or words began while a loudspeaker spoke: they may be its own."""
    rows = heard[[*_PROMPT, "onset_ms"]].merge(prompts, "left", on=_PROMPT)
    onset_ms = rows["onset_ms"] + rows["trial"].map(audio.set_index("trial")["start_ms"])
    during = onset_ms.between(rows["played_from_ms"] - _EARLY_MS, rows["played_to_ms"])
    return during.fillna(False)


def listenings(audio: pd.DataFrame, prompts: pd.DataFrame, closed: bool) -> dict[int, Listening]:
    """Return what to listen for in each trial that has both a recording and a prompt."""
    asked: dict[int, list[Any]] = defaultdict(list)
    for prompt in _rows(prompts.sort_values("prompt").fillna({"every_word": False})):
        asked[prompt.trial].append(prompt)
    # A recording that cannot be placed is heard all the same, as if it began at the onset.
    placed = audio.fillna({"start_ms": 0, "speed": 1})
    of_file = placed.groupby("file")["start_ms"]
    placed = placed.assign(next_onset_ms=-of_file.shift(-1), shared=of_file.transform("size") > 1)
    found = {}
    for recording in _rows(placed[placed["trial"].isin(asked)]):
        listening = _listening(recording, asked[recording.trial], closed)
        if recording.shared:
            listening = _kept_to_its_trial(listening, recording.next_onset_ms)
        found[int(recording.trial)] = listening
    return found


def _kept_to_its_trial(listening: Listening, next_onset_ms: float) -> Listening:
    closes_ms = max(window.closes_ms for window in listening.windows)
    until_ms = closes_ms + _LATEST_MS
    if not math.isnan(next_onset_ms):
        until_ms = min(until_ms, max(closes_ms, next_onset_ms))
    return replace(listening, until_ms=until_ms)


def _rows(table: pd.DataFrame) -> list[Any]:
    return list(table.itertuples())


def _listening(recording: Any, prompts: list[Any], listed: bool) -> Listening:
    """Move one trial's rows of ``prompts`` onto the clock of its row of ``audio``."""

    def in_file_ms(trial_ms: float) -> float:
        shift_ms = (trial_ms - recording.start_ms) / recording.speed - trial_ms
        return float(trial_ms + _PLACED_TO_MS * round(shift_ms / _PLACED_TO_MS))

    windows, tones = [], []
    for prompt in prompts:
        opens_ms, closes_ms = in_file_ms(prompt.opens_ms), in_file_ms(prompt.closes_ms)
        if pd.notna(prompt.tone_hz):
            tones.append(Tone(prompt.tone_hz, opens_ms, prompt.tone_ms))
        elif prompt.opens_ms < recording.end_ms:
            # Another program may well stop recording before it ends the trial.
            closes_ms = min(closes_ms, in_file_ms(recording.end_ms) - _STOP_MS)
        if pd.notna(prompt.error_hz):
            tones.append(Tone(prompt.error_hz, closes_ms, prompt.error_ms, ERROR_LATE_MS))
        span = int(prompt.prompt), opens_ms, closes_ms
        if prompt.every_word:
            windows.append(Window(*span, "running speech"))
        else:
            windows.append(Window(*span, "listed word" if listed else "any word"))
    return Listening(tuple(windows), tuple(tones), in_file_ms(0))
