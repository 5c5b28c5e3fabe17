"""Checking one spoken answer, blind.

Nothing returned here tells the stimulus, the recogniser's word, or why an answer came up.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from eyespy.browser.review.answers import Answer, Key
from eyespy.browser.review.excerpt import excerpt
from eyespy.browser.review.submission import (
    Submission,
    checked_edges,
    heard_digest,
    require_current,
)
from eyespy.common.errors import InputError
from eyespy.sessions.answer_rows import valid_decisions
from eyespy.speech.recognition.wording import WordList
from eyespy.study.folder import Study
from eyespy.study.judgements import Decision, read_decisions, save_decision
from eyespy.study.settings.speech import Answers

_SPEECH_MS = 5000  # of speech that is only timed, it is the start that needs checking


class SingleAnswers:
    """Decisions are read from the disk each time, since another listener may have added one."""

    def __init__(self, study: Study, lists: dict[str, Answers], sample_percent: float) -> None:
        """``lists`` holds the words that are in force in each task."""
        self._study, self._lists, self._sample_percent = study, lists, sample_percent
        self._replaced: dict[Key, list[Decision | None]] = defaultdict(list)

    def settles(self, answer: Answer, made: Decision | None) -> bool:
        """A sampled answer comes up again if its decision was not a check of today's word."""
        if made and not made.inaudible and answer.sampled(self._sample_percent):
            return made.audit and made.machine_answer == answer.word
        return made is not None

    def standing(self, answer: Answer) -> Decision | None:
        made = read_decisions(self._study, answer.session).get((answer.trial, answer.prompt))
        return made and valid_decisions({answer.trial: answer.wav}, {0: made}).get(0)

    def show(self, answer: Answer) -> dict[str, Any]:
        """Return the sound and edges, and the decision if it settles the answer."""
        made, edges_ms, decision = self.standing(answer), answer.edges_ms, None
        if made and made.onset_ms is not None and made.offset_ms is not None:
            edges_ms = made.onset_ms, made.offset_ms
        if made and self.settles(answer, made):
            decision = {"answer": made.answer, "inaudible": made.inaudible}
        onset_ms, offset_ms = edges_ms or (answer.opens_ms, answer.opens_ms)
        until_ms = max(answer.next_opens_ms, offset_ms)
        if answer.status == "timed":
            until_ms = min(until_ms, onset_ms + _SPEECH_MS)
        return excerpt(answer, min(answer.opens_ms, onset_ms), until_ms) | {
            "wav_digest": heard_digest(answer.wav),
            "version": _version(made),
            "task": None if answer.running else answer.session.task,
            "only_timed": answer.only_timed,
            "edges_ms": edges_ms,
            "decision": decision,
        }

    def decide(self, answer: Answer, sent: Submission) -> dict[str, Any]:
        """Save a decision and return once the disk has it, or else return a ``question``."""
        before, replaced = self.standing(answer), self._replaced[answer.key]
        require_current(answer, sent, _version(before))
        decision = (replaced[-1] if sent.undone and replaced else None) or self._made(answer, sent)
        if not (sent.sure or sent.undone) and (doubts := list(_doubts(answer, decision))):
            return {"question": " ".join(doubts)}
        save_decision(self._study, answer.session.participant, decision)
        replaced[:] = replaced[:-1] if sent.undone else [*replaced, before]
        made = self.standing(answer)
        return {"version": _version(made), "done": self.settles(answer, made)}

    def _made(self, answer: Answer, sent: Submission) -> Decision:
        blank = Decision(
            task=answer.session.task,
            session=answer.session.session,
            trial=answer.trial,
            prompt=answer.prompt,
            wav_digest=sent.wav_digest,
            undone=sent.undone,
            inaudible=sent.inaudible,
            audit=answer.sampled(self._sample_percent) and not sent.inaudible,
            machine_answer=answer.word,
        )
        if sent.undone or sent.inaudible:
            return blank
        if sent.answer is None:
            if not answer.audible:
                raise InputError("The recording failed, so it cannot show that nothing was said.")
            return blank
        if not (sent.answer or answer.only_timed):
            raise InputError("This answer needs a word. Type what was said.")
        onset_ms, offset_ms = checked_edges(answer, sent)
        word, unlisted = self._word(answer, sent.answer, sent.typed)
        return blank.model_copy(
            update={
                "answer": word,
                "unlisted": unlisted,
                "onset_ms": onset_ms,
                "offset_ms": offset_ms,
            }
        )

    def _word(self, answer: Answer, text: str, typed: bool) -> tuple[str, bool]:
        """Return the word to save, and whether the list lacks it."""
        listed = self._lists[answer.session.task]
        if answer.running or not (text and listed.words):
            return text, False
        words = WordList(listed)

        def meant(said: str) -> str | None:
            return said if said in listed.words else words.answer_of.get(words.word(said) or "")

        if not (name := meant(text)):
            return text, True
        if self._study.settings.answers.words:
            return name, False
        # An open list keeps the synonym that was said, of which a key tells nothing.
        agrees = answer.word and not typed and meant(answer.word) == name
        return answer.word if answer.word and agrees else text, False


def _version(made: Decision | None) -> str:
    return f"made {made.made}" if made else ""


def _doubts(answer: Answer, decision: Decision) -> Iterator[str]:
    """Yield what makes a decision more likely a slip of the hand than what was heard."""
    if decision.unlisted:
        yield f"“{decision.answer}” is not on the list, and counts as wrong."
    if decision.onset_ms is not None and decision.onset_ms < answer.opens_ms:
        early_ms = answer.opens_ms - decision.onset_ms
        yield f"The word starts {early_ms:.0f} ms before the {answer.cue}."
    if decision.onset_ms is not None and decision.onset_ms >= answer.next_opens_ms:
        yield f"The word starts after the next {answer.cue}."
