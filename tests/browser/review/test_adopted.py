"""Review and export of speech that another program recorded, on two days, with no word list."""

import shutil

import pandas as pd
import pytest
import soundfile
from praatio import textgrid
from selenium.webdriver.common.keys import Keys

import eyespy
from eyespy.browser.review.desk import Desk
from eyespy.browser.review.submission import Submission
from eyespy.study.folder import Study
from eyespy.study.judgements import read_decisions
from eyespy.study.keys import SessionKey
from tests.browser.review.conftest import without_model
from tests.browser.review.page import Page, served, table
from tests.exchange.adopt.labs import builder_project
from tests.speech.trials import save, trial, vowel

WAV_START_MS = -90  # the recording starts 10 ms into the trial, and the screen 100 ms
VOICES_MS = {("p_1", 1): [400], ("p_1", 2): [600], ("p_2", 1): [500], ("p_2", 2): [250, 700]}


@pytest.fixture(scope="module")
def adopted(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("adopted")
    project = builder_project(tmp_path / "project", ("p_1", "p_2"))
    for (name, number), voices_ms in VOICES_MS.items():
        track = trial(*((ms, vowel(150)) for ms in voices_ms), length_ms=1000, beeps=[(30, 660)])
        save(project / f"results/{name}/recorded_audio/trial{number}.wav", track, 24000)
    eyespy.adopt(project, tmp_path / "study", participant=r"(?P<participant>p)_(?P<session>\d)")
    without_model(tmp_path / "study")  # with no model to write words down, speech is timed
    answers(tmp_path / "study")
    return tmp_path / "study"


@pytest.fixture
def study(adopted, tmp_path):
    return shutil.copytree(adopted, tmp_path / "study")


def answers(study):
    return table(study, "answers").astype({"session": int}).set_index(["session", "trial"])


def test_only_a_doubtful_onset_comes_up_and_its_decision_stays_in_its_session(study, browser):
    before = answers(study)
    assert (before["onset_ms"] - WAV_START_MS).tolist() == pytest.approx(
        [400, 600, 500, 250], abs=15
    )
    with served(study) as url:
        page = Page(browser, url)
        assert (page.key, page.text("count")) == (("p/adopted.2", 2, 1), "0 of 1 checked")
        page.drag(700, 850, span_ms=(0, 1000))
        page.press(".")
        assert "speech. Nothing is left" in page.text("notice")
        page.press(Keys.PAGE_UP)
        assert page.text("decision") == "Saved as: speech"
    assert not read_decisions(Study.open(study), SessionKey("p", "adopted"))
    after = answers(study)
    pd.testing.assert_frame_equal(after.drop([(2, 2)]), before.drop([(2, 2)]), check_dtype=False)
    assert after.loc[(2, 2), "response_ms"] == pytest.approx(700 + WAV_START_MS, abs=3)
    assert set(after["status"]) == {"timed"}
    assert after[["answer", "correct"]].isna().all(axis=None)


def test_a_listener_types_the_word_where_there_is_no_list(study, browser):
    with served(study) as url:
        page = Page(browser, url)
        page.drag(700, 850, span_ms=(0, 1000))
        page.press(",?" + Keys.ENTER)
        assert "is no word" in page.text("notice")
        page.press(Keys.BACKSPACE + Keys.ESCAPE, "Tea pot." + Keys.ENTER)
    row = answers(study).loc[(2, 2)]
    assert (row["said"], row["status"], row["answer"]) == ("tea pot", "reviewed", None)


def test_each_session_has_its_own_clips_and_textgrids(study, tmp_path):
    eyespy.export(study, tmp_path / "clips", "clips")
    eyespy.export(study, tmp_path / "grids", "textgrid")
    clips = pd.read_csv(tmp_path / "clips/clips.csv")
    folders = ("adopted", "adopted.2")
    names = [f"p/{folder}/trial{n}_prompt-1_timed.wav" for folder in folders for n in (1, 2)]
    assert clips["file"].tolist() == names
    for clip in clips.itertuples():
        whole, _ = soundfile.read(study / clip.wav)
        cut = whole[round(24 * clip.wav_onset_ms) : round(24 * clip.wav_offset_ms)]
        assert soundfile.read(tmp_path / "clips" / clip.file)[0].tolist() == cut.tolist()
    grid = textgrid.openTextgrid(tmp_path / "grids/p/adopted.2/trial1.TextGrid", False)
    (status,), (window,) = (grid.getTier(name).entries for name in ("status_1", "window_1"))
    assert (status.start, status.label) == (pytest.approx(0.5, abs=0.015), "timed")
    assert window.start == pytest.approx(-WAV_START_MS / 1000)


def test_a_typed_word_names_its_clip_and_its_interval(study, tmp_path):
    desk, address = Desk(study, 0), ("p/adopted", 1, 1)
    shown = {name: desk.show(address)[name] for name in ("wav_digest", "edges_ms")}
    desk.decide(address, Submission(answer="Teapot", typed=True, **shown))
    eyespy.export(study, tmp_path / "clips", "clips")
    eyespy.export(study, tmp_path / "grids", "textgrid")
    assert (tmp_path / "clips/p/adopted/trial1_prompt-1_teapot.wav").is_file()
    grid = textgrid.openTextgrid(tmp_path / "grids/p/adopted/trial1.TextGrid", False)
    assert grid.getTier("answer_1").entries[0].label == "teapot"
