"""faster-whisper with eyespy's own model, tuned for speed: int8, greedy, and one thread.

One thread takes the least CPU time. The ``bench`` extra installs the package.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

RATE_HZ = 16000
_GREEDY = {"language": "en", "beam_size": 1, "temperature": 0, "condition_on_previous_text": False}
_DIGITS = "zero, one, two, three, four, five, six, seven, eight, nine."
_SLOT_S, _SLOTS = 1.5, 19


def converted(work: Path) -> Path:
    """Return the folder of the converted model. A lab converts it once, so this is not timed."""
    from ctranslate2.converters import TransformersConverter

    from eyespy.speech.recognition.model_files import TOKENIZER, find_model

    folder = work / "faster-whisper"
    if not folder.exists():
        source = str(find_model("openai/whisper-base"))
        TransformersConverter(source, copy_files=[TOKENIZER]).convert(folder, quantization="int8")
    return folder


def load(folder: Path | str) -> Any:
    from faster_whisper import WhisperModel

    return WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=1)


def timed_words(model: Any, sound: np.ndarray, **options: object) -> list[Any]:
    segments, _ = model.transcribe(sound, word_timestamps=True, **_GREEDY, **options)
    return [word for segment in segments for word in segment.words]


def one_by_one(model: Any, clips: Sequence[np.ndarray]) -> list[str]:
    """Write down each spoken digit with a call of its own, as most scripts do."""
    options = {"initial_prompt": _DIGITS, "without_timestamps": True, "max_new_tokens": 4}
    heard = (model.transcribe(clip, **_GREEDY, **options)[0] for clip in clips)
    return ["".join(segment.text for segment in segments) for segments in heard]


def packed(model: Any, clips: Sequence[np.ndarray]) -> list[str]:
    """Fill each of Whisper's 30 s windows with digits, and deal its words out by their times."""
    texts = [""] * len(clips)
    for first in range(0, len(clips), _SLOTS):
        own = clips[first : first + _SLOTS]
        sound = np.concatenate([np.pad(c, (0, int(_SLOT_S * RATE_HZ) - len(c))) for c in own])
        options = {"initial_prompt": _DIGITS, "without_timestamps": True, "max_new_tokens": 60}
        for word in timed_words(model, sound, **options):
            slot = np.clip(round((word.end - 0.5) / _SLOT_S), 0, len(own) - 1)
            texts[first + slot] += word.word
    return texts
