"""A study with no word list of its own listens for every right answer of its task."""

import eyespy
from eyespy.pipeline.steps import study_tables
from eyespy.study.folder import Study
from tests.exchange.adopt import labs
from tests.speech.trials import said, save, trial

# Each person is asked for other words than the other.
EXPECTED = {"s1": ("yellow", "violet|purple"), "s2": ("orange", "green")}
SPOKEN = {"s1": ("orange", "purple"), "s2": ("orange", "white")}


def test_another_sessions_word_is_listed_and_an_unlisted_one_is_wrong(tmp_path, monkeypatch):
    project = tmp_path / "project"
    for seed, name in enumerate(EXPECTED, 1):
        monkeypatch.setattr(labs, "ITEMS", EXPECTED[name])
        labs.builder_session(project, name, seed)
        for number, word in enumerate(SPOKEN[name], 1):
            track = trial((250 + seed, said(word, "cori")), length_ms=1500, beeps=(), snr_db=40)
            save(project / f"results/{name}/recorded_audio/trial{number}.wav", track)
    eyespy.adopt(project, tmp_path / "study", expect="item")
    table = study_tables(Study.open(tmp_path / "study"), jobs=1).table("answers")
    assert table["said"].tolist() == [*SPOKEN["s1"], *SPOKEN["s2"]]
    assert table["answer"].fillna("").tolist() == ["orange", "violet", "orange", ""]
    assert set(table["status"]) == {"accepted"}
    assert table["correct"].tolist() == [False, True, True, False]
