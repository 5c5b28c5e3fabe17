"""The p-value of the permutation test, by hand."""

import numpy as np
import pytest

from eyespy.learning.chance import Chance


def test_a_shuffle_that_ties_with_the_true_labels_counts_against_them():
    chance = Chance(0.75, np.array([0.25, 0.5, 0.75, 1.0]), "")
    assert (chance.p, chance.level) == pytest.approx((3 / 5, 0.625))
