"""Many scanpaths of different lengths, packed so that scikit-learn can index them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eyespy.common.runs import spans

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
ClassLabels = NDArray[Any]
ScreenPx = tuple[int, int]
COLUMNS = ("x_px", "y_px", "duration_ms", "start_ms")


@dataclass(frozen=True, eq=False)
class Scanpaths:
    """A sequence of scanpaths.

    ``points`` has one row a fixation, scanpath after scanpath, with the columns ``COLUMNS``;
    unknown times are NaN. The other arrays have one entry a scanpath. Scanpaths that share a
    code in ``groups`` (a participant's, as a rule) never vouch for each other in tuning.
    ``memo`` holds label-free work on a whole set, in which ``ids`` finds the members of a subset.
    """

    points: Floats
    lengths: Ints
    groups: Ints
    stimuli: NDArray[np.str_]
    ids: Ints
    memo: dict[Any, Any] | None = field(default=None, repr=False)

    @classmethod
    def pack(
        cls,
        points: ArrayLike,
        lengths: ArrayLike,
        groups: ArrayLike | None = None,
        stimuli: ArrayLike | None = None,
    ) -> "Scanpaths":
        """Return scanpaths from rows of two to four of ``COLUMNS`` and each scanpath's length."""
        given, counts = np.asarray(points, float), np.asarray(lengths, np.int64)
        if given.ndim != 2 or not 2 <= given.shape[1] <= 4 or counts.sum() != len(given):
            raise ValueError(f"A scanpath has one row a fixation: {', '.join(COLUMNS)} or x and y.")
        if not np.isfinite(given[:, :2]).all():
            raise ValueError("A fixation has no position. Drop such rows first.")
        ids = np.arange(len(counts))
        return cls(
            np.pad(given, ((0, 0), (0, 4 - given.shape[1])), constant_values=np.nan),
            counts,
            ids if groups is None else np.unique(groups, return_inverse=True)[1],
            np.full(len(ids), "") if stimuli is None else np.asarray(stimuli, str),
            ids,
        )

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __getitem__(self, key: Any) -> "Scanpaths":
        chosen = np.atleast_1d(np.arange(len(self))[key])
        lengths = self.lengths[chosen]
        return Scanpaths(
            self.points[spans(self.starts[chosen], lengths)],
            lengths,
            self.groups[chosen],
            self.stimuli[chosen],
            self.ids[chosen],
            self.memo,
        )

    @cached_property
    def starts(self) -> Ints:
        """The row of each scanpath's first fixation."""
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def owner(self) -> Ints:
        """Each fixation's scanpath."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def order(self) -> Ints:
        """Each fixation's place in its scanpath, from 0."""
        return np.arange(len(self.points)) - self.starts[self.owner]

    def contexts(self, by_stimulus: bool) -> Ints:
        """Return a number for each scanpath: its stimulus's, or the same for all."""
        if by_stimulus:
            return np.unique(self.stimuli, return_inverse=True)[1]
        return np.zeros(len(self), int)

    def keep(self, fixations: NDArray[np.bool_]) -> "Scanpaths":
        """Return the same scanpaths with only the marked fixations."""
        lengths = np.bincount(self.owner[fixations], minlength=len(self))
        return replace(self, points=self.points[fixations], lengths=lengths, memo=None)

    def first(self, count: int) -> "Scanpaths":
        """Return each scanpath's first ``count`` fixations."""
        return self.keep(self.order < count)


def as_scanpaths(paths: Scanpaths | Iterable[Any]) -> Scanpaths:
    """Accept ``Scanpaths``, or one array or DataFrame of fixations for each scanpath."""
    if isinstance(paths, Scanpaths):
        return paths
    arrays = [
        np.asarray(path.reindex(columns=COLUMNS) if hasattr(path, "columns") else path, float)
        for path in paths
    ]
    return Scanpaths.pack(np.concatenate(arrays), [len(array) for array in arrays])


def members(codes: Ints) -> dict[int, Ints]:
    """Return the positions at which each code stands, in order."""
    order = np.argsort(codes, kind="stable")
    found, starts = np.unique(codes[order], return_index=True)
    return dict(zip(found.tolist(), np.split(order, starts)[1:], strict=True))


def sample_within(sizes: Ints, budget: float) -> Ints:
    """Return the positions of a fixed random sample whose sizes just reach ``budget``."""
    if sizes.sum() <= budget:
        return np.arange(len(sizes))
    order = np.random.default_rng(0).permutation(len(sizes))
    return np.sort(order[np.cumsum(sizes[order]) - sizes[order] < budget])
