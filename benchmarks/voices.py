"""Real voices with their words, and for some the onsets that people marked."""

import tomllib

import pandas as pd

from benchmarks.harness import DATA
from eyespy.study.settings.speech import Answers

VOICES = DATA / "voices"


def truth(name: str) -> pd.DataFrame:
    """Return a set's files. Every second speaker, by name, is ``held_out`` from all fitting."""
    table = pd.read_csv(VOICES / name / "truth.csv", dtype={"speaker": str, "word": str})
    return table.assign(
        path=[VOICES / name / "audio" / file for file in table["file"]],
        held_out=table["speaker"].isin(sorted(set(table["speaker"]))[1::2]),
    )


def answers(name: str) -> Answers:
    """Return a set's language and word list."""
    settings = tomllib.loads((VOICES / name / "words.toml").read_text("utf-8"))
    return Answers(**settings["answers"])
