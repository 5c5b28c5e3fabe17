"""Binary images, where True is ink: cropping, scaling and topology."""

import numpy as np
from numpy.typing import NDArray

InkMask = NDArray[np.bool_]
Size = tuple[int, int]
"""Width and height in pixels."""
EIGHT_NEIGHBOURS = np.ones((3, 3), bool)


def ink_slices(bitmap: InkMask) -> tuple[slice, slice]:
    """Return the rows and the columns that the ink spans; empty slices if there is none."""
    rows, columns = np.nonzero(bitmap.any(axis=1))[0], np.nonzero(bitmap.any(axis=0))[0]
    if not len(rows):
        return slice(0), slice(0)
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def crop(bitmap: InkMask) -> InkMask:
    return bitmap[ink_slices(bitmap)]


def fitted(size: Size, limit: Size) -> Size:
    """Return the largest size within ``limit`` that has the aspect of ``size``."""
    scale = min(limit[0] / size[0], limit[1] / size[1])
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def size_of(bitmap: InkMask) -> Size:
    return bitmap.shape[1], bitmap.shape[0]


def nearest(bitmap: InkMask, size: Size) -> InkMask:
    """Scale by nearest neighbour, in whole numbers so that every computer agrees."""
    for axis, new in ((1, size[0]), (0, size[1])):
        bitmap = bitmap.take((2 * np.arange(new) + 1) * bitmap.shape[axis] // (2 * new), axis)
    return bitmap


def topology(bitmap: InkMask) -> tuple[int, int]:
    """Return the number of pieces and of holes. Ink that touches at a corner is one piece."""
    from scipy import ndimage  # Slow to import, and the archive's workers do without it.

    # A run of equal rows, or of equal columns, holds no more than one of them does.
    bitmap = np.pad(bitmap, 1)
    for _ in range(2):
        bitmap = bitmap[np.r_[True, (bitmap[1:] != bitmap[:-1]).any(axis=1)]].T
    return ndimage.label(bitmap, EIGHT_NEIGHBOURS)[1], ndimage.label(~bitmap)[1] - 1
