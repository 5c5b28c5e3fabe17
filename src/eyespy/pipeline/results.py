"""Finds the sections that apply to a study, builds them, and writes the report."""

import importlib
import pkgutil
import platform
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Protocol, cast

import pandas as pd

import eyespy
from eyespy.common.files import write_text
from eyespy.common.memory import release_memory
from eyespy.common.wording import how_many
from eyespy.pipeline import sections
from eyespy.pipeline.study_data import StudyData
from eyespy.report.page import Words, fill, page
from eyespy.report.section import Section
from eyespy.sessions.exclusions import LEFT_OUT

_LIBRARIES = ("numpy", "pandas", "scipy", "pyarrow", "matplotlib", "torch")


class SectionFile(Protocol):
    """What each module in ``eyespy.pipeline.sections`` holds."""

    __file__: str
    PLACE: float
    TITLE: str

    def applies(self, study: StudyData) -> bool: ...

    def build(self, study: StudyData) -> Section: ...


@dataclass(frozen=True)
class Outcome:
    """``tables`` are named as their CSV files. One that does not apply to the study is absent."""

    tables: dict[str, pd.DataFrame]
    warnings: list[str]


def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    return {"eyespy": eyespy.__version__, "python": platform.python_version(), **libraries}


def section_files() -> list[SectionFile]:
    """Return every section, in the order of the page."""
    found = pkgutil.iter_modules(sections.__path__, f"{sections.__name__}.")
    files = (cast(SectionFile, importlib.import_module(module.name)) for module in found)
    return sorted(files, key=lambda file: file.PLACE)


def write_report(study: StudyData, path: Path, figures: Path) -> Outcome:
    """Write the page to ``path``, and each of its figures into the new folder ``figures``."""
    files = [file for file in section_files() if file.applies(study)]
    figures.mkdir()
    words: dict[SectionFile, Words] = {}
    # Matplotlib draws on one thread only, so the next section is built meanwhile.
    with ThreadPoolExecutor(1) as beside:
        work = [beside.submit(file.build, study) for file in files]
        for file, done in zip(files, work, strict=True):
            section = done.result()
            release_memory()
            drawn = {}
            for name, draw in section.figures.items():
                formats = study.drawn.files(draw)
                drawn[name] = formats["png"]
                for suffix, content in formats.items():
                    (figures / f"{name}.{suffix}").write_bytes(content)
            if (template := Path(file.__file__).with_suffix(".html")).exists():
                values = {"tables": section.tables, "figures": drawn, **section.values}
                words[file] = fill(template, file.TITLE, values)
    study.drawn.drop_unwanted()

    built = [done.result() for done in work]
    left_out = _left_out(built)
    warnings = [warning for section in built for warning in section.warnings]
    text = page(
        [words[file] for file in files if file in words],
        title=study.settings.title,
        overview=_overview(study),
        banner=study.sessions.roll.banner,
        warnings=warnings,
        left_out=_by_reason(left_out),
        versions=versions(),
    )
    write_text(path, text)
    return Outcome(_tables(built) | {"left_out": left_out}, warnings)


def _tables(built: list[Section]) -> dict[str, pd.DataFrame]:
    tables: dict[str, pd.DataFrame] = {}
    for section in built:
        if twice := tables.keys() & section.tables.keys():
            raise ValueError(f"Two sections make the table {min(twice)}.")
        tables |= section.tables
    return tables


def _left_out(built: list[Section]) -> pd.DataFrame:
    parts = [rows.reindex(columns=LEFT_OUT) for section in built for rows in section.left_out]
    return pd.concat(parts, ignore_index=True).astype({"n": int})


def _by_reason(left_out: pd.DataFrame) -> list[dict[str, object]]:
    return [
        {
            "what": what,
            "reason": reason,
            "n": rows["n"].sum(),
            "whose": rows["participant"].dropna().unique().tolist(),
        }
        for (what, reason), rows in left_out.groupby(["what", "reason"], sort=False)
    ]


def _overview(study: StudyData) -> list[str]:
    """Return the counts and dates that stand under the title."""
    facts = study.session_facts
    n_people = study.used_trials["participant"].nunique()
    parts = [how_many(n_people, "participant")]
    by_task = study.used_trials.groupby("task")["participant"].nunique()
    if (by_task < n_people).any():
        parts[0] += f" ({', '.join(f'{n} in the {task} task' for task, n in by_task.items())})"
    trials = study.used_trials["task"].value_counts()
    parts += [
        how_many(n, f"{task} trial" if len(trials) > 1 else "trial") for task, n in trials.items()
    ]
    if len(study.fixations):
        parts.append(how_many(len(study.fixations), "fixation"))
    if days := sorted({day[:10] for day in facts.get("started", pd.Series()).dropna() if day}):
        parts.append(f"recorded {' to '.join(dict.fromkeys([days[0], days[-1]]))}")
    return parts
