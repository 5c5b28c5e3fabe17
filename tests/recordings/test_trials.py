import pytest

from eyespy.common.errors import InputError
from eyespy.recordings.edf import writer as edf_writer
from eyespy.recordings.fixation_table import read_fixations
from eyespy.recordings.trials import find_trials
from tests.recordings import made


def trials_of(folder, texts, *markers):
    lines = "".join(f"MSG {10 * n} {text}\n" for n, text in enumerate(texts, 1))
    return find_trials(made.read(folder, lines), *markers)


def test_trialid_gives_trials_with_their_stimulus_and_variables(tmp_path):
    trials = find_trials(made.read(tmp_path, made.session(edf_writer)))

    assert trials.iloc[1].tolist() == [2, "t2", 109_980, 110_407, "images/pic 2.png", "0", "002"]


def test_variables_go_to_their_own_trial_whenever_they_are_sent(tmp_path):
    texts = [
        text
        for n in (1, 2)
        for text in (f"!V TRIAL_VAR ahead {n}", f"GO {n}", "GONE", f"!V TRIAL_VAR Trial {n} b")
    ]

    trials = trials_of(tmp_path, texts, "GO", "GONE")

    assert trials[["start_ms", "end_ms"]].to_numpy().tolist() == [[20, 30], [60, 70]]
    assert trials[["ahead", "var_Trial"]].to_numpy().tolist() == [["1", "1 b"], ["2", "2 b"]]


def test_a_fixation_cross_is_not_the_stimulus(tmp_path):
    texts = [
        text
        for name in "ab"
        for text in (
            "TRIALID",
            "!V IMGLOAD FILL cross.png",
            rf"!V IMGLOAD TOP_LEFT x\{name}.png 0 0",
        )
    ]

    assert trials_of(tmp_path, texts)["stimulus"].tolist() == ["x/a.png", "x/b.png"]


def test_labels_and_data_messages_give_variables(tmp_path):
    texts = ["TRIAL_VAR_LABELS side word", "TRIALID 1", "!V TRIAL_VAR_DATA left cat"]

    assert trials_of(tmp_path, texts).iloc[0].tolist()[-2:] == ["left", "cat"]


def test_a_misspelt_marker_gets_a_hint(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'SYNCTIME'"):
        trials_of(tmp_path, ["SYNCTIME 1"], "SYNCTME")


def table(folder, text):
    (path := folder / "table.xls").write_text(text)
    return read_fixations(path).fixations


def test_a_data_viewer_report_gets_our_names_and_its_trials(tmp_path):
    names = ["RECORDING_SESSION_LABEL", *(f"CURRENT_FIX_{n}" for n in ("START", "END", "X", "Y"))]
    rows = [
        "007\t10\t200\t1,5\t2",
        "007\t230\t400\t.\t.",
        "007\t8\t100\t5\t6",
        "NA\t500\t600\t7\t8",
    ]

    fixations = table(tmp_path, "\n".join(["\t".join(names), *rows]))

    assert fixations["participant"].tolist() == ["007", "007", "007", "NA"]
    assert fixations["trial"].tolist() == [1, 1, 2, 1]
    assert fixations.iloc[0][["trial_ms", "duration_ms", "x_px"]].tolist() == [10, 190, 1.5]


def test_a_reports_variables_never_replace_its_own_columns(tmp_path):
    own = "TRIAL_INDEX,EYE_USED,CURRENT_FIX_X,CURRENT_FIX_Y,CURRENT_FIX_DURATION"
    variables = ["trial", "x", "y", "duration", "Trial_Index_"]
    rows = [f"{row}{',1' * len(variables)}" for row in ("1,Right.,5,6,200", "2,.,7,8,300")]

    fixations = table(tmp_path, "\n".join([",".join([own, *variables]), *rows]))

    numbers = fixations[["trial", "x_px", "y_px", "duration_ms"]].to_numpy().tolist()
    assert numbers == [[1, 5, 6, 200], [2, 7, 8, 300]]
    assert fixations["eye"].fillna("").tolist() == ["right", ""]
    assert fixations[["var_trial", "duration"]].iloc[1].tolist() == ["1", "1"]


def test_a_plain_table_is_sorted_within_each_scanpath(tmp_path):
    fixations = table(tmp_path, "trial,start_ms,X,Y,eye\nb,9,2,0,R\nb,5,1,0,R\na,1,3,0,Left\n")

    assert fixations[["trial", "trial_id", "x_px", "eye"]].to_numpy().tolist() == [
        [1, "b", 1, "right"],
        [1, "b", 2, "right"],
        [2, "a", 3, "left"],
    ]


def test_a_table_of_bare_numbers_is_not_taken_for_samples(tmp_path):
    assert table(tmp_path, "n\tx\ty\tduration\n1\t2.0\t3.0\t4.0\n")["duration_ms"].tolist() == [4]


def test_a_negative_duration_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 3"):
        table(tmp_path, "x,y,duration\n1,2,3\n1,2,-3\n")
