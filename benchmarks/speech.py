"""Spoken answers: onset error, acceptance and speed, on composed trials."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from benchmarks import peer_whisper
from benchmarks import speech_material as material
from benchmarks.harness import Row, time_call, time_command
from benchmarks.speech_peers import ONSET_PEERS, RATE_HZ
from eyespy.speech.answers import hear_recordings
from eyespy.speech.audio import read_audio
from eyespy.speech.folders import transcribe
from eyespy.speech.listening import Listening, Window
from eyespy.study.settings.speech import Answers
from eyespy.study.settings.tasks import Verbal

_SESSION_TRIALS = 80
_STRETCHES_S = {1: (0.0, 2.6), 2: (3.4, 6.0)}
_BEEPS_S = {1: 0.0, 2: 4.5}


def run(work: Path, quick: bool) -> Iterator[Row]:
    trials = work / "composed"
    truth = material.composed_trials(trials, 40 if quick else 400, seed=6)
    found = truth.merge(transcribe(trials))
    yield from _onsets(found)
    yield from _untold(trials, found)
    yield from _onset_peers(trials, found, ["adaptive RMS key"] if quick else list(ONSET_PEERS))
    yield from _acceptance("mixed speakers, every trial", found.dropna(subset="clip"), "")
    if not quick:
        yield from _recognition(work)
    yield from _speed(work, sorted(trials.glob("*.wav"))[:_SESSION_TRIALS], truth, quick)


def _onsets(found: pd.DataFrame) -> Iterator[Row]:
    error_ms = found["onset_ms"] - 1000 * found["onset_s"]
    yield Row("onset error, mean", error_ms.abs().mean(), "ms", goal="<= 15")
    by_clip_ms = error_ms.abs().groupby(found["clip"]).mean().sort_values()
    rest_ms = error_ms[found["clip"].isin(by_clip_ms.index[:-2])].abs().mean()
    yield Row(f"onset error without the worst 2 of {len(by_clip_ms)} clips, mean", rest_ms, "ms")
    yield Row("onset error, median", error_ms.abs().median(), "ms")
    for snr_db, mean_ms in error_ms.abs().groupby(found["snr_db"]).mean().items():
        yield Row(f"onset error at {snr_db} dB SNR, mean", mean_ms, "ms")
    spread_ms = np.ptp(error_ms.groupby(found["digit"]).median())
    yield Row("onset error, range of the numerals' medians", spread_ms, "ms", goal="<= 10")
    slips = found["onset_ms"].isna() != found["onset_s"].isna()
    yield Row("misses and false alarms", 100 * slips.mean(), "%", goal="<= 1")
    flagged = found["onset_doubtful"].astype(bool)
    yield Row("onsets marked doubtful", 100 * flagged[error_ms.notna()].mean(), "%")
    yield Row("onset error of the unmarked, mean", error_ms[~flagged].abs().mean(), "ms")


def _untold(trials: Path, found: pd.DataFrame) -> Iterator[Row]:
    """Hear the same trials as an adopted study would: without the tones, then without the words."""

    def heard(holds: str, answers: Answers) -> pd.DataFrame:
        windows = (Window(n, *ms, holds) for n, ms in enumerate(Verbal().windows_ms, 1))
        listening = Listening(tuple(windows))
        table = hear_recordings([(wav, listening) for wav in trials.glob("*.wav")], answers)
        return found[["file", "prompt"]].merge(table)

    untold, words = heard("listed word", Answers()), ["answer", "status"]
    same = (untold[words].fillna("") == found[words].fillna("")).all(axis=1)
    yield Row("tones not stated: same answer and status", 100 * same.mean(), "%")
    moved_ms = (untold["onset_ms"] - found["onset_ms"]).abs()
    yield Row("tones not stated: onset within 4 ms", 100 * (moved_ms.dropna() <= 4).mean(), "%")
    timed = heard("any word", Answers(words={}, second_model=""))
    error_ms = (timed["onset_ms"] - 1000 * found["onset_s"]).abs()
    flagged = timed["onset_doubtful"].astype(bool)
    yield Row("no word list: onset error, median", error_ms.median(), "ms")
    yield Row("no word list: onsets marked doubtful", 100 * flagged[error_ms.notna()].mean(), "%")
    yield Row("no word list: onset error of the unmarked, mean", error_ms[~flagged].mean(), "ms")
    slips = timed["onset_ms"].isna() != found["onset_s"].isna()
    yield Row("no word list: misses and false alarms", 100 * slips.mean(), "%")


def _onset_peers(trials: Path, found: pd.DataFrame, names: list[str]) -> Iterator[Row]:
    """Peers get help: the tones are cut out, their lag is removed, and only answers that are clear
    of the tones count."""
    plain = found[found["kind"] == "normal"].head(300)
    stretches = []
    for file, prompt in zip(plain["file"], plain["prompt"], strict=True):
        sound = read_audio(trials / file).samples
        beep = round(_BEEPS_S[prompt] * RATE_HZ)
        sound[beep : beep + 3600] = sound[3 * RATE_HZ :][:3600]
        start_s, end_s = _STRETCHES_S[prompt]
        stretches.append((start_s, sound[round(start_s * RATE_HZ) : round(end_s * RATE_HZ)]))
    ours_ms = (plain["onset_ms"] - 1000 * plain["onset_s"]).abs().mean()
    for name in names:
        onsets_s = [start_s + ONSET_PEERS[name](sound) for start_s, sound in stretches]
        error_ms = 1000 * (onsets_s - plain["onset_s"])
        peer_ms = (error_ms - error_ms.median()).abs().mean()
        yield Row("onset error clear of tones, mean", ours_ms, "ms", name, peer_ms, "ratio >= 2")


def _acceptance(name: str, found: pd.DataFrame, goal: str, wrong_goal: str = "") -> Iterator[Row]:
    accepted = found[found["status"] == "accepted"]
    share = 100 * len(accepted) / len(found)
    yield Row(f"{name}: accepted of {len(found)}", share, "%", goal=goal)
    wrong = (accepted["answer"] != accepted["digit"]).sum()
    yield Row(f"{name}: accepted but wrong", wrong, "answers", goal=wrong_goal)


def _recognition(work: Path) -> Iterator[Row]:
    def heard(name: str, clips: list[Path]) -> pd.DataFrame:
        truth = material.each_clip_once(work / name, clips, material.SNRS_DB)
        return truth.merge(transcribe(work / name))

    def clips(folder: str) -> list[Path]:
        return sorted((material.VOICES / folder).iterdir())

    digits = list(filter(material.is_held_out, clips("digits16k")))
    yield from _acceptance(
        "mixed speakers, distinct clips", heard("mixed", digits), ">= 90", "<= 1"
    )
    sessions = {
        name: heard(name, [clip for clip in clips("digits8k") if material.speaker(clip) == name])
        for name in sorted(set(map(material.speaker, clips("digits8k"))))
    }
    for name, session in sessions.items():
        role = "held out" if material.is_held_out(Path(session["clip"][0])) else "tuned on"
        yield from _acceptance(f"{name} ({role})", session, "")
    yield from _acceptance(
        "one speaker a session", pd.concat(sessions.values()), ">= 95", "<= 0.5%"
    )
    others = [*filter(material.is_held_out, clips("other_words")), *clips("events")]
    for name, among in (("alone", []), ("among digits", digits)):
        found = heard(name, [*others, *among])
        accepted = found.loc[~found["digit"].str.isdecimal(), "status"] == "accepted"
        label = f"other words and noises {name}: accepted of {len(accepted)}"
        yield Row(label, 100 * accepted.mean(), "%", goal="<= 3")


def _speed(work: Path, wavs: list[Path], truth: pd.DataFrame, quick: bool) -> Iterator[Row]:
    """Time a session as a lab records it: 7 s at 48 kHz. Stock Whisper is timed on a sample."""
    session = work / "sessions" / "1"
    session.mkdir(parents=True)
    for wav in wavs:
        sound = read_audio(wav, 48000).samples
        soundfile.write(session / wav.name, np.r_[sound, sound[144000:192000]], 48000, "PCM_16")
    spoken = truth[truth["file"].isin([wav.name for wav in wavs])].dropna(subset="digit")
    clips = [
        read_audio(session / file, RATE_HZ).samples[round(onset_s * RATE_HZ) - 300 :][:RATE_HZ]
        for file, onset_s in zip(spoken["file"], spoken["onset_s"], strict=True)
    ]
    model = peer_whisper.load(peer_whisper.converted(work))
    name, out = f"a session of {len(wavs)} WAVs", work / "answers.csv"
    peer = "faster-whisper", time_call(lambda: peer_whisper.packed(model, clips)).cpu_s, "ratio 2"
    yield Row(f"{name}, API", time_call(lambda: transcribe(session)).cpu_s, "CPU s", *peer)
    one = time_command("speech", session, "--out", out)
    yield Row(f"{name}, command", one.cpu_s, "CPU s", *peer)
    if quick:
        return
    small = time_command("speech", session / wavs[0].name, "--out", out)
    yield Row("one WAV, command", small.cpu_s, "CPU s")
    for copy in range(2, 6):
        shutil.copytree(session, session.with_name(str(copy)))
    five = time_command("speech", session.parent, "--out", out)
    yield Row("five sessions, command", five.cpu_s, "CPU s", peer[0], 5 * peer[1], peer[2])
    yield Row("five sessions, peak memory", five.peak_mb, "MB", "one session", one.peak_mb, "flat")
