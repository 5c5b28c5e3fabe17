import numpy as np
import pandas as pd
import pytest

from eyespy.answers.models import long_table, models
from eyespy.answers.rates import percent_correct
from eyespy.common.schemas import conform
from eyespy.sessions.columns import ANSWERS


def simulated_answers():
    """24 people by 20 stimuli, a tenth of them missing; condition B is slower and less accurate."""
    rng = np.random.default_rng(3)
    person, item = np.indices((24, 20)).reshape(2, -1)
    harder = person % 2
    log_odds = 1 - 0.8 * harder + rng.normal(0, 0.6, 24)[person] + rng.normal(0, 1.2, 20)[item]
    time_ms = 900 + 80 * harder + rng.normal(0, 60, 24)[person] + rng.normal(0, 40, 20)[item]
    rows = pd.DataFrame(
        {
            "participant": person.astype(str),
            "stimulus": item.astype(str),
            "condition": np.where(harder, "B", "A"),
            "correct": rng.logistic(size=480) < log_odds,
            "response_ms": time_ms + rng.normal(0, 100, 480),
        }
    ).assign(task="verbal", session="1", answered_by="voice", prompt=1, status="accepted")
    return conform(rows[rng.random(480) > 0.1], ANSWERS)


def test_both_models_agree_with_lme4():
    # From lme4 1.1.31 on long_table(simulated_answers()): lmer, and glmer with nAGQ = 0.
    table = models(simulated_answers(), ["A", "B"])
    time, accuracy = table.query("outcome == 'time_ms'"), table.query("outcome == 'accuracy_1'")
    assert time["estimate"].tolist() == pytest.approx(
        [885.34, 88.791, 60.106, 31.826, 102.757], rel=0.005
    )
    assert time["se"].tolist()[:2] == pytest.approx([20.024, 26.478], rel=0.005)
    assert accuracy["estimate"].tolist() == pytest.approx(
        [1.0995, -1.1142, 0.7538, 1.1777], abs=0.005
    )
    assert accuracy["se"].tolist()[:2] == pytest.approx([0.3832, 0.3871], abs=0.005)
    assert time["df"].iloc[1] == 24 - 2


def test_a_repeated_answer_is_no_new_evidence_about_conditions():
    first = simulated_answers().assign(trial=pd.col("stimulus").astype(int))
    first["condition"] = np.where((first["trial"] + first["participant"].astype(int)) % 2, "B", "A")
    once = models(first, []).query("outcome == 'accuracy_1'")["se"].dropna().tolist()
    twice = models(pd.concat([first, first.assign(prompt=2)], ignore_index=True), [])
    for outcome in ("accuracy_1", "accuracy_2"):
        assert twice.loc[twice["outcome"] == outcome, "se"].dropna().tolist() == pytest.approx(once)


def test_the_gain_is_the_second_answers_accuracy_minus_the_firsts():
    first = simulated_answers().assign(trial=1)
    both = pd.concat([first, first.assign(prompt=2, correct=True)], ignore_index=True)
    gain = models(both, []).query("outcome == 'gain_percent'").iloc[0]
    assert gain["estimate"] == pytest.approx(100 - 100 * first["correct"].mean(), abs=1)
    assert gain["low"] > 0


def test_a_condition_named_all_is_not_counted_twice():
    answers = simulated_answers().assign(condition="all", label="1")
    assert set(percent_correct(answers)["n"]) == {len(answers)}


def test_a_condition_without_errors_keeps_a_finite_estimate():
    answers = simulated_answers()
    answers.loc[answers["condition"] == "B", "correct"] = True
    effect = models(answers, ["A", "B"]).iloc[1]
    assert effect["term"] == "condition B against A"
    assert 3 < effect["estimate"] < 15


def test_one_person_a_condition_gives_no_test_of_conditions():
    answers = simulated_answers().query("participant in ['0', '1', '2']")
    table = models(answers.assign(condition=answers["participant"]), [])
    assert table["p"].isna().all()
    assert models(answers.query("participant == '0'"), []).empty


def test_the_long_table_holds_only_settled_answers():
    answers = simulated_answers().iloc[:3].assign(status=["accepted", "doubtful", "empty"])
    assert len(long_table(answers)) == 2
