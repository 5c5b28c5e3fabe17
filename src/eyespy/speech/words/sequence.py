"""Every word that is said in one window of a recording."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from eyespy.speech.audio import UnusableAudio, read_audio
from eyespy.speech.listening import Listening, Window
from eyespy.speech.recognition.model_files import NoModel, find_model
from eyespy.speech.recognition.wording import WordList
from eyespy.speech.timing.spectra import RATE_HZ, fit_tones, without_tones
from eyespy.speech.timing.tones import sight_tones, with_tones
from eyespy.speech.words.blocks import Block, voiced_blocks
from eyespy.speech.words.comparing import bare, plain
from eyespy.speech.words.word import Word
from eyespy.study.settings.speech import DIGIT_WORDS, Answers

_MOST_ITEMS = 60  # a longer list only primes the model
_TIMES_NAMED = 3  # a text whose words come this often, on average, is a naming string
_CUT_SHORT_MS = 30


class Heard(NamedTuple):
    words: list[Word]
    problem: str = ""
    """What is wrong with the recording."""
    model_problem: str = ""


def hear_words(
    wav: Path, listening: Listening, window: Window, expected: Sequence[str], answers: Answers
) -> Heard:
    """Recognise and time the words of one of a recording's windows.

    A bad file raises nothing. Without a model, each stretch of speech is one doubtful blank.
    """
    span_ms, within = listening.span_ms, listening.within_span()
    try:
        sound = read_audio(wav, RATE_HZ, span_ms)
    except UnusableAudio as fault:
        return Heard([], fault.problem)
    if sound.silent:
        return Heard([], sound.problem)
    if not within.tones:
        (within,) = with_tones([(within, sight_tones(sound.samples))])
    samples = without_tones(sound.samples, fit_tones(sound.samples, within.tones))
    reach_ms = within.reach_ms(within.windows[listening.windows.index(window)])
    model_problem = ""
    try:
        words = list(_recognised(voiced_blocks(samples, reach_ms), expected, answers))
    except NoModel as fault:
        blocks, model_problem = voiced_blocks(samples, reach_ms), str(fault)
        words = [word for block in blocks for span in block.phrases() for word in block.blank(span)]
    if words and (sound.cut_off or words[-1].offset_ms > sound.duration_ms - _CUT_SHORT_MS):
        words[-1] = replace(words[-1], gap_doubtful=True)
    moved = [
        replace(word, onset_ms=word.onset_ms + span_ms[0], offset_ms=word.offset_ms + span_ms[0])
        for word in words
    ]
    return Heard(moved, sound.problem, model_problem)


def naming_list(expected: Sequence[str], answers: Answers) -> Answers | None:
    """Return the items of which the speech is a string, or None if it is prose."""
    wanted = {plain(way): bare(way) for word in expected for way in word.split("|")}
    listed = WordList(answers)
    if 0 < len(answers.words) <= _MOST_ITEMS and all(word in listed for word in wanted):
        return answers
    if not wanted:
        return None
    if answers.language == "en" and wanted.keys() <= DIGIT_WORDS.keys():
        return answers.model_copy(update={"words": DIGIT_WORDS})
    if len(wanted) <= min(_MOST_ITEMS, len(expected) / _TIMES_NAMED):
        return answers.model_copy(update={"words": {w: (w,) for w in sorted(wanted.values())}})
    return None


def _recognised(
    blocks: Iterator[Block], expected: Sequence[str], answers: Answers
) -> Iterator[Word]:
    folder = find_model(answers.model)
    # These bring in torch, which takes a second.
    from eyespy.speech.recognition import recogniser, transcriber
    from eyespy.speech.words.letters import TIMING_MODEL, TIMING_SHAPE
    from eyespy.speech.words.prose import hear_prose

    if items := naming_list(expected, answers):
        from eyespy.speech.words.naming import hear_naming

        return hear_naming(blocks, recogniser.load(folder, items.model_dump_json()), items)
    timer = model = transcriber.load(folder, answers.language)
    if model.network.decoder_shape != TIMING_SHAPE:
        timer = transcriber.load(find_model(TIMING_MODEL), answers.language)
    primer = "" if expected else ", ".join(said[0] for said in answers.words.values())
    return hear_prose(blocks, expected, primer, model, timer)
