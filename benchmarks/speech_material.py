"""Trials with known answers, made from the public voices, and the split of their speakers."""

import importlib.util
import shutil
import zlib
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import soundfile

from benchmarks.harness import DATA
from eyespy.speech.audio import read_audio

VOICES = DATA / "speech"
SNRS_DB = (40, 30, 20, 10)
_TUNED_ON = ("fsdd-jackson", "fsdd-nicolas")


def speaker(clip: Path) -> str:
    return clip.name.split("_")[1]


def is_held_out(clip: Path) -> bool:
    """Half of the speakers served to choose the method's constants. The others are held out."""
    name = speaker(clip)
    return name not in _TUNED_ON if name.startswith("fsdd") else zlib.crc32(name.encode()) % 2 == 1


def composer(name: str = "compose_trials") -> ModuleType:
    """Load a composer that comes with the data."""
    spec = importlib.util.spec_from_file_location(name, DATA.parent / f"tools/{name}.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def composed_trials(out: Path, count: int, seed: int) -> pd.DataFrame:
    """Compose trials from the held-out speakers' digits, and return their truth."""
    pool = out.with_name(f"{out.name}-clips")
    pool.mkdir(parents=True)
    for clip in filter(is_held_out, (VOICES / "digits16k").iterdir()):
        shutil.copyfile(clip, pool / clip.name)
    composer().compose(pool, out, VOICES / "noise", VOICES / "events", count, seed)
    return pd.read_csv(out / "truth.tsv", sep="\t", dtype={"digit": str})


def each_clip_once(out: Path, clips: Sequence[Path], snrs_db: Sequence[int]) -> pd.DataFrame:
    """Put whole clips, shuffled, after the beeps of noisy trials. Their onsets are not known."""
    tools, rng = composer(), np.random.default_rng(0)
    beds = list(tools.load(VOICES / "noise").values())
    shuffled = [clips[n] for n in rng.permutation(len(clips))]
    out.mkdir(parents=True)
    rows = []
    for trial in range((len(clips) + 1) // 2):
        bed = beds[rng.integers(len(beds))][rng.integers(20 * tools.RATE) :][: 6 * tools.RATE]
        track = (bed - bed.mean()) / bed.std() * 10 ** (-snrs_db[trial % len(snrs_db)] / 20)
        file, leak_db = f"trial_{trial:04d}.wav", rng.uniform(-25, 0)
        for n, (beep_s, _) in enumerate(tools.PROMPTS):
            tools.add(track, tools.tone(1000, 0.1, rng), beep_s + 0.02, leak_db)
            for clip in shuffled[2 * trial + n :][:1]:
                sound = read_audio(clip, tools.RATE).samples
                loud = np.flatnonzero(np.abs(sound) > 0.05 * np.abs(sound).max())
                word = (sound - sound.mean()) / sound[loud[0] : loud[-1]].std()
                tools.add(track, word, beep_s + rng.uniform(0.2, 0.45), 0)
                rows.append((file, n + 1, clip.name.split("_")[0], clip.name))
        soundfile.write(out / file, 0.5 * track / np.abs(track).max(), tools.RATE, "PCM_16")
    return pd.DataFrame(rows, columns=["file", "prompt", "digit", "clip"])
