"""When each sample of a duplex stream was captured and played, on the local clock.

The sample count is a steady clock, so both are straight lines. Their slope comes from the
callbacks' arrivals, fitted from below, since a callback can be late but never early. PortAudio's
timestamps only say how far the converters are from that line: on sound servers they wander by
milliseconds, and most host APIs get them wrong. Then the reported latency stands in.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

INDEX, ARRIVAL_MS, STREAM_MS, ADC_MS, DAC_MS = range(5)
"""Columns of the block log. The last three are on PortAudio's clock."""

TRUE_STAMPS = {
    "ALSA": (ADC_MS, DAC_MS),
    "ASIO": (ADC_MS, DAC_MS),
    # Its capture time is wrong in some duplex and resampled streams (PortAudio's issue 144).
    "Core Audio": (DAC_MS,),
    # PortAudio 19.7, which sounddevice bundles, adds the pending input where it should subtract.
    "Windows WASAPI": (DAC_MS,),
}
"""The timestamps that each host API takes from the device. Others may look plausible, and are not.

MME, DirectSound and WDM-KS give zeros, or leave out the latency (issues 121, 135, 530 and 531).
"""

_STRETCHES = 8
_PAIRS = np.triu_indices(_STRETCHES, 1)
_SHORTEST_FOR_RATE_S = 5


@dataclass(frozen=True)
class Line:
    zero_ms: float
    sample_ms: float

    def time_ms(self, index: float) -> float:
        return self.zero_ms + self.sample_ms * index

    def index(self, time_ms: float) -> int:
        return round((time_ms - self.zero_ms) / self.sample_ms)

    def __add__(self, other: "Line") -> "Line":
        return Line(self.zero_ms + other.zero_ms, self.sample_ms + other.sample_ms)


@dataclass(frozen=True)
class Timeline:
    captured: Line
    played: Line
    has_adc_times: bool


def _middle(values: Values) -> float:
    half = len(values) // 2
    return float(np.partition(values, half)[half])


def _floor(index: Values, time_ms: Values, recent: int, rate_hz: float) -> Line:
    """Return the line under the points: its slope by Theil-Sen over the stretches' minima."""
    slope, length = 0.0, len(index) // _STRETCHES
    if length and index[-1] - index[0] >= _SHORTEST_FOR_RATE_S * rate_hz:
        whole = slice(len(index) - length * _STRETCHES, None)
        x = index[whole][length // 2 :: length]
        y = time_ms[whole].reshape(_STRETCHES, length).min(axis=1)
        slope = _middle((y[_PAIRS[1]] - y[_PAIRS[0]]) / (x[_PAIRS[1]] - x[_PAIRS[0]]))
    return Line(float((time_ms[-recent:] - slope * index[-recent:]).min()), slope)


def fit_timeline(
    blocks: Values, recent: int, rate_hz: float, latency_ms: tuple[float, float], host_api: str
) -> Timeline:
    """Fit an unbroken run of logged blocks; the lines are truest over the last ``recent`` ones.

    ``latency_ms`` is the input and output latency that the stream reports.
    """
    index, arrival_ms, sample_ms = blocks[:, INDEX], blocks[:, ARRIVAL_MS], 1000 / rate_hz
    arrivals = Line(0, sample_ms) + _floor(index, arrival_ms - sample_ms * index, recent, rate_hz)
    # Python may start the callback well after PortAudio read its clock, but never before.
    to_local = _floor(index, arrival_ms - blocks[:, STREAM_MS], recent, rate_hz)
    last = blocks[:: 1 + len(blocks) // 500]
    steady_ms = sample_ms * last[:, INDEX]
    ahead = Line(to_local.zero_ms - arrivals.zero_ms, to_local.sample_ms - arrivals.sample_ms)

    def stamped_ms(column: int, sign: int) -> float | None:
        """Return the latency by one column of timestamps, if they are plausible."""
        if column not in TRUE_STAMPS.get(host_api, ()):
            return None
        if not (last[-1, column] and last[-1, STREAM_MS]):
            return None
        excess_ms = last[:, column] - steady_ms
        lag_ms = sign * _middle(last[:, column] + ahead.zero_ms + ahead.sample_ms * last[:, INDEX])
        keeps_time = _middle(np.abs(excess_ms - _middle(excess_ms))) < 15
        return lag_ms if keeps_time and -40 < lag_ms < 1000 else None

    input_ms, output_ms = stamped_ms(ADC_MS, -1), stamped_ms(DAC_MS, 1)
    return Timeline(
        arrivals + Line(-(latency_ms[0] if input_ms is None else input_ms), 0),
        arrivals + Line(latency_ms[1] if output_ms is None else output_ms, 0),
        has_adc_times=input_ms is not None,
    )
