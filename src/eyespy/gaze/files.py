"""Reading what analysts write and draw: batch tables, interest areas and pictures."""

import re
from collections.abc import Iterable
from dataclasses import replace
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
from eyespy.recordings.dataviewer.areas import read_ias
from eyespy.recordings.dataviewer.commands import spelt_path
from eyespy.recordings.shapes import Shape, read_shapes
from eyespy.sessions.adopted.screens import named_by

MOST_REGIONS = 200
_IAS = ".ias"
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
    """Read a table of shapes, an .ias file, a mask, or a folder with such a file a stimulus."""
    stimuli = list(stimuli)
    if path.is_dir():
        files = pictures_in(path, (*SUFFIXES, _IAS))
        named = {name: file for name in stimuli if (file := named_by(name, files))}
        if not named:
            raise InputError(
                f"{path}: no picture or .ias file in it has a stimulus's name. Rename them."
            )
        return [area for name, file in named.items() for area in _of_file(file, kernel, name)]
    if path.suffix.lower() in (*SUFFIXES, _IAS):
        return _of_file(path, kernel, None)
    shapes = read_shapes(path)
    typed = {shape.stimulus for shape in shapes.values() if shape.stimulus}
    meant: dict[str | None, list[str | None]] = {}
    for spelling in typed & set(stimuli):
        meant[spelling] = [spelling]
    spellings: dict[str, list[str]] = {}
    for spelling in typed - set(stimuli):
        spellings.setdefault(folded(spelt_path(spelling)), []).append(spelling)
    for name in sorted(stimuli):
        for spelling in named_by(name, spellings) or ():
            meant.setdefault(spelling, []).append(name)
    return [
        _area(shape, f"{path}, line {at}", kernel, name)
        for at, shape in shapes.items()
        for name in meant.get(shape.stimulus, [shape.stimulus])
    ]


def _of_file(path: Path, kernel: Kernel, stimulus: str | None) -> list[Area]:
    if path.suffix.lower() != _IAS:
        return _mask_areas(path, kernel, stimulus)
    areas, bad_lines = read_ias(path)
    if bad_lines or not areas:
        raise InputError(
            f"{path}, line {min(bad_lines, default=1)}: this is no area. Write each like "
            "'RECTANGLE 1 100 100 400 300 left', with a decimal point if any."
        )
    if any(abs(ms) > 0 for area in areas for ms in (area.start_ms, area.end_ms)):
        raise InputError(
            f"{path}: its areas have times, which count from a message of the recording. Make a "
            "study with 'eyespy adopt', which follows them."
        )
    return [_area(area.shape, f"{path}, area {area.area_id}", kernel, stimulus) for area in areas]


def _area(shape: Shape, where: str, kernel: Kernel, stimulus: str | None) -> Area:
    area = shape_area(shape.name, shape.kind, np.array(shape.corners_px), kernel, stimulus)
    if not area.mask.any():
        raise InputError(f"{where}: the area covers no pixel of the screen. Check its position.")
    tests = (test for column, cell in shape.only_for for test in parse_cell(cell, column))
    return replace(area, tests=tuple(tests))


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
