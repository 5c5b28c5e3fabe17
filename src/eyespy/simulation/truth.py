"""truth.csv: what a simulated participant really answered. The analysis never reads it."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from eyespy.common.schemas import INTEGER, NUMBER, TEXT, Schema, conform
from eyespy.common.table_files import write_table
from eyespy.simulation.responses import Response
from eyespy.study import journal
from eyespy.study.session import JOURNAL, SessionRecord

TRUTH: Schema = {"trial": INTEGER, "prompt": INTEGER, "answer": TEXT, "onset_ms": NUMBER}
_INTENTIONS = "truth.jsonl"


def note_intention(session_folder: Path, trial: int, responses: Sequence[Response]) -> None:
    """Store a trial's answers before it runs, so that they outlive a killed process."""
    answers = [(response.answer, response.onset_ms) for response in responses]
    journal.append(session_folder / _INTENTIONS, {"trial": trial, "answers": answers})


def write_truth(session_folder: Path) -> None:
    """Write a row for each prompt of each finished trial. A repeated trial's last run counts."""
    intentions = session_folder / _INTENTIONS
    if not (intentions.exists() and (session_folder / JOURNAL).exists()):
        return
    session = SessionRecord.open(session_folder)
    intended = {entry["trial"]: entry["answers"] for entry in journal.read(intentions)}
    rows = [
        (finished.trial, prompt, *answer)
        for finished in session.trials
        for prompt, answer in enumerate(intended.get(finished.trial, ()), 1)
    ]
    write_table(session_folder / "truth.csv", conform(pd.DataFrame(rows, columns=[*TRUTH]), TRUTH))
    if session.finished:
        intentions.unlink()
