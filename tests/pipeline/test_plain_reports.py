"""Reports of studies that lack something, or whose factors are awkward."""

import pytest

import eyespy
from eyespy.study.folder import Study
from tests.pipeline.honest import assert_tells_only_what_ran
from tests.pipeline.test_sections import words
from tests.pipeline.visual_world import adopted, trial_lines
from tests.stimuli.studies import edited, written_study

KEYED = """tasks = ["own"]
[task.own]
trials = "naming.xlsx"
end = "key"
keys = {{ yes = "j", no = "f" }}
expect = "yes"
gaze = {gaze}
[[task.own.show]]
image = "{{picture}}"
size_deg = 4
at_deg = [-10, 5]
"""
PICTURES = [{"picture": name} for name in ("boat.png", "tree.png", "star.png")]


def without(*people):
    def left(request, folder):
        study = request.getfixturevalue("analysed")
        conditions = eyespy.analyze(study).table("trials").groupby("participant")["condition"]
        names = people or conditions.first().loc[lambda own: own == "B"].index
        return edited(Study.open(study), {"exclude": {"participants": list(names)}}).root

    return left


def keyed(gaze):
    def simulated(request, folder):
        eyespy.build_stimuli(written_study(folder, KEYED.format(gaze=gaze), PICTURES))
        eyespy.simulate_participants(folder, 2, jobs=1)
        return folder

    return simulated


@pytest.mark.parametrize(
    ("make", "told", "untold"),
    [
        (without("P02", "P03", "P04"), "1 participant ·", "Comparisons"),
        (without(), "2 participants ·", "What the conditions are"),
        (keyed("false"), "Answers by hand were right", "gaze|digits"),
        (keyed("true"), "where people looked", "Spoken|digits"),
    ],
    ids=["one person", "one condition", "no gaze", "no audio"],
)
def test_a_report_tells_only_what_ran(request, tmp_path, make, told, untold):
    """Each template's report gets the same check where the templates are run."""
    study = make(request, tmp_path / "own")
    eyespy.analyze(study, jobs=1)
    assert_tells_only_what_ran(study)
    assert told in words(study)
    assert [text for text in untold.split("|") if text in words(study)] == []


def test_awkward_factors_of_an_adopted_study_are_told(tmp_path):
    def lines(number, person):
        related = (number + person) % 2
        *trial, item, word_ms, relation, result = trial_lines(number, related, lag_ms=4 * person)
        twin = relation.replace("relation", "twin") + "x"
        level = f"{relation.partition('relation')[0]}relation_list one"
        named = [] if (number, person) == (2, 0) else [item]
        return [*trial, *named, word_ms, level, twin, *[relation][: number > 1], result]

    recipe = """[analysis]
factors = ["Relation", "twin", "relation_list"]
model_areas = ["Target", "distracter"]
[analysis.time_courses.word]
lock = "WORD"
window_ms = [0, 1000]
factor = "relation"
"""
    people = [[lines(number, person) for number in range(1, 6)] for person in range(4)]
    study = adopted(tmp_path, people, recipe)
    results = eyespy.analyze(study, jobs=1)
    assert_tells_only_what_ran(study)
    assert [warning.split(" of ")[0] for warning in results.warnings] == [
        "The factor relation_list",
        "The area distracter",
    ]
    assert "(1 | stimulus)" in results.table("models")["formula"].iloc[0]
    for sentence in (
        "Left out, because a factor is empty: 4 observations",
        "Mind that twin, relation by twin cannot be tested",
        # Four people can be shuffled in 16 ways, so no p is under 0.125.
        "Looks to target with related and unrelated: too few participants",
    ):
        assert sentence in words(study)


DECISION = """tasks = ["own"]
[task.own]
trials = "naming.xlsx"
end = "key"
keys = { word = "j", nonword = "f" }
expect = "{lexicality}"
gaze = false
block_order = "balanced"
[[task.own.show]]
text = "{letters}"
[analysis]
factors = ["lexicality", "frequency"]
"""


def test_a_factor_that_only_words_have_leaves_lexicality_its_own_model(tmp_path):
    kinds = [("word", "high"), ("word", "low"), ("nonword", None)] * 4
    rows = [
        {"letters": f"w{n}", "lexicality": kind, "frequency": frequency, "block": "ab"[n // 6]}
        for n, (kind, frequency) in enumerate(kinds)
    ]
    rows.append(rows[0] | {"block": "practice"})
    study = written_study(tmp_path, DECISION, rows).root
    eyespy.build_stimuli(study)
    eyespy.simulate_participants(study, 3, jobs=1)

    results = eyespy.analyze(study, jobs=1)

    answers = results.table("answers")
    answers = answers[answers["excluded"].isna() & answers["correct"]]
    tests = results.table("models").query("outcome == 'time_ms'").dropna(subset="factor")
    assert dict(zip(tests["factor"], tests["n"], strict=True)) == {
        "lexicality": len(answers),
        "frequency": answers["frequency"].count(),
    }
    means = answers.groupby("frequency")["response_ms"].mean()
    assert_tells_only_what_ran(study)
    for sentence in (
        f"{means['low']:.0f} ms for low against {means['high']:.0f} ms for high",
        "but there are too few people or stimuli to tell",
        "By lexicality",
        "By frequency",
        "within 2 blocks, whose order was balanced over participants. Practice trials came first",
        "was set to",
    ):
        assert sentence in words(study)


def test_a_factor_with_nothing_to_compare_is_told(tmp_path):
    trials = [[x for x in trial_lines(n, n % 2) if "IAREA" not in x] for n in (1, 2)]
    study = adopted(tmp_path, [trials], '[analysis]\nfactors = ["relation"]\n')
    eyespy.analyze(study, jobs=1)
    assert "Not compared: relation" in words(study)
