import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.areas import eyetrackingr_result, null_rate, simulated_looks, vwpre_bins
from eyespy.common.errors import InputError
from eyespy.gaze.courses.bins import ANY_AREA, bin_looks
from eyespy.gaze.courses.clusters import compare_courses
from eyespy.gaze.courses.means import mean_courses
from eyespy.study.settings.analysis import TimeCourse
from tests.gaze.interest.test_measures import ROW
from tests.gaze.lines.test_vote import page

LEVELS = ("a", "b")


def test_eyetrackingr_s_vignette(shared_data):
    n_dropped, clusters = eyetrackingr_result(shared_data / "paradigms/word_recognition", None)
    assert n_dropped == 33
    assert clusters[["start_ms", "end_ms"]].values.tolist() == [[16100, 19300], [19400, 20800]]
    assert clusters["sum_t"].tolist() == pytest.approx([132.29900, 42.31067], abs=1e-5)
    assert clusters["p"].tolist() == pytest.approx([0, 0.007], abs=0.01)


def test_vwpre_s_bins(shared_data):
    assert vwpre_bins(shared_data / "paradigms/vwpre") == (3840, 3840)


@pytest.mark.parametrize(("denominator", "n_valid"), [("tracked", 4), ("areas", 3), ("all", 5)])
def test_counts_pool_the_areas_of_a_name_and_the_window_excludes_its_end(denominator, n_valid):
    samples = pd.DataFrame({"trial_ms": range(9, 16), "x_px": [5, 5, 12, 25, 99, np.nan, 5]})
    areas = ROW[:3].assign(area=["a", "a", "b"], right_px=[15, 20, 30])
    trials = pd.DataFrame({"trial": [1], "zero_ms": 20})
    course = TimeCourse(window_ms=(-10, -5), bin_ms=10, denominator=denominator)
    looks = bin_looks(samples.assign(trial=1, y_px=5), areas, trials, course)
    columns = ["bin_ms", "area", "n_samples", "n_valid"]
    assert looks[columns].values.tolist() == [[-10, "a", 2, n_valid], [-10, "b", 1, n_valid]]
    assert looks["empirical_logit"][0] == pytest.approx(np.log(2.5 / (n_valid - 1.5)), abs=1e-4)


def test_a_page_of_words_has_one_name():
    samples = pd.DataFrame({"trial": [1], "trial_ms": 0, "x_px": 5, "y_px": 105})
    assert bin_looks(samples, page(), samples[["trial"]])["area"].tolist() == [ANY_AREA]


@pytest.mark.parametrize("design", ["within", "between people"])
def test_without_items_the_t_is_scipy_s(design):
    looks = simulated_looks(np.random.default_rng(0), design)
    people = looks.groupby(["level", "participant", "bin_ms"])["n_samples"].mean().unstack() / 25
    first, second = people.loc["a"], people.loc["b"]
    found = compare_courses(looks, "level", LEVELS, item=None, permutations=99)
    if design == "within":
        wanted = stats.ttest_rel(first, second)
    else:
        wanted = stats.ttest_ind(first, second, equal_var=False)
    np.testing.assert_allclose(found.bins["t"], wanted.statistic)
    means = mean_courses(looks, ["level"]).query("level == 'a'")
    interval = stats.ttest_1samp(first, 0).confidence_interval()
    np.testing.assert_allclose(means[["low", "high"]].T, interval)


def test_quirks_of_items_are_no_effect_and_a_planted_one_is():
    assert null_rate("between items", 60) <= 0.1
    assert null_rate("between items", 30, item=None) >= 0.3
    looks = simulated_looks(np.random.default_rng(1), "latin square", effect=1.5)
    (cluster,) = compare_courses(looks, "level", LEVELS).clusters.query("p < 0.05").itertuples()
    assert (cluster.start_ms, cluster.end_ms) == pytest.approx((500, 1500), abs=50)


def test_two_people_are_too_few():
    looks = simulated_looks(np.random.default_rng(0), "within").query("participant < 2")
    with pytest.raises(InputError, match="Too few participants"):
        compare_courses(looks, "level", LEVELS)
