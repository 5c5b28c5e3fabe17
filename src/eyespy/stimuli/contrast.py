"""The display's luminance curve, and each condition's Michelson contrast."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyespy.common.errors import InputError
from eyespy.common.schemas import Column, Schema
from eyespy.common.table_files import read_table
from eyespy.study.settings.rig import Luminance, Rig
from eyespy.study.settings.stimuli import Condition
from eyespy.study.settings.study import Settings

READINGS: Schema = {
    "grey": Column("number", required=True, aliases=("gray", "grey_level", "gray_level", "level")),
    "luminance": Column(
        "number", required=True, aliases=("cd_m2", "cd/m²", "luminance_cd_m2", "luminance cd/m²")
    ),
}
_GREYS = np.arange(256)
# A photometer's noise may put neighbouring readings out of order by this share of the brightest.
_NOISE = 0.02
_LARGEST_MISS = 0.02
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Curve:
    """The luminance of each of the 256 greys."""

    luminance: Floats
    assumed: bool
    measured_greys: tuple[float, float] = (0, 255)
    """Outside this range the curve is extrapolated."""

    def michelson(self, background_grey: int) -> Floats:
        """Return the contrast of each grey against the background, from 0 to 1."""
        background = self.luminance[background_grey]
        total = np.maximum(background + self.luminance, 1e-12)
        return np.asarray(np.abs(background - self.luminance) / total)


def display_curve(luminance: Luminance, root: Path) -> Curve:
    """Fit the readings in the rig of the study folder ``root``, or assume sRGB without any."""
    source, readings = root / "rig.toml", np.array(luminance.readings).reshape(-1, 2)
    if luminance.file:
        if luminance.readings:
            raise InputError(f"{source}: [luminance] has both readings and a file. Keep one.")
        source = root / luminance.file
        table = read_table(source, READINGS)[list(READINGS)]
        valid = table["grey"].between(0, 255) & table["luminance"].between(0, 1e6)
        if not valid.all():
            raise InputError(
                f"{source}, line {valid.idxmin()}: a reading needs a grey from 0 to 255 and a "
                "luminance in cd/m2 that is not negative. Correct or remove the row."
            )
        readings = table.to_numpy()
    elif not luminance.readings:
        level = _GREYS / 255
        linear = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
        return Curve(linear, assumed=True)
    greys, which = np.unique(readings[:, 0], return_inverse=True)
    means = np.bincount(which, readings[:, 1]) / np.bincount(which)
    if len(greys) < 3 or greys[-1] <= 1 or means[-1] <= means[0]:
        raise InputError(
            f"{source}: a curve needs readings of at least three greys on the scale 0 to 255, "
            "the lightest brighter than the darkest. Measure more, or remove them all."
        )
    if (fallen := np.maximum.accumulate(means) - means > _NOISE * means.max()).any():
        raise InputError(
            f"{source}: grey {greys[fallen][0]:g} reads {means[fallen][0]:g} cd/m2, less than a "
            "darker grey does. Look for a typing slip, or measure both again."
        )
    return Curve(_fit(greys, means), assumed=False, measured_greys=(greys[0], greys[-1]))


def _fit(greys: Floats, means: Floats) -> Floats:
    """Fit black + gain * grey ** gamma, and then bend it to pass through every reading.

    Few real displays follow a power law, and at 5% contrast a misfit of 1% is a tenth of the
    effect. The power law gives the shape between and beyond the readings.
    """
    from scipy.optimize import isotonic_regression, minimize_scalar

    means = isotonic_regression(means).x
    weights = 1 / (means + 0.01 * means.max())

    def line(gamma: float) -> tuple[Floats, float]:
        basis = np.column_stack([np.ones_like(greys), (greys / 255) ** gamma]) * weights[:, None]
        terms = np.linalg.lstsq(basis, means * weights)[0]
        return terms, float(np.sum((basis @ terms - means * weights) ** 2))

    gamma = minimize_scalar(lambda gamma: line(gamma)[1], bounds=(0.5, 5), method="bounded").x
    drive, measured = (_GREYS / 255) ** gamma, (greys / 255) ** gamma
    beyond = line(gamma)[0][1] * (drive - drive.clip(measured[0], measured[-1]))
    return np.asarray(np.maximum(np.interp(drive, measured, means) + beyond, 0))


def describe_conditions(settings: Settings, rig: Rig, root: Path) -> pd.DataFrame:
    """Return each condition's ink grey and Michelson contrast.

    ``assumed`` is true where no photometer readings cover the two greys. Grey and contrast are
    missing for a condition that sets neither. ``root`` is the study folder.
    """
    curve, background = display_curve(rig.luminance, root), settings.stimuli.background_grey
    low, high = curve.measured_greys
    rows = []
    for condition in settings.conditions:
        grey = _ink_grey(condition, curve, background, root / "study.toml")
        michelson = np.nan if grey is None else curve.michelson(background)[grey]
        measured = all(low <= level <= high for level in (grey or 0, background))
        assumed = curve.assumed or not measured
        rows.append((condition.name, condition.smoothed, grey, background, michelson, assumed))
    names = ["condition", "smoothed", "ink_grey", "background_grey", "michelson", "assumed"]
    return pd.DataFrame(rows, columns=names).astype({"ink_grey": "Int64"})


def contrast_text(michelson: float, assumed: bool) -> str:
    return "" if np.isnan(michelson) else f"{michelson:.1%}{' assumed' if assumed else ''}"


def plain_ink_grey(background_grey: int) -> int:
    """Return the ink where no grey is set: black, or white on a dark background."""
    return 0 if background_grey >= 96 else 255


def _ink_grey(condition: Condition, curve: Curve, background: int, source: Path) -> int | None:
    """Return the stated grey, or the one towards plain ink whose contrast is nearest."""
    if condition.contrast is None:
        return condition.ink_grey
    plain = plain_ink_grey(background)
    greys = np.arange(plain, background, 1 if plain < background else -1)
    possible = curve.michelson(background)[greys]
    misses = np.abs(possible - condition.contrast)
    if misses.min() > min(condition.contrast, _LARGEST_MISS):
        raise InputError(
            f"{source}: {condition.name} asks for a contrast of {condition.contrast:g}, but on "
            f"grey {background} this display gives {possible[-1]:.4f} to {possible[0]:.4f}, and "
            f"the nearest is {possible[misses.argmin()]:.4f}. Choose another contrast or "
            "background_grey."
        )
    return int(greys[misses.argmin()])
