from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from eyespy.common.errors import InputError
from eyespy.learning import kernels, reference
from eyespy.learning.cnn import CurveCnn
from eyespy.learning.constants import FITTED
from eyespy.learning.density import DensityClassifier
from eyespy.learning.features import HilbertFeatures
from eyespy.learning.recipes import Recipe
from eyespy.learning.scanpaths import as_scanpaths
from eyespy.learning.svm import LinearSvm, pairwise_accuracy
from eyespy.learning.term_weights import fit_term_weights
from eyespy.learning.validation import held_out_predictions
from tests.learning.viewers import SCREEN, answers, design_of, viewings

ESTIMATORS = {
    "density": (make_pipeline(DensityClassifier(SCREEN)), {"densityclassifier__freedom": [0, 0.3]}),
    "svm": (
        make_pipeline(HilbertFeatures(SCREEN), LinearSvm()),
        {"hilbertfeatures__bins": [64, 100]},
    ),
    "cnn": (
        make_pipeline(HilbertFeatures(SCREEN, 64), CurveCnn(steps=60)),
        {"curvecnn__hidden": [8, 16]},
    ),
}


def held_out(design, folds=4, screen=SCREEN, **options):
    recipe = Recipe(screen, by_stimulus=design.by_stimulus, **options)
    predicted = held_out_predictions(recipe, design.paths, design.codes, design.folds(folds))
    return (predicted == design.codes).mean()


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize("packed", [True, False])
def test_estimators_learn_in_a_pipeline_and_a_grid_search(name, packed):
    design = design_of(viewings())
    paths = design.paths if packed else np.split(design.paths.points[:, :3], 24)
    labels = np.array(design.classes)[design.codes]
    search = GridSearchCV(*ESTIMATORS[name], cv=GroupKFold(2), error_score="raise")
    assert search.fit(paths, labels, groups=design.paths.groups).best_score_ > 0.85
    assert (search.predict(paths) == labels).all()


@pytest.mark.parametrize("name", ESTIMATORS)
def test_labels_shuffled_within_participants_give_chance(name):
    design = design_of(viewings(people=60))
    shuffled = design.shuffled(np.random.default_rng(1), np.arange(180))
    scores = cross_val_score(
        ESTIMATORS[name][0], design.paths, shuffled, groups=design.paths.groups, cv=GroupKFold(3)
    )
    assert scores.mean() == pytest.approx(1 / 3, abs=3 * (2 / 9 / 180) ** 0.5)


@pytest.mark.parametrize("pictures", [2, 4])
def test_the_svm_agrees_with_libsvm(pictures):
    design = design_of(viewings(20, pictures, spread_px=150))
    cells = HilbertFeatures(SCREEN, 64).transform(design.paths)
    ours, theirs = (
        svm.fit(cells[:20], design.codes[:20]).decision_function(cells)
        for svm in (LinearSvm(), SVC(kernel="linear"))
    )
    assert ours == pytest.approx(theirs, abs=1e-6)


def test_pairs_skip_refits_without_changing_a_result():
    design = design_of(viewings(15, 2, spread_px=200))
    cells = HilbertFeatures(SCREEN, 16, "duration").transform(design.paths)
    plain = cross_val_score(SVC(kernel="linear"), cells, design.codes, cv=LeaveOneOut())
    [pair] = pairwise_accuracy(cells, design.codes).to_dict("records")
    assert 0 < plain.sum() < 30
    assert (pair["correct"], pair["correct_a"]) == (plain.sum(), plain[design.codes == 0].sum())


def test_too_many_pairs_are_refused_at_once():
    with pytest.raises(InputError, match="--where"):
        pairwise_accuracy(np.zeros((7000, 1)), np.arange(7000) % 700)


def test_the_search_finds_the_only_resolution_that_shows_the_label():
    table = viewings(9, 2)
    design = design_of(
        table.assign(x_px=np.where(table["stimulus"] == "picture 0", 20, 80), y_px=9)
    )
    assert Recipe(SCREEN, "svm", bins=(4, 256, 16)).fit(design.paths, design.codes)[0].bins == 256


def test_a_kernel_sum_by_hand():
    # Two typical fixations one surround width apart: (1 + 1) ** -3.
    gap_px = FITTED.surround_width * 500
    marks = kernels.mark(as_scanpaths([[[100, 100]], [[100 + gap_px, 100]]]), (500, 500))
    both = np.arange(2)
    surround = kernels.TERMS.index("surround")
    for apart, expected in ((True, 1 / 8), (False, 9 / 8)):
        sums = kernels.kernel_sums(marks, both, marks, both, apart)
        assert sums[surround] == pytest.approx([expected] * 2, rel=1e-4)


def test_the_place_kernels_have_their_three_widths():
    # The kernel is 1 at no distance, so a ratio cancels the likeness in all else.
    gap_px = FITTED.place_width * 500
    marks = kernels.mark(as_scanpaths([[[100, 100]], [[100, 100 + gap_px]]]), (500, 500))
    sums = kernels.kernel_sums(marks, np.arange(2), marks, np.arange(1), False)
    assert kernels.TERMS[:3] == ("fine", "place", "broad")
    assert sums[:3, 1] / sums[:3, 0] == pytest.approx([5**-3, 2**-3, 1.25**-3], rel=1e-3)


def test_term_weights_are_logistic_regression_for_two_candidates():
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(300, 2, 3))
    second = (terms[:, 1] - terms[:, 0]) @ [1, -0.5, 0] + rng.logistic(size=300) > 0
    ours = fit_term_weights(terms, np.zeros((300, 2)), np.c_[~second, second], np.zeros((1, 3)), 1)
    theirs = LogisticRegression(fit_intercept=False, tol=1e-8).fit(
        terms[:, 1] - terms[:, 0], second
    )
    assert ours == pytest.approx(theirs.coef_[0], abs=5e-3)


@pytest.mark.parametrize(
    ("table", "label"),
    [(viewings(), "stimulus"), (viewings(4, 30), "stimulus"), (answers(shift_px=30), "answer_1")],
)
def test_remembered_sums_change_no_score(table, label):
    design = design_of(table, label)
    model, tested = DensityClassifier(SCREEN, design.by_stimulus), design.paths.groups == 0
    direct, remembered = (
        model.fit(paths[~tested], design.codes[~tested]).predict_proba(paths[tested])
        for paths in (design.paths, reference.remember(design.paths, SCREEN, design.by_stimulus))
    )
    assert remembered == pytest.approx(direct, abs=2e-3)


def test_density_scales_with_the_screen_and_ignores_the_clocks_origin():
    design = design_of(viewings(spread_px=150).assign(start_ms=lambda t: 300.0 * t["order"]))
    larger = replace(design.paths, points=design.paths.points * [3, 3, 1, 1] + [0, 0, 0, 1e9])
    small, large = (
        DensityClassifier(screen).fit(paths, design.codes).predict_proba(paths)
        for screen, paths in ((SCREEN, design.paths), ((2400, 1800), larger))
    )
    assert large == pytest.approx(small, abs=1e-3)


def test_a_scanpaths_score_does_not_depend_on_its_companions():
    design = design_of(answers(shift_px=30), "answer_1")
    model = DensityClassifier(SCREEN, by_stimulus=True).fit(design.paths[8:], design.codes[8:])
    alone = model.class_scores(design.paths[[5]])
    assert alone[0] == pytest.approx(model.class_scores(design.paths[:8])[5], abs=1e-3)


def test_density_hears_durations_alone():
    table = viewings(12, 4)
    table["duration_ms"] *= np.where(table["group"] == "b", 1.7, 1)
    assert held_out(design_of(table, "group")) > 0.9


def test_density_hears_order_alone():
    table = viewings(12, 2, 4).drop(columns="duration_ms")
    step = np.where(table["stimulus"] == "picture 0", table["order"], 5 - table["order"])
    design = design_of(table.assign(x_px=150 * step + table["x_px"] % 20, y_px=300))
    assert held_out(design) == 1
    assert held_out(design, model="svm") < 0.75


@pytest.mark.parametrize("model", ["density", "svm"])
def test_many_classes(model):
    assert held_out(design_of(viewings(6, 60, 10, spread_px=10)), 3, model=model) > 0.9


def test_the_work_on_a_fixation_is_bounded(monkeypatch):
    compared, kernel_sums = [], kernels.kernel_sums
    monkeypatch.setattr(reference, "_COMPARED", 120)
    monkeypatch.setattr(
        kernels, "kernel_sums", lambda *given: compared.append(len(given[3])) or kernel_sums(*given)
    )
    assert held_out(design_of(viewings(40)), 2) > 0.9
    assert max(compared) == 30


def test_samples_can_stand_in_for_fixations():
    table = viewings(4)
    assert held_out(design_of(table.loc[table.index.repeat(40)].assign(duration_ms=4))) == 1
