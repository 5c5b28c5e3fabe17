"""What the page sends, and the checks that hold for any decision."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict

from eyespy.browser.review.answers import Answer
from eyespy.common.errors import InputError
from eyespy.common.files import digest
from eyespy.speech.audio import read_audio
from eyespy.speech.recognition.wording import spoken_form


class Submission(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    wav_digest: str
    version: str = ""
    """Of the decisions that stood when the page showed the sound."""
    answer: str | None = None
    """None where nothing was said, and blank for speech that is only timed."""
    edges_ms: tuple[float, float] | None = None
    typed: bool = False
    inaudible: bool = False
    undone: bool = False
    made: str = ""
    """In continuous speech, names the decision to undo."""
    sure: bool = False
    """The listener was asked about this very decision, and gave it again."""
    word: int = 0
    """In continuous speech, the place of the word in view, from 0."""


class OvertakenError(InputError):
    """Somebody else has decided since the page showed the sound."""


def heard_digest(wav: Path) -> str:
    """Return the recording's digest; blank if it is lost."""
    return digest(wav) if wav.exists() else ""


def require_current(answer: Answer, sent: Submission, version: str) -> None:
    """Refuse a decision that rests on another sound, or on decisions that no longer stand."""
    if heard_digest(answer.wav) != sent.wav_digest:
        raise InputError(f"{answer.wav}: it has changed. Start 'eyespy review' again.")
    if sent.version != version:
        raise OvertakenError(
            "This was decided in another tab or by another listener. Check what stands now, and "
            "decide again to replace it."
        )


def checked_edges(answer: Answer, sent: Submission) -> tuple[float, float]:
    """Return the edges of the word that was sent, or refuse what cannot be a word."""
    if sent.typed and not spoken_form(sent.answer or ""):
        raise InputError(f"{sent.answer!r} is no word. Type what was said.")
    onset_ms, offset_ms = sent.edges_ms or (0, 0)
    # The recogniser rounds an offset to the millisecond, which can put it past the last sample.
    end_ms = answer.span_ms[0] + read_audio(answer.wav, span_ms=answer.span_ms).duration_ms
    if not 0 <= onset_ms < offset_ms <= end_ms + 1:
        raise InputError("A word needs a start and a later end in the recording. Move them.")
    return round(onset_ms, 1), round(offset_ms, 1)
