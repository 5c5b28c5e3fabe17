"""How alike heat maps are. These measures use duration maps without the cut-off."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyespy.gaze.maps import Floats, Indices, Kernel, Points, coarse_maps, density, split_by

RELIABILITY = ("n_participants", "split_half_cc", "reliability", "nss")
_SPLITS = 200


def cc(first: pd.DataFrame, second: pd.DataFrame, kernel: Kernel) -> float:
    """Return Pearson's correlation between the maps of two tables of fixations."""
    return float(_between(first, second, kernel)["cc"].iloc[0])


def nss(model: pd.DataFrame, fixations: pd.DataFrame, kernel: Kernel) -> float:
    """Return the normalised scanpath saliency: ``model``'s z-scored map, averaged at fixations."""
    return float(_between(model, fixations, kernel)["nss"].iloc[0])


def _between(first: pd.DataFrame, second: pd.DataFrame, kernel: Kernel) -> pd.DataFrame:
    return similarity_table([Points.of(first, kernel), Points.of(second, kernel)], kernel)


def similarity_table(groups: Sequence[Points], kernel: Kernel) -> pd.DataFrame:
    """Return a, b, cc and nss (a's map at b's fixations) for every two groups, by position."""
    grids = np.stack([coarse_maps(g, np.zeros(len(g), np.intp), 1, kernel).ravel() for g in groups])
    centred = _centred(grids)
    products = centred @ centred.T
    correlations = _ratio(products, np.sqrt(np.outer(products.diagonal(), products.diagonal())))
    rows = []
    for a, model in enumerate(groups):
        values = density(model, kernel, "duration" if model.duration_ms.any() else "count")
        mean, sd = values.mean(dtype=float), values.std(dtype=float)
        for b, points in enumerate(groups):
            if b != a:
                looked = values[points.y_px, points.x_px]
                score = (looked.mean() - mean) / sd if sd and len(points) else math.nan
                rows.append((a, b, correlations[a, b], score))
    return pd.DataFrame(rows, columns=["a", "b", "cc", "nss"])


def reliability_table(
    fixations: pd.DataFrame,
    kernel: Kernel,
    rng: np.random.Generator,
    by: Sequence[str] = ("stimulus",),
) -> pd.DataFrame:
    """Return how well participants agree in each group of fixations: see ``reliability``."""
    points, people = Points.of(fixations, kernel), pd.factorize(fixations["participant"])[0]
    groups = fixations.groupby(list(by), dropna=False)
    rows = split_by(groups.ngroup().to_numpy(), groups.ngroups)
    found = pd.DataFrame(
        [reliability(points[own], people[own], kernel, rng) for own in rows],
        columns=RELIABILITY,
    )
    return fixations[list(by)].iloc[[own[0] for own in rows]].reset_index(drop=True).join(found)


def reliability(
    points: Points, people: Indices, kernel: Kernel, rng: np.random.Generator
) -> tuple[int, float, float, float]:
    """Return n_participants, split_half_cc, reliability and nss. Each person weighs the same.

    split_half_cc is the mean correlation between the maps of two random halves of the people,
    and reliability is that stepped up to all of them (Spearman-Brown). nss scores each person's
    fixations on everybody else's map.
    """
    codes, owner = np.unique(people, return_inverse=True)
    n = len(codes)
    if n < 2:
        return n, math.nan, math.nan, math.nan
    maps = coarse_maps(points, owner, n, kernel)
    centred = _centred(maps.reshape(n, -1))
    total = centred.sum(axis=0)
    with_total, whole = centred @ total, total @ total
    half = rng.permuted(np.tile(np.arange(n) % 2, (_SPLITS, 1)), axis=1).astype(float)
    # The other half is the total less this one.
    one, shared = _squares_of_sums(half, centred), half @ with_total
    r = float(
        _ratio(
            shared - one, np.sqrt(one * _beyond_rounding(whole - 2 * shared + one, whole))
        ).mean()
    )

    own = np.einsum("ij,ij->i", centred, centred)
    sd = np.sqrt(_beyond_rounding(whole - 2 * with_total + own, whole) / maps[0].size)
    means = maps.mean(axis=(1, 2)).astype(float)
    mean = means.sum() - means
    row = np.minimum(points.y_px // kernel.cell_px, maps.shape[1] - 1)
    column = np.minimum(points.x_px // kernel.cell_px, maps.shape[2] - 1)
    looked = maps.sum(axis=0)[row, column] - maps[owner, row, column]
    scores = _ratio(np.bincount(owner, looked) / np.bincount(owner) - mean, sd)
    stepped_up = max(2 * r / (1 + r), 0) if r > -1 else math.nan
    return n, r, stepped_up, float(scores.mean())


def _centred(maps: Floats) -> NDArray[np.float64]:
    return np.asarray(maps - maps.mean(axis=1, keepdims=True, dtype=float))


def _squares_of_sums(chosen: NDArray[np.float64], maps: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the sum of squares of each row of ``chosen @ maps``, by the cheaper way."""
    if len(maps) < 2 * len(chosen):
        return np.asarray((chosen @ (maps @ maps.T) * chosen).sum(axis=1))
    sums = chosen @ maps
    return np.asarray(np.einsum("ij,ij->i", sums, sums))


def _beyond_rounding(squares: NDArray[np.float64], whole: float) -> NDArray[np.float64]:
    """A blank map, found as a difference, must not get a spread from rounding."""
    return np.where(squares > 1e-12 * whole, squares, 0)


def _ratio(above: NDArray[np.float64], below: NDArray[np.float64]) -> NDArray[np.float64]:
    return above / np.where(below > 0, below, np.nan)
