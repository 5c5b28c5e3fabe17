"""Tasks from a spreadsheet, from the first command to the results, with simulated people."""

import re
import shutil

import pandas as pd
import pytest
import soundfile

from eyespy.cli.app import main
from eyespy.pipeline.analyze import analyze
from eyespy.speech.clips import load_clip
from eyespy.stimuli.build import build_stimuli
from tests.pipeline.honest import assert_tells_only_what_ran
from tests.stimuli.studies import written_study
from tests.tasks.listed import own_lab


def simulated_results(study, n_people=1):
    main(["stimuli", "build", str(study)])
    main(["simulate", str(study), "--participants", str(n_people), "--seed", "1", "--jobs", "1"])
    main(["analyze", str(study), "--jobs", "1"])
    assert_tells_only_what_ran(study)
    return lambda name: pd.read_csv(study / "results" / f"{name}.csv", keep_default_na=False)


@pytest.mark.parametrize(
    ("template", "rows", "factor", "n_trials", "area"),
    [
        ("naming", [0, 4, 8], "relation", 3, "distractor"),
        ("stroop", [0, 6, 19], "congruency", 3, "word"),
        ("rapid-naming", [1, 2], "spacing", 1, "7"),
        ("reading", [2, 3, 4, 5], "frequency", 2, "target"),
        ("visual-world", [4, 9, 22], "relation", 3, "competitor"),
    ],
)
def test_a_few_rows_of_each_template(tmp_path, template, rows, factor, n_trials, area):
    if template == "reading" and not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng, which says the sentences, is not installed")
    main(["init", str(tmp_path), "--template", template])
    settings = re.sub(r"(?m)^(repeats|practice) =.*", "", (tmp_path / "study.toml").read_text())
    (tmp_path / "study.toml").write_text(settings)
    trial_list = tmp_path / re.search(r'trials = "(.*?)"', settings)[1]
    kept = pd.read_csv(trial_list, dtype=str).iloc[rows]
    kept.to_csv(trial_list, index=False)
    result = simulated_results(tmp_path)
    assert len(result("trials")) == n_trials
    areas = result("areas").astype({"area": str})
    assert set(areas[factor]) <= set(kept[factor])
    assert (areas["area"] == area).any() and areas["n_fixations"].sum() >= n_trials


def test_a_study_written_by_hand(tmp_path):
    written_study(tmp_path)
    answers = simulated_results(tmp_path, n_people=2)("answers")
    assert len(set(zip(answers["stimulus"], answers["relation"], strict=True))) == 8
    assert (answers["soa"] == answers["relation"].map({"related": -150, "unrelated": 150})).all()
    assert (answers["correct"].astype(str).str.lower() == "true").sum() >= 6


def test_a_corrected_trial_list_rescores_the_sessions_that_ran(tmp_path):
    settings = 'tasks = ["naming"]\n[task.naming]\ntrials = "naming.xlsx"\ngaze = false\n'
    settings += 'end = "key"\nkeys = { yes = "j", no = "f" }\nexpect = "{right}"\n'
    settings += '[[task.naming.show]]\ntext = "{word}"'
    rows = [{"word": "cat", "right": "yes"}, {"word": "blap", "right": "yes"}]
    written_study(tmp_path, settings, rows)
    before = simulated_results(tmp_path)("answers").set_index("stimulus")
    assert before["answer"].tolist() == ["yes", "yes"] and before["correct"].all()

    rows = [{"word": "blap", "right": "no", "kind": "b"}, rows[0] | {"kind": "a"}]
    study = written_study(tmp_path, settings, rows)
    assert any("naming.xlsx has changed" in text for text in analyze(tmp_path, jobs=1).warnings)
    build_stimuli(study)
    results = analyze(tmp_path, jobs=1)

    after = results.table("answers").sort_values("stimulus")
    assert after[["stimulus", "label", "right", "kind", "correct"]].to_numpy().tolist() == [
        ["blap", "no", "no", "b", False],
        ["cat", "yes", "yes", "a", True],
    ]
    assert any("a column of 2 of the trials changed" in text for text in results.warnings)


@pytest.mark.parametrize("every_word", [False, True])
def test_a_word_from_the_loudspeaker_is_not_taken_for_the_answer(tmp_path, every_word):
    task = 'gaze = false\nshuffle = false\ntimeout_ms = 2500\n[[task.own.show]]\ntext = "+"\n'
    task += '[[task.own.show]]\nsound = "{file}"\nfrom_ms = 300\n'
    task += f'[[task.own.listen]]\nexpect = "{{name}}"\nevery_word = {str(every_word).lower()}'
    soundfile.write(tmp_path / "six.wav", 0.5 * load_clip("six"), 16000)
    lab = own_lab(tmp_path / "study", task, "file,name\n../six.wav,six\n,seven\n")

    def only_the_second_is_answered(scene, flip_ms):
        if scene.cue.planned:
            lab.rig.sounddevice.mouth.hush()
            if scene.cue.trial == 2:
                lab.rig.sounddevice.mouth.say(0.3 * load_clip("seven"), flip_ms + 400)

    lab.run("own", watch=only_the_second_is_answered)

    results = analyze(tmp_path / "study", jobs=1)
    spoken = results.table("words" if every_word else "answers")
    assert spoken["status"].tolist() == ["doubtful", "accepted"]
    assert results.table("answers")["response_ms"].isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("of_key", "of_voice", "correct"),
    [
        ("", 'expect = "six"', [True, None]),
        ('expect = "sure"', "", [None, True]),
        (
            "",
            'expect = "seven"\n[answers.words]\nbig = ["six", "seven"]\nsmall = "one"',
            [True, None],
        ),
    ],
)
def test_each_answer_of_a_trial_is_scored_by_its_own_expect(tmp_path, of_key, of_voice, correct):
    task = f'gaze = false\ntimeout_ms = 2500\nkeys = {{ sure = "j" }}\n{of_key}\n'
    task += f'[[task.own.show]]\ntext = "{{name}}"\n[[task.own.listen]]\n{of_voice}'
    lab = own_lab(tmp_path / "study", task, "name\nx\n")

    def answer(scene, flip_ms):
        if scene.cue.planned:
            lab.rig.sounddevice.mouth.hush()
            lab.rig.sounddevice.mouth.say(0.3 * load_clip("six"), flip_ms + 400)
            lab.rig.keys.press("j", flip_ms + 100)

    lab.run("own", watch=answer)

    answers = analyze(tmp_path / "study", jobs=1).table("answers")
    assert answers["correct"].to_numpy(object, na_value=None).tolist() == correct
