"""Figures and pictures, kept so that one whose data did not change is not drawn again."""

import hashlib
import pickle
import zlib
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path

from matplotlib.figure import Figure

from eyespy.common.files import replacing
from eyespy.report.style import arranged, figure_bytes

_FORMATS = ("png", "svg")


class FigureStore:
    """A file is named by a digest of its recipe, which is never stored, and by a checksum."""

    def __init__(self, folder: Path, banner: str, versions: Mapping[str, str]) -> None:
        self._folder, self._banner, self._versions = folder, banner, versions
        self._stored = {path.stem: path for path in folder.glob("*.crc-*")}
        self._wanted: set[str] = set()

    def files(self, draw: "partial[Figure]") -> dict[str, bytes]:
        """Return the figure in each format, by its suffix."""

        @cache
        def figure() -> Figure:
            return arranged(draw(banner=self._banner))

        def saved(kind: str) -> bytes:
            return figure_bytes(figure(), kind)

        return {kind: self._kept((draw, kind), partial(saved, kind)) for kind in _FORMATS}

    def picture(self, draw: "partial[bytes]") -> bytes:
        """Return what ``draw`` gives. Its arguments must be all that the picture depends on."""
        return self._kept(draw, draw)

    def _kept(self, recipe: object, make: Callable[[], bytes]) -> bytes:
        name = hashlib.sha256(pickle.dumps((recipe, self._banner, self._versions))).hexdigest()[:24]
        self._wanted.add(name)
        if (path := self._stored.get(name)) and path.suffix == _suffix(kept := path.read_bytes()):
            return kept
        content = make()
        with replacing(self._folder / (name + _suffix(content))) as draft:
            draft.write_bytes(content)
        return content

    def drop_unwanted(self) -> None:
        """Delete what this run did not ask for."""
        for name in self._stored.keys() - self._wanted:
            self._stored[name].unlink()


def _suffix(content: bytes) -> str:
    return f".crc-{zlib.crc32(content):08x}"
