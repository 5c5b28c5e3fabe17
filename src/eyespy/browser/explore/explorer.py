"""A study as the explorer holds it, and the decisions that change it."""

import gc
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from eyespy.browser.explore.analysed import Analysed
from eyespy.browser.explore.cells import Json, records
from eyespy.browser.explore.maps import BATCH, Maps
from eyespy.browser.explore.replay import Replays
from eyespy.common.errors import InputError
from eyespy.common.memory import release_memory
from eyespy.gaze.maps import Indices
from eyespy.pipeline.steps import study_tables
from eyespy.study.folder import Study
from eyespy.study.judgements import now
from eyespy.study.keys import SessionKey
from eyespy.study.trial_edits import (
    Alike,
    AreaBox,
    Change,
    MendedLine,
    TrialEdit,
    Undo,
    read_stimulus_edits,
    save_stimulus_edit,
    save_trial_edit,
)

# The report stands for all else that a new analysis may have found changed.
_INPUTS = (
    *("*.toml", "*.csv", "*.xlsx", "data/*/*"),
    *("review/*.jsonl*", "review/*/*.jsonl*", "results/report.html"),
)


class Proposal(BaseModel):
    """A decision as the page sends it."""

    change: Change
    trial: str = ""
    """The trial's id. An undo needs none."""
    alike: bool = False
    """An area's edit goes to every trial that shows the same."""


class Explorer:
    """One thread uses it at a time."""

    def __init__(self, study: Path | str) -> None:
        self._root = Path(study)
        self._analysed: Analysed | None = None
        self._due: set[SessionKey] = set()
        """The sessions to measure again before anything is shown."""
        self._behind: set[SessionKey] = set()
        """Those that lack only a stimulus's areas, which can wait until somebody looks at them."""
        self._marks: dict[Path, tuple[int, int]] = {}
        """Of the study's files as they were read, and as our own decisions left them."""

    @property
    def now(self) -> Analysed:
        if self._analysed and self._due:
            self._analysed = self._analysed.updated(self._due)
            self._behind -= self._due
            gc.collect()  # the older tables are large, and their caches refer to them
        self._due.clear()
        if not self._analysed:
            self._marks = _marks(self._root)
            self._analysed = Analysed(study_tables(Study.open(self._root)))
            self._behind.clear()
        return self._analysed

    @property
    def maps(self) -> Maps:
        self._due |= self._behind
        return self.now.maps

    def find(self, trial_id: str) -> tuple[Replays, int, int]:
        """Return a trial's session, up to date, its number, and its row in the listing."""
        self._due |= self._behind & {self.now.listing.find(trial_id)[0]}
        return self.now.find(trial_id)

    def load(self) -> None:
        """Analyse what is new, and make the first map, so that no view has to wait."""
        analysed = self.now
        with suppress(InputError):  # a study without gaze has trials too
            for name in analysed.maps.overview["menus"]:
                analysed.maps.menu(name)
            analysed.maps.show(())
        release_memory()

    def forget(self) -> None:
        """Have the study brought up to date when it is next asked for."""
        self._analysed = None

    def overview(self) -> Json:
        """The page asks for this as it loads, so a reload shows what was changed elsewhere."""
        if self._marks != _marks(self._root):
            self.forget()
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
        among = self.maps.trials_at(near, *at) if at else None
        return self.now.listing.rows(where, sort, among)

    def trial(self, trial_id: str, rows: Indices) -> Json:
        (replays, number, row), listing = self.find(trial_id), self.now.listing
        key, (facts,) = replays.steps.header.key, records(listing.table.iloc[[row]])
        own = [(key, edit) for edit, trial in replays.steps.trials_edited() if trial == number]
        return replays.describe(number) | {
            "id": trial_id,
            "facts": {name: value for name, value in facts.items() if value is not None},
            "n_alike": listing.n_alike(row),
            "decisions": _listed(own),
            **listing.around(row, rows),
        }

    def decisions(self) -> list[Json]:
        return _listed(self._standing())

    def _standing(self) -> list[tuple[SessionKey, TrialEdit]]:
        """An edit of a stimulus has a key without a participant."""
        study, sessions = self.now.tables.study, self.now.sessions
        return [
            *((key, e) for key, steps in sessions.items() for e in steps.edits if not e.alike),
            *(
                (SessionKey("", task), edit)
                for task in {key.task for key in sessions}
                for edit in read_stimulus_edits(study, task)
            ),
        ]

    def decide(self, proposal: Proposal) -> Json:
        """Save a decision, and return what names it."""
        change, made = proposal.change, now()
        if isinstance(change, Undo):
            if not (found := [each for each in self._standing() if each[1].made == change.of]):
                raise InputError("That decision has been undone already. Reload the page.")
            for key, edit in found:
                self._require_last(key, edit)
                self._save(key, edit.alike or edit.trials, change, made)
        else:
            replays, number, row = self.find(proposal.trial)
            _require_possible(change, replays, number)
            alike = None
            if proposal.alike and isinstance(change, AreaBox):
                _require_shared(change, replays, number)
                alike = self.now.listing.alike(row, replays.area_box(number, change.area_id))
            self._save(replays.steps.header.key, alike or (number,), change, made)
        return {"made": made}

    def _require_last(self, key: SessionKey, edit: TrialEdit) -> None:
        """A move finds its area as earlier edits left it, and would lapse without them."""
        for later_key, later in self._standing():
            if (
                later.made > edit.made
                and _moves_again(later.change, edit.change)
                and self._share_a_trial((key, edit), (later_key, later))
            ):
                raise InputError(
                    f"A later decision moves this area again ({later.change}). Undo that one first."
                )

    def _share_a_trial(self, *edits: tuple[SessionKey, TrialEdit]) -> bool:
        listing, rows = self.now.listing, []
        for key, edit in edits:
            if edit.alike:
                rows.append(set(listing.rows_alike(key.task, edit.alike)))
            else:
                rows.append({listing.find(f"{key.path}/{trial}")[2] for trial in edit.trials})
        return bool(set.intersection(*rows))

    def _save(
        self, key: SessionKey, about: Alike | tuple[int, ...], change: Change, made: str
    ) -> None:
        study = self.now.tables.study
        was_current = self._marks == _marks(self._root)
        if isinstance(about, Alike):
            save_stimulus_edit(study, key.task, about, change, made)
            self._behind |= {other for other in self.now.sessions if other.task == key.task}
        else:
            save_trial_edit(study, key, about, change, made)
            self._due.add(key)
        if was_current:
            self._marks = _marks(self._root)


def _marks(root: Path) -> dict[Path, tuple[int, int]]:
    """Return the time and size of what an analysis rests on: a quick way to tell a change."""
    marks = {}
    for path in (path for pattern in _INPUTS for path in root.glob(pattern) if path.name != BATCH):
        with suppress(FileNotFoundError):
            status = path.stat()
            marks[path] = status.st_mtime_ns, status.st_size
    return marks


def _moves_again(later: Change, earlier: Change) -> bool:
    """Tell whether ``later`` moves the area that ``earlier`` drew or moved."""
    return (
        isinstance(later, AreaBox)
        and isinstance(earlier, AreaBox)
        and later.area_id is not None
        and later.name == earlier.name
        and earlier.area_id in (None, later.area_id)
    )


def _require_shared(move: AreaBox, replays: Replays, trial: int) -> None:
    """A move for all trials reaches those where the area stands as it does in this one."""
    edits = [edit for edit, number in replays.steps.trials_edited() if number == trial]
    if any(not edit.alike and _moves_again(move, edit.change) for edit in edits):
        raise InputError(
            f"Not saved. The area {move.name} was drawn or moved in this trial alone, so the move "
            "would reach no other. Undo that decision first, or untick 'In every trial'."
        )


def _require_possible(change: Change, replays: Replays, trial: int) -> None:
    if isinstance(change, MendedLine):
        if change.line > (n_lines := replays.n_lines(trial)):
            raise InputError(f"There is no line {change.line}: the text has {n_lines}.")
        if set(change.starts_tracker_ms) - replays.fixation_starts_ms(trial):
            raise InputError("The trial no longer has these fixations. Reload the page.")
    elif isinstance(change, AreaBox):
        _require_area(change, replays, trial)


def _require_area(change: AreaBox, replays: Replays, trial: int) -> None:
    if change.area_id is None:
        if any(area["area"] == change.name for area in replays.areas(trial)):
            raise InputError(
                f"The trial already has an area {change.name}. Give another name, or choose that "
                "one under Area to move it."
            )
    elif not replays.area_box(trial, change.area_id):
        raise InputError("The trial no longer has this area. Reload the page.")
    elif (n_lines := replays.n_lines(trial)) > 1 and n_lines != replays.n_lines(trial, change):
        raise InputError(
            f"Not saved. This takes {change.name} out of its place in the text, so all fixations "
            "would lose their lines. Keep it level with its neighbours and between them, or draw "
            "a new area there."
        )


def _listed(edits: Iterable[tuple[SessionKey, TrialEdit]]) -> list[Json]:
    """Return decisions for the page, the latest first."""
    return [
        {
            "made": edit.made,
            "text": str(edit.change),
            "ids": [f"{key.path}/{trial}" for trial in edit.trials],
            "task": edit.task,
            "stimulus": edit.alike and edit.alike.stimulus,
        }
        for key, edit in sorted(edits, key=lambda each: each[1].made, reverse=True)
    ]
