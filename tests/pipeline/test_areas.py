"""Areas, periods, time courses, cleaning and exclusions, from study.toml to the report."""

import pandas as pd
import pytest

import eyespy
from benchmarks.areas import planted_span
from tests.pipeline.test_sections import words
from tests.pipeline.visual_world import adopted, trial_lines, with_recipe

RECIPE = """
[analysis.periods.before]
end = "word"
[analysis.periods.after]
start_offset_ms = "{word_ms}"
end = "WORD"
end_offset_ms = 600
[analysis.periods.never]
start = "no such message"
[analysis.time_courses.word]
lock = "WORD"
window_ms = [-200, 1000]
bin_ms = 100
areas = ["Target"]
factor = "relation"
[analysis.time_courses.both]
offset_ms = "{word_ms}"
window_ms = [0, 1000]
areas = ["target", "distractor"]
denominator = "areas"
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    people = [
        [trial_lines(n, related=(n + person) % 2, lag_ms=4 * person) for n in range(1, 7)]
        for person in range(8)
    ]
    return eyespy.analyze(adopted(tmp_path_factory.mktemp("world"), people, RECIPE), jobs=1)


def first(table, **values):
    """Return rows of the first person's first trial: related, with its word at 600 ms."""
    for name, value in {"participant": "p1", "trial": 1, **values}.items():
        table = table[table[name] == value]
    return table


def test_fixations_that_cross_a_period_s_border_are_trimmed(results):
    areas = first(results.table("areas"))
    assert list(areas.columns[:8]) == [
        *("participant", "session", "task", "trial", "stimulus", "period", "area_id", "area")
    ]
    assert areas.set_index(["period", "area"])["dwell_ms"].to_dict() == {
        ("trial", "target"): 1000,
        ("trial", "distractor"): 700,
        ("before", "target"): 0,
        ("before", "distractor"): 300,
        ("after", "target"): 200,
        ("after", "distractor"): 400,
    }
    assert first(areas, period="after")["first_entry_ms"].tolist() == [1000, 600]
    # The fixation in progress at the onset counts from there, outside both areas.
    assert first(areas, period="trial")["dwell_share"].tolist() == [0.5, 0.35]
    assert set(areas["relation"]) == {"related"}
    assert first(results.table("fixations"))["area_id"].fillna(0).tolist() == [0, 2, 1]
    moves = first(results.table("transitions"), period="trial")
    assert moves[["from_area", "to_area", "n_transitions"]].values.tolist() == [
        ["distractor", "target", 1]
    ]


def test_a_period_whose_event_never_comes_is_counted_and_warned_of(results):
    left_out = results.table("left_out").groupby(["what", "code"])["n"].sum()
    assert left_out["trials' period never", "no_period"] == 48
    assert [warning for warning in results.warnings if "never" in warning]


def test_looks_and_pupil_are_locked_to_the_event(results):
    looks = first(results.table("looks"), time_course="word")
    assert looks["bin_ms"].tolist() == list(range(-200, 1000, 100))
    assert looks["n_samples"].tolist() == [0] * 6 + [25] * 6
    assert set(looks["n_valid"]) == {25}
    in_areas = first(results.table("looks"), time_course="both", trial=2, area="target")
    assert (in_areas["n_valid"] > 0).tolist() == [True] * 8 + [False] * 12
    pupil = first(results.table("pupil_course"), time_course="word")
    assert pupil["change_percent"].tolist() == [0] * 6 + [4.8] + [10] * 5


def test_the_planted_effect_is_found_and_no_other(results):
    clusters = results.table("time_course_clusters").query("time_course == 'word' and p < 0.05")
    found = clusters[["measure", "first", "start_ms", "end_ms"]].values.tolist()
    assert found == [["looks", "related", 400, 1000]]
    page = words(results.report.parents[1])
    assert "a cluster from 400 to 1,000 ms with related higher by 97.7 percentage points" in page
    assert "Pupil size with related and unrelated: no difference over time was found" in page
    means = results.table("time_course_means").set_index(["time_course", "area", "level", "bin_ms"])
    # People turn 0 to 7 samples late.
    assert means["mean"]["word", "Target", "related", 400] == pytest.approx(1 - 3.5 / 25)


def test_the_report_gives_each_area_s_means(results):
    means = results.table("area_means").set_index(["period", "area"]).loc["after", "target"]
    assert (means["fixated_percent"], means["dwell_ms"]) == (50, (200 - 14) / 2)
    assert "24 moves from a fixation" in words(results.report.parents[1])


@pytest.mark.parametrize("samples", [True, False])
def test_looks_need_no_settings_and_no_samples(tmp_path, samples):
    study = adopted(tmp_path, [[trial_lines(1, True)]], samples=samples)
    looks = first(eyespy.analyze(study, jobs=1).table("looks"), area="target")[:40]
    assert looks["bin_ms"].tolist() == list(range(0, 2000, 50))
    assert looks["proportion"].tolist() == [0] * 20 + [1] * 20


def test_exclusions_by_variable_and_quality_are_counted(tmp_path):
    trials = [trial_lines(1, True), trial_lines(2, False), trial_lines(3, True, blink=True)]
    study = adopted(tmp_path, [trials, [trial_lines(1, True, 8)]])
    eyespy.analyze(study, jobs=1)
    tests = '["relation!=Related", "gaze_loss>0.25", "relaton=x"]'
    results = eyespy.analyze(with_recipe(study, f"[exclude]\nwhere = {tests}"), jobs=1)
    for name in ("trials", "areas", "looks", "fixations"):
        table = results.table(name)
        assert set(table.loc[table["excluded"].isna(), "trial"]) == {1}
    counts = results.table("left_out").query("what == 'trials'")
    assert counts[["n", "code"]].values.tolist() == [[1, "listed"]] * 2
    assert "gaze_loss>0.25" in words(study).replace("&gt;", ">")
    assert [warning for warning in results.warnings if "relaton" in warning]

    recipe = "[analysis.time_courses.late]\nwindow_ms = [1000, 2000]\nmax_loss = 0.5"
    results = eyespy.analyze(with_recipe(study, recipe), jobs=1)
    assert set(results.table("looks").dropna(subset="excluded")["trial"]) == {3}
    assert results.table("left_out").query("code == 'window_lost'")["n"].tolist() == [1]


def test_cleaning_changes_the_measures_and_never_the_record(tmp_path):
    recipe = "[analysis.cleaning]\ndrift_target_px = [400, 300]\nmax_fixation_ms = 950"
    study = adopted(tmp_path, [[trial_lines(1, True, error_px=55)]], recipe)
    results = eyespy.analyze(study, jobs=1)
    fixations = results.table("fixations")
    assert fixations["x_px"].tolist() == [455, 755, 155]
    assert fixations["excluded"].iloc[2] == "longer than max_fixation_ms"
    assert results.table("areas")["dwell_ms"].tolist() == [0, 700]
    assert results.table("looks").groupby("area")["n_samples"].sum().tolist() == [175, 250]
    assert "Drift was taken off 1 of 1 trial, by a median of 55 px" in words(study)


def test_a_heat_map_of_a_period_has_the_trimmed_fixations(results, tmp_path):
    (tmp_path / "areas.csv").write_text("area,left,top,right,bottom\nmiddle,350,250,450,350\n")
    study, areas = results.report.parents[1], tmp_path / "areas.csv"
    maps = eyespy.heatmaps(study, where="period=before", areas=areas)
    assert maps.dwell[["n_trials", "dwell_ms"]].values.tolist() == [[48, 48 * 300]]


def test_the_export_has_data_viewer_s_names_and_a_pair_of_reports_a_period(results, tmp_path):
    out = eyespy.export(results.report.parents[1], tmp_path / "out", "dataviewer")
    assert len(list(out.glob("*.txt"))) == 6
    fixations, areas = (
        pd.read_csv(out / name, sep="\t", dtype=str)
        for name in ("fixation_report.txt", "ia_report_before.txt")
    )
    assert (len(fixations), len(areas)) == (48 * 3, 48 * 2)
    names = [f"CURRENT_FIX_{name}" for name in ("INDEX", "START", "END", "INTEREST_AREAS")]
    assert fixations[[*names, "NEXT_FIX_X"]][:3].values.tolist() == [
        ["1", "0", "296", "[ ]", "700"],
        ["2", "300", "996", "[ 2]", "100"],
        ["3", "1000", "1996", "[ 1]", "."],
    ]
    names = ["RECORDING_SESSION_LABEL", "IA_LABEL", "IA_DWELL_TIME", "IA_SKIP", "IA_REGRESSION_IN"]
    assert areas[[*names, "IA_TYPE", "relation"]][:2].values.tolist() == [
        ["p1", "target", "0", "1", ".", "RECTANGLE", "related"],
        ["p1", "distractor", "300", "0", "0", "ELLIPSE", "related"],
    ]


def test_a_poor_or_missing_validation_costs_the_trial_its_gaze(tmp_path):
    said = "!CAL VALIDATION HV9 R RIGHT FAIR ERROR 1.20 avg. 1.90 max OFFSET 0.1 deg. 1.0,1.0 pix."
    trials = [trial_lines(1, True), [f"MSG\t15000 {said}"], trial_lines(2, True)]
    trials += [[f"MSG\t25000 {said.replace('1.20', '0.90')}"], trial_lines(3, True)]
    study = adopted(tmp_path, [trials], "[analysis]\nmax_validation_deg = 1")
    reasons = eyespy.analyze(study, jobs=1).table("areas").groupby("trial")["excluded"].first()
    assert reasons.fillna("").tolist() == [
        "not validated, which max_validation_deg requires",
        "validation error over 1 degrees",
        "",
    ]


def test_a_simulated_namer_s_span_is_recovered(tmp_path):
    eyespy.init_study(tmp_path / "ran", "rapid-naming")
    eyespy.simulate_participants(tmp_path / "ran", 1, jobs=1)
    results = eyespy.analyze(tmp_path / "ran", jobs=1)
    (span,) = planted_span(tmp_path / "ran")
    assert span.ours == pytest.approx(span.peer, abs=20)
    (person,) = results.table("eye_voice_spans").itertuples()
    assert person.median_onset_span_ms == pytest.approx(span.peer, abs=25)
    spoken = results.table("words").query("excluded.isna()")
    assert results.n_doubtful == (spoken["status"] == "doubtful").sum() > 0
    assert f"by {person.median_onset_span_ms:.0f} ms, as a median" in words(tmp_path / "ran")
    mean = results.table("area_means").iloc[0]
    assert f"first pass in {mean.skipped_percent:.1f}% of" in words(tmp_path / "ran")
    left_out = results.table("left_out")
    misread = spoken.query("match in ('wrong', 'omitted') and status != 'doubtful'")
    assert left_out.query("code == 'misread'")["n"].sum() == len(misread)
    assert (
        left_out.loc[left_out["what"].str.contains("spans"), "n"].sum()
        == person.n_words - person.n_spans
    )
