"""A program that follows the manual of release 0.1.0 still finds every name that it uses."""

import dataclasses
import inspect
import pkgutil
import shlex
import typing
from pathlib import Path

import pytest

import eyespy
from eyespy.cli.app import app

LINES = Path(__file__).with_name("released_calls.txt").read_text(encoding="utf-8").splitlines()
CALLS = dict(line.removesuffix(")").split("(") for line in LINES if not line.startswith("#"))

# What the manual reads from each function's result.
ATTRIBUTES = {
    "eyespy:analyze": "table names warnings n_doubtful failed",
    "eyespy:demo": "table names warnings n_doubtful failed",
    "eyespy:build_stimuli": "stimuli conditions",
    "eyespy:match_digits": "table",
    "eyespy:run_session": "faults",
    "eyespy:recover_session": "faults",
    "eyespy:import_files": "tables notes failed",
    "eyespy:read_recording": "samples fixations saccades blinks messages damage",
    "eyespy:heatmaps": "table",
    "eyespy:load_source": "fixations",
    "eyespy.gaze.maps:heat_map": "values",
}

# Each command with what it needs, and then everything else that it takes.
COMMANDS = {
    "demo": "folder --participants 2",
    "simulate study --participants 2": "--seed 1 --voices voices --jobs 1",
    "init study": "--template viewing --images pictures",
    "stimuli build study": "--nist nist --mnist mnist",
    "stimuli match images labels --nist nist --out out": "--method thesis",
    "doctor study": "--dummy",
    "run study --task verbal --participant P01": "--condition A --dummy --autopilot --pilot "
    "--resume --accept-enlarged --before-verbal --new-design",
    "status study": "",
    "rate study verbal --participant P01 --rating good": "--note text",
    "recover study verbal --participant P01": "",
    "withdraw study --participant P01": "--yes",
    "analyze study": "--jobs 1 --cluster address",
    "review study": "--port 8765 --sample-percent 5",
    "heatmap source --out out": "--where phase=bV1 --by condition --batch batch.csv --screen "
    "1024x768 --sigma-px 24 --cutoff 0.1 --no-images --format png --stimuli pictures --areas "
    "areas.csv --areas-at 0.5 --similarity",
    "classify source --label stimulus --out out": "--screen 1024x768 --model svm --features "
    "hilbert --first 5 --pairs --where phase=bV1 --bins 64 --weighting count --levels 2 "
    "--periods 2 --hold-out participant --folds 5 --permutations 99 --seed 1",
    "predict model source --out out.csv": "--screen 1024x768 --where phase=bV1",
    "attend mnist --out out": "--gaze study --screen 1024x768 --where phase=bV1 --confidence 0.9 "
    "--epochs 1 --train-digits 1000 --seed 1",
    "import a.edf b.asc --out out": "--detect --trial-start START --trial-end END --extras",
    "speech a.wav folder --out out.csv": "--study study --model model",
    "export study out --format bids": "",
    "export study out --format clips": "",
    "export study out --format textgrid": "",
}


@pytest.mark.parametrize("name", CALLS)
def test_a_released_call_still_fits(name):
    signature = inspect.signature(pkgutil.resolve_name(name))
    released = CALLS[name].split(", ")
    named = [word for word in released if not word.startswith("*")]
    n_by_position = next((n for n, word in enumerate(released) if word[0] == "*"), len(released))
    by_position = [word.removesuffix("=") for word in released[:n_by_position]]

    signature.bind(**{word.removesuffix("="): None for word in named})
    signature.bind(**{word: None for word in named if not word.endswith("=")})
    assert list(signature.bind_partial(*by_position).arguments) == by_position
    if any(word.startswith("*") and word != "*" for word in released):
        signature.bind(*by_position, "one", "another")


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_a_result_keeps_its_attributes(name):
    result = typing.get_type_hints(pkgutil.resolve_name(name))["return"]
    found = {*dir(result), *(field.name for field in dataclasses.fields(result))}
    assert set(ATTRIBUTES[name].split()) <= found


@pytest.mark.parametrize("needed", COMMANDS)
def test_a_released_command_line_still_parses(needed):
    for line in (needed, f"{needed} {COMMANDS[needed]}"):
        command, _, _ = app.parse_args(shlex.split(line), exit_on_error=False)
        assert command.__module__.startswith("eyespy.")


def test_faults_that_users_can_mend_are_caught_by_their_released_name(tmp_path):
    with pytest.raises(eyespy.EyespyError, match="nowhere"):
        eyespy.analyze(tmp_path / "nowhere")


@pytest.mark.parametrize("task", ["verbal", "manual", "viewing"])
def test_a_copied_experiment_script_still_adds_its_own_step(task, tmp_path, monkeypatch):
    from eyespy.tasks.session import PROCEDURES
    from eyespy.tasks.stage import Stage
    from tests.tasks.virtual import Lab, assert_whole, three_task_study

    def procedure(stage):
        assert isinstance(stage, Stage) and stage.display is lab.rig.display
        stage.once("welcome", lambda: stage.slide("Welcome to our lab."))
        pkgutil.resolve_name(f"eyespy.tasks.{task}:procedure")(stage)

    lab = Lab(three_task_study(tmp_path / "study", 1, {"tasks": [task]}).root)
    monkeypatch.setitem(PROCEDURES, task, procedure)
    lab.run(task)
    assert any("Welcome to our lab." in text for text in lab.texts())
    assert_whole(lab.session(task))
    parts = {"clock", "display", "keys", "sounddevice", "pylink", "participant", "faults"}
    assert parts <= set(dir(lab.rig))
