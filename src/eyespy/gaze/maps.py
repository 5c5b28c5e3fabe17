"""Heat maps: a weight at each fixation's pixel, convolved with a Gaussian whose centre is 1.

A Gaussian is separable, so a map is the product of two thin matrices, one for its rows and one
for its columns. Nothing here filters a whole screen.
"""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from eyespy.common.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import coo_array

Weighting = Literal["count", "duration"]
WEIGHTINGS: tuple[Weighting, ...] = ("count", "duration")
Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

CUTOFF = 0.1075
LARGEST_SCREEN_PX = 8192
TRIAL_COLUMNS = ("participant", "session", "recording", "task", "trial", "stimulus")
# Up to this many fixations, one factor for each is cheaper than the lattice.
_FEW = 128
# Beyond this many, a coarse map's factors for each fixation would fill much memory.
_MANY = 10_000


@dataclass(frozen=True)
class Kernel:
    """How maps are made: the screen's width and height, the Gaussian's SD, and the cut-off."""

    screen_px: tuple[int, int]
    sigma_px: float = 24
    cutoff: float = CUTOFF

    def __post_init__(self) -> None:
        if not all(1 <= side <= LARGEST_SCREEN_PX for side in self.screen_px):
            raise InputError(
                f"A screen of {self.screen_px[0]}x{self.screen_px[1]} px cannot be mapped: each "
                f"side must be from 1 to {LARGEST_SCREEN_PX} px."
            )
        if not 0.25 <= self.sigma_px <= max(self.screen_px):
            raise InputError(
                f"A sigma of {self.sigma_px:g} px cannot be used: give one from 0.25 px to the "
                "screen's size. One degree of visual angle is usual."
            )
        if not 0 <= self.cutoff <= 1:
            raise InputError(
                f"A cut-off of {self.cutoff:g} cannot be used: give a share of the peak from 0 "
                "to 1, such as 0.1."
            )

    @property
    def cell_px(self) -> int:
        """The side of a cell of the coarse grid: half a sigma loses nothing of a map."""
        return max(1, int(self.sigma_px / 2))


@dataclass(frozen=True)
class Points:
    """Fixations as arrays: the pixel that each falls in, its duration, and its trial's number."""

    x_px: Indices
    y_px: Indices
    duration_ms: Floats
    trial: Indices

    @classmethod
    def of(cls, fixations: pd.DataFrame, kernel: Kernel) -> Self:
        """Take a table's rows. A duration that is missing weighs nothing."""
        position_px = np.floor(fixations[["x_px", "y_px"]].to_numpy(float, na_value=np.nan))
        if not (on_screen := (position_px >= 0) & (position_px < kernel.screen_px)).all():
            raise InputError(
                f"{(~on_screen.all(axis=1)).sum()} fixations have no position on the screen of "
                f"{kernel.screen_px[0]}x{kernel.screen_px[1]} px. Leave them out first."
            )
        duration_ms = np.zeros(len(fixations), np.float32)
        if "duration_ms" in fixations:
            duration_ms = np.fmax(fixations["duration_ms"].to_numpy(np.float32, na_value=0), 0)
        x_px, y_px = position_px.T.astype(np.intp)
        return cls(x_px, y_px, duration_ms, trial_numbers(fixations))

    def __len__(self) -> int:
        return len(self.x_px)

    def __getitem__(self, rows: Indices) -> "Points":
        return Points(self.x_px[rows], self.y_px[rows], self.duration_ms[rows], self.trial[rows])

    @property
    def n_trials(self) -> int:
        return len(pd.unique(self.trial))

    def weights(self, weighting: Weighting) -> Floats:
        return self.duration_ms if weighting == "duration" else np.ones(len(self), np.float32)


@dataclass(frozen=True)
class HeatMap:
    """``values`` has the screen's shape (height, width), a peak of 1, and 0 under the cut-off.

    ``peak`` is what that 1 stands for, in fixations or ms a trial.
    """

    values: Floats
    peak: float
    weighting: Weighting
    n_trials: int
    n_fixations: int
    kernel: Kernel


def trial_numbers(fixations: pd.DataFrame) -> Indices:
    """Number each row's trial from 0. A table that names no trials is one trial."""
    if keys := [name for name in TRIAL_COLUMNS if name in fixations]:
        numbers = fixations.groupby(keys, dropna=False, sort=False).ngroup()
        return np.asarray(numbers, np.intp)
    return np.zeros(len(fixations), np.intp)


def heat_map(fixations: pd.DataFrame, kernel: Kernel, weighting: Weighting = "duration") -> HeatMap:
    """Return the map of a table with x_px, y_px and, for that weighting, duration_ms."""
    return map_of_points(Points.of(fixations, kernel), kernel, weighting)


def map_of_points(points: Points, kernel: Kernel, weighting: Weighting) -> HeatMap:
    values = density(points, kernel, weighting)
    peak, n_trials = float(values.max()), points.n_trials
    if peak:
        values /= peak
        values *= values >= kernel.cutoff
    return HeatMap(values, peak / max(n_trials, 1), weighting, n_trials, len(points), kernel)


def density(points: Points, kernel: Kernel, weighting: Weighting) -> Floats:
    """Return the smoothed weights at every pixel, neither scaled nor cut."""
    rows, columns = factors(points, kernel, weighting)
    return rows[:, 1:-1].T @ columns[:, 1:-1]


def factors(points: Points, kernel: Kernel, weighting: Weighting) -> tuple[Floats, Floats]:
    """Return ``rows`` and ``columns``, never negative, such that ``rows.T @ columns`` is the map.

    That map has a border of zeros, one pixel wide, around the screen.
    """
    (width, height), sigma_px = kernel.screen_px, kernel.sigma_px
    weights = points.weights(weighting)
    if len(points) <= _FEW:
        rows, columns = _bells(height, sigma_px)[points.y_px], _bells(width, sigma_px)[points.x_px]
        rows *= weights[:, None]
        rows[:, 0] = rows[:, -1] = columns[:, 0] = columns[:, -1] = 0
        return rows, columns
    gather_x, spread_x = _lattice(width, sigma_px)
    gather_y, spread_y = _lattice(height, sigma_px)
    return (_pixels(points, weights, kernel) @ gather_x).T @ gather_y @ spread_y, spread_x


def _pixels(points: Points, weights: Floats, kernel: Kernel) -> "coo_array":
    """Return the screen with each weight at its fixation's pixel."""
    from scipy.sparse import coo_array

    return coo_array((weights, (points.y_px, points.x_px)), shape=kernel.screen_px[::-1])


def coarse_maps(points: Points, owner: Indices, n_maps: int, kernel: Kernel) -> Floats:
    """Return duration maps that sum to 1, at the centres of cells: (n_maps, rows, columns).

    ``owner`` says which map each fixation belongs to. Without durations, fixations count alike.
    """
    weights = points.weights("duration" if points.duration_ms.any() else "count")
    rows, columns = (
        _bells(side, kernel.sigma_px)[:, 1 + min(kernel.cell_px, side) // 2 : -1 : kernel.cell_px]
        for side in reversed(kernel.screen_px)
    )
    maps = np.zeros((n_maps, rows.shape[1], columns.shape[1]), np.float32)
    for index, own in enumerate(split_by(owner, n_maps)):
        if len(own) <= _MANY:
            maps[index] = (rows[points.y_px[own]].T * weights[own]) @ columns[points.x_px[own]]
        else:
            maps[index] = rows.T @ (_pixels(points[own], weights[own], kernel) @ columns)
    maps /= np.maximum(maps.sum(axis=(1, 2), keepdims=True), 1e-30)
    return maps


def split_by(owner: Indices, n_owners: int) -> list[Indices]:
    """Return the positions that hold 0, those that hold 1, and so on, each in order."""
    ends = np.bincount(owner, minlength=n_owners).cumsum()
    return np.split(np.argsort(owner, kind="stable"), ends)[:-1]


@functools.lru_cache(maxsize=8)
def _bells(side_px: int, sigma_px: float) -> Floats:
    """Row i is the Gaussian around pixel i, from pixel -1 to ``side_px``, ending at 4 sigma."""
    distance_px = np.arange(-side_px, side_px + 1)
    bell = np.exp(-0.5 * (distance_px / sigma_px) ** 2)
    bell[np.abs(distance_px) > int(4 * sigma_px + 0.5)] = 0
    return sliding_window_view(bell.astype(np.float32), side_px + 2)[::-1]


@functools.lru_cache(maxsize=4)
def _lattice(side_px: int, sigma_px: float) -> tuple[Floats, Floats]:
    """Split ``_bells`` into a step from pixels to a coarse lattice, and a step back.

    A Gaussian is the convolution of two that are narrower by root 2, and a sum over points half
    a sigma apart gives that integral to 1e-8.
    """
    if sigma_px < 4:
        gather = np.array(_bells(side_px, sigma_px)[:, 1:-1])
        spread = np.eye(side_px, dtype=np.float32)
    else:
        knots_px = np.arange(-2.5 * sigma_px, side_px + 2.5 * sigma_px, sigma_px / 2)
        squares = ((np.arange(side_px)[:, None] - knots_px) / sigma_px) ** 2
        # Tails are cut before their products become denormal numbers, which are slow.
        bells = np.where(squares < 16, np.exp(-squares), 0) / (2 * np.pi) ** 0.25
        gather = bells.astype(np.float32)
        spread = gather.T
    return gather, np.pad(spread, ((0, 0), (1, 1)))
