"""Holding the words that were said against those that were expected."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

Match = Literal["right", "wrong", "repeated", "inserted", "omitted"]

# A run of words left out or put in costs less than as many scattered ones, so that a skipped line
# does not lend its "the" to the next one.
_WRONG, _GAP_OPENS, _GAP_WORD = 10, 4, 4
_PAIRED, _OMITTED, _EXTRA = range(3)
_NEVER = 10**8
_BETWEEN_WORDS = re.compile(r"\s+|(?<=[\u2014\u2026])(?=\w)")


class Pairing(NamedTuple):
    """Positions among the said and the expected words. A repeat names the word said again."""

    said: int | None
    expected: int | None
    match: Match


def plain(word: str) -> str:
    """Return a word as it is compared: without case or punctuation."""
    folded = unicodedata.normalize("NFKC", word).casefold()
    return "".join(each for each in folded if unicodedata.category(each)[0] in "LMN")


def bare(word: str) -> str:
    """Return a word without the punctuation around it."""
    inner = [at for at, each in enumerate(word) if plain(each)]
    return word[inner[0] : inner[-1] + 1] if inner else ""


def split_words(text: str) -> list[str]:
    """Return a text's words with their punctuation. A dash that stands alone is no word."""
    parts = _BETWEEN_WORDS.split(text)
    if len(parts) == 1:  # a list such as "red,green,blue"
        parts = re.split(r"[,;]", text)
    return [part for part in parts if plain(part)]


def compare(said: Sequence[str], expected: Sequence[str]) -> list[Pairing]:
    """Pair the words by least edit cost, in spoken order. ``sofa|couch`` expects either."""
    heard = [plain(word) for word in said]
    pairings = _cheapest(heard, [set(map(plain, word.split("|"))) for word in expected])
    spoken = [at for at, pairing in enumerate(pairings) if pairing.said is not None]
    first = 0
    while first < len(spoken):
        stop = first
        while stop < len(spoken) and pairings[spoken[stop]].match == "inserted":
            stop += 1
        # The run may say the same stretch several times over.
        for back in range(1, min(stop - first, first) + 1):
            if heard[first:stop] == heard[first - back : stop - back]:
                for n in range(first, stop):
                    pairings[spoken[n]] = Pairing(
                        n, pairings[spoken[n - back]].expected, "repeated"
                    )
                break
        first = stop + 1
    return pairings


def _cheapest(said: Sequence[str], expected: Sequence[set[str]]) -> list[Pairing]:
    """Align with affine gaps (Gotoh 1982). Of equal ways, the one that pairs earliest is taken."""
    places: dict[str, list[int]] = {}
    for at, ways in enumerate(expected):
        for way in ways:
            places.setdefault(way, []).append(at)
    ramp = _GAP_WORD * np.arange(len(expected) + 1)
    best = np.where(ramp > 0, ramp + _GAP_OPENS, 0)
    extra = np.full_like(best, _NEVER)
    # For each cell: its last step, and whether a gap that ends there is longer than one word.
    last = np.full((len(said) + 1, len(best)), _OMITTED, np.int8)
    goes_on = np.zeros((3, *last.shape), np.bool_)
    for row, word in enumerate(said, 1):
        cost = np.full(len(expected), _WRONG)
        cost[places.get(word, [])] = 0
        paired = np.append(_NEVER, best[:-1] + cost)
        goes_on[_EXTRA, row] = extra <= best + _GAP_OPENS
        extra = np.minimum(extra, best + _GAP_OPENS) + _GAP_WORD
        lowest = np.minimum.accumulate(np.minimum(paired, extra) - ramp)
        omitted = np.append(_NEVER, lowest[:-1] + ramp[1:] + _GAP_OPENS)
        goes_on[_OMITTED, row, 1:] = omitted[1:] == omitted[:-1] + _GAP_WORD
        best = np.minimum.reduce([paired, omitted, extra])
        last[row] = np.select([omitted == best, extra == best], [_OMITTED, _EXTRA], _PAIRED)

    pairings = []
    row, column = len(said), len(expected)
    step = last[row, column]
    while row or column:
        longer = goes_on[step, row, column]
        row, column = row - int(step != _OMITTED), column - int(step != _EXTRA)
        if step == _PAIRED:
            match: Match = "right" if said[row] in expected[column] else "wrong"
            pairings.append(Pairing(row, column, match))
        elif step == _OMITTED:
            pairings.append(Pairing(None, column, "omitted"))
        else:
            pairings.append(Pairing(row, None, "inserted"))
        step = step if longer else last[row, column]
    return pairings[::-1]
