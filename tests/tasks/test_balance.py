"""Only the sessions that will be analysed count towards the balance of conditions."""

import pytest

from eyespy.lab.roster import rate_session
from eyespy.tasks.admission import Waivers
from tests.stimuli.studies import edited
from tests.tasks.virtual import at_trial, interrupt


@pytest.mark.parametrize("flaw", [None, "fair", "poor", "unfinished", "pilot", "listed", "design"])
def test_an_unusable_session_leaves_its_place_open(lab, flaw):
    # With twice A's weight, B is owed the first place and A the second.
    # Neither is a tie, so no lot can hide a session that was wrongly counted.
    conditions = [{"name": "A", "ink_grey": 0}, {"name": "B", "ink_grey": 210, "weight": 2}]
    edited(lab.study, {"conditions": conditions})
    duration_ms = lab.study.settings.viewing.duration_ms
    watch = at_trial(1, interrupt) if flaw == "unfinished" else None
    lab.run("viewing", "P01", condition="B", watch=watch, pilot=flaw == "pilot")
    if flaw in ("fair", "poor"):
        rate_session(lab.root, "viewing", "P01", flaw)
    if flaw == "listed":
        edited(lab.study, {"exclude": {"participants": ["P01"]}})
    if flaw == "design":
        edited(lab.study, {"viewing": {"duration_ms": duration_ms + 100}})

    waivers = Waivers(accept_enlarged=True, new_design=flaw == "design")
    assert lab.run("viewing", "P02", waivers=waivers).condition == ("B" if flaw else "A")
