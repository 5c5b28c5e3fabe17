"""Two ways to take the pixel steps out of an enlarged bitmap."""

import contourpy
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import fft, ndimage

from eyespy.common.runs import spans
from eyespy.stimuli.mnist.bitmaps import InkMask, Size, crop, nearest, size_of, topology

Loop = NDArray[np.float64]
"""The (n, 2) points of a closed outline, as x and y."""
POINTS_PER_PX = 4
MAX_MOVE_PX = 0.5
MAX_INK_CHANGE = 0.015
SIGMAS_PX = (2.0, 1.4, 1.0, 0.5, 0.25)


def smooth_contour(bitmap: InkMask, size: Size) -> InkMask:
    """Scale a cropped bitmap to ``size`` with smooth outlines.

    The result has the bitmap's pieces, holes and share of ink, and touches all four sides. Where
    smoothing would join or break something, or change the ink, it is weakened until it does not.
    """
    # Just under a half, so that ink which touches at a corner stays joined.
    tracer = contourpy.contour_generator(z=np.pad(bitmap, 1).astype(float))
    loops = [_evenly_spaced(np.asarray(line) - 0.5) for line in tracer.lines(0.499)]
    wanted = topology(bitmap)
    for sigma_px in SIGMAS_PX:
        smooth = _fit([_smooth(loop, sigma_px) for loop in loops], bitmap)
        filled = crop(_fill([loop * size / size_of(bitmap) for loop in smooth], size))
        filled = nearest(filled, size) if filled.size else np.zeros(size[::-1], bool)
        if abs(filled.mean() / bitmap.mean() - 1) <= MAX_INK_CHANGE and topology(filled) == wanted:
            return filled
    return nearest(bitmap, size)


def _evenly_spaced(closed: Loop) -> Loop:
    along = np.r_[0, np.hypot(*np.diff(closed, axis=0).T).cumsum()]
    steps = np.linspace(0, along[-1], max(16, round(along[-1] * POINTS_PER_PX)), endpoint=False)
    return np.column_stack([np.interp(steps, along, values) for values in closed.T])


def _blur(loop: Loop, sigma_points: float) -> Loop:
    return np.asarray(ndimage.gaussian_filter1d(loop, sigma_points, axis=0, mode="wrap"))


def _smooth(loop: Loop, sigma_px: float) -> Loop:
    sigma_points = min(sigma_px * POINTS_PER_PX, len(loop) / 10)
    smooth = _blur(loop, sigma_points)
    smooth += _blur(loop - smooth, sigma_points)  # Blurring alone shrinks every bend.
    for _ in range(3):
        moved = smooth - loop
        excess = 1 - MAX_MOVE_PX / np.maximum(np.hypot(*moved.T), MAX_MOVE_PX)
        smooth -= _blur(moved * excess[:, None], 2)
    return smooth


def _fit(loops: list[Loop], bitmap: InkMask) -> list[Loop]:
    """Stretch the outlines to the bitmap's box, and move them in or out to enclose its area."""
    points = np.concatenate(loops)
    ends = np.cumsum([len(loop) for loop in loops])
    order = np.split(np.arange(len(points)), ends[:-1])
    ahead, behind = (np.concatenate([np.roll(part, step) for part in order]) for step in (-1, 1))
    for round_ in range(4):
        if round_:
            normals = (points[ahead] - points[behind])[:, ::-1] * (0.5, -0.5)
            lengths = np.hypot(*normals.T)
            area = (points * normals).sum() / 2
            outward = np.sign(area) * normals / np.maximum(lengths, 1e-9)[:, None]
            points = points + outward * (bitmap.sum() - abs(area)) / lengths.sum()
        points = (points - points.min(axis=0)) * size_of(bitmap) / np.ptp(points, axis=0)
    return np.split(points, ends[:-1])


def _fill(loops: list[Loop], size: Size) -> InkMask:
    """Mark the pixels whose centres the loops enclose.

    Pillow's polygons also paint the pixels that an edge touches, which adds 2% of ink.
    """
    starts = np.concatenate(loops)
    ends = np.concatenate([np.roll(loop, -1, axis=0) for loop in loops])
    start_rows, end_rows = (np.ceil(points[:, 1] - 0.5).astype(int) for points in (starts, ends))
    counts = np.abs(end_rows - start_rows)
    edges = np.repeat(np.arange(len(starts)), counts)
    rows = spans(np.minimum(start_rows, end_rows), counts)
    (x0, y0), (x1, y1) = starts[edges].T, ends[edges].T
    columns = np.ceil(x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0) - 0.5).astype(int)
    # Every row has an even number of crossings, so paper and ink alternate through the image.
    crossings = np.sort(rows * size[0] + columns)
    runs = np.diff(crossings, prepend=0, append=size[0] * size[1])
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(size[::-1])


def disk_filter(field: NDArray[np.float32], radius_px: int) -> NDArray[np.float32]:
    """Return the mean of a 2-D array within ``radius_px`` of each pixel; outside it is zero."""
    offsets = np.arange(-radius_px, radius_px + 1)
    disk = (np.hypot(offsets, offsets[:, None]) <= radius_px).astype(np.float32)
    shape = [fft.next_fast_len(side + 2 * radius_px, real=True) for side in field.shape]
    means = fft.irfft2(fft.rfft2(field, shape) * fft.rfft2(disk / disk.sum(), shape), shape)
    return np.asarray(means[radius_px:, radius_px:][: field.shape[0], : field.shape[1]])


def smooth_disk(bitmap: InkMask, size: Size, radius_px: int) -> InkMask:
    """Apply the thesis's recipe: bicubic scaling, a disk filter, and a cut at one half.

    It can break thin strokes, close holes and erase specks.
    """
    large = Image.fromarray(bitmap.astype(np.float32)).resize(size, Image.Resampling.BICUBIC)
    return disk_filter(np.asarray(large).clip(0, 1), radius_px) >= 0.5
