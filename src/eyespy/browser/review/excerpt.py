"""The part of a recording that a listener hears and sees for one answer."""

import base64
import io
import math
from typing import Any

import numpy as np
import soxr
from PIL import Image

from eyespy.browser.review.answers import Answer
from eyespy.speech.audio import Samples, UnusableAudio, read_audio
from eyespy.speech.timing.spectra import PER_MS, RATE_HZ, power_spectra

_BEFORE_MS = 300
_OVERRUN_MS = 500  # a word that starts just before the next beep ends after it
_STEP_MS, _WIDEST_PX = 2, 16_000  # browsers refuse a much wider picture
_RANGE_DB = 60


def excerpt(answer: Answer, from_ms: float, until_ms: float) -> dict[str, Any]:
    """Return a span with a margin, at full level, and its spectrogram; or why it is ``lost``."""
    try:
        sound, start_ms = read_audio(answer.wav, span_ms=answer.span_ms), answer.span_ms[0]
    except UnusableAudio as fault:
        return {"lost": f"{answer.wav} is {fault.problem}."}
    from_ms = max(start_ms, from_ms - _BEFORE_MS)
    until_ms = min(start_ms + sound.duration_ms, until_ms + _OVERRUN_MS)
    if sound.silent or until_ms < from_ms + _BEFORE_MS:
        return {"lost": f"{answer.wav} has no sound at this prompt."}
    first, last = (round((ms - start_ms) * sound.rate_hz / 1000) for ms in (from_ms, until_ms))
    samples = sound.samples[first:last] - sound.samples[first:last].mean()
    # The limit on the gain keeps an empty answer's room noise from sounding at full level.
    samples *= 0.9 / max(np.abs(samples).max(), np.abs(sound.samples).max() / 4, 0.02)
    return {
        "from_ms": from_ms,
        "until_ms": until_ms,
        "opens_ms": answer.opens_ms,
        "next_opens_ms": answer.next_opens_ms if answer.next_opens_ms < math.inf else None,
        "cue": answer.cue,
        "rate_hz": sound.rate_hz,
        "samples": base64.b64encode((samples * 32767).astype("<i2").tobytes()).decode(),
        "spectrogram": _spectrogram(soxr.resample(samples, sound.rate_hz, RATE_HZ)),
        "problem": sound.problem,
    }


def _spectrogram(samples: Samples) -> str:
    """Return a wide-band spectrogram as a PNG in base64, with the high frequencies lifted."""
    lifted = np.append(samples[:1], samples[1:] - 0.9 * samples[:-1])
    step_ms = max(_STEP_MS, math.ceil(len(samples) / PER_MS / _WIDEST_PX))
    level_db = 10 * np.log10(power_spectra(lifted, 8, step_ms).T[::-1] + 1e-12)
    white_db = max(level_db.max() - _RANGE_DB, np.median(level_db))
    black_db = max(level_db.max(), white_db + _RANGE_DB / 2)
    grey = np.interp(level_db, [white_db, black_db], [255, 0]).astype(np.uint8)
    png = io.BytesIO()
    Image.fromarray(grey).save(png, "PNG", compress_level=1)
    return base64.b64encode(png.getvalue()).decode()
