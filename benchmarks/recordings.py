"""Reading EDF and ASC beside MNE, pymovements and eyelinkio; import; agreement on real files."""

import csv
import json
import subprocess
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import DATA, Row, time_call
from eyespy.common.errors import InputError
from eyespy.exchange.importing.command import import_files
from eyespy.recordings.asc import writer as asc_writer
from eyespy.recordings.detection import detect_fixations
from eyespy.recordings.items import Fixation, Saccade, Setup
from eyespy.recordings.read import read_recording
from tests.recordings import made

REAL = DATA / "recordings"
READERS = {
    "eyespy": "from eyespy.recordings.read import read_recording as read",
    "eyespy import": "from eyespy.cli.app import main\n"
    "read = lambda path: main(['import', path, '--out', sys.argv[2] + '.out'])",
    "MNE": "from mne.io import read_raw_eyelink; import pandas\n"
    "read = lambda path: read_raw_eyelink(path, verbose='error')",
    "pymovements": "from pymovements.gaze import from_asc\n"
    "read = lambda path: from_asc(path, events=True, messages=True)",
    "eyelinkio": "from eyelinkio import read_edf as read",
}
# The peak is the process's own: a child's ru_maxrss starts from its parent's.
TIMED = """
import json, re, sys, time
wall_s, cpu_s = time.perf_counter(), time.process_time()
read(sys.argv[1])
spent = [time.perf_counter() - wall_s, time.process_time() - cpu_s, time.process_time()]
peak_mb = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000
json.dump([*spent, peak_mb], open(sys.argv[2], "w"))
"""


def write(path: Path, writer, size_mb: float, block_n: int = 17_500, chatty: bool = False) -> Path:
    """Write one eye at 1000 Hz, with three fixations a second, or a message after each sample."""
    setup = Setup(("right",), 1000)
    with path.open("wb") as stream:
        stream.write(writer.header(made.WHEN, ["EYELINK II CL v5.50 Jun 16 2022"]))
        stream.write(writer.message(1_000_000, "DISPLAY_COORDS 0 0 1023 767"))
        number = 0
        while stream.tell() < size_mb * 1e6:
            start_ms = 2_000_000 + number * (block_n + 100)
            columns = made.gaze(setup, start_ms, block_n, number := number + 1)
            stream.write(writer.message(start_ms - 9, f"TRIALID {number}"))
            stream.write(writer.message(start_ms - 1, "GAZE_COORDS 0.00 0.00 1023.00 767.00"))
            stream.write(writer.start_block(start_ms, setup))
            for first in range(0, block_n, 330):
                piece = [values[first : first + 330] for values in columns]
                text, (begin, *_, end) = writer.samples(setup, *piece), piece[0].tolist()
                if chatty:
                    lines = text.splitlines(keepends=True)
                    text = b"".join(b"%sMSG\t%s frame\n" % (n, n.split()[0]) for n in lines)
                stream.write(text)
                stream.write(writer.event(setup, Fixation("right", begin, end - 9, 500, 400, 999)))
                stream.write(writer.event(setup, Saccade("right", end - 8, end, 1, 2, 90, 4, 200)))
            stream.write(writer.end_block(start_ms + block_n, setup))
        stream.write(writer.end())
    return path


class Cost(NamedTuple):
    """What a new process spends. The ``whole`` figures include its start-up."""

    wall_s: float
    cpu_s: float
    whole_cpu_s: float
    peak_mb: float
    whole_wall_s: float


def cost(reader: str, path: Path, work: Path) -> Cost:
    result, started = work / "cost.json", time.perf_counter()
    command = [sys.executable, "-W", "ignore", "-c", READERS[reader] + TIMED, path, result]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return Cost(*json.loads(result.read_text()), time.perf_counter() - started)


def compare(name: str, path: Path, peers: list[str], work: Path, goal: str) -> Iterator[Row]:
    ours, command = cost("eyespy", path, work), cost("eyespy import", path, work)
    costs = {peer: cost(peer, path, work) for peer in peers}
    peer, theirs = min(costs.items(), key=lambda each: each[1].wall_s)
    yield Row(f"{name}, read", ours.wall_s, "s", peer, theirs.wall_s, goal)
    yield Row(f"{name}, read", ours.cpu_s, "CPU s", peer, theirs.cpu_s)
    yield Row(f"{name}, read, peak memory", ours.peak_mb, "MB", peer, theirs.peak_mb)
    name, peer = f"{name}, eyespy import", f"{peer} (start and read)"
    yield Row(name, command.whole_wall_s, "s", peer, theirs.whole_wall_s)
    yield Row(name, command.whole_cpu_s, "CPU s", peer, theirs.whole_cpu_s)
    yield Row(f"{name}, peak memory", command.peak_mb, "MB", peer, theirs.peak_mb)


def growth(whole: Path, writer, work: Path) -> Iterator[Row]:
    """Compare the CPU time for each MB with that of a file a tenth the size."""
    tenth = write(work / f"tenth{whole.suffix}", writer, whole.stat().st_size / 1e7)
    jobs = {"read": read_recording, "import": partial(import_files, out=work / "imported")}
    for name, job in jobs.items():
        large, small = (
            time_call(partial(job, path), 3).cpu_s / path.stat().st_size for path in (whole, tenth)
        )
        what = f"{whole.suffix[1:].upper()}, {name}, time a MB at ten times the size"
        yield Row(what, large / small, "times", goal="1 or less")


def run(work: Path, quick: bool) -> Iterator[Row]:
    size_mb = 3 if quick else 100
    large = write(work / "large.asc", asc_writer, size_mb)
    peers = ["MNE"] if quick else ["MNE", "pymovements"]
    yield from compare(f"ASC, {size_mb} MB", large, peers, work, "ratio 10; a third of the memory")
    edf = write(work / "large.edf", made.HostLike(), size_mb / 2)
    yield from compare(f"EDF, {size_mb / 2:g} MB", edf, ["eyelinkio"], work, "ratio 5")
    yield from growth(large, asc_writer, work)
    yield from growth(edf, made.HostLike(), work)
    yield Row("refusing a 2 GB compressed EDF", time_call(bomb(work)).cpu_s, "CPU s")
    yield from real_files(work, quick)
    if quick:
        return
    for name, options in (
        ("message a sample", {"chatty": True}),
        ("100-sample blocks", {"block_n": 100}),
    ):
        path = write(work / "odd.asc", asc_writer, 20, **options)
        yield from compare(f"ASC, 20 MB, {name}", path, peers, work, "")


def bomb(work: Path):
    packer, path = zlib.compressobj(), work / "bomb.edf"
    first, again = (packer.compress(bytes(10**7)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    path.write_bytes(b"SR_RESEARCH_1000FILE ZIP\nENDP:\n" + first + again * 199)

    def refuse() -> None:
        with suppress(InputError):
            read_recording(path)
            raise AssertionError("it was read")

    return refuse


def real_files(work: Path, quick: bool) -> Iterator[Row]:
    if not REAL.is_dir():
        return
    for name in (
        () if quick else ("eyelink_reader__example.edf", "eyelinkio__test_raw_binocular.edf")
    ):
        yield from compare(name, REAL / name, ["eyelinkio"], work, "ratio 5")
    with (REAL / "MANIFEST.tsv").open(encoding="utf-8") as stream:
        listed = [row for row in csv.DictReader(stream, delimiter="\t") if row["samples"]]
    kinds = ("samples", "fixations", "saccades", "blinks", "messages", "blocks")
    right = found = tracked = detected = 0
    for row in listed:
        recording = read_recording(REAL / row["file"])
        right += all(len(getattr(recording, kind)) == int(row[kind]) for kind in kinds)
        if recording.format == "edf" and not row["file"].startswith("derived"):
            ours = detect_fixations(recording)
            theirs = recording.fixations.query("duration_ms >= 100")
            found += overlapping(theirs, ours)
            tracked, detected = tracked + len(theirs), detected + (ours["duration_ms"] >= 100).sum()
    yield Row("real files with the listed counts", right, f"of {len(listed)}")
    yield Row("tracker's fixations of 100 ms that --detect finds", 100 * found / tracked, "%")
    yield Row("detected fixations of 100 ms for each of the tracker's", detected / tracked, "")


def overlapping(theirs, ours) -> int:
    """Count their fixations that one of ours covers with an intersection over union of 0.7."""
    columns = ("eye", "start_ms", "end_ms")
    eye, start, end = (theirs[name].to_numpy()[:, None] for name in columns)
    our_eye, our_start, our_end = (ours[name].to_numpy() for name in columns)
    shared = np.minimum(end, our_end) - np.maximum(start, our_start)
    union = np.maximum(end, our_end) - np.minimum(start, our_start)
    return int(((shared >= 0.7 * union) & (eye == our_eye)).any(axis=1).sum())
