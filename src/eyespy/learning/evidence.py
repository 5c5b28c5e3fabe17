"""Where a classifier's evidence lies: what hiding each part of a held-out scanpath costs it."""

from typing import Any

import numpy as np
import pandas as pd

from eyespy.learning.recipes import class_scores
from eyespy.learning.scanpaths import Floats, Ints, Scanpaths, ScreenPx, members, sample_within

SIDE = 16
MAPPED_CLASSES = 12
_BUDGET = 60_000  # fixations in all the partly hidden copies


def choose_scanpaths(paths: Scanpaths, codes: Ints) -> Ints:
    """Return a bounded sample of the scanpaths of each of the commonest classes."""
    commonest = sorted(members(codes).values(), key=len, reverse=True)[:MAPPED_CLASSES]
    sizes = paths.lengths * np.minimum(paths.lengths, 30)
    return np.concatenate(
        [rows[sample_within(sizes[rows], _BUDGET / len(commonest))] for rows in commonest]
    )


def occlusion(estimator: Any, paths: Scanpaths, codes: Ints, screen_px: ScreenPx) -> pd.DataFrame:
    """Hide each visited cell of a 16 by 16 grid in turn; return code, x_px, y_px and evidence.

    ``evidence`` is how far the true class's lead over the mean class falls, in the classifier's
    own units, and the place is the mean of the hidden fixations. The classes must be known to
    the estimator.
    """
    places = np.clip(paths.points[:, :2], 0, np.nextafter(screen_px, 0))
    column, row = (places / screen_px * SIDE).astype(int).T
    visits, visit = np.unique((paths.owner * SIDE + row) * SIDE + column, return_inverse=True)
    owner = visits // SIDE**2
    copies = paths[owner]
    hidden = copies.keep(visit[paths.starts[owner][copies.owner] + copies.order] != copies.owner)

    def lead(scanpaths: Scanpaths, truth: Ints) -> Floats:
        scores = class_scores(estimator, scanpaths)
        own = scores[np.arange(len(truth)), np.searchsorted(estimator.classes_, truth)]
        return np.asarray(own - scores.mean(axis=1))

    x_px, y_px = (np.bincount(visit, axis) / np.bincount(visit) for axis in places.T)
    evidence = lead(paths, codes)[owner] - lead(hidden, codes[owner])
    return pd.DataFrame({"code": codes[owner], "x_px": x_px, "y_px": y_px, "evidence": evidence})
