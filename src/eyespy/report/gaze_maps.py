"""Annotated figures of gaze on a stimulus: overlays, heat maps, and pairs of maps."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from PIL import Image

from eyespy.common.wording import how_many
from eyespy.gaze.areas import Area
from eyespy.gaze.maps import HeatMap, trial_numbers
from eyespy.report.gaze_images import HEAT_COLOURS, painted
from eyespy.report.style import COLOURS, new_figure, styled

_HEAT = LinearSegmentedColormap.from_list("heat", np.array(HEAT_COLOURS) / 255)
_MOST_LABELS = 60
_LONGEST_SACCADE_MS = 200
_USUAL_LONGEST_MS = 1000  # stands in for a duration that is not given
_PAPER = {"facecolor": "white", "alpha": 0.6, "linewidth": 0, "pad": 0.5}  # for dark pictures
_SIDE_IN, _MARGIN_IN, _FOOT_IN = 1024 / 120, 0.15, 0.8


@styled
def heat_map_figure(
    heat: HeatMap, under: Image.Image, title: str, banner: str = "", areas: Sequence[Area] = ()
) -> Figure:
    """Draw a map over its backdrop, with the selection, the counts, the peak and a scale."""
    unit = "ms" if heat.weighting == "duration" else "fixations"
    facts = (
        f"{heat.weighting.capitalize()} map of {how_many(heat.n_fixations, 'fixation')} in "
        f"{how_many(heat.n_trials, 'trial')}\nPeak {_figures(heat.peak)} {unit} per trial\n"
        f"Sigma {heat.kernel.sigma_px:g} px, cut-off {100 * heat.kernel.cutoff:g}% of the peak"
    )
    figure, axes = _screen(painted(heat.values, under), title, facts, banner)
    _outline(axes, areas)
    width_in, height_in = figure.get_size_inches()
    scale = figure.add_axes((1 - 2.9 / width_in, 0.5 / height_in, 2.6 / width_in, 0.14 / height_in))
    peak = heat.peak or 1
    colours = ScalarMappable(Normalize(0, peak), _HEAT)
    figure.colorbar(colours, scale, orientation="horizontal", label=f"{unit} per trial")
    scale.set_xlim(min(heat.kernel.cutoff, 0.9) * peak, peak)
    scale.locator_params(nbins=5)
    return figure


@styled
def overlay_figure(
    fixations: pd.DataFrame,
    under: Image.Image,
    title: str,
    banner: str = "",
    areas: Sequence[Area] = (),
) -> Figure:
    """Draw fixations as circles whose area follows duration, joined by their saccades.

    Up to 60 are labelled with their time in the trial, or else with their order.
    """
    place_px, trial = fixations[["x_px", "y_px"]].to_numpy(float), trial_numbers(fixations)
    given = fixations.reindex(columns=["duration_ms", "trial_ms"]).astype(float)
    n, n_trials = len(fixations), len(np.unique(trial))
    facts = [f"{how_many(n, 'fixation')} in {how_many(n_trials, 'trial')}"]
    if given["duration_ms"].notna().any():
        facts.append(
            f"Circle area follows duration; the longest is {given['duration_ms'].max():,.0f} ms"
        )
    timed = given["trial_ms"].notna().all()
    if n <= _MOST_LABELS:
        facts.append(f"Labels: {'start in the trial, in ms' if timed else 'order in the trial'}")
    figure, axes = _screen(under, title, "\n".join(facts), banner)

    colours = np.array(COLOURS[:6] if n_trials <= 6 else COLOURS[:1])
    opacity = float(np.clip((40 / max(n, 1)) ** 0.5, 0.03, 1))
    own = colours[trial % len(colours)]
    steps = _saccades(fixations, trial)
    lines = LineCollection(
        list(place_px[steps]), colors=own[steps[:, 0]] if len(colours) > 1 else colours
    )
    lines.set(linewidth=0.8, alpha=0.7 * opacity**1.5, rasterized=n > 5000)
    axes.add_collection(lines)
    across_px = np.sqrt(given["duration_ms"].fillna(200).clip(lower=20)) * max(under.size) / 600
    own = own if len(colours) > 1 else colours
    circles = EllipseCollection(
        across_px, across_px, 0, units="xy", offsets=place_px, offset_transform=axes.transData
    )
    circles.set(facecolor=own, edgecolor=own, alpha=0.5 * opacity, zorder=3, rasterized=n > 5000)
    axes.add_collection(circles)
    if n <= _MOST_LABELS:
        order = pd.Series(trial).groupby(trial).cumcount() + 1
        _label(axes, place_px, given["trial_ms"] if timed else order, under.size)
    _outline(axes, areas)
    return figure


def _saccades(fixations: pd.DataFrame, trial: np.ndarray) -> np.ndarray:
    """Return the pairs of rows between which the eye can have made just one saccade."""
    rows = np.argsort(trial, kind="stable")
    table = (
        fixations.reindex(columns=["start_ms", "trial_ms", "duration_ms", "order"])
        .astype(float)
        .iloc[rows]
    )
    since_ms = table["trial_ms"].fillna(table["start_ms"]).diff()
    gap_ms = since_ms - table["duration_ms"].fillna(_USUAL_LONGEST_MS).shift()
    apart = (gap_ms > _LONGEST_SACCADE_MS) | (table["order"].diff() > 1)
    joined = (np.diff(trial[rows]) == 0) & ~apart.to_numpy()[1:]
    return np.column_stack([rows[:-1][joined], rows[1:][joined]])


def _label(
    axes: Axes, place_px: np.ndarray, numbers: pd.Series, screen_px: tuple[int, int]
) -> None:
    """Write each number at the nearest spot to its place that is free and on the screen."""
    n_digits = max((len(f"{number:.0f}") for number in numbers), default=1)
    size_px = np.array([9 * n_digits + 3, 15]) * max(screen_px) / 1024
    reach = np.arange(-40, 41) / 3
    moves_px = np.stack(np.meshgrid(reach, reach), axis=-1).reshape(-1, 2) * size_px
    moves_px = moves_px[np.argsort(np.hypot(*moves_px.T), kind="stable")]
    spots_px = place_px.copy()
    for index, number in enumerate(numbers):
        near_px = (place_px[index] + moves_px).clip(size_px / 2, screen_px - size_px / 2)
        taken = (np.abs(near_px[:, None] - spots_px[:index]) < size_px).all(axis=2).any(axis=1)
        spots_px[index] = spot_px = near_px[taken.argmin()]
        text = f"{number:.0f}"
        axes.text(
            spot_px[0], spot_px[1], text, ha="center", va="center", size=8, bbox=_PAPER, zorder=4
        )
    leaders = list(np.stack([place_px, spots_px], axis=1))
    axes.add_collection(LineCollection(leaders, colors="black", linewidths=0.4, zorder=3.5))


def _figures(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _screen(picture: Image.Image, title: str, facts: str, banner: str) -> tuple[Figure, Axes]:
    """Return a figure with the picture on axes in screen pixels, a title above and facts below."""
    width_in, height_in = _SIDE_IN * np.array(picture.size) / max(picture.size)
    lines = textwrap.wrap(title, 85, max_lines=4)
    page = np.array([_SIDE_IN + 2 * _MARGIN_IN, height_in + _FOOT_IN + 0.2 * len(lines) + 0.35])
    figure = new_figure(page[0], page[1], banner, fit=False)
    corner = np.array([(page[0] - width_in) / 2, _FOOT_IN]) / page
    axes = figure.add_axes((*corner, width_in / page[0], height_in / page[1]))
    extent = (0, picture.width, picture.height, 0)
    if max(picture.size) > 1024:
        picture = picture.copy()
        picture.thumbnail((1024, 1024), Image.Resampling.HAMMING)
    axes.imshow(picture.convert("RGBA"), extent=extent, interpolation="none")
    axes.set_autoscale_on(False)
    axes.set_axis_off()
    left = _MARGIN_IN / page[0]
    figure.text(
        left, (_FOOT_IN + height_in + 0.1) / page[1], "\n".join(lines), size=11, va="bottom"
    )
    figure.text(left, (_FOOT_IN - 0.1) / page[1], facts, va="top", linespacing=1.4)
    return figure, axes


def _outline(axes: Axes, areas: Sequence[Area]) -> None:
    for area in areas:
        mask = np.pad(area.mask, 1)
        x_px = area.left_px - 0.5 + np.arange(mask.shape[1])
        y_px = area.top_px - 0.5 + np.arange(mask.shape[0])
        axes.contour(x_px, y_px, mask, [0.5], colors="white", linewidths=2)
        axes.contour(x_px, y_px, mask, [0.5], colors="black", linewidths=1)
        row, column = np.unravel_index(mask.argmax(), mask.shape)
        axes.text(x_px[column], max(y_px[row] - 2, 16), area.name, va="bottom", bbox=_PAPER)
