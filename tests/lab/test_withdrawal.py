"""What a withdrawal finds beyond the person's own folder, and what it must leave."""

import shutil

import pytest

from eyespy.common.errors import InputError
from eyespy.exchange.export.command import export
from eyespy.exchange.importing.command import import_files
from eyespy.lab.withdrawal.command import withdraw_participant
from eyespy.pipeline.heatmap.command import heatmaps
from tests.pipeline.test_analyze import rewrite_start
from tests.stimuli.studies import edited


def withdraw(root, code="P02"):
    return withdraw_participant(root, code, ask=bool)


def traces(folder, code="P02"):
    return [
        path
        for path in folder.rglob("*")
        if code in path.name
        or (
            path.suffix in (".csv", ".tsv", ".json", ".txt", ".html", "")
            and path.is_file()
            and code.encode() in path.read_bytes()
        )
    ]


def test_own_files_stay_and_those_that_name_the_person_are_told(analysed):
    results = analysed / "results"
    own = {results / "chapter 4.docx": "thesis", results / "my table.csv": "participant\nP02\n"}
    for path, text in own.items():
        path.write_text(text)
    lines = (results / "answers.csv").read_text().splitlines()
    (results / "answers.csv").write_text("".join(f"{line},coded\n" for line in lines))
    (fault,) = withdraw(analysed).faults
    assert "my table.csv" in fault and all(path.read_text() == own[path] for path in own)
    assert {path.name for path in results.glob("[!.]*")} == {*(p.name for p in own), "answers.csv"}
    others = [f"{line},coded" for line in lines if "P02" not in line]
    assert (results / "answers.csv").read_text().splitlines() == others


def test_copies_and_all_that_was_made_of_them_go_wherever_they_are(analysed, tmp_path):
    data = analysed / "data"
    for code in ("P01", "P02"):
        import_files(list(data.glob(f"{code}/verbal/*.edf")), analysed / f"import{code[-1]}")
    for out in (analysed / "maps", tmp_path / "maps"):
        heatmaps(analysed, out, images=False)
    for format in ("clips", "bids", "dataviewer"):
        export(analysed, tmp_path / format, format)
    shutil.copytree(data / "P02", data / "P02 copy")
    shutil.copyfile(data / "P02/verbal/trial-001.wav", analysed / "example.wav")
    (data / "lab2").mkdir()
    (data / "P02").rename(data / "lab2/P02")

    assert withdraw(analysed).faults == ()

    assert traces(tmp_path) == []
    assert not [
        *tmp_path.rglob("heatmaps.csv"),
        *analysed.glob("*.wav"),
        *analysed.glob("import2/*.csv"),
    ]
    assert (analysed / "import1/fixations.csv").exists() and (tmp_path / "clips/P01").exists()
    assert (tmp_path / "bids/sub-P01").exists()


def test_a_backup_goes_though_its_session_was_deleted_but_not_another_studys(lab, tmp_path):
    edited(lab.study, rig={"backup_folder": str(tmp_path / "copies")})
    for code in ("P01", "P02"):
        lab.run("viewing", code)
    (own,) = tmp_path.glob("copies/P02/*")
    other = shutil.copytree(own, own.with_name("verbal-1-2"))
    rewrite_start(other, task="verbal", seed=2, design={"stimuli": "others", "geometry": ""})
    shutil.rmtree(lab.root / "data/P02")
    (fault,) = withdraw(lab.root).faults
    assert str(other) in fault and other.exists() and not own.exists()


def test_nobody_else_is_erased_for_sharing_a_folder_or_a_code(lab, tmp_path):
    data = lab.root / "data"
    for code in ("P01", "P02"):
        lab.run("viewing", code)
    inner = shutil.copytree(lab.root, tmp_path / "copy").rename(lab.root / "pilot study")
    namesake = shutil.copytree(data / "P02/viewing", data / "lab2/P02/viewing")
    rewrite_start(namesake, seed=2)
    (data / "P01/viewing").rename(data / "P02/strayed")
    with pytest.raises(InputError, match="recorded as P01"):
        withdraw(lab.root)
    (data / "P02/strayed").rename(data / "P01/viewing")
    assert any("another person" in fault for fault in withdraw(lab.root).faults)
    assert (inner / "data/P02/viewing/journal.jsonl").exists()
    assert (namesake / "journal.jsonl").exists() and not (data / "P02").exists()
