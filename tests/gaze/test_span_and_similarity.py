import numpy as np
import pandas as pd
import pytest
from scipy import stats

from eyespy.gaze import span
from eyespy.gaze.maps import Kernel
from eyespy.gaze.similarity import cc, nss, reliability_table
from eyespy.report.gaze_charts import span_figure, sweep_figure
from eyespy.report.style import figure_bytes
from eyespy.sessions.trial_key import trial_key
from tests.gaze.oracle import plain_density, scattered

KERNEL = Kernel((1024, 768))


def test_spans_by_hand():
    # A lone fixation lights 101 x 101 px. The brief one is under the duration map's cut-off.
    fixations = pd.DataFrame(
        {"participant": ["A", "A", "B"], "x_px": [300, 600, 300], "duration_ms": [1000, 50, 200]}
    ).assign(task="verbal", trial=1, y_px=400)
    trials = fixations[trial_key(fixations)].drop_duplicates()
    trials = trials.assign(stimulus="s", stimulus_type="regular", condition="U", smoothed=False)
    trials["stimulus_box_px"] = 202 * 101
    measures = [span.trial_measures(rows, KERNEL) for rows in (fixations, fixations[:1])]
    spans = span.trial_spans(trials, *measures)
    assert spans["count_span"].tolist() == [401 / 202, 0.5]
    assert spans["span_ratio"].tolist() == [101 / 401, 1]
    assert spans["bv1_count_span"].tolist() == pytest.approx([0.5, np.nan], nan_ok=True)
    table = span.span_table(spans)
    ratio = table.set_index("measure").loc["span_ratio"]
    assert ratio["mean"] == pytest.approx((101 / 401 + 1) / 2)
    assert ratio["high"] == pytest.approx(
        stats.ttest_1samp([101 / 401, 1], 0).confidence_interval()[1]
    )
    assert b"regular" in figure_bytes(span_figure(table), "svg")


def test_the_sweep_correlates_as_scipy_does():
    rng = np.random.default_rng(0)
    fixations = scattered(rng, 12).groupby("stimulus").head(span.SWEEP_FIXATIONS)
    trials = fixations[[*trial_key(fixations), "stimulus"]].drop_duplicates()
    right = rng.random((2, 12)) < 0.6
    trials = trials.assign(correct_1=right[0], correct_2=pd.array([*right[1, 1:], None], "boolean"))
    rates = (right[0] + np.append(right[1, 1:], right[0, -1]).astype(int)) / 2
    table = span.sweep_table(span.trial_sweep(fixations, KERNEL), trials)
    measures = span.trial_measures(fixations, Kernel((1024, 768), cutoff=0.4))
    ratios = (measures["duration_box_px"] / measures["count_box_px"]).to_numpy(float)
    theirs = stats.pearsonr(ratios, rates)
    ours = table.set_index("cutoff").loc[0.4, ["r", "p", "low", "high"]].tolist()
    assert ours == pytest.approx([*theirs, *theirs.confidence_interval()])
    assert b"identification" in figure_bytes(sweep_figure(table, 0.1075), "svg")


def test_no_fixations_give_empty_tables():
    nothing = scattered(np.random.default_rng(0), 1)[:0]
    assert span.trial_measures(nothing, KERNEL).empty
    assert span.trial_sweep(nothing, KERNEL).empty
    assert reliability_table(nothing, KERNEL, np.random.default_rng(0)).empty


def test_cc_and_nss_follow_their_definitions():
    rng = np.random.default_rng(1)
    first, second = scattered(rng, 2), scattered(rng, 3)
    maps = [plain_density(rows, KERNEL, "duration") for rows in (first, second)]
    plain = np.corrcoef(maps[0].ravel(), maps[1].ravel())[0, 1]
    assert cc(first, second, KERNEL) == pytest.approx(plain, abs=0.002)
    looked = stats.zscore(maps[0], axis=None)[
        second["y_px"].astype(int), second["x_px"].astype(int)
    ]
    assert nss(first, second, KERNEL) == pytest.approx(looked.mean(), abs=0.001)


def test_two_peoples_reliability_is_their_similarity():
    rng = np.random.default_rng(2)
    people = [scattered(rng, 1, 60).assign(participant=code) for code in "AB"]
    alone = people[0].assign(stimulus="seen once")
    both, single = reliability_table(pd.concat([*people, alone]), KERNEL, rng).itertuples()
    r = cc(*people, KERNEL)
    assert (both.split_half_cc, both.reliability) == pytest.approx((r, 2 * r / (1 + r)))
    mutual = (nss(*people, KERNEL) + nss(*people[::-1], KERNEL)) / 2
    assert both.nss == pytest.approx(mutual, rel=0.03)
    assert np.isnan(single.reliability)


@pytest.mark.parametrize("n", [7, 410])
def test_reliability_of_few_and_many_people_follows_its_definition(n):
    kernel, rng = Kernel((40, 30), 2), np.random.default_rng(n)  # a cell is a pixel
    x_px, y_px = rng.integers(10, 30, n), rng.integers(10, 20, n)
    looks = pd.DataFrame({"participant": range(n), "stimulus": "a", "x_px": x_px, "y_px": y_px})
    maps = np.array([plain_density(looks[k : k + 1], kernel, "count") for k in range(n)])
    halves = np.random.default_rng(0).permuted(np.tile(np.arange(n) % 2 == 1, (200, 1)), axis=1)
    r = [np.corrcoef(maps[h].sum(0).ravel(), maps[~h].sum(0).ravel())[0, 1] for h in halves]
    others = stats.zscore((maps.sum(0) - maps).reshape(n, -1), axis=1)

    found = reliability_table(looks, kernel, np.random.default_rng(0)).iloc[0]

    assert found["split_half_cc"] == pytest.approx(np.mean(r), abs=1e-6)
    assert found["nss"] == pytest.approx(others[range(n), 40 * y_px + x_px].mean(), abs=1e-5)
