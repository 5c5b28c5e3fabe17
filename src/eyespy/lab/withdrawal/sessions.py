"""Finding one person's sessions: anywhere in the study, in its backups, and as loose files."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from eyespy.common.digests import Digests
from eyespy.common.errors import InputError
from eyespy.common.files import folded
from eyespy.common.places import noted_in
from eyespy.study.folder import Study, is_place_of
from eyespy.study.identity import Identity, folders_with_records, identity_of, recorded_prints
from eyespy.study.session import JOURNAL, SessionRecord
from eyespy.tasks.transfer import backup_of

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
    named = {study.given_rig.backup_folder} if study.given_rig else set()
    found, designs = [], []
    for record in records_in(dict.fromkeys([*study.session_folders(), *theirs])):
        own = {study.given_rig.backup_folder} if study.given_rig else set()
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
    roots = {study.root / Path(place).expanduser() for place in named - {""}}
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


def raw_digests(folders: Iterable[Path], digests: Digests) -> set[str]:
    """Return the digests of the sessions' recordings, as they are and as they were recorded."""
    found = set()
    for folder in folders:
        found |= {digest for _, digest in digests.of_each(filter(is_raw, folder.rglob("*")))}
        with suppress(InputError):
            found |= {each.digest for each in recorded_prints(folder).values()}
    return found


def is_raw(path: Path) -> bool:
    return path.suffix.lower() in _RAW and path.is_file() and path.stat().st_size > 0


def damaged_journals(homes: Iterable[Path]) -> Iterator[Path]:
    for journal in sorted(path for home in homes for path in home.rglob(JOURNAL)):
        if not records_in([journal.parent]):
            yield journal
