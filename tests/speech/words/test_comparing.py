import numpy as np
import pytest

from eyespy.speech.words.comparing import bare, compare, split_words
from eyespy.speech.words.sequence import naming_list
from eyespy.speech.words.table import word_cells
from eyespy.speech.words.word import Word
from eyespy.study.settings.speech import DIGIT_WORDS, Answers

NO_LIST = Answers(words={})


@pytest.mark.parametrize(
    ("said", "expected", "slips"),
    [
        ("The CAT, sat.", "the cat sat", []),
        ("a couch", "a sofa|couch", []),
        ("a x c", "a b c", [(1, 1, "wrong")]),
        ("a c", "a b c", [(None, 1, "omitted")]),
        ("a b x c", "a b c", [(2, None, "inserted")]),
        ("a b b b c", "a b c", [(2, 1, "repeated"), (3, 1, "repeated")]),
        ("a b c b c d", "a b c d", [(3, 1, "repeated"), (4, 2, "repeated")]),
        ("a b", "a b a b", [(None, 2, "omitted"), (None, 3, "omitted")]),  # stopped early
        ("a the z", "a x the y the z", [(None, n, "omitted") for n in (1, 2, 3)]),  # a lost line
        ("", "a", [(None, 0, "omitted")]),
    ],
)
def test_each_kind_of_slip_by_hand(said, expected, slips):
    assert [p for p in compare(said.split(), expected.split()) if p.match != "right"] == slips


def test_every_word_has_one_row_in_order_at_the_least_cost():
    def cheapest(said, expected, last=None):
        ways = []
        if said and expected:
            ways.append(10 * (said[0] != expected[0]) + cheapest(said[1:], expected[1:]))
        if said:
            ways.append(4 + 4 * (last != "extra") + cheapest(said[1:], expected, "extra"))
        if expected:
            ways.append(4 + 4 * (last != "omitted") + cheapest(said, expected[1:], "omitted"))
        return min(ways, default=0)

    rng = np.random.default_rng(0)
    for _ in range(150):
        said, expected = (rng.choice(list("abc"), rng.integers(6)).tolist() for _ in range(2))
        pairings = compare(said, expected)
        kinds = [p.match.replace("repeated", "inserted") for p in pairings]
        assert [p.said for p in pairings if p.said is not None] == list(range(len(said)))
        due = [p.expected for p, kind in zip(pairings, kinds, strict=True) if kind != "inserted"]
        assert due == list(range(len(expected)))
        costs = [
            {"right": 0, "wrong": 10}.get(kind, 4 if kind == before else 8)
            for before, kind in zip(["", *kinds], kinds, strict=False)
        ]
        assert sum(costs) == cheapest(said, expected)


def test_texts_as_people_type_them():
    words = split_words("“Well—it's\ncafé - well-made,” he\u00a0said.")
    assert [bare(word) for word in words] == ["Well", "it's", "café", "well-made", "he", "said"]
    assert split_words("red,green;blue") == ["red", "green", "blue"]


def test_an_omission_is_only_as_sure_as_its_gap():
    words = [
        Word("one", 0, 1, "accepted"),
        Word("three", 2, 3, "accepted", gap_doubtful=True),
        Word("five", 4, 5, "accepted"),
        Word("seven", 6, 7, "doubtful"),
    ]
    rows = list(word_cells(words, list("01234567"), NO_LIST))
    assert [row["match"] for row in rows] == ["omitted", "right"] * 4
    assert [row["status"] for row in rows[::2]] == ["doubtful", "accepted", "doubtful", "doubtful"]
    assert [row["expected_index"] for row in rows] == list(range(1, 9))


def test_a_string_of_few_items_is_told_from_prose():
    colours = Answers(words=["red", "green", "blue"])
    assert naming_list([], colours) == naming_list(["Red,", "blue"], colours) == colours
    assert naming_list(["4", "2"], NO_LIST).words == DIGIT_WORDS
    assert list(naming_list(["dog", "cat"] * 3, NO_LIST).words) == ["cat", "dog"]
    assert naming_list(["the", "red", "cat"], colours) is None
    assert naming_list([], NO_LIST) is None
