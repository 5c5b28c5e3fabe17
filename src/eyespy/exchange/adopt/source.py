"""The recordings in a folder, each once, and whose they are."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from eyespy.common.errors import InputError
from eyespy.common.files import digest, file_stem
from eyespy.common.progress import track
from eyespy.recordings.fixation_table import participant_of
from eyespy.recordings.model import Recording
from eyespy.recordings.read import SUFFIXES, read_recording
from eyespy.study.adoption import ADOPTION
from eyespy.study.keys import FIRST_SESSION, SessionKey, session_name
from eyespy.study.settings.adopt import ADOPTED_TASK


@dataclass(frozen=True)
class Original:
    """A recording in the source. To save memory, ``recording`` may lack its samples."""

    path: Path
    key: SessionKey | None
    """None if the pattern for participants does not match its path."""
    recording: Recording
    n_samples: int
    digests: frozenset[str]
    twins: tuple[Path, ...] = ()
    """The other files that hold the same recording."""


def files_under(root: Path) -> list[Path]:
    """Return the files at any depth, but for hidden ones and the sessions of an adopted study."""
    files, seen = [], set()
    for folder, inner, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in seen or ADOPTION in names:
            inner.clear()
            continue
        seen.add(real)
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        files += [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
    return [path for path in files if path.is_file()]


def read_originals(
    root: Path, files: Iterable[Path], pattern: str | None
) -> tuple[list[Original], dict[Path, str]]:
    """Return the best copy of each recording among ``files``, and why others cannot be read."""
    copies, unread = [], {}
    paths = [path for path in files if path.name.lower().endswith(SUFFIXES)]
    for path in track(paths, "Reading recordings"):
        try:
            recording = read_recording(path)
        except InputError as fault:
            unread[path] = str(fault)
        except OSError as fault:
            unread[path] = f"{path}: {fault.strerror}. Check that you may read the file."
        else:
            digests = {digest(path), *_content_digests(recording, path.relative_to(root))}
            n_samples = len(recording.samples)
            if len(recording.blocks):
                recording = replace(recording, samples=recording.samples.iloc[:0].copy())
            key = session_key(root, path, pattern)
            copies.append(Original(path, key, recording, n_samples, frozenset(digests)))
    return sorted(map(_best, _grouped(copies)), key=lambda original: original.path), unread


def session_key(root: Path, path: Path, pattern: str | None) -> SessionKey | None:
    """Search the path below ``root`` first, so that no folder above it can pass for a person."""
    participant, session = participant_of(path.name), FIRST_SESSION
    if pattern:
        paths = (path.relative_to(top).as_posix() for top in (root, root.parent))
        hit = next(filter(None, (re.search(pattern, text) for text in paths)), None)
        if hit is None:
            return None
        groups = hit.groupdict()
        if not groups:
            participant = hit[1] if hit.re.groups else hit[0]
        participant = groups.get("participant", participant)
        session = groups.get("session") or session
        if not participant:
            return None
    participant, session = (unicodedata.normalize("NFC", name) for name in (participant, session))
    return SessionKey(file_stem(participant), ADOPTED_TASK, file_stem(session_name(session)))


def started(recording: Recording) -> str:
    """Return the date in the header as ISO 8601, or an empty string."""
    hit = re.search(r"^DATE: *(.+)", "\n".join(recording.header), re.MULTILINE)
    try:
        return datetime.strptime(hit[1].strip() if hit else "", "%a %b %d %H:%M:%S %Y").isoformat()
    except ValueError:
        return ""


def _content_digests(recording: Recording, place: Path) -> Iterator[str]:
    """Yield digests that survive conversion to ASC, with either eye and with or without samples."""
    messages, date = recording.messages, started(recording)
    told = sorted(messages["text"][messages["text"].str.match(r"TRIALID|!V |var ")])
    for eye in recording.eyes:
        fixations = recording.fixations[recording.fixations["eye"] == eye]
        gaze = fixations[["start_ms", "x_px", "y_px"]].dropna().to_numpy()
        if not len(gaze):
            gaze = recording.samples[["time_ms", f"{eye}_x_px", f"{eye}_y_px"]].dropna().to_numpy()
        if len(gaze):
            # An ASC has whole milliseconds and tenths of a pixel.
            rounded = np.column_stack([np.floor(gaze[:, 0]), np.round(gaze[:, 1:] * 10)])
            yield _digest_of(date, told, hashlib.sha256(rounded.astype("<i8").tobytes()).digest())
    if len(recording.blocks):
        # Files of one name that begin alike are one recording, even if one of them is cut off.
        name = place.with_name(participant_of(place.name)).as_posix().casefold()
        if date:
            yield _digest_of(date, name, int(recording.blocks["start_ms"].iloc[0]))


def _digest_of(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _grouped(copies: Sequence[Original]) -> list[list[Original]]:
    groups: list[list[Original]] = []
    for copy in copies:
        same = [group for group in groups if any(copy.digests & each.digests for each in group)]
        groups = [group for group in groups if not any(group is each for each in same)]
        groups.append([copy, *(each for group in same for each in group)])
    return groups


def _best(copies: Sequence[Original]) -> Original:
    """Take the fullest copy's content, under the name that is likeliest to be the first."""
    first = min(copies, key=_oddness_of_name)
    best = min(
        copies,
        key=lambda copy: (
            -copy.n_samples,
            -len(copy.recording.fixations),
            len(copy.recording.damage),
            _oddness_of_name(copy),
        ),
    )
    return replace(
        best,
        key=first.key,
        digests=frozenset().union(*(copy.digests for copy in copies)),
        twins=tuple(sorted(copy.path for copy in copies if copy is not best)),
    )


def _oddness_of_name(copy: Original) -> tuple[object, ...]:
    stem, texts = participant_of(copy.path.name), copy.recording.messages["text"]
    names_itself = texts.str.contains(rf"[/\\ ]{re.escape(stem)}[/\\_-]").any()
    return (
        copy.key is None,
        not names_itself,
        stem != copy.path.parent.name,
        bool(re.search("copy|backup", "/".join(copy.path.parts[-2:]), re.IGNORECASE)),
        copy.recording.format != "edf",
        len(stem),
        len(copy.path.parts),
        copy.path,
    )
