import subprocess
import sys

import numpy as np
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


def test_a_device_that_does_not_exist_is_named(pulse):
    code = (
        "from eyespy.devices.audio.stream import *; from eyespy.devices.lab import *\n"
        "with AudioStream(load_sounddevice(), Audio(), SystemClock(), listen=False): pass\n"
        "AudioStream(load_sounddevice(), Audio(microphone='Røde'), SystemClock()).start()"
    )
    ended = subprocess.run([sys.executable, "-X", "utf8", "-c", code], capture_output=True)
    last = ended.stderr.decode().splitlines()[-1]
    assert "DeviceError" in last and "Røde" in last and "rig.toml" in last
