"""Means and rates with 95% intervals that treat the participant as the unit of sampling."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import special


def _clustered(rows: pd.DataFrame, by: Sequence[str], value: str) -> pd.DataFrame:
    """Return each group's mean of ``value``, and its variance with participants as clusters."""
    known = rows.assign(value=rows[value].astype("float64")).dropna(subset="value")
    people = known.groupby([*by, "participant"], dropna=False)["value"].agg(["sum", "size"])
    groups = people.groupby(level=list(by), dropna=False)
    mean = groups["sum"].transform("sum") / groups["size"].transform("sum")
    people["square"] = (people["sum"] - mean * people["size"]) ** 2
    table = people.groupby(level=list(by), dropna=False).agg(
        n_participants=("size", "size"),
        n=("size", "sum"),
        total=("sum", "sum"),
        square=("square", "sum"),
    )
    freedom = (table["n_participants"] - 1).where(lambda df: df > 0)
    return table.assign(
        mean=table["total"] / table["n"],
        variance=table["square"] / table["n"] ** 2 * table["n_participants"] / freedom,
        t=special.stdtrit(freedom.to_numpy(float), 0.975),
    )


def mean_interval(rows: pd.DataFrame, by: Sequence[str], value: str) -> pd.DataFrame:
    """Return n_participants, n, mean, low and high for each group; missing values are skipped.

    The interval is Student's, on the cluster-robust standard error. One participant gives none.
    """
    table = _clustered(rows, by, value)
    margin = table["t"] * np.sqrt(table["variance"])
    table = table.assign(low=table["mean"] - margin, high=table["mean"] + margin)
    return table[["n_participants", "n", "mean", "low", "high"]].reset_index()


def amount_interval(rows: pd.DataFrame, by: Sequence[str], value: str) -> pd.DataFrame:
    """Do as `mean_interval` for a time or a count, whose interval stops at zero."""
    table = mean_interval(rows, by, value)
    return table.assign(low=table["low"].mask((table["low"] < 0) & (table["mean"] >= 0), 0))


def percent_interval(rows: pd.DataFrame, by: Sequence[str], flag: str) -> pd.DataFrame:
    """Return n_participants, n, percent, low and high for each group; missing flags are skipped.

    The interval is Clopper and Pearson's on the effective sample size (Korn and Graubard 1998),
    so it stays within 0 to 100 and has a width even where every answer is right.
    """
    table = _clustered(rows, by, flag)
    share = table["mean"]
    effective = (share * (1 - share) / table["variance"]).fillna(table["n"]).clip(upper=table["n"])
    effective *= (special.stdtrit(table["n"].to_numpy(float) - 1, 0.975) / table["t"]) ** 2
    hits, misses = effective * share, effective * (1 - share)
    table = table.assign(
        percent=100 * share,
        low=100 * special.betaincinv(hits, misses + 1, 0.025).mask(hits == 0, 0),
        high=100 * special.betaincinv(hits + 1, misses, 0.975).mask(misses == 0, 1),
    )
    return table[["n_participants", "n", "percent", "low", "high"]].reset_index()


def overall(
    interval: Callable[[pd.DataFrame, Sequence[str], str], pd.DataFrame],
    rows: pd.DataFrame,
    value: str,
) -> "pd.Series[float] | None":
    """Return one of these intervals over all rows, or None if none has the value."""
    table = interval(rows.assign(all=0), ["all"], value)
    return table.iloc[0] if len(table) else None
