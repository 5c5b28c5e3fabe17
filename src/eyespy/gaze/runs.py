"""Connected regions of a mask, found from its runs of pixels, which are far fewer than pixels.

A run is a half-open range of positions in the flattened mask.
"""

import numpy as np
from numpy.typing import NDArray

from eyespy.common.runs import spans
from eyespy.gaze.maps import Indices


def run_edges(mask: NDArray[np.bool_]) -> Indices:
    """Return start, end, start, end... of the true runs. The mask must begin and end false."""
    flat = mask.ravel()
    return np.flatnonzero(flat[1:] != flat[:-1]) + 1


def runs_below(starts: Indices, ends: Indices, width: int) -> tuple[Indices, Indices]:
    """Return, for each run, the first run that it touches in the next row, and how many."""
    first = ends.searchsorted(starts + width, "right")
    return first, starts.searchsorted(ends + width) - first


def label_runs(first: Indices, count: Indices) -> Indices:
    """Give runs that are joined, as ``runs_below`` says, one label: the lowest of their indices."""
    # A run's parent is a run that touches it from above. That makes trees, which are whole
    # regions except where two branches of a region meet lower down.
    upper = np.arange(len(first)).repeat(count)
    lower = spans(first, count)
    labels = np.arange(len(first))
    while len(upper):
        labels[np.maximum(upper, lower)] = np.minimum(upper, lower)
        while ((parents := labels[labels]) != labels).any():
            labels = parents[parents]
        upper, lower = labels[upper], labels[lower]
        apart = upper != lower
        upper, lower = upper[apart], lower[apart]
    return labels
