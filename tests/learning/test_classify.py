import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

from eyespy.cli.app import main
from eyespy.common.errors import InputError
from eyespy.learning.saved import load_model, save_model
from eyespy.pipeline.classify import scanpaths as classify_input
from eyespy.pipeline.classify.command import classify
from eyespy.pipeline.classify.predict import predict
from eyespy.pipeline.source import Source
from eyespy.study.folder import Study
from tests.learning.viewers import SCREEN, answers, saved, viewings


def run(table, folder, label="stimulus", **options):
    options = {"screen_px": SCREEN, "permutations": 0, "folds": 3} | options
    return classify(saved(table, folder), label, **options)


def test_the_commands_write_results_and_apply_the_model_without_torch(tmp_path):
    names = {"picture 0": "=1+1", "picture 1": "$\\bad{$", "picture 2": "truth"}
    table = viewings().replace(names | {"P00": "007", "P01": "NA"})
    source, out = saved(table, tmp_path, "regard é.csv"), tmp_path / "the results"
    classifying = ["classify", source, "--label", "Stimulus", "--out", out, "--screen", "800x600"]
    predicting = ["predict", out / "model.safetensors", source, "--out", out / "new.csv"]
    commands = [
        list(map(str, c)) for c in ([*classifying, "--pairs", "--permutations", 19], predicting)
    ]
    script = f"import sys; from eyespy.cli.app import main; [*map(main, {commands!a})]; "
    done = subprocess.run(
        [sys.executable, "-c", script + "sys.exit('torch' in sys.modules)"], capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert b"Accuracy 100.0%" in done.stdout and b"p = 0.05" in done.stdout
    for name in ("predictions.csv", "new.csv"):
        rows = pd.read_csv(out / name, dtype=str, keep_default_na=False)
        assert rows["participant"][:6:3].tolist() == ["007", "NA"]
        assert rows["predicted"][:3].tolist() == ["'=1+1", "$\\bad{$", "truth"]
    assert pd.read_csv(out / "pairs.csv")["total"].tolist() == [16] * 3
    assert {path.stem for path in out.glob("*.png")} == {
        "confusion",
        "evidence",
        "accuracy_by_fixations",
        "pairs",
        "curve",
    }


def test_gaze_after_the_answer_cannot_give_it_away(tmp_path):
    plain, planted = (run(answers(shift_after_px=px), tmp_path, "answer_1") for px in (0, 200))
    assert plain.predictions.equals(planted.predictions)


def test_the_answer_stays_hidden_however_the_table_is_spelled(tmp_path):
    table = answers(shift_after_px=200)
    typed = table.assign(
        phase=table["phase"].str.upper(), lapse_ms=table["lapse_ms"].map("{:.0f},0".format)
    ).rename(columns={"answer_1": "Answer 1", "phase": "Phase", "lapse_ms": "Lapse (ms)"})
    clean = run(table, tmp_path, "answer_1").predictions
    assert (clean["n_fixations"] == 4).all()
    for each in (typed, typed.drop(columns="Phase"), typed.assign(Phase="test")):
        assert run(each, tmp_path, "Answer 1").predictions.equals(clean)


def test_a_screen_is_asked_for_and_one_that_0_1_0_guessed_scales_nothing(tmp_path):
    with pytest.raises(InputError, match="--screen 1920x1080"):
        run(viewings(), tmp_path, screen_px=None)
    model = run(viewings(), tmp_path).model
    guessed = replace(model, about=model.about.model_copy(update={"screen_guessed": True}))
    plain, larger = (
        predict(guessed, tmp_path / "fixations.csv", screen_px=size).table
        for size in (None, (1920, 1080))
    )
    assert plain.equals(larger)


def test_a_recordings_trial_variable_is_a_label(tmp_path):
    lines = ["** CONVERTED FROM a.edf", "MSG 1 DISPLAY_COORDS 0 0 1023 767"]
    for trial in range(1, 9):
        ms = trial * 1000
        lines += [
            f"MSG {ms} TRIALID {trial}",
            f"START {ms} RIGHT EVENTS",
            f"EFIX R {ms + 10} {ms + 209} 200 {200 + 500 * (trial % 2) + trial}.0 400.0 900",
            f"END {ms + 300} EVENTS RES 30 30",
            f"MSG {ms + 301} !V TRIAL_VAR side {'LR'[trial % 2]}",
            f"MSG {ms + 302} TRIAL_RESULT 0",
        ]
    (tmp_path / "one.asc").write_text("\n".join([*lines, ""]), "utf-8")
    result = classify(tmp_path / "one.asc", "side", permutations=0)
    assert "".join(result.predictions["predicted"]) == "RLRLRLRL"


def test_a_model_that_knew_no_durations_ignores_them(tmp_path):
    table = viewings(spread_px=130)
    model = run(table.drop(columns="duration_ms"), tmp_path).model
    without = predict(model, tmp_path / "fixations.csv").table
    assert predict(model, saved(table, tmp_path), screen_px=(800, 600)).table.equals(without)


def test_gaze_before_the_answer_beats_the_stimulus_alone(tmp_path):
    found = run(answers(16, shift_px=90), tmp_path, "answer_1", permutations=19).evaluation
    assert found.baseline_accuracy == pytest.approx(0.75, abs=0.12)
    assert found.gain.low > 0 and found.chance.p == 0.05


def test_knowing_the_stimulus_is_not_credited_to_gaze(tmp_path):
    found = run(answers(24), tmp_path, "answer_1", permutations=19).evaluation
    assert found.chance.level > 0.6
    assert found.gain.low < 0 and found.chance.p > 0.05


def test_a_participants_own_labels_never_reach_their_predictions(tmp_path):
    table = answers(shift_px=30)
    swapped = table["answer_1"].mask(
        table["participant"] == "P00", table["answer_1"].map({"4": "9", "9": "4"})
    )
    for options in ({}, {"model": "svm", "bins": (16, 64)}):
        one, other = (
            run(each, tmp_path, "answer_1", **options).predictions["predicted"][:4]
            for each in (table, table.assign(answer_1=swapped))
        )
        assert one.equals(other)


def test_the_curve_is_what_first_gives(tmp_path):
    table = viewings(spread_px=130)
    curve = run(table, tmp_path).evaluation.curve.set_index("n_fixations")["accuracy"]
    assert curve.index.tolist() == [1, 2, 3, 5, 6]
    assert curve[2] == run(table, tmp_path, first=2).evaluation.accuracy.value < curve[6]


@pytest.mark.parametrize("model", ["density", "svm"])
def test_evidence_lies_where_the_classes_differ(tmp_path, model):
    table = viewings(12, 1).assign(trial=1)
    telling = (table["order"] == 3) & (table["group"] == "b")
    table.loc[telling, ["x_px", "y_px"]] = 30, 570
    found = run(table, tmp_path, "group", model=model).evaluation.evidence.query("truth == 'b'")
    assert found.loc[found["evidence"].idxmax(), ["x_px", "y_px"]].tolist() == [30, 570]


def test_a_table_without_participants_says_what_it_cannot_show(tmp_path):
    table = viewings().assign(trial=lambda t: t.index // 6)[["trial", "stimulus", "x_px", "y_px"]]
    result = run(table, tmp_path)
    assert result.evaluation.accuracy.value == 1
    assert "Participants are not held out" in result.text


def test_what_is_left_out_is_counted(tmp_path):
    table = viewings().assign(group=lambda t: t["group"].mask(t["participant"] == "P00"))
    table.loc[[20, 21, 22], "x_px"] = [-3, 30_000, float("nan")]
    text = run(table, tmp_path, "group").text
    for words in (
        "1 fixation just off",
        "left out: far off",
        "no position",
        "3 scanpaths left",
    ):
        assert words in text


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"label": "stimuls"}, "Did you mean 'stimulus'"),
        ({"screen_px": (100, 100)}, "Check --screen"),
        ({"where": ["stimulus=picture 0"]}, "1 value"),
        ({"first": 0}, "--first"),
        ({"bins": (0,)}, "--bins"),
        ({"bins": (4,), "levels": 3}, "too few"),
        ({"hold_out": "stimulus"}, "nothing to learn"),
    ],
)
def test_bad_requests_name_a_remedy(tmp_path, options, remedy):
    with pytest.raises(InputError, match=remedy):
        run(viewings(), tmp_path, **options)


@pytest.mark.parametrize("model", ["density", "svm", "cnn"])
def test_a_saved_model_predicts_as_before_also_on_a_larger_screen(tmp_path, model):
    table = answers(shift_px=90)
    trained = run(table, tmp_path, "answer_1", model=model, bins=(36,), first=1, folds=2).model
    save_model(trained, tmp_path / "model")
    before = predict(trained, tmp_path / "fixations.csv").table
    larger = table.drop(columns="answer_1").assign(x_px=table["x_px"] * 2, y_px=table["y_px"] * 2)
    after = predict(tmp_path / "model", saved(larger, tmp_path), screen_px=(1600, 1200)).table
    pd.testing.assert_frame_equal(
        before.drop(columns="truth"), after.drop(columns="truth"), atol=1e-4
    )
    assert (before["n_fixations"] == 1).all() and before["predicted"].nunique() == 2


def test_predict_asks_for_the_screen_of_a_new_table(tmp_path):
    model = run(viewings(), tmp_path).model
    with pytest.raises(InputError, match="--screen 800x600"):
        predict(model, saved(viewings().assign(x_px=lambda t: t["x_px"] * 2 / 3), tmp_path))


def test_files_that_are_no_model_are_refused(tmp_path):
    path = tmp_path / "model"
    save_model(run(viewings(), tmp_path).model, path)
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b'version\\":1', b'version\\":2'))
    with pytest.raises(InputError, match="Install a newer eyespy"):
        load_model(path)
    for content in (pickle.dumps([1]), whole[:-9], safetensors.numpy.save({})):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a model"):
            load_model(path)


def test_predict_keeps_its_input_and_asks_for_the_durations_it_knew(tmp_path):
    model = run(viewings(), tmp_path).model
    source = saved(viewings().drop(columns="duration_ms"), tmp_path)
    with pytest.raises(InputError, match="would overwrite"):
        predict(model, source, source, screen_px=(800, 600))
    with pytest.raises(InputError, match="duration_ms"):
        predict(model, source, screen_px=(800, 600))


def test_bins_must_be_numbers(tmp_path):
    with pytest.raises(SystemExit, match="a list like"):
        main(["classify", "x.csv", "--label", "a", "--out", str(tmp_path), "--bins", "many"])


def test_a_studys_group_comes_from_participants_csv(tmp_path, monkeypatch):
    table = viewings()
    table["duration_ms"] *= np.where(table["group"] == "b", 2, 1)
    rows = [f"p0{n};{'ab'[n % 2]}" for n in range(8)]
    (tmp_path / "participants.csv").write_text("\n".join(["Code;Arm", *rows]), "utf-8")
    source = Source(table.drop(columns="group"), {}, SCREEN, study=Study(tmp_path, None, None))
    monkeypatch.setattr(classify_input, "load_source", lambda *_, **__: source)
    result = classify(tmp_path, "arm", permutations=0)
    assert result.predictions["truth"][::3].tolist() == list("abababab")
    assert result.evaluation.accuracy.value > 0.9


def test_two_sessions_are_two_scanpaths_and_share_their_persons_fold(tmp_path):
    days = [viewings(6).assign(trial=1, Session=day) for day in (1, 2)]
    rows = run(pd.concat(days), tmp_path).predictions
    assert len(rows) == 6 * 3 * 2
    assert set(rows["n_fixations"]) == {6}
    assert rows.columns[-1] == "session"
    by_person = rows.groupby("participant")[["session", "fold"]].nunique()
    assert by_person.to_numpy().tolist() == [[2, 1]] * 6
