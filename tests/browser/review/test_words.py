"""Mending continuous speech. "The cat sat on my mat" was heard as "the cap? sat ? my mat you?"."""

from selenium.webdriver.common.keys import Keys

from eyespy.browser.explore.explorer import Explorer
from eyespy.browser.review.desk import Desk
from eyespy.browser.review.submission import Submission
from eyespy.study.folder import Study
from eyespy.study.word_decisions import MarkedWord, WordDecision, save_word_decision
from tests.browser.browser import console_faults
from tests.browser.review.conftest import TEXT
from tests.browser.review.page import Page, saved, served, table

WAV_START_MS = -90  # the recording starts 10 ms into the trial, and the screen 100 ms
READING = ("p", 1, 1)


def words(study, trial=1):
    rows = table(study, "words").query(f"trial == {trial}")
    return [
        (row.said, row.match, row.status, row.onset_ms and row.onset_ms - WAV_START_MS)
        for row in rows.itertuples()
    ]


def mend(desk, word, address=READING, **sent):
    shown = desk.show_word(address, word)
    known = {name: shown[name] for name in ("wav_digest", "version", "edges_ms", "word")}
    return desk.decide(address, Submission(**known | sent), of_word=True)


def test_a_listener_mends_each_doubtful_word(read_aloud, browser):
    with served(read_aloud) as url:
        page = Page(browser, url)
        while "word" not in page.text("place"):
            page.press(Keys.PAGE_DOWN)
        assert page.text("place") == "p, trial 1, answer 1, word 2 of 6"
        assert "cap? cat sat sat \N{EN DASH}? on" in " ".join(page.text("context").split())
        page.press(".", Keys.BACKSPACE, Keys.LEFT, "ca" + Keys.TAB + Keys.ENTER)
        assert page.text("place").endswith("word 3 of 6")
        page.drag(1100, 1300, span_ms=(0, 2700))
        page.press("on" + Keys.ENTER)
        assert "This adds a word" in page.text("notice")
        page.press(Keys.ENTER)
        assert page.text("place").endswith("word 7 of 7")
        page.press("<", ">", "-")
        page.go_to(("p", 2, 1))
        page.press("the" + Keys.ENTER)
        assert page.text("notice").startswith("Move the edges")
        page.press(Keys.RIGHT, "," + Keys.ENTER)
    assert console_faults(browser) == []
    assert saved(read_aloud, "undone", name="words") == [(n == 1,) for n in range(6)]
    assert words(read_aloud, 2)[0][:3] == ("the", "right", "reviewed")
    found = words(read_aloud)
    assert abs(found[3][3] - 1100) < 6
    assert found == [
        ("the", "right", "accepted", 200),
        ("cat", "right", "reviewed", 395),
        ("sat", "right", "accepted", 700),
        ("on", "right", "reviewed", found[3][3]),
        ("my", "right", "accepted", 1400),
        ("mat", "right", "accepted", 1600),
    ]
    assert table(read_aloud, "words")["offset_ms"].iloc[0] - WAV_START_MS == 395


def test_a_word_is_undone_on_another_day_and_only_the_one_in_view(read_aloud, browser):
    desk = Desk(read_aloud, 0)
    mend(desk, 1, answer="cat")
    mend(desk, 5, answer=None)
    mend(desk, 0, answer="a")
    with served(read_aloud) as url:
        page = Page(browser, url)
        page.go_to(READING)
        page.press(">")
        assert page.text("decision").startswith("Saved as: cat")
        page.press(Keys.BACKSPACE, Keys.BACKSPACE)
        assert page.text("notice").startswith("Nothing to undo")
        page.press(">", ">", ">")
        assert page.text("decision").startswith("A word was removed here")
        page.press(Keys.BACKSPACE)
    assert [word[0] for word in words(read_aloud)] == ["a", "cap", "sat", None, "my", "mat", "you"]


def test_a_doubtful_start_comes_up_after_the_recordings_with_doubtful_words(read_aloud):
    sure = [
        MarkedWord(said=w, onset_ms=300 * n, offset_ms=300 * n + 200) for n, w in enumerate(TEXT)
    ]
    sure[2] = sure[2].model_copy(update={"onset_doubtful": True})
    digest = Desk(read_aloud, 0).show_word(READING, 0)["wav_digest"]
    marked = WordDecision(task="adopted", trial=1, prompt=1, wav_digest=digest, words=sure)
    save_word_decision(Study.open(read_aloud), "p", marked)
    desk = Desk(read_aloud, 0)
    assert [key[1] for key in desk.passages] == [2, 1]
    assert Explorer(read_aloud).now.listing.table["flags"].fillna("").tolist() == [
        "",
        "doubtful words",
    ]
    assert desk.show_word(READING, None)["word"] == 2
    assert mend(desk, 2, answer="sat")["done"]
    assert [key[1] for key in Desk(read_aloud, 0).passages] == [2]


def test_words_are_split_joined_and_confirmed_as_left_out(read_aloud):
    desk = Desk(read_aloud, 0)
    assert mend(desk, 2, answer="sat")["next_word"] == 5
    assert words(read_aloud)[3] == (None, "omitted", "reviewed", None)
    assert mend(desk, 1, answer="uh, cat", typed=True)["next_word"] == 1
    assert words(read_aloud)[1:3] == [
        ("uh", "inserted", "doubtful", 400),
        ("cat", "right", "doubtful", 550),
    ]
    joined = {"answer": "cat", "edges_ms": (400, 700)}
    assert mend(desk, 2, **joined) == {"question": "This also replaces “uh”."}
    mend(desk, 2, sure=True, **joined)
    assert mend(desk, 5, answer=None)["done"]
    assert [word[0] for word in words(read_aloud)] == ["the", "cat", "sat", None, "my", "mat"]
    assert [key[1] for key in Desk(read_aloud, 0).passages] == [2]


def test_a_gap_before_a_doubtful_word_does_not_hold_the_listener(read_aloud):
    desk = Desk(read_aloud, 0)
    mend(desk, 3, answer="my own")
    assert mend(desk, 2, answer="sat")["next_word"] == 3


def test_silence_is_confirmed_or_left_out(read_aloud):
    desk, silent = Desk(read_aloud, 0), ("p", 2, 1)
    assert set(words(read_aloud, 2)) == {(None, "omitted", "doubtful", None)}
    assert mend(desk, None, silent, answer=None)["done"]
    assert set(words(read_aloud, 2)) == {(None, "omitted", "reviewed", None)}
    desk.decide(READING, Submission(wav_digest=desk.show(READING)["wav_digest"], inaudible=True))
    assert table(read_aloud, "words").query("trial == 1")["excluded"].notna().all()
    assert not Desk(read_aloud, 0).passages
