"""Finding the records of an EDF, and the way back to them after damaged bytes."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from eyespy.recordings.edf import format as edf
from eyespy.recordings.edf.format import Tag, Type

RUN_SAMPLES = 128
_SHORTEST_PROOF, _LONGEST_PROOF = 4, 100
_PER_SAMPLE = edf.FULL_TIME | edf.HALF_MS | edf.IS_SAMPLE


class UndecodableError(ValueError):
    """The file is a variant of the format that cannot be read. The message names it."""


class SampleFields(NamedTuple):
    """What a sample holds."""

    flags: int
    head_words: int = 0


def _one_of(values: Iterable[int]) -> bytes:
    return b"[" + re.escape(bytes(values)) + b"]"


_OF_AN_EYE = _one_of(eye | kind for eye in (0x40, 0x80, 0xC0) for kind in range(1, 11))
_EVEN = _one_of(range(0, 256, 2))
_OTHER = _one_of(kind for kind in range(1, 64) if kind != Type.MESSAGE)
# Every record that is not a sample starts with a time.
_TAGGED_START = b"(?:%s%s|%s.)[\x21\x41]" % (_OF_AN_EYE, _EVEN, _OTHER)
_LONG = _one_of(tag for tag in range(1, 256) if tag & 0x1F < 16)
_SHORT = _one_of(tag for tag in range(256) if 16 <= tag & 0x1F < 24)
_TAGGED = re.compile(_TAGGED_START + b".{4}(?:%s.{4}|%s.{2}){0,40}+\0" % (_LONG, _SHORT), re.S)
_MESSAGE_START = rb"\x18.\x21.{4}\x5e"
_MESSAGE = re.compile(_MESSAGE_START + b"(..)[^\0]{0,65535}+", re.S)
_BLOCK_FLAGS = re.compile(b"\x0f.(?:%s.{4}|%s.{2})*?\xb4(..)" % (_LONG, _SHORT), re.S)
TEXT_OFFSET = 10


def _sample_start(layout: SampleFields, full_time: bool) -> bytes:
    high, low = divmod(layout.flags | edf.IS_SAMPLE | edf.FULL_TIME * full_time, 256)
    return _one_of([high]) + _one_of([low, low | edf.HALF_MS])


@lru_cache(maxsize=256)
def _run(layout: SampleFields, most: int) -> re.Pattern[bytes]:
    """Return the pattern of up to ``most`` samples."""
    size = edf.sample_dtype(*layout).itemsize
    body = b".{%d}" % size
    if layout.flags & edf.HEAD:
        count, tail = _one_of(range(layout.head_words, 256, 16)), 2 * layout.head_words
        body = b".{%d}%s.{%d}" % (size - tail - 1, count, tail)
    starts = (_sample_start(layout, False), _sample_start(layout, True))
    return re.compile(b"(?:%s.%s|%s.{4}%s){1,%d}+" % (starts[0], body, starts[1], body, most), re.S)


@dataclass
class Scan:
    """Where the records are, as offsets into the bytes after the header."""

    runs: dict[SampleFields, list[int]] = field(default_factory=dict)
    """The start and end of each run of up to RUN_SAMPLES samples, one after the other."""
    tagged: list[int] = field(default_factory=list)
    messages: list[int] = field(default_factory=list)
    breaks: list[tuple[int, int]] = field(default_factory=list)
    """Stretches that are no records. The record before one may be damaged too."""
    cut_at: int | None = None
    """Where the whole records stop, in a file with no end mark."""


def scan(data: bytes) -> Scan:
    """Walk through the records. Regular expressions do the stepping, as they run at C's speed."""
    found = Scan()
    layout: SampleFields | None = None
    match_run, runs = re.compile(b"(?!)").match, list[int]()
    at, size = 0, len(data)
    while True:
        if hit := match_run(data, at):
            runs += hit.span()
            at = hit.end()
        elif hit := _TAGGED.match(data, at):
            found.tagged.append(at)
            if data[at] == Type.SAMPLES_START and (
                flags := _BLOCK_FLAGS.match(data, at, hit.end())
            ):
                _announce(found, int.from_bytes(flags[1]))
            at = hit.end()
        elif end := _message_end(data, at):
            found.messages.append(at)
            at = end
        elif at + 2 == size and data.endswith(edf.END_MARK):
            return found
        elif (new := _layout_at(data, at)) and _is_sound(data, at, new, found):
            layout = new
            match_run, runs = _run(layout, RUN_SAMPLES).match, found.runs.setdefault(layout, [])
        else:
            _refuse_extras(data, at, found)
            resumed = _resume(data, at + 1, found)
            if resumed == size and _is_cut(data, at, layout):
                found.cut_at = at
                return found
            found.breaks.append((at, resumed))
            if resumed == size:
                return found
            at = resumed


def _announce(found: Scan, flags: int) -> None:
    """Note a block header's layout, so that its samples can be found after damage."""
    if flags >> 14 and not flags & (edf.HEAD | edf.EXTRAS) and len(found.runs) < 16:
        found.runs.setdefault(SampleFields(flags & ~_PER_SAMPLE), [])


def _message_end(data: bytes, at: int) -> int:
    """Return where the message at ``at`` ends, or 0 if there is none."""
    hit = _MESSAGE.match(data, at)
    if not hit:
        return 0
    end = at + TEXT_OFFSET + int.from_bytes(hit[1]) + 1
    # The text is followed by its own zero, at times by a second, and by the record's.
    padding = data[hit.end() : end] if 0 < end - hit.end() <= 4 and end <= len(data) else b"?"
    return 0 if any(padding) else end


def _layout_at(data: bytes, at: int) -> SampleFields | None:
    """Return the layout of the whole sample that starts at ``at``, if one could."""
    flags = int.from_bytes(data[at : at + 2])
    if not flags >> 14 or not flags & edf.IS_SAMPLE or flags & edf.EXTRAS:
        return None
    layout = SampleFields(flags & ~_PER_SAMPLE)
    end = at + (6 if flags & edf.FULL_TIME else 3) + edf.sample_dtype(*layout).itemsize
    if flags & edf.HEAD and end <= len(data):
        layout = SampleFields(layout.flags, data[end - 1] & 15)
    return layout if end + 2 * layout.head_words <= len(data) else None


def _is_sound(data: bytes, at: int, layout: SampleFields, found: Scan) -> bool:
    return layout in found.runs or (len(found.runs) < 32 and _leads_on(data, at, found.runs))


def _leads_on(data: bytes, at: int, known: Container[SampleFields]) -> bool:
    """Tell whether several records follow each other from ``at``, or lead to the end mark.

    A third of all byte pairs could start a sample, so a new layout counts only if it comes again.
    """
    new, n_new = None, 0
    for n_records in range(_LONGEST_PROOF):
        if n_records >= _SHORTEST_PROOF and n_new != 1:
            return True
        if hit := _TAGGED.match(data, at):
            at = hit.end()
        elif end := _message_end(data, at):
            at = end
        elif (layout := _layout_at(data, at)) and (layout in known or new in (None, layout)):
            if layout not in known:
                new, n_new = layout, n_new + 1
            time_size = 4 if data[at] << 8 & edf.FULL_TIME else 1
            at += 2 + time_size + edf.sample_dtype(*layout).itemsize
        else:
            return at + 2 == len(data) and data.endswith(edf.END_MARK)
    return False


def _resume(data: bytes, at: int, found: Scan) -> int:
    """Return the first sound record from ``at`` on that carries its own time."""
    known = _one_of([Type.SAMPLES_START, Type.SAMPLES_END, Type.EVENTS_START, Type.EVENTS_END])
    starts = [_sample_start(layout, True) for layout in found.runs]
    starts += [_MESSAGE_START, _OF_AN_EYE + _EVEN + b"\x21", known + b".[\x21\x41]"]
    pattern = re.compile(b"|".join(starts), re.S)
    while hit := pattern.search(data, at):
        if _leads_on(data, hit.start(), found.runs):
            return hit.start()
        at = hit.start() + 1
    return len(data)


def _is_cut(data: bytes, at: int, layout: SampleFields | None) -> bool:
    """Tell whether the bytes from ``at`` to the end are the start of one record."""
    rest = data[at : at + 70_000]
    if len(rest) < 3:
        return True
    if layout and int.from_bytes(rest[:2]) & ~_PER_SAMPLE == layout.flags:
        return True
    if rest[0] == Type.MESSAGE and rest[2] == Tag.START:
        return len(rest) <= TEXT_OFFSET + int.from_bytes(rest[8:TEXT_OFFSET])
    return len(rest) < 200 and bool(re.match(_TAGGED_START, rest, re.S))


def _refuse_extras(data: bytes, at: int, found: Scan) -> None:
    """Refuse a file whose first sample announces fields of unknown length."""
    flags = int.from_bytes(data[at : at + 2])
    is_first = found.tagged and not found.breaks and not any(found.runs.values())
    wanted = edf.FULL_TIME | edf.IS_SAMPLE
    if is_first and flags & wanted == wanted and flags & edf.EXTRAS:
        stamps = {data[start + 3 : start + 6] for start in found.tagged[-8:]}
        if data[at + 2 : at + 5] in stamps:
            raise UndecodableError(f"its samples carry extra fields (flags {flags:#06x})")
