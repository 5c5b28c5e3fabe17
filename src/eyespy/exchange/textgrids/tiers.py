"""What a trial's TextGrid holds."""

import hashlib
from collections.abc import Iterator, Sequence

import pandas as pd
import soundfile

from eyespy.common.files import digest
from eyespy.exchange.spoken_trials import SpokenTrial, answer_frames, word_of
from eyespy.study.timeline import PRACTICE

Interval = tuple[float, float, str]
"""A start and an end in seconds, and a label."""
Tiers = dict[str, list[Interval]]

WORDS, CHECK = "words", "check"
DOUBTFUL, ONSET_DOUBTFUL = "?", "~"
"""The first follows a doubtful word, and the second precedes a word with a doubtful start."""


def tiers_of(trial: SpokenTrial, sound: soundfile.SoundFile) -> Tiers:
    """Return the tiers in order. The last one tells an import which tiers have been edited."""
    end_s = sound.frames / sound.samplerate
    tiers = {
        name: [(start_s, stop_s, label)] if label and start_s < stop_s else []
        for name, (start_s, stop_s, label) in _answer_spans(trial, sound).items()
    }
    if trial.words:
        spoken = list(_word_spans(trial, end_s))
        tiers[WORDS] = [interval for interval, _ in spoken]
        tiers["slips"] = [(start_s, stop_s, slip) for (start_s, stop_s, _), slip in spoken if slip]
    read_back = [name for name in tiers if name == WORDS or name.startswith("answer_")]
    prints = [recording_print(trial), *(tier_print(name, tiers[name]) for name in read_back)]
    return tiers | {CHECK: [(0, end_s, " ".join(prints))]}


def recording_print(trial: SpokenTrial) -> str:
    return digest(trial.wav)[:12]


def tier_print(name: str, intervals: Sequence[Interval]) -> str:
    """Return a short digest that saving in Praat leaves as it is."""
    text = repr([name, *(f"{start:.6f} {stop:.6f} {label}" for start, stop, label in intervals)])
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _answer_spans(trial: SpokenTrial, sound: soundfile.SoundFile) -> dict[str, Interval]:
    end_s = sound.frames / sound.samplerate
    tiers: dict[str, Interval] = {}
    for row, window in zip(trial.rows, trial.listening.windows, strict=True):
        span_s = window_s = max(window.opens_ms / 1000, 0), min(window.closes_ms / 1000, end_s)
        if frames := answer_frames(row, sound):
            span_s = frames.start / sound.samplerate, frames.stop / sound.samplerate
        word = word_of(row)
        flags = [flag for flag in ("late", "onset_doubtful") if row[flag]]
        tiers |= {
            f"answer_{row['prompt']}": (*span_s, word + "?" * (row["status"] == "doubtful")),
            f"status_{row['prompt']}": (*span_s, ", ".join([row["status"], *flags])),
            f"window_{row['prompt']}": (*window_s, f"prompt {row['prompt']}"),
        }
    first = trial.rows[0]
    block = "" if pd.isna(first["block"]) else f"{first['block']} "
    about = f"{first['participant']}, {block}trial {first['trial']}"
    if block.strip() != PRACTICE and pd.notna(first["excluded"]):
        about += f", left out: {first['excluded']}"
    tiers["trial"] = 0, end_s, f"{trial.banner}: {about}" if trial.banner else about
    return tiers


def _word_spans(trial: SpokenTrial, end_s: float) -> Iterator[tuple[Interval, str]]:
    """Yield each spoken word and its slip. An omission is named at the next word, or the last."""
    rows = [row for of_prompt in trial.words.values() for row in of_prompt]
    spoken = [row for row in rows if "onset_ms" in row]
    slips: list[list[str]] = [[] for _ in range(max(len(spoken), 1))]
    n_before = 0
    for row in rows:
        if row.get("match", "right") != "right":
            slip = ": ".join(row[name] for name in ("match", "expected") if name in row)
            slips[min(n_before, len(slips) - 1)].append(slip)
        n_before += "onset_ms" in row
    from_s = 0.0
    for n, row in enumerate(spoken):
        until_s = spoken[n + 1]["onset_ms"] / 1000 if n + 1 < len(spoken) else end_s
        start_s = max(row["onset_ms"] / 1000, from_s)
        stop_s = min(row["offset_ms"] / 1000, until_s, end_s)
        if start_s < stop_s:
            marks = ONSET_DOUBTFUL * row["onset_doubtful"], DOUBTFUL * (row["status"] == "doubtful")
            yield (start_s, stop_s, (row["said"] or "").join(marks)), "; ".join(slips[n])
            from_s = stop_s
