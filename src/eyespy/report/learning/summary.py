"""A classification's results, as sentences and as one row of numbers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from eyespy.common.wording import how_many
from eyespy.learning.design import Design
from eyespy.learning.evaluation import Evaluation
from eyespy.learning.saved import Description

_PLURALS = {"participant": "participants", "stimulus": "stimuli", "scanpath": "scanpaths"}


def _balanced(design: Design, found: Evaluation) -> float:
    hits = np.bincount(design.codes, found.predicted == design.codes)
    return float((hits / np.bincount(design.codes)).mean())


def measures(about: Description, design: Design, found: Evaluation) -> pd.DataFrame:
    """Return one row. Accuracies are shares from 0 to 1."""
    chance = found.chance
    row = {
        "label": about.label,
        "model": about.recipe.model,
        "n_scanpaths": len(design.codes),
        "n_classes": len(design.classes),
        "held_out": design.held_out,
        "n_folds": found.folds.max() + 1,
        "accuracy": found.accuracy.value,
        "low": found.accuracy.low,
        "high": found.accuracy.high,
        "balanced_accuracy": _balanced(design, found),
        "baseline": found.baseline_accuracy,
        "gain": found.gain.value,
        "gain_low": found.gain.low,
        "gain_high": found.gain.high,
        "shuffling": design.shuffling,
        "permutations": len(chance.shuffled) if chance else 0,
        "chance": chance.level if chance else np.nan,
        "p": chance.p if chance else np.nan,
        "data": about.banner,
    }
    return pd.DataFrame([row])


def sentences(
    about: Description,
    design: Design,
    found: Evaluation,
    pairs: pd.DataFrame | None,
    chosen_bins: tuple[int, ...],
) -> Iterator[str]:
    """Yield the lines that the command prints."""
    recipe, accuracy, gain = about.recipe, found.accuracy, found.gain
    if about.banner:
        yield f"{about.banner}."
    model = recipe.model + ("" if recipe.model == "density" else f" on {recipe.features} features")
    cut = f", from the first {how_many(about.first, 'fixation')}" if about.first else ""
    yield (
        f"{about.label} by {model}{cut}: {len(design.codes):,} scanpaths, {len(design.classes):,} "
        f"classes; {design.paths.groups.max() + 1:,} {_PLURALS[design.held_out]} held out in "
        f"{found.folds.max() + 1} folds."
    )
    yield (
        f"Accuracy {accuracy.value:.1%} (95% interval {accuracy.low:.1%} to {accuracy.high:.1%}); "
        f"mean over classes {_balanced(design, found):.1%}."
    )
    known = "the stimulus's commonest label" if design.by_stimulus else "the commonest label"
    known += "" if design.by_time is None else ", given the time that the answer took"
    yield (
        f"Baseline without gaze ({known}) {found.baseline_accuracy:.1%}; the model differs by "
        f"{100 * gain.value:+.1f} points ({100 * gain.low:+.1f} to {100 * gain.high:+.1f})."
    )
    if chance := found.chance:
        yield (
            f"Chance {chance.level:.1%}, p = {chance.p:.3g}, from {len(chance.shuffled):,} "
            f"shuffles {design.shuffling} ({chance.protocol}; that way the true labels score "
            f"{chance.observed:.1%})."
        )
    if pairs is not None:
        right, total = pairs["correct"].sum(), pairs["total"].sum()
        yield (
            f"Pairwise SVM on {recipe.features} features, one scanpath left out: {right} of "
            f"{total} ({right / total:.1%}). The test viewer's other scanpaths stay in training."
        )
    if recipe.model != "density" and len(recipe.bins) > 1:
        yield f"Each fold chose its own number of bins; the saved model has {chosen_bins[0]}."
    if design.held_out != "participant" and about.label != "participant":
        yield (
            "Participants are not held out, so one person's scanpaths can be on both sides. The "
            "result does not show that the model works for new people."
        )
    if design.level == "stimulus" and design.held_out != "stimulus":
        yield (
            f"The stimulus decides {about.label}, so recognising the picture is enough. To test on "
            "new pictures, add --hold-out stimulus."
        )
