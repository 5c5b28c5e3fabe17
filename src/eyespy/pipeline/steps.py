"""A study's per-session steps, brought up to date."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from eyespy.common.errors import InputError
from eyespy.common.progress import track
from eyespy.gaze.maps import Kernel
from eyespy.pipeline.cache import gather, key_of
from eyespy.pipeline.session_steps import SessionSteps, plan_steps, read_ahead, update
from eyespy.pipeline.session_tables import GAZE_TABLES, JOINED_TABLES, kernel_of
from eyespy.pipeline.stored_shape import stored_geometry
from eyespy.pipeline.swaps import swapped_sounds
from eyespy.pipeline.workers import run_jobs
from eyespy.recordings.trials import one_spelling
from eyespy.sessions.readers import settings_as_run
from eyespy.sessions.roll import Objection, Roll, call_roll, objections_table, unreadable
from eyespy.sessions.trial_key import TRIAL
from eyespy.speech.recognition.model_files import public_name
from eyespy.stimuli.timelines import expected_answers
from eyespy.study.folder import Study
from eyespy.study.geometry import Geometry
from eyespy.study.keys import SessionKey
from eyespy.study.settings.rig import Rig
from eyespy.study.settings.study import Settings

_OF_ANALYSIS = ("title", "analysis", "exclude", "answers")
_WAIT_S = 5


@dataclass(frozen=True)
class StudyTables:
    """The analysed sessions. Their tables stay on disk until they are asked for."""

    study: Study
    roll: Roll
    sessions: list[SessionSteps]
    failures: dict[SessionKey, Objection]
    """The sessions that could not be analysed."""

    @property
    def failed(self) -> pd.DataFrame:
        return objections_table(self.failures)

    @property
    def unused(self) -> dict[SessionKey, Objection]:
        """Every session that is not among these, whether it failed or was left out."""
        return self.roll.objections | self.failures

    def table(
        self, name: str, columns: list[str] | None = None, *, coded: bool = False
    ) -> pd.DataFrame:
        """Return one of JOINED_TABLES. ``used`` has the fixations that are not excluded."""
        if name not in JOINED_TABLES:
            raise KeyError(name)
        joined = (steps.joined for steps in self.sessions)
        return gather(joined, name, columns, self.spellings, coded=coded)

    def gaze_table(self, name: str) -> pd.DataFrame:
        """Return one of GAZE_TABLES, which depend on gaze alone."""
        if name not in GAZE_TABLES:
            raise KeyError(name)
        return gather((steps.gaze for steps in self.sessions), name, None, self.spellings)

    @cached_property
    def spellings(self) -> dict[str, str]:
        """The study's name for each variable that some sessions spell in another case."""
        tables = (steps.joined.arrow("variables") for steps in self.sessions)
        return one_spelling(table.column_names for table in tables if table is not None)

    @cached_property
    def edits(self) -> pd.DataFrame:
        """What people decided by eye: a row for each decision and trial."""
        rows = [
            (*steps.header.key, trial, edit.change.kind, str(edit.change), edit.made)
            for steps in self.sessions
            for edit, trial in steps.trials_edited()
        ]
        names = [*SessionKey._fields, "trial", "kind", "decision", "made"]
        return pd.DataFrame(rows, columns=names, dtype="str").astype({"trial": "Int64"})

    def doubtful(self, name: str) -> pd.DataFrame:
        """Return the trial of each of the answers or words that is doubtful and not left out."""
        rows = self.table(name, [*TRIAL, "status", "excluded"])
        return rows.loc[(rows["status"] == "doubtful") & rows["excluded"].isna(), TRIAL]

    @cached_property
    def variables(self) -> list[str]:
        """The names of the trial variables of any session."""
        return list(self.table("variables"))

    @cached_property
    def _example(self) -> SessionSteps:
        """A session that shows the settings as run: one with gaze, if there is any."""
        return max(self.sessions, key=lambda steps: steps.header.has_gaze)

    @cached_property
    def _as_run(self) -> tuple[Settings, Rig | None]:
        return settings_as_run(self.study, self._example.folder)

    @cached_property
    def settings(self) -> Settings:
        """The settings that the sessions ran with, but for those that steer the analysis."""
        own = {name: getattr(self.study.settings, name) for name in _OF_ANALYSIS}
        model = public_name(self.study.settings.answers.model)
        larger = public_name(own["answers"].larger_model)
        own["answers"] = own["answers"].model_copy(update={"model": model, "second_model": larger})
        return self._as_run[0].model_copy(update=own)

    @cached_property
    def rig(self) -> Rig | None:
        """The rig as run, with the room as the study describes it now."""
        rig, now = self._as_run[1], self.study.given_rig
        # Lighting and restraint are often filled in only when the methods are written.
        room = {name: getattr(now, name, "") for name in ("lighting", "head_restraint")}
        return rig and rig.model_copy(update={name: text for name, text in room.items() if text})

    @cached_property
    def geometry(self) -> Geometry:
        return stored_geometry(self._example.gaze)

    @property
    def kernel(self) -> Kernel:
        return kernel_of(self.geometry, self.study.settings.analysis)

    @property
    def models(self) -> str | None:
        """The revision or digest of the recogniser, if any speech was listened to."""
        used = {steps.model for steps in self.sessions if steps.speech.arrow("heard")}
        return ", ".join(sorted(used)) or None

    @property
    def model_problem(self) -> str:
        return next((steps.model_problem for steps in self.sessions if steps.model_problem), "")

    @property
    def warnings(self) -> list[str]:
        """What anybody who uses these tables must know of their sessions."""
        notes = self.gaze_table("notes")[["participant", "task", "session", "reason"]].to_numpy()
        found = [self.model_problem] if self.model_problem else []
        found += [
            f"{key} could not be analysed: {why.sentence}" for key, why in self.failures.items()
        ]
        found += [
            f"{key} is left out: {why.sentence}"
            for key, why in sorted(self.roll.objections.items())
            if not why.routine
        ]
        found += [f"{SessionKey(*key)}: {note}" for *key, note in notes]
        found += self.roll.notes
        if self.roll.mixed_designs:
            found.append("Sessions with different stimuli or timing are pooled (pool_designs).")
        return found


@contextmanager
def analysis_lock(study: Study) -> Iterator[None]:
    """Keep other processes out of the study's results, and clear what killed ones left."""
    study.cache.mkdir(parents=True, exist_ok=True)
    try:
        # Commands that only read the cached steps, such as several heatmaps at once, take turns.
        with FileLock(study.cache.resolve() / ".lock", timeout=_WAIT_S, is_singleton=True):
            for draft in [*study.cache.glob(".partial-*"), *study.cache.glob("*/*/.partial-*")]:
                shutil.rmtree(draft, ignore_errors=True)
            yield
    except Timeout:
        raise InputError(
            f"{study.root}: another eyespy is analysing this study. Wait until it has finished."
        ) from None


def _can_cache(study: Study) -> bool:
    try:
        study.cache.mkdir(parents=True, exist_ok=True)
        (study.cache / ".lock").touch()
    except OSError:
        return False
    return True


@cache
def _spare_cache() -> "tempfile.TemporaryDirectory[str]":
    """What a read-only study has not cached is kept here until this process ends."""
    return tempfile.TemporaryDirectory(prefix="eyespy-")


def _with_expects(
    study: Study, planned: dict[Path, SessionSteps], jobs: int, cluster: str | None
) -> dict[Path, SessionSteps]:
    """Give each session the right answers of its whole task, which are its word list."""
    tasks = {steps.header.key.task for steps in planned.values()}
    expects = {task: set(expected_answers(study, task)) for task in tasks}
    if unread := [steps for steps in planned.values() if not steps.gaze.done]:
        results = run_jobs(read_ahead, unread, jobs=jobs, cluster=cluster)
        list(track(results, "Reading sessions", len(unread)))
    for steps in planned.values():
        if steps.gaze.done:
            prompts = steps.shape().prompts
            single = prompts.loc[~prompts["every_word"].fillna(False), "expect"]
            expects[steps.header.key.task].update(single.dropna())
    return {
        folder: replace(steps, expects=tuple(sorted(expects[steps.header.key.task])))
        for folder, steps in planned.items()
    }


def study_tables(study: Study, *, jobs: int = -1, cluster: str | None = None) -> StudyTables:
    """Run the per-session steps whose inputs changed, and return the study's tables."""
    study = Study(study.root.resolve(), study.settings, study.given_rig)
    roll = call_roll(study)
    spare = None if _can_cache(study) else Path(_spare_cache().name) / key_of(study.root)
    with nullcontext() if spare else analysis_lock(study):
        planned = {steps.folder: steps for steps in plan_steps(study, roll.used, spare)}
        if not study.settings.answers.words:
            planned = _with_expects(study, planned, jobs, cluster)
        slow: list[SessionSteps] = []
        quick: list[SessionSteps] = []
        for steps in planned.values():
            if not steps.done:
                (slow if steps.slow else quick).append(steps)
        # A few quick jobs are over before a new process would have started.
        here, elsewhere = (quick, slow) if len(quick) < 20 else ([], slow + quick)
        planned |= {steps.folder: update(steps) for steps in here}
        if elsewhere:
            results = run_jobs(update, elsewhere, jobs=jobs, cluster=cluster)
            for steps in track(results, "Analysing sessions", len(elsewhere)):
                planned[steps.folder] = steps
        whole = [steps for steps in planned.values() if not steps.failure]
        for folder, fault in swapped_sounds(whole).items():
            planned[folder] = replace(planned[folder], failure=fault)
    tables = StudyTables(
        study,
        roll,
        [steps for steps in planned.values() if not steps.failure],
        {
            steps.header.key: unreadable(study, steps.failure)
            for steps in planned.values()
            if steps.failure
        },
    )
    if not tables.sessions:
        raise InputError(
            f"{study.root}: there is no session to analyse. Record one with 'eyespy run', bring "
            "in recordings with 'eyespy adopt', or try 'eyespy simulate'."
            + "".join(f"\n  {key}: {why.sentence}" for key, why in tables.unused.items())
        )
    return tables
