"""Reading EDF, the tracker's own binary format, with no vendor library."""

import re
import zlib
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eyespy.common.runs import true_runs
from eyespy.recordings.assembly import Columns, Found
from eyespy.recordings.edf import events as edf_events
from eyespy.recordings.edf.format import Type
from eyespy.recordings.edf.samples import RESOLUTION, Bytes, Offsets, gather, read_samples, trusted
from eyespy.recordings.edf.scan import TEXT_OFFSET, Scan, UndecodableError, scan

UNPACKED_LIMIT_MB = 1000
UNPACKED_LIMIT_RATIO = 50
"""Real files unpack to about four times their size."""
_SLOWEST_PERIOD_MS = 4
_HEADER_END = re.compile(rb"\nENDP:\r?\n")


class RefusedError(ValueError):
    """Nothing can be taken from the file. The message gives the fault and the remedy."""


def parse_edf(raw: bytes, *, extras: bool = False) -> Found:
    """Return all that is sound in the bytes of an EDF."""
    header_end = _HEADER_END.search(raw, 0, 1_000_000)
    if not header_end:
        raise RefusedError(
            "the EDF's header is cut off or damaged, so it holds no data that can be found. "
            "Copy the file from the Host PC again."
        )
    if header_end[0].endswith(b"\r\n"):
        raise RefusedError(
            "the EDF was copied as text, which changed its bytes. Copy it again in binary mode."
        )
    identifier, *lines = raw[: header_end.start()].split(b"\n")
    found = Found(header=[line.strip() for line in lines if line.strip()])
    body, base = raw[header_end.end() :], header_end.end()
    del raw, header_end
    if packed := identifier.rstrip().endswith(b" ZIP"):
        body, base = _unpack(body, found.damage), 0
    records = scan(body)
    has_records = records.tagged or records.messages or any(records.runs.values())
    if b"1000FILE" not in identifier and (records.breaks or not has_records):
        raise UndecodableError(f"it is an EDF of the kind {ascii(identifier[:40])[1:]}")
    # The padding lets a four-byte value be gathered at any offset.
    data = np.frombuffer(body + bytes(8), np.uint8)
    del body
    _read(data, records, found, extras)
    found.damage += _losses(records, found, base, " of the unpacked data" if packed else "")
    del found.samples["at"]
    return found


def unpacked_limit(packed_bytes: int) -> int:
    """Return how many bytes a compressed file of this size may unpack to."""
    return int(min(UNPACKED_LIMIT_MB * 1e6, max(UNPACKED_LIMIT_RATIO * packed_bytes, 100e6)))


def _unpack(packed: bytes, damage: list[str]) -> bytes:
    limit = unpacked_limit(len(packed))
    stream = zlib.decompressobj()
    try:
        body = stream.decompress(packed, limit + 1)
    except zlib.error as fault:
        # Compressed data goes wrong some way before the fault shows, so none of it can be trusted.
        raise RefusedError(
            f"the compressed EDF is damaged ({fault}), and no part of it can be trusted. "
            "Copy the file from the Host PC again."
        ) from None
    if len(body) > limit:
        raise RefusedError(
            f"the compressed EDF unpacks to more than {limit / 1e6:,.0f} MB, the limit for its "
            "size. If it is a real recording, convert it with SR Research's edf2asc."
        )
    if not stream.eof:
        damage.append("The compressed data is cut off, so its checksum could not be tested.")
    return body


def _read(data: Bytes, records: Scan, found: Found, extras: bool) -> None:
    samples = read_samples(data, records.runs, extras)
    tagged, messages = np.array(records.tagged, np.int64), np.array(records.messages, np.int64)
    breaks = np.array(records.breaks, np.int64).reshape(-1, 2)
    # Damage can begin inside the record before a break, and leave it looking whole.
    suspects = np.empty(0, np.int64)
    if len(breaks):
        every = np.sort(np.concatenate([[-1], samples["at"], tagged, messages]))
        suspects = every[np.searchsorted(every, breaks[:, 0]) - 1]
        tagged, messages = (at[~np.isin(at, suspects)] for at in (tagged, messages))
    _read_messages(data, messages, found)
    tags = edf_events.read_tags(data, tagged)
    blocks = edf_events.read_blocks(tags)
    found.blocks = blocks.blocks
    edf_events.read_events(tags, blocks, breaks[:, 0], found)

    block_edges = tags["at"][np.isin(tags["type"], (Type.SAMPLES_START, Type.SAMPLES_END))]
    keep = trusted(samples, np.concatenate([block_edges, breaks[:, 1]]), blocks.period_ms_at)
    for number, rows in enumerate(blocks.rows(samples["at"])):
        within = samples["at"][rows] <= blocks.end_at[number]
        limit_ms = blocks.end_ms[number] + np.fmax(blocks.period_ms[number], _SLOWEST_PERIOD_MS)
        keep[rows] &= ~(within & (samples["time_ms"][rows] > limit_ms))
    keep[np.isin(samples["at"], suspects)] = False
    if not keep.all():
        found.damage += _dropped(samples, keep, breaks)
        samples = {name: samples.pop(name)[keep] for name in list(samples)}
    _scale(samples, blocks)
    unwanted = () if extras else ("flags", *RESOLUTION)
    found.samples = {name: values for name, values in samples.items() if name not in unwanted}


def _read_messages(data: Bytes, at: Offsets, found: Found) -> None:
    found.message_ms = gather(data, at + 3, ">u4").astype(float)
    starts = at + TEXT_OFFSET
    ends = starts + gather(data, starts - 2, ">u2")
    # Texts and the stretches between them alternate in one array, which copies nothing.
    bounds = np.append(np.column_stack([starts, ends]), len(data))
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(data)]
    stretches = pa.Array.from_buffers(pa.large_string(), len(bounds) - 1, buffers)
    texts = pc.ascii_rtrim(stretches.take(np.arange(0, len(stretches), 2)), "\0")
    found.message_text = texts.view(pa.large_binary())


def _scale(samples: Columns, blocks: edf_events.Blocks) -> None:
    """Turn tenths into pixels, and give each block the mean resolution that an ASC's END states."""
    scaled = [values for name, values in samples.items() if name.endswith(("_px", *RESOLUTION))]
    for number, rows in enumerate(blocks.rows(samples["at"])):
        divisor = blocks.position_divisor[number]
        for name in RESOLUTION if number else ():
            if name in samples and len(known := samples[name][rows][samples[name][rows] > 0]):
                setattr(blocks.blocks[number - 1], name, known.mean(dtype=float) / divisor)
        for values in scaled:
            values[rows] /= divisor


def _dropped(samples: Columns, keep: NDArray[np.bool_], breaks: Offsets) -> Iterator[str]:
    """Describe the samples that were left out for their times, away from any break."""
    edges = true_runs(~keep)
    at = np.concatenate([[0], samples["at"], [np.iinfo(np.int64).max]])
    near = np.searchsorted(breaks[:, 0], [at[edges[:, 0]], at[edges[:, 1] + 1]], side="right")
    for first, stop in edges[near[0] == near[1]].tolist():
        where = f"after {samples['time_ms'][first - 1]:.0f} ms" if first else "at the start"
        yield (
            f"Sample times do not add up {where}: data is missing or changed there, and "
            f"{stop - first:,} samples were left out."
        )


def _losses(records: Scan, found: Found, base: int, of_what: str) -> Iterator[str]:
    at, time_ms = found.samples["at"], found.samples["time_ms"]

    def between(start: int, stop: int) -> str:
        before, after = np.searchsorted(at, [start, stop])
        since = f"after {time_ms[before - 1]:.0f} ms" if before else "from the start"
        return since + (f" and before {time_ms[after]:.0f} ms" if after < len(at) else "")

    for start, stop in records.breaks:
        yield (
            f"Bytes {base + start:,} to {base + stop:,}{of_what} are damaged: what was recorded "
            f"{between(start, stop)} is lost."
        )
    if (cut_at := records.cut_at) is not None:
        yield (
            f"The file is cut off at byte {base + cut_at:,}{of_what}: whatever was recorded "
            f"{between(cut_at, cut_at)} may be lost."
        )
