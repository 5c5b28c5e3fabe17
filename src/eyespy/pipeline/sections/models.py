"""Mixed models of every outcome by the study's factors, and the answers' long table for lme4."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from eyespy.answers.compare import COLUMNS, PRIOR_SD
from eyespy.answers.mixed.terms import level_name
from eyespy.answers.models import LOG_ODDS, Outcome, answer_outcomes, long_table, with_times
from eyespy.answers.statistics import ALPHA, holm
from eyespy.common.schemas import conform
from eyespy.gaze.outcomes import OF_PICTURES, OF_WORDS, area_outcomes, span_outcome
from eyespy.pipeline.area_tables import ANY_WORD
from eyespy.pipeline.modelling import Model, Modelling, factor_sets
from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section
from eyespy.sessions.reasons import Reason
from eyespy.sessions.trial_key import TRIAL

PLACE = 19
TITLE = "Comparisons"

_FEWEST_DEGREES = 4
"""With fewer degrees of freedom, finding no difference says nothing."""
_MOST_SPELT_OUT = 3


def applies(study: StudyData) -> bool:
    has_conditions = study.used_trials["condition"].nunique() > 1 and study.has_areas
    return study.has_scores or has_conditions or bool(study.settings.analysis.factors)


def build(study: StudyData) -> Section:
    modelling, earliest_ms = Modelling(study), study.settings.analysis.anticipation_ms
    answers = with_times(study.heard, study.sessions.table("prompts"), earliest_ms)
    long = study.with_variables(long_table(answers))
    of_gaze = list(_of_gaze(study, modelling))
    fitted = [
        (task, model)
        for task, outcome in (*_outcomes(long, modelling), *_onsets(study, modelling), *of_gaze)
        if outcome.rows[outcome.name].notna().any()
        for model in modelling.fit(outcome)
    ]
    _correct_families(fitted)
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
    done = [model for _, model in fitted if len(model.terms)]
    of_areas = pd.concat([table[:0], *(model.terms for model in done if model.outcome.family)])
    of_areas = of_areas.dropna(subset="p_corrected")
    values = {
        "models": [model for model in models if model["terms"] is not None],
        "n_area_tests": len(of_areas),
        "n_area_findings": (of_areas["p_corrected"] <= ALPHA).sum(),
        "too_few_for_areas": not of_areas["df"].max() >= _FEWEST_DEGREES,
        "has_words": any(model.outcome.name.startswith("go_past_ms") for model in done),
        "has_spans": any(model.outcome.name == "onset_span_ms" for model in done),
        "has_onsets": any(model.outcome.name == "speech_onset_ms" for model in done),
        "has_items": all(model.has_items for model in done),
        "has_factors": bool(factor_sets(study.used_trials, modelling.factors)),
        "unfitted": _unfitted(models),
        "without_outcome": [] if fitted else modelling.chosen,
        "has_accuracy": any(model.outcome.unit == LOG_ODDS for model in done),
        "has_times": bool(timed),
        "has_prior": (table["test"].dropna() != "t").any(),
        "has_tests": table["p_corrected"].notna().any(),
        "prior_sd": PRIOR_SD,
        "earliest_ms": earliest_ms,
    }
    return Section(
        tables={"answers_long": long, "models": table},
        values=values,
        warnings=[*modelling.warnings, *_unmodelled_areas(study, of_gaze)],
        left_out=[study.counted(first, "times in the model", first["untimed"].where(own_reasons))],
    )


def _outcomes(long: pd.DataFrame, modelling: Modelling) -> Iterator[tuple[str, Outcome]]:
    """Answers by hand are modelled only where the study's own factors vary among them."""
    for (task, by), rows in long.groupby(["task", "answered_by"]):
        if by == "voice" or factor_sets(rows, modelling.chosen):
            yield from ((str(task), outcome) for outcome in answer_outcomes(rows))


def _onsets(study: StudyData, modelling: Modelling) -> Iterator[tuple[str, Outcome]]:
    """Speech that is no single answer, such as a description, still has a start to compare."""
    spoken = study.spoken[~pd.col("task").isin(study.heard["task"])]
    earliest_ms = study.settings.analysis.anticipation_ms
    first = with_times(spoken[spoken["prompt"] == 1], study.sessions.table("prompts"), earliest_ms)
    trials = study.used_trials.merge(first[TRIAL].assign(speech_onset_ms=first["time_ms"]))
    for task, rows in trials.groupby("task"):
        if factor_sets(rows, modelling.factors):
            yield str(task), Outcome("speech_onset_ms", "speech onset", rows, "ms")


def _of_gaze(study: StudyData, modelling: Modelling) -> Iterator[tuple[str, Outcome]]:
    """Gaze is modelled only where there is something to compare."""
    of_areas = [*TRIAL, "period", "area_id", "area", "area_text", *OF_PICTURES | OF_WORDS]
    for task, trials in study.gaze_trials.groupby("task"):
        if not factor_sets(trials, modelling.factors):
            continue
        outcomes: list[Outcome] = []
        if study.has_areas:
            areas = study.sessions.table("areas", of_areas).merge(trials[TRIAL])
            names = study.sessions.table("area_totals", ["task", "area"])
            is_text = ANY_WORD in set(names.loc[names["task"] == task, "area"])
            wanted = study.settings.analysis.model_areas
            outcomes += area_outcomes(areas, trials, wanted, is_text=is_text)
        words = study.sessions.table("words", [*TRIAL, "onset_span_ms"])
        if words["onset_span_ms"].notna().any():
            outcomes.append(span_outcome(words, trials))
        yield from ((str(task), outcome) for outcome in outcomes)


def _unmodelled_areas(study: StudyData, of_gaze: list[tuple[str, Outcome]]) -> list[str]:
    titles = [outcome.title.casefold() + " " for _, outcome in of_gaze]
    return [
        f"The area {name} of model_areas was not compared. Check it against areas.csv, or a "
        "{variable} against trials.csv, and that a factor varies."
        for name in study.settings.analysis.model_areas
        if not any(f" {name.strip('{}').casefold()} " in title for title in titles)
    ]


def _correct_families(fitted: list[tuple[str, Model]]) -> None:
    """Many measures of many areas would otherwise give a finding by their number alone."""
    families: dict[tuple[str, str], list[pd.DataFrame]] = {}
    for task, model in fitted:
        if model.outcome.family and len(model.terms):
            families.setdefault((task, model.outcome.family), []).append(model.terms)
    for tables in families.values():
        terms = pd.concat(tables, keys=range(len(tables))).dropna(subset="p_corrected")
        corrected = terms["p"].groupby(terms["factor"]).transform(holm)
        for (table, row), p in corrected.to_dict().items():
            tables[table].loc[row, "p_corrected"] = p


def _unfitted(models: list[dict[str, Any]]) -> list[tuple[str, str]]:
    by_problem: dict[str, list[str]] = {}
    for model in models:
        if model["problem"]:
            by_problem.setdefault(model["problem"], []).append(model["heading"].lower())
    return [("; ".join(titles), problem) for problem, titles in by_problem.items()]


def _in_words(model: Model, task: str | None) -> dict[str, Any]:
    outcome, terms = model.outcome, model.terms
    title = outcome.title[0].upper() + outcome.title[1:] + (f" ({task})" if task else "")
    heading = f"{title} by {' and '.join(model.only_by)}" if model.only_by else title
    if terms.empty:
        return {"heading": heading, "terms": None, "problem": model.problem}
    tests = terms[terms["factor"].notna() & (terms["p_corrected"].notna() | terms["p"].isna())]
    return {
        "title": title,
        "heading": heading,
        "problem": "",
        "is_one_of_many": outcome.family is not None,
        "terms": terms,
        "has_items": model.has_items,
        "n_without_level": model.n_without_level,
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
    few = len(tests) <= _MOST_SPELT_OUT and not model.outcome.family
    told = tests[reliable | (few & (tests["level"].notna() | (not too_few)))]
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
        means = values.groupby(model.rows[test["factor"]].map(level_name).astype("str")).mean()
        told["means"] = means[test["level"]], means[test["against"]]
    return told
