"""What happens to a study between its sessions and its report."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from eyespy.common.errors import InputError
from eyespy.lab.simulating import simulate_participants
from eyespy.pipeline.analyze import analyze
from eyespy.pipeline.heatmap.command import heatmaps
from eyespy.study.folder import Study
from eyespy.study.judgements import Rating, save_rating
from eyespy.study.session import SessionRecord
from tests.pipeline.test_analyze import as_stored_by_0_1_0, rewrite_start
from tests.stimuli.studies import edited
from tests.tasks.virtual import Lab, at_trial, interrupt, quick_study, three_task_study


def published(study):
    return {path.name: path.read_bytes() for path in study.glob("results/*.csv")}


@pytest.mark.rendered
def test_a_damaged_cache_and_an_overwritten_result_are_made_again(analysed):
    before, cache = published(analysed), analysed / "results/.cache"
    next(cache.glob("P01/verbal/joined-*/answers.arrow")).unlink()
    next(cache.glob("P02/verbal/gaze-*/measures.arrow")).write_bytes(b"ARROW1")
    next(cache.glob(".study-*/models.arrow")).write_bytes(b"")
    figures = list(cache.glob(".figures-*/*.crc-*"))
    assert figures
    for figure in figures:
        figure.write_bytes(b"")
    assert len(analyze(analysed, jobs=1).table("models"))
    assert published(analysed) == before
    assert (analysed / "results/figures/gaze_span.png").read_bytes().startswith(b"\x89PNG")
    (analysed / "results/answers.csv").write_bytes(b"saved;by;Excel\n")
    assert "kept as answers.edited-1.csv" in analyze(analysed).warnings[-1]
    assert published(analysed) == before | {"answers.edited-1.csv": b"saved;by;Excel\n"}


def test_a_table_that_is_open_in_excel_costs_no_result(analysed, monkeypatch):
    before, replace = published(analysed), Path.replace

    def as_on_windows(path, target):
        if path == analysed / "results/trials.csv":
            raise PermissionError(13, "in use")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    save_rating(Study.open(analysed), "P01", Rating(task="verbal", grade="poor"))
    with pytest.raises(InputError, match=r"trials\.csv.*Close it"):
        analyze(analysed)
    assert published(analysed) == before and (analysed / "results/report.html").exists()


def test_a_corrected_label_rescores_the_same_picture_but_no_other(analysed):
    path = analysed / "stimuli/stimuli.csv"
    table = pd.read_csv(path, dtype="str")
    table.loc[table["stimulus"].isin(["test-4370", "test-9506"]), ["label", "type"]] = "4", "odd"
    table.to_csv(path, index=False)
    for picture in analysed.glob("stimuli/*/test-9506.png"):
        shutil.copyfile(picture.with_stem("test-2036"), picture)
    results = analyze(analysed)
    answers = results.table("answers").query("status != 'doubtful'")
    mended, other = (answers[answers["stimulus"] == name] for name in ("test-4370", "test-9506"))
    assert mended["correct"].tolist() == (mended["answer"] == "4").tolist()
    assert (set(mended["stimulus_type"]), set(other["label"])) == ({"odd"}, {"7"})
    assert "such as test-4370" in results.warnings[0]


@pytest.mark.rendered
def test_a_dead_microphone_and_lost_recordings_are_told_without_local_paths(analysed):
    as_stored_by_0_1_0(analysed / "data/P01/verbal")
    for wav in analysed.glob("data/P01/verbal/*.wav"):
        sound, rate_hz = soundfile.read(wav)
        soundfile.write(wav, np.random.default_rng(0).normal(0, 1e-3, len(sound)), rate_hz)
    next(analysed.glob("data/P02/verbal/*.edf")).write_bytes(b"not a recording")
    (analysed / "data/P03/manual/journal.jsonl").write_text("garbage\n")
    results = analyze(analysed, jobs=1)
    told = " ".join(results.warnings)
    assert "P02 verbal: 100% of the test trials have no usable gaze" in told
    assert "P01 verbal: 100% of the test trials have no first answer" in told
    assert "P03 manual" in told and analysed.name not in told
    assert any(note.startswith("P02 verbal") for note in heatmaps(analysed).notes)


def test_conditions_keep_their_order_and_a_misspelt_table_is_refused(tmp_path):
    conditions = [{"name": "dark", "ink_grey": 0}, {"name": "Bright", "ink_grey": 210}]
    settings = {"conditions": conditions, "procedure": {"assignment": "within"}}
    three_task_study(tmp_path / "study", 2, settings)
    simulate_participants(tmp_path / "study", 1, jobs=1)
    results = analyze(tmp_path / "study", jobs=1)
    for name in ("percent_correct", "first_answers", "gaze_span"):
        assert results.table(name)["condition"].unique()[:2].tolist() == ["dark", "Bright"]
    # Naming and free viewing are never averaged together.
    spans = results.table("gaze_span").query("measure == 'count_span'")
    assert spans.groupby("task")["n_trials"].sum().to_dict() == {"verbal": 2, "viewing": 2}
    with pytest.raises(InputError, match="Did you mean 'gaze_span'"):
        results.table("gaze_spans")

    viewing = tmp_path / "study/data/P01/viewing"
    design = SessionRecord.open(viewing).start.design | {"geometry": "another screen"}
    rewrite_start(viewing, design=design, started="2999")
    assert (
        "P01 viewing is left out: ran with other geometry"
        in analyze(viewing.parents[2]).warnings[0]
    )


def test_drift_that_the_host_did_not_tell_comes_from_its_recording(analysed):
    told = analyze(analysed).table("trials")["drift_deg"]
    journal = analysed / "data/P01/verbal/journal.jsonl"
    text, n = re.subn(r'"drift_deg": [\d.]+', '"drift_deg": null', journal.read_text())
    journal.write_text(text)
    assert n >= 5
    pd.testing.assert_series_equal(analyze(analysed).table("trials")["drift_deg"], told, atol=0.03)


@pytest.mark.rendered
def test_a_manual_study_has_pictures_in_its_gallery(analysed):
    for session in analysed.glob("data/*/verbal"):
        shutil.rmtree(session)
    assert analyze(analysed).report.read_text(encoding="utf-8").count('src="data:image/webp') == 5


def test_a_resumed_session_gives_the_same_gaze_from_the_link_as_from_its_edfs(tmp_path):
    lab = Lab(quick_study(tmp_path / "study").root)
    lab.run(watch=at_trial(3, interrupt))
    lab.run(resume=True)
    columns = ["trial", "eye", "phase", "trial_ms", "x_px", "y_px"]
    from_edfs = analyze(lab.root, jobs=1).table("fixations")
    assert from_edfs["recording"].nunique() == 2
    first, second = lab.root.glob("data/P01/verbal/*.edf")
    first.unlink()
    second.write_bytes(second.read_bytes()[: second.stat().st_size // 2])
    from_link = analyze(lab.root, jobs=1).table("fixations")
    assert from_link["recording"].str.endswith(".asc").all()
    pd.testing.assert_frame_equal(from_link[columns], from_edfs[columns], atol=0.11)

    edited(lab.study, {"exclude": {"stimuli": from_link["stimulus"].unique().tolist()}})
    assert analyze(lab.root).warnings[-1].startswith("No test trial counts")
