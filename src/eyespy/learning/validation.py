"""Cross-validation, its baseline and its interval."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyespy.answers.intervals import mean_interval, percent_interval
from eyespy.learning.recipes import Recipe
from eyespy.learning.scanpaths import Floats, Ints, Scanpaths, members


@dataclass(frozen=True)
class Estimate:
    """A share, or a difference of shares, with its 95% interval."""

    value: float
    low: float
    high: float


def trained_folds(
    recipe: Recipe, paths: Scanpaths, codes: Ints, folds: Ints
) -> Iterator[tuple[Ints, Any]]:
    """Yield each fold's scanpaths, with an estimator trained and tuned on all the others."""
    for fold, tested in members(folds).items():
        yield tested, recipe.fit(paths[folds != fold], codes[folds != fold])


def held_out_predictions(recipe: Recipe, paths: Scanpaths, codes: Ints, folds: Ints) -> Ints:
    """Return each scanpath's class as predicted without its fold."""
    predicted = np.empty_like(codes)
    for tested, estimator in trained_folds(recipe, paths, codes, folds):
        predicted[tested] = estimator.predict(paths[tested])
    return predicted


def baseline_predictions(
    contexts: Ints, codes: Ints, folds: Ints, by_time: Floats | None = None
) -> Ints:
    """Predict the likeliest label of the same context in the other folds, without gaze.

    ``by_time`` adds what each scanpath's length says, as log likelihoods.
    """
    predicted, count = np.empty_like(codes), codes.max() + 1
    together = members(contexts)
    for fold, tested in members(folds).items():
        overall = np.bincount(codes[folds != fold], minlength=count) / (len(codes) + 1)
        for context, places in members(contexts[tested]).items():
            known = together[context][folds[together[context]] != fold]
            tally = np.bincount(codes[known], minlength=count) + overall
            evidence = 0 if by_time is None else by_time[tested[places]]
            predicted[tested[places]] = (np.log(tally + 1e-12) + evidence).argmax(axis=-1)
    return predicted


def accuracy(hits: NDArray[np.bool_], units: Ints) -> Estimate:
    """Return the share of hits. The interval allows for the likeness of one unit's scanpaths."""
    found = percent_interval(_rows(hits, units), ["all"], "value").iloc[0]
    return Estimate(float(hits.mean()), found["low"] / 100, found["high"] / 100)


def gain(hits: NDArray[np.bool_], other_hits: NDArray[np.bool_], units: Ints) -> Estimate:
    """Return how much more often ``hits`` is true, with a paired interval over the units.

    Units can score alike by chance, so the interval is never narrower than that of independent
    scanpaths, nor than one scanpath's share.
    """
    differences = hits.astype(int) - other_hits
    found = mean_interval(_rows(differences, units), ["all"], "value").iloc[0]
    mean, n = found["mean"], len(differences)
    least = max(1.96 * differences.std() / np.sqrt(n), 1 / n)
    margin = np.maximum(found["high"] - mean, least)
    return Estimate(mean, max(-1.0, mean - margin), min(1.0, mean + margin))


def _rows(values: NDArray[Any], units: Ints) -> pd.DataFrame:
    return pd.DataFrame({"all": 0, "participant": units, "value": values})
