import numpy as np
import pandas as pd
import pytest

from eyespy.answers.compare import compare
from eyespy.answers.models import answer_outcomes, long_table, with_times
from eyespy.answers.rates import percent_correct
from eyespy.sessions.trial_key import TRIAL
from tests.answers.designs import as_answers, latin_square, slow_errors, slow_tail, time_effect


def timed(answers, opens_ms=0):
    return with_times(answers, answers[[*TRIAL, "prompt"]].assign(opens_ms=opens_ms), 150)


def test_times_are_of_right_answers_late_or_not_but_never_anticipations():
    answers = as_answers(latin_square(0)[:6].assign(y=[700, 2600, 249, 250, 700, 700]))
    answers.loc[4, "correct"], answers.loc[5, "status"] = False, "doubtful"
    rows = timed(answers, opens_ms=100)
    assert rows["time_ms"].fillna(-1).tolist() == [600, 2500, -1, 150, -1, -1]
    assert rows["untimed"].dropna().str[:9].tolist() == ["too early", "not a rig", "doubtful "]
    assert len(long_table(rows)) == 5


def test_slow_errors_do_not_pass_for_an_effect_on_speed():
    # With the errors left in, the estimate is 50 ms.
    assert abs(np.mean([time_effect(slow_errors(seed))["estimate"] for seed in range(8)])) < 12


def test_an_effect_in_the_tail_is_estimated_whole():
    found = np.mean([time_effect(slow_tail(seed))["estimate"] for seed in range(12)])
    assert found == pytest.approx(150, abs=15)


def test_two_answers_are_modelled_apart_and_the_gain_is_their_difference():
    first = slow_errors(0)
    both = pd.concat([first, first.assign(prompt=2, correct=True)], ignore_index=True)
    outcomes = {each.name: each for each in answer_outcomes(long_table(timed(both)))}
    assert list(outcomes) == ["accuracy_1", "accuracy_2", "gain_percent", "time_ms"]
    assert {len(each.rows) for each in outcomes.values()} == {len(first)}
    gain = compare(outcomes["gain_percent"].rows, "gain_percent", []).iloc[0]
    assert gain["estimate"] == pytest.approx(100 - 100 * first["correct"].mean())


def test_a_condition_named_all_is_not_counted_twice():
    answers = slow_errors(0).assign(condition="all", label="1")
    assert set(percent_correct(answers)["n"]) == {len(answers)}
