"""Drawn scans, and archives and IDX files made from them. The benchmark uses these too."""

import struct
import zipfile
import zlib

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from eyespy.stimuli.mnist.bitmaps import crop, fitted, nearest, size_of


def scribble(seed):
    """Return a cropped pen stroke through a few random points, about as large as a NIST digit."""
    random = np.random.default_rng(seed)
    side = int(random.integers(40, 70))
    image = Image.new("L", (4 * side, 4 * side))
    points = (random.uniform(0.1, 0.9, 12) * 4 * side).tolist()
    ImageDraw.Draw(image).line(points, 255, int(random.integers(14, 24)), joint="curve")
    return crop(np.asarray(image.reduce(4)) > 127)


def pieces_and_holes(bitmap):
    return ndimage.label(bitmap, np.ones((3, 3)))[1], ndimage.label(~np.pad(bitmap, 1))[1] - 1


def overlap(first, second):
    """Return the IoU of two bitmaps as they are shown: each fitted to the box and centred."""
    shown = []
    for bitmap in (first, second):
        large = nearest(bitmap, fitted(size_of(bitmap), (575, 575)))
        spares = [575 - side for side in large.shape]
        shown.append(np.pad(large, [(spare // 2, spare - spare // 2) for spare in spares]))
    return np.count_nonzero(shown[0] & shown[1]) / np.count_nonzero(shown[0] | shown[1])


def nist_png(scan):
    """Return a scan as NIST stores it: black on white, centred in 128 x 128 RGB."""
    rows = np.full((128, 1 + 128 * 3), 255, np.uint8)
    rows[:, 0] = 0
    (height, width), (top, left) = scan.shape, ((128 - side) // 2 for side in scan.shape)
    rows[top : top + height, 1 + 3 * left : 1 + 3 * (left + width)] -= scan.repeat(
        3, axis=1
    ) * np.uint8(255)
    header = b"IHDR" + struct.pack(">2I5B", 128, 128, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (header, b"IDAT" + zlib.compress(rows, 1), b"IEND")
    )


def class_name(label, number):
    return f"by_class/3{label}/hsf_0/hsf_0_{number:05}.png"


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files:
            archive.writestr(name, content)
    return path


def write_idx(folder, images, labels, prefix="digits"):
    paths = folder / f"{prefix}-images-idx3-ubyte", folder / f"{prefix}-labels-idx1-ubyte"
    paths[0].write_bytes(struct.pack(">4I", 0x803, len(images), 28, 28) + images.tobytes())
    paths[1].write_bytes(struct.pack(">2I", 0x801, len(labels)) + bytes(map(int, labels)))
    return paths
