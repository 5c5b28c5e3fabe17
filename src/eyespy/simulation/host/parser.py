"""The Host's online parser: one eye's samples become fixations, saccades and blinks."""

from collections import deque

import numpy as np

from eyespy.common.runs import true_runs
from eyespy.recordings.items import Blink, Event, Eye, Fixation, Saccade, Setup
from eyespy.simulation.eyes import Floats

_HALF_SPAN_MS = 4


class Parser:
    """A velocity threshold. As on an EyeLink, a blink lies inside a saccade.

    Every method takes the recording so far, as rows of time_ms, x_px, y_px and pupil.
    """

    def __init__(self, eye: Eye, setup: Setup, threshold_deg_s: float) -> None:
        self._eye, self._threshold_deg_s = eye, threshold_deg_s
        self._half = max(round(_HALF_SPAN_MS * setup.rate_hz / 1000), 1)
        self._deg_s_per_px = setup.rate_hz / (2 * self._half) / setup.px_per_deg[0]
        self._scanned = 2 * self._half
        self._moving_at_scan = False
        self._changes: deque[int] = deque()
        self._start, self._moving = 0, False

    def scan(self, rows: Floats) -> None:
        """Find where the eye starts and stops moving, in the rows not yet scanned."""
        reach = 2 * self._half
        if len(rows) - reach <= self._scanned:
            return
        fast = ~(self._speeds_deg_s(rows[self._scanned - reach :]) < self._threshold_deg_s)
        # Widening the fast stretches keeps noise near the threshold from splitting them.
        moving = np.convolve(fast, np.ones(reach + 1), "valid") > 0
        changes = np.flatnonzero(moving != np.append(self._moving_at_scan, moving[:-1]))
        self._changes.extend((changes + self._scanned).tolist())
        self._scanned, self._moving_at_scan = len(rows) - reach, bool(moving[-1])

    def has_ended(self, count: int) -> bool:
        """Tell whether an event ends within the first ``count`` rows."""
        return bool(self._changes) and self._changes[0] < count

    def ended(self, rows: Floats, *, last: bool = False) -> list[Event]:
        """Return the new events that end within ``rows``; ``last`` also ends the open one."""
        events: list[Event] = []
        while self.has_ended(len(rows)):
            end = self._changes.popleft()
            events += self._describe(rows[self._start : end])
            self._start, self._moving = end, not self._moving
        return events + self._describe(rows[self._start :]) if last else events

    def _speeds_deg_s(self, rows: Floats) -> Floats:
        steps_px = rows[2 * self._half :, 1:3] - rows[: -2 * self._half, 1:3]
        speeds: Floats = np.hypot(steps_px[:, 0], steps_px[:, 1]) * self._deg_s_per_px
        return speeds

    def _describe(self, rows: Floats) -> list[Event]:
        if len(rows) <= 2 * self._half:
            return []
        (start_ms, x0, y0, _), (end_ms, x1, y1, _) = rows[0].tolist(), rows[-1].tolist()
        if not self._moving:
            mean = rows[:, 1:].mean(axis=0).tolist()
            return [] if np.isnan(mean[0]) else [Fixation(self._eye, start_ms, end_ms, *mean)]
        events: list[Event] = []
        if (lost := np.isnan(rows[:, 1])).any():
            runs = true_runs(lost)
            events += [Blink(self._eye, rows[first, 0], rows[end - 1, 0]) for first, end in runs]
        peak_deg_s = float(np.fmax.reduce(self._speeds_deg_s(rows), initial=0))
        return [*events, Saccade(self._eye, start_ms, end_ms, x0, y0, x1, y1, peak_deg_s)]
