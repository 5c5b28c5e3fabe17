"""Opening a stream on a sound card, through a module shaped like sounddevice."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from mmap import mmap
from typing import Any, Protocol

from eyespy.common.errors import DeviceError
from eyespy.devices.audio.buffers import BLOCK_MS, Buffers
from eyespy.devices.audio.selection import find_devices
from eyespy.devices.interfaces import Clock
from eyespy.study.settings.rig import Audio

WASAPI = "Windows WASAPI"


@dataclass(frozen=True)
class OpenCard:
    """A running stream."""

    buffers: Buffers
    host_api: str
    latency_ms: tuple[float, float]
    """Of input and output, as the stream reports them."""
    close: Callable[[], None]


class SoundCard(Protocol):
    def open(self, settings: Audio, clock: Clock, listen: bool, kept_s: int) -> OpenCard:
        """Start a stream, or raise DeviceError. Without ``listen`` it only plays."""

    def devices(self) -> list[dict[str, Any]]:
        """Return PortAudio's description of each device."""


def device_names(listen: bool) -> str:
    return "microphone and loudspeaker" if listen else "loudspeaker"


def list_devices(sounddevice: Any) -> list[dict[str, Any]]:
    apis = sounddevice.query_hostapis()
    return [
        {**device, "hostapi": apis[device["hostapi"]]["name"]}
        for device in sounddevice.query_devices()
    ]


def open_card(
    sounddevice: Any,
    settings: Audio,
    clock: Clock,
    listen: bool,
    kept_s: int,
    memory: mmap | None = None,
) -> OpenCard:
    """Start a stream whose callback runs in this process."""
    buffers, stream = Buffers(settings.rate_hz, kept_s, clock, memory), None

    def close() -> None:
        if stream is not None:
            with suppress(sounddevice.PortAudioError):
                stream.close()

    try:
        stream, host_api = _stream(sounddevice, settings, buffers, listen)
        input_s, output_s = stream.latency if listen else (0, stream.latency)
        buffers.expect_blocks(max(1000 * input_s, settings.buffer_ms) + BLOCK_MS)
        stream.start()
    except (sounddevice.PortAudioError, ValueError) as fault:
        close()
        raise DeviceError(
            f"The {device_names(listen)} cannot be opened at {settings.rate_hz} Hz: {fault}. "
            "Check the plugs, close other programs that use sound, and check [audio] in "
            "rig.toml; `python -m sounddevice` lists the devices."
        ) from None
    return OpenCard(buffers, host_api, (1000 * input_s, 1000 * output_s), close)


def _stream(sounddevice: Any, settings: Audio, buffers: Buffers, listen: bool) -> tuple[Any, str]:
    choices = {"input": settings.microphone} if listen else {}
    numbers = find_devices(sounddevice, choices | {"output": settings.loudspeaker})
    device = list_devices(sounddevice)[numbers[0]]
    inputs = 1
    options: dict[str, Any] = {
        "samplerate": settings.rate_hz,
        "blocksize": round(BLOCK_MS * settings.rate_hz / 1000),
        "dtype": "float32",
        "latency": settings.buffer_ms / 1000,
    }
    if device["hostapi"] == WASAPI:
        # Otherwise it takes only the rate and channels that Windows has set for the device.
        options["extra_settings"] = sounddevice.WasapiSettings(auto_convert=True)
        # Converting to mono would mix the other inputs into the first.
        inputs = device["max_input_channels"]
    if listen:
        options |= {"device": numbers, "channels": (inputs, 1), "callback": buffers.exchange}
        return sounddevice.Stream(**options), device["hostapi"]
    options |= {"device": numbers[0], "channels": 1, "callback": buffers.supply}
    return sounddevice.OutputStream(**options), device["hostapi"]
