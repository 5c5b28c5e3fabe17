"""A study under review: what waits for a listener, and where each request goes."""

from pathlib import Path
from threading import Lock
from typing import Any

from eyespy.browser.review.answers import Answer, Key, answers_of, listening_order
from eyespy.browser.review.continuous import ContinuousSpeech
from eyespy.browser.review.keys import word_keys
from eyespy.browser.review.single import SingleAnswers
from eyespy.browser.review.submission import Submission
from eyespy.common.errors import InputError
from eyespy.pipeline.spoken import spoken_sessions, unread_sessions
from eyespy.pipeline.steps import study_tables
from eyespy.study.folder import Study
from eyespy.study.judgements import Decision
from eyespy.study.keys import SessionKey

Address = tuple[str, int, int]
"""How the page names an answer: by the session's name, the trial and the prompt."""


class Desk:
    def __init__(self, study: Path | str, sample_percent: float) -> None:
        if not 0 <= sample_percent <= 100:
            raise InputError(f"The sample cannot be {sample_percent:g}%. Give 0 to 100.")
        tables = study_tables(Study.open(study))
        self._study, self._banner = tables.study, tables.roll.banner
        self._answers: dict[Key, Answer] = {}
        self._sessions: dict[str, SessionKey] = {}
        self._saving = Lock()
        steps, decisions, with_doubts = {}, dict[Key, Decision](), dict[Key, bool]()
        for spoken in spoken_sessions(tables):
            session = self._sessions[spoken.name] = spoken.header.key
            steps[session] = spoken.steps
            self._answers |= {answer.key: answer for answer in answers_of(spoken)}
            decisions |= {(session, *key): made for key, made in spoken.decisions.items()}
            with_doubts |= {(session, *key): v for key, v in spoken.with_doubtful_words().items()}
        self._lists = {session.task: own.answers for session, own in steps.items()}
        self._single = SingleAnswers(self._study, self._lists, sample_percent)
        self._continuous = ContinuousSpeech(self._study, steps)
        every = list(self._answers.values())
        self.queue = {
            answer.key: self._single.settles(answer, decisions.get(answer.key))
            for answer in listening_order(every, sample_percent)
        }
        """The single answers in listening order, and whether each is done."""
        passages = [answer.key for answer in every if answer.key in with_doubts and answer.audible]
        self.passages = dict.fromkeys(sorted(passages, key=lambda key: not with_doubts[key]), False)
        """The same for continuous speech with doubtful words, and then with doubtful starts."""
        self.warnings = [*filter(None, [tables.model_problem]), *unread_sessions(tables)]
        if lost := [a for a in every if not a.audible and self.queue.get(a.key) is False]:
            names = ", ".join(dict.fromkeys(f'"{a.session.path}/{a.trial}"' for a in lost))
            self.warnings.append(
                "Some recordings are missing, silent or cut off. Restore the WAVs, or leave their "
                f"answers out on the page, where they come last: {names}"
            )

    def overview(self) -> dict[str, Any]:
        """Return the queue, what is done of it, and each task's words with their keys."""
        names = {session: name for name, session in self._sessions.items()}
        return {
            "study": self._study.root.name,
            "banner": self._banner,
            "lists": {task: self._list(task) for task in self._lists},
            "sessions": list(self._sessions),
            "prompts": max((prompt for _, _, prompt in self._answers), default=1),
            "continuous": any(answer.running for answer in self._answers.values()),
            "queue": [
                {"key": (names[key[0]], *key[1:], *tail), "done": done}
                for entries, tail in ((self.queue, ()), (self.passages, ("words",)))
                for key, done in entries.items()
            ],
        }

    def show(self, address: Address) -> dict[str, Any]:
        return self._single.show(self._find(address))

    def show_word(self, address: Address, place: int | None) -> dict[str, Any]:
        return self._continuous.show(self._find(address), place)

    def decide(self, address: Address, sent: Submission, of_word: bool = False) -> dict[str, Any]:
        """Save a decision on an answer, or on one word of it. The reply may ask a ``question``."""
        answer, entries = self._find(address), self.passages if of_word else self.queue
        with self._saving:
            reply = (self._continuous if of_word else self._single).decide(answer, sent)
            if answer.key in entries and "done" in reply:
                entries[answer.key] = reply["done"]
        return reply

    def _list(self, task: str) -> list[dict[str, Any]]:
        settings, words = self._study.settings, self._lists[task].words
        given = settings.manual.keys.copy()
        for table in settings.task.values():
            given |= table.keys
        keys = word_keys(words, given)
        return [{"answer": name, "said": words[name], "key": keys.get(name)} for name in words]

    def _find(self, address: Address) -> Answer:
        name, trial, prompt = address
        if name not in self._sessions or (self._sessions[name], trial, prompt) not in self._answers:
            raise InputError(f"{name} has no answer {prompt} in trial {trial}. Check the numbers.")
        return self._answers[self._sessions[name], trial, prompt]
