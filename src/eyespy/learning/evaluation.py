"""Everything that is measured of one classifier on one label."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from eyespy.common.progress import track
from eyespy.learning import evidence
from eyespy.learning.chance import Chance, permutation_test
from eyespy.learning.design import Design
from eyespy.learning.recipes import Recipe
from eyespy.learning.scanpaths import Ints
from eyespy.learning.validation import (
    Estimate,
    accuracy,
    baseline_predictions,
    gain,
    held_out_predictions,
    trained_folds,
)

# Up to this many units, each is a fold of its own: in any table, and in a small one.
_ALONE, _ALONE_IF_SMALL = 20, 60
_SMALL_FIXATIONS = 6000
_FOLDS = 10
_CURVE_FIXATIONS = (1, 2, 3, 5, 10, 20)


@dataclass(frozen=True)
class Evaluation:
    """Held-out results. ``folds``, ``predicted`` and ``baseline`` have one entry a scanpath."""

    folds: Ints
    predicted: Ints
    baseline: Ints
    accuracy: Estimate
    baseline_accuracy: float
    gain: Estimate
    chance: Chance | None
    curve: pd.DataFrame
    """n_fixations, accuracy, low, high: trained and tested on at most that many fixations."""
    evidence: pd.DataFrame
    """truth, x_px, y_px, evidence: the rows of ``evidence.occlusion``, per scanpath of a class."""


def fold_count(recipe: Recipe, design: Design) -> int:
    """Return the default number of folds: one a unit, or ten where that would take long."""
    units = int(design.paths.groups.max()) + 1
    slow = recipe.model == "cnn" or len(recipe.bins) > 1
    small = recipe.model == "svm" or design.paths.lengths.sum() <= _SMALL_FIXATIONS
    return _FOLDS if slow or units > (_ALONE_IF_SMALL if small else _ALONE) else units


def evaluate(recipe: Recipe, design: Design, folds: int, permutations: int) -> Evaluation:
    """Cross-validate, and measure chance, the effect of fewer fixations and the evidence."""
    paths, codes, units = recipe.prepared(design.paths), design.codes, design.paths.groups
    dealt, predicted, maps = design.folds(folds), np.empty_like(codes), []
    mapped = evidence.choose_scanpaths(paths, codes)
    trained = trained_folds(recipe, paths, codes, dealt)
    for tested, estimator in track(trained, "Folds", int(dealt.max()) + 1):
        predicted[tested] = estimator.predict(paths[tested])
        shown = np.intersect1d(tested[np.isin(codes[tested], estimator.classes_)], mapped)
        if len(shown):
            maps.append(evidence.occlusion(estimator, paths[shown], codes[shown], recipe.screen_px))
    hits = predicted == codes
    baseline = baseline_predictions(
        paths.contexts(design.by_stimulus), codes, dealt, design.by_time
    )
    longest = int(paths.lengths.max())
    curve = {longest: accuracy(hits, units)}
    usual = np.quantile(paths.lengths, 0.9)  # a later cut would change few scanpaths
    for count in track([n for n in _CURVE_FIXATIONS if n < usual], "Fewer fixations"):
        early = held_out_predictions(recipe, recipe.prepared(paths.first(count)), codes, dealt)
        curve[count] = accuracy(early == codes, units)
    shuffling = replace(design, paths=paths)
    return Evaluation(
        dealt,
        predicted,
        baseline,
        curve[longest],
        float((baseline == codes).mean()),
        gain(hits, baseline == codes, units),
        permutation_test(recipe, shuffling, permutations, recipe.seed) if permutations else None,
        pd.DataFrame(
            [(count, e.value, e.low, e.high) for count, e in sorted(curve.items())],
            columns=["n_fixations", "accuracy", "low", "high"],
        ),
        _by_class(maps, np.bincount(codes[mapped]), design.classes),
    )


def _by_class(maps: list[pd.DataFrame], counts: Ints, classes: list[str]) -> pd.DataFrame:
    columns = ["code", "x_px", "y_px", "evidence"]
    table = pd.concat(maps, ignore_index=True) if maps else pd.DataFrame(columns=columns)
    codes = table.pop("code").to_numpy(int)
    table.insert(0, "truth", np.array(classes)[codes])
    return table.assign(evidence=table["evidence"] / counts[codes])
