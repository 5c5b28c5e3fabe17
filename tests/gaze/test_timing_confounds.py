"""A slower answer is no difference in gaze. At a rate of 5%, each limit is passed once in 100."""

import numpy as np
import pandas as pd
import pytest

from eyespy.gaze.foretelling import foretelling
from tests.gaze.timed import answered, paired_p, pooled, sweep_p


def test_paired_maps_ignore_which_order_is_slower():
    assert sum(paired_p(seed) <= 0.05 for seed in range(30)) <= 4
    assert paired_p(0, answer_pull=0.5) <= 0.05


def test_the_pooled_test_ignores_slow_answers_and_habits():
    assert sum(pooled(seed)["p"] <= 0.05 for seed in range(30)) <= 4
    found = pooled(0, answer_pull=0.4)
    assert found["p"] <= 0.01 and 0 < found["low"] < found["gain"] < found["high"]


def test_the_sweep_ignores_the_number_of_fixations():
    assert sum(sweep_p(seed) <= 0.05 for seed in range(10)) <= 2
    assert sweep_p(0, lingering=3, n_people=12) <= 0.05


def test_the_gain_in_likeness_by_hand():
    # Four people see three pairings of themselves twice. Partners give one answer and look at
    # spots 2 sigma apart: a cosine of exp(-1). The other two look far away: a cosine of 0.
    partner = np.tile([[0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0]], (2, 1)).T.ravel()
    trials = answered(np.random.default_rng(0), 4, 6, partner == 1).assign(onset_1_ms=800)
    nth = trials.groupby(["stimulus", "answer_1"]).cumcount()
    gaze = trials.assign(trial_ms=300, duration_ms=200, x_px=100 + 800 * partner, y_px=48 * nth)
    late = gaze.assign(trial_ms=800, x_px=500)
    found = foretelling(pd.concat([gaze, late]), trials, 24, 999, np.random.default_rng(0)).iloc[0]
    # A pair's likeness sums to 0 over the six stimuli, so taking out the other five adds a sixth.
    assert found["gain"] == pytest.approx(np.exp(-1) * 7 / 6)
    assert found[["window_ms", "n_participants", "n_stimuli", "n_trials"]].tolist() == [
        800,
        4,
        6,
        24,
    ]
    assert found["p"] < 0.01
