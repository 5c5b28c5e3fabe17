"""Positions in pixels from the top left, and times in ms. What is in doubt is refused."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.table_files import plain_name, spelling_in
from eyespy.recordings.exports.layouts import (
    BOTTOM_LEFT,
    CENTRE,
    MS_IN,
    SCREEN_COLUMNS,
    TIMES,
    TOP_LEFT,
)

Units = Mapping[str, str]
"""Each of our columns' unit in the file; empty where its name gives none."""

_ORIGINS = {plain_name(name): name for name in (TOP_LEFT, BOTTOM_LEFT, CENTRE)} | {"center": CENTRE}
_NO_PIXELS = r"mm|cm|deg.*|dva|norm.*|height|percent|%"
_PLAUSIBLE_MS = 10, 20_000
_MOST_NEGATIVE = 0.25
# Shares of the screen stay under the first. Degrees, cm and percent stay under the second.
_LEAST_REACH_PX, _CORNER_PX = 3, 100


def in_ms(path: Path, table: pd.DataFrame, units: Units) -> pd.DataFrame:
    """Convert the times, and work out the durations if they are not given."""
    scales = {name: MS_IN[units[name]] for name in TIMES if units.get(name) not in (None, "", "ms")}
    table = table.assign(**{name: (table[name] * by).round(3) for name, by in scales.items()})
    sources = ["duration_ms"]
    if "duration_ms" not in table:
        for start, end in (("start_ms", "end_ms"), ("trial_ms", "end_trial_ms")):
            if start in table and end in table:
                table["duration_ms"], sources = table[end] - table[start], [start, end]
    if "duration_ms" not in table:
        return table
    if (negative := table["duration_ms"] < 0).any():
        raise InputError(
            f"{path}, line {negative.idxmax()}: the fixation ends before it starts. Correct its "
            "duration or its times."
        )
    usual_ms = table["duration_ms"][table["duration_ms"] > 0].median()
    like_seconds = usual_ms < _PLAUSIBLE_MS[0] and (table["duration_ms"] % 1 > 0).any()
    if like_seconds or usual_ms > _PLAUSIBLE_MS[1]:
        _require_units(path, sources, units, f"a typical fixation would last {usual_ms:g} ms")
    if "start_ms" in table and 0 < table["start_ms"].diff().abs().quantile(0.9) < usual_ms / 50:
        _require_units(path, ["start_ms"], units, "each fixation would start before the last ended")
    return table


def _require_units(path: Path, columns: list[str], units: Units, doubt: str) -> None:
    if bare := [name.removesuffix("_ms") for name in columns if units[name] == ""]:
        seconds, ms = (" and ".join(f"{name}_{unit}" for name in bare) for unit in ("s", "ms"))
        raise InputError(
            f"{path}: its times have no unit, and if they are ms, {doubt}. Name the unit in the "
            f"header: {seconds} for seconds, or {ms}."
        )


def require_no_other_unit(path: Path, table: pd.DataFrame, units: Units) -> None:
    """Plain x and y are no pixels if a column says otherwise."""
    column = spelling_in(table.columns, ["unit", "units"])
    if column and not units["x_px"]:
        said = table[column].dropna().str.lower()
        if len(other := said[said.str.fullmatch(_NO_PIXELS)]):
            raise InputError(
                f"{path}: its column {column} says {other.iloc[0]}. Give pixels as x_px and y_px, "
                "or x_share and y_share from 0 to 1 across the screen."
            )


def stated_origin(table: pd.DataFrame) -> tuple[pd.DataFrame, str | None]:
    """Take away a column ``origin``, if it names one of ours throughout, and return that."""
    if column := spelling_in(table.columns, ["origin"]):
        said = {_ORIGINS.get(plain_name(cell)) for cell in table[column].dropna().unique()}
        if len(said) == 1 and (origin := said.pop()):
            return table.drop(columns=column), origin
    return table, None


def lost(table: pd.DataFrame, origin: str | None) -> pd.Series:
    """Mark the codes that programs write for lost gaze: 0, -1 or the like of -32768, in both."""
    x = table["x_px"]
    codes = (x <= -999) if origin == CENTRE else (x <= -999) | x.isin([0, -1])
    return codes & (x == table["y_px"])


def in_px(path: Path, table: pd.DataFrame, units: Units, origin: str | None) -> pd.DataFrame:
    """Convert the positions, each by its own row's screen."""
    place = table[["x_px", "y_px"]].to_numpy(float, copy=True)
    screen_px = table.reindex(columns=list(SCREEN_COLUMNS)).to_numpy(float, na_value=np.nan)
    if len(known := place[np.isfinite(place).all(axis=1)]):
        _require_plain(path, known, np.fmin.reduce(screen_px, axis=None), units, origin)
    shares = [units[name] == "share" for name in ("x_px", "y_px")]
    if not any(shares) and origin in (None, TOP_LEFT):
        return table
    if np.isnan(screen_px).any():
        raise InputError(
            f"{path}: its positions {'are shares of' if any(shares) else 'depend on'} the screen, "
            "whose size it does not give. Add that, as in --screen 1920x1080."
        )
    x_px, y_px = (place * np.where(shares, screen_px, 1)).T
    if origin == CENTRE:
        x_px, y_px = screen_px[:, 0] / 2 + x_px, screen_px[:, 1] / 2 - y_px
    elif origin == BOTTOM_LEFT:
        y_px = screen_px[:, 1] - y_px
    return table.assign(x_px=x_px.round(3), y_px=y_px.round(3))


def _require_plain(
    path: Path, place: np.ndarray, side_px: float, units: Units, origin: str | None
) -> None:
    reach = np.quantile(np.abs(place), 0.95)
    like_shares = reach < _LEAST_REACH_PX and (place % 1).any()
    in_a_corner = len(place) >= 10 and reach <= _CORNER_PX <= side_px / 4
    if "" in (units["x_px"], units["y_px"]) and (like_shares or in_a_corner):
        raise InputError(
            f"{path}: its positions have no unit, and reach only {reach:.3g}, which is unlike "
            "pixels. Call the columns x_share and y_share if they run from 0 to 1 across the "
            "screen. Otherwise give pixels from the top left, as x_px and y_px."
        )
    negative = (place < 0).any(axis=1)
    if origin is None and negative.sum() > max(2, _MOST_NEGATIVE * len(place)):
        raise InputError(
            f"{path}: {negative.mean():.0%} of its positions are negative, so they may not count "
            "from the top left. Add a column origin that says centre (with y upwards, as in "
            "PsychoPy), bottom left or top left."
        )
