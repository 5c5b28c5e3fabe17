"""The mean time course over participants."""

import numpy as np
import pandas as pd
from scipy import special

from eyespy.answers.statistics import ALPHA

_FEWEST_SAMPLES = 0.25
"""Late bins that few trials reach are dropped below this share of a curve's fullest bin."""


def mean_courses(
    table: pd.DataFrame, by: list[str], outcome: str = "n_samples", out_of: str = "n_valid"
) -> pd.DataFrame:
    """Return ``mean`` for each bin_ms and group, with the ``low`` and ``high`` of its 95% interval.

    Each participant's trials are pooled first, so that every person counts once.
    """
    keys = [*by, "bin_ms"]
    people = table.groupby([*keys, "participant"])[[outcome, out_of]].sum().astype(float)
    people["share"] = people[outcome] / people[out_of].where(people[out_of] > 0)
    bins = people.groupby(keys)
    means = bins["share"].agg(n_participants="count", mean="mean", error="sem")
    weights = bins[out_of].sum()
    means = means[weights >= _FEWEST_SAMPLES * weights.groupby(by).transform("max")]
    df = np.where(means["n_participants"] > 1, means["n_participants"] - 1, np.nan)
    margin = means.pop("error") * special.stdtrit(df, 1 - ALPHA / 2)
    return means.assign(low=means["mean"] - margin, high=means["mean"] + margin).reset_index()
