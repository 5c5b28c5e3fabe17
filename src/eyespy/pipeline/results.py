"""The study's results, from the tables of its sessions."""

import platform
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import metadata

import numpy as np
import pandas as pd

import eyespy
from eyespy.answers import confusions, models, rates
from eyespy.common.schemas import conform
from eyespy.gaze import paired, span
from eyespy.gaze.pupil import pupil_response
from eyespy.gaze.similarity import reliability_table
from eyespy.pipeline.bookkeeping import describe_study, left_out, warnings_about
from eyespy.pipeline.source import shown_images
from eyespy.pipeline.steps import StudyTables
from eyespy.report.content import Content
from eyespy.sessions.answer_rows import by_stimulus
from eyespy.sessions.columns import ANSWERS

_LIBRARIES = ("numpy", "pandas", "scipy", "pyarrow", "matplotlib", "torch")
_OF_FIXATIONS = [*span.TRIAL, "stimulus", "x_px", "y_px", "duration_ms", "phase", "lapse_ms"]


def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    return {"eyespy": eyespy.__version__, "python": platform.python_version(), **libraries}


def compute(sessions: StudyTables) -> Content:
    """Return every table of results, and what the report needs beside them."""
    study, kernel = sessions.study, sessions.kernel
    settings = sessions.settings
    trials, answers = sessions.table("trials"), conform(sessions.table("answers"), ANSWERS)
    tables = {"trials": trials, "answers": answers, **describe_study(sessions, trials)}
    conditions = [condition.name for condition in settings.conditions]
    fixations, pairs, pupil = sessions.table("used", _OF_FIXATIONS), [], None
    seen = trials[
        trials["excluded"].isna() & trials["gaze_excluded"].isna() & trials["eye"].notna()
    ]
    spoken = seen[seen["task"] == "verbal"]
    with ThreadPoolExecutor(1) as beside:
        if has_spoken_gaze := len(fixations) and len(spoken):
            pupil_work = beside.submit(pupil_response, _traces(sessions), spoken)
        if len(answers):
            tables |= _answer_tables(answers, conditions)
        if len(fixations):
            tables |= _gaze_tables(sessions, seen, fixations, conditions)
        if has_spoken_gaze:
            pairs = paired.compare_pairs(fixations, spoken, kernel, settings.analysis)
            pupil = pupil_work.result()
            pupil = replace(pupil, light=_in_order(pupil.light, conditions))
            tables |= {
                "cutoff_sweep": span.sweep_table(sessions.gaze_table("sweep"), spoken),
                "paired_maps": paired.pairs_table(pairs),
                "pupil_curves": pupil.curves,
                "pupil_tests": pupil.tests,
            }
    tables["left_out"] = left_out(sessions, tables, pupil.left_out if pupil else {})
    assert sessions.rig
    return Content(
        settings=settings,
        rig=sessions.rig,
        kernel=kernel,
        banner=sessions.roll.banner,
        warnings=warnings_about(sessions, tables),
        tables=tables,
        fixations=fixations,
        images=shown_images(study, trials),
        pairs=pairs,
        pupil=pupil,
        versions=versions(),
    )


def _answer_tables(answers: pd.DataFrame, conditions: list[str]) -> dict[str, pd.DataFrame]:
    return {
        "answers_by_stimulus": by_stimulus(answers),
        "answers_long": models.long_table(answers),
        "models": models.models(answers, conditions),
        "percent_correct": _in_order(rates.percent_correct(answers), conditions),
        "first_answers": _in_order(rates.first_answers(answers), conditions),
        "manual_against_spoken": rates.manual_against_spoken(answers),
        "stimulus_rates": rates.stimulus_rates(answers),
        "distributions": confusions.distributions(answers),
        "identifiability": confusions.identifiability(answers),
        "confusion_pairs": confusions.confusion_pairs(answers),
        "most_confusing": confusions.most_confusing(answers),
        "reidentified": confusions.reidentified(answers),
    }


def _gaze_tables(
    sessions: StudyTables, trials: pd.DataFrame, fixations: pd.DataFrame, conditions: list[str]
) -> dict[str, pd.DataFrame]:
    early = sessions.table("early") if (trials["task"] == "verbal").any() else None
    spans = span.trial_spans(trials, sessions.gaze_table("measures"), early)
    spans["stimulus_type"] = spans["stimulus_type"].fillna("untyped")
    rng = np.random.default_rng(sessions.study.settings.analysis.seed)
    return {
        "trial_spans": spans,
        "gaze_span": _in_order(span.span_table(spans), conditions),
        "reliability": reliability_table(fixations, sessions.kernel, rng, ("task", "stimulus")),
    }


def _in_order(table: pd.DataFrame, conditions: list[str]) -> pd.DataFrame:
    """Put the conditions as study.toml lists them, and rows such as 'all' after them."""
    places = {name: place for place, name in enumerate(conditions)}
    order = [places.get(name, len(places)) for name in table["condition"].tolist()]
    return table.iloc[np.argsort(order, kind="stable")].reset_index(drop=True)


def _traces(sessions: StudyTables) -> Iterable[pd.DataFrame]:
    tables = (steps.gaze.table("pupil") for steps in sessions.sessions)
    return (table for table in tables if len(table))
