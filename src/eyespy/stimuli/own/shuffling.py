"""Shuffling within limits on runs and gaps.

Reshuffling until the limits hold never ends for a tight design. So an order is drawn place by
place, taking a value as soon as it can wait no longer. Swaps then mend what that left broken, and
more swaps undo its habit of saving awkward trials for the end.
"""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, cycle, islice, pairwise

import numpy as np
from numpy.typing import NDArray

_SEARCH_SWAPS = 90_000
"""The search gives up after this many. It is a count, so that a seed gives one order anywhere."""
_MENDING_SWAPS, _MIXING_SWAPS = 15, 12
"""For each trial."""
_PATIENCE = (None, 0, 50)
"""Successive tries draw freely, use up all values evenly, and take the values by turns."""


class NoOrderError(Exception):
    """The message names the limit to loosen."""


@dataclass(frozen=True)
class Limit:
    setting: str
    """max_run or min_gap."""
    column: str
    size: int
    values: Sequence[str]
    """Each trial's value. An empty one is like no other."""

    def __str__(self) -> str:
        return f"{self.setting} = {{ {self.column} = {self.size} }}"


class _Rule:
    """A limit, and the values of its column in the order so far."""

    def __init__(self, limit: Limit) -> None:
        self.limit, self.size, self.is_gap = limit, limit.size, limit.setting == "min_gap"
        codes: dict[str | int, int] = {}
        values = [codes.setdefault(v or at, len(codes)) for at, v in enumerate(limit.values)]
        self.codes, self.n_codes = np.array(values, int), len(codes)
        self.placed: list[int] = []
        self._last = np.full(self.n_codes, -2 * self.size)

    def objections(self, left: NDArray[np.intp]) -> NDArray[np.intp]:
        """Return 1 for each trial that should not come next, among those ``left`` in the block."""
        codes, placed, size = self.codes[left], self.placed, self.size
        counts = np.bincount(codes, minlength=self.n_codes)
        most = counts.max()
        if self.is_gap:
            urgent = (most - 1) * size + np.count_nonzero(counts == most) >= len(left)
            barred = placed[max(len(placed) - size + 1, 0) :]
        else:
            urgent = most > size * (len(left) - most)
            barred = (
                placed[-1:] if placed[-size:].count(placed[-1] if placed else -1) == size else []
            )
        against = (counts < most if urgent else np.zeros(self.n_codes)).astype(np.intp)
        against[barred] = 2
        return against.take(codes)

    def claims(self, left: NDArray[np.intp], patience: float) -> NDArray[np.float64]:
        """Favour the values with most trials left and, by ``patience``, the longest wait."""
        codes = self.codes[left]
        waits = np.minimum(len(self.placed) - self._last[codes], 2 * self.size)
        claims = np.bincount(codes)[codes] + patience * self.is_gap * waits / self.size
        return np.asarray(claims, float)

    def place(self, trial: int) -> None:
        self._last[self.codes[trial]] = len(self.placed)
        self.placed.append(int(self.codes[trial]))

    def faults(self, at: int) -> int:
        """Return how badly the trial at this place breaks the limit."""
        placed, size = self.placed, self.size
        value = placed[at]
        if self.is_gap:
            return placed[max(at - size + 1, 0) : at + size].count(value) - 1
        first = last = at
        while first and placed[first - 1] == value:
            first -= 1
        while last + 1 < len(placed) and placed[last + 1] == value:
            last += 1
        return max(last - first + 1 - size, 0)


def shuffled(sizes: Sequence[int], limits: Sequence[Limit], rng: np.random.Generator) -> list[int]:
    """Return an order of trials that keeps each in its block; ``sizes`` are the blocks' lengths."""
    blocks = [range(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
    if not limits or not blocks:
        return [int(at) for block in blocks for at in rng.permutation(block)]
    for limit in limits:
        for block in (*blocks, range(sum(sizes))):
            _require_room(limit, [limit.values[at] for at in block])
    swaps, broken = _MENDING_SWAPS * (sum(sizes) + 5), Counter[str]()
    for patience in islice(cycle(_PATIENCE), max(_SEARCH_SWAPS // swaps, 2 * len(_PATIENCE))):
        order = _Order(blocks, limits, patience, rng)
        if order.mend(swaps):
            order.mix(_MIXING_SWAPS * sum(sizes))
            return order.trials
        broken.update(str(r.limit) for r in order.rules if any(map(r.faults, range(sum(sizes)))))
    worst = broken.most_common(1)[0][0]
    others = " and ".join(str(limit) for limit in limits if str(limit) != worst)
    beside = f"together with {others}" if others else "from one block into the next"
    raise NoOrderError(f"No order was found that keeps {worst} {beside}. Loosen it.")


def _require_room(limit: Limit, values: Sequence[str]) -> None:
    """Refuse a limit that counting alone rules out, and name the nearest that it does not."""
    counts = Counter(filter(None, values))
    if not counts:
        return
    value, most = counts.most_common(1)[0]
    if limit.setting == "max_run":
        nearest = -(-most // (len(values) - most + 1))
        possible = limit.size >= nearest
    else:
        as_common = list(counts.values()).count(most)
        nearest = (len(values) - as_common) // (most - 1) if most > 1 else limit.size
        possible = limit.size <= nearest
    if not possible:
        raise NoOrderError(
            f"{limit} cannot be kept, since {most} of {len(values)} trials that run together have "
            f"{limit.column} = {value}. Loosen it to {nearest}, or add fillers."
        )


class _Order:
    def __init__(
        self,
        blocks: Sequence[range],
        limits: Sequence[Limit],
        patience: float | None,
        rng: np.random.Generator,
    ) -> None:
        self.rules = [_Rule(limit) for limit in limits]
        self.trials: list[int] = []
        self._block_at = [block for block in blocks for _ in block]
        # Many times faster than NumPy for one number at a time.
        self._random = random.Random(int(rng.integers(2**63))).random
        for block in blocks:
            left = np.array(block)
            while len(left):
                against = np.sum([rule.objections(left) for rule in self.rules], axis=0)
                best = np.flatnonzero(against == against.min())
                if patience is not None:
                    claims = np.sum([rule.claims(left, patience) for rule in self.rules], 0)[best]
                    best = best[claims == claims.max()]
                chosen = best[int(self._random() * len(best))]
                self.trials.append(int(left[chosen]))
                for rule in self.rules:
                    rule.place(left[chosen])
                left[chosen] = left[-1]
                left = left[:-1]

    def mend(self, n_swaps: int) -> bool:
        """Move trials that break a limit, and tell whether none is left."""
        suspects = [at for at in range(len(self.trials)) if self._faults(at)]
        for _ in range(n_swaps):
            if not suspects:
                break
            at = suspects.pop(int(self._random() * len(suspects)))
            if before := self._faults(at):
                other = self._partner(at)
                before += self._faults(other)
                self._swap(at, other)
                if self._faults(at) + self._faults(other) > before:
                    self._swap(at, other)
                elif self._faults(other) and other not in suspects:
                    suspects.append(other)
                suspects.append(at)
            if not suspects:
                suspects = [at for at in range(len(self.trials)) if self._faults(at)]
        return not any(map(self._faults, range(len(self.trials))))

    def mix(self, n_swaps: int) -> None:
        """Make random swaps, and take back each that breaks a limit."""
        for _ in range(n_swaps):
            at = int(self._random() * len(self.trials))
            other = self._partner(at)
            self._swap(at, other)
            if self._faults(at) or self._faults(other):
                self._swap(at, other)

    def _partner(self, at: int) -> int:
        block = self._block_at[at]
        return block[int(self._random() * len(block))]

    def _faults(self, at: int) -> int:
        return sum([rule.faults(at) for rule in self.rules])

    def _swap(self, one: int, other: int) -> None:
        for row in (self.trials, *[rule.placed for rule in self.rules]):
            row[one], row[other] = row[other], row[one]
