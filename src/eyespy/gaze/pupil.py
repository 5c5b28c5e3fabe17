"""The pupil's mean course after the stimulus, and around each spoken answer.

These describe, and test nothing. A dilation that follows the stimulus and is larger in slow trials
cannot be told from one that follows the answer, so no curve is called the answer's own effect.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eyespy.answers.intervals import mean_interval
from eyespy.gaze.interest.hits import Indices, Numbers, numbers
from eyespy.sessions.reasons import Reason
from eyespy.sessions.trial_key import trial_key

BASELINE_MS = 250
BIN_MS = 250
SUMMARISED_MS = (250, 1000)
FEWEST_PEOPLE = 4
CHANGED = "changed against repeated answer"
_SHOWN_MS = (-750, 2000)
_ANSWERS = {"onset_1_ms": "first answer", "onset_2_ms": "second answer"}
_NUMBERS = ["change_pct", "low", "high"]


@dataclass(frozen=True)
class PupilResponse:
    """Changes are in percent of each person's mean baseline, in the tracker's area or diameter.

    ``curves`` are the means around each answer, ``tests`` their mean in a fixed window, and
    ``light`` the mean after the stimulus in each condition. Intervals are across participants.
    """

    curves: pd.DataFrame
    tests: pd.DataFrame
    light: pd.DataFrame
    left_out: dict[str, int]

    @property
    def verdict(self) -> str:
        rows = self.tests[self.tests["effect"] != CHANGED]
        if rows.empty:
            return f"The pupil's course needs {FEWEST_PEOPLE} people with baselines and answers."
        return " ".join(
            f"From {row.from_ms:,} to {row.to_ms:,} ms after the {row.effect}, the pupil differed "
            f"from its baseline by {row.change_pct:+.1f}% (95% interval {row.low:+.1f} to "
            f"{row.high:+.1f}; {row.n_participants} participants)."
            for row in rows.itertuples()
        )


def pupil_response(traces: Iterable[pd.DataFrame], trials: pd.DataFrame) -> PupilResponse:
    """Average the pupil's change from its baseline, first within each person and then over them.

    ``traces`` yields ``pupil_traces`` for one participant at a time. ``trials`` needs condition,
    onset_1_ms, onset_2_ms and agree.
    """
    onsets = [name for name in _ANSWERS if trials[name].notna().any()]
    timed = trials.dropna(subset=onsets).reset_index(drop=True) if onsets else trials[:0]
    timed = timed.reindex(columns=[*trial_key(timed), "condition", *_ANSWERS, "agree"])
    condition, conditions = pd.factorize(timed["condition"], sort=True, use_na_sentinel=False)
    onsets_ms = {name: numbers(timed, name) for name in onsets}
    agree, people = numbers(timed, "agree"), timed.groupby("participant").indices
    around: list[tuple[int, str, int, float]] = []
    light: list[pd.Series[float]] = []
    n_trials = 0
    for trace in filter(len, traces):
        own = people.get(trace["participant"].iloc[0], [])
        row, time_ms, change_pct = _changes(trace, timed.iloc[own])
        if len(row):
            n_trials += len(np.unique(row))
            found = _around_answers(
                {name: time_ms - ms[row] for name, ms in onsets_ms.items()}, change_pct, agree[row]
            )
            around += [(len(light), *each) for each in found]
            light.append(pd.Series(change_pct).groupby([condition[row], time_ms]).mean())
    curves, means = _summaries(around if len(light) >= FEWEST_PEOPLE else [], len(light))
    left_out = {
        Reason.NO_ONSET.value: len(trials) - len(timed) if onsets else 0,
        Reason.NO_BASELINE.value: len(timed) - n_trials,
    }
    return PupilResponse(
        curves,
        means.assign(n_trials=n_trials),
        _light_table(light, conditions),
        {reason: n for reason, n in left_out.items() if n},
    )


def _changes(trace: pd.DataFrame, trials: pd.DataFrame) -> tuple[Indices, Numbers, Numbers]:
    """Return one person's bins: their trial's row, their time, and the change in percent."""
    key = trial_key(trace, trials)
    rows = trace[[*key, "time_ms", "pupil"]].merge(trials[key].assign(row=trials.index))
    row, time_ms, pupil = rows["row"].to_numpy(), rows["time_ms"].to_numpy(), numbers(rows, "pupil")
    early = (time_ms > -BASELINE_MS) & (time_ms < 0)
    baseline = pd.Series(pupil[early]).groupby(row[early]).mean()
    # A baseline this small is a half-closed lid, and would pass for a huge dilation.
    baseline = baseline[baseline > baseline.median() / 2]
    change_pct = 100 * (pupil - baseline.reindex(row).to_numpy()) / baseline.mean()
    known = (time_ms > -BASELINE_MS) & ~np.isnan(change_pct)
    return row[known], time_ms[known], change_pct[known]


def _around_answers(
    lapses_ms: Mapping[str, Numbers], change_pct: Numbers, agree: Numbers
) -> Iterator[tuple[str, int, float]]:
    """Yield one person's mean for each effect and lapse."""
    shown_ms = np.arange(_SHOWN_MS[0], _SHOWN_MS[1] + 1, BIN_MS)

    def means(lapse_ms: Numbers, chosen: np.ndarray | bool = True) -> Numbers:
        within = (shown_ms[:, None] == (lapse_ms / BIN_MS).round() * BIN_MS) & chosen
        counts = within.sum(axis=1)
        return np.asarray(within @ change_pct / np.where(counts, counts, np.nan))

    curves = {_ANSWERS[name]: means(lapse_ms) for name, lapse_ms in lapses_ms.items()}
    if len(curves) == len(_ANSWERS):
        second_ms = lapses_ms["onset_2_ms"]
        curves[CHANGED] = means(second_ms, agree == 0) - means(second_ms, agree == 1)
    for effect, curve in curves.items():
        for at in np.flatnonzero(~np.isnan(curve)):
            yield effect, int(shown_ms[at]), curve[at]


def _summaries(
    around: list[tuple[int, str, int, float]], n_people: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    of_curves = ["effect", "lapse_ms", *_NUMBERS]
    of_means = ["effect", "from_ms", "to_ms", *_NUMBERS, "n_participants"]
    if not around:
        return pd.DataFrame(columns=of_curves), pd.DataFrame(columns=of_means)
    rows = pd.DataFrame(around, columns=["participant", "effect", "lapse_ms", "change_pct"])
    rows = rows.astype({"effect": pd.CategoricalDtype([*_ANSWERS.values(), CHANGED])})
    # A lapse that few people reach, near the trial's end, would make the curve jump.
    reached = rows.groupby(["effect", "lapse_ms"])["participant"].transform("size")
    rows = rows[reached >= max(FEWEST_PEOPLE, n_people / 2)]
    window = rows[rows["lapse_ms"].between(*SUMMARISED_MS)]
    own = window.groupby(["effect", "participant"], as_index=False)["change_pct"].mean()
    curves, means = (
        mean_interval(table, by, "change_pct").rename(columns={"mean": "change_pct"})
        for table, by in ((rows, ["effect", "lapse_ms"]), (own, ["effect"]))
    )
    limits = window.groupby("effect", as_index=False)["lapse_ms"].agg(from_ms="min", to_ms="max")
    return (
        curves[of_curves].astype({"effect": "str"}),
        means.merge(limits)[of_means].astype({"effect": "str"}),
    )


def _light_table(people: list["pd.Series[float]"], conditions: pd.Index) -> pd.DataFrame:
    if not people:
        return pd.DataFrame(columns=["condition", "time_ms", "change_pct"])
    means = pd.concat(people).groupby(level=[0, 1]).mean().rename_axis(["condition", "time_ms"])
    table = means.reset_index(name="change_pct")
    return table.assign(condition=conditions.take(table["condition"]))
