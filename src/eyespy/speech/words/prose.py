"""The words of reading and of free talk.

Whisper first writes what it hears, knowing nothing of the text. Where that differs from the text,
the two wordings are weighed against the sound: the difference is the model's slip if the text fits
nearly as well, and the speaker's if it fits worse even after the model has been told the text.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import sub

import numpy as np

from eyespy.speech.recognition.transcriber import Transcriber
from eyespy.speech.timing.spectra import Floats
from eyespy.speech.words.blocks import Block
from eyespy.speech.words.comparing import Pairing, bare, compare, plain
from eyespy.speech.words.phrase import Phrase, hear_phrases
from eyespy.speech.words.placing import Place, place_words
from eyespy.speech.words.word import Word

_SURE = 0.5  # the probability from which a word with no text behind it is accepted
# By how much the log likelihood of what was heard may exceed that of the text, for the text to be
# accepted, and to be the best guess; and by how much it must, once told, for a slip to be accepted.
_FITS_AS_WELL, _FITS_NEARLY, _CLEAR_SLIP = 2.0, 3.0, 5.0
_MOST_WEIGHED = 8  # a longer difference is a skipped line or a remark, and needs no weighing
_FINAL_LENGTHENING, _SLOWEST_LETTER_MS = 1.5, 150
_BRIEF_MS, _ROOM_FOR_WORDS_MS = 30, 600
_NOISE_MS = 150  # a briefer voiced sound for which no word is written is passed over
_DRAWN_OUT = 0.23  # the share of a word that must be spare for it to be tried as a repeat
_MAY_REPEAT = 6.0  # by how much the log likelihood may fall when a word is written twice
_ANCHOR = 5  # so many right words in a row show where the reader is
_AHEAD = 50  # how many words a reader may skip before the whole text is searched


@dataclass(frozen=True)
class _Draft:
    """A word before it is timed."""

    text: str
    sure: bool
    matches: bool = False
    """It was heard just as the text has it."""
    gap_doubtful: bool = False


def hear_prose(
    blocks: Iterable[Block],
    expected: Sequence[str],
    primer: str,
    transcriber: Transcriber,
    timer: Transcriber,
) -> Iterator[Word]:
    """Yield the words in order. ``timer`` is the model whose attention places them."""
    for block in blocks:
        spans = block.phrases()
        phrases = hear_phrases(transcriber, [block.clip(span) for span in spans], primer)
        pairings = _followed([word.text for each in phrases for word in each.words], expected)
        for span, phrase, own in zip(spans, phrases, _by_phrase(pairings, phrases), strict=True):
            if expected:
                drafts = _against_text(phrase, own, expected)
            else:
                drafts = [_Draft(word.text, word.probability >= _SURE) for word in phrase.words]
            if not drafts:
                yield from block.blank(span, _NOISE_MS)
                continue
            timed = phrase.heard_by(timer)
            places = place_words(block, span, timed, [draft.text for draft in drafts])
            if doubled := _with_repeat(phrase, drafts, places):
                drafts = doubled
                places = place_words(block, span, timed, [draft.text for draft in drafts])
            spare_ms = _spare_ms(drafts, places)
            for draft, place, spare in zip(drafts, places, spare_ms, strict=True):
                # A word with no time to sound in was made up; one with far too much hides others.
                hides, made_up = (
                    spare > _ROOM_FOR_WORDS_MS,
                    place.offset_ms - place.onset_ms < _BRIEF_MS,
                )
                sure = draft.sure and not hides and (draft.matches or not made_up)
                yield Word(
                    bare(draft.text),
                    block.start_ms + place.onset_ms,
                    block.start_ms + place.offset_ms,
                    "accepted" if sure else "doubtful",
                    place.onset_doubtful,
                    bool(draft.gap_doubtful or hides),
                )
        expected = expected[_reached(pairings) :]


def _spare_ms(drafts: Sequence[_Draft], places: Sequence[Place]) -> Floats:
    """Return by how much each word outlasts its letters, at the pace of the phrase."""
    letters = np.array([len(plain(draft.text)) + 1.5 for draft in drafts])
    letters[-1] *= _FINAL_LENGTHENING
    lasts_ms = np.array([place.sounding_ms for place in places])
    spare_ms: Floats = lasts_ms - letters * min(np.median(lasts_ms / letters), _SLOWEST_LETTER_MS)
    return spare_ms


def _with_repeat(phrase: Phrase, drafts: list[_Draft], places: Sequence[Place]) -> list[_Draft]:
    """Return the words with the most drawn-out one twice, if that fits the sound; else nothing.

    Whisper was trained on tidy transcripts, and writes most repeated words once.
    """
    texts = [draft.text for draft in drafts]
    spare_ms = _spare_ms(drafts, places)
    n = int(spare_ms.argmax())
    if spare_ms[n] <= _DRAWN_OUT * places[n].sounding_ms:
        return []
    twice = ([*texts[:n], bare(texts[n]) + mark, *texts[n:]] for mark in ("", ","))
    once, *repeated = phrase.log_likelihoods(texts, *twice)
    if once - max(repeated) > _MAY_REPEAT:
        return []
    return [*drafts[: n + 1], replace(drafts[n], sure=False), *drafts[n + 1 :]]


def _followed(said: Sequence[str], expected: Sequence[str]) -> list[Pairing]:
    """Compare with the text just ahead. In all the rest, a slip would find its match somewhere."""
    near = compare(said, expected[: len(said) + _AHEAD])
    return near if 2 * sum(map(_is_right, near)) >= len(said) else compare(said, expected)


def _reached(pairings: Sequence[Pairing]) -> int:
    """Return how much of the text is surely behind the reader. Its last word always remains."""
    runs = (list(run) for right, run in groupby(pairings, _is_right) if right)
    return max((run[-1].expected or 0 for run in runs if len(run) >= _ANCHOR), default=0)


def _is_right(pairing: Pairing) -> bool:
    return pairing.match == "right"


def _by_phrase(pairings: Sequence[Pairing], phrases: Sequence[Phrase]) -> list[list[Pairing]]:
    """Deal out the pairings. An omitted word goes with the word before it."""
    homes = [(n, at) for n, phrase in enumerate(phrases) for at in range(len(phrase.words))]
    dealt: list[list[Pairing]] = [[] for _ in phrases]
    home = homes[0][0] if homes else 0
    for pairing in pairings:
        at = None
        if pairing.said is not None:
            home, at = homes[pairing.said]
        dealt[home].append(pairing._replace(said=at))
    return dealt


def _against_text(
    phrase: Phrase, pairings: Sequence[Pairing], expected: Sequence[str]
) -> list[_Draft]:
    def printed(some: Iterable[Pairing]) -> list[str]:
        places = [p.expected for p in some if p.expected is not None and p.match != "repeated"]
        return [expected[at].partition("|")[0] for at in places]

    runs = [(right, list(run)) for right, run in groupby(pairings, _is_right)]
    told = " ".join(
        printed(p for right, run in runs if right or len(run) <= _MOST_WEIGHED for p in run)
    )
    drafts: list[_Draft] = []
    for right, run in runs:
        heard = [phrase.words[p.said] for p in run if p.said is not None]
        sure = right or len(run) > _MOST_WEIGHED
        if not sure:
            after = [word.text for word in phrase.words[_n_heard(pairings, run[-1]) :]]
            before = [draft.text for draft in drafts]
            as_heard = [*before, *(word.text for word in heard), *after]
            mended = _dressed(printed(run), [word.text for word in heard])
            as_printed = [*before, *mended, *after]
            untold = sub(*phrase.log_likelihoods(as_heard, as_printed))
            repeats = any(p.match == "repeated" for p in run)  # which Whisper leans against
            alike = plain("".join(as_heard)) == plain("".join(as_printed))  # "blue jay", "bluejay"
            if alike or (untold < _FITS_NEARLY and not repeats):
                drafts += [_Draft(text, alike or untold < _FITS_AS_WELL) for text in mended]
                continue
            sure = sub(*phrase.log_likelihoods(as_heard, as_printed, primer=told)) > _CLEAR_SLIP
        drafts += [
            _Draft(word.text, right or (sure and word.probability >= _SURE), right)
            for word in heard
        ]
        if drafts and not sure:
            drafts[-1] = replace(drafts[-1], gap_doubtful=True)
    return drafts


def _n_heard(pairings: Sequence[Pairing], last: Pairing) -> int:
    """Count the heard words up to and with ``last``."""
    return sum(p.said is not None for p in pairings[: pairings.index(last) + 1])


def _dressed(printed: Sequence[str], heard: Sequence[str]) -> list[str]:
    """Give printed words the capital and the closing mark of the heard words that they replace.

    Whisper's likelihood would otherwise count its own habits of writing against the text.
    """
    words = [bare(word) for word in printed]
    words = [word.lower() if word.isupper() and len(word) > 1 else word for word in words]
    if words and heard:
        if bare(heard[0])[0].isupper():
            words[0] = words[0][0].upper() + words[0][1:]
        words[-1] += heard[-1].rpartition(bare(heard[-1]))[2]
    return words
