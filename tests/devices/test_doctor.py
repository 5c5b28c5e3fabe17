import shutil
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from eyespy.common.errors import DeviceError
from eyespy.devices.doctor import check_rig
from eyespy.devices.eyelink import link as eyelink_link
from eyespy.devices.eyelink.driver import EyeLinkTracker
from eyespy.simulation import room
from eyespy.simulation.eyes import Mouse
from eyespy.speech.clips import load_clip
from tests.devices.bench import Bench


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path)
    bench.screen.frame_ms, bench.voice, bench.keypad = 1000 / 120, 0.4, {}

    def obey(scene, flip_ms):
        if scene.cue.asks == "key":
            bench.keys.press(bench.keypad.get(scene.cue.key, scene.cue.key), flip_ms + 100)
        elif scene.cue.asks == "say_continue":
            word = np.clip(bench.voice * load_clip("continue", 16000), -1, 1)
            bench.card.mouth.say(word, flip_ms + 300)

    bench.display.watchers.append(obey)
    return bench


def checks(bench, **changes):
    devices = {
        "open_window": lambda: (bench.display, bench.keys),
        "load_sounddevice": lambda: bench.card,
        "load_driver": lambda: partial(EyeLinkTracker, bench.pylink),
    }
    return list(check_rig(bench.rig, bench.folder, bench.clock, **devices | changes))


def failures(bench, **changes):
    return {check.name: check.text for check in checks(bench, **changes) if not check.passed}


def test_a_sound_rig_passes_every_check(bench):
    lines = [str(check) for check in checks(bench)]
    names = ["resolution", "refresh rate", "keys", "microphone", "loop delay", "disk", "tracker"]
    names.append("audio beside the tracker")
    assert [line.split(":")[0] for line in lines] == [f"pass  {name}" for name in names]
    assert "82.9 ms" in lines[4]  # The simulated card: 50 + 12 + 20 ms, and 0.9 through the air.
    assert [path.name for path in bench.folder.iterdir()] == ["host"]


def test_only_what_the_study_needs_is_checked(bench):
    bench.faults.microphone = "dead"
    found = checks(bench, load_driver=None, listen=False, answer_keys=("r", "g"))
    assert all(check.passed for check in found)
    assert [check.name for check in found[2:]] == ["keys", "loudspeaker", "disk"]
    assert found[2].text == "Space r g"
    assert "loudspeaker" not in {check.name for check in checks(bench, load_sounddevice=None)}


def misread_gaze(bench, patch):
    write = eyelink_link.asc_writer.samples
    shifted = lambda setup, t, x, y, pupil: write(setup, t, x + 10, y, pupil)  # noqa: E731
    patch(eyelink_link.asc_writer, "samples", shifted)


def closed_eyes(_, time_ms):
    return np.full((len(time_ms), 3), np.nan)


def unplug_backup(bench, patch):
    bench.rig = bench.rig.model_copy(update={"backup_folder": "gone/drive"})


@pytest.mark.parametrize(
    ("spoil", "name", "words"),
    [
        (lambda b, p: p(b.display, "size_px", (800, 600)), "resolution", "1024x768"),
        (lambda b, p: p(b.screen, "frame_ms", 1000 / 60), "refresh rate", "60.0 Hz"),
        (lambda b, p: p(b, "keypad", {"1": "end"}), "keys", "came as 'end'"),
        (lambda b, p: p(b, "voice", 3), "microphone", "clip"),
        (lambda b, p: p(b, "voice", 0.03), "microphone", "faint"),
        (lambda b, p: p(b, "voice", 0), "microphone", "No voice"),
        (lambda b, p: p(b.faults, "microphone", "silent"), "microphone", "mute"),
        (lambda b, p: p(room, "LEAK_GAIN", 0), "loop delay", "headphones"),
        (lambda b, p: p(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e6)), "disk", "1 MB"),
        (unplug_backup, "backup folder", "Connect the drive"),
        (lambda b, p: p(b.faults, "link_lost", True), "tracker", "does not answer"),
        (lambda b, p: p(b.faults, "short_transfers", 9), "tracker", "bytes arrived"),
        (lambda b, p: p(Mouse, "trace", closed_eyes), "tracker", "not tracked"),
        (misread_gaze, "tracker", "10.0 px"),
    ],
)
def test_one_fault_fails_one_check_and_says_what_it_is(bench, monkeypatch, spoil, name, words):
    spoil(bench, monkeypatch.setattr)
    found = failures(bench)
    assert list(found) == [name]
    assert words in found[name]


def test_audio_that_is_lost_while_the_tracker_works_fails_a_check(bench):
    def at_the_dot(scene, _):
        bench.faults.overruns += 3 * (scene.cue.asks == "drift_target")

    bench.display.watchers.append(at_the_dot)
    assert list(failures(bench)) == ["audio beside the tracker"]


def test_a_missing_screen_does_not_hide_the_other_checks(bench):
    def no_screen():
        raise DeviceError("no screen")

    found = {check.name: check.passed for check in checks(bench, open_window=no_screen)}
    assert not found["screen"] and found["microphone"] and found["disk"] and "tracker" in found
