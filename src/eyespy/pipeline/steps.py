"""A study's per-session steps, brought up to date."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
from filelock import FileLock, Timeout

from eyespy.common.errors import InputError
from eyespy.common.progress import track
from eyespy.gaze.maps import Kernel
from eyespy.pipeline.cache import gather
from eyespy.pipeline.session_steps import SessionSteps, kernel_of, update
from eyespy.pipeline.workers import run_jobs
from eyespy.sessions.labels import read_labels
from eyespy.sessions.roll import Roll, call_roll, is_routine, reasons_table
from eyespy.study.folder import Study
from eyespy.study.session import SessionRecord

_WAIT_S = 5


@dataclass(frozen=True)
class StudyTables:
    """The analysed sessions. Their tables stay on disk until they are asked for."""

    study: Study
    choice: Roll
    sessions: list[SessionSteps]
    failed: pd.DataFrame
    """Participant, task and reason of the sessions that could not be analysed."""

    def table(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        """Return answers, trials, fixations, or ``used``: the fixations that are not excluded."""
        return gather((steps.joined for steps in self.sessions), name, columns)

    def gaze_table(self, name: str) -> pd.DataFrame:
        """Return a table that depends on gaze alone, such as quality."""
        return gather((steps.gaze for steps in self.sessions), name)

    @cached_property
    def example(self) -> SessionRecord:
        """A session that shows the settings as run: one with gaze, if there is any."""
        return SessionRecord.open(
            min(self.sessions, key=lambda s: s.folder.name == "manual").folder
        )

    @property
    def kernel(self) -> Kernel:
        return kernel_of(self.study, self.example)

    @property
    def model_problem(self) -> str:
        return next((steps.model_problem for steps in self.sessions if steps.model_problem), "")

    @property
    def warnings(self) -> list[str]:
        """What anybody who uses these tables must know of their sessions."""
        unused, damage = self.choice.left_out.to_numpy(), self.gaze_table("notes").to_numpy()
        found = [self.model_problem] if self.model_problem else []
        found += [
            f"{who} {task} could not be analysed: {why}"
            for who, task, why in self.failed.to_numpy()
        ]
        found += [
            f"{who} {task} is left out: {why}" for who, task, why in unused if not is_routine(why)
        ]
        found += [f"{who} {task}: {note}" for who, task, note in damage]
        if self.choice.mixed_designs:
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


def study_tables(study: Study, *, jobs: int = -1, cluster: str | None = None) -> StudyTables:
    """Run the per-session steps whose inputs changed, and return the study's tables."""
    study = Study(study.root.resolve(), study.settings, study.given_rig)
    choice, labels = call_roll(study), read_labels(study)
    with analysis_lock(study):
        planned = {folder: SessionSteps.plan(study, folder, labels) for folder in choice.used}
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
    failed = reasons_table({key: steps.failure for key, steps in planned.items() if steps.failure})
    sessions = [steps for steps in planned.values() if not steps.failure]
    if not sessions:
        reasons = pd.concat([failed, choice.left_out]).itertuples(index=False)
        raise InputError(
            f"{study.root}: there is no session to analyse. Record one with 'eyespy run', or try "
            "'eyespy simulate'." + "".join(f"\n  {who} {task}: {why}" for who, task, why in reasons)
        )
    return StudyTables(study, choice, sessions, failed)
