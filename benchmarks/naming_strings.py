"""Rapid-naming strings composed from real voices, with planted faults, and their scoring."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import soundfile
from scipy.signal import fftconvolve

from benchmarks import speech_material as material
from benchmarks import voices
from eyespy.speech.audio import read_audio
from eyespy.speech.timing.spectra import RATE_HZ
from eyespy.speech.words.comparing import compare
from eyespy.study.settings.speech import Answers

_ITEMS, _KINDS = 38, 6
_ECHO = RATE_HZ * 4 // 10  # samples in which it falls by 60 dB
_MATCH_OF = {"right": "right", "wrong": "wrong", "repeat": "repeated", "skip": "omitted"}
_NUMERALS = Answers().words


class String(NamedTuple):
    wav: Path
    answers: Answers
    expected: list[str]
    truth: pd.DataFrame


def _pools(held_out: bool) -> Iterator[dict[str, list[Path]]]:
    """Yield clips by word: each single speaker's digits, mixed speakers' digits, and objects."""
    by_speaker: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for clip in sorted(material.VOICES.glob("digits*/*.flac")):
        if material.is_held_out(clip) == held_out:
            who = material.speaker(clip) if "fsdd" in clip.name else "mixed"
            by_speaker[who][_NUMERALS[clip.name[0]][0]].append(clip)
    yield from by_speaker.values()
    objects = voices.truth("objects-en")[int(held_out) :: 2]
    yield {word: [path] for word, path in zip(objects["word"], objects["path"], strict=True)}


def naming_strings(
    out: Path, held_out: bool, rounds: int = 2, echo: bool = False
) -> Iterator[String]:
    """Each round has, for each pool, a string with gaps of 0-300 ms and one with 0-30 ms.

    An ``echo`` fills the dips between words, which are deeper here than in real naming.
    """
    compose = material.composer("compose_strings").compose_string
    rng = np.random.default_rng(held_out + 2 * echo)
    out.mkdir(parents=True, exist_ok=True)
    for number, (pool, gap_ms) in enumerate(
        [(pool, gap_ms) for pool in _pools(held_out) for gap_ms in (300, 30)] * rounds
    ):
        while True:
            words = rng.choice(sorted(pool), _KINDS, replace=False).tolist()
            clips = {
                word: [read_audio(path, RATE_HZ).samples for path in pool[word]] for word in words
            }
            # As on a printed card, no item follows itself.
            expected = [words[n] for n in rng.integers(1, _KINDS, _ITEMS).cumsum() % _KINDS]
            faults = {"wrong": 2, "repeats": 2, "skips": 2}
            try:
                samples, rows = compose(clips, expected, gaps_ms=(0, gap_ms), seed=number, **faults)
                break
            except ValueError:  # a word with no clip that starts clearly
                continue
        if echo:
            tail = rng.standard_normal(_ECHO) * 10 ** (-3 * np.arange(_ECHO) / _ECHO)
            room = np.append(1, 0.5 * tail / np.linalg.norm(tail))
            samples = 0.7 * fftconvolve(samples, room)[: len(samples)]
        soundfile.write(wav := out / f"string-{number}.wav", samples, RATE_HZ, "PCM_16")
        yield String(wav, Answers(words=words), expected, pd.DataFrame(rows))


def score(string: String, found: pd.DataFrame) -> dict[str, float]:
    """Count word errors and faults, doubtful words included. A fault must be of the right kind,
    and at the right item."""
    spoken, heard = string.truth.dropna(subset="said"), found.dropna(subset="onset_ms")
    pairings = compare(heard["said"].fillna("").tolist(), spoken["said"].tolist())
    right = [(said, due) for said, due, match in pairings if match == "right"]
    errors_ms = [heard["onset_ms"].iloc[a] - spoken["onset_ms"].iloc[b] for a, b in right]
    planted = {
        (item + 1, _MATCH_OF[kind])
        for item, kind in string.truth[["item", "kind"]].to_numpy()
        if kind != "right"
    }
    faults = found[found["match"] != "right"].fillna({"expected_index": 0})
    told = list(zip(faults["expected_index"], faults["match"], strict=True))
    false = np.array([each not in planted for each in told], bool)
    return {
        "words": len(spoken),
        "word_errors": len(pairings) - len(right),
        "planted": len(planted),
        "found": len(planted.intersection(told)),
        "false": false.sum(),
        "false_accepted": (false & (faults["status"] == "accepted")).sum(),
        "doubtful": (found["status"] == "doubtful").sum(),
        "timed": len(right),
        "error_ms": np.abs(errors_ms).sum(),
    }
