"""The report as a supervisor reads it: who is out, what the codes mean, and who did what."""

import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest

import eyespy
from eyespy.answers.people import by_participant, response_rates
from eyespy.lab.demo import planted_and_recovered
from eyespy.recordings.precision import within_fixations
from eyespy.study.folder import Study
from tests.pipeline.test_sections import words
from tests.stimuli.studies import edited


@pytest.mark.rendered
def test_who_is_out_stands_above_the_findings_with_task_reason_and_note(analysed):
    stimulus = (
        pd.read_csv(analysed / "results/trials.csv").query("block == 'test'")["stimulus"].iloc[0]
    )
    edited(Study.open(analysed), {"exclude": {"participants": ["P04"], "stimuli": [stimulus]}})
    eyespy.rate_session(analysed, "verbal", "P02", "poor", note="fell <asleep>")
    eyespy.analyze(analysed, jobs=1)
    top = words(analysed).partition("Findings Gaze before")[0]
    assert "3 participants (3 in the manual task, 2 in the verbal task)" in top
    assert "P02 verbal rated poor: “fell <asleep>”" in top
    assert f"P04, stimulus {stimulus} manual, verbal listed under [exclude]" in top
    assert "joins" not in words(analysed)


def test_condition_codes_are_explained_above_the_findings(analysed_once):
    assert "B smoothed 210" in words(analysed_once).partition("Findings Gaze before")[0]


def test_every_figure_is_also_a_vector_drawing(analysed_once):
    figures = analysed_once / "results/figures"
    names = {path.stem for path in figures.glob("*.png")}
    assert names >= {
        "by_participant",
        "response_rates",
        "small_against_large",
        "span_boxes",
        "luminance",
    }
    assert all(ET.parse(figures / f"{name}.svg").getroot().tag.endswith("svg") for name in names)


def test_the_demo_sets_the_truth_beside_the_results(analysed):
    results = eyespy.analyze(analysed, jobs=1)
    table = planted_and_recovered(results).set_index("effect")
    planted, found = (float(cell.split()[0]) for cell in table.loc["Onset of the first answer"])
    assert found == pytest.approx(planted, abs=15)
    own = results.table("percent_correct").set_index(["condition", "stimulus_type", "answers"])
    percent = own["percent"]["A", "all", "first"]
    assert table.loc["Right first answers in A"].iloc[1].startswith(f"{percent:.1f}%")


def test_each_persons_row_by_hand():
    trials = pd.DataFrame(
        {
            "trial": range(5),
            "correct_1": pd.array([True, True, False, False, None], "boolean"),
            "status_1": ["accepted", "accepted", "accepted", "empty", "doubtful"],
            "answer_1": ["a", "a", "b", None, None],
            "onset_1_ms": [500, 700, 900, None, None],
            "time_ms": [500, 700, None, None, None],
            "gaze_loss": [0, 0.1, 0.2, 0.3, 0.4],
        }
    ).assign(participant="P", session="1", task="t")
    assert by_participant(trials, []).iloc[0, 3:].tolist() == pytest.approx([5, 50, 2, 600, 75, 20])


def test_a_late_or_empty_answer_is_not_in_time():
    answers = pd.DataFrame(
        {
            "status": ["accepted", "accepted", "empty", "doubtful", "doubtful"],
            "onset_ms": [500, 1700, None, 600, None],
            "late": [False, True, False, False, False],
        }
    ).assign(participant="P", condition="A", prompt=1)
    assert response_rates(answers)[["n", "percent"]].iloc[0].tolist() == [4, 50]


def test_precision_within_fixations_is_the_planted_noise():
    # White noise of SD s on each axis has an STD of s times root 2, and an RMS-S2S of 2 s.
    rng, time_ms = np.random.default_rng(0), np.arange(30_000.0)
    x_deg, y_deg = rng.normal(0, 5, (2, 100)).repeat(300, axis=1) + rng.normal(0, 0.02, (2, 30_000))
    x_deg[450] = np.nan
    starts_ms = np.arange(0, 30_000.0, 300)
    found = within_fixations(time_ms, x_deg, y_deg, starts_ms - 10, starts_ms + 310)
    assert found.shape == (2, 99)
    assert np.median(found, axis=1) == pytest.approx([0.04, 0.02 * 2**0.5], rel=0.02)
