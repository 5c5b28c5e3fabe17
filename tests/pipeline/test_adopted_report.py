"""The report of another program's recording says only what applies to it."""

import re
import shutil

import numpy as np
import pytest
import soundfile
from PIL import Image

from eyespy.pipeline.analyze import analyze
from eyespy.pipeline.heatmap.command import heatmaps
from eyespy.pipeline.source import load_source
from eyespy.report.scene import paint
from tests.pipeline.test_sections import words
from tests.report.test_scene import box_of
from tests.sessions.adopted import adopt

FOREIGN = (
    r"digit|contrast|beep|rig\.toml|recognis|frame|worst and best|Condition|[Ss]pan|\bnan\b|None"
)


def study_of(tmp_path, trials, settings=""):
    """Each trial lasts 2 s, has two fixations, and is given as its messages."""
    lines = ["** CONVERTED FROM test.edf", "MSG\t1 DISPLAY_COORDS 0 0 799 599"]
    for number, messages in enumerate(trials, 1):
        at = 10_000 * number
        lines += [f"MSG\t{at - 1} TRIALID {number}", f"START\t{at}\tRIGHT\tSAMPLES\tEVENTS"]
        lines += [
            f"{kind}\tGAZE\tRIGHT\tRATE\t250.00\tTRACKING\tCR" for kind in ("EVENTS", "SAMPLES")
        ]
        lines += [f"MSG\t{at} {message}" for message in messages]
        lines += [f"{ms}\t300.0\t200.0\t900.0\t..." for ms in range(at, at + 2000, 4)]
        lines += [f"EFIX R {at + ms}\t{at + ms + 296}\t300\t300.0\t200.0\t900" for ms in (100, 900)]
        lines += [f"END\t{at + 2000}\tSAMPLES\tEVENTS\tRES\t30.0\t30.0"]
        lines += [f"MSG\t{at + 2001} TRIAL_RESULT 0"]
    (tmp_path / "p1.asc").write_text("\n".join([*lines, ""]))
    for colour in ("red", "blue"):
        Image.new("RGB", (40, 20), colour).save(tmp_path / f"{colour}.png")
    adopt(tmp_path / "study", tmp_path / "p1.asc", settings)
    settings = tmp_path / "study/study.toml"
    settings.write_text(f'title = "Old data"\n{settings.read_text()}')
    return tmp_path / "study"


def headings(study):
    page = (study / "results/report.html").read_text(encoding="utf-8")
    assert not re.search(r"<tbody>\s*</tbody>|</h[23]>\s*<h2", page)
    return re.findall(r"<h2[^>]*>(.*?)</h2>", page)


def test_a_bare_recording_gets_its_quality_and_gaze_and_nothing_else(tmp_path):
    study = study_of(tmp_path, [[], []])
    results = analyze(study, jobs=1)
    assert headings(study) == ["Findings", "Sessions and quality", "Gallery", "Methods"]
    assert not re.search(FOREIGN, words(study))
    assert "2.0 fixations a trial, of 300 ms" in words(study) and "trial 2" in words(study)
    assert {path.stem for path in study.glob("results/figures/*")} == {"quality"}
    assert not {"conditions", "gaze_span", "models", "paired_maps"} & set(results.names)


@pytest.mark.parametrize(
    ("message", "box"),
    [
        ("FILL red.png", (0, 0, 800, 600)),
        ("CENTER red.png 100 50", (80, 40, 120, 60)),
        ("TOP_LEFT red.png 100 50 80 30", (100, 50, 180, 80)),
    ],
)
def test_a_picture_lies_where_the_recording_says(tmp_path, message, box):
    source = load_source(study_of(tmp_path, [["!V CLEAR 0 0 0", f"!V IMGLOAD {message}"]]))
    assert box_of(paint(source.scenes.shared_by(source.fixations)), (255, 0, 0)) == box


def test_the_same_pictures_in_another_order_are_another_scene(tmp_path):
    trials = [["!V IMGLOAD FILL red.png", "!V IMGLOAD FILL blue.png"][::way] for way in (1, -1)]
    source = load_source(study_of(tmp_path, trials))
    assert source.scenes.shared_by(source.fixations) is None


def test_the_same_pictures_for_other_times_are_another_scene(tmp_path):
    trials = [["!V IMGLOAD FILL red.png", f"-{ms} !V IMGLOAD FILL blue.png"] for ms in (300, 1700)]
    source = load_source(study_of(tmp_path, trials))
    assert source.scenes.shared_by(source.fixations) is None


def test_gaze_is_never_drawn_on_another_version_of_its_stimulus(tmp_path):
    trials = [
        [f"!V IMGLOAD CENTER {colour}.png", "!V TRIAL_VAR item one"]
        for colour in ("red", "blue", "red")
    ]
    study = study_of(tmp_path, trials, 'stimulus = "item"')
    results = analyze(study, jobs=1)
    assert re.findall(r"one (\d) fixations", words(study)) == ["4", "2"]
    assert results.table("trial_spans").columns[-2:].tolist() == ["session", "item"]
    notes = heatmaps(study, tmp_path / "maps", by="stimulus").notes
    assert any("different pictures: 1" in note for note in notes)


def test_speech_that_nobody_scores_gets_its_onsets_and_no_rates(tmp_path):
    time_s = np.arange(32_000) / 16_000
    vowel = sum(np.sin(2 * np.pi * 130 * k * time_s) / k for k in range(1, 20))
    noise = np.random.default_rng(0).normal(0, 1e-3, len(time_s))
    soundfile.write(tmp_path / "a.wav", 0.1 * vowel * (abs(time_s - 0.9) < 0.2) + noise, 16_000)
    shutil.copy(tmp_path / "a.wav", tmp_path / "b.wav")
    soundfile.write(tmp_path / "c.wav", noise, 16_000)
    trials = [[f"!V ARECSTART 0 {name}.wav"] for name in "abc"]
    study = study_of(tmp_path, trials)
    results = analyze(study, jobs=1)
    (row,) = results.table("voice_onsets").itertuples()
    assert (row.n_trials, row.n_onsets, row.median_ms) == (3, 2, pytest.approx(700, abs=15))
    assert headings(study)[:3] == ["Findings", "Voice onsets", "Sessions and quality"]
    assert not re.search(FOREIGN, words(study))
