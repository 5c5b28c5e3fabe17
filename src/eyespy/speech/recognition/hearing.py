"""What the recogniser reports about one sound."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eyespy.speech.timing.spectra import Floats


@dataclass(frozen=True)
class Hearing:
    """Probabilities over everything that the model could have written, not over the list alone."""

    scores: Floats
    """For each answer, the probability that the sound begins with one of its words."""
    word: str
    """The likeliest of the listed words."""
    rival: float
    """The evidence for a word that is not listed."""
    not_speech: float
    goes_on: bool
    """More words follow the first."""
    profile: Floats
    """How it sounds to the encoder, for comparing it with other sounds."""

    @property
    def best(self) -> int:
        return int(self.scores.argmax())

    @property
    def against(self) -> float:
        """The weight of the case that it is none of the answers."""
        return 4 * self.rival + 2 * self.not_speech + 0.03

    @property
    def confidence(self) -> float:
        """The best answer's share against the runner-up, unlisted words and noise, from 0 to 1."""
        return float(self.scores.max() / (np.sort(self.scores)[-2:].sum() + self.against))

    def among(self, synonyms: Sequence[str]) -> str:
        """Return which of an answer's words it was, or else the usual one."""
        return self.word if self.word in synonyms else synonyms[0]

    def averaged(self, other: "Hearing") -> "Hearing":
        """Pool this with another hearing of the same sound."""
        return replace(
            self if self.confidence >= other.confidence else other,
            scores=(self.scores + other.scores) / 2,
            rival=(self.rival + other.rival) / 2,
            not_speech=(self.not_speech + other.not_speech) / 2,
            profile=self.profile,
        )
