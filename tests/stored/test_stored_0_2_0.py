"""What release 0.2.0 stored must open, whole, in every later one.

store.py made the archive, and it never changes. The expected values are the simulation's truth
files, and the decisions that store.py entered.
"""

import functools
import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import eyespy
from eyespy.study.adoption import read_withdrawn

ARCHIVE = Path(__file__).with_name("0.2.0.tar.xz")
N_TRIALS = {"digits": 2, "viewing": 1, "naming": 2, "reading": 1, "visual-world": 1, "adopted": 2}
# So few trials cannot be compared, and the analysis rightly says so.
TOO_FEW = ("fewer than two levels", "was not compared")


def unpacked(folder):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpacked(tmp_path_factory.mktemp("stored"))


@pytest.fixture(scope="module")
def results(stored):
    return functools.cache(lambda name: eyespy.analyze(stored / name, jobs=1))


def truth(stored, name, task=None, file="truth.csv"):
    return pd.read_csv(stored / name / "data/P01" / (task or name) / file, dtype={"answer": "str"})


@pytest.mark.parametrize("name", N_TRIALS)
def test_each_study_is_analysed_whole(results, name):
    found = results(name)
    assert found.failed.empty
    assert [text for text in found.warnings if not any(part in text for part in TOO_FEW)] == []
    trials = found.table("trials")
    assert len(trials) == N_TRIALS[name]
    assert (trials.loc[trials["task"] != "manual", "n_fixations"] > 2).all()


@pytest.mark.parametrize(
    ("name", "task"), [("digits", "manual"), ("naming", "naming"), ("visual-world", "visual-world")]
)
def test_keyed_spoken_and_clicked_answers_are_the_simulated_ones(stored, results, name, task):
    answers, expected = results(name).table("answers"), truth(stored, name, task)
    answers = answers[answers["task"] == task]
    assert answers["answer"].tolist() == expected["answer"].tolist()
    assert answers["onset_ms"].tolist() == pytest.approx(expected["onset_ms"].tolist(), abs=30)


def test_the_digit_studys_review_stands_but_for_what_was_undone(stored, results):
    _, first, second = results("digits").table("answers").sort_values("task").itertuples()
    assert (first.answer, first.status) == ("3", "reviewed")
    assert (first.onset_ms, first.offset_ms) == (900, 1300)
    said = truth(stored, "digits", "verbal").iloc[1]
    assert (second.answer, second.status) == (said["answer"], "accepted")
    assert second.onset_ms == pytest.approx(said["onset_ms"], abs=60)
    assert results("digits").table("sessions")["rating"].tolist() == ["unrated", "good"]


def test_read_words_keep_their_times_and_the_word_that_was_added_by_ear(stored, results):
    words = results("reading").table("words")
    added = words.loc[words["status"] == "reviewed", ["said", "onset_ms", "offset_ms", "match"]]
    assert added.to_numpy().tolist() == [["well", 20, 180, "inserted"]]
    read = truth(stored, "reading", file="truth_words.csv")
    both = read.merge(words[words["status"] == "accepted"], on="expected_index")
    assert len(both) >= 9 and both["match_x"].tolist() == both["match_y"].tolist()
    assert (both["onset_ms_x"] - both["onset_ms_y"]).abs().max() < 50


def test_gaze_reaches_each_word_when_the_simulated_eye_did(stored, results):
    read = truth(stored, "reading", file="truth_words.csv").set_index("area_id")
    entered_ms = results("reading").table("areas").set_index("area_id")["first_entry_ms"]
    # A fixation begins when the saccade has landed, and some words take a second one.
    lags_ms = (entered_ms - read["look_ms"]).loc[2:9]
    assert lags_ms.between(0, 150).all()


def test_a_trials_edits_stand_but_for_the_exclusion_that_was_undone(results):
    reading = results("reading")
    assert reading.table("trials")["excluded"].isna().all()
    fixations = reading.table("fixations").dropna(subset="area_id")
    assert set(zip(fixations["moved_x_px"], fixations["moved_y_px"], strict=True)) == {(3, -2)}
    assert fixations["line"].tolist()[-2:] == [2, 1]
    assert "margin" in set(reading.table("areas")["area"])


def test_an_excluded_trial_keeps_its_reason_and_its_variables(stored, results):
    trials = results("naming").table("trials")
    assert trials["excluded"].fillna("").str.endswith("sneezed").tolist() == [False, True]
    ran = truth(stored, "naming", file="trials.csv")
    assert trials["distractor"].tolist() == ran["distractor"].tolist()


def test_an_area_drawn_around_a_stimulus_holds_every_fixation(results):
    viewing = results("viewing")
    areas = viewing.table("areas").set_index("area")
    assert areas["n_fixations"]["screen"] == len(viewing.table("fixations"))


def test_the_adopted_study_has_the_gaze_and_speech_of_its_source(stored, results):
    measures = ["trial", "area", "n_fixations", "dwell_ms"]
    ours, adopted = (results(name).table("areas")[measures] for name in ("naming", "adopted"))
    ours, adopted = (table[table["trial"] == 1].sort_values("area") for table in (ours, adopted))
    assert adopted["area"].tolist() == ours["area"].tolist() and ours["dwell_ms"].sum() > 1000
    assert adopted["dwell_ms"].tolist() == pytest.approx(ours["dwell_ms"].tolist(), abs=5)
    first, second = results("adopted").table("answers").itertuples()
    said = truth(stored, "naming").iloc[0]
    assert (first.answer, first.correct) == (said["answer"], True)
    assert first.onset_ms == pytest.approx(said["onset_ms"], abs=30)
    assert (second.said, second.status, second.correct) == ("smoke", "reviewed", False)


def test_a_study_goes_on_without_a_new_build_and_its_new_session_is_adopted(tmp_path):
    stored = unpacked(tmp_path)
    eyespy.simulate_participants(stored / "naming", 1, seed=2, jobs=1)
    eyespy.adopt(stored / "naming/data", stored / "adopted")
    assert len(list(stored.glob("adopted/data/*/adopted/*.edf"))) == 2
    trials = eyespy.analyze(stored / "naming", jobs=1).table("trials")
    assert trials.groupby("participant").size().tolist() == [2, 2]


def test_the_withdrawn_persons_recording_is_still_known(stored):
    written = json.loads((stored / "adopted/withdrawn.json").read_bytes())["digests"]
    assert written and read_withdrawn(stored / "adopted") == set(written)


def test_the_saved_classifier_still_predicts(stored):
    table = pd.DataFrame({"stimulus": ["left", "right"], "x_px": [300, 1600], "y_px": 500})
    table.to_csv(new := stored / "new.csv", index=False)
    out = stored / "predicted.csv"
    eyespy.predict(stored / "model.safetensors", new, out, screen_px=(1920, 1080))
    assert pd.read_csv(out)["predicted"].tolist() == ["left", "right"]
