"""Tidying one eye's fixations before they are measured. The recorded values stay as they are."""

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.gaze.interest.hits import Numbers, Placed, assign_areas, numbers
from eyespy.gaze.lines.vote import assign_lines
from eyespy.sessions.reasons import Reason
from eyespy.study.settings.analysis import Cleaning

MERGED = "merged with a neighbour"
_LONGEST_GAP_MS = 50
"""Fixations further apart in time have a blink or lost gaze between them, and are not merged."""


def clean_fixations(
    fixations: pd.DataFrame,
    areas: pd.DataFrame,
    cleaning: Cleaning | None = None,
    px_per_deg: float | None = None,
    *,
    is_read: bool = False,
) -> pd.DataFrame:
    """Return the fixations with what cleaning makes of each, and its ``line`` and area.

    The tables are those that ``area_measures`` takes. The steps are drift, merging, the limits on
    duration, and lines. ``cleaned`` says why a fixation is not measured, and the others are
    measured by the columns that begin with ``clean_``: see ``as_cleaned``. Where a person decided,
    ``moved_x_px`` and ``moved_y_px`` take the place of the drift, and ``mended_line`` of the vote.
    """
    cleaning = cleaning or Cleaning()
    if not px_per_deg and (cleaning.drift_target_px or cleaning.merge_under_ms):
        raise InputError(
            "[analysis.cleaning] needs degrees, and the recording does not give them. Describe "
            "the screen in rig.toml, or remove drift_target_px and merge_under_ms."
        )
    gaze = Placed.of(fixations, areas[:0]).gaze
    at, scale = gaze["at"].to_numpy(), px_per_deg or np.nan
    start_ms, duration_ms = (numbers(gaze, name).copy() for name in ("trial_ms", "duration_ms"))
    place_px = gaze[["x_px", "y_px"]].to_numpy(float, na_value=np.nan)
    shifts_px = np.full((at.max(initial=0) + 1, 2), np.nan)
    if cleaning.drift_target_px:
        errors_px = cleaning.drift_target_px - place_px
        sure = (start_ms <= 0) & (start_ms + duration_ms > 0)
        sure &= np.hypot(*errors_px.T) <= cleaning.max_shift_deg * scale
        shifts_px[at[sure]] = errors_px[sure]
    moved_px = fixations.reindex(columns=["moved_x_px", "moved_y_px"]).to_numpy(float)[gaze.index]
    shift_px = np.where(np.isnan(moved_px), shifts_px[at], moved_px)
    place_px = place_px + np.nan_to_num(shift_px)

    short, host = _merges(at, start_ms, duration_ms, place_px, cleaning, scale)
    np.add.at(duration_ms, host, duration_ms[short])
    np.minimum.at(start_ms, host, start_ms[short])
    cleaned = pd.Series(None, gaze.index, "str")
    cleaned[duration_ms < cleaning.min_fixation_ms] = Reason.TOO_SHORT.value
    cleaned[duration_ms > (cleaning.max_fixation_ms or np.inf)] = Reason.TOO_LONG.value
    cleaned.iloc[short] = MERGED
    changes = cleaned.to_frame("cleaned").assign(
        clean_trial_ms=start_ms,
        clean_duration_ms=duration_ms,
        clean_x_px=place_px[:, 0],
        clean_y_px=place_px[:, 1],
        shift_x_px=shift_px[:, 0],
        shift_y_px=shift_px[:, 1],
    )
    table = fixations.reset_index(drop=True).assign(**{str(n): c for n, c in changes.items()})
    lines = assign_lines(as_cleaned(table), areas, cleaning.lines, is_read=is_read)
    table["clean_y_px"] = lines.pop("line_y_px").reindex(table.index).fillna(table["clean_y_px"])
    table[list(lines)] = lines
    table[["area_id", "area"]] = assign_areas(as_cleaned(table), areas)[["area_id", "area"]]
    return table.set_axis(fixations.index)


def as_cleaned(fixations: pd.DataFrame) -> pd.DataFrame:
    """Return those of ``clean_fixations``' rows that are measured, with their cleaned values."""
    kept = fixations[fixations["cleaned"].isna()]
    names = ("trial_ms", "duration_ms", "x_px", "y_px")
    return kept.assign(**{name: kept[f"clean_{name}"] for name in names})


def _merges(
    at: np.ndarray,
    start_ms: Numbers,
    duration_ms: Numbers,
    place_px: Numbers,
    cleaning: Cleaning,
    px_per_deg: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the fixations that join a neighbour, and that neighbour: the longer, if both can."""
    gap_ms = np.diff(start_ms) - duration_ms[:-1]
    near = np.hypot(*np.diff(place_px, axis=0).T) <= cleaning.merge_within_deg * px_per_deg
    near &= (np.diff(at) == 0) & (gap_ms <= _LONGEST_GAP_MS)
    is_short = duration_ms < cleaning.merge_under_ms
    offer_ms = np.where(is_short, 0, duration_ms)
    before_ms, after_ms = np.append(0, near * offer_ms[:-1]), np.append(near * offer_ms[1:], 0)
    short = np.flatnonzero(is_short & (before_ms + after_ms > 0))
    return short, short + np.where(before_ms[short] >= after_ms[short], -1, 1)
