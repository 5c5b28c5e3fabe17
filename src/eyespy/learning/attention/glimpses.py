"""Where a policy looks in a 28 by 28 digit: priority maps, and the glimpses that follow them.

A policy sees only the periphery: the digit at 7 by 7. Detail comes from glimpses alone.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from sklearn.linear_model import RidgeCV

from eyespy.learning.scanpaths import Floats, Ints, members

Policy = Literal["random", "saliency", "top-down", "product"]
Greys = NDArray[np.uint8]
SIDE, GLIMPSE, MOST_GLIMPSES = 28, 8, 12
_COARSE = 4  # pixels to one of the periphery's
_PLACES = SIDE - GLIMPSE + 1
_GAZE_SIGMA = 1.5
_CHUNK = 512
# Row i marks the pixels, along one axis, of a glimpse that starts at i.
_WINDOWS = np.tri(_PLACES, SIDE, GLIMPSE - 1, np.float32) - np.tri(_PLACES, SIDE, -1, np.float32)


def periphery(images: Greys) -> Floats:
    """Return the mean ink, from 0 to 1, in blocks of 4 by 4."""
    pool = np.repeat(np.eye(SIDE // _COARSE, dtype=np.float32), _COARSE, axis=1) / _COARSE
    return np.asarray(pool @ images.astype(np.float32) @ pool.T / 255)


def saliency(images: Greys) -> Floats:
    """Return bottom-up maps: how much more ink the periphery shows at a place than around it."""
    centre = ndimage.zoom(
        np.eye(SIDE // _COARSE, dtype=np.float32),
        (_COARSE, 1),
        order=1,
        grid_mode=True,
        mode="nearest",
    )
    surround = ndimage.gaussian_filter1d(centre, 5, axis=0)
    coarse = periphery(images)
    contrast = centre @ coarse @ centre.T - surround @ coarse @ surround.T
    return np.asarray(np.maximum(contrast, 0) + 0.01)


@dataclass(frozen=True)
class TopDown:
    """A linear map from a digit's periphery to the density of gaze (Peters and Itti, 2007)."""

    weights: Floats
    bias: Floats

    @classmethod
    def learn(cls, images: Greys, shown: Ints, places_px: Floats) -> "TopDown":
        """Learn from fixations at ``places_px`` (x, y) on the images numbered ``shown``.

        The penalty is chosen by leaving each digit out; few digits give about their mean map.
        """
        bells = np.exp(-0.5 * ((np.arange(SIDE) + 0.5 - places_px[..., None]) / _GAZE_SIGMA) ** 2)
        by_image = members(shown)
        maps = np.array([(bells[rows, 1].T @ bells[rows, 0]).ravel() for rows in by_image.values()])
        maps /= maps.mean(axis=1, keepdims=True)
        gist = periphery(images[list(by_image)]).reshape(len(maps), -1)
        ridge = RidgeCV(np.logspace(-1, 3, 9)).fit(gist, maps)
        return cls(ridge.coef_.T.astype(np.float32), ridge.intercept_.astype(np.float32))

    def __call__(self, images: Greys) -> Floats:
        maps = periphery(images).reshape(len(images), -1) @ self.weights + self.bias
        return np.asarray(np.maximum(maps, 0).reshape(-1, SIDE, SIDE) + 0.01)


@dataclass(frozen=True)
class Paths:
    """Each digit's glimpses as (top, left), and the glimpse, from 0, that first shows a pixel."""

    corners: Greys
    first_seen: Greys


def follow(
    policy: Policy, images: Greys, top_down: TopDown | None, rng: np.random.Generator
) -> Paths:
    """Take each glimpse where it shows the most priority that no earlier glimpse showed.

    The random policy is no straw man: it stays on the central 20 by 20 pixels, where MNIST puts
    the digit, and centres each glimpse on a pixel that it has not seen.
    """
    corners = np.empty((len(images), MOST_GLIMPSES, 2), np.uint8)
    first_seen = np.zeros(images.shape, np.uint8)
    centres = slice(GLIMPSE // 2, GLIMPSE // 2 + _PLACES)
    for start in range(0, len(images), _CHUNK):
        part = slice(start, start + _CHUNK)
        priority = _priority(policy, images[part], top_down, rng)
        unseen = np.ones(priority.shape, bool)
        for step in range(MOST_GLIMPSES):
            priority *= unseen
            if policy == "random":
                gains = priority[:, centres, centres]
            else:
                gains = _WINDOWS @ priority @ _WINDOWS.T
            top, left = np.divmod(gains.reshape(len(gains), -1).argmax(axis=1), _PLACES)
            corners[part, step] = np.column_stack([top, left])
            unseen &= (_WINDOWS[top] == 0)[:, :, None] | (_WINDOWS[left] == 0)[:, None, :]
            first_seen[part] += unseen
    return Paths(corners, first_seen)


def _priority(
    policy: Policy, images: Greys, top_down: TopDown | None, rng: np.random.Generator
) -> Any:
    if policy == "random":
        noise = rng.random(images.shape, np.float32)
        noise[:, 6:23, 6:23] += 1  # these centres first: their glimpses lie mostly on the digit
        return noise
    if policy == "saliency":
        return saliency(images)
    if top_down is None:
        raise ValueError(f"The {policy} policy needs a top-down map.")
    return top_down(images) * (saliency(images) if policy == "product" else 1)
