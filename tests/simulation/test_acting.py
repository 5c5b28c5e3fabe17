"""The effects that the simulated participant plants, found again in its plans and recordings."""

import numpy as np
import pandas as pd
import pytest

from eyespy.recordings.read import read_recording
from eyespy.sessions.from_journal import read_journalled
from eyespy.simulation.acting import Actor
from eyespy.simulation.voices import Voice
from eyespy.study.records import Planned
from eyespy.study.timeline import Area, Played, Shown, Timeline, Window
from tests.tasks.listed import short_template
from tests.tasks.virtual import Lab

VOICE = Voice(lambda _: [np.zeros(400, np.float32)], np.zeros(1))
NAMED = dict.fromkeys(("label", "stimulus_type", "condition", "image"))


def plans(timeline, count, **variables):
    planned = Planned(
        block="test", list_index=1, stimulus="s", timeline=timeline, variables=variables, **NAMED
    )
    rngs = (np.random.default_rng(seed) for seed in range(count))
    return [Actor(planned, 1, 1, rng).plan(VOICE, 1000, ["a", "b"]) for rng in rngs]


def test_a_condition_slows_the_answer_and_a_few_answers_are_slips():
    timeline = Timeline(listen=[Window(opens_ms=0, closes_ms=3000, expect="a|c")], timeout_ms=3000)
    slow, plain = (
        pd.DataFrame(plan.responses[0] for plan in plans(timeline, 1000, congruency=level))
        for level in ("Incongruent", "neutral")
    )

    assert (slow["onset_ms"] - plain["onset_ms"]).mean() == pytest.approx(100, abs=0.1)
    shares = plain["answer"].fillna("").value_counts(normalize=True)
    assert shares.to_dict() == pytest.approx({"a": 0.95, "b": 0.03, "": 0.02}, abs=0.015)


def test_the_eyes_go_to_the_target_only_after_its_name():
    names = ("other", "target", "competitor", "distractor")
    boxes = [(200 * at, 0, 100, 100) for at in range(4)]
    show = [
        Shown(box_px=box, image="i", areas=[Area(name=name, box_px=box)])
        for name, box in zip(names, boxes, strict=True)
    ]
    timeline = Timeline(show=show, play=[Played(sound="s", from_ms=1500)], timeout_ms=4000)

    def shares(at_ms, relation):
        moves = [plan.moves for plan in plans(timeline, 300, relation=relation)]
        return np.bincount([int(m[m[:, 0] <= at_ms][-1, 1] // 200) for m in moves]) / 300

    assert shares(1500, "cohort") == pytest.approx([0.25] * 4, abs=0.08)
    assert shares(2400, "cohort")[1] > 0.8
    assert shares(1900, "cohort")[2] > shares(1900, "unrelated")[2] + 0.05


def test_the_recorded_eyes_reach_each_digit_half_a_second_before_it_is_said(tmp_path):
    lab = Lab(short_template(tmp_path / "study", "rapid-naming").root)
    folder = lab.run("rapid-naming").folder

    shape = read_journalled(folder)
    fixations = read_recording(next(folder.glob("*.edf"))).fixations
    words = pd.read_csv(folder / "truth_words.csv").query("match != 'repeated'").dropna()
    words = words.merge(shape.areas).merge(shape.trials[["trial", "onset_tracker_ms"]])
    spans_ms = []
    for word in words[words["area_id"] > 1].itertuples():
        on_it = fixations[fixations["x_px"].between(word.left_px, word.right_px)]
        starts_ms = on_it["start_ms"] - word.onset_tracker_ms
        spans_ms.append(word.onset_ms - starts_ms[starts_ms > 0].min())
    # The saccade itself takes about 25 of the planted 550 ms.
    assert len(spans_ms) > 15 and np.nanmedian(spans_ms) == pytest.approx(525, abs=25)
