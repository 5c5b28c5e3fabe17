"""Small tables whose rates, intervals and tests can be worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from eyespy.answers.compare import compare
from eyespy.answers.confusions import reidentified
from eyespy.answers.intervals import percent_interval
from eyespy.answers.rates import first_answers, stimulus_rates
from eyespy.answers.statistics import holm
from eyespy.common.schemas import conform
from eyespy.sessions.columns import ANSWERS


def answers(**columns):
    """Rows of answers.csv: unless ``columns`` say otherwise, accepted first answers to a 4."""
    usual = {"participant": "P01", "task": "verbal", "block": "test", "stimulus": "s", "label": "4"}
    usual |= {"condition": "A", "prompt": 1, "answer": "4", "status": "accepted"}
    usual |= {"session": "1", "answered_by": "voice"}
    rows = pd.DataFrame(usual | columns)
    rows["trial"] = rows.get("trial", rows.index + 1)
    correct = (rows["answer"] == rows["label"]).astype("boolean")
    return conform(rows.assign(correct=correct.mask(rows["status"] == "doubtful")), ANSWERS)


@pytest.fixture(scope="module")
def three_conditions():
    """Return the model of a balanced design, and its contrasts by the analysis of variance.

    With five people a condition and the same stimuli for all, a contrast's error is that of the
    people's means, pooled within conditions, on 15 - 3 degrees of freedom.
    """
    rng = np.random.default_rng(3)
    person, stimulus = np.indices((15, 8)).reshape(2, -1)
    time_ms = 800 + np.array([0, 150, 70])[person // 5] + rng.normal(0, 30, len(person))
    time_ms += rng.normal(0, 60, 15)[person] + rng.normal(0, 50, 8)[stimulus]
    rows = answers(
        participant=person.astype(str),
        stimulus=stimulus.astype(str),
        condition=np.array(["A", "B", "C"])[person // 5],
        response_ms=time_ms,
    )
    table = compare(
        rows, "response_ms", ["condition"], pairs={"condition": [("B", "A"), ("C", "A")]}
    ).set_index("term")
    means = time_ms.reshape(3, 5, 8).mean(axis=2)
    differences = means[1:].mean(axis=1) - means[0].mean()
    error = np.sqrt(means.var(axis=1, ddof=1).mean() * 2 / 5)
    return table.loc[["condition B against A", "condition C against A"]], differences, error


def test_a_contrasts_p_is_students_two_sided(three_conditions):
    found, differences, error = three_conditions
    assert found["df"].tolist() == [7, 7]  # eight stimuli bound it, not fifteen people
    assert found["se"].to_numpy() == pytest.approx(error, rel=0.002)
    expected = 2 * stats.t.sf(np.abs(differences) / error, 7)
    assert found["p"].to_numpy() == pytest.approx(expected, rel=0.02)


def test_a_contrasts_interval_is_students_at_95_percent(three_conditions):
    found, differences, error = three_conditions
    margin = 2.365 * error  # from a table of t, at 7 degrees of freedom
    assert found["low"].to_numpy() == pytest.approx(differences - margin, abs=0.3)
    assert found["high"].to_numpy() == pytest.approx(differences + margin, abs=0.3)


def test_two_contrasts_are_corrected_for_being_two(three_conditions):
    found = three_conditions[0].sort_values("p")
    smaller, larger = found["p"]
    assert 2 * smaller < larger
    assert found["p_corrected"].tolist() == pytest.approx([2 * smaller, larger])


def test_holms_correction_keeps_the_order_of_the_p_values():
    # In order: 4 x 0.01; 3 x 0.03; 2 x 0.04, which may not fall below the one before; 0.5.
    corrected = holm([0.04, np.nan, 0.01, 0.5, 0.03])
    assert corrected == pytest.approx([0.09, np.nan, 0.04, 0.5, 0.09], nan_ok=True)
    assert holm([0.6, 0.7]).tolist() == [1, 1]


@pytest.mark.parametrize("n_right", [0, 13, 20])
def test_with_one_answer_a_person_a_rates_interval_is_clopper_and_pearsons(n_right):
    rows = pd.DataFrame({"all": 0, "participant": range(20), "right": np.arange(20) < n_right})
    found = percent_interval(rows, ["all"], "right").iloc[0]
    # A variance on 19 degrees of freedom makes mixed answers worth 19, not 20.
    n = 20 if n_right in (0, 20) else 19
    hits = n * n_right / 20
    low = stats.beta.ppf(0.025, hits, n - hits + 1) if n_right else 0
    high = stats.beta.ppf(0.975, hits + 1, n - hits) if n_right < 20 else 1
    assert [found["low"], found["high"]] == pytest.approx([100 * low, 100 * high])


def test_doubtful_answers_are_all_wrong_at_worst_and_all_right_at_best():
    rows = answers(answer=list("44499"), status=["accepted"] * 2 + ["doubtful"] + ["accepted"] * 2)
    found = stimulus_rates(rows).iloc[0]
    assert found[["worst_percent", "percent", "best_percent"]].tolist() == [40, 50, 60]


def test_only_trials_with_both_answers_of_the_pair_count_as_reidentified():
    said = ["49", "94", "44", "99", "47"]
    rows = answers(
        participant=np.repeat(list("abcde"), 2),
        trial=1,
        prompt=[1, 2] * 5,
        answer=list("".join(said)),
    )
    found = reidentified(rows).iloc[0]
    assert found[["a", "b", "n_changed", "n", "percent"]].tolist() == ["4", "9", 2, 5, 40]


def test_a_balanced_designs_sds_are_those_of_the_analysis_of_variance():
    rng = np.random.default_rng(1)
    time_ms = rng.normal(800, 90, (5, 1)) + rng.normal(0, 90, 4) + rng.normal(0, 30, (5, 4))
    person, stimulus = np.indices((5, 4)).reshape(2, -1).astype(str)
    rows = answers(participant=person, stimulus=stimulus, response_ms=time_ms.ravel())
    found = compare(rows, "response_ms", []).set_index("term")["estimate"]
    people, stimuli = time_ms.mean(axis=1), time_ms.mean(axis=0)
    residual = ((time_ms - people[:, None] - stimuli + time_ms.mean()) ** 2).sum() / (4 * 3)
    variances = [people.var(ddof=1) - residual / 4, stimuli.var(ddof=1) - residual / 5, residual]
    sds = found[["SD of participants", "SD of stimuli", "SD of residuals"]]
    assert sds.to_numpy() == pytest.approx(np.sqrt(variances), rel=0.003)


def test_the_interval_of_two_peoples_time_stops_at_zero():
    rows = answers(participant=["P01", "P02"], response_ms=[600, 800], stimulus_type="regular")
    found = first_answers(rows).iloc[0]
    # The standard error is 100 ms, and Student's t with one degree of freedom is 12.706.
    assert (found["time_low_ms"], found["time_high_ms"]) == (0, pytest.approx(1970.6, abs=0.1))
