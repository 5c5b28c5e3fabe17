"""What the operator sees and is asked, and what an EEG recording is told."""

import re
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import soundfile

from eyespy.common import holds
from eyespy.devices.audio.stream import AudioStream
from eyespy.devices.clock import SystemClock
from eyespy.devices.interfaces import ELSEWHERE, Bitmap
from eyespy.devices.level_meter import LevelMeter
from eyespy.devices.triggers import Triggers
from eyespy.pipeline.analyze import analyze
from eyespy.simulation.host import screens
from eyespy.simulation.rigs import SimulatedRig
from eyespy.study.records import Calibrated, Interrupted
from eyespy.study.settings.rig import TriggerSettings
from tests.devices.bench import Bench
from tests.devices.terminal import trigger_box
from tests.tasks.virtual import assert_whole, at_trial, says


def add_devices(monkeypatch, **more):
    devices = SimulatedRig.devices
    monkeypatch.setattr(SimulatedRig, "devices", lambda rig: replace(devices(rig), **more))


def test_each_trial_gives_a_line_and_its_events_as_triggers(lab, monkeypatch):
    lines, sent = [], []
    triggers = mock.Mock(unheard=False, fault="")
    triggers.send = lambda name, at_ms: sent.append((name, at_ms, lab.rig.clock.now_ms()))
    begin, streams = AudioStream._begin, []
    monkeypatch.setattr(AudioStream, "_begin", lambda audio: streams.append(begin(audio)))
    add_devices(monkeypatch, tell_operator=lines.append, triggers=triggers)

    lab.run(watch=at_trial(2, lambda: setattr(lab.faults, "overruns", 3)))

    trials = lab.session().trials
    peak_dbfs = 20 * np.log10(np.abs(soundfile.read(lab.session().folder / trials[0].wav)[0]).max())
    voice = ", ".join("on time" if ok else "LATE" for ok in trials[0].on_time)
    assert re.sub(r"lost \d+%", "lost", lines[0]) == (
        f"trial 1 (test 1/3) | gaze lost | drift {trials[0].drift_deg:.1f} deg | "
        f"peak {peak_dbfs:.0f} dBFS | voice {voice}"
    )
    assert ["AUDIO LOST" in line for line in lines] == [False, True, False]
    assert len(streams) == 2  # Only the loss brought a new stream.
    events = [(event.name, event.local_ms) for trial in trials for event in trial.events]
    assert sorted((name, at_ms) for name, at_ms, _ in sent) == sorted(events)
    assert max(now_ms - at_ms for _, at_ms, now_ms in sent) < 0.01


def test_a_key_that_went_to_another_window_is_in_its_trial_s_entry_and_line(lab, monkeypatch):
    lines = []
    add_devices(monkeypatch, tell_operator=lines.append)

    lab.run(watch=at_trial(2, lambda: lab.rig.keys.press(ELSEWHERE, lab.rig.clock.now_ms() + 300)))

    first, second, third = lab.session().trials
    assert first.ignored_keys_local_ms == third.ignored_keys_local_ms == ()
    assert second.ignored_keys_local_ms == pytest.approx([second.onset_local_ms + 300], abs=1)
    assert ["ANOTHER WINDOW" in line for line in lines] == [False, True, False]


@pytest.mark.parametrize(("comes_back", "lacking"), [(False, 3), (True, 1)])
def test_a_port_that_vanishes_costs_neither_session_nor_calibration(
    lab, monkeypatch, tmp_path, comes_back, lacking
):
    lines, port = [], tmp_path / "port"

    def watch(scene, flip_ms):
        triggers._clock = lab.rig.clock
        if scene.cue.trial == 1:
            box.unplug()
            port.unlink(missing_ok=True)
        if comes_back and says(scene, "without triggers"):
            port.symlink_to(spare.port)
            lab.rig.keys.press("n")

    triggers = Triggers(TriggerSettings(serial_port=str(port), pulse_ms=0), SystemClock())
    with trigger_box() as box, trigger_box() as spare, closing(triggers):
        port.symlink_to(box.port)
        add_devices(monkeypatch, tell_operator=lines.append, triggers=triggers)
        lab.run("viewing", watch=watch)
        assert spare.read() == [1, 2] * (3 - lacking)

    session = lab.session("viewing")
    assert_whole(session)
    assert len(session.parts) == 1
    assert sum(says(scene, "without triggers") for scene in lab.shown()) == 1
    assert ["TRIGGERS LOST" in line for line in lines] == [n < lacking for n in range(3)]
    assert sum("lacks triggers" in entry.cause for entry in session.of(Interrupted)) == lacking


def test_a_table_that_is_open_in_excel_delays_no_trial(lab, monkeypatch):
    waits_s, lines = [], []
    add_devices(monkeypatch, unattended=False, tell_operator=lambda _: lines.append(sum(waits_s)))
    monkeypatch.setattr(holds, "time", mock.Mock(sleep=waits_s.append))

    def refusing(action):
        def held(*arguments, **options):
            if any(str(path).endswith("trials.csv") for path in arguments) and lab.rig:
                raise PermissionError
            return action(*arguments, **options)

        return held

    for name in ("open", "replace"):
        monkeypatch.setattr(Path, name, refusing(getattr(Path, name)))
    lab.run("viewing")
    assert lines == [0, 0, 0]


def operator_forgets_to_validate(monkeypatch, visits):
    """On these visits to the set-up, counted from 1, the operator only calibrates."""
    set_up, count = screens.Screens.set_up, []

    def visit(self):
        count.append(1)
        if len(count) in visits:
            self._present_targets(calibrating=True)
        else:
            set_up(self)

    monkeypatch.setattr(screens.Screens, "set_up", visit)


def test_no_takes_the_operator_back_to_validate(lab, monkeypatch):
    operator_forgets_to_validate(monkeypatch, {1})

    def refuse(scene, flip_ms):
        if says(scene, "no validation"):
            lab.rig.keys.press("n")

    lab.run("viewing", watch=refuse)

    errors_deg = [entry.error_deg for entry in lab.session("viewing").of(Calibrated)]
    assert [error is None for error in errors_deg] == [True, False, False]


@pytest.mark.parametrize(("visit", "trials"), [(1, "1-3"), (2, "2-3")])
def test_going_on_without_a_validation_asks_and_the_report_names_the_trials(
    lab, monkeypatch, visit, trials
):
    operator_forgets_to_validate(monkeypatch, {visit})
    slip = at_trial(1, lambda: setattr(lab.faults, "drift_deg", 9 * (visit == 2)))

    summary = lab.run("viewing", watch=slip)

    assert_whole(lab.session("viewing"))
    assert sum(says(scene, "no validation") for scene in lab.shown()) == 1
    assert "Validation error: none was made (poor)" in str(summary)
    analyze(lab.root, jobs=1)
    assert f"P01/viewing: {trials}" in (lab.root / "results/report.html").read_text("utf-8")


def test_a_validation_after_a_new_calibration_is_not_the_closing_one(lab, monkeypatch):
    assert "at the end" in str(lab.run("viewing"))
    operator_forgets_to_validate(monkeypatch, {2})
    calibrate_only = screens.Screens.set_up

    def then_validate(self):
        calibrate_only(self)
        self._present_targets(calibrating=False)

    monkeypatch.setattr(screens.Screens, "set_up", then_validate)
    assert "at the end" not in str(lab.run("viewing", "P02"))


@pytest.mark.parametrize(
    ("level", "lit", "colour"), [(0.005, 5, "grey"), (0.11, 14, "green"), (1, 20, "red")]
)
def test_the_meter_lights_a_segment_for_every_3_db_above_minus_60(tmp_path, level, lit, colour):
    bench = Bench(tmp_path)
    with bench.audio as audio:
        meter = LevelMeter(bench.display, audio, "Speak")
        assert meter.scene().cue.asks == "say_continue"
        bench.card.mouth.say(np.full(1, level, np.float32), bench.clock.now_ms())
        bench.clock.sleep_ms(200)
        (bar,) = (item.rgb for item in meter.scene().items if isinstance(item, Bitmap))
    segments = bar[0, 10::25].astype(int)
    assert (segments != 205).any(axis=1).sum() == lit
    red, green, _ = segments[lit - 1]
    assert ("grey" if red == green else "red" if red > green else "green") == colour
