"""Scanpath classification and the attention classifier: speed, and accuracy on public data."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from benchmarks.harness import DATA, Row, time_call, time_command
from eyespy.learning.attention.glimpses import follow
from eyespy.learning.design import Design, plan
from eyespy.learning.evaluation import fold_count
from eyespy.learning.features import HilbertFeatures
from eyespy.learning.hilbert import hilbert_distance
from eyespy.learning.recipes import Recipe
from eyespy.learning.svm import pairwise_accuracy
from eyespy.learning.trials import gather
from eyespy.learning.validation import held_out_predictions
from eyespy.stimuli.mnist.digits import read_set

PAINTINGS, PAINTINGS_PX = DATA / "scanpaths" / "paintings_fixations.csv", (1920, 1080)
OSIE, OSIE_PX = DATA / "scanpaths" / "osie_fixations.csv", (800, 600)


def run(work: Path, quick: bool) -> Iterator[Row]:
    paintings = pd.read_csv(PAINTINGS)
    yield from _curve()
    yield from _pairs(_design(paintings))
    yield from _paintings(paintings, quick)
    yield from _osie(quick)
    yield from _commands(work, quick)
    if not quick:
        yield from _attend(work)
        yield from _places_alone()


def _design(table: pd.DataFrame, first: int | None = None) -> Design:
    return plan(gather(table, "stimulus", first), "stimulus")


def _error_pct(recipe: Recipe, design: Design, codes: np.ndarray | None = None) -> float:
    codes = design.codes if codes is None else codes
    folds = design.folds(fold_count(recipe, design))
    return (
        100
        * (
            held_out_predictions(recipe, recipe.prepared(design.paths), codes, folds) != codes
        ).mean()
    )


def _plain_error_pct(design: Design, screen_px: tuple[int, int]) -> float:
    """The usual recipe: one Gaussian density a class, weighted by root duration, with a floor."""
    paths, (width, height) = design.paths, screen_px
    sigma, weights = width / 40, np.sqrt(paths.points[:, 2] / 250)
    people, classes = (
        paths.groups[paths.owner],
        np.eye(len(design.classes))[design.codes[paths.owner]],
    )
    others = (people[:, None] != people) * weights
    squares = cdist(paths.points[:, :2], paths.points[:, :2], "sqeuclidean")
    bells = np.exp(-squares / (2 * sigma**2)) / (2 * np.pi * sigma**2)
    logs = np.log(0.9 * ((bells * others) @ classes) / (others @ classes) + 0.1 / (width * height))
    scores = np.add.reduceat(weights[:, None] * logs, paths.starts)
    return 100 * (scores.argmax(axis=1) != design.codes).mean()


def _curve() -> Iterator[Row]:
    cells = np.random.default_rng(0).integers(2048, size=(1_000_000, 2))
    ours = time_call(lambda: hilbert_distance(*cells.T, 11), 3).cpu_s
    peer = None
    if find_spec("hilbert"):
        from hilbert import encode

        peer = time_call(lambda: encode(cells, 2, 11)).cpu_s
    yield Row("Hilbert distance of a million points", ours, "CPU s", "numpy-hilbert-curve", peer)


def _pairs(design: Design) -> Iterator[Row]:
    cells = HilbertFeatures(PAINTINGS_PX).transform(design.paths)

    def plain() -> None:
        for pair in combinations(range(6), 2):
            rows = np.isin(design.codes, pair)
            cross_val_score(SVC(kernel="linear"), cells[rows], design.codes[rows], cv=LeaveOneOut())

    ours = partial(pairwise_accuracy, cells, design.codes)
    yield Row("pairwise SVM, fixations", ours()["correct"].sum(), "of 1590", goal="1345")
    times = time_call(ours).cpu_s, time_call(plain).cpu_s
    yield Row("pairwise SVM", times[0], "CPU s", "cross_val_score", times[1], "ratio 2")
    samples = _design(pd.read_csv(PAINTINGS.with_name("paintings_author_samples.csv.gz")))
    pairs = pairwise_accuracy(HilbertFeatures(PAINTINGS_PX).transform(samples.paths), samples.codes)
    yield Row("pairwise SVM, authors' samples", pairs["correct"].sum(), "of 1590", goal="1391")


def _paintings(table: pd.DataFrame, quick: bool) -> Iterator[Row]:
    for first, goal in ((None, "19"), (5, "34")):
        design = _design(table, first)
        name = f"paintings, {first or 'all'} fixations"
        ours = partial(_error_pct, Recipe(PAINTINGS_PX), design)
        plain = partial(_plain_error_pct, design, PAINTINGS_PX)
        yield Row(name, ours(), "% error", "plain density", plain(), goal)
        yield Row(
            name, time_call(ours, 2).cpu_s, "CPU s", "plain density", time_call(plain, 2).cpu_s
        )
        yield Row(
            f"{name}, the paper's SVM", _error_pct(Recipe(PAINTINGS_PX, "svm"), design), "% error"
        )
    design = _design(table)
    rows = np.arange(len(design.codes))
    counts = {"density": 2, "svm": 2} if quick else {"density": 10, "svm": 10, "cnn": 1}
    for model, count in counts.items():
        rng, recipe = np.random.default_rng(0), Recipe(PAINTINGS_PX, model)
        errors = [_error_pct(recipe, design, design.shuffled(rng, rows)) for _ in range(count)]
        name = f"paintings, {count} shuffles of the labels, {model}"
        yield Row(name, 100 - np.mean(errors), "% right", goal="16.7")


def _osie(quick: bool) -> Iterator[Row]:
    table = pd.read_csv(OSIE)
    blocks = [rows for _, rows in table.groupby((table["stimulus"] - 1001) // 6)][
        : 20 if quick else 116
    ]
    for first in (3, 5):
        designs = [_design(rows, first) for rows in blocks]
        ours = np.mean([_error_pct(Recipe(OSIE_PX), design) for design in designs])
        plain = np.mean([_plain_error_pct(design, OSIE_PX) for design in designs])
        name = f"OSIE, {len(blocks)} sets of six, first {first}"
        yield Row(name, ours, "% error", "plain density", plain, "ratio 1.11")


def _commands(work: Path, quick: bool) -> Iterator[Row]:
    options = ("--label", "stimulus", "--out", work / "classes", "--screen")
    cost = time_command("classify", PAINTINGS, *options, "1920x1080")
    yield Row("eyespy classify, paintings", cost.wall_s, "s", goal="60")
    model = work / "classes" / "model.safetensors"
    cost = time_command("predict", model, PAINTINGS, "--out", work / "predicted.csv")
    yield Row("eyespy predict, paintings", cost.wall_s, "s")
    table = pd.read_csv(OSIE)
    for images in () if quick else (70, 700):
        table[table["stimulus"] <= 1000 + images].to_csv(work / "osie.csv", index=False)
        cost = time_command("classify", work / "osie.csv", *options, "800x600")
        yield Row(f"eyespy classify, {images} OSIE images", cost.wall_s, "s")
        yield Row(f"eyespy classify, {images} OSIE images", cost.peak_mb, "MB")


def _attend(work: Path) -> Iterator[Row]:
    clicks, out = DATA / "scanpaths" / "attention_mnist_clicks.csv", work / "attend"
    cost = time_command("attend", DATA / "digits", "--gaze", clicks, "--out", out)
    yield Row("eyespy attend", cost.wall_s, "s", goal="minutes")
    for row in pd.read_csv(out / "summary.csv").itertuples():
        yield Row(f"attend, {row.policy}", 100 * row.accuracy, "% right", goal="98")
        yield Row(f"attend, {row.policy}", row.mean_glimpses, "glimpses", goal="6")


def _places_alone() -> Iterator[Row]:
    """What the places of three glimpses tell of the numeral, with no pixel seen."""
    sets = [read_set(DATA / "digits", part) for part in ("train", "test")]
    rng = np.random.default_rng(0)
    for policy in ("random", "saliency"):
        train, test = (
            (follow(policy, images, None, rng).corners[:, :3].reshape(-1, 6) * 1.0, labels)
            for images, labels in sets
        )
        right = KNeighborsClassifier(25).fit(*train).score(*test)
        yield Row(f"places of three {policy} glimpses alone", 100 * right, "% right")
