"""Every scan of an archive, with the MNIST image that it would give. Made once and cached."""

import hashlib
import io
import os
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import platformdirs
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from eyespy.common.files import replacing
from eyespy.common.progress import track
from eyespy.stimuli.mnist.archive import NO_LABEL, Archive, fingerprint, open_archive
from eyespy.stimuli.mnist.bitmaps import InkMask, crop
from eyespy.stimuli.mnist.digits import Greys
from eyespy.stimuli.mnist.forward import FRAME_PX, to_mnist

FORMAT_VERSION = 1
_BATCH = 1000
_FEWEST_FOR_WORKERS = 4000
_LIMIT_SIDE_PX = 1024


@dataclass(frozen=True)
class Index:
    """One entry an image, sorted by label. One that cannot be read has the shape (0, 0)."""

    names: NDArray[np.bytes_]
    labels: Greys
    images: Greys
    shapes: NDArray[np.int32]
    bits: Greys
    """The cropped scans, packed end to end."""
    starts: NDArray[np.int64]

    def name(self, at: int) -> str:
        return bytes(self.names[at]).decode()

    def scan(self, at: int) -> InkMask:
        height, width = self.shapes[at].tolist()
        packed = self.bits[self.starts[at] : self.starts[at + 1]]
        return np.unpackbits(packed, count=height * width).view(bool).reshape(height, width)

    def span(self, label: int) -> range:
        """Return the entries that may show this numeral."""
        label = NO_LABEL if self.labels[0] == NO_LABEL else label
        return range(*np.searchsorted(self.labels, np.array([label, label + 1], np.uint8)))

    @property
    def unreadable(self) -> list[str]:
        return [self.name(at) for at in np.flatnonzero(self.shapes[:, 0] == 0).tolist()]


def cache_folder() -> Path:
    return platformdirs.user_cache_path("eyespy", appauthor=False)


def load_index(archive: Path) -> Index:
    """Return the archive's index, from the user's cache unless the archive has changed."""
    key = f"{FORMAT_VERSION} {fingerprint(archive)}"
    place = hashlib.sha256(os.fsencode(archive.resolve())).hexdigest()[:16]
    cached = cache_folder() / f"nist-{place}.npz"
    with (
        suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
        cached.open("rb") as stream,
    ):
        stored = np.load(stream)
        if stored["key"] == key:
            return Index(**{name: stored[name] for name in stored if name != "key"})
    with open_archive(archive) as opened:
        index = _make_index(opened)
    # Without room for the cache, the next search is only slower.
    with suppress(OSError), replacing(cached) as draft:
        np.savez(draft, key=key, **vars(index))
    return index


def _make_index(archive: Archive) -> Index:
    from joblib import Parallel, delayed

    count = len(archive.names)
    firsts = range(0, count, _BATCH)
    workers = Parallel(-1 if count >= _FEWEST_FOR_WORKERS else 1, return_as="generator")
    batches = workers(
        delayed(_convert)([archive.read(name) for name in archive.names[first : first + _BATCH]])
        for first in firsts
    )
    images = np.empty((count, FRAME_PX, FRAME_PX), np.uint8)
    shapes, bits = np.empty((count, 2), np.int32), bytearray()
    for number, batch in enumerate(track(batches, "Reading the archive", len(firsts))):
        rows = slice(number * _BATCH, (number + 1) * _BATCH)
        images[rows], shapes[rows], packed = batch
        bits += packed
    return Index(
        names=np.array([name.encode(errors="replace") for name in archive.names]),
        labels=np.array(archive.labels, np.uint8),
        images=images,
        shapes=shapes,
        bits=np.frombuffer(bits, np.uint8),
        starts=np.r_[0, ((shapes.prod(axis=1, dtype=np.int64) + 7) // 8).cumsum()],
    )


def _convert(files: list[bytes]) -> tuple[Greys, list[tuple[int, ...]], bytes]:
    """Return a batch's MNIST images, the shapes of its scans, and their bits."""
    scans = [_decode(file) for file in files]
    inked = [at for at, scan in enumerate(scans) if scan.any()]
    images = np.zeros((len(scans), FRAME_PX, FRAME_PX), np.uint8)
    images[inked] = to_mnist([scans[at] for at in inked])
    return images, [scan.shape for scan in scans], b"".join(np.packbits(s).data for s in scans)


def _decode(file: bytes) -> InkMask:
    """Return a scan cropped to its ink: one pixel of paper if it is blank, none if damaged."""
    with suppress(OSError, SyntaxError, ValueError):
        image = PngImagePlugin.PngImageFile(io.BytesIO(file))
        if max(image.size) <= _LIMIT_SIDE_PX:
            grey: Image.Image = image.getchannel(0) if image.mode == "RGB" else image.convert("L")
            scan = crop(np.frombuffer(grey.tobytes(), np.uint8).reshape(grey.size[::-1]) < 128)
            return scan if scan.size else np.zeros((1, 1), bool)
    return np.zeros((0, 0), bool)
