"""The audio's process, with a driver that hangs."""

import subprocess
import sys

import pytest

from eyespy.common.errors import DeviceError
from eyespy.devices.audio import process
from eyespy.devices.clock import SystemClock
from eyespy.study.settings.rig import Audio

HANGING = """
import time
from eyespy.devices.audio import process

def answer(request, stack):
    time.sleep({opening_s})
    stack.callback(time.sleep, 100)
    return dict(devices=[])

process._answer, process._OPENING_S, process._CLOSING_S = answer, 1, 0.2
process._serve()
"""


def hanging(opening_s):
    command = [sys.executable, "-c", HANGING.format(opening_s=opening_s)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_a_driver_that_hangs_on_opening_is_a_fault_and_no_freeze():
    with hanging(100) as served, pytest.raises(DeviceError, match="hung"):
        process._ask(served, {})


def test_a_driver_that_hangs_on_closing_leaves_no_orphan():
    with hanging(0) as served:
        process._ask(served, {})
        with pytest.raises(subprocess.TimeoutExpired):
            served.wait(1.3)
        served.stdin.close()  # All that a killed experiment does.
        assert served.wait(20) == 1


def test_a_script_may_have_put_a_path_object_on_its_search_path(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])
    with pytest.raises(DeviceError, match=r"cannot be opened|sounddevice"):
        process.CardProcess().open(Audio(loudspeaker="no such thing"), SystemClock(), False, 1)
