"""Fit the weights of speech/words/boundaries.py: ``python -m benchmarks.fit_words``.

Only the TIMIT speakers that are not held out are read.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import softmax

from benchmarks import voices
from eyespy.speech.audio import read_audio
from eyespy.speech.recognition import transcriber
from eyespy.speech.recognition.model_files import find_model
from eyespy.speech.timing.spectra import RATE_HZ
from eyespy.speech.words.boundaries import candidates
from eyespy.speech.words.letters import TIMING_MODEL, lay_out
from eyespy.speech.words.phrase import hear_phrases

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


def main() -> None:
    starts, errors_ms = list(_starts()), []
    for speaker in {start.speaker for start in starts}:
        weights = _fit([start for start in starts if start.speaker != speaker])
        for _, marked_ms, times_ms, cues in (each for each in starts if each.speaker == speaker):
            median = np.searchsorted(np.cumsum(softmax(cues @ weights)), 0.5)
            errors_ms.append(abs(times_ms[median] - marked_ms))
    print(f"Leaving out one speaker at a time: mean error {np.mean(errors_ms):.1f} ms")
    print(f"WEIGHTS = np.array({_fit(starts).round(2).tolist()})")


if __name__ == "__main__":
    main()
