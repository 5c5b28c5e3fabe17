"""What people decided about trials by eye: a journal under review/. Nothing in it is rewritten."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from eyespy.common.errors import InputError
from eyespy.study import journal
from eyespy.study.folder import Study
from eyespy.study.identity import identity_of
from eyespy.study.judgements import Judgement, entries_about, judgement_files
from eyespy.study.keys import SessionKey
from eyespy.study.records import Entry

TRIAL_EDITS = "trials"
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Pixels = Annotated[float, Field(ge=-20_000, le=20_000)]


class _Change(Entry):
    model_config = ConfigDict(extra="forbid")


class Exclusion(_Change):
    kind: Literal["exclude"] = "exclude"
    reason: Words

    def __str__(self) -> str:
        return f"Excluded: {self.reason}"


class Shift(_Change):
    """Added to the recorded gaze, in place of any earlier or automatic shift."""

    kind: Literal["shift"] = "shift"
    x_px: Pixels
    y_px: Pixels

    def __str__(self) -> str:
        return f"Gaze shifted by x {self.x_px:+g}, y {self.y_px:+g} px"


class MendedLine(_Change):
    kind: Literal["line"] = "line"
    starts_tracker_ms: tuple[float, ...] = Field(min_length=1)
    """The fixations, by when each began."""
    line: int = Field(ge=1)

    def __str__(self) -> str:
        return f"Fixations put on line {self.line}: {len(self.starts_tracker_ms)}"


class AreaBox(_Change):
    """A new box for one of the session's own areas or, without ``area_id``, a drawn area."""

    kind: Literal["area"] = "area"
    area_id: int | None = None
    name: Words
    shape: Literal["rectangle", "ellipse"] = "rectangle"
    """Of a drawn area. One that is moved keeps its own."""
    box_px: tuple[Pixels, Pixels, Pixels, Pixels]
    """Left, top, right and bottom."""

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        left, top, right, bottom = self.box_px
        if right <= left or bottom <= top:
            raise ValueError("an area needs a width and a height")
        return self

    def __str__(self) -> str:
        how = "drawn at" if self.area_id is None else "moved to"
        return f"Area {self.name} {how} {', '.join(f'{px:g}' for px in self.box_px)} px"


class Undo(_Change):
    kind: Literal["undo"] = "undo"
    of: str
    """When the edit that is taken back was made."""


Change = Annotated[Exclusion | Shift | MendedLine | AreaBox | Undo, Field(discriminator="kind")]


class TrialEdit(Judgement):
    """One decision. Made for several sessions at once, it has the same ``made`` in each."""

    session_mark: str
    """So that an edit never lands on a session that takes this one's place."""
    trials: tuple[int, ...]
    change: Change


def save_trial_edit(
    study: Study, key: SessionKey, trials: tuple[int, ...], change: Change, made: str
) -> None:
    if (identity := identity_of(study.session_folder(*key))) is None:
        raise InputError(f"{key} is no longer in the study, so nothing was saved.")
    edit = TrialEdit(
        task=key.task,
        session=key.session,
        made=made,
        session_mark=next(iter(identity.marks), ""),
        trials=trials,
        change=change,
    )
    journal.append(study.review_folder(key.participant) / f"{TRIAL_EDITS}.jsonl", edit.model_dump())


def read_trial_edits(study: Study, key: SessionKey) -> tuple[tuple[TrialEdit, ...], int]:
    """Return a session's standing edits, oldest first, and how many were of an earlier session.

    Conflicted copies count too.
    """
    files = judgement_files(study, key.participant, TRIAL_EDITS)
    every = dict.fromkeys(each for path in files for each in entries_about(path, TrialEdit, key))
    gone = {each.change.of for each in every if isinstance(each.change, Undo)}
    standing = [each for each in every if each.made not in gone and each.change.kind != "undo"]
    identity = identity_of(study.session_folder(*key)) if standing else None
    marks = (identity and identity.marks) or ("",)
    own = sorted((each for each in standing if each.session_mark in marks), key=lambda e: e.made)
    return tuple(own), len(standing) - len(own)
