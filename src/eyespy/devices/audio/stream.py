"""Loudspeaker and microphone on one duplex stream, which stays open from trial to trial."""

import math
from bisect import bisect_left, bisect_right
from collections import deque
from dataclasses import replace
from itertools import pairwise
from typing import Self

import numpy as np

from eyespy.common.errors import DeviceError
from eyespy.devices.audio.buffers import BLOCK_MS, KEPT_S
from eyespy.devices.audio.card import OpenCard, SoundCard, device_names
from eyespy.devices.audio.loop_delay import LONGEST_MS, find_delay
from eyespy.devices.audio.sounds import FULL_SCALE, Clip, Playable, Samples, chirp
from eyespy.devices.audio.timing import ARRIVAL_MS, INDEX, Line, Timeline, fit_timeline
from eyespy.devices.interfaces import Clock
from eyespy.study.settings.rig import Audio

_Run = tuple[int, int, Line]
"""The first sample, the one after the last, and when they were captured."""
_DEAD_MS = 1000
_SILENT_MS = 2000
_SETTLE_MS = 500
_REFIT_MS = 2000
_FITTING_MS = 15_000
"""So much of the rings lies before the longest clip, to place it by."""
_LATE_MS = 5000
"""A clip may be cut this long after its planned end."""
_AIR_MS = 5
"""A loop delay this close to the timestamps' is put down to the sound's way through the air."""
_SILENT = (
    "The microphone gives only digital silence. Check its cable and mute switch, let this "
    "program use it in the system's privacy settings, and turn off noise suppression."
)


class AudioStream:
    """Plays sounds at given times and cuts clips between given times, both by sample."""

    def __init__(
        self,
        card: SoundCard,
        settings: Audio,
        clock: Clock,
        *,
        listen: bool = True,
        trial_ms: float = 0,
    ) -> None:
        """Without ``listen`` it only plays. It has room for trials of ``trial_ms`` at least."""
        self._kept_s = max(KEPT_S, math.ceil((trial_ms + _LATE_MS + _FITTING_MS) / 1000))
        self._longest_clip_ms = 1000 * self._kept_s - _FITTING_MS
        self.longest_trial_ms = self._longest_clip_ms - _LATE_MS
        self.listens = listen
        self.rate_hz = settings.rate_hz
        self.clock = clock
        self.loop_delay_ms = settings.loop_delay_ms
        self.played: deque[tuple[float, Playable]] = deque(maxlen=32)
        """The latest sounds, each with the time at which it starts."""
        self.reopenings = 0
        self._renewed_ms = clock.now_ms()
        self._card, self._settings = card, settings
        self._open: OpenCard | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *fault: object) -> None:
        self.close()

    def start(self) -> None:
        """Open the devices, and wait until they deliver."""
        self._loop_sample, self._unstamped_ms, self._heard_loop = 0, 0.0, False
        self._begin()

    def renew(self) -> None:
        """Between trials, replace a listening stream that has lost audio, and time the new one.

        A duplex stream may never recover from a loss: it goes on losing audio, or stays late.
        """
        since_ms, self._renewed_ms = self._renewed_ms, self.clock.now_ms() - _SETTLE_MS
        if not (self.listens and self.losses_since(since_ms)):
            return
        self.close()
        self.reopenings += 1
        self._loop_sample = -1
        self._begin()
        if self._heard_loop:
            self.measure_loop_delay()

    def losses_since(self, start_ms: float) -> int:
        """Count the times that audio was lost, as far back as the rings go."""
        self._require_alive()
        if len(self._buffers.breaks) == 1:
            return 0
        runs = self._runs(max(start_ms, self.heard_until_ms - self._longest_clip_ms))
        return self._losses(runs, self.clock.now_ms())

    def _begin(self) -> None:
        self._open = opened = self._card.open(
            self._settings, self.clock, self.listens, self._kept_s
        )
        self._buffers, self.latency_ms = opened.buffers, opened.latency_ms
        self.host_api = opened.host_api
        self._fitted: tuple[float, int, Timeline] | None = None
        self._checked_ms = self._renewed_ms = self._opened_ms = self.clock.now_ms()
        self.played.clear()
        try:
            self._wait_for(self._samples(_SETTLE_MS))
        except BaseException:
            self.close()
            raise
        # Applies the rig's loop delay before a later overrun can change the loop.
        self._fit(0, [*self._buffers.breaks, self._buffers.count][1], _SETTLE_MS)

    def close(self) -> None:
        opened, self._open = self._open, None
        if opened is not None:
            opened.close()

    @property
    def timing(self) -> str:
        """How the microphone's samples are placed on the clock."""
        if self._timeline().has_adc_times:
            return "ADC timestamps and loop delay" if self._unstamped_ms else "ADC timestamps"
        return "reported latency" if self.loop_delay_ms is None else "loop delay"

    @property
    def is_placed(self) -> bool:
        """Whether anything better than the stream's reported latency places the samples."""
        return self._timeline().has_adc_times or self.loop_delay_ms is not None

    @property
    def lead_ms(self) -> float:
        """How far ahead a sound must be scheduled if it is to be on time."""
        played, blocks = self._timeline().played, self._buffers.blocks()[-100:]
        ahead_ms = played.zero_ms + played.sample_ms * blocks[:, INDEX] - blocks[:, ARRIVAL_MS]
        return float(ahead_ms.max()) + 2 * played.sample_ms * self._buffers.block_size + 5

    @property
    def heard_until_ms(self) -> float:
        """When the newest sample reached the microphone."""
        return self._timeline(refit=False).captured.time_ms(self._buffers.count)

    def play(self, sound: Playable, at_ms: float | None = None) -> float:
        """Start ``sound`` at ``at_ms``, or as soon as possible, and return when it will start."""
        played, buffers = self._timeline().played, self._buffers
        # The callback may be copying the next block at this moment.
        first = buffers.count + buffers.block_size
        if at_ms is not None:
            first = max(first, played.index(at_ms))
        if first + len(sound.samples) > buffers.count + buffers.size:
            raise DeviceError(
                f"A sound must end within {self._kept_s} s. Shorten it, or the trial."
            )
        buffers.mix(first, sound.samples)
        self.played.append((played.time_ms(first), sound))
        return played.time_ms(first)

    def silence(self) -> None:
        """Drop whatever is playing or scheduled."""
        played, now_ms = self._timeline().played, self.clock.now_ms()
        end_ms = max((at_ms + sound.duration_ms for at_ms, sound in self.played), default=now_ms)
        self._buffers.unmix(self._buffers.count, played.index(end_ms + _DEAD_MS))
        begun = [(at_ms, sound) for at_ms, sound in self.played if at_ms < now_ms + self.lead_ms]
        self.played.clear()
        self.played.extend(begun)

    def check(self) -> None:
        """Raise DeviceError if the microphone is dead or silent. PortAudio itself says nothing."""
        if (now_ms := self.clock.now_ms()) - self._checked_ms < 250:
            return
        self._require_alive()
        count, length = self._buffers.count, self._samples(_SILENT_MS)
        if (
            self.listens
            and count >= length
            and _is_flat(self._buffers.heard(count - length, count))
        ):
            raise DeviceError(_SILENT)
        self._checked_ms = now_ms

    def peek(self, start_ms: float, end_ms: float) -> tuple[Samples, float]:
        """Return what has been heard between two times, at once, and its first sample's time."""
        captured, buffers = self._timeline(refit=False).captured, self._buffers
        if buffers.breaks[-1] > max(0, captured.index(start_ms)):
            return self._join(self._runs(start_ms), start_ms, min(end_ms, self.heard_until_ms))
        stop = max(0, min(captured.index(end_ms), buffers.count))
        first = min(stop, max(captured.index(start_ms), 0, buffers.count - buffers.size))
        return buffers.heard(first, stop), captured.time_ms(first)

    def cut(self, start_ms: float, end_ms: float) -> Clip:
        """Wait for the audio between two times, and return it.

        Audio that an overrun lost becomes silence of the same length, so that what follows
        keeps its place.
        """
        buffers = self._buffers
        while self.heard_until_ms < end_ms:
            self._wait_for(buffers.count + max(1, self._samples(end_ms - self.heard_until_ms)))
        if self.heard_until_ms - start_ms > self._longest_clip_ms:
            raise DeviceError(
                f"A trial's audio can last {self._longest_clip_ms // 1000} s at most. Shorten it."
            )
        runs = self._runs(start_ms)
        samples, origin_ms = self._join(runs, start_ms, end_ms)
        if _is_flat(buffers.heard(buffers.count - self._samples(_SETTLE_MS), buffers.count)):
            raise DeviceError(_SILENT)
        samples *= FULL_SCALE
        np.clip(np.rint(samples, out=samples), -FULL_SCALE, FULL_SCALE - 1, out=samples)
        speed = runs[-1][2].sample_ms * self.rate_hz / 1000
        overruns = self._losses(runs, end_ms)
        return Clip(samples.astype(np.int16), self.rate_hz, origin_ms, speed, overruns)

    def measure_loop_delay(self) -> float | None:
        """Time three chirps from loudspeaker to microphone, and place samples by the result.

        The delay runs from writing a sample to reading it back. None means that the chirps
        were not heard.
        """
        probe, buffers = chirp(self.rate_hz), self._buffers
        for _ in range(2):
            breaks = len(buffers.breaks)
            first = buffers.count + self._samples(self.lead_ms)
            # Uneven gaps keep one chirp's echo from passing for the next.
            starts = [self._samples(after_ms) for after_ms in (0, 170, 410)]
            for start in starts:
                buffers.mix(first + start, probe.samples)
            stop = first + starts[-1] + len(probe.samples) + self._samples(LONGEST_MS)
            self._wait_for(stop)
            delay = find_delay(buffers.heard(first, stop), probe, starts)
            if delay is not None and len(buffers.breaks) == breaks:
                self.loop_delay_ms = 1000 * delay / self.rate_hz
                self._loop_sample, self._fitted, self._heard_loop = first, None, True
                self._timeline()
                return self.loop_delay_ms
        return None

    def _losses(self, runs: list[_Run], end_ms: float) -> int:
        """Count the breaks between ``runs``, before ``end_ms``, at which audio was lost."""
        return sum(
            self._buffers.was_reported(first)
            or line.time_ms(first) - before.time_ms(first) > BLOCK_MS / 2
            for (first, _, line), (_, _, before) in pairwise(runs)
            if before.time_ms(first) < end_ms
        )

    def _runs(self, start_ms: float) -> list[_Run]:
        """Return the unbroken runs of samples back to ``start_ms``, the newest first."""
        buffers, runs = self._buffers, []
        span_ms, stop = self.heard_until_ms - start_ms, buffers.count
        for first in reversed(buffers.breaks[:]):
            if first < stop:
                line = self._fit(first, stop, span_ms).captured
                runs.append((first, stop, line))
                if line.time_ms(first) <= start_ms:
                    break
                stop = first
        return runs

    def _join(self, runs: list[_Run], start_ms: float, end_ms: float) -> tuple[Samples, float]:
        """Return the runs' samples, each at its time, and the time of the first."""
        opening = runs[-1][2]
        origin_ms = opening.time_ms(opening.index(start_ms))
        samples = np.zeros(max(0, round((end_ms - origin_ms) / opening.sample_ms)), np.float32)
        for first, stop, line in runs:
            origin = line.index(origin_ms)
            first, stop = max(first, origin), min(stop, origin + len(samples))
            if first < stop:
                samples[first - origin : stop - origin] = self._buffers.heard(first, stop)
        return samples, origin_ms

    def _unreported_ms(self, timeline: Timeline, first: int, stop: int) -> float:
        """Return how much earlier samples were captured than ``timeline`` has it.

        The loop cannot tell input latency from output latency. Charging the input with what is
        unreported keeps the time from beep to voice right, whichever it was.
        """
        if self.loop_delay_ms is None or not self.listens:
            return 0
        # After an overrun or in a new stream, the output's queue and so the loop may have another
        # length. The input is read as soon as it comes, so its latency stays.
        if not first <= self._loop_sample < stop:
            return self._unstamped_ms
        sent = stop - self.loop_delay_ms * self.rate_hz / 1000
        extra_ms = timeline.captured.time_ms(stop) - timeline.played.time_ms(sent)
        self._unstamped_ms = 0 if timeline.has_adc_times and abs(extra_ms) <= _AIR_MS else extra_ms
        return self._unstamped_ms

    def _samples(self, duration_ms: float) -> int:
        return round(duration_ms * self.rate_hz / 1000)

    def _timeline(self, *, refit: bool = True) -> Timeline:
        buffers, now_ms = self._buffers, self.clock.now_ms()
        count = buffers.count
        first = buffers.breaks[max(0, bisect_left(buffers.breaks, count) - 1)]
        if self._fitted is not None:
            fitted_ms, fitted_first, timeline = self._fitted
            young = count - first < self._samples(_REFIT_MS)
            fresh_ms = 100 if young else _REFIT_MS if refit else 5 * _REFIT_MS
            if fitted_first == first and now_ms - fitted_ms < fresh_ms:
                return timeline
        self._fitted = (now_ms, first, self._fit(first, count, 2 * _REFIT_MS))
        return self._fitted[2]

    def _fit(self, first: int, stop: int, recent_ms: float) -> Timeline:
        blocks = self._buffers.blocks()
        index = blocks[:, INDEX]
        since = max(first, stop - self._samples(max(recent_ms, 40_000)))
        blocks = blocks[bisect_left(index, since) : bisect_right(index, stop - 1)]
        recent = max(1, self._samples(max(recent_ms, _REFIT_MS)) // self._buffers.block_size)
        found = fit_timeline(blocks, recent, self.rate_hz, self.latency_ms, self.host_api)
        found = replace(found, played=found.played + Line(self._settings.output_delay_ms, 0))
        earlier = Line(-self._unreported_ms(found, first, stop), 0)
        return replace(found, captured=found.captured + earlier)

    def _wait_for(self, count: int) -> None:
        while (missing := count - self._buffers.count) > 0:
            self._require_alive()
            self.clock.sleep_ms(min(250, max(2, 1000 * missing / self.rate_hz)))

    def _require_alive(self) -> None:
        # A sound server that was asleep may take seconds over its first block.
        buffers = self._buffers
        latest_ms = buffers.arrival_ms if buffers.count else self._opened_ms + 2 * _DEAD_MS
        if self.clock.now_ms() - latest_ms < _DEAD_MS:
            return
        # If the whole computer was held up, the callback needs a moment to catch up.
        count = buffers.count
        self.clock.sleep_ms(200)
        if buffers.count == count:
            raise DeviceError(
                f"The {device_names(self.listens)} stopped responding. Check the plugs, and that "
                "the system's sound settings still list each device."
            )


def _is_flat(samples: Samples) -> bool:
    sparse = samples[::7]
    return bool(sparse.min() == sparse.max())
