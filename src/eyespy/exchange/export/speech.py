"""Spoken answers as one clip an answer, or as one Praat TextGrid a trial."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd
import soundfile
from praatio import textgrid

from eyespy.common.errors import InputError
from eyespy.common.files import file_stem
from eyespy.common.progress import track
from eyespy.common.table_files import write_table
from eyespy.exchange.export.folder import exporting
from eyespy.pipeline.spoken import Spoken, spoken_sessions, unread_sessions, with_speech
from eyespy.pipeline.steps import study_tables
from eyespy.speech.listening import Window
from eyespy.study.folder import Study

Row = dict[str, Any]


@dataclass(frozen=True)
class _Trial:
    """A trial's rows of answers.csv, with their times in its WAV, and where its files go."""

    rows: list[Row]
    wav: Path
    windows: tuple[Window, ...]
    banner: str
    export: Path
    stem: str
    """How the paths of its files begin, counted from ``export``."""


def export_clips(study: Study, out: Path) -> Path:
    """Write each answer's samples unchanged, and clips.csv with a row for every prompt."""
    faults: list[str] = []
    with exporting(study, out) as draft:
        rows = _write_trials(study, draft, _write_clips, faults)
        write_table(draft / "clips.csv", pd.DataFrame(rows))
    return _finished(out, faults)


def export_textgrids(study: Study, out: Path) -> Path:
    """Write a TextGrid for each trial's WAV, under the same name. No sound is copied."""
    faults: list[str] = []
    with exporting(study, out) as draft:
        _write_trials(study, draft, _write_textgrid, faults)
    return _finished(out, faults)


def _write_trials(
    study: Study,
    draft: Path,
    write: Callable[[_Trial, soundfile.SoundFile], None],
    faults: list[str],
) -> list[Row]:
    tables, rows = study_tables(study), []
    faults += unread_sessions(tables)
    for spoken in track(spoken_sessions(tables), "Exporting answers", len(with_speech(tables))):
        uses = Counter(wav.stem for wav in spoken.wavs.values())
        for number, its in groupby(
            _in_wav_time(spoken, tables.study.root), lambda row: row["trial"]
        ):
            wav, windows = spoken.wavs[number], spoken.listenings[number].windows
            stem = wav.stem if uses[wav.stem] == 1 else f"{wav.stem}_trial-{number}"
            trial = _Trial(
                list(its), wav, windows, tables.roll.banner, draft, f"{spoken.name}/{stem}"
            )
            rows += trial.rows
            try:
                sound = soundfile.SoundFile(trial.wav)
            except soundfile.LibsndfileError:
                faults.append(f"{trial.wav} is missing or unreadable. Restore it from a backup.")
                continue
            with sound:
                if sound.frames:
                    (draft / spoken.name).mkdir(parents=True, exist_ok=True)
                    write(trial, sound)
                else:
                    faults.append(f"{trial.wav} has no samples. Restore it from a backup.")
    return rows


def _finished(out: Path, faults: list[str]) -> Path:
    if faults:
        raise InputError("\n  ".join([f"{out}: everything was written except these:", *faults]))
    return out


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


def _frames(row: Row, sound: soundfile.SoundFile) -> range:
    """Return the samples that an answer takes up: none if it has no times."""
    edges_ms = row["wav_onset_ms"], row["wav_offset_ms"]
    if any(map(pd.isna, edges_ms)):
        return range(0)
    return range(
        *(min(max(round(ms * sound.samplerate / 1000), 0), sound.frames) for ms in edges_ms)
    )


def _write_clips(trial: _Trial, sound: soundfile.SoundFile) -> None:
    for row in trial.rows:
        if not (frames := _frames(row, sound)):
            continue
        word = row["status"] if row["status"] in ("doubtful", "timed") else file_stem(row["answer"])
        name = f"{trial.stem}_prompt-{row['prompt']}_{word}.wav"
        sound.seek(frames.start)
        layout = sound.samplerate, sound.channels, sound.subtype
        # Given a path, soundfile waits for the disk as it closes each clip.
        with (
            (trial.export / name).open("wb") as stream,
            soundfile.SoundFile(stream, "w", *layout, format="WAV") as clip,
        ):
            if trial.banner:
                clip.comment = trial.banner
            clip.write(sound.read(len(frames)))
        row["file"] = name


def _write_textgrid(trial: _Trial, sound: soundfile.SoundFile) -> None:
    end_s = sound.frames / sound.samplerate
    tiers: dict[str, tuple[float, float, str]] = {}
    for row, window in zip(trial.rows, trial.windows, strict=True):
        span_s = window_s = max(window.opens_ms / 1000, 0), min(window.closes_ms / 1000, end_s)
        if frames := _frames(row, sound):
            span_s = frames.start / sound.samplerate, frames.stop / sound.samplerate
        word = "" if pd.isna(row["answer"]) else row["answer"]
        flags = [flag for flag in ("late", "onset_doubtful") if row[flag]]
        tiers |= {
            f"answer_{row['prompt']}": (*span_s, word + "?" * (row["status"] == "doubtful")),
            f"status_{row['prompt']}": (*span_s, ", ".join([row["status"], *flags])),
            f"window_{row['prompt']}": (*window_s, f"prompt {row['prompt']}"),
        }
    first = trial.rows[0]
    block = "" if pd.isna(first["block"]) else f"{first['block']} "
    about = f"{first['participant']}, {block}trial {first['trial']}"
    if block.strip() != "practice" and pd.notna(first["excluded"]):
        about += f", left out: {first['excluded']}"
    tiers["trial"] = 0, end_s, f"{trial.banner}: {about}" if trial.banner else about
    grid = textgrid.Textgrid(0, end_s)
    for name, (start_s, stop_s, label) in tiers.items():
        intervals = [(start_s, stop_s, label)] if label and start_s < stop_s else []
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, end_s))
    grid.save(str(trial.export / f"{trial.stem}.TextGrid"), "long_textgrid", True)
