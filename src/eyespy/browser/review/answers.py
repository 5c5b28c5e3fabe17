"""The answers that can be listened to, and the order in which those that need it come up."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from eyespy.pipeline.spoken import Spoken
from eyespy.sessions.reasons import Reason
from eyespy.study.keys import SessionKey

Key = tuple[SessionKey, int, int]
"""Session, trial and prompt."""


@dataclass(frozen=True)
class Answer:
    """One prompt of one trial as the recogniser left it. Times count from the start of the WAV."""

    session: SessionKey
    trial: int
    prompt: int
    wav: Path
    span_ms: tuple[float, float]
    """The trial's part of the WAV."""
    opens_ms: float
    next_opens_ms: float
    """After the last prompt it is the next trial's onset if the WAV goes on, else infinite."""
    cue: str
    """What opens the window: a beep or a prompt."""
    running: bool
    """It is continuous speech."""
    only_timed: bool
    """Nobody writes down this prompt's word in this session, so its times alone may be saved."""
    word: str | None
    edges_ms: tuple[float, float] | None
    status: str
    onset_doubtful: bool
    counts: bool
    """It belongs to a test trial that the analysis uses."""
    audible: bool
    """False where the recording failed, so that nobody can tell what was said."""
    seed: int

    @property
    def key(self) -> Key:
        return self.session, self.trial, self.prompt

    def lot(self, purpose: str) -> float:
        """Return a uniform number in [0, 1) that no other answer, and no result, can change."""
        name = f"{purpose}/{self.seed}/{self.session.participant}/{self.trial}/{self.prompt}"
        return int.from_bytes(hashlib.sha256(name.encode()).digest()[:6]) / 2**48

    def sampled(self, percent: float) -> bool:
        """Tell whether it is in the random sample. Every accepted answer has the same chance."""
        return self.counts and self.status == "accepted" and 100 * self.lot("sample") < percent

    @property
    def in_doubt(self) -> bool:
        return self.counts and (self.status in ("doubtful", "empty") or self.onset_doubtful)


def answers_of(spoken: Spoken) -> Iterator[Answer]:
    """Yield every prompt of a session, practice included."""
    reasons = spoken.answers["excluded"]
    used = set(spoken.answers["trial"][reasons.isna() | (reasons == Reason.INAUDIBLE.value)])
    wordless = set(spoken.heard["prompt"][spoken.heard["status"] == "timed"])
    for row in spoken.heard.to_dict("records"):
        timed, listening = pd.notna(row["onset_ms"]), spoken.listenings[row["trial"]]
        window = next(each for each in listening.windows if each.prompt == row["prompt"])
        word = row["answer" if window.listed else "said"]
        running = window.holds == "running speech"
        yield Answer(
            session=spoken.header.key,
            trial=row["trial"],
            prompt=row["prompt"],
            wav=spoken.wavs[row["trial"]],
            span_ms=listening.span_ms,
            opens_ms=window.opens_ms,
            next_opens_ms=listening.reach_ms(window)[1],
            cue="beep" if listening.tones else "prompt",
            running=running,
            only_timed=running or row["prompt"] in wordless,
            word=word if pd.notna(word) else None,
            edges_ms=(row["onset_ms"], row["offset_ms"]) if timed else None,
            status=row["status"],
            onset_doubtful=row["onset_doubtful"],
            counts=row["trial"] in used,
            audible=timed or row["status"] != "doubtful",
            seed=spoken.header.seed,
        )


def listening_order(answers: Sequence[Answer], sample_percent: float) -> list[Answer]:
    """Return the doubtful answers, then empty ones and doubtful onsets, with the sample among them.

    Each group is shuffled. A sampled answer's place depends on its lot alone, even if its onset is
    doubtful, so a listener who stops halfway has still heard a random sample. Answers whose
    recording is lost come last.
    """
    sample = [answer for answer in answers if answer.sampled(sample_percent)]
    needed = [a for a in answers if a.in_doubt and a.audible and not a.sampled(sample_percent)]
    needed.sort(key=lambda answer: (answer.status != "doubtful", answer.lot("place")))
    places = {answer: (n + 0.5) / len(needed) for n, answer in enumerate(needed)}
    places |= {answer: answer.lot("place") for answer in sample}
    lost = [answer for answer in answers if answer.in_doubt and not answer.audible]
    return [*sorted(places, key=places.__getitem__), *lost]
