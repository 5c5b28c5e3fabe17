"""Rank an archive's scans as originals of MNIST digits."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from eyespy.common.progress import track
from eyespy.stimuli.mnist.bitmaps import ink_slices
from eyespy.stimuli.mnist.digits import Greys
from eyespy.stimuli.mnist.forward import FRAME_PX
from eyespy.stimuli.mnist.index import Index

Method = Literal["forward", "thesis"]
Floats = NDArray[np.float32]
EXACT_DISTANCE = 30
"""True originals lie within 16 of their digit, by rounding alone; other scans lie past 200."""
CANDIDATES = 10
_SHORTLIST = 100
_QUERIES, _SCANS = 32, 2048
_FREQUENCIES = 12
_BLUR_PX = 0.7


class RankedScan(NamedTuple):
    at: int
    """Its place in the index."""
    distance: float
    exact: bool


def search(index: Index, digits: Greys, labels: Greys, method: Method) -> list[list[RankedScan]]:
    """Return each digit's ten best candidates; fewer if the archive lacks its numeral."""
    groups: dict[range, list[int]] = {}
    for row, label in enumerate(labels.tolist()):
        groups.setdefault(index.span(label), []).append(row)
    rank = _by_forward_model if method == "forward" else _by_thesis
    results = (
        result
        for span, rows in groups.items()
        if span
        for result in zip(rows, rank(index, span, digits[rows]), strict=True)
    )
    ranked: list[list[RankedScan]] = [[] for _ in digits]
    for row, candidates in track(results, "Matching", len(digits)):
        ranked[row] = [c for c in candidates if index.images[c.at].any()]
    return ranked


def _batches(images: Greys, size: int) -> Iterator[Greys]:
    return (images[first : first + size] for first in range(0, len(images), size))


def _shifted(digits: Greys) -> Floats:
    """Return (n, 9, 784): MNIST's rounding of the centre of mass left a few digits a pixel off."""
    padded = np.pad(digits, ((0, 0), (1, 1), (1, 1)))
    views = np.lib.stride_tricks.sliding_window_view(padded, digits.shape[1:], axis=(1, 2))
    return views.reshape(len(digits), 9, -1).astype(np.float32)


def _coarse(images: Greys | Floats) -> Floats:
    """Return the lowest frequencies of 28 x 28 images, as one row an image.

    The basis is orthonormal, so dropping the rest never lengthens a distance: an exact original
    stays within EXACT_DISTANCE.
    """
    phases = np.outer(np.arange(FRAME_PX) + 0.5, np.arange(_FREQUENCIES)) * np.pi / FRAME_PX
    basis = (np.cos(phases) / np.linalg.norm(np.cos(phases), axis=0)).astype(np.float32)
    across = (images.reshape(-1, FRAME_PX) @ basis).reshape(-1, FRAME_PX, _FREQUENCIES)
    return np.asarray((basis.T @ across).reshape(len(across), -1))


def _shortlists(digits: Greys, images: Greys) -> Iterator[NDArray[np.intp]]:
    """Yield, for each digit, the images that are coarsely nearest to it at any shift."""
    parts = [_coarse(part) for part in _batches(images, _SCANS)]
    halves = np.concatenate([np.vecdot(part, part) for part in parts]) / 2
    for batch in _batches(digits, _QUERIES):
        queries = _coarse(_shifted(batch))
        own = np.vecdot(queries, queries)[:, None] / 2
        gaps = [(own - queries @ part.T).reshape(len(batch), 9, -1).min(axis=1) for part in parts]
        for row in np.hstack(gaps) + halves:
            yield np.sort(row.argpartition(min(_SHORTLIST, len(row)) - 1)[:_SHORTLIST])


def forward_distance(digit: Greys, image: Greys) -> float:
    """Return the Euclidean distance in greys between two MNIST images, at the best shift."""
    return float(np.linalg.norm(_shifted(digit[None])[0] - image.ravel(), axis=1).min())


def _by_forward_model(index: Index, span: range, digits: Greys) -> Iterator[list[RankedScan]]:
    images = index.images[span.start : span.stop]
    for digit, short in zip(digits, _shortlists(digits, images), strict=True):
        gaps = _shifted(digit[None])[0, :, None] - images[short].reshape(len(short), -1)
        distances = np.sqrt(np.vecdot(gaps, gaps).min(axis=0))
        exact = (distances < EXACT_DISTANCE) & digit.any()
        order = np.lexsort((-_likeness(digit, images[short]), np.where(exact, distances, np.inf)))
        yield [
            RankedScan(span[short[at]], float(distances[at]), bool(exact[at]))
            for at in order[:CANDIDATES]
        ]


@cache
def _warps() -> Floats:
    """Return (n, 28, 28) matrices that blur, stretch and move an image along one axis."""
    places = np.arange(FRAME_PX) - (FRAME_PX - 1) / 2
    moves = product((0.95, 1, 1.05), np.linspace(-1, 1, 7))
    offsets = np.array([places[:, None] - (places * scale + shift) for scale, shift in moves])
    return np.asarray(np.exp(-0.5 * (offsets / _BLUR_PX) ** 2), np.float32)


def _likeness(digit: Greys, images: Greys) -> NDArray[np.float64]:
    """Return each image's cosine with the digit, at the best of many slight warps.

    Another scan of the same handwriting differs in its specks and stroke width, and so in how
    MNIST's steps scale and centre it. Plain distance would mistake that for another shape.
    """
    warps = _warps()
    blur = warps[len(warps) // 2]
    warped = ((warps @ digit)[:, None] @ warps.mT).reshape(len(warps) ** 2, -1)
    blurred = (blur @ images @ blur.T).reshape(len(images), -1)
    norms = np.outer(np.linalg.norm(warped, axis=1), np.linalg.norm(blurred, axis=1))
    return np.asarray((warped @ blurred.T / np.maximum(norms, 1)).max(axis=0), float)


def _by_thesis(index: Index, span: range, digits: Greys) -> Iterator[list[RankedScan]]:
    """Rank as Khoury (2011) did: crop the digit, resize each scan to it, and compare pixels.

    That cannot prove a match, so ``exact`` still comes from the forward model.
    """
    for batch in _batches(digits, _QUERIES):
        for digit, row in zip(batch, _mean_differences(index, span, batch), strict=True):
            best = np.argsort(row, kind="stable")[:CANDIDATES].tolist()
            gaps = [forward_distance(digit, index.images[span[at]]) for at in best]
            yield [
                RankedScan(span[at], row[at], gap < EXACT_DISTANCE)
                for at, gap in zip(best, gaps, strict=True)
            ]


def _mean_differences(index: Index, span: range, digits: Greys) -> NDArray[np.float64]:
    crops = [digit[ink_slices(digit >= 0.15 * 255)] for digit in digits]
    differences, blank = np.ones((len(digits), len(span))), Image.new("L", (1, 1))
    for first in range(0, len(span), _SCANS):
        bitmaps = map(index.scan, span[first : first + _SCANS])
        scans = [Image.fromarray(b * np.uint8(255)) if b.size else blank for b in bitmaps]
        for shape in {crop.shape for crop in crops if crop.size}:
            size = shape[1], shape[0]
            pixels = b"".join(s.resize(size, Image.Resampling.BICUBIC).tobytes() for s in scans)
            resized = np.frombuffer(pixels, np.uint8).reshape(-1, *shape).astype(np.int16)
            for row, crop in zip(differences, crops, strict=True):
                if crop.shape == shape:
                    row[first : first + _SCANS] = np.abs(resized - crop).mean(axis=(1, 2)) / 255
    return differences
