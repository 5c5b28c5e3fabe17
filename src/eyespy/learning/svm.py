"""The paper's linear support vector machine, and its protocol for pairs of classes."""

from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.validation import check_is_fitted

from eyespy.common.errors import InputError
from eyespy.common.progress import track
from eyespy.learning.scanpaths import ClassLabels, Floats

# Past these sizes one machine for each pair of classes takes quadratic time and memory.
_PAIRED_ROWS, _PAIRED_CLASSES = 2000, 50
_PAIR_ROWS_LIMIT, _PAIR_FOLDS_LIMIT = 1000, 500_000


class LinearSvm(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A linear SVM on unstandardised feature vectors.

    Each pair of classes has a machine and a vote; margins break ties. With more than 2,000 rows
    or 50 classes each class has one machine against the rest instead (squared hinge loss).
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: Floats, y: ClassLabels) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        count = len(self.classes_)
        self.sides_ = np.empty((0, 2), int)
        if count == 1:
            self.coef_, self.intercept_ = np.zeros((1, np.shape(X)[1])), np.zeros(1)
            return self
        if len(codes) <= _PAIRED_ROWS and count <= _PAIRED_CLASSES:
            machine = SVC(kernel="linear", C=self.C).fit(X, codes)
            self.sides_ = np.array(list(combinations(range(count), 2)))
        else:
            machine = LinearSVC(C=self.C, dual=False, tol=1e-3).fit(sparse.csr_matrix(X), codes)
        self.coef_, self.intercept_ = machine.coef_, machine.intercept_
        return self

    def class_scores(self, X: Floats) -> Floats:
        """Return one column a class: its votes and a fraction for its margins, or its margin."""
        check_is_fitted(self)
        margins: Floats = np.asarray(X) @ self.coef_.T + self.intercept_
        if len(self.classes_) == 2:
            return np.hstack([-margins, margins])
        if not len(self.sides_):
            return margins
        # A saved model has only the planes, so the votes are counted here, as SVC counts them.
        first, second = np.eye(len(self.classes_))[self.sides_.T]
        votes = (margins >= 0) @ first + (margins < 0) @ second
        lead = margins @ (first - second)
        # Within a third of a vote either way, the margins can only break ties.
        return np.asarray(votes + lead / (3 * (np.abs(lead) + 1)))

    def decision_function(self, X: Floats) -> Floats:
        scores = self.class_scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: Floats) -> ClassLabels:
        best = self.class_scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])


def pairwise_accuracy(features: Floats, labels: ClassLabels, C: float = 1.0) -> pd.DataFrame:
    """Leave each scanpath out of a two-class SVM, for every pair of classes.

    This is the paper's protocol: the test viewer's other scanpaths stay in training. The result
    has the columns a, b, correct, total, and correct_a and correct_b for the paper's bars.
    """
    classes, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    largest = np.sort(counts)[-2:].sum()
    if largest > _PAIR_ROWS_LIMIT or (len(classes) - 1) * len(codes) > _PAIR_FOLDS_LIMIT:
        raise InputError(
            f"--pairs would fit {(len(classes) - 1) * len(codes):,} machines on up to {largest:,} "
            f"scanpaths, and the limits are {_PAIR_FOLDS_LIMIT:,} and {_PAIR_ROWS_LIMIT:,}. "
            "Choose fewer classes or scanpaths with --where, or leave out --pairs."
        )
    rows = []
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for a, b in track(list(combinations(range(len(classes)), 2)), "Pairs"):
            chosen = (codes == a) | (codes == b)
            pair, is_b = features[chosen], codes[chosen] == b
            hits = _left_out_hits(pair @ pair.T, is_b, C)
            each = hits[~is_b].sum(), hits[is_b].sum()
            rows.append((classes[a], classes[b], sum(each), len(hits), *each))
    return pd.DataFrame(rows, columns=["a", "b", "correct", "total", "correct_a", "correct_b"])


def _left_out_hits(gram: Floats, is_b: ClassLabels, C: float) -> Any:
    """Tell which rows are classified rightly when left out, refitting only where it matters.

    Without a row that is no support vector the machine stays the same, and a row that the whole
    machine gets wrong can only get worse.
    """
    machine = SVC(kernel="precomputed", C=C)

    def margins(kept: Any, tested: Any) -> Any:
        machine.fit(gram[np.ix_(kept, kept)], is_b[kept])
        return (
            gram[tested][..., kept[machine.support_]] @ machine.dual_coef_[0] + machine.intercept_
        )

    everyone = np.arange(len(is_b))
    hits = (margins(everyone, everyone) > 0) == is_b
    for row in machine.support_[hits[machine.support_]]:
        kept = np.delete(everyone, row)
        hits[row] = is_b[row] in is_b[kept] and (margins(kept, row)[0] > 0) == is_b[row]
    return hits
