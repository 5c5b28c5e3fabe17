"""Fit the weights in speech/words/: ``python -m benchmarks.fit_words boundaries|chain``.

Only the speakers that are not held out are read.
"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from benchmarks import voices
from benchmarks.naming_strings import naming_strings
from eyespy.speech.audio import WHOLE, read_audio
from eyespy.speech.recognition import recogniser, transcriber
from eyespy.speech.recognition.model_files import find_model
from eyespy.speech.timing.spectra import RATE_HZ
from eyespy.speech.words.blocks import voiced_blocks
from eyespy.speech.words.boundaries import candidates
from eyespy.speech.words.chain import best_chain, own_cues, speaker_cues
from eyespy.speech.words.letters import TIMING_MODEL, lay_out
from eyespy.speech.words.phrase import hear_phrases
from eyespy.speech.words.runs import Run, Syllable, find_syllables, hear_runs

_RIDGE, _MARK_SD_MS = 0.5, 5
_STRAY = -6  # the log density of a mark that lies anywhere


class Start(NamedTuple):
    speaker: str
    marked_ms: float
    times_ms: np.ndarray
    cues: np.ndarray


def marked_words() -> pd.DataFrame:
    """Return every word of the TIMIT sentences, with its file's path and speaker."""
    words = pd.read_csv(voices.VOICES / "timit/words.csv", keep_default_na=False)
    return words.merge(voices.truth("timit")[["file", "path", "speaker", "held_out"]])


def _starts() -> Iterator[Start]:
    model = transcriber.load(find_model(TIMING_MODEL), "en")
    for (path, speaker), words in marked_words().query("~held_out").groupby(["path", "speaker"]):
        clip, spelt = read_audio(path, RATE_HZ).samples, words["word"].tolist()
        layout = lay_out(hear_phrases(model, [clip], "")[0], spelt)
        for marked_ms, found in zip(
            words["onset_ms"], candidates(clip, spelt, layout), strict=True
        ):
            yield Start(speaker, marked_ms, *found)


def _fit(starts: Sequence[Start]) -> np.ndarray:
    """Make the marks as likely as can be under the softmax."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = _RIDGE * weights @ weights, 2 * _RIDGE * weights
        for _, marked_ms, times_ms, cues in starts:
            scores = cues @ weights
            near = scores + np.logaddexp(-0.5 * ((times_ms - marked_ms) / _MARK_SD_MS) ** 2, _STRAY)
            value += np.logaddexp.reduce(scores) - np.logaddexp.reduce(near)
            slope += (softmax(scores) - softmax(near)) @ cues
        return value, slope

    return minimize(loss, np.zeros(starts[0].cues.shape[1]), jac=True, method="L-BFGS-B").x


def boundaries() -> None:
    starts, errors_ms = list(_starts()), []
    for speaker in {start.speaker for start in starts}:
        weights = _fit([start for start in starts if start.speaker != speaker])
        for _, marked_ms, times_ms, cues in (each for each in starts if each.speaker == speaker):
            median = np.searchsorted(np.cumsum(softmax(cues @ weights)), 0.5)
            errors_ms.append(abs(times_ms[median] - marked_ms))
    print(f"Leaving out one speaker at a time: mean error {np.mean(errors_ms):.1f} ms")
    print(f"WEIGHTS = np.array({_fit(starts).round(2).tolist()})")


def _heard_strings(work: Path) -> Iterator[tuple[list[Run], list[Syllable], list[bool]]]:
    """Yield each string's runs and syllables, and which runs are one whole word."""
    for echo in (False, True):
        for string in naming_strings(work, held_out=False, echo=echo):
            (block,) = voiced_blocks(read_audio(string.wav, RATE_HZ).samples, WHOLE)
            ears = recogniser.load(find_model(TIMING_MODEL), string.answers.model_dump_json())
            runs = hear_runs(block, syllables := find_syllables(block), ears)
            peaks_ms = [each.core.peak_ms for each in syllables]
            word = np.searchsorted(string.truth["onset_ms"].dropna(), peaks_ms, "right")
            spans = {(word.searchsorted(n), word.searchsorted(n, "right")) for n in word}
            yield runs, syllables, [(run.first, run.stop) in spans for run in runs]


def chain() -> None:
    with tempfile.TemporaryDirectory() as work:
        strings = list(_heard_strings(Path(work)))
    whole = [flag for *_, flags in strings for flag in flags]

    def weights(cues: list[np.ndarray]) -> np.ndarray:
        model = LogisticRegression(fit_intercept=False, max_iter=1000)
        return model.fit(np.vstack(cues), whole).coef_[0]

    first = weights(own := [own_cues(runs, syllables, "en") for runs, syllables, _ in strings])
    both = [
        np.c_[cues, speaker_cues(runs, best_chain(runs, syllables, cues @ first))]
        for cues, (runs, syllables, _) in zip(own, strings, strict=True)
    ]
    print(f"FIRST_WEIGHTS = np.array({first.round(2).tolist()})")
    print(f"SECOND_WEIGHTS = np.array({weights(both).round(2).tolist()})")


if __name__ == "__main__":
    {"boundaries": boundaries, "chain": chain}[sys.argv[1]]()
