"""The files that a task's trials show and play, each made once and named for what it holds."""

import hashlib
import io
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import numpy as np
import soundfile
from numpy.typing import NDArray
from PIL import Image

from eyespy.common import pictures
from eyespy.common.errors import spelling_hint
from eyespy.common.files import composed, digest, folded, read_bytes
from eyespy.stimuli import fonts
from eyespy.stimuli.mnist.bitmaps import Size, fitted
from eyespy.stimuli.timelines import BUILT

Finish = Callable[[Image.Image], Image.Image]
_SOUND_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3")
_MOST_UNSHARED = 0.1


class Media:
    """Writes into ``staging``. A file that cannot be used raises ValueError."""

    def __init__(self, root: Path, staging: Path) -> None:
        self._root, self._staging = root, staging
        self.sources: dict[str, str] = {}
        """The SHA-256 of each of the user's files that was read, by its path from the study."""
        self._pictures: dict[tuple[str, int | None, Finish], tuple[str, Size, Size]] = {}
        self._sounds: dict[str, tuple[str, float]] = {}
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def picture(self, name: str, side_px: int | None, finish: Finish) -> tuple[str, Size, Size]:
        """Return the built file, its size with the longer side at ``side_px``, and the file's."""
        if (name, side_px, finish) not in self._pictures:
            image = pictures.read_rgba(self._find(name, pictures.SUFFIXES))
            if image.getbbox() is None:
                raise ValueError(f"{name} is wholly transparent. Use another file.")
            own_size = image.size
            if side_px:
                size = fitted(image.size, (side_px, side_px))
                image = image.resize(size, Image.Resampling.LANCZOS)
            self._pictures[name, side_px, finish] = self.keep(finish(image)), image.size, own_size
        return self._pictures[name, side_px, finish]

    def keep(self, image: Image.Image) -> str:
        """Store an RGBA image, and return its name in stimuli/."""
        name = _name(repr(image.size).encode() + image.tobytes(), ".png")
        if not (self._staging / name).exists():
            image.save(self._staging / name, compress_level=1, icc_profile=None)
        return name

    def sound(self, name: str) -> tuple[str, float]:
        """Return the built WAV and its length in milliseconds."""
        if name not in self._sounds:
            raw = read_bytes(self._find(name, _SOUND_SUFFIXES), limit_mb=200)
            try:
                samples, rate_hz = soundfile.read(io.BytesIO(raw), dtype="float32")
            except soundfile.LibsndfileError:
                raise ValueError(f"{name} is no WAV, FLAC, Ogg or MP3. Save it as WAV.") from None
            if not samples.any() or not np.isfinite(samples).all():
                raise ValueError(f"{name} is silent or damaged. Use another file.")
            if samples.ndim > 1 and _differs_between_ears(samples):
                raise ValueError(
                    f"{name} has different sounds in its channels, but both ears get the same "
                    "one. Save it as mono."
                )
            built = _name(repr((rate_hz, samples.shape)).encode() + samples.tobytes(), ".wav")
            soundfile.write(self._staging / built, samples.clip(-1, 1), rate_hz, "PCM_24")
            self._sounds[name] = built, 1000 * len(samples) / rate_hz
        return self._sounds[name]

    def face(self, font: str | None) -> fonts.Face:
        if not font:
            return fonts.usual_face()
        if font.lower().endswith(fonts.SUFFIXES):
            return fonts.Face(self._find(font, ()))
        return fonts.named_face(font)

    def note(self, path: Path) -> None:
        """Remember a file of the user's, so that a change to it shows the build as stale."""
        name = path.relative_to(self._root) if path.is_relative_to(self._root) else path
        if name.as_posix() not in self.sources:
            self.sources[name.as_posix()] = digest(path)

    def _find(self, name: str, suffixes: tuple[str, ...]) -> Path:
        """Find a file as Windows would, whatever its capitals; its suffix may be left out."""
        typed = name.replace("\\", "/")
        wanted = folded(PurePosixPath(typed).name)
        place = self._root / typed
        for folder in (place.parent, (self._root / "stimuli" / typed).parent):
            listing = self._listing(folder)
            found = listing.get(wanted) or [
                p for s in suffixes for p in listing.get(wanted + s, ())
            ]
            exact = [p for p in found if composed(p.name) == place.name]
            if len(found := exact or found) > 1:
                raise ValueError(f"{name} may be {found[0].name} or {found[1].name}. Say which.")
            if found:
                self.note(found[0])
                return found[0]
        near = [paths[0].name for paths in self._listing(place.parent).values()]
        hint = spelling_hint(place.name, near)
        raise ValueError(
            f"there is no file {place}. Paths count from the study's folder. "
            f"{hint if hint.endswith('?') else 'Copy the file there, or correct its name.'}"
        )

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for path in filter(Path.is_file, sorted(folder.glob("*"))):
                listing.setdefault(folded(path.name), []).append(path)
        return self._listings[folder]


def _differs_between_ears(samples: NDArray[np.float32]) -> bool:
    """Tell whether more than a little is left once the channels' common sound is taken out."""
    powers = np.linalg.eigvalsh(samples.T @ samples)
    return bool(powers[:-1].sum() > _MOST_UNSHARED * powers.sum())


def _name(content: bytes, suffix: str) -> str:
    return f"{BUILT}/{hashlib.sha256(content).hexdigest()[:16]}{suffix}"
