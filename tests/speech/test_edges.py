import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st

from eyespy.speech.choice import first_answer, loudest_voice
from eyespy.speech.listening import Listening
from eyespy.speech.recognition.hearing import Hearing
from eyespy.speech.timing.spectra import fit_tones, power_spectra, without_tones
from eyespy.speech.timing.utterances import find_utterances
from eyespy.study.settings.tasks import Verbal
from tests.speech.trials import hiss, tone, trial, vowel

SIX = np.r_[0.1 * hiss(140), vowel(150), np.zeros(16 * 70), 0.1 * hiss(120)]  # 480 ms
DEFAULT = Verbal()


def edges(track, verbal=DEFAULT):
    chosen = map(loudest_voice, find_utterances(track, Listening.of_verbal(verbal)))
    return [choice and choice.cut.edges for choice in chosen]


def test_power_spectra_match_scipy():
    sound = hiss(100).astype(np.float32)
    _, _, spectra = scipy.signal.stft(sound, nperseg=160, noverlap=96, padded=False)
    np.testing.assert_allclose(power_spectra(sound, 10, 4), np.abs(80 * spectra.T) ** 2, atol=0.01)


def test_a_late_beep_is_subtracted():
    track = trial(snr_db=80, beeps=((37, 1000), (4611, 1000)))
    assert (
        without_tones(track, fit_tones(track, Listening.of_verbal(DEFAULT).tones)).std()
        < track.std() / 10
    )


@pytest.mark.parametrize("late_ms", [20, 275, 340])
def test_an_error_sound_that_waited_for_the_voice_key_is_subtracted_whole(late_ms):
    track = trial((1500 + late_ms, tone(400, 250)), snr_db=80, beeps=())
    left = without_tones(track, fit_tones(track, Listening.of_verbal(DEFAULT).tones))
    assert left.std() < track.std() / 10
    assert edges(track) == [None, None]


def test_a_faint_murmur_is_passed_over_but_puts_the_onset_in_doubt():
    murmur = 10 ** (-48 / 20) * hiss(200, 300, 2000)
    onset_ms, doubtful = edges(trial((500, murmur), (700, vowel()), snr_db=70))[0].onset()
    assert (onset_ms, doubtful) == (pytest.approx(700, abs=12), True)


@settings(max_examples=30)
@given(
    at_ms=st.integers(30, 3000),
    snr_db=st.integers(20, 70),
    gain=st.sampled_from([0.01, 1, 5]),
    seed=st.integers(0, 99),
)
def test_weak_fricatives_count_at_both_ends_at_any_time_and_level(at_ms, snr_db, gain, seed):
    first, second = edges(gain * trial((at_ms, SIX), snr_db=snr_db, seed=seed))
    masked = snr_db < 35 or at_ms < 150  # by the noise, or by the beep
    assert first.onset("six")[0] == pytest.approx(at_ms, abs=40 if masked else 12)
    assert first.offset_ms == pytest.approx(at_ms + 480, abs=60)
    assert second is None


@pytest.mark.parametrize("word", ["", "six"])
def test_spelling_invents_no_fricative_where_it_would_be_audible(word):
    assert edges(trial((700, vowel()), snr_db=35))[0].onset(word) == (
        pytest.approx(700, abs=8),
        False,
    )


def test_tones_breath_and_clicks_are_no_answer():
    noises = (1520, tone(400, 250)), (700, 0.5 * hiss(400, 300, 3000)), (5000, 5 * hiss(12, 0))
    assert edges(trial(*noises, snr_db=40)) == [None, None]


def test_a_word_under_the_error_sound_and_after_a_click():
    first, second = edges(
        trial((1520, tone(400, 250)), (1600, SIX), (4800, hiss(12, 0)), (4950, vowel()))
    )
    assert first.onset("six")[0] == pytest.approx(1600, abs=12)
    assert second.onset()[0] == pytest.approx(4950, abs=12)


def test_the_studys_own_timing_and_pitch_apply():
    verbal = Verbal(windows_ms=((800, 2000),), beep_hz=260, beep_ms=300)
    beep = (830, tone(260, 300))
    assert edges(trial(beep, beeps=()), verbal) == [None]
    (only,) = edges(trial(beep, (1180, vowel()), beeps=()), verbal)
    assert only.onset()[0] == pytest.approx(1180, abs=12)


def test_a_poor_signal_puts_the_onset_in_doubt():
    assert edges(trial((700, vowel()), snr_db=3))[0].onset()[1]


def test_digital_silence_and_mains_hum_change_nothing():
    clean = trial((700, SIX), snr_db=400)
    late_stream = trial((700, SIX)) * (np.arange(96000) > 4000)
    humming = trial((700, SIX), (0, tone(50, 6000) + 0.3 * tone(150, 6000)))
    for track in (clean, late_stream, humming):
        first, second = edges(track.astype(np.float32))
        assert (first.onset("six")[0], second) == (pytest.approx(700, abs=12), None)


@given(st.integers(1, 4000))
def test_a_recording_of_any_length_is_taken(samples):
    assert edges(trial((0, vowel()))[:samples])[1] is None


def test_a_breath_just_before_a_vowel_is_left_out_or_puts_the_onset_in_doubt():
    sounds = (400, 0.05 * hiss(260, 1000, 5000)), (700, vowel())
    onset_ms, doubtful = edges(trial(*sounds))[0].onset("eight")
    assert doubtful or onset_ms == pytest.approx(700, abs=12)


def test_of_two_unclear_sounds_the_much_louder_one_is_the_answer():
    track = trial((600, vowel()), (4000, 0.15 * vowel()))
    (utterances, _) = find_utterances(track, Listening.of_verbal(DEFAULT))
    heard = {
        each.whole: Hearing(np.array([score, 0]), "a", 0.05, 0.05, False, np.zeros(1))
        for each, score in zip(utterances, (0.1, 0.3), strict=True)
    }
    assert first_answer(utterances, heard, ["a"]).cut is utterances[0].whole
