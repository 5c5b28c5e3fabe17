"""The choice of classifier and features, and how it is trained."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline

from eyespy.common.errors import InputError
from eyespy.learning.density import DensityClassifier
from eyespy.learning.features import CellWeighting, GridFeatures, HilbertFeatures
from eyespy.learning.reference import remember
from eyespy.learning.scanpaths import Floats, Ints, Scanpaths, ScreenPx
from eyespy.learning.svm import LinearSvm

ModelName = Literal["density", "svm", "cnn"]
FeatureName = Literal["hilbert", "grid"]
_SEARCH_FOLDS = 3
_CELL_LIMIT = 16_384


@dataclass(frozen=True)
class Recipe:
    """A classifier before training. Several ``bins`` are searched inside each training set."""

    screen_px: ScreenPx
    model: ModelName = "density"
    features: FeatureName = "hilbert"
    bins: tuple[int, ...] = (256,)
    weighting: CellWeighting = "boolean"
    levels: int = 1
    periods: int = 1
    by_stimulus: bool = False
    priors: Literal["counted", "equal"] = "counted"
    seed: int = 0

    def __post_init__(self) -> None:
        sizes = (*self.bins, self.levels, self.periods)
        if not self.bins or min(sizes) < 1 or max(self.bins) * self.periods > _CELL_LIMIT:
            raise InputError(
                "--bins, --levels and --periods must be at least 1, and bins times periods at "
                f"most {_CELL_LIMIT:,}. Choose other numbers."
            )
        if min(self.bins) >> 2 * (self.levels - 1) < 1:
            raise InputError(
                f"{min(self.bins)} bins are too few for {self.levels} levels, each with a quarter "
                "of the bins of the one before. Choose more --bins or fewer --levels."
            )

    def cells(self) -> HilbertFeatures | GridFeatures:
        """Return the transformer, with the first number of bins."""
        kind = HilbertFeatures if self.features == "hilbert" else GridFeatures
        return kind(self.screen_px, self.bins[0], self.weighting, self.levels, self.periods)

    def estimator(self) -> Any:
        """Return a scikit-learn estimator that takes scanpaths."""
        if self.model == "density":
            return DensityClassifier(self.screen_px, self.by_stimulus, self.priors)
        if self.model == "svm":
            return Pipeline([("cells", self.cells()), ("classifier", LinearSvm())])
        from eyespy.learning.cnn import CurveCnn

        return Pipeline([("cells", self.cells()), ("classifier", CurveCnn(random_state=self.seed))])

    def prepared(self, paths: Scanpaths) -> Scanpaths:
        """Return the scanpaths with whatever label-free work every fold can share."""
        return (
            remember(paths, self.screen_px, self.by_stimulus) if self.model == "density" else paths
        )

    def fit(self, paths: Scanpaths, codes: Ints) -> Any:
        """Return the trained estimator."""
        folds = min(_SEARCH_FOLDS, len(np.unique(paths.groups)))
        if self.model == "density" or len(self.bins) == 1 or folds < 2:
            return self.estimator().fit(paths, codes)
        search = GridSearchCV(self.estimator(), {"cells__bins": self.bins}, cv=GroupKFold(folds))
        return search.fit(paths, codes, groups=paths.groups).best_estimator_


def class_scores(estimator: Any, paths: Scanpaths) -> Floats:
    """Return one column for each of the estimator's classes; the largest is its prediction."""
    if isinstance(estimator, Pipeline):
        return np.asarray(estimator[-1].class_scores(estimator[0].transform(paths)))
    return np.asarray(estimator.class_scores(paths))
