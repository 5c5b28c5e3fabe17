"""A session in real time whose tracker holds Python's lock for 300 ms at every change of mode.

It also sends triggers, to a pseudo-terminal and an LSL inlet. Run it as root, alone:
``chrt --rr 5 python -m benchmarks.stalls [TRIALS]``. It uses `unshare -n`, since LSL multicasts.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.harness import Row
from eyespy.devices.audio.process import CardProcess
from eyespy.devices.triggers import Triggers
from eyespy.lab.live import run_session
from eyespy.simulation import rigs
from eyespy.simulation.faults import Timing
from eyespy.simulation.host.machine import HostPc
from eyespy.simulation.host.screens import Screens
from eyespy.study.session import SessionRecord
from tests.devices.terminal import trigger_box
from tests.devices.trigger_probe import inlet_of, raise_loopback
from tests.rig import virtual_screen, virtual_sound
from tests.tasks.virtual import quick_study

LOWER = ("chrt", "--rr", "2")
"""Under `chrt --rr 5`, the sound server then comes first, the audio next, and the session last."""


def _timed(owner: type, name: str, spans_ms: list[tuple[float, float]]) -> mock._patch:
    method = getattr(owner, name)

    def timed(*arguments):
        start_s = time.perf_counter()
        result = method(*arguments)
        spans_ms.append((1000 * start_s, 1000 * time.perf_counter()))
        return result

    return mock.patch.object(owner, name, timed)


def session(folder: Path, n_trials: int) -> Iterator[Row]:
    raise_loopback()
    received = []
    streams, dots, switches, starts, late_ms, inlets = [], [], [], [], [], []
    send, open_triggers, close = Triggers._send, Triggers.open, Triggers.close

    def timed_send(triggers, name, at_ms):
        send(triggers, name, at_ms)
        late_ms.append((name, triggers._clock.now_ms() - at_ms))

    def open_with_inlet(triggers):
        open_triggers(triggers)
        inlets.extend([] if inlets else [inlet_of("eyespy")])

    def close_after_inlet(triggers):
        received.extend(inlets.pop().pull_chunk(timeout=0.5)[0])
        close(triggers)

    with (
        trigger_box() as box,
        mock.patch.object(rigs, "Timing", partial(Timing, mode_switch_ms=(300, 300))),
        mock.patch.multiple(
            Triggers, _send=timed_send, open=open_with_inlet, close=close_after_inlet
        ),
        _timed(CardProcess, "open", streams),
        _timed(Screens, "_await_fixation", dots),
        _timed(HostPc, "switch_mode", switches),
        _timed(HostPc, "start_recording", starts),
    ):
        triggers = {"serial_port": box.port, "lsl_stream": "eyespy"}
        rig = {"triggers": triggers, "audio": {"rate_hz": 48000}, "screen": {"refresh_hz": 60}}
        study = quick_study(folder, n_trials, rig=rig, n_practice=0)
        summary = run_session(study.root, "verbal", "P01", autopilot=True)
        codes = box.read()
    assert not summary.faults, summary.faults
    trials = SessionRecord.open(summary.folder).trials
    markers = [name for (name,) in received]
    name = f"{len(trials)} trials, {len(switches)} stalls"
    yield Row(f"{name}: audio lost", sum(t.audio_overruns for t in trials), "times", goal="0")
    yield Row(f"{name}: streams reopened", len(streams) - 1, "", goal="0")
    own_ms = []
    for start_ms, _ in starts:
        dot_ms = max(end_ms for _, end_ms in dots if end_ms < start_ms)
        stalled_ms = sum(end - first for first, end in switches if dot_ms < first < start_ms)
        own_ms.append(start_ms - dot_ms - stalled_ms)
    yield Row("our share from dot to recording, median", np.median(own_ms), "ms")
    yield Row("our share from dot to recording, worst", max(own_ms), "ms", goal="< 20")
    yield Row("onset bytes received", codes.count(1), "", goal=str(len(trials)))
    yield Row("onset markers received", markers.count("STIMULUS_ON"), "", goal=str(len(trials)))
    for kind, start, goal in (("flip", "STIMULUS", "< 1"), ("sound", "BEEP", "")):
        found_ms = [ms for event, ms in late_ms if event.startswith(start)]
        told = f"from {kind} until its trigger has left (n = {len(found_ms)})"
        yield Row(f"{told}, median", np.median(found_ms), "ms")
        yield Row(f"{told}, 99th percentile", np.percentile(found_ms, 99), "ms", goal=goal)


if __name__ == "__main__":
    count, *inner = sys.argv[1:] or ["40"]
    if inner:
        print(*session(Path(inner[0]) / "study", int(count)), sep="\n")
    else:
        with tempfile.TemporaryDirectory() as scratch, virtual_screen(), virtual_sound():
            again = [sys.executable, "-m", "benchmarks.stalls", count, scratch]
            subprocess.run(["unshare", "-n", *LOWER, *again], check=True)
