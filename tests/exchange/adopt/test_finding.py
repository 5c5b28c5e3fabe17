from pathlib import Path

import pytest

from eyespy.exchange.adopt.finding import AUDIO, PICTURE, Finder
from tests.exchange.adopt.labs import put

AREAS = "area file"
IAS = "../../runtime/dataviewer/{}/aoi/IA_1.ias"


def found(root, files, asks):
    """Each file's content is its path. ``asks`` maps recordings to their (spelling, kind)."""
    paths = [put(root / name, name) for name in files]
    finder = Finder(root, paths, {root / name: Path(name).stem for name in asks})
    for _ in range(2):
        hits = [finder.locate(root / name, *ask) for name, own in asks.items() for ask in own]
    return [hit and hit.relative_to(root).as_posix() for hit in hits]


@pytest.mark.parametrize(
    ("spelling", "files", "expected"),
    [
        (r"C:\Lab\Exp\Images\Cat.PNG", ["old/cat.png", "moved/images/cat.png"], 1),
        ("../images/cat.png", ["copy/images/cat.png", "images/cat.png"], 1),
        ("images/cat.png", ["elsewhere/cat.png"], 0),
        ("cat.png", ["a/cat.png", "b/cat.png"], None),
        ("cat.png", ["bobcat.png"], None),
        ("cafe\u0301.png", ["x/caf\u00e9.png"], 0),
    ],
)
def test_the_longest_tail_wins_in_any_spelling(tmp_path, spelling, files, expected):
    hits = found(tmp_path, files, {"edf/anna.edf": [(spelling, PICTURE)]})
    assert hits == [None if expected is None else files[expected]]


def test_equal_copies_are_no_doubt_and_unequal_ones_are_named(tmp_path):
    files = [put(tmp_path / folder / "cat.png", "same") for folder in "ab"]
    recording = tmp_path / "p.edf"
    finder = Finder(tmp_path, files, {recording: "p"})
    assert finder.locate(recording, "cat.png", PICTURE) == files[0]
    put(files[1], "other")
    finder = Finder(tmp_path, files, {recording: "p"})
    assert finder.locate(recording, "cat.png", PICTURE) is None
    assert str(Path("b/cat.png")) in finder.doubts[recording, "cat.png"]


def test_nothing_outside_the_source_is_taken(tmp_path):
    put(tmp_path / "cat.png", "outside")
    assert found(tmp_path / "source", [], {"p.edf": [("../cat.png", PICTURE)]}) == [None]


@pytest.mark.parametrize(
    "folder", ["results/{}/recorded_audio", "audio/{}", "{}_naming_mic_recorded", "{}"]
)
@pytest.mark.parametrize("names", [("s1", "s11"), ("anna", "ben")])
def test_each_session_gets_its_own_of_two_files_of_one_name(tmp_path, folder, names):
    files = [f"{folder.format(name)}/t.wav" for name in names]
    asks = {f"edf/{name}.edf": [("t.wav", AUDIO)] for name in names}
    assert found(tmp_path, files, asks) == files
    assert found(tmp_path, files[:1], asks) == [files[0], None]
    assert found(tmp_path, files[1:], asks) == [None, files[1]]


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        ("anna", "runtime/dataviewer/ben/aoi/IA_1.ias"),
        ("002", "areas/001/IA_1.ias"),
    ],
)
def test_the_file_of_a_session_whose_recording_is_gone_is_not_taken(tmp_path, mine, theirs):
    asks = {f"results/{mine}/{mine}.edf": [(IAS.format(mine), AREAS)]}
    assert found(tmp_path, [theirs], asks) == [None]


def test_a_renamed_recording_keeps_the_folder_that_its_messages_name(tmp_path):
    files = [f"dv/{name}/aoi/IA_1.ias" for name in ("001", "002")]
    asks = {"P1.edf": [(IAS.format("002"), AREAS)], "P2.edf": [(IAS.format("001"), AREAS)]}
    assert found(tmp_path, files, asks) == files[::-1]


def test_one_loose_file_that_two_sessions_made_goes_to_neither(tmp_path):
    asks = {f"{n}.edf": [(IAS.format(n), AREAS), ("t.wav", AUDIO)] for n in ("anna", "ben")}
    assert found(tmp_path, ["aoi/IA_1.ias", "t.wav"], asks) == [None] * 4


def test_an_area_file_that_the_experiment_shares_goes_to_both(tmp_path):
    asks = {f"{n}/{n}.edf": [("aoi/cat.ias", AREAS)] for n in ("anna", "ben")}
    assert found(tmp_path, ["task/aoi/cat.ias"], asks) == ["task/aoi/cat.ias"] * 2


def test_another_days_take_is_not_this_ones(tmp_path):
    asks = {f"{day}/anna/anna.edf": [("t.wav", AUDIO)] for day in ("before", "after")}
    assert found(tmp_path, ["before/anna/mic/t.wav"], asks) == ["before/anna/mic/t.wav", None]


def test_a_picture_from_another_conditions_folder_is_not_taken(tmp_path):
    asks = {"a.edf": [("faint/7.png", PICTURE)], "b.edf": [("clear/7.png", PICTURE)]}
    assert found(tmp_path, ["pictures/clear/7.png"], asks) == [None, "pictures/clear/7.png"]
