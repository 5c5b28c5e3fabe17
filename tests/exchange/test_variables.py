"""Trial variables as other labs' programs really send them."""

import pandas as pd

import eyespy
from eyespy.exchange.importing.command import import_files
from tests.exchange.adopt.labs import picture, put, recording


def lab(folder, *people):
    """Each person is given as the messages of every trial."""
    for n, texts in enumerate(people):
        messages = [(100, text) for text in texts]
        put(folder / f"p{n}.edf", recording(n, lambda trial, sent=messages: sent))
    return folder


def test_a_name_in_another_case_is_one_variable_and_undefined_is_missing(tmp_path):
    source = lab(
        tmp_path / "exp",
        ["!V TRIAL_VAR Side left", "!V TRIAL_VAR rt .", "!V TRIAL_VAR x1 a", "!V TRIAL_VAR X1 b"],
        ["!V TRIAL_VAR side right", "!V TRIAL_VAR rt UNDEFINED"],
    )
    eyespy.adopt(source, tmp_path / "study")
    adopted = eyespy.analyze(tmp_path / "study", jobs=1).table("fixations")
    for table in (
        adopted,
        import_files(source, tmp_path / "out").tables["fixations"].dropna(subset="trial"),
    ):
        assert set(table["Side"]) == {"left", "right"} and "side" not in table
        assert {"x1", "X1"} <= set(table)
    assert adopted["rt"].isna().all()
    reports = eyespy.export(tmp_path / "study", tmp_path / "reports", "dataviewer")
    assert set(pd.read_table(reports / "fixation_report.txt")["Side"]) == {"left", "right"}


def test_an_import_names_shifted_data_and_keeps_an_empty_value_in_its_place(tmp_path):
    labels = "TRIAL_VAR_LABELS a b c"
    source = lab(
        tmp_path / "exp",
        [labels, "!V TRIAL_VAR_DATA hot dog 2 3"],
        [labels, "!V TRIAL_VAR_DATA 1  3"],
    )
    imported = import_files(source, tmp_path / "out")
    assert "hot dog" in " ".join(imported.notes["p0.edf"])
    assert imported.tables["trials"].fillna({"b": "-"}).iloc[-1][["a", "b", "c"]].tolist() == [
        "1",
        "-",
        "3",
    ]


def test_the_variable_that_names_the_pictures_is_told_once_and_is_no_warning(tmp_path):
    source = lab(tmp_path / "exp", ["!V TRIAL_VAR pic cat"])
    picture(source / "pics/cat.png", 10)
    assert "pic names the pictures" in str(eyespy.adopt(source, tmp_path / "study", images="pics"))
    assert "names the" not in " ".join(eyespy.analyze(tmp_path / "study", jobs=1).warnings)
