"""Figures as PNG, kept between runs so that one whose data did not change is not drawn again."""

import hashlib
import pickle
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from eyespy.common.files import replacing
from eyespy.report.style import figure_bytes

_PNG_END = b"IEND\xaeB`\x82"


class FigureStore:
    """The files in ``folder`` are named by a digest of their recipe, which is never stored."""

    def __init__(self, folder: Path, banner: str, versions: Mapping[str, str]) -> None:
        self._folder, self._banner, self._versions = folder, banner, versions
        self._wanted: set[Path] = set()

    def png(self, draw: "partial[Figure]") -> bytes:
        recipe = pickle.dumps((draw, self._banner, self._versions))
        path = self._folder / f"{hashlib.sha256(recipe).hexdigest()[:24]}.png"
        self._wanted.add(path)
        if not (path.exists() and path.read_bytes().endswith(_PNG_END)):
            with replacing(path) as draft:
                draft.write_bytes(figure_bytes(draw(banner=self._banner)))
        return path.read_bytes()

    def drop_unwanted(self) -> None:
        """Delete the figures that this run did not ask for."""
        for path in set(self._folder.glob("*.png")) - self._wanted:
            path.unlink()
