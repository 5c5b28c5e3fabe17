import pandas as pd
import pytest

from eyespy.answers.models import Outcome
from eyespy.gaze.outcomes import area_outcomes, span_outcome
from eyespy.pipeline.modelling import Model
from eyespy.pipeline.sections.models import _correct_families

TRIALS = pd.DataFrame({"trial": [1, 2], "target": ["Horse", "1"]}).assign(
    participant="P", session="1", task="t"
)
AREAS = TRIALS.drop(columns="target").merge(
    pd.DataFrame({"area_id": [1, 2], "area": ["a", "b"], "area_text": ["the", "horse."]}), "cross"
)
AREAS = AREAS.assign(period="trial", dwell_ms=[100, 300, 200, 600], first_entry_ms=1.0)
AREAS = AREAS.assign(gaze_duration_ms=[None, 250, 200, 400], go_past_ms=1.0)


def values(wanted, is_text):
    found = area_outcomes(AREAS, TRIALS, wanted, is_text=is_text)
    return {each.name: each.rows[each.name].tolist() for each in found}


def test_each_trial_gives_one_value_of_the_chosen_areas():
    assert values([], False)["dwell_ms of b"] == [300, 600]
    assert values([], True)["gaze_duration_ms of a word"] == [250, 300]
    assert values(["{target}"], True)["dwell_ms of the target"] == [300, 200]
    assert list(values(["a"], False)) == ["dwell_ms of a", "first_entry_ms of a"]


def test_go_past_time_is_of_the_first_pass():
    areas = AREAS.assign(go_past_ms=[900, 250, 200, 400])  # the first word was skipped
    _, go_past, _ = area_outcomes(areas, TRIALS, [], is_text=True)
    assert go_past.rows[go_past.name].tolist() == [250, 300]


def test_a_trials_span_is_the_mean_of_its_words():
    words = AREAS.assign(onset_span_ms=[400, None, 500, 700])
    assert span_outcome(words, TRIALS).rows["onset_span_ms"].tolist() == [400, 600]


def test_the_areas_tests_are_corrected_together():
    models = [
        Model(
            Outcome("y", "y", TRIALS, "ms", family=family),
            TRIALS,
            pd.DataFrame({"factor": "f", "p": [p], "p_corrected": p}),
        )
        for p, family in ((0.01, "areas"), (0.03, "areas"), (0.2, "areas"), (0.04, None))
    ]
    _correct_families([("t", model) for model in models])
    found = [model.terms["p_corrected"].item() for model in models]
    assert found == pytest.approx([0.03, 0.06, 0.2, 0.04])
