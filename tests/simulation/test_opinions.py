import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyespy.simulation import opinions
from eyespy.simulation.opinions import NUMERALS, opinion_of
from eyespy.simulation.responses import keyed, spoken
from eyespy.simulation.voices import Voice
from eyespy.study.timeline import Timeline, Window

PUBLISHED = pd.read_csv(opinions.PUBLISHED, dtype=str)
VOICE = Voice(lambda _: [np.zeros(500, np.float32)], np.zeros(1))


def asking(windows_ms, timeout_ms):
    listen = [Window(opens_ms=opens_ms, closes_ms=closes_ms) for opens_ms, closes_ms in windows_ms]
    return Timeline(listen=listen, timeout_ms=timeout_ms)


def digit(name, label, viewing="unsmoothed"):
    return opinion_of(name, label, "irregular", viewing, NUMERALS)


def test_draws_have_the_published_rates_and_changes_of_mind():
    # Khoury (2011): digit 4370 is a 9 for 70% and a 4 for 30%, and 37% of trials have both.
    opinion, rng = digit("test-4370", "9"), np.random.default_rng(0)
    draws = np.array([opinion.draw(rng) for _ in range(5000)])

    assert (draws == "9").mean(axis=0) == pytest.approx([0.7, 0.7], abs=0.02)
    assert (draws[:, 0] != draws[:, 1]).mean() == pytest.approx(0.37, abs=0.02)


@pytest.mark.parametrize(
    ("viewing", "percent"), [("manual", 79.7), ("unsmoothed", 73.5), ("smoothed", 67.4)]
)
def test_the_54_digits_together_have_the_published_accuracy(viewing, percent):
    right = []
    for row in PUBLISHED.itertuples():
        opinion = digit(row.stimulus, row.label, viewing)
        assert opinion.joint.min() >= 0
        assert opinion.joint.sum() == pytest.approx(1)
        np.testing.assert_allclose(opinion.joint, opinion.joint.T)
        right.append(opinion.joint[int(row.label)].sum() * (1 - opinion.silence))

    assert 100 * np.mean(right) == pytest.approx(percent, abs=0.3)


@pytest.mark.parametrize("viewing", ["unsmoothed", "smoothed"])
def test_published_pairs_change_at_their_rates_and_all_others_less_often(viewing):
    listed, unlisted = [], []
    for row in PUBLISHED.fillna("").to_dict("records"):
        joint = digit(row["stimulus"], row["label"], viewing).joint
        if change := row[f"{viewing}_change"]:
            listed.append(200 * joint[int(change[0]), int(change[2])])
            assert listed[-1] == pytest.approx(float(change[4:]), abs=0.5)
        else:
            unlisted.append(200 * np.triu(joint, 1).max())

    assert max(unlisted) < min(listed)


def test_the_shipped_figures_are_the_sources(shared_data):
    source = pd.read_csv(shared_data / "digits" / "irregular_digits.csv", dtype=str)

    assert list(PUBLISHED["stimulus"]) == list("test-" + source["thesis_no"])
    for viewing in ("manual", "unsmoothed", "smoothed"):
        assert list(PUBLISHED[viewing]) == list(source[f"{viewing}_responses"])


@given(st.text(min_size=1), st.lists(st.text(min_size=1), min_size=1, unique=True), st.booleans())
def test_any_study_gets_its_own_words_and_mostly_the_right_one(name, answers, labelled):
    opinion = opinion_of(name, answers[-1] if labelled else None, None, "unsmoothed", answers)

    assert opinion.answers == tuple(answers)
    assert opinion.joint.sum() == pytest.approx(1)
    assert not labelled or opinion.joint[-1].sum() > 0.7


def test_a_published_digit_with_other_answers_is_any_stimulus():
    opinion = opinion_of("test-4370", "odd", "regular", "manual", ["odd", "even"])

    assert opinion.joint[0].sum() > 0.98


def test_answers_take_the_published_time_and_are_sometimes_late_or_absent():
    opinion, rng = digit("test-1394", "5"), np.random.default_rng(1)
    verbal = asking([(0, 1500), (4500, 5500)], 7000)
    trials = [spoken(opinion, verbal, VOICE, 1000, 1, rng) for _ in range(2000)]
    onsets_ms = np.array([[answer.onset_ms for answer in trial] for trial in trials], float)
    silent = np.isnan(onsets_ms).mean(axis=0)

    assert silent.mean() == pytest.approx(0.17, abs=0.02)
    assert silent[0] > 4 * silent[1]
    assert 900 < np.nanmedian(onsets_ms[:, 0]) < 1200
    assert 0.01 < (onsets_ms[:, 1] > 5500).mean() < 0.1


@given(st.integers(700, 3000), st.integers(200, 600), st.integers(0, 99))
def test_with_other_timing_each_word_lies_between_its_beep_and_the_next(beep_ms, open_ms, seed):
    windows_ms = ((0, open_ms), (beep_ms, beep_ms + open_ms))
    verbal = asking(windows_ms, beep_ms + 700)
    opinion, rng = digit("test-1183", "6"), np.random.default_rng(seed)
    first, second = (r.onset_ms for r in spoken(opinion, verbal, VOICE, 1000, 1, rng))

    assert 0 < first < first + 500 < beep_ms < second < second + 500 < beep_ms + 700


def test_a_key_that_would_come_after_the_time_out_is_no_answer():
    opinion, rng = digit("test-1183", "6", "manual"), np.random.default_rng(0)

    assert keyed(opinion, 10_000, 1, rng).answer == "6"
    assert keyed(opinion, 1000, 10, rng).answer is None
