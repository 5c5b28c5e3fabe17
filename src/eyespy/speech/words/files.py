"""Every word in any recordings, with no study."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from eyespy.common.progress import track
from eyespy.common.schemas import TEXT, conform
from eyespy.speech.answers import MODEL_PROBLEM
from eyespy.speech.listening import Listening, Window
from eyespy.speech.words.comparing import split_words
from eyespy.speech.words.sequence import hear_words
from eyespy.speech.words.table import COMPARED, SPOKEN, word_cells
from eyespy.study.settings.speech import Answers


def find_words(
    wavs: Sequence[Path], answers: Answers, texts: Mapping[Path, str] | None = None
) -> pd.DataFrame:
    """Return a row for each spoken or omitted word. ``texts`` says what each file should hold.

    A file without words gets one row, which is ``empty``, or ``doubtful`` if it has a ``problem``.
    """
    window = Window(1, 0, math.inf, "running speech")
    rows, model_problem = [], ""
    for wav in track(wavs, "Listening"):
        expected = split_words((texts or {}).get(wav, ""))
        heard = hear_words(wav, Listening((window,)), window, expected, answers)
        model_problem = model_problem or heard.model_problem
        status = "doubtful" if heard.problem else "empty"
        nothing: dict[str, object] = {"status": status, "onset_doubtful": False}
        own = {"file": wav.name, "problem": heard.problem or None, "folder": wav.parent.as_posix()}
        rows += [
            own | cells for cells in [*word_cells(heard.words, expected, answers)] or [nothing]
        ]
    columns = {
        "file": TEXT,
        **SPOKEN,
        **(COMPARED if texts else {}),
        "problem": TEXT,
        "folder": TEXT,
    }
    table = conform(pd.DataFrame(rows), columns)
    table.attrs[MODEL_PROBLEM] = model_problem
    return table
