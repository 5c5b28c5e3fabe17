"""The look that every figure shares, and how figures are saved."""

import functools
import io
import warnings
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from eyespy.common.files import replacing

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
MARKERS = "osD^v<>"

_LOOK: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "figure.dpi": 120,
    "figure.titlesize": 11,
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "eyespy",
    "text.parse_math": False,  # a name with two dollar signs is text, not a formula
    "text.usetex": False,
}
# Without dates, the same figure gives the same bytes.
_SAVING: dict[str, dict[str, Any]] = {
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"pil_kwargs": {"compress_type": zlib.Z_RLE}},
    "svg": {"metadata": {"Date": None}},
    "webp": {"pil_kwargs": {"quality": 85, "method": 2}},
}

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def styled(draw: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run a function that draws under the shared look, leaving the caller's settings alone."""

    @functools.wraps(draw)
    def in_style(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        with matplotlib.rc_context(_LOOK), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            return draw(*arguments, **named)

    return in_style


@styled
def new_figure(width_in: float, height_in: float, banner: str = "", *, fit: bool = True) -> Figure:
    """Return an empty figure with ``banner``, such as "Simulated data", in its top right corner.

    With ``fit`` the axes arrange themselves; without it the caller places them, which is faster.
    """
    figure = Figure(figsize=(width_in, height_in))
    if fit:
        top = 1 - 0.22 / height_in if banner else 1
        figure.set_layout_engine("constrained", rect=(0, 0, 1, top))
    if banner:
        corner = (1 - 0.08 / width_in, 1 - 0.06 / height_in)
        figure.text(*corner, banner, ha="right", va="top", color="#A03C00", weight="bold")
    return figure


@styled
def arranged(figure: Figure) -> Figure:
    """Settle the layout once. Otherwise each saving draws the figure twice."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    return figure


@styled
def figure_bytes(figure: Figure, image_format: str = "png", dpi: float | None = None) -> bytes:
    """Return the figure as png, svg, pdf or webp."""
    stream = io.BytesIO()
    figure.savefig(stream, format=image_format, dpi=dpi or "figure", **_SAVING[image_format])
    return stream.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    """Write the figure, whole or not at all, in the format that the path's suffix names."""
    with replacing(path) as draft:
        draft.write_bytes(figure_bytes(figure, path.suffix[1:].lower()))
