"""The computer's own clock."""

import time

from eyespy.devices.interfaces import Clock


class SystemClock:
    """A clock that is never set back, unlike PsychoPy's on Linux, which is the time of day.

    Clocks with one ``origin_s`` agree in every process.
    """

    def __init__(self, origin_s: float | None = None) -> None:
        self._origin_s = time.perf_counter() if origin_s is None else origin_s

    def now_ms(self) -> float:
        return 1000 * (time.perf_counter() - self._origin_s)

    def sleep_ms(self, duration_ms: float) -> None:
        time.sleep(max(0, duration_ms) / 1000)


def origin_s(clock: Clock) -> float:
    """Return when a real-time clock read zero. A reading that was held up comes out too late."""
    return min(-clock.now_ms() / 1000 + time.perf_counter() for _ in range(5))
