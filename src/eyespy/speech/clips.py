"""The synthetic spoken words that the package ships, for tutorials and simulated participants.

``stimuli/make_voices.py`` makes them. A clip is named ``<word>_<speaker>.flac``, and its word
starts and ends ``MARGIN_MS`` from either end.
"""

from pathlib import Path

from eyespy.common.errors import InputError, spelling_hint
from eyespy.speech.audio import Samples, read_audio

FOLDER = Path(__file__).with_name("voices")
RATE_HZ = 16000
MARGIN_MS = 10


def shipped_clips() -> dict[str, dict[str, Path]]:
    """Return the file of each word, by word and then by speaker."""
    clips: dict[str, dict[str, Path]] = {}
    for path in sorted(FOLDER.glob("*.flac")):
        word, speaker = path.stem.split("_")
        clips.setdefault(word, {})[speaker] = path
    return clips


def load_clip(word: str, rate_hz: int = RATE_HZ) -> Samples:
    """Return one speaker's ``word`` as mono samples with a peak of about 0.5."""
    clips = shipped_clips()
    if word.lower() not in clips:
        raise InputError(f"eyespy has no recording of {word!r}. {spelling_hint(word, clips)}")
    return read_audio(next(iter(clips[word.lower()].values())), rate_hz).samples
