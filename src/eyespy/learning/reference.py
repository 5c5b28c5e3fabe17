"""The training scanpaths that a density classifier compares others with."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import ndimage, sparse

from eyespy.learning import kernels
from eyespy.learning.features import GridFeatures
from eyespy.learning.kernels import TOTAL, Marks
from eyespy.learning.scanpaths import Floats, Ints, Scanpaths, ScreenPx, members, sample_within

# These bounds keep time and memory in proportion to the number of fixations.
_SHORTLIST = 24  # classes weighed in full for one scanpath
_COMPARED = 12_000  # known fixations that one fixation is compared with
_MEMO_CELLS = 3_000_000  # scanpaths times fixations
_COARSE_SIDE = 32


def remember(paths: Scanpaths, screen_px: ScreenPx, by_stimulus: bool) -> Scanpaths:
    """Return a small set with its kernel sums attached, for folds that keep groups apart."""
    if len(paths) * kernels.sizes(paths).sum() > _MEMO_CELLS:
        return paths
    marks = kernels.mark(paths, screen_px)
    memo: dict[Any, Any] = {"marks": marks}
    for within in {False, by_stimulus}:
        memo[within] = kernels.sums_by_scanpath(marks, paths.contexts(within))
    return replace(paths, ids=np.arange(len(paths)), memo=memo)


@dataclass(frozen=True)
class Reference:
    """Known scanpaths with their classes, numbered from 0.

    A context is a stimulus if ``by_stimulus``, and otherwise everything. A cell is one class in
    one context. ``apart`` always means that a scanpath is judged without its own group.
    """

    paths: Scanpaths
    codes: Ints
    screen_px: ScreenPx
    by_stimulus: bool

    @cached_property
    def n_classes(self) -> int:
        return int(self.codes.max()) + 1

    @cached_property
    def _stimuli(self) -> tuple[Any, Ints]:
        return np.unique(self.paths.stimuli, return_inverse=True)

    def _contexts(self, paths: Scanpaths, within: bool) -> tuple[Ints, Ints]:
        """Return the contexts of these scanpaths and of the known ones. New stimuli share one."""
        if not within:
            return np.zeros(len(paths), int), np.zeros(len(self.paths), int)
        names, known = self._stimuli
        own = np.searchsorted(names, paths.stimuli)
        own[names[own % len(names)] != paths.stimuli] = len(names)
        return own, known

    @cached_property
    def _cells(self) -> dict[bool, dict[int, Ints]]:
        """The scanpaths that stand for each cell, over all stimuli and within each."""
        sizes, share = kernels.sizes(self.paths), _COMPARED / np.clip(self.n_classes, 4, _SHORTLIST)
        return {
            within: {
                cell: rows[sample_within(sizes[rows], share)]
                for cell, rows in members(
                    self.paths.contexts(within) * self.n_classes + self.codes
                ).items()
            }
            for within in {False, self.by_stimulus}
        }

    @cached_property
    def _marks(self) -> tuple[Marks, Ints]:
        """The marks of the scanpaths that stand for a cell, and those scanpaths' numbers."""
        used = np.unique(
            np.concatenate([r for cells in self._cells.values() for r in cells.values()])
        )
        return kernels.mark(self.paths[used], self.screen_px), used

    def log_prior(self, paths: Scanpaths, apart: bool) -> Floats:
        """Return each class's log share in the scanpath's context, drawn to its overall share."""
        own, known = self._contexts(paths, self.by_stimulus)
        overall, here = np.bincount(self.codes), self._tally(own, known)
        if apart:
            span = known.max() + 2
            here -= self._tally(paths.groups * span + own, self.paths.groups * span + known)
        return np.asarray(np.log(here + overall / overall.sum()))

    def _tally(self, keys: Ints, known_keys: Ints) -> Any:
        """Count, for each key, the known scanpaths of each class that have it."""
        found, rows = np.unique(keys, return_inverse=True)
        cells = np.searchsorted(found, known_keys) * self.n_classes + self.codes
        table = np.bincount(
            cells[np.isin(known_keys, found)], minlength=len(found) * self.n_classes
        )
        return table.reshape(-1, self.n_classes)[rows]

    @cached_property
    def _coarse_maps(self) -> Floats:
        """Each class's log density on a coarse grid, one column a class."""
        side, lengths = _COARSE_SIDE, np.bincount(self.codes, self.paths.lengths)
        pooled = Scanpaths.pack(self.paths[np.argsort(self.codes)].points, lengths)
        counts = GridFeatures(self.screen_px, side**2, "count").transform(pooled)
        maps = ndimage.gaussian_filter(counts.reshape(-1, side, side), (0, 0.8, 0.8))
        shares = maps.reshape(len(maps), -1).T / lengths.clip(1)
        return np.ascontiguousarray(np.log(shares + 0.1 / side**2))

    def shortlist(self, paths: Scanpaths, prior: Floats) -> Ints:
        """Return the classes to weigh in full: all, or the likeliest by coarse maps of place."""
        if self.n_classes <= _SHORTLIST:
            return np.broadcast_to(np.arange(self.n_classes), prior.shape)
        counts = GridFeatures(self.screen_px, _COARSE_SIDE**2, "count").transform(paths)
        scores = sparse.csr_array(counts) @ self._coarse_maps + prior
        return np.argpartition(-scores, _SHORTLIST)[:, :_SHORTLIST]

    def sums(
        self, paths: Scanpaths, candidates: Ints, within: bool, apart: bool
    ) -> tuple[Floats, Floats]:
        """Return the kernel sums (candidates, kernels, fixations), and the fixations' ``say``."""
        cells = self._cells[within]
        if (memo := paths.memo) and memo is self.paths.memo:
            rows = memo["marks"].rows(paths.ids)
            sums = self._recall(memo[within], cells).take(rows, axis=2)
            if self.n_classes > _SHORTLIST:
                slots = np.repeat(candidates, kernels.sizes(paths), axis=0).T[:, None]
                sums = np.take_along_axis(sums, slots, axis=0)
            return sums, memo["marks"].say[:, rows]
        judged, (known, used) = kernels.mark(paths, self.screen_px), self._marks
        wanted = self._contexts(paths, within)[0][:, None] * self.n_classes + candidates
        sums = np.zeros((wanted.shape[1], TOTAL + 1, len(judged.mass)), np.float32)
        for cell, places in members(wanted.ravel()).items():
            if cell in cells:
                askers, slots = np.divmod(places, wanted.shape[1])
                rows, others = judged.rows(askers), known.rows(np.searchsorted(used, cells[cell]))
                found = kernels.kernel_sums(judged, rows, known, others, apart)
                sums[np.repeat(slots, judged.lengths[askers]), :, rows] = found.T
        return sums, judged.say

    def _recall(self, table: Floats, cells: dict[int, Ints]) -> Floats:
        """Add up remembered sums by class, for every fixation of the remembered set."""
        used = np.concatenate(list(cells.values()))
        places, shape = (self.codes[used], self.paths.ids[used]), (self.n_classes, len(table))
        choice = sparse.csr_array((np.ones(len(used), np.float32), places), shape)
        return np.reshape(choice @ table.reshape(len(table), -1), (-1, *table.shape[1:]))
