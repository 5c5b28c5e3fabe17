"""Charts with a row or a line for each participant, which show who stands out."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eyespy.report.style import COLOURS, MARKERS, new_figure, styled

_WIDTH_IN, _ROW_IN, _ALL_ROWS_IN, _HEAD_IN, _FOOT_IN = 8.2, 0.26, 9, 0.3, 0.55
_POINTS_PER_IN = 72


@styled
def people_figure(trials: pd.DataFrame, panels: Mapping[str, str], banner: str = "") -> Figure:
    """Draw a row for each participant, with a dot a trial and a bar at their median.

    ``panels`` gives the label of each column of ``trials`` to draw.
    """
    row, people = pd.factorize(trials["participant"], sort=True)
    figure, all_axes = _rows_of(list(people), list(panels.values()), banner)
    spread = row + np.random.default_rng(0).uniform(-0.25, 0.25, len(row))
    opacity = float(np.clip(8 * len(people) / len(row), 0.2, 0.7))
    for axes, column in zip(all_axes, panels, strict=True):
        values = trials[column].astype(float)
        medians = values.groupby(row).median()
        axes.plot(values, spread, ".", color=COLOURS[0], alpha=opacity, markeredgewidth=0, ms=7)
        axes.vlines(medians, medians.index - 0.4, medians.index + 0.4, "black", zorder=3)
    return figure


@styled
def performance_figure(people: pd.DataFrame, panels: Mapping[str, str], banner: str = "") -> Figure:
    """Draw a row for each participant, with a dot for their value in each task."""
    row, names = pd.factorize(people["participant"], sort=True)
    figure, all_axes = _rows_of(list(names), list(panels.values()), banner)
    for axes, column in zip(all_axes, panels, strict=True):
        for index, task in enumerate(people["task"].unique()):
            own = (people["task"] == task).to_numpy()
            marker = MARKERS[index % len(MARKERS)]
            axes.plot(people.loc[own, column], row[own], marker, ms=4.5, label=task)
    if people["task"].nunique() > 1:
        figure.legend(handles=all_axes[0].lines, loc="upper left", ncols=6, borderaxespad=0.1)
    return figure


@styled
def levels_figure(cells: pd.DataFrame, panels: Mapping[str, str], banner: str = "") -> Figure:
    """Draw each person's value at each ``level`` as a line, and the people's mean over them."""
    figure = new_figure(_WIDTH_IN, 3.6, banner)
    all_axes = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (column, label) in zip(all_axes, panels.items(), strict=True):
        wide = cells.pivot(index="level", columns="participant", values=column).astype(float)
        places = np.arange(len(wide))
        axes.plot(places, wide, ".-", color="0.6", alpha=0.6, linewidth=0.7, markersize=4)
        axes.plot(places, wide.mean(axis=1), "o-", color=COLOURS[0], linewidth=2.2)
        axes.set_xticks(places, wide.index, rotation=90 if len(wide) > 4 else 0)
        axes.set(ylabel=label, xlim=(-0.4, len(wide) - 0.6))
        _from_zero(axes)
    return figure


def _from_zero(axes: Axes) -> None:
    """An axis that began at the smallest value would make a trifle fill it."""
    axes.update_datalim([(0, 0)])
    axes.autoscale_view()


def _rows_of(people: list[str], labels: list[str], banner: str) -> tuple[Figure, list[Axes]]:
    row_in = min(_ROW_IN, _ALL_ROWS_IN / len(people))
    height_in = _HEAD_IN + _FOOT_IN + row_in * (len(people) + 1)
    figure = new_figure(_WIDTH_IN, height_in, banner, fit=False)
    left_in = min(0.3 + 0.08 * max(map(len, people)), 2.5)
    margins = {"left": left_in / _WIDTH_IN, "right": 0.97, "wspace": 0.15}
    margins |= {"bottom": _FOOT_IN / height_in, "top": 1 - _HEAD_IN / height_in}
    all_axes = list(figure.subplots(1, len(labels), squeeze=False, gridspec_kw=margins)[0])
    for axes, label in zip(all_axes, labels, strict=True):
        _from_zero(axes)
        axes.set(xlabel=label, ylim=(len(people), -1), yticks=[])
        axes.locator_params("x", nbins=5)
        axes.grid(axis="x", alpha=0.3)
    all_axes[0].set_yticks(range(len(people)), people, size=min(9, 0.9 * row_in * _POINTS_PER_IN))
    return figure, all_axes
