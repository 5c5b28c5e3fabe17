"""Heat maps, their statistics and the pupil analysis, on simulated gaze, beside numpy and MNE."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import separable
from benchmarks.harness import (
    Row,
    released_sources,
    time_call,
    time_command,
    time_python,
    time_with_function,
)
from eyespy.gaze.clusters import cluster_test
from eyespy.gaze.maps import Kernel
from eyespy.gaze.measures import MEASURES, measure
from eyespy.gaze.paired import compare_pair
from eyespy.gaze.pupil import pupil_response
from eyespy.gaze.pupil_traces import pupil_traces
from eyespy.gaze.similarity import reliability_table
from eyespy.gaze.span import trial_measures, trial_sweep
from eyespy.study.settings.analysis import Analysis
from tests.gaze import oracle

KERNEL = Kernel((1024, 768))
SCREEN = ("--screen", "1024x768")


def run(work: Path, quick: bool) -> Iterator[Row]:
    yield from _measures(work, quick)
    yield from _pictures(work, quick)
    yield from _clusters(quick)
    yield from _pupil(quick)


def _measures(work: Path, quick: bool) -> Iterator[Row]:
    rng, peer = np.random.default_rng(0), "separable numpy"
    n_trials = 740 if quick else 3883
    fixations, found = oracle.scattered(rng, n_trials), []
    ours = time_call(lambda: found.append(trial_measures(fixations, KERNEL)[list(MEASURES)]))
    theirs = time_call(lambda: found.append(separable.by_trial(fixations)))
    yield Row(f"measures of {n_trials} trials", ours.cpu_s, "CPU s", peer, theirs.cpu_s, "ratio 2")
    exact = [oracle.plain_measures(fixations[18 * n :][:18], KERNEL) for n in range(5)]
    for name, table in zip(("eyespy", peer), found, strict=True):
        worst = np.abs(table[:5].to_numpy(float) / pd.DataFrame(exact).to_numpy() - 1).max()
        yield Row(f"largest difference of {name} from scipy's filter", 100 * worst, "%")

    path = work / "trials.csv"
    options = ["--out", work / "maps", *SCREEN, "--no-images"]
    for n in (10, n_trials):
        fixations[: 18 * n].to_csv(path, index=False)
        ours = time_command("heatmap", path, *options, "--by", "participant,trial")
        theirs = time_python([separable.__file__, path, work / "measures.csv"])
        yield Row(f"measures of {n} trials, command", ours.cpu_s, "CPU s", peer, theirs.cpu_s)
    cost = time_command(
        "heatmap", path, *options, "--by", "stimulus", "--areas-at", 0.5, "--similarity"
    )
    yield Row("areas and similarity of 74 stimuli, command", cost.cpu_s, "CPU s")
    cost = time_call(lambda: trial_sweep(fixations, KERNEL))
    yield Row(f"cut-off sweep of {n_trials} trials", cost.cpu_s, "CPU s")
    cost = time_call(lambda: reliability_table(fixations, KERNEL, rng))
    yield Row("reliability of 74 stimuli", cost.cpu_s, "CPU s")

    many = fixations[:5000]
    calls = partial(measure, many, KERNEL), partial(separable.measures, *separable.arrays(many))
    ours_ms, theirs_ms = (1000 * time_call(call, 5).cpu_s for call in calls)
    yield Row("measures of 5,000 fixations", ours_ms, "CPU ms", peer, theirs_ms, "ratio 2")


def _pictures(work: Path, quick: bool) -> Iterator[Row]:
    fixations = oracle.scattered(np.random.default_rng(1), 2000 if quick else 55_556)
    fixations.to_csv(path := work / "many.csv", index=False)
    for name, by in (("one selection", ()), ("74 selections", ("--by", "stimulus")))[: 2 - quick]:
        command = partial(time_with_function, "heatmaps", "heatmap", path, *SCREEN, *by, "--out")
        ours, ours_s = command(work / "drawn")
        old, old_s = command(work / "drawn-before", sources=released_sources(work))
        name, goal = f"{len(fixations):,} fixations drawn, {name}", "" if quick else "ratio 6"
        yield Row(f"{name}, command", ours.cpu_s, "CPU s", "0.1.0", old.cpu_s, goal)
        yield Row(f"{name}, function", ours_s, "CPU s", "0.1.0", old_s, goal)
        yield Row(name, ours.peak_mb, "MB", "0.1.0", old.peak_mb)


def _clusters(quick: bool) -> Iterator[Row]:
    rng, n_runs = np.random.default_rng(2), 30 if quick else 1000
    for name, runs, truth, goal in (
        ("no effect, orders 10:10", n_runs, {"n_people": (10, 10)}, "at most 7"),
        ("time alone, orders 17:3", n_runs, {"n_people": (17, 3), "time_pull": 0.7}, "at most 7"),
        ("half of gaze follows the answer, orders 12:8", n_runs // 10, {"answer_pull": 0.5}, ""),
    ):
        fired = [
            compare_pair(
                *oracle.reidentified(rng, **truth),
                ("4", "9"),
                KERNEL,
                Analysis(permutations=199, seed=seed),
            ).significant
            for seed in range(runs)
        ]
        yield Row(f"cluster test fires, {name}, {runs} runs", 100 * np.mean(fired), "%", goal=goal)

    maps, first = oracle.smooth_noise(rng, 24, (64, 85)), np.arange(24) < 14
    permutations, found = 500 if quick else 5000, []
    oracle.mne_clusters(maps, first, 2)  # imports MNE
    everywhere = np.ones(maps.shape[1:], bool)
    ours = time_call(lambda: found.append(cluster_test(maps, first, everywhere, permutations, rng)))
    theirs = time_call(lambda: found.append(oracle.mne_clusters(maps, first, permutations)))
    yield Row(
        f"cluster test, {permutations} permutations", ours.cpu_s, "CPU s", "MNE", theirs.cpu_s
    )
    clusters, (_, masks, p) = found
    gap = np.abs([clusters.p[clusters.labels[mask][0]] for mask in masks] - p).max()
    yield Row(f"largest difference from MNE's p in {len(p)} clusters", gap, "")


def _pupil(quick: bool) -> Iterator[Row]:
    rng = np.random.default_rng(3)
    people = list(oracle.pupil_study(rng, *((12, 30) if quick else (53, 74))))
    trials = pd.concat(own for _, own in people)
    traces = [pupil_traces(*person) for person in people]
    cost = time_call(lambda: pupil_response(traces, trials))
    yield Row(f"pupil analysis of {len(trials)} trials", cost.cpu_s, "CPU s")
    session = next(oracle.pupil_study(rng, 1, 74, rate_hz=500))
    yield Row(
        "pupil traces of one session", time_call(lambda: pupil_traces(*session)).cpu_s, "CPU s"
    )
