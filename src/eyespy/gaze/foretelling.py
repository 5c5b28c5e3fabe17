"""Does gaze foretell the answer? One test over all trials and stimuli.

It asks whether two people who gave the same first answer to a stimulus had looked more alike than
two who did not. The window is fixed from the stimulus's onset. One that ended at each answer would
make people look alike merely because they answered equally fast.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyespy.answers.statistics import t_limit
from eyespy.gaze.maps import Indices
from eyespy.sessions.trial_key import trial_key

EARLY_SHARE = 0.25
"""The window ends when this share of the answers has begun. Those trials are left out."""
FEWEST_STIMULI = 4
COLUMNS = ["window_ms", "n_participants", "n_stimuli", "n_trials", "gain", "low", "high", "p"]
_MOST_TOGETHER = 60
"""Larger groups of viewers are split, so that the pairs grow only as fast as the people."""
_MOST_SHUFFLES = 1999

Square = NDArray[np.float64]


@dataclass(frozen=True)
class _Group:
    """People who saw one stimulus in one condition. ``likeness`` has a mean of 0 over the pairs."""

    stimulus: int
    people: Indices
    answers: Indices
    likeness: Square


def foretelling(
    fixations: pd.DataFrame,
    trials: pd.DataFrame,
    sigma_px: float,
    permutations: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Return one row, or none if fewer than four stimuli drew both equal and different answers.

    Likeness is the cosine between two duration maps, from 0 to 1. ``gain`` is how much greater it
    is for equal answers, with a 95% interval across stimuli. ``p`` is one-sided, from shuffling
    the answers within each stimulus and condition. Only a person's first viewing counts.
    """
    answered = trials.dropna(subset=["stimulus", "answer_1", "onset_1_ms"])
    answered = answered.drop_duplicates(["participant", "stimulus"])
    window_ms = float(answered["onset_1_ms"].quantile(EARLY_SHARE))
    key = trial_key(fixations, trials)
    gaze = fixations.loc[fixations["trial_ms"].between(0, window_ms, inclusive="left")]
    gaze = gaze[[*key, "trial_ms", "x_px", "y_px", "duration_ms"]].merge(
        answered.loc[
            answered["onset_1_ms"] >= window_ms, [*key, "stimulus", "condition", "answer_1"]
        ]
    )
    gaze["duration_ms"] = gaze["duration_ms"].clip(upper=window_ms - gaze["trial_ms"])
    groups = [group for group in _without_habits(list(_groups(gaze, sigma_px))) if _tells(group)]
    stimulus = pd.factorize(np.array([group.stimulus for group in groups]))[0]
    if (n := len(set(stimulus))) < FEWEST_STIMULI:
        return pd.DataFrame(columns=COLUMNS)
    shuffles = min(permutations, _MOST_SHUFFLES)
    sums = np.array([_alike_sums(group, shuffles, rng) for group in groups])
    totals = sums.sum(axis=0)
    # Summed over the groups, this is the slope of likeness on having given the same answer.
    weights = np.bincount(stimulus, [_spread(group) for group in groups])
    own, gain = np.bincount(stimulus, sums[:, 0]), totals[0] / weights.sum()
    error = np.sqrt(n / (n - 1) * ((own - gain * weights) ** 2).sum()) / weights.sum()
    people = np.concatenate([group.people for group in groups])
    margin, p = t_limit(n - 1) * error, (totals >= totals[0] - 1e-9).mean()
    row = (
        round(window_ms),
        len(set(people)),
        n,
        len(people),
        gain,
        gain - margin,
        gain + margin,
        p,
    )
    return pd.DataFrame([row], columns=COLUMNS)


def _groups(gaze: pd.DataFrame, sigma_px: float) -> Iterator[_Group]:
    person, stimulus, answer, condition = (
        pd.factorize(gaze[name], use_na_sentinel=False)[0]
        for name in ("participant", "stimulus", "answer_1", "condition")
    )
    batch = pd.Series(person).groupby(condition).rank(method="dense").to_numpy() - 1
    places = gaze[["x_px", "y_px"]].to_numpy(float) / (2 * sigma_px)
    durations = gaze["duration_ms"].to_numpy(float)
    for rows in gaze.groupby([stimulus, condition, batch // _MOST_TOGETHER]).indices.values():
        people, first, owner = np.unique(person[rows], return_index=True, return_inverse=True)
        if len(people) < 3:
            continue
        # The product of two Gaussian maps sums to a Gaussian of their distance.
        overlap = np.exp(-((places[rows, None] - places[rows]) ** 2).sum(axis=2))
        shares = np.eye(len(people))[:, owner] * np.maximum(durations[rows], 1)
        products = shares @ overlap @ shares.T
        size = np.sqrt(np.diag(products))
        likeness = _centred(products / np.outer(size, size))
        yield _Group(int(stimulus[rows][0]), people, answer[rows][first], likeness)


def _centred(square: Square) -> Square:
    pairs = ~np.eye(len(square), dtype=bool)
    return np.where(pairs, square - square[pairs].mean(), 0)


def _without_habits(groups: list[_Group]) -> Iterator[_Group]:
    """Take out how alike two people look on other stimuli, which could go with their skill."""
    n = max((group.people.max() + 1 for group in groups), default=0)
    totals, counts = np.zeros((2, n, n))
    for group in groups:
        pairs = np.ix_(group.people, group.people)
        totals[pairs] += group.likeness
        counts[pairs] += 1
    for group in groups:
        pairs = np.ix_(group.people, group.people)
        # One stimulus more, with no habit in it, steadies a mean of few.
        habit = (totals[pairs] - group.likeness) / counts[pairs]
        yield _Group(group.stimulus, group.people, group.answers, _centred(group.likeness - habit))


def _tells(group: _Group) -> bool:
    return 1 < len(set(group.answers)) < len(group.answers)


def _spread(group: _Group) -> float:
    return float((_centred(np.equal.outer(group.answers, group.answers) * 1.0) ** 2).sum())


def _alike_sums(group: _Group, shuffles: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Sum the likeness of pairs with one answer: as given, and then for each shuffle."""
    given = np.vstack([group.answers, rng.permuted(np.tile(group.answers, (shuffles, 1)), axis=1)])
    answers, counts = np.unique(group.answers, return_counts=True)
    members = (given == answer for answer in answers[counts > 1])
    sums = [((each @ group.likeness) * each).sum(axis=1) for each in members]
    return np.asarray(np.sum(sums, axis=0))
