"""Cutting a trial's recording into the sounds that could be answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from eyespy.speech.audio import Samples
from eyespy.speech.listening import Listening, Window
from eyespy.speech.timing.edges import EdgeFinder, Edges
from eyespy.speech.timing.spectra import PER_MS, fit_tones, without_tones
from eyespy.speech.timing.syllables import Core, find_cores

_PAUSE_MS = 200  # a longer gap between cores is not inside a word
_FAINT = 0.02  # 17 dB under the sound next to it: an echo, or the lips
_ELSEWHERE = 0.001  # 30 dB under the loudest, which may be a cough: another room
_LOUD = 0.05  # within 13 dB of a word, a sound before it cannot be passed over in silence
_MARGIN_MS, _LONGEST_ANSWER_MS = 120, 4000
_MOST_UTTERANCES, _MOST_SPLITS = 8, 2


@dataclass(frozen=True, eq=False)
class Cut:
    """A stretch of sound for the recogniser."""

    clip: Samples
    core: slice
    """The samples of ``clip`` from the first core to the last."""
    edges: Edges
    voiced: bool
    strength: float
    """Peak power times voiced duration."""
    lead_dropped: bool = False
    """A loud sound ends just before it, and may be its first syllable."""

    @property
    def core_ms(self) -> float:
        return float(self.core.stop - self.core.start) / PER_MS

    @property
    def beginning(self) -> Samples:
        """As much of the clip as one answer can fill."""
        return self.clip[: _LONGEST_ANSWER_MS * PER_MS]


@dataclass(frozen=True)
class Utterance:
    """Cores with no pause between them: one word, or "uh" and a word, or several words."""

    whole: Cut
    splits: list[tuple[Cut, Cut]]
    """The sound before and after each gap between cores."""

    @property
    def cuts(self) -> list[Cut]:
        return [self.whole, *(cut for split in self.splits for cut in split)]


def find_utterances(
    samples: Samples, listening: Listening, with_list: bool = True
) -> list[list[Utterance]]:
    """Return, for each window, the utterances in a 16 kHz recording in time order.

    Running speech is one utterance, whatever its pauses. Only ``with_list`` of words can a
    whisper be told from a breath, or a word from the "uh" before it.
    """
    tones = fit_tones(samples, listening.tones)
    cores = find_cores(samples, tones)
    if not cores:
        return [[] for _ in listening.windows]
    finder, cleaned = EdgeFinder(samples, tones), without_tones(samples, tones)

    def cut(group: Sequence[Core], others: Sequence[Core]) -> Cut:
        before = next((c for c in reversed(others) if c.end_ms < group[0].start_ms), None)
        after = next((c for c in others if c.start_ms > group[-1].end_ms), None)
        edges = finder.around(group[0], group[-1], before, after)
        onset_ms, loud = edges.onset()[0], _LOUD * max(core.power for core in group)
        start_ms = max(onset_ms - _MARGIN_MS, before.end_ms + 20 if before else 0)
        end_ms = min(edges.offset_ms + _MARGIN_MS, after.start_ms - 20 if after else 10**9)
        start = int(min(start_ms, group[0].start_ms)) * PER_MS
        return Cut(
            cleaned[start : int(max(end_ms, group[-1].end_ms)) * PER_MS].copy(),
            slice(group[0].start_ms * PER_MS - start, group[-1].end_ms * PER_MS - start),
            edges,
            any(core.voiced for core in group),
            sum(core.power * core.voiced_ms for core in group),
            any(
                core.power > loud and core.peak_ms < onset_ms < core.end_ms + _PAUSE_MS
                for core in cores
            ),
        )

    def utterance(group: Sequence[Core], others: Sequence[Core]) -> Utterance:
        gaps = range(1, len(group))[:_MOST_SPLITS]
        splits = [(cut(group[:n], others), cut(group[n:], others)) for n in gaps]
        return Utterance(cut(group, others), splits)

    def utterances(window: Window) -> list[Utterance]:
        from_ms, until_ms = listening.reach_ms(window)
        mine = [core for core in cores if from_ms <= core.peak_ms < until_ms]
        if with_list and window.holds != "running speech":
            mine = _worth_hearing(mine)
            return [utterance(group, mine) for group in islice(_grouped(mine), _MOST_UTTERANCES)]
        if not (mine := _from_first_voice(mine)):
            return []
        groups = [mine] if window.holds == "running speech" else _grouped(mine)
        return [Utterance(cut(group, mine), []) for group in islice(groups, _MOST_UTTERANCES)]

    return [utterances(window) for window in listening.windows]


def _from_first_voice(cores: Sequence[Core]) -> list[Core]:
    """Keep the voiced cores from the first that is the speaker's, with no recogniser to ask."""
    voiced = [core for core in cores if core.voiced]
    loudest = max((core.power for core in voiced), default=0)
    voiced = [core for core in voiced if core.power >= _ELSEWHERE * loudest]
    while len(voiced) > 1 and voiced[0].power < _FAINT * voiced[1].power:
        del voiced[0]
    return voiced


def _worth_hearing(cores: Sequence[Core]) -> list[Core]:
    """Keep the voiced cores; and the strongest of all, which may be a whisper or a hoarse word."""
    voiced = [core for core in cores if core.voiced]
    loudest = max((core.power for core in voiced), default=0)
    kept: set[Core] = set()
    for group in _grouped(voiced):
        least = max(_ELSEWHERE * loudest, _FAINT * max(core.power for core in group))
        kept |= {core for core in group if core.power >= least}
    kept |= set(sorted(cores, key=lambda core: core.power * (core.end_ms - core.start_ms))[-1:])
    return sorted(kept, key=lambda core: core.start_ms)


def _grouped(cores: Sequence[Core]) -> Iterator[list[Core]]:
    group: list[Core] = []
    for core in cores:
        if group and core.start_ms - group[-1].end_ms > _PAUSE_MS:
            yield group
            group = []
        group.append(core)
    if group:
        yield group
