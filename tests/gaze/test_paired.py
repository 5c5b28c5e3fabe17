import dataclasses
import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage, stats

from eyespy.answers.statistics import holm
from eyespy.gaze.clusters import cluster_test
from eyespy.gaze.maps import Kernel
from eyespy.gaze.paired import compare_pair, compare_pairs, correct, pairs_table
from eyespy.study.settings.analysis import Analysis
from tests.gaze.oracle import mne_clusters, reidentified, smooth_noise

KERNEL, QUICK = Kernel((1024, 768)), Analysis(permutations=199)


def test_clusters_and_their_p_are_mnes():
    rng = np.random.default_rng(1)
    maps, first = smooth_noise(rng, 22), np.arange(22) < 13
    ours = cluster_test(maps, first, np.ones(maps.shape[1:], bool), 2000, rng)
    t, clusters, p = mne_clusters(maps, first, 2000)
    assert np.abs(ours.t) == pytest.approx(t, abs=1e-4)
    assert len(clusters) == len(ours.p) > 3
    for cells, theirs in zip(clusters, p, strict=True):
        label = ours.labels[cells][0]
        assert np.array_equal(ours.labels == label, cells)
        assert ours.p[label] == pytest.approx(theirs, abs=0.05)


def test_few_people_get_the_exact_p_of_every_grouping():
    maps, first = smooth_noise(np.random.default_rng(2), 7), np.arange(7) < 3

    def heaviest(group):
        t = stats.ttest_ind(maps[group], maps[~group]).statistic
        sides = [ndimage.label(side > stats.t.ppf(0.975, 5))[0] for side in (t, -t)]
        return max(np.bincount(s.ravel(), abs(t).ravel())[1:].max(initial=0) for s in sides)

    null = [heaviest(np.isin(range(7), chosen)) for chosen in itertools.combinations(range(7), 3)]
    found = cluster_test(maps, first, np.ones(maps.shape[1:], bool), 99, None)
    assert found.mass[0] == pytest.approx(null[0], rel=1e-4)
    assert found.p[0] == np.mean(np.array(null) >= null[0])


def test_gaze_that_depends_on_time_alone_is_no_finding_when_order_is_lopsided():
    rng = np.random.default_rng(3)
    studies = (reidentified(rng, (17, 3), time_pull=0.7) for _ in range(100))
    pairs = [compare_pair(*study, ("4", "9"), KERNEL, QUICK) for study in studies]
    assert sum(pair.significant for pair in pairs) <= 10  # 5 expected; 11 has p = 0.01


def test_a_planted_difference_is_found_in_its_place_and_direction():
    study = reidentified(np.random.default_rng(4), answer_pull=0.5, time_pull=0.3)
    (pair,) = compare_pairs(*study, KERNEL, QUICK)
    four, nine, late = (470 // 12, 430 // 12), (200 // 12, 560 // 12), (560 // 12, 600 // 12)
    assert pair.significant
    assert pair.difference[four] > 4 * abs(pair.difference[late]) < -pair.difference[nine]
    assert {pair.clusters.labels[four], pair.clusters.labels[nine]} == {0, 1}


def test_each_map_holds_the_last_second_before_its_answer():
    fixations, trials = reidentified(np.random.default_rng(5), (2, 1))
    fixations["x_px"] = np.arange(18.0)
    fixations.loc[0, "lapse_ms"] = -1000
    fixations.loc[4, "phase"] = "V2"
    fixations.loc[9:11, "lapse_ms"] = np.nan
    (pair,) = compare_pairs(fixations, trials, KERNEL, QUICK)
    assert pair.before[0]["x_px"].tolist() == [1, 2, 6, 7, 8, 15, 16, 17]
    assert pair.before[1]["x_px"].tolist() == [3, 5, 12, 13, 14]
    assert (pair.n_trials, pair.n_people) == ((2, 1), (1, 1))


@pytest.mark.parametrize("n_people", [(3, 3), (5, 1), (12, 0)])
def test_too_few_people_is_said(n_people):
    study = reidentified(np.random.default_rng(6), n_people, answer_pull=1)
    (row,) = pairs_table(compare_pairs(*study, KERNEL, QUICK)).itertuples()
    assert row.verdict.startswith("Too few people")
    assert not row.significant


def test_a_person_who_saw_the_stimulus_twice_is_one_person():
    fixations, trials = reidentified(np.random.default_rng(7), (4, 3))
    twice = [pd.concat([rows, rows.assign(trial=1)]) for rows in (fixations, trials)]
    (pair,) = compare_pairs(*twice, KERNEL, QUICK)
    assert (pair.n_trials, pair.n_people) == ((8, 6), (4, 3))


def test_smoothed_stimuli_stay_apart_and_repeated_answers_make_no_pair():
    fixations, trials = reidentified(np.random.default_rng(8), (6, 4))
    trials["smoothed"] = np.arange(10) % 3 == 0
    pairs = compare_pairs(fixations, trials, KERNEL, QUICK)
    assert [(pair.smoothed, pair.n_trials) for pair in pairs] == [(False, (4, 2)), (True, (2, 2))]
    assert compare_pairs(fixations, trials.assign(answer_2=trials["answer_1"]), KERNEL, QUICK) == []


def test_hopeless_pairs_cost_the_others_nothing():
    (pair,) = compare_pairs(*reidentified(np.random.default_rng(9)), KERNEL, QUICK)
    given = [(0.001, 0.01), (0.001, 0.04), (0.03, 0.03), (0.5, 0.5)]
    pairs = correct([dataclasses.replace(pair, smallest_p=low, p=p) for low, p in given])
    assert [p.p_corrected for p in pairs] == pytest.approx(
        [0.02, 0.04, np.nan, np.nan], nan_ok=True
    )


def test_two_pairs_that_neither_can_pass_are_not_tested():
    (pair,) = compare_pairs(*reidentified(np.random.default_rng(9)), KERNEL, QUICK)
    pairs = correct([dataclasses.replace(pair, smallest_p=0.04, p=0.04)] * 2)
    assert not any(pair.testable for pair in pairs)


def test_holm_by_hand():
    found = holm([0.04, np.nan, 0.01, 0.03])
    assert found == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)
