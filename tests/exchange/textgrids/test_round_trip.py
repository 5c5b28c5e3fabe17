"""Words go out to Praat and come back, in a study of digits read aloud."""

import shutil

import pandas as pd
import pytest
from praatio import textgrid

import eyespy
from eyespy.cli.app import main
from eyespy.common.errors import InputError
from eyespy.common.files import digest
from eyespy.pipeline.steps import study_tables
from eyespy.study.folder import Study
from eyespy.study.word_decisions import MarkedWord, WordDecision, save_word_decision
from tests.exchange.adopt.labs import builder_project
from tests.speech.trials import said, save, trial

WAV_START_MS = -90  # the recording starts 10 ms into the trial, and the screen 100 ms
MARKED = [(0.2, 0.5, "two"), (0.5, 0.6, "uh?"), (0.7, 1.0, "~five"), (1.1, 1.5, "nine")]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """The areas 11 to 13 show "2 5 9". Both trials say "two nine"."""
    root = tmp_path_factory.mktemp("read")
    project = builder_project(root / "project", ["p"])
    for number in (1, 2):
        track = trial(
            (200, said("two")), (900, said("nine")), length_ms=2000, beeps=(), seed=number
        )
        save(project / f"results/p/recorded_audio/trial{number}.wav", track)
        (project / f"runtime/dataviewer/p/aoi/IA_{number}.ias").write_text(
            "".join(
                f"RECTANGLE\t{11 + n}\t{400 + 100 * n}\t334\t{500 + 100 * n}\t434\t{digit}\n"
                for n, digit in enumerate("259")
            )
        )
    eyespy.adopt(project, root / "study", read_aloud=True)
    eyespy.export(root / "study", root / "grids", "textgrid")
    return root


@pytest.fixture
def study(exported, tmp_path):
    shutil.copytree(exported, tmp_path, dirs_exist_ok=True)
    return tmp_path / "study"


def of_first(table):
    return table[table["trial"] == 1]


def words(study):
    return of_first(study_tables(Study.open(study), jobs=1).table("words"))


def edit(path, name, intervals):
    """Replace a tier, and save in UTF-16 as Praat does for text beyond ASCII."""
    grid = textgrid.openTextgrid(str(path), False)
    grid.replaceTier(name, textgrid.IntervalTier(name, intervals, 0, grid.maxTimestamp))
    grid.save(str(path), "short_textgrid", True)
    path.write_text(path.read_text("utf-8"), "utf-16")


def aligned(path, intervals, end_s=2):
    grid = textgrid.Textgrid(0, end_s)
    for name in ("words", "phones"):
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, end_s))
    path.parent.mkdir(parents=True, exist_ok=True)
    grid.save(str(path), "long_textgrid", True)
    return path


def test_each_word_has_its_area_and_its_interval(study, tmp_path):
    found = words(study)
    assert found[["area_id", "match"]].to_numpy().tolist() == [
        [11, "right"],
        [12, "omitted"],
        [13, "right"],
    ]
    assert (found["onset_ms"].dropna() - WAV_START_MS).tolist() == pytest.approx([200, 900], abs=30)
    grid = textgrid.openTextgrid(str(tmp_path / "grids/p/trial1.TextGrid"), False)
    assert [each.label for each in grid.getTier("words").entries] == ["two", "nine"]
    (slip,) = grid.getTier("slips").entries
    assert (slip.start, slip.label) == (pytest.approx(0.9, abs=0.03), "omitted: 5")


def test_an_edit_is_obeyed_counted_once_and_undone(study, tmp_path, capsys):
    before, stale = words(study), shutil.copytree(tmp_path / "grids", tmp_path / "stale")
    edit(tmp_path / "grids/p/trial1.TextGrid", "words", MARKED)
    main(["import-textgrids", str(study), str(tmp_path / "grids")])
    assert "1 of 2 TextGrids" in capsys.readouterr().out
    for again in (tmp_path / "grids", stale):
        assert eyespy.import_textgrids(study, again).n_changed == 0
    results = eyespy.analyze(study, jobs=1)
    after = of_first(results.table("words"))
    assert after["match"].tolist() == ["right", "inserted", "right", "right"]
    assert after["status"].tolist() == ["reviewed", "doubtful", "reviewed", "reviewed"]
    assert after["onset_doubtful"].tolist() == [False, False, True, False]
    assert (after["onset_ms"] - WAV_START_MS).tolist() == [200, 500, 700, 1100]
    person = results.table("words_by_participant").iloc[0]
    counts = person[["n_spoken", "n_right", "n_inserted", "n_omitted", "n_doubtful"]]
    assert counts.tolist() == [6, 5, 0, 1, 1]
    other_ms = before["offset_ms"].max() - before["onset_ms"].min()
    assert person["words_per_minute"] == pytest.approx(6 * 60_000 / (1300 + other_ms), rel=0.03)
    assert "A person reviewed 3, and 1 remains doubtful" in results.report.read_text("utf-8")
    assert eyespy.import_textgrids(study, tmp_path / "grids", undo=True).n_changed == 1
    pd.testing.assert_frame_equal(words(study), before)


def test_one_word_is_mended_alone_and_only_on_its_own_recording(study):
    opened, wav = Study.open(study), study / words(study)["file"].iloc[0]
    for heard, word in ((digest(wav), "five"), ("another sound", "six")):
        marked = [MarkedWord(said=word, onset_ms=910, offset_ms=1300)]
        place = {"task": "adopted", "trial": 1, "prompt": 1, "from_ms": 800, "until_ms": 1600}
        save_word_decision(opened, "p", WordDecision(**place, wav_digest=heard, words=marked))
    found = words(study)
    assert found["said"].dropna().tolist() == ["two", "five"]
    assert found["status"].tolist() == ["accepted", "reviewed", "reviewed"]


def test_an_aligners_file_is_taken_and_faulty_ones_store_nothing(study, tmp_path):
    good = aligned(tmp_path / "mfa/trial1.TextGrid", [(0, 0.2, "sil"), (0.2, 0.6, "<unk>")])
    (tmp_path / "cut").mkdir()
    (tmp_path / "cut/trial2.TextGrid").write_text(good.read_text()[:90])
    swapped = shutil.copy(tmp_path / "grids/p/trial1.TextGrid", tmp_path / "trial2.TextGrid")
    for path, fault in (
        (aligned(tmp_path / "a/trial2.TextGrid", [], end_s=3), "another recording"),
        (swapped, "another recording"),
        (aligned(tmp_path / "b/trial9.TextGrid", []), "no analysed recording"),
        (aligned(tmp_path / "c/trial2.TextGrid", [(0.2, 1, "two nine")]), "several words"),
        (aligned(tmp_path / "d/trial1.TextGrid", []), "same trial"),
        (tmp_path / "cut", "cannot be read"),
    ):
        with pytest.raises(InputError, match=fault):
            eyespy.import_textgrids(study, [good, path])
    assert not list(study.glob("review/*/*"))
    eyespy.import_textgrids(study, good)
    found = words(study).dropna(subset="onset_ms")
    assert found[["onset_ms", "status"]].to_numpy().tolist() == [[200 + WAV_START_MS, "doubtful"]]


def test_a_single_answer_comes_back_too(study, tmp_path):
    study = tmp_path / "single"
    eyespy.adopt(tmp_path / "project", study)
    path = eyespy.export(study, tmp_path / "out", "textgrid") / "p/trial1.TextGrid"
    edit(path, "answer_1", [(0.25, 0.5, "café")])
    for undo in (False, True):
        eyespy.import_textgrids(study, path.parent, undo=undo)
        first = study_tables(Study.open(study), jobs=1).table("answers").iloc[0]
        taken = first[["said", "onset_ms", "status"]].tolist()
        assert (taken == ["café", 250 + WAV_START_MS, "reviewed"]) != undo
