"""Decisions, from the request to the journal and on to the next analysis."""

import shutil

import pandas as pd

import eyespy
from eyespy.pipeline.steps import study_tables
from eyespy.study import journal
from eyespy.study.folder import Study
from tests.browser.explore.conftest import Client
from tests.exchange.adopt.labs import contents

ONE = "s1/adopted/1"


def table(study, name):
    return study_tables(Study.open(study), jobs=1).table(name)


def dwell(study, participant="s1", trial=1):
    areas = table(study, "areas").query(
        "participant == @participant and trial == @trial", engine="python"
    )
    names = areas["area_text"].fillna(areas["area"])
    return {name: ms for name, ms in zip(names, areas["dwell_ms"], strict=True) if ms}


def test_the_analysis_obeys_and_counts_every_kind_and_withdraw_erases_them(known, client):
    recorded = contents(known / "data")
    client.decide("s2/adopted/2", kind="exclude", reason=" <b>sneezed</b> ")
    client.decide(ONE, kind="shift", x_px=50, y_px=0)
    start_ms = client.get("trial", id="s1/adopted/2")["fixations"][1]["start_ms"]
    client.decide("s1/adopted/2", kind="line", starts_tracker_ms=[start_ms], line=2)
    client.decide("s2/adopted/1", kind="area", name="spot", box_px=[440, 370, 460, 390])
    eyespy.analyze(known, jobs=1)

    assert dwell(known) == {"walked": 301, "on": 351}
    assert dwell(known, trial=2) == {"We": 301, "house": 351}
    assert dwell(known, "s2") == {"We": 301, "walked": 351, "spot": 301}
    results = {
        name: pd.read_csv(known / f"results/{name}.csv")
        for name in ("fixations", "left_out", "decisions")
    }
    own = results["fixations"].query("participant == 's1' and trial == 1")
    assert own[["x_px", "moved_x_px"]].to_numpy().tolist() == [[451.5, 50], [561.5, 50]]
    out = results["left_out"].query("code == 'by_eye'")
    assert dict(zip(out["what"], out["n"], strict=True)) == {"trials": 1, "fixations": 2}
    assert set(out["reason"]) == {"excluded in the explorer: <b>sneezed</b>"}
    assert sorted(results["decisions"]["kind"]) == ["area", "exclude", "line", "shift"]
    report = (known / "results/report.html").read_text()
    for words in ("1 trial was excluded by eye", "shifted by hand in 1 trial", "moved in 1 trial"):
        assert words in report
    assert "<b>sneezed" not in report
    assert "only some trials of their stimuli; 1 others" in report
    assert contents(known / "data") == recorded
    for source in (known, known / "results/fixations.csv"):
        mapped = eyespy.load_source(source, (1024, 768)).fixations
        assert mapped["x_px"].tolist()[:2] == [501.5, 611.5]

    eyespy.withdraw_participant(known, "s2", ask=bool)
    assert not any(b"sneezed" in content for content in contents(known).values())
    assert len(journal.read(known / "review/s1/trials.jsonl")) == 2


def test_the_last_shift_counts_and_undo_brings_back_the_one_before(known, client):
    client.decide(ONE, kind="shift", x_px=50, y_px=0)
    made = client.decide(ONE, kind="shift", x_px=500, y_px=0)["made"]
    assert table(known, "used")["x_px"].tolist()[:2] == [
        951.5,  # the other has left the screen
        451.5,
    ]
    before = (known / "review/s1/trials.jsonl").read_bytes()
    client.decide("", kind="undo", of=made)
    assert (known / "review/s1/trials.jsonl").read_bytes().startswith(before)
    assert [each["text"] for each in client.get("decisions")] == ["Gaze shifted by x +50, y +0 px"]
    assert dwell(known) == {"walked": 301, "on": 351}
    again = client.reply("decisions", "POST", {"change": {"kind": "undo", "of": made}})
    assert (again.status_code, "undone already" in again.text) == (400, True)


def test_an_area_moves_in_every_trial_of_its_stimulus_and_is_undone_in_all(known, client):
    box_px = [300, 360, 380, 400]
    saved = client.decide(ONE, alike=True, kind="area", area_id=1, name="We", box_px=box_px)
    other = client.get("trial", id="s2/adopted/1")
    assert (other["areas"][0]["left_px"], len(other["decisions"])) == (300, 1)
    assert dwell(known, "s2") == {"walked": 351}
    assert dwell(known, "s2", trial=2) == {"We": 301, "walked": 351}
    client.decide("", kind="undo", of=saved["made"])
    assert client.get("trial", id="s2/adopted/1")["areas"][0]["left_px"] == 400
    assert dwell(known, "s2") == {"We": 301, "walked": 351}


def test_a_stimulus_keeps_its_area_for_later_sessions_and_after_a_withdrawal(known, tmp_path):
    shutil.move(known / "data/s2", tmp_path / "s2")
    client = Client(known)
    client.decide(ONE, alike=True, kind="area", name="spot", box_px=[440, 370, 460, 390])
    assert client.get("map", where="area=spot")["measures"]["n_fixations"] == 1
    shutil.move(tmp_path / "s2", known / "data/s2")
    eyespy.withdraw_participant(known, "s1", ask=bool)
    tables = study_tables(Study.open(known), jobs=1)
    assert tables.table("fixations")["area"].eq("spot").tolist() == [True, False, False, False]
    assert tables.edits[["participant", "trial"]].to_numpy().tolist() == [["s2", 1]]
    assert dwell(known, "s2")["spot"] == 301


def test_a_decision_plans_its_own_session_alone_and_caches_what_the_analysis_needs(
    known, client, monkeypatch
):
    client.get("study")
    with monkeypatch.context() as patch:
        patch.delattr("eyespy.browser.explore.explorer.study_tables")
        client.decide(ONE, kind="shift", x_px=50, y_px=0)
        client.get("study")
        assert client.get("map", where="participant=s1")["fixations"]["x_px"][:2] == [501, 611]
    monkeypatch.delattr("eyespy.pipeline.cache.Step.save")
    assert dwell(known) == {"walked": 301, "on": 351}


def test_an_area_drawn_over_a_text_changes_no_measure_of_its_words(known, client):
    before = table(known, "areas")
    client.decide(ONE, kind="area", name="start", box_px=[0, 0, 500, 700])
    after = table(known, "areas")
    pd.testing.assert_frame_equal(after[after["area"] != "start"].reset_index(drop=True), before)
    assert dwell(known)["start"] == 301


def test_a_conflicted_copy_counts_but_not_a_decision_on_an_earlier_session(known, client):
    client.decide(ONE, kind="exclude", reason="slept")
    path = known / "review/s1/trials.jsonl"
    shutil.copy(path, known / "review/s2.jsonl")
    path.rename(path.with_name("trials (conflicted copy).jsonl"))
    (known / "review/s2").mkdir()
    (known / "review/s2.jsonl").rename(known / "review/s2/trials.jsonl")
    tables = study_tables(Study.open(known), jobs=1)
    assert tables.table("trials")["excluded"].notna().tolist() == [True, False, False, False]
    assert [steps.n_stale_edits for steps in tables.sessions] == [0, 1]


def test_a_bad_decision_is_refused_and_nothing_is_saved(known, client):
    refused = [
        (ONE, {"kind": "exclude", "reason": "  "}, "Check the reason"),
        (ONE, {"kind": "shift", "x_px": 1e9, "y_px": 0}, "Check the x_px"),
        (ONE, {"kind": "area", "name": "a", "box_px": [5, 5, 5, 9]}, "a width and a height"),
        (ONE, {"kind": "area", "name": "a", "area_id": 9, "box_px": [0, 0, 9, 9]}, "no longer"),
        (ONE, {"kind": "area", "name": "We", "box_px": [0, 0, 9, 9]}, "already has an area"),
        (ONE, {"kind": "area", "name": "We", "area_id": 1, "box_px": [400, 0, 480, 40]}, "lose"),
        (ONE, {"kind": "line", "starts_tracker_ms": [1], "line": 3}, "the text has 2"),
        (ONE, {"kind": "line", "starts_tracker_ms": [1], "line": 2}, "no longer"),
        ("s1/adopted/9", {"kind": "exclude", "reason": "x"}, "no trial s1/adopted/9"),
    ]
    for trial, change, words in refused:
        reply = client.reply("decisions", "POST", {"trial": trial, "change": change})
        assert (reply.status_code, words in reply.text) == (400, True), (change, reply.text)
    assert not list(known.glob("review/**/*.jsonl"))


def test_an_area_is_not_undone_under_a_later_move_that_would_lapse(known, client):
    move = {"alike": True, "kind": "area", "area_id": 1, "name": "We"}
    first = client.decide(ONE, box_px=[300, 360, 380, 400], **move)["made"]
    second = client.decide(ONE, box_px=[300, 360, 470, 400], **move)["made"]
    client.decide("s1/adopted/2", box_px=[300, 360, 470, 400], **move)  # another stimulus
    reply = client.reply("decisions", "POST", {"change": {"kind": "undo", "of": first}})
    assert (reply.status_code, "Undo that one first" in reply.text) == (400, True)
    for made in (second, first):
        client.decide("", kind="undo", of=made)
    assert len(client.get("decisions")) == 1


def test_an_area_that_one_trial_has_to_itself_is_not_moved_in_the_name_of_all(known, client):
    move = {"kind": "area", "area_id": 1, "name": "We", "box_px": [300, 360, 380, 400]}
    client.decide(ONE, **move)
    reply = client.reply("decisions", "POST", {"trial": ONE, "alike": True, "change": move})
    assert (reply.status_code, "in this trial alone" in reply.text) == (400, True)
    assert not (known / "review/areas.jsonl").exists()
