"""The whole job for one participant, beside the tools that a lab would glue together."""

import gzip
import os
import shutil
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

import pandas as pd

import eyespy
from benchmarks import reader
from benchmarks.harness import DATA, Cost, Row, median, time_call, time_command, time_python
from benchmarks.peer_whisper import converted
from eyespy.recordings.asc import writer as asc_writer
from eyespy.recordings.items import Blink, Fixation, Setup
from eyespy.study.settings.speech import DIGIT_WORDS


def write_asc(edf: Path, asc: Path) -> None:
    """Do edf2asc's work for the baseline, which cannot read EDF. This is not timed."""
    recording, setup = eyespy.read_recording(edf), Setup(("left", "right"), 500, (25.0, 25.0))
    samples, messages = recording.samples, recording.messages
    with asc.open("wb") as out:
        out.write(asc_writer.header(datetime.now(), ["EYELINK II CL v2.31"]))
        out.write(asc_writer.message(0, "DISPLAY_COORDS 0 0 1023 767"))
        for block in recording.blocks.itertuples():
            inside = block.start_ms, block.end_ms
            own = samples[samples["time_ms"].between(*inside)]
            pairs = [
                own[[f"left_{of}", f"right_{of}"]].to_numpy() for of in ("x_px", "y_px", "pupil")
            ]
            out.write(asc_writer.start_block(block.start_ms, setup))
            out.write(asc_writer.samples(setup, own["time_ms"].to_numpy(), *pairs))
            for row in messages[messages["time_ms"].between(*inside)].itertuples():
                out.write(asc_writer.message(row.time_ms, row.text))
            for kind, table in ((Fixation, recording.fixations), (Blink, recording.blinks)):
                rows = table[table["start_ms"].between(*inside)].drop(columns="duration_ms")
                out.writelines(asc_writer.event(setup, kind(*row)) for row in rows.to_numpy())
            out.write(asc_writer.end_block(block.end_ms, setup))


def _cold(study: Path, repeats: int) -> Cost:
    """Return the median cost of the command, with nothing cached."""
    costs = []
    for _ in range(repeats):
        shutil.rmtree(study / "results", ignore_errors=True)
        costs.append(time_command("analyze", study))
    return median(costs)


def _on_one_thread(study: Path, repeats: int) -> Cost:
    """The peer has one thread too, since that takes the least CPU time."""
    with patch.dict(os.environ, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1"):
        return _cold(study, repeats)


def _glued(job: str, asc: Path, wavs: Path, work: Path) -> Cost:
    return time_python(["-m", "benchmarks.glued", job, asc, wavs, converted(work), work / job])


def _beside(name: str, ours: Cost, single: Cost, peer: str, its: Cost, goal: str) -> Iterator[Row]:
    yield Row(f"{name}, command", ours.wall_s, "s", peer, its.wall_s)
    yield Row(f"{name}, command", ours.cpu_s, "CPU s", peer, its.cpu_s, goal)
    yield Row(f"{name}, command on one thread", single.cpu_s, "CPU s", peer, its.cpu_s, goal)


def _percent_right(answers: pd.DataFrame, truth: pd.DataFrame) -> float:
    """Count a text as right if its first word is the digit that was spoken."""
    digits = {word: digit for digit, words in DIGIT_WORDS.items() for word in (digit, *words)}
    first = answers["said"].astype("str").str.lower().str.extract(r"(\w+)")[0].map(digits)
    both = truth.dropna(subset="answer").merge(
        answers[["trial", "prompt"]].assign(got=first), "left"
    )
    return 100 * (both["got"] == both["answer"]).mean()


def _digits(work: Path, quick: bool) -> Iterator[Row]:
    study = eyespy.init_study(work / "one").root
    eyespy.simulate_participants(study, 1, seed=12, voices=DATA / "speech" / "digits16k")
    ours, name = _cold(study, 1 if quick else 3), "one digit participant"
    single = _on_one_thread(study, 1 if quick else 3)
    yield Row(f"{name}, nothing changed, command", time_command("analyze", study).wall_s, "s")
    shutil.rmtree(study / "results")
    yield Row(f"{name}, Python", time_call(lambda: eyespy.analyze(study)).wall_s, "s")
    session = study / "data" / "P01" / "verbal"
    write_asc(next(session.glob("*.edf")), work / "glued.asc")
    truth = pd.read_csv(session / "truth.csv", dtype={"answer": "str"})
    heard = eyespy.analyze(study).table("answers").query("task == 'verbal'")
    right = _percent_right(heard.assign(said=heard["answer"]), truth)
    for job in ("packed",) if quick else ("packed", "one_by_one"):
        glued, peer = _glued(job, work / "glued.asc", session, work), f"glued, {job}"
        theirs = _percent_right(pd.read_csv(work / job / "answers.csv"), truth)
        yield from _beside(name, ours, single, peer, glued, "20 times")
        yield Row(f"{name}, command", ours.peak_mb, "MB", peer, glued.peak_mb)
        yield Row(f"{name}, answers right", right, "%", peer, theirs)


def _reading(work: Path, quick: bool) -> Iterator[Row]:
    study, asc = reader.real_reader(work).root, work / "reader.asc"
    asc.write_bytes(gzip.decompress(next(reader.SOURCE.glob("*.asc.gz")).read_bytes()))
    ours, glued = _cold(study, 1 if quick else 3), _glued("reading", asc, reader.SOURCE, work)
    name = "one real reader"
    single = _on_one_thread(study, 1 if quick else 3)
    yield from _beside(name, ours, single, "glued", glued, "3 times")
    found = eyespy.analyze(study).table("words")["match"].eq("right").sum()
    theirs = pd.read_csv(work / "reading" / "words.csv")["onset_s"].count()
    yield Row(f"{name}, printed words found", found, "words", "glued", theirs)


def run(work: Path, quick: bool) -> Iterator[Row]:
    yield from _digits(work, quick)
    yield from _reading(work, quick)
