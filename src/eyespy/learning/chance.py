"""The accuracy that chance gives, by shuffling labels at their own level."""

from dataclasses import dataclass

import numpy as np

from eyespy.common.progress import track
from eyespy.learning.design import Design
from eyespy.learning.recipes import Recipe
from eyespy.learning.scanpaths import Floats, Ints
from eyespy.learning.validation import held_out_predictions

_FOLDS = 3
_CHEAP_SVM_CELLS = 600 * 256  # scanpaths times features


@dataclass(frozen=True)
class Chance:
    """A permutation test. True and shuffled labels go through the same ``protocol``."""

    observed: float
    shuffled: Floats
    protocol: str

    @property
    def level(self) -> float:
        return float(self.shuffled.mean())

    @property
    def p(self) -> float:
        return float((1 + (self.shuffled >= self.observed).sum()) / (1 + len(self.shuffled)))


def permutation_test(recipe: Recipe, design: Design, count: int, seed: int = 0) -> Chance:
    """Test whether gaze tells the label better than it tells shuffled labels.

    Where training is cheap, every shuffle is trained, tuned and cross-validated anew. Elsewhere
    one model is trained on half of the units, and the other half's labels are shuffled. Both
    tests are valid. Shuffling against the pooled predictions of all folds would not be, because
    each fold's labels trained the other folds.
    """
    rng, paths, rows = np.random.default_rng(seed), design.paths, np.arange(len(design.codes))
    cells = len(paths) * recipe.bins[0] * recipe.periods
    if paths.memo or (
        recipe.model == "svm" and len(recipe.bins) == 1 and cells <= _CHEAP_SVM_CELLS
    ):
        protocol = f"{design.folds(_FOLDS).max() + 1} folds, trained anew for each shuffle"

        def predict(codes: Ints) -> Ints:
            return held_out_predictions(recipe, paths, codes, design.folds(_FOLDS, codes))

    else:
        protocol = "trained on one half, shuffled in the other"
        tested = design.folds(2, units=design.carriers if design.level == "stimulus" else None) == 1
        rows = rows[tested]
        fixed = recipe.fit(paths[~tested], design.codes[~tested]).predict(paths[tested])

        def predict(codes: Ints) -> Ints:
            return np.asarray(fixed)

    def score(codes: Ints) -> float:
        return float((predict(codes) == codes).mean())

    shuffled = [score(design.shuffled(rng, rows)) for _ in track(range(count), "Shuffles")]
    return Chance(score(design.codes[rows]), np.array(shuffled), protocol)
