"""A lab's own scripts: what they can add, and that a session keeps to one."""

import runpy
from pathlib import Path

import pytest

from eyespy.common.errors import InputError
from eyespy.recordings.read import read_recording
from eyespy.sessions.from_journal import read_journalled
from eyespy.sessions.roll import call_roll
from eyespy.tasks.admission import Waivers
from eyespy.tasks.session import PROCEDURES
from tests.tasks.virtual import assert_whole, at_trial, interrupt

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
SCRIPT = """
from eyespy.tasks import viewing

def marked(trial):
    trial.area("corner", (10, 20, 30, 40))
    trial.run(until=lambda: trial.time_ms > 390)
    trial.mark("HALF", 200)
    return {"score": 7 * trial.number, "trial": "mine"}

def procedure(stage):
    viewing.procedure(stage, marked)
"""


@pytest.fixture
def use(tmp_path, monkeypatch):
    def use(text, task="viewing"):
        (path := tmp_path / "my script.py").write_text(text)
        monkeypatch.setitem(PROCEDURES, task, runpy.run_path(path)["procedure"])
        return path

    return use


def test_marks_areas_and_measures_reach_the_shape_and_the_edf(lab, use):
    use(SCRIPT)
    lab.run("viewing")

    session = lab.session("viewing")
    shape = read_journalled(session.folder)
    assert shape.variables["score"].tolist() == ["7", "14", "21"]
    assert set(shape.variables["var_trial"]) == {"mine"}
    assert shape.events.query("name == 'HALF'")["time_ms"].tolist() == pytest.approx([200] * 3)
    assert shape.trials["end_ms"].between(400, 440).all()
    corner = shape.areas[shape.areas["area"] == "corner"]
    assert corner[["area_id", "right_px", "bottom_px"]].to_numpy().tolist() == [[2, 40, 60]] * 3
    texts = set(read_recording(session.folder / session.parts[0].edf).messages["text"])
    assert {"HALF", "!V TRIAL_VAR score 14", "!V IAREA RECTANGLE 2 10 20 40 60 corner"} <= texts


def test_a_session_goes_on_only_with_its_own_script(lab, use, monkeypatch):
    path = use(SCRIPT)
    stopped = lab.run("viewing", watch=at_trial(2, interrupt))
    assert f'python "{path}" "{lab.root}" --participant "P01" --resume' in stopped.faults[-1]

    monkeypatch.undo()
    with pytest.raises(InputError, match=r"began with the script my script\.py"):
        lab.run("viewing", resume=True)
    use(SCRIPT.replace("390", "500"))
    with pytest.raises(InputError, match=r"viewing.script\.py"):
        lab.run("viewing", resume=True)
    use("# Only a comment is new.\n" + (stopped.folder / "script.py").read_text())
    lab.run("viewing", resume=True)

    assert_whole(lab.session("viewing"))


def test_a_timeline_too_long_for_the_sound_card_is_refused_before_it_runs(lab, use):
    longer = 'trial.run(trial.timeline.model_copy(update={"timeout_ms": 110_000}))\n'
    use(SCRIPT.replace("viewing", "verbal").replace("trial.run(", f"{longer}#"), "verbal")

    stopped = lab.run("verbal")

    assert "110,500 ms" in stopped.faults[0]
    assert not any(scene.cue.trial for scene in lab.shown())


def test_different_scripts_are_not_pooled(lab, use):
    lab.run("viewing", "P01")
    use(SCRIPT)
    with pytest.raises(InputError, match="its script changed"):
        lab.run("viewing", "P02")
    lab.run("viewing", "P02", waivers=Waivers(new_design=True))

    ((key, why),) = call_roll(lab.study).objections.items()
    assert key.participant == "P02" and "script" in why.sentence


def test_the_example_asks_after_each_trial(lab, use):
    use((EXPERIMENTS / "verbal.py").read_text(), "verbal")
    lab.run("verbal")

    variables = read_journalled(lab.session("verbal").folder).variables
    assert variables["sureness"].tolist() == ["1"] * 3
    assert variables["sureness_ms"].astype(float).between(450, 750).all()


def test_the_example_shortens_its_deadline_after_a_right_answer(lab, use):
    use((EXPERIMENTS / "manual.py").read_text(), "manual")
    lab.run("manual", dummy=True)

    expected_ms = 10_000
    for trial in lab.session("manual").trials:
        assert trial.timeline.timeout_ms == float(trial.variables["deadline_ms"]) == expected_ms
        expected_ms = min(expected_ms * (0.9 if trial.key_answer == trial.label else 1.4), 10_000)
    assert expected_ms < 10_000
