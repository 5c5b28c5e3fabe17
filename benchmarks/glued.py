"""One participant from ASC and WAVs to tables and pictures, with the tools that a lab has today.

MNE reads the gaze, Silero finds the answers, faster-whisper writes them down, and numpy makes and
measures the maps. Usage: ``python -m benchmarks.glued JOB ASC WAV_FOLDER MODEL OUT``, where JOB is
``one_by_one`` or ``packed`` for the digit study, or ``reading``.
"""

import difflib
import re
import sys
from collections.abc import Callable
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import soundfile
import soxr
from faster_whisper.vad import get_vad_model
from PIL import Image, ImageDraw

from benchmarks import peer_whisper, separable
from benchmarks.peer_whisper import RATE_HZ

_VAD_STEP = 512


def read_fixations(asc: str, onset: str) -> pd.DataFrame:
    raw = mne.io.read_raw_eyelink(asc, verbose="error")
    x_px, y_px = raw.get_data(["xpos_right", "ypos_right"])
    events, rate_hz = raw.annotations, raw.info["sfreq"]
    onsets_s = events.onset[[text.endswith(onset) for text in events.description]]
    rows = []
    for event in events:
        trial = np.searchsorted(onsets_s, event["onset"])
        if event["description"] == "fixation" and "xpos_right" in event["ch_names"] and trial:
            first = round(event["onset"] * rate_hz)
            samples = slice(first, first + round(event["duration"] * rate_hz) + 1)
            start_s = event["onset"] - onsets_s[trial - 1]
            rows.append(
                (trial, start_s, event["duration"], x_px[samples].mean(), y_px[samples].mean())
            )
    return pd.DataFrame(rows, columns=["trial", "start_s", "duration_s", "x_px", "y_px"]).dropna()


def read_sound(wav: Path) -> np.ndarray:
    sound, rate_hz = soundfile.read(wav, dtype="float32", always_2d=True)
    return soxr.resample(sound[:, 0], rate_hz, RATE_HZ)


def hear_answers(folder: Path, write: Callable[[list[np.ndarray]], list[str]]) -> pd.DataFrame:
    rows, clips, silero = [], [], get_vad_model()  # faster-whisper's copy, which needs no torch
    for trial, wav in enumerate(sorted(folder.glob("*.wav")), 1):
        sound = read_sound(wav)
        for prompt, from_s in enumerate((0.15, 4.65), 1):
            window = sound[int(from_s * RATE_HZ) :][: 62 * _VAD_STEP]
            chances = silero(window[: len(window) // _VAD_STEP * _VAD_STEP]).ravel()
            if len(voiced := np.flatnonzero(chances > 0.3)):
                onset_s = from_s + voiced[0] * _VAD_STEP / RATE_HZ
                rows.append((trial, prompt, onset_s))
                clips.append(sound[int(max(onset_s - 0.15, from_s) * RATE_HZ) :][:RATE_HZ])
    return pd.DataFrame(rows, columns=["trial", "prompt", "onset_s"]).assign(said=write(clips))


def measure_maps(fixations: pd.DataFrame, out: Path) -> pd.DataFrame:
    rows = {}
    for trial, own in fixations.assign(duration_ms=1000 * fixations["duration_s"]).groupby("trial"):
        columns = separable.arrays(own)
        rows[trial], small = separable.measures(*columns), separable.heat(*columns)[::4, ::4]
        Image.fromarray((255 * small / small.max()).astype(np.uint8)).save(out / f"{trial}.png")
    return pd.DataFrame(rows).T


def digits(asc: str, folder: Path, write: Callable[..., list[str]], out: Path) -> None:
    fixations, answers = read_fixations(asc, "STIMULUS_ON"), hear_answers(folder, write)
    fixations = fixations.query("start_s < 6 and 0 <= x_px < 1024 and 0 <= y_px < 768")
    joined = fixations.merge(answers[answers["prompt"] == 1], "left", on="trial")
    joined.assign(lapse_s=joined["start_s"] - joined["onset_s"]).to_csv(out / "fixations.csv")
    answers.to_csv(out / "answers.csv")
    measure_maps(fixations, out).to_csv(out / "heatmaps.csv")


def reading(asc: str, folder: Path, model: object, out: Path) -> None:
    """Time each word, and set it against the first fixation on it, in Gong and Braze's folder."""
    fixations, tables = read_fixations(asc, "DISPLAY_Sentence"), []
    for trial, wav in enumerate(sorted(folder.glob("*.wav")), 1):
        words = pd.read_csv(folder / f"story{trial:02}.words.csv")
        own = fixations[fixations["trial"] == trial]
        x_px, y_px = (own[[name]].to_numpy() for name in ("x_px", "y_px"))
        left, top, right, bottom = words[["left", "top", "right", "bottom"]].to_numpy().T
        look, word = np.nonzero((left <= x_px) & (x_px < right) & (top <= y_px) & (y_px < bottom))
        looks = own.iloc[look].groupby(word)
        words = words.assign(first_s=looks["start_s"].min(), dwell_s=looks["duration_s"].sum())
        said = peer_whisper.timed_words(model, read_sound(wav))
        texts = (words["word"], [each.word for each in said])
        printed, spoken = ([re.sub(r"\W", "", w.lower()) for w in text] for text in texts)
        for at, heard, n in difflib.SequenceMatcher(None, printed, spoken).get_matching_blocks():
            words.loc[at : at + n - 1, "onset_s"] = [each.start for each in said[heard:][:n]]
        tables.append(words.assign(trial=trial, span_s=words["onset_s"] - words["first_s"]))
        picture = Image.open(folder / f"story{trial:02}.png").convert("RGB")
        ImageDraw.Draw(picture).line(own[["x_px", "y_px"]].to_numpy().ravel().tolist(), "red")
        picture.save(out / f"{trial}.png")
    pd.concat(tables).to_csv(out / "words.csv")


def main(job: str, asc: str, wavs: str, model_folder: str, out: str) -> None:
    Path(out).mkdir(exist_ok=True)
    model = peer_whisper.load(model_folder)
    if job == "reading":
        reading(asc, Path(wavs), model, Path(out))
    else:
        digits(asc, Path(wavs), lambda clips: getattr(peer_whisper, job)(model, clips), Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])
