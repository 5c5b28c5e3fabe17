"""The answers that can be listened to, and the order in which those that need it come up."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from eyespy.pipeline.spoken import Spoken


@dataclass(frozen=True)
class Answer:
    """One prompt of one trial as the recogniser left it. Times count from the start of the WAV."""

    participant: str
    trial: int
    prompt: int
    wav: Path
    beep_ms: float
    next_beep_ms: float
    """Infinite after the last prompt."""
    word: str | None
    edges_ms: tuple[float, float] | None
    status: str
    onset_doubtful: bool
    counts: bool
    """It belongs to a test trial that the analysis uses."""
    audible: bool
    """False where the recording failed, so that nobody can tell what was said."""
    seed: int

    def lot(self, purpose: str) -> float:
        """Return a uniform number in [0, 1) that no other answer, and no result, can change."""
        name = f"{purpose}/{self.seed}/{self.participant}/{self.trial}/{self.prompt}"
        return int.from_bytes(hashlib.sha256(name.encode()).digest()[:6]) / 2**48

    def sampled(self, percent: float) -> bool:
        """Tell whether it is in the random sample. Every accepted answer has the same chance."""
        return self.counts and self.status == "accepted" and 100 * self.lot("sample") < percent

    @property
    def in_doubt(self) -> bool:
        return self.counts and (self.status != "accepted" or self.onset_doubtful)


def answers_of(spoken: Spoken) -> Iterator[Answer]:
    """Yield every prompt of a session, practice included."""
    start = spoken.session.start
    beeps_ms = [*(beep_ms for beep_ms, _ in spoken.session.settings.verbal.windows_ms), math.inf]
    used = set(spoken.answers["trial"][spoken.answers["excluded"].isna()])
    for row in spoken.heard.to_dict("records"):
        timed = pd.notna(row["onset_ms"])
        yield Answer(
            participant=start.participant,
            trial=row["trial"],
            prompt=row["prompt"],
            wav=spoken.wavs[row["trial"]],
            beep_ms=beeps_ms[row["prompt"] - 1],
            next_beep_ms=beeps_ms[row["prompt"]],
            word=row["answer"] if pd.notna(row["answer"]) else None,
            edges_ms=(row["onset_ms"], row["offset_ms"]) if timed else None,
            status=row["status"],
            onset_doubtful=row["onset_doubtful"],
            counts=row["trial"] in used,
            audible=timed or row["status"] != "doubtful",
            seed=start.seed,
        )


def listening_order(answers: Sequence[Answer], sample_percent: float) -> list[Answer]:
    """Return the doubtful answers, then empty ones and doubtful onsets, with the sample among them.

    Each group is shuffled. A sampled answer's place depends on its lot alone, even if its onset is
    doubtful, so a listener who stops halfway has still heard a random sample.
    """
    sample = [answer for answer in answers if answer.sampled(sample_percent)]
    needed = [a for a in answers if a.in_doubt and a.audible and not a.sampled(sample_percent)]
    needed.sort(key=lambda answer: (answer.status != "doubtful", answer.lot("place")))
    places = {answer: (n + 0.5) / len(needed) for n, answer in enumerate(needed)}
    places |= {answer: answer.lot("place") for answer in sample}
    return sorted(places, key=places.__getitem__)
