"""An adopted session's copies are held to what was adopted."""

import shutil

import numpy as np
import soundfile
import soxr

import eyespy
from eyespy.pipeline.steps import study_tables
from eyespy.study.folder import Study
from tests.exchange.adopt.labs import builder_project, put, recording, wav


def test_changed_copies_are_left_out_but_a_moved_or_resampled_one_counts(tmp_path):
    source, study = builder_project(tmp_path / "source", ("s1", "s2", "s3")), tmp_path / "study"
    eyespy.adopt(source, study)
    audio = study / "data/s1/adopted/audio"
    sound, rate_hz = soundfile.read(audio / "trial1.wav")
    soundfile.write(audio / "trial1.wav", soxr.resample(sound, rate_hz, 44100), 44100)
    soundfile.write(audio / "trial2.wav", sound * np.linspace(0, 9, len(sound)), rate_hz)
    shutil.copyfile(study / "data/s3/adopted/s3.edf", study / "data/s2/adopted/s2.edf")
    (study / "data/lab2").mkdir()
    (study / "data/s3").rename(study / "data/lab2/s3")
    tables = study_tables(Study.open(study), jobs=1)
    heard = tables.table("audio")[["participant", "trial"]].to_numpy().tolist()
    assert heard == [["s1", 1], ["s3", 1], ["s3", 2]]
    told = " ".join(tables.warnings)
    assert "left out in trial2.wav" in told and "not the recording that was adopted" in told


def test_a_wav_is_held_to_the_length_that_its_messages_give(tmp_path):
    def messages(trial):
        n_samples = (48000, 30000)[trial - 1]
        name = f"{trial}.wav"
        return [(10, f"!V ARECSTART 4800 {name}"), (900, f"!V ARECSTOP {n_samples - 1} {name}")]

    put(tmp_path / "source/s1.edf", recording(1, messages))
    for trial in (1, 2):
        wav(tmp_path / f"source/{trial}.wav", trial)  # one second at 8 kHz
    eyespy.adopt(tmp_path / "source", tmp_path / "study")
    tables = study_tables(Study.open(tmp_path / "study"), jobs=1)
    assert tables.table("audio")[["trial", "start_ms"]].to_numpy().tolist() == [[1, -90]]
    assert "2.wav is left out" in " ".join(tables.warnings)
