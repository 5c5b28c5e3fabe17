"""Which edits of a trial list reach the sessions that have run."""

import pytest

from eyespy.sessions.from_journal import read_journalled
from eyespy.stimuli.build import build_stimuli
from eyespy.study.folder import Study
from tests.tasks.listed import own_lab

TASK = """shuffle = false
gaze = false
end = ["click"]
expect = "{area}"
timeout_ms = 1500
[[task.own.show]]
image = "{file}.png"
area = "{area}"
[[task.own.listen]]
expect = "{name}"
"""
HEAD = "file,name,area,note\n"
ROWS = ["red,red,a,1", "red,red,a,2", "blue,green,a,3"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    lab = own_lab(tmp_path_factory.mktemp("rows") / "study", TASK, HEAD + "\n".join(ROWS))
    lab.run("own")
    return lab.session("own").folder


@pytest.mark.parametrize(
    ("rows", "expects", "notes"),
    [
        (ROWS, "red red green", "123"),
        ([*ROWS[:2], "blue,blue,a,3"], "red red blue", "123"),
        # Of two rows that look the same, each is known by its place.
        ([ROWS[0], "red,pink,a,9", ROWS[2]], "red pink green", "193"),
        ([ROWS[1], ROWS[0], ROWS[2]], "red red green", "123"),
        # Another picture is another trial.
        ([*ROWS[:2], "green,blue,a,9"], "red red green", "123"),
        # The click was recorded under the area's old name.
        ([*ROWS[:2], "blue,blue,b,3"], "red red blue", "123"),
    ],
)
def test_a_row_corrects_only_the_trials_that_it_gave(folder, rows, expects, notes):
    study = Study.open(folder.parents[2])
    (study.root / "own.csv").write_text(HEAD + "\n".join(rows))
    build_stimuli(study)

    session = read_journalled(folder, study)

    assert session.prompts["expect"].tolist() == expects.split()
    assert session.variables["note"].tolist() == list(notes)
    assert session.presses["expect"].tolist() == ["a"] * 3
