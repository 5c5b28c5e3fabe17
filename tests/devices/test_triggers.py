import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from eyespy.common.errors import DeviceError, InputError
from eyespy.devices.clock import SystemClock
from eyespy.devices.doctor import check_rig
from eyespy.devices.triggers import Triggers, onset_code
from eyespy.study.settings.rig import Rig, TriggerSettings
from tests.devices.terminal import trigger_box

CODES = {"STIMULUS_ON": 1, "BEEP": 10, "BEEP 2": 13}


@pytest.fixture
def box():
    with trigger_box() as box:
        yield box


def opened(box, **settings):
    clock = SystemClock()
    triggers = Triggers(TriggerSettings(serial_port=box.port, codes=CODES, **settings), clock)
    triggers.open()
    return closing(triggers), clock


@pytest.mark.parametrize(("pulse_ms", "expected"), [(10, [1, 0]), (0, [1]), (900, [1, 0])])
def test_a_code_is_followed_by_zero_even_if_the_session_ends_first(box, pulse_ms, expected):
    context, clock = opened(box, pulse_ms=pulse_ms)
    with context as triggers:
        triggers.send("STIMULUS_ON", clock.now_ms())
        triggers.send("SHOW 2", clock.now_ms())
        early = box.read()
    assert early + box.read() == expected
    assert early == (expected if pulse_ms < 900 else [1])


def test_sounds_go_out_in_their_time_unless_cancelled_and_stale_events_never(box):
    context, clock = opened(box, pulse_ms=0)
    with context as triggers:
        triggers.begin_trial(1, {"trigger": " 255"})
        now_ms = clock.now_ms()
        for name, after_ms in (("BEEP 3", 1500), ("BEEP 2", 700), ("BEEP 1", 600), ("BEEP 4", -90)):
            triggers.send(name, now_ms + after_ms)
        triggers.send("STIMULUS_ON", now_ms)
        assert box.read() == [255]
        clock.sleep_ms(now_ms + 1000 - clock.now_ms())
        triggers.cancel()
        assert box.read(0.7) == [10, 13]


def test_an_unplugged_box_is_named_after_the_frame_and_not_in_it(box):
    context, clock = opened(box)
    with context as triggers:
        box.unplug()
        triggers.send("STIMULUS_ON", clock.now_ms())
        assert box.port in triggers.fault


@pytest.mark.parametrize("given", ["0", "256", "1.5", "-1", "high"])
def test_a_code_that_is_no_byte_is_refused(given):
    assert onset_code({"trigger": ""}) is onset_code({}) is None
    with pytest.raises(InputError, match="1 to 255"):
        onset_code({"trigger": given})


def test_the_doctor_sends_each_code_and_names_a_missing_port(box, tmp_path):
    def no_screen():
        raise DeviceError("no screen")

    def check(port):
        rig = Rig(triggers={"serial_port": port, "pulse_ms": 0})
        devices = {"open_window": no_screen, "load_sounddevice": None, "load_driver": None}
        return {c.name: c for c in check_rig(rig, tmp_path, SystemClock(), **devices)}["triggers"]

    assert check(box.port).passed and box.read() == [1, 2]
    missing = check(str(tmp_path / "port"))
    assert not missing.passed and "[triggers]" in missing.text


def test_markers_reach_an_lsl_inlet_with_their_true_times(no_network):
    command = [*no_network, sys.executable, Path(__file__).with_name("trigger_probe.py")]
    found = json.loads(subprocess.check_output(command, timeout=90))
    names, times_ms = zip(*found["markers"], strict=True)
    assert names == ("TRIALID 7", "STIMULUS_ON 42", "BEEP 1", "KEY ü")
    assert times_ms[1:] == pytest.approx((0, 150, 200), abs=5)
    assert found["unheard"] == [True, False]
