"""Every start of a trial, whether or not it counts, and the trial that a message belongs to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Rows = NDArray[np.int64]
Times = NDArray[np.float64]


@dataclass(frozen=True)
class Tries:
    """Positions count the messages in the order sent. Rows count the trials, and -1 is none."""

    sent_ms: Times
    """When each message was sent."""
    starts: Rows
    """The position of each try's first message."""
    ends: Rows
    """The position of its last message, or -1 if it runs until the next."""
    ended: NDArray[np.bool_]
    """Whether a message ends it."""
    anew: NDArray[np.bool_]
    """Whether the next try starts the same trial again."""
    recorded: NDArray[np.bool_]

    @cached_property
    def counted(self) -> NDArray[np.bool_]:
        """Which tries are trials."""
        return self.recorded & ~self.anew

    def with_unannounced(self, spans: Rows) -> "Tries":
        """Add tries that are no trials, by first and last message, so that they keep their own."""
        at = self.starts.searchsorted(spans[:, 0])
        return Tries(
            self.sent_ms,
            np.insert(self.starts, at, spans[:, 0]),
            np.insert(self.ends, at, spans[:, 1]),
            np.insert(self.ended, at, True),
            np.insert(self.anew, at, False),
            np.insert(self.recorded, at, False),
        )

    def following(self, positions: ArrayLike) -> Rows:
        """Return the row of the trial that started last before each message."""
        return self._rows[self._latest(positions)]

    def owning(self, positions: ArrayLike) -> tuple[Rows, bool]:
        """Return the rows for messages of one kind, and whether that took a guess.

        A message inside a trial is that trial's. Between trials, an experiment sends a kind of
        message either ahead of its trial or behind it. One before the first trial, or after the
        last, shows which; failing that, the nearer trial is the guess. A trial that has the kind
        inside takes none from outside.
        """
        at = np.asarray(positions, np.int64)
        if not len(self.starts):
            return np.full(len(at), -1), False
        latest = self._latest(at)
        early, closed = latest < 0, self.ends[latest] >= 0
        inside = ~early & closed & (at <= self.ends[latest])
        between = ~early & closed & ~inside
        last = latest == len(self.starts) - 1
        leads, trails = bool(early.any()), bool((last & ~inside).any())
        unsure = between & ~last & (leads == trails)
        if unsure.any():
            since_ms = self.sent_ms[at[unsure]] - self.sent_ms[self.ends[latest[unsure]]]
            until_ms = self.sent_ms[self.starts[latest[unsure] + 1]] - self.sent_ms[at[unsure]]
            ahead = bool(np.median(until_ms - since_ms) < 0)
        else:
            ahead = leads and not trails and bool(between.any() or not inside.any())
        # What was sent ahead of a trial holds for its last try too.
        coming = self._final_tries[np.searchsorted(self._final_tries, latest + 1)]
        owners = np.where(~inside & ahead, coming, latest)
        rows = np.where(~inside & np.isin(owners, latest[inside]), -1, self._rows[owners])
        return rows, bool((rows[unsure] >= 0).any())

    def _latest(self, positions: ArrayLike) -> Rows:
        return np.searchsorted(self.starts, np.asarray(positions, np.int64), side="right") - 1

    @cached_property
    def _rows(self) -> Rows:
        """The spare entry serves both a message before the first try and one past the last."""
        return np.append(np.where(self.counted, np.cumsum(self.counted) - 1, -1), -1)

    @cached_property
    def _final_tries(self) -> Rows:
        return np.append(np.flatnonzero(~self.anew), len(self.starts))
