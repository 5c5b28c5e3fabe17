"""The explorer in Chromium: at the thesis's size, at ten times that, and on a real reader."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import pandas as pd
import psutil
import pyarrow as pa

import eyespy
from benchmarks.harness import Row
from benchmarks.reader import real_reader
from benchmarks.scale import clone
from eyespy.common.files import digest
from eyespy.pipeline.cache import Step
from eyespy.pipeline.session_steps import plan_steps
from eyespy.pipeline.steps import study_tables
from eyespy.sessions.roll import call_roll
from eyespy.study.folder import Study
from tests.browser.browser import chromium

COMMAND = [sys.executable, "-m", "eyespy", "explore"]
# The tables in which the explorer reads a participant's code.
_READ = ("trials", "answers", "used", "screens", "area_shapes", "notes")
# Go to an address, and return the ms until its view is drawn.
_VISIT = """
const [hash, done] = arguments, started = performance.now();
const check = () =>
  document.body.ariaBusy === "false" ? done(performance.now() - started) : setTimeout(check, 2);
addEventListener("hashchange", () => setTimeout(check), { once: true });
if (hash) location.hash = hash;
else check();
"""
_EXCLUDE = """
document.querySelector("[value=exclude]").click();
const form = document.getElementById("edit");
form.elements.reason.value = "coughed";
form.dispatchEvent(new Event("input"));
form.requestSubmit();
"""
# Return, for ten seconds, the ms between frames and the ms that drawing each took.
_PLAY = """
const [done] = arguments, frames = [], nextFrame = requestAnimationFrame;
window.requestAnimationFrame = (draw) => nextFrame((ms) => {
  const started = performance.now();
  draw();
  frames.push([ms, performance.now() - started]);
  if (ms - frames[0][0] > 10000) done(frames);
});
"""


def analysed_clones(study: Study, folder: Path, times: int) -> Study:
    """Repeat one participant, with the cached steps under each new code."""
    sources = {steps.header.key.task: steps for steps in study_tables(study).sessions}
    by_inode: dict[int, str] = {}

    def digest_once(path: Path) -> str:
        if (inode := path.stat().st_ino) not in by_inode:
            by_inode[inode] = digest(path)
        return by_inode[inode]

    # The copies are hard links, and reading each of them would take most of the run.
    with mock.patch("eyespy.common.digests.digest", digest_once):
        copy = clone(study, folder, times)
        planned = plan_steps(copy, call_roll(copy).used)
    for steps in planned:
        source = sources[steps.header.key.task]
        _copy_step(source.gaze, steps.gaze, steps.header.key.participant)
        _copy_step(source.joined, steps.joined, steps.header.key.participant)
    # The cached tables name the first participant's sounds and pictures.
    media_only = shutil.ignore_patterns("*.jsonl", "*.edf", "*.toml", "*.csv", "*.txt")
    shutil.copytree(study.data, copy.data, ignore=media_only, dirs_exist_ok=True)
    return copy


def _copy_step(source: Step, target: Step, code: str) -> None:
    def fill(draft: Path) -> None:
        for path in source.folder.glob("*.arrow"):
            table = source.arrow(path.stem) if path.stem in _READ else None
            if table is None or "participant" not in table.column_names:
                os.link(path, draft / path.name)
                continue
            field = table.field("participant")
            codes = pa.array([code] * len(table), field.type)
            table = table.set_column(table.column_names.index(field.name), field, codes)
            with pa.ipc.new_file(str(draft / path.name), table.schema) as writer:
                writer.write(table)

    target.save({}, fill)


def measure(study: Study, size: str) -> Iterator[Row]:
    trials = study_tables(study).table("trials").dropna(subset="recording")
    trials = trials[trials["block"] != "practice"]
    drawn = trials.sample(11, replace=True, random_state=0).drop_duplicates("stimulus")
    views = {
        "the first map": ["maps"],
        "a trial": [f"trial?id={t.participant}/{t.task}/{t.trial}" for t in drawn.itertuples()],
        "a map of one stimulus": [f"maps?where=stimulus={name}" for name in drawn["stimulus"]],
        "a map of nearly all fixations": [f"maps?where=duration_ms>{ms}" for ms in (60, 70, 80)],
        "two such maps and their difference": [
            f"maps?where=duration_ms>{ms}&compare=1&versus=duration_ms>{ms + 5}" for ms in (90, 100)
        ],
    }
    with chromium() as browser:
        browser.set_script_timeout(300)
        started = time.perf_counter()
        with psutil.Popen([*COMMAND, study.root], stdout=subprocess.PIPE, text=True) as server:
            try:
                browser.get(next(line for line in server.stdout if line.startswith("http")))
                browser.execute_async_script(_VISIT, "")
                yield Row(f"{size}: command until the table", time.perf_counter() - started, "s")
                yield Row(f"{size}: of that, the server", _cpu_s(server), "CPU s")
                for name, addresses in views.items():
                    before_s = _cpu_s(server)
                    times_ms = [browser.execute_async_script(_VISIT, each) for each in addresses]
                    yield Row(f"{size}: {name}", statistics.median(times_ms), "ms")
                    if len(times_ms) > 1:
                        yield Row(f"{size}: the slowest of {len(times_ms)}", max(times_ms), "ms")
                    cpu_ms = 1000 * (_cpu_s(server) - before_s) / len(addresses)
                    yield Row(f"{size}: the server, on average", cpu_ms, "CPU ms")
                yield Row(f"{size}: the server's memory", server.memory_info().rss / 1e6, "MB")
                longest = trials.loc[trials["shown_ms"].idxmax()]
                address = f"trial?id={longest.participant}/{longest.task}/{longest.trial}"
                browser.execute_async_script(_VISIT, address)
                decision_ms = browser.execute_async_script(_EXCLUDE + _VISIT, "")
                yield Row(f"{size}: an exclusion, until it is obeyed", decision_ms, "ms")
                if longest["shown_ms"] > 20_000:
                    browser.find_element("id", "play").click()
                    frames = pd.DataFrame(browser.execute_async_script(_PLAY))
                    yield Row(f"{size}: frames of its longest trial", len(frames) / 10, "a second")
                    yield Row(f"{size}: drawing one, 95th centile", frames[1].quantile(0.95), "ms")
            finally:
                server.kill()


def _cpu_s(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def run(work: Path, quick: bool) -> Iterator[Row]:
    study = eyespy.init_study(work / "study")
    eyespy.simulate_participants(study.root, 1, seed=21)
    for n in (3,) if quick else (53, 530):
        yield from measure(analysed_clones(study, work / f"times-{n}", n), f"{n} participants")
    if not quick:
        yield from measure(real_reader(work), "a real reader")
