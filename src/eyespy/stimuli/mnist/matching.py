"""Find the NIST originals of MNIST digits, and show each digit beside its candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import get_args

import numpy as np
import pandas as pd
from PIL import Image

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.outputs import output_file
from eyespy.common.table_files import write_table
from eyespy.stimuli.mnist.bitmaps import fitted, ink_slices
from eyespy.stimuli.mnist.digits import Greys, read_idx
from eyespy.stimuli.mnist.index import Index, load_index
from eyespy.stimuli.mnist.search import CANDIDATES, Method, RankedScan, search
from eyespy.stimuli.sheets import ROWS_PER_PAGE, THUMBNAIL_PX, SheetRow, write_sheets


@dataclass(frozen=True)
class Matches:
    """The result of a search."""

    table: pd.DataFrame
    """index (from 0), status, nist_path, distance, label and number (from 1)."""
    sheet: Path
    unreadable: list[str]
    """Damaged images in the archive. Any of them could be a missing original."""


def match_digits(
    images: Path | str,
    labels: Path | str,
    nist: Path | str,
    out: Path | str,
    method: Method = "forward",
) -> Matches:
    """Find the originals of the digits in two IDX files, and write the table to ``out``.

    Parameters
    ----------
    images, labels
        IDX files, gzipped or not.
    nist
        NIST Special Database 19: by_class or by_write, zipped or unpacked.
    out
        The CSV to write. The first 100 digits' candidates are drawn beside it.
    method
        ``forward`` gives distances in greys, under 30 for an exact original. ``thesis`` gives
        the mean absolute difference on a scale of 0 to 1.
    """
    out = Path(out)
    if method not in get_args(Method):
        raise InputError(f"{method!r} is no method. {spelling_hint(method, get_args(Method))}")
    if out.is_dir():
        raise InputError(f"{out}: this is a folder. Name a CSV file for the matches.")
    with output_file(out, "stimuli match", (images, labels, nist)) as draft:
        found = _match(Path(images), Path(labels), Path(nist), draft, method)
    return Matches(found.table, out.with_name(found.sheet.name), found.unreadable)


def _match(images: Path, labels: Path, nist: Path, out: Path, method: Method) -> Matches:
    digits, numerals = read_idx(images, labels)
    index = load_index(nist)
    ranked = search(index, digits, numerals, method)
    best = [candidates[0] if candidates else None for candidates in ranked]
    table = pd.DataFrame(
        {
            "index": range(len(best)),
            "status": ["exact" if found and found.exact else "none" for found in best],
            "nist_path": [index.name(found.at) if found else None for found in best],
            "distance": [round(found.distance, 4) if found else np.nan for found in best],
            "label": numerals,
            "number": range(1, len(best) + 1),
        }
    )
    write_table(out, table)
    titles = [(f"number {n + 1}", f"index {n}") for n in range(min(len(best), ROWS_PER_PAGE))]
    sheet = out.with_name(f"{out.stem}_candidates.png")
    draw_candidates(sheet, titles, digits, ranked, index)
    return Matches(table, sheet, index.unreadable)


def draw_candidates(
    path: Path,
    titles: Sequence[Sequence[str]],
    digits: Greys,
    ranked: Sequence[Sequence[RankedScan]],
    index: Index,
) -> None:
    """Write a sheet with a row for each title: the digit, and then its candidates."""
    rows = []
    for title, digit, candidates in zip(titles, digits, ranked, strict=False):
        inks = [digit[ink_slices(digit > 0)] if digit.any() else digit]
        inks += [index.scan(found.at) * np.uint8(255) for found in candidates]
        captions: list[tuple[str, ...]] = [()]
        for found in candidates:
            distance = f"{found.distance:.{0 if found.distance >= 1 else 3}f}"
            name = PurePosixPath(index.name(found.at)).stem
            captions.append((name, "EXACT" if found.exact else distance))
        rows.append(SheetRow(title, [_in_black(ink) for ink in inks], captions))
    heads = [("MNIST",), *((f"rank {rank + 1}",) for rank in range(CANDIDATES))]
    write_sheets(path, heads, rows, paper_grey=255)


def _in_black(ink: Greys) -> Image.Image:
    alpha = Image.fromarray(ink)
    alpha = alpha.resize(fitted(alpha.size, (THUMBNAIL_PX,) * 2), Image.Resampling.NEAREST)
    return Image.merge("LA", [Image.new("L", alpha.size), alpha])
