"""Deciding which of the sounds after a beep is the answer."""

import statistics
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from eyespy.speech.audio import Samples
from eyespy.speech.recognition.hearing import Hearing
from eyespy.speech.recognition.wording import has_several_syllables
from eyespy.speech.timing.utterances import Cut, Utterance

_PLAUSIBLE, _LIKELY, _CLEAR = 0.25, 0.5, 0.7  # confidence
_LONGEST_STRAY_MS = 700
_SHORTEST_UH_MS = 200
_LOUD_DB = 13  # a sound further under a word than this is somebody else's, or a breath


@dataclass(frozen=True)
class Candidate:
    """The sound taken as the answer. ``hearing`` is None where there is no recogniser."""

    cut: Cut
    hearing: Hearing | None
    contested: bool = False
    """Something else was said that may be the real answer, as in a self-correction."""
    noise_like: bool = False
    """It is an answer only if it resembles the session's other answers."""
    led: bool = False
    """Something loud was said before it, such as a false start, so its onset is in doubt."""
    whole: Cut | None = None
    """The utterance that it was cut from. All of that is written down: "hot dog" is no "dog"."""

    @property
    def clip(self) -> Samples:
        """The sound to write down."""
        return (self.whole or self.cut).beginning


def loudest_voice(utterances: Sequence[Utterance]) -> Candidate | None:
    """Choose without a recogniser."""
    voiced = [utterance.whole for utterance in utterances if utterance.whole.voiced]
    return Candidate(max(voiced, key=lambda cut: cut.strength), None) if voiced else None


def first_voice(utterances: Sequence[Utterance], strays: Set[Cut] | None) -> Candidate | None:
    """Choose where there is no list. ``strays`` are the hesitations and noises, if that is known.

    If it is not, a short first sound is in doubt when one or two follow, since it may be an "uh"
    or a sneeze. More than that is somebody talking.
    """
    cuts = [utterance.whole for utterance in utterances]
    if not cuts:
        return None
    if strays is None:
        return Candidate(
            cuts[0], None, led=cuts[0].core_ms < _LONGEST_STRAY_MS and 1 < len(cuts) < 4
        )
    words = [cut for cut in cuts if cut not in strays] or cuts
    first, *later = (cut for cut in words if all(_is_loud(cut, other) for other in words))
    led = any(_is_loud(cut, first) for cut in cuts[: cuts.index(first)])
    return Candidate(first, None, bool(later), led=led or first in strays)


def first_answer(
    utterances: Sequence[Utterance],
    heard: Mapping[Cut, Hearing],
    words: Sequence[str],
    strays: Set[Cut] | None = None,
) -> Candidate | None:
    """Return the first answer word, else the likeliest speech; None if there was no sound.

    Where the ``strays`` are known, every other loud sound is a word, listed or not.
    """
    picked = [_word_in(utterance, heard, words) for utterance in utterances]
    spoken = [(cut, doubt) for cut, doubt in picked if _is_speech(cut, heard[cut])]
    if not picked:
        return None
    if not spoken:
        cut = min((cut for cut, _ in picked), key=lambda cut: heard[cut].not_speech)
        return Candidate(cut, heard[cut], noise_like=True)
    voices = [cut for cut, _ in spoken]
    likeliest = heard[max(voices, key=lambda cut: _claim(cut, heard[cut]))]
    if strays is not None:
        spoken = [
            (cut, doubt)
            for cut, doubt in spoken
            if cut not in strays or heard[cut].confidence >= _LIKELY
        ] or spoken
        loudest = max((cut for cut, _ in spoken), key=lambda cut: cut.edges.headroom_db)
        spoken = [
            (cut, doubt)
            for cut, doubt in spoken
            if _is_loud(cut, loudest) or heard[cut].confidence >= _LIKELY
        ]
        likeliest = heard[spoken[0][0]]
    hearings = [heard[cut] for cut, _ in spoken]
    clear = next((hearing for hearing in hearings if hearing.confidence >= _CLEAR), likeliest)
    at = next(
        n
        for n, hearing in enumerate(hearings)
        if hearing is clear or (hearing.best == clear.best and hearing.confidence >= _LIKELY)
    )
    (cut, doubt), chosen = spoken[at], hearings[at]
    # One stray sound before the word is an "uh" or a cough. Any other word after it may undo it.
    doubt |= at > 1 or any(h.best != chosen.best and h.confidence > _PLAUSIBLE for h in hearings)
    doubt |= at > 0 and (strays is not None or _ends_a_phrase(chosen.word, words))
    later = [heard[other] for other, _ in spoken[at + 1 :] if other.strength > cut.strength / 10]
    doubt |= any(h.best != chosen.best or h.confidence < _PLAUSIBLE for h in later)
    led = any(_is_loud(other, cut) for other in voices[: voices.index(cut)])
    # That more follows a listed word means nothing where that word was not said.
    doubt |= chosen.goes_on and (strays is None or chosen.confidence > _PLAUSIBLE)
    whole = next(each.whole for each in utterances if cut in each.cuts)
    return Candidate(cut, chosen, doubt, led=led, whole=whole)


def speaking_level_db(choices: Sequence[Candidate]) -> tuple[float, float]:
    """Return how far a session's answers stand over the noise; an empty range if that varies.

    A voiced sound at just that level is worth a listener's time, whatever the recogniser says.
    """
    levels_db = [choice.cut.edges.headroom_db for choice in choices if not choice.noise_like]
    if len(levels_db) < 20:
        return 0, 0
    low, *_, high = statistics.quantiles(levels_db, n=20)
    return (low, high) if high - low < 15 else (0, 0)


def _word_in(
    utterance: Utterance, heard: Mapping[Cut, Hearing], words: Sequence[str]
) -> tuple[Cut, bool]:
    """Return the cut that holds the word without a leading "uh", and whether it is in doubt."""
    whole = heard[utterance.whole]
    for before, after in reversed(utterance.splits):
        lead, rest = heard[before], heard[after]
        if _ends_a_phrase(rest.word, words):
            break
        if _is_one_word(whole, before, rest):
            continue
        if min(lead.confidence, rest.confidence) >= _LIKELY and _is_speech(before, lead):
            differ, unclear = lead.best != rest.best, lead.confidence < _CLEAR <= rest.confidence
            return after if differ and unclear else before, differ
        two_words = lead.goes_on or (lead.confidence > _PLAUSIBLE and lead.best != rest.best)
        if rest.word == whole.word and rest.confidence > max(0.15, 0.6 * whole.confidence):
            return after, two_words
        if whole.confidence < _LIKELY and rest.confidence > max(_PLAUSIBLE, whole.confidence):
            # Unless the lead is mere noise, this may be the tail of a longer word: "eleven".
            return after, two_words or (_is_speech(before, lead) and whole.rival > 0.1)
    return utterance.whole, False


def _is_one_word(whole: Hearing, before: Cut, rest: Hearing) -> bool:
    """Tell whether a gap lies inside a long word, which the model knows even from "-perator"."""
    if not has_several_syllables(whole.word) or whole.scores.max() <= rest.scores.max():
        return False
    if rest.confidence >= _LIKELY and rest.best != whole.best:
        return False
    return before.core_ms < _SHORTEST_UH_MS or rest.scores.max() < 0.6 * whole.scores.max()


def _is_loud(cut: Cut, beside: Cut) -> bool:
    return cut.edges.headroom_db > beside.edges.headroom_db - _LOUD_DB


def _claim(cut: Cut, hearing: Hearing) -> float:
    """Weigh a sound that is no clear word. The louder it is, the likelier it is the speaker's."""
    amplitude = float(10 ** (cut.edges.headroom_db / 20))
    return amplitude * hearing.confidence / (hearing.not_speech + 0.05)


def _ends_a_phrase(word: str, words: Sequence[str]) -> bool:
    """Tell whether a sound before ``word`` may belong to the answer, as in "light blue"."""
    return any(phrase.endswith(f" {word}") for phrase in words)


def _is_speech(cut: Cut, hearing: Hearing) -> bool:
    if not cut.voiced:
        return hearing.not_speech < 0.15 or hearing.confidence >= _LIKELY
    return hearing.not_speech < 0.3 or hearing.confidence >= _PLAUSIBLE
