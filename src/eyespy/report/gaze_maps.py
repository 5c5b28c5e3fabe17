"""Annotated figures of gaze on a stimulus: overlays, heat maps, and pairs of maps."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox, TransformedBbox
from PIL import Image, ImageColor, ImageDraw, ImageOps

from eyespy.common.wording import how_many
from eyespy.gaze.areas import Area
from eyespy.gaze.maps import HeatMap, trial_numbers
from eyespy.report.gaze_crowds import circles_mask
from eyespy.report.gaze_images import heat_layer, painted
from eyespy.report.picture import Picture
from eyespy.report.style import COLOURS, new_figure, styled

_CROWD = 2000
"""More circles than this are painted into the picture, and no more saccades are drawn."""
_MOST_LABELS = 60
_LONGEST_SACCADE_MS = 200
_USUAL_LONGEST_MS = 1000  # stands in for a duration that is not given
_PAPER = {"facecolor": "white", "alpha": 0.6, "linewidth": 0, "pad": 0.5}  # for dark pictures
_SIDE_PX = 1024
_SIDE_IN, _MARGIN_IN, _FOOT_IN = _SIDE_PX / 120, 0.15, 0.8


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
    figure, axes = _screen(painted(heat.values, under), under.size, title, facts, banner)
    _outline(axes, areas)
    _scale(figure, min(heat.kernel.cutoff, 0.9), heat.peak or 1, f"{unit} per trial")
    return figure


def _scale(figure: Figure, lowest: float, peak: float, label: str) -> None:
    """Draw the colours from a share of the peak up to it. A colour bar takes as long as the map."""
    inches = figure.dpi_scale_trans
    box = Bbox.from_bounds(figure.get_figwidth() - 2.9, 0.5, 2.6, 0.14)
    colours = heat_layer(np.linspace(lowest, 1, 256, dtype=np.float32)[None]).convert("RGB")
    figure.add_artist(Picture(colours, TransformedBbox(box, inches)))
    lines = [box.corners()[[0, 1, 3, 2, 0]]]
    for value in MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(lowest * peak, peak):
        if 0 <= (share := (value / peak - lowest) / (1 - lowest)) <= 1 + 1e-9:
            x_in = box.x0 + share * box.width
            lines.append(np.array([(x_in, box.y0), (x_in, box.y0 - 0.05)]))
            figure.text(x_in, 0.4, f"{value:,.6g}", ha="center", va="top", transform=inches)
    figure.add_artist(LineCollection(lines, colors="black", linewidths=0.8, transform=inches))
    figure.text(box.x0 + box.width / 2, 0.13, label, ha="center", transform=inches)


@styled
def overlay_figure(
    fixations: pd.DataFrame,
    under: Image.Image,
    title: str,
    banner: str = "",
    areas: Sequence[Area] = (),
) -> Figure:
    """Draw fixations as circles whose area follows duration, joined by their saccades.

    Up to 60 are labelled with their time in the trial, or else with their order. Of more than
    2,000 saccades a random sample is drawn, and the caption says so.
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
    steps = _saccades(fixations, trial)
    if len(steps) > _CROWD:
        facts.append(f"Lines: a random {_CROWD:,} of the {len(steps):,} saccades")
        steps = np.random.default_rng(0).choice(steps, _CROWD, replace=False)
    across_px = np.sqrt(given["duration_ms"].fillna(200).clip(lower=20).to_numpy())
    across_px *= max(under.size) / 600
    marks = _Marks(place_px, across_px, trial % 6 if n_trials <= 6 else 0 * trial, steps)
    picture = marks.painted_on(under) if n > _CROWD else under
    figure, axes = _screen(picture, under.size, title, "\n".join(facts), banner)
    if n <= _CROWD:
        marks.draw_on(axes)
    if n <= _MOST_LABELS:
        order = pd.Series(trial).groupby(trial).cumcount() + 1
        _label(axes, place_px, given["trial_ms"] if timed else order, under.size)
    _outline(axes, areas)
    return figure


@dataclass(frozen=True)
class _Marks:
    """An overlay's circles, the number of each one's colour, and the pairs that a line joins."""

    place_px: np.ndarray
    across_px: np.ndarray
    colour: np.ndarray
    steps: np.ndarray

    @property
    def _circle_opacity(self) -> float:
        return 0.5 * float(np.clip((40 / max(len(self.colour), 1)) ** 0.5, 0.03, 1))

    @property
    def _line_opacity(self) -> float:
        return 0.7 * float((40 / np.clip(len(self.colour), 40, _CROWD)) ** 0.75)

    def draw_on(self, axes: Axes) -> None:
        own, across_px = to_rgba_array(COLOURS)[self.colour], self.across_px
        lines = LineCollection(list(self.place_px[self.steps]), colors=own[self.steps[:, 0]])
        lines.set(linewidth=0.8, alpha=self._line_opacity)
        circles = EllipseCollection(
            across_px,
            across_px,
            0,
            units="xy",
            offsets=self.place_px,
            offset_transform=axes.transData,
        )
        circles.set(facecolor=own, edgecolor=own, alpha=self._circle_opacity, zorder=3)
        axes.add_collection(lines, autolim=False)
        axes.add_collection(circles, autolim=False)

    def painted_on(self, under: Image.Image) -> Image.Image:
        picture = ImageOps.contain(under.convert("RGB"), (_SIDE_PX,) * 2, Image.Resampling.HAMMING)
        zoom = _SIDE_PX / max(under.size)
        place_px, across_px = zoom * self.place_px, zoom * self.across_px
        pen, alpha = ImageDraw.Draw(picture, "RGBA"), round(255 * self._line_opacity)
        inks = [(*ImageColor.getrgb(colour), alpha) for colour in COLOURS]
        ends_px = place_px[self.steps].reshape(-1, 4).tolist()
        for line_px, colour in zip(ends_px, self.colour[self.steps[:, 0]], strict=True):
            pen.line(line_px, inks[colour])
        for colour in np.unique(self.colour):
            own = self.colour == colour
            mask = circles_mask(place_px[own], across_px[own], picture.size, self._circle_opacity)
            picture.paste(COLOURS[colour], mask=mask)
        return picture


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


def _screen(
    picture: Image.Image, screen_px: tuple[int, int], title: str, facts: str, banner: str
) -> tuple[Figure, Axes]:
    """Return a figure with the picture on axes in screen pixels, a title above and facts below."""
    width_in, height_in = _SIDE_IN * np.array(picture.size) / max(picture.size)
    lines = textwrap.wrap(title, 85, max_lines=4)
    page = np.array([_SIDE_IN + 2 * _MARGIN_IN, height_in + _FOOT_IN + 0.2 * len(lines) + 0.35])
    figure = new_figure(page[0], page[1], banner, fit=False)
    corner = np.array([(page[0] - width_in) / 2, _FOOT_IN]) / page
    axes = figure.add_axes((*corner, width_in / page[0], height_in / page[1]))
    axes.set(xlim=(0, screen_px[0]), ylim=(screen_px[1], 0))
    axes.add_artist(Picture(picture, axes.bbox))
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
