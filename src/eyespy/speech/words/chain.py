"""Choosing the runs of syllables that are the words.

A logistic model gives each run its odds of being one whole word, and the chain with the best
product is taken. That is done twice: the second time, each run is also compared with how the
speaker said the same word elsewhere in the first chain.
"""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from eyespy.speech.recognition.settling import Recognition, settle
from eyespy.speech.timing.spectra import RATE_HZ, Floats
from eyespy.speech.words.runs import Run, Syllable

# Printed by benchmarks/fit_words.py, in the order of `own_cues` and then `speaker_cues`.
# fmt: off
FIRST_WEIGHTS = np.array([
    -6.34, 0.38, -0.34, 1.31, -3.47, 1.12, -1.84, -2.83, 1.91, 2.56, -6.58, 6.27, -2.94,
])
SECOND_WEIGHTS = np.array([
    -6.53, 0.34, -1.79, 1.03, -2.15, 2.28, -2.37, -2.35, 0.45, 0.82, -1.27, 5.03, -3.19, 3.66,
    2.16, -3.33, -3.83,
])
# fmt: on
_DROPPED = 4.0  # the cost of leaving a loud syllable out
# The strings that were fitted on have deeper dips between words than fast speech has.
_DEEPEST_DB = 12
_MUTE_E = re.compile("(?<=[aeiou][^aeiou])e$|(?<=[^aeiou][^l])e$")


def choose_words(
    runs: Sequence[Run], syllables: Sequence[Syllable], language: str
) -> list[tuple[Run, Recognition, float]]:
    """Return the words in order, each with the log odds that it is one whole word."""
    own = own_cues(runs, syllables, language)
    if not (chain := best_chain(runs, syllables, own @ FIRST_WEIGHTS)):
        return []
    log_odds = np.c_[own, speaker_cues(runs, chain)] @ SECOND_WEIGHTS
    chain = best_chain(runs, syllables, log_odds)
    return [
        (runs[n], recognition, float(log_odds[n]))
        for n, recognition in zip(chain, _settled(runs, chain), strict=True)
    ]


def best_chain(runs: Sequence[Run], syllables: Sequence[Syllable], log_odds: Floats) -> list[int]:
    """Return the positions of the runs, none overlapping, whose log odds have the greatest sum."""
    ending: list[list[int]] = [[] for _ in syllables]
    for n, run in enumerate(runs):
        ending[run.stop - 1].append(n)
    best: list[tuple[float, list[int]]] = [(0, [])]
    for syllable, last_runs in zip(syllables, ending, strict=True):
        ways = [(best[-1][0] - _DROPPED * syllable.weight, best[-1][1])]
        for n in last_runs:
            score, chain = best[runs[n].first]
            ways.append((score + log_odds[n], [*chain, n]))
        best.append(max(ways, key=lambda way: way[0]))
    return best[-1][1]


def own_cues(runs: Sequence[Run], syllables: Sequence[Syllable], language: str) -> Floats:
    """Return a row for each run: how sure the recogniser is, and whether the word fills it."""
    dips = np.minimum([*(each.dip_db for each in syllables), np.inf], _DEEPEST_DB) / _DEEPEST_DB
    rows = []
    for run in runs:
        weights = [each.weight for each in syllables[run.first : run.stop]]
        sure, due = run.hearing.confidence, n_syllables(run.hearing.word, language) or len(weights)
        slowness = _log_length(run) - np.log(due + 1)
        rows.append(
            [
                *(1, np.log(sure + 0.01), sure, sure * due, run.hearing.goes_on),
                *(max(len(weights) - due, 0), max(due - len(weights), 0)),
                *(max(sum(weights) - due, 0), max(weights), slowness, max(slowness + 1.7, 0)),
                *(dips[run.first] + dips[run.stop], dips[run.first + 1 : run.stop].sum()),
            ]
        )
    return np.array(rows, float)


def speaker_cues(runs: Sequence[Run], chain: Sequence[int]) -> Floats:
    """Return a row for each run: how like the chain's words it sounds, and is in length."""
    profiles = np.array([run.hearing.profile for run in runs])
    unit = (profiles - profiles[chain].mean(axis=0)) / (profiles.std(axis=0) + 1e-6)
    unit /= np.linalg.norm(unit, axis=1, keepdims=True) + 1e-6
    members = np.zeros((len(chain), len(runs[0].hearing.scores)))
    for row, recognition in zip(members, _settled(runs, chain), strict=True):
        row[recognition.answer] = recognition.confidence
    first, stop = np.array([(run.first, run.stop) for run in runs]).T
    apart = (first[:, None] >= stop[chain]) | (stop[:, None] <= first[chain])
    likeness = ((unit @ unit[chain].T) * apart) @ members / (apart @ members + 0.5)
    lengths, best = np.array([*map(_log_length, runs)]), [run.hearing.best for run in runs]
    usual = (lengths[chain] @ members + np.median(lengths[chain])) / (members.sum(axis=0) + 1)
    longer = lengths - usual[best]
    own_likeness = likeness[range(len(runs)), best]
    return np.column_stack([likeness.max(axis=1), own_likeness, longer.clip(0), (-longer).clip(0)])


def n_syllables(word: str, language: str) -> int:
    """Count the groups of vowel letters, of which a figure or another script has none."""
    word = _MUTE_E.sub("", word.lower()) if language in ("en", "fr") else word.lower()
    letters = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
    return max(len(re.findall("[aeiouy]+", letters)), letters.isalpha())


def _log_length(run: Run) -> float:
    return float(np.log((run.cut.core.stop - run.cut.core.start) / RATE_HZ + 0.05))


def _settled(runs: Sequence[Run], chain: Sequence[int]) -> list[Recognition]:
    return settle([runs[n].hearing for n in chain], [False] * len(chain))
