import numpy as np
import pandas as pd
import pytest

from benchmarks.areas_material import carr
from eyespy.gaze.lines import methods
from eyespy.gaze.lines.layout import find_text
from eyespy.gaze.lines.tracking import track
from eyespy.gaze.lines.vote import LEAST_AGREEMENT, assign_lines


def page(n_lines=6, widths_px=(40, 90, 60, 120, 50, 80, 100, 70)):
    right_px = np.tile(np.cumsum(widths_px), n_lines)
    top_px = 100 + 50 * np.arange(n_lines).repeat(len(widths_px))
    left_px = right_px - np.tile(widths_px, n_lines)
    return pd.DataFrame(
        {"left_px": left_px, "right_px": right_px, "top_px": top_px, "bottom_px": top_px + 50}
    )


def reading(words, seed=0):
    """A fixation on each word, with gaze that sinks by 0.9 of a line to the page's far corner."""
    x_px, y_px = (words["left_px"] + words["right_px"]) / 2, words["top_px"] + 25
    drift_px = (
        0.04 * x_px + 0.08 * (y_px - 100) + np.random.default_rng(seed).normal(0, 3, len(x_px))
    )
    fixations = pd.DataFrame({"x_px": x_px, "y_px": y_px + drift_px, "true": (y_px - 75) // 50})
    return fixations.assign(trial=1, trial_ms=250 * np.arange(len(x_px)), duration_ms=200)


@pytest.mark.parametrize("read", [np.r_[:48], np.r_[:21], np.r_[:16, 24:48], np.r_[:30, 17:48]])
def test_drift_is_undone_when_lines_are_left_unread_or_read_again(read):
    fixations = reading(page().iloc[read])
    found = assign_lines(fixations, page())
    assert found["line"].tolist() == fixations["true"].tolist()
    assert found["line_y_px"].tolist() == (75 + 50 * fixations["true"]).tolist()
    assert (assign_lines(fixations, page(), "nearest")["line"] != fixations["true"]).any()


@pytest.mark.parametrize("method", [track, methods.slice_, methods.warp])
def test_each_method_undoes_drift_by_itself(method):
    fixations, layout = reading(page()), find_text(page())
    _, x, y = layout.near(*fixations[["x_px", "y_px"]].to_numpy().T)
    assert (method(x, y, layout.text) + 1 == fixations["true"]).mean() > 0.9
    assert method(x[:1], y[:1], layout.text).tolist() == [0]


def test_text_from_right_to_left_and_a_look_away():
    fixations, words = reading(page()), page()
    fixations["x_px"] = 1000 - fixations["x_px"]
    words[["left_px", "right_px"]] = 1000 - words[["right_px", "left_px"]].to_numpy()
    fixations.loc[20, ["y_px", "true"]] = 700, 0
    assert assign_lines(fixations, words)["line"].fillna(0).tolist() == fixations["true"].tolist()


def test_gaze_that_is_no_reading_is_flagged():
    rng = np.random.default_rng(0)
    fixations = reading(page())
    assert assign_lines(fixations, page())["line_agreement"].mean() > LEAST_AGREEMENT
    fixations[["x_px", "y_px"]] = rng.uniform((0, 100), (600, 400), (48, 2))
    assert assign_lines(fixations, page())["line_agreement"].mean() < LEAST_AGREEMENT


def test_a_grid_is_a_text_only_if_it_is_read_and_one_line_is_not_corrected():
    grid = page(3, [100] * 4)
    assert find_text(grid) is None and find_text(grid, is_read=True)
    assert find_text(page().sample(frac=1, random_state=0), is_read=True) is None
    found = assign_lines(reading(page(1)), page(1))
    assert set(found["line"]) == {1} and found["line_y_px"].isna().all()


def test_the_lines_that_people_corrected_by_hand(shared_data):
    fixations, words = carr(shared_data / "paradigms/carr2022")
    kept = fixations.join(assign_lines(fixations, words)).dropna(subset="true_line")
    right = kept["line"].fillna(0) == kept["true_line"]
    assert len(kept) == 9990 and (~right).sum() <= 59
    assert right.groupby(kept["trial"]).mean().min() >= 0.95


def test_a_last_line_of_one_word_and_a_stray_look_above_shift_no_line():
    words = page(7)[:49]
    fixations = reading(words.iloc[np.r_[0, :49]])
    fixations["y_px"] = 75.0 + 50 * fixations["true"]
    fixations.loc[fixations["trial_ms"] == 0, "y_px"] = 60
    fixations.loc[48, "y_px"] -= 28
    assert assign_lines(fixations, words)["line"].tolist() == fixations["true"].tolist()
