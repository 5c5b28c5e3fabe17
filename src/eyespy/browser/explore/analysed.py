"""A study at one moment. A decision makes a new one."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, lru_cache

from eyespy.browser.explore.listing import Listing
from eyespy.browser.explore.maps import Maps
from eyespy.browser.explore.replay import Replays
from eyespy.pipeline.session_steps import SessionSteps, plan_steps, update
from eyespy.pipeline.steps import StudyTables, analysis_lock
from eyespy.study.keys import SessionKey


class Analysed:
    def __init__(self, tables: StudyTables) -> None:
        self.tables, self.listing = tables, Listing(tables)
        self.sessions = sessions = {steps.header.key: steps for steps in tables.sessions}
        self.replays = lru_cache(maxsize=4)(lambda key: Replays(sessions[key]))

    @cached_property
    def maps(self) -> Maps:
        return Maps(self.tables)

    def find(self, trial_id: str) -> tuple[Replays, int, int]:
        """Return a trial's session, its number, and its row in the listing."""
        key, trial, row = self.listing.find(trial_id)
        return self.replays(key), trial, row

    def updated(self, keys: Collection[SessionKey]) -> "Analysed | None":
        """Return the study with one session measured again, or None if that will not do."""
        if len(keys) > 1 or not (steps := _redone(self.sessions[next(iter(keys))])):
            return None
        sessions = self.sessions | {steps.header.key: steps}
        return Analysed(replace(self.tables, sessions=list(sessions.values())))


def _redone(old: SessionSteps) -> SessionSteps | None:
    """Planning one session alone takes what it owes to the others as it was."""
    if old.copies or len(old.homes) > 1 or not old.folder.exists():
        return None
    with analysis_lock(old.study):
        (steps,) = plan_steps(old.study, {old.folder: old.header})
        steps = update(replace(steps, expects=old.expects))
    return None if steps.failure else steps
