"""analysis/models.R refits the report's models in lme4."""

import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import eyespy
from tests.pinned.snapshot import analyse_stored

SCRIPT = Path(__file__).parents[2] / "analysis/models.R"


@pytest.fixture(scope="module", autouse=True)
def lme4():
    loading = ["Rscript", "-e", "library(lme4)"]
    if not shutil.which("Rscript") or subprocess.run(loading, capture_output=True).returncode:
        pytest.skip("needs Rscript with lme4 on the PATH")


def between_people(folder):
    return analyse_stored("digits", folder)


def within_people(folder):
    eyespy.init_study(folder, template="stroop")
    settings = folder / "study.toml"
    settings.write_text(re.sub(r"(?m)^(repeats|practice) =.*", "", settings.read_text()))
    eyespy.build_stimuli(folder)
    eyespy.simulate_participants(folder, 4, seed=1, jobs=1)
    return eyespy.analyze(folder, jobs=1).report.parent


@pytest.mark.parametrize("analysed_in", [between_people, within_people])
def test_it_finds_the_reports_effects_on_time(tmp_path, analysed_in):
    results = analysed_in(tmp_path)
    printed = subprocess.check_output(["Rscript", SCRIPT, results.parent], text=True)
    ours = pd.read_csv(results / "models.csv").query("outcome == 'time_ms'").dropna(subset="p")
    block = next(block for block in printed.split("\n\n") if ": time_ms ~" in block)
    theirs = [list(map(float, line.split()[-4:])) for line in block.strip().splitlines()[2:]]
    assert len(theirs) > 1
    # The report goes on to compare the later levels with each other, which lme4 does not print.
    expected = ours[["estimate", "se", "df", "p"]].head(len(theirs)).to_numpy()
    assert pd.DataFrame(theirs).to_numpy() == pytest.approx(expected, rel=0.01)
