"""What each task shows, sounds and stores."""

import gc
import itertools

import numpy as np
import pandas as pd
import pytest
import soundfile

from eyespy.common.errors import InputError
from eyespy.devices.audio.listening import LiveVoiceKey, VoiceCheck
from eyespy.devices.interfaces import Cross, GazeWindow, Picture
from eyespy.devices.painting import painted
from eyespy.recordings.read import read_recording
from eyespy.study.clock_fit import fit_clock
from eyespy.study.records import Calibrated
from eyespy.study.settings.study import Settings
from eyespy.tasks.manual import answers_by_key
from tests.stimuli.studies import edited
from tests.tasks.virtual import QUICK, Lab, assert_whole, at_trial, interrupt, quick_study, says

FRAME_MS = 1000 / 30


def tone_level(wav, hz, start_ms, end_ms):
    """The amplitude at one frequency, relative to the same stretch's mean over all of them."""
    sound, rate_hz = soundfile.read(wav)
    piece = sound[round(start_ms * rate_hz / 1000) : round(end_ms * rate_hz / 1000)]
    spectrum = np.abs(np.fft.rfft(piece))
    return spectrum[round(hz * len(piece) / rate_hz)] / spectrum.mean()


def hearing(monkeypatch, verdicts):
    """Make the voice key give these verdicts, each when the real one would."""
    decide = LiveVoiceKey.decide

    def scripted(key, open_ms, close_ms):
        return decide(key, open_ms, close_ms) and VoiceCheck(open_ms if next(verdicts) else None)

    monkeypatch.setattr(LiveVoiceKey, "decide", scripted)


def test_the_verbal_task_follows_the_thesis(tmp_path):
    timing = {"verbal": Settings().verbal.model_dump(), "procedure": {"rest_every_trials": 2}}
    lab = Lab(quick_study(tmp_path / "study", settings=timing, tutorials=True).root)
    texts = lab.study.settings.texts

    summary = lab.run()

    session = lab.session()
    assert_whole(session)
    steps = [*texts.verbal_introduction, texts.calibration, texts.microphone_test]
    steps += [texts.drift_tutorial, texts.sample, texts.sample_again, texts.sample_of_change]
    steps += [texts.sample_again, texts.verbal_practice, texts.verbal_test]
    steps += ["Take a short rest. You have done 2 of 3.", texts.last_validation, texts.closing]
    assert [text for text in lab.texts() if text in steps] == steps
    assert [entry.closing for entry in session.of(Calibrated)] == [False, True]
    recording = read_recording(session.folder / session.parts[0].edf)
    marks_ms = recording.messages.query("text == 'STIMULUS_ON'")["time_ms"]
    fit = fit_clock(pair for trial in session.trials for pair in trial.clock_pairs_ms)
    rows = zip(session.trials, marks_ms, recording.blocks["start_ms"], strict=True)
    for trial, mark_ms, recording_ms in rows:
        onset_ms, wav = trial.onset_local_ms, session.folder / trial.wav
        assert trial.offset_local_ms - onset_ms == pytest.approx(6000, abs=0.01)
        assert np.subtract(trial.beeps_local_ms, onset_ms) == pytest.approx([0, 4500], abs=0.1)
        assert trial.audio_start_local_ms == pytest.approx(onset_ms, abs=0.1)
        assert soundfile.info(wav).duration == pytest.approx(7, abs=0.001)
        assert min(tone_level(wav, 1000, 0, 100), tone_level(wav, 1000, 4500, 4600)) > 20
        assert fit.to_tracker(onset_ms) == pytest.approx(mark_ms, abs=3)
        assert 500 <= mark_ms - recording_ms < 700
    table = pd.read_csv(session.folder / "trials.csv")
    assert table["stimulus"].tolist() == [trial.stimulus for trial in session.trials]
    assert "Validation error" in str(summary) and (session.folder / "notes.txt").is_file()


def test_practice_repeats_until_on_time_or_its_cap(tmp_path, monkeypatch):
    settings = {"verbal": {"practice_tries": 3}}
    lab = Lab(quick_study(tmp_path / "study", 1, settings, n_practice=2).root)
    script = [True, False, True, True, *[False] * 6]
    hearing(monkeypatch, itertools.chain(script, itertools.repeat(False)))

    summary = lab.run()

    first, second, test = (planned.stimulus for planned in lab.session().start.order)
    assert [trial.stimulus for trial in lab.session().trials] == [first] * 2 + [second] * 3 + [test]
    texts = lab.study.settings.texts
    comments = [text for text in lab.texts() if text in (texts.on_time, texts.too_slow)]
    assert comments == [texts.too_slow, texts.on_time, *[texts.too_slow] * 3]
    missed, heard = (summary.folder / f"trial-00{n}.wav" for n in (1, 2))
    assert tone_level(missed, 400, 3000, 3500) > 5 * tone_level(heard, 400, 3000, 3500)
    assert summary.suggested_rating == "poor"


def test_the_experimenter_can_skip_practice(tmp_path, monkeypatch):
    lab = Lab(quick_study(tmp_path / "study", 1, n_practice=3).root)
    hearing(monkeypatch, itertools.repeat(False))

    lab.run(watch=at_trial(2, lambda: lab.rig.keys.press("s")))

    assert [trial.block for trial in lab.session().trials] == ["practice", "practice", "test"]


def test_one_prompt_and_a_gaze_window_without_collecting_garbage(lab):
    edited(lab.study, {"verbal": {"windows_ms": [[400, 3300]], "gaze_window_deg": 2}})
    collecting, gazes = [], []

    def watch(scene, flip_ms):
        if scene.cue.asks == "verbal":
            collecting.append(gc.isenabled())
        if len(lab.shown()) == 1:
            show = lab.rig.display.show
            lab.rig.display.show = lambda scene, gaze=None: (gazes.append(gaze), show(scene))[1]

    lab.run(watch=watch)

    for trial in lab.session().trials:
        assert np.subtract(trial.beeps_local_ms, trial.onset_local_ms) == pytest.approx(
            [400], abs=0.1
        )
        assert len(trial.on_time) == 1
    # 2 degrees from the centre are 570 mm * tan(2 deg) = 19.9 mm, at 1024 px to 406.4 mm.
    windows = {scene.items[1] for scene in lab.shown() if scene.cue.asks == "verbal"}
    assert windows == {GazeWindow(radius_px=50, edge_px=25)}
    assert len(set(gazes)) > 100
    assert collecting == [False] * 3 and gc.isenabled()


def test_a_sample_answer_without_a_recording_is_refused_before_the_session(tmp_path):
    words = {"answers": {"words": {str(n): [f"wort{n}"] for n in range(10)}}}
    lab = Lab(quick_study(tmp_path / "study", 1, words, tutorials=True).root)
    with pytest.raises(InputError, match=r"1\.wav.*sample_plays = 0"):
        lab.run()
    assert not lab.study.session_folders()


def by_hand(lab, presses):
    """Replace the participant's answers with (key, delay) pairs, a list for each trial."""

    def watch(scene, flip_ms):
        if scene.cue.asks == "manual":
            lab.rig.keys.relent(0)
            label = next(
                p.label
                for p in lab.session("manual").start.order
                if p.stimulus == scene.cue.stimulus
            )
            names = {"right": label, "wrong": str((int(label) + 1) % 10)}
            for name, delay_ms in presses.pop(0):
                lab.rig.keys.press(names.get(name, name), flip_ms + delay_ms)

    return watch


def test_manual_answers_are_timed_by_the_press_and_wrong_practice_comes_back(tmp_path):
    lab = Lab(quick_study(tmp_path / "study", n_practice=2).root)
    right = [("right", 500)]
    test = [[("wrong", -5), ("x", 100), ("right", 432.1), ("wrong", 440)], [], [("wrong", 9990)]]
    watch = by_hand(lab, [[("wrong", 500)], right, right, *test])

    lab.run("manual", dummy=True, watch=watch)

    trials = lab.session("manual").trials
    first, second = (planned.stimulus for planned in lab.session("manual").start.order[:2])
    assert [trial.stimulus for trial in trials[:3]] == [first, second, first]
    quick, none, last = trials[3:]
    assert quick.key_answer == quick.label
    assert quick.key_local_ms - quick.onset_local_ms == pytest.approx(432.1)
    assert none.key_answer is None
    assert none.offset_local_ms - none.onset_local_ms == pytest.approx(10000, abs=FRAME_MS / 2)
    assert last.key_answer not in (None, last.label)
    assert [scene.cue.key for scene in lab.shown() if scene.cue.asks == "key"] == list("0123456789")
    assert sum(isinstance(item, Cross) for scene in lab.shown() for item in scene.items) == 6


def test_the_small_digit_is_at_the_centre(lab):
    lab.run("manual", dummy=True)

    for scene in lab.shown():
        if scene.cue.trial:
            image, corner_px = painted(scene.items, (1024, 768))
            assert np.add(corner_px, np.divide(image.size, 2)) == pytest.approx([512, 384], abs=1)


def test_the_key_check_says_what_a_wrong_key_sent(lab):
    def watch(scene, flip_ms):
        if scene.cue.key == "1" and len(scene.items) == 1:
            lab.rig.keys.press("end", flip_ms + 50)

    lab.run("manual", dummy=True, watch=watch)
    assert any("sent END" in text for text in lab.texts())


def test_an_answer_key_is_never_the_quit_key(lab):
    edited(lab.study, {"manual": {"keys": {"0": "Q", "1": "s"}}})
    assert lab.run("manual", dummy=True).finished
    assert not any(says(scene, "End the session?") for scene in lab.shown())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"red": "F13"}, "no key for 'red'"),
        ({"blue": "R"}, "share a key"),
        ({"red": "r", "blu": "b"}, "'blu' has a key but is not an answer"),
    ],
)
def test_answers_that_are_words_need_keys(keys, message):
    words = {"red": ["red"], "blue": ["blue"]}
    with pytest.raises(InputError, match=message):
        answers_by_key(
            Settings.model_validate({"answers": {"words": words}, "manual": {"keys": keys}})
        )


def test_a_viewing_trial_is_noise_picture_noise(lab):
    lab.run("viewing")

    shown = lab.rig.display.shown
    for trial in lab.session("viewing").trials:
        at = next(i for i, (_, scene) in enumerate(shown) if scene.cue.trial == trial.trial)
        flips_ms, scenes = zip(*shown[at - 1 : at + 3], strict=True)
        noise = (
            Picture(lab.session("viewing").folder / "images/viewing/noise.png", (0, 0, 1024, 768)),
        )
        picture = (Picture(lab.session("viewing").folder / trial.image, (0, 0, 1024, 768)),)
        assert [scene.items for scene in scenes] == [noise, picture, noise, ()]
        assert np.diff(flips_ms) == pytest.approx([200, QUICK["viewing"]["duration_ms"], 200])
        assert flips_ms[1] == trial.onset_local_ms


def test_dropped_frames_are_counted_and_do_not_lengthen_a_trial(lab):
    lab.run("viewing", watch=at_trial(2, lambda: lab.rig.clock.sleep_ms(3.5 * FRAME_MS)))

    trials = lab.session("viewing").trials
    assert [trial.dropped_frames for trial in trials] == [0, 3, 0]
    assert trials[1].offset_local_ms - trials[1].onset_local_ms == pytest.approx(800)


def test_finished_steps_are_not_repeated_after_resuming(tmp_path):
    lab = Lab(
        quick_study(
            tmp_path / "study", 2, tutorials=True, settings={"verbal": {"sample_plays": 1}}
        ).root
    )
    texts = lab.study.settings.texts

    def watch(scene, flip_ms):
        if says(scene, texts.verbal_test):
            interrupt()

    lab.run(watch=watch)
    lab.run(resume=True)

    assert not {texts.verbal_introduction[0], texts.sample, texts.verbal_practice} & {*lab.texts()}
    assert {texts.calibration, texts.microphone_test, texts.verbal_test} <= {*lab.texts()}
    assert_whole(lab.session())
