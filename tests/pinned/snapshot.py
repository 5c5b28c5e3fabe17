"""The result tables of two stored studies. Run this file to pin them anew.

Release 0.1.0 simulated both studies, so a later simulator does not change them. ``digits`` has
eight people, spoken and keyed answers, a smoothed and a plain condition, regular and irregular
stimuli, two reviewed answers and a rating. ``viewing`` has three people and three pictures.

When a number changes on purpose, run ``python tests/pinned/snapshot.py``, read the difference in
``expected/``, and say in the commit why it is right.
"""

import shutil
import tarfile
import tempfile
from pathlib import Path

import eyespy

HERE = Path(__file__).parent
EXPECTED = HERE / "expected"
STUDIES = ("digits", "viewing")


def analyse_stored(name, folder):
    """Unpack a study into ``folder``, analyse it, and return its results folder."""
    with tarfile.open(HERE / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return eyespy.analyze(folder / name, jobs=1).report.parent


def pin(name):
    with tempfile.TemporaryDirectory() as folder:
        results = analyse_stored(name, Path(folder))
        shutil.rmtree(EXPECTED / name, ignore_errors=True)
        (EXPECTED / name).mkdir(parents=True)
        for table in results.glob("*.csv"):
            shutil.copy(table, EXPECTED / name)


if __name__ == "__main__":
    for study in STUDIES:
        pin(study)
