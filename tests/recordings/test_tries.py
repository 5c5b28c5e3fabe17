"""Which starts are trials, and which trial a variable belongs to."""

import numpy as np
import pytest

from eyespy.recordings.trials import find_trials, split_trials
from tests.recordings import made


def read(folder, script):
    return made.read(folder, made.scripted(script))


def values(folder, script, *markers):
    return find_trials(read(folder, script), *markers)["v"].fillna("-").tolist()


def test_a_trialid_with_no_recording_is_no_trial_and_keeps_its_variables_to_itself(tmp_path):
    script = (
        "TRIALID a; [; ]; TRIAL_RESULT 0; TRIALID b; !V TRIAL_VAR v b; TRIAL_RESULT 1;"
        "TRIALID c; [; ]; TRIAL_RESULT 0; TRIALID d; !V TRIAL_VAR v d"
    )

    trials = split_trials(read(tmp_path, script))

    assert trials.table[["trial", "trial_id"]].to_numpy().tolist() == [[1, "a"], [2, "c"]]
    assert (trials.n_never_recorded, trials.n_started_anew) == (2, 0)
    assert values(tmp_path, script) == ["-", "-"]


def test_a_trialid_sent_again_before_its_result_starts_the_trial_anew(tmp_path):
    script = (
        "TRIALID 1; [; !V TRIAL_VAR v first; ]; TRIALID 1; [; ]; TRIAL_RESULT 0;"
        "TRIALID 1; [; ]; !V TRIAL_VAR v again; TRIAL_RESULT 0"
    )

    trials = split_trials(read(tmp_path, script))

    assert trials.table[["start_ms", "end_ms"]].to_numpy().tolist() == [[500, 800], [900, 1300]]
    assert (trials.n_never_recorded, trials.n_started_anew) == (0, 1)
    assert values(tmp_path, script) == ["-", "again"]


@pytest.mark.parametrize(
    ("ids", "kept"), [("123", "123"), ("1223", "123"), ("AAA", "AAA"), ("ABBA", "ABBA")]
)
def test_where_no_trial_ends_only_ids_that_name_trials_start_anew(tmp_path, ids, kept):
    recording = read(tmp_path, ";".join(f"TRIALID {name}; [; ]" for name in ids))

    assert "".join(find_trials(recording)["trial_id"]) == kept


def test_a_named_start_may_come_twice_before_a_result(tmp_path):
    recording = read(tmp_path, "TRIALID 1; [; PAGE; PAGE; ]; TRIAL_RESULT 0")

    assert find_trials(recording, "PAGE")["end_ms"].tolist() == [400, 600]


def test_opensesame_needs_no_options(tmp_path):
    script = (
        "[; start_trial 7; var v a b; ]; stop_trial; [; start_trial; var w 1; end_trial; ];"
        "start_trials_done"
    )

    trials = find_trials(read(tmp_path, script)).fillna("-")

    assert trials[["trial_id", "start_ms", "end_ms", "v"]].to_numpy().tolist() == [
        ["7", 200, 500, "a b"],
        ["-", 700, 900, "-"],
    ]


# < and > are TRIALID and TRIAL_RESULT, and a letter is a value of the variable.
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("<[]a> <[]> <[]c>", "a-c"),
        ("x <[]a> <[]b> <[]>", "ab-"),
        ("x <[]> <[]b> <[]>", "-b-"),
        ("x <[a]> x <[b]> x <[c]> x", "abc"),
        ("a <[]> <[]> c <[]>", "a-c"),
        ("<[]> a <[]> <[]> c", "a-c"),
        ("a <[]> b <> c <[]>", "ac"),
        ("a <[]> b =[] =[]>", "ab"),
        ("<[]a <[] <[]c", "a-c"),
        ("a <[] b <[] c <[]", "abc"),
        ("x <[a] <[b] <[]", "ab-"),
        ("[]a [] []c", "a-c"),
        ("a [] b []", "ab"),
        ("x <[]> a", "a"),
        ("<[]> ... b <[]> ... c <[]>", "-bc"),
        ("<[]> a ... <[]> b ... <[]>", "ab-"),
    ],
)
def test_a_trial_never_takes_its_neighbours_variable(tmp_path, script, expected):
    signs = {"=": "TRIALID same", ">": "TRIAL_RESULT 0", "[": "[", "]": "]", ".": "pause"}
    steps = [
        f"TRIALID {at}" if sign == "<" else signs.get(sign, f"!V TRIAL_VAR v {sign}")
        for at, sign in enumerate(script.replace(" ", ""))
    ]

    assert "".join(values(tmp_path, ";".join(steps))) == expected


def test_a_guessed_owner_is_reported(tmp_path):
    script = "TRIALID 1; [; var w 1; ]; TRIAL_RESULT; var v a; TRIALID 2; [; ]; TRIAL_RESULT"

    (doubt,) = split_trials(read(tmp_path, script)).notes
    assert doubt.endswith("nearer one: v.")


@pytest.mark.parametrize("seed", range(5))
def test_variables_stay_with_their_trials_through_any_mishaps(tmp_path, seed):
    rng, steps, expected = np.random.default_rng(seed), ["var v default"], []
    for number in range(30):
        retried, recorded, has_value = rng.random(3) < (0.2, 0.8, 0.7)
        steps += [f"TRIALID {number}; [; var v spoilt; ]"] * int(retried)
        steps += [f"TRIALID {number}", *["[; ]"] * int(recorded)]
        steps += [*[f"var v {number}"] * int(has_value), "TRIAL_RESULT 0"]
        expected += [str(number) if has_value else "-"] * int(recorded)

    assert values(tmp_path, ";".join(steps)) == expected


def test_an_offset_moves_no_message_to_another_trial(tmp_path):
    script = "TRIALID 1; [; ]; TRIAL_RESULT; TRIALID 2; 350 !V TRIAL_VAR v b; [; ]; TRIAL_RESULT"

    assert values(tmp_path, script) == ["-", "b"]
    same_ms = "MSG 10 TRIALID 1\nMSG 50 TRIALID 2\nMSG 50 9 !V TRIAL_VAR v b\n"
    assert find_trials(made.read(tmp_path, same_ms))["v"].fillna("-").tolist() == ["-", "b"]


def test_labelled_data_may_be_quoted_or_tabbed(tmp_path):
    data = ['1 "ice cream" x', "2\t\ty", "3\thot dog\tz"]
    script = "TRIAL_VAR_LABELS n v w;" + ";".join(f"[; ]; !V TRIAL_VAR_DATA {d}" for d in data)

    assert values(tmp_path, script) == ["ice cream", "-", "hot dog"]


def test_a_value_with_a_bare_space_shifts_no_column(tmp_path):
    data = ["list 2 512", "dog 400"]
    script = "TRIAL_VAR_LABELS n v;" + ";".join(f"[; ]; !V TRIAL_VAR_DATA {d}" for d in data)

    assert values(tmp_path, script) == ["-", "400"]
    assert "list 2 512" in split_trials(read(tmp_path, script)).notes[0]


def test_a_renamed_variable_takes_no_others_name(tmp_path):
    trials = find_trials(read(tmp_path, "TRIALID; [; var trial a; var var_trial b; ]"))

    assert trials[["var_var_trial", "var_trial"]].iloc[0].tolist() == ["a", "b"]
