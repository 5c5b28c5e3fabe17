"""What a listener is shown, and the saving of what they decide."""

from pathlib import Path
from threading import Lock
from typing import Any

from pydantic import BaseModel, ConfigDict

from eyespy.browser.review.answers import Answer, answers_of, listening_order
from eyespy.browser.review.excerpt import excerpt
from eyespy.browser.review.keys import word_keys
from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import digest
from eyespy.pipeline.spoken import spoken_sessions, unread_sessions
from eyespy.pipeline.steps import study_tables
from eyespy.speech.audio import read_audio
from eyespy.study.folder import Study
from eyespy.study.judgements import Decision, save_decision

Key = tuple[str, int, int]
"""Participant, trial and prompt."""


class Submission(BaseModel):
    """What the page sends: a word with its edges, None for no answer, or a taking back."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    wav_digest: str
    answer: str | None
    edges_ms: tuple[float, float] | None = None
    undone: bool = False


class Desk:
    """A study's answers under review.

    Nothing that it returns tells the stimulus, the recogniser's word, or why an answer came up.
    """

    def __init__(self, study: Path | str, sample_percent: float) -> None:
        if not 0 <= sample_percent <= 100:
            raise InputError(f"The sample cannot be {sample_percent:g}%. Give 0 to 100.")
        tables = study_tables(Study.open(study))
        self._study, self._banner = tables.study, tables.roll.banner
        self._sample_percent = sample_percent
        self._answers: dict[Key, Answer] = {}
        self._decisions: dict[Key, Decision] = {}
        self._saving = Lock()
        for spoken in spoken_sessions(tables):
            who = spoken.session.start.participant
            self._answers |= {_key(answer): answer for answer in answers_of(spoken)}
            self._decisions |= {(who, *key): made for key, made in spoken.decisions.items()}
        every = list(self._answers.values())
        self.queue = [_key(answer) for answer in listening_order(every, sample_percent)]
        lost = [answer for answer in every if answer.in_doubt and not answer.audible]
        self.warnings = [*filter(None, [tables.model_problem]), *unread_sessions(tables)]
        if lost:
            names = ", ".join(dict.fromkeys(f'"{a.participant}/verbal/{a.trial}"' for a in lost))
            self.warnings.append(
                "Answers whose recording is missing, silent or cut off cannot be checked, and stay "
                f"doubtful. Restore the WAVs, or list these trials under [exclude]: {names}"
            )

    def is_done(self, key: Key) -> bool:
        """A sampled answer comes up again if its verdict was not a check of today's word."""
        answer, made = self._answers[key], self._decisions.get(key)
        if made and answer.sampled(self._sample_percent):
            return made.audit and made.machine_answer == answer.word
        return made is not None

    def overview(self) -> dict[str, Any]:
        """Return the queue, what is done of it, and the words with their keys."""
        words = self._study.settings.answers.words
        return {
            "study": self._study.root.name,
            "banner": self._banner,
            "words": [{"answer": word, "key": key} for word, key in word_keys(words).items()],
            "participants": list(dict.fromkeys(who for who, _, _ in self._answers)),
            "prompts": max((prompt for _, _, prompt in self._answers), default=1),
            "queue": [{"key": key, "done": self.is_done(key)} for key in self.queue],
        }

    def show(self, key: Key) -> dict[str, Any]:
        """Return an answer's sound and edges, and the verdict that a listener gave it, if any."""
        answer = self._find(key)
        made = self._decisions.get(key) if self.is_done(key) else None
        edges_ms = (made.onset_ms, made.offset_ms) if made and made.answer else answer.edges_ms
        return excerpt(answer) | {
            "wav_digest": digest(answer.wav),
            "beep_ms": answer.beep_ms,
            "next_beep_ms": answer.next_beep_ms if answer.next_beep_ms < float("inf") else None,
            "edges_ms": edges_ms,
            "verdict": made and {"answer": made.answer, "edges_ms": edges_ms},
        }

    def decide(self, key: Key, verdict: Submission) -> None:
        """Save a verdict, and return only once the disk has it."""
        answer = self._find(key)
        if digest(answer.wav) != verdict.wav_digest:
            raise InputError(f"{answer.wav}: it has changed. Start 'eyespy review' again.")
        onset_ms, offset_ms = (
            (None, None) if verdict.answer is None else self._edges(answer, verdict)
        )
        decision = Decision(
            trial=answer.trial,
            prompt=answer.prompt,
            wav_digest=verdict.wav_digest,
            undone=verdict.undone,
            answer=verdict.answer,
            onset_ms=onset_ms,
            offset_ms=offset_ms,
            audit=answer.sampled(self._sample_percent),
            machine_answer=answer.word,
        )
        with self._saving:
            save_decision(self._study, answer.participant, decision)
            if decision.undone:
                self._decisions.pop(key, None)
            else:
                self._decisions[key] = decision

    def _find(self, key: Key) -> Answer:
        if key not in self._answers:
            who, trial, prompt = key
            raise InputError(f"{who} has no answer {prompt} in trial {trial}. Check the numbers.")
        return self._answers[key]

    def _edges(self, answer: Answer, verdict: Submission) -> tuple[float, float]:
        words = self._study.settings.answers.words
        if (word := str(verdict.answer)) not in words:
            raise InputError(f"{word!r} is not one of the answers. {spelling_hint(word, words)}")
        onset_ms, offset_ms = verdict.edges_ms or (0, 0)
        # The recogniser rounds an offset to the millisecond, which can put it past the last sample.
        if not 0 <= onset_ms < offset_ms <= read_audio(answer.wav).duration_ms + 1:
            raise InputError("A word needs a start and a later end in the recording. Move them.")
        return round(onset_ms, 1), round(offset_ms, 1)


def _key(answer: Answer) -> Key:
    return answer.participant, answer.trial, answer.prompt
