"""Live sessions: simulating them, killing and resuming them, and one in real time.

That real-time session has 8 test trials. ``python -m benchmarks.live`` runs the whole verbal task
in real time and nothing else, which takes about 13 minutes; ``--trials N`` shortens it.
"""

import argparse
import gc
import tempfile
import time
from array import array
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

import numpy as np
import psutil

from benchmarks.harness import Row, time_call, time_command
from eyespy.lab.live import run_session
from eyespy.lab.roster import study_status
from eyespy.lab.simulating import simulate_participants
from eyespy.pipeline.analyze import analyze
from eyespy.simulation.console import WatchedDisplay
from eyespy.simulation.host.machine import HostPc
from eyespy.stimuli.new_study import init_study
from eyespy.study.session import SessionRecord
from eyespy.tasks.frames import Frames
from tests.rig import virtual_screen, virtual_sound
from tests.stimuli.studies import small_study
from tests.tasks.kills import kill_and_resume
from tests.tasks.virtual import three_task_study

# The audio ring of two minutes takes up its memory as it first fills.
_SETTLED_MS = 150_000


def run(work: Path, quick: bool) -> Iterator[Row]:
    yield from simulation(work / "simulated", quick)
    yield from kills(work / "killed" / "study", 3 if quick else 20)
    if not quick:
        yield from real_time(work / "real time", n_test=8)


def simulation(folder: Path, quick: bool) -> Iterator[Row]:
    init_study(folder)
    for count in (1,) if quick else (1, 8):
        cost = time_command("simulate", folder, "--participants", count)
        yield Row(f"simulate {count} whole participants, CLI", cost.wall_s, "s")
        yield Row(f"simulate {count} whole participants, CLI, peak memory", cost.peak_mb, "MB")
    cost = time_call(lambda: simulate_participants(folder, 1))
    yield Row("simulate 1 whole participant, API", cost.wall_s, "s")
    sessions = len(study_status(folder).sessions)
    yield Row(f"status of {sessions} sessions, CLI", time_command("status", folder).wall_s, "s")
    yield Row(
        f"status of {sessions} sessions, API", time_call(lambda: study_status(folder)).wall_s, "s"
    )
    one = ("verbal", "--participant", "P01")
    yield Row("rate, CLI", time_command("rate", folder, *one, "--rating", "good").wall_s, "s")
    yield Row("recover with summary, CLI", time_command("recover", folder, *one).wall_s, "s")
    yield Row("withdraw, CLI", time_command("withdraw", folder, *one[1:], "--yes").wall_s, "s")


def kills(folder: Path, n_kills: int) -> Iterator[Row]:
    """The check fails outright if a trial that was on the disk at a kill changes or doubles."""
    study = three_task_study(folder, n_test=12)
    tally = kill_and_resume(folder, n_kills)
    trials = analyze(study.root, jobs=1).table("trials").query("block == 'test'")
    once = (trials.groupby(["participant", "task", "stimulus"]).size() == 1).sum()
    yield Row("kills, each followed by resuming", tally.kills, "kills")
    yield Row("finished trials found unchanged after a kill", tally.trials_checked, "trials")
    yield Row(
        "test trials that the analysis has once", once, "trials", goal=str(12 * tally.sessions)
    )
    lacking = trials.query("task != 'manual'")["n_fixations"].fillna(0).eq(0).sum()
    yield Row("of those, without gaze", lacking, "trials", goal="0")


def real_time(folder: Path, n_test: int | None) -> list[Row]:
    """Without ``n_test``, the session is the digit template's whole verbal task."""
    # In a process of its own, because Xlib ends any process that outlives its screen.
    with virtual_screen(), virtual_sound(), ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_listed, folder, n_test).result()


def _listed(folder: Path, n_test: int | None) -> list[Row]:
    return list(_on_autopilot(folder, n_test))


class _Meter:
    """Times all that happens in a trial between one flip and the next draw."""

    def __init__(self) -> None:
        self.wall_ms, self.cpu_ms, self.host_ms = array("f"), array("f"), array("f")
        self.memory: list[tuple[float, float]] = []
        """The time in seconds and the memory in MB, at the end of each trial."""
        self._since: tuple[float, float] | None = None
        self._host_s = 0.0

    @contextmanager
    def attached(self) -> Iterator[None]:
        show, track, account = WatchedDisplay.show, HostPc.track, Frames.account

        def timed_show(*arguments):
            wall, cpu = time.perf_counter(), time.thread_time()
            # Garbage collection is off exactly while a trial's frames run.
            if self._since and not gc.isenabled():
                self.wall_ms.append(1000 * (wall - self._since[0]))
                self.cpu_ms.append(1000 * (cpu - self._since[1]))
                self.host_ms.append(1000 * self._host_s)
            flip_ms = show(*arguments)
            self._since = None if gc.isenabled() else (time.perf_counter(), time.thread_time())
            self._host_s = 0.0
            return flip_ms

        def timed_track(*arguments, **options):
            cpu = time.thread_time()
            track(*arguments, **options)
            self._host_s += time.thread_time() - cpu

        def weighed(frames):
            self.memory.append((time.monotonic(), psutil.Process().memory_info().rss / 1e6))
            return account(frames)

        with (
            mock.patch.object(WatchedDisplay, "show", timed_show),
            mock.patch.object(HostPc, "track", timed_track),
            mock.patch.object(Frames, "account", weighed),
        ):
            yield


def _on_autopilot(folder: Path, n_test: int | None) -> Iterator[Row]:
    study = small_study(folder, n_test, n_practice=0) if n_test else init_study(folder)
    meter = _Meter()
    with meter.attached():
        summary = run_session(study.root, "verbal", "P01", autopilot=True)
    assert not summary.faults, summary.faults
    session = SessionRecord.open(summary.folder)
    trials = session.trials
    name = f"real time, {len(trials)} trials in {len(session.parts)} part(s)"
    yield Row(f"{name}: frames", len(meter.wall_ms), "frames")
    for what, frames_ms, goal in (
        ("own CPU time a frame", np.subtract(meter.cpu_ms, meter.host_ms), "< 1"),
        ("the same with the simulated Host's", meter.cpu_ms, ""),
        ("the same by the wall clock", meter.wall_ms, ""),
    ):
        yield Row(f"{name}: {what}, median", np.median(frames_ms), "ms")
        yield Row(f"{name}: {what}, 99th percentile", np.percentile(frames_ms, 99), "ms", goal=goal)
    yield Row(f"{name}: dropped frames", sum(t.dropped_frames for t in trials), "frames")
    yield Row(f"{name}: audio overruns", sum(t.audio_overruns for t in trials), "", goal="0")
    apart_ms = [abs(t.beeps_local_ms[0] - t.onset_local_ms) for t in trials]
    yield Row(f"{name}: first beep to flip, median", np.median(apart_ms), "ms")
    times_s, memory_mb = np.transpose(meter.memory)
    elapsed_ms = 1000 * (times_s - times_s[0])
    settled_mb = memory_mb[elapsed_ms > _SETTLED_MS]
    for at in np.unique(np.linspace(0, len(memory_mb) - 1, 7).round().astype(int)):
        yield Row(f"{name}: memory after {elapsed_ms[at] / 60_000:.1f} min", memory_mb[at], "MB")
    if len(settled_mb) > 10:
        slope = np.polyfit(np.arange(len(settled_mb)), settled_mb, 1)[0]
        yield Row(f"{name}: memory growth", slope, "MB a trial", goal="flat")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A whole verbal session in real time.")
    parser.add_argument("--trials", type=int, help="only this many test trials")
    n_trials = parser.parse_args().trials
    with tempfile.TemporaryDirectory(prefix="eyespy-benchmark-") as scratch:
        print(*real_time(Path(scratch) / "study", n_trials), sep="\n")
