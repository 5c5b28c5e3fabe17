"""The stimulus builder: matching, smoothing, enlarging and building."""

import io
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from PIL import Image
from scipy import signal

from benchmarks.harness import DATA, Row, time_call, time_command
from eyespy.stimuli.build import build_stimuli
from eyespy.stimuli.mnist.bitmaps import InkMask, crop, fitted, nearest, size_of
from eyespy.stimuli.mnist.digits import EMBEDDED, load_digits
from eyespy.stimuli.mnist.enlarge import enlarge
from eyespy.stimuli.mnist.forward import to_mnist
from eyespy.stimuli.mnist.index import Index, load_index
from eyespy.stimuli.mnist.matching import match_digits
from eyespy.stimuli.mnist.smoothing import smooth_contour, smooth_disk
from tests.stimuli.archives import (
    class_name,
    nist_png,
    overlap,
    pieces_and_holes,
    write_idx,
    write_zip,
)
from tests.stimuli.studies import small_study

DIGITS = DATA / "digits"
FIXTURE = DIGITS / "sd19_like_by_class.zip"
BOX = (575, 575)


def run(work: Path, quick: bool) -> Iterator[Row]:
    with mock.patch.dict(os.environ, XDG_CACHE_HOME=str(work / "cache")):
        index = load_index(FIXTURE)
        truth = pd.read_csv(DIGITS / "truth_dev.csv")
        images = np.load(DIGITS / "truth_dev_images.npz")["images"]
        yield from matching_accuracy(work, truth, images, quick)
        yield from smoothing(index, 50 if quick else 1000)
        yield from enlarging(index, truth[:: 8 if quick else 1], images, 50 if quick else 500)
        yield from building(work, quick)
        yield from matching_speed(work, index, truth, images, 12_000 if quick else 400_000)


def matching_accuracy(work: Path, truth: pd.DataFrame, images, quick: bool) -> Iterator[Row]:
    files, scores = write_idx(work, images, truth["label"]), []
    for method in ("forward",) if quick else ("forward", "thesis"):
        found = match_digits(*files, FIXTURE, work / "matches.csv", method).table
        best = (found["nist_path"] == truth["zip_path"]).groupby(truth["kind"]).mean()
        exact = (found["status"] == "exact").groupby(truth["kind"]).mean()
        scores.append(100 * np.r_[best["exact"], exact["exact"], exact["absent"], best["recut"]])
    goals = {
        "exact originals ranked first": "100",
        "exact originals called exact": "100",
        "absent digits called exact": "0",
        "recut scans ranked first": "at least 95",
    }
    for at, (name, goal) in enumerate(goals.items()):
        yield Row(name, scores[0][at], "%", "thesis", None if quick else scores[1][at], goal)


def smoothing(index: Index, count: int) -> Iterator[Row]:
    chosen = np.random.default_rng(0).choice(len(index.names), count, replace=False)
    changed, ink = np.zeros(2), np.zeros(2)
    for scan in map(index.scan, chosen):
        size = fitted(size_of(scan), BOX)
        results = smooth_contour(scan, size), smooth_disk(scan, size, 22)
        changed += [pieces_and_holes(result) != pieces_and_holes(scan) for result in results]
        ink = np.maximum(ink, [100 * abs(result.mean() / scan.mean() - 1) for result in results])
    name = f"smoothing {count} digits"
    yield Row(f"{name}: pieces or holes changed", changed[0], "digits", "disk", changed[1], "0")
    yield Row(f"{name}: largest change in ink", ink[0], "%", "disk", ink[1], "at most 2")


def lanczos(digit: np.ndarray) -> InkMask:
    large = Image.fromarray(digit).resize((805, 805), Image.Resampling.LANCZOS)
    return crop(np.asarray(large) > 127)


def enlarging(index: Index, truth: pd.DataFrame, images, count: int) -> Iterator[Row]:
    places = {index.name(at): at for at in range(len(index.names))}
    exact = truth[truth["kind"] == "exact"]
    real = [places[name] for name in exact["zip_path"]], images[exact["row"]]
    others = np.random.default_rng(1).choice(len(places), count, replace=False)
    simulated = others, index.images[others]
    for name, (scans, digits) in (("real", real), ("simulated", simulated)):
        pairs = list(zip(map(index.scan, scans), digits, strict=True))
        ours, peer = (
            np.mean([overlap(method(digit), scan) for scan, digit in pairs])
            for method in (enlarge, lanczos)
        )
        name = f"enlarging {len(pairs)} {name} MNIST digits"
        yield Row(name, ours, "IoU", "Lanczos", peer, "at least 0.93")


def plain_build(folder: Path, count: int) -> None:
    """The script that a lab would write: Pillow, a SciPy disk filter, and a PNG a condition."""
    folder.mkdir(exist_ok=True)
    disk = np.hypot(*np.ogrid[-22:23, -22:23]) <= 22
    for name, digit in list(load_digits(EMBEDDED).items())[:count]:
        small = Image.fromarray(crop(digit.image > 127))
        sharp = small.resize(fitted(small.size, BOX), Image.Resampling.NEAREST)
        large = np.asarray(small.convert("L").resize(sharp.size, Image.Resampling.BICUBIC))
        smooth = Image.fromarray(signal.fftconvolve(large, disk / disk.sum(), "same") > 127)
        looks = [(sharp, grey) for grey in (0, 120, 180, 210, 228)] + [(smooth, 0), (smooth, 210)]
        for number, (mask, grey) in enumerate(looks):
            screen = Image.new("LA", (1024, 768))
            screen.paste((grey, 255), ((1024 - mask.width) // 2, (768 - mask.height) // 2), mask)
            screen.save(folder / f"{name}-{number}.png")


def building(work: Path, quick: bool) -> Iterator[Row]:
    yield Row("init, command", time_command("init", work / "digits").cpu_s, "CPU s")
    studies = {6: small_study(work / "small").root}
    if not quick:
        viewing = time_command("init", work / "viewing", "--template", "viewing")
        yield Row("init --template viewing, command", viewing.cpu_s, "CPU s")
        studies[99] = work / "digits"
    for count, study in studies.items():
        peer = time_call(lambda count=count: plain_build(work / "plain", count)).cpu_s
        ours = time_call(lambda study=study: build_stimuli(study)).cpu_s
        yield Row(f"build {count} digits, API", ours, "CPU s", "Pillow and SciPy script", peer)
        command = time_command("stimuli", "build", study)
        yield Row(f"build {count} digits, command", command.cpu_s, "CPU s")


def variants(scans: list[InkMask], seed: int) -> list[bytes]:
    """Return each scan stretched and slanted at random."""
    random, files = np.random.default_rng(seed), []
    for scan, (across, down, slant) in zip(scans, random.random((len(scans), 3)), strict=True):
        width, height = np.clip(
            np.array(size_of(scan)) * (0.75 + 0.5 * np.r_[across, down]), 3, 100
        )
        small = Image.fromarray(nearest(scan, (int(width), int(height))))
        shear = (1, 0.4 * slant - 0.2, -0.2 * height * slant * 2, 0, 1, 0)
        size = min(128, int(width + 0.6 * height)), int(height)
        slanted = np.asarray(small.transform(size, Image.Transform.AFFINE, shear))
        files.append(nist_png(crop(slanted) if slanted.any() else scan))
    return files


def large_archive(path: Path, index: Index, count: int) -> Path:
    scans = [index.scan(at) for at in range(len(index.names))]
    rounds = Parallel(-1, return_as="generator")(
        delayed(variants)(scans[: count - first], first)
        for first in range(len(scans), count, len(scans))
    )

    def files() -> Iterator[tuple[str, bytes]]:
        yield from ((index.name(at), nist_png(scan)) for at, scan in enumerate(scans))
        for number, batch in enumerate(rounds, 1):
            for at, png in enumerate(batch):
                yield class_name(index.labels[at], number * 100_000 + at), png

    return write_zip(path, files())


def decode_all(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            np.asarray(Image.open(io.BytesIO(archive.read(entry))))


def thesis_cpu_s(index: Index, digit: np.ndarray, label: int) -> float:
    """Time the thesis's matcher on one digit, with the scans already decoded and cropped."""
    scans = [Image.fromarray(index.scan(at) * np.uint8(255)) for at in index.span(label)]
    query = np.asarray(Image.fromarray(digit).crop(Image.fromarray(digit > 38).getbbox()), "i2")

    def rank() -> None:
        pixels = b"".join(
            s.resize(query.shape[::-1], Image.Resampling.BICUBIC).tobytes() for s in scans
        )
        resized = np.frombuffer(pixels, np.uint8).reshape(-1, *query.shape)
        np.abs(resized - query).mean(axis=(1, 2)).argsort()

    return time_call(rank).cpu_s


def matching_speed(work: Path, small: Index, truth, images, count: int) -> Iterator[Row]:
    archive = large_archive(work / "by_class.zip", small, count)
    # Few of the known originals are of other numerals than 0, so scans stand in for the rest.
    exact = truth[truth["kind"] == "exact"].head(10)
    places = [small.span(1 + n % 9)[n] for n in range(87)]
    digits = np.concatenate([images[exact["row"]], to_mnist([small.scan(at) for at in places])])
    labels = np.r_[exact["label"], small.labels[places]]
    files, out = write_idx(work, digits, labels), work / "matches.csv"
    command = ("stimuli", "match", *files, "--nist", archive, "--out", out)
    name = f"match 97 digits in {count:,} images"
    decoding, cold = time_call(lambda: decode_all(archive)), time_command(*command)
    full = count >= 400_000  # On a small archive, start-up outweighs the search.
    goal = "at most 1.5 times" * full
    yield Row(f"{name}, cold, command", cold.wall_s, "s", "decoding", decoding.wall_s, goal)
    # Its workers outlive the command's own accounting, so the processor time is taken on one core.
    with mock.patch.dict(os.environ, LOKY_MAX_CPU_COUNT="1", XDG_CACHE_HOME=str(work / "other")):
        alone = time_command(*command)
    yield Row(f"{name}, cold, one core", alone.cpu_s, "CPU s", "decoding", decoding.cpu_s, goal)
    yield Row(f"{name}, peak memory", max(cold.peak_mb, alone.peak_mb), "MB", goal="under 2000")
    index = load_index(archive)
    thesis = 97 * np.mean([thesis_cpu_s(index, digits[at], labels[at]) for at in range(9, 19)])
    peer = "thesis (from ten digits)", thesis, "10 times as fast" * full
    yield Row(f"{name}, cached, command", time_command(*command).cpu_s, "CPU s", *peer)
    cached = time_call(lambda: match_digits(*files, archive, out))
    yield Row(f"{name}, cached, API", cached.cpu_s, "CPU s", *peer)
    yield Row(f"{name}, found", (pd.read_csv(out)["status"] == "exact").sum(), "digits", goal="97")
