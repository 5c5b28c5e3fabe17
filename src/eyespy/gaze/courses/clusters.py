"""The cluster-mass test between two time courses (Maris and Oostenveld 2007), items included.

The usual test shuffles participants, so it takes a quirk of the chosen items for an effect. Here
each bin's t also bears the variance between items, and so does each shuffle.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from eyespy.answers.statistics import ALPHA, t_limit
from eyespy.common.errors import InputError
from eyespy.common.runs import true_runs
from eyespy.gaze.interest.hits import Indices, Numbers, numbers, require_columns

FEWEST_PEOPLE = 3
_TINY = 1e-12


@dataclass(frozen=True)
class CourseTest:
    """``bins`` has bin_ms, difference and t. ``clusters`` has start_ms, end_ms, sum_t and p."""

    bins: pd.DataFrame
    clusters: pd.DataFrame
    n_participants: int
    paired: bool
    least_p: float
    """The smallest p that shuffling so few people can give."""


def compare_courses(
    table: pd.DataFrame,
    factor: str,
    levels: tuple[str, str],
    outcome: str = "n_samples",
    out_of: str | None = "n_valid",
    participant: str = "participant",
    item: str | None = "stimulus",
    permutations: int = 5000,
    seed: int = 0,
) -> CourseTest:
    """Test where the first of two ``levels`` of ``factor`` differs from the second, over bin_ms.

    A person's value in a bin is the sum of ``outcome`` over the sum of ``out_of``, or its mean
    without that. The test is paired if most people have both levels. Neighbouring bins whose t has
    a two-sided p under 0.05 form a cluster, whose p is the share of shuffles with one as heavy.
    With ``item=None`` it is eyetrackingR's test. It shows that the courses differ, not when.
    """
    named = [factor, participant, "bin_ms", outcome, *filter(None, (out_of, item))]
    require_columns(table, "time courses", *named)
    level = pd.Index(levels).get_indexer(pd.Index(table[factor]))
    total, weight = numbers(table, outcome), numbers(table, out_of or "", float(not out_of))
    used = (level >= 0) & (weight > 0) & np.isfinite(total)
    table, level, total, weight = table[used], level[used], total[used], weight[used]
    person, people = pd.factorize(table[participant])
    bins_ms, column = np.unique(numbers(table, "bin_ms"), return_inverse=True)
    shape = (2, len(people), len(bins_ms))
    weights = _sums((level, person, column), weight, shape)
    means = _divide(_sums((level, person, column), total, shape), weights)
    has = weights > 0
    paired = bool(2 * has.any(axis=2).all(axis=0).sum() >= len(people))
    # Each person counts in one comparison only: paired, or else in the group with more data.
    has &= has.all(axis=0) if paired else _larger_level(weights)
    n_people = int(has.any(axis=(0, 2)).sum())
    if n_people < FEWEST_PEOPLE or has.any(axis=2).sum(axis=1).min() < 2:
        raise InputError(
            f"Too few participants have {factor} {levels[0]} and {levels[1]} to compare them: "
            f"the test needs {FEWEST_PEOPLE}, and two at each level."
        )
    rng = np.random.default_rng(seed)
    difference, variance, df, null = (_paired if paired else _apart)(means, has, permutations, rng)
    t = _divide(difference, np.sqrt(variance))
    if item and table[item].notna().all():
        cell = level, person, column
        share = _divide(has[cell] * weight, weights[cell] * has.sum(axis=1)[level, column])
        pull = (1 - 2 * level) * share * (total / weight - means[cell])
        items = _Items(pull, level, person, pd.factorize(table[item])[0], column, shape)
        t, null = items.widen(difference, variance, df, null, rng)
    limit = np.where(df >= 1, special.stdtrit(df.clip(1), 1 - ALPHA / 2), np.inf)
    step_ms = np.diff(bins_ms).min() if len(bins_ms) > 1 else 0
    clusters = _clusters(t, null, limit, ((bins_ms - bins_ms[0]) / (step_ms or 1)).round())
    edges_ms = bins_ms[0] + step_ms * clusters[:, :2]
    return CourseTest(
        pd.DataFrame({"bin_ms": bins_ms, "difference": difference, "t": t}),
        pd.DataFrame(
            np.hstack([edges_ms, clusters[:, 2:]]), None, ["start_ms", "end_ms", "sum_t", "p"]
        ),
        n_people,
        paired,
        2 / (2**n_people if paired else math.comb(n_people, int(has[0].any(axis=1).sum()))),
    )


def _sums(at: tuple[Indices, ...], values: Numbers, shape: tuple[int, ...]) -> Numbers:
    flat = np.bincount(np.ravel_multi_index(at, shape), values, int(np.prod(shape)))
    return np.asarray(flat, float).reshape(shape)


def _divide(above: np.ndarray, below: np.ndarray) -> Numbers:
    """Zero, where there is nothing to divide by."""
    return np.asarray(above / np.where(below > _TINY**2, below, np.inf), float)


def _larger_level(weights: Numbers) -> np.ndarray:
    return np.asarray(np.arange(2)[:, None] == weights.sum(axis=2).argmax(axis=0))[:, :, None]


def _paired(
    means: Numbers, has: np.ndarray, permutations: int, rng: np.random.Generator
) -> tuple[Numbers, Numbers, Numbers, Numbers]:
    """Return each bin's difference, its variance and degrees of freedom, and the shuffles' t."""
    each, n = (means[0] - means[1]) * has[0], has[0].sum(axis=0).astype(float)
    signs = np.vstack([np.ones(len(each)), rng.choice([-1.0, 1.0], (permutations, len(each)))])
    difference = _divide(signs @ each, n)
    variance = _divide((each**2).sum(axis=0) - n * difference**2, n * (n - 1)).clip(_TINY)
    return difference[0], variance[0], n - 1, (difference / np.sqrt(variance))[1:]


def _apart(
    means: Numbers, has: np.ndarray, permutations: int, rng: np.random.Generator
) -> tuple[Numbers, Numbers, Numbers, Numbers]:
    """The same for two groups of people, with Welch's t."""
    each, present, first = (means * has).sum(axis=0), has.any(axis=0), has[0].any(axis=1)
    groupings = np.vstack([first, rng.permuted(np.tile(first, (permutations, 1)), axis=1)])
    groups = np.array([groupings, ~groupings], float)
    n = groups @ present
    mean = _divide(groups @ each, n)
    variance = _divide(groups @ each**2 - n * mean**2, n * (n - 1)).sum(axis=0).clip(_TINY)
    difference = (mean[0] - mean[1]) * (n > 1).all(axis=0)
    df = n[:, 0].sum(axis=0) - 2
    return difference[0], variance[0], df, (difference / np.sqrt(variance))[1:]


class _Items:
    """What items add to a difference's variance, beyond the noise that people's share holds.

    ``pull`` is how far each row moves the difference, given its person's mean at that level.
    """

    def __init__(
        self,
        pull: Numbers,
        level: Indices,
        person: Indices,
        item: Indices,
        column: Indices,
        shape: tuple[int, int, int],
    ) -> None:
        n_items, n_bins = int(item.max()) + 1, shape[2]
        # One entry for each person and item that met, whatever the number of their trials.
        pairs, pair = np.unique(person * n_items + item, return_inverse=True)
        of_person, of_item = np.divmod(pairs, n_items)
        pulls = _sums((level, pair, column), pull, (2, len(pairs), n_bins))
        met = _sums((level, pair, column), np.ones(len(pull)), pulls.shape) > 0

        def by(owner: Indices, values: np.ndarray) -> Numbers:
            at = np.broadcast_arrays(*np.ix_(np.arange(2), owner, np.arange(n_bins)))
            flat = tuple(each.ravel() for each in at)
            return _sums(flat, values.ravel(), (2, owner.max() + 1, n_bins))

        # Deviations from a mean of m values are too small by the root of (m - 1) / m.
        m = by(of_person, met)[:, of_person]
        pulls *= np.sqrt(_divide(m, m - 1))
        of_items, q = by(of_item, pulls), by(of_item, met)[:, of_item]
        scatter = (pulls - met * _divide(of_items[:, of_item], q)) * np.sqrt(_divide(q, q - 1))
        noise = np.where(q > 1, scatter, pulls).sum(axis=0)
        self.variance = (of_items.sum(axis=0) ** 2).sum(axis=0)
        self.extra = (self.variance - (noise**2).sum(axis=0)).clip(0)
        # The shapes that the items' courses take, each weighted by what noise does not explain.
        _, sizes, shapes = np.linalg.svd(of_items.sum(axis=0), full_matrices=False)
        self.shapes = (
            shapes * np.sqrt((sizes**2 - ((noise @ shapes.T) ** 2).sum(axis=0)).clip(0))[:, None]
        )
        self.df = (by(of_item, met).sum(axis=0) > 0).sum(axis=0) - 1.0

    def widen(
        self,
        difference: Numbers,
        variance: Numbers,
        df: Numbers,
        null: Numbers,
        rng: np.random.Generator,
    ) -> tuple[Numbers, Numbers]:
        """Return t and the shuffles' t with the items' variance, on the scale of ``df``."""
        extra = self.extra
        whole, df = variance + extra, df.clip(1)
        # Satterthwaite's degrees of freedom, and then the t with the same p and people's own.
        unsure = variance**2 / df + (extra > 0) * _divide(self.variance**2, self.df)
        tail = special.stdtr(whole**2 / unsure, -abs(difference) / np.sqrt(whole))
        t = -np.sign(difference) * special.stdtrit(df, tail.clip(_TINY))
        draws = rng.standard_normal((len(null), len(self.shapes))) @ self.shapes
        draws = _divide(draws, np.sqrt((self.shapes**2).sum(axis=0)))
        draws *= special.stdtrit(df, 1 - ALPHA / 2) / t_limit(np.inf)
        return t, np.sqrt(variance / whole) * null + np.sqrt(extra / whole) * draws


def _clusters(t: Numbers, null: Numbers, limit: Numbers, place: Numbers) -> Numbers:
    """Return each cluster's first place, the place after its last, its sum of t, and its p."""
    strong = np.zeros((len(null) + 1, int(place[-1]) + 1))  # a bin without data ends a cluster
    every = np.vstack([t, null])
    strong[:, place.astype(int)] = every * (abs(every) > limit)
    heaviest, found = np.zeros(len(strong)), []
    for sign in (1, -1):
        mass = (sign * strong).clip(0).cumsum(axis=1)
        before = np.maximum.accumulate(mass * (sign * strong <= 0), axis=1)
        heaviest = np.maximum(heaviest, (mass - before).max(axis=1))
        found += [(a, b, strong[0, a:b].sum()) for a, b in true_runs(sign * strong[0] > 0)]
    rows = [(*each, (heaviest >= abs(each[2]) * (1 - 1e-9)).mean()) for each in sorted(found)]
    return np.array(rows, float).reshape(-1, 4)
