"""Figures as PNG and SVG, kept so that one whose data did not change is not drawn again."""

import hashlib
import pickle
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from eyespy.common.files import replacing
from eyespy.report.style import arrange, figure_bytes

_ENDS = {"png": b"IEND\xaeB`\x82", "svg": b"</svg>"}


class FigureStore:
    """The files in ``folder`` are named by a digest of their recipe, which is never stored."""

    def __init__(self, folder: Path, banner: str, versions: Mapping[str, str]) -> None:
        self._folder, self._banner, self._versions = folder, banner, versions
        self._wanted: set[Path] = set()

    def files(self, draw: "partial[Figure]") -> dict[str, bytes]:
        """Return the figure in each format, by its suffix."""
        recipe = hashlib.sha256(pickle.dumps((draw, self._banner, self._versions))).hexdigest()
        paths = {kind: self._folder / f"{recipe[:24]}.{kind}" for kind in _ENDS}
        self._wanted |= set(paths.values())
        found = {kind: path.read_bytes() for kind, path in paths.items() if path.exists()}
        if not all(found.get(kind, b"").rstrip().endswith(end) for kind, end in _ENDS.items()):
            figure = draw(banner=self._banner)
            arrange(figure)
            for kind, path in paths.items():
                found[kind] = figure_bytes(figure, kind)
                with replacing(path) as draft:
                    draft.write_bytes(found[kind])
        return found

    def drop_unwanted(self) -> None:
        """Delete the figures that this run did not ask for."""
        for path in {
            path for kind in _ENDS for path in self._folder.glob(f"*.{kind}")
        } - self._wanted:
            path.unlink()
