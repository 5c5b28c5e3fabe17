from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from eyespy.speech.recognition.hearing import Hearing
from eyespy.speech.recognition.settling import settle

WORDS = 6
SOUNDS = np.random.default_rng(0).standard_normal((WORDS + 2, 300))


def hearing(sound, scores, rng, rival=0.01, spread=0.5):
    every = np.full(WORDS, 0.002)
    every[list(scores)] = list(scores.values())
    profile = SOUNDS[sound] + spread * rng.standard_normal(300)
    return Hearing(every, "", rival, 0.02, False, profile)


def session(rng, spread=0.5):
    return [
        hearing(word, {word: 0.9}, rng, spread=spread) for word in range(WORDS) for _ in range(10)
    ]


def last_verdict(hearings):
    return settle(hearings, [False] * len(hearings))[-1]


def test_confidence_by_hand():
    heard = Hearing(np.array([0.1, 0.6, 0.05]), "", 0.05, 0.035, False, np.zeros(1))
    assert (heard.best, round(heard.confidence, 6)) == (1, 0.6)  # .6 / (.7 + .2 + .07 + .03)


@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(0, WORDS - 1))
def test_an_unsure_word_that_sounds_like_the_sure_ones_is_settled(seed, word):
    rng = np.random.default_rng(seed)
    unsure = hearing(word, {word: 0.05, (word + 1) % WORDS: 0.08}, rng, rival=0.1)
    verdict = last_verdict([*session(rng), unsure])
    assert unsure.confidence < 0.2
    assert (verdict.answer, verdict.confidence > 0.9) == (word, True)


def test_another_word_stays_unsure_however_often_it_is_said():
    rng = np.random.default_rng(1)
    others = [hearing(WORDS, {2: 0.05}, rng, rival=0.4) for _ in range(8)]
    assert last_verdict([*session(rng), *others]).confidence < 0.1


def test_among_unlike_voices_nothing_changes():
    rng = np.random.default_rng(2)
    mixed = [*session(rng, spread=4), hearing(1, {1: 0.05}, rng, rival=0.1, spread=4)]
    verdicts = settle(mixed, [False] * len(mixed))
    assert [v.answer for v in verdicts] == [h.best for h in mixed]
    assert [v.confidence > 0.6 for v in verdicts] == [h.confidence > 0.6 for h in mixed]


def test_a_session_without_sure_answers_settles_nothing():
    rng = np.random.default_rng(3)
    vague = [hearing(n % WORDS, {n % WORDS: 0.2}, rng, rival=0.2) for n in range(60)]
    assert max(verdict.confidence for verdict in settle(vague, [False] * 60)) < 0.2
    assert settle([], []) == []


def test_a_sound_that_only_its_own_repeats_resemble_is_not_settled():
    rng = np.random.default_rng(4)
    half_like_two = (SOUNDS[2] + SOUNDS[WORDS]) / np.sqrt(2)
    variants = [
        replace(hearing(2, {2: 0.005}, rng, rival=0.15), profile=half_like_two + noise)
        for noise in 0.5 * rng.standard_normal((4, 300))
    ]
    assert last_verdict([*session(rng), *variants]).confidence < 0.1


def test_a_sure_word_that_sounds_like_another_answer_is_not_accepted_as_heard():
    rng = np.random.default_rng(5)
    verdict = last_verdict([*session(rng), hearing(3, {1: 0.9}, rng)])
    assert verdict.answer == 3 or verdict.confidence < 0.6


def test_a_noise_does_not_grow_familiar_with_the_size_of_the_session():
    rng = np.random.default_rng(6)
    words = [each for _ in range(8) for each in session(rng)]
    noise = hearing(WORDS, {0: 0.02}, rng)
    for n in range(3):  # a few answers had the same noise behind them
        words[n] = replace(words[n], profile=words[n].profile + SOUNDS[WORDS])
    assert not settle([*words, noise], [False] * len(words) + [True])[-1].familiar


def test_two_hearings_are_pooled_and_keep_the_first_profile():
    first = Hearing(np.array([0.2, 0.1]), "a", 0.1, 0.2, False, np.ones(1))
    pooled = first.averaged(Hearing(np.array([0.0, 0.9]), "b", 0, 0, False, np.zeros(1)))
    assert (pooled.scores.tolist(), pooled.word, pooled.profile) == ([0.1, 0.5], "b", 1)
    assert (pooled.rival, pooled.not_speech) == (0.05, 0.1)


def test_noises_do_not_take_over_the_cluster_of_an_answer_that_nobody_gave():
    rng = np.random.default_rng(7)
    words = session(rng)[10:]
    noises = [hearing(WORDS, {0: 0.05}, rng) for _ in range(12)]
    verdicts = settle([*words, *noises], [False] * (len(words) + 2) + [True] * 10)
    assert [verdict.familiar for verdict in verdicts] == [True] * len(words) + [False] * 12
