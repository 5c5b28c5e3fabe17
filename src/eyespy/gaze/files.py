"""Reading what analysts write and draw: batch tables, interest areas and pictures."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import folded
from eyespy.common.pictures import SUFFIXES, read_rgba
from eyespy.common.schemas import TEXT, Column, Schema
from eyespy.common.table_files import read_table
from eyespy.gaze.areas import Area, regions, shape_area
from eyespy.gaze.criteria import Criterion, find_column, parse_cell
from eyespy.gaze.maps import Kernel

MOST_REGIONS = 200
# Any other unknown column is refused: it may be a misspelt criterion.
_REMARK = re.compile(r"(note|remark|comment|description)s?", re.IGNORECASE)
_SIDES = ("left", "top", "right", "bottom")
AREAS: Schema = {
    "area": Column("text", required=True, aliases=("name", "label")),
    "stimulus": TEXT,
    "shape": TEXT,
    **{f"{side}_px": Column("number", aliases=(side,)) for side in _SIDES},
    "points_px": Column("text", aliases=("points",)),
}
_SHAPES = {name: name for name in ("rectangle", "ellipse", "polygon")}
_SHAPES |= {"rect": "rectangle", "box": "rectangle", "circle": "ellipse", "oval": "ellipse"}


def read_batch(path: Path, columns: Iterable[str]) -> dict[int, tuple[str, tuple[Criterion, ...]]]:
    """Return the name and the tests of each line. An empty cell tests nothing."""
    columns = list(columns)
    table = read_table(path, dict.fromkeys([*columns, "name"], TEXT))
    if table.empty:
        raise InputError(f"{path}: it has no selection. Add a row for each under the header.")
    names = table.pop("name") if "name" in table and "name" not in columns else {}
    table = table[[name for name in table if name in columns or not _REMARK.fullmatch(name)]]
    where, batch = str(path), {}
    try:
        tested = [find_column(name, columns) for name in table.columns]
        for line, *cells in table.fillna("").itertuples():
            where, name = f"{path}, line {line}", names.get(line)
            tests = [parse_cell(cell, at) for cell, at in zip(cells, tested, strict=True) if cell]
            batch[line] = (name if isinstance(name, str) else "", sum(tests, ()))
    except InputError as fault:
        raise InputError(f"{where}: {fault}") from None
    return batch


def pictures_in(folder: Path) -> dict[str, Path]:
    """Return a folder's pictures by their ``folded`` names, with and without the suffix."""
    paths = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in SUFFIXES]
    return {folded(name): path for path in paths for name in (path.stem, path.name)}


def read_areas(path: Path, kernel: Kernel, stimuli: Iterable[str] = ()) -> list[Area]:
    """Read a table of shapes, one mask for all ``stimuli``, or a folder with a mask for each."""
    stimuli = list(stimuli)
    if path.is_dir():
        masks = pictures_in(path)
        named = {name: masks[folded(name)] for name in stimuli if folded(name) in masks}
        if not named:
            raise InputError(f"{path}: no picture in it has a stimulus's name. Rename the masks.")
        return [area for name, mask in named.items() for area in _mask_areas(mask, kernel, name)]
    if path.suffix.lower() in SUFFIXES:
        return _mask_areas(path, kernel, None)
    table = read_table(path, AREAS).reindex(columns=list(AREAS))
    if table.empty:
        raise InputError(f"{path}: it has no area. Add a row for each under the header.")
    spellings = {folded(name): name for name in stimuli} | {name: name for name in stimuli}
    return [_shape(row, f"{path}, line {at}", kernel, spellings) for at, row in table.iterrows()]


def _shape(row: pd.Series, where: str, kernel: Kernel, stimuli: dict[str, str]) -> Area:
    given = row.dropna()
    if "area" not in given:
        raise InputError(f"{where}: the area has no name. Give it one.")
    typed = given.get("shape", "polygon" if "points_px" in given else "rectangle")
    if (shape := _SHAPES.get(typed.lower())) is None:
        raise InputError(f"{where}: '{typed}' is no shape. {spelling_hint(typed, _SHAPES)}")
    stimulus = given.get("stimulus")
    if stimulus is not None:
        stimulus = stimuli.get(stimulus, stimuli.get(folded(stimulus), stimulus))
    if shape == "polygon":
        corners_px = _corners_px(given.get("points_px", ""), where)
    else:
        corners_px = row[[f"{side}_px" for side in _SIDES]].to_numpy(float).reshape(2, 2)
        if not (corners_px[0] < corners_px[1]).all():
            raise InputError(
                f"{where}: the {shape} needs left_px, top_px, and a larger right_px and "
                "bottom_px. Pixels count from the top left of the screen."
            )
    area = shape_area(given["area"], shape, corners_px, kernel, stimulus)
    if not area.mask.any():
        raise InputError(f"{where}: the area covers no pixel of the screen. Check its position.")
    return area


def _corners_px(text: str, where: str) -> np.ndarray:
    number = r"-?\d+(?:\.\d+)?"
    point = rf"\(?\s*({number})\s*[, ]\s*({number})\s*\)?"
    points = re.findall(point, text)
    if len(points) < 3 or re.sub(point, "", text).strip(" ;,"):
        raise InputError(
            f"{where}: a polygon needs three or more corners in points_px, written like "
            "'100 200; 300 200; 200 350.5'."
        )
    return np.array(points, float)


def _mask_areas(path: Path, kernel: Kernel, stimulus: str | None) -> list[Area]:
    """Whatever differs from the commonest colour on the mask's border was painted."""
    picture = read_rgba(path, as_stored=True)
    if picture.size != kernel.screen_px:
        raise InputError(
            f"{path}: the mask has {picture.width}x{picture.height} px and the screen "
            f"{kernel.screen_px[0]}x{kernel.screen_px[1]}. Paint it at the screen's size."
        )
    pixels = np.asarray(picture.convert("RGBa"), np.int16)
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    colours, counts = np.unique(border, axis=0, return_counts=True)
    contrast = np.abs(pixels - colours[counts.argmax()]).max(axis=2)
    areas = regions(contrast > min(contrast.max() / 2, 64), stimulus)
    if not 0 < len(areas) <= MOST_REGIONS:
        raise InputError(
            f"{path}: it has {len(areas)} separate regions, and a mask has from 1 to "
            f"{MOST_REGIONS}. Paint each area solid on a plain or transparent background."
        )
    return areas
