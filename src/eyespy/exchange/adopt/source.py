"""The recordings in a folder, each once, and whose they are."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eyespy.common.errors import InputError
from eyespy.common.files import digest, file_stem
from eyespy.common.progress import track
from eyespy.recordings.identity import (
    Content,
    content_of,
    find_person,
    fullest,
    grouped,
    participant_of,
    same_recordings,
    started,
    trial_messages,
)
from eyespy.recordings.model import Recording
from eyespy.recordings.read import SUFFIXES, read_recording
from eyespy.study.adoption import ADOPTION
from eyespy.study.keys import FIRST_SESSION, SessionKey, plain_session
from eyespy.study.settings.adopt import ADOPTED_TASK


@dataclass(frozen=True)
class Original:
    """A recording in the source. To save memory, ``recording`` may lack its samples."""

    path: Path
    key: SessionKey | None
    """None if the pattern for participants does not match its path."""
    recording: Recording
    content: Content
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
            content = content_of(recording)
            if len(recording.blocks):
                recording = replace(recording, samples=recording.samples.iloc[:0].copy())
            key = session_key(root, path, pattern)
            copies.append(Original(path, key, recording, content, frozenset(digests)))
    return sorted(map(_best, _grouped(copies)), key=lambda original: original.path), unread


def session_key(root: Path, path: Path, pattern: str | None) -> SessionKey | None:
    """Search the path below ``root`` first, so that no folder above it can pass for a person."""
    person: tuple[str, str | None] | None = participant_of(path.name), None
    if pattern:
        person = find_person(
            pattern, [path.relative_to(top).as_posix() for top in (root, root.parent)]
        )
    if person is None:
        return None
    session = plain_session(person[1] or FIRST_SESSION)
    return SessionKey(file_stem(person[0]), ADOPTED_TASK, file_stem(session))


def _content_digests(recording: Recording, place: Path) -> Iterator[str]:
    """Yield what the study keeps to know a recording again, even converted or withdrawn."""
    told, date = sorted(trial_messages(recording)), started(recording)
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
    firsts: dict[str, int] = {}
    pairs = [
        (firsts.setdefault(each, n), n) for n, copy in enumerate(copies) for each in copy.digests
    ]
    pairs += same_recordings([copy.content for copy in copies])
    return [[copies[n] for n in group] for group in grouped(len(copies), pairs)]


def _best(copies: Sequence[Original]) -> Original:
    """Take the fullest copy's content, under the name that is likeliest to be the first."""
    first = min(copies, key=_oddness_of_name)
    best = min(
        (copies[n] for n in fullest([each.content for each in copies])), key=_oddness_of_name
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
