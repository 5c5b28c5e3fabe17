import re

import pandas as pd
import pytest

from eyespy.cli.app import main
from eyespy.common.errors import InputError
from eyespy.exchange.importing.command import import_files
from eyespy.pipeline.source import load_source
from eyespy.recordings.asc import writer as asc_writer
from eyespy.recordings.edf import writer as edf_writer
from tests.recordings import made


@pytest.fixture
def edf(tmp_path):
    (path := tmp_path / "007 é.edf").write_bytes(made.session(edf_writer))
    return path


def test_a_recording_becomes_tables_that_the_other_commands_read(edf, tmp_path):
    main(["import", str(edf), "--out", str(out := tmp_path / "out")])

    fixations = pd.read_csv(out / "fixations.csv")
    assert fixations.iloc[0].tolist()[:12] == [
        *("007 é", "007 é.edf", 1, "images/pic 1.png", "left"),
        *(105_004, 105_188, 186, 24, 500.5, 400.5, 1001),
    ]
    assert pd.read_parquet(out / "samples" / "007 é.edf.parquet").shape == (400, 7)
    assert pd.read_csv(out / "quality.csv")["data_loss"].tolist() == pytest.approx([0.05] * 6)
    assert pd.read_csv(out / "messages.csv")["trial"].isna().sum() == 1
    source = load_source(out / "fixations.csv")
    assert (len(source.fixations), source.screen_px) == (4, (1024, 768))


def test_a_bad_file_does_not_stop_the_others(edf, tmp_path, capsys):
    (bad := tmp_path / "bad.edf").write_bytes(bytes(range(256)) * 9)
    (cut := tmp_path / "cut.edf").write_bytes(made.session(edf_writer, n=300)[:3000])

    with pytest.raises(SystemExit, match=r"bad\.edf"):
        main(["import", str(bad), str(cut), str(edf), "--out", str(tmp_path / "out")])

    assert pd.read_csv(tmp_path / "out/recordings.csv")["damage"].notna().tolist() == [True, False]
    assert "cut.edf: warning" in capsys.readouterr().err


def test_files_of_one_name_in_a_folder_tree_stay_apart(tmp_path):
    for person, n in (("P1", 200), ("P2", 300)):
        (folder := tmp_path / "lab" / person).mkdir(parents=True)
        (folder / "gaze.EDF").write_bytes(made.session(edf_writer, n=n))

    tables = import_files(tmp_path / "lab", tmp_path / "out").tables

    assert tables["fixations"]["participant"].unique().tolist() == ["P1_gaze", "P2_gaze"]


def test_a_folder_with_no_recordings_is_named(tmp_path):
    assert "no .edf or .asc" in import_files(tmp_path, tmp_path / "out").failed[tmp_path]


def test_detect_gives_fixations_to_samples_alone(tmp_path):
    path = tmp_path / "samples.asc"
    path.write_bytes(b"".join(re.findall(rb"(?m)^\d.*\n", made.session(asc_writer))))

    plain, unscaled = (import_files(path, tmp_path / "out", detect=b) for b in (False, True))
    detected = import_files(path, tmp_path / "out", detect=True, px_per_deg=40)

    assert "--px-per-deg" in unscaled.failed[path]
    assert "--detect" in plain.notes["samples.asc"][0]
    assert detected.tables["trials"]["n_fixations"].tolist() == [4, 4]


def test_a_table_comes_in_beside_a_recording(edf, tmp_path):
    (path := tmp_path / "t.csv").write_text("trial;x;y;word\n1;1,5;2;=a\n1;3;4;=a\n2;5;6;b\n")

    trials = import_files([edf, path], tmp_path / "out").tables["trials"]

    assert trials[["word", "n_fixations"]][2:].to_numpy().tolist() == [["=a", 2], ["b", 1]]
    assert "'=a" in (tmp_path / "out/trials.csv").read_text(encoding="utf-8")


def test_tables_that_no_import_wrote_are_never_replaced(edf, tmp_path):
    (tmp_path / "trials.csv").write_text("mine")

    with pytest.raises(InputError, match="overwrite"):
        import_files(edf, tmp_path)

    assert (tmp_path / "trials.csv").read_text() == "mine"
