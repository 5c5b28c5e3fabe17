"""Area measures, against Data Viewer's own report and a plain loop over its rules."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.areas_material import data_viewer
from eyespy.common.errors import InputError
from eyespy.exchange.export.dataviewer import AREA_NAMES
from eyespy.gaze.interest.hits import assign_areas
from eyespy.gaze.interest.measures import area_measures, area_transitions
from eyespy.gaze.lines.vote import assign_lines

ROW = pd.DataFrame({"left_px": [0, 10, 20, 30, 40], "top_px": 0, "bottom_px": 10})
ROW["right_px"] = ROW["left_px"] + 10


def looks(ids, trial=1):
    """The nth fixation lasts 100 + n ms and lies 3 px into its area. Area 0 is outside."""
    n = np.arange(len(ids))
    x_px = 10 * np.array(ids, int) - 7
    columns = {"trial": trial, "trial_ms": 200 * n, "duration_ms": 100 + n, "x_px": x_px, "y_px": 5}
    return pd.DataFrame(columns)


def by_the_rules(ids, area):
    if area not in ids:
        return {"n_fixations": 0, "dwell_ms": 0, "n_runs": 0, "skipped": True, "dwell_share": 0}
    own, first = [n for n, each in enumerate(ids) if each == area], ids.index(area)
    runs = [list(r) for k, r in itertools.groupby(range(len(ids)), ids.__getitem__) if k == area]
    passed = next((n for n in range(first, len(ids)) if ids[n] > area), len(ids))
    back = [n for n in own if n + 1 < len(ids) and 0 < ids[n + 1] < area]

    def ms(places):
        return sum(100 + n for n in places)

    def first_pass(of):
        return of in ids and max(ids[: ids.index(of) + 1]) == of

    fresh = first_pass(area)
    return {
        "n_fixations": len(own),
        "dwell_ms": ms(own),
        "dwell_share": ms(own) / ms(range(len(ids))),
        "n_runs": len(runs),
        "first_entry_ms": 200 * first,
        "first_exit_ms": 201 * runs[0][-1] + 100,
        "first_fixation_ms": 100 + first,
        "first_fixation_index": first + 1,
        "first_run_ms": ms(runs[0]),
        "first_run_fixations": len(runs[0]),
        "second_run_ms": ms(runs[1]) if runs[1:] else None,
        "last_run_ms": ms(runs[-1]),
        "go_past_ms": ms(n for n in range(first, passed) if ids[n]),
        "selective_go_past_ms": ms(n for n in own if n < passed),
        "progressive": fresh,
        "skipped": not fresh,
        "regressions_in": sum(n > 0 and ids[n - 1] > area for n in own),
        "regressions_out": sum(n < passed for n in back) * fresh,
        "regressions_out_full": len(back),
        "landing_px": 3,
        "launch_px": 10 * (area - ids[first - 1]) - 3 if first else None,
        "spillover_ms": 100 + ids.index(area + 1) if fresh and first_pass(area + 1) else None,
        "gaze_duration_ms": ms(runs[0]) if fresh else None,
        "single_fixation_ms": 100 + first if fresh and len(runs[0]) == 1 else None,
        "only_fixation_ms": 100 + first if fresh and len(own) == 1 else None,
    }


@given(st.lists(st.lists(st.integers(0, 5), max_size=20), min_size=1, max_size=3))
def test_every_measure_follows_its_rule_in_any_row_order(trials):
    fixations = pd.concat([looks(ids, n) for n, ids in enumerate(trials)])
    listed = pd.DataFrame({"trial": range(len(trials))})
    found = area_measures(fixations.sample(frac=1, random_state=0), ROW, listed)
    wanted = pd.DataFrame([by_the_rules(ids, area) for ids in trials for area in range(1, 6)])
    for name in found.columns[2:]:
        expected = wanted.reindex(columns=[name])[name].astype(float)
        np.testing.assert_allclose(found[name].astype(float), expected, atol=1e-6, err_msg=name)


def test_every_measure_is_data_viewer_s(shared_data):
    fixations, report = data_viewer(shared_data / "paradigms/dv_pictures")
    found = area_measures(fixations, report, report).merge(report)
    trial = ["participant", "trial"]
    overlap = fixations.groupby(trial)["in_two_areas"].any().reset_index()
    plain = found.merge(overlap, "left")["in_two_areas"].ne(True).to_numpy()
    before = fixations.assign(first_fixation_index=fixations.groupby(trial).cumcount() + 2)
    unknown = found.merge(before, "left", on=[*trial, "first_fixation_index"])["guessed"].eq(True)
    assert (len(found), plain.sum()) == (552, 470)
    rows = dict.fromkeys(["n_fixations", "dwell_ms", "n_runs", "first_fixation_ms"], slice(None))
    rows["launch_px"] = ~unknown.to_numpy()
    for ours, theirs in AREA_NAMES.items():
        if theirs in report and theirs not in ("IA_ID", "IA_LABEL"):
            pair = found.loc[rows.get(ours, plain), [ours, theirs]].astype(float).to_numpy().T
            np.testing.assert_allclose(*pair, atol=1e-4, err_msg=ours)
    assert assign_lines(fixations, report)["line"].isna().all()  # these areas are no text


def test_shapes_and_their_edges():
    areas = pd.DataFrame({"shape": ["rectangle", "ellipse", "polygon"], "left_px": [0, 20, 40]})
    areas = areas.assign(right_px=areas["left_px"] + 10, top_px=0, bottom_px=10)
    areas["points"] = [None, None, "40,0 50,0 40,10"]
    places = {(0, 0): 1, (10, 5): 0, (5, 10): 0, (21, 1): 0, (22, 2): 2, (44, 4): 3, (46, 6): 0}
    fixations = looks([1] * len(places))
    fixations[["x_px", "y_px"]] = list(places)
    assert assign_areas(fixations, areas)["area_id"].fillna(0).tolist() == list(places.values())


def test_a_timed_area_holds_only_the_time_that_it_was_there():
    # Area 1 shifts a little at 230 ms and goes at 260 ms. Area 2 then takes its place.
    areas = ROW.iloc[[0, 0, 0]].assign(
        area_id=[1, 1, 2], left_px=[0, 1, 0], start_ms=[50, 230, 260], end_ms=[230, 260, np.nan]
    )
    found = area_measures(looks([1, 1, 1]), areas)
    assert found["dwell_ms"].tolist() == [50 + 60, 41 + 102]
    assert found[["n_fixations", "first_entry_ms"]].values.tolist() == [[2, 50], [2, 260]]


def test_areas_follow_their_stimulus_and_the_smaller_of_two_names_a_fixation():
    areas = ROW[:3].assign(stimulus=["a", "b", "b"], area=["x", "page", "y"])
    areas.loc[1, "right_px"] = 50
    fixations = pd.concat(
        [looks([1, 3]).assign(stimulus="a"), looks([1, 3], 2).assign(stimulus="b")]
    )
    assert area_measures(fixations, areas)["dwell_ms"].tolist() == [100, 101, 101]
    assert assign_areas(fixations, areas)["area"].fillna("").tolist() == ["x", "", "", "y"]


def test_transitions_are_direct_moves_within_a_trial():
    moves = area_transitions(pd.concat([looks([1, 1, 2, 1, 2, 0, 3]), looks([1], 2)]), ROW)
    columns = ["trial", "from_area_id", "to_area_id", "n_transitions"]
    assert moves[columns].values.tolist() == [[1, 1, 2, 2], [1, 2, 1, 1]]


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="no column duration_ms"):
        area_measures(looks([1]).drop(columns="duration_ms"), ROW)
