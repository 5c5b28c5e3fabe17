"""The voice key's decisions, the placing of audio on the tracker's clock, and the cost a frame."""

import csv
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from scipy.ndimage import minimum_filter1d
from scipy.signal import resample_poly

from benchmarks.harness import DATA, Row, time_call
from eyespy.speech.timing.voice_key import CONTEXT_MS, WAIT_MS, OwnSound, find_voice
from tests.devices import loopback_probe
from tests.devices.bench import WITH_TIMESTAMPS, WITHOUT_TIMESTAMPS, Bench, placement_errors_ms
from tests.rig import MissingRig, virtual_sound

WINDOWS_MS = {"1": (0, 1500), "2": (4500, 5500)}
LEVELS_DBFS = np.arange(-70, -15, 0.5)
HOLDS = (1, 2, 3, 5, 8, 12, 16, 20)
BLANKS = (0, 15, 30)


def run(work: Path, quick: bool) -> Iterator[Row]:
    if DATA.is_dir():
        for name, words in (
            ("Speech Commands digits", DATA / "speech" / "digits16k"),
            ("Free Spoken Digits", padded_words(work / "padded", 50 if quick else 5)),
            ("other speakers and words", other_words(work / "other")),
            ("digits at other speeds", sped_words(work / "sped")),
        ):
            compose(words, work / name, 120 if quick else 1200)
            yield from voice_key(work / name)
    for name, timing, goal in (
        ("with ADC timestamps", WITH_TIMESTAMPS, "<= 1"),
        ("with none and 80 ms unreported", WITHOUT_TIMESTAMPS, "<= 3"),
    ):
        errors_ms = [
            placement_errors_ms(work / f"{name} {seed}", timing, 80, seed)
            for seed in range(1 if quick else 5)
        ]
        yield Row(f"worst audio placement, {name}", np.abs(errors_ms).max(), "ms", goal=goal)
    yield from frame_cost(work)
    yield from loopback(1 if quick else 6)


def other_words(work: Path) -> Path:
    """Gather the words of those Speech Commands speakers who say no digit."""
    work.mkdir(parents=True, exist_ok=True)
    known = {path.name.split("_")[1] for path in (DATA / "speech" / "digits16k").iterdir()}
    for path in (DATA / "speech" / "other_words").iterdir():
        if path.name.split("_")[1] not in known:
            shutil.copyfile(path, work / path.name)
    return work


def sped_words(work: Path) -> Path:
    """Play the Speech Commands digits at other speeds, which moves their pitch and formants."""
    work.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    for path in sorted((DATA / "speech" / "digits16k").iterdir()):
        word = resample_poly(soundfile.read(path)[0], 100, rng.integers(70, 131))
        soundfile.write(work / path.name, word.clip(-1, 1), 16000)
    return work


def padded_words(work: Path, stride: int) -> Path:
    """Make the Free Spoken Digit clips 16 kHz and untrimmed, as the composer needs them."""
    work.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    for path in sorted((DATA / "speech" / "digits8k").iterdir())[::stride]:
        word = np.pad(resample_poly(soundfile.read(path)[0], 2, 1), 4000)
        word = 0.5 * word / np.abs(word).max() + rng.normal(0, 3e-4, len(word))
        soundfile.write(work / path.name, word, 16000)
    return work


def compose(words: Path, folder: Path, count: int) -> None:
    speech = DATA / "speech"
    command = [DATA.parent / "tools" / "compose_trials.py", words, folder, "-n", count, "--seed", 6]
    command += ["--noise", speech / "noise", "--events", speech / "events"]
    subprocess.run([sys.executable, *map(str, command)], check=True, stdout=subprocess.DEVNULL)


def threshold_decisions(window: np.ndarray) -> np.ndarray:
    """Judge one window by every fixed key: a level, held for some 10 ms frames, beep blanked."""
    level_dbfs = 10 * np.log10((window.reshape(-1, 160) ** 2).mean(axis=1) + 1e-12)
    held_dbfs = [
        minimum_filter1d(level_dbfs[blank:], hold, mode="constant", cval=-120).max()
        for blank in BLANKS
        for hold in HOLDS
    ]
    return np.array(held_dbfs)[:, None] > LEVELS_DBFS


def voice_key(folder: Path) -> Iterator[Row]:
    with (folder / "truth.tsv").open(encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream, delimiter="\t") if int(row["snr_db"]) >= 20]
    ours, fixed, costs_ms = [], [], []
    for row in rows:
        open_ms, close_ms = WINDOWS_MS[row["prompt"]]
        samples = soundfile.read(folder / row["file"], dtype="float32")[0]
        first_ms = max(0, open_ms - CONTEXT_MS)
        window_ms = (open_ms - first_ms, close_ms - first_ms)
        # These files hold the error sound too early. It is declared always, so it tells nothing.
        sounds = [OwnSound(window_ms[0], 100, 1000), OwnSound(window_ms[1], 250, 400)]
        heard = samples[16 * first_ms : 16 * (close_ms + WAIT_MS)]
        started_s = time.process_time()
        ours.append(find_voice(heard, 16000, window_ms, sounds) is not None)
        costs_ms.append(1000 * (time.process_time() - started_s))
        fixed.append(threshold_decisions(samples[16 * open_ms : 16 * close_ms]))
    on_time = np.array([row["kind"] in ("normal", "overlap") for row in rows])
    wrong = np.array(ours) != on_time
    errors = (np.array(fixed) != on_time[:, None, None]).sum(axis=0)
    name = f"voice key, {folder.name}"
    yield Row(f"{name}: right of {len(rows)}", 100 * (1 - wrong.mean()), "%", goal=">= 98")
    for peer, fewest in (
        ("best level and hold for these trials", errors[: len(HOLDS)].min()),
        ("the same, deaf during the beep", errors.min()),
    ):
        yield Row(f"{name}: errors", wrong.sum(), "windows", peer, fewest, "ratio >= 2")
    yield Row(f"{name}: answers missed", (wrong & on_time).sum(), "windows")
    yield Row(f"{name}: one decision", float(np.median(costs_ms)), "ms")


def frame_cost(work: Path) -> Iterator[Row]:
    """Time the watchdog and the driver a frame. The simulated Host's own work is included."""
    bench = Bench(work / "frames", audio={"rate_hz": 48000})
    costs_ms = []
    with bench.audio as audio:
        bench.open().start_recording()
        for _ in range(6 * 120):
            bench.clock.sleep_ms(1000 / 120)
            costs_ms.append(1000 * time_call(lambda: (audio.check(), bench.tracker.poll())).cpu_s)
        saving = time_call(lambda: bench.tracker.end_trial({}))
    bench.finish()
    yield Row("devices a frame, 99th percentile", np.percentile(costs_ms, 99), "ms", goal="< 1")
    yield Row("saving 6 s of the link's gaze", 1000 * saving.cpu_s, "ms")


def loopback(trials: int) -> Iterator[Row]:
    try:
        with virtual_sound():
            found = loopback_probe.measure(trials)["trials"]
    except MissingRig as fault:
        print(f"PortAudio loopback left out: {fault}", file=sys.stderr)
        return
    yield Row("PortAudio loopback overruns", sum(trial["overruns"] for trial in found), "")
    if whole := [trial["heard_ms"] for trial in found if not trial["overruns"]]:
        late_ms = np.array(whole) - loopback_probe.AFTER_MS
        worst_ms = np.ptp(late_ms, axis=1).max()
        yield Row("worst beep spacing through PortAudio", worst_ms, "ms", goal="<= 1")
