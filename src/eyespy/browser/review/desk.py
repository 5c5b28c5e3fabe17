"""What a listener is shown, and the saving of what they decide."""

from pathlib import Path
from threading import Lock
from typing import Any

from pydantic import BaseModel, ConfigDict

from eyespy.browser.review.answers import Answer, Key, answers_of, listening_order
from eyespy.browser.review.excerpt import excerpt
from eyespy.browser.review.keys import word_keys
from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import digest
from eyespy.pipeline.spoken import spoken_sessions, unread_sessions
from eyespy.pipeline.steps import study_tables
from eyespy.speech.audio import read_audio
from eyespy.speech.recognition.wording import spoken_form
from eyespy.study.folder import Study
from eyespy.study.judgements import Decision, save_decision
from eyespy.study.keys import SessionKey

Address = tuple[str, int, int]
"""How the page names an answer: by the session's name, the trial and the prompt."""


class Submission(BaseModel):
    """What the page sends: a word with its edges, None for no answer, or a taking back.

    The word is blank for speech that is only timed.
    """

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
        self._sessions: dict[str, SessionKey] = {}
        self._saving = Lock()
        for spoken in spoken_sessions(tables):
            session = self._sessions[spoken.name] = spoken.header.key
            self._answers |= {answer.key: answer for answer in answers_of(spoken)}
            self._decisions |= {(session, *key): made for key, made in spoken.decisions.items()}
        every = list(self._answers.values())
        self.queue = [answer.key for answer in listening_order(every, sample_percent)]
        lost = [answer for answer in every if answer.in_doubt and not answer.audible]
        self.warnings = [*filter(None, [tables.model_problem]), *unread_sessions(tables)]
        if lost:
            names = ", ".join(dict.fromkeys(f'"{a.session.path}/{a.trial}"' for a in lost))
            self.warnings.append(
                "Answers whose recording is missing, silent or cut off cannot be checked, and stay "
                f"doubtful. Restore the WAVs, or list these trials under [exclude]: {names}"
            )

    def is_done(self, key: Key) -> bool:
        """A sampled answer comes up again if its decision was not a check of today's word."""
        answer, made = self._answers[key], self._decisions.get(key)
        if made and answer.sampled(self._sample_percent):
            return made.audit and made.machine_answer == answer.word
        return made is not None

    def overview(self) -> dict[str, Any]:
        """Return the queue, what is done of it, and the words with their keys."""
        words = self._study.settings.answers.words
        names = {session: name for name, session in self._sessions.items()}
        return {
            "study": self._study.root.name,
            "banner": self._banner,
            "words": [{"answer": word, "key": key} for word, key in word_keys(words).items()],
            "sessions": list(self._sessions),
            "prompts": max((prompt for _, _, prompt in self._answers), default=1),
            "queue": [
                {"key": (names[key[0]], *key[1:]), "done": self.is_done(key)} for key in self.queue
            ],
        }

    def show(self, address: Address) -> dict[str, Any]:
        """Return an answer's sound and edges, and the decision that a listener gave it, if any."""
        answer = self._find(address)
        made = self._decisions.get(answer.key) if self.is_done(answer.key) else None
        spoke = made and made.answer is not None
        edges_ms = (made.onset_ms, made.offset_ms) if made and spoke else answer.edges_ms
        return excerpt(answer) | {
            "wav_digest": digest(answer.wav),
            "opens_ms": answer.opens_ms,
            "next_opens_ms": answer.next_opens_ms if answer.next_opens_ms < float("inf") else None,
            "cue": "beep" if answer.beeps else "prompt",
            "listed": answer.listed,
            "edges_ms": edges_ms,
            "decision": made and {"answer": made.answer, "edges_ms": edges_ms},
        }

    def decide(self, address: Address, sent: Submission) -> None:
        """Save a decision, and return only once the disk has it."""
        answer = self._find(address)
        if digest(answer.wav) != sent.wav_digest:
            raise InputError(f"{answer.wav}: it has changed. Start 'eyespy review' again.")
        onset_ms, offset_ms = (None, None) if sent.answer is None else self._edges(answer, sent)
        decision = Decision(
            task=answer.session.task,
            session=answer.session.session,
            trial=answer.trial,
            prompt=answer.prompt,
            wav_digest=sent.wav_digest,
            undone=sent.undone,
            answer=sent.answer,
            onset_ms=onset_ms,
            offset_ms=offset_ms,
            audit=answer.sampled(self._sample_percent),
            machine_answer=answer.word,
        )
        with self._saving:
            save_decision(self._study, answer.session.participant, decision)
            if decision.undone:
                self._decisions.pop(answer.key, None)
            else:
                self._decisions[answer.key] = decision

    def _find(self, address: Address) -> Answer:
        name, trial, prompt = address
        if name not in self._sessions or (self._sessions[name], trial, prompt) not in self._answers:
            raise InputError(f"{name} has no answer {prompt} in trial {trial}. Check the numbers.")
        return self._answers[self._sessions[name], trial, prompt]

    def _edges(self, answer: Answer, sent: Submission) -> tuple[float, float]:
        words = self._study.settings.answers.words
        word = str(sent.answer)
        if word and not spoken_form(word):
            raise InputError(f"{word!r} is no word. Type what was said.")
        if answer.listed and word not in words:
            raise InputError(f"{word!r} is not one of the answers. {spelling_hint(word, words)}")
        onset_ms, offset_ms = sent.edges_ms or (0, 0)
        # The recogniser rounds an offset to the millisecond, which can put it past the last sample.
        end_ms = answer.span_ms[0] + read_audio(answer.wav, span_ms=answer.span_ms).duration_ms
        if not 0 <= onset_ms < offset_ms <= end_ms + 1:
            raise InputError("A word needs a start and a later end in the recording. Move them.")
        return round(onset_ms, 1), round(offset_ms, 1)
