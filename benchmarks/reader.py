"""Gong and Braze's real reader, as an adopted study."""

from pathlib import Path

import pandas as pd

import eyespy
from benchmarks.harness import DATA
from eyespy.study.folder import Study

SOURCE = DATA / "paradigms/oral_reading"


def real_reader(work: Path) -> Study:
    words = pd.concat(
        pd.read_csv(path).assign(stimulus=path.name.replace("words.csv", "png"))
        for path in SOURCE.glob("*.words.csv")
    )
    words.rename(columns={"word": "text"}).assign(area="word").to_csv(work / "w.csv", index=False)
    marks = {"stimulus": "picture_name", "onset": "DISPLAY_Sentence", "end": "KEYBOARD_END"}
    eyespy.adopt(
        SOURCE, work / "reader", images=SOURCE, areas=work / "w.csv", read_aloud=True, **marks
    )
    return Study.open(work / "reader")
