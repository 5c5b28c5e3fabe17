"""A session after people's edits of its trials. What was recorded stays as it is."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from eyespy.sessions.reasons import Reason
from eyespy.sessions.shape import Session
from eyespy.study.trial_edits import Alike, AreaBox, Exclusion, MendedLine, Shift, TrialEdit

MOVED = ["moved_x_px", "moved_y_px"]
_BOX = ["left_px", "top_px", "right_px", "bottom_px"]
OF_AREA = ["area", "text", *_BOX]
"""The columns of an ``AreaPlace``."""


def with_gaze_edits(session: Session, edits: Iterable[TrialEdit]) -> Session:
    """Return the session with its areas as edited, its trials' shifts, and its mended lines."""
    trials, areas, drawn = session.trials.copy(), session.areas, session.drawn_areas
    lines: dict[tuple[int, float], int] = {}
    reached = []
    for edit in edits:
        match change := edit.change:
            case Shift():
                trials.loc[trials["trial"].isin(edit.trials), MOVED] = change.x_px, change.y_px
            case MendedLine():
                starts_ms = change.starts_tracker_ms
                lines |= {(trial, ms): change.line for trial in edit.trials for ms in starts_ms}
            case AreaBox() if edit.alike:
                for trial, area_id in _alike(trials, pd.concat([areas, drawn]), edit.alike):
                    own = change.model_copy(update={"area_id": area_id})
                    areas, drawn = _with_box(areas, drawn, trial, own)
                    reached.append((trial, edit.made))
            case AreaBox():
                for trial in edit.trials:
                    areas, drawn = _with_box(areas, drawn, trial, change)
    rows = [(*fixation, line) for fixation, line in lines.items()]
    mended = pd.DataFrame(rows, columns=["trial", "start_tracker_ms", "line"])
    return replace(
        session,
        trials=trials,
        areas=areas,
        drawn_areas=drawn,
        mended_lines=mended,
        area_edits=pd.DataFrame(reached, columns=["trial", "made"]),
    )


def picture_names(trials: pd.DataFrame) -> pd.Series:
    """Return what ``Alike.picture`` holds for each trial."""
    return trials["image"].astype("str").fillna("").str.replace(".*/", "", regex=True)


def trials_alike(trials: pd.DataFrame, alike: Alike) -> pd.DataFrame:
    """Return those of one task's trials that have gaze and showed the same."""
    trials = trials[(trials["stimulus"] == alike.stimulus) & trials["recording"].notna()]
    return trials[picture_names(trials) == alike.picture]


def _alike(trials: pd.DataFrame, areas: pd.DataFrame, alike: Alike) -> list[tuple[int, int | None]]:
    """Return the trials that an edit is about, each with its id of the area to move."""
    numbers = trials_alike(trials, alike)["trial"]
    if alike.area is None:
        return [(trial, None) for trial in numbers]
    first = areas[areas["trial"].isin(numbers)].drop_duplicates(["trial", "area_id"])
    rows = first[["trial", "area_id", *OF_AREA]].to_numpy(object, na_value=None)
    return [(trial, area_id) for trial, area_id, *area in rows if tuple(area) == alike.area]


def with_exclusions(session: Session, edits: Iterable[TrialEdit]) -> Session:
    """Give the trials ``excluded``: the reason that a person gave, if any."""
    reasons = {
        trial: f"{Reason.BY_EYE.value}: {edit.change.reason}"
        for edit in edits
        if isinstance(edit.change, Exclusion)
        for trial in edit.trials
    }
    excluded = session.trials["trial"].map(reasons).astype("str")
    return replace(session, trials=session.trials.assign(excluded=excluded))


def with_moves(fixations: pd.DataFrame, session: Session) -> pd.DataFrame:
    """Give each fixation its trial's shift, which is missing where nobody made one."""
    moves = session.trials.reindex(columns=["trial", *MOVED])
    return fixations.merge(moves, "left", on="trial")


def as_moved(fixations: pd.DataFrame) -> pd.DataFrame:
    """Return the fixations where people's shifts put them."""
    moves_px = fixations.reindex(columns=MOVED).apply(pd.to_numeric, errors="coerce").fillna(0)
    if not moves_px.to_numpy().any():
        return fixations
    return fixations.assign(**{n: fixations[n] + moves_px[f"moved_{n}"] for n in ("x_px", "y_px")})


def _with_box(
    areas: pd.DataFrame, drawn: pd.DataFrame, trial: int, change: AreaBox
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the session's own areas and the drawn ones after one edit of one trial."""
    if (own := (areas["trial"] == trial) & areas["area_id"].isin([change.area_id])).any():
        return _moved(areas, own, change), drawn
    # A drawn area goes by its name, since its id changes when an earlier one is undone.
    named = (drawn["trial"] == trial) & (drawn["area"] == change.name)
    if change.area_id is not None:
        return areas, _moved(drawn, named, change)
    taken = [n for rows in (areas, drawn) for n in rows["area_id"][rows["trial"] == trial]]
    area_id = min(drawn["area_id"][named], default=max(taken, default=0) + 1)
    row = {"trial": trial, "area_id": area_id, "area": change.name, "shape": change.shape}
    row |= dict(zip(_BOX, change.box_px, strict=True))
    return areas, pd.concat([drawn[~named], pd.DataFrame([row])], ignore_index=True)


def _moved(areas: pd.DataFrame, own: pd.Series, change: AreaBox) -> pd.DataFrame:
    """Give an area's first row the new box. Its later places move and stretch with it."""
    areas, (corner_px, far_px) = areas.copy(), np.reshape(change.box_px, (2, 2))
    boxes_px = areas.loc[own, _BOX].to_numpy(float, copy=True).reshape(-1, 2, 2)
    for row, box_px in zip(areas.index[own], boxes_px, strict=True):
        scale = (far_px - corner_px) / np.maximum(boxes_px[0, 1] - boxes_px[0, 0], 1e-9)
        offset_px = corner_px + box_px[0] - boxes_px[0, 0] - scale * box_px[0]
        areas.loc[row, _BOX] = (scale * box_px + offset_px).round(2).ravel()
        if isinstance(points := areas.at[row, "points"], str):
            corners_px = np.array([point.split(",") for point in points.split()], float)
            placed_px = (scale * corners_px + offset_px).round(2)
            areas.at[row, "points"] = " ".join(f"{x:g},{y:g}" for x, y in placed_px)
    return areas
