"""Figures of the attention classifier: accuracy against glimpses, and glimpse paths."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import ScalarFormatter

from eyespy.learning.attention.comparison import Looks
from eyespy.learning.attention.glimpses import GLIMPSE, MOST_GLIMPSES, SIDE, Greys, Policy
from eyespy.report.style import COLOURS, new_figure, styled


@styled
def glimpse_figure(
    curves: pd.DataFrame, summary: pd.DataFrame, people: Mapping[str, float], banner: str = ""
) -> Figure:
    """Draw error on the test set, and accuracy on the irregular digits beside people's."""
    figure = new_figure(10, 4.2, banner)
    whole, hard = figure.subplots(1, 2, sharex=True)
    for row, colour, marker in zip(summary.to_dict("records"), COLOURS, "os^D", strict=False):
        curve = curves[curves["policy"] == row["policy"]]
        line = {"color": colour, "marker": marker, "markersize": 3.5}
        star = {"color": colour, "marker": "*", "markersize": 12, "mec": "black", "zorder": 3}
        whole.plot(curve["glimpses"], 100 - 100 * curve["accuracy"], label=row["policy"], **line)
        whole.plot(row["mean_glimpses"], 100 - 100 * row["accuracy"], **star)
        hard.plot(curve["glimpses"], 100 * curve["irregular_accuracy"], **line)
        hard.plot(row["irregular_mean_glimpses"], 100 * row["irregular_accuracy"], **star)
    whole.plot([], "*", color="white", mec="black", markersize=12, label="stopping when confident")
    for (viewing, rate), dashes in zip(people.items(), ("-", "--", ":"), strict=True):
        hard.axhline(100 * rate, color="0.3", ls=dashes, lw=1, label=f"people, {viewing}")
    whole.set(yscale="log", ylabel="Error (%)", title="MNIST test set")
    whole.set_yticks([0.5, 1, 2, 5, 10, 20, 50])
    whole.yaxis.set_major_formatter(ScalarFormatter())
    hard.set(ylim=(0, 100), ylabel="Accuracy (%)", title="The 54 irregular digits")
    for axes, corner in ((whole, "upper right"), (hard, "lower right")):
        axes.set(xlabel="Glimpses", xticks=range(1, MOST_GLIMPSES + 1))
        axes.legend(loc=corner)
    return figure


@styled
def paths_figure(
    looks: Mapping[Policy, Looks],
    images: Greys,
    labels: Greys,
    digits: Sequence[int],
    confidence: float,
    banner: str = "",
) -> Figure:
    """Draw each policy's glimpses on some test digits. Ink that no glimpse showed is pale."""
    figure = new_figure(1.25 * len(digits) + 0.4, 1.42 * len(looks) + 0.8, banner)
    grid = figure.subplots(len(looks), len(digits), subplot_kw={"xticks": [], "yticks": []})
    figure.suptitle("Glimpses until confident; the dot is the first, and a wrong answer is bold")
    for panels, (policy, look), colour in zip(grid, looks.items(), COLOURS, strict=False):
        answers, counts = look.stop(confidence)
        panels[0].set_ylabel(policy)
        for axes, digit in zip(panels, digits, strict=True):
            corners, shade = look.corners[digit, : counts[digit]], np.full((SIDE, SIDE), 0.2)
            for top, left in corners:
                shade[top : top + GLIMPSE, left : left + GLIMPSE] = 1
                axes.add_patch(
                    Rectangle((left, top), GLIMPSE, GLIMPSE, fill=False, ec=colour, lw=0.4)
                )
            axes.imshow(images[digit] * shade, "Greys", vmin=0, vmax=255, extent=(0, SIDE, SIDE, 0))
            y, x = corners.T + GLIMPSE / 2
            axes.plot(x, y, "o-", color=colour, lw=1.2, markevery=[0], markersize=5, mec="white")
            weight = "normal" if answers[digit] == labels[digit] else "bold"
            axes.set_xlabel(f"says {answers[digit]} after {counts[digit]}", weight=weight)
            axes.spines[:].set(visible=True, color="0.7")
    for axes, digit in zip(grid[0], digits, strict=True):
        axes.set_title(f"test-{digit + 1}: {labels[digit]}", size=9)
    return figure
