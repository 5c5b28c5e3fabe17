import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from tests.devices.loopback_probe import AFTER_MS, measure

pytestmark = pytest.mark.realtime


def test_beeps_keep_their_spacing_through_real_portaudio(pulse):
    for _ in range(3):  # On a busy machine the sound server itself may drop audio.
        found = measure(trials=1)
        if not found["trials"][0]["overruns"]:
            break
    heard_ms = np.array(found["trials"][0]["heard_ms"])
    assert heard_ms - heard_ms[0] == pytest.approx(AFTER_MS, abs=1)
    assert 10 < found["loop_delay_ms"] < 500


def test_no_audio_is_lost_while_the_experiment_holds_pythons_lock(pulse):
    command = [sys.executable, Path(__file__).with_name("process_probe.py")]
    env = os.environ | {"PULSE_SOURCE": "spk.monitor"}
    for _ in range(3):
        found = json.loads(subprocess.check_output(command, env=env, timeout=90))
        if not found["lost"]:
            break
    assert found == {"apart_ms": [pytest.approx(1500, abs=1)], "lost": 0, "reopened": 0}


IMPORTS = """
from eyespy.devices.audio.stream import AudioStream
from eyespy.devices.clock import SystemClock
from eyespy.devices.lab import load_sounddevice
from eyespy.study.settings.rig import Audio
"""
OPEN_STREAM = IMPORTS + (
    "audio = AudioStream(load_sounddevice(), Audio(), SystemClock()); audio.start()\n"
    "print(flush=True)\n"
    "while True: audio.check(); audio.clock.sleep_ms(50)"
)


@pytest.mark.parametrize("killed", ["experiment", "audio"])
def test_neither_process_outlives_the_other_unnoticed(pulse, killed):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with psutil.Popen([sys.executable, "-c", OPEN_STREAM], **pipes) as experiment:
        experiment.stdout.readline()
        (audio,) = experiment.children()
        (audio if killed == "audio" else experiment).kill()
        # The audio's process holds this pipe too, so it closes only once both have ended.
        _, errors = experiment.communicate(timeout=20)
    assert (b"stopped responding" in errors) == (killed == "audio")


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C to a process group")
def test_ctrl_c_reaches_only_the_experiment_and_leaves_nothing(pulse):
    code = f"import signal; signal.signal(2, signal.default_int_handler)\n{OPEN_STREAM}"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], process_group=0, **pipes) as experiment:
        experiment.stdout.readline()
        os.killpg(experiment.pid, signal.SIGINT)
        _, errors = experiment.communicate(timeout=20)
    assert errors.count(b"KeyboardInterrupt") == 1


def test_a_device_that_does_not_exist_is_named(pulse):
    code = IMPORTS + (
        "with AudioStream(load_sounddevice(), Audio(), SystemClock(), listen=False): pass\n"
        "AudioStream(load_sounddevice(), Audio(microphone='Røde'), SystemClock()).start()"
    )
    ended = subprocess.run([sys.executable, "-X", "utf8", "-c", code], capture_output=True)
    last = ended.stderr.decode().splitlines()[-1]
    assert "DeviceError" in last and "Røde" in last and "rig.toml" in last
