import json
import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from eyespy.cli.app import main
from eyespy.common.errors import InputError
from eyespy.common.files import digest
from eyespy.lab.simulating import simulate_participants
from eyespy.pipeline import session_steps
from eyespy.pipeline.analyze import analyze
from eyespy.pipeline.source import load_source
from eyespy.study.folder import Study
from eyespy.study.judgements import Decision, Rating, save_decision, save_rating
from eyespy.study.session import SessionRecord
from tests.stimuli.studies import edited, small_study


def stored(study, name):
    return pd.read_csv(study / "results" / f"{name}.csv", dtype={"answer": "str"})


def truth(study):
    files = sorted(study.glob("data/*/*/truth.csv"))
    return pd.concat(
        pd.read_csv(path, dtype={"answer": "str"}).assign(
            participant=path.parts[-3], task=path.parts[-2]
        )
        for path in files
    )


def rewrite_start(folder, **changes):
    first, *rest = (folder / "journal.jsonl").read_text().splitlines()
    (folder / "journal.jsonl").write_text(
        "\n".join([json.dumps(json.loads(first) | changes), *rest, ""])
    )


def as_stored_by_0_1_0(folder):
    """Take the prints of the WAVs out of a journal, and leave its time as it was."""
    path = folder / "journal.jsonl"
    entries, stat = map(json.loads, path.read_bytes().splitlines()), path.stat()
    lines = (json.dumps({k: v for k, v in each.items() if k != "wav_print"}) for each in entries)
    path.write_text("\n".join([*lines, ""]))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def decide(study, participant, trial, prompt, **verdict):
    session = SessionRecord.open(study / "data" / participant / "verbal")
    heard = digest(session.folder / session.trials[trial - 1].wav)
    decision = Decision(**{"trial": trial, "prompt": prompt, "wav_digest": heard} | verdict)
    save_decision(Study.open(study), participant, decision)
    return session.trials[trial - 1]


def last_trial(study, participant):
    return len(SessionRecord.open(study / "data" / participant / "verbal").trials)


def test_answers_and_onsets_are_those_of_the_simulation(analysed):
    both = stored(analysed, "answers").merge(
        truth(analysed), on=["participant", "task", "trial", "prompt"], suffixes=("", "_true")
    )
    assert len(both) == len(stored(analysed, "answers"))
    sure = both[both["status"] == "accepted"]
    assert len(sure) > 0.9 * both["answer_true"].notna().sum()
    assert sure["answer"].tolist() == sure["answer_true"].tolist()
    assert (sure["onset_ms"] - sure["onset_ms_true"]).abs().groupby(
        sure["task"]
    ).median().max() < 10


def test_phases_and_lapses_are_exact_on_simulated_truth(analysed):
    said = truth(analysed).query("participant == 'P01' and task == 'verbal'")
    trials = SessionRecord.open(analysed / "data/P01/verbal").trials
    for row in said.dropna(subset="answer").itertuples():
        trial = trials[row.trial - 1]
        in_wav_ms = (
            row.onset_ms + trial.onset_local_ms - trial.audio_start_local_ms
        ) / trial.audio_speed
        decide(
            analysed,
            "P01",
            row.trial,
            row.prompt,
            answer=row.answer,
            onset_ms=in_wav_ms,
            offset_ms=in_wav_ms + 300,
        )
    onsets_ms = said.pivot(index="trial", columns="prompt", values="onset_ms").dropna()
    fixations = analyze(analysed).table("fixations").query("participant == 'P01'")
    checked = 0
    for row in fixations[fixations["trial"].isin(onsets_ms.index)].itertuples():
        first, second = onsets_ms.loc[row.trial]
        index = sum(row.trial_ms >= edge for edge in (first, first + 300, second, second + 300))
        assert row.phase == ["bV1", "V1", "bV2", "V2", "V2+"][index]
        assert row.lapse_ms == pytest.approx(
            row.trial_ms - (first if index < 2 else second), abs=0.06
        )
        checked += 1
    assert checked > 50


def test_one_eye_counts_and_all_the_rest_is_accounted_for(analysed):
    fixations, left_out = stored(analysed, "fixations"), stored(analysed, "left_out")
    used = fixations[fixations["excluded"].isna()]
    assert used.groupby(["participant", "trial"])["eye"].nunique().max() == 1
    assert (used["block"] == "test").all() and (used["trial_ms"] >= 0).all()
    assert len(used) + left_out.query("what == 'fixations'")["n"].sum() == len(fixations)
    source = load_source(analysed)
    assert len(source.fixations) == len(used)
    assert set(load_source(analysed, keep=["eye"]).fixations["eye"]) == {"left", "right"}


def test_the_report_is_one_file_that_says_what_its_data_are(analysed):
    page = (analysed / "results/report.html").read_text(encoding="utf-8")
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page)
    )
    for words in (
        "Simulated data",
        "Paired heat maps",
        "Accuracy and speed",
        "unrated",
        "enlarged",
    ):
        assert words in page
    assert "audio/" not in page
    provenance = json.loads((analysed / "results/provenance.json").read_text(encoding="utf-8"))
    assert provenance["settings"]["analysis"]["cutoff"] == 0.1075
    assert all((analysed / "results" / name).exists() for name in provenance["files"])


def test_agreement_is_reported_only_with_two_people_in_each_half(analysed):
    assert "split-half" in analyze(analysed).report.read_text(encoding="utf-8")
    edited(Study.open(analysed), {"exclude": {"participants": ["P01"]}})
    (analysed / "participants.csv").write_text("code,dominant_eye\nP02,RIGHT\nP03,Right\n")
    results = analyze(analysed)
    assert "split-half" not in results.report.read_text(encoding="utf-8").lower()
    assert results.table("participants")["dominant_eye"].dropna().tolist() == ["right", "right"]


def test_a_misspelt_exclusion_is_reported_for_each_list(analysed):
    edited(Study.open(analysed), {"exclude": {"participants": ["P9"], "stimuli": ["P9"]}})
    assert sum("names P9" in warning for warning in analyze(analysed).warnings) == 2


@pytest.mark.rendered
def test_users_text_stays_text(analysed):
    edited(Study.open(analysed), {"title": "<script>x</script>"})
    (analysed / "participants.csv").write_text("Code;Age;Sex\np01;21,5;=1+1\nP02;30;<b>\n")
    page = analyze(analysed).report.read_text(encoding="utf-8")
    assert "<script>" not in page and "1 &lt;b&gt;" in page
    assert "P01,21.5,'=1+1" in (analysed / "results/participants.csv").read_text()


def test_only_what_changed_is_redone(analysed, monkeypatch):
    report = analyze(analysed).report
    written = report.stat().st_mtime_ns
    assert analyze(analysed).report.stat().st_mtime_ns == written
    monkeypatch.setattr(session_steps, "_hear", None)
    monkeypatch.setattr(session_steps, "read_session", None)
    trial = last_trial(analysed, "P02")
    heard = stored(analysed, "trials").query("participant == 'P02' and task == 'verbal'").iloc[-1]
    assert heard["status_1"] == "accepted" and heard["answer_1"] != 1
    decide(
        analysed,
        "P02",
        trial,
        1,
        answer="1",
        onset_ms=1700,
        offset_ms=2000,
        audit=True,
        machine_answer=str(int(heard["answer_1"])),
    )
    decide(analysed, "P02", trial, 2, answer=None, audit=True, machine_answer="another model's")
    results = analyze(analysed)
    assert results.failed.empty
    first, second = (
        stored(analysed, "answers")
        .query(f"participant == 'P02' and task == 'verbal' and trial == {trial}")
        .itertuples()
    )
    assert (first.answer, first.status, first.late) == ("1", "reviewed", True)
    assert np.isnan(first.response_ms)
    assert pd.isna(second.answer) and not second.correct
    assert "the listener changed 1" in report.read_text(encoding="utf-8")


def test_a_verdict_on_another_recording_is_not_used(analysed):
    decide(analysed, "P01", 1, 1, answer="3", onset_ms=1, offset_ms=2, wav_digest="other")
    results = analyze(analysed)
    assert "reviewed" not in set(results.table("answers")["status"])
    assert any("other WAVs" in warning for warning in results.warnings)


def test_a_bad_session_does_not_stop_the_others(analysed, capsys):
    with (analysed / "data/P02/verbal/journal.jsonl").open("a") as journal:
        journal.write("garbage\n")
    with pytest.raises(SystemExit, match="1"):
        main(["analyze", str(analysed)])
    assert "P02 verbal could not be analysed" in capsys.readouterr().err
    assert set(stored(analysed, "fixations")["participant"]) == {"P01", "P03", "P04"}
    assert stored(analysed, "left_out").query("code == 'no_counterpart'")["n"].tolist() == [5]


def test_another_sessions_recording_is_never_joined(analysed):
    (theirs,), (ours,) = (
        list(analysed.glob(f"data/{who}/verbal/*.[eE][dD][fF]")) for who in ("P01", "P02")
    )
    shutil.copyfile(theirs, ours)
    results = analyze(analysed)
    trials = results.table("trials").query("participant == 'P02' and task == 'verbal'")
    assert set(trials["gaze_excluded"]) == {"no recording holds the trial"}
    assert trials["answer_1"].notna().any()
    assert any("holds 0 of" in warning for warning in results.warnings)


def test_ratings_designs_and_exclusions_leave_sessions_out_with_reasons(analysed):
    study = edited(Study.open(analysed), {"exclude": {"stimuli": ["TEST-4370", "test-437"]}})
    save_rating(study, "P01", Rating(task="verbal", grade="fair"))
    design = SessionRecord.open(analysed / "data/P02/verbal").start.design
    rewrite_start(analysed / "data/P02/verbal", design=design | {"timing": "other"})
    results = analyze(analysed)
    reasons = results.table("left_out").query("what == 'sessions'")["reason"].tolist()
    assert reasons == ["rated fair", "ran with other timing than most sessions"]
    assert "test-4370" not in set(results.table("stimulus_rates")["stimulus"])
    assert any("Did you mean 'test-4370'" in warning for warning in results.warnings)


@pytest.mark.rendered
def test_simulated_sessions_are_left_out_beside_a_real_one(analysed):
    rewrite_start(analysed / "data/P03/manual", kind="real")
    results = analyze(analysed)
    assert set(results.table("answers")["participant"]) == {"P03"}
    assert "Simulated data" not in results.report.read_text(encoding="utf-8")
    assert not (analysed / "results/fixations.csv").exists()


@pytest.mark.rendered
def test_without_a_model_answers_are_timed_and_doubtful(analysed):
    edited(Study.open(analysed), {"answers": {"model": "./no such folder"}})
    results = analyze(analysed, jobs=1)
    spoken = results.table("answers").query("task == 'verbal' and status != 'empty'")
    assert set(spoken["status"]) == {"doubtful"} and spoken["correct"].isna().all()
    assert spoken["onset_ms"].notna().all()
    assert "model" in results.warnings[0]
    assert "Provisional" in results.report.read_text(encoding="utf-8")


def test_an_interrupted_run_leaves_the_old_results_whole(analysed, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (analysed / "results/mine.txt").write_text("kept")
    before = {path: path.read_bytes() for path in analysed.glob("results/*.*") if path.is_file()}
    save_rating(Study.open(analysed), "P01", Rating(task="verbal", grade="poor"))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("eyespy.pipeline.sections.gallery.build", interrupt)
        analyze(analysed)
    assert {path: path.read_bytes() for path in before} == before
    analyze(analysed)
    assert "P01" not in set(stored(analysed, "fixations")["participant"])
    assert (analysed / "results/mine.txt").read_text() == "kept"


def test_a_viewing_study_gets_the_parts_that_apply(tmp_path):
    small_study(tmp_path / "study", template="viewing")
    with pytest.raises(InputError, match="no session to analyse"):
        analyze(tmp_path / "study")
    simulate_participants(tmp_path / "study", 2, jobs=1)
    results = analyze(tmp_path / "study", jobs=1)
    page = results.report.read_text(encoding="utf-8")
    assert "Gallery" in page and "viewing task" in page and "Accuracy and speed" not in page
    assert results.table("reliability")["n_participants"].tolist() == [2] * 4


def test_a_wav_that_was_cut_off_afterwards_is_heard_again_and_reported(analysed):
    session = SessionRecord.open(analysed / "data/P01/verbal")
    wav = session.folder / session.trials[-1].wav
    wav.write_bytes(wav.read_bytes()[:200_000])
    results = analyze(analysed)
    assert any(warning.startswith("P01: 1 WAV cut off") for warning in results.warnings)
    assert results.n_doubtful >= 1
