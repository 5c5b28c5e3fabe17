"""``import``: finding the files, and joining their tables."""

import json
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from eyespy import __version__
from eyespy.common.errors import InputError
from eyespy.common.files import composed, write_text
from eyespy.common.outputs import output_folder
from eyespy.common.progress import track
from eyespy.common.table_files import write_table
from eyespy.exchange.importing.copies import each_once
from eyespy.exchange.importing.tables import (
    FORMAT_VERSION,
    TABLE_NAMES,
    Options,
    ReadFile,
    Tables,
    empty_tables,
    import_file,
    samples_path,
)
from eyespy.recordings import identity
from eyespy.recordings.read import SUFFIXES
from eyespy.recordings.trials import (
    one_spelling,
)

RECORD = "import.json"


@dataclass(frozen=True)
class Imported:
    """The tables as written, by name; what each file lost; and why the others were not read."""

    tables: Tables
    notes: dict[str, tuple[str, ...]]
    failed: dict[Path, str]


def import_files(
    paths: Iterable[Path | str] | Path | str,
    out: Path | str,
    *,
    detect: bool = False,
    trial_start: str | None = None,
    trial_end: str | None = None,
    extras: bool = False,
    screen_px: tuple[int, int] | None = None,
    px_per_deg: float | None = None,
    participant: str | None = None,
) -> Imported:
    """Write the tables of EDF and ASC files, Data Viewer reports and fixation tables to ``out``.

    A folder stands for the .edf and .asc files under it. A file that cannot be read is listed in
    ``failed``, and the others go on. See ``find_trials`` for the trial messages, and
    ``read_recording`` for ``extras``. ``screen_px`` and ``px_per_deg`` are for files that do not
    give them. ``participant`` is a pattern that finds the person in a path or a table's names.
    Of several files that hold one recording, only the fullest is imported.
    """
    if px_per_deg is not None and not 1 <= px_per_deg <= 1000:
        raise InputError(f"--px-per-deg {px_per_deg:g}: give the pixels in a degree, such as 40.")
    options = Options(detect, trial_start, trial_end, extras, screen_px, px_per_deg, participant)
    named = [Path(paths)] if isinstance(paths, str | Path) else [*map(Path, paths)]
    files, failed, joined = _files(named), {}, {}
    with output_folder(out, "import", files) as draft:
        read = []
        for path, name in track(_names(files).items(), "Importing", len(files)):
            try:
                read.append(
                    _with_people(import_file(path, name, draft, options), named, participant)
                )
            except InputError as fault:
                failed[path] = str(fault)
            except OSError as fault:
                if fault.filename != str(path):
                    raise
                failed[path] = f"{path}: {fault.strerror}. Check that you may read the file."
        kept = each_once(read)
        for path in {*draft.glob("samples/*")} - {samples_path(draft, f.name) for f in kept}:
            path.unlink()
        if kept:
            spellings = one_spelling(file.tables["trials"].columns for file in kept)
            for kind in TABLE_NAMES:
                pieces = [file.tables.pop(kind) for file in kept if kind in file.tables]
                if spellings and kind in ("fixations", "trials"):
                    pieces = [piece.rename(columns=spellings) for piece in pieces]
                joined[kind] = pd.concat(pieces or [empty_tables()[kind]], ignore_index=True)
                write_table(draft / f"{kind}.csv", joined[kind])
            _write_record(draft, options)
    return Imported(joined, {file.name: file.notes for file in kept if file.notes}, failed)


def _with_people(file: ReadFile, named: list[Path], pattern: str | None) -> ReadFile:
    """Search the path below a named folder first, so that no folder above passes for a person."""
    if not pattern:
        return file
    tops = [top for each in named if each in file.path.parents for top in (each, each.parent)]
    paths = [file.path.relative_to(top).as_posix() for top in tops] or [file.path.name]
    paths.append(Path(os.path.relpath(file.path, file.path.absolute().parent.parent)).as_posix())
    own = identity.participant_of(file.name)
    for kind in ("fixations", "trials"):
        table = file.tables[kind]
        if table.empty or (table["participant"] != own).any():
            file.tables[kind] = identity.with_people(table, pattern, file.path)
        elif person := identity.find_person(pattern, paths):
            session = {"session": person[1]} if person[1] and "session" not in table else {}
            file.tables[kind] = table.assign(participant=person[0], **session)
        else:
            raise InputError(
                f"{file.path}: the pattern {pattern} finds no participant in {paths[-1]}. Correct "
                "--participant."
            )
    return file


def _files(paths: Iterable[Path]) -> list[Path]:
    """Expand folders, and the wildcards that Windows leaves to programs. Each file counts once."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = []
        if path.is_dir():
            every = (each for each in path.rglob("[!.]*") if each.is_file())
            found = [each for each in every if each.name.lower().endswith(SUFFIXES)]
        elif not path.exists() and "*" in str(path):
            found = list(Path(path.anchor).glob(str(path.relative_to(path.anchor))))
        for each in sorted(found) or [path]:
            files.setdefault(each.resolve(), each)
    if not files:
        raise InputError("Name at least one file to import.")
    return list(files.values())


def _names(files: list[Path]) -> dict[Path, str]:
    """Files that share a name are told apart by their folders, as in P01_gaze.edf."""
    parts = {path: path.absolute().parts[1:] for path in files}
    depth = dict.fromkeys(files, 1)
    while True:
        names = {path: composed("_".join(parts[path][-depth[path] :])) for path in files}
        counts = Counter(name.casefold() for name in names.values())
        shared = [path for path in files if counts[names[path].casefold()] > 1]
        if not shared:
            return names
        if all(depth[path] >= len(parts[path]) for path in shared):
            return names | {path: f"{n}_{path.name}" for n, path in enumerate(shared, 1)}
        depth |= {path: depth[path] + 1 for path in shared}


def _write_record(out: Path, options: Options) -> None:
    record = {"format_version": FORMAT_VERSION, "eyespy": __version__, **vars(options)}
    write_text(out / RECORD, json.dumps(record, indent=2) + "\n")
