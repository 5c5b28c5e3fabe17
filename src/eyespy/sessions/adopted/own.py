"""A recording that eyespy made says itself how to read it, when its journal is gone."""

import re

import pandas as pd

from eyespy.recordings.model import Recording
from eyespy.sessions.adopted.variables import values_of
from eyespy.study.records import EVERY_WORD, OFFSET, ONSET, WINDOW_VARIABLE
from eyespy.study.settings.adopt import Adopt

_WINDOW = re.compile(r"(-?[\d.]+) ([\d.]+) (\w+)(?: (.+))?")


def own_choices(recording: Recording, choices: Adopt) -> Adopt:
    """Fill in what the user left open, if the recording is ours."""
    is_ours = any("RECORDED BY eyespy" in line for line in recording.header)
    if not (is_ours and recording.messages["text"].eq(ONSET).any()):
        return choices
    usual = {"onset": ONSET, "end": OFFSET, "stimulus": "stimulus"}
    return choices.model_copy(update={k: getattr(choices, k) or v for k, v in usual.items()})


def own_prompts(variables: pd.DataFrame, source: str) -> pd.DataFrame:
    """Return the answer windows that the trials' variables give, if any."""
    rows = []
    for name in variables.filter(regex=rf"^{WINDOW_VARIABLE}\d+$"):
        prompt = int(name.removeprefix(WINDOW_VARIABLE))
        for trial, text in enumerate(values_of(variables, name, source), 1):
            if hit := _WINDOW.fullmatch(text or ""):
                opens_ms, closes_ms, kind, expect = hit.groups()
                span_ms = float(opens_ms), float(closes_ms)
                rows.append((trial, prompt, *span_ms, expect, kind == EVERY_WORD))
    columns = ["trial", "prompt", "opens_ms", "closes_ms", "expect", "every_word"]
    table = pd.DataFrame(rows, columns=columns).astype({"expect": "str"})
    return table.sort_values(["trial", "prompt"], ignore_index=True)
