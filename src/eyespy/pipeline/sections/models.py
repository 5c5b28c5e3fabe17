"""Mixed models of every outcome by the study's factors, and the answers' long table for lme4."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from eyespy.answers.compare import COLUMNS, PRIOR_SD
from eyespy.answers.models import LOG_ODDS, Outcome, answer_outcomes, long_table, with_times
from eyespy.answers.statistics import ALPHA
from eyespy.common.schemas import conform
from eyespy.pipeline.modelling import Model, Modelling
from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section
from eyespy.sessions.reasons import Reason

PLACE = 19
TITLE = "Comparisons"

_FEWEST_DEGREES = 4
"""With fewer degrees of freedom, finding no difference says nothing."""
_MOST_SPELT_OUT = 3


def applies(study: StudyData) -> bool:
    return study.has_scores or bool(study.settings.analysis.factors)


def build(study: StudyData) -> Section:
    modelling, earliest_ms = Modelling(study), study.settings.analysis.anticipation_ms
    answers = with_times(study.heard, study.sessions.table("prompts"), earliest_ms)
    long = study.with_variables(long_table(answers))
    fitted = [
        (task, modelling.fit(outcome))
        for task, outcome in _outcomes(long, modelling)
        if outcome.rows[outcome.name].notna().any()
    ]
    table = pd.concat(
        [
            conform(pd.DataFrame(), COLUMNS),
            *(model.terms.assign(task=task) for task, model in fitted),
        ]
    )
    several = len({task for task, _ in fitted}) > 1
    models = [_in_words(model, task if several else None) for task, model in fitted]
    timed = [task for task, model in fitted if model.outcome.name == "time_ms" and len(model.terms)]
    first = answers[answers["task"].isin(timed) & (answers["prompt"] == 1)]
    # The answers' own section counts the doubtful ones.
    own_reasons = first["untimed"].isin([Reason.NOT_RIGHT.value, Reason.ANTICIPATION.value])
    values = {
        "models": [model for model in models if model["terms"] is not None],
        "unfitted": _unfitted(models),
        "has_accuracy": any(m.outcome.unit == LOG_ODDS and len(m.terms) for _, m in fitted),
        "has_times": bool(timed),
        "has_prior": (table["test"].dropna() != "t").any(),
        "has_tests": table["p_corrected"].notna().any(),
        "prior_sd": PRIOR_SD,
        "earliest_ms": earliest_ms,
    }
    return Section(
        tables={"answers_long": long, "models": table},
        values=values,
        warnings=modelling.warnings,
        left_out=[study.counted(first, "times in the model", first["untimed"].where(own_reasons))],
    )


def _outcomes(long: pd.DataFrame, modelling: Modelling) -> Iterator[tuple[str, Outcome]]:
    """Answers by hand are modelled only where the study's own factors vary among them."""
    for (task, by), rows in long.groupby(["task", "answered_by"]):
        if by == "voice" or any(rows[name].nunique() > 1 for name in modelling.chosen):
            yield from ((str(task), outcome) for outcome in answer_outcomes(rows))


def _unfitted(models: list[dict[str, Any]]) -> list[tuple[str, str]]:
    by_problem: dict[str, list[str]] = {}
    for model in models:
        if model["problem"]:
            by_problem.setdefault(model["problem"], []).append(model["title"].lower())
    return [("; ".join(titles), problem) for problem, titles in by_problem.items()]


def _in_words(model: Model, task: str | None) -> dict[str, Any]:
    outcome, terms = model.outcome, model.terms
    title = outcome.title[0].upper() + outcome.title[1:] + (f" ({task})" if task else "")
    if terms.empty:
        return {"title": title, "terms": None, "problem": model.problem}
    tests = terms[terms["factor"].notna() & (terms["p_corrected"].notna() | terms["p"].isna())]
    return {
        "title": title,
        "problem": "",
        "terms": terms,
        "first": terms.iloc[0],
        "unit": outcome.unit,
        "is_odds": outcome.unit == LOG_ODDS,
        "is_mean": not outcome.by_factors,
        "decimals": {"ms": 0, "percentage points": 1}.get(outcome.unit, 2),
        "factors": [_factor(model, rows) for _, rows in tests.groupby("factor", sort=False)],
    }


def _factor(model: Model, tests: pd.DataFrame) -> dict[str, Any]:
    """Spell out the reliable comparisons, and the others too if they are few."""
    reliable = tests["p_corrected"] <= ALPHA
    too_few = not reliable.any() and not tests["df"].iloc[0] >= _FEWEST_DEGREES
    told = tests[reliable | (len(tests) <= _MOST_SPELT_OUT and not too_few)]
    return {
        "name": tests["factor"].iloc[0].replace("_", " "),
        "too_few": too_few,
        "comparisons": [_comparison(model, row) for row in told.to_dict("records")],
        "n_others": 0 if too_few else len(tests) - len(told),
    }


def _comparison(model: Model, test: dict[Any, Any]) -> dict[str, Any]:
    """An effect on log odds is told as an odds ratio, beside the plain percentages."""
    odds = model.outcome.unit == LOG_ODDS
    told = test | {"reliable": test["p_corrected"] <= ALPHA, "means": None}
    if odds:
        told |= {name: math.exp(min(test[name], 700)) for name in ("estimate", "low", "high")}
    if pd.notna(test["level"]):
        values = model.rows[model.outcome.name].astype(float) * (100 if odds else 1)
        means = values.groupby(model.rows[test["factor"]].astype("str")).mean()
        told["means"] = means[test["level"]], means[test["against"]]
    return told
