import numpy as np

from eyespy.learning.timing import log_lengths
from eyespy.learning.validation import baseline_predictions
from tests.learning.slow_errors import chance_p, design_with


def test_shuffled_errors_stay_as_slow_as_the_true_ones():
    design, rng = design_with(0), np.random.default_rng(0)
    lengths, rows = log_lengths(design.paths), np.arange(len(design.codes))

    def gap(codes):
        return lengths[codes == 0].mean() - lengths[codes == 1].mean()

    shuffles = [design.shuffled(rng, rows) for _ in range(20)]
    assert abs(np.mean([gap(codes) for codes in shuffles]) / gap(design.codes) - 1) < 0.15
    assert all((codes != design.codes).any() for codes in shuffles)


def test_the_baseline_knows_how_long_the_answer_took():
    design = design_with(1)
    given = design.blocks, design.codes, design.folds(5)
    blind, told = (
        baseline_predictions(*given, by) == design.codes for by in (None, design.by_time)
    )
    assert told.mean() > blind.mean() + 0.1


def test_slow_errors_alone_are_no_finding_but_gaze_is():
    assert sum(chance_p(seed) <= 0.05 for seed in range(6)) <= 1
    assert chance_p(0, answer_pull=0.5) <= 0.05
