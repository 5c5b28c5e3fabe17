"""Looks and pupil size in bins of time, for each trial."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from eyespy.gaze.interest.hits import Indices, Numbers, Placed, numbers
from eyespy.study.settings.analysis import TimeCourse

MOST_NAMES = 30
ANY_AREA = "any area"
"""The one name for the areas of a trial with more than ``MOST_NAMES``, such as a page of words."""


@dataclass(frozen=True)
class _Bins:
    """Each trial's bins that hold a sample, and each sample's bin: -1 outside the window."""

    at: Indices
    bin_ms: Numbers
    of_sample: Indices

    @classmethod
    def of(cls, at: Indices, trial_ms: Numbers, zero_ms: Numbers, course: TimeCourse) -> Self:
        """The samples are in the order of their trials and times."""
        time_ms = (trial_ms - zero_ms[at]).round(3)
        if course.window_ms:
            inside = (time_ms >= course.window_ms[0]) & (time_ms < course.window_ms[1])
        else:
            inside = (trial_ms >= 0) & np.isfinite(time_ms)
        at, number = at[inside], np.floor(time_ms[inside] / course.bin_ms)
        opens = (np.diff(at, prepend=-1) != 0) | (np.diff(number, prepend=np.nan) != 0)
        of_sample = np.full(len(inside), -1)
        of_sample[inside] = opens.cumsum() - 1
        return cls(at[opens], number[opens] * course.bin_ms, of_sample)

    def total(self, values: np.ndarray) -> Numbers:
        return np.asarray(np.bincount(self.of_sample + 1, values, len(self.at) + 1)[1:], float)


def _placed(
    samples: pd.DataFrame, areas: pd.DataFrame, trials: pd.DataFrame, course: TimeCourse
) -> tuple[Placed, _Bins, Numbers]:
    placed = Placed.of(samples, areas, trials)
    zero_ms = numbers(trials, "zero_ms", np.nan if "zero_ms" in trials else 0)
    at, trial_ms = placed.gaze["at"].to_numpy(), numbers(placed.gaze, "trial_ms")
    return placed, _Bins.of(at, trial_ms, zero_ms, course), trial_ms - zero_ms[at]


def bin_looks(
    samples: pd.DataFrame,
    areas: pd.DataFrame,
    trials: pd.DataFrame,
    course: TimeCourse | None = None,
) -> pd.DataFrame:
    """Return a row for each trial, bin and area name, with the counts of looks.csv.

    ``samples`` has one eye's trial_ms, x_px and y_px, and ``areas`` is as for ``area_measures``.
    ``trials`` has one row a trial, and may give ``zero_ms``, the moment that bins count from.
    Bins start at multiples of their width. A window holds its start and not its end.
    ``n_samples`` lie in the area, of the ``n_valid`` that the course's denominator counts.
    """
    course = course or TimeCourse()
    placed, bins, _ = _placed(samples, areas, trials, course)
    point, row, *_ = placed.hits()
    in_any = np.bincount(point, minlength=len(placed.gaze)) > 0
    tracked = placed.gaze[["x_px", "y_px"]].notna().all(axis=1).to_numpy()
    valid = {"tracked": tracked, "areas": in_any, "all": np.ones(len(tracked))}
    per_bin = pd.DataFrame({"at": bins.at, "bin_ms": bins.bin_ms}).assign(
        n_valid=bins.total(valid[course.denominator]).astype(int),
        n_recorded=bins.total(valid["all"]).astype(int),
    )
    codes, names = pd.factorize(_names(placed.areas, course), sort=False)
    # A sample in two areas of one name counts once.
    counted = (codes[row] >= 0) & (bins.of_sample[point] >= 0)
    looks = np.sort(point[counted] * len(names) + codes[row[counted]], kind="stable")
    looks = looks[np.diff(looks, prepend=-1) > 0]  # np.unique is far slower on sorted numbers
    cells = np.sort(bins.of_sample[looks // len(names)] * len(names) + looks % len(names))
    shown = pd.DataFrame({"at": placed.areas["at"], "code": codes})[codes >= 0].drop_duplicates()
    rows = per_bin.reset_index(names="bin").merge(shown, on="at")
    wanted = (rows["bin"] * len(names) + rows["code"]).to_numpy()
    inside = cells.searchsorted(wanted, "right") - cells.searchsorted(wanted)
    n_valid = rows["n_valid"].where(rows["n_valid"] > 0)
    table = placed.trials.take(rows["at"]).reset_index(drop=True)
    return table.assign(
        bin_ms=rows["bin_ms"],
        area=names.take(rows["code"]),
        n_samples=inside,
        n_valid=rows["n_valid"],
        n_recorded=rows["n_recorded"],
        proportion=(inside / n_valid).round(4),
        empirical_logit=np.log((inside + 0.5) / (n_valid - inside + 0.5)).round(4),
    )


def _names(areas: pd.DataFrame, course: TimeCourse) -> pd.Series:
    """Return the name that each area's looks count under; missing if they are not wanted."""
    names = areas.get("area", areas["area_id"]).astype("str")
    if course.areas:
        wanted = {name.casefold(): name for name in course.areas}
        return names.str.casefold().map(wanted).astype("str")
    return names.mask(names.groupby(areas["at"]).transform("nunique") > MOST_NAMES, ANY_AREA)


def bin_pupil(
    samples: pd.DataFrame, trials: pd.DataFrame, course: TimeCourse | None = None
) -> pd.DataFrame:
    """Return each trial's mean ``pupil`` in each bin, and its change from the baseline in percent.

    ``samples`` is as for ``bin_looks``, with a ``pupil`` that is missing in and around blinks.
    Nothing is interpolated. The change is missing if the baseline has no sample.
    """
    course = course or TimeCourse()
    no_areas = pd.DataFrame(columns=["left_px", "top_px", "right_px", "bottom_px"])
    placed, bins, time_ms = _placed(samples, no_areas, trials, course)
    size = numbers(samples, "pupil")[placed.gaze.index]
    known = np.isfinite(size)
    early = known & (time_ms >= course.baseline_ms[0]) & (time_ms < course.baseline_ms[1])
    baseline = pd.Series(size[early]).groupby(placed.gaze["at"].to_numpy()[early]).mean()
    n_valid = bins.total(known)
    mean = bins.total(np.where(known, size, 0)) / np.where(n_valid > 0, n_valid, np.nan)
    return (
        placed.trials.take(bins.at)
        .reset_index(drop=True)
        .assign(
            bin_ms=bins.bin_ms,
            pupil=mean.round(2),
            change_percent=(100 * (mean / baseline.reindex(bins.at).to_numpy() - 1)).round(3),
            n_valid=n_valid.astype(int),
        )
    )


def window_loss(looks: pd.DataFrame, key: list[str]) -> pd.Series:
    """Return, for each row of ``bin_looks``, the share of its trial's samples that is lost."""
    totals = looks.groupby(key, dropna=False)[["n_valid", "n_recorded"]].transform("sum")
    return (totals["n_recorded"] - totals["n_valid"]) / totals["n_recorded"]
