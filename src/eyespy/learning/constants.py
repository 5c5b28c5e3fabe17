"""The density classifier's constants that were fitted to data.

Their source is the OSIE fixations (Xu and others, 2014), cut to three and five a scanpath, in sets
of six images. ``scripts/fit_kernels.py`` fits them again. Saved classifiers do not store them, so a
change here changes what those predict.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    """Lengths are in units of the root of the screen's area."""

    # At one width's distance, a kernel has fallen to an eighth.
    place_width: float = 0.063
    surround_width: float = 0.12
    saccade_width: float = 0.16
    """Between saccades that have been shrunk to the root of their length."""
    onset_width: float = 3.25
    """In log(onset + onset_shift_ms), so that early fixations are told apart most finely."""
    onset_shift_ms: float = 240
    duration_width: float = 0.55
    """In log duration, for the term that judges the duration itself."""
    near_duration_width: float = 1.24
    """In log duration, for choosing the known fixations that a place is compared with."""

    # A floor is added to a kernel, so that a fixation which is unlike in that way still counts.
    onset_floor: float = 0.52
    arrival_floor: float = 0.56
    departure_floor: float = 1.25
    duration_floor: float = 1.13
    density_floor: float = 0.16
    """Added to each density before its log, which limits the harm of one stray fixation."""

    # Powers of a fixation's duration, relative to a typical one.
    aim_power: float = 0.4
    """Narrows the place kernel: a long fixation is better aimed."""
    say_power: float = 0.2
    """Weighs a fixation that is judged."""
    mass_power: float = 0.55
    """Weighs a known fixation."""

    # A judged fixation also weighs (length of the saccade into it + shift) ** -discount.
    amplitude_discount: float = 0.11
    amplitude_shift: float = 0.05
    first_amplitude: float = 0.22
    """Stands for that sum at a first fixation, which has no saccade."""


FITTED = Constants()
USUAL_WEIGHTS = {"place": 1.2, "surround": -0.74, "saccade": 0.16, "duration": 0.09}
"""Where the tuning of each term's weight starts; the other terms start from 0. Surround is
negative: it discounts a mere neighbourhood."""
