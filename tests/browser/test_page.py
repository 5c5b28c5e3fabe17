import shutil

import pandas as pd
import pytest
import soundfile
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from eyespy.pipeline.analyze import analyze
from eyespy.study.folder import Study
from eyespy.study.judgements import decisions_file, read_decisions
from eyespy.study.keys import SessionKey
from tests.browser.browser import Page, console_faults, serving
from tests.stimuli.studies import edited

EVERY_ANSWER = ("--sample-percent", "100")
NOTE_PLAYBACK = """
window.played = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, ...span) {
  played.push([...span.map((s) => Math.round(1000 * s)), this.context.state]);
  start.call(this, when, ...span);
};
"""


def spoken(study):
    table = pd.read_csv(study / "results/answers.csv", dtype={"answer": "str"})
    return table[table["task"] == "verbal"].set_index(["participant", "trial", "prompt"])


def go_to(page, key):
    who, trial, prompt = key
    page.press("/", who, Keys.TAB, str(trial), Keys.TAB, str(prompt), Keys.TAB, Keys.ENTER)
    assert page.key == key


def test_an_edge_and_a_numeral_survive_a_restart_and_reach_the_analysis(analysed, browser):
    before = spoken(analysed)
    key = before.query("block == 'test' and status == 'accepted' and prompt == 1").index[-1]
    other = str((int(before.loc[key, "answer"]) + 1) % 10)
    with serving(analysed, *EVERY_ANSWER) as url:
        page = Page(browser, url)
        browser.execute_script(NOTE_PLAYBACK)
        go_to(page, key)
        start_ms, end_ms = page.edges_ms
        page.press(" ")
        arrival, word = browser.execute_script("return played")
        assert arrival == [0, 4500, "running"]
        assert word == [start_ms, end_ms - start_ms, "running"]
        ms_per_px = page.drag(start_ms, start_ms - 120, span_ms=(0, 5000))
        page.press(Keys.UP, Keys.UP, Keys.UP, Keys.DOWN, other)
        assert page.text("count").startswith("1 of") and page.key != key
    with serving(analysed, *EVERY_ANSWER) as url:
        page = Page(browser, url)
        assert page.text("count").startswith("1 of") and page.key != key
        go_to(page, key)
        assert page.text("decision") == f"Saved as: {other}"
        assert page.edges_ms == (pytest.approx(start_ms - 120, abs=2 * ms_per_px), end_ms + 10)
    assert console_faults(browser) == []

    report = analyze(analysed, jobs=1).report.read_text(encoding="utf-8")
    after = spoken(analysed)
    assert after.loc[key, ["answer", "status"]].tolist() == [other, "reviewed"]
    moved_ms = (after[["onset_ms", "offset_ms"]] - before[["onset_ms", "offset_ms"]]).loc[key]
    assert moved_ms["onset_ms"] == pytest.approx(-120, abs=2 * ms_per_px)
    assert moved_ms["offset_ms"] == pytest.approx(10, abs=0.2)
    pd.testing.assert_frame_equal(after.drop([key]), before.drop([key]))
    assert "sample of 1 accepted answer, the listener changed 1" in report


def test_a_listener_works_through_other_words_by_keyboard(analysed, browser):
    for who in ("P02", "P03", "P04"):
        shutil.rmtree(analysed / "data" / who)
    wav = sorted(analysed.glob("data/P01/verbal/*.wav"))[-1]
    samples, rate_hz = soundfile.read(wav)
    samples[round(4.3 * rate_hz) :] = 0
    soundfile.write(wav, samples, rate_hz)
    words = ["red", "<b>green</b>", "blue"]
    (analysed / "stimuli/stimuli.csv").unlink()  # its labels are numerals
    study = edited(Study.open(analysed), {"answers": {"model": "./none", "words": words}})
    with serving(analysed) as url:
        page = Page(browser, url)
        assert (page.text("count"), page.text("banner")) == ("0 of 10 checked", "Simulated data")
        assert "<b>green</b>" in page.text("words")
        first = page.key

        decisions_file(study, "P01").mkdir(parents=True)
        page.press("r")
        assert page.text("notice").startswith("Not saved") and page.key == first
        page.press(Keys.PAGE_DOWN)
        assert (page.key, page.text("count")) == (first, "0 of 10 checked")
        decisions_file(study, "P01").rmdir()

        page.press("r", Keys.PAGE_UP, "-", Keys.BACKSPACE)
        assert (page.key, page.text("decision")) == (first, "Saved as: red")
        page.press(Keys.BACKSPACE)
        assert (page.key, read_decisions(study, SessionKey("P01", "verbal"))) == (first, {})

        held = (
            "dispatchEvent(new KeyboardEvent('keydown', {key: 'r', repeat: true, bubbles: true}))"
        )
        browser.execute_script(f"document.body.{held}")
        page.press(Keys.PAGE_DOWN)
        assert page.text("count") == "0 of 10 checked" and page.key != first

        page.press("r", "r")
        empty, count = ("P01", int(wav.stem[-3:]), 2), "2 of 10 checked"
        go_to(page, empty)
        assert (page.text("edges"), page.text("count")) == ("no word marked", count)
        page.press("r", "r")
        assert (page.key, page.text("count")) == (empty, count)
        page.drag(5500, 5000, span_ms=(4200, 1000 * len(samples) / rate_hz))
        browser.find_elements(By.CSS_SELECTOR, "#words button")[2].click()
        page.wait(lambda: page.text("count") != count)
        made = read_decisions(study, SessionKey("P01", "verbal"))[empty[1:]]
        assert made.answer == "blue"
        assert (made.onset_ms, made.offset_ms) == pytest.approx((5000, 5500), abs=5)

        page.press(*"-" * (10 - len(read_decisions(study, SessionKey("P01", "verbal")))))
        assert page.text("notice").startswith("Nothing is left")
        assert first[1:] in read_decisions(study, SessionKey("P01", "verbal"))
    page.press(Keys.BACKSPACE)
    assert "has stopped" in page.text("notice") and page.text("count") == "10 of 10 checked"
