"""An interest area's outline, and the table in which people list such outlines."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.schemas import TEXT, Column, Schema
from eyespy.common.table_files import read_table

_SIDES = ("left", "top", "right", "bottom")
SHAPE_TABLE: Schema = {
    "area": Column("text", aliases=("name", "label")),
    "stimulus": Column("text", aliases=("image", "picture")),
    "shape": TEXT,
    **{f"{side}_px": Column("number", aliases=(side,)) for side in _SIDES},
    "points_px": Column("text", aliases=("points",)),
    "text": Column("text", aliases=("word",)),
    "trial": Column("text", aliases=("TRIAL_INDEX", "trial_number", "trial_nr")),
    "participant": Column("text", aliases=("participant_id", "subject")),
    **dict.fromkeys(("session", "recording", "task", "block", "condition"), TEXT),
    **{f"{edge}_ms": Column("text", aliases=(edge,)) for edge in ("start", "end")},
}
_LIMITING = ("trial", "participant", "session", "recording", "task", "block", "condition")
_KINDS = {name: name for name in ("rectangle", "ellipse", "polygon")}
_KINDS |= {"rect": "rectangle", "box": "rectangle", "circle": "ellipse", "oval": "ellipse"}
Corners = tuple[tuple[float, float], ...]


class Shape(NamedTuple):
    name: str
    kind: str
    """rectangle, ellipse or polygon."""
    corners_px: Corners
    """A polygon's corners, or the top left and bottom right of the box."""
    text: str | None = None
    stimulus: str | None = None
    """Without one, the shape holds for every stimulus."""
    only_for: tuple[tuple[str, str], ...] = ()
    """The other columns that limit it, such as the trial, each with its value."""


def read_shapes(path: Path) -> dict[int, Shape]:
    """Return the shape on each line of a table. One with a text and no name is called by it."""
    table = read_table(path, SHAPE_TABLE)
    if "area" not in table and "text" not in table:
        raise InputError(
            f"{path}: it has no column area; its columns are {', '.join(table.columns)}. "
            "Add or rename the column."
        )
    if table.empty:
        raise InputError(f"{path}: it has no area. Add a row for each under the header.")
    if table.filter(["start_ms", "end_ms"]).notna().any(axis=None):
        raise InputError(
            f"{path}: it gives its areas times, and those of a table last the whole trial. Remove "
            "those columns, and select the time instead."
        )
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return {
        line: _shape(row, f"{path}, line {line}")
        for line, row in zip(table.index.tolist(), rows, strict=True)
    }


def _shape(row: dict[Any, Any], where: str) -> Shape:
    name = row.get("area") or row.get("text")
    if not name:
        raise InputError(f"{where}: the area has no name. Give it one.")
    typed = row.get("shape") or ("polygon" if row.get("points_px") else "rectangle")
    if (kind := _KINDS.get(typed.lower())) is None:
        raise InputError(f"{where}: '{typed}' is no shape. {spelling_hint(typed, _KINDS)}")
    if kind == "polygon":
        corners_px = _corners_px(row.get("points_px") or "", where)
    else:
        sides: list[Any] = [row.get(f"{side}_px") for side in _SIDES]
        left, top, right, bottom = sides
        if None in sides or left >= right or top >= bottom:
            raise InputError(
                f"{where}: the {kind} needs left_px, top_px, and a larger right_px and "
                "bottom_px. Pixels count from the top left of the screen."
            )
        corners_px = (left, top), (right, bottom)
    only_for = tuple((column, row[column]) for column in _LIMITING if row.get(column))
    return Shape(name, kind, corners_px, row.get("text"), row.get("stimulus"), only_for)


def _corners_px(text: str, where: str) -> Corners:
    number = r"-?\d+(?:\.\d+)?"
    point = rf"\(?\s*({number})\s*[, ]\s*({number})\s*\)?"
    points = re.findall(point, text)
    if len(points) < 3 or re.sub(point, "", text).strip(" ;,"):
        raise InputError(
            f"{where}: a polygon needs three or more corners in points_px, written like "
            "'100 200; 300 200; 200 350.5'."
        )
    return tuple((float(x), float(y)) for x, y in points)
