"""The MNIST digits and NIST originals of a study. It keeps copies, so a rebuild needs neither."""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, PngImagePlugin

from eyespy.common.errors import InputError
from eyespy.stimuli.mnist.bitmaps import InkMask
from eyespy.stimuli.mnist.digits import (
    EMBEDDED,
    SET_SIZES,
    Digit,
    load_digits,
    read_set,
    save_digits,
)
from eyespy.study.stimulus_table import TABLE, Stimulus

FOLDER = "originals"
_DIGITS = f"{FOLDER}/mnist.npz"
_FROM_ONE = "Numbers count from 1, so a digit's number is its index in an array plus 1."


class Original(NamedTuple):
    bitmap: InkMask
    path: str
    """In the archive."""


def mnist_digits(
    rows: Sequence[Stimulus], stimuli: Path, mnist: Path | None, staging: Path
) -> dict[str, Digit]:
    """Return the rows' digits, having checked each label against MNIST's own."""
    embedded, kept = load_digits(EMBEDDED), {}
    if (stimuli / _DIGITS).is_file():
        try:
            kept = load_digits(stimuli / _DIGITS)
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
            raise _damaged(stimuli / _DIGITS, "--mnist") from None
    known, sets, digits = kept | embedded, {}, {}
    for row in rows:
        where = f"{stimuli / TABLE}, line {row.line}"
        part, number = row.name.split("-")
        if not 1 <= int(number) <= SET_SIZES[part]:
            raise InputError(
                f"{where}: there is no {row.name}; that set runs from {part}-1 to "
                f"{part}-{SET_SIZES[part]}. {_FROM_ONE}"
            )
        if row.name not in known:
            if mnist is None:
                raise InputError(
                    f"{where}: {row.name} is not among the digits that come with eyespy. Build "
                    f"with --mnist FOLDER, the folder of MNIST's four files. {_FROM_ONE}"
                )
            if part not in sets:
                sets[part] = read_set(mnist, part)
            images, labels = sets[part]
            known[row.name] = Digit(images[int(number) - 1], int(labels[int(number) - 1]))
        digit = digits[row.name] = known[row.name]
        if row.label and row.label.isdecimal() and int(row.label) != digit.label:
            after = sets[part][1][int(number) : int(number) + 1].tolist() if part in sets else []
            remedy = "Correct the number or the label."
            if after == [int(row.label)]:
                remedy = f"Did you mean {part}-{int(number) + 1}?"
            raise InputError(
                f"{where}: MNIST labels {row.name} as {digit.label}, not {row.label}. "
                f"{_FROM_ONE} {remedy}"
            )
    if sets:
        save_digits(staging / _DIGITS, {n: d for n, d in known.items() if n not in embedded})
    return digits


def nist_originals(
    rows: Sequence[Stimulus], stimuli: Path, found: Mapping[str, Original], staging: Path
) -> dict[str, Original]:
    """Return the originals just ``found``, and for other rows those that an earlier build kept."""
    originals = {}
    for row in rows:
        name = f"{FOLDER}/{row.name}{'-pinned' if row.pin else ''}.png"
        if row.name in found:
            originals[row.name] = found[row.name]
            notes = PngImagePlugin.PngInfo()
            notes.add_text("original", found[row.name].path)
            (staging / FOLDER).mkdir(exist_ok=True)
            Image.fromarray(~found[row.name].bitmap).save(staging / name, pnginfo=notes)
        elif (stimuli / name).is_file():
            try:
                with Image.open(stimuli / name) as image:
                    bitmap = ~np.asarray(image.convert("1"))
                    originals[row.name] = Original(bitmap, image.info["original"])
            except (OSError, KeyError):
                raise _damaged(stimuli / name, "--nist") from None
        if row.pin and not (row.name in originals and is_named(originals[row.name].path, row.pin)):
            raise InputError(
                f"{stimuli / TABLE}, line {row.line}: the pin of {row.name} is new, and its image "
                "is in the archive. Build with --nist ARCHIVE."
            )
    return originals


def is_named(path: str, pin: str) -> bool:
    """Tell whether a pin is the end of a path in the archive, or that path with a prefix."""
    path, pin = (f"/{text.lower().removesuffix('.png')}" for text in (path, pin))
    return path.endswith(pin) or pin.endswith(path)


def _damaged(path: Path, option: str) -> InputError:
    return InputError(f"{path}: the file is damaged. Delete it, and build again with {option}.")
