"""Reading a recording, and telling what is wrong with it."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from eyespy.common.errors import InputError

Samples = NDArray[np.float32]
LIMIT_S = 1800
WHOLE = 0.0, math.inf
_SILENT_BELOW = 3 / 2**15  # what a muted 16-bit input still delivers
_CLIPPED_MS = 1
_STEADY = 0.05  # the share by which a tone's spectrum changes in 20 ms, at most


class UnusableAudio(InputError):
    """A file that holds no sound to work with. ``problem`` says why, without naming the file."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"{path}: {problem}. Restore it from a backup, or save it as WAV or FLAC.")
        self.path, self.problem = path, problem

    def __reduce__(self) -> tuple[type, tuple[Path, str]]:
        return type(self), (self.path, self.problem)


@dataclass(frozen=True)
class Sound:
    """One channel of audio, with full scale at 1."""

    samples: Samples
    rate_hz: int
    silent: bool
    cut_off: bool
    """The file holds less than its header promises."""
    clipped: bool

    @property
    def duration_ms(self) -> float:
        return 1000 * len(self.samples) / self.rate_hz

    @property
    def problem(self) -> str:
        """What is wrong with the recording; empty if nothing is."""
        if self.silent:
            return "silent: the microphone delivered no signal"
        if self.cut_off:
            return f"cut off: the sound ends after {self.duration_ms:.0f} ms"
        return "clipped: the input level was too high" if self.clipped else ""


def read_audio(
    path: Path | str, rate_hz: int | None = None, span_ms: tuple[float, float] = WHOLE
) -> Sound:
    """Read a sound file, or a span of it, resampled to ``rate_hz`` if given.

    Of several channels the one with the clearest voice is taken: averaging would add the noise
    of an unused input or the beeps of a loop-back, and cancel a balanced one.
    """
    channels, file_rate_hz, cut_off = _decode(Path(path), span_ms)
    samples = _clearest(channels, file_rate_hz)
    silent = bool(np.ptp(samples) < 2 * _SILENT_BELOW)
    clipped = not silent and _is_clipped(samples, file_rate_hz)
    if rate_hz not in (None, file_rate_hz):
        samples = soxr.resample(samples - samples.mean(), file_rate_hz, rate_hz)
    return Sound(samples, rate_hz or file_rate_hz, silent, cut_off, clipped)


def _decode(path: Path, span_ms: tuple[float, float]) -> tuple[Samples, int, bool]:
    """Return the channels as rows, their rate, and whether the file ends early."""
    if not path.is_file():
        raise UnusableAudio(path, "unreadable: there is no such file")
    if not path.stat().st_size:
        raise UnusableAudio(path, "empty: the file has no bytes")
    blocks: list[Samples] = []
    try:
        with soundfile.SoundFile(path) as file:
            rate_hz = file.samplerate
            first, last = (round(min(ms * rate_hz / 1000, file.frames)) for ms in span_ms)
            if last - first > LIMIT_S * rate_hz:
                raise UnusableAudio(path, f"unreadable: one trial may last at most {LIMIT_S} s")
            # libsndfile logs "data : <promised bytes> (should be <present>)" for a short WAV.
            cut_off = last == file.frames and any(
                line.startswith("data") and "should be" in line
                for line in file.extra_info.splitlines()
            )
            if first:
                file.seek(first)
            # Blocks save what precedes a break, where a WAV just ends. An MP3 would lose some sound
            # after each block.
            step = max(last - first, 1) if file.format in ("MP3", "WAV") else rate_hz // 2
            for at in range(first, last, step):
                blocks.append(file.read(min(step, last - at), "float32", always_2d=True))
    except soundfile.LibsndfileError as fault:
        if not blocks:
            raise UnusableAudio(path, f"unreadable: {fault.error_string.rstrip('.')}") from None
        cut_off = True  # a FLAC stream fails where it breaks off
    except OSError as fault:
        raise UnusableAudio(path, f"unreadable: {fault.strerror}") from None
    if not any(map(len, blocks)):
        raise UnusableAudio(path, "empty: the file has no samples")
    channels = np.concatenate(blocks).T
    if not np.isfinite(channels).all():
        raise UnusableAudio(path, "unreadable: some samples are not numbers")
    return channels, rate_hz, cut_off


def _clearest(channels: Samples, rate_hz: int) -> Samples:
    """Return the channel whose loud moments, tones apart, stand highest over its usual level."""
    step = rate_hz // 50
    n_frames = channels.shape[1] // step
    best = 0
    if len(channels) > 1 and n_frames:
        frames = channels[:, : n_frames * step].reshape(len(channels), n_frames, step)
        power = frames.var(axis=2)
        usual = np.percentile(power, 20, axis=1)
        power[np.array([_in_tones(own) for own in frames])] = 0
        loud = np.percentile(power, 97, axis=1)
        best = int(np.argmax(loud / (usual + 1e-4 * loud.max() + 1e-20)))
    return np.ascontiguousarray(channels[best])


def _in_tones(frames: Samples) -> NDArray[np.bool_]:
    """Mark the frames whose spectrum the next repeats, as no voice's does, and their edges."""
    spectra = np.abs(np.fft.rfft(frames * np.hanning(frames.shape[1]).astype(np.float32)))[:, 2:]
    change = np.linalg.norm(np.diff(spectra, axis=0), axis=1)
    repeated = np.append(change < _STEADY * np.linalg.norm(spectra[1:], axis=1), False)
    return np.convolve(repeated, np.ones(5))[2:-2] > 0


def _is_clipped(samples: Samples, rate_hz: int) -> bool:
    """Tell whether the waveform lies flat at its extreme, wherever the converter's limit was."""
    size = np.abs(samples)
    at_limit = np.flatnonzero(size >= max(0.999 * size.max(), 0.1))
    flat = at_limit[2:] - at_limit[:-2] == 2
    return bool(flat.sum() >= _CLIPPED_MS * rate_hz / 1000)
