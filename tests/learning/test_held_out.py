"""Nothing that is scored may have seen its own label, and chance is given its ties."""

import numpy as np
import pytest

from eyespy.learning.chance import Chance
from eyespy.learning.validation import baseline_predictions


def test_the_baseline_learns_only_from_the_other_folds():
    contexts, codes, folds = np.zeros(5, int), np.array([0, 0, 0, 1, 1]), np.array([0, 0, 0, 1, 1])
    assert baseline_predictions(contexts, codes, folds).tolist() == [1, 1, 1, 0, 0]


def test_a_shuffle_that_ties_with_the_true_labels_counts_against_them():
    chance = Chance(0.75, np.array([0.25, 0.5, 0.75, 1.0]), "")
    assert (chance.p, chance.level) == pytest.approx((3 / 5, 0.625))
