"""What people decided about trials by eye: journals under review/, which are never rewritten."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from eyespy.common.errors import InputError
from eyespy.study import journal
from eyespy.study.folder import Study
from eyespy.study.identity import identity_of
from eyespy.study.judgements import Judgement, entries_about, judgement_files
from eyespy.study.keys import SessionKey
from eyespy.study.records import Entry

TRIAL_EDITS, STIMULUS_EDITS = "trials", "areas"
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Pixels = Annotated[float, Field(ge=-20_000, le=20_000)]
AreaPlace = tuple[str | None, str | None, float, float, float, float]
"""An area's name, text and box."""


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


class Alike(Entry):
    """Every trial of a task that shows the same, whenever it is recorded."""

    stimulus: str
    picture: str
    """The file's name; blank if there is none."""
    area: AreaPlace | None = None
    """The area to move, as it was: a stimulus may stand elsewhere on another trial's screen."""


class TrialEdit(Judgement):
    """One decision: about ``trials`` of one session, or about an area of all that are ``alike``."""

    change: Change
    session_mark: str = ""
    """So that an edit never lands on a session that takes this one's place."""
    trials: tuple[int, ...] = ()
    alike: Alike | None = None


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


def save_stimulus_edit(study: Study, task: str, alike: Alike, change: Change, made: str) -> None:
    """It is nobody's data, so it stays when a participant withdraws."""
    edit = TrialEdit(task=task, made=made, alike=alike, change=change)
    entry = edit.model_dump(include={"task", "made", "alike", "change"})
    journal.append(study.root / "review" / f"{STIMULUS_EDITS}.jsonl", entry)


def read_trial_edits(study: Study, key: SessionKey) -> tuple[list[TrialEdit], int]:
    """Return a session's standing edits, and how many were of an earlier session."""
    standing = _standing(judgement_files(study, key.participant, TRIAL_EDITS), key)
    identity = identity_of(study.session_folder(*key)) if standing else None
    marks = (identity and identity.marks) or ("",)
    own = [each for each in standing if each.session_mark in marks]
    return own, len(standing) - len(own)


def read_stimulus_edits(study: Study, task: str) -> list[TrialEdit]:
    """Return the standing edits that hold for every session of a task."""
    return _standing(study.root.glob(f"review/{STIMULUS_EDITS}*.jsonl*"), SessionKey("", task))


def _standing(files: Iterable[Path], key: SessionKey) -> list[TrialEdit]:
    """Conflicted copies count too."""
    every = dict.fromkeys(each for path in files for each in entries_about(path, TrialEdit, key))
    gone = {each.change.of for each in every if isinstance(each.change, Undo)}
    return [each for each in every if each.made not in gone and each.change.kind != "undo"]
