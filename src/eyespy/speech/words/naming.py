"""The words of rapid naming and of recall: items from a list, with little or no pause between.

Whisper loops and skips when it writes such strings freely. So every run of syllables that could be
one word is heard as a single answer is, and the best chain of them is taken. The expected order
plays no part.
"""

from collections.abc import Iterable, Iterator, Sequence

from eyespy.speech.recognition.recogniser import Recogniser
from eyespy.speech.recognition.wording import WordList
from eyespy.speech.words.blocks import Block
from eyespy.speech.words.chain import choose_words
from eyespy.speech.words.comparing import bare, plain
from eyespy.speech.words.runs import Run, find_syllables, hear_runs
from eyespy.speech.words.word import Word
from eyespy.study.settings.speech import Answers

_LOUD = 0.5  # the weight from which a syllable that no word takes may have been one
_UNLISTED = 0.3  # under this confidence the word is also written freely
_CLEAR = 0.5  # from this probability that writing is taken


def hear_naming(
    blocks: Iterable[Block], recogniser: Recogniser, answers: Answers
) -> Iterator[Word]:
    """Yield the words in order. A word that is not on the list is written down, and doubtful."""
    items = list(answers.words.values())
    for block in blocks:
        if not (syllables := find_syllables(block)):
            continue
        chosen = choose_words(hear_runs(block, syllables, recogniser), syllables, answers.language)
        strange = [run for run, recognition, _ in chosen if recognition.confidence < _UNLISTED]
        unlisted = _unlisted(strange, recogniser, answers)
        for n, (run, recognition, log_odds) in enumerate(chosen):
            said = unlisted.get(run.first, run.hearing.among(items[recognition.answer]))
            onset_ms, poor = run.cut.edges.onset(said)
            sure = recognition.confidence >= answers.min_confidence and log_odds > 0
            gap = syllables[run.stop : chosen[n + 1][0].first if n + 1 < len(chosen) else None]
            yield Word(
                said,
                block.start_ms + onset_ms,
                block.start_ms + run.cut.edges.offset_ms,
                "accepted" if sure else "doubtful",
                poor,
                any(each.weight > _LOUD for each in gap),
            )


def _unlisted(runs: Sequence[Run], recogniser: Recogniser, answers: Answers) -> dict[int, str]:
    """Return what the model writes, where that is clear and not listed, by the run's start."""
    listed = WordList(answers)
    primer = ", ".join(said[0] for said in answers.words.values())
    written = recogniser.transcriber.write([run.cut.clip for run in runs], primer)
    return {
        run.first: bare(each.text)
        for run, each in zip(runs, written, strict=True)
        if each.probability >= _CLEAR and plain(each.text) and each.text not in listed
    }
