"""A virtual sound card, shaped like the sounddevice module, and a real one with a voice added."""

from collections.abc import Callable
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from eyespy.devices.audio.card import WASAPI, OpenCard, SoundCard, list_devices, open_card
from eyespy.devices.audio.timing import INDEX, fit_timeline
from eyespy.devices.interfaces import Clock
from eyespy.simulation.clock import DeviceClock, VirtualClock
from eyespy.simulation.faults import Faults, Timing
from eyespy.simulation.room import Leak, Mouth, RoomNoise
from eyespy.speech.audio import Samples
from eyespy.study.settings.rig import Audio

Callback = Callable[[Samples, Samples, int, Any, Any], object]
_CALLBACK_JITTER_MS = 0.5


class StreamTimes(NamedTuple):
    """PortAudio's times of a callback, in seconds."""

    inputBufferAdcTime: float
    outputBufferDacTime: float
    currentTime: float


class VirtualSounddevice:
    """A duplex sound card on the virtual clock, in a room with a speaker in it."""

    class PortAudioError(Exception):
        pass

    default = SimpleNamespace(hostapi=0)

    def __init__(
        self,
        clock: VirtualClock,
        *,
        timing: Timing | None = None,
        faults: Faults | None = None,
        seed: int = 0,
    ) -> None:
        self.clock, self.timing, self.faults = clock, timing or Timing(), faults or Faults()
        self.rng = np.random.default_rng(seed)
        self.card_clock = DeviceClock(self.rng.uniform(1e6, 9e7), self.timing.audio_ppm)
        self.mouth = Mouth()

    def open(self, settings: Audio, clock: Clock, listen: bool, kept_s: int) -> OpenCard:
        return open_card(self, settings, clock, listen, kept_s)

    def devices(self) -> list[dict[str, Any]]:
        return list_devices(self)

    def query_devices(self) -> list[dict[str, object]]:
        inputs = 0 if self.faults.microphone == "dead" else 4
        channels = {"max_input_channels": inputs, "max_output_channels": 2}
        return [{"name": "Simulated", "hostapi": 0, **channels}]

    def query_hostapis(self) -> list[dict[str, object]]:
        defaults = {"default_input_device": 0, "default_output_device": 0}
        return [{"name": self.timing.host_api, "devices": [0], **defaults}]

    WasapiSettings = SimpleNamespace

    def Stream(
        self, *, samplerate: float, callback: Callback, dtype: str = "float32", **options: Any
    ) -> "VirtualStream":
        if dtype != "float32":
            raise self.PortAudioError("Error opening Stream: Sample format not supported")
        converts = getattr(options.get("extra_settings"), "auto_convert", False)
        if self.timing.host_api == WASAPI and not converts:
            raise self.PortAudioError("Error opening Stream: Invalid sample rate")
        return VirtualStream(self, samplerate, callback, self.faults)

    def OutputStream(
        self, *, samplerate: float, callback: Callable[..., object], **_: object
    ) -> "VirtualStream":
        stream = VirtualStream(self, samplerate, lambda _, *rest: callback(*rest), Faults())
        stream.latency = stream.latency[1]
        return stream


class VirtualStream:
    """A mono stream whose callback runs whenever the virtual clock passes a block's arrival."""

    def __init__(
        self, card: VirtualSounddevice, rate_hz: float, callback: Callback, faults: Faults
    ) -> None:
        timing = card.timing
        self.active = False
        self._card, self._rate_hz, self._callback, self._faults = card, rate_hz, callback, faults
        self._frames = round(timing.block_ms * rate_hz / 1000)
        self._block_ms = 1000 * self._frames / rate_hz
        self._input_ms = self._block_ms + timing.input_latency_ms
        self.latency: Any = (self._input_ms / 1000, timing.output_latency_ms / 1000)
        self._arrival_ms = self._input_ms + timing.unreported_input_ms
        loop_ms = (
            self._arrival_ms + timing.output_latency_ms + timing.unreported_output_ms
        ) + timing.air_ms
        self._leak = Leak(rate_hz, self._frames, round(loop_ms * rate_hz / 1000), card.rng)
        self._noise = RoomNoise(rate_hz, card.rng)
        self._first_card_ms = 0.0
        self._overflowed = False

    def start(self) -> None:
        self.active = True
        self._first_card_ms = self._card.card_clock.at(self._card.clock.now_ms())
        self._await_block()

    def close(self) -> None:
        self.active = False

    def _await_block(self) -> None:
        card = self._card
        due_ms = card.card_clock.local(self._first_card_ms + self._arrival_ms)
        card.clock.call_at(due_ms + card.rng.exponential(_CALLBACK_JITTER_MS), self._deliver)

    def _deliver(self) -> None:
        card = self._card
        self.active = self.active and self._faults.microphone != "dead"
        if not self.active:
            return
        heard = self._noise.take(self._frames)
        self._leak.mix(heard)
        card.mouth.mix(heard, card.card_clock.local(self._first_card_ms), self._rate_hz)
        if self._faults.microphone == "silent":
            heard[:] = 0
        if self._faults.overruns:
            self._faults.overruns -= 1
            self._overflowed = card.timing.reports_overruns
        else:
            # PortAudio hands over the output buffer uncleared.
            output = np.full((self._frames, 1), 0.5, np.float32)
            self._callback(heard[:, None], output, self._frames, self._times(), self._overflowed)
            self._overflowed = False
            self._leak.play(output[:, 0])
        self._first_card_ms += self._block_ms
        self._await_block()

    def _times(self) -> StreamTimes:
        card, timing = self._card, self._card.timing
        if not timing.adc_timestamps:
            return StreamTimes(0, 0, 0)
        # WASAPI adds the input's latency where it should subtract it.
        wrong_ms = 2 * self._input_ms if timing.host_api == WASAPI else 0
        return StreamTimes(
            (self._first_card_ms + timing.unreported_input_ms + wrong_ms) / 1000,
            (self._first_card_ms + self._arrival_ms + timing.output_latency_ms) / 1000,
            card.card_clock.at(card.clock.now_ms()) / 1000,
        )


class VoicedSounddevice:
    """A real sound card, with a simulated voice and room added to what it hears."""

    def __init__(self, card: SoundCard, mouth: Mouth, seed: int) -> None:
        self._card, self._mouth = card, mouth
        self._rng = np.random.default_rng(seed)
        self.devices = card.devices

    def open(self, settings: Audio, clock: Clock, listen: bool, kept_s: int) -> OpenCard:
        opened = self._card.open(settings, clock, listen, kept_s)
        noise = RoomNoise(settings.rate_hz, self._rng)
        voiced: Any = _VoicedBuffers(opened, settings.rate_hz, self._mouth, noise)
        return replace(opened, buffers=voiced)


class _VoicedBuffers:
    """The callback is in another process, so each block gets its voice when it is first read."""

    def __init__(self, opened: OpenCard, rate_hz: int, mouth: Mouth, noise: RoomNoise) -> None:
        self._opened, self._rate_hz, self._mouth, self._noise = opened, rate_hz, mouth, noise
        self._voiced = 0

    def heard(self, first: int, stop: int) -> Samples:
        opened, buffers = self._opened, self._opened.buffers
        if stop > self._voiced:
            count, blocks = buffers.count, buffers.blocks()
            run = max(start for start in buffers.breaks if start < count)
            blocks = blocks[np.searchsorted(blocks[:, INDEX], run) :][-200:]
            timeline = fit_timeline(blocks, 200, self._rate_hz, opened.latency_ms, opened.host_api)
            self._voiced = max(self._voiced, count - buffers.size)
            while self._voiced < count:
                # Within one turn of the ring, what is heard is a view of it.
                room = min(self._rate_hz, buffers.size - self._voiced % buffers.size)
                block = buffers.heard(self._voiced, min(count, self._voiced + room))
                block += self._noise.take(len(block))
                self._mouth.mix(block, timeline.captured.time_ms(self._voiced), self._rate_hz)
                self._voiced += len(block)
        return buffers.heard(first, stop)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._opened.buffers, name)
