"""Declared columns of the tables that people bring and that eyespy writes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import pandas as pd

Kind = Literal["text", "number", "integer", "flag"]
DTYPES: dict[Kind, str] = {
    "text": "str",
    "number": "float64",
    "integer": "Int64",
    "flag": "boolean",
}


@dataclass(frozen=True)
class Column:
    """One column: its kind, whether a file must have it, and other names that it goes by."""

    kind: Kind
    required: bool = False
    aliases: tuple[str, ...] = ()


Schema = Mapping[str, Column]
TEXT, NUMBER, INTEGER, FLAG = Column("text"), Column("number"), Column("integer"), Column("flag")


def conform(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Return ``table`` with the schema's columns first, typed, and empty where absent."""
    others = [name for name in table.columns if name not in schema]
    kinds = {name: DTYPES[column.kind] for name, column in schema.items()}
    return table.reindex(columns=[*schema, *others]).astype(kinds)


PARTICIPANTS: Schema = {
    "code": Column("text", required=True, aliases=("participant",)),
    "age": NUMBER,
    "sex": TEXT,
    "vision_correction": TEXT,
    "dominant_eye": TEXT,
    "experimenter": TEXT,
}

# What every analysed row says of its trial. ``label`` is the right answer, and ``excluded`` is
# the reason that the row is left out of the results: missing where it is used.
OF_TRIAL: Schema = {
    "participant": TEXT,
    "task": TEXT,
    "block": TEXT,
    "trial": INTEGER,
    "stimulus": TEXT,
    "label": TEXT,
    "stimulus_type": TEXT,
    "condition": TEXT,
    "smoothed": FLAG,
    "excluded": TEXT,
}

# An answer that is empty or doubtful is missing here, and ``status_1`` or ``status_2`` says which.
SPOKEN: Schema = {
    "answer_1": TEXT,
    "answer_2": TEXT,
    "status_1": TEXT,
    "status_2": TEXT,
    "correct_1": FLAG,
    "correct_2": FLAG,
    "agree": FLAG,
}

# One row a prompt, or a keyed answer (prompt 1). ``status`` is accepted, doubtful, empty or
# reviewed. ``answer`` is missing where nothing was said, also after a review. ``correct`` is
# missing while the answer is doubtful, and false where it is empty.
ANSWERS: Schema = {
    **OF_TRIAL,
    "prompt": INTEGER,
    "answer": TEXT,
    "onset_ms": NUMBER,
    "offset_ms": NUMBER,
    "response_ms": NUMBER,  # from the prompt's beep; missing if late, empty or of doubtful onset
    "confidence": NUMBER,
    "status": TEXT,
    "late": FLAG,
    "onset_doubtful": FLAG,
    "correct": FLAG,
}

# start_ms, end_ms and the audio times are on the tracker's clock; the answers' times count from
# the stimulus's onset, which is start_ms.
TRIALS: Schema = {
    **OF_TRIAL,
    **SPOKEN,
    "list_index": INTEGER,
    "recording": TEXT,
    "start_ms": NUMBER,
    "end_ms": NUMBER,
    "audio_start_ms": NUMBER,
    "audio_end_ms": NUMBER,
    "onset_1_ms": NUMBER,
    "offset_1_ms": NUMBER,
    "onset_2_ms": NUMBER,
    "offset_2_ms": NUMBER,
    "eye": TEXT,
    "n_fixations": INTEGER,
    "gaze_loss": NUMBER,
    "drift_deg": NUMBER,
    "gaze_excluded": TEXT,  # why the trial's gaze is left out; its answers may still count
}

# Both eyes' fixations in every trial. ``excluded`` sums up the last four columns and the block.
FIXATIONS: Schema = {
    **OF_TRIAL,
    **SPOKEN,
    "recording": TEXT,
    "eye": TEXT,
    "start_ms": NUMBER,
    "end_ms": NUMBER,
    "duration_ms": NUMBER,
    "trial_ms": NUMBER,
    "audio_ms": NUMBER,
    "x_px": NUMBER,
    "y_px": NUMBER,
    "pupil": NUMBER,
    "phase": TEXT,
    "lapse_ms": NUMBER,
    "other_eye": FLAG,
    "before_stimulus": FLAG,
    "off_screen": FLAG,
    "trial_excluded": TEXT,
}
