"""The scanpath paper's figures: accuracy for each pair of classes, and a scanpath on its curve."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from eyespy.learning.features import HilbertFeatures
from eyespy.learning.hilbert import hilbert_distance
from eyespy.learning.saved import Description
from eyespy.learning.scanpaths import Floats
from eyespy.report.style import COLOURS, new_figure, styled

_NUMBERED_CLASSES = 15
_FINEST_ORDER = 6


@styled
def pairs_figure(pairs: pd.DataFrame, about: Description) -> Figure:
    """Draw how often each two classes were told apart. Chance is 50%."""
    names = list(dict.fromkeys([*pairs["a"], *pairs["b"]]))
    rows = pairs.assign(percent=100 * pairs["correct"] / pairs["total"])
    table = rows.pivot(index="b", columns="a", values="percent")
    percent = table.reindex(index=names[1:], columns=names[:-1]).to_numpy(float)
    figure = new_figure(6.4, 5.2, about.banner)
    axes = figure.add_subplot(title=f"{about.label}: accuracy for each pair")
    figure.colorbar(axes.imshow(percent, cmap="Blues", vmin=50, vmax=100), label="Correct (%)")
    if len(names) <= _NUMBERED_CLASSES:
        axes.set_xticks(range(len(names) - 1), names[:-1], rotation=45, ha="right")
        axes.set_yticks(range(len(names) - 1), names[1:])
        for row, column in np.argwhere(np.isfinite(percent)):
            value = percent[row, column]
            colour = "white" if value > 78 else "black"
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", color=colour)
    return figure


@styled
def curve_figure(places_px: Floats, about: Description) -> Figure:
    """Draw one scanpath over the Hilbert curve, and beneath it the bins that it fixates."""
    screen_px, bins = about.recipe.screen_px, about.recipe.bins[0]
    order = min(max(math.ceil(math.log(bins, 4)), 1), _FINEST_ORDER)
    cells = np.indices((2**order, 2**order)).reshape(2, -1)
    along = cells[:, np.argsort(hilbert_distance(cells[0], cells[1], order))]
    curve_px = (along.T + 0.5) / 2**order * screen_px
    figure = new_figure(6.4, 6, about.banner)
    screen, vector = figure.subplots(2, height_ratios=(8, 1))
    screen.plot(*curve_px.T, color="0.75", linewidth=0.8)
    screen.plot(*places_px.T, "o-", color=COLOURS[1], linewidth=1, markersize=5)
    screen.annotate("bin 0", curve_px[0], va="bottom")
    screen.set(xlim=(0, screen_px[0]), ylim=(screen_px[1], 0), aspect=1, xlabel="x (px)")
    screen.set(title="One scanpath on the Hilbert curve", ylabel="y (px)")
    fixated = np.flatnonzero(HilbertFeatures(screen_px, bins).transform([places_px])[0])
    vector.vlines(fixated, 0, 1, COLOURS[1])
    vector.set(xlim=(-0.5, bins - 0.5), yticks=[], xlabel="Fixated bins along the curve")
    return figure
