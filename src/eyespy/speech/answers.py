"""The spoken answers in one session's recordings."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from eyespy.common.schemas import FLAG, INTEGER, NUMBER, TEXT, Schema, conform
from eyespy.speech.audio import Sound, UnusableAudio, read_audio
from eyespy.speech.choice import (
    Candidate,
    first_answer,
    first_voice,
    loudest_voice,
    speaking_level_db,
)
from eyespy.speech.listening import Listening, Window
from eyespy.speech.recognition.model_files import NoModel, find_model
from eyespy.speech.recognition.settling import Recognition, settle
from eyespy.speech.timing.spectra import PER_MS, RATE_HZ
from eyespy.speech.timing.tones import Sighting, sight_tones, with_tones
from eyespy.speech.timing.utterances import Utterance, find_utterances
from eyespy.study.settings.speech import Answers
from eyespy.study.settings.tasks import Verbal

if TYPE_CHECKING:
    from eyespy.speech.recognition.recogniser import Recogniser

MODEL_PROBLEM = "model_problem"
"""The key in a table's ``attrs`` that says why no word could be recognised; else empty."""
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

    Speech in a window that holds no listed word has the status ``timed``, and no answer.
    """
    listed = {window.listed for _, listening in recordings for window in listening.windows}
    only_timed = listed == {False}
    recogniser, model_problem = (None, "") if only_timed else _recogniser(answers)
    prompts: list[_Prompt] = []
    choices: list[Candidate | None] = []
    waiting: list[tuple[_Prompt, list[Utterance]]] = []
    parts = [_Part(wav, each.span_ms, each.within_span()) for wav, each in recordings]
    for part in _with_tones(parts):
        for prompt, utterances in _listen(part):
            prompts.append(prompt)
            waiting.append((prompt, utterances))
        if len(waiting) >= _PROMPTS_AT_ONCE:
            choices += _choose(waiting, recogniser, answers)
            waiting = []
        file_done()
    choices += _choose(waiting, recogniser, answers)
    if recogniser:
        _hear_again(choices, recogniser, answers.min_confidence)
    table = conform(pd.DataFrame(list(_rows(prompts, choices, answers))), COLUMNS)
    for edge in ("onset_ms", "offset_ms"):
        table[edge] += [part.span_ms[0] for part in parts for _ in part.listening.windows]
    table["onset_doubtful"] |= _drawn_out(table)
    table.attrs[MODEL_PROBLEM] = model_problem
    return table


def _recogniser(answers: Answers) -> tuple["Recogniser | None", str]:
    try:
        folder = find_model(answers.model)
        from eyespy.speech.recognition import recogniser  # brings in torch, which takes a second

        return recogniser.load(folder, answers.model_dump_json()), ""
    except NoModel as fault:
        return None, str(fault)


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


def _listen(part: _Part) -> Iterator[tuple[_Prompt, list[Utterance]]]:
    listening = part.listening
    found: list[list[Utterance]] = [[] for _ in listening.windows]
    try:
        sound = part.read()
    except UnusableAudio as fault:
        problem, audible_ms = fault.problem, 0.0
    else:
        problem, audible_ms = sound.problem, 0 if sound.silent else sound.duration_ms
        if not sound.silent:
            found = find_utterances(sound.samples, listening)
            if audible_ms < (needed_ms := max(each.closes_ms for each in listening.windows)):
                problem = (
                    f"cut off: the sound ends after {audible_ms:.0f} ms, and the last answer "
                    f"window at {needed_ms:.0f} ms"
                )
    for window, utterances in zip(listening.windows, found, strict=True):
        yield _Prompt(part.wav.name, window, problem, audible_ms), utterances


def _choose(
    prompts: Sequence[tuple[_Prompt, list[Utterance]]],
    recogniser: "Recogniser | None",
    answers: Answers,
) -> list[Candidate | None]:
    listed = [each for prompt, utterances in prompts if prompt.window.listed for each in utterances]
    cuts = [cut for each in listed for cut in each.cuts]
    heard = dict(zip(cuts, recogniser.hear(cuts), strict=True)) if recogniser else {}
    words = [word for said in answers.words.values() for word in said]

    def choose(prompt: _Prompt, utterances: list[Utterance]) -> Candidate | None:
        if not prompt.window.listed:
            return first_voice(utterances)
        return first_answer(utterances, heard, words) if recogniser else loudest_voice(utterances)

    return [choose(*each) for each in prompts]


def _recognitions(choices: Sequence[Candidate | None]) -> dict[int, Recognition]:
    """Return the recognition of each choice that the recogniser heard, by its position."""
    heard = {n: (c.hearing, c.noise_like) for n, c in enumerate(choices) if c and c.hearing}
    recognitions = settle(
        [each for each, _ in heard.values()], [flag for _, flag in heard.values()]
    )
    return dict(zip(heard, recognitions, strict=True))


def _hear_again(choices: list[Candidate | None], recogniser: "Recogniser", enough: float) -> None:
    """Give the few words that the session leaves unsure a second hearing."""
    unsure = [
        (n, choice, choice.hearing)
        for n, recognition in _recognitions(choices).items()
        if recognition.confidence < enough and (choice := choices[n]) and choice.hearing
        if not choice.contested and (recognition.familiar or not choice.noise_like)
    ]
    again = recogniser.hear([choice.cut for _, choice, _ in unsure], again=True)
    for (n, choice, first), second in zip(unsure, again, strict=True):
        choices[n] = replace(choice, hearing=first.averaged(second))


def _rows(
    prompts: Sequence[_Prompt], choices: Sequence[Candidate | None], answers: Answers
) -> Iterator[dict[str, object]]:
    recognitions = _recognitions(choices)
    low_db, high_db = speaking_level_db([choice for choice in choices if choice])
    for n, (prompt, choice) in enumerate(zip(prompts, choices, strict=True)):
        recognition = recognitions.get(n)
        row = {
            "file": prompt.file,
            "prompt": prompt.window.prompt,
            "problem": prompt.problem or None,
        }
        if choice and choice.noise_like and recognition and not recognition.familiar:
            at_speaking_level = (
                choice.cut.voiced and low_db < choice.cut.edges.headroom_db < high_db
            )
            choice = choice if at_speaking_level else None
        if choice is None:
            unheard = prompt.audible_ms < prompt.window.closes_ms + _LATE_ANSWER_MS * prompt.cut_off
            status = "doubtful" if unheard else "empty"
            yield row | {"status": status, "late": False, "onset_doubtful": False}
        else:
            yield row | _answer(prompt, choice, recognition, answers)


def _answer(
    prompt: _Prompt, choice: Candidate, recognition: Recognition | None, answers: Answers
) -> dict[str, object]:
    word = ""
    cells: dict[str, object] = {"status": "doubtful" if prompt.window.listed else "timed"}
    if choice.hearing and recognition:
        cut_short = choice.cut.edges.offset_ms > prompt.audible_ms - _CUT_SHORT_MS
        if cut_short:  # half of one word can be much like the whole of another
            recognition = Recognition(choice.hearing.best, choice.hearing.confidence)
        answer, said = list(answers.words.items())[recognition.answer]
        word = choice.hearing.word if choice.hearing.word in said else said[0]
        cells |= {"answer": answer, "confidence": round(recognition.confidence, 3)}
        mid_vowel = len(choice.cut.clip) - choice.cut.core.stop < _CUT_SHORT_MS * PER_MS
        in_doubt = choice.contested or (cut_short and mid_vowel and prompt.cut_off)
        if recognition.confidence >= answers.min_confidence and not in_doubt:
            cells["status"] = "accepted"
    onset_ms, poor = choice.cut.edges.onset(word)
    poor |= choice.contested and not prompt.window.listed
    return cells | {
        "onset_ms": onset_ms,
        "offset_ms": min(choice.cut.edges.offset_ms, round(prompt.audible_ms)),
        "late": onset_ms > prompt.window.closes_ms,
        "onset_doubtful": poor or onset_ms <= prompt.window.opens_ms,
    }


def _drawn_out(table: pd.DataFrame) -> pd.Series:
    """Mark answers far longer than the same word usually is: an "uh" may run into them."""
    length_ms = table["offset_ms"] - table["onset_ms"]
    usual_ms = length_ms.groupby(table["answer"]).transform("median")
    return length_ms > 1.25 * usual_ms + 150
