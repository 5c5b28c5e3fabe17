"""The figure of a pair: gaze before each answer, and the difference between them."""

import textwrap

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, TransformedBbox
from PIL import Image, ImageFilter

from eyespy.answers.statistics import ALPHA
from eyespy.common.wording import how_many
from eyespy.gaze.maps import heat_map
from eyespy.gaze.paired import Pair
from eyespy.report.gaze_images import difference_layer, painted, view_box
from eyespy.report.picture import Picture
from eyespy.report.scene import Box
from eyespy.report.style import new_figure, styled

_PANEL_PX, _GAP_PX, _DPI = 360, 12, 120
_HEAD_PX, _FOOT_PX = 78, 104


@styled
def pair_figure(pair: Pair, under: Image.Image, banner: str = "") -> Figure:
    """Draw both duration maps with their counts, and the difference with significant clusters."""
    maps = [heat_map(fixations, pair.kernel) for fixations in pair.before]
    box = view_box(under, (maps[0].values > 0) | (maps[1].values > 0))
    scale = _PANEL_PX / max(box[2] - box[0], box[3] - box[1])
    size = max(1, round(scale * (box[2] - box[0]))), max(1, round(scale * (box[3] - box[1])))
    small = under.resize(size, Image.Resampling.BOX, box)
    panels = [
        painted(
            np.asarray(Image.fromarray(m.values).resize(size, Image.Resampling.BOX, box)), small
        )
        for m in maps
    ]
    panels.append(_difference(pair, small, box))

    (a, b), (a_first, b_first) = pair.answers, pair.n_trials
    titles = [f"Before saying {a}", f"Before saying {b}", f"{a} minus {b}"]
    captions = [
        f"Said first in {how_many(first, 'trial')}, second in {second}\n"
        f"{how_many(heat.n_fixations, 'fixation')}; "
        f"peak {heat.peak:.0f} ms per trial"
        for heat, first, second in zip(maps, (a_first, b_first), (b_first, a_first), strict=True)
    ]
    balance = (
        "Both orders weigh the same" if all(pair.n_people) else "One order: confounded with time"
    )
    if not any(pair.n_people):
        balance = "Nobody has gaze before both answers"
    outline = "; outlined: significant" if pair.significant else ""
    captions.append(f"Orange: more before {a}. Blue: before {b}\n{balance}{outline}")

    width, height = 3 * _PANEL_PX + 4 * _GAP_PX, size[1] + _HEAD_PX + _FOOT_PX
    figure = new_figure(width / _DPI, height / _DPI, banner, fit=False)
    strip = Image.new("RGBA", (width, size[1]), "white")
    for index, (panel, title, caption) in enumerate(zip(panels, titles, captions, strict=True)):
        middle = _GAP_PX + index * (_PANEL_PX + _GAP_PX) + _PANEL_PX // 2
        strip.paste(panel, (middle - size[0] // 2, 0))
        figure.text(middle / width, 1 - (_HEAD_PX - 8) / height, title, ha="center", size=10)
        figure.text(middle / width, (_FOOT_PX - 6) / height, caption, ha="center", va="top", size=8)
    place = Bbox.from_bounds(0, _FOOT_PX / height, 1, size[1] / height)
    figure.add_artist(Picture(strip, TransformedBbox(place, figure.transFigure)))
    heading = (
        f"{pair.stimulus}{', smoothed' if pair.smoothed else ''}: fixations that began in the "
        f"{pair.before_ms:,.0f} ms before an answer"
    )
    figure.text(_GAP_PX / width, 1 - 10 / height, heading, size=11, va="top")
    figure.text(_GAP_PX / width, 46 / height, textwrap.fill(pair.verdict, 135), va="top")
    return figure


def _difference(pair: Pair, small: Image.Image, box: Box) -> Image.Image:
    def enlarged(cells: np.ndarray) -> np.ndarray:
        edges = (np.array(box) / pair.kernel.cell_px).tolist()
        grid = Image.fromarray(np.pad(cells.astype(np.float32), (0, 1)))
        return np.asarray(grid.resize(small.size, Image.Resampling.BICUBIC, edges))

    layer, result = difference_layer(enlarged(pair.difference)), small.copy()
    result.paste(layer, mask=layer)
    if pair.significant and pair.clusters is not None:
        # Lighter clusters must meet the bar that the correction set for the heaviest.
        strong = np.flatnonzero(pair.clusters.p * pair.p_corrected / pair.p <= ALPHA * (1 + 1e-9))
        inside = Image.fromarray(enlarged(np.isin(pair.clusters.labels, strong)) > 0.5).convert("L")
        result.paste((0, 0, 0), mask=inside.filter(ImageFilter.FIND_EDGES))
    return result
