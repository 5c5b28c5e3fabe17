"""Charts that show what a measure is: the boxes behind a span, and the screen's luminance."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray
from PIL import Image

from eyespy.gaze.maps import Kernel, heat_map
from eyespy.report.gaze_images import drawn_box, painted, view_box
from eyespy.report.scene import Scene, paint
from eyespy.report.style import COLOURS, new_figure, styled


@styled
def boxes_figure(scene: Scene, fixations: pd.DataFrame, kernel: Kernel, banner: str = "") -> Figure:
    """Draw one trial's duration map with the boxes of the stimulus and of both maps."""
    under = paint(scene)
    count, duration = (heat_map(fixations, kernel, by).values for by in ("count", "duration"))
    boxes = {
        "stimulus": (drawn_box(under), "-", "black"),
        "count map": (Image.fromarray(count > 0).getbbox(), "--", COLOURS[0]),
        "duration map": (Image.fromarray(duration > 0).getbbox(), ":", COLOURS[1]),
    }
    figure = new_figure(5.6, 4, banner)
    axes = figure.add_subplot()
    axes.imshow(painted(duration, under))
    for name, (box, line, colour) in boxes.items():
        if box:
            look: dict[str, Any] = {
                "linestyle": line,
                "edgecolor": colour,
                "linewidth": 2,
                "label": f"{name}'s box",
            }
            axes.add_patch(Rectangle(box[:2], box[2] - box[0], box[3] - box[1], fill=False, **look))
    left, top, right, bottom = view_box(under, count > 0)
    axes.set(xlim=(left, right), ylim=(bottom, top))
    axes.set_axis_off()
    figure.legend(loc="outside right center")
    return figure


@styled
def luminance_figure(
    luminance: NDArray[np.float64], greys: dict[str, int], *, assumed: bool, banner: str = ""
) -> Figure:
    """Draw the luminance of each of the 256 greys, and mark the named ones."""
    figure = new_figure(7, 3.2, banner)
    axes = figure.add_subplot()
    axes.plot(luminance, color="0.4", linewidth=1.2)
    for index, (name, grey) in enumerate(greys.items()):
        axes.plot(
            grey, luminance[grey], "os^"[index // len(COLOURS) % 3], label=name, clip_on=False
        )
    unit = "share of white; sRGB assumed" if assumed else "cd/m²"
    axes.set(
        xlabel="Grey (0 is black)", ylabel=f"Luminance ({unit})", xlim=(0, 255), ylim=(0, None)
    )
    figure.legend(loc="outside right center")
    return figure
