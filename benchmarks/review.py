"""The review page and the speech exports, on analysed studies of simulated people."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, time_call, time_command
from eyespy.browser.review.desk import Desk
from eyespy.browser.review.web import web_app
from eyespy.exchange.export.command import export
from eyespy.lab.simulating import simulate_participants
from eyespy.pipeline.steps import study_tables
from eyespy.stimuli.new_study import init_study
from eyespy.study.folder import Study


def run(work: Path, quick: bool) -> Iterator[Row]:
    study = work / "study"
    init_study(study)
    for added in (1,) if quick else (1, 5):
        simulate_participants(study, added)
        study_tables(Study.open(study))
        size = f"{len(list(study.glob('data/*/verbal/*.wav')))} trials"
        yield Row(f"review, {size}: command until its address", _start_s(study), "s")
        yield Row(f"review, {size}: one answer shown and saved", 1000 * _answer_s(study), "ms")
        for format in ("clips", "textgrid"):
            yield from _export(study, work / size, format)


def _export(study: Path, out: Path, format: str) -> Iterator[Row]:
    command = time_command("export", study, out / f"{format} command", "--format", format)
    yield Row(f"{format}, {out.name}: command", command.cpu_s, "CPU s")
    call = time_call(lambda: export(study, out / format, format))
    yield Row(f"{format}, {out.name}: function", call.cpu_s, "CPU s")


def _start_s(study: Path) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-m", "eyespy", "review", study]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if line.startswith("http"))
        process.kill()
    return time.perf_counter() - started


def _answer_s(study: Path) -> float:
    """Return the server's CPU time for one answer. The verdicts are takings back."""
    desk = Desk(study, sample_percent=100)
    client, keys = web_app(desk, "token").test_client(), desk.queue[:30]

    def listen() -> None:
        for key in keys:
            path = "/token/answers/{}/{}/{}".format(*key)
            verdict = {"wav_digest": client.get(path).json["wav_digest"], "answer": None}
            client.put(path, json=verdict | {"undone": True})

    return time_call(listen).cpu_s / len(keys)
