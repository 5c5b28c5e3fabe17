"""Files and decisions count only for the session that they belong to.

One study suffers many mishaps and is analysed once.
"""

import json
import os
import shutil
from types import SimpleNamespace

import pandas as pd
import pyarrow as pa
import pytest
import soundfile
import soxr
from PIL import Image

from eyespy.lab.roster import rate_session, study_status
from eyespy.pipeline.analyze import analyze
from eyespy.pipeline.steps import study_tables
from eyespy.pipeline.swaps import swapped_sounds
from eyespy.study.folder import Study
from tests.pipeline.test_analyze import as_stored_by_0_1_0, decide, last_trial
from tests.stimuli.studies import edited

SAID = ["trial", "prompt", "answer", "onset_ms", "correct"]


def wav(study, code, back):
    return study / f"data/{code}/verbal/trial-{last_trial(study, code) - back:03}.wav"


def rewrite(path, change, rate_hz=None):
    sound, was_hz = soundfile.read(path)
    soundfile.write(
        path, soxr.resample(change(sound), was_hz, rate_hz or was_hz), rate_hz or was_hz
    )


def of(answers, code, task="verbal"):
    return answers[(answers["participant"] == code) & (answers["task"] == task)]


@pytest.fixture(scope="module")
def mishaps(analysed_once, tmp_path_factory):
    study = shutil.copytree(analysed_once, tmp_path_factory.mktemp("mishaps") / "study")
    before, data = analyze(study).table("answers"), study / "data"
    for code, other in (("P01", "P03"), ("P02", "P04")):
        rewrite(wav(study, code, 0), lambda sound: sound[len(sound) // 20 :])
        shutil.copyfile(wav(study, other, 1), wav(study, code, 1))
        rewrite(wav(study, code, 2), lambda sound: sound / 2, 22050)
        rewrite(
            wav(study, code, 3), lambda sound: sound[[*range(14400, len(sound)), *[-1] * 14400]]
        )
    as_stored_by_0_1_0(data / "P02/verbal")
    for kept in (wav(study, "P01", 4), wav(study, "P02", 4)):
        stat = kept.stat()
        with kept.open("rb+") as file:
            file.seek(1000)
            file.write(bytes(stat.st_size - 3000))
        os.utime(kept, ns=(stat.st_atime_ns, stat.st_mtime_ns))

    decide(study, "P03", last_trial(study, "P03"), 1, answer="3", onset_ms=700, offset_ms=900)
    (study / "review/P03/answers.jsonl").rename(study / "review/P03/answers-LAB2.jsonl")
    rate_session(study, "manual", "P01", "poor")
    (study / "review/P01/ratings.jsonl").rename(study / "review/P01/ratings (conflicted).jsonl")
    rate_session(study, "verbal", "P01", "good")
    journal = data / "P02/manual/journal.jsonl"
    lines = journal.read_bytes().splitlines(keepends=True)
    journal.write_bytes(b"".join([*lines, *lines[-3:]]))
    (data / "lab2").mkdir()
    (data / "P03").rename(data / "lab2/P03")
    (data / "P04").rename(data / "p04")
    shutil.copytree(data / "P02/manual", data / "lab2/P02/manual")

    (study / "participants.csv").write_text("code,experimenter\nP01,Secret\nP02,Secret\n")
    for rig in (study / "rig.toml", *data.rglob("rig.toml")):
        rig.write_text(rig.read_text().replace('backup_folder = ""', 'backup_folder = "/Secret/x"'))
    results = analyze(study, jobs=1)
    after, told = results.table("answers"), "\n".join(results.warnings)
    return SimpleNamespace(study=study, before=before, after=after, told=told, results=results)


@pytest.mark.parametrize("code", ["P01", "P02"], ids=["with prints", "as 0.1.0 stored it"])
@pytest.mark.parametrize("back", [0, 1, 3], ids=["trimmed", "another person's", "shifted"])
def test_a_wav_that_was_not_recorded_so_is_left_out_and_named(mishaps, code, back):
    path = wav(mishaps.study, code, back)
    assert int(path.stem[-3:]) not in set(of(mishaps.after, code)["trial"])
    assert any(code in line and path.name in line for line in mishaps.results.warnings) or (
        f"{code} verbal: speech is left out in" in mishaps.told and "1 more" in mishaps.told
    )


def test_trials_without_their_sound_are_counted(mishaps):
    left_out = mishaps.results.table("left_out").query("code == 'other_sound'")
    assert left_out.set_index("participant")["n"].to_dict() == {"P01": 4, "P02": 4}


@pytest.mark.parametrize("code", ["P01", "P02"])
def test_a_wav_saved_at_another_rate_still_counts(mishaps, code):
    trial = last_trial(mishaps.study, code) - 2
    was, now = (of(t[t["trial"] == trial], code) for t in (mishaps.before, mishaps.after))
    assert now["onset_ms"].tolist() == pytest.approx(was["onset_ms"].tolist(), abs=15, nan_ok=True)


def test_an_edit_that_keeps_size_and_time_is_seen(mishaps):
    assert last_trial(mishaps.study, "P01") - 4 not in set(of(mishaps.after, "P01")["trial"])


def test_conflicted_copies_of_ratings_and_decisions_count(mishaps):
    assert of(mishaps.after, "P01", "manual").empty
    assert of(mishaps.after, "P03").query("status == 'reviewed'")["answer"].tolist() == ["3"]
    assert "ratings (conflicted).jsonl" in mishaps.told and "answers-LAB2.jsonl" in mishaps.told


def test_doubled_lines_and_a_second_copy_of_a_session_count_once(mishaps):
    assert len(of(mishaps.after, "P02", "manual")) == len(of(mishaps.before, "P02", "manual"))
    assert "lab2/P02 manual is left out: the same session as data/P02/manual" in mishaps.told


def test_a_folder_in_another_case_or_deeper_down_is_analysed(mishaps):
    was, now = (of(t, "P04")[SAID].reset_index(drop=True) for t in (mishaps.before, mishaps.after))
    pd.testing.assert_frame_equal(was, now)
    assert len(of(mishaps.after, "P03")) == len(of(mishaps.before, "P03"))
    assert of(mishaps.after, "P03")["problem"].isna().all()
    status = study_status(mishaps.study)
    assert status.sessions["participant"].tolist() == sorted(2 * ["P01", "P02", "P03", "P04"])
    assert len(status.faults) == 1 and "lab2/P02" in status.faults[0]


def test_results_hold_no_path_and_no_name_but_say_what_made_them(mishaps):
    results = mishaps.study / "results"
    assert not [p for p in results.rglob("*") if p.is_file() and b"Secret" in p.read_bytes()]
    assert mishaps.results.table("participants")["experimenter"][:2].tolist() == ["E1", "E1"]
    assert len(json.loads((results / "provenance.json").read_bytes())["speech_model"]) == 40


def test_renamed_answers_keep_their_scores_and_reviews(analysed):
    trial = last_trial(analysed, "P01")
    decide(analysed, "P01", trial, 1, answer="4", onset_ms=700, offset_ms=900)
    before, study = analyze(analysed, jobs=1).table("answers"), Study.open(analysed)
    text = (analysed / "study.toml").read_text()
    for name, (word, *_) in study.settings.answers.words.items():
        text = text.replace(f"\n{name} = [", f"\n{word} = [")
    (analysed / "study.toml").write_text(text)
    table = pd.read_csv(analysed / "stimuli/stimuli.csv", dtype="str")
    table["label"] = table["label"].map({k: v[0] for k, v in study.settings.answers.words.items()})
    table.to_csv(analysed / "stimuli/stimuli.csv", index=False)
    after = analyze(analysed, jobs=1).table("answers")
    keyed = before["task"] == "manual"
    assert before["correct"][keyed].sum() > 10
    pd.testing.assert_series_equal(after["correct"][keyed], before["correct"][keyed])
    assert after.query("status == 'reviewed'")["answer"].tolist() == ["four"]


def test_no_answer_in_the_review_keeps_the_warning_of_a_dead_microphone(analysed):
    for trial in range(1, last_trial(analysed, "P01") + 1):
        decide(analysed, "P01", trial, 1, answer=None)
    results = analyze(analysed, jobs=1)
    assert "P01 verbal: 100% of the test trials have no first answer" in " ".join(results.warnings)
    n_empty = results.table("answers").query("task == 'verbal' and excluded.isna()")
    n_empty = (n_empty["answer"].isna() & (n_empty["status"] != "doubtful")).sum()
    assert f"In all, {n_empty} of 40 were empty" in results.report.read_text("utf-8")


def test_two_rates_are_reported_and_pupil_diameter_is_tested_as_area(analysed):
    from eyespy.lab.simulating import simulate_participants
    from eyespy.pipeline.sections import pupil
    from eyespy.pipeline.study_data import StudyData

    edited(Study.open(analysed), rig={"tracker": {"rate_hz": 250, "pupil_size": "diameter"}})
    simulate_participants(analysed, 1, jobs=1)
    results = analyze(analysed, jobs=1)
    assert "500 or 250 Hz" in results.report.read_text("utf-8")
    assert any("diameter" in warning for warning in results.warnings)
    first, *_, last = pupil._traces(StudyData(results.sessions, None), as_area=True)
    recorded = results.sessions.gaze_table("pupil").groupby("participant")["pupil"].max()
    assert first["pupil"].max() == recorded["P01"]
    assert last["pupil"].max() == pytest.approx(recorded["P05"] ** 2)


@pytest.mark.parametrize("has_prints", [False, True])
def test_answers_in_another_persons_order_show_swapped_wavs(analysed, has_prints):
    def session(code, said, labels):
        table = pa.table(
            {"trial": range(12), "prompt": [1] * 12, "answer": list(said), "label": list(labels)}
        )
        if not has_prints:
            as_stored_by_0_1_0(analysed / f"data/{code}/verbal")
        return SimpleNamespace(
            folder=analysed / f"data/{code}/verbal",
            header=SimpleNamespace(key=code, has_gaze=True),
            joined=SimpleNamespace(arrow=lambda name: table),
        )

    faults = swapped_sounds(
        [
            session("P01", "907361528499", "012345678901"),
            session("P02", "012345678977", "907361528410"),
            session("P03", "999999999999", "135790246813"),  # wrong, but nobody else's
            session("P04", "999999999999", "999999999999"),
        ]
    )
    assert [folder.parent.name for folder in faults] == ([] if has_prints else ["P01", "P02"])
    assert has_prints or "of P02 (10 of 12) and not its own (2)" in next(iter(faults.values()))


def test_a_changed_picture_is_never_the_backdrop(analysed):
    trials = analyze(analysed, jobs=1).table("trials")
    shown = of(trials, "P01").drop_duplicates("image")["image"].tolist()
    spared, lost = (f"stimuli/{path.partition('/images/')[2]}" for path in shown[:2])
    for path in (*shown[:2], lost):
        Image.new("L", (9, 9)).save(analysed / path)
    tables = study_tables(Study.open(analysed), jobs=1)
    now = of(tables.table("trials"), "P01")["image"].fillna("-").unique().tolist()
    assert now == [spared, "-", *shown[2:]]
    assert not set(tables.table("screens")["image"]) & set(shown[:2])
    assert any("P01 verbal: 2 pictures changed" in warning for warning in tables.warnings)
