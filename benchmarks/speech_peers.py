"""Other ways to time an answer.

Each peer takes one prompt's stretch of 16 kHz sound and returns seconds into it, or NaN.
"""

import functools
from collections.abc import Callable

import numpy as np

from eyespy.common.runs import true_runs
from eyespy.speech.audio import Samples

RATE_HZ = 16000


def _longest_run_s(active: np.ndarray, step_s: float, shortest_s: float = 0.08) -> float:
    first, last = max(true_runs(active).tolist(), key=lambda run: run[1] - run[0], default=(0, 0))
    return first * step_s if (last - first) * step_s >= shortest_s else np.nan


def _level_db(sound: Samples) -> np.ndarray:
    frames = np.lib.stride_tricks.sliding_window_view(sound, 160)[::80]
    return 10 * np.log10(frames.var(axis=1) + 1e-12)


def fixed_key(sound: Samples) -> float:
    loud = np.flatnonzero(_level_db(sound) > -30)
    return loud[0] * 0.005 if len(loud) else np.nan


def adaptive_key(sound: Samples) -> float:
    level = _level_db(sound)
    return _longest_run_s(level > np.median(level) + 6, 0.005)


def webrtc(sound: Samples) -> float:
    import webrtcvad

    vad, pcm = webrtcvad.Vad(2), (sound[: len(sound) // 160 * 160] * 32767).astype("<i2")
    voiced = [vad.is_speech(frame.tobytes(), RATE_HZ) for frame in pcm.reshape(-1, 160)]
    return _longest_run_s(np.array(voiced), 0.01, 0.15)


@functools.cache
def _silero_model() -> object:
    from silero_vad import load_silero_vad

    return load_silero_vad(onnx=True)


def silero(sound: Samples) -> float:
    import torch

    chances = _silero_model().audio_forward(torch.from_numpy(sound), RATE_HZ)  # type: ignore
    return _longest_run_s(chances[0].numpy() > 0.15, 0.032)


def praat(sound: Samples) -> float:
    from parselmouth import Sound
    from parselmouth.praat import call

    grid = call(Sound(sound, RATE_HZ), "To TextGrid (silences)", 100, 0, -15, 0.1, 0.05, "", "x")
    spans = [
        [call(grid, f"Get {edge} time of interval", 1, n) for edge in ("start", "end")]
        for n in range(1, call(grid, "Get number of intervals", 1) + 1)
        if call(grid, "Get label of interval", 1, n)
    ]
    start, end = max(spans, key=lambda span: span[1] - span[0], default=(0, 9))
    return start if end - start < 1.2 else np.nan


def librosa_onset(sound: Samples) -> float:
    import librosa

    strength = librosa.onset.onset_strength(
        y=sound, sr=RATE_HZ, hop_length=80, n_fft=512, n_mels=40
    )
    found = librosa.onset.onset_detect(
        onset_envelope=strength, sr=RATE_HZ, hop_length=80, backtrack=True, units="time", delta=0.3
    )
    return float(found[0]) if len(found) else np.nan


ONSET_PEERS: dict[str, Callable[[Samples], float]] = {
    "adaptive RMS key": adaptive_key,
    "fixed RMS key": fixed_key,
    "webrtcvad": webrtc,
    "Silero": silero,
    "Praat silences": praat,
    "librosa": librosa_onset,
}
