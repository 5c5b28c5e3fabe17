"""Fit the density classifier's constants to the OSIE fixations, and print them beside ours.

    python scripts/fit_kernels.py osie_fixations.csv

The table has participant, stimulus, x_px, y_px and duration_ms, in time order. The images are dealt
into sets of six, and scanpaths are cut to three and to five fixations. The fit seeks the constants
under which each scanpath's own image is likeliest, judged by the other viewers alone. It uses every
other set, and the errors are those of the remaining sets. It takes a few minutes.
"""

import argparse
from collections.abc import Sequence
from dataclasses import asdict, astuple

import numpy as np
import pandas as pd
from scipy import optimize, special

from eyespy.learning import kernels
from eyespy.learning.constants import FITTED, USUAL_WEIGHTS, Constants
from eyespy.learning.density import log_densities, per_scanpath
from eyespy.learning.design import Design, plan
from eyespy.learning.scanpaths import Floats, members
from eyespy.learning.term_weights import fit_term_weights
from eyespy.learning.trials import gather

SCREEN_PX = (800, 600)
SET_SIZE = 6
CUTS = (3, 5)
WEIGHED = [kernels.TERMS.index(term) for term in USUAL_WEIGHTS]
# Round guesses, one for each kind of constant, so that the search does not begin at our answer.
START = Constants(
    **dict.fromkeys(("place_width", "surround_width", "saccade_width"), 0.1),
    **dict.fromkeys(("onset_width", "duration_width", "near_duration_width"), 1),
    **dict.fromkeys(("onset_floor", "arrival_floor", "departure_floor", "duration_floor"), 1),
    **dict.fromkeys(("aim_power", "say_power", "mass_power", "amplitude_discount"), 0.3),
    **dict.fromkeys(("density_floor", "amplitude_shift", "first_amplitude"), 0.1),
    onset_shift_ms=300,
)
# The data say little about some constants. A prior this wide, in logs, keeps those finite.
PRIOR_SD = 1.0


def image_sets(table: pd.DataFrame, first: int) -> list[Design]:
    """Return each whole set of images, with scanpaths of at most ``first`` fixations."""
    sets = table.groupby(pd.factorize(table["stimulus"], sort=True)[0] // SET_SIZE)
    whole = [rows for _, rows in sets if rows["stimulus"].nunique() == SET_SIZE]
    return [plan(gather(rows, "stimulus", first), "stimulus") for rows in whole]


def evidence(sets: Sequence[Design], constants: Constants) -> tuple[Floats, np.ndarray]:
    """Return the terms (scanpaths, images, terms), and which image is each scanpath's own."""
    terms = []
    for design in sets:
        marks = kernels.mark(design.paths, SCREEN_PX, constants)
        everyone = np.arange(len(marks.mass))
        sums = [
            kernels.kernel_sums(marks, everyone, marks, marks.rows(paths), apart=True)
            for paths in members(design.codes).values()
        ]
        logs = log_densities(np.array(sums), constants=constants)
        terms.append(per_scanpath(logs * marks.say, marks.lengths)[..., WEIGHED])
    codes = np.concatenate([design.codes for design in sets])
    return np.concatenate(terms), codes[:, None] == np.arange(SET_SIZE)


def best_weights(terms: Floats, truth: np.ndarray) -> Floats:
    no_preference = np.zeros((1, len(WEIGHED)))
    return fit_term_weights(terms, np.zeros(truth.shape), truth, no_preference, freedom=10)


def surprise(terms: Floats, truth: np.ndarray, weights: Floats) -> Floats:
    """Return minus the log probability of each scanpath's own image."""
    return -special.log_softmax(terms @ weights, axis=1)[truth]


def fit(sets: Sequence[Design], steps: int) -> tuple[Constants, Floats]:
    """Return the likeliest constants and weights. Constants are searched in logs."""
    start = np.array(astuple(START))

    def residuals(log_ratios: Floats) -> Floats:
        terms, truth = evidence(sets, Constants(*(start * np.exp(log_ratios)).tolist()))
        surprises = surprise(terms, truth, best_weights(terms, truth))
        # Half their sum of squares is minus the log posterior.
        return np.r_[np.sqrt(2 * surprises), log_ratios / PRIOR_SD]

    def slopes(log_ratios: Floats) -> Floats:
        # The kernels are single precision, which the default step would be lost in.
        return optimize.approx_fprime(log_ratios, residuals, 0.01)

    found = optimize.least_squares(
        residuals, np.zeros(len(start)), slopes, ftol=1e-3, max_nfev=steps
    )
    constants = Constants(*(start * np.exp(found.x)).tolist())
    return constants, best_weights(*evidence(sets, constants))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("fixations")
    parser.add_argument("--steps", type=int, default=15, help="the most steps of the search")
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.fixations)
    sets = {first: image_sets(table, first) for first in CUTS}
    training = [design for designs in sets.values() for design in designs[::2]]
    choices = {
        "start": (START, best_weights(*evidence(training, START))),
        "refitted": fit(training, arguments.steps),
        "shipped": (FITTED, np.array(list(USUAL_WEIGHTS.values()))),
    }
    columns = {}
    for name, (constants, weights) in choices.items():
        column = asdict(constants)
        column |= {f"weight of {term}": weights[at] for at, term in enumerate(USUAL_WEIGHTS)}
        for first, designs in sets.items():
            terms, truth = evidence(designs[1::2], constants)
            wrong = (terms @ weights).argmax(axis=1) != truth.argmax(axis=1)
            column[f"% error from {first}"] = 100 * wrong.mean()
            column[f"log loss from {first}"] = surprise(terms, truth, weights).mean()
        columns[name] = column
    print(pd.DataFrame(columns).round(3).to_string())


if __name__ == "__main__":
    main()
