"""Finding a font by its name, and telling which letters it has."""

import functools
import importlib.util
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

import uharfbuzz as hb
from PIL import ImageFont

from eyespy.common.errors import spelling_hint
from eyespy.common.table_files import plain_name

SUFFIXES = (".ttf", ".otf", ".ttc")
_UPRIGHT = ("Regular", "Book", "Roman", "Normal")


class Face(NamedTuple):
    path: Path
    number: int = 0
    """Its place in a file that holds several."""


@functools.cache
def _shipped() -> Path:
    # Pillow's own font lacks most alphabets. Importing matplotlib for these takes a second.
    package = importlib.util.find_spec("matplotlib")
    assert package and package.origin
    return Path(package.origin).parent / "mpl-data" / "fonts" / "ttf"


def usual_face() -> Face:
    return Face(_shipped() / "DejaVuSans.ttf")


def _named(paths: Iterable[Path]) -> Iterator[tuple[str, Face]]:
    for path in sorted(paths):
        for number in count():
            try:
                family, style = ImageFont.truetype(path, index=number).getname()
            except OSError:
                break
            yield f"{family}" if style in _UPRIGHT else f"{family} {style}", Face(path, number)


@functools.cache
def _shipped_faces() -> dict[str, Face]:
    return dict(_named(_shipped().glob("DejaVu*.ttf")))


@functools.cache
def _all_faces() -> dict[str, Face]:
    from matplotlib.font_manager import findSystemFonts

    return dict(_named(map(Path, findSystemFonts()))) | _shipped_faces()


def named_face(name: str) -> Face:
    """Return the font of this name, such as "Arial" or "Arial Bold", or raise ValueError."""
    for faces in (_shipped_faces, _all_faces):
        for known, face in faces().items():
            if plain_name(known) == plain_name(name):
                return face
    raise ValueError(
        f"no font called {name!r} is installed. Install it, or copy its file into the study and "
        f"give that file's name. {spelling_hint(name, _all_faces())}"
    )


@functools.lru_cache(8)
def outlines(face: Face) -> hb.Face:
    """Return a font as HarfBuzz reads it. Any other file gives one with no letters."""
    return hb.Face(face.path.read_bytes(), face.number)


def lacking(face: Face, text: str) -> list[str]:
    """Return the characters of ``text`` that would come out as empty boxes."""
    letters = outlines(face).unicodes
    absent = (c for c in dict.fromkeys(text) if ord(c) not in letters and not c.isspace())
    return [c for c in absent if unicodedata.category(c) != "Cf"]


@functools.lru_cache(64)
def face_for(letters: frozenset[str]) -> tuple[str, Face] | None:
    """Return an installed font that has all these letters; a plain sans-serif one if it can."""
    faces = _all_faces()
    # The "last resort" fonts claim every letter, and draw a box for it.
    names = (name for name in faces if "lastresort" not in plain_name(name))
    for name in sorted(names, key=lambda name: ("Sans" not in name, len(name), name)):
        if not lacking(faces[name], "".join(letters)):
            return name, faces[name]
    return None
