"""Opening a recording, whose content decides how it is read."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Literal

from eyespy.common.errors import InputError
from eyespy.recordings.asc.reader import parse_asc
from eyespy.recordings.assembly import Found, assemble
from eyespy.recordings.edf import format as edf_format
from eyespy.recordings.edf.reader import RefusedError, parse_edf, unpacked_limit
from eyespy.recordings.edf.scan import UndecodableError
from eyespy.recordings.model import Recording

LIMIT_MB = 4000
SUFFIXES = (".edf", ".asc", ".edf.gz", ".asc.gz")
_CHUNK_BYTES = 1 << 20
_HEAD_BYTES = 1 << 16
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_ASC_LINE = re.compile(
    rb"^(?:\*\* (?:CONVERTED FROM|TYPE: EDF|DATE: )|MSG[ \t]+\d[\d.,]*[ \t]"
    rb"|START[ \t]+\d[\d.,]*\s+[A-Z]"
    rb"|[SE](?:FIX|SACC|BLINK)[ \t]+[LR][ \t]+\d)",
    re.MULTILINE,
)
_ASC_SAMPLE = re.compile(rb"\s*\d+(?:\.\d+)?(?:[ \t]+(?:-?\d+\.\d|\.)){3,}[-\d\s.A-Z]*\n")
_MEDICAL_EDF = (b"0       ", b"\xffBIOSEMI")


def read_recording(path: Path | str, *, extras: bool = False) -> Recording:
    """Read an EyeLink EDF, plain or compressed, or an ASC. Either may be gzipped.

    A damaged file gives all that is sound, and ``damage`` says what was lost. ``extras`` adds
    every other stored field to the samples and events: HREF and raw positions, resolution,
    velocities, status words and inputs.
    """
    path = Path(path)
    file_format = _format(path)
    if file_format is None:
        raise InputError(
            f"{path}: this is neither an EyeLink EDF nor an ASC. Check that it is the right file; "
            "if SR Research's edf2asc can open it, read the ASC that it makes."
        )
    damage: list[str] = []
    try:
        chunks = _chunks(path, damage)
        if file_format == "edf":
            found = parse_edf(b"".join(chunks), extras=extras)
        else:
            found = parse_asc(chunks, path.stat().st_size, extras=extras)
    except RefusedError as fault:
        raise InputError(f"{path}: {fault}") from None
    except UndecodableError as fault:
        raise InputError(
            f"{path}: eyespy cannot decode this variant of EDF: {fault}. Convert it with SR "
            "Research's edf2asc, and read the ASC."
        ) from None
    found.damage += damage
    if found.damage and _is_empty(found):
        raise InputError(
            f"{path}: nothing in it can be read. {found.damage[0]} Copy the EDF from the Host PC "
            "again, or convert it again with SR Research's edf2asc and its default options."
        )
    return assemble(path.name, file_format, found, extras=extras)


def is_recording(path: Path | str) -> bool:
    """Tell an EDF or ASC from a table. A missing, empty or medical file raises InputError."""
    return _format(Path(path)) is not None


def _is_empty(found: Found) -> bool:
    tables = [found.samples, *(piece for pieces in found.pieces.values() for piece in pieces)]
    has_rows = any(len(values) for table in tables for values in table.values())
    return not (has_rows or found.blocks or len(found.message_ms))


def _format(path: Path) -> Literal["edf", "asc"] | None:
    if not path.is_file():
        fault = "this is a folder, not a file" if path.is_dir() else "there is no such file"
        raise InputError(f"{path}: {fault}. Check the name and the folder.")
    if path.stat().st_size > LIMIT_MB * 1e6:
        raise InputError(
            f"{path}: the file is larger than the limit of {LIMIT_MB:,} MB. Check that it is the "
            "right file, or convert it in parts."
        )
    head = next(_chunks(path, [], _HEAD_BYTES), b"")
    if not head:
        raise InputError(f"{path}: the file is empty. Copy it from its source again.")
    if head.startswith(edf_format.SIGNATURE) or edf_format.SIGNATURE.startswith(head):
        return "edf"
    if head.startswith(_MEDICAL_EDF) and b"\n" not in head[:256]:
        raise InputError(
            f"{path}: this is a European Data Format file (EEG or other medical signals), which "
            "only shares the extension with EyeLink's EDF. Open it with an EEG tool such as MNE, "
            "and give eyespy the tracker's file or the ASC that edf2asc makes of it."
        )
    return "asc" if _ASC_LINE.search(head) or _ASC_SAMPLE.match(head) else None


def _chunks(path: Path, damage: list[str], size: int = _CHUNK_BYTES) -> Iterator[bytes]:
    """Yield the file's content; UTF-16 comes as UTF-8, and lone returns as line feeds."""
    chunks = _stored_chunks(path, damage, size)
    first = next(chunks, b"")
    if first.startswith(_UTF_16_MARKS):
        recoder = codecs.getincrementaldecoder("utf-16")("replace")
        yield recoder.decode(first).encode()
        yield from (recoder.decode(chunk).encode() for chunk in chunks)
    elif b"\r" in first[:1000] and b"\n" not in first[:_HEAD_BYTES] and first[:1] in b"*M123456789":
        yield from (chunk.replace(b"\r", b"\n") for chunk in chain([first], chunks))
    else:
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from chunks


def _stored_chunks(path: Path, damage: list[str], size: int) -> Iterator[bytes]:
    with path.open("rb") as stream:
        if not stream.peek(2).startswith(b"\x1f\x8b"):
            yield from iter(lambda: stream.read(size), b"")
            return
        unpacked, chunk = gzip.GzipFile(fileobj=stream), bytearray()
        limit = unpacked_limit(path.stat().st_size)
        try:
            while piece := unpacked.read1(size):
                chunk += piece
                if unpacked.tell() > limit:
                    raise InputError(
                        f"{path}: it unpacks to more than {limit / 1e6:,.0f} MB, the limit for "
                        "its size. If it is a real recording, unpack it first."
                    )
                if len(chunk) >= size:
                    yield bytes(chunk)
                    chunk.clear()
        except EOFError:
            damage.append("The gzip file is cut off.")
        except (gzip.BadGzipFile, zlib.error) as fault:
            raise InputError(
                f"{path}: the gzip file is damaged ({fault}). Copy it from its source again."
            ) from None
        yield bytes(chunk)
