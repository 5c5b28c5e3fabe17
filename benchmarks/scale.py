"""``analyze`` at the thesis's size and at ten times that, cold and after a small change."""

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

import eyespy
from benchmarks.harness import DATA, Row
from eyespy.common.files import digest
from eyespy.pipeline.session_steps import plan_steps
from eyespy.sessions.roll import call_roll
from eyespy.study.folder import Study
from eyespy.study.judgements import Decision, save_decision
from eyespy.study.session import JOURNAL


def analyze(study: Study) -> tuple[float, float]:
    """Return the command's seconds, and the peak MB of it and its workers together."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "eyespy", "analyze", study.root], stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.1)
    if process.returncode:
        raise RuntimeError("the analysis failed")
    return time.perf_counter() - started, peak / 1e6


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
    n = 3 if quick else 53
    study = eyespy.init_study(work / "study")
    eyespy.simulate_participants(study.root, n, seed=21)
    cold_s, cold_mb = analyze(study)
    yield Row(f"{n} participants, cold", cold_s, "s")
    yield Row(f"{n} participants, cold, all processes", cold_mb, "MB", goal="< 4000")
    yield Row(
        "report.html", (study.results / "report.html").stat().st_size / 1e6, "MB", goal="< 25"
    )
    yield from error_correlations(study)

    for times in (1, 10):
        seconds, peak_mb = analyze(clone(study, work / f"times-{times}", times))
        yield Row(f"{n * times} participants, speech cached", seconds, "s")
        yield Row(f"{n * times} participants, speech cached, all processes", peak_mb, "MB")
        shutil.rmtree(work / f"times-{times}")

    heard = digest(study.session_folder("P01", "verbal") / "trial-020.wav")
    verdict = Decision(
        trial=20, prompt=1, wav_digest=heard, answer="3", onset_ms=900, offset_ms=1300
    )
    save_decision(study, "P01", verdict)
    yield Row("after one corrected answer", analyze(study)[0], "s", "cold", cold_s, "10 times")
    eyespy.simulate_participants(study.root, 1, seed=22)
    yield Row("after one new participant", analyze(study)[0], "s", "cold", cold_s, "10 times")
    yield Row("with nothing changed", analyze(study)[0], "s", "cold", cold_s)
