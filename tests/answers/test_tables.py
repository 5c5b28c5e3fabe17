"""Each table of answers against one small case, worked by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from eyespy.answers import confusions, rates
from eyespy.answers.intervals import mean_interval, percent_interval
from eyespy.common.schemas import conform
from eyespy.sessions.columns import ANSWERS

STIMULI = {"x": ("4", "irregular"), "y": ("4", "irregular"), "r": ("1", "regular")}
# First, second and keyed answers. '-' is empty, and '?' is a doubtful guess of the right answer.
SAID = {
    ("A", "U"): {"x": "494", "y": "444", "r": "111"},
    ("B", "U"): {"x": "949", "y": "-44", "r": "111"},
    ("C", "U"): {"x": "99-", "y": "-74", "r": "?11"},
    ("D", "S"): {"x": "474", "y": "994", "r": "111"},
}


@pytest.fixture
def answers():
    rows = []
    for person, ((participant, condition), said) in enumerate(SAID.items(), 1):
        for trial, (stimulus, three) in enumerate(said.items(), 1):
            label, kind = STIMULI[stimulus]
            for (task, prompt), word in zip(
                [("verbal", 1), ("verbal", 2), ("manual", 1)], three, strict=True
            ):
                rows.append(
                    dict(participant=participant, task=task, trial=trial, prompt=prompt)  # noqa: C408
                    | {"session": "1", "answered_by": "key" if task == "manual" else "voice"}
                    | {"stimulus": stimulus, "label": label, "stimulus_type": kind}
                    | {"condition": condition, "smoothed": condition == "S"}
                    | {"answer": {"-": None, "?": label}.get(word, word)}
                    | {"status": {"-": "empty", "?": "doubtful"}.get(word, "accepted")}
                    | {"correct": None if word == "?" else word == label}
                    | {"response_ms": None if word in "-?" else 100 * person + trial}
                )
    rows.append(rows[0] | {"answer": "0", "correct": False, "excluded": "practice trial"})
    return conform(pd.DataFrame(rows), ANSWERS)


def row(table, **wanted):
    (found,) = table[(table[list(wanted)] == pd.Series(wanted)).all(axis=1)].to_dict("records")
    return found


def test_percent_correct_counts_empty_as_wrong_and_doubtful_as_neither(answers):
    table = rates.percent_correct(answers)
    irregular = table.query("condition == 'U' and stimulus_type == 'irregular'")
    percents = dict(zip(irregular["answers"], irregular["percent"], strict=True))
    assert percents == pytest.approx({"first": 200 / 6, "second": 50, "both": 500 / 12})
    regular = row(table, condition="U", stimulus_type="regular", answers="first")
    assert (regular["n"], regular["n_doubtful"], regular["percent"]) == (2, 1, 100)
    assert (regular["worst_percent"], regular["best_percent"]) == pytest.approx((200 / 3, 100))
    assert row(table, condition="all", stimulus_type="all", answers="both")["n_correct"] == 13


def test_first_answers_leave_out_empty_ones(answers):
    table = rates.first_answers(answers)
    spoken = row(table, condition="U", stimulus_type="irregular")
    assert (spoken["percent"], spoken["time_ms"]) == (50, (101 + 102 + 201 + 301) / 4)
    assert row(table, condition="manual", stimulus_type="irregular")["percent"] == pytest.approx(
        600 / 7
    )


def test_manual_against_spoken(answers):
    table = rates.manual_against_spoken(answers).query("stimulus_type == 'irregular'")
    second = row(table, group="unsmoothed", answers="second")
    assert (second["percent"], second["same_as_keyed_percent"]) == (50, 40)
    assert row(table, group="smoothed", answers="first")["percent"] == 50
    assert row(table, group="manual", answers="keyed")["n"] == 7


def test_distributions_count_empty_answers(answers):
    table = confusions.distributions(answers).query("group == 'unsmoothed' and stimulus == 'y'")
    assert list(zip(table["answer"], table["n"], strict=True)) == [("4", 3), ("()", 2), ("7", 1)]
    assert row(rates.stimulus_rates(answers), group="unsmoothed", stimulus="y")["percent"] == 50


def test_identifiability_ignores_empty_answers_and_regular_stimuli(answers):
    table = confusions.identifiability(answers).query("group == 'unsmoothed'")
    assert table["stimulus"].tolist() == ["x", "y"]
    assert table["percent"].tolist() == pytest.approx([100 / 3, 75])
    assert table["wrong_answer"].tolist() == ["9", "7"]
    assert table["least_of_label"].tolist() == [True, False]


def test_confusion_pairs(answers):
    pair = row(confusions.confusion_pairs(answers), group="unsmoothed")
    found = [pair[name] for name in ("label", "answer", "percent", "stimulus", "stimulus_percent")]
    assert found == ["4", "9", 40, "x", 100]


def test_most_confusing_ignores_right_and_single_answers_and_counts_empty_ones(answers):
    found = row(confusions.most_confusing(answers), group="unsmoothed", stimulus="y")
    assert (found["n_answers"], found["answers"]) == (1, "(): 33%")


def test_reidentified_pairs_are_unordered(answers):
    table = confusions.reidentified(answers)
    assert table[["group", "stimulus", "a", "b", "n_changed", "n"]].to_numpy().tolist() == [
        ["smoothed", "x", "4", "7", 1, 1],
        ["unsmoothed", "x", "4", "9", 2, 3],
    ]


@pytest.mark.parametrize(
    "kept", ["task == 'manual'", "prompt == 1", "status == 'doubtful'", "trial < 0"]
)
def test_every_table_copes_with_a_study_that_lacks_some_answers(answers, kept):
    some = answers.query(kept, engine="python")
    for make in (
        *(rates.percent_correct, rates.first_answers, rates.manual_against_spoken),
        *(rates.stimulus_rates, confusions.distributions, confusions.identifiability),
        *(confusions.confusion_pairs, confusions.most_confusing, confusions.reidentified),
    ):
        assert list(make(some).columns) == list(make(answers).columns)


def test_with_equal_counts_the_interval_is_students_on_the_participants_means():
    values = np.random.default_rng(1).normal(size=(6, 5))
    rows = pd.DataFrame({"participant": np.repeat(range(6), 5), "g": 0, "v": values.ravel()})
    found = mean_interval(rows, ["g"], "v").iloc[0]
    expected = stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
    assert (found["low"], found["high"]) == pytest.approx(tuple(expected))


def test_rate_intervals_cover_the_truth_when_people_differ_widely():
    rng = np.random.default_rng(2)
    right = rng.random((400, 10, 40)) < rng.beta(6, 2, (400, 10, 1))
    study, participant, _ = np.indices(right.shape).reshape(3, -1)
    rows = pd.DataFrame({"study": study, "participant": participant, "right": right.ravel()})
    table = percent_interval(rows, ["study"], "right")
    assert 0.92 < ((table["low"] < 75) & (table["high"] > 75)).mean() < 0.99


def test_a_synonym_is_no_confusion(answers):
    right = answers.assign(label="sofa|couch", answer="couch", correct=True, status="accepted")
    assert confusions.confusion_pairs(right).empty and confusions.most_confusing(right).empty
