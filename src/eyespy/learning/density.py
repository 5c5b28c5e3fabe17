"""The default classifier: where, when and how each class is looked at, as kernel densities."""

from typing import Any, Literal, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from eyespy.learning import kernels
from eyespy.learning.constants import FITTED, USUAL_WEIGHTS, Constants
from eyespy.learning.kernels import LIKENESS, TERMS, TOTAL
from eyespy.learning.reference import Reference
from eyespy.learning.scanpaths import (
    ClassLabels,
    Floats,
    Ints,
    Scanpaths,
    ScreenPx,
    as_scanpaths,
    members,
    sample_within,
)
from eyespy.learning.term_weights import fit_term_weights

# These three were chosen, not fitted.
_OVER_AND_WITHIN = (0.2, 0.6)  # shares of the usual weights, over all stimuli and within one
_SHRINKAGE = 1  # fixations of all classes that are added to each class's own
_SHRINKAGE_WITHIN = 8  # the same within a stimulus, where a class has few
_TUNING = 5_000  # fixations that tune the weights
_BATCH = 20_000  # fixations judged at once


class DensityClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classify scanpaths by how typical each fixation is of each class's training fixations.

    A class's score is its log prior plus a weighted sum of log densities (``kernels.TERMS``).
    ``fit`` tunes the weights on the training scanpaths, each judged without its own group.

    Parameters
    ----------
    screen_px
        Width and height, with which every kernel scales.
    by_stimulus
        Also compare each scanpath with those on the same stimulus, and take the prior from them.
        For labels such as a group or an answer; never for a label that the stimulus decides.
    priors
        ``counted`` from the training scanpaths, or ``equal``.
    freedom
        How far tuning may move each weight from its usual value, as a prior's standard deviation.
    """

    def __init__(
        self,
        screen_px: ScreenPx,
        by_stimulus: bool = False,
        priors: Literal["counted", "equal"] = "counted",
        freedom: float = 0.25,
    ) -> None:
        self.screen_px = screen_px
        self.by_stimulus = by_stimulus
        self.priors = priors
        self.freedom = freedom

    def fit(self, X: Any, y: ClassLabels) -> Self:
        if self.priors not in ("counted", "equal"):
            raise ValueError(f"priors is 'counted' or 'equal', not {self.priors!r}.")
        known = as_scanpaths(X)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(codes) != len(known):
            raise ValueError(f"There are {len(known)} scanpaths and {len(codes)} labels.")
        self.reference_ = Reference(known, codes, self.screen_px, self.by_stimulus)
        chosen = sample_within(kernels.sizes(known), _TUNING)
        candidates, terms, prior = self._evidence(known[chosen], apart=True)
        truth = candidates == codes[chosen, None]
        listed = truth.any(axis=1)
        usual = np.array([[USUAL_WEIGHTS.get(term, 0) for term in TERMS]])
        if self.by_stimulus:
            usual = np.kron(np.diag(_OVER_AND_WITHIN), usual)
        self.weights_ = fit_term_weights(
            terms[listed], prior[listed], truth[listed], usual, self.freedom
        )
        return self

    def class_scores(self, X: Any) -> Floats:
        """Return log probabilities up to a constant a row, one column a class."""
        check_is_fitted(self)
        paths = as_scanpaths(X)
        scores = np.empty((len(paths), len(self.classes_)))
        for batch in members(np.cumsum(kernels.sizes(paths) + 1) // _BATCH).values():
            candidates, terms, prior = self._evidence(paths[batch], apart=False)
            found = terms @ self.weights_ + prior
            scores[batch] = found.min(axis=1, keepdims=True) - 1
            scores[batch[:, None], candidates] = found
        return scores

    def predict_proba(self, X: Any) -> Floats:
        return np.asarray(special.softmax(self.class_scores(X), axis=1))

    def predict(self, X: Any) -> ClassLabels:
        best = self.class_scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _evidence(self, paths: Scanpaths, apart: bool) -> tuple[Ints, Floats, Floats]:
        """Return each scanpath's candidate classes, and their terms and log priors."""
        prior: Floats = np.zeros((len(paths), len(self.classes_)))
        if self.priors == "counted":
            prior = self.reference_.log_prior(paths, apart)
        candidates, terms = self.reference_.shortlist(paths, prior), []
        for within in sorted({False, self.by_stimulus}):
            sums, say = self.reference_.sums(paths, candidates, within, apart)
            logs = log_densities(sums, _SHRINKAGE_WITHIN if within else _SHRINKAGE)
            terms.append(per_scanpath(logs * say, kernels.sizes(paths)))
        return candidates, np.concatenate(terms, axis=2), np.take_along_axis(prior, candidates, 1)


def log_densities(
    sums: Floats, shrinkage: float = _SHRINKAGE, constants: Constants = FITTED
) -> Floats:
    """Turn sums into log densities. A class with few fixations is drawn to that of all classes."""
    totals, tiny = sums[:, TOTAL:], 1e-9
    pooled = sums.sum(axis=0) / (totals.sum(axis=0) + tiny) + tiny
    means = (sums[:, :LIKENESS] + shrinkage * pooled[:LIKENESS]) / (totals + shrinkage)
    # Places become multiples of an even spread over the screen; the rest, of the pooled density.
    widths = np.append(
        np.multiply(kernels.PLACE_SCALES, constants.place_width), constants.surround_width
    )
    means[:, :4] *= (2 / np.pi / widths**2).astype(np.float32)[:, None]
    means[:, :3] /= pooled[LIKENESS]
    means[:, 4:] /= pooled[4:LIKENESS]
    return np.asarray(np.log(means + constants.density_floor))


def per_scanpath(logs: Floats, lengths: Ints) -> Floats:
    """Add up each scanpath's fixations; the shape is (scanpaths, candidates, terms)."""
    totals = np.zeros((len(lengths), len(logs), len(TERMS)))
    starts = (np.cumsum(lengths) - lengths)[lengths > 0]
    totals[lengths > 0] = np.add.reduceat(logs, starts, axis=2).transpose(2, 0, 1)
    return totals
