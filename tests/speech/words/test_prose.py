"""How the text is weighed against what Whisper wrote, with likelihoods set by hand."""

from types import SimpleNamespace

import pytest

from eyespy.speech.words import prose
from eyespy.speech.words.phrase import Written
from eyespy.speech.words.placing import Place


def hear(monkeypatch, written, text, untold=0, told=0, lasts_ms=()):
    """Any other wording than ``written`` fits worse, by ``untold`` or by ``told``."""
    written, lasts_ms = written.split(), dict(lasts_ms)
    phrase = SimpleNamespace(
        words=[Written(word, 0.9) for word in written],
        log_likelihoods=lambda *wordings, primer="": [
            -(words != written) * (told if primer else untold) for words in wordings
        ],
        heard_by=lambda timer: None,
    )

    def place(block, span, timed, words):
        lengths_ms = [lasts_ms.get(word, 200) / words.count(word) for word in words]
        return [Place(0, ms, False, ms) for ms in lengths_ms]

    monkeypatch.setattr(prose, "hear_phrases", lambda *_: [phrase])
    monkeypatch.setattr(prose, "place_words", place)
    block = SimpleNamespace(start_ms=0, phrases=lambda: [(0, 1)], clip=lambda span: None)
    words = prose.hear_prose([block], text.split(), "", None, None)
    return " ".join(word.said + "?" * (word.status == "doubtful") for word in words)


@pytest.mark.parametrize(
    ("untold", "told", "found"),
    [(1, -3, "cat"), (2.5, -3, "cat?"), (8, 1, "cap?"), (12, 7, "cap")],
)
def test_the_text_wins_only_where_it_fits_the_sound(monkeypatch, untold, told, found):
    assert hear(monkeypatch, "the cap sat", "the cat sat", untold, told) == f"the {found} sat"


def test_spacing_is_no_slip_and_a_written_repeat_is_never_tidied(monkeypatch):
    assert (
        hear(monkeypatch, "the blue jay", "the bluejay", 20, 20, {"bluejay": 560}) == "the bluejay"
    )
    assert (
        hear(monkeypatch, "the cat cat sat", "the cat sat", 1, -3, {"cat": 400})
        == "the cat cat? sat"
    )


@pytest.mark.parametrize(
    ("cat_ms", "untold", "found"),
    [(200, 2, "cat"), (400, 2, "cat cat?"), (400, 10, "cat"), (1200, 10, "cat?")],
)
def test_a_drawn_out_word_may_be_two(monkeypatch, cat_ms, untold, found):
    text = "the cat sat low"
    assert hear(monkeypatch, text, text, untold, lasts_ms={"cat": cat_ms}) == f"the {found} sat low"
