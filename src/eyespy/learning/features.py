"""Scanpaths as vectors of screen cells, numbered along a Hilbert curve or row by row."""

import math
from abc import ABC, abstractmethod
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from eyespy.learning.hilbert import hilbert_distance
from eyespy.learning.scanpaths import Floats, Ints, ScreenPx, as_scanpaths

CellWeighting = Literal["boolean", "count", "duration"]
_ORDER = 12


class _CellFeatures(TransformerMixin, BaseEstimator, ABC):  # type: ignore[misc]
    def __init__(
        self,
        screen_px: ScreenPx,
        bins: int = 256,
        weighting: CellWeighting = "boolean",
        levels: int = 1,
        periods: int = 1,
        mapping: Literal["stretch", "pad"] = "stretch",
    ) -> None:
        """Describe the features.

        Parameters
        ----------
        screen_px
            Width and height. A point off the screen counts in the nearest cell.
        bins
            Cells at the finest level.
        weighting
            A cell holds whether it was fixated, how often, or for how many seconds.
        levels
            Resolutions side by side, each with a quarter of the bins of the one before.
        periods
            Successive equal parts of each scanpath that get cells of their own.
        mapping
            ``stretch`` spreads the screen over all the cells. ``pad`` puts it in the corner of
            a square whose side is a power of two, so cells are square and some stay empty.
        """
        self.screen_px = screen_px
        self.bins = bins
        self.weighting = weighting
        self.levels = levels
        self.periods = periods
        self.mapping = mapping

    @abstractmethod
    def _bin(self, shares: Floats, bins: int) -> Ints:
        """Return the bins of points given as shares of the width and height."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Do nothing: the cells depend on the screen alone, so they cannot leak a label."""
        return self

    def transform(self, X: Any) -> Floats:
        """Return one row a scanpath: level after level, and within a level period after period."""
        if min(self.bins, self.levels, self.periods, *self.screen_px) < 1:
            raise ValueError("bins, levels, periods and screen_px must be at least 1.")
        if self.mapping not in ("stretch", "pad"):
            raise ValueError(f"mapping is 'stretch' or 'pad', not {self.mapping!r}.")
        paths = as_scanpaths(X)
        side = 1 << (int(max(self.screen_px)) - 1).bit_length()
        extent = (side, side) if self.mapping == "pad" else self.screen_px
        shares = np.clip(paths.points[:, :2], 0, np.nextafter(self.screen_px, 0)) / extent
        seconds = paths.points[:, 2] / 1000
        if self.weighting == "duration" and len(seconds) and np.isnan(seconds).all():
            raise ValueError("Weighting by duration needs the fixations' durations.")
        weights = {"boolean": None, "count": None, "duration": np.nan_to_num(seconds)}
        period = paths.order * self.periods // paths.lengths[paths.owner]
        parts = []
        for level in range(self.levels):
            bins = max(1, self.bins >> 2 * level)
            cell = (paths.owner * self.periods + period) * bins + self._bin(shares, bins)
            totals = np.bincount(cell, weights[self.weighting], len(paths) * self.periods * bins)
            parts.append(totals.reshape(len(paths), self.periods * bins))
        table = np.hstack(parts, dtype=float)
        return np.minimum(table, 1, out=table) if self.weighting == "boolean" else table


class HilbertFeatures(_CellFeatures):
    """Equal stretches of a Hilbert curve over the screen (Newport, Liu and Di Ieva, 2023)."""

    def _bin(self, shares: Floats, bins: int) -> Ints:
        x, y = _cells(shares, 2**_ORDER, 2**_ORDER)
        return hilbert_distance(x, y, _ORDER) * bins >> 2 * _ORDER


class GridFeatures(_CellFeatures):
    """A grid, row by row. It is the squarest that has exactly ``bins`` cells: 12 gives 4 by 3."""

    def _bin(self, shares: Floats, bins: int) -> Ints:
        few = max(n for n in range(1, math.isqrt(bins) + 1) if bins % n == 0)
        columns = bins // few if self.screen_px[0] >= self.screen_px[1] else few
        x, y = _cells(shares, columns, bins // columns)
        return np.asarray(y * columns + x)


def _cells(shares: Floats, columns: int, rows: int) -> Ints:
    cells = (shares * (columns, rows)).astype(np.int64)
    return np.asarray(np.minimum(cells, (columns - 1, rows - 1)).T)
