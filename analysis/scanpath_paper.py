"""Repeat the comparison of Newport, Liu and Di Ieva (2023) on a table of fixations or samples.

    python analysis/scanpath_paper.py FIXATIONS --screen 1920x1080 --out DIR

It writes comparison.csv, with one row for each classifier, feature and protocol, and pairs.csv,
with the paper's thirty bars for each feature. docs/learning.md explains the protocols.
"""

import sys
from pathlib import Path

import cyclopts
import pandas as pd

from eyespy.cli.options import screen_size
from eyespy.common.errors import EyespyError
from eyespy.common.table_files import write_table
from eyespy.learning.design import plan
from eyespy.learning.evaluation import fold_count
from eyespy.learning.recipes import Recipe
from eyespy.learning.svm import pairwise_accuracy
from eyespy.learning.validation import held_out_predictions
from eyespy.pipeline.classify.scanpaths import scanpaths_of, selected_source


def compare(fixations: Path, *, screen: str, out: Path, cnn: bool = True) -> None:
    """Tell the stimulus from gaze with the paper's classifiers and with ours.

    Parameters
    ----------
    fixations
        A table with participant, stimulus, x_px and y_px.
    screen
        The screen in pixels, such as 1920x1080.
    out
        The folder for the two tables.
    cnn
        Train the network too, which takes most of the time.
    """
    source = selected_source(fixations, screen_size(screen), ())
    trials, notes = scanpaths_of(source, "stimulus", None)
    design = plan(trials, "stimulus")
    paths, codes = design.paths, design.codes
    rows, bars = [], []

    def hold_out(recipe: Recipe, features: str) -> None:
        folds = design.folds(fold_count(recipe, design))
        hits = held_out_predictions(recipe, recipe.prepared(paths), codes, folds) == codes
        protocol = f"{design.held_out}s held out, {folds.max() + 1} folds"
        rows.append((recipe.model, features, protocol, hits.sum(), len(hits)))

    for features in ("hilbert", "grid"):
        svm, network = (Recipe(source.screen_px, model, features) for model in ("svm", "cnn"))
        pairs = pairwise_accuracy(svm.cells().transform(paths), trials.table["truth"].to_numpy(str))
        bars.append(pairs.assign(features=features))
        totals = pairs[["correct", "total"]].sum()
        rows.append(("svm", features, "pairs of classes, one scanpath left out", *totals))
        hold_out(svm, features)
        if cnn:
            hold_out(network, features)
            hits = network.fit(paths, codes).predict(paths) == codes
            rows.append(("cnn", features, "tested on its training set", hits.sum(), len(hits)))
    hold_out(Recipe(source.screen_px), "none")
    table = pd.DataFrame(rows, columns=["model", "features", "protocol", "correct", "total"])
    table["percent"] = (100 * table["correct"] / table["total"]).round(1)
    write_table(out / "comparison.csv", table)
    write_table(out / "pairs.csv", pd.concat(bars))
    print(table.to_string(index=False), *notes, sep="\n")


if __name__ == "__main__":
    try:
        cyclopts.App(default_command=compare, result_action="return_value")(sys.argv[1:])
    except EyespyError as fault:
        raise SystemExit(str(fault)) from None
