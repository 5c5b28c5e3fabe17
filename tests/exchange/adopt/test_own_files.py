"""Our own EDF, WAVs and pictures, with no journal, give the results that the journal gives."""

import shutil

import numpy as np
import pandas as pd

import eyespy
from eyespy.sessions.readers import read_session
from eyespy.study.folder import Study
from tests.tasks.listed import own_lab
from tests.tasks.virtual import Lab, quick_study

TABLE = """item = "item"
end = ["voice"]
[[task.own.show]]
cross = true
from_ms = -300
to_ms = 0
[[task.own.show]]
image = "{name}.png"
area = "target"
at_deg = [4, 2]
[[task.own.show]]
text = "{item}"
from_ms = 200
at_deg = [4, 2]
area = "word"
[[task.own.listen]]
expect = "{name}"
"""


def adopted(folder, tmp_path, **options):
    left_out = shutil.ignore_patterns("*.jsonl", "*.toml", "*.csv", "*.asc")
    shutil.copytree(folder, tmp_path / "files", ignore=left_out)
    eyespy.adopt(tmp_path / "files", tmp_path / "again", **options)
    study = Study.open(tmp_path / "again")
    return read_session(study, study.adopted_folders()[0])


def assert_same_answers(*studies):
    found, wanted = (eyespy.analyze(study, jobs=1).table("answers") for study in studies)
    same = ["trial", "prompt", "stimulus", "label", "answer", "correct"]
    pd.testing.assert_frame_equal(found[same], wanted[same])
    assert wanted["onset_ms"].count() > 1
    np.testing.assert_allclose(found["onset_ms"], wanted["onset_ms"], atol=5)


def test_a_picture_word_session(tmp_path):
    lab = own_lab(
        tmp_path / "study", TABLE, "name,item\nred,кошка\nblue,мышка\ngreen,café au lait\n"
    )
    folder = lab.run("own").folder

    theirs, ours = adopted(folder, tmp_path), read_session(lab.study, folder)

    assert theirs.notes == ()
    same = {
        "trials": ["stimulus", "label", "onset_tracker_ms", "end_ms"],
        "variables": ["name", "item"],
        "areas": ["area_id", "area", "left_px", "bottom_px", "start_ms", "end_ms"],
        "audio": ["start_ms", "end_ms"],
        "screens": ["left_px", "top_px", "width_px"],
    }
    for name, columns in same.items():
        tables = [getattr(session, name) for session in (theirs, ours)]
        if name == "screens":  # A picture is named again whenever another joins it.
            tables = [t.dropna(subset="image").drop_duplicates(["trial", "image"]) for t in tables]
        found, wanted = (table[columns].reset_index(drop=True) for table in tables)
        pd.testing.assert_frame_equal(found, wanted, rtol=0, atol=3)
    assert_same_answers(tmp_path / "again", lab.root)


def test_a_digit_session_with_its_two_windows(tmp_path):
    study = quick_study(tmp_path / "study", 2, n_practice=0)

    adopted(Lab(study.root).run("verbal").folder, tmp_path)

    assert_same_answers(tmp_path / "again", study.root)


def test_a_picture_with_a_long_name_in_another_script_is_found(tmp_path):
    study = quick_study(tmp_path / "study", 2, {"tasks": ["viewing"]}, n_practice=0)
    table = pd.read_csv(study.stimuli / "stimuli.csv", dtype="str").assign(tasks="viewing")
    table["image"] = "ink.png"
    table["stimulus"] = ["猫" * 40 + "a", "猫" * 40 + "b"]
    shutil.copy(next(study.stimuli.glob("A/*.png")), study.stimuli / "ink.png")
    table.to_csv(study.stimuli / "stimuli.csv", index=False)
    eyespy.build_stimuli(study.root)

    session = adopted(Lab(study.root).run("viewing").folder, tmp_path)

    assert session.trials["stimulus"].nunique() == session.trials["image"].count() == 2


def test_data_viewer_is_told_to_clear_the_screen_before_each_picture(analysed_once):
    recording = eyespy.read_recording(next(analysed_once.glob("data/P01/verbal/*.edf")))
    verbs = recording.messages["text"].str.extract(r"^!V (CLEAR|IMGLOAD)")[0].dropna()
    assert set(verbs.shift()[verbs == "IMGLOAD"]) == {"CLEAR"}
