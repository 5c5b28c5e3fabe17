"""A chart of each participant's trials, which shows who stands out."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from eyespy.report.style import COLOURS, new_figure, styled

_WIDTH_IN, _ROW_IN, _ALL_ROWS_IN, _HEAD_IN, _FOOT_IN = 8.2, 0.26, 9, 0.3, 0.55
_POINTS_PER_IN = 72


@styled
def people_figure(trials: pd.DataFrame, panels: Mapping[str, str], banner: str = "") -> Figure:
    """Draw a row for each participant, with a dot a trial and a bar at their median.

    ``panels`` gives the label of each column of ``trials`` to draw.
    """
    row, people = pd.factorize(trials["participant"], sort=True)
    row_in = min(_ROW_IN, _ALL_ROWS_IN / len(people))
    height_in = _HEAD_IN + _FOOT_IN + row_in * (len(people) + 1)
    figure = new_figure(_WIDTH_IN, height_in, banner, fit=False)
    left_in = min(0.3 + 0.08 * max(map(len, people)), 2.5)
    margins = {"left": left_in / _WIDTH_IN, "right": 0.97, "wspace": 0.15}
    margins |= {"bottom": _FOOT_IN / height_in, "top": 1 - _HEAD_IN / height_in}
    all_axes = figure.subplots(1, len(panels), squeeze=False, gridspec_kw=margins)[0]
    spread = row + np.random.default_rng(0).uniform(-0.25, 0.25, len(row))
    opacity = float(np.clip(8 * len(people) / len(row), 0.2, 0.7))
    for axes, (column, label) in zip(all_axes, panels.items(), strict=True):
        values = trials[column].astype(float)
        medians = values.groupby(row).median()
        axes.plot(values, spread, ".", color=COLOURS[0], alpha=opacity, markeredgewidth=0, ms=7)
        axes.vlines(medians, medians.index - 0.4, medians.index + 0.4, "black", zorder=3)
        axes.update_datalim([(0, 0)])
        axes.set(xlabel=label, ylim=(len(people), -1), yticks=[])
        axes.locator_params("x", nbins=5)
        axes.grid(axis="x", alpha=0.3)
    all_axes[0].set_yticks(range(len(people)), people, size=min(9, 0.9 * row_in * _POINTS_PER_IN))
    return figure
