"""Erasing a participant who asks for it."""

import codecs
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import digest, folded, replacing, write_text
from eyespy.common.schemas import PARTICIPANTS, Column
from eyespy.common.table_files import read_table
from eyespy.lab.live import DUMMY_HOST
from eyespy.pipeline.steps import analysis_lock
from eyespy.recordings.read import SUFFIXES
from eyespy.study.adoption import ADOPTION, Adoption, add_withdrawn
from eyespy.study.folder import Study
from eyespy.study.session import JOURNAL, SessionRecord
from eyespy.tasks.admission import SET_ASIDE, Ask, checked_code, codes_in, exclusive
from eyespy.tasks.transfer import backup_of

_OWN_FOLDERS = ("data", "review", "results", "stimuli", SET_ASIDE, DUMMY_HOST)
_EXPORTED = (".wav", ".textgrid")
_UTF16_BY_MARK = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# A row of a table: a line, which goes on while a quoted cell is open.
_LINE = re.compile(r"""(?:(?<![^,;\t|\r\n])"(?:[^"]|"")*+"|[^\r\n])*+(?:\r\n?|\n|\Z)""")
# Only the code is interpreted, so that a fault in another column never hinders a withdrawal.
_CODE_COLUMNS = {
    "participants.csv": ("code", PARTICIPANTS["code"]),
    "clips.csv": ("participant", Column("text", required=True)),
}


@dataclass(frozen=True)
class Withdrawal:
    erased: tuple[Path, ...]
    host_files: tuple[str, ...]
    """Recordings on the tracker's Host PC, which only its own file manager can delete."""
    faults: tuple[str, ...]
    """What could not be erased, each with the next step."""
    originals: tuple[str, ...] = ()
    """The names of adopted recordings, whose originals lie outside the study."""

    def __str__(self) -> str:
        lines = ["Erased:", *(f"  {path}" for path in self.erased)]
        if self.host_files:
            lines.append(f"Now delete these on the Host PC: {', '.join(self.host_files)}")
        if self.originals:
            lines.append(
                f"The originals remain in the folder that they were adopted from: delete "
                f"{', '.join(self.originals)} and any WAVs there yourself. They will never be "
                "adopted again."
            )
        lines.append(
            "Run `eyespy analyze` for new results. Copies made elsewhere are yours to delete."
        )
        return "\n".join(lines)


def withdraw_participant(study: Path | str, participant: str, *, ask: Ask) -> Withdrawal:
    """Erase a participant's sessions, reviews, backups, exports and rows, and all results.

    ``ask`` is shown the list first, and nothing is erased unless it returns True. Exports are
    found only inside the study folder. The other participants' cached steps are kept.
    """
    opened = Study.open(study)
    with exclusive(opened), analysis_lock(opened):
        code = checked_code(opened, participant)
        homes = [opened.root / name / code for name in (DUMMY_HOST, "review", SET_ASIDE, "data")]
        sessions, faults = _sessions(homes[-2:])
        backups = list(_backups(opened, sessions, faults))
        exports = list(_exports(opened, code, faults))
        doomed = [path for path in dict.fromkeys((*backups, *exports, *homes)) if path.exists()]
        clips = (path for path in _beside_study(opened) if path.name == "clips.csv")
        tables = [opened.root / "participants.csv", *clips]
        tables = [table for table in tables if _lists(table, code, faults)]
        if not doomed and not tables:
            raise InputError(
                f"{opened.root}: it holds nothing of {code}. "
                + spelling_hint(code, codes_in(opened))
            )
        listed = [*doomed, *(f"{table} (their rows)" for table in tables), opened.results]
        question = "\n  ".join([f"This erases {code} for good:", *map(str, listed)])
        if not ask(f"{question}\nErase?"):
            raise InputError(
                f"{question}\nNothing was erased. Answer y at a terminal, or add --yes."
            )
        adopted = _adopted(opened.data / code, faults)
        if adopted:
            add_withdrawn(opened.root, (each for _, digests in adopted for each in digests))
        # The sessions go last: should this be cut short, they still lead to their backups.
        for path in _results(opened, code):
            _erase(path)
        for table in tables:
            try:
                _unlist(table, code)
            except InputError:
                faults.append(f"{table}: delete the rows of {code} by hand.")
        for path in exports:
            _unlist_from_bids(path)
        for path in doomed:
            if path.is_symlink():
                faults.append(f"{path} was only a link. Delete {path.resolve()} by hand.")
            _erase(path)
        for parent in {path.parent for path in backups if path in doomed}:
            if not any(parent.iterdir()):
                parent.rmdir()
    on_host = [part.edf for s in sessions if s.start.kind != "simulated" for part in s.parts]
    names = tuple(name.upper() for name in on_host if name)
    return Withdrawal(
        (*doomed, opened.results), names, tuple(faults), tuple(name for name, _ in adopted)
    )


def _erase(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()


def _sessions(homes: Sequence[Path]) -> tuple[list[SessionRecord], list[str]]:
    sessions, faults = [], []
    for path in sorted(path for home in homes for path in home.rglob(JOURNAL)):
        try:
            sessions.append(SessionRecord.open(path.parent))
        except InputError:
            faults.append(
                f"{path} was damaged, so its copies in the backup folder and on the Host PC are "
                "unknown. Delete them by hand."
            )
    return sessions, faults


def _adopted(home: Path, faults: list[str]) -> list[tuple[str, tuple[str, ...]]]:
    """Return the name and the digests of each adopted recording."""
    found = []
    for path in sorted(home.glob(f"*/{ADOPTION}")):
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


def _backups(study: Study, sessions: Sequence[SessionRecord], faults: list[str]) -> Iterator[Path]:
    """Yield each session's copies, under the backup folder of today and that of its own day."""
    for session in sessions:
        for folder in sorted({study.rig.backup_folder, session.rig.backup_folder} - {""}):
            copy = backup_of(study, folder, session.start)
            if copy.parents[1].is_dir():
                yield copy
            else:
                faults.append(f"{copy} could not be reached. Connect its disk and delete it.")


def _exports(study: Study, code: str, faults: list[str]) -> Iterator[Path]:
    """Yield the participant's folders of clips or TextGrids, and of BIDS, inside the study."""
    subject = "sub-" + re.sub(r"[^A-Za-z0-9]", "", code)
    for path in _beside_study(study):
        if path.name == code and path.is_dir():
            if any(file.suffix.lower() in _EXPORTED for file in path.iterdir()):
                yield path
        elif re.fullmatch(rf"{subject}(x\d+)?", path.name) and _is_bids(path.parent):
            if path.name == subject:
                yield path
            else:  # Codes that BIDS cannot tell apart were numbered.
                faults.append(f"{path} may be {code}. Delete that export, and make it again.")


def _beside_study(study: Study) -> Iterator[Path]:
    """Yield all that people have put in the study folder, apart from its own folders."""
    for top in sorted(study.root.iterdir()):
        if top.name not in _OWN_FOLDERS:
            yield from (top, *top.rglob("*"))


def _is_bids(folder: Path) -> bool:
    return (folder / "dataset_description.json").is_file()


def _unlist_from_bids(subject: Path) -> None:
    if _is_bids(subject.parent) and (table := subject.with_name("participants.tsv")).is_file():
        lines = table.read_text("utf-8").splitlines(keepends=True)
        write_text(table, "".join(line for line in lines if line.split()[:1] != [subject.name]))


def _rows(table: Path, code: str) -> tuple[pd.DataFrame, pd.Series]:
    """Return a table, and which of its rows are the participant's."""
    name, column = _CODE_COLUMNS[table.name]
    rows = read_table(table, {name: column})
    return rows, rows[name].fillna("").map(folded) == folded(code)


def _unlist(table: Path, code: str) -> None:
    """Cut out the participant's lines, and keep every other byte as its author saved it."""
    rows, theirs = _rows(table, code)
    raw = table.read_bytes()
    # Latin-1 hands back every byte of UTF-8 and of the Windows code pages unchanged.
    codec = _UTF16_BY_MARK.get(raw[:2], "latin-1")
    lines = _LINE.findall(raw.decode(codec))
    kept = (line for number, line in enumerate(lines, 1) if number not in rows.index[theirs])
    with replacing(table, sync=True) as draft:
        draft.write_bytes("".join(kept).encode(codec))
        name, column = _CODE_COLUMNS[table.name]
        left = read_table(draft, {name: column})
        if left.fillna("").to_numpy().tolist() != rows[~theirs].fillna("").to_numpy().tolist():
            raise InputError(f"{table}: its lines are not its rows.")


def _lists(table: Path, code: str, faults: list[str]) -> bool:
    try:
        return table.is_file() and bool(_rows(table, code)[1].any())
    except InputError as fault:
        faults.append(f"Delete the rows of {code} by hand. {fault}")
        return False


def _results(study: Study, code: str) -> list[Path]:
    """Return everything derived, but for the lock and the other participants' cached steps."""
    cached = [
        path for path in study.cache.iterdir() if path.name.startswith(".") or path.name == code
    ]
    derived = [path for path in study.results.iterdir() if path != study.cache]
    return [path for path in (*derived, *cached) if path.name != ".lock"]
