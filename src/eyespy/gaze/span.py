"""Gaze span: how much of a stimulus a trial's heat map covers, and what that says of difficulty."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from eyespy.answers.intervals import amount_interval
from eyespy.answers.statistics import holm, t_limit, t_p
from eyespy.gaze.maps import Kernel, Points, split_by
from eyespy.gaze.measures import MEASURES, box_areas_px, measure_groups
from eyespy.sessions.trial_key import trial_key

SWEEP_CUTOFFS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
SWEEP_FIXATIONS = 8
_SPANS = ("count_span", "duration_span", "span_ratio")
_ABOUT_TRIAL = ("stimulus", "stimulus_type", "condition", "smoothed", "stimulus_box_px")


def trial_measures(fixations: pd.DataFrame, kernel: Kernel) -> pd.DataFrame:
    """Return n_fixations and the six measures of each trial that has a fixation."""
    trials, groups = _trials(fixations, kernel)
    return trials.join(measure_groups(groups, kernel)[["n_fixations", *MEASURES]])


def trial_sweep(
    fixations: pd.DataFrame, kernel: Kernel, cutoffs: Sequence[float] = SWEEP_CUTOFFS
) -> pd.DataFrame:
    """Return each trial's span_ratio at each cutoff, and at the kernel's own.

    The ratio depends on the number of fixations, and hard stimuli draw fewer or more. So every
    trial gives the same number, evenly spaced, and one with fewer has no rows.
    """
    cutoffs = sorted({*cutoffs, kernel.cutoff})
    trials, groups = _trials(fixations, kernel)
    trials = trials.loc[[len(points) >= SWEEP_FIXATIONS for points in groups]]
    groups = [
        points[np.linspace(0, len(points) - 1, SWEEP_FIXATIONS).round().astype(np.intp)]
        for points in groups
        if len(points) >= SWEEP_FIXATIONS
    ]
    ratios = [
        box_areas_px(points, kernel, "duration", cutoffs)
        / box_areas_px(points, kernel, "count", cutoffs)
        for points in groups
    ]
    rows = trials.loc[trials.index.repeat(len(cutoffs))].reset_index(drop=True)
    return rows.assign(cutoff=np.tile(cutoffs, len(trials)), span_ratio=np.ravel(ratios))


def _trials(fixations: pd.DataFrame, kernel: Kernel) -> tuple[pd.DataFrame, list[Points]]:
    points = Points.of(fixations, kernel)
    rows = split_by(points.trial, points.n_trials)
    trials = fixations[trial_key(fixations)].iloc[[own[0] for own in rows]].reset_index(drop=True)
    return trials, [points[own] for own in rows]


def trial_spans(
    trials: pd.DataFrame, measures: pd.DataFrame, early: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Return each trial's box areas as shares of its stimulus_box_px, and their ratio.

    ``measures`` and ``early`` come from ``trial_measures``, on all fixations and on those of
    phase bV1. The spans of ``early`` get the prefix bv1_.
    """
    key = trial_key(trials, measures)
    spans = trials.reindex(columns=[*key, *_ABOUT_TRIAL]).merge(measures, on=key)
    stimulus_px = spans["stimulus_box_px"].astype(float).replace(0, np.nan)
    for prefix, source in (("", measures), ("bv1_", early)):
        if source is not None:
            boxes = spans[key].merge(source, on=key, how="left")
            count, duration = (boxes[f"{by}_box_px"].astype(float) for by in ("count", "duration"))
            spans[f"{prefix}count_span"] = count / stimulus_px
            spans[f"{prefix}duration_span"] = duration / stimulus_px
            spans[f"{prefix}span_ratio"] = duration / count
    return spans


def span_table(
    spans: pd.DataFrame, by: Sequence[str] = ("task", "condition", "stimulus_type")
) -> pd.DataFrame:
    """Return each span's mean over trials, with a 95% interval clustered by participant."""
    names = [name for name in spans if name.endswith(_SPANS)]
    long = spans.melt([*dict.fromkeys([*by, "participant"])], names, "measure", "span")
    return amount_interval(long, [*by, "measure"], "span").rename(columns={"n": "n_trials"})


def sweep_table(sweep: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Correlate, at each cut-off, the stimuli's span ratio with their identification rate.

    The ratio is a geometric mean over trials. The rate pools both spoken answers, and an empty one
    is wrong. Pearson's r has Fisher's 95% interval; p_corrected allows for the number of cut-offs.
    """
    answers = trials.melt("stimulus", ["correct_1", "correct_2"], value_name="right")
    rates = answers["right"].astype("Float64").astype(float).groupby(answers["stimulus"]).mean()
    key = trial_key(sweep, trials)
    joined = sweep.merge(trials[[*key, "stimulus"]], on=key)
    # Near the peak a box can be a few pixels, and one such ratio would swamp a plain mean.
    logs = np.log(joined["span_ratio"]).groupby([joined["cutoff"], joined["stimulus"]]).mean()
    means = np.exp(logs).reset_index("cutoff")
    rows = []
    for cutoff, stimuli in means.assign(rate=rates).dropna().groupby("cutoff"):
        n, ratios = len(stimuli), stimuli["span_ratio"]
        if n < 4 or ratios.nunique() < 2 or stimuli["rate"].nunique() < 2:
            continue
        r = np.clip(ratios.corr(stimuli["rate"]), -1 + 1e-12, 1 - 1e-12)
        low, high = np.tanh(np.arctanh(r) + np.array([-1, 1]) * t_limit(np.inf) / math.sqrt(n - 3))
        p = float(t_p(r * math.sqrt((n - 2) / (1 - r**2)), n - 2))
        rows.append((cutoff, n, np.exp(np.log(ratios).mean()), r, low, high, p))
    names = ["cutoff", "n_stimuli", "span_ratio", "r", "low", "high", "p"]
    table = pd.DataFrame(rows, columns=names)
    return table.assign(p_corrected=holm(table["p"]))
