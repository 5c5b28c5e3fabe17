"""Weights for several kinds of evidence, shared by all classes: a conditional logit."""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from eyespy.learning.scanpaths import Floats

_TOLERANCE = 1e-3  # of the last step, relative to the weights


def fit_term_weights(
    terms: Floats, offset: Floats, truth: NDArray[np.bool_], usual: Floats, freedom: float
) -> Floats:
    """Return the likeliest weights for ``softmax(terms @ weights + offset)``.

    ``terms`` has the shape (cases, candidates, terms), and ``truth`` marks one candidate a case.
    The prior is a Gaussian around the sum of the rows of ``usual``. It lets each row grow or
    vanish as a whole, and lets single weights stray by about ``freedom``.
    """
    centre = usual.sum(axis=0)
    precision = np.linalg.inv(usual.T @ usual + (freedom**2 + 1e-9) * np.eye(len(centre)))
    # Measured from the true candidate's. Cases go last, where NumPy's loops are fastest.
    gaps = np.ascontiguousarray((terms - terms[truth][:, None]).T)
    flat, offsets = gaps.reshape(len(centre), -1), np.ascontiguousarray(offset.T)

    def shares(weights: Floats) -> Floats:
        scores = (weights @ flat).reshape(offsets.shape) + offsets
        return np.asarray(special.softmax(scores, axis=0))

    def slope(weights: Floats) -> Floats:
        return np.asarray(flat @ shares(weights).ravel() + precision @ (weights - centre))

    def curvature(weights: Floats) -> Floats:
        weighted = gaps * shares(weights)
        means = weighted.sum(axis=1)
        return np.asarray(weighted.reshape(flat.shape) @ flat.T - means @ means.T + precision)

    # The loss is strictly convex, so its minimum is the only place without a slope.
    found = optimize.root(slope, np.zeros(len(centre)), jac=curvature, method="lm", tol=_TOLERANCE)
    return np.asarray(found.x)
