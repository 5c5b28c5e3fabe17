"""How MNIST was made from NIST's scans, as Yadav and Bottou (2019) reconstructed it for QMNIST."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from eyespy.stimuli.mnist.bitmaps import InkMask
from eyespy.stimuli.mnist.digits import Greys

BOX_PX, FRAME_PX = 20, 28
SMALLEST_SIDE_PX = 10


@cache
def resampler(side_px: int) -> NDArray[np.float64]:
    """Return the (20, side_px) weights with which a scan's pixels enter MNIST's, along one axis."""
    if side_px < BOX_PX:
        doubled = resampler(2 * side_px)
        return doubled[:, ::2] + doubled[:, 1::2]
    step = BOX_PX / side_px
    weights = np.zeros((BOX_PX, side_px))
    for pixel in range(side_px):
        # MNIST's makers ended a pixel at 0.99 of its width: hence its many greys of 252 to 254.
        start, end = pixel * step, (pixel + 0.99) * step
        first, last = int(start + 1e-11), int(end + 1e-11)
        if first == last:
            weights[first, pixel] = step
        else:
            weights[first, pixel], weights[last, pixel] = last - start, end - last
    return weights


def to_mnist(scans: Sequence[InkMask]) -> Greys:
    """Return the (n, 28, 28) MNIST images of scans that are cropped to their ink and not blank."""
    by_side = defaultdict(list)
    for at, scan in enumerate(scans):
        by_side[max(*scan.shape, SMALLEST_SIDE_PX)].append(at)
    boxes = np.empty((len(scans), BOX_PX, BOX_PX))
    for side, members in by_side.items():
        squares = np.zeros((len(members), side, side))
        for square, at in zip(squares, members, strict=True):
            height, width = scans[at].shape
            top, left = (side - height) // 2, (side - width) // 2
            square[top : top + height, left : left + width] = scans[at]
        boxes[members] = resampler(side) @ squares @ resampler(side).T
    boxes *= 255 / np.minimum(1, boxes.max(axis=(1, 2), keepdims=True))
    return _centred(np.minimum(boxes + 0.5, 255).astype(np.uint8))


def _centred(boxes: Greys) -> Greys:
    """Paste each box into the frame by its centre of mass, cutting off any overhang."""
    mass, centres = boxes.sum(axis=(1, 2)), np.arange(BOX_PX) + 0.5
    tops, lefts = ((15 - boxes.sum(axis) @ centres / mass).astype(int) + 8 for axis in (2, 1))
    frames = np.zeros((len(boxes), FRAME_PX + 16, FRAME_PX + 16), np.uint8)
    for frame, box, top, left in zip(frames, boxes, tops.tolist(), lefts.tolist(), strict=True):
        frame[top : top + BOX_PX, left : left + BOX_PX] = box
    return frames[:, 8:-8, 8:-8]
