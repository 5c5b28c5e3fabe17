"""Cutting a long recording into blocks of a minute, and those into phrases of a few seconds."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from eyespy.speech.audio import Samples
from eyespy.speech.timing.edges import EdgeFinder
from eyespy.speech.timing.spectra import PER_MS
from eyespy.speech.timing.syllables import find_cores
from eyespy.speech.words.word import Word

Span = tuple[int, int]
"""A start and an end, in ms."""

_BLOCK_MS, _PHRASE_MS = (30_000, 75_000), (1500, 7000)  # the shortest and the longest
_ELSEWHERE = 0.001  # 30 dB under the speaker's louder syllables: another room
_MARGIN_MS = 350  # so a pause of twice this parts two phrases
_STEP_MS, _LULL_STEPS = 10, 21


class Block:
    """A stretch in which the room is measured once. Its own times count from ``start_ms``."""

    def __init__(self, samples: Samples, start_ms: int, reach_ms: tuple[float, float]) -> None:
        self.samples, self.start_ms = samples, start_ms
        cores = [
            core
            for core in find_cores(samples, ())
            if reach_ms[0] <= start_ms + core.peak_ms < reach_ms[1]
        ]
        least = _ELSEWHERE * np.quantile([core.power for core in cores if core.voiced] or [0], 0.8)
        self.cores = [core for core in cores if core.power >= least]
        self.voiced = [core for core in self.cores if core.voiced]

    @cached_property
    def edges(self) -> EdgeFinder:
        return EdgeFinder(self.samples, ())

    def clip(self, span: Span) -> Samples:
        return self.samples[span[0] * PER_MS : span[1] * PER_MS]

    def phrases(self) -> list[Span]:
        """Return the stretches with a voice, in order."""
        spans: list[Span] = []
        for core in self.voiced:
            start_ms = max(core.start_ms - _MARGIN_MS, 0)
            if spans and start_ms < spans[-1][1]:
                start_ms = spans.pop()[0]
            spans.append((start_ms, min(core.end_ms + _MARGIN_MS, len(self.samples) // PER_MS)))
        return [part for span in spans for part in _parts(self.samples, *span, *_PHRASE_MS)]

    def blank(self, span: Span, least_ms: int = 1) -> list[Word]:
        """Return the voice in a phrase as one unknown word; none if it lasts under ``least_ms``."""
        own = [core for core in self.voiced if span[0] <= core.peak_ms < span[1]]
        if sum(core.voiced_ms for core in own) < least_ms:
            return []
        edges = self.edges.around(own[0], own[-1], None, None)
        onset_ms, offset_ms = self.start_ms + edges.onset()[0], self.start_ms + edges.offset_ms
        return [Word("", onset_ms, offset_ms, "doubtful", onset_doubtful=True, gap_doubtful=True)]


def voiced_blocks(samples: Samples, reach_ms: tuple[float, float]) -> Iterator[Block]:
    """Yield the blocks of a 16 kHz recording that have a voice between two times."""
    for start_ms, end_ms in _parts(samples, 0, len(samples) // PER_MS, *_BLOCK_MS):
        if end_ms - start_ms > _STEP_MS * _LULL_STEPS:
            block = Block(samples[start_ms * PER_MS : end_ms * PER_MS], start_ms, reach_ms)
            if block.voiced:
                yield block


def _parts(
    samples: Samples, start_ms: int, end_ms: int, shortest_ms: int, longest_ms: int
) -> Iterator[Span]:
    """Cut a stretch at its deepest lulls. The treble is raised, so that an "s" is no lull."""
    while end_ms - start_ms > longest_ms:
        first_ms = start_ms + shortest_ms
        steps = (min(start_ms + longest_ms, end_ms - shortest_ms) - first_ms) // _STEP_MS
        near = samples[first_ms * PER_MS :][: steps * _STEP_MS * PER_MS + 1]
        level = np.log((near[1:] - 0.9 * near[:-1]).reshape(steps, -1).var(axis=1) + 1e-12)
        lull = np.convolve(level, np.hanning(_LULL_STEPS), "valid").argmin() + _LULL_STEPS // 2
        cut_ms = first_ms + int(lull) * _STEP_MS
        yield start_ms, cut_ms
        start_ms = cut_ms
    yield start_ms, end_ms
