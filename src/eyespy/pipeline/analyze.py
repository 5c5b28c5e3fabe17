"""``analyze``: everything in a study's results folder."""

import json
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import write_text
from eyespy.common.outputs import scratch_in
from eyespy.common.progress import working
from eyespy.common.table_files import write_table
from eyespy.pipeline.cache import Step, code_digest, stamps
from eyespy.pipeline.provenance import PROVENANCE, REAL, read_provenance
from eyespy.pipeline.session_tables import LONG_TABLES
from eyespy.pipeline.steps import StudyTables, analysis_lock, study_tables
from eyespy.study.folder import Study

FORMAT_VERSION = 1
REPORT = "report.html"


@dataclass(frozen=True)
class Results:
    """What an analysis found. ``table`` gives any of its CSV files as a DataFrame."""

    report: Path
    warnings: list[str]
    n_doubtful: int
    """Answers that a person should check; until then the results are provisional."""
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
        summary, stored = _summary(sessions), read_provenance(opened.results)
        if not (
            summary.done
            and stored.get("inputs") == summary.folder.name
            and _untouched(opened.results, stored["files"])
        ):
            # The matrices are small, and our own threads already use the cores.
            with working("Writing the tables and the report"), threadpool_limits(1, "blas"):
                stored = _write_results(sessions, summary)
    names = [name.removesuffix(".csv") for name in stored["files"] if name.endswith(".csv")]
    report = opened.results / REPORT
    return Results(report, stored["warnings"], stored["n_doubtful"], names, sessions, summary)


def _untouched(results: Path, names: list[str]) -> bool:
    """Tell whether each file is there, and no newer than the record that was written after it."""
    *times_ns, record_ns = (ns for *_, ns in stamps(results / n for n in (*names, PROVENANCE)))
    return len(times_ns) == len(names) and max(times_ns) <= record_ns


def _summary(sessions: StudyTables) -> Step:
    study = sessions.study
    readings = study.given_rig and study.given_rig.luminance.file
    return Step.of(
        study.cache,
        ".study",
        code_digest(),
        [(steps.folder.parent.name, steps.joined.folder.name) for steps in sessions.sessions],
        sorted(sessions.unused.items()),
        stamps(sorted(study.root.glob("review/*/ratings.jsonl"))),
        stamps([study.root / "participants.csv", study.root / (readings or "rig.toml")]),
        study.settings,
        study.given_rig,
    )


def _write_results(sessions: StudyTables, summary: Step) -> dict[str, Any]:
    from eyespy.pipeline.results import versions, write_report
    from eyespy.pipeline.study_data import StudyData

    study, data = sessions.study, StudyData(sessions)
    with scratch_in(study.cache) as draft:
        for name in LONG_TABLES:
            _join_session_files(sessions, name, draft / f"{name}.csv")
        kept = Step.of(study.cache, ".figures", code_digest())
        if not kept.done:
            kept.save({})
        outcome = write_report(data, draft / REPORT, draft / "figures", kept.folder)
        for name, table in outcome.tables.items():
            write_table(draft / f"{name}.csv", table)
        provenance = {
            "format_version": FORMAT_VERSION,
            "written": datetime.now().astimezone().isoformat(timespec="seconds"),
            "inputs": summary.folder.name,
            "data": sessions.roll.banner or REAL,
            "n_doubtful": data.n_doubtful,
            "warnings": outcome.warnings,
            "versions": versions(),
            "settings": sessions.settings.model_dump(mode="json", exclude={"texts"}),
            "rig": sessions.rig and sessions.rig.model_dump(mode="json"),
            "files": sorted(
                p.relative_to(draft).as_posix() for p in draft.rglob("*") if p.is_file()
            ),
        }
        summary.save(outcome.tables)
        _publish(draft, study.results, provenance)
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


def _publish(draft: Path, results: Path, provenance: Mapping[str, Any]) -> None:
    """Swap the new files for the old. The report goes first and comes back last.

    So results with a report are whole, and old and new tables never stand side by side. Files
    that a person put into the folder stay. If one cannot be moved, the old results come back.
    """
    old = [name for name in read_provenance(results).get("files", []) if _is_inside(name)]
    aside: dict[Path, Path] = {}
    try:
        for name in dict.fromkeys([REPORT, *old, *provenance["files"]]):
            if (path := results / name).exists():
                aside[path] = path.replace(draft / f"old-{len(aside)}")
    except OSError as fault:
        for original, moved in reversed(aside.items()):
            moved.replace(original)
        raise InputError(
            f"{path}: it cannot be replaced ({fault.strerror}), so the old results stay. Close it "
            "in Excel or whichever program has it open, and analyse again."
        ) from None
    write_text(results / PROVENANCE, json.dumps(provenance, indent=2, ensure_ascii=False))
    for name in sorted(provenance["files"], key=lambda name: name == REPORT):
        (results / name).parent.mkdir(exist_ok=True)
        (draft / name).replace(results / name)


def _is_inside(name: str) -> bool:
    return bool(re.fullmatch(r"(figures/)?[^/\\:]+\.(csv|png|html)", name))
