"""A clock on which waiting takes no time, and the clocks of devices that disagree with it."""

import ctypes
import heapq
import itertools
import sys
from collections.abc import Callable
from dataclasses import dataclass

from eyespy.devices.interfaces import Clock
from eyespy.study.clock_fit import Times


class VirtualClock:
    """Time moves only in ``sleep_ms``, which runs whatever falls due on the way."""

    def __init__(self, start_ms: float = 0.0) -> None:
        self._now_ms = start_ms
        self._due: list[tuple[float, int, Callable[[], object]]] = []
        self._order = itertools.count()

    def now_ms(self) -> float:
        return self._now_ms

    def sleep_ms(self, duration_ms: float) -> None:
        # Even the shortest sleep takes time, so that a loop that waits for a moment gets there.
        until_ms = self._now_ms + max(duration_ms, 1e-3)
        while self._due and self._due[0][0] <= until_ms:
            at_ms, _, action = heapq.heappop(self._due)
            self._now_ms = max(self._now_ms, at_ms)
            action()
        self._now_ms = max(self._now_ms, until_ms)

    def call_at(self, at_ms: float, action: Callable[[], object]) -> None:
        """Run ``action`` when the clock reaches ``at_ms``."""
        heapq.heappush(self._due, (at_ms, next(self._order), action))


def block_ms(clock: Clock, duration_ms: float) -> None:
    """Wait like a C library that keeps Python's lock, so that no other thread runs meanwhile."""
    if isinstance(clock, VirtualClock):
        clock.sleep_ms(duration_ms)
    elif sys.platform == "win32":
        ctypes.PyDLL("kernel32").Sleep(round(duration_ms))
    else:
        ctypes.PyDLL(None).usleep(round(1000 * duration_ms))


@dataclass(frozen=True)
class DeviceClock:
    """A device's own time: ``origin_ms`` at local zero, and fast by ``ppm`` parts in a million."""

    origin_ms: float
    ppm: float

    def at(self, local_ms: Times) -> Times:
        return self.origin_ms + local_ms * (1 + self.ppm * 1e-6)

    def local(self, device_ms: Times) -> Times:
        return (device_ms - self.origin_ms) / (1 + self.ppm * 1e-6)
