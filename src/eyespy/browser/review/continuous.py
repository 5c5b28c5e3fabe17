"""Mending one word of continuous speech, among its neighbours and beside the text."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from eyespy.browser.review.answers import Answer
from eyespy.browser.review.excerpt import excerpt
from eyespy.browser.review.submission import (
    Submission,
    checked_edges,
    heard_digest,
    require_current,
)
from eyespy.common.errors import InputError
from eyespy.pipeline.session_steps import SessionSteps
from eyespy.sessions.answer_rows import valid_decisions
from eyespy.sessions.word_rows import Prompt, Text, decided_words, expected_texts
from eyespy.speech.words.comparing import bare, split_words
from eyespy.speech.words.table import word_cells
from eyespy.speech.words.word import Word
from eyespy.study.folder import Study
from eyespy.study.keys import SessionKey
from eyespy.study.word_decisions import (
    MarkedWord,
    WordDecision,
    read_word_decisions,
    save_word_decision,
)

_CONTEXT_MS = 1200
_LONGEST_GAP_MS = 15_000  # of a pause beside the word, in which another may have been missed
_CONTEXT_WORDS = 7


class ContinuousSpeech:
    """Decisions are read from the disk each time, since another listener may have added one."""

    def __init__(self, study: Study, sessions: Mapping[SessionKey, SessionSteps]) -> None:
        @lru_cache(maxsize=4)
        def heard(key: SessionKey) -> tuple[pd.DataFrame, dict[Prompt, Text]]:
            return sessions[key].speech.table("words"), expected_texts(sessions[key].shape())

        self._study, self._heard = study, heard

    def show(self, answer: Answer, place: int | None) -> dict[str, Any]:
        """Return the word at ``place``, or else the first in doubt, with what surrounds it."""
        made = self._standing(answer)
        words, rows = self._passage(answer, made)
        doubts = _doubts(rows)
        place = next(iter(doubts), 0) if place is None else max(0, min(place, len(words) - 1))
        from_ms, until_ms = _surroundings(answer, words, place)
        at = next((n for n, row in enumerate(rows) if row["word"] == place and row["spoken"]), 0)
        text = self._heard(answer.session)[1][answer.trial, answer.prompt].words
        spellings = {bare(way).lower() for word in text for way in word.split("|")}
        spellings.update(*self._study.settings.answers.words.values())
        return excerpt(answer, from_ms, until_ms) | {
            "wav_digest": heard_digest(answer.wav),
            "version": _version(made),
            "edges_ms": (words[place].onset_ms, words[place].offset_ms) if words else None,
            "word": place,
            "words": [(word.said, word.onset_ms, word.offset_ms) for word in words],
            "doubts": doubts,
            "decision": _decision_on(words, place, made),
            "context": rows[max(0, at - _CONTEXT_WORDS) : at + _CONTEXT_WORDS + 1],
            "spellings": sorted(spellings),
        }

    def decide(self, answer: Answer, sent: Submission) -> dict[str, Any]:
        """Save a decision and return once the disk has it, or else return a ``question``."""
        made = self._standing(answer)
        require_current(answer, sent, _version(made))
        if sent.undone:
            if not (named := [each for each in made if each.made == sent.made]):
                raise InputError("That decision has been undone already.")
            decision = named[-1].model_copy(update={"undone": True})
        else:
            words, _ = self._passage(answer, made)
            if not 0 <= sent.word < max(1, len(words)):
                raise InputError(f"There is no word {sent.word + 1}. Check the number.")
            decision = _mended(answer, sent, words[sent.word] if words else None)
            if not sent.sure and (question := _question(decision, words, sent.word)):
                return {"question": question}
        save_word_decision(self._study, answer.session.participant, decision)
        made = self._standing(answer)
        words, rows = self._passage(answer, made)
        place = sum(word.middle_ms < decision.from_ms for word in words)
        return {
            "version": _version(made),
            "made": made[-1].made if made else "",
            "done": not _doubts(rows),
            "word": place,
            "next_word": next((doubt for doubt in _doubts(rows) if doubt >= place), None),
        }

    def _standing(self, answer: Answer) -> list[WordDecision]:
        if not answer.running:
            raise InputError(f"Trial {answer.trial} has no continuous speech. Leave Word empty.")
        every = enumerate(read_word_decisions(self._study, answer.session))
        own = {n: each for n, each in every if each.prompt == answer.prompt}
        return list(valid_decisions({answer.trial: answer.wav}, own).values())

    def _passage(
        self, answer: Answer, made: Sequence[WordDecision]
    ) -> tuple[list[Word], list[dict[str, Any]]]:
        """Return the words, and the table's rows. An omission goes with the ``word`` before it."""
        heard, texts = self._heard(answer.session)
        key = answer.trial, answer.prompt
        words = decided_words(heard[heard["trial"] == answer.trial], made)[key]
        rows, n_spoken = [], 0
        for cells in word_cells(words, texts[key].words, self._study.settings.answers, bool(made)):
            n_spoken += "onset_ms" in cells
            rows.append(cells | {"word": max(0, n_spoken - 1), "spoken": "onset_ms" in cells})
        return words, rows


def _version(made: Sequence[WordDecision]) -> str:
    return f"{len(made)} until {made[-1].made}" if made else ""


def _doubts(rows: Sequence[dict[str, Any]]) -> list[int]:
    """A gap after a reviewed word is in doubt only through the next word, which comes up itself."""
    reviewed = {row["word"] for row in rows if row["spoken"] and row["status"] == "reviewed"}
    doubtful = {row["word"] for row in rows if row["status"] == "doubtful"} - reviewed
    return sorted(doubtful | {row["word"] for row in rows if row["onset_doubtful"]})


def _decision_on(
    words: Sequence[Word], place: int, made: Sequence[WordDecision]
) -> dict[str, str | None] | None:
    """Return the latest decision on the word in view, or that removed a word beside it.

    What came from a TextGrid is taken back as a whole, by its own command.
    """
    middles_ms = [-np.inf, *(word.middle_ms for word in words), np.inf, np.inf]
    before_ms, own_ms, after_ms = middles_ms[place : place + 3]
    for each in reversed(made):
        is_beside = not each.words and before_ms < each.from_ms < after_ms
        if not each.source and (each.covers(own_ms) or is_beside):
            return {"made": each.made, "answer": " ".join(w.said for w in each.words) or None}
    return None


def _surroundings(answer: Answer, words: Sequence[Word], place: int) -> tuple[float, float]:
    """Return a span with the word, the pauses on both sides, and some of its neighbours."""
    if not words:
        return answer.opens_ms, answer.next_opens_ms
    word = words[place]
    before_ms = words[place - 1].onset_ms if place else answer.opens_ms
    after_ms = words[place + 1].offset_ms if place + 1 < len(words) else answer.next_opens_ms
    reach_ms = np.clip(
        [word.onset_ms - before_ms, after_ms - word.offset_ms], _CONTEXT_MS, _LONGEST_GAP_MS
    )
    return word.onset_ms - float(reach_ms[0]), word.offset_ms + float(reach_ms[1])


def _mended(answer: Answer, sent: Submission, old: Word | None) -> WordDecision:
    """Replace the word in view; edges that are clear of it add one. With no word, none was said."""
    spans_ms = [(old.onset_ms, old.offset_ms)] if old else []
    marked: list[MarkedWord] = []
    if sent.answer is not None:
        onset_ms, offset_ms = checked_edges(answer, sent)
        if not (said := [bare(word) for word in split_words(sent.answer)]):
            raise InputError("This sound has no word yet. Type what was said.")
        # Several words share the time evenly, and stay in doubt until each has been placed.
        cuts_ms = np.linspace(onset_ms, offset_ms, len(said) + 1).round(1).tolist()
        rough = len(said) > 1
        marked = [
            MarkedWord(said=w, onset_ms=a, offset_ms=b, doubtful=rough, onset_doubtful=rough)
            for w, a, b in zip(said, cuts_ms, cuts_ms[1:], strict=False)
        ]
        touched = [span for span in spans_ms if span[0] <= offset_ms and onset_ms <= span[1]]
        spans_ms = [(onset_ms, offset_ms), *touched]
    return WordDecision(
        task=answer.session.task,
        session=answer.session.session,
        trial=answer.trial,
        prompt=answer.prompt,
        wav_digest=sent.wav_digest,
        from_ms=min((start for start, _ in spans_ms), default=0),
        until_ms=max((end for _, end in spans_ms), default=None),
        words=tuple(marked),
    )


def _question(decision: WordDecision, words: Sequence[Word], place: int) -> str:
    """Say so if the decision does more than mend the word in view."""
    covered = [n for n, word in enumerate(words) if decision.covers(word.middle_ms)]
    if others := [f"“{words[n].said or '…'}”" for n in covered if n != place]:
        return f"This {'also ' * (place in covered)}replaces {', '.join(others)}."
    if words and not covered:
        return f"This adds a word, and “{words[place].said or '…'}” stays."
    return ""
