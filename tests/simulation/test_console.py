import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyespy.common.errors import DeviceError
from eyespy.devices.interfaces import Cue, KeyPress, Text
from eyespy.simulation.clock import DeviceClock, VirtualClock
from eyespy.simulation.console import VirtualDisplay, VirtualKeys, WatchedDisplay
from eyespy.study.settings.rig import Screen


@given(st.lists(st.floats(0, 1000), max_size=20), st.lists(st.floats(1, 400), max_size=10))
def test_actions_run_in_order_at_their_own_times(times_ms, sleeps_ms):
    clock, seen = VirtualClock(), []
    for at_ms in times_ms:
        clock.call_at(at_ms, lambda: seen.append(clock.now_ms()))
    for sleep_ms in sleeps_ms:
        clock.sleep_ms(sleep_ms)

    assert clock.now_ms() == pytest.approx(sum(sleeps_ms))
    assert seen == sorted(at for at in times_ms if sleeps_ms and at <= clock.now_ms())


def test_a_clock_100_ppm_fast_gains_a_millisecond_in_ten_seconds():
    clock = DeviceClock(origin_ms=5000, ppm=100)

    assert clock.at(10_000.0) == pytest.approx(15_001)
    assert clock.local(15_001.0) == pytest.approx(10_000)


def test_flips_fall_on_refreshes_and_a_slow_frame_misses_one():
    clock = VirtualClock(start_ms=3)
    display = VirtualDisplay(clock, Screen(refresh_hz=100))
    scene = display.prepare()
    flips_ms = [display.show(scene), display.show(scene)]
    clock.sleep_ms(11)

    assert [*flips_ms, display.show(scene)] == pytest.approx([10, 20, 40])


def test_watchers_hear_of_each_new_scene_once():
    display, seen = WatchedDisplay(VirtualDisplay(VirtualClock(), Screen(refresh_hz=100))), []
    display.watchers.append(lambda scene, flip_ms: seen.append((scene.cue.asks, round(flip_ms))))
    first, second = display.prepare(cue=Cue("button")), display.prepare(cue=Cue("key"))
    for scene in (first, first, second, second, first):
        display.show(scene)

    assert seen == [("button", 10), ("key", 30), ("button", 50)]


def test_a_screen_that_never_ends_is_an_error_and_not_a_hang():
    clock = VirtualClock()
    display = VirtualDisplay(clock, Screen(), stride=120)
    scene = display.prepare(Text("Wait here"))

    with pytest.raises(DeviceError, match="Wait here"):
        for _ in range(700):
            display.show(scene)


def test_presses_come_once_and_only_intended_ones_are_given_up():
    clock = VirtualClock()
    keys = VirtualKeys(clock)
    keys.intend("space", [10, 30])
    keys.press("escape", 40)
    keys.relent(20)

    assert keys.poll() == []
    clock.sleep_ms(50)
    assert keys.poll() == [KeyPress("space", 10), KeyPress("escape", 40)]
    assert keys.poll() == []
