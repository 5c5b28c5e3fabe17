"""The safeguards before a session, and the balance of conditions."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyespy.common.errors import DeviceError, InputError
from eyespy.lab import live
from eyespy.lab.roster import rate_session
from eyespy.sessions.roll import call_roll
from eyespy.study.judgements import read_rating
from eyespy.study.keys import SessionKey
from eyespy.study.settings.study import Settings
from eyespy.tasks.admission import Waivers, exclusive
from eyespy.tasks.assignment import Assignment, assign
from tests.stimuli.studies import edited
from tests.tasks.virtual import at_trial, interrupt


def weighted(weights, assignment="between"):
    conditions = [{"name": f"c{i}", "weight": weight} for i, weight in enumerate(weights)]
    return Settings.model_validate(
        {"conditions": conditions, "procedure": {"assignment": assignment}}
    )


@given(st.lists(st.integers(1, 5), min_size=1, max_size=7), st.integers(1, 3), st.integers(0, 99))
def test_each_full_round_of_participants_matches_the_weights(weights, rounds, seed):
    settings, rng, taken = weighted(weights), np.random.default_rng(seed), []
    for _ in range(rounds * sum(weights)):
        taken.append(assign(settings, taken, rng))
    counts = Counter(assignment.condition for assignment in taken)
    assert counts == {f"c{i}": rounds * weight for i, weight in enumerate(weights)}


@given(st.lists(st.integers(1, 3), min_size=1, max_size=7), st.integers(1, 80))
def test_within_participants_each_stimulus_meets_each_condition_by_weight(weights, n_stimuli):
    settings = weighted(weights, "within")
    rows = [Assignment(rotation=n).conditions(settings, n_stimuli) for n in range(sum(weights))]
    for column in zip(*rows, strict=True):
        assert Counter(column) == {f"c{i}": weight for i, weight in enumerate(weights)}


def test_a_person_keeps_one_condition(lab):
    lab.run("viewing", "P01", condition="b")
    lab.run("viewing", "P02", condition="B")
    assert lab.run("verbal", "P01").condition == "B"


def test_an_exclusion_holds_however_its_accent_was_typed(lab):
    lab.run("viewing", "Zo\u00e9")
    study = edited(lab.study, {"exclude": {"participants": ["ZOE\u0301"]}})
    assert call_roll(study).left_out["code"].tolist() == ["listed"]


def test_conditions_can_vary_within_a_participant(lab):
    edited(lab.study, {"procedure": {"assignment": "within"}})
    seen = []
    for code in ("P01", "P02"):
        assert lab.run("viewing", code).condition is None
        seen.append({(t.stimulus, t.condition) for t in lab.session("viewing", code).trials})
    assert len(seen[0] | seen[1]) == 6
    assert {condition for _, condition in seen[0]} == {"A", "B"}


def test_a_session_is_never_overwritten(lab):
    lab.run("viewing", "P01")
    lab.run("viewing", "P02", watch=at_trial(1, interrupt))
    (lab.root / "data/P03/viewing").mkdir(parents=True)
    (lab.root / "data/P03/viewing/OLD.edf").write_text("someone's")
    before = {path: path.read_bytes() for path in lab.root.glob("data/*/*/*.*")}

    for code, message in (
        ("P01", "never overwritten"),
        ("p01", "only in letter case"),
        ("P02", "Add --resume"),
        ("P03", "no readable journal"),
        ("../P01", "cannot be a participant's code"),
    ):
        with pytest.raises(InputError, match=message):
            lab.run("viewing", code)
    assert lab.run("viewing", "P01", resume=True).finished
    assert before == {path: path.read_bytes() for path in lab.root.glob("data/*/*/*.*")}


def test_rehearsals_make_way_for_a_real_session_and_never_join_it(lab):
    lab.run("viewing", dummy=True)
    lab.run("manual", dummy=True)
    rate_session(lab.root, "viewing", "P01", "poor")

    summary = lab.run("viewing")

    assert [folder.name for folder in lab.study.session_folders()] == ["viewing"]
    assert summary.kind == "real" and (summary.set_aside / "data/manual/journal.jsonl").is_file()
    assert read_rating(lab.study, SessionKey("P01", "viewing")) is None
    with pytest.raises(InputError, match="has real sessions"):
        lab.run("manual", dummy=True)


def test_a_session_that_cannot_be_read_is_never_set_aside_with_the_rehearsals(lab):
    lab.run("viewing", dummy=True)
    (real := lab.root / "data/P01/verbal").mkdir()
    (real / "journal.jsonl").write_text("damaged\n")

    with pytest.raises(InputError, match="may be no rehearsal"):
        lab.run("viewing")
    assert real.is_dir()


def test_a_real_session_needs_a_filled_rig_and_never_falls_back_on_the_dummy(lab, monkeypatch):
    def absent():
        raise DeviceError("no pylink")

    monkeypatch.setattr("eyespy.devices.makes.load_pylink", absent)
    with pytest.raises(DeviceError, match="no pylink"):
        live.run_session(lab.root, "viewing", "P01", pilot=True)
    edited(lab.study, rig={"tracker": {"address": ""}})
    for task in ("verbal", "manual"):
        with pytest.raises(InputError, match="no tracker address"):
            lab.run(task)
    assert not list(lab.root.glob("data/*/*"))


def test_the_first_real_session_confirms_enlarged_stimuli_and_freezes_the_design(lab):
    lab.run("viewing", "pilot", pilot=True, waivers=Waivers())
    edited(lab.study, {"viewing": {"duration_ms": 600}})
    for ask in (None, lambda question: False):
        with pytest.raises(InputError, match="--accept-enlarged"):
            lab.run("viewing", waivers=Waivers(), ask=ask)
    lab.run("viewing", waivers=Waivers(), ask=lambda question: "3 of 3" in question)

    weights = [{"name": "A", "ink_grey": 0, "weight": 3}, {"name": "B", "ink_grey": 210}]
    edited(lab.study, {"title": "New", "conditions": weights, "texts": {"closing": "Bye"}})
    lab.run("viewing", "P02", waivers=Waivers())

    edited(lab.study, {"viewing": {"duration_ms": 700}})
    with pytest.raises(InputError, match=r"its timing changed.*--new-design"):
        lab.run("viewing", "P03")
    lab.run("viewing", "P03", waivers=Waivers(new_design=True))
    first, third = (lab.session("viewing", code).start for code in ("P01", "P03"))
    assert [key for key in first.design if first.design[key] != third.design[key]] == ["timing"]
    assert third.overrides == ("new_design",)


def test_a_real_manual_session_waits_for_the_verbal_one(lab):
    with pytest.raises(InputError, match="--before-verbal"):
        lab.run("manual")
    lab.run("verbal")
    assert lab.run("manual").finished
    assert lab.run("manual", "P02", waivers=Waivers(before_verbal=True)).finished


def test_mistyped_names_get_hints(lab):
    with pytest.raises(InputError, match="Did you mean 'verbal'"):
        lab.run("verbl")
    with pytest.raises(InputError, match="Choose from: A, B"):
        lab.run(condition="faint")


def test_stale_stimuli_are_refused(lab):
    edited(lab.study, {"stimuli": {"size_deg": 10}})
    with pytest.raises(InputError, match="stimuli build"):
        lab.run()


def test_two_runs_cannot_share_a_study(lab):
    with exclusive(lab.study), pytest.raises(InputError, match="another eyespy"):
        lab.run()
