"""Erasing a participant who asks for it."""

import os
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import digest, folded, require_safe_name
from eyespy.common.places import forget, noted_in, study_around
from eyespy.lab.live import DUMMY_HOST
from eyespy.lab.withdrawal import sessions
from eyespy.lab.withdrawal.made import find_made, lists, own_pictures, tidy_exports
from eyespy.lab.withdrawal.mentions import Mentions
from eyespy.lab.withdrawal.unlisting import unlist
from eyespy.pipeline.session_steps import digests_of
from eyespy.pipeline.steps import analysis_lock
from eyespy.recordings.read import SUFFIXES
from eyespy.study.adoption import ADOPTION, Adoption, add_withdrawn
from eyespy.study.folder import Study
from eyespy.study.identity import Identity, folders_with_records, identity_of, recorded_prints
from eyespy.tasks.admission import SET_ASIDE, Ask, exclusive


@dataclass(frozen=True)
class Withdrawal:
    erased: tuple[Path, ...]
    host_files: tuple[str, ...]
    """Recordings on the tracker's Host PC, which only its own file manager can delete."""
    faults: tuple[str, ...]
    """What could not be erased, each with the next step."""
    originals: tuple[str, ...] = ()
    """The names of adopted recordings, whose originals lie outside the study."""
    moved: tuple[Path, ...] = ()
    """Folders to which eyespy once wrote, and which are no longer there."""

    def __str__(self) -> str:
        lines = ["Erased:"]
        lines += [f"  the results in {p}" if p.exists() else f"  {p}" for p in self.erased]
        if self.host_files:
            lines.append(f"Now delete these on the Host PC: {', '.join(self.host_files)}")
        if self.originals:
            lines.append(
                f"The originals remain in the folder that they were adopted from: delete "
                f"{', '.join(self.originals)} and any WAVs there yourself. They will never be "
                "adopted again."
            )
        lines += [
            f"{path} is gone. If it or the study was moved, look for it by hand."
            for path in self.moved
        ]
        lines.append(
            "Run `eyespy analyze` for new results. Copies made elsewhere are yours to delete."
        )
        return "\n".join(lines)


def withdraw_participant(study: Path | str, participant: str, *, ask: Ask) -> Withdrawal:
    """Erase a participant's sessions, reviews, backups and rows, and all that was made from them.

    ``ask`` is shown the list first, and nothing is erased unless it returns True. Files that
    eyespy did not write stay; ``faults`` names those that mention the person. The other
    participants' cached steps are kept.
    """
    opened = Study.open(Study.open(study).root.resolve())
    code = require_safe_name(unicodedata.normalize("NFC", participant), "a participant's code")
    with exclusive(opened), analysis_lock(opened):
        return _withdraw(opened, code, ask)


def _withdraw(study: Study, code: str, ask: Ask) -> Withdrawal:
    faults: list[str] = []
    every = {folder: identity_of(folder) for folder in folders_with_records(study.root)}
    inner = {around for folder in every if (around := study_around(folder))} - {study.root}
    faults += [
        f"{other} is a study of its own, and has a {code} too. If that is the same person, "
        "withdraw them there as well."
        for other in sorted(inner)
        if any(sessions.is_theirs(every[f], code) for f in every if f.is_relative_to(other))
    ]
    every = {folder: who for folder, who in every.items() if inner.isdisjoint(folder.parents)}
    theirs = {f: who for f, who in every.items() if who and sessions.is_theirs(who, code)}
    doubted = set(sessions.namesakes(study, theirs))
    faults += [
        f"{home} may be another person with the same code. If it is not, withdraw {code} again."
        for home in sorted(doubted)
    ]
    theirs = {folder: who for folder, who in theirs.items() if folder.parent not in doubted}
    homes = _homes(study, code, every)
    faults += [
        f"{path} was damaged, so its copies on the Host PC are unknown. Delete them by hand."
        for path in sessions.damaged_journals(homes)
    ]
    backups = sessions.backups(study, code, theirs, faults)
    records = sessions.records_in([*theirs, *backups])
    edfs = {p.edf: record.start.kind for record in records for p in record.parts if p.edf}
    adopted = _adopted({*theirs, *(f for f in every if f.parent in homes)}, faults)
    codes = {who.key.participant for who in every.values() if who}
    mentions = Mentions(code, [*edfs, *(name for name, _ in adopted)], codes)

    beside = list(_beside(study, {*every, *homes, *doubted, *inner}))
    made = find_made(study, code, mentions, beside)
    loose = _loose_copies(study, [*theirs, *backups], every.keys() - theirs.keys(), beside, faults)
    loose += own_pictures(study, theirs, every.keys() - theirs.keys(), made)
    tables = [*made.tables, *(t for t in study.root.glob("participants*.csv") if lists(t, code))]
    # The sessions go last: should this be cut short, they still lead to everything else.
    doomed = _outermost([*made.folders, *loose, *backups, *homes, *theirs])
    if not doomed and not tables:
        if left := [*faults, *_left(beside, mentions, code)]:
            raise InputError("\n".join([f"{study.root}: it has no session of {code}.", *left]))
        hint = spelling_hint(code, sorted(codes))
        raise InputError(f"{study.root}: it holds nothing of {code}. {hint}")
    listed = [
        *map(str, doomed),
        *(f"{table} (their rows)" for table in tables),
        *(f"{each.folder} (what 'eyespy {each.command}' wrote)" for each in made.receipts),
    ]
    question = "\n  ".join([f"This erases {code} for good:", *listed])
    if not ask(f"{question}\nErase?"):
        raise InputError(f"{question}\nNothing was erased. Answer y at a terminal, or add --yes.")

    moved = tuple({path.parent for path in noted_in(study.root) if not path.parent.exists()})
    if adopted:
        add_withdrawn(study.root, (each for _, digests in adopted for each in digests))
    cached = (
        p for p in study.cache.iterdir() if p.name[0] == "." or folded(p.name) == folded(code)
    )
    drafts = (path for path in beside if path.name.startswith(".partial-"))
    for path in (*made.files, *(each.path for each in made.receipts), *cached, *drafts):
        if path.name != ".lock":
            _erase(path, faults)
    for table in tables:
        try:
            unlist(table, code)
        except (InputError, OSError):
            faults.append(f"{table}: delete the rows of {code} by hand.")
    for path in doomed:
        if path.is_symlink():
            faults.append(f"{path} was only a link. Delete {path.resolve()} by hand.")
        _erase(path, faults)
    _remove_emptied([*doomed, *made.files], code, study)
    tidy_exports(made, code, {table.parent for table in tables} | {e.folder for e in made.exports})
    forget(study.root, [*doomed, *(each.path for each in made.receipts)])
    faults += _left([*beside, *made.changed], mentions, code)
    on_host = tuple(name.upper() for name, kind in edfs.items() if kind != "simulated")
    erased = (*doomed, *dict.fromkeys(each.folder for each in made.receipts))
    return Withdrawal(erased, on_host, tuple(faults), tuple(name for name, _ in adopted), moved)


def _homes(study: Study, code: str, every: dict[Path, Identity | None]) -> list[Path]:
    """Return the study's own folders for the code, and refuse if they hold anybody else."""
    homes = [
        home
        for name in (DUMMY_HOST, "review", SET_ASIDE, "data")
        for home in (study.root / name).glob("*")
        if folded(home.name).partition(" (")[0] == folded(code)
    ]
    for folder, who in every.items():
        if who and not sessions.is_theirs(who, code) and not set(homes).isdisjoint(folder.parents):
            raise InputError(
                f"{folder}: this session was recorded as {who.key.participant}, so nothing was "
                f"erased. Move it to data/{who.key.path}, and withdraw that code too if it is the "
                "same person."
            )
    return homes


def _beside(study: Study, passed_over: set[Path]) -> Iterator[Path]:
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


def _loose_copies(
    study: Study, theirs: list[Path], others: Iterable[Path], beside: list[Path], faults: list[str]
) -> list[Path]:
    """Return the copies of their recordings, under whatever name, that are no session's own."""
    digests = digests_of(study)
    wanted = sessions.raw_digests(theirs, digests)
    found = [path for path in filter(sessions.is_raw, beside) if digests.of(path) in wanted]
    for folder in sorted(others):
        for path in filter(sessions.is_raw, folder.glob("*.wav")):
            with suppress(InputError):
                if digests.of(path) not in wanted or folder.parent in {f.parent for f in theirs}:
                    continue
                if not (recorded := recorded_prints(folder).get(path.name)):
                    faults.append(f"{path} equals a WAV of theirs. Listen, and delete it if it is.")
                elif recorded.digest != digests.of(path):
                    found.append(path)
    return found


def _left(paths: Iterable[Path], mentions: Mentions, code: str) -> list[str]:
    return [
        f"{path} mentions {code}, and is not eyespy's to change. Edit or delete it by hand."
        for path in dict.fromkeys(paths)
        if path.exists()
        and (mentions.in_name(path) or (path.name[0] != "." and mentions.in_file(path)))
    ]


def _outermost(paths: Iterable[Path]) -> list[Path]:
    there = dict.fromkeys(path for path in paths if path.exists())
    return [path for path in there if there.keys().isdisjoint(path.parents)]


def _erase(path: Path, faults: list[str]) -> None:
    try:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    except OSError as fault:
        faults.append(f"{path} could not be erased ({fault.strerror}). Delete it by hand.")


def _remove_emptied(erased: Iterable[Path], code: str, study: Study) -> None:
    own = {study.root / name for name in ("", DUMMY_HOST, "review", SET_ASIDE, "data")}
    for folder in sorted({path.parent for path in erased} - own, reverse=True):
        if folder.is_relative_to(study.root) or folded(folder.name) == folded(code):
            with suppress(OSError):  # it holds something else
                folder.rmdir()


def _adopted(folders: Iterable[Path], faults: list[str]) -> list[tuple[str, tuple[str, ...]]]:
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
