"""Each spoken trial beside its WAV, with every time on that WAV's clock."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd
import soundfile

from eyespy.common.progress import track
from eyespy.pipeline.spoken import Spoken, spoken_sessions, with_speech
from eyespy.pipeline.steps import StudyTables
from eyespy.pipeline.word_hearing import standing_words
from eyespy.sessions.word_rows import expected_texts
from eyespy.speech.listening import Listening
from eyespy.speech.words.table import word_cells
from eyespy.study.keys import SessionKey

Row = dict[str, Any]


@dataclass(frozen=True)
class SpokenTrial:
    key: SessionKey
    number: int
    rows: list[Row]
    """Its rows of answers.csv, one for each window."""
    words: dict[int, list[Row]]
    """The spoken and omitted words of each prompt that asks for every word."""
    wav: Path
    listening: Listening
    banner: str
    stem: str
    """How the paths of its files begin, within an export."""


def spoken_trials(tables: StudyTables, activity: str) -> Iterator[SpokenTrial]:
    """Yield the trials that have a recording, showing progress under the name ``activity``."""
    study, sessions = tables.study, with_speech(tables)
    for steps, spoken in zip(track(sessions, activity), spoken_sessions(tables), strict=True):
        session, uses = steps.shape(), Counter(wav.stem for wav in spoken.wavs.values())
        said, _ = standing_words(study, session, steps.speech.table("words"))
        texts = expected_texts(session)
        for number, its in groupby(_in_wav_time(spoken, study.root), lambda row: row["trial"]):
            wav, listening = spoken.wavs[number], spoken.listenings[number]
            words = {
                key[1]: list(
                    word_cells(said.get(key, ()), texts[key].words, study.settings.answers)
                )
                for window in listening.windows
                if (key := (number, window.prompt)) in texts
            }
            stem = wav.stem if uses[wav.stem] == 1 else f"{wav.stem}_trial-{number}"
            yield SpokenTrial(
                *(session.key, number, list(its), words, wav, listening),
                banner=tables.roll.banner,
                stem=f"{spoken.name}/{stem}",
            )


def _in_wav_time(spoken: Spoken, root: Path) -> Iterator[Row]:
    heard = spoken.heard
    keys = zip(heard["trial"], heard["prompt"], strict=True)
    edges_ms = dict(zip(keys, zip(heard["onset_ms"], heard["offset_ms"], strict=True), strict=True))
    for key, decision in spoken.decisions.items():
        edges_ms[key] = decision.onset_ms, decision.offset_ms
    for row in spoken.answers.to_dict("records"):
        onset_ms, offset_ms = edges_ms[row["trial"], row["prompt"]]
        yield {
            "file": None,
            **row,
            "kind": spoken.header.kind,
            "wav": spoken.wavs[row["trial"]].relative_to(root).as_posix(),
            "wav_onset_ms": onset_ms,
            "wav_offset_ms": offset_ms,
        }


def word_of(row: Row) -> str:
    """Return an answer's name, or else the unlisted word that was said; blank if there is none."""
    return next((row[name] for name in ("answer", "said") if isinstance(row[name], str)), "")


def answer_frames(row: Row, sound: soundfile.SoundFile) -> range:
    """Return the samples that an answer takes up: none if it has no times."""
    edges_ms = row["wav_onset_ms"], row["wav_offset_ms"]
    if any(map(pd.isna, edges_ms)):
        return range(0)
    return range(
        *(min(max(round(ms * sound.samplerate / 1000), 0), sound.frames) for ms in edges_ms)
    )
