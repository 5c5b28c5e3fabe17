"""Trials from a timeline: when things come, what ends them, and what is recorded."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate

from eyespy.common.errors import InputError
from eyespy.devices.interfaces import Target
from eyespy.recordings.read import read_recording
from eyespy.sessions.from_journal import read_journalled
from eyespy.simulation import acting
from eyespy.speech.clips import load_clip
from eyespy.study.clock_fit import fit_clock
from eyespy.study.judgements import Rating, save_rating
from eyespy.study.records import Calibrated
from eyespy.study.timeline import Shown, Timeline
from eyespy.tasks.playback import steps_of
from tests.speech.trials import vowel
from tests.tasks.listed import own_lab
from tests.tasks.virtual import assert_whole, at_trial, interrupt

FRAME_MS = 1000 / 30
PICTURE = '[[task.own.show]]\nimage = "{name}.png"\narea = "target"\n'
NAMING = f'end = ["voice"]\ntimeout_ms = 4000\n{PICTURE}[[task.own.listen]]\nexpect = "{{name}}"\n'
BUSY = f"""start = "gaze"
start_at_deg = [-8, 3]
timeout_ms = 1500
{PICTURE}[[task.own.show]]
text = "кошка {{name}}"
from_ms = "{{soa}}"
to_ms = 600
at_deg = [0, 5]
area = "words"
[[task.own.show]]
sound = "noise.wav"
from_ms = -312.5
[[task.own.show]]
tone_hz = 800
from_ms = 1234
[[task.own.listen]]
window_ms = [-400, 1500]
"""


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    lab = own_lab(tmp_path_factory.mktemp("busy") / "study", BUSY)
    lab.run("own")
    return lab


@given(
    st.lists(st.tuples(st.integers(-500, 999), st.none() | st.integers(1, 600)), max_size=6),
    st.sampled_from([60, 100, 144]),
)
def test_each_item_comes_and_goes_at_the_nearest_frame_and_is_never_lost(times, rate_hz):
    frame_ms = 1000 / rate_hz
    show = [
        Shown(box_px=(0, 0, 1, 1), from_ms=first, to_ms=length and first + length)
        for first, length in times
    ]
    steps, _ = steps_of(Timeline(show=show, timeout_ms=2000), frame_ms)

    assert 0 in [step.at_ms for step in steps]
    for number, shown in enumerate(show):
        on = [at for at, step in enumerate(steps) if number in step.items]
        assert on == list(range(on[0], on[-1] + 1))
        assert abs(steps[on[0]].at_ms - shown.from_ms) <= frame_ms
        if shown.to_ms is None:
            assert on[-1] == len(steps) - 1
        else:
            assert abs(steps[on[-1] + 1].at_ms - shown.to_ms) < 2 * frame_ms


def test_items_appear_on_their_frames_also_before_the_onset(busy):
    session = busy.session("own")
    assert_whole(session)
    for trial in session.trials:
        spans_ms = np.subtract([trial.shown_local_ms[n] for n in (0, 1)], trial.onset_local_ms)
        planned_ms = [[0, 1500], [float(trial.variables["soa"]), 600]]
        np.testing.assert_allclose(spans_ms, planned_ms, atol=0.01)
        assert trial.onset_local_ms == pytest.approx(trial.planned_onset_local_ms, abs=0.01)
        assert trial.dropped_frames == 0


def test_a_played_sound_is_where_the_trackers_clock_has_it(busy):
    session, host = busy.session("own"), busy.rig.pylink.host
    fit = fit_clock(pair for trial in session.trials for pair in trial.clock_pairs_ms)
    messages = read_recording(session.folder / session.parts[0].edf).messages
    told_ms = messages[messages["text"].str.startswith("!V APLAYSTART 0 1 images/")]["time_ms"]
    noise = soundfile.read(busy.root / "noise.wav")[0]
    for trial, message_ms in zip(session.trials, told_ms, strict=True):
        # The room's own truth: the microphone hears the loudspeaker 0.9 ms later.
        wav = soundfile.read(session.folder / trial.wav)[0]
        heard_ms = correlate(wav[:4000], noise, "valid").argmax() / 16 * trial.audio_speed
        true_ms = host.clock.at(trial.audio_start_local_ms + heard_ms - 0.9)
        assert fit.to_tracker(trial.beeps_local_ms[0]) == pytest.approx(true_ms, abs=1)
        assert message_ms == pytest.approx(true_ms, abs=2.5)
        after_ms = np.subtract(trial.beeps_local_ms, trial.onset_local_ms)
        assert after_ms == pytest.approx([-312.5, 1234], abs=0.1)


def test_the_shape_has_the_columns_screens_and_timed_areas(busy):
    shape = read_journalled(busy.session("own").folder)
    trial = shape.variables.loc[shape.variables["name"] == "green", "trial"].item()

    def rows(table, *columns):
        own = table[table["trial"] == trial].round(1)
        return own[list(columns)].astype(object).where(own.notna(), None).to_numpy().tolist()

    assert rows(shape.variables, "soa", "relation") == [["300", "related"]]
    assert rows(shape.areas, "area_id", "text", "start_ms", "end_ms") == [
        [1, "green", None, None],
        [2, "кошка", 300, 600],
        [3, "green", 300, 600],
    ]
    assert rows(shape.areas, "left_px", "top_px", "right_px", "bottom_px")[0] == [
        462,
        354,
        563,
        414,
    ]
    assert rows(shape.screens, "start_ms", "end_ms") == [[0, 1500], [0, 1500], [300, 600]]
    assert rows(shape.events, "name", "time_ms") == [
        *(["SOUND 1", -312.5], ["STIMULUS_ON", 0], ["SHOW 2", 300], ["HIDE 2", 600]),
        *(["BEEP 2", 1234], ["STIMULUS_OFF", 1500]),
    ]
    assert rows(shape.prompts, "opens_ms", "closes_ms") == [[-400, 1500]]


def test_a_held_look_at_a_dot_anywhere_starts_the_trial(busy):
    dots = {scene.items for scene in busy.shown() if scene.cue.asks == "held_look"}
    # 570 mm * tan(8 deg) = 80.1 mm to the left, at 1024 px to 406.4 mm.
    ((dot,),) = dots
    assert isinstance(dot, Target) and dot.centre_px[0] == pytest.approx(512 - 202, abs=1)
    assert all(trial.drift_deg < 1 for trial in busy.session("own").trials)
    assert len(busy.session("own").of(Calibrated)) == 2


def test_a_late_onset_takes_the_later_sounds_with_it(tmp_path):
    tone = "[[task.own.show]]\ntone_hz = 800\nfrom_ms = 500\n"
    lab = own_lab(tmp_path / "study", f"timeout_ms = 700\n{PICTURE}{tone}")

    def hold_up_the_onset(scene, flip_ms):
        if len(lab.shown()) == 1:
            show, clock = lab.rig.display.show, lab.rig.clock

            def slowly(scene, gaze_px=None):
                is_new = scene.cue.planned and scene.cue != lab.shown()[-1].cue
                clock.sleep_ms(2 * FRAME_MS if is_new else 0)
                return show(scene, gaze_px)

            lab.rig.display.show = slowly

    lab.run("own", watch=hold_up_the_onset)

    for trial in lab.session("own").trials:
        assert trial.onset_local_ms - trial.planned_onset_local_ms == pytest.approx(2 * FRAME_MS)
        assert trial.beeps_local_ms[0] - trial.onset_local_ms == pytest.approx(500, abs=0.1)


def test_a_look_that_misses_the_dot_brings_a_calibration(tmp_path):
    lab = own_lab(tmp_path / "study", f'start = "gaze"\ntimeout_ms = 300\n{PICTURE}')

    lab.run("own", watch=at_trial(1, lambda: setattr(lab.faults, "drift_deg", 4)))

    session = lab.session("own")
    assert_whole(session)
    assert [entry.closing for entry in session.of(Calibrated)] == [False, False, True]
    assert read_journalled(session.folder).trials["recording"].notna().all()


def speaking(lab, sounds):
    """Replace the participant's voice in every trial with these sounds, each at its time."""

    def watch(scene, flip_ms):
        if scene.cue.planned:
            lab.rig.sounddevice.mouth.hush()
            for at_ms, sound in sounds.items():
                lab.rig.sounddevice.mouth.say(sound, flip_ms + at_ms)

    return watch


@pytest.mark.parametrize("word", ["six", "seven"])
def test_the_voice_ends_a_trial_after_its_pause_and_a_knock_does_not(tmp_path, word):
    lab = own_lab(tmp_path / "study", f"pause_ms = 300\n{NAMING}")
    clip = 0.3 * load_clip(word)
    knock = np.random.default_rng(0).normal(0, 0.2, 800) * np.logspace(0, -2, 800)

    lab.run("own", watch=speaking(lab, {200: knock.astype("float32"), 1200: clip}))

    word_end_ms = 1200 + len(clip) / 16 - 10
    for trial in lab.session("own").trials:
        assert -150 < trial.offset_local_ms - trial.onset_local_ms - word_end_ms - 300 < 150
        assert trial.on_time == (True,)


def test_the_wav_keeps_a_word_that_the_time_out_falls_into(tmp_path):
    lab = own_lab(tmp_path / "study", NAMING.replace("4000", "1000"))
    clip = 0.3 * load_clip("yellow")

    lab.run("own", watch=speaking(lab, {900: clip}))

    for trial in lab.session("own").trials:
        assert trial.offset_local_ms - trial.onset_local_ms == pytest.approx(1000)
        assert 0 < trial.wav_print.duration_ms - (900 + len(clip) / 16) < 400


@pytest.mark.parametrize(("timeout_ms", "listens_on_ms"), [(9000, 2000), (2500, None)])
def test_the_microphone_listens_on_after_an_um_has_ended_the_trial(
    tmp_path, timeout_ms, listens_on_ms
):
    lab = own_lab(tmp_path / "study", NAMING.replace("4000", str(timeout_ms)), "name\nred\n")
    word = 0.3 * load_clip("red")

    lab.run("own", watch=speaking(lab, {300: 0.05 * vowel(400).astype("float32"), 2000: word}))

    (trial,) = lab.session("own").trials
    shown_ms = trial.offset_local_ms - trial.onset_local_ms
    assert shown_ms == pytest.approx(300 + 400 + 400, abs=150)
    until_ms = shown_ms + listens_on_ms if listens_on_ms else timeout_ms
    assert 0 <= trial.wav_print.duration_ms - until_ms < 300
    wav = soundfile.read(lab.session("own").folder / trial.wav)[0]
    assert correlate(wav, word[:4000], "valid").argmax() / 16 == pytest.approx(2000, abs=1)


def test_a_trial_of_minutes_is_heard_whole_and_in_time(tmp_path):
    table = f"gaze = false\ntimeout_ms = 150000\n{PICTURE}[[task.own.listen]]\n"
    lab = own_lab(tmp_path / "study", table, "name\nred\n")
    word = 0.3 * load_clip("red")

    lab.run("own", watch=speaking(lab, {149_000: word}))

    (trial,) = lab.session("own").trials
    wav = soundfile.read(lab.session("own").folder / trial.wav)[0]
    heard_ms = correlate(wav, word, "valid").argmax() / 16 * trial.audio_speed
    assert trial.audio_start_local_ms + heard_ms - trial.onset_local_ms == pytest.approx(
        149_000, abs=1
    )
    assert trial.on_time == (True,)


def test_a_click_answers_with_its_area_and_stops_the_sounds(tmp_path):
    other = '[[task.own.show]]\ntext = "X"\nat_deg = [9, 0]\narea = "foil"\n'
    late = "[[task.own.show]]\ntone_hz = 500\nfrom_ms = 2000\n"
    lab = own_lab(tmp_path / "study", f'end = ["click"]\nexpect = "target"\n{PICTURE}{other}{late}')

    def click(name, at_px, at_ms):
        lab.rig.clock.call_at(at_ms - 50, lambda: setattr(lab.rig.keys, "pointer_px", at_px))
        lab.rig.keys.press(name, at_ms)

    def watch(scene, flip_ms):
        if scene.cue.planned:
            lab.rig.keys.relent(0)
            left, top, _, _ = scene.cue.planned.timeline.areas[1][0].box_px
            click("click", (5, 5), flip_ms + 300)
            click("click", (left, top), flip_ms + 712)

    lab.run("own", watch=watch)

    shape = read_journalled(lab.session("own").folder)
    presses = shape.presses[["answered_by", "answer", "time_ms"]].round(1)
    assert presses.to_numpy().tolist() == [["click", "foil", 712]] * 3
    assert shape.trials["end_ms"].between(712, 712 + 3 * FRAME_MS).all()
    assert "sound" not in set(shape.events["kind"])


@pytest.mark.parametrize(
    "how", ['end = ["button"]', 'end = ["key"]\nkeys = { a = "q", b = "j" }\ngaze = false']
)
def test_a_button_or_key_is_timed_by_its_press(tmp_path, how):
    lab = own_lab(tmp_path / "study", f"{how}\n{PICTURE}")

    assert lab.run("own").finished

    folder = lab.session("own").folder
    presses, truth = read_journalled(folder).presses, pd.read_csv(folder / "truth.csv")
    assert presses["answer"].tolist() == truth["answer"].tolist()
    assert presses["time_ms"].tolist() == pytest.approx(truth["onset_ms"].tolist(), abs=2)
    assert bool(list(folder.glob("*.edf"))) == ("button" in how)


def test_the_button_ends_a_trial_after_a_key_has_answered_it(tmp_path):
    lab = own_lab(tmp_path / "study", f'end = ["button"]\nkeys = ["j"]\n{PICTURE}', "name\nred\n")

    def watch(scene, flip_ms):
        if scene.cue.planned:
            lab.rig.keys.relent(0)
            lab.rig.keys.press("j", flip_ms + 300)
            lab.rig.keys.press("space", flip_ms + 700)

    lab.run("own", watch=watch)

    (trial,) = lab.session("own").trials
    assert (trial.key_answer, round(trial.key_local_ms - trial.onset_local_ms)) == ("j", 300)
    assert trial.offset_local_ms - trial.onset_local_ms < 700 + 3 * FRAME_MS


@pytest.mark.parametrize("first", ["", "window_ms = [2000, 3000]\n"])
def test_answer_windows_that_do_not_follow_one_another_are_refused(tmp_path, first):
    with pytest.raises(InputError, match="must open after the one before"):
        own_lab(tmp_path / "study", f"{PICTURE}[[task.own.listen]]\n{first}[[task.own.listen]]\n")


def test_a_sound_that_differs_between_the_ears_is_refused_and_not_halved(tmp_path):
    left, right = np.random.default_rng(0).normal(0, 0.1, (2, 1600))
    for name, other in {"alike": 0.5 * left, "half": 0 * left, "dichotic": right}.items():
        soundfile.write(tmp_path / f"{name}.wav", np.column_stack([left, other]), 16000)
    rows = "name\nalike\nhalf\ndichotic\n"

    with pytest.raises(InputError, match=r"dichotic\.wav has different sounds"):
        own_lab(tmp_path / "study", '[[task.own.show]]\nsound = "../{name}.wav"\n', rows)


def test_blocks_repeats_and_practice_survive_an_interruption(tmp_path, monkeypatch):
    monkeypatch.setitem(acting.SLIPS, "wrong", 0.97)
    rows = "name,block\nred,practice\nblue,A\ngreen,B\n"
    table = """repeats = 2\npractice_tries = 2\nend = ["key"]\nexpect = "{name}"
keys = { red = "r", blue = "b", green = "g" }\nblock_instructions = { B = "Now B." }\n"""
    lab = own_lab(tmp_path / "study", table + PICTURE, rows)

    lab.run("own", watch=at_trial(4, interrupt))
    assert "Now B." not in lab.texts()
    summary = lab.run("own", resume=True)

    places = [trial.place for trial in lab.session("own").trials]
    assert places == [("practice", 1, 1)] * 2 + [("A", 2, 1), ("A", 2, 2), ("B", 3, 1), ("B", 3, 2)]
    assert lab.texts().count("Now B.") == 1
    assert (summary.test_trials, summary.planned_trials) == (4, 4)


def test_lists_go_round_and_a_lost_session_is_replaced(tmp_path):
    rows = "name,list\nred,a\nblue,b\ngreen,c\n"
    table = f'lists = "list"\ngaze = false\nstart = "none"\ntimeout_ms = 100\n{PICTURE}'
    lab = own_lab(tmp_path / "study", table, rows)

    def list_of(code, **options):
        folder = lab.run("own", code, **options).folder
        return lab.session(folder.name, code).trials[0].variables["list"]

    assert [list_of("P1"), list_of("P2")] == ["a", "b"]
    save_rating(lab.study, "P1", Rating(task="own", grade="poor", note=""))
    assert [list_of("P3"), list_of("P2", session="02"), list_of("P4")] == ["a", "b", "c"]
    assert lab.session("own.2", "P2").start.session == "2"
    with pytest.raises(InputError, match="never overwritten"):
        lab.run("own", "P2", session=2)


def test_a_second_session_is_resumed_and_recovered_as_itself(lab):
    lab.run("viewing")
    stopped = lab.run("viewing", session=2, watch=at_trial(2, interrupt))
    assert 'viewing --participant "P01" --session "2" --resume' in stopped.faults[-1]

    lab.run("viewing", session=2, resume=True)

    first, second = lab.session("viewing"), lab.session("viewing.2")
    assert_whole(second)
    assert first.start.condition == second.start.condition
    assert not {part.edf for part in first.parts} & {part.edf for part in second.parts}
    (second.folder / second.parts[0].edf).unlink()
    assert not lab.recover("viewing", session=2).faults
    assert_whole(second)
