"""`eyespy speech`: folders, bad files, and life without a model."""

import os
import shutil
import socket
import subprocess
import sys

import pandas as pd
import pytest

from eyespy.cli.app import main
from eyespy.common.errors import InputError
from eyespy.speech.answers import MODEL_PROBLEM
from eyespy.speech.folders import transcribe
from eyespy.speech.recognition import model_files
from tests.speech.trials import said, save, trial


@pytest.fixture
def wav(tmp_path):
    return save(tmp_path / "séance 1" / "a.wav", trial((600, said("two")), (5000, said("nine"))))


def test_bad_files_are_reported_and_the_rest_go_on(wav, tmp_path, capsys):
    track = trial((600, said("two")), (5000, said("nine")))
    wav.with_name("b.wav").touch()
    save(wav.with_name("c.WAV"), 0 * track)
    wav.with_name("d.wav").write_bytes(wav.read_bytes()[: 44 + 32 * 3000])
    save(wav.with_name("e.flac"), (30 * track).clip(-1, 1))
    wav.with_name("._a.wav").write_text("resource fork")
    with pytest.raises(SystemExit, match="4 of 5 recordings"):
        main(["speech", str(tmp_path), str(wav), "--out", str(tmp_path / "out.csv")])
    table = pd.read_csv(tmp_path / "out.csv", dtype="str").fillna("").groupby("file").agg(list)
    assert table["answer"].tolist() == [["2", "9"], ["", ""], ["", ""], ["2", ""], ["2", "9"]]
    assert table.loc["d.wav", "status"] == ["accepted", "doubtful"]
    assert table.loc["b.wav", "status"] == table.loc["c.WAV", "status"] == 2 * ["doubtful"]
    report = capsys.readouterr().err
    for line in ("b.wav: empty", "c.WAV: silent", "d.wav: cut off", "e.flac: clipped"):
        assert line in report


def test_a_study_gives_timing_words_and_a_model_folder(tmp_path):
    (tmp_path / "models" / "own").mkdir(parents=True)
    for name in model_files.FILES:
        source = model_files.find_model("openai/whisper-base") / name
        shutil.copyfile(source, tmp_path / "models" / "own" / name)
    (tmp_path / "rig.toml").write_text('lighting = "dark"')
    (tmp_path / "study.toml").write_text(
        '[answers]\nmodel = "models/own"\nwords = ["green", "blue"]\n'
        "[verbal]\nwindows_ms = [[500, 1000]]\n"
    )
    save(tmp_path / "a.wav", trial((1200, said("green")), length_ms=2500, beeps=((510, 1000),)))
    (row,) = transcribe(tmp_path / "*.wav", tmp_path).itertuples()
    assert (row.answer, row.status, row.late) == ("green", "accepted", True)


def test_mistyped_paths_are_refused_before_any_work(wav, tmp_path):
    with pytest.raises(InputError, match="no such file or folder"):
        transcribe([wav, tmp_path / "absent"])
    with pytest.raises(SystemExit, match="CSV file"):
        main(["speech", str(tmp_path), "--out", str(wav)])


@pytest.mark.parametrize("files", [None, (), model_files.FILES])
def test_without_a_model_onsets_are_found_and_answers_doubtful(wav, tmp_path, files):
    folder = tmp_path / "model"
    if files is not None:
        folder.mkdir()
        for name in files:
            (folder / name).write_text("{}")
    table = transcribe(wav, model=folder)
    assert table["onset_ms"].tolist() == pytest.approx([600, 5000], abs=15)
    assert (table["status"] == "doubtful").all() and table["answer"].isna().all()
    assert "name that folder as model" in table.attrs[MODEL_PROBLEM]


def test_a_hub_that_never_answers_is_given_up(wav, tmp_path):
    script = (
        "import sys; from eyespy.speech.recognition import model_files\n"
        "model_files.HUB_PATIENCE_S = 0.5\n"
        "from eyespy.cli.app import main; main(sys.argv[1:]); assert 'torch' not in sys.modules"
    )
    with socket.create_server(("127.0.0.1", 0)) as mute_hub:
        endpoint = f"http://127.0.0.1:{mute_hub.getsockname()[1]}"
        settings = {"HF_ENDPOINT": endpoint, "HF_HUB_CACHE": str(tmp_path), "no_proxy": "127.0.0.1"}
        done = subprocess.run(
            [sys.executable, "-c", script, "speech", wav, "--out", tmp_path / "out.csv"],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            check=True,
            timeout=120,
        )
    assert "huggingface.co did not supply it" in done.stderr
    assert "0 accepted, 2 doubtful" in done.stdout


def test_each_folder_is_heard_by_the_settings_beside_it(tmp_path):
    for name, opens_ms in (("early", 500), ("late", 2500)):
        track = trial((opens_ms + 300, said("two")), length_ms=4000, beeps=((opens_ms, 1000),))
        save(tmp_path / name / "audio" / "a.wav", track)
        (tmp_path / name / "study.toml").write_text(
            f"[verbal]\nwindows_ms = [[{opens_ms}, {opens_ms + 1000}]]\n"
        )
    table = transcribe(tmp_path)
    assert table["answer"].tolist() == ["2", "2"]
    assert table["onset_ms"].tolist() == pytest.approx([800, 2800], abs=40)
