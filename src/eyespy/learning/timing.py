"""What a scanpath's length alone says of an answer.

Gaze before an answer lasts as long as the answer took, and errors are slow. So the baseline is
told that time, and shuffles keep its link with the label. What is left is owed to the gaze.
"""

import numpy as np

from eyespy.learning.scanpaths import Floats, Ints, Scanpaths

_SWEEPS = 50
_BORROWED = 5


def log_lengths(paths: Scanpaths) -> Floats:
    """Return the logarithm of each scanpath's summed durations, or else of its fixations."""
    total_ms = np.add.reduceat(paths.points[:, 2], paths.starts)
    known = np.isfinite(total_ms).all()
    return np.asarray(np.log(np.maximum(total_ms, 1) if known else paths.lengths), float)


def time_evidence(lengths: Floats, codes: Ints, stimuli: Ints) -> Floats:
    """Return the log likelihood of each scanpath's length under each label.

    The lengths are normal about a mean for the stimulus, plus one for the label and one for
    giving the stimulus's commonest label. Each label has its own variance.
    """
    n, count = len(codes), codes.max() + 1
    tally = np.zeros((stimuli.max() + 1, count))
    np.add.at(tally, (stimuli, codes), 1)
    usual = np.eye(count)[tally.argmax(axis=1)[stimuli]]
    features = np.column_stack([np.eye(count)[codes], usual[np.arange(n), codes], lengths])
    means = np.zeros((len(tally), count + 2))
    np.add.at(means, stimuli, features)
    means = (means / np.maximum(tally.sum(axis=1), 1)[:, None])[stimuli]
    x, y = (features - means)[:, :-1], lengths - means[:, -1]
    slopes = np.linalg.solve(x.T @ x + 0.1 * np.eye(count + 1), x.T @ y)
    squares = (y - x @ slopes) ** 2 + 1e-4
    # A rare label borrows its variance from the others.
    variance = np.bincount(codes, squares) + _BORROWED * squares.mean()
    variance /= np.bincount(codes) + _BORROWED
    expected = slopes[:-1] + usual * slopes[-1] - (means[:, :-1] @ slopes)[:, None]
    return np.asarray(-((y[:, None] - expected) ** 2 / variance + np.log(variance)) / 2)


def shuffle_with_time(
    codes: Ints, blocks: Ints, evidence: Floats, rng: np.random.Generator
) -> Ints:
    """Shuffle labels within blocks, so that they still go with the lengths as the true ones do.

    This is the pairwise sampler of the conditional permutation test (Berrett et al. 2020).
    """
    codes = codes.copy()
    for _ in range(_SWEEPS):
        order = np.lexsort((rng.random(len(codes)), blocks))[rng.integers(2) :]
        a, b = order[: len(order) // 2 * 2].reshape(-1, 2).T
        now = evidence[a, codes[a]] + evidence[b, codes[b]]
        log_odds = evidence[a, codes[b]] + evidence[b, codes[a]] - now
        swap = (blocks[a] == blocks[b]) & (rng.logistic(size=len(a)) < log_odds)
        codes[a[swap]], codes[b[swap]] = codes[b[swap]], codes[a[swap]]
    return codes
