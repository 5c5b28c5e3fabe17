"""Finding one person's sessions: anywhere in the study, in its backups, and as loose files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from eyespy.common.digests import Digests
from eyespy.common.errors import InputError
from eyespy.common.files import digest, folded
from eyespy.common.places import noted_in
from eyespy.pipeline.session_steps import digests_of
from eyespy.recordings.read import SUFFIXES
from eyespy.study.adoption import ADOPTION, Adoption
from eyespy.study.folder import DUMMY_HOST, SET_ASIDE, Study, is_place_of
from eyespy.study.identity import Identity, folders_with_records, identity_of, recorded_prints
from eyespy.study.session import JOURNAL, SessionRecord
from eyespy.tasks.transfer import backup_of

BY_CODE = (DUMMY_HOST, "review", SET_ASIDE, "data")
"""The study's folders that have one for each participant."""
_RAW = (".wav", ".flac", ".edf", ".asc", ".gz", ".earlier")


def is_theirs(identity: Identity | None, code: str) -> bool:
    return identity is not None and folded(identity.key.participant) == folded(code)


def records_in(folders: Iterable[Path]) -> list[SessionRecord]:
    """Return those sessions that have a readable journal."""
    records = []
    for folder in folders:
        with suppress(InputError):
            records.append(SessionRecord.open(folder))
    return records


def namesakes(study: Study, theirs: dict[Path, Identity]) -> Iterator[Path]:
    """Yield the folders, such as data/lab2/P02, that may be another person under the same code."""
    for folder, identity in theirs.items():
        if folder.is_relative_to(study.data) and is_place_of(folder, identity.key):
            used = study.session_folder(*identity.key)
            if used.parent != folder.parent and identity_of(used) not in (None, identity):
                yield folder.parent


def backups(study: Study, code: str, theirs: dict[Path, Identity], faults: list[str]) -> list[Path]:
    """Return the person's copies in every backup folder that the study has ever named.

    Studies may share a backup folder. A copy whose session is gone counts as this study's if the
    study noted it, or if it has the study's design and no session has taken its place.
    """
    current = {study.given_rig.backup_folder} if study.given_rig else set()
    named, found, designs = set(current), [], []
    for record in records_in(dict.fromkeys([*study.session_folders(), *theirs])):
        own = set(current)
        with suppress(InputError):
            own.add(record.rig.backup_folder)
        named |= own
        designs.append(record.start.design)
        for place in sorted(own - {""}) if record.folder in theirs else ():
            if (copy := backup_of(study, place, record.start)).parents[1].is_dir():
                found.append(copy)
            else:
                faults.append(f"{copy} could not be reached. Connect its disk and delete it.")
    noted = noted_in(study.root)
    roots = {study.backup_root(place) for place in named - {""}}
    homes = {
        home for root in roots for home in root.glob("*/") if folded(home.name) == folded(code)
    }
    for home in sorted(homes):
        others = {copy: identity_of(copy) for copy in folders_with_records(home)}
        found += [copy for copy in others if copy.resolve() in noted]
        others = {copy: identity for copy, identity in others.items() if copy not in found}
        keys = {identity.key for identity in theirs.values()}
        is_replaced = any(identity and identity.key in keys for identity in others.values())
        if not is_replaced:
            found += [each.folder for each in records_in(others) if each.start.design in designs]
        faults += [
            f"{path} may be {code} of another study. If it is this study's, delete it by hand."
            for path in sorted(home.glob("[!.]*"))
            if path not in found
        ]
    return found


def _raw_digests(folders: Iterable[Path], digests: Digests) -> set[str]:
    """Return the digests of the sessions' recordings, as they are and as they were recorded."""
    found = set()
    for folder in folders:
        found |= {digest for _, digest in digests.of_each(filter(_is_raw, folder.rglob("*")))}
        with suppress(InputError):
            found |= {each.digest for each in recorded_prints(folder).values()}
    return found


def _is_raw(path: Path) -> bool:
    return path.suffix.lower() in _RAW and path.is_file() and path.stat().st_size > 0


def damaged_journals(homes: Iterable[Path]) -> Iterator[Path]:
    for journal in sorted(path for home in homes for path in home.rglob(JOURNAL)):
        if not records_in([journal.parent]):
            yield journal


def own_homes(study: Study, code: str, every: dict[Path, Identity | None]) -> list[Path]:
    """Return the study's own folders for the code, and refuse if they hold anybody else."""
    homes = [
        home
        for name in BY_CODE
        for home in (study.root / name).glob("*")
        if folded(home.name).partition(" (")[0] == folded(code)
    ]
    for folder, who in every.items():
        if who and not is_theirs(who, code) and not set(homes).isdisjoint(folder.parents):
            raise InputError(
                f"{folder}: this session was recorded as {who.key.participant}, so nothing was "
                f"erased. Move it to data/{who.key.path}, and withdraw that code too if it is the "
                "same person."
            )
    return homes


def files_beside(study: Study, passed_over: set[Path]) -> Iterator[Path]:
    """Yield the study's files and folders, but for sessions, stimuli and the cache."""
    passed_over = {*passed_over, study.cache, study.stimuli}
    for folder, inner, files in os.walk(study.root):
        inner[:] = sorted(
            name
            for name in inner
            if Path(folder, name) not in passed_over
            and (name[0] != "." or name.startswith(".partial-"))
        )
        yield from (Path(folder, name) for name in (*inner, *sorted(files)))


def loose_copies(
    study: Study, theirs: list[Path], others: Iterable[Path], beside: list[Path], faults: list[str]
) -> list[Path]:
    """Return the copies of their recordings, under whatever name, that are no session's own."""
    digests = digests_of(study)
    wanted = _raw_digests(theirs, digests)
    found = [path for path in filter(_is_raw, beside) if digests.of(path) in wanted]
    for folder in sorted(others):
        for path in filter(_is_raw, folder.glob("*.wav")):
            with suppress(InputError):
                if digests.of(path) not in wanted or folder.parent in {f.parent for f in theirs}:
                    continue
                if not (recorded := recorded_prints(folder).get(path.name)):
                    faults.append(f"{path} equals a WAV of theirs. Listen, and delete it if it is.")
                elif recorded.digest != digests.of(path):
                    found.append(path)
    return found


def adopted_recordings(
    folders: Iterable[Path], faults: list[str]
) -> list[tuple[str, tuple[str, ...]]]:
    """Return the name and the digests of each adopted recording."""
    found = []
    for path in filter(Path.exists, sorted(folder / ADOPTION for folder in folders)):
        try:
            record = Adoption.read(path.parent)
            found.append((record.recording, record.digests))
        except InputError:
            files = (file for file in path.parent.iterdir() if file.name.lower().endswith(SUFFIXES))
            found += [(file.name, (digest(file),)) for file in files]
            faults.append(
                f"{path} was damaged, so a converted copy of its recording could be adopted again. "
                "Delete every copy of the original."
            )
    return found
