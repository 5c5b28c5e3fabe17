"""The spoken answers in one session's recordings."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from eyespy.common.schemas import FLAG, INTEGER, NUMBER, TEXT, Schema, conform
from eyespy.speech.audio import Sound, UnusableAudio, read_audio
from eyespy.speech.choice import Candidate
from eyespy.speech.ears import Ears
from eyespy.speech.listening import Listening, Window
from eyespy.speech.naming import Naming
from eyespy.speech.timing.spectra import PER_MS, RATE_HZ
from eyespy.speech.timing.tones import Sighting, sight_tones, with_tones
from eyespy.speech.timing.utterances import Cut, Utterance, find_utterances
from eyespy.study.settings.speech import Answers
from eyespy.study.settings.tasks import Verbal

MODEL_PROBLEM = "model_problem"
"""The key in a table's ``attrs`` that says why a model could not be had; else empty."""
COLUMNS: Schema = {
    "file": TEXT,
    "prompt": INTEGER,
    "answer": TEXT,
    "onset_ms": NUMBER,
    "offset_ms": NUMBER,
    "confidence": NUMBER,
    "status": TEXT,
    "late": FLAG,
    "onset_doubtful": FLAG,
    "problem": TEXT,
    "said": TEXT,
}
_PROMPTS_AT_ONCE = 256
_CUT_SHORT_MS = 30
_LATE_ANSWER_MS = 1000


@dataclass(frozen=True)
class _Part:
    """One trial's part of a recording. Times in ``listening`` count from the span's start."""

    wav: Path
    span_ms: tuple[float, float]
    listening: Listening

    def read(self) -> Sound:
        return read_audio(self.wav, RATE_HZ, self.span_ms)


@dataclass(frozen=True)
class _Prompt:
    """One answer window of one trial's part."""

    file: str
    window: Window
    problem: str
    audible_ms: float
    """How far the recording can be trusted to show that nothing was said."""

    @property
    def cut_off(self) -> bool:
        return self.problem.startswith("cut off")

    def ends_in(self, cut: Cut) -> bool:
        return cut.edges.offset_ms > self.audible_ms - _CUT_SHORT_MS


def find_answers(
    wavs: Sequence[Path | str],
    verbal: Verbal,
    answers: Answers,
    file_done: Callable[[], object] = lambda: None,
) -> pd.DataFrame:
    """Time and recognise the answers in one session's recordings.

    Returns one row for each recording and prompt, in order, with the columns of `COLUMNS`.
    A bad file raises nothing: ``problem`` names the fault, and what could not be heard is doubtful.
    If no model is to be had, every answer is doubtful and ``attrs[MODEL_PROBLEM]`` says why.
    """
    listening = Listening.of_verbal(verbal)
    return hear_recordings([(Path(wav), listening) for wav in wavs], answers, file_done)


def hear_recordings(
    recordings: Sequence[tuple[Path, Listening]],
    answers: Answers,
    file_done: Callable[[], object] = lambda: None,
) -> pd.DataFrame:
    """Do as `find_answers`, with each recording's own windows and tones.

    Running speech has the status ``timed``, as has an answer with neither a list nor a model.
    """
    holds = {window.holds for _, listening in recordings for window in listening.windows}
    ears = Ears(answers, needed=holds != {"running speech"})
    prompts: list[_Prompt] = []
    choices: list[Candidate | None] = []
    waiting: list[tuple[Window, list[Utterance]]] = []
    parts = [_Part(wav, each.span_ms, each.within_span()) for wav, each in recordings]
    for part in _with_tones(parts):
        for prompt, utterances in _listen(part, bool(answers.words)):
            prompts.append(prompt)
            waiting.append((prompt.window, utterances))
        if len(waiting) >= _PROMPTS_AT_ONCE:
            choices += ears.choose(waiting)
            waiting = []
        file_done()
    choices += ears.choose(waiting)
    cut_short = {n for n, choice in enumerate(choices) if choice and prompts[n].ends_in(choice.cut)}
    named = ears.name(choices, [prompt.window for prompt in prompts], cut_short)
    rows = [_row(prompt, *each, answers) for prompt, each in zip(prompts, named, strict=True)]
    table = conform(pd.DataFrame(rows), COLUMNS)
    for edge in ("onset_ms", "offset_ms"):
        table[edge] += [part.span_ms[0] for part in parts for _ in part.listening.windows]
    table["onset_doubtful"] |= _drawn_out(table)
    table.attrs[MODEL_PROBLEM] = ears.problem
    return table


def _with_tones(parts: Sequence[_Part]) -> list[_Part]:
    """Find the tones of the recordings for which none are stated."""
    untold = [(part.listening, _sightings(part)) for part in parts if not part.listening.tones]
    found = iter(with_tones(untold))
    return [
        part if part.listening.tones else replace(part, listening=next(found)) for part in parts
    ]


def _sightings(part: _Part) -> list[Sighting]:
    try:
        return sight_tones(part.read().samples)
    except UnusableAudio:
        return []  # listening for the answers reports it


def _listen(part: _Part, with_list: bool) -> Iterator[tuple[_Prompt, list[Utterance]]]:
    listening = part.listening
    found: list[list[Utterance]] = [[] for _ in listening.windows]
    try:
        sound = part.read()
    except UnusableAudio as fault:
        problem, audible_ms = fault.problem, 0.0
    else:
        problem, audible_ms = sound.problem, 0 if sound.silent else sound.duration_ms
        if not sound.silent:
            found = find_utterances(sound.samples, listening, with_list)
            needed_ms = max(each.closes_ms for each in listening.windows)
            if audible_ms < needed_ms < math.inf:
                problem = (
                    f"cut off: the sound ends after {audible_ms:.0f} ms, and the last answer "
                    f"window at {needed_ms:.0f} ms"
                )
    for window, utterances in zip(listening.windows, found, strict=True):
        if math.isinf(window.closes_ms):
            window = replace(window, closes_ms=max(audible_ms, 1))
        yield _Prompt(part.wav.name, window, problem, audible_ms), utterances


def _row(
    prompt: _Prompt, choice: Candidate | None, naming: Naming | None, answers: Answers
) -> dict[str, object]:
    window = prompt.window
    row = {"file": prompt.file, "prompt": window.prompt, "problem": prompt.problem or None}
    if choice is None:
        unheard = prompt.audible_ms < window.closes_ms + _LATE_ANSWER_MS * prompt.cut_off
        status = "doubtful" if unheard else "empty"
        return row | {"status": status, "late": False, "onset_doubtful": False}
    cut, asks_a_word = choice.cut, window.holds != "running speech" and bool(answers.words)
    cells: dict[str, object] = {"status": "doubtful" if asks_a_word else "timed"}
    if naming:
        mid_vowel = len(cut.clip) - cut.core.stop < _CUT_SHORT_MS * PER_MS
        in_doubt = choice.contested or (prompt.ends_in(cut) and mid_vowel and prompt.cut_off)
        cells = {
            "answer": naming.answer,
            "said": naming.said or None,
            "confidence": round(naming.confidence, 3),
            "status": "accepted" if naming.sure(answers) and not in_doubt else "doubtful",
        }
    onset_ms, poor = cut.edges.onset(naming.said if naming else "")
    poor |= choice.led or cut.lead_dropped or bool(naming and naming.hesitant)
    return (
        row
        | cells
        | {
            "onset_ms": onset_ms,
            "offset_ms": min(cut.edges.offset_ms, round(prompt.audible_ms)),
            "late": onset_ms > window.closes_ms,
            "onset_doubtful": poor or onset_ms <= window.opens_ms,
        }
    )


def _drawn_out(table: pd.DataFrame) -> pd.Series:
    """Mark answers far longer than the same word usually is: an "uh" may run into them."""
    length_ms = table["offset_ms"] - table["onset_ms"]
    usual_ms = length_ms.groupby(table["answer"]).transform("median")
    scatter_ms = (length_ms - usual_ms).abs().median()  # wide where speakers are mixed
    return length_ms - usual_ms > (usual_ms / 4 + 150).clip(lower=6 * scatter_ms)
