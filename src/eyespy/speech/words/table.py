"""Spoken words as the rows of a table, each beside the word that was expected."""

from collections.abc import Iterator, Sequence

from eyespy.common.schemas import FLAG, INTEGER, NUMBER, TEXT, Schema
from eyespy.speech.words.comparing import bare, compare, plain
from eyespy.speech.words.word import Word
from eyespy.study.settings.speech import DIGIT_WORDS, Answers

SPOKEN: Schema = {
    "said": TEXT,
    "onset_ms": NUMBER,
    "offset_ms": NUMBER,
    "status": TEXT,
    "onset_doubtful": FLAG,
}
COMPARED: Schema = {"expected_index": INTEGER, "expected": TEXT, "match": TEXT}


def word_cells(
    words: Sequence[Word], expected: Sequence[str], answers: Answers, checked: bool = False
) -> Iterator[dict[str, object]]:
    """Yield a row for each spoken or omitted word, in spoken order. Synonyms count as one word.

    An omission is as sure as the gap in which it lies; one before the first word never is,
    unless a person has checked that word or, if there is none, has ``checked`` the silence.
    """
    if not expected:
        yield from map(_spoken, words)
        return
    listed = (DIGIT_WORDS if answers.language == "en" else {}) | answers.words
    answer_of = {plain(word): answer for answer, said in listed.items() for word in said}

    def meant(word: str) -> str:
        return "|".join(answer_of.get(plain(way), way) for way in word.split("|"))

    checked = words[0].status == "reviewed" if words else checked
    gap_status = "reviewed" if checked else "doubtful"
    for said, due, match in compare([meant(w.said) for w in words], list(map(meant, expected))):
        cells: dict[str, object] = {"status": gap_status, "onset_doubtful": False}
        if said is not None:
            cells = _spoken(words[said])
            near = {word.status for word in words[said : said + 2]}
            unsure = words[said].gap_doubtful or "doubtful" in near
            gap_status = "doubtful" if unsure else words[said].status
        if due is not None:
            cells |= {"expected_index": due + 1, "expected": bare(expected[due])}
        yield cells | {"match": match}


def _spoken(word: Word) -> dict[str, object]:
    return {name: getattr(word, name) for name in SPOKEN} | {"said": word.said or None}
