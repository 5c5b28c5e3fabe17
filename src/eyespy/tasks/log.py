"""Writing a session's journal, and the table of its trials for people to read."""

from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from eyespy.common.table_files import write_table
from eyespy.recordings.trials import column_names
from eyespy.study import journal
from eyespy.study.records import Entry, StepDone, TrialEnd
from eyespy.study.session import JOURNAL, SessionRecord
from eyespy.tasks.session_folder import TRIALS


class SessionLog:
    """A session that is being written. What it holds in memory is on the disk already."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._require_journal()
        self.session = SessionRecord.open(folder)
        self.start = self.session.start
        self.settings = self.session.settings

    def add(self, entry: Entry) -> None:
        self._require_journal()
        journal.append(self.folder / JOURNAL, entry.model_dump())
        self.session = SessionRecord(self.folder, (*self.session.entries, entry))

    def _require_journal(self) -> None:
        """Raise an OSError if the disk has gone, rather than begin a second, headless journal."""
        (self.folder / JOURNAL).stat()

    def is_done(self, step: str) -> bool:
        return StepDone(step=step) in self.session.of(StepDone)

    def write_trials(self, *, wait: bool = True) -> None:
        """Rewrite trials.csv, unless another program holds it: the journal has it all.

        Between trials there is no time to ``wait`` for it, as when it is open in Excel.
        """
        rows = [_row(trial) for trial in self.session.trials]
        table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=["trial", "block", "stimulus"])
        with suppress(OSError):
            self._require_journal()
            if not wait:
                (self.folder / TRIALS).open("ab").close()
            write_table(self.folder / TRIALS, table.round(3))


def _row(trial: TrialEnd) -> dict[str, object]:
    """Return a trial's facts, with times counted from its stimulus's onset."""

    def since_onset(local_ms: float | None) -> float | None:
        return None if local_ms is None else local_ms - trial.onset_local_ms

    names = ("trial", "block", "stimulus", "label", "condition", "list_index", "part", "image")
    row = {name: getattr(trial, name) for name in names}
    row["planned_onset_ms"] = since_onset(trial.planned_onset_local_ms)
    row["planned_offset_ms"] = since_onset(trial.planned_offset_local_ms)
    row["offset_ms"] = since_onset(trial.offset_local_ms)
    if trial.answered_by:
        row |= {"key_answer": trial.key_answer, "key_ms": since_onset(trial.key_local_ms)}
    if trial.clock_pairs_ms:
        row |= {"drift_deg": trial.drift_deg, "gaze_lost_share": trial.gaze_lost_share}
    for number, (beep_ms, on_time) in enumerate(
        zip_longest(trial.beeps_local_ms, trial.on_time), 1
    ):
        row |= {} if beep_ms is None else {f"beep_{number}_ms": since_onset(beep_ms)}
        row |= {} if on_time is None else {f"on_time_{number}": on_time}
    if trial.wav:
        row |= {"wav": trial.wav, "audio_overruns": trial.audio_overruns}
    row["dropped_frames"] = trial.dropped_frames
    own = {name: value for name, value in trial.variables.items() if row.get(name) != value}
    columns = column_names(own, row)
    return row | {columns[name]: value for name, value in own.items()}
