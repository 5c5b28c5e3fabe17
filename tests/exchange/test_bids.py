import json
import subprocess
import sys
from pathlib import Path
from shutil import which

import numpy as np
import pandas as pd
import pytest

from eyespy.common.errors import InputError
from eyespy.exchange.export.bids.dataset import _labels, export_bids
from eyespy.exchange.export.bids.gaze import write_gaze
from eyespy.exchange.export.tsv import write_tsv
from eyespy.recordings.read import read_recording
from eyespy.study.folder import Study
from eyespy.study.judgements import Rating, save_rating
from tests.recordings import made


def require_valid(out):
    if not (validator := which("bids-validator-deno", path=Path(sys.executable).parent)):
        pytest.skip("the BIDS validator is not installed")
    checked = subprocess.run([validator, "--json", out], capture_output=True, check=False)
    issues = json.loads(checked.stdout)["issues"]["issues"]
    assert [issue for issue in issues if issue["severity"] == "error"] == []


def test_the_export_is_valid_and_keeps_gaze_and_trials_on_one_clock(analysed, tmp_path):
    save_rating(Study.open(analysed), "P02", Rating(task="verbal", grade="poor"))
    (analysed / "participants.csv").write_text("code,age,sex,address\np01,93,woman,Elm Street\n")

    out = export_bids(Study.open(analysed), tmp_path / "bids")

    run = out / "sub-P01/beh/sub-P01_task-verbal_run-1"
    gaze = pd.read_csv(f"{run}_recording-eye2_physio.tsv.gz", sep="\t", header=None)
    samples = read_recording(next(analysed.glob("data/P01/verbal/*.edf"))).samples
    np.testing.assert_array_equal(gaze.dropna(), samples.filter(regex="time|right").dropna())
    events = pd.read_csv(f"{run}_events.tsv", sep="\t")
    trials = pd.read_csv(analysed / "results/trials.csv")
    start_ms = trials.query("participant == 'P01' and task == 'verbal'")["start_ms"]
    np.testing.assert_allclose(gaze[0][(events["onset"] * 500).round()], start_ms, rtol=0, atol=2.1)
    trials = trials.query("participant == 'P01' and task == 'verbal'")
    for name, image in zip(events["stim_file"], trials["image"], strict=True):
        assert (out / "stimuli" / name).read_bytes() == (analysed / image).read_bytes()
    assert events["trial_type"].tolist() == trials["condition"].tolist()
    np.testing.assert_allclose(events["beep_time_2"], 4.5, atol=0.002)
    first = pd.read_csv(analysed / "results/answers.csv").merge(
        trials[["participant", "task", "trial"]]
    )
    first = first[first["prompt"] == 1]
    np.testing.assert_allclose(events["response_time"], first["response_ms"] / 1000, atol=0.001)
    assert events["onset_doubtful_1"].tolist() == first["onset_doubtful"].tolist()
    assert "simulated" in (out / "dataset_description.json").read_text(encoding="utf-8")
    assert "P02 verbal: rated poor" in (out / "README").read_text(encoding="utf-8")
    assert not [*out.rglob("*.wav"), *out.rglob("sub-P02_task-verbal*")]
    people = pd.read_csv(out / "participants.tsv", sep="\t")
    assert people.iloc[0].tolist() == ["sub-P01", "P01", 89, "woman"]
    with pytest.raises(InputError, match="not an empty folder"):
        export_bids(Study.open(analysed), out)
    require_valid(out)


def test_a_calibration_that_was_not_validated_has_no_error(tmp_path):
    text = "MSG 1 !CAL VALIDATION HV9 L LEFT GOOD ERROR 0.4 avg. 0.9 max\n"
    text += "MSG 5 !CAL CALIBRATION HV5 L LEFT GOOD\n" + made.block(10, 11, ["10 1.0 2.0 3.0"])

    write_gaze(tmp_path / "run", made.read(tmp_path, text), {})

    sidecar = json.loads((tmp_path / "run_recording-eye1_physio.json").read_bytes())
    assert sidecar["CalibrationType"] == "HV5"
    assert "AverageCalibrationError" not in sidecar


def test_codes_that_differ_only_in_punctuation_stay_apart():
    labels = _labels(["007", "P-1", "P_1", "é"])

    assert list(labels.values()) == ["sub-007", "sub-P1x1", "sub-P1x2", "sub-x1"]


def test_a_label_that_looks_like_a_formula_is_written_as_it_is(tmp_path):
    write_tsv(tmp_path / "events.tsv", pd.DataFrame({"label": ["+", "-"]}))

    assert (tmp_path / "events.tsv").read_text() == "label\n+\n-\n"
