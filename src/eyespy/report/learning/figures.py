"""Figures of a classification: its confusions, its growth with fixations, and its evidence."""

import math
import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL.Image import Image

from eyespy.gaze.maps import Kernel, Points, density
from eyespy.learning.evaluation import Evaluation
from eyespy.learning.saved import Description
from eyespy.report.style import COLOURS, new_figure, styled

_NAMED_CLASSES, _NUMBERED_CLASSES = 40, 15
_MAP_SIDE = 240


def _short(name: str, width: int = 24) -> str:
    return name if len(name) <= width else f"{name[: width // 2 - 1]}…{name[-width // 2 :]}"


def _title(about: Description, what: str) -> str:
    return textwrap.fill(f"{_short(about.label)} by {about.recipe.model}: {what}", 70)


@styled
def confusion_figure(confusion: pd.DataFrame, about: Description) -> Figure:
    """Draw the counts, shaded by their share of the true class."""
    figure = new_figure(6.4, 5.6, about.banner)
    axes, counts = figure.add_subplot(), confusion.to_numpy()
    percent = 100 * counts / counts.sum(axis=1, keepdims=True)
    image = axes.imshow(percent, cmap="Blues", vmin=0, vmax=100)
    figure.colorbar(image, shrink=0.7, label="% of the true class")
    names = [_short(name) for name in confusion.index]
    if len(names) <= _NAMED_CLASSES:
        slant: dict[str, Any] = {"rotation": 45, "ha": "right"} if max(map(len, names)) > 2 else {}
        axes.set_xticks(range(len(names)), names, **slant)
        axes.set_yticks(range(len(names)), names)
    if len(names) <= _NUMBERED_CLASSES:
        for row, column in np.argwhere(counts):
            colour = "white" if percent[row, column] > 55 else "black"
            axes.text(column, row, counts[row, column], ha="center", va="center", color=colour)
    axes.set(xlabel="Predicted", ylabel="True", title=_title(about, "held-out scanpaths"))
    return figure


@styled
def accuracy_figure(found: Evaluation, about: Description) -> Figure:
    """Draw accuracy against the number of fixations, and the permutation test beside it."""
    figure = new_figure(9 if found.chance else 5.5, 3.8, about.banner)
    panels = figure.subplots(1, 2 if found.chance else 1, squeeze=False)[0]
    axes, counts = panels[0], found.curve["n_fixations"]
    percent = 100 * found.curve[["accuracy", "low", "high"]]
    places = np.arange(len(counts))
    axes.fill_between(places, percent["low"], percent["high"], alpha=0.2, linewidth=0)
    axes.plot(places, percent["accuracy"], "o-", color=COLOURS[0], label="Model, with 95% interval")
    axes.axhline(100 * found.baseline_accuracy, color="0.3", ls="--", label="Baseline without gaze")
    axes.set_xticks(places, [*counts.iloc[:-1], f"all ({counts.iloc[-1]})"])
    axes.set(xlabel="Fixations used, at most", ylabel="Held-out accuracy (%)", ylim=(0, 102))
    axes.set_title(_title(about, "accuracy"))
    axes.legend()
    if chance := found.chance:
        axes = panels[1]
        axes.hist(
            100 * chance.shuffled, np.arange(-1, 103, 2), color="0.6", label="Shuffled labels"
        )
        axes.axvline(100 * chance.observed, color=COLOURS[1], label="True labels")
        axes.set(xlabel=f"Accuracy (%): {chance.protocol}", ylabel="Shuffles", xlim=(-1, 101))
        axes.set_title(f"Chance {chance.level:.1%}, p = {chance.p:.3g}")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()
    return figure


@styled
def evidence_figure(
    evidence: pd.DataFrame, about: Description, backdrops: Mapping[str, Image]
) -> Figure:
    """Draw each class's smoothed evidence, over its picture if it has one."""
    width, height = about.recipe.screen_px
    scale = _MAP_SIDE / max(width, height)
    small = math.ceil(width * scale), math.ceil(height * scale)
    kernel = Kernel(small, math.sqrt(small[0] * small[1]) / 36)
    maps = {}
    for name, rows in evidence.groupby("truth"):
        x, y = (
            (rows[["x_px", "y_px"]].to_numpy() * scale).astype(int).clip(0, np.subtract(small, 1)).T
        )
        weights = rows["evidence"].to_numpy(np.float32)
        maps[str(name)] = density(Points(x, y, weights, np.zeros_like(x)), kernel, "duration")
    columns = max(1, min(len(maps), 2 if len(maps) == 4 else 3 if len(maps) < 10 else 4))
    rows_down = max(1, math.ceil(len(maps) / columns))
    tall_in = rows_down * (8 / columns * min(height / width, 1.5) + 0.3) + 0.7
    figure = new_figure(9.2, tall_in, about.banner)
    shown = (
        f" ({len(maps)} of {len(about.classes)} classes)" if len(maps) < len(about.classes) else ""
    )
    figure.suptitle(_title(about, f"where held-out gaze told the class{shown}"))
    peaks = {name: float(np.abs(values).max()) + 1e-9 for name, values in maps.items()}
    for place, (name, values) in enumerate(maps.items(), 1):
        axes, extent = figure.add_subplot(rows_down, columns, place), (0, width, height, 0)
        alpha, peak = None, peaks[name]
        if name in backdrops:
            axes.imshow(backdrops[name].resize(small), extent=extent)
            alpha = np.minimum(0.85, 2 * np.abs(values) / peak)
        image = axes.imshow(values / peak, "PuOr_r", vmin=-1, vmax=1, extent=extent, alpha=alpha)
        axes.set(
            xticks=[], yticks=[], title=f"{_short(name)} (peak {peak / max(peaks.values()):.0%})"
        )
        axes.spines[:].set(visible=True, color="0.7")
    if maps:
        bar = figure.colorbar(image, ax=figure.axes, shrink=0.7, ticks=[-1, 0, 1])
        bar.set_ticklabels(["against", "0", "for"])
        bar.set_label("Evidence, scaled to each map's peak")
    return figure
