"""Tiny studies for the review, analysed once. With no model, every answer is doubtful."""

import re
import shutil

import pytest

import eyespy
from eyespy.lab.simulating import simulate_participants
from eyespy.pipeline.steps import study_tables
from eyespy.speech.words.sequence import Heard
from eyespy.speech.words.word import Word
from eyespy.stimuli.build import build_stimuli
from eyespy.study.folder import Study
from tests.exchange.adopt.labs import builder_project
from tests.speech.trials import save, trial, vowel
from tests.stimuli.studies import edited, written_study

TEXT = ["The", "cat", "sat", "on", "my", "mat."]
READ = [
    Word("the", 200, 400, "accepted"),
    Word("cap", 400, 700, "doubtful"),
    Word("sat", 700, 1000, "accepted", gap_doubtful=True),
    Word("my", 1400, 1600, "accepted"),
    Word("mat", 1600, 1900, "accepted"),
    Word("you", 2200, 2400, "doubtful"),
]
"""What the recogniser is made to hear in the first trial. In the second it hears nothing."""


def without_model(study):
    settings = study / "study.toml"
    text = re.sub(r"(?m)^\[answers\]\n", "", settings.read_text())
    settings.write_text(text + '\n[answers]\nmodel = "./absent"\n')


@pytest.fixture(scope="session")
def read_once(tmp_path_factory):
    root = tmp_path_factory.mktemp("read")
    project = builder_project(root / "project", ["p"])
    for number in (1, 2):
        track = trial((200, vowel(800)), length_ms=3000, beeps=(), seed=number)
        save(project / f"results/p/recorded_audio/trial{number}.wav", track)
        areas = [
            f"RECTANGLE\t{n}\t{100 * n}\t334\t{100 * n + 100}\t434\t{word}\n"
            for n, word in enumerate(TEXT, 1)
        ]
        (project / f"runtime/dataviewer/p/aoi/IA_{number}.ias").write_text("".join(areas))
    eyespy.adopt(project, root / "study", read_aloud=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "eyespy.pipeline.word_hearing.hear_words",
            lambda wav, *_: Heard(READ if wav.stem == "trial1" else [], ""),
        )
        study_tables(Study.open(root / "study"), jobs=1)
    return root / "study"


@pytest.fixture
def read_aloud(read_once, tmp_path):
    return shutil.copytree(read_once, tmp_path / "read")


@pytest.fixture(scope="session")
def colours_once(analysed_once, tmp_path_factory):
    """One person. Trial 5 has lost its WAV."""
    study = shutil.copytree(analysed_once, tmp_path_factory.mktemp("colours") / "study")
    for folder in [*study.glob("data/P0[234]"), study / "data/P01/manual", study / "results"]:
        shutil.rmtree(folder)
    (study / "data/P01/verbal/trial-005.wav").unlink()
    (study / "stimuli/stimuli.csv").unlink()  # its labels are numerals
    answers = {"model": "./none", "words": ["red", "<b>green</b>", "black", "blue"]}
    changes = {"answers": answers, "manual": {"keys": {"blue": "b"}}, "tasks": ["verbal"]}
    study_tables(edited(Study.open(study), changes), jobs=1)
    return study


@pytest.fixture
def colours(colours_once, tmp_path):
    return shutil.copytree(colours_once, tmp_path / "colours")


@pytest.fixture(scope="session")
def naming_once(tmp_path_factory):
    """A study from a spreadsheet, in which a boat may also be called a ship."""
    study = tmp_path_factory.mktemp("naming")
    written_study(study)
    without_model(study)
    build_stimuli(Study.open(study))
    simulate_participants(study, 1, seed=1, jobs=1)
    study_tables(Study.open(study), jobs=1)
    return study


@pytest.fixture
def naming(naming_once, tmp_path):
    return shutil.copytree(naming_once, tmp_path / "naming")
