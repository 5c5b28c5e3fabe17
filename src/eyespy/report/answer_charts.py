"""Charts of accuracy and response time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eyespy.answers.rates import ordinal
from eyespy.report.style import COLOURS, MARKERS, new_figure, styled

_PERCENT = ("percent", "low", "high")


def _panels(n_panels: int, rows: Sequence[str], banner: str) -> tuple[Figure, list[Axes]]:
    """Return panels that share labelled rows. Margins are set by hand, which halves the time."""
    width_in, height_in = 9, 1.45 + 0.34 * len(rows)
    figure = new_figure(width_in, height_in, banner, fit=False)
    left_in = min(0.35 + 0.08 * max(map(len, rows)), 3)
    margins = {"left": left_in / width_in, "right": 0.98, "wspace": 0.12}
    margins |= {"bottom": 0.85 / height_in, "top": 1 - 0.5 / height_in}
    panels = list(figure.subplots(1, n_panels, squeeze=False, gridspec_kw=margins)[0])
    for axes in panels:
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_yticks(*((range(len(rows)), rows) if axes is panels[0] else ([],)))
        axes.hlines(
            np.arange(len(rows) - 1) + 0.5, 0, 1, "0.92", transform=axes.get_yaxis_transform()
        )
        axes.locator_params("x", nbins=5)
    return figure, panels


def _dots(
    axes: Axes,
    table: pd.DataFrame,
    y: pd.Series,
    series: str,
    kinds: Sequence[str],
    values: Sequence[str],
) -> None:
    """Draw the value and interval that ``values`` name, in one colour for each kind."""
    for index, kind in enumerate(kinds):
        own = table[series] == kind
        middle, low, high = table.loc[own, list(values)].astype(float).to_numpy().T
        place = y[own].to_numpy(float) + 0.6 * ((index + 0.5) / len(kinds) - 0.5)
        colour = COLOURS[index % len(COLOURS)]
        axes.hlines(place, low, high, colour, linewidth=1.2, alpha=0.6)
        axes.plot(
            middle,
            place,
            MARKERS[index % len(MARKERS)],
            color=colour,
            markersize=4.5,
            label=kind,
            clip_on=False,
        )


def _legend(figure: Figure, axes: Axes) -> None:
    figure.legend(handles=axes.lines, loc="lower center", ncols=6)


def stimulus_types(table: pd.DataFrame) -> list[str]:
    """Return the types that are shown apart: up to four, or else all of them pooled."""
    kinds = sorted(set(table["stimulus_type"]) - {"all"})
    return kinds if 1 < len(kinds) <= 4 else ["all"]


def _places(column: pd.Series, order: Sequence[str]) -> tuple[list[str], pd.Series]:
    present = set(column)
    rows = [name for name in dict.fromkeys([*order, *column]) if name in present]
    return rows, column.map(rows.index)


@styled
def rates_figure(table: pd.DataFrame, row: str, order: Sequence[str], banner: str = "") -> Figure:
    """Draw percent correct with intervals: a panel a stimulus type, a colour for each answer."""
    table = table[table["answers"] != "both"]
    rows, y = _places(table[row], order)
    known = [*map(ordinal, range(1, 100)), "keyed"]
    kinds = sorted(set(table["answers"]), key=known.index)
    figure, panels = _panels(len(stimulus_types(table)), rows, banner)
    for axes, kind in zip(panels, stimulus_types(table), strict=True):
        own = table["stimulus_type"] == kind
        _dots(axes, table[own], y[own], "answers", kinds, _PERCENT)
        axes.set(title=f"{kind} stimuli".capitalize(), xlabel="Correct (%)", xlim=(0, 100))
    _legend(figure, panels[0])
    return figure


@styled
def first_answers_figure(table: pd.DataFrame, order: Sequence[str], banner: str = "") -> Figure:
    """Draw the first answer's time and accuracy by condition, beside the answers by hand."""
    kinds = stimulus_types(table)
    rows, y = _places(table["condition"], order)
    figure, (time, accuracy) = _panels(2, rows, banner)
    _dots(time, table, y, "stimulus_type", kinds, ("time_ms", "time_low_ms", "time_high_ms"))
    _dots(accuracy, table, y, "stimulus_type", kinds, _PERCENT)
    # An interval from two people can be many times wider than all the means together.
    longest_ms = 1.6 * table["time_ms"].max() if table["time_ms"].notna().any() else 1000
    time.set(title="Time to the first answer", xlabel="Mean (ms)", xlim=(0, longest_ms))
    accuracy.set(title="Accuracy of the first answer", xlabel="Correct (%)", xlim=(0, 100))
    _legend(figure, time)
    return figure


@styled
def response_rates_figure(table: pd.DataFrame, banner: str = "") -> Figure:
    """Draw the share of prompts answered in time, by condition, with a colour for each prompt."""
    table = table.assign(answer=table["prompt"].map(ordinal) + " answer")
    rows, y = _places(table["condition"], ())
    figure, (axes,) = _panels(1, rows, banner)
    _dots(axes, table, y, "answer", list(table["answer"].unique()), _PERCENT)
    lowest = table[["percent", "low"]].astype(float).min(axis=None)
    axes.set(xlabel="Answered in time (%)", xlim=(max(min(lowest - 2, 80), 0), 100))
    _legend(figure, axes)
    return figure


@styled
def keyed_beside_spoken_figure(table: pd.DataFrame, banner: str = "") -> Figure:
    """Draw each stimulus's spoken accuracy against its keyed one, with a panel for each group."""
    groups = table.groupby("group", sort=False)
    figure = new_figure(0.6 + 3.6 * groups.ngroups, 3.9, banner)
    panels = figure.subplots(1, groups.ngroups, squeeze=False, sharey=True)[0]
    for axes, (group, rows) in zip(panels, groups, strict=True):
        axes.axline((0, 0), slope=1, color="0.6", linewidth=0.8)
        axes.plot(rows["keyed_percent"], rows["percent"], "o", alpha=0.5, markeredgewidth=0)
        axes.set(title=str(group).capitalize(), xlabel="Small, by key: correct (%)", aspect=1)
        axes.set(xlim=(-3, 103), ylim=(-3, 103))
    panels[0].set_ylabel("Large, by voice: correct (%)")
    return figure
