"""Any lab's recordings and fixation reports, as plain tables."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from eyespy import __version__
from eyespy.common.errors import InputError
from eyespy.common.files import composed, digest, write_text
from eyespy.common.outputs import output_folder
from eyespy.common.progress import track
from eyespy.common.table_files import write_table
from eyespy.recordings import fixation_table, identity
from eyespy.recordings.assembly import Found, assemble
from eyespy.recordings.exports.layouts import RESOLUTION, SCREEN_COLUMNS
from eyespy.recordings.model import Recording
from eyespy.recordings.quality import measure_quality, recording_quality
from eyespy.recordings.read import SUFFIXES, is_recording, read_recording
from eyespy.recordings.trials import (
    TRIAL_COLUMNS,
    find_trials,
    in_trials,
    one_spelling,
    split_trials,
)

FORMAT_VERSION = 1
RECORD = "import.json"
_IN_TRIALS = ("saccades", "blinks", "messages", "buttons", "inputs")
_AS_THEY_ARE = ("blocks", "calibrations", "validations", "validation_points", "drift_checks")
_COUNTED = ("fixations", "saccades", "blinks", "messages", "blocks", "trials")
_NAMES = ("recordings", "fixations", "trials", "quality", *_IN_TRIALS, *_AS_THEY_ARE)
Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Imported:
    """The tables as written, by name; what each file lost; and why the others were not read."""

    tables: Tables
    notes: dict[str, tuple[str, ...]]
    failed: dict[Path, str]


@dataclass(frozen=True)
class _Options:
    detect: bool
    trial_start: str | None
    trial_end: str | None
    extras: bool
    screen_px: tuple[int, int] | None
    px_per_deg: float | None
    participant: str | None


@dataclass(frozen=True)
class _File:
    """``content`` is None for a table, whose ``digest`` is that of its fixations."""

    path: Path
    name: str
    tables: Tables
    notes: tuple[str, ...]
    digest: str
    content: identity.Content | None = None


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
    options = _Options(detect, trial_start, trial_end, extras, screen_px, px_per_deg, participant)
    named = [Path(paths)] if isinstance(paths, str | Path) else [*map(Path, paths)]
    files, failed, joined = _files(named), {}, {}
    with output_folder(out, "import", files) as draft:
        read = []
        for path, name in track(_names(files).items(), "Importing", len(files)):
            try:
                read.append(_with_people(_import(path, name, draft, options), named, participant))
            except InputError as fault:
                failed[path] = str(fault)
            except OSError as fault:
                if fault.filename != str(path):
                    raise
                failed[path] = f"{path}: {fault.strerror}. Check that you may read the file."
        kept = _each_once(read)
        for path in {*draft.glob("samples/*")} - {_samples_path(draft, f.name) for f in kept}:
            path.unlink()
        if kept:
            spellings = one_spelling(file.tables["trials"].columns for file in kept)
            for kind in _NAMES:
                pieces = [file.tables.pop(kind) for file in kept if kind in file.tables]
                if spellings and kind in ("fixations", "trials"):
                    pieces = [piece.rename(columns=spellings) for piece in pieces]
                joined[kind] = pd.concat(pieces or [_empty_tables()[kind]], ignore_index=True)
                write_table(draft / f"{kind}.csv", joined[kind])
            _write_record(draft, options)
    return Imported(joined, {file.name: file.notes for file in kept if file.notes}, failed)


def _import(path: Path, name: str, out: Path, options: _Options) -> _File:
    if path.is_dir():
        raise InputError(f"{path}: there is no .edf or .asc file in it. Name the files.")
    if is_recording(path):
        return _import_recording(path, name, out, options)
    return _import_table(path, name, options)


def _with_people(file: _File, named: list[Path], pattern: str | None) -> _File:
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


def _each_once(files: list[_File]) -> list[_File]:
    """Keep the best copy of each recording, with a note that names the others."""
    firsts: dict[str, int] = {}
    pairs = [(firsts.setdefault(file.digest, n), n) for n, file in enumerate(files)]
    contents = {n: file.content for n, file in enumerate(files) if file.content}
    numbers = list(contents)
    pairs += [(numbers[a], numbers[b]) for a, b in identity.same_recordings([*contents.values()])]
    kept = []
    for group in identity.grouped(len(files), pairs):
        good = group
        if group[0] in contents:
            good = [group[n] for n in identity.fullest([contents[n] for n in group])]
        best = min(
            (files[n] for n in good), key=lambda f: (".edf" not in f.name.lower(), len(f.name))
        )
        if others := [files[n].name for n in group if files[n] is not best]:
            note = f"Not imported, being the same recording: {', '.join(others)}."
            best = replace(best, notes=(*best.notes, note))
        kept.append(best)
    return _without_parts(kept)


def _without_parts(files: list[_File]) -> list[_File]:
    """Drop a table whose people's fixations are all in recordings or in larger tables."""
    if all(file.content for file in files):
        return files
    owners: dict[int, int] = {}
    kept = dict(enumerate(files))
    for n in sorted(kept, key=lambda n: (not files[n].content, -len(files[n].tables["fixations"]))):
        rows = files[n].tables["fixations"][["participant", "x_px", "y_px", "duration_ms"]]
        marks = pd.util.hash_pandas_object(
            rows.dropna(subset="x_px").round(1), index=False
        ).tolist()
        if not files[n].content and len(marks) > 2 and all(mark in owners for mark in marks):
            whole = kept[owners[marks[0]]]
            note = f"Not imported, being a part of it: {kept.pop(n).name}."
            kept[owners[marks[0]]] = replace(whole, notes=(*whole.notes, note))
        else:
            owners.update(dict.fromkeys(marks, n))
    return list(kept.values())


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


def _write_record(out: Path, options: _Options) -> None:
    record = {"format_version": FORMAT_VERSION, "eyespy": __version__, **vars(options)}
    write_text(out / RECORD, json.dumps(record, indent=2) + "\n")


def _samples_path(out: Path, name: str) -> Path:
    return out / "samples" / f"{name}.parquet"


def _import_recording(path: Path, name: str, out: Path, options: _Options) -> _File:
    stored = read_recording(path, extras=options.extras)
    stored = replace(stored, screen_px=stored.screen_px or options.screen_px)
    trials = split_trials(stored, options.trial_start, options.trial_end)
    # Arrow writes without the interpreter's lock, so the tables are made meanwhile.
    with ThreadPoolExecutor(1) as writer:
        writing = writer.submit(_write_samples, _samples_path(out, name), stored.samples)
        recording = fixation_table.with_fixations(
            replace(stored, name=name), detect=options.detect, px_per_deg=options.px_per_deg
        )
        tables = _tables(recording, trials.described())
        writing.result()
    notes = [*recording.damage, *trials.notes]
    if stored.fixations.empty and len(stored.samples) and not options.detect:
        notes.append("It has samples but no fixations; --detect finds them.")
    if options.px_per_deg:
        tables["fixations"] = tables["fixations"].fillna({RESOLUTION: options.px_per_deg})
    screen = dict(zip(SCREEN_COLUMNS, recording.screen_px or (None, None), strict=True))
    about = {
        "format": recording.format,
        "tracker": recording.tracker,
        "eyes": " ".join(recording.eyes) or None,
        "rate_hz": recording.blocks["rate_hz"].max(),
        **screen,
        "n_samples": len(recording.samples),
        "detected": stored.fixations.empty and options.detect,
        "damage": " ".join(recording.damage) or None,
    }
    tables["recordings"] = _summary(name, tables, about)
    return _File(path, name, tables, tuple(notes), digest(path), identity.content_of(stored))


def _tables(recording: Recording, trials: pd.DataFrame) -> Tables:
    fixations = fixation_table.fixations_of(recording, trials)
    by_trial = measure_quality(
        recording, trials[["trial", "start_ms", "end_ms"]], recorded_only=True
    )
    quality = pd.concat([recording_quality(recording), by_trial], ignore_index=True)
    counts = fixations["trial"].value_counts().reindex(trials["trial"], fill_value=0)
    trials = trials.copy()
    trials.insert(len(TRIAL_COLUMNS), "n_fixations", counts.to_numpy(int))
    tables = {
        "trials": trials,
        "quality": quality[by_trial.columns].astype({"trial": "Int64"}),
        **{kind: in_trials(getattr(recording, kind), trials, []) for kind in _IN_TRIALS},
        **{kind: getattr(recording, kind).copy(deep=False) for kind in _AS_THEY_ARE},
    }
    for table in tables.values():
        table.insert(0, "recording", recording.name)
    trials.insert(0, "participant", identity.participant_of(recording.name))
    return tables | {"fixations": fixations}


def _write_samples(path: Path, samples: pd.DataFrame) -> None:
    table = pa.table({name: pa.Array.from_pandas(column) for name, column in samples.items()})
    table = table.replace_schema_metadata({"eyespy_format_version": str(FORMAT_VERSION)})
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as stream:
        pyarrow.parquet.write_table(
            table, stream, use_dictionary=False, write_statistics=["time_ms"]
        )


def _import_table(path: Path, name: str, options: _Options) -> _File:
    try:
        read = fixation_table.read_fixation_table(path, options.screen_px)
    except InputError as fault:
        raise InputError(f"{fault} (It was read as a table, since it is no EDF or ASC.)") from None
    given = read.fixations
    rows = pd.util.hash_pandas_object(given.drop(columns="recording"), index=False)
    if options.px_per_deg and RESOLUTION not in given:
        given[RESOLUTION] = options.px_per_deg
    own = composed(path.name)
    given["recording"] = given["recording"].str.replace(
        f"^{re.escape(own)}", lambda _: name, regex=True
    )
    if "participant" not in given:
        given["participant"] = identity.participant_of(name)
    fixations = pd.concat([_empty_tables()["fixations"], given], ignore_index=True)
    keys = ["participant", "recording", "trial", "stimulus"]
    groups = fixations.dropna(subset=["trial", "stimulus"], how="all").groupby(
        keys, sort=False, dropna=False
    )
    # A text column that never changes within a trial is one of its variables.
    others = [str(n) for n in given.select_dtypes("str") if n not in fixation_table.COLUMNS]
    variables = [n for n in others if n != "n_fixations" and (groups[n].nunique() <= 1).all()]
    trials = groups[variables].first().assign(n_fixations=groups["x_px"].count()).reset_index()
    tables = {"fixations": fixations, "trials": pd.concat([_empty_tables()["trials"], trials])}
    tables["recordings"] = _summary(name, tables, {"format": "table"})
    return _File(path, name, tables, read.damage, str(rows.sum()))


def _summary(name: str, tables: Tables, about: dict[str, object]) -> pd.DataFrame:
    counts = {f"n_{kind}": len(tables[kind]) for kind in _COUNTED if kind in tables}
    kinds = {
        **dict.fromkeys(("recording", "format", "tracker", "eyes"), "str"),
        "rate_hz": "float64",
        **dict.fromkeys((*SCREEN_COLUMNS, "n_samples", *(f"n_{n}" for n in _COUNTED)), "Int64"),
        "detected": "boolean",
        "damage": "str",
    }
    row = {"recording": name, **about, **counts}
    return pd.DataFrame({n: pd.array([row.get(n)], dtype=kind) for n, kind in kinds.items()})


@cache
def _empty_tables() -> Tables:
    """Return every table with its columns and no rows."""
    recording = assemble("", "", Found(), extras=False)
    return _tables(recording, find_trials(recording))
