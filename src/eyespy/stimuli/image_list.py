"""The images that a user brings to a new study: a folder of them, or a table that lists them."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path

import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.files import composed, file_stem
from eyespy.common.pictures import SUFFIXES
from eyespy.common.table_files import read_table
from eyespy.study.stimulus_table import COLUMNS, LIMIT_ROWS, find_image


def list_images(source: Path, *, labelled: bool) -> tuple[pd.DataFrame, dict[str, Path]]:
    """Return the new study's stimuli.csv, and the file to copy to each of its image cells."""
    if source.suffix.lower() in SUFFIXES and source.is_file():
        raise InputError(f"{source}: this is one image. Name its folder, or a table of images.")
    table, files = _from_folder(source) if source.is_dir() else _from_table(source)
    if not 0 < len(table) <= LIMIT_ROWS:
        raise InputError(
            f"{source}: it has {len(table):,} images. Give 1 to {LIMIT_ROWS:,}, as PNG, JPEG, "
            "BMP, GIF, TIFF or WebP."
        )
    if labelled:
        for file, label in zip(files, table.reindex(columns=["label"])["label"], strict=True):
            if pd.isna(label):
                raise InputError(
                    f"{source}: {file.name} has no label, which is its right answer. Give a table "
                    "with the columns image and label, or put each answer's images in a folder "
                    "of that name. If people are only to look, add --template viewing."
                )
    names = _names(files)
    cells = {file: f"pictures/{file_stem(name)}{file.suffix}" for file, name in names.items()}
    usual = pd.Series([names[file] for file in files], table.index)
    table = table.assign(
        stimulus=table.get("stimulus", usual).fillna(usual), image=[cells[file] for file in files]
    )
    return table, {cell: file for file, cell in cells.items()}


def _from_folder(folder: Path) -> tuple[pd.DataFrame, list[Path]]:
    """Label each image with the name of the folder inside ``folder`` that holds it."""
    found = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    names = sorted(
        name
        for name in found
        if name.suffix.lower() in SUFFIXES and not any(p.startswith(".") for p in name.parts)
    )
    labels = [name.parent.name or None for name in names]
    return pd.DataFrame({"label": labels}, dtype="str"), [folder / name for name in names]


def _from_table(path: Path) -> tuple[pd.DataFrame, list[Path]]:
    table, files = read_table(path, COLUMNS), []
    for line, cell in table.reindex(columns=["image"])["image"].items():
        if pd.isna(cell):
            raise InputError(f"{path}, line {line}: it names no file. Fill in the column image.")
        files.append(find_image(cell.replace("\\", "/"), [path.parent]))
        if not files[-1].is_file():
            raise InputError(
                f"{path}, line {line}: there is no file {files[-1]}. Count its path from the "
                "table's folder."
            )
    return table, files


def _names(files: Iterable[Path]) -> dict[Path, str]:
    """Name each file by its stem, with its folder's name in front where stems repeat."""
    stems = {file: file.stem for file in files}
    uses, taken, names = Counter(map(str.casefold, stems.values())), set(), {}
    for file, own in stems.items():
        stem = own if uses[own.casefold()] == 1 else f"{file.absolute().parent.name}-{own}"
        stem = composed(stem)
        numbered = chain([stem], (f"{stem}-{number}" for number in count(2)))
        names[file] = next(name for name in numbered if name.casefold() not in taken)
        taken.add(names[file].casefold())
    return names
