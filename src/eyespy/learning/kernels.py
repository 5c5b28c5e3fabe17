"""How much a fixation resembles those of other scanpaths, in place, time, duration and saccades.

Every kernel is ``(1 + (distance / width)**2)**-3``: a bell with tails that forgive a stray
fixation. Places and saccades are measured in units of the root of the screen's area. The
fitted constants are in ``constants.py``; those here were chosen, for the reasons beside them.
"""

from dataclasses import dataclass

import numpy as np

from eyespy.common.runs import spans
from eyespy.learning.constants import FITTED, Constants
from eyespy.learning.scanpaths import Floats, Ints, Scanpaths, ScreenPx, members

TERMS = ("fine", "place", "broad", "surround", "saccade", "duration", "count")
# After the terms come two normalisers: likeness in all but place, and the plain sum of weights.
LIKENESS, TOTAL = len(TERMS), len(TERMS) + 1
PLACE_SCALES = (0.5, 1, 2)  # the widths of fine, place and broad, in place widths
_LONGEST = 100  # a longer scanpath is thinned evenly, which bounds the work on it
_TYPICAL_MS, _SACCADE_MS = 200.0, 30.0  # round figures for a fixation and a saccade
_DURATION_RANGE_MS = (1, 1e6)  # keeps the log finite
_MOST_LOG_DURATION = 1.5  # weights stop changing at 4.5 times the typical duration, either way
_LEAST_AMPLITUDE = 1e-3  # about a pixel; a saccade of no length must not divide by zero
_COUNT_WIDTH = 0.4  # in log fixations; scanpaths that are cut to one length cannot fit it
_SIGNS = np.array([1, 1, -2, -2, 1], np.float32)
_BLOCK = 48_000  # pairs at once, so that the temporaries stay in the cache


@dataclass(frozen=True)
class Marks:
    """The fixations of some scanpaths, ready to be compared.

    ``factors`` (marks, 5, fixations) lets one matrix product give 1 + (distance / width)**2.
    ``say`` weighs a fixation that is judged, for each term; ``mass`` one that is compared with.
    """

    factors: Floats
    say: Floats
    mass: Floats
    groups: Ints
    starts: Ints
    lengths: Ints
    constants: Constants

    def rows(self, paths: Ints) -> Ints:
        """Return the fixations of these scanpaths."""
        return spans(self.starts[paths], self.lengths[paths])


def sizes(paths: Scanpaths) -> Ints:
    """Return how many of each scanpath's fixations are used."""
    return np.minimum(paths.lengths, _LONGEST)


def mark(paths: Scanpaths, screen_px: ScreenPx, constants: Constants = FITTED) -> Marks:
    """Describe each fixation. Unknown durations count as typical; unknown starts are added up."""
    owner, order, lengths = paths.owner, paths.order, paths.lengths[paths.owner]
    screen, here, first = np.array(screen_px), np.arange(len(owner)), paths.starts[owner]
    place = (np.clip(paths.points[:, :2], 0, screen) - screen / 2) / np.sqrt(screen.prod())
    duration_ms = np.nan_to_num(paths.points[:, 2], nan=_TYPICAL_MS).clip(*_DURATION_RANGE_MS)
    summed_ms = np.cumsum(duration_ms + _SACCADE_MS) - duration_ms
    onset_ms = paths.points[:, 3] - paths.points[first, 3]
    onset_ms = np.where(onset_ms >= 0, onset_ms, summed_ms - summed_ms[first])
    previous = np.where(order > 0, here - 1, here)
    following = np.where(order < lengths - 1, here + 1, here)
    jump = place - place[previous]
    amplitude = np.hypot(*jump.T)
    saccade = jump / np.sqrt(amplitude + _LEAST_AMPLITUDE)[:, None] / constants.saccade_width
    duration = np.log(duration_ms / _TYPICAL_MS)
    long = duration.clip(-_MOST_LOG_DURATION, _MOST_LOG_DURATION)
    kept = order * _LONGEST % lengths < _LONGEST
    flat = np.zeros(len(owner))
    values = np.array(
        [
            place.T / constants.place_width,
            place.T / constants.surround_width,
            saccade.T,
            saccade[following].T,
            [np.log(onset_ms + constants.onset_shift_ms) / constants.onset_width, flat],
            [duration / constants.near_duration_width, flat],
            [duration / constants.duration_width, flat],
            [np.log(lengths) / _COUNT_WIDTH, flat],
        ],
        np.float32,
    ).compress(kept, axis=2)
    # 1 + |a - b|**2 is (|a|**2, 1, a, 1) times (1, |b|**2, -2 b, 1).
    factors = np.ones((len(values), 5, values.shape[2]), np.float32)
    factors[:, 0], factors[:, 2:4] = np.einsum("mdf,mdf->mf", values, values), values
    factors[0, :4] *= np.exp(constants.aim_power * long[kept])
    reach = np.where(order > 0, amplitude + constants.amplitude_shift, constants.first_amplitude)
    weight = np.exp(constants.say_power * long) * reach**-constants.amplitude_discount
    counts = sizes(paths)
    unlike_the_rest = {"saccade": np.where(order > 0, weight, 0), "count": 1 / counts[owner]}
    say = np.array([unlike_the_rest.get(term, weight) for term in TERMS])
    return Marks(
        factors,
        say[:, kept].astype(np.float32),
        np.exp(constants.mass_power * long[kept]).astype(np.float32),
        paths.groups[owner[kept]],
        np.cumsum(counts) - counts,
        counts,
        constants,
    )


def kernel_sums(judged: Marks, rows: Ints, known: Marks, others: Ints, apart: bool) -> Floats:
    """Sum each kernel over the known fixations ``others``; the shape is (kernels, rows).

    ``apart`` leaves out the pairs that come from one group.
    """
    constants = known.constants
    sums = np.empty((TOTAL + 1, len(rows)), np.float32)
    left = known.factors.take(others, axis=2)[:, [1, 0, 2, 3, 4]].swapaxes(1, 2) * _SIGNS
    mass, groups = known.mass[others], known.groups[others, None]
    sharp_mass = left[0, :, 0] * mass
    step = max(1, _BLOCK // max(1, len(others)))
    for start in range(0, len(rows), step):
        block, found = rows[start : start + step], sums[:, start : start + step]
        right = judged.factors.take(block, axis=2)
        bells = np.empty((2 + len(left), len(others), len(block)), np.float32)
        np.matmul(left, right, out=bells[2:])
        # From 1 + d**2 to 1 + (d / scale)**2, for each of PLACE_SCALES.
        bells[:3] = 4 * bells[2] - 3, bells[2], bells[2] / 4 + 0.75
        for bell in bells:
            bell *= bell * bell
        np.reciprocal(bells, out=bells)
        surround, arrival, departure, time, near, duration, count = bells[3:]
        counted = ((judged.groups[block] != groups) | (not apart)).astype(np.float32)
        timely = (time + constants.onset_floor) * counted
        alike = timely * (arrival + constants.arrival_floor)
        alike *= departure + constants.departure_floor
        alike *= near + constants.duration_floor
        bells[:3] *= alike
        found[:3] = sharp_mass @ bells[:3] * right[0, 1]
        rest = surround * counted, arrival * timely, duration * timely, count * counted
        found[3:] = [mass @ pairs for pairs in (*rest, alike, counted)]
    return sums


def sums_by_scanpath(marks: Marks, contexts: Ints) -> Floats:
    """Return every fixation's sums over each scanpath of its context and of another group.

    The shape is (scanpaths, kernels, fixations). These sums know no label, so one table serves
    every fold and every shuffle of a small data set.
    """
    table = np.zeros((len(contexts), TOTAL + 1, len(marks.mass)), np.float32)
    for together in members(contexts).values():
        rows = marks.rows(together)
        for path in together:
            table[path][:, rows] = kernel_sums(marks, rows, marks, marks.rows(path[None]), True)
    return table
