from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from eyespy.common.errors import InputError
from eyespy.learning.chance import permutation_test
from eyespy.learning.recipes import Recipe
from eyespy.learning.trials import gather
from eyespy.learning.validation import baseline_predictions
from tests.learning.viewers import SCREEN, answers, design_of, viewings

SPOKEN = pd.DataFrame(
    {
        "trial": 1,
        "x_px": [1.0, 2, 3, 4, 5, 6],
        "y_px": 0.0,
        "duration_ms": 500.0,
        "phase": ["bV1", "bV1", "V1", "bV2", "V2", "V2+"],
        "lapse_ms": [-700, -200, 300, -100, 400, 900],
        "answer_1": "4",
        "answer_2": "9",
        "answer": list("444999"),
    }
)


@pytest.mark.parametrize(
    ("label", "x_px", "duration_ms", "truth"),
    [
        ("answer_1", [1, 2], [500, 200], ["4"]),
        ("answer_2", [1, 2, 3, 4], [500, 500, 500, 100], ["9"]),
        ("answer", [1, 2, 4], [500, 200, 100], ["4", "9"]),
    ],
)
def test_an_answer_gets_only_the_gaze_before_it(label, x_px, duration_ms, truth):
    trials = gather(SPOKEN, label)
    assert trials.paths.points[:, [0, 2]].T.tolist() == [x_px, duration_ms]
    assert trials.table["truth"].tolist() == truth


def test_a_lapse_that_counts_up_to_the_second_answer_is_not_before_the_first():
    table = SPOKEN.drop(columns="phase")
    for rows in (table, table.drop(index=2)):
        assert gather(rows, "answer_1").paths.points[:, 0].tolist() == [1, 2]


def test_interleaved_rows_keep_their_order_and_first_cuts_each_scanpath():
    table = pd.DataFrame({"stimulus": list("ababab"), "x_px": range(6), "y_px": 0})
    assert gather(table, "stimulus", first=2).paths.points[:, 0].tolist() == [0, 2, 1, 3]


def test_a_label_that_changes_within_a_scanpath_is_refused():
    with pytest.raises(InputError, match="phase changes within one scanpath"):
        gather(SPOKEN, "phase")


KINDS = viewings(8, 6).assign(kind=lambda table: table["stimulus"] < "picture 3")


@pytest.mark.parametrize(
    ("table", "label", "whole", "kept", "knows_stimulus"),
    [
        (KINDS, "stimulus", None, "participant", False),
        (KINDS, "group", "participant", "stimulus", True),
        (KINDS, "kind", "stimulus", "participant", False),
        (KINDS, "participant", None, "stimulus", False),
        (answers(), "answer_1", None, "stimulus", True),
    ],
)
def test_shuffles_follow_the_labels_level(table, label, whole, kept, knows_stimulus):
    design, rows = design_of(table, label), gather(table, label).table
    rows["true"] = design.codes
    rows["drawn"] = design.shuffled(np.random.default_rng(3), np.arange(len(rows)))
    assert (rows["drawn"] != rows["true"]).any()
    assert rows.groupby(kept)["drawn"].agg(sorted).equals(rows.groupby(kept)["true"].agg(sorted))
    assert whole is None or (rows.groupby(whole)["drawn"].nunique() == 1).all()
    assert design.by_stimulus == knows_stimulus


def test_each_fold_holds_whole_participants_of_both_groups():
    design = design_of(viewings(10), "group")
    folds = pd.DataFrame({"who": design.paths.groups, "code": design.codes}).groupby(
        design.folds(10)
    )
    assert folds["who"].nunique().tolist() == folds["code"].nunique().tolist() == [2] * 5


def test_a_group_of_one_cannot_be_learned():
    with pytest.raises(InputError, match="more than one participant"):
        design_of(viewings(2), "group")


def test_the_baseline_never_sees_the_tested_fold():
    codes, folds = np.array([0, 1, 1, 1, 0, 0]), np.array([0, 1, 1, 0, 1, 1])
    assert baseline_predictions(np.repeat([0, 1], 3), codes, folds).tolist() == [1, 0, 0, 0, 1, 1]


@pytest.mark.parametrize("remembered", [True, False])
def test_personal_habits_are_not_taken_for_a_group_effect(remembered):
    """Every viewer has an offset of their own, and the groups are arbitrary."""
    found = []
    for seed in range(12):
        table = viewings(12, 3, 4, seed=seed)
        habit_px = np.repeat(np.random.default_rng(seed).normal(0, 40, 12), 12)
        design = design_of(table.assign(x_px=table["x_px"] + habit_px), "group")
        recipe = Recipe(SCREEN, priors="equal")
        if remembered:
            design = replace(design, paths=recipe.prepared(design.paths))
        found.append(permutation_test(recipe, design, 19, seed).p)
    assert sum(p <= 0.05 for p in found) <= 2
    assert np.mean(found) > 0.3
