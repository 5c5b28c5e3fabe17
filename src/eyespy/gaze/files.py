"""Reading what analysts write and draw: batch tables, interest areas and pictures."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from eyespy.common.errors import InputError
from eyespy.common.files import folded
from eyespy.common.pictures import SUFFIXES, pictures_in, read_rgba
from eyespy.common.schemas import TEXT
from eyespy.common.table_files import read_table
from eyespy.gaze.areas import Area, regions, shape_area
from eyespy.gaze.criteria import Criterion, find_column, parse_cell
from eyespy.gaze.maps import Kernel
from eyespy.recordings.shapes import Shape, read_shapes

MOST_REGIONS = 200
# Any other unknown column is refused: it may be a misspelt criterion.
_REMARK = re.compile(r"(note|remark|comment|description)s?", re.IGNORECASE)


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
    spellings = {folded(name): name for name in stimuli} | {name: name for name in stimuli}
    shapes = read_shapes(path)
    return [_area(shape, f"{path}, line {at}", kernel, spellings) for at, shape in shapes.items()]


def _area(shape: Shape, where: str, kernel: Kernel, stimuli: dict[str, str]) -> Area:
    stimulus = shape.stimulus
    if stimulus is not None:
        stimulus = stimuli.get(stimulus, stimuli.get(folded(stimulus), stimulus))
    area = shape_area(shape.name, shape.kind, np.array(shape.corners_px), kernel, stimulus)
    if not area.mask.any():
        raise InputError(f"{where}: the area covers no pixel of the screen. Check its position.")
    return area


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
