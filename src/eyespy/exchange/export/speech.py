"""Spoken answers as one clip an answer, or as one Praat TextGrid a trial."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
import soundfile
from praatio import textgrid

from eyespy.common.errors import InputError
from eyespy.common.files import file_stem
from eyespy.common.table_files import write_table
from eyespy.exchange.export.folder import exporting
from eyespy.exchange.spoken_trials import Row, SpokenTrial, answer_frames, spoken_trials, word_of
from eyespy.exchange.textgrids.tiers import tiers_of
from eyespy.pipeline.spoken import unread_sessions
from eyespy.pipeline.steps import study_tables
from eyespy.study.folder import Study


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
    write: Callable[[SpokenTrial, soundfile.SoundFile, Path], None],
    faults: list[str],
) -> list[Row]:
    tables, rows = study_tables(study), []
    faults += unread_sessions(tables)
    for trial in spoken_trials(tables, "Exporting answers"):
        rows += trial.rows
        try:
            sound = soundfile.SoundFile(trial.wav)
        except soundfile.LibsndfileError:
            faults.append(f"{trial.wav} is missing or unreadable. Restore it from a backup.")
            continue
        with sound:
            if sound.frames:
                (draft / trial.stem).parent.mkdir(parents=True, exist_ok=True)
                write(trial, sound, draft)
            else:
                faults.append(f"{trial.wav} has no samples. Restore it from a backup.")
    return rows


def _finished(out: Path, faults: list[str]) -> Path:
    if faults:
        raise InputError("\n  ".join([f"{out}: everything was written except these:", *faults]))
    return out


def _write_clips(trial: SpokenTrial, sound: soundfile.SoundFile, export: Path) -> None:
    for row in trial.rows:
        if not (frames := answer_frames(row, sound)):
            continue
        word = row["status"] if row["status"] in ("doubtful", "timed") else file_stem(word_of(row))
        name = f"{trial.stem}_prompt-{row['prompt']}_{word}.wav"
        sound.seek(frames.start)
        layout = sound.samplerate, sound.channels, sound.subtype
        # Given a path, soundfile waits for the disk as it closes each clip.
        with (
            (export / name).open("wb") as stream,
            soundfile.SoundFile(stream, "w", *layout, format="WAV") as clip,
        ):
            if trial.banner:
                clip.comment = trial.banner
            clip.write(sound.read(len(frames)))
        row["file"] = name


def _write_textgrid(trial: SpokenTrial, sound: soundfile.SoundFile, export: Path) -> None:
    end_s = sound.frames / sound.samplerate
    grid = textgrid.Textgrid(0, end_s)
    for name, intervals in tiers_of(trial, sound).items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, end_s))
    grid.save(str(export / f"{trial.stem}.TextGrid"), "long_textgrid", True)
