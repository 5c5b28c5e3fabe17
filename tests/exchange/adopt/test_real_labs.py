"""Real labs' folders, from ``adopt`` to the results. The oracle is the ASC's raw text."""

import gzip
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import eyespy
from eyespy.sessions.readers import read_session
from eyespy.study.folder import Study


def raw(path):
    content = path.read_bytes()
    return (gzip.decompress(content) if path.suffix == ".gz" else content).decode("latin-1")


def analysed(study):
    results = eyespy.analyze(study, jobs=1)
    assert results.failed.empty
    assert (study / "results/report.html").exists()
    return [
        pd.read_csv(study / f"results/{name}.csv", dtype={"participant": str}, low_memory=False)
        for name in ("trials", "fixations")
    ]


def require_raw_fixations(fixations, text):
    lines = re.findall(r"^EFIX +[LR] +(\d+)\s+\d+\s+\d+\s+(\S+)\s+(\S+)", text, re.M)
    written = {tuple(map(float, line)) for line in lines}
    read = set(map(tuple, fixations[["start_ms", "x_px", "y_px"]].to_numpy()))
    assert read <= written
    assert len(read) > 0.9 * len(written)


def test_oral_reading_has_its_voice_on_the_clock_and_its_gaze_on_the_text(shared_data, tmp_path):
    source, study = shared_data / "paradigms/oral_reading", tmp_path / "study"
    words = pd.concat(
        pd.read_csv(path).assign(stimulus=path.name.replace("words.csv", "png"))
        for path in sorted(source.glob("*.words.csv"))
    )
    table = words.rename(columns={"word": "text"}).assign(area="word")
    table.to_csv(tmp_path / "words.csv", index=False)
    eyespy.adopt(
        source,
        study,
        stimulus="picture_name",
        onset="DISPLAY_Sentence",
        end="KEYBOARD_END",
        images=source,
        areas=tmp_path / "words.csv",
        read_aloud=True,
    )
    trials, fixations = analysed(study)
    text = raw(source / "1950138.asc.gz")
    marks = re.findall(r"^MSG\s+(\d+) (\d+) !V ARECSTART", text, re.M)
    starts_ms = [int(stamp) - int(offset) for stamp, offset in marks]
    np.testing.assert_allclose(trials["audio_start_ms"], starts_ms, rtol=0, atol=1)
    assert trials["onset_1_ms"].between(300, 3000).all()
    require_raw_fixations(fixations, text)
    for stimulus, boxes in words.groupby("stimulus"):
        looks = fixations[(fixations["stimulus"] == stimulus) & fixations["excluded"].isna()]
        x, y = (looks[name].to_numpy()[:, None] for name in ("x_px", "y_px"))
        left, top, right, bottom = boxes[["left", "top", "right", "bottom"]].to_numpy().T
        assert ((left <= x) & (x < right) & (top <= y) & (y < bottom)).any(axis=1).mean() > 0.85


def test_eb_sentences_needs_no_options(shared_data, tmp_path):
    source = shared_data / "paradigms/eb_sentences"
    adopted = eyespy.adopt(source, tmp_path)
    assert adopted.sessions[["trials", "with_picture", "with_areas"]].eq(16).all(axis=None)
    assert '"SENTENCE"' in str(adopted)
    trials, fixations = analysed(tmp_path)
    for code in ("001", "002"):
        text = raw(source / f"results/{code}/{code}.asc.gz")
        items = re.findall(r"TRIAL_VAR item (.*?)\s*$", text, re.M)
        assert trials.loc[trials["participant"] == code, "item"].tolist() == items
        require_raw_fixations(fixations[fixations["participant"] == code], text)


def test_opensesame_needs_no_options(shared_data, tmp_path):
    source = shared_data / "paradigms/opensesame"
    eyespy.adopt(source, tmp_path)
    trials, fixations = analysed(tmp_path)
    text = raw(source / "data1.asc.gz")
    assert len(trials) == text.count(" start_trial") == 20
    counts = [int(n) for n in re.findall(r" var count_trial_sequence (\d+)", text)]
    assert trials["count_trial_sequence"].tolist() == counts
    require_raw_fixations(fixations, text)


def test_rapid_naming_names_its_missing_wavs_and_goes_on(shared_data, tmp_path):
    file, study = shared_data / "recordings/FDBeye__1950006-RAN.asc", tmp_path / "study"
    (tmp_path / "source").mkdir()
    shutil.copy(file, tmp_path / "source")
    pictures = shared_data / "paradigms/ran_pictures"
    adopted = eyespy.adopt(tmp_path / "source", study, stimulus="trial", images=pictures)
    assert "1950006-letters1.wav" in str(adopted)
    trials, fixations = analysed(study)
    names = re.findall(r"TRIAL_VAR trial (\w+)", raw(file))
    assert trials["image"].tolist() == [f"stimuli/images/{name}.png" for name in names]
    require_raw_fixations(fixations, raw(file))


@pytest.mark.parametrize(("stem", "n_copies"), [("eyelink_reader_", 8), ("left_eye", 2)])
def test_real_conversions_of_one_edf_are_one_recording(shared_data, tmp_path, stem, n_copies):
    files = list((shared_data / "recordings").glob(f"*{stem}*"))
    assert len(files) == n_copies
    (tmp_path / "source").mkdir()
    for number, file in enumerate(files):
        shutil.copy(file, tmp_path / "source" / f"copy{number}{file.suffix}")
    eyespy.adopt(tmp_path / "source", tmp_path / "study")
    study = Study.open(tmp_path / "study")
    (folder,) = study.adopted_folders()
    assert len(read_session(study, folder).recordings[0].samples) > 10_000


def test_every_public_recording_reaches_a_report(shared_data, tmp_path):
    adopted = eyespy.adopt(shared_data / "recordings", tmp_path)
    assert [path.name for path in adopted.failed] == ["pypillometry__002_rlmw_samples_short.asc"]
    assert "different screens" in str(adopted)
    waiting = adopted.sessions.set_index("participant")["trials"].to_dict()
    assert len(waiting) >= 20
    while waiting:  # each round analyses the commonest screen that is left
        trials, _ = analysed(tmp_path)
        for code, n_trials in trials["participant"].value_counts().items():
            assert waiting.pop(code) == n_trials
            shutil.rmtree(tmp_path / "data" / code)
