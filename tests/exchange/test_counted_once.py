"""One recording counts once, one person is one person, and a trial holds only its own."""

import re
from datetime import datetime

import pytest

from eyespy.common.errors import InputError
from eyespy.exchange.importing.command import import_files
from eyespy.pipeline.source import load_source
from eyespy.recordings.asc import writer as asc_writer
from eyespy.recordings.edf import writer as edf_writer
from eyespy.recordings.edf.format import Tag, Type
from eyespy.recordings.trials import split_trials
from tests.recordings import made

ASC = made.session(asc_writer)
COPIES = {
    "converted": ASC,
    "events alone": re.sub(rb"(?m)^\d.*\n", b"", ASC),
    "samples alone": b"".join(re.findall(rb"(?m)^\d.*\n", ASC)),
    "HREF samples": ASC.replace(b"SAMPLES\tGAZE", b"SAMPLES\tHREF"),
    "cut off": ASC[: len(ASC) * 2 // 3],
    "link": asc_writer.header(datetime(2025, 1, 1), ["RECORDED BY eyespy"])
    + ASC[ASC.index(b"MSG") :].replace(b"!V TRIAL_VAR size", b"!V TRIAL_VAR other"),
}


def lab(folder, files):
    for name, content in files.items():
        (folder / "lab" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "lab" / name).write_bytes(content)
    return folder / "lab"


def person(n):
    return made.session(edf_writer, n=200 + 50 * n)


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_under_any_name_is_not_imported(tmp_path, kind):
    files = {"a.asc": COPIES[kind], "one.edf": person(0), "two.edf": person(1)}
    imported = import_files(lab(tmp_path, files), tmp_path / "out")
    assert imported.tables["recordings"]["recording"].tolist() == ["one.edf", "two.edf"]
    assert "a.asc" in imported.notes["one.edf"][0]
    assert len(list((tmp_path / "out" / "samples").iterdir())) == 2


def test_a_table_saved_twice_counts_once(tmp_path):
    folder = lab(tmp_path, {"a.csv": b"x,y\n10,20\n", "b.csv": b"X;Y\n10,0;20\n"})
    assert len(import_files(sorted(folder.iterdir()), tmp_path / "out").tables["fixations"]) == 1


def test_a_table_that_is_part_of_another_is_not_imported(tmp_path):
    one, two = (b"".join(b"P%d,%d,9\n" % (n, x) for x in (10, 20, 30)) for n in (1, 2))
    files = {"a.csv": b"subj,x,y\n" + one, "all.csv": b"subj,x,y\n" + one + two}
    paths = sorted(lab(tmp_path, files).iterdir())
    imported = import_files(paths, tmp_path / "out", participant=r"P\d")
    assert (len(imported.tables["fixations"]), imported.failed) == (6, {})


def test_a_pattern_finds_the_person_in_the_path(tmp_path):
    files = {"P1/run1.edf": person(0), "P1/run2.edf": person(1), "P2/x.edf": person(2)}
    folder = lab(tmp_path, files | {"pilot.edf": person(3)})
    imported = import_files(folder, tmp_path / "out", participant=r"P\d")
    assert imported.tables["trials"]["participant"].tolist() == ["P1"] * 4 + ["P2"] * 2
    assert "finds no participant" in imported.failed[folder / "pilot.edf"]


def test_a_pattern_joins_a_persons_runs_and_keeps_their_trials_apart(tmp_path):
    (path := tmp_path / "t.csv").write_text("participant,trial,x,y\nP1_a,1,9,9\nP1_b,1,9,9\n")
    fixations = load_source(path, participant=r"P\d").fixations
    assert (set(fixations["participant"]), fixations["recording"].nunique()) == ({"P1"}, 2)
    with pytest.raises(InputError, match="no regular expression"):
        load_source(path, participant="(")


def test_a_second_import_leaves_nothing_of_the_first(tmp_path):
    folder = lab(tmp_path, {"a.edf": person(0), "b.edf": person(1)})
    for name in ("a.edf", "b.edf"):
        import_files(folder / name, tmp_path / "out")
    assert [path.name for path in (tmp_path / "out/samples").iterdir()] == ["b.edf.parquet"]


def test_fixations_outside_the_trials_are_left_out(tmp_path):
    folder = lab(tmp_path, {"a.edf": person(0)})
    import_files(folder, tmp_path / "out", trial_start="TRIALID t2")
    source = load_source(tmp_path / "out")
    assert (source.fixations["trial"].tolist(), source.left_out["outside every trial"]) == (
        [1, 1],
        2,
    )


def test_an_import_uses_the_eye_that_its_recording_does(tmp_path):
    poor = b"MSG\t91000 !CAL VALIDATION HV9 LR RIGHT POOR ERROR 2.5 avg. 4.0 max "
    poor += b"OFFSET 1.0 deg. 3,3 pix.\n"
    folder = lab(tmp_path, {"a.asc": ASC.replace(b"MSG\t104980", poor + b"MSG\t104980")})
    import_files(folder, tmp_path / "out")
    for source in (folder / "a.asc", tmp_path / "out"):
        assert set(load_source(source).fixations["eye"]) == {"left"}


@pytest.mark.parametrize(
    "trial",
    [
        "{id} [; ]; !V TRIAL_VAR item {item}; TRIAL_RESULT 0",
        "{id} [; ]; TRIAL_RESULT 0; !V TRIAL_VAR item {item}",
        "!V TRIAL_VAR item {item}; {id} [; GO; ]; TRIAL_RESULT 0",
    ],
)
@pytest.mark.parametrize("lost", "abc")
def test_a_trial_that_lost_its_start_keeps_its_variables(tmp_path, trial, lost):
    steps = (
        trial.format(id="" if each == lost else f"TRIALID {each};", item=each) for each in "abc"
    )
    trials = split_trials(made.read(tmp_path, made.scripted(";".join(steps))))
    assert trials.described()["item"].tolist() == [each for each in "abc" if each != lost]
    assert ("1 recorded block" in trials.notes[0], trials.n_never_recorded) == (True, 0)


def test_href_fixations_keep_their_gaze(tmp_path):
    lines = ["EVENTS HREF LEFT RATE 500", "EFIX L 100 198 100 -200.0 150.0 3100 480.5 402.7 3100"]
    recording = made.read(tmp_path, made.block(100, 200, lines, kind="HREF"))
    found = recording.fixations[["x_px", "y_px", "pupil"]].to_numpy().tolist()
    assert found == [[480.5, 402.7, 3100]]


def test_a_button_that_is_down_from_the_start_is_no_press(tmp_path):
    tags = {Tag.START: edf_writer._time(5000), Tag.BUTTONS: edf_writer._word(2)}
    held = edf_writer._record(Type.BUTTON, tags) + edf_writer.button(5050, 2, False)
    block = edf_writer.start_block(5000, made.RIGHT) + held + edf_writer.end_block(5100, made.RIGHT)
    buttons = made.read(tmp_path, edf_writer.header(made.WHEN) + block + edf_writer.end()).buttons
    assert buttons[["time_ms", "pressed"]].to_numpy().tolist() == [[5050, False]]
