"""The start and end of a word, found by walking outwards from its loud core.

A weak "f" or "s" may lie at or under the noise. So the onset is not a threshold crossing but the
median of a posterior: a hidden Markov model weighs the evidence for each possible start, and the
word's first letter says how long before the vowel such words begin.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from eyespy.speech.audio import Samples
from eyespy.speech.timing.spectra import Floats, Partial, running_mean, spectrogram
from eyespy.speech.timing.syllables import Core

_WINDOW_MS, _STEP_MS = 10, 4
_REACH_MS = 340
_INSIDE_MS = 30  # walks begin this far inside the core
# Sound this far under the word's peak is not part of it. People pass over a faint murmur or smack
# sooner than over a hiss. benchmarks/fit_onsets.py chooses the murmur's two constants.
_HISS_DEPTH_DB, _HISS_HZ = 55, 3400
MURMUR_DEPTH_DB = 43
MURMUR_MS = 80  # an onset is doubtful if a murmur could move it by more

# The spectral shapes that the start of a word can take: each band alone, and broader ones.
# None reaches under 200 Hz, where a room rumbles more than a word begins.
_CORNERS_HZ = (300, 600, 1000, 1600, 2400, 3400, 4600, 6000, 7900)
_SHAPES_HZ = (
    *pairwise(_CORNERS_HZ),
    *(
        (200, 1000),
        (600, 2400),
        (1600, 4600),
        (3400, 7900),
        (4600, 7900),
        (1000, 7900),
        (200, 7900),
    ),
)
_SWITCH, _HIDE, _EMERGE = 0.1, 0.2, 0.01  # chances a frame: new shape, under the noise, back out

# By a word's first letters: how long before the point where the walk begins it tends to start,
# and the scales on which a shorter and a longer lead grow unlikely.
_LEADS_MS = {
    ("s", "z"): (220, 130, 100),
    ("f", "th", "ph"): (120, 150, 100),
    ("t", "p", "k", "c", "q"): (80, 100, 80),
    ("",): (60, np.inf, 75),
}
_POOR_HEADROOM_DB, _POOR_SPREAD_MS = 18, 140


@dataclass(frozen=True)
class Edges:
    """The evidence on one sound's start, and its end."""

    anchor_ms: int
    """A moment surely inside the sound."""
    log_likelihood: Floats
    """Of a start at the anchor, one step before it, and so on."""
    offset_ms: float
    headroom_db: float
    murmur_ms: float = 0
    """How much earlier the sound starts if its faintest low sounds count."""

    def onset(self, word: str = "") -> tuple[float, bool]:
        """Return the onset in ms if the sound is ``word``, and whether it is in doubt."""
        back_ms = _STEP_MS * np.arange(len(self.log_likelihood))
        lead_ms, shorter_ms, longer_ms = next(
            ms for letters, ms in _LEADS_MS.items() if word.lower().startswith(letters)
        )
        beyond_ms = back_ms - lead_ms
        log_prior = np.minimum(beyond_ms / shorter_ms, -beyond_ms / longer_ms)
        log_posterior = self.log_likelihood + log_prior
        mass = np.cumsum(np.exp(log_posterior - log_posterior.max()))
        low, median, high = back_ms[np.searchsorted(mass / mass[-1], [0.1, 0.5, 0.9])]
        may_be_breath = median > lead_ms + 1.5 * longer_ms
        poor = high - low > _POOR_SPREAD_MS or self.headroom_db < _POOR_HEADROOM_DB
        return float(self.anchor_ms - median), bool(
            poor or may_be_breath or self.murmur_ms > MURMUR_MS
        )


class EdgeFinder:
    """One recording's spectrogram, and how its background varies in each spectral shape."""

    def __init__(self, samples: Samples, partials: Sequence[Partial]) -> None:
        self._view = view = spectrogram(samples, partials, _WINDOW_MS, _STEP_MS)
        within = np.array([(low <= view.hz) & (view.hz < high) for low, high in _SHAPES_HZ], "f4")
        self._shapes = (within / within.sum(axis=1, keepdims=True)).T
        calm = np.sort(self._levels(view.power / view.noise)[view.quiet].T)
        median, high = (calm[:, int(share * calm.shape[1])] for share in (0.5, 0.9))
        self._spread = np.clip((high - median) / 1.28, 0.1, 1)
        self._usual = np.maximum(median, -0.6 * self._spread)  # digital silence lies far lower

    def _levels(self, ratio: Floats) -> Floats:
        levels: Floats = np.log(running_mean(ratio @ self._shapes, 3) + 1e-6)
        return levels

    def around(self, first: Core, last: Core, before: Core | None, after: Core | None) -> Edges:
        """Measure the sound from core ``first`` to ``last``, between two other sounds if any."""
        view = self._view
        peak = view.power[first.start_ms // _STEP_MS : last.end_ms // _STEP_MS + 1].sum(1).max()
        headroom_db = float(10 * np.log10(peak / len(view.hz)) - 10 * np.log10(view.noise).mean())
        anchor = min(first.start_ms + _INSIDE_MS, first.peak_ms) // _STEP_MS
        end = max(last.end_ms - _INSIDE_MS, last.peak_ms) // _STEP_MS
        earliest = max(anchor - _REACH_MS // _STEP_MS, self._valley(before, first) if before else 0)
        latest = min(end + _REACH_MS // _STEP_MS, after.start_ms // _STEP_MS if after else 10**9)
        lead = slice(earliest, anchor + 1)
        leads = [self._scores(lead, peak, db)[:0:-1] for db in (MURMUR_DEPTH_DB, _HISS_DEPTH_DB)]
        tail = self._scores(slice(end, max(end + 1, latest)), peak, _HISS_DEPTH_DB)
        offset_ms = float((end + _tail_frames(tail)) * _STEP_MS)
        edges, faintest = (
            Edges(anchor * _STEP_MS, log_likelihood, offset_ms, headroom_db)
            for log_likelihood in _start_log_likelihoods(np.stack(leads, axis=1), headroom_db)
        )
        return replace(edges, murmur_ms=edges.onset()[0] - faintest.onset()[0])

    def _valley(self, earlier: Core, later: Core) -> int:
        """Return the frame at which one sound has died down before the next."""
        first, last = earlier.end_ms // _STEP_MS, later.start_ms // _STEP_MS
        level = running_mean((self._view.power[first : last + 1] / self._view.noise).mean(1), 3)
        return first + int(np.argmax(level <= 1.5 * level.min()))

    def _scores(self, frames: slice, peak: float, low_depth_db: float) -> Floats:
        """Return by how many standard deviations each shape exceeds the background."""
        power, leak = self._view.power[frames], self._view.leak[frames]
        depth_db = np.where(self._view.hz < _HISS_HZ, low_depth_db, _HISS_DEPTH_DB).astype("f4")
        too_faint = 3 * 10 ** (-depth_db / 10) * peak / len(self._view.hz)
        floor = self._view.noise + too_faint
        # A bin that a tone fills is evidence for speech only if it is louder than the tone.
        ratio = np.where(
            leak > floor,
            np.maximum(1, power / (floor + 2 * leak)),
            (power + too_faint) / (floor + leak),
        )
        scores: Floats = (self._levels(ratio) - self._usual) / self._spread
        return scores


def _start_log_likelihoods(scores: Floats, headroom_db: float) -> Floats:
    """Run the forward algorithm back in time, over a state for each shape and a hidden one.

    ``scores`` are shaped (frames, views, shapes). Returns a row for each view.
    """
    # Speech shifts a score by about 2. Frames overlap and noise has clicks, so each counts little.
    evidence = np.exp(0.25 * np.minimum(2 * (scores - 1), 2))
    # The more the word stands out, the less likely is any part of it to stay unseen.
    unseen = np.exp(-0.1 * np.exp((min(headroom_db, 60) - 30) / 11))
    frames, views, shapes = scores.shape
    moves = np.full((shapes + 1, shapes + 1), _SWITCH / shapes)
    moves += (1 - _SWITCH - _HIDE) * np.eye(shapes + 1)
    moves[-1] = _EMERGE / shapes
    moves[:, -1] = unseen * np.append(np.full(shapes, _HIDE), 1 - _EMERGE)
    # Over so few frames, 64 bits hold the chances with no rescaling.
    chances = np.ones((frames + 1, views, shapes + 1))
    chances[0] = np.append(np.full(shapes, 1 / shapes), 0)
    chances[1:, :, :-1] = evidence
    for last, following in pairwise(chances):
        following *= last @ moves
    log_likelihoods: Floats = np.log(chances.sum(axis=2).T).astype(np.float32)
    return log_likelihoods


def _tail_frames(scores: Floats) -> int:
    """Return how long the word goes on, over a closure as in "six" if enough sound follows."""
    gain = np.clip(scores.max(axis=1) - 2.5, -0.6, 3)
    total = np.concatenate([[0], np.cumsum(gain)])
    lost = np.flatnonzero(np.maximum.accumulate(total) - total > 0.6 * 130 / _STEP_MS)
    return int(total[: lost[0] if len(lost) else None].argmax())
