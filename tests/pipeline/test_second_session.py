import json
import shutil

import pytest

from eyespy.pipeline.analyze import analyze
from eyespy.pipeline.steps import study_tables
from eyespy.study.folder import Study
from eyespy.study.judgements import Rating, save_rating


def test_a_second_day_is_the_same_person_and_other_trials(analysed):
    before = analyze(analysed, jobs=1)
    names = ("trials", "answers", "fixations", "saccades", "trial_spans", "answers_by_stimulus")
    own = {name: len(before.table(name).query("participant == 'P01'")) for name in names}
    for task in ("verbal", "manual"):
        again = shutil.copytree(analysed / "data/P01" / task, analysed / f"data/P01/{task}.2")
        first, rest = (again / "journal.jsonl").read_text("utf-8").split("\n", 1)
        start = json.loads(first) | {"session": "2", "started": "2031-01-01T10:00:00+00:00"}
        (again / "journal.jsonl").write_text(f"{json.dumps(start)}\n{rest}", "utf-8")

    after = analyze(analysed, jobs=1)
    for name, n in own.items():
        rows = after.table(name).query("participant == 'P01'")
        assert rows["session"].value_counts().to_dict() == {"1": n, "2": n}, name
    assert len(after.table("participants")) == 4

    study = Study.open(analysed)
    save_rating(study, "P01", Rating(task="verbal", session="2", grade="poor"))
    tables = study_tables(study, jobs=1)
    assert tables.roll.left_out[["task", "session", "code"]].to_numpy().tolist() == [
        ["verbal", "2", "rated"]
    ]
    with pytest.raises(KeyError):
        tables.table("fixatoins")
