"""What is made of two models' texts. The texts are given, so no model is needed."""

import numpy as np
import pytest

from eyespy.speech.choice import Candidate
from eyespy.speech.naming import Namer, Naming
from eyespy.speech.recognition.transcriber import Transcript
from eyespy.speech.recognition.wording import has_several_syllables, is_hesitation, spoken_form
from eyespy.speech.timing.edges import Edges
from eyespy.speech.timing.utterances import Cut
from eyespy.study.settings.speech import Answers

LIST = Answers().expecting(["sofa|couch", "voyager", "dog", "orange", "B", "7"])


def starting(onset_ms):
    edges = Edges(onset_ms, np.zeros(1), onset_ms + 400, 40)
    return Candidate(Cut(np.zeros(1), slice(1), edges, True, 1), None)


def named(first, second=None, answers=LIST, onset_ms=500):
    """Each model's hearing is (free text, its probability, primed text, its probability)."""
    namer, sound = Namer(answers), starting(onset_ms)
    namer._write = lambda heard, _: [
        (Transcript(heard[0], (), heard[1:2]), Transcript(heard[2], (), heard[3:]))
    ]
    found = namer.first(first, [sound], [None])
    (found,) = namer.second(second, [sound], found) if second else found
    return found.answer, found.said, found.sure(answers)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (("Couch!", 0.3, "Couch.", 0.51), None, ("sofa", "couch", True)),
        (("Couch!", 0.3, "Couch.", 0.49), None, ("sofa", "couch", False)),
        (("Uh, dog", 0.5, "Um, dog.", 0.9), None, ("dog", "dog", True)),
        (("7", 0.5, "7.", 0.9), None, ("7", "seven", True)),
        (("Doug", 0.2, "dog", 0.9), None, ("dog", "dog", False)),
        (("Doug", 0.2, "dog", 0.9), ("Doug", 0.3, "Dog.", 0.21), ("dog", "dog", True)),
        (("Doug", 0.2, "dog", 0.9), ("Doug", 0.3, "Dog.", 0.19), ("dog", "dog", False)),
        (("Boy", 0.2, "Boy", 0.2), ("Voyage", 0.4, "Voyager", 0.9), ("voyager", "voyager", False)),
        (("Fog", 0.2, "Fog", 0.2), ("Fog", 0.7, "Dog", 0.5), ("dog", "dog", False)),
        (("Be", 0.2, "B", 0.6), ("Be", 0.2, "B", 0.6), ("B", "B", False)),
        (("Bag", 0.9, "Bag", 0.9), None, (None, "bag", False)),
        (("Bag", 0.5, "Bag", 0.5), ("Bag", 0.5, "Bag.", 0.41), (None, "bag", True)),
        (("Back", 0.5, "Back", 0.5), ("Bag", 0.5, "Bag.", 0.7), (None, "bag", False)),
        (("oranges", 1, "oranges", 1), ("oranges", 1, "oranges", 1), (None, "oranges", False)),
        (("A dog", 1, "A dog", 1), ("A dog", 1, "A dog", 1), ("dog", "a dog", False)),
        (("Um", 1, "Um", 1), ("Um", 1, "Um", 1), (None, "um", False)),
        (("Bye", 1, "Bye", 1), ("Bye", 1, "Bye", 1), (None, "bye", False)),
    ],
)
def test_what_is_accepted(first, second, expected):
    assert named(first, second) == expected


def test_the_list_does_not_supply_a_start_that_the_recording_missed():
    texts = "Wager", 0.1, "Voyager", 0.9
    assert named(texts, texts)[2] and not named(texts, texts, onset_ms=4)[2]
    assert named(("Voyager", 0.1, "Voyager", 0.9), onset_ms=4)[2]


@pytest.mark.parametrize(("listed", "written"), [("twelve", "12"), ("12", "Twelve")])
def test_a_number_written_the_other_way_is_not_accepted_as_another_word(listed, written):
    texts, answers = (written, 1, written, 1), Answers().expecting([listed, "dog"])
    assert named(texts, texts, answers) == (None, written.lower(), False)
    assert named(texts, texts, Answers(words={}))[2]


def test_no_text_is_not_a_listed_sign():
    assert named(("", 1, "", 1), answers=Answers().expecting(["+", "dog"])) == (None, "", False)


def test_without_a_list_one_clear_text_is_enough():
    assert named(("Bag", 0.81, "Bag", 0.81), answers=Answers(words={})) == (None, "bag", True)


def test_confidence_is_the_default_limit_at_the_needed_probability():
    namer = Namer(LIST)
    namer._write = lambda *_: [2 * (Transcript("dog", (), (0.5, 0.4)),)]
    (found,) = namer.second(None, [starting(500)], [Naming(None, "", 0)])
    assert found.confidence == pytest.approx(0.6)


@pytest.mark.parametrize(("text", "hesitant"), [("Uh, dog.", True), ("Dog, uh", False)])
def test_an_uh_in_the_text_is_noticed(text, hesitant):
    namer = Namer(LIST)
    namer._write = lambda *_: [2 * (Transcript(text, (), (0.9,)),)]
    assert namer.first(None, [starting(500)], [None])[0].hesitant == hesitant


def test_words_as_written():
    assert spoken_form("- ¡Don't, GRÜN! पांच.") == "don't grün पांच"
    assert all(map(is_hesitation, ["", "Uh...", "Ähm, äh", "Hmmmm.", "Hahaha", "euh"]))
    assert not any(map(is_hesitation, ["ham", "he", "mum", "a", "uh dog", "hum"]))
    assert all(map(has_several_syllables, ["operator", "zéro", "table", "ice cream"]))
    assert not any(map(has_several_syllables, ["nine", "three", "eight", "four"]))


def test_a_list_from_right_answers(monkeypatch):
    monkeypatch.delenv("EYESPY_SECOND_MODEL")
    words = Answers().expecting(["sofa | couch", "Dog", "dog", "cup|mug", "mug", ""]).words
    assert words == {"sofa": ("sofa", "couch"), "Dog": ("Dog",), "cup": ("cup",), "mug": ("mug",)}
    assert Answers().larger_model == "" and LIST.larger_model == "openai/whisper-small"


def test_no_list_from_right_answers_gives_a_word_two_meanings():
    rng, pool = np.random.default_rng(0), ["a", "A", "b", "c", "7", "seven", "0", "oh"]
    for _ in range(300):
        expects = ["|".join(rng.choice(pool, rng.integers(1, 4))) for _ in range(4)]
        Answers(words=Answers().expecting(expects).words)
