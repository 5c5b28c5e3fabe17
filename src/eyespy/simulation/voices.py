"""The clips that simulated participants speak with: shipped, synthesised, or from a folder."""

import io
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
import soundfile
from soxr import resample

from eyespy.common.errors import InputError
from eyespy.simulation.true_edges import LONGEST_CLIP_S, cut_word
from eyespy.speech.audio import Samples, read_audio
from eyespy.speech.clips import MARGIN_MS, RATE_HZ, load_clip, shipped_clips
from eyespy.speech.words.comparing import bare
from eyespy.study.records import Planned
from eyespy.study.settings.speech import DIGIT_WORDS, Answers
from eyespy.study.timeline import Timeline, Window

_LEVEL_DBFS = (-30, -23)
_NAMING = "named <answer>_<speaker>_<take>.wav or .flac, such as 7_anna_0.wav"


@dataclass(frozen=True)
class Voice:
    """One participant's way of speaking, at the sound card's rate."""

    takes: Callable[[str], list[Samples]]
    """Returns the ways in which this person says an answer, or any other words."""
    go_on: Samples
    """The word "continue"."""


@dataclass(frozen=True)
class Voices:
    """Usable clips by answer and speaker, at 16 kHz. Each word starts ``MARGIN_MS`` in."""

    clips: dict[str, dict[str, list[Samples]]]
    skipped: tuple[str, ...] = ()
    """The files whose word has no clear start or end."""
    language: str = "en"

    @classmethod
    def open(cls, answers: Answers, folder: Path | str | None = None) -> Self:
        """Return a clip or more of each answer: the folder's if one is named, else synthetic."""
        if folder is None:
            made = {a: _synthetic(tuple(w), answers.language) for a, w in answers.words.items()}
            return cls(made, language=answers.language)
        clips: dict[str, dict[str, list[Samples]]] = {answer: {} for answer in answers.words}
        skipped = []
        for answer, speaker, path in _named_clips(Path(folder), answers):
            if (word := cut_word(_read(path))) is None:
                skipped.append(path.name)
            else:
                clips[answer].setdefault(speaker, []).append(word)
        if lacking := [answer for answer, speakers in clips.items() if not speakers]:
            raise InputError(
                f"{folder}: there is no usable clip of {', '.join(lacking)} ({len(skipped)} were "
                f"skipped as noisy, cut off or over {LONGEST_CLIP_S} s). Add clips of one word "
                f"each, with silence before and after it, {_NAMING}."
            )
        return cls(clips, tuple(skipped), answers.language)

    def choose(self, rate_hz: int, rng: np.random.Generator) -> Voice:
        """Return one speaker's voice; words that this speaker lacks come from the next ones."""
        speakers = sorted({speaker for clips in self.clips.values() for speaker in clips})
        rng.shuffle(speakers)
        level = 10 ** (rng.uniform(*_LEVEL_DBFS) / 20)

        def spoken(clip: Samples) -> Samples:
            gain = min(level / float(clip.std()), 0.8 / float(np.abs(clip).max()))
            sound: Samples = resample(clip * gain, RATE_HZ, rate_hz)
            return sound

        @cache
        def takes(answer: str) -> list[Samples]:
            clips = self.clips.get(answer) or _synthetic((answer,), self.language)
            first = min(clips, key=lambda name: speakers.index(name) if name in speakers else 0)
            return [spoken(clip) for clip in clips[first]]

        return Voice(takes, spoken(load_clip("continue")))


def voices_for(
    answers: Answers, order: Iterable[Planned], folder: Path | str | None = None
) -> Voices | None:
    """Return the clips of all that these trials ask to be said; None if they ask for no speech."""
    spoken = [planned for planned in order if planned.timeline.listen]
    if not spoken:
        return None
    listed = {word.casefold() for words in answers.words.values() for word in words}
    more = {
        word: (word,)
        for planned in spoken
        for window in planned.timeline.listen
        for word in filter(None, expected_words(planned.timeline, window))
        if word not in answers.words and word.casefold() not in listed
    }
    return Voices.open(answers.model_copy(update={"words": {**answers.words, **more}}), folder)


def expected_words(timeline: Timeline, window: Window) -> list[str]:
    """Return what a window asks for: one answer, or the words in order, without punctuation."""
    if not window.every_word:
        return [window.expect.split("|")[0].strip()] if window.expect else []
    texts = (
        window.expect.split() if window.expect else [a.text for a, _ in timeline.areas if a.text]
    )
    return [bare(text.split("|")[0]).lower() for text in texts]


def _named_clips(folder: Path, answers: Answers) -> Iterator[tuple[str, str, Path]]:
    """Yield the answer and speaker of each clip that is named for an answer or one of its words."""
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. Name one with clips {_NAMING}.")
    meanings = {word.casefold(): key for key, words in answers.words.items() for word in words}
    meanings |= {answer.casefold(): answer for answer in answers.words}
    longest_first = sorted(meanings, key=len, reverse=True)
    for path in sorted(folder.iterdir()):
        stem = f"{path.stem.casefold()}_"
        name = next((name for name in longest_first if stem.startswith(f"{name}_")), None)
        if name and path.suffix.lower() in (".wav", ".flac"):
            yield meanings[name], stem[len(name) + 1 :].split("_")[0], path


def _read(path: Path) -> Samples:
    return read_audio(path, RATE_HZ).samples


def _synthetic(words: tuple[str, ...], language: str) -> dict[str, list[Samples]]:
    shipped = shipped_clips() if language == "en" else {}
    for word in (*words, *DIGIT_WORDS.get(words[0], ())):
        if word.lower() in shipped:
            return {name: [_read(path)] for name, path in shipped[word.lower()].items()}
    if (clip := _espeak(words[0], language)) is None:
        raise InputError(
            f"eyespy ships no clip of {words[0]!r} in the language '{language}', and "
            "espeak-ng could not say it. Install espeak-ng, or use --voices DIR with clips "
            f"{_NAMING}."
        )
    return {"espeak": [clip]}


def _espeak(word: str, language: str) -> Samples | None:
    if not (program := shutil.which("espeak-ng")):
        return None
    command = [program, "-v", language, "-s", "140", "-b", "1", "--stdin", "--stdout"]
    made = subprocess.run(command, input=word.encode(), capture_output=True, check=False)
    if made.returncode or not made.stdout:
        return None
    sound, rate_hz = soundfile.read(io.BytesIO(made.stdout), dtype="float32")
    word_only = cut_synthetic(sound, rate_hz)
    return _trimmed(resample(sound, rate_hz, RATE_HZ)) if word_only is None else word_only


def _trimmed(sound: Samples) -> Samples | None:
    """Cut a word that is too short for the usual rule, such as "a", by its amplitude."""
    loud = np.flatnonzero(np.abs(sound) > 0.003)
    return np.pad(sound[loud[0] : loud[-1]], MARGIN_MS * RATE_HZ // 1000) if len(loud) else None


def cut_synthetic(sound: Samples, rate_hz: int) -> Samples | None:
    """Cut the word from a synthesiser's output, which lacks the quiet floor of a recording."""
    padded = np.pad(resample(sound, rate_hz, RATE_HZ), RATE_HZ // 4)
    floor = np.random.default_rng(0).normal(0, 1e-4, len(padded))
    return cut_word((padded + floor).astype(np.float32))
