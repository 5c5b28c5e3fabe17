from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from eyespy.common.errors import DeviceError, InputError
from eyespy.devices.audio.listening import LiveVoiceKey
from eyespy.devices.audio.loop_delay import find_delay
from eyespy.devices.audio.selection import find_devices
from eyespy.devices.audio.sounds import Clip, Playable, chirp, tone
from eyespy.devices.audio.stream import AudioStream
from eyespy.devices.audio.timing import fit_timeline
from eyespy.simulation import room
from eyespy.simulation.faults import Timing
from eyespy.speech.audio import read_audio
from eyespy.speech.clips import load_clip
from tests.devices.bench import (
    WITH_TIMESTAMPS,
    WITHOUT_TIMESTAMPS,
    Bench,
    click_ms,
    placement_errors_ms,
)

CLICK = Playable(np.array([0.9], np.float32), 16000)


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path)
    with bench.audio:
        yield bench


@pytest.mark.parametrize(("timing", "limit_ms"), [(WITH_TIMESTAMPS, 1), (WITHOUT_TIMESTAMPS, 3)])
def test_audio_lands_on_the_trackers_clock_in_every_trial(tmp_path, timing, limit_ms):
    # 30 trials take the rings round twice.
    assert np.abs(placement_errors_ms(tmp_path, timing, trials=30)).max() < limit_ms


@pytest.mark.parametrize("stamps", [True, False])
@pytest.mark.parametrize(("stored_ms", "error_ms"), [(None, 80), (162.9, 0)])
def test_the_rigs_loop_delay_serves_when_the_chirps_are_not_heard(
    tmp_path, monkeypatch, stamps, stored_ms, error_ms
):
    monkeypatch.setattr(room, "LEAK_GAIN", 0)
    timing = Timing(adc_timestamps=stamps, unreported_input_ms=80)
    bench = Bench(tmp_path, timing, audio={"loop_delay_ms": stored_ms})
    with bench.audio as audio:
        assert audio.measure_loop_delay() is None
        assert audio.is_placed == (stamps or stored_ms is not None)
        at_ms = bench.clock.now_ms() + 500
        bench.click_at(at_ms)
        found_ms = click_ms(audio.cut(at_ms - 400, at_ms + 400))
    assert found_ms - at_ms == pytest.approx(error_ms, abs=1.2)


@pytest.mark.parametrize("host_api", ["Windows WASAPI", "MME", "Core Audio", "Another"])
@pytest.mark.parametrize("heard", [True, False])
def test_untrusted_timestamps_place_nothing(tmp_path, monkeypatch, host_api, heard):
    monkeypatch.setattr(room, "LEAK_GAIN", 0.15 * heard)
    # WASAPI's times are 2 x 15 ms late here, which is little enough to look plausible.
    bench = Bench(tmp_path, Timing(host_api=host_api, block_ms=10, input_latency_ms=5))
    with bench.audio as audio:
        audio.measure_loop_delay()
        assert audio.is_placed == heard
        assert audio.timing == ("loop delay" if heard else "reported latency")
        at_ms = bench.clock.now_ms() + 500
        bench.click_at(at_ms)
        assert click_ms(audio.cut(at_ms - 400, at_ms + 400)) == pytest.approx(at_ms, abs=1.2)


def test_a_sound_that_the_callback_overtook_does_not_come_round_again(bench):
    buffers = bench.audio._buffers
    buffers.mix(buffers.count - 100, np.full(100, 0.9, np.float32))
    start_ms = bench.clock.now_ms()
    bench.clock.sleep_ms(119_000)
    assert bench.audio.cut(start_ms + 119_000, start_ms + 121_000).peak_dbfs < -45


def test_a_declared_output_delay_is_not_charged_to_the_microphone(tmp_path):
    timing = Timing(adc_timestamps=False, unreported_input_ms=50, unreported_output_ms=30)
    bench = Bench(tmp_path, timing, audio={"output_delay_ms": 30})
    with bench.audio as audio:
        assert audio.measure_loop_delay() == pytest.approx(50 + 12 + 50 + 20 + 30 + 0.9, abs=0.1)
        at_ms = bench.clock.now_ms() + 500
        bench.click_at(at_ms)
        assert click_ms(audio.cut(at_ms - 400, at_ms + 400)) == pytest.approx(at_ms, abs=1.2)


def test_a_sound_scheduled_a_lead_ahead_sounds_on_time(bench):
    for wait_ms in range(0, 100, 7):
        bench.clock.sleep_ms(wait_ms)
        at_ms = bench.clock.now_ms() + bench.audio.lead_ms
        assert bench.audio.play(CLICK, at_ms) == pytest.approx(at_ms, abs=0.04)
        heard_ms = click_ms(bench.audio.cut(at_ms - 50, at_ms + 200))
        assert heard_ms == pytest.approx(at_ms + Timing().air_ms, abs=0.25)


def test_a_sound_asked_for_too_late_reports_when_it_really_sounds(bench):
    at_ms = bench.audio.play(CLICK, bench.clock.now_ms() - 500)
    assert at_ms > bench.clock.now_ms()
    assert click_ms(bench.audio.cut(at_ms - 50, at_ms + 200)) == pytest.approx(at_ms + 0.9, abs=0.2)


def test_silence_drops_a_scheduled_sound(bench):
    at_ms = bench.audio.play(tone(1000, 100, 16000), bench.clock.now_ms() + 4000)
    bench.audio.silence()
    assert bench.audio.cut(at_ms - 100, at_ms + 300).peak_dbfs < -45
    assert not bench.audio.played


@pytest.mark.parametrize("reported", [True, False])
@pytest.mark.parametrize("stamps", [True, False])
def test_speech_after_an_overrun_keeps_its_time(tmp_path, stamps, reported):
    bench = Bench(tmp_path, Timing(adc_timestamps=stamps, reports_overruns=reported))
    with bench.audio as audio:
        start_ms = bench.clock.now_ms()
        bench.clock.call_at(start_ms + 1000, lambda: setattr(bench.faults, "overruns", 3))
        bench.click_at(start_ms + 2500)
        clip = audio.cut(start_ms, start_ms + 4000)
        later = audio.cut(start_ms + 4000, start_ms + 5000)
    assert (clip.overruns, later.overruns) == (1, 0)
    assert len(clip.samples) == pytest.approx(64000, abs=3)
    assert click_ms(clip) == pytest.approx(start_ms + 2500, abs=0.3)


@pytest.mark.parametrize("stamps", [True, False])
@pytest.mark.parametrize("hidden_ms", [0, 80])
def test_a_renewed_stream_keeps_the_measured_timing(tmp_path, stamps, hidden_ms):
    bench = Bench(tmp_path, Timing(adc_timestamps=stamps, unreported_input_ms=hidden_ms))
    with bench.audio as audio:
        audio.measure_loop_delay()
        bench.faults.overruns = 10
        bench.clock.sleep_ms(1000)
        bench.card.timing = replace(bench.card.timing, output_latency_ms=50)
        audio.renew()
        assert audio.loop_delay_ms == pytest.approx(62 + hidden_ms + 50 + 0.9, abs=0.1)
        at_ms = bench.clock.now_ms() + 507
        bench.click_at(at_ms)
        assert click_ms(audio.cut(at_ms - 400, at_ms + 400)) == pytest.approx(at_ms, abs=1.2)


@pytest.mark.parametrize(("said_ms", "on_time"), [(300, True), (-600, False), (None, False)])
def test_the_live_key_judges_by_true_time_when_much_audio_is_lost(bench, said_ms, on_time):
    open_ms, key = bench.clock.now_ms() + 1500, LiveVoiceKey(bench.audio)
    if said_ms:
        bench.card.mouth.say(0.3 * load_clip("two", 16000), open_ms + said_ms)
    for after_ms, blocks in ((-1400, 10), (900, 3), (1100, 3), (1300, 8)):
        bench.clock.call_at(open_ms + after_ms, partial(setattr, bench.faults, "overruns", blocks))
    bench.clock.sleep_ms(3500)
    assert key.decide(open_ms, open_ms + 1500).on_time == on_time


def windows_sound():
    """One interface as Windows lists it, with MME's names cut at 31 letters, and a webcam."""
    names = [
        "Microphone (Focusrite USB Audio)",
        "Speakers (Focusrite USB Audio)",
        "Webcam Microphone",
    ]
    devices = [
        {"name": name[:length], "max_input_channels": n != 1, "max_output_channels": n == 1}
        for length in (31, 99)
        for n, name in enumerate(names)
    ]
    apis = [
        {
            "name": name,
            "devices": range(n, n + 3),
            "default_input_device": n + 2,
            "default_output_device": n + 1,
        }
        for name, n in (("MME", 0), ("Windows WASAPI", 3))
    ]
    return SimpleNamespace(
        query_devices=lambda: devices,
        query_hostapis=lambda: apis,
        default=SimpleNamespace(hostapi=0),
    )


@pytest.mark.parametrize(
    ("microphone", "numbers"),
    [
        ("", [2, 1]),
        ("focusrite", [0, 1]),
        ("Focusrite WASAPI", [3, 4]),
        ("Microphone (Focusrite USB Audio)", [3, 4]),
        ("WASAPI", [5, 4]),
        (5, [5, 4]),
        ("0", [0, 1]),
    ],
)
def test_both_devices_are_found_on_one_host_api(microphone, numbers):
    assert find_devices(windows_sound(), {"input": microphone, "output": ""}) == numbers


@pytest.mark.parametrize(("microphone", "words"), [("Microphone", "Webcam"), (1, "no sound")])
def test_an_ambiguous_or_wrong_device_is_refused(microphone, words):
    with pytest.raises(ValueError, match=words):
        find_devices(windows_sound(), {"input": microphone, "output": ""})


@pytest.mark.parametrize(("fault", "words"), [("dead", "stopped responding"), ("silent", "mute")])
def test_a_dead_or_silent_microphone_is_noticed_and_can_be_reopened(bench, fault, words):
    bench.faults.microphone, start_ms = fault, bench.clock.now_ms()
    with pytest.raises(DeviceError, match=words):
        bench.audio.cut(start_ms - 300, start_ms + 800)
    with pytest.raises(DeviceError, match=words):
        while bench.clock.now_ms() < start_ms + 2600:
            bench.clock.sleep_ms(10)
            bench.audio.check()
    bench.audio.close()
    bench.faults.microphone = "ok"
    bench.audio.start()
    at_ms = bench.clock.now_ms() + 200
    bench.click_at(at_ms)
    assert click_ms(bench.audio.cut(at_ms - 100, at_ms + 100)) == pytest.approx(at_ms, abs=0.2)


def test_a_missing_microphone_stops_only_a_stream_that_listens(tmp_path):
    bench = Bench(tmp_path)
    bench.faults.microphone = "dead"
    with pytest.raises(DeviceError, match=r"rig\.toml"):
        bench.audio.start()
    with AudioStream(bench.card, bench.rig.audio, bench.clock, listen=False) as speaker:
        bench.clock.sleep_ms(3000)
        speaker.check()
        assert speaker.play(CLICK) - bench.clock.now_ms() < 200


@pytest.mark.parametrize("rate_hz", [16000, 44100, 48000])
@pytest.mark.parametrize("said_ms", [60, 700, 1350, 1530, None])
def test_the_live_key_judges_a_window_soon_after_it_closes(tmp_path, rate_hz, said_ms):
    bench = Bench(tmp_path, audio={"rate_hz": rate_hz})
    with bench.audio as audio:
        open_ms, key = bench.clock.now_ms() + 1000, LiveVoiceKey(audio)
        audio.play(tone(1000, 100, rate_hz), open_ms)
        if said_ms:
            bench.card.mouth.say(0.3 * load_clip("seven", rate_hz), open_ms + said_ms)
        while not (decision := key.decide(open_ms, open_ms + 1500)):
            bench.clock.sleep_ms(5)
    assert bench.clock.now_ms() < open_ms + 1700
    assert decision.on_time == (said_ms is not None and said_ms < 1500)


def test_our_own_played_back_voice_is_not_an_answer(bench):
    word, key = load_clip("seven", 16000), LiveVoiceKey(bench.audio)
    start_ms = bench.audio.play(Playable(word, 16000))
    bench.clock.sleep_ms(1500)
    assert not key.heard_since(start_ms)
    bench.card.mouth.say(word, bench.clock.now_ms())
    bench.clock.sleep_ms(800)
    assert key.heard_since(start_ms)


@given(st.integers(0, 1000), st.floats(-300, 300), st.sampled_from(["good", "zero", "stuck"]))
def test_late_callbacks_and_bad_timestamps_do_not_move_the_line(seed, ppm, stamps):
    index = 480.0 * np.arange(3000)
    true_ms = 7000 + index / 48 * (1 + ppm / 1e6)
    rng = np.random.default_rng(seed)
    arrival_ms = true_ms + 20 + rng.exponential(3, 3000) + 80 * (rng.random(3000) < 0.05)
    stream = np.column_stack([true_ms + 20, true_ms, true_ms + 50]) + 1.7e12
    given_ms = {"good": stream, "zero": 0 * stream, "stuck": stream[[0] * 3000]}[stamps]
    found = fit_timeline(
        np.column_stack([index, arrival_ms, given_ms]), 400, 48000, (20, 30), "ALSA"
    )
    assert found.has_adc_times == (stamps == "good")
    assert found.captured.time_ms(index[-1]) == pytest.approx(true_ms[-1], abs=0.2)
    assert found.played.time_ms(index[-1]) == pytest.approx(true_ms[-1] + 50, abs=0.2)


@given(st.integers(0, 13000), st.sampled_from([-1, 1]))
def test_the_loop_delay_is_the_direct_sound_even_under_a_louder_echo(delay, polarity):
    probe, starts = chirp(16000), [0, 2720, 6560]
    heard = np.random.default_rng(delay).normal(0, 0.01, 23000)
    assert find_delay(heard, probe, starts) is None
    for start in starts:
        for lag, gain in ((0, 0.1), (130, 0.13)):
            heard[start + delay + lag :][:960] += polarity * gain * probe.samples
    assert find_delay(heard, probe, starts) == pytest.approx(delay, abs=1)


def test_a_clip_reports_its_levels_and_is_saved_exactly(tmp_path):
    samples = np.array([16384, -16384] * 49 + [32767, -32768], np.int16)
    clip = Clip(samples, 16000, 0, 1, 0)
    assert (clip.clipped_share, clip.peak_dbfs) == (0.02, 0)
    clip.save(tmp_path / "é 1.wav")
    assert np.array_equal(soundfile.read(tmp_path / "é 1.wav", dtype="int16")[0], samples)
    assert len(read_audio(tmp_path / "é 1.wav", 48000).samples) == 300
    (tmp_path / "bad.wav").write_text("no sound")
    with pytest.raises(InputError, match="WAV or FLAC"):
        read_audio(tmp_path / "bad.wav", 48000)


def test_the_longest_trial_keeps_its_times_across_the_rings_end_and_a_loss(tmp_path):
    bench, after_ms = Bench(tmp_path), [1000, 94_000, 99_000]
    with bench.audio as audio:
        audio.measure_loop_delay()
        bench.clock.sleep_ms(24_000)  # The rings then come round 93 to 94 s into the trial.
        start_ms = bench.clock.now_ms() + 500
        for each_ms in after_ms:
            bench.card.mouth.say(np.full(80, 0.9, np.float32), start_ms + each_ms)
        bench.clock.sleep_ms(50_000)
        bench.faults.overruns = 3
        clip = audio.cut(start_ms, start_ms + 101_500)
    loud = np.flatnonzero(clip.samples > 15_000)
    starts = loud[np.diff(loud, prepend=-clip.rate_hz) > 100]
    found_ms = clip.start_ms - start_ms + clip.speed * 1000 * starts / clip.rate_hz
    assert clip.overruns and found_ms == pytest.approx(after_ms, abs=2)
