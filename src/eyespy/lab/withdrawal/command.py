"""``withdraw``: listing all that is one person's, asking, and erasing it."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import composed, folded, require_safe_name
from eyespy.common.places import forget, noted_in, study_around
from eyespy.lab.withdrawal import sessions
from eyespy.lab.withdrawal.made import find_made, lists, own_pictures, tidy_exports
from eyespy.lab.withdrawal.mentions import Mentions
from eyespy.lab.withdrawal.unlisting import unlist
from eyespy.pipeline.steps import analysis_lock
from eyespy.study.adoption import add_withdrawn
from eyespy.study.folder import Study
from eyespy.study.identity import folders_with_records, identity_of
from eyespy.tasks.admission import Ask, exclusive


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
    code = require_safe_name(composed(participant), "a participant's code")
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
    homes = sessions.own_homes(study, code, every)
    faults += [
        f"{path} was damaged, so its copies on the Host PC are unknown. Delete them by hand."
        for path in sessions.damaged_journals(homes)
    ]
    backups = sessions.backups(study, code, theirs, faults)
    records = sessions.records_in([*theirs, *backups])
    edfs = {p.edf: record.start.kind for record in records for p in record.parts if p.edf}
    adopted = sessions.adopted_recordings(
        {*theirs, *(f for f in every if f.parent in homes)}, faults
    )
    codes = {who.key.participant for who in every.values() if who}
    mentions = Mentions(code, [*edfs, *(name for name, _ in adopted)], codes)

    beside = list(sessions.files_beside(study, {*every, *homes, *doubted, *inner}))
    made = find_made(study, code, mentions, beside)
    loose = sessions.loose_copies(
        study, [*theirs, *backups], every.keys() - theirs.keys(), beside, faults
    )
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
    own = {study.root / name for name in ("", *sessions.BY_CODE)}
    for folder in sorted({path.parent for path in erased} - own, reverse=True):
        if folder.is_relative_to(study.root) or folded(folder.name) == folded(code):
            with suppress(OSError):  # it holds something else
                folder.rmdir()
