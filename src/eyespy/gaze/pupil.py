"""Does the pupil dilate around an answer? Curves and tests across participants."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eyespy.answers.statistics import ALPHA, holm, p_text, t_limit, t_p
from eyespy.gaze.maps import Indices
from eyespy.gaze.pupil_model import KNOT_MS, Array, Effect, PupilModel, cell_means
from eyespy.gaze.pupil_traces import SIGNALS, STEP_MS
from eyespy.sessions.reasons import Reason
from eyespy.sessions.trial_key import trial_key

BASELINE_MS = 250
TESTED_MS = (250, 1000)
FEWEST_PEOPLE = 4
CHANGED = "changed against repeated answer"
_SHOWN_MS = 2000
_KNOTS_MS = np.arange(-750, 2501, KNOT_MS)
_ANSWERS = {"onset_1_ms": "first answer", "onset_2_ms": "second answer"}


@dataclass(frozen=True)
class PupilResponse:
    """Changes are in percent of each person's mean baseline, in the tracker's area or diameter.

    ``curves`` follow each answer from 750 ms before it, ``tests`` compare their mean in a fixed
    window with nothing, and ``light`` is the plain mean after the stimulus in each condition.
    """

    curves: pd.DataFrame
    tests: pd.DataFrame
    light: pd.DataFrame
    left_out: dict[str, int]

    @property
    def verdict(self) -> str:
        if self.tests.empty:
            return (
                f"The pupil was not tested: that needs at least {FEWEST_PEOPLE} people with a "
                "baseline and timed answers to the same stimuli."
            )
        sentences = []
        for test in self.tests.itertuples():
            finding = "dilated" if test.change_pct > 0 else "constricted"
            finding = finding if test.p_corrected <= ALPHA else "showed no reliable change"
            when = f"at the {test.effect}"
            if test.effect == CHANGED:
                when = "at a changed second answer, compared with a repeated one"
            sentences.append(
                f"The pupil {finding} {when} ({test.change_pct:+.1f}%, 95% interval "
                f"{test.low:+.1f} to {test.high:+.1f}; corrected {p_text(test.p_corrected)})."
            )
        return " ".join(sentences)


def pupil_response(traces: Iterable[pd.DataFrame], trials: pd.DataFrame) -> PupilResponse:
    """Estimate the pupil's course around each spoken answer, and test it across participants.

    ``traces`` yields ``pupil_traces`` for one participant at a time. ``trials`` needs stimulus,
    condition, start_ms, end_ms, onset_1_ms, onset_2_ms and agree. See ``pupil_model``.
    """
    onsets = [name for name in _ANSWERS if trials[name].notna().any()]
    timed = trials.dropna(subset=[*onsets, "start_ms", "end_ms"]).reset_index(drop=True)
    n_trials: list[int] = []
    light, fitted = [], []
    if onsets and len(timed):
        end_ms = (timed["end_ms"] - timed["start_ms"]).median()
        time_ms = np.arange(-BASELINE_MS + STEP_MS / 2, end_ms, STEP_MS)
        effects = _effects(timed, onsets, end_ms)
        stimuli = pd.factorize(timed["stimulus"], use_na_sentinel=False)[0]
        model = PupilModel(effects, stimuli, time_ms)
        conditions, names = pd.factorize(timed["condition"], use_na_sentinel=False)
        for trace in traces:
            rows, signals, change = _with_baseline(trace, timed, time_ms)
            if len(rows):
                codes, condition = np.unique(conditions[rows], return_inverse=True)
                model.add(rows, condition, signals)
                n_trials.append(len(rows))
                means = cell_means(change[..., None], np.isfinite(change), condition)[..., 0]
                light.append(pd.DataFrame(np.where(means, means, np.nan), names[codes], time_ms))
        if len(n_trials) >= FEWEST_PEOPLE:
            for effect, course in zip(effects, model.courses(), strict=True):
                # Later knots rest on the few trials that were answered early.
                shown = effect.knots_ms <= min(_SHOWN_MS, end_ms - np.median(effect.onset_ms))
                fitted.append((effect.name, effect.knots_ms[shown], course[:, shown]))
    curves, tests = _summaries(fitted)
    left_out = {
        Reason.NO_ONSET.value: len(trials) - len(timed),
        Reason.NO_BASELINE.value: len(timed) - sum(n_trials) if onsets else 0,
    }
    return PupilResponse(
        curves,
        tests.assign(n_participants=len(n_trials), n_trials=sum(n_trials)),
        _light_table(light),
        {reason: n for reason, n in left_out.items() if n},
    )


def _effects(trials: pd.DataFrame, onsets: list[str], end_ms: float) -> list[Effect]:
    effects = []
    for column in onsets:
        onset_ms = trials[column].to_numpy(float)
        after_baseline = _KNOTS_MS + np.median(onset_ms) > -BASELINE_MS
        knots_ms = _KNOTS_MS[after_baseline & (_KNOTS_MS + onset_ms.min() < end_ms + KNOT_MS)]
        effects.append(Effect(_ANSWERS[column], knots_ms, onset_ms, np.ones(len(trials))))
    changed = 1 - trials["agree"].astype("Float64").astype(float)
    people = [trials["participant"][changed == value].nunique() for value in (0, 1)]
    if len(onsets) == 2 and min(people) >= FEWEST_PEOPLE:
        weight = (changed - changed.mean()).fillna(0).to_numpy()
        effects.append(Effect(CHANGED, knots_ms, onset_ms, weight))
    return effects


def _with_baseline(
    trace: pd.DataFrame, trials: pd.DataFrame, time_ms: Array
) -> tuple[Indices, Array, Array]:
    """Return the trials that have a baseline, their signals, and pupil minus baseline, in %."""
    key = trial_key(trace, trials)
    row = pd.MultiIndex.from_frame(trials[key]).get_indexer(pd.MultiIndex.from_frame(trace[key]))
    column = np.round((trace["time_ms"].to_numpy() - time_ms[0]) / STEP_MS).astype(int)
    inside = (row >= 0) & (column >= 0) & (column < len(time_ms))
    rows, row = np.unique(row[inside], return_inverse=True)
    signals = np.full((len(rows), len(time_ms), len(SIGNALS)), np.nan)
    signals[row, column[inside]] = trace[list(SIGNALS)].to_numpy()[inside]
    baseline = pd.DataFrame(signals[:, time_ms < 0, 0]).mean(axis=1)
    # A baseline this small is a half-closed lid, and would pass for a huge dilation.
    baseline = baseline[baseline > baseline.median() / 2]
    signals, percent = signals[baseline.index], 100 / np.float64(baseline.mean())
    signals[..., 0] *= percent
    return rows[baseline.index], signals, signals[..., 0] - baseline.to_numpy()[:, None] * percent


def _summaries(fitted: list[tuple[str, Indices, Array]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return curves and tests, with errors from the jackknife of participants."""
    curves, tests = [], []
    for name, knots_ms, course in fitted:
        tested = (knots_ms >= TESTED_MS[0]) & (knots_ms <= TESTED_MS[1])
        if not tested.any() or np.isnan(course[:, tested]).any():
            continue
        value, *without_each = np.column_stack([course, course[:, tested].mean(axis=1)])
        freedom = len(without_each) - 1
        error = np.sqrt(freedom * np.var(without_each, axis=0))
        margin = t_limit(freedom) * error
        *at_knots, in_window = np.column_stack([value, value - margin, value + margin])
        curves += [(name, at, *numbers) for at, numbers in zip(knots_ms, at_knots, strict=True)]
        p = float(t_p(value[-1] / error[-1], freedom)) if error[-1] else 1.0
        tests.append((name, *knots_ms[tested][[0, -1]], *in_window, p))
    numbers = ["change_pct", "low", "high"]
    table = pd.DataFrame(tests, columns=["effect", "from_ms", "to_ms", *numbers, "p"])
    table["p_corrected"] = holm(table["p"])
    return pd.DataFrame(curves, columns=["effect", "lapse_ms", *numbers]), table


def _light_table(people: list[pd.DataFrame]) -> pd.DataFrame:
    if not people:
        return pd.DataFrame(columns=["condition", "time_ms", "change_pct"])
    wide = pd.concat(people).rename_axis(index="condition", columns="time_ms")
    return wide.groupby("condition").mean().stack().rename("change_pct").reset_index()
