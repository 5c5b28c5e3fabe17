from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyespy.devices.audio.stream import AudioStream
from eyespy.simulation.clock import VirtualClock
from eyespy.simulation.faults import Faults, Timing
from eyespy.simulation.room import Mouth
from eyespy.simulation.sound import VirtualSounddevice, VoicedSounddevice
from eyespy.study.settings.rig import Audio
from tests.devices.bench import click_ms

RATE_HZ = 16_000
CLICK = np.ones(1, np.float32)


def listen(timing=None, faults=None, click_in_block=None):
    clock = VirtualClock(start_ms=1000)
    card, blocks = VirtualSounddevice(clock, timing=timing, faults=faults), []

    def callback(heard, output, frames, times, status):
        output[:] = 0
        output[0] = len(blocks) == click_in_block
        block = SimpleNamespace(heard=heard[:, 0].copy(), times=times, status=status)
        block.at_ms = clock.now_ms()
        blocks.append(block)

    stream = card.Stream(samplerate=RATE_HZ, callback=callback)
    stream.start()
    return clock, card, stream, blocks


def heard(blocks):
    return np.concatenate([block.heard for block in blocks])


def test_our_own_sound_comes_back_after_all_latencies_though_some_are_unreported():
    timing = Timing(block_ms=10, input_latency_ms=5, unreported_input_ms=80, air_ms=1)
    clock, _, stream, blocks = listen(timing, click_in_block=3)
    clock.sleep_ms(500)

    assert stream.latency == pytest.approx((0.015, 0.020))
    assert heard(blocks).argmax() == (30 + 10 + 5 + 80 + 20 + 1) * 16


def test_a_fast_card_puts_a_word_on_a_later_sample():
    clock, card, _, blocks = listen(Timing(audio_ppm=100))
    card.mouth.say(CLICK, 21_000)
    clock.sleep_ms(20_200)

    assert heard(blocks).argmax() == 20 * RATE_HZ + 32


def test_timestamps_date_the_first_sample_and_callbacks_are_never_early():
    clock, _, _, blocks = listen(Timing(audio_ppm=0))
    clock.sleep_ms(2000)

    for number, block in enumerate(blocks):
        age_ms = 1000 * (block.times.currentTime - block.times.inputBufferAdcTime)
        assert block.at_ms - age_ms == pytest.approx(1000 + 50 * number, abs=1e-3)
        assert 62 <= age_ms < 70
    assert len(blocks) == 39


def test_timestamps_can_be_absent():
    clock, _, _, blocks = listen(Timing(adc_timestamps=False))
    clock.sleep_ms(200)

    assert {tuple(block.times) for block in blocks} == {(0, 0, 0)}


def test_the_room_is_never_silent_unless_the_microphone_is():
    clock, card, _, blocks = listen()
    clock.sleep_ms(4000)
    assert 20 * np.log10(heard(blocks).std()) == pytest.approx(-62, abs=1)

    card.faults.microphone = "silent"
    blocks.clear()
    clock.sleep_ms(200)
    assert not heard(blocks).any()


def test_a_dead_microphone_stops_the_stream_without_an_error():
    clock, card, stream, blocks = listen()
    card.faults.microphone = "dead"
    clock.sleep_ms(500)

    assert (blocks, stream.active) == ([], False)
    assert card.query_devices()[0]["max_input_channels"] == 0


def test_an_overrun_loses_blocks_and_flags_the_next():
    clock, _, _, blocks = listen(faults=Faults(overruns=2))
    clock.sleep_ms(250)

    assert [bool(block.status) for block in blocks] == [True, False]


@pytest.mark.parametrize("stamped", [True, False])
def test_the_autopilot_speaks_into_another_modules_stream_on_time(stamped):
    clock, mouth = VirtualClock(1000), Mouth()
    card = VirtualSounddevice(clock, timing=Timing(adc_timestamps=stamped))
    with AudioStream(VoicedSounddevice(card, mouth, 0), Audio(rate_hz=RATE_HZ), clock) as audio:
        for at_ms in (2500, 130_000):  # The second is beyond the end of the ring.
            mouth.say(CLICK / 2, at_ms)
            clock.sleep_ms(at_ms - clock.now_ms())
            assert click_ms(audio.cut(at_ms - 300, at_ms + 300)) == pytest.approx(at_ms, abs=0.2)


@given(st.integers(0, 300), st.integers(1, 200), st.integers(1, 90))
def test_a_word_is_whole_across_any_blocks(start, length, block):
    mouth, word = Mouth(), np.arange(1, length + 1, dtype=np.float32)
    mouth.say(word, start)
    track = np.zeros(600, np.float32)
    for first in range(0, 600, block):
        mouth.mix(track[first : first + block], first, 1000)

    np.testing.assert_array_equal(track, np.pad(word, (start, 600 - start - length)))
