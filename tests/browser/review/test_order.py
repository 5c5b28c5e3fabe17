import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyespy.browser.review.answers import Answer, listening_order
from eyespy.browser.review.keys import word_keys
from eyespy.study.keys import SessionKey


def answer(trial, status="accepted", onset_doubtful=False, who="P01", seed=0, **others):
    fields = {"prompt": 1, "wav": Path("x.wav"), "opens_ms": 0, "next_opens_ms": math.inf}
    fields |= {"span_ms": (0, math.inf), "cue": "beep", "running": False, "only_timed": False}
    fields |= {"word": "1", "edges_ms": (1, 2), "counts": True, "audible": True} | others
    return Answer(
        SessionKey(who, "naming"),
        trial,
        status=status,
        onset_doubtful=onset_doubtful,
        seed=seed,
        **fields,
    )


def test_doubtful_words_come_first_lost_recordings_last_and_practice_never():
    later = [answer(1, "empty"), answer(2, onset_doubtful=True)]
    first = [answer(3, "doubtful"), answer(4, "doubtful", True)]
    never = [
        answer(5),
        answer(8, "timed"),
        answer(6, "doubtful", counts=False),
    ]
    lost = [answer(7, "doubtful", audible=False)]
    order = listening_order([*lost, *later, *never, *first], 0)
    assert (set(order[:2]), set(order[2:4]), order[4:]) == (set(first), set(later), lost)
    assert listening_order([answer(1, counts=False)], 100) == []


@given(st.integers(0, 2**32), st.floats(0, 50))
def test_the_sample_only_grows_with_more_people_or_a_larger_share(seed, percent):
    few = [answer(n, seed=seed) for n in range(60)]
    more = [answer(n, who="A00", seed=seed) for n in range(60)] + few
    order = listening_order(few, percent)
    assert [a for a in listening_order(more, percent) if a.session.participant == "P01"] == order
    assert set(order) <= set(listening_order(few, 2 * percent))


def test_any_start_of_the_queue_holds_an_unbiased_sample():
    # A fifth of the accepted answers have doubtful onsets, and so come up whether sampled or not.
    accepted = [answer(n, onset_doubtful=n % 5 == 0) for n in range(20_000)]
    doubtful = [answer(n, "doubtful", prompt=2) for n in range(4000)]
    order = listening_order(accepted + doubtful, 10)
    assert len(order) == len(set(order))
    for part in np.array_split(np.array(order), 2):
        sample = [a for a in part if a.sampled(10)]
        assert len(sample) == pytest.approx(1000, abs=4 * math.sqrt(20_000 * 0.05 * 0.95))
        share = np.mean([a.onset_doubtful for a in sample])
        assert share == pytest.approx(0.2, abs=4 * math.sqrt(0.2 * 0.8 / 1000))


def test_words_get_the_studys_keys_or_those_that_one_would_guess():
    assert word_keys("0123456789", {}) == {digit: digit for digit in "0123456789"}
    colours = word_keys(["green", "grey", "red", "Écru", "apple", "A", "красный"], {})
    assert list(colours.values()) == ["g", "y", "r", "e", "p", "a", "1"]
    given = {"blue": "B", "red": "left", "grey": "num_4", "pink": "-"}
    keys = word_keys(["black", *given], given)
    assert keys == {"black": "l", "blue": "b", "red": "r", "grey": "4", "pink": "p"}


@given(st.dictionaries(st.text(min_size=1, max_size=6), st.text("ab-", max_size=2), max_size=30))
def test_no_two_words_share_a_key_and_a_long_list_has_none(given_keys):
    keys = set(word_keys(given_keys, given_keys).values()) - {""}
    assert len(keys) == (len(given_keys) if len(given_keys) <= 20 else 0)
