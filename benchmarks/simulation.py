"""Simulated sessions through the whole analysis, scored against what was really said."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.harness import DATA, Row
from eyespy.lab.simulating import simulate_participants
from eyespy.pipeline.analyze import analyze
from eyespy.stimuli.new_study import init_study

KEYS = ["participant", "trial", "prompt"]
TEXT = {"participant": str, "answer": str}


def run(work: Path, quick: bool) -> Iterator[Row]:
    real = DATA / "speech" / "digits16k"
    if real.is_dir():
        yield from score("real voices", work / "real voices", real, 1 if quick else 6)
    if not (quick and real.is_dir()):
        yield from score("shipped voices", work / "shipped voices", None, 1 if quick else 3)


def score(name: str, study: Path, voices: Path | None, participants: int) -> Iterator[Row]:
    init_study(study)
    simulate_participants(study, participants, voices=voices)
    tables = []
    for path in list(study.glob("data/*/*/truth.csv")):
        if path.parent.name == "verbal":
            tables.append(pd.read_csv(path, dtype=TEXT).assign(participant=path.parts[-3]))
        path.unlink()
    analyze(study)
    found = pd.read_csv(study / "results" / "answers.csv", dtype=TEXT).query("task == 'verbal'")
    both = pd.concat(tables).merge(found, "left", KEYS, suffixes=("_true", ""))
    said, accepted = both.dropna(subset="answer_true"), both.query("status == 'accepted'")
    errors_ms = (said["onset_ms"] - said["onset_ms_true"]).abs().fillna(float("inf"))
    right = (accepted["answer"] == accepted["answer_true"]).mean()
    yield Row(f"{name}: answers spoken", len(said), "answers")
    yield Row(f"{name}: accepted", 100 * (said["status"] == "accepted").mean(), "%")
    yield Row(f"{name}: accepted answers that are right", 100 * right, "%", goal=">= 98")
    yield Row(f"{name}: median onset error", errors_ms.median(), "ms", goal="<= 10")
    yield Row(f"{name}: onsets within 20 ms", 100 * (errors_ms <= 20).mean(), "%")
