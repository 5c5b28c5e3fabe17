"""Sessions in the real window and through PortAudio, in real time, and then analysed."""

import signal
import subprocess
import time

import numpy as np
import pytest
import soundfile
from PIL import Image

from eyespy.pipeline.analyze import analyze
from eyespy.simulation.voices import Voices
from eyespy.speech.clips import RATE_HZ, load_clip
from eyespy.study.session import SessionRecord
from tests.conftest import SHARED
from tests.end_to_end.seat import KEYPAD, point, press, screenshot, seated
from tests.tasks.listed import own_lab
from tests.tasks.virtual import assert_whole, quick_study, three_task_study

pytestmark = pytest.mark.realtime
REAL_VOICES = SHARED / "data" / "speech" / "digits16k"
# Wide windows, so that a busy machine's delay in starting the player changes nothing.
TIMING = {"windows_ms": [[0, 2000], [2500, 4200]], "duration_ms": 4300, "audio_tail_ms": 500}
SAID = {1: ("4", "9"), 2: ("7", "7"), 3: ("6", None)}


def spoken(path, words_at_s):
    """Write a sound file with each clip at its time."""
    sound = np.zeros(round((max(words_at_s) + 1.2) * RATE_HZ), np.float32)
    for at_s, clip in words_at_s.items():
        sound[round(at_s * RATE_HZ) :][: len(clip)] = 0.3 * clip / np.abs(clip).max()
    soundfile.write(path, sound, RATE_HZ)
    return path


def play(wav):
    """Speak into the microphone, from a buffer long enough that a busy machine tears no word."""
    return subprocess.Popen(["paplay", "--latency-msec=200", "-d", "mic", str(wav)])


def expected_screen(image_path):
    """The image, centred pixel for pixel on the study's grey."""
    with Image.open(image_path) as image:
        screen = Image.new("RGBA", (1024, 768), (240, 240, 240, 255))
        corner = ((1024 - image.width) // 2, (768 - image.height) // 2)
        screen.alpha_composite(image.convert("RGBA"), corner)
    return np.asarray(screen.convert("RGB"))


def test_a_verbal_session_with_voices_keys_and_the_mouse(tmp_path, xvfb, pulse):
    rig = {"audio": {"rate_hz": 48000, "buffer_ms": 100}, "screen": {"refresh_hz": 30}}
    study = quick_study(tmp_path / "study", 3, {"verbal": TIMING}, rig, n_practice=0)
    # Real people's voices where the public data is at hand, and the shipped ones elsewhere.
    voices = Voices.open(study.settings.answers, REAL_VOICES if REAL_VOICES.is_dir() else None)
    clips = {answer: speakers[min(speakers)][0] for answer, speakers in voices.clips.items()}
    answers = {
        trial: spoken(
            tmp_path / f"{trial}.wav",
            {at_s: clips[word] for at_s, word in zip((0.4, 2.9), words, strict=True) if word},
        )
        for trial, words in SAID.items()
    }
    go_on = spoken(tmp_path / "continue.wav", {0.3: load_clip("continue")})
    shots, players = {}, []

    options = ("--participant", "P01", "--condition", "B", "--dummy")
    with seated("run", study.root, "verbal", *options) as seat:
        for screen in seat.screens():
            if screen.asks == "say_continue":
                players.append(play(go_on))
            elif screen.asks == "verbal":
                players.append(play(answers[screen.trial]))
                point(200 * screen.trial, 300)
                time.sleep(0.5)
                shots[screen.stimulus] = np.asarray(screenshot())
        status, printed = seat.outcome()
    for player in players:
        player.wait()

    assert status == 0 and "finished, with 3 of 3" in printed, printed
    for stimulus, shot in shots.items():
        assert np.array_equal(shot, expected_screen(study.stimuli / "B" / f"{stimulus}.png"))
        assert set(np.unique(shot)) == {210, 240}
    trials = SessionRecord.open(study.data / "P01" / "verbal").trials
    assert [trial.on_time for trial in trials] == [(True, True), (True, True), (True, False)]
    results = analyze(study.root, jobs=1)
    found = results.table("answers").set_index(["trial", "prompt"])
    assert found["answer"].fillna("").tolist() == ["4", "9", "7", "7", "6", ""]
    for trial in (1, 2):
        apart_ms = found["onset_ms"][trial, 2] - found["onset_ms"][trial, 1]
        assert apart_ms == pytest.approx(2500, abs=60)
    longest = results.table("fixations").sort_values("duration_ms").groupby("trial").last()
    assert longest["x_px"].tolist() == pytest.approx([200, 400, 600], abs=2)
    assert longest["y_px"].tolist() == pytest.approx([300] * 3, abs=2)
    assert results.report.is_file()


def test_the_manual_script_takes_the_keypad_and_survives_kill_and_ctrl_c(tmp_path, xvfb, pulse):
    study = three_task_study(tmp_path / "study", settings={"manual": {"timeout_ms": 60000}})
    command = ("experiments/manual.py", study.root, "--participant", "007", "--dummy")
    outcomes = []

    for trial, ending in ((1, signal.SIGKILL), (2, signal.SIGINT), (3, None)):
        with seated(*command, *["--resume"] * (trial > 1)) as seat:
            for screen in seat.screens():
                if screen.asks == "key":
                    screen.passed_by = KEYPAD[screen.key] if trial == 1 else "s"
                elif screen.asks == "manual" and screen.trial == trial:
                    time.sleep(0.3)
                    image = study.stimuli / "manual" / f"{screen.stimulus}.png"
                    error = np.asarray(screenshot(), int) - expected_screen(image)
                    assert np.abs(error).max() <= 1, "blending may round either way"
                    press(KEYPAD["5"] if trial == 1 else str(trial))
                elif screen.asks == "manual":
                    seat.process.send_signal(ending)
            outcomes.append(seat.outcome())

    assert [status for status, _ in outcomes] == [-signal.SIGKILL, 1, 0], outcomes
    assert "--dummy --resume" in outcomes[1][1] and "Traceback" not in outcomes[1][1]
    session = SessionRecord.open(study.data / "007" / "manual")
    assert_whole(session)
    assert [trial.key_answer for trial in session.trials] == ["5", "2", "3"]


def test_the_autopilot_takes_a_viewing_session_through_a_kill(tmp_path, xvfb, pulse):
    study = three_task_study(tmp_path / "study", 2, {"texts": {"viewing_introduction": []}})
    command = ("run", study.root, "viewing", "--participant", "P01", "--autopilot")

    for resume in ((), ("--resume",)):
        with seated(*command, *resume) as seat:
            for screen in seat.screens():
                screen.passed_by = None
                if screen.trial == 2 and not resume:
                    seat.process.kill()
            status, printed = seat.outcome()

    assert status == 0 and "simulated: finished" in printed, printed
    trials = analyze(study.root, jobs=1).table("trials")
    assert trials["trial"].tolist() == [1, 2] and trials["recording"].nunique() == 2
    assert (trials["n_fixations"] > 0).all()


def test_placed_pictures_are_exact_and_a_real_click_answers(tmp_path, xvfb):
    table = """gaze = false\nstart = "none"\nend = ["click"]\ntimeout_ms = 60000
[[task.own.show]]\nimage = "{name}.png"\nat_deg = [-5, 3]\narea = "left"
[[task.own.show]]\nimage = "blue.png"\nat_deg = [6, -4]\narea = "right"\n"""
    lab = own_lab(tmp_path / "study", table, "name\nred\n")

    with seated("run", lab.root, "own", "--participant", "P01", "--dummy") as seat:
        for screen in seat.screens():
            if screen.trial:
                time.sleep(0.3)
                shot = np.asarray(screenshot())
                left, top, _, _ = lab.session("own").start.order[0].timeline.show[1].box_px
                point(left + 2, top + 2)
                subprocess.run(["xdotool", "click", "1"], check=True)
        status, printed = seat.outcome()

    assert status == 0, printed
    (trial,) = lab.session("own").trials
    expected = np.full_like(shot, 240)
    for shown, colour in zip(trial.timeline.show, [(255, 0, 0), (0, 0, 255)], strict=True):
        left, top, width, height = shown.box_px
        expected[top : top + height, left : left + width] = colour
    assert np.array_equal(shot, expected) and trial.key_answer == "right"


def test_the_viewing_script_draws_its_probe_with_psychopy(tmp_path, xvfb, pulse):
    settings = {"texts": {"viewing_introduction": []}, "viewing": {"duration_ms": 6000}}
    study = three_task_study(tmp_path / "study", 1, settings)

    with seated("experiments/viewing.py", study.root, "--participant", "P01", "--dummy") as seat:
        for screen in seat.screens():
            if screen.trial:
                time.sleep(3.5)
                colour = screenshot().getpixel((512 + 250, 384))
                point(512 + 250, 384)
        status, printed = seat.outcome()

    assert status == 0 and colour == (255, 0, 0), printed
    (trial,) = SessionRecord.open(study.data / "P01" / "viewing").trials
    assert 400 < float(trial.variables["probe_found_ms"]) < 3000
    assert [event.name for event in trial.events] == ["STIMULUS_ON", "PROBE_ON", "STIMULUS_OFF"]
