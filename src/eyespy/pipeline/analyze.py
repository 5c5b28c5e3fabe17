"""``analyze``: everything in a study's results folder."""

import json
import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from eyespy.common.digests import Digests
from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import write_text
from eyespy.common.memory import one_allocator
from eyespy.common.outputs import Receipt, output_folder
from eyespy.common.progress import working
from eyespy.common.table_files import write_table
from eyespy.pipeline.cache import Step, code_digest
from eyespy.pipeline.provenance import PROVENANCE, REAL, read_provenance, shareable
from eyespy.pipeline.session_steps import digests_of
from eyespy.pipeline.session_tables import LONG_TABLES
from eyespy.pipeline.steps import StudyTables, analysis_lock, study_tables
from eyespy.stimuli.timelines import outdated_builds
from eyespy.study.folder import Study

FORMAT_VERSION = 1
COMMAND = "analyze"
REPORT = "report.html"


@dataclass(frozen=True)
class Results:
    """What an analysis found. ``table`` gives any of its CSV files as a DataFrame."""

    report: Path
    warnings: list[str]
    n_doubtful: int
    """Answers and words that a person should check; until then the results are provisional."""
    names: list[str]
    """The tables that apply to this study."""
    sessions: StudyTables
    summary: Step

    @property
    def failed(self) -> pd.DataFrame:
        """Participant, task and reason of each session that could not be analysed."""
        return self.sessions.failed[["participant", "task", "reason"]]

    def table(self, name: str) -> pd.DataFrame:
        """Return the table that is stored as ``name``.csv, with its columns typed."""
        if name not in self.names:
            raise InputError(f"This study has no table '{name}'. {spelling_hint(name, self.names)}")
        return (self.sessions if name in LONG_TABLES else self.summary).table(name)


def analyze(study: Path | str, *, jobs: int = -1, cluster: str | None = None) -> Results:
    """Write the study's tables, figures and report.html, redoing only what changed.

    ``jobs`` is the number of processes, or -1 for one on each core. ``cluster`` is the address of
    a Dask scheduler whose workers see the study at the same path. A session that cannot be
    analysed is listed in the results and does not stop the others.
    """
    opened = Study.open(study)
    with analysis_lock(opened):
        sessions = study_tables(opened, jobs=jobs, cluster=cluster)
        for forgotten in opened.results.glob(".partial-*"):
            shutil.rmtree(forgotten, ignore_errors=True)
        digests, changed = digests_of(opened), list[str]()
        summary, stored = _summary(sessions, digests), read_provenance(opened.results)
        last = Receipt.of(sessions.study.results, COMMAND)
        if not (
            summary.done
            and stored.get("inputs") == summary.folder.name
            and last.files
            and all(last.is_unchanged(name, digests.of) for name in last.files)
        ):
            # The matrices are small, and our own threads already use the cores.
            with (
                working("Writing the tables and the report"),
                threadpool_limits(1, "blas"),
                one_allocator(),
                output_folder(opened.results, COMMAND, warn=changed.append) as draft,
            ):
                stored = _write_results(sessions, summary, draft)
        digests.save()
    names = [name.removesuffix(".csv") for name in stored["files"] if name.endswith(".csv")]
    report, warnings = opened.results / REPORT, [*stored["warnings"], *changed]
    return Results(report, warnings, stored["n_doubtful"], names, sessions, summary)


def _summary(sessions: StudyTables, digests: Digests) -> Step:
    study = sessions.study
    readings = study.given_rig and study.given_rig.luminance.file
    return Step.of(
        study.cache,
        ".study",
        code_digest(),
        [(steps.folder.parent.name, steps.joined.folder.name) for steps in sessions.sessions],
        (sorted(sessions.unused.items()), sessions.roll.notes, outdated_builds(study)),
        digests.of_each(sorted(study.root.glob("review/*/ratings*"))),
        digests.of_each([study.root / "participants.csv", study.root / (readings or "rig.toml")]),
        study.settings,
        study.given_rig,
    )


def _write_results(sessions: StudyTables, summary: Step, draft: Path) -> dict[str, Any]:
    from eyespy.pipeline.results import versions, write_report
    from eyespy.pipeline.study_data import StudyData
    from eyespy.report.figure_store import FigureStore

    for name in LONG_TABLES:
        _join_session_files(sessions, name, draft / f"{name}.csv")
    kept = Step.of(sessions.study.cache, ".figures", code_digest())
    if not kept.done:
        kept.save({})
    data = StudyData(sessions, FigureStore(kept.folder, sessions.roll.banner, versions()))
    outcome = write_report(data, draft / REPORT, draft / "figures")
    for name, table in outcome.tables.items():
        write_table(draft / f"{name}.csv", table)
    provenance = {
        "format_version": FORMAT_VERSION,
        "written": datetime.now().astimezone().isoformat(timespec="seconds"),
        "inputs": summary.folder.name,
        "data": sessions.roll.banner or REAL,
        "n_doubtful": data.n_doubtful + data.n_doubtful_words,
        "warnings": outcome.warnings,
        "versions": versions(),
        "code": code_digest(),
        "speech_model": sessions.models,
        "settings": shareable(sessions.settings.model_dump(mode="json", exclude={"texts"})),
        "rig": sessions.rig and shareable(sessions.rig.model_dump(mode="json")),
        "files": sorted(p.relative_to(draft).as_posix() for p in draft.rglob("*") if p.is_file()),
    }
    write_text(draft / PROVENANCE, json.dumps(provenance, indent=2, ensure_ascii=False))
    summary.save(outcome.tables)
    (draft / REPORT).touch()  # published last, so that results with a report are whole
    return provenance


def _join_session_files(sessions: StudyTables, name: str, path: Path) -> None:
    files = [steps.joined.folder / path.name for steps in sessions.sessions]
    headers = set()
    for own in filter(Path.exists, files):
        with own.open("rb") as rows, path.open("ab") as whole:
            headers.add(header := rows.readline())
            whole.write(b"" if whole.tell() else header)
            shutil.copyfileobj(rows, whole)
    if len(headers) > 1:  # the sessions have different variables
        write_table(path, sessions.table(name))
