"""Rebuilding a digit study: originals, pins, other digits, staleness and recorded sessions."""

import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from eyespy.cli.app import main
from eyespy.common.errors import InputError
from eyespy.stimuli.build import build_stimuli
from eyespy.stimuli.mnist.bitmaps import crop, nearest, size_of
from eyespy.stimuli.mnist.forward import to_mnist
from eyespy.study import journal
from eyespy.study.catalogue import Catalogue, ink_box
from eyespy.study.records import SessionStart
from eyespy.study.session import JOURNAL
from tests.stimuli.archives import class_name, nist_png, scribble, write_idx, write_zip
from tests.stimuli.studies import edited, small_study

CONDITIONS = [{"name": "U", "ink_grey": 0}, {"name": "S", "contrast": 0.15, "smoothed": True}]


@pytest.fixture
def study(tmp_path):
    return small_study(tmp_path / "study", 2, 0, settings={"conditions": CONDITIONS})


@pytest.fixture
def sources(tmp_path):
    """A stand-in for MNIST's test set, and an archive with the scans of its first two digits."""
    scans = [scribble(seed) for seed in range(4)]
    images, labels = np.zeros((10_000, 28, 28), np.uint8), np.zeros(10_000, np.uint8)
    images[:3], labels[:3] = to_mnist(scans[:3]), [7, 2, 1]
    write_idx(tmp_path, images, labels, "t10k")
    files = [(class_name(label, n), nist_png(scans[n])) for n, label in ((0, 7), (1, 2), (3, 1))]
    return {"nist": write_zip(tmp_path / "nist.zip", files), "mnist": tmp_path}


def list_stimuli(study, text):
    (study.stimuli / "stimuli.csv").write_text(text, "utf-8")


def images(study):
    return {path: path.read_bytes() for path in study.stimuli.glob("*/*.png")}


def shows(study, name, scan):
    ink = crop(np.asarray(Image.open(Catalogue.open(study).image(name, "U"))) > 0)
    return np.array_equal(nearest(ink, size_of(scan)), scan)


def record_session(study, kind):
    start = SessionStart(
        participant="P01",
        task="verbal",
        kind=kind,
        started="2027-01-01T10:00:00+00:00",
        seed=1,
        condition="U",
        design={},
        versions={},
    )
    journal.append(study.session_folder("P01", "verbal") / JOURNAL, start.model_dump(mode="json"))


def test_originals_are_used_and_kept_for_later_builds(study, sources, capsys):
    list_stimuli(study, "stimulus,label\ntest-1,7\nTEST-02,two\ntest-3,1\n")
    main(["stimuli", "build", str(study.root), *(f"--{k}={v}" for k, v in sources.items())])
    assert "S: grey 210, contrast 15.0% assumed" in capsys.readouterr().out
    assert shows(study, "test-1", scribble(0))
    assert (study.stimuli / "candidates.png").is_file()
    before, table = images(study), build_stimuli(study).stimuli
    assert table["source"].tolist() == ["nist", "nist", "mnist-enlarged"]
    assert table["nist_path"][1] == class_name(2, 1)
    assert images(study) == before
    assert not (study.stimuli / "U" / "test-4370.png").exists()


def test_a_pin_and_the_users_own_columns_survive_rebuilds(study, sources):
    list_stimuli(study, "Stimulus;Label;Pin;Note;Source\ntest-3;1;hsf_0_00003;007;my list\n")
    with pytest.raises(InputError, match="--nist"):
        build_stimuli(study, mnist=sources["mnist"])
    build_stimuli(study, **sources)
    row = build_stimuli(study).stimuli.iloc[0]
    assert row[["pin", "Note", "your_source"]].tolist() == ["hsf_0_00003", "007", "my list"]
    assert row["source"] == "nist-pinned"
    assert shows(study, "test-3", scribble(3))
    list_stimuli(study, "stimulus,label,pin\ntest-3,1,hsf_0_00000\n")
    with pytest.raises(InputError, match="does not name one readable image of a 1"):
        build_stimuli(study, **sources)
    list_stimuli(study, "stimulus,label\ntest-3,1\n")
    assert build_stimuli(study).stimuli["source"][0] == "mnist-enlarged"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("test-1,2,", "count from 1.*Did you mean test-2"),
        ("test-4370,4,", "as 9, not 4.*Correct the number or the label"),
        ("test-0,7,", "runs from test-1 to test-10000"),
        ("4370,9,", "such as test-4370"),
        ("test-1,,", "line 2: test-1 has no label"),
        ("test-1,7,practise", "Did you mean 'practice'"),
        ("test-1,sevn,", "not among the answers"),
        ("test-1,7,\nTest-1,7,", "line 3: test-1 is also on line 2"),
        ("test-9,0,", "line 2: test-9 .* no ink"),
        ("", "lists 0 stimuli"),
    ],
)
def test_a_faulty_table_is_refused_and_changes_nothing(study, sources, rows, message):
    before = images(study)
    list_stimuli(study, f"stimulus,label,block\n{rows}\n")
    with pytest.raises(InputError, match=message):
        build_stimuli(study, mnist=sources["mnist"])
    assert images(study) == before


def test_the_refusal_of_a_large_stimulus_names_a_size_that_fits(study):
    with pytest.raises(InputError, match="calibrated area") as refusal:
        build_stimuli(edited(study, {"stimuli": {"size_deg": 40}}))
    largest_deg = float(re.findall(r"size_deg = ([\d.]+)", str(refusal.value))[-1])
    build_stimuli(edited(study, {"stimuli": {"size_deg": largest_deg}}))
    assert ink_box(study.stimuli / "U" / "test-4370.png")[3] == int(0.83 * 768)


def test_ink_without_a_grey_stays_visible_on_black(study):
    build_stimuli(edited(study, {"stimuli": {"background_grey": 0}, "conditions": [{"name": "U"}]}))
    for folder in ("U", "manual"):
        pixels = np.asarray(Image.open(study.stimuli / folder / "test-4370.png").convert("LA"))
        assert set(pixels[pixels[..., 1] > 0, 0]) == {255}


def test_the_disk_is_a_setting_and_keeps_the_box(study):
    path = study.stimuli / "S" / "test-4370.png"
    contour = path.read_bytes()
    build_stimuli(edited(study, {"stimuli": {"smoothing": "disk"}}))
    assert path.read_bytes() != contour
    assert ink_box(path)[3] == 575


@pytest.mark.parametrize(
    "change",
    [
        {"settings": {"stimuli": {"size_deg": 20}}},
        {"settings": {"stimuli": {"smoothing": "disk"}}},
        {"settings": {"conditions": [{"name": "U", "ink_grey": 9}]}},
        {"settings": {"conditions": [{"name": "U", "ink_grey": 0, "smoothed": True}]}},
        {"settings": {"tasks": ["viewing"]}},
        {"rig": {"screen": {"distance_mm": 600}}},
        {"rig": {"luminance": {"readings": [[0, 1], [128, 40], [255, 90]]}}},
    ],
)
def test_an_edit_that_shapes_the_images_makes_the_build_stale(study, change):
    study = edited(study, **change)
    with pytest.raises(InputError, match="stimuli build"):
        Catalogue.open(study).require_current()
    build_stimuli(study)
    Catalogue.open(study).require_current()


def test_fewer_rows_need_no_build_but_new_rows_and_altered_files_do(study):
    whole = Catalogue.open(study).digest
    list_stimuli(study, "stimulus,label,type\ntest-9506,7,irregular\n")
    Catalogue.open(edited(study, {"title": "Other"})).require_current()
    assert Catalogue.open(study).digest != whole
    (study.stimuli / "S" / "test-9506.png").write_bytes(b"")
    with pytest.raises(InputError, match="missing or was altered"):
        Catalogue.open(study).require_current()
    list_stimuli(study, "stimulus,label\ntest-248,4\n")
    with pytest.raises(InputError, match="test-248 is new"):
        Catalogue.open(study).require_current()


@pytest.mark.parametrize("lost", [None, "build.json", "U/test-4370.png"])
def test_real_sessions_bar_other_images_but_not_repairs(study, lost):
    before = images(study)
    record_session(study, "real")
    if lost:
        (study.stimuli / lost).unlink()
    with pytest.raises(InputError, match="real sessions have been recorded"):
        build_stimuli(edited(study, {"stimuli": {"size_deg": 20}}))
    build_stimuli(edited(study, {"stimuli": {"size_deg": 22.64}}))
    assert images(study) == before


def test_originals_that_came_too_late_are_not_kept(study, sources):
    list_stimuli(study, "stimulus,label\ntest-1,7\n")
    build_stimuli(study, mnist=sources["mnist"])
    record_session(study, "real")
    list_stimuli(study, "stimulus,label,pin\ntest-1,7,hsf_0_00000\n")
    with pytest.raises(InputError, match="real sessions"):
        build_stimuli(study, **sources)
    assert not list((study.stimuli / "originals").glob("*.png"))


def test_a_pilot_does_not_freeze_the_images(study):
    record_session(study, "pilot")
    build_stimuli(edited(study, {"stimuli": {"size_deg": 10}}))
    assert ink_box(study.stimuli / "U" / "test-4370.png")[3] == 251


def test_a_build_keeps_every_typed_table_and_a_retouched_picture(study):
    table = study.stimuli / "stimuli.csv"
    bare = pd.read_csv(table, dtype="str").drop(columns=["source", "nist_path"])
    picture = study.stimuli / next(iter(Catalogue.open(study).record.files))
    for note in ("first note", "second note"):
        table.write_text(f"{note}\n{bare.to_csv(index=False)}")
        picture.write_text(note)
        build_stimuli(study.root)
    for copies in ("originals/stimuli-as-typed*", f"*/{picture.name}.*"):
        kept = {path.read_text().splitlines()[0] for path in study.stimuli.glob(copies)}
        assert kept >= {"first note", "second note"}
