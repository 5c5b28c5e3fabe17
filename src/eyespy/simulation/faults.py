"""What is imperfect in a simulated rig. The code under test sees it only through device calls."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Timing:
    """The errors of the rig's clocks, link and sound card."""

    tracker_ppm: float = 40
    """How fast the tracker's clock runs against the experiment computer's."""
    audio_ppm: float = -30
    link_jitter_ms: float = 1
    """Messages are delayed by up to this much more, and readings of the tracker's time are off
    by up to half of it either way."""
    block_ms: float = 50
    """The sound card's block, whatever was asked for. Short blocks make a simulation slow."""
    air_ms: float = 0.9
    """Sound's way from the loudspeaker to the microphone."""
    input_latency_ms: float = 12
    """From a block's last sample to its callback."""
    output_latency_ms: float = 20
    unreported_input_ms: float = 0
    """Further latency, which neither the stream's ``latency`` nor its timestamps admit."""
    unreported_output_ms: float = 0
    adc_timestamps: bool = True
    """Without them every time in the callback is zero, as with some of Windows' host APIs."""
    reports_overruns: bool = True
    host_api: str = "ALSA"
    """Under the name "Windows WASAPI", the card has that host API's faults."""
    mode_switch_ms: tuple[float, float] = (10, 300)
    """The shortest and longest that the Host takes to change its mode."""


@dataclass
class Faults:
    """Faults to plant. The devices read these fields as they run, so they may change at will."""

    link_lost: bool = False
    host_abort: Literal[0, 1, 2] = 0
    """The operator ends the recording at the Host PC: 1 to repeat the trial, 2 to skip it."""
    microphone: Literal["ok", "dead", "silent"] = "ok"
    """A dead microphone stops the stream without an error; a silent one gives zeros."""
    overruns: int = 0
    """How many of the next input blocks are lost."""
    failed_transfers: int = 0
    """How many of the next file transfers raise an error."""
    short_transfers: int = 0
    """How many of the next file transfers deliver only half of the file."""
    drift_deg: float = 0
    """A slip of the headband, which shifts gaze until the next calibration."""
    results: dict[str, list[int]] = field(default_factory=dict)
    """By the name of a pylink method, what the C library answers to its next calls."""
