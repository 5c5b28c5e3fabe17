"""What a simulated participant really said and pressed. The analysis never reads it."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import pandas as pd

from eyespy.common.schemas import INTEGER, NUMBER, TEXT, Schema, conform
from eyespy.common.table_files import write_table
from eyespy.simulation.responses import Plan
from eyespy.study import journal
from eyespy.study.session import JOURNAL, SessionRecord

TRUTH: Schema = {"trial": INTEGER, "prompt": INTEGER, "answer": TEXT, "onset_ms": NUMBER}
WORDS: Schema = {
    "trial": INTEGER,
    "prompt": INTEGER,
    "said": TEXT,
    "expected_index": INTEGER,
    "match": TEXT,
    "area_id": INTEGER,
    "onset_ms": NUMBER,
    "offset_ms": NUMBER,
    "look_ms": NUMBER,
}
_INTENTIONS = "truth.jsonl"


def note_intention(session_folder: Path, trial: int, plan: Plan) -> None:
    """Store a trial's answers before it runs, so that they outlive a killed process."""
    answers = [(response.answer, response.onset_ms) for response in plan.responses]
    words = [astuple(word) for word in plan.words]
    journal.append(
        session_folder / _INTENTIONS, {"trial": trial, "answers": answers, "words": words}
    )


def write_truth(session_folder: Path) -> None:
    """Write each finished trial's answers and words. A repeated trial's last run counts."""
    intentions = session_folder / _INTENTIONS
    if not (intentions.exists() and (session_folder / JOURNAL).exists()):
        return
    session = SessionRecord.open(session_folder)
    intended = {entry["trial"]: entry for entry in journal.read(intentions)}
    entries = [intended[trial.trial] for trial in session.trials if trial.trial in intended]
    answers = [
        (e["trial"], n, *answer) for e in entries for n, answer in enumerate(e["answers"], 1)
    ]
    _write(session_folder / "truth.csv", answers, TRUTH)
    if words := [(entry["trial"], *word) for entry in entries for word in entry.get("words", ())]:
        _write(session_folder / "truth_words.csv", words, WORDS)
    if session.finished:
        intentions.unlink()


def _write(path: Path, rows: Sequence[tuple[object, ...]], schema: Schema) -> None:
    write_table(path, conform(pd.DataFrame(rows, columns=[*schema]), schema))
