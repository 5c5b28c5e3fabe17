"""Areas, lines of text and time courses: public answers, error rates, and speed beside peers."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage, special

import eyespy
from benchmarks import areas_material
from benchmarks.harness import DATA, Row, time_call
from benchmarks.reader import real_reader
from eyespy.answers.statistics import ALPHA
from eyespy.gaze.courses.bins import bin_looks, window_loss
from eyespy.gaze.courses.clusters import compare_courses
from eyespy.gaze.interest.measures import area_measures
from eyespy.gaze.lines.vote import LEAST_AGREEMENT, assign_lines
from eyespy.study.settings.analysis import TimeCourse

_TEMPLATES = {"reading": 3, "rapid-naming": 3, "visual-world": 10}
DESIGNS = ("within", "latin square", "between items", "between people")


def run(work: Path, quick: bool) -> Iterator[Row]:
    folder = DATA / "paradigms"
    fixations, words = areas_material.carr(folder / "carr2022")
    yield from _lines(fixations, words)
    for item in (None, "stimulus"):
        n_dropped, clusters = eyetrackingr_result(folder / "word_recognition", item)
        for row in clusters.itertuples():
            name = f"word_recognition, item={item}, {n_dropped} dropped, from {row.start_ms} ms"
            yield Row(name, float(clusters["p"][row.Index]), f"p, for a sum of t of {row.sum_t}")
    yield Row("VWPre's bins reproduced", vwpre_bins(folder / "vwpre")[0], "", goal="3840")
    n_runs = 50 if quick else 500
    for design in DESIGNS:
        for item_sd in (0.6, 0):
            ours, usual = (100 * null_rate(design, n_runs, i, item_sd) for i in ("stimulus", None))
            name = f"null runs that fire, {design}, items' SD {item_sd}"
            yield Row(name, ours, "%", "by participants alone", usual, "about 5")
    yield from _speed(fixations, words, quick)
    yield from _real_reader(work)
    for template, n_people in () if quick else _TEMPLATES.items():
        eyespy.init_study(work / template, template)
        eyespy.simulate_participants(work / template, n_people)
        eyespy.analyze(work / template)
        yield from (planted_looks if template == "visual-world" else planted_span)(work / template)


def _real_reader(work: Path) -> Iterator[Row]:
    words = eyespy.analyze(real_reader(work).root).table("words")
    words = words[words["expected_index"].notna() & (words["match"] != "repeated")]
    for name in ("onset_span_ms", "span_areas"):
        yield Row(f"a real reader's words with {name}", 100 * words[name].notna().mean(), "%")
    for name, own in [*words.groupby("stimulus"), ("all", words)]:
        yield Row(f"median span, {name}", own["onset_span_ms"].median(), "ms")


def planted_span(study: Path) -> Iterator[Row]:
    """The simulation plants the start of the saccade to a word, and a span begins at its end."""
    truth = pd.concat(
        pd.read_csv(path).assign(participant=path.parents[1].name)
        for path in study.glob("data/*/*/truth_words.csv")
    ).query("match == 'right'")
    words = pd.read_csv(study / "results/words.csv").dropna(subset="onset_span_ms")
    words = words.merge(
        truth, on=["participant", "trial", "expected_index"], suffixes=("", "_true")
    )
    saccades = pd.read_csv(study / "results/saccades.csv")
    planted_ms = (words["onset_ms_true"] - words["look_ms"]).mean() - saccades[
        "duration_ms"
    ].median()
    name = f"{study.name}: mean span of {len(words)} words, of {len(truth)} said rightly"
    yield Row(name, words["onset_span_ms"].mean(), "ms", "planted", planted_ms, "within 20 ms")


def planted_looks(study: Path) -> Iterator[Row]:
    """Saccades begin to favour the target 150 ms after the word, and take about 50 ms."""
    looks = pd.read_csv(study / "results/looks.csv")
    looks = looks[looks["excluded"].isna()]
    clusters = compare_courses(looks, "area", ("target", "distractor")).clusters
    start_ms = clusters.loc[clusters["p"] < ALPHA, "start_ms"].min()
    yield Row("looks to the target exceed the distractor's from", start_ms, "ms", "planted", 200)


def _lines(fixations: pd.DataFrame, words: pd.DataFrame) -> Iterator[Row]:
    found = fixations.join(assign_lines(fixations, words))
    for group, rows in [*found.groupby("age_group"), ("all", found)]:
        kept = rows.dropna(subset="true_line")
        right = kept["line"].fillna(0) == kept["true_line"]
        yield Row(f"wrong lines, {group}", (~right).sum(), f"of {len(kept)}")
        yield Row(f"worst trial, {group}", 100 * right.groupby(kept["trial"]).mean().min(), "%")
    agreement = found.groupby("trial")["line_agreement"].mean()
    yield Row("trials flagged", (agreement < LEAST_AGREEMENT).sum(), f"of {len(agreement)}")
    yield Row("the vote", time_call(lambda: assign_lines(fixations, words)).cpu_s, "CPU s")


def eyetrackingr_result(folder: Path, item: str | None) -> tuple[int, pd.DataFrame]:
    """Return the number of trials that its vignette drops, and the clusters."""
    samples, areas = areas_material.word_recognition(folder)
    trial = ["participant", "stimulus"]
    course = TimeCourse(window_ms=(15_500, 21_000), bin_ms=100, denominator="areas")
    looks = bin_looks(samples, areas, samples[trial].drop_duplicates(), course)
    lossy = window_loss(looks, trial) > 0.25
    kept = looks[~lossy & (looks["area"] == "Animate")]
    kept["target"] = np.where(kept["stimulus"].str.contains("Spoon|Bottle"), "thing", "animal")
    test = compare_courses(kept, "target", ("animal", "thing"), item=item)
    return len(looks[lossy].drop_duplicates(trial)), test.clusters


def vwpre_bins(folder: Path) -> tuple[int, int]:
    """Return how many of its bins we reproduce, counts and logits, and how many it has."""
    samples, areas, theirs = areas_material.vwpre(folder)
    trial = ["participant", "trial"]
    ours = bin_looks(
        samples,
        areas,
        samples[trial].drop_duplicates(),
        TimeCourse(denominator="all", window_ms=(-100, 5000)),
    )
    same = pd.Series(True, theirs.index)
    for name, own in ours.groupby("area"):
        both = theirs.merge(own, "left", left_on=[*trial, "Time"], right_on=[*trial, "bin_ms"])
        same &= (both["n_samples"] == both[f"IA_{name}_C"]) & (both["n_valid"] == both["NSamples"])
        same &= (both["empirical_logit"] - both[f"IA_{name}_ELogit"]).abs() < 1e-4
    return int(same.sum()), len(theirs)


def simulated_looks(
    rng: np.random.Generator, design: str, item_sd: float = 0.6, effect: float = 0
) -> pd.DataFrame:
    """Return looks of 24 people at 24 items in 30 bins, with ``effect`` in logits from 500 ms.

    Each person and item has a slow course of its own at each level, and gaze stays for a while.
    """
    n, n_bins = 24, 30
    person, item, level = (each.ravel() for each in np.indices((n, n, 2)))
    shown = {"latin square": person + item, "between items": item, "between people": person}
    met = level == shown.get(design, level) % 2
    person, item, level = person[met], item[met], level[met]

    def wander(*shape: int, over_bins: float) -> np.ndarray:
        noise = rng.standard_normal((*shape, n_bins + 40))
        smooth = ndimage.gaussian_filter1d(noise, over_bins)[..., 20:-20]
        return np.asarray(smooth * np.sqrt(2 * np.sqrt(np.pi) * over_bins))

    logit = 0.6 * (wander(n, over_bins=5)[person] + wander(n, 2, over_bins=5)[person, level])
    logit += item_sd * (wander(n, over_bins=5)[item] + wander(n, 2, over_bins=5)[item, level])
    logit += effect * (level[:, None] == 0) * (np.arange(n_bins) >= 10) - 0.5
    looking = special.ndtr(wander(len(person), over_bins=2)) < special.expit(logit)
    return pd.DataFrame(
        {
            "participant": person.repeat(n_bins),
            "stimulus": item.repeat(n_bins),
            "level": np.array(["a", "b"])[level].repeat(n_bins),
            "bin_ms": np.tile(50 * np.arange(n_bins), len(person)),
            "n_samples": 25 * looking.ravel(),
            "n_valid": 25,
        }
    )


def null_rate(
    design: str, n_runs: int, item: str | None = "stimulus", item_sd: float = 0.6
) -> float:
    """Return the share of studies without an effect in which a cluster is significant."""
    fired = 0
    for seed in range(n_runs):
        looks = simulated_looks(np.random.default_rng(seed), design, item_sd)
        test = compare_courses(looks, "level", ("a", "b"), item=item, permutations=499, seed=seed)
        fired += bool((test.clusters["p"] <= ALPHA).any())
    return fired / n_runs


def _speed(fixations: pd.DataFrame, words: pd.DataFrame, quick: bool) -> Iterator[Row]:
    """Each program starts from its own objects, and goes from positions to measures."""
    fixations = fixations.assign(trial=pd.factorize(fixations["trial"])[0])
    ours_s = time_call(lambda: area_measures(fixations, words), 5).cpu_s
    for name, peer in (("eyekit", _eyekit_s), ("pymovements", _pymovements_s)):
        yield Row(
            f"measures of {len(fixations)} fixations",
            ours_s,
            "CPU s",
            name,
            peer(fixations, words),
            "ratio 10",
        )
    for copies in (10,) if quick else (10, 100):
        many = pd.concat(fixations.assign(participant=n) for n in range(copies))
        cost = time_call(lambda many=many: area_measures(many, words))  # type: ignore[misc]
        yield Row(f"measures of {len(many)} fixations", cost.cpu_s, "CPU s")


def _eyekit_s(fixations: pd.DataFrame, words: pd.DataFrame) -> float:
    import eyekit

    passages = eyekit.io.load(DATA / "paradigms/carr2022/passages.json")
    areas = {name: list(passage.words()) for name, passage in passages.items()}
    rows = fixations.assign(end_ms=fixations["trial_ms"] + fixations["duration_ms"])
    trials = [
        {
            "fixations": eyekit.FixationSequence(
                own[["x_px", "y_px", "trial_ms", "end_ms"]].values.tolist()
            ),
            "interest_areas": areas[own["stimulus"].iloc[0]],
        }
        for _, own in rows.groupby("trial")
    ]
    measures = ["number_of_fixations", "total_fixation_duration", "initial_fixation_duration"]
    measures += ["gaze_duration", "go_past_duration", "second_pass_duration"]
    measures += ["initial_landing_distance", "number_of_regressions_in"]
    return time_call(lambda: eyekit.measure.interest_area_report(trials, measures)).cpu_s


def _pymovements_s(fixations: pd.DataFrame, words: pd.DataFrame) -> float:
    import polars as pl
    import pymovements as pm
    from pymovements.measure.reading import compute_reading_measures

    words = words.assign(word_idx=words.groupby("stimulus").cumcount()).rename(
        columns={"text": "word"}
    )
    sides = {"start_x_column": "left_px", "start_y_column": "top_px"}
    sides |= {"end_x_column": "right_px", "end_y_column": "bottom_px"}
    texts = {
        name: pm.stimulus.TextStimulus(
            pl.from_pandas(own.drop(columns="stimulus")), aoi_column="word", **sides
        )
        for name, own in words.groupby("stimulus")
    }
    names = {"trial_ms": "onset", "x_px": "location_x", "y_px": "location_y"}
    rows = fixations.assign(
        name="fixation", offset=fixations["trial_ms"] + fixations["duration_ms"]
    )
    events = {
        name: pm.Events(
            pl.from_pandas(own[["trial", "name", "offset", *names]].rename(columns=names))
        )
        for name, own in rows.groupby("stimulus")
    }
    shown = fixations.groupby("trial")["stimulus"].first()

    def work() -> None:
        for name, own in events.items():
            own.map_to_aois(texts[name], verbose=False)
        mapped = pl.concat(own.frame for own in events.values())
        areas = {trial: texts[name].aois for trial, name in shown.items()}
        compute_reading_measures(mapped, areas, group_columns=["trial"])

    return time_call(work).cpu_s
