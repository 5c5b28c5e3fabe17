"""A study as the explorer holds it, and the decisions that change it."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from eyespy.browser.explore.cells import Json, records
from eyespy.browser.explore.listing import Listing, trial_ids
from eyespy.browser.explore.maps import Maps
from eyespy.browser.explore.replay import Replays
from eyespy.common.errors import InputError
from eyespy.gaze.maps import Indices
from eyespy.pipeline.steps import study_tables
from eyespy.study.folder import Study
from eyespy.study.judgements import now
from eyespy.study.keys import SessionKey
from eyespy.study.trial_edits import AreaBox, Change, MendedLine, Undo, save_trial_edit

_MOST_LINKED = 5


class Proposal(BaseModel):
    """A decision as the page sends it."""

    change: Change
    trial: str = ""
    """The trial's id. An undo needs none."""
    alike: bool = False
    """An area's edit also goes to every other trial that showed the same."""


class Analysed:
    """The study at one moment. A decision makes a new one."""

    def __init__(self, root: Path | str) -> None:
        self.tables = study_tables(Study.open(root))
        self.listing = Listing(self.tables)
        sessions = {steps.header.key: steps for steps in self.tables.sessions}
        self.replays = lru_cache(maxsize=8)(lambda key: Replays(sessions[key]))

    @cached_property
    def maps(self) -> Maps:
        return Maps(self.tables)

    def find(self, trial_id: str) -> tuple[Replays, int, int]:
        """Return a trial's session, its number, and its row in the listing."""
        row = self.listing.row_of(trial_id)
        *key, trial = (self.listing.table[n].iloc[row] for n in (*SessionKey._fields, "trial"))
        return self.replays(SessionKey(*key)), int(trial), row


class Explorer:
    """One thread uses it at a time."""

    def __init__(self, study: Path | str) -> None:
        self._root = study
        self._analysed: Analysed | None = Analysed(study)

    @property
    def now(self) -> Analysed:
        self._analysed = self._analysed or Analysed(self._root)
        return self._analysed

    def forget(self) -> None:
        """Have the study brought up to date when it is next asked for."""
        self._analysed = None

    def overview(self) -> Json:
        tables, listing = self.now.tables, self.now.listing
        return {
            "title": tables.study.settings.title or tables.study.root.name,
            "banner": tables.roll.banner,
            "warnings": tables.warnings,
            "grey": tables.settings.stimuli.background_grey,
            "columns": listing.columns,
            "menus": listing.menus,
        }

    def rows(
        self, where: Sequence[str], sort: str, near: Sequence[str], at: Sequence[float]
    ) -> Indices:
        """Return rows of the listing; with ``at``, those behind that place of the map ``near``."""
        among = self.now.maps.trials_at(near, *at) if at else None
        return self.now.listing.rows(where, sort, among)

    def trial(self, trial_id: str, rows: Indices) -> Json:
        replays, number, row = self.now.find(trial_id)
        listing, edits = self.now.listing, self.now.tables.edits
        own = edits.merge(listing.table.iloc[[row]][[*SessionKey._fields, "trial"]])
        return replays.describe(number) | {
            "id": trial_id,
            "facts": records(listing.table.iloc[[row]].dropna(axis=1))[0],
            "n_alike": len(listing.alike(row)),
            "decisions": self.decisions(own["made"]),
            **listing.around(row, rows),
        }

    def decisions(self, made: pd.Series | None = None) -> list[Json]:
        """Return the standing decisions, the latest first."""
        edits = self.now.tables.edits
        edits = edits if made is None else edits[edits["made"].isin(made)]
        return [
            {"made": when, "text": own["decision"].iloc[0], "n": len(own)}
            | {"ids": trial_ids(own[:_MOST_LINKED])}
            for when, own in edits.groupby("made")
        ][::-1]

    def decide(self, proposal: Proposal) -> Json:
        """Save a decision. Return how many trials it is about, and what names it."""
        change, made = proposal.change, now()
        if isinstance(change, Undo):
            edits = self.now.tables.edits
            if (trials := edits[edits["made"] == change.of]).empty:
                raise InputError("That decision has been undone already. Reload the page.")
        else:
            trials = self._trials_of(proposal)
        study = self.now.tables.study
        self.forget()
        for key, own in trials.groupby(list(SessionKey._fields))["trial"]:
            save_trial_edit(study, SessionKey(*map(str, key)), tuple(own.tolist()), change, made)
        return {"n": len(trials), "made": made}

    def _trials_of(self, proposal: Proposal) -> pd.DataFrame:
        (replays, number, row), change = self.now.find(proposal.trial), proposal.change
        listing = self.now.listing
        if isinstance(change, MendedLine):
            if change.line > (n_lines := replays.n_lines(number)):
                raise InputError(f"There is no line {change.line}: the text has {n_lines}.")
            if set(change.starts_tracker_ms) - replays.fixation_starts_ms(number):
                raise InputError("The trial no longer has these fixations. Reload the page.")
        if not isinstance(change, AreaBox):
            return listing.table.iloc[[row]]
        trials = listing.table.iloc[listing.alike(row) if proposal.alike else [row]]
        if (area_id := change.area_id) is None:
            return trials
        if (box := replays.area_box(number, area_id)) is None:
            raise InputError("The trial no longer has this area. Reload the page.")
        # The same stimulus may stand elsewhere on another trial's screen, and its area with it.
        others = map(self.now.find, trial_ids(trials))
        return trials[[own.area_box(trial, area_id) == box for own, trial, _ in others]]
