"""Simulated scanpaths before answers, where errors are slow."""

from dataclasses import replace

import numpy as np

from eyespy.learning.chance import permutation_test
from eyespy.learning.design import plan
from eyespy.learning.recipes import Recipe
from eyespy.learning.trials import gather
from tests.gaze.timed import answered, viewed


def design_with(seed, answer_pull=0.0):
    rng = np.random.default_rng(seed)
    fixations = viewed(rng, answered(rng, 20, 12, slower_ms=250), answer_pull, 8)
    return plan(gather(fixations, "correct_1"), "correct_1")


def chance_p(seed, answer_pull=0.0):
    design, recipe = design_with(seed, answer_pull), Recipe((1024, 768))
    prepared = replace(design, paths=recipe.prepared(design.paths))
    return permutation_test(recipe, prepared, 19, seed).p
