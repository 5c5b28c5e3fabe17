"""The likeliest scan behind an MNIST digit, for when its original cannot be had.

An MNIST grey is the exact share of a cell that the scan's pixels ink, so it says more than a blur
would. The greys that occur betray the scan's size. At that size, few smooth bitmaps give them all.
"""

from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from eyespy.stimuli.mnist.bitmaps import (
    EIGHT_NEIGHBOURS,
    InkMask,
    crop,
    ink_slices,
    nearest,
    size_of,
)
from eyespy.stimuli.mnist.digits import Greys
from eyespy.stimuli.mnist.forward import BOX_PX, resampler

Floats = NDArray[np.float64]
SIDES_PX = np.arange(20, 91)
_USUAL_SIDE_PX, _SIDE_SPREAD_PX = 46, 10
_COUPLINGS = np.linspace(1.5, 5, 80).tolist()
_NEIGHBOURHOOD_PX = 0.8


def enlarge(digit: Greys) -> InkMask:
    """Return a cropped bitmap at the resolution of the scan; ``digit`` is 28 x 28 and not blank."""
    side_px, cover = _scan_size(digit)
    return crop(_joined(_reconstruct(cover, side_px), cover))


@cache
def _grey_odds() -> NDArray[np.float16]:
    """Return the log-probability of a grey, indexed by side, row, column and grey.

    It is that of a straight edge which crosses the cell at any angle and place.
    """
    angles = (np.arange(16) + 0.3) * np.pi / 8
    table = np.empty((len(SIDES_PX), BOX_PX, BOX_PX, 256), np.float16)
    for odds, side_px in zip(table, SIDES_PX.tolist(), strict=True):
        weights = resampler(side_px)
        span = int((weights > 0).sum(axis=1).max())
        reach = (weights > 0).argmax(axis=1)[:, None] + np.arange(span)
        along = np.take_along_axis(np.pad(weights, ((0, 0), (0, span))), reach, 1)
        cells = (along[:, None, :, None] * along[None, :, None, :]).reshape(BOX_PX**2, -1)
        rows, columns = np.divmod(np.arange(span**2), span)
        sweeps = np.argsort(np.outer(np.sin(angles), rows) + np.outer(np.cos(angles), columns))
        greys = (254 * cells[:, sweeps].cumsum(axis=2) + 1).astype(int).reshape(len(cells), -1)
        keys = greys + 256 * np.arange(len(cells))[:, None]
        shares = np.bincount(keys.ravel(), minlength=256 * len(cells)).reshape(-1, 256)
        shares = shares.astype(np.float32) / greys.shape[1]
        near = 0.6 * shares + 0.1 / 256
        near[:, 1:] += 0.15 * shares[:, :-1]
        near[:, :-1] += 0.15 * shares[:, 1:]
        odds[:] = np.log(near).reshape(odds.shape)
    return table


def _scan_size(digit: Greys) -> tuple[int, Floats]:
    """Return the likeliest side of the scan, and how much of each of the 20 x 20 cells it inks."""
    ink = digit[ink_slices(digit > 0)]
    full = np.array([resampler(side_px).sum(axis=1) for side_px in SIDES_PX.tolist()])
    prior = -0.5 * ((SIDES_PX - _USUAL_SIDE_PX) / _SIDE_SPREAD_PX) ** 2
    sides, best = np.arange(len(SIDES_PX))[:, None], []
    # MNIST's own greys are nearer to 254 x share + 0.5 than to QMNIST's 255 x share.
    readings = (ink - 0.5).clip(0) / 254, ink / 255
    for shares, top, left in product(readings, *map(_margins, ink.shape)):
        box = np.zeros((BOX_PX, BOX_PX))
        box[top : top + ink.shape[0], left : left + ink.shape[1]] = shares
        rows, columns = box.nonzero()
        inked = box[rows, columns].clip(0, 1)
        # MNIST was scaled so that its darkest cell is 255, even if that cell falls short of full.
        darkest = (full[:, rows] * full[:, columns])[:, inked == inked.max()].max(axis=1)
        greys = (254 * inked * darkest[:, None] + 1).astype(int)
        scores = _grey_odds()[sides, rows, columns, greys].sum(axis=1, dtype=float) + prior
        at = scores.argmax()
        best.append((scores[at], int(SIDES_PX[at]), box.clip(0, 1) * darkest[at]))
    _, side_px, cover = max(best, key=lambda candidate: candidate[0])
    return side_px, cover


def _margins(extent: int) -> range:
    """Return where ink of this extent may begin in the box, given that the scan was centred."""
    spare = BOX_PX - extent
    return range(max(0, spare // 2 - 1), min(spare, spare // 2 + 1) + 1)


def _reconstruct(cover: Floats, side_px: int) -> Floats:
    """Return each scan pixel's probability of ink, by mean-field annealing.

    A pixel is drawn ever more strongly to agree with its neighbours, while each cell pushes its
    pixels towards ink or paper until they add up to its cover.
    """
    weights = resampler(side_px)
    spread = weights.T / weights.sum(axis=0)[:, None]
    blur = ndimage.gaussian_filter1d(np.eye(side_px), _NEIGHBOURHOOD_PX, mode="constant")
    # Within a grey or two of full, a cell lacks no pixel that would count for more than that.
    full = np.outer(weights.sum(axis=1), weights.sum(axis=1)) - cover < 1.5 / 255
    solid = weights.T @ full @ weights > 3 / 255
    paper = weights.T @ (cover == 0) @ weights > 0
    certain = 30.0 * solid - 60.0 * paper
    ink, push = spread @ cover @ spread.T, np.zeros_like(cover)
    for coupling in _COUPLINGS:
        field = coupling * (blur @ ink @ blur - 0.5) + spread @ push @ spread.T + certain
        ink = 0.5 + 0.5 * np.tanh(field)
        undecided = 4 * weights @ (ink * (1 - ink)) @ weights.T
        push += (cover - weights @ ink @ weights.T) / (0.01 + undecided)
    return np.asarray(ink)


def _joined(ink: Floats, cover: Floats) -> InkMask:
    """Bridge the gaps within a stroke that MNIST shows as one, along its darkest course.

    A faint stroke may be broken in the scan too. Enlarged thirty times, its crumbs would no
    longer be seen as the stroke that they are at MNIST's size.
    """
    bitmap = ink > 0.5
    trace = ndimage.zoom(cover, len(ink) / BOX_PX, order=1, mode="nearest", grid_mode=True)
    inked = nearest(cover > 0, size_of(bitmap))
    strokes, count = ndimage.label(inked | bitmap, EIGHT_NEIGHBOURS)
    for stroke in (strokes == number for number in range(1, count + 1)):
        while (pieces := ndimage.label(bitmap & stroke, EIGHT_NEIGHBOURS))[1] > 1:
            bridge = _darkest_path(pieces[0] == 1, pieces[0] > 1, np.where(stroke, trace, 0))
            bitmap |= ndimage.binary_dilation(bridge, np.ones((2, 2), bool)) & stroke
    return bitmap


def _darkest_path(start: InkMask, goal: InkMask, trace: Floats) -> InkMask:
    """Return the cheapest way from ``start`` to ``goal``, where faint pixels cost most."""
    from scipy.sparse import coo_array, csgraph

    toll = np.where(trace > 0, 1 / (trace + 0.05), 1e6).ravel()
    at = np.arange(trace.size).reshape(trace.shape)
    steps = [
        (at[:, :-1], at[:, 1:], 1.0),
        (at[:-1], at[1:], 1.0),
        (at[:-1, :-1], at[1:, 1:], 2**0.5),
        (at[:-1, 1:], at[1:, :-1], 2**0.5),
    ]
    tails = np.concatenate([tail.ravel() for tail, _, _ in steps])
    heads = np.concatenate([head.ravel() for _, head, _ in steps])
    lengths = np.concatenate([np.full(tail.size, length) for tail, _, length in steps])
    graph = coo_array((lengths * (toll[tails] + toll[heads]), (tails, heads)), (at.size, at.size))
    costs, previous, _ = csgraph.dijkstra(
        graph.tocsr(), directed=False, indices=at[start], return_predecessors=True, min_only=True
    )
    path, pixel = np.zeros(trace.size, bool), at[goal][costs[at[goal]].argmin()]
    while pixel >= 0:
        path[pixel], pixel = True, previous[pixel]
    return path.reshape(trace.shape)
