import json
import os

import pytest

from eyespy.common.errors import InputError
from eyespy.common.outputs import output_file, output_folder
from eyespy.common.places import note_in, noted_in


def write(out, command="heatmap", inputs=(), **files):
    with output_folder(out, command, inputs) as draft:
        for name, text in files.items():
            (draft / f"{name}.csv").write_text(text)


def shown(out):
    return {path.name: path.read_text() for path in out.glob("[!.]*")}


def test_stale_results_go_and_edited_or_foreign_files_stay(tmp_path, capsys):
    write(tmp_path, a="1", b="1", c="1")
    (tmp_path / "c.csv").write_text("my column")
    (tmp_path / "mine.csv").write_text("mine")
    write(tmp_path, a="2", c="2")
    kept = {"mine.csv": "mine", "c.edited-1.csv": "my column"}
    assert shown(tmp_path) == {"a.csv": "2", "c.csv": "2"} | kept
    assert "c.edited-1.csv" in capsys.readouterr().err


@pytest.mark.parametrize("how", [{"mine": "2"}, {"command": "classify"}, {"inputs": ["a.csv"]}])
def test_nothing_changes_if_a_file_in_the_way_is_not_this_commands(tmp_path, monkeypatch, how):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, a="1")
    (tmp_path / "mine.csv").write_text("mine")
    with pytest.raises(InputError, match="would overwrite"):
        write(tmp_path, a="2", **how)
    assert shown(tmp_path) == {"a.csv": "1", "mine.csv": "mine"}


def test_one_file_is_refused_before_the_work_and_replaced_if_ours(tmp_path):
    (tmp_path / "participants.csv").write_text("code")
    with pytest.raises(InputError), output_file(tmp_path / "participants.csv", "speech"):
        pytest.fail("the work began")
    for text in "12":
        with output_file(tmp_path / "a.csv", "speech") as draft:
            draft.write_text(text)
    assert shown(tmp_path) == {"participants.csv": "code", "a.csv": "2"}


def test_what_0_1_0_listed_is_ours_unless_it_changed_or_lies_outside(tmp_path):
    (out := tmp_path / "results").mkdir()
    names = ["old.csv", "a.csv", "../outside.csv"]
    for name in names:
        (out / name).write_text("0")
    (out / "provenance.json").write_text(json.dumps({"files": names}))
    os.utime(out / "a.csv", (2**32, 2**32))
    write(out, "analyze", a="1")
    assert shown(out) == {"a.csv": "1", "a.edited-1.csv": "0"}
    assert (tmp_path / "outside.csv").exists()


@pytest.mark.parametrize("home", ["", "elsewhere"])
def test_a_study_notes_its_outputs_without_a_full_path(tmp_path, monkeypatch, home):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / home))
    (study := tmp_path / "study").mkdir()
    note_in(study, tmp_path / "maps/receipt")
    assert tmp_path.name not in (study / ".outputs").read_text()
    moved = study.rename(tmp_path / "renamed")
    assert noted_in(moved) == [tmp_path / "maps/receipt"]
