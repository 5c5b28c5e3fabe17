"""MNIST (LeCun, Cortes and Burges): its IDX files, and digits stored by name."""

import gzip
import math
import struct
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eyespy.common.errors import InputError
from eyespy.common.files import replacing

EMBEDDED = Path(__file__).parents[1] / "templates" / "digits.npz"
LIMIT_DIGITS = 500_000
SET_SIZES = {"test": 10_000, "train": 60_000}
_PREFIXES = {"test": "t10k", "train": "train"}
Greys = NDArray[np.uint8]


class Digit(NamedTuple):
    image: Greys
    """28 x 28, where 0 is paper and 255 is ink."""
    label: int


def read_idx(images: Path, labels: Path) -> tuple[Greys, Greys]:
    """Read a pair of IDX files, plain or gzipped, as arrays of shape (n, 28, 28) and (n,)."""
    pixels, numerals = _read_array(images, "images", (28, 28)), _read_array(labels, "labels", ())
    if len(pixels) != len(numerals):
        raise InputError(
            f"{images} has {len(pixels):,} images but {labels} has {len(numerals):,} labels. "
            "Give the two files of the same set."
        )
    if not len(pixels):
        raise InputError(f"{images}: it has no images. Give a file with at least one digit.")
    if numerals.max() > 9:
        raise InputError(f"{labels}: it has labels above 9. Give the labels of digits.")
    return pixels, numerals


def _read_array(path: Path, what: str, item_shape: tuple[int, ...]) -> Greys:
    with path.open("rb") as stream:
        packed = stream.read(2) == b"\x1f\x8b"
    try:
        with gzip.open(path) if packed else path.open("rb") as stream:
            header = struct.Struct(f">{2 + len(item_shape)}I")
            magic, count, *shape = header.unpack(stream.read(header.size))
            if magic != 0x801 + len(item_shape) or tuple(shape) != item_shape:
                raise ValueError("its header is of another kind")
            if count > LIMIT_DIGITS:
                raise ValueError(f"it lists {count:,} digits and the limit is {LIMIT_DIGITS:,}")
            body = stream.read(count * math.prod(item_shape) + 1)
        return np.frombuffer(body, np.uint8).reshape(count, *item_shape)
    except (ValueError, EOFError, struct.error, zlib.error, gzip.BadGzipFile) as fault:
        raise InputError(
            f"{path}: it is not a whole IDX file of MNIST {what} ({fault}). Name the images "
            "first and the labels second, or download the file again."
        ) from None


def read_set(folder: Path, part: str) -> tuple[Greys, Greys]:
    """Read the whole ``test`` or ``train`` set from a folder with MNIST's files."""
    paths = []
    for kind in ("images", "labels"):
        stem = f"{_PREFIXES[part]}-{kind}"
        if not (found := sorted(p for p in folder.rglob(f"{stem}*ubyte*") if p.is_file())):
            raise InputError(
                f"{folder}: it has no file named like {stem}-idx*-ubyte. Name the folder that "
                "holds MNIST's four files, gzipped or not."
            )
        paths.append(found[0])
    images, labels = read_idx(*paths)
    if len(images) != SET_SIZES[part]:
        raise InputError(
            f"{paths[0]}: it has {len(images):,} digits and MNIST's {part} set has "
            f"{SET_SIZES[part]:,}, so the numbers would name other digits. Use MNIST's own file."
        )
    return images, labels


def load_digits(path: Path) -> dict[str, Digit]:
    """Return the digits that ``save_digits`` stored, by name."""
    with np.load(path) as stored:
        rows = zip(stored["names"], stored["images"], stored["labels"], strict=True)
        return {str(name): Digit(image, int(label)) for name, image, label in rows}


def save_digits(path: Path, digits: dict[str, Digit]) -> None:
    images, labels = zip(*digits.values(), strict=True)
    with replacing(path) as draft:
        np.savez_compressed(draft, names=list(digits), images=images, labels=labels)
