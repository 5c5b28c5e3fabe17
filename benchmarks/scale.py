"""``analyze`` at the thesis's size, beside release 0.1.0, and at ten times that size."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.harness import DATA, Cost, Row, environment, median, released_sources, time_command
from eyespy.common.files import digest
from eyespy.pipeline.session_steps import plan_steps
from eyespy.sessions.roll import call_roll
from eyespy.study.folder import Study
from eyespy.study.judgements import Decision, save_decision
from eyespy.study.session import JOURNAL

_LATE = 3  # participants who come after the first analysis


def analyze(folder: Path, sources: Path | None = None) -> Cost:
    """Return the command's cost. Its memory is the peak of it and its workers together."""
    started, before, peak = time.perf_counter(), os.times(), 0
    command = [sys.executable, "-m", "eyespy", "analyze", folder]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, env=environment(sources))
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.1)
    if process.returncode:
        raise RuntimeError("the analysis failed")
    cpu_s = sum(os.times()[2:4]) - sum(before[2:4])
    return Cost(time.perf_counter() - started, cpu_s, peak / 1e6)


def _beside_release(name: str, ours: Cost, old: Cost) -> Iterator[Row]:
    yield Row(name, ours.wall_s, "s", "0.1.0", old.wall_s, "no slower")
    yield Row(name, ours.cpu_s, "CPU s", "0.1.0", old.cpu_s)
    yield Row(f"{name}, all processes", ours.peak_mb, "MB", "0.1.0", old.peak_mb, "1.5 times")


def clone(study: Study, folder: Path, times: int) -> Study:
    """Repeat every participant under new codes, with the recogniser's results already cached."""
    shutil.copytree(study.root, folder, ignore=shutil.ignore_patterns("data", "results", "review"))
    copy, sources = Study.open(folder), {}
    for source in study.session_folders():
        first, rest = (source / JOURNAL).read_bytes().split(b"\n", 1)
        for repeat in range(times):
            code = f"{source.parent.name}-{repeat}"
            session = copy.data / code / source.name
            shutil.copytree(
                source, session, copy_function=os.link, ignore=shutil.ignore_patterns(JOURNAL)
            )
            start = json.dumps(json.loads(first) | {"participant": code})
            (session / JOURNAL).write_bytes(start.encode() + b"\n" + rest)
            sources[session] = source
    heard = {steps.folder: steps.speech for steps in plan_steps(study, call_roll(study).used)}
    for steps in plan_steps(copy, call_roll(copy).used):
        if (speech := heard[sources[steps.folder]]).done:
            shutil.copytree(speech.folder, steps.speech.folder)
    return copy


def error_correlations(study: Study) -> Iterator[Row]:
    published = pd.read_csv(DATA / "digits" / "irregular_digits.csv")
    published.index = "test-" + published["thesis_no"].astype(str)
    rates = pd.read_csv(study.results / "stimulus_rates.csv")
    for group, rows in rates.groupby("group"):
        errors = 100 - rows.set_index("stimulus")["percent"]
        r = errors.corr(published[f"{group}_error_pct"])
        yield Row(f"per-digit error rates against the published, {group}", r, "r", goal=">= 0.95")


def run(work: Path, quick: bool) -> Iterator[Row]:
    n, released = 3 if quick else 53, released_sources(work)
    # Release 0.1.0 records the sessions, so that both can read them.
    recorded, folders = work / "recorded", (work / "ours", work / "old")
    time_command("init", recorded, sources=released)
    time_command("simulate", recorded, "--participants", n + _LATE, "--seed", 21, sources=released)
    late = sorted((recorded / "data").glob("P*"))[n:]
    for folder in folders:
        shutil.copytree(recorded, folder, ignore=shutil.ignore_patterns(*(p.name for p in late)))
    ours, old = folders
    cold = analyze(ours)
    old_cold = analyze(old, released)
    yield from _beside_release(f"{n} participants, cold", cold, old_cold)
    # Today's journals hold their WAVs' digests. For older ones, each sound itself is checked.
    time_command("init", work / "today")
    time_command("simulate", work / "today", "--participants", n, "--seed", 21)
    yield from _beside_release("the same, recorded today", analyze(work / "today"), old_cold)
    shutil.rmtree(work / "today")
    study = Study.open(ours)
    size_mb = (study.results / "report.html").stat().st_size / 1e6
    yield Row("report.html", size_mb, "MB", goal="< 25")
    yield from error_correlations(study)

    peaks_mb = []
    for times in (1, 10):
        cost = analyze(clone(study, work / "clones", times).root)
        yield Row(f"{n * times} participants, speech cached", cost.wall_s, "s")
        yield Row(f"{n * times} participants, speech cached, all processes", cost.peak_mb, "MB")
        peaks_mb.append(cost.peak_mb)
        shutil.rmtree(work / "clones")
    yield Row("memory at ten times the size", peaks_mb[1] / peaks_mb[0], "times", goal="<= 1.3")

    costs = []
    for person in late:
        for folder in folders:
            shutil.copytree(person, folder / "data" / person.name)
        costs.append((analyze(ours), analyze(old, released)))
    yield from _beside_release("after one new participant", *map(median, zip(*costs, strict=True)))
    heard = digest(study.session_folder("P01", "verbal") / "trial-020.wav")
    verdict = Decision(
        trial=20, prompt=1, wav_digest=heard, answer="3", onset_ms=900, offset_ms=1300
    )
    save_decision(study, "P01", verdict)
    yield Row("after one corrected answer", analyze(ours).wall_s, "s", "cold", cold.wall_s)
    yield Row("with nothing changed", analyze(ours).wall_s, "s", "cold", cold.wall_s)
