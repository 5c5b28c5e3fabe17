"""Gaze before one answer against gaze before another, in trials where people gave both.

Pooled maps confound the answer with time: if most people say 4 first, "4 against 9" is early
against late gaze. So each person gives one map, first answer minus second, and the test compares
the people who said 4 first with those who said 9 first. Time cancels between them,
because the test takes everybody's gaze from the same two stretches after the stimulus's onset.
"""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eyespy.answers.statistics import ALPHA, holm, p_text
from eyespy.gaze.clusters import Clusters, cluster_test, smallest_p
from eyespy.gaze.maps import CUTOFF, Floats, Kernel, Points, coarse_maps
from eyespy.gaze.similarity import cc
from eyespy.sessions.trial_key import trial_key
from eyespy.study.settings.analysis import Analysis


@dataclass(frozen=True)
class Pair:
    """One stimulus and two answers, a and b. Counts are of (a then b, b then a).

    ``before`` holds the fixations before a and before b. ``difference`` is a minus b on the
    kernel's coarse grid, as shares of gaze, with both orders weighing the same. ``n_people``
    counts those in the test, who had a fixation before both answers. ``p_corrected`` is NaN
    where too few people took part for any outcome to be significant.
    """

    stimulus: str
    smoothed: bool
    condition: str
    answers: tuple[str, str]
    n_trials: tuple[int, int]
    n_people: tuple[int, int]
    before: tuple[pd.DataFrame, pd.DataFrame]
    before_ms: float
    kernel: Kernel
    cc: float
    difference: Floats
    clusters: Clusters | None
    smallest_p: float
    p: float
    p_corrected: float

    @property
    def testable(self) -> bool:
        return not math.isnan(self.p_corrected)

    @property
    def significant(self) -> bool:
        return self.p_corrected <= ALPHA

    @property
    def verdict(self) -> str:
        (a, b), (a_first, b_first) = self.answers, self.n_people
        people = f'{a_first} of {a_first + b_first} people said "{a}" first'
        if not a_first or not b_first:
            return (
                f"Too few people to test: of those with gaze before both answers, {people}. "
                "Without both orders, the answer cannot be told from early against late gaze."
            )
        if self.smallest_p > ALPHA:
            return f"Too few people to reach significance: {people}."
        if not self.testable:
            return (
                f"Too few people to reach significance: {people}, so p cannot fall below "
                f"{self.smallest_p:.2g}, which the correction for the stimuli tested would undo."
            )
        finding = "Gaze differed" if self.significant else "No reliable difference"
        return (
            f'{finding} between the answers "{a}" and "{b}" (corrected {p_text(self.p_corrected)}; '
            f"{people})."
        )


def compare_pairs(
    fixations: pd.DataFrame,
    trials: pd.DataFrame,
    kernel: Kernel,
    analysis: Analysis,
    limit: int = 20,
) -> list[Pair]:
    """Compare the commonest pair of differing answers for the most re-identified stimuli.

    Smoothed and unsmoothed conditions stay apart. A pair needs two trials, and the choice is blind
    to gaze and to the order of answers, so it does not bias the tests.
    """
    changed = trials.dropna(subset=["answer_1", "answer_2"])
    first, second = changed["answer_1"], changed["answer_2"]
    changed = changed.assign(
        a=first.where(first < second, second),
        b=first.where(first > second, second),
        smoothed=changed["smoothed"].fillna(False),
    )[first != second]
    groups = changed.groupby(["stimulus", "smoothed", "a", "b"])
    counts = groups.size().sort_values(ascending=False, kind="stable").rename("n").reset_index()
    chosen = counts[counts["n"] > 1].drop_duplicates(["stimulus", "smoothed"]).head(limit)
    key = trial_key(trials, fixations)
    fixations = fixations.merge(changed[key])
    return correct(
        [
            compare_pair(fixations, groups.get_group(pair), pair[2:], kernel, analysis)
            for pair in chosen.drop(columns="n").itertuples(index=False, name=None)
        ]
    )


def compare_pair(
    fixations: pd.DataFrame,
    trials: pd.DataFrame,
    answers: tuple[str, str],
    kernel: Kernel,
    analysis: Analysis,
) -> Pair:
    """Compare two answers in ``trials`` of one stimulus, as if no other were tested.

    Somebody who saw the stimulus again is one person in the test, with the trials that have the
    same order of answers as their first.
    """
    a, b = answers
    about = trials.iloc[0]
    a_first = trials["answer_1"].eq(a) & trials["answer_2"].eq(b)
    b_first = trials["answer_1"].eq(b) & trials["answer_2"].eq(a)
    key = trial_key(trials, fixations)
    orders = trials[key].assign(a_first=a_first)[a_first | b_first].sort_values(key)
    columns = ["trial_ms", "phase", "lapse_ms", "x_px", "y_px", "duration_ms"]
    gaze = orders.merge(fixations.filter([*key, *columns]), on=key)
    near = _before_own_answers(gaze, analysis.before_answer_ms)
    early = near["phase"] == "bV1"
    before = near[early == near["a_first"]], near[early != near["a_first"]]

    gaze = _in_common_windows(gaze, analysis.before_answer_ms) if "trial_ms" in gaze else near
    gaze = gaze[gaze["a_first"] == gaze.groupby("participant")["a_first"].transform("first")]
    gaze = gaze[gaze.groupby("participant")["phase"].transform("nunique") == 2]
    person, people = pd.factorize(gaze["participant"])
    order = gaze.groupby(person)["a_first"].first().to_numpy(bool)
    owner = 2 * person + (gaze["phase"] == "bV2").to_numpy(bool)
    maps = coarse_maps(Points.of(gaze, kernel), owner, 2 * len(people), kernel)
    change = maps[::2] - maps[1::2]
    a_minus_b = [side.mean(axis=0) for side in (change[order], -change[~order]) if len(side)]

    n_people = int(order.sum()), int((~order).sum())
    lowest, clusters, p = smallest_p(*n_people, analysis.permutations), None, math.nan
    if lowest < 1:
        both = maps[::2] + maps[1::2]
        lookers = (both >= CUTOFF * both.max(axis=(1, 2), keepdims=True)).sum(axis=0)
        mask = lookers >= max(2, 0.1 * len(people))
        rng = np.random.default_rng(analysis.seed)
        clusters = cluster_test(change, order, mask, analysis.permutations, rng)
        p = float(clusters.p.min(initial=1))
    return Pair(
        stimulus=about["stimulus"],
        smoothed=bool(about["smoothed"]),
        condition=trials["condition"].mode(dropna=False).iloc[0],
        answers=(a, b),
        n_trials=(int(a_first.sum()), int(b_first.sum())),
        n_people=n_people,
        before=before,
        before_ms=analysis.before_answer_ms,
        kernel=kernel,
        cc=cc(*before, kernel),
        difference=np.mean(a_minus_b or [change.sum(axis=0)], axis=0),
        clusters=clusters,
        smallest_p=lowest,
        p=p,
        p_corrected=p if lowest <= ALPHA else math.nan,
    )


def _before_own_answers(gaze: pd.DataFrame, window_ms: float) -> pd.DataFrame:
    return gaze[(gaze["lapse_ms"] > -window_ms) & gaze["phase"].isin(["bV1", "bV2"])]


def _in_common_windows(gaze: pd.DataFrame, window_ms: float) -> pd.DataFrame:
    """Keep the gaze of two windows, named by phase, that end at the faster order's median answer.

    Windows that ended at each person's own answer would differ wherever one order is slower.
    """
    windows, opened_ms = [], 0.0
    for phase in ("bV1", "bV2"):
        own = gaze[gaze["phase"] == phase].drop_duplicates(trial_key(gaze))
        end_ms = (own["trial_ms"] - own["lapse_ms"]).groupby(own["a_first"]).median().min()
        inside = gaze["trial_ms"].between(max(end_ms - window_ms, opened_ms), end_ms, "left")
        windows.append(gaze[inside].assign(phase=phase))
        opened_ms = end_ms
    return pd.concat(windows).sort_index()


def correct(pairs: Sequence[Pair]) -> list[Pair]:
    """Correct p across the pairs, by Holm's method.

    Pairs with too few people to survive the correction are set aside first, by their counts alone
    (Tarone 1990), so that they cost the others no power.
    """
    lowest = np.array([pair.smallest_p for pair in pairs])
    bar = next(ALPHA / k for k in itertools.count(1) if (lowest <= ALPHA / k).sum() <= k)
    corrected = holm(np.where(lowest <= bar, [pair.p for pair in pairs], np.nan))
    return [
        dataclasses.replace(pair, p_corrected=float(p))
        for pair, p in zip(pairs, corrected, strict=True)
    ]


def pairs_table(pairs: Sequence[Pair]) -> pd.DataFrame:
    """Return one row a pair."""
    names = ["stimulus", "smoothed", "a", "b", "n_a_first", "n_b_first", "n_tested_a_first"]
    names += ["n_tested_b_first", "n_fixations_a", "n_fixations_b", "cc", "smallest_p", "p"]
    names += ["p_corrected", "significant", "verdict"]
    rows = [
        (
            *(pair.stimulus, pair.smoothed, *pair.answers, *pair.n_trials, *pair.n_people),
            *(*map(len, pair.before), pair.cc, pair.smallest_p, pair.p, pair.p_corrected),
            *(pair.significant, pair.verdict),
        )
        for pair in pairs
    ]
    return pd.DataFrame(rows, columns=names)
