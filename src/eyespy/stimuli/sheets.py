"""Contact sheets: rows of small labelled images, to be checked by eye."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from eyespy.common.files import replacing
from eyespy.stimuli.fonts import usual_face
from eyespy.stimuli.ink import ink_of

THUMBNAIL_PX = 96
ROWS_PER_PAGE = 100
_ROWS_PER_COLUMN = 25
_TITLE_PX, _LINE_PX, _GAP_PX = 124, 15, 10


class SheetRow(NamedTuple):
    title: Sequence[str]
    images: Sequence[Image.Image]
    captions: Sequence[Sequence[str]] = ()


@functools.lru_cache(256)
def lettering(text: str, width_px: int) -> Image.Image:
    """Return the mask of one small line, shortened to fit."""
    text, face = " ".join(text.split())[:160], usual_face()
    while (ink := ink_of(text, face, 11, from_right=False)).width > width_px - 4:
        text = text[:-2] + "…"
    mask = Image.new("L", (width_px, _LINE_PX))
    mask.paste(ink.mask, (ink.left, 11 + ink.top))
    return mask


def write_sheets(
    path: Path, heads: Sequence[Sequence[str]], rows: Sequence[SheetRow], paper_grey: int
) -> None:
    """Write the rows to ``path``, and those past one page to ``path`` with -2, -3 and so on."""
    for number, start in enumerate(range(0, len(rows), ROWS_PER_PAGE), 1):
        sheet = draw_sheet(heads, rows[start : start + ROWS_PER_PAGE], paper_grey)
        with replacing(path.with_stem(f"{path.stem}-{number}") if start else path) as draft:
            sheet.save(draft, compress_level=3)


def draw_sheet(
    heads: Sequence[Sequence[str]], rows: Sequence[SheetRow], paper_grey: int
) -> Image.Image:
    """Return one page. ``heads`` has the lines of text above each column of images."""
    cell_px = THUMBNAIL_PX + _GAP_PX
    caption_px = _LINE_PX * max((len(lines) for row in rows for lines in row.captions), default=0)
    head_px = _LINE_PX * max(map(len, heads)) + _GAP_PX
    width_px, row_px = _TITLE_PX + cell_px * len(heads) + _GAP_PX, cell_px + caption_px
    columns = -(-len(rows) // _ROWS_PER_COLUMN)
    per_column = -(-len(rows) // columns)
    size = width_px * columns, head_px + row_px * per_column
    coloured = any(image.mode == "RGBA" for row in rows for image in row.images)
    sheet = Image.new("L", size, paper_grey).convert("RGB" if coloured else "L")

    def write(lines: Sequence[str], left: int, top: int, room_px: int) -> None:
        for at, line in enumerate(lines):
            colour = "black" if paper_grey > 110 else "white"
            sheet.paste(colour, (left, top + at * _LINE_PX), lettering(line, room_px))

    for at, row in enumerate(rows):
        left, top = at // per_column * width_px + _GAP_PX, head_px + at % per_column * row_px
        write(row.title, left, top + 24, _TITLE_PX)
        for place, image in enumerate(row.images):
            x = left + _TITLE_PX + place * cell_px
            inset = [(THUMBNAIL_PX - side) // 2 for side in image.size]
            sheet.paste(image, (x + inset[0], top + inset[1]), image)
            write(row.captions[place] if row.captions else (), x, top + THUMBNAIL_PX + 2, cell_px)
            write(() if at % per_column else heads[place], x, 2, cell_px)
    return sheet
