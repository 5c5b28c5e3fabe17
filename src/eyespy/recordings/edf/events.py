"""Decoding the tagged records of an EDF: blocks, eye events, buttons and inputs."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from eyespy.recordings.assembly import Block, Columns, Found, name_eyes, select
from eyespy.recordings.edf import format as edf
from eyespy.recordings.edf.format import Tag, Type
from eyespy.recordings.edf.samples import Bytes, Offsets, gather

_ABSENT = -1
_STARTS = {Type.SAMPLES_START: Type.SAMPLES_END, Type.EVENTS_START: Type.EVENTS_END}
_PAIRS = {
    Tag.MEAN_GAZE: "{}_px",
    Tag.START_GAZE: "start_{}_px",
    Tag.END_GAZE: "end_{}_px",
    Tag.MEAN_HREF: "{}_href",
    Tag.START_HREF: "start_{}_href",
    Tag.END_HREF: "end_{}_href",
    Tag.START_RESOLUTION: "start_{}_px_per_deg",
    Tag.END_RESOLUTION: "end_{}_px_per_deg",
}
_PUPILS = {Tag.MEAN_PUPIL: "pupil", Tag.START_PUPIL: "start_pupil", Tag.END_PUPIL: "end_pupil"}
_VELOCITIES = {
    Tag.START_VELOCITY: "start_velocity_deg_s",
    Tag.END_VELOCITY: "end_velocity_deg_s",
    Tag.MEAN_VELOCITY: "mean_velocity_deg_s",
    Tag.PEAK_VELOCITY: "peak_velocity_deg_s",
}


@dataclass(frozen=True)
class Blocks:
    """The blocks, with arrays to look them up by number. Number 0 is before the first block."""

    blocks: list[Block]
    start_at: Offsets
    end_at: Offsets
    end_ms: NDArray[np.float64]
    period_ms: NDArray[np.float64]
    position_divisor: NDArray[np.float64]
    velocity_divisor: NDArray[np.float64]

    def number_at(self, at: Offsets) -> Offsets:
        """Return the latest block that started at or before each offset."""
        return np.searchsorted(self.start_at, at, side="right")

    def period_ms_at(self, at: Offsets) -> NDArray[np.float64]:
        return self.period_ms[self.number_at(at)]

    def rows(self, at: Offsets) -> list[slice]:
        """Return, by block number, which of the sorted offsets belong to it."""
        bounds = [0, *np.searchsorted(at, self.start_at).tolist(), len(at)]
        return [slice(*pair) for pair in pairwise(bounds)]


def read_tags(data: Bytes, at: Offsets) -> Columns:
    """Return ``at``, ``type``, ``eye_bits``, and ``values`` with a column for each known tag."""
    column_of = np.full(256, len(Tag))
    column_of[list(Tag)] = np.arange(len(Tag))
    values = np.full((len(at), len(Tag) + 1), _ABSENT, np.int64)
    rows, here = np.arange(len(at)), at + 2
    while len(rows):
        tag = data[here]
        is_long = tag & 0x1F < 16
        word = gather(data, here + 1, ">u4")
        values[rows, column_of[tag]] = np.where(is_long, word, word >> 16)
        here = here + np.where(is_long, 5, 3)
        going = data[here] != 0
        rows, here = rows[going], here[going]
    return {"at": at, "type": data[at] & 0x3F, "eye_bits": data[at] & 0xC0, "values": values}


def _value(tags: Columns, tag: Tag) -> Offsets:
    return tags["values"][:, list(Tag).index(tag)]


def read_blocks(tags: Columns) -> Blocks:
    """Samples and events start and end apart; a block lasts while either is being recorded."""
    tags = select(tags, np.isin(tags["type"], [*_STARTS, *_STARTS.values()]))
    blocks: list[Block] = []
    start_at, end_at, divisors = [], [0], []
    awaited: set[int] = set()
    for at, kind, row in zip(*(tags[n].tolist() for n in ("at", "type", "values")), strict=True):
        values = dict(zip(Tag, row, strict=False))
        if kind in awaited:
            awaited.remove(kind)
            if not awaited and values[Tag.END] >= blocks[-1].start_ms:
                blocks[-1].end_ms, blocks[-1].closed, end_at[-1] = values[Tag.END], True, at
        elif kind in _STARTS and values[Tag.START] != _ABSENT:
            if not awaited or _STARTS[kind] in awaited:
                awaited = set()
                blocks.append(Block(start_ms=values[Tag.START]))
                start_at.append(at)
                end_at.append(0)
                divisors.append((values[Tag.POSITION_DIVISOR], values[Tag.VELOCITY_DIVISOR]))
            awaited.add(_STARTS[kind])
            _describe(blocks[-1], kind, values)
    rate_hz = np.array([block.rate_hz for block in blocks] or [np.nan])
    by_block = np.array(divisors or [(0, 0)], float)
    by_block = np.where(by_block > 0, by_block, edf.SCALE)
    position_divisor, velocity_divisor = np.concatenate([by_block[:1], by_block]).T
    return Blocks(
        blocks,
        np.array(start_at, np.int64),
        np.array(end_at, np.int64),
        np.array([np.nan, *(block.end_ms for block in blocks)]),
        1000 / np.concatenate([rate_hz[:1], rate_hz]),
        position_divisor,
        velocity_divisor,
    )


def _describe(block: Block, kind: int, values: dict[Tag, int]) -> None:
    if values[Tag.RATE] > 0:
        block.rate_hz = values[Tag.RATE] / 0x10000
    if (mode := values[Tag.MODE]) != _ABSENT:
        block.tracking, block.filter = "CR" if mode >> 24 else "P", mode >> 20 & 15
    if (measure := values[Tag.PUPIL_MEASURE]) != _ABSENT:
        block.pupil_measure = "diameter" if measure & edf.DIAMETER else "area"
    if kind == Type.SAMPLES_START and (flags := values[Tag.SAMPLE_FLAGS]) != _ABSENT:
        block.eyes = name_eyes([eye for eye, bit in edf.EYE_FLAGS.items() if flags & bit])


def read_events(tags: Columns, blocks: Blocks, breaks: Offsets, found: Found) -> None:
    """Add the eye events, buttons and inputs to ``found``."""
    tags = tags | {"number": blocks.number_at(tags["at"])}
    _eyes_from_events(tags, blocks)
    _take_starts(tags, tags["number"] + np.searchsorted(breaks, tags["at"]))
    kinds = {"fixations": Type.FIXATION, "saccades": Type.SACCADE, "blinks": Type.BLINK}
    for name, kind in kinds.items():
        rows = select(tags, tags["type"] == kind)
        start_ms, end_ms = _value(rows, Tag.START), _value(rows, Tag.END)
        sound = (start_ms >= 0) & (end_ms >= start_ms) & np.isin(rows["eye_bits"], (0x40, 0x80))
        in_block = rows["at"] < blocks.end_at[rows["number"]]
        sound &= ~(in_block & (end_ms > blocks.end_ms[rows["number"]] + 1000))
        if not sound.all():
            found.damage.append(f"{(~sound).sum():,} {name} with impossible times were left out.")
        found.pieces[name].append(_eye_events(select(rows, sound), kind, blocks))
    timed = _value(tags, Tag.START) != _ABSENT
    rows = select(tags, timed & (tags["type"] == Type.INPUT) & (_value(tags, Tag.INPUT) >= 0))
    inputs = {"time_ms": _value(rows, Tag.START).astype(float), "value": _value(rows, Tag.INPUT)}
    found.pieces["inputs"].append(inputs)
    rows = select(tags, timed & (tags["type"] == Type.BUTTON) & (_value(tags, Tag.BUTTONS) >= 0))
    found.pieces["buttons"].append(_buttons(rows))
    if lost := _value(tags, Tag.START)[tags["type"] == Type.LOST_DATA].tolist():
        found.damage.append(f"The tracker marks lost data {len(lost)} times, from {lost[0]} ms on.")
    if unknown := np.setdiff1d(tags["type"], list(Type)).tolist():
        found.damage.append(
            f"Records of the unknown type {unknown[0]} were skipped. SR Research's edf2asc may "
            "know them."
        )


def _take_starts(tags: Columns, stretch: Offsets) -> None:
    """Take an event's start from its start record, as SR Research's converter does.

    Now and then the end record of a saccade around a blink gives a later one. Records are paired
    only within a ``stretch`` that has no damage.
    """
    start_ms = _value(tags, Tag.START)
    for end in (Type.BLINK, Type.SACCADE, Type.FIXATION):
        for eye in (0x40, 0x80):
            rows = np.flatnonzero(np.isin(tags["type"], (end - 1, end)) & (tags["eye_bits"] == eye))
            first, last = rows[:-1], rows[1:]
            paired = (tags["type"][first] < tags["type"][last]) & (stretch[first] == stretch[last])
            paired &= (start_ms[first] < start_ms[last]) & (start_ms[first] >= 0)
            start_ms[last[paired]] = start_ms[first[paired]]


def _eyes_from_events(tags: Columns, blocks: Blocks) -> None:
    """A block of events alone does not state its eyes."""
    seen = np.zeros(len(blocks.blocks) + 1, np.uint8)
    np.bitwise_or.at(seen, tags["number"], tags["eye_bits"])
    for block, bits in zip(blocks.blocks, seen[1:].tolist(), strict=True):
        eyes = [eye for eye, bit in edf.EYE_FLAGS.items() if bits << 8 & bit]
        block.eyes = block.eyes or name_eyes(eyes)


def _eye_events(rows: Columns, kind: Type, blocks: Blocks) -> Columns:
    start_ms, end_ms = (_value(rows, tag).astype(float) for tag in (Tag.START, Tag.END))
    number = rows["number"]
    events: Columns = {
        "is_right": rows["eye_bits"] == 0x40,
        "start_ms": start_ms,
        "end_ms": end_ms,
        "duration_ms": end_ms - start_ms + blocks.period_ms[number],
    }
    stored = {tag: values for tag in Tag if ((values := _value(rows, tag)) != _ABSENT).any()}
    for tag, name in _PAIRS.items():
        if tag in stored:
            divisor = 1 if name.endswith("href") else blocks.position_divisor[number]
            for axis, shift in (("x", 16), ("y", 0)):
                half = (stored[tag] >> shift).astype(np.int16)
                known = (stored[tag] != _ABSENT) & (half != edf.MISSING)
                events[name.format(axis)] = np.where(known, half / divisor, np.nan)
    for tag, name in _PUPILS.items():
        if tag in stored:
            events[name] = np.where(stored[tag] > 0, stored[tag], np.nan)
    for tag, name in _VELOCITIES.items():
        if tag in stored:
            known = (stored[tag] != _ABSENT) & (stored[tag] != edf.MISSING & 0xFFFF)
            events[name] = np.where(known, stored[tag] / blocks.velocity_divisor[number], np.nan)
    ends = {Tag.START_GAZE, Tag.END_GAZE, Tag.START_RESOLUTION, Tag.END_RESOLUTION}
    if kind == Type.SACCADE and ends <= set(stored):
        events["amplitude_deg"] = np.hypot(_turn_deg(events, "x"), _turn_deg(events, "y"))
    return events


def _turn_deg(saccades: Columns, axis: str) -> NDArray[np.float64]:
    px_per_deg = (saccades[f"start_{axis}_px_per_deg"] + saccades[f"end_{axis}_px_per_deg"]) / 2
    moved_px: NDArray[np.float64] = saccades[f"end_{axis}_px"] - saccades[f"start_{axis}_px"]
    return moved_px / np.where(px_per_deg > 0, px_per_deg, np.nan)


def _buttons(rows: Columns) -> Columns:
    """The low byte says which buttons are down, and the high byte which of them changed."""
    changed, down = np.divmod(_value(rows, Tag.BUTTONS), 256)
    row, bit = np.nonzero(changed[:, None] >> np.arange(8) & 1)
    time_ms = _value(rows, Tag.START)[row].astype(float)
    return {"time_ms": time_ms, "button": bit + 1, "pressed": down[row] >> bit & 1}
