"""Looks and pupil size over time, and where two areas or conditions differ."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import pandas as pd

from eyespy.answers.statistics import ALPHA
from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.table_files import plain_name
from eyespy.gaze.courses.clusters import compare_courses
from eyespy.gaze.courses.means import mean_courses
from eyespy.pipeline.study_data import StudyData
from eyespy.report.area_charts import course_figure
from eyespy.report.section import Section
from eyespy.sessions.trial_key import TRIAL
from eyespy.study.settings.analysis import TimeCourse

PLACE = 37
TITLE = "Time courses"

_MOST_CURVES, _MOST_PANELS = 8, 4
_DENOMINATORS = {"tracked": "samples with gaze", "areas": "samples in any area", "all": "samples"}
_CLUSTERS = [
    "time_course",
    "measure",
    "area",
    "first",
    "second",
    "start_ms",
    "end_ms",
    "sum_t",
    "p",
]


@dataclass(frozen=True)
class _Measure:
    """``rows`` has participant, bin_ms, panel, curve, total and weight; and stimulus, if tested."""

    course: str
    name: str
    label: str
    rows: pd.DataFrame


def applies(study: StudyData) -> bool:
    if study.settings.analysis.time_courses:
        return len(study.gaze_trials) > 0
    return study.has_areas and len(study.sessions.table("look_totals", ["area"])) > 0


def build(study: StudyData) -> Section:
    figures, parts, means, clusters, warnings = {}, [], [], [], []
    for name, course in study.settings.analysis.courses.items():
        try:
            measures = [each for each in _measures(study, name, course) if len(each.rows)]
        except InputError as fault:
            warnings.append(f"The time course {name} is not drawn. {fault}")
            continue
        if course.areas[_MOST_PANELS if course.factor else _MOST_CURVES :]:
            warnings.append(
                f"The time course {name} names more areas than one figure holds, so the last are "
                "neither drawn nor tested. Give them a time course of their own."
            )
        if not measures:
            warnings.append(
                f"No trial has gaze in the time course {name}. Check its event against events.csv, "
                "its variable against trials.csv, and its windows."
            )
        for measure in measures:
            curves = mean_courses(measure.rows, ["panel", "curve"], "total", "weight")
            tests, found = _tests(study, measure, course)
            real = found[found["p"] < ALPHA]
            drawn = curves.assign(time_ms=curves["bin_ms"] + course.bin_ms / 2)
            offset = str(course.offset_ms).removesuffix(".0").replace("{", "").replace("}", "")
            lock = f"Time from {course.lock}" + f" + {offset}" * bool(course.offset_ms)
            figure = f"{measure.name}_{name}"
            figures[figure] = partial(course_figure, drawn, real, f"{lock} (ms)", measure.label)
            parts.append({**vars(measure), "figure": figure, "tests": tests, "settings": course})
            named = {"time_course": name, "measure": measure.name}
            means.append(pd.DataFrame(named, curves.index).join(_named(curves, course)))
            clusters.append(found.rename(columns={"panel": "area"}).assign(**named)[_CLUSTERS])
    tables = {"time_course_means": pd.concat(means, ignore_index=True)} if means else {}
    if any(part["tests"] for part in parts):
        tables["time_course_clusters"] = pd.concat(clusters, ignore_index=True)
    ran = [test for part in parts for test in part["tests"] if test["real"] is not None]
    values = {"parts": parts, "ran": ran, "permutations": study.settings.analysis.permutations}
    return Section(tables, figures, values, warnings)


def _named(curves: pd.DataFrame, course: TimeCourse) -> pd.DataFrame:
    """Without a factor the curves are areas, and with one they are its levels."""
    area, level = ("panel", "curve") if course.factor else ("curve", "panel")
    named = pd.DataFrame({"area": curves[area], "level": curves[level]})
    return named.join(curves.drop(columns=[area, level]))


def _measures(study: StudyData, name: str, course: TimeCourse) -> Iterator[_Measure]:
    totals = study.sessions.table("look_totals", ["time_course", "area", "n_samples"])
    seen = totals[totals["time_course"] == name].groupby("area")["n_samples"].sum()
    if len(seen) and (absent := [area for area in course.areas if area not in seen]):
        raise InputError(f"No trial that counts has an area called {absent[0]}.")
    most = _MOST_PANELS if course.factor else _MOST_CURVES
    areas = list(course.areas[:most]) or seen.nlargest(most).index.tolist()
    if len(seen):
        counts = ["area", "n_samples", "n_valid"]
        if course.factor or len(course.areas) == 2:
            looks = _of_trials(study, "looks", counts, name, course.factor)
        else:
            looks = study.sessions.table("look_totals").loc[pd.col("time_course") == name]
        looks = looks[looks["area"].isin(areas)]
        looks = looks.assign(
            panel=looks["area"] if course.factor else "",
            curve=looks["level"] if course.factor else looks["area"],
            total=looks["n_samples"],
            weight=looks["n_valid"],
        )
        yield _Measure(name, "looks", f"Share of {_DENOMINATORS[course.denominator]}", looks)
    if study.settings.analysis.time_courses:
        pupil = _of_trials(study, "pupil_course", ["change_percent"], name, course.factor)
        pupil = pupil.dropna(subset="change_percent")
        pupil = pupil.assign(
            panel="", curve=pupil["level"], total=pupil["change_percent"], weight=1
        )
        yield _Measure(name, "pupil", "Change of pupil size (%)", pupil)


def _of_trials(
    study: StudyData, table: str, columns: list[str], course: str, factor: str | None
) -> pd.DataFrame:
    """Return the rows of a long table that count, with their trial's ``level`` of the factor."""
    rows = study.sessions.table(table, [*TRIAL, "time_course", "bin_ms", "excluded", *columns])
    rows = rows[rows["excluded"].isna() & (rows["time_course"] == course)]
    trials = study.gaze_trials[[*TRIAL, "stimulus"]].assign(level="")
    if factor:
        names = [name for name in study.trials if plain_name(name) == plain_name(factor)]
        if not names:
            hint = spelling_hint(factor, study.trials.columns)
            raise InputError(f"trials.csv has no column {factor}. {hint}")
        trials["level"] = study.gaze_trials[names[0]].astype("str")
        if not 0 < (n_levels := trials["level"].nunique()) <= _MOST_CURVES:
            raise InputError(f"{factor} has {n_levels} levels, and may have 1 to {_MOST_CURVES}.")
    return rows.merge(trials.dropna(subset="level"), on=TRIAL)


def _tests(
    study: StudyData, measure: _Measure, course: TimeCourse
) -> tuple[list[dict[str, object]], pd.DataFrame]:
    """Test every pair of curves in each panel, and correct the p-values for the number of tests."""
    pairs = [
        (panel, rows, pair)
        for panel, rows in measure.rows.groupby("panel")
        for pair in itertools.combinations(
            sorted(rows["curve"].unique()) if course.factor else course.areas, 2
        )
        if "stimulus" in rows and set(pair) <= set(rows["curve"].unique())
    ]
    analysis = study.settings.analysis
    tests: list[dict[str, object]] = []
    clusters = [pd.DataFrame({"panel": [], "first": [], "second": []}, dtype="str")]
    for panel, rows, pair in pairs:
        named = {"panel": panel, "first": pair[0], "second": pair[1]}
        try:
            test = compare_courses(
                rows,
                "curve",
                pair,
                "total",
                "weight",
                permutations=analysis.permutations,
                seed=analysis.seed,
            )
        except InputError:
            tests.append(named | {"real": None})
            continue
        found = test.clusters.assign(p=(test.clusters["p"] * len(pairs)).clip(upper=1))
        clusters.append(found.assign(**named))
        scale = 100 if measure.name == "looks" else 1
        by_bin = scale * test.bins.set_index("bin_ms")["difference"]
        real = [
            {**row, "size": abs(by_bin.loc[row["start_ms"] : row["end_ms"] - 0.5].mean())}
            for row in found[found["p"] < ALPHA].to_dict("records")
        ]
        too_few = not real and test.least_p * len(pairs) >= ALPHA
        sample = {"n_people": test.n_participants, "has_items": rows["stimulus"].notna().all()}
        tests.append(named | sample | {"real": None if too_few else real})
    return tests, pd.concat(clusters).reindex(columns=["panel", *_CLUSTERS[3:]])
