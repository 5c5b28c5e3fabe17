import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

from eyespy.common.errors import InputError
from eyespy.gaze.maps import Kernel, Points, coarse_maps, heat_map
from eyespy.gaze.measures import MEASURES, box_areas_px, measure
from eyespy.gaze.runs import label_runs, run_edges, runs_below
from tests.gaze.oracle import plain_map, plain_measures, scattered

KERNEL = Kernel((1024, 768))


def table(*rows):
    return pd.DataFrame(rows, columns=["x_px", "y_px", "duration_ms"])


@pytest.mark.parametrize("n_trials", [1, 5, 278])
def test_maps_and_measures_are_scipys(n_trials):
    fixations = scattered(np.random.default_rng(n_trials), n_trials)
    ours, plain = heat_map(fixations, KERNEL).values, plain_map(fixations, KERNEL, "duration")
    both = (ours > 0) & (plain > 0)
    assert np.abs(ours - plain)[both].max() < 3e-4
    assert ((ours > 0) != (plain > 0)).sum() < 2e-4 * both.sum()
    found = measure(fixations, KERNEL)[list(MEASURES)].to_dict()
    assert found == pytest.approx(plain_measures(fixations, KERNEL), rel=2e-4)


@pytest.mark.parametrize("n", [30, 30_000])
def test_a_coarse_map_is_scipys_at_the_centres_of_its_cells(n):
    rng, kernel = np.random.default_rng(n), Kernel((90, 60), 6, 0)
    fixations = table(*rng.uniform((0, 0, 50), (50, 60, 900), (n, 3)))
    (ours,) = coarse_maps(Points.of(fixations, kernel), np.zeros(n, np.intp), 1, kernel)
    plain = plain_map(fixations, kernel, "duration")[1::3, 1::3]
    np.testing.assert_allclose(ours, plain / plain.sum(), atol=1e-7)


@given(
    st.tuples(st.integers(6, 90), st.integers(1, 70)),
    st.sampled_from([0.25, 1, 2.5, 6]),
    st.sampled_from([0.03, 0.1075, 0.6]),
    st.sampled_from([1, 2, 9, 40, 200]),
    st.integers(0, 1000),
)
def test_measures_are_scipys_on_any_screen_up_to_its_edges(screen_px, sigma_px, cutoff, n, seed):
    rng, kernel = np.random.default_rng(seed), Kernel(screen_px, sigma_px, cutoff)
    fixations = table(*rng.uniform((0, 0, 50), (*screen_px, 900), (n, 3)))
    found = measure(fixations, kernel)[list(MEASURES)].to_dict()
    assert found == pytest.approx(plain_measures(fixations, kernel), rel=2e-3, abs=3e-4)


def test_one_fixation_gives_the_disk_that_theory_says():
    radius_px = 24 * np.sqrt(-2 * np.log(0.1075))
    found = measure(table((500.9, 300.2, 250)), KERNEL)
    assert found["count_area_px"] == pytest.approx(np.pi * radius_px**2, rel=0.003)
    assert found["count_box_px"] == (2 * int(radius_px) + 1) ** 2
    assert (found["count_peak"], found["duration_peak_ms"]) == (1, 250)


def test_a_rings_hole_is_filled():
    angle = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    ring = table(
        *zip(512 + 200 * np.cos(angle), 384 + 200 * np.sin(angle), 0 * angle + 1, strict=True)
    )
    assert heat_map(ring, KERNEL).values[384, 512] == 0
    assert measure(ring, KERNEL)["count_area_px"] == pytest.approx(np.pi * 250.5**2, rel=0.01)


def test_the_peak_is_per_trial():
    fixations = table((9, 9, 100), (9, 9, 300), (9, 9, 200)).assign(participant=["a", "a", "b"])
    assert heat_map(fixations, KERNEL, "duration").peak == pytest.approx(300)
    assert heat_map(fixations, KERNEL, "count").peak == pytest.approx(1.5)


def test_a_map_without_weight_has_no_measures():
    found = measure(table((9, 9, np.nan)), KERNEL)
    assert found.filter(like="duration").isna().all()
    assert found.filter(like="count").notna().all()
    assert not heat_map(table(), KERNEL).values.any()


def test_boxes_at_many_cutoffs_are_scipys():
    fixations, cutoffs = scattered(np.random.default_rng(3), 1), [0.05, 0.4, 0.9]
    plain = [
        plain_measures(fixations, Kernel((1024, 768), 8, c))["duration_box_px"] for c in cutoffs
    ]
    kernel = Kernel((1024, 768), 8)
    assert box_areas_px(Points.of(fixations, kernel), kernel, "duration", cutoffs).tolist() == plain


@given(arrays(bool, (9, 12), elements=st.booleans(), fill=st.nothing()))
def test_runs_are_labelled_as_scipy_labels_pixels(mask):
    mask = np.pad(mask, 1)
    starts, ends = run_edges(mask).reshape(-1, 2).T
    ours = label_runs(*runs_below(starts, ends, mask.shape[1]))
    theirs = ndimage.label(mask)[0].ravel()[starts]
    assert np.array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


@pytest.mark.parametrize("x_px", [-0.5, 1024, np.nan])
def test_a_fixation_off_the_screen_is_never_dropped_silently(x_px):
    with pytest.raises(InputError, match="1 fixations have no position on the screen"):
        heat_map(table((x_px, 5, 100), (5, 5, 100)), KERNEL)


@pytest.mark.parametrize("given", [((99999, 768),), ((800, 600), 0), ((800, 600), 24, 10.75)])
def test_impossible_kernels_are_refused(given):
    with pytest.raises(InputError, match="cannot be"):
        Kernel(*given)
