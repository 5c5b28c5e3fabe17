"""The rules that every section keeps, and the numbers that they put into words."""

import html
import re
import shutil
import sys
from pathlib import Path

import jinja2
import pandas as pd
import pytest
from jinja2 import nodes
from scipy import stats

import eyespy
from eyespy.pipeline import sections
from eyespy.pipeline.analyze import analyze
from eyespy.pipeline.sections import answers
from eyespy.report import figure_store
from eyespy.study.folder import Study
from tests.pipeline.test_analyze import rewrite_start
from tests.stimuli.studies import edited

PACKAGE = Path(eyespy.__file__).parent
TEMPLATES = [*PACKAGE.glob("pipeline/sections/*.html"), *PACKAGE.glob("report/templates/*.html")]


def words(study):
    page = (study / "results/report.html").read_text(encoding="utf-8")
    text = re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL)
    return " ".join(html.unescape(text).split())


def stored(study, name):
    table = pd.read_csv(study / "results" / f"{name}.csv")
    return table[table["excluded"].isna()] if "excluded" in table else table


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: path.name)
def test_a_template_only_formats(path):
    tree = jinja2.Environment().parse(path.read_text(encoding="utf-8"))
    assert not list(tree.find_all((nodes.Add, nodes.Sub, nodes.Mul, nodes.Div, nodes.FloorDiv)))
    for call in tree.find_all(nodes.Call):
        if isinstance(call.node, nodes.Getattr) and call.node.attr != "items":
            assert getattr(call.node.node, "name", None) == "m", f"line {call.lineno}"


def test_no_result_compares_a_tasks_name():
    folders = ("pipeline/sections", "answers", "gaze", "report")
    files = [*TEMPLATES, *(path for name in folders for path in (PACKAGE / name).glob("*.py"))]
    named = r"""["'](verbal|viewing|adopted)["']|task["'\])]* *[!=]= *["']"""
    assert [path.name for path in files if re.search(named, path.read_text(encoding="utf-8"))] == []


NEW_SECTION = """
from functools import partial
from eyespy.report.people_charts import people_figure
from eyespy.report.section import Section

PLACE, TITLE = 21, "Longest looks"

def applies(study):
    return len(study.fixations) > 0

def build(study):
    table = study.fixations.groupby("participant", as_index=False)["duration_ms"].max()
    late = study.answers.assign(reason="late").head(3)
    return Section(
        tables={"longest": table},
        figures={"longest": partial(people_figure, table, {"duration_ms": "ms"})},
        values={"name": "<b>"},
        warnings=["Mind the looks."],
        left_out=[study.counted(late, "looks", late["reason"])],
    )
"""
NEW_TEMPLATE = """
{% call m.figure(figures.longest, "Looks") %}{{ tables.longest|length }} people{% endcall %}
{% macro finding() %}<li>Found {{ name }}.</li>{% endmacro %}
{% macro analysis() %}Looks were timed.{% endmacro %}
"""


@pytest.mark.rendered
def test_a_new_result_is_one_file_and_its_template(analysed, tmp_path, monkeypatch, request):
    (tmp_path / "longest.py").write_text(NEW_SECTION)
    (tmp_path / "longest.html").write_text(NEW_TEMPLATE)
    monkeypatch.setattr(sections, "__path__", [*sections.__path__, str(tmp_path)])
    request.addfinalizer(lambda: sys.modules.pop(f"{sections.__name__}.longest"))
    (analysed / "results/report.html").unlink()
    results = analyze(analysed)
    assert len(results.table("longest")) == 4 and results.warnings == ["Mind the looks."]
    assert (analysed / "results/figures/longest.png").exists()
    assert results.table("left_out").query("what == 'looks'")[["n", "code"]].values.tolist() == [
        [3, "late"]
    ]
    order = r"Found <b>\..* Accuracy and speed .* Longest looks 4 people Confusions .* were timed"
    assert re.search(order, words(analysed))


@pytest.mark.rendered
def test_a_figure_whose_data_did_not_change_is_not_drawn_again(analysed, monkeypatch):
    edited(Study.open(analysed), {"title": "One"})
    analyze(analysed)
    monkeypatch.setattr(figure_store, "figure_bytes", None)
    edited(Study.open(analysed), {"title": "Two"})
    analyze(analysed)
    assert words(analysed).startswith("Two")


def test_the_reports_own_numbers_follow_from_its_tables(analysed_once):
    text = words(analysed_once)
    trials, fixations, given = (
        stored(analysed_once, n) for n in ("trials", "fixations", "answers")
    )
    spoken = trials.query("task == 'verbal'")
    both = spoken.dropna(subset=["answer_1", "answer_2"])
    first = given.query("task == 'verbal' and prompt == 1")
    quality = (
        stored(analysed_once, "quality").query("chosen").merge(spoken[["participant", "trial"]])
    )
    spans, alike = stored(analysed_once, "trial_spans"), stored(analysed_once, "reliability")
    status = given.query("task == 'verbal'")["status"].tolist()
    for expected in (
        f"20 verbal trials · {len(fixations)} fixations",
        f"in {(both['answer_1'] != both['answer_2']).mean():.1%} (",
        f"began {first.query('not onset_doubtful')['onset_ms'].mean():,.0f} (",
        f"made {len(fixations) / len(spans):.1f} (",
        f"of {fixations['duration_ms'].mean():.0f} ms on average",
        f"spanned {spans['count_span'].mean():.0%} of",
        f"reliability of {alike['reliability'].median():.2f}",
        f"median of {alike['split_half_cc'].median():.2f} (CC)",
        f"median of {alike['nss'].median():.2f} at",
        f"whose mean error was {quality['validation_mean_deg'].mean():.2f}°",
        f"RMS-S2S was {quality['fixation_rms_s2s_deg'].median():.3f}°",
        f"STD {quality['fixation_std_deg'].median():.3f}°",
        f"lost {quality['data_loss'].mean():.1%} of samples",
        f"rate of {quality['effective_rate_hz'].mean():,.0f} Hz",
        f"{status.count('empty')} of 40 were empty",
        f"The recogniser accepted {status.count('accepted')}",
        "1,500 ms to answer",
    ):
        assert expected in text
    clear = sorted(first.query("participant == 'P02' and not onset_doubtful")["onset_ms"].dropna())
    row = stored(analysed_once, "voice_onsets").set_index("participant").loc["P02"]
    middle = (clear[len(clear) // 2] + clear[(len(clear) - 1) // 2]) / 2
    assert row.tolist() == ["verbal", 5, len(clear), pytest.approx(middle), clear[0], clear[-1]]


@pytest.mark.rendered
def test_discarded_gaze_counts_as_wholly_lost(analysed):
    next(analysed.glob("data/P02/verbal/*.edf")).write_bytes(b"not a recording")
    analyze(analysed, jobs=1)
    kept = stored(analysed, "trials").query("task == 'verbal' and participant != 'P02'")
    assert "The gaze of 5 trials was discarded" in words(analysed)
    assert f"brings the loss to {(kept['gaze_loss'].sum() + 5) / 20:.1%}" in words(analysed)


def test_the_audits_bound_is_clopper_and_pearsons():
    audit = answers._audit(pd.DataFrame({"n_audited": [30, 10], "n_audited_wrong": [2, 1]}))
    exact = stats.binomtest(3, 40, alternative="less").proportion_ci(0.95).high
    assert audit == {"n": 40, "wrong": 3, "share": 0.075, "bound": pytest.approx(exact)}


def test_a_second_day_adds_its_trials_once_and_no_person(analysed):
    before = analyze(analysed)
    before = {name: before.table(name) for name in before.names}
    shutil.copytree(analysed / "data/P01/verbal", analysed / "data/P01/verbal.2")
    rewrite_start(analysed / "data/P01/verbal.2", session="2")
    results = analyze(analysed, jobs=1)
    assert results.failed.empty
    for name in ("trial_spans", "answers_long", "quality", "sessions"):
        table = results.table(name)
        first_day, second_day = (
            table[table["session"] == day].drop(columns="session").reset_index(drop=True)
            for day in "12"
        )
        pd.testing.assert_frame_equal(first_day, before[name].drop(columns="session"))
        own = first_day.query("participant == 'P01' and task == 'verbal'").reset_index(drop=True)
        pd.testing.assert_frame_equal(second_day, own)
    assert set(results.table("pupil_tests")["n_participants"]) == {4}
    both = results.table("trials").query("excluded.isna()").dropna(subset="agree")
    gain = results.table("models").query("outcome == 'gain_percent'")
    assert set(gain["n"]) <= {25} and len(gain)
    for row in results.table("reidentified").itertuples():
        own = both[
            (both["stimulus"] == row.stimulus) & (both["smoothed"] == (row.group == "smoothed"))
        ]
        assert row.n == len(own)
    assert "Participant Session Task" in words(analysed)
