"""Stretches of consecutive rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def true_runs(flags: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return the start and the end, exclusive, of each run of true values, with shape (n, 2)."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def spans(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.intp]:
    """Return the ranges ``start .. start + length``, one after another."""
    ends = np.cumsum(lengths)
    return np.asarray(np.repeat(starts - ends + lengths, lengths) + np.arange(lengths.sum()))
