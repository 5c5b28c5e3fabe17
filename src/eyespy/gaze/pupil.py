"""The pupil's mean course after the stimulus, and around each spoken answer.

These describe, and test nothing. A dilation that follows the stimulus and is larger in slow trials
cannot be told from one that follows the answer, so no curve is called the answer's own effect.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from eyespy.answers.intervals import mean_interval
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
    around: list[pd.DataFrame] = []
    light, n_trials = [], 0
    for trace in traces:
        if len(rows := _changes(trace, timed)):
            n_trials += rows["row"].nunique()
            light.append(rows.groupby(["condition", "time_ms"], dropna=False)["change_pct"].mean())
            around.append(_around_answers(rows, onsets).assign(participant=len(around)))
    curves, means = _summaries(around if len(around) >= FEWEST_PEOPLE else [])
    left_out = {
        Reason.NO_ONSET.value: len(trials) - len(timed) if onsets else 0,
        Reason.NO_BASELINE.value: len(timed) - n_trials,
    }
    return PupilResponse(
        curves,
        means.assign(n_trials=n_trials),
        _light_table(light),
        {reason: n for reason, n in left_out.items() if n},
    )


def _changes(trace: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Return one person's bins with their trial's columns, and pupil minus baseline in percent."""
    key = trial_key(trace, trials)
    about = trials.reindex(columns=[*key, "condition", *_ANSWERS, "agree"]).assign(row=trials.index)
    rows = trace.loc[trace["time_ms"] > -BASELINE_MS, [*key, "time_ms", "pupil"]].merge(about)
    baseline = rows[rows["time_ms"] < 0].groupby("row")["pupil"].mean()
    # A baseline this small is a half-closed lid, and would pass for a huge dilation.
    baseline = baseline[baseline > baseline.median() / 2]
    change_pct = 100 * (rows["pupil"] - rows["row"].map(baseline)) / baseline.mean()
    return rows.assign(change_pct=change_pct.astype(float)).dropna(subset="change_pct")


def _around_answers(rows: pd.DataFrame, onsets: list[str]) -> pd.DataFrame:
    """Return one person's mean for each effect and lapse."""
    curves = {}
    for column in onsets:
        lapse_ms = (((rows["time_ms"] - rows[column]) / BIN_MS).round() * BIN_MS).astype(int)
        curves[_ANSWERS[column]] = rows["change_pct"].groupby(lapse_ms).mean()
    if len(onsets) == len(_ANSWERS):
        changed, repeated = (
            rows["change_pct"].where(rows["agree"].isin([agree])).groupby(lapse_ms).mean()
            for agree in (False, True)
        )
        curves[CHANGED] = changed - repeated
    long = pd.concat(curves, names=["effect", "lapse_ms"]).rename("change_pct").reset_index()
    return long[long["lapse_ms"].between(*_SHOWN_MS)].dropna()


def _summaries(people: list[pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame]:
    of_means = ["effect", "from_ms", "to_ms", *_NUMBERS, "n_participants"]
    if not people:
        return pd.DataFrame(columns=["effect", "lapse_ms", *_NUMBERS]), pd.DataFrame(
            columns=of_means
        )
    rows = pd.concat(people).astype({"effect": pd.CategoricalDtype([*_ANSWERS.values(), CHANGED])})
    # A lapse that few people reach, near the trial's end, would make the curve jump.
    reached = rows.groupby(["effect", "lapse_ms"])["participant"].transform("size")
    rows = rows[reached >= max(FEWEST_PEOPLE, len(people) / 2)]
    window = rows[rows["lapse_ms"].between(*SUMMARISED_MS)]
    own = window.groupby(["effect", "participant"], as_index=False)["change_pct"].mean()
    curves, means = (
        mean_interval(table, by, "change_pct").rename(columns={"mean": "change_pct"})
        for table, by in ((rows, ["effect", "lapse_ms"]), (own, ["effect"]))
    )
    limits = window.groupby("effect", as_index=False)["lapse_ms"].agg(from_ms="min", to_ms="max")
    return (
        curves[["effect", "lapse_ms", *_NUMBERS]].astype({"effect": "str"}),
        means.merge(limits)[of_means].astype({"effect": "str"}),
    )


def _light_table(people: list["pd.Series[float]"]) -> pd.DataFrame:
    if not people:
        return pd.DataFrame(columns=["condition", "time_ms", "change_pct"])
    return pd.concat(people).groupby(["condition", "time_ms"], dropna=False).mean().reset_index()
