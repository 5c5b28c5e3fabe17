"""Single answers, as a listener works through them."""

import pytest
import soundfile
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from eyespy.browser.explore.explorer import Explorer
from eyespy.browser.review.desk import Desk
from eyespy.browser.review.submission import Submission
from eyespy.pipeline.analyze import analyze
from eyespy.pipeline.source import load_source
from eyespy.study.folder import Study
from eyespy.study.judgements import decisions_file
from tests.browser.browser import console_faults, serving
from tests.browser.review.page import Page, saved, served, table
from tests.stimuli.studies import edited

NOTE_PLAYBACK = """
window.played = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, ...span) {
  played.push(span.map((s) => Math.round(1000 * s)));
  start.call(this, when, ...span);
};
"""
LOST = 5
"""The trial of the colour study that has no WAV."""


def spoken(study):
    rows = table(study, "answers")
    return rows[rows["answered_by"] == "voice"].set_index(["participant", "trial", "prompt"])


def test_moved_edges_outlast_a_larger_sample_and_an_undo(analysed, browser):
    before = spoken(analysed)
    key = before.query("block == 'test' and status == 'accepted' and prompt == 1").index[-1]
    other = str((int(before.loc[key, "answer"]) + 1) % 10)
    with served(analysed, 0) as url:
        page = Page(browser, url)
        browser.execute_script(NOTE_PLAYBACK)
        page.go_to(key)
        start_ms, end_ms = page.edges_ms
        page.press(" ")
        assert browser.execute_script("return played") == [[0, 4500], [start_ms, end_ms - start_ms]]
        page.press(Keys.LEFT, Keys.UP, Keys.UP, other)
    with served(analysed, 100) as url:
        page = Page(browser, url)
        page.go_to(key)
        assert (page.edges_ms, page.text("decision")) == ((start_ms - 5, end_ms + 10), "")
        page.press(Keys.LEFT, other, Keys.BACKSPACE)
        assert (page.key, page.edges_ms) == (key, (start_ms - 10, end_ms + 10))
        page.press(other)
    assert console_faults(browser) == []
    lines = [(round(start_ms - ms), audit) for ms, audit in saved(analysed, "onset_ms", "audit")]
    assert lines == [(5, False), (10, True), (5, False), (10, True)]
    after, edges = spoken(analysed), ["onset_ms", "offset_ms"]
    assert after.loc[key, ["answer", "status"]].tolist() == [other, "reviewed"]
    assert (after.loc[key, edges] - before.loc[key, edges]).tolist() == pytest.approx(
        [-10, 10], 0.02
    )
    assert after.drop([key]).equals(before.drop([key]))


def test_the_report_counts_the_changed_answers_of_the_sample(analysed):
    desk = Desk(analysed, 100)
    accepted = spoken(analysed).query("block == 'test' and status == 'accepted'")["answer"]
    for (key, word), change in zip(accepted.items(), (0, 1, 0), strict=False):
        shown = {name: desk.show(key)[name] for name in ("wav_digest", "edges_ms")}
        desk.decide(key, Submission(answer=str((int(word) + change) % 10), sure=True, **shown))
    report = analyze(analysed, jobs=1).report.read_text(encoding="utf-8")
    assert "sample of 3 accepted answers, the listener changed 1" in report


def test_keys_mean_what_the_study_and_the_keyboard_say(colours, browser):
    with served(colours) as url:
        page = Page(browser, url)
        assert (page.text("count"), page.text("banner")) == ("0 of 10 checked", "Simulated data")
        assert "<b>green</b>" in page.text("words")
        page.go_to(("P01", 2, 1))
        page.send(key="r", code="KeyR", repeat=True)
        page.press("b")
        page.send(key="-", code="Digit6")  # AZERTY
        page.go_to(("P01", 2, 2))
        page.send(key="к", code="KeyR")  # Russian
        assert saved(colours, "answer") == [("blue",), (None,), ("red",)]

        page.press("/", Keys.BACKSPACE + "99" + Keys.ENTER)
        assert "Check the numbers" in page.text("notice")
        page.press(Keys.BACKSPACE, Keys.BACKSPACE, "3", Keys.ENTER)
        assert (page.key, len(saved(colours))) == (("P01", 3, 2), 3)


def test_nothing_is_dropped_or_saved_unnoticed(colours, browser):
    wav = colours / "data/P01/verbal/trial-002.wav"
    with served(colours) as url:
        page = Page(browser, url)
        page.go_to(first := ("P01", 2, 2))
        assert not page.holds_back
        page.drag(4400, 5400, span_ms=(4200, 1000 * soundfile.info(wav).duration))
        page.press(Keys.PAGE_DOWN)
        assert (page.key, page.text("moved"), page.holds_back) == (first, "not saved", True)
        assert "edges are not saved" in page.text("notice")

        page.press("r")
        assert "before the beep" in page.text("notice") and saved(colours) == []
        decisions_file(Study.open(colours), "P01").mkdir(parents=True)
        page.press("r")
        assert page.text("notice").startswith("Not saved. ") and page.key == first
        decisions_file(Study.open(colours), "P01").rmdir()
        page.press("r", "r")
        assert saved(colours, "answer", "onset_ms")[0] == ("red", pytest.approx(4400, abs=10))


def test_a_double_click_answers_once(colours, browser):
    with served(colours) as url:
        page = Page(browser, url)
        page.go_to(("P01", 2, 1))
        no_answer = browser.find_element(By.XPATH, "//button[starts-with(., 'No answer')]")
        ActionChains(browser, duration=0).click(no_answer).pause(0.1).click().perform()
        page.wait()
        browser.execute_script(  # the second click of a slow hand
            "words.querySelector('button').dispatchEvent(new MouseEvent('click', {detail: 2}))"
        )
        page.wait()
        assert saved(colours, "trial", "prompt", "answer") == [(2, 1, None)]


def test_a_second_tab_does_not_overwrite_the_first(colours, browser):
    with served(colours) as url, served(colours) as second_url:
        page, first_tab = Page(browser, url), browser.current_window_handle
        page.go_to(key := ("P01", 2, 1))
        browser.switch_to.new_window("tab")
        other = Page(browser, second_url)
        other.go_to(key)
        other.press("r")
        browser.close()
        browser.switch_to.window(first_tab)
        page.press("b")
        assert "another tab" in page.text("notice") and page.text("decision") == "Saved as: red"
        assert saved(colours, "answer") == [("red",)]
        page.press("b")
        assert saved(colours, "answer") == [("red",), ("blue",)]


def settle_all_that_can_be_heard(study):
    desk = Desk(study, 3)
    for _, *numbers in desk.queue:
        if "lost" not in (shown := desk.show(("P01", *numbers))):
            desk.decide(("P01", *numbers), Submission(wav_digest=shown["wav_digest"]))


def test_a_lost_recording_is_settled_and_the_last_save_confirmed(colours, browser):
    settle_all_that_can_be_heard(colours)
    with served(colours) as url:
        page = Page(browser, url)
        assert (page.key, page.text("count")) == (("P01", LOST, 1), "8 of 10 checked")
        assert "no such file" in page.text("advice")
        page.press("-", "?", "?")
        assert page.text("notice").startswith(
            f"Saved P01, trial {LOST}, answer 2: cannot be heard. Nothing is left"
        )
    assert saved(colours, "trial", "inaudible")[8:] == [(LOST, True)] * 2


def test_the_report_is_final_once_lost_answers_are_left_out(colours):
    settle_all_that_can_be_heard(colours)
    assert load_source(colours).notes[-1].endswith("until they are reviewed: 2")
    for prompt in (1, 2):
        Desk(colours, 3).decide(("P01", LOST, prompt), Submission(wav_digest="", inaudible=True))
    results = analyze(colours, jobs=1)
    assert results.n_doubtful == 0 and all(Desk(colours, 3).queue.values())
    assert "Provisional" not in results.report.read_text(encoding="utf-8")
    assert not any("Doubtful" in note for note in load_source(colours).notes)
    assert not Explorer(colours).now.listing.table["flags"].str.contains("doubtful").any()
    assert results.table("left_out").query("code == 'inaudible'")["n"].tolist() == [2]
    assert results.table("answers").set_index("trial").loc[LOST, "correct"].isna().all()


def test_the_command_saves_a_word_that_a_closed_list_lacks(colours, chromium):
    with serving(colours) as url:
        page = Page(chromium, url)
        page.go_to(key := ("P01", 3, 1))
        page.press(",Purple" + Keys.ENTER, Keys.ENTER)
    page.press(Keys.BACKSPACE)
    assert "has stopped" in page.text("notice")
    console_faults(chromium)
    row = spoken(colours).loc[key]
    assert row[["answer", "said", "correct"]].tolist() == [None, "purple", False]


def test_a_spreadsheets_words_are_keys_and_others_are_typed(naming, browser):
    rows = spoken(naming)
    boat, other = (rows.index[rows["stimulus"].str.contains(name)][0] for name in ("boat", "tree"))
    with served(naming) as url:
        page = Page(browser, url)
        page.go_to(boat)
        page.press(".", ",sh" + Keys.TAB + Keys.ENTER)
        page.go_to(other)
        page.press(",tre" + Keys.ENTER)
        assert "not on the list" in page.text("notice") and len(saved(naming)) == 1
        page.press(Keys.ENTER)
    scored = spoken(naming).loc[[boat, other], ["answer", "said", "correct"]]
    assert scored.to_numpy().tolist() == [["boat", "ship", True], [None, "tre", False]]


def test_a_long_list_is_typed_with_completion(naming, browser):
    words = {f"thing{n}": [f"thing{n}"] for n in range(200)} | {"sofa": ["sofa", "Canapé"]}
    edited(Study.open(naming), {"answers": {"words": words | {"can": ["can"]}}})
    with served(naming) as url:
        page = Page(browser, url)
        page.go_to(("P01", 1, 1))
        page.press("can")
        assert page.text("completions").split() == ["can", "Canapé"]
        page.press(Keys.DOWN + Keys.ENTER)
    assert saved(naming, "trial", "answer", "unlisted") == [(1, "sofa", False)]
