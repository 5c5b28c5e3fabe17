"""One stretch of recording on the Host: its samples and events, made as time passes."""

import math

import numpy as np

from eyespy.recordings.edf import writer as edf_writer
from eyespy.recordings.items import Event, Setup
from eyespy.simulation.clock import DeviceClock
from eyespy.simulation.eyes import Floats, GazeSource
from eyespy.simulation.host.parser import Parser

NOISE_DEG = 0.012
_LONGEST_STEP_MS = 10_000
_SCAN_MS = 50


class SimulatedBlock:
    """Samples are made ahead, as far as the source knows its future, and released on time.

    All times are on the tracker's clock. ``errors_px`` has each eye's calibration error.
    """

    def __init__(
        self,
        setup: Setup,
        start_ms: int,
        source: GazeSource,
        clock: DeviceClock,
        errors_px: Floats,
        saccade_deg_s: float,
        rng: np.random.Generator,
    ) -> None:
        self.setup, self.start_ms = setup, start_ms
        self.count = 0
        """How many samples have been taken."""
        self.rows = np.empty((len(setup.eyes), 0, 4))
        """By eye and sample: time_ms, x_px, y_px and pupil."""
        self.events: list[Event] = []
        self._source, self._clock, self._errors_px, self._rng = source, clock, errors_px, rng
        self._parsers = [Parser(eye, setup, saccade_deg_s) for eye in setup.eyes]
        self._period_ms = 1000 / setup.rate_hz
        self._made = self._scanned = self._stored = self._stored_events = 0

    def advance(self, now_ms: float) -> None:
        """Take the samples up to ``now_ms``, and the events that have ended by then."""
        self.count = max(self._count_at(now_ms), self.count)
        if self.count > self._made:
            known_ms = self._clock.at(self._source.known_until_ms(self._clock.local(now_ms)))
            self._make(max(self._count_at(min(known_ms, now_ms + _LONGEST_STEP_MS)), self.count))
        for index, parser in enumerate(self._parsers):
            if parser.has_ended(self.count):
                self.events += parser.ended(self.rows[index, : self.count])

    def finish(self, now_ms: float) -> None:
        self.advance(now_ms)
        for parser, rows in zip(self._parsers, self.rows, strict=True):
            parser.scan(rows[: self._made])
            self.events += parser.ended(rows[: self.count], last=True)

    def unstored(self, samples: bool, kinds: tuple[type, ...]) -> bytes:
        """Return what is new since the last call as EDF records: the samples, and those events."""
        rows, events = self.rows[:, self._stored : self.count], self.events[self._stored_events :]
        self._stored, self._stored_events = self.count, len(self.events)
        records = [edf_writer.event(self.setup, e) for e in events if isinstance(e, kinds)]
        if samples and rows.size:
            time_ms, *values = rows.T
            records.insert(0, edf_writer.samples(self.setup, time_ms[:, 0], *values))
        return b"".join(records)

    def _count_at(self, time_ms: float) -> int:
        return math.floor((time_ms - self.start_ms) / self._period_ms) + 1

    def _make(self, count: int) -> None:
        if count > self.rows.shape[1]:
            grown = np.empty((len(self.rows), 2 * count + 8 * int(self.setup.rate_hz), 4))
            grown[:, : self._made] = self.rows[:, : self._made]
            self.rows = grown
        new = self.rows[:, self._made : count]
        time_ms = self.start_ms + np.arange(self._made, count) * self._period_ms
        noise_px = NOISE_DEG * self.setup.px_per_deg[0]
        measured = self._rng.standard_normal((*new.shape[:2], 3)) * (noise_px, noise_px, 1.5)
        measured += self._source.trace(self._clock.local(time_ms))
        measured[..., :2] += self._errors_px[:, None]
        if self.setup.pupil_is_diameter:
            measured[..., 2] = 128 * np.sqrt(measured[..., 2])
        new[..., 0] = time_ms
        # The link carries what the file can store: tenths of a pixel, and whole pupil units.
        new[..., 1:] = np.rint(measured * (10, 10, 1)) / (10, 10, 1)
        self._made = count
        if (count - self._scanned) * self._period_ms >= _SCAN_MS:
            self._scanned = count
            for parser, rows in zip(self._parsers, self.rows, strict=True):
                parser.scan(rows[:count])
