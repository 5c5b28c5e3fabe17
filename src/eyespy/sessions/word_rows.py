"""A session's continuous speech in trial time, with people's corrections and each word's area."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

import pandas as pd

from eyespy.common.schemas import conform
from eyespy.sessions.columns import WORDS
from eyespy.sessions.shape import Session
from eyespy.speech.words.comparing import plain, split_words
from eyespy.speech.words.table import word_cells
from eyespy.speech.words.word import Word
from eyespy.study.settings.speech import Answers
from eyespy.study.word_decisions import MarkedWord, WordDecision

Prompt = tuple[int, int]
"""A trial's number, and a prompt's."""
_LINGERS_MS = 50  # a screen that was to end as a window opens may stay a frame or two


class Text(NamedTuple):
    """The words that a prompt expects, and the area of each."""

    words: list[str]
    area_ids: list[Any]


def expected_texts(session: Session) -> dict[Prompt, Text]:
    """Return the text of each prompt that asks for every word.

    That is its ``expect``, or else the texts of the areas that are there during its window.
    """
    asked: list[Any] = list(
        session.prompts[session.prompts["every_word"].fillna(False)].itertuples()
    )
    texts = {}
    for prompt in asked:
        areas = session.areas[session.areas["trial"] == prompt.trial]
        absent = (areas["end_ms"] <= prompt.opens_ms + _LINGERS_MS) | (
            areas["start_ms"] >= prompt.closes_ms
        )
        areas = areas[~absent].drop_duplicates("area_id").sort_values("area_id")
        text = Text([], [])
        for area_id, printed in areas[["area_id", "text"]].dropna().to_numpy():
            words = split_words(printed)
            text.words.extend(words)
            text.area_ids.extend([area_id] * len(words))
        if pd.notna(prompt.expect):
            words = split_words(prompt.expect)
            text = Text(words, _areas_of(words, text, areas["area_id"].tolist()))
        texts[int(prompt.trial), int(prompt.prompt)] = text
    return texts


def _areas_of(words: Sequence[str], shown: Text, area_ids: list[int]) -> list[Any]:
    """Find expected words among the printed ones, or pair them with as many pictures in order."""
    printed, wanted = list(map(plain, shown.words)), list(map(plain, words))
    for first in range(len(printed) - len(wanted) + 1):
        if printed[first : first + len(wanted)] == wanted:
            return shown.area_ids[first : first + len(wanted)]
    return area_ids if len(area_ids) == len(words) else [None] * len(words)


def decided_words(
    heard: pd.DataFrame, decisions: Iterable[WordDecision]
) -> dict[Prompt, list[Word]]:
    """Return each prompt's words in the WAV's time. ``heard`` has a row for each `Word`."""
    words: dict[Prompt, list[Word]] = defaultdict(list)
    rows: list[Any] = heard.to_dict("records")
    for row in rows:
        words[row["trial"], row["prompt"]].append(Word(*(row[f.name] for f in fields(Word))))
    for each in decisions:
        key = each.trial, each.prompt
        kept = [_clear_of(w, each.words) for w in words[key] if not each.covers(w.middle_ms)]
        marked = [
            Word(
                w.said,
                w.onset_ms,
                w.offset_ms,
                "doubtful" if w.doubtful else "reviewed",
                w.onset_doubtful,
            )
            for w in each.words
        ]
        words[key] = sorted(kept + marked, key=lambda word: word.onset_ms)
    return words


def _clear_of(word: Word, marked: Sequence[MarkedWord]) -> Word:
    """Shorten a word that a person has marked its neighbour into."""
    for other in marked:
        if word.middle_ms < other.onset_ms < word.offset_ms:
            word = replace(word, offset_ms=other.onset_ms)
        elif word.onset_ms < other.offset_ms <= word.middle_ms:
            word = replace(word, onset_ms=other.offset_ms)
    return word


def word_rows(
    session: Session, words: Mapping[Prompt, Sequence[Word]], answers: Answers
) -> pd.DataFrame:
    """Return the session's own columns of words.csv. A trial without a recording has no rows."""
    rows = []
    for (trial, prompt), text in expected_texts(session).items():
        # Only a person's decision leaves a prompt with an empty list of words.
        said, checked = words.get((trial, prompt), ()), (trial, prompt) in words
        for cells in word_cells(said, text.words, answers, checked):
            index = cells.get("expected_index")
            area_id = text.area_ids[index - 1] if isinstance(index, int) else None
            rows.append(cells | {"trial": trial, "prompt": prompt, "area_id": area_id})
    table = conform(pd.DataFrame(rows), WORDS).drop(columns="file").merge(session.audio, on="trial")
    for edge in ("onset_ms", "offset_ms"):
        table[edge] = (table["start_ms"] + table["speed"] * table[edge]).round(1)
    return table[list(WORDS)]
