"""Heat maps, their statistics and the pupil analysis, on simulated gaze, beside scipy and MNE."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.harness import Row, time_call, time_command, time_python
from eyespy.gaze.clusters import cluster_test
from eyespy.gaze.maps import Kernel, heat_map
from eyespy.gaze.measures import MEASURES, measure
from eyespy.gaze.paired import compare_pair
from eyespy.gaze.pupil import pupil_response
from eyespy.gaze.pupil_traces import pupil_traces
from eyespy.gaze.similarity import reliability_table
from eyespy.gaze.span import trial_measures, trial_sweep
from eyespy.report.gaze_images import backdrop
from eyespy.report.gaze_maps import heat_map_figure
from eyespy.report.style import save_figure
from eyespy.study.settings.analysis import Analysis
from tests.gaze import oracle

KERNEL = Kernel((1024, 768))
# What an analyst would write instead of the command, for a small table.
GLUE = """
import sys, numpy as np, pandas as pd
from scipy import ndimage
for _, rows in pd.read_csv(sys.argv[1]).groupby(["participant", "trial"]):
    for weights in (1, rows["duration_ms"]):
        pixels = np.zeros((768, 1024))
        np.add.at(pixels, (rows["y_px"].astype(int), rows["x_px"].astype(int)), weights)
        heat = ndimage.gaussian_filter(pixels, 24, mode="constant")
        print(ndimage.binary_fill_holes(heat >= 0.1075 * heat.max()).sum(), heat.std())
"""


def run(work: Path, quick: bool) -> Iterator[Row]:
    for part in (_measures(work, quick), _pictures(work, quick), _clusters(quick), _pupil(quick)):
        yield from part


def _measures(work: Path, quick: bool) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    n_trials, n_plain = (740, 5) if quick else (3883, 40)
    fixations = oracle.scattered(rng, n_trials)
    sample = [fixations[18 * trial : 18 * trial + 18] for trial in range(n_plain)]
    plain: list[dict[str, float]] = []
    cost = time_call(lambda: plain.extend(oracle.plain_measures(rows, KERNEL) for rows in sample))
    peer = f"scipy, scaled up from {n_plain} trials", cost.cpu_s * n_trials / n_plain
    ours = trial_measures(fixations, KERNEL)[list(MEASURES)][:n_plain].astype(float)
    worst = (ours / pd.DataFrame(plain) - 1).abs().max(axis=None)
    yield Row("six measures, largest difference from scipy", 100 * worst, "%")
    name = f"measures of {n_trials} trials"
    cost = time_call(lambda: trial_measures(fixations, KERNEL))
    yield Row(f"{name}, API", cost.cpu_s, "CPU s", *peer, "ratio 100")

    large, small = work / "large.csv", work / "small.csv"
    fixations.to_csv(large, index=False)
    fixations[: 18 * 10].to_csv(small, index=False)
    options = ["--out", work / "maps", "--screen", "1024x768", "--no-images"]
    by_trial = [*options, "--by", "participant,trial"]
    cost = time_command("heatmap", large, *by_trial)
    yield Row(f"{name}, command", cost.cpu_s, "CPU s", *peer, "" if quick else "ratio 100")
    cost, glue = time_command("heatmap", small, *by_trial), time_python(["-c", GLUE, small])
    yield Row("measures of 10 trials, command", cost.cpu_s, "CPU s", "scipy script", glue.cpu_s)
    if not quick:
        batch = work / "batch.csv"
        fixations[["participant", "trial"]].drop_duplicates().to_csv(batch, index=False)
        cost = time_command("heatmap", large, *options, "--batch", batch)
        yield Row(f"{name}, command with --batch", cost.cpu_s, "CPU s", *peer)
        cost = time_command(
            "heatmap", large, *options, "--by", "stimulus", "--areas-at", 0.5, "--similarity"
        )
        yield Row("areas and similarity of 74 stimuli, command", cost.cpu_s, "CPU s")
    yield Row(
        f"cut-off sweep of {n_trials} trials",
        time_call(lambda: trial_sweep(fixations, KERNEL)).cpu_s,
        "CPU s",
    )
    cost = time_call(lambda: reliability_table(fixations, KERNEL, rng))
    yield Row("reliability of 74 stimuli", cost.cpu_s, "CPU s")

    many = fixations[:5000]
    for name, ours_call, plain_call in (
        (
            "one map",
            lambda: heat_map(many, KERNEL),
            lambda: oracle.plain_map(many, KERNEL, "duration"),
        ),
        (
            "six measures",
            lambda: measure(many, KERNEL),
            lambda: oracle.plain_measures(many, KERNEL),
        ),
    ):
        ours_ms, plain_ms = (1000 * time_call(call, 3).cpu_s for call in (ours_call, plain_call))
        yield Row(f"{name} of 5,000 fixations", ours_ms, "CPU ms", "scipy", plain_ms, "ratio 10")


def _pictures(work: Path, quick: bool) -> Iterator[Row]:
    fixations = oracle.scattered(np.random.default_rng(1), 53)
    under = backdrop(None, KERNEL.screen_px)

    def ours() -> None:
        save_figure(heat_map_figure(heat_map(fixations, KERNEL), under, "all"), work / "ours.png")

    def plain() -> None:
        figure = Figure((8.8, 7.75), dpi=120)
        axes = figure.subplots()
        axes.imshow(under)
        values = np.ma.masked_equal(oracle.plain_map(fixations, KERNEL, "duration"), 0)
        figure.colorbar(axes.imshow(values, alpha=0.7))
        figure.savefig(work / "plain.png")

    ours_ms, plain_ms = (1000 * time_call(call, 3).cpu_s for call in (ours, plain))
    yield Row("one map as an annotated PNG", ours_ms, "CPU ms", "scipy and matplotlib", plain_ms)
    path = work / "drawn.csv"
    n = 2 if quick else 10
    fixations[: 18 * n].to_csv(path, index=False)
    cost = time_command(
        "heatmap", path, "--out", work / "drawn", "--screen", "1024x768", "--by", "stimulus"
    )
    yield Row(f"three pictures for each of {n} selections, command", cost.cpu_s, "CPU s")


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
