"""Charts of gaze on areas: their measures, moves between them, time courses and lines of text."""

import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from eyespy.report.style import COLOURS, new_figure, styled

_WIDTH_IN = 8.2


def _short(name: object) -> str:
    return textwrap.shorten(str(name), 30, placeholder="…") if " " in str(name) else str(name)[:30]


@styled
def areas_figure(people: pd.DataFrame, panels: Mapping[str, str], banner: str = "") -> Figure:
    """Draw a row for each ``name``, with a dot a participant and a bar at their mean."""
    row, names = pd.factorize(people["name"])
    figure = new_figure(_WIDTH_IN, 1.1 + 0.3 * len(names), banner)
    all_axes = figure.subplots(1, len(panels), sharey=True)
    spread = row + np.random.default_rng(0).uniform(-0.2, 0.2, len(row))
    for axes, (column, label) in zip(all_axes, panels.items(), strict=True):
        means = people[column].groupby(row).mean()
        axes.plot(people[column], spread, ".", alpha=0.6, markeredgewidth=0, ms=8)
        axes.vlines(means, means.index - 0.35, means.index + 0.35, "black", zorder=3)
        axes.update_datalim([(0, 0)])
        axes.set_xlabel(label)
        axes.locator_params("x", nbins=4)
        axes.grid(axis="x", alpha=0.3)
    all_axes[0].set_yticks(range(len(names)), map(_short, names))
    all_axes[0].set_ylim(len(names) - 0.4, -0.6)
    return figure


@styled
def transitions_figure(counts: pd.DataFrame, banner: str = "") -> Figure:
    """Draw a square table of counts, from each row's area to each column's."""
    side_in = 1.8 + 0.42 * len(counts)
    figure = new_figure(side_in + 0.4, side_in, banner)
    axes, values = figure.subplots(), counts.to_numpy(int)
    axes.imshow(values, cmap="Blues", vmin=0)
    for (row, column), n in np.ndenumerate(values):
        ink = "white" if n > 0.6 * values.max() else "black"
        axes.text(column, row, f"{n:,}" if n else "", ha="center", va="center", color=ink, size=8)
    names = list(map(_short, counts.index))
    axes.set_xticks(range(len(names)), names, rotation=40, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="To", ylabel="From")
    return figure


@styled
def course_figure(
    means: pd.DataFrame, clusters: pd.DataFrame, x_label: str, y_label: str, banner: str = ""
) -> Figure:
    """Draw each ``curve``'s mean and interval in its ``panel``, over a band for each cluster."""
    panels = means.groupby("panel", sort=False)
    figure = new_figure(_WIDTH_IN, 0.8 + 2.3 * panels.ngroups, banner)
    all_axes = figure.subplots(panels.ngroups, sharex=True, squeeze=False)[:, 0]
    for axes, (panel, rows) in zip(all_axes, panels, strict=True):
        curves = []
        for n, (_, own) in enumerate(rows.groupby("curve", sort=False)):
            colour, dashes = COLOURS[n % len(COLOURS)], "-" if n < len(COLOURS) else "--"
            curves += axes.plot(own["time_ms"], own["mean"], dashes, color=colour)
            axes.fill_between(own["time_ms"], own["low"], own["high"], fc=colour, alpha=0.15)
        for span_ms in clusters.loc[clusters["panel"] == panel, ["start_ms", "end_ms"]].to_numpy():
            axes.axvspan(*span_ms, color="0.9", zorder=0)
        axes.axvline(0, color="0.4", linewidth=0.8)
        axes.set(title=_short(panel), ylabel=y_label)
        if len(curves) > 1 or rows["curve"].iloc[0]:
            names = map(_short, rows["curve"].unique())
            axes.legend(curves, names, loc="upper left", bbox_to_anchor=(1, 1))
    all_axes[-1].set_xlabel(x_label)
    return figure


@styled
def lines_figure(fixations: pd.DataFrame, words: pd.DataFrame, banner: str = "") -> Figure:
    """Draw a trial's fixations as recorded, each in its line's colour and tied to that line."""
    width_px = words["right_px"].max() - words["left_px"].min()
    height_px = words["bottom_px"].max() - words["top_px"].min()
    height_in = float(np.clip(0.9 * _WIDTH_IN * height_px / width_px, 1.5, 7))
    figure = new_figure(_WIDTH_IN, height_in + 0.8, banner)
    axes = figure.subplots()
    left, top, right, bottom = words[["left_px", "top_px", "right_px", "bottom_px"]].to_numpy().T
    axes.bar(left, bottom - top, right - left, top, align="edge", fc="0.96", ec="0.8", lw=0.5)
    axes.plot(fixations["x_px"], fixations["y_px"], color="0.6", linewidth=0.4)
    placed = fixations.dropna(subset="line")
    colours = [COLOURS[line % 3] for line in placed["line"]]
    axes.vlines(placed["x_px"], placed["y_px"], placed["clean_y_px"], colours, linewidth=0.8)
    axes.scatter(placed["x_px"], placed["y_px"], 14, colours, zorder=3)
    margin_px = 1.5 * np.median(bottom - top)
    axes.set_xlim(left.min() - margin_px, right.max() + margin_px)
    axes.set_ylim(bottom.max() + margin_px, top.min() - margin_px)
    axes.set(xlabel="x (px)", ylabel="y (px)")
    return figure


@styled
def eye_voice_figure(fixations: pd.DataFrame, words: pd.DataFrame, banner: str = "") -> Figure:
    """Draw which area the eyes were on, and which was being spoken, over time."""
    names = words.groupby("area_id")["expected"].agg(" ".join)
    figure = new_figure(_WIDTH_IN, float(np.clip(1.2 + 0.13 * len(names), 3, 7.5)), banner)
    axes = figure.subplots()
    start_ms = fixations["trial_ms"]
    eyes_s = np.column_stack([start_ms, start_ms + fixations["duration_ms"]]) / 1000
    fixated = fixations["area_id"].to_numpy(float)
    axes.plot(eyes_s.ravel(), fixated.repeat(2), color=COLOURS[0], linewidth=0.5)
    axes.hlines(fixated, eyes_s[:, 0], eyes_s[:, 1], COLOURS[0], linewidth=3, label="Eyes")
    voice_s = words[["onset_ms", "offset_ms"]].to_numpy(float) / 1000
    spoken = words["area_id"].to_numpy(float)
    axes.hlines(spoken, voice_s[:, 0], voice_s[:, 1], COLOURS[1], linewidth=3, label="Voice")
    axes.set_yticks(names.index.to_numpy(float), map(_short, names), size=7.5)
    axes.set(xlabel="Time from the trial's onset (s)")
    axes.set_ylim(names.index.min() - 1, names.index.max() + 4)
    axes.grid(axis="y", alpha=0.2)
    axes.legend(loc="lower right")
    return figure
