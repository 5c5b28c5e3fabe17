"""Any lab's recordings and fixation reports, as plain tables."""

import json
from collections import Counter, defaultdict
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
from eyespy.common.files import replacing, write_text
from eyespy.common.progress import track
from eyespy.common.table_files import write_table
from eyespy.recordings import fixation_table
from eyespy.recordings.assembly import Found, assemble
from eyespy.recordings.fixation_table import SCREEN_COLUMNS
from eyespy.recordings.model import Recording
from eyespy.recordings.quality import measure_quality, recording_quality
from eyespy.recordings.read import SUFFIXES, is_recording, read_recording
from eyespy.recordings.trials import TRIAL_COLUMNS, find_trials, in_trials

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


def import_files(
    paths: Iterable[Path | str] | Path | str,
    out: Path | str,
    *,
    detect: bool = False,
    trial_start: str | None = None,
    trial_end: str | None = None,
    extras: bool = False,
    screen_px: tuple[int, int] | None = None,
) -> Imported:
    """Write the tables of EDF and ASC files, Data Viewer reports and fixation tables to ``out``.

    A folder stands for the .edf and .asc files under it. A file that cannot be read is listed in
    ``failed``, and the others go on. See ``find_trials`` for the trial messages, and
    ``read_recording`` for ``extras``. ``screen_px`` is for files that do not give their screen.
    """
    out, options = Path(out), _Options(detect, trial_start, trial_end, extras, screen_px)
    files = _files([paths] if isinstance(paths, str | Path) else paths)
    _require_free(out, files)
    pieces: dict[str, list[pd.DataFrame]] = defaultdict(list)
    notes, failed = {}, {}
    for path, name in track(_names(files).items(), "Importing", len(files)):
        try:
            if path.is_dir():
                failed[path] = f"{path}: there is no .edf or .asc file in it. Name the files."
                continue
            if is_recording(path):
                tables, notes[name] = _import_recording(path, name, out, options)
            else:
                tables, notes[name] = _import_table(path, name, screen_px), ()
        except InputError as fault:
            failed[path] = str(fault)
        except OSError as fault:
            if fault.filename != str(path):
                raise
            failed[path] = f"{path}: {fault.strerror}. Check that you may read the file."
        else:
            for kind, table in tables.items():
                pieces[kind].append(table)
    joined = {}
    if notes:
        _write_record(out, options)
        for kind in _NAMES:
            joined[kind] = pd.concat(
                pieces.pop(kind, None) or [_empty_tables()[kind]], ignore_index=True
            )
            write_table(out / f"{kind}.csv", joined[kind])
    return Imported(joined, {name: said for name, said in notes.items() if said}, failed)


def _files(paths: Iterable[Path | str]) -> list[Path]:
    """Expand folders, and the wildcards that Windows leaves to programs. Each file counts once."""
    files: dict[Path, Path] = {}
    for path in map(Path, paths):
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
        names = {path: "_".join(parts[path][-depth[path] :]) for path in files}
        counts = Counter(name.casefold() for name in names.values())
        shared = [path for path in files if counts[names[path].casefold()] > 1]
        if not shared:
            return names
        if all(depth[path] >= len(parts[path]) for path in shared):
            return names | {path: f"{n}_{path.name}" for n, path in enumerate(shared, 1)}
        depth |= {path: depth[path] + 1 for path in shared}


def _require_free(out: Path, files: list[Path]) -> None:
    """Only the tables of an earlier import are ever replaced."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: this is a file. Give a folder for the tables.")
    inputs = {path.resolve() for path in files}
    for table in (out / f"{kind}.csv" for kind in _NAMES):
        if table.resolve() in inputs or (table.exists() and not (out / RECORD).exists()):
            raise InputError(f"{table}: the import would overwrite it. Give another --out folder.")


def _write_record(out: Path, options: _Options) -> None:
    record = {"format_version": FORMAT_VERSION, "eyespy": __version__, **vars(options)}
    write_text(out / RECORD, json.dumps(record, indent=2) + "\n")


def _import_recording(
    path: Path, name: str, out: Path, options: _Options
) -> tuple[Tables, tuple[str, ...]]:
    stored = read_recording(path, extras=options.extras)
    stored = replace(stored, screen_px=stored.screen_px or options.screen_px)
    trials = find_trials(stored, options.trial_start, options.trial_end)
    # Arrow writes without the interpreter's lock, so the tables are made meanwhile.
    with ThreadPoolExecutor(1) as writer:
        writing = writer.submit(_write_samples, out / "samples" / f"{name}.parquet", stored.samples)
        recording = fixation_table.with_fixations(replace(stored, name=name), detect=options.detect)
        tables = _tables(recording, trials)
        writing.result()
    notes = list(recording.damage)
    if stored.fixations.empty and len(stored.samples) and not options.detect:
        notes.append("It has samples but no fixations; --detect finds them.")
    width_px, height_px = recording.screen_px or (None, None)
    screen = dict(zip(SCREEN_COLUMNS, (width_px, height_px), strict=True))
    tables["fixations"] = (
        tables["fixations"].assign(**screen).astype(dict.fromkeys(screen, "Int64"))
    )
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
    return tables | {"recordings": _summary(name, tables, about)}, tuple(notes)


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
    trials.insert(0, "participant", fixation_table.participant_of(recording.name))
    return tables | {"fixations": fixations}


def _write_samples(path: Path, samples: pd.DataFrame) -> None:
    table = pa.table({name: pa.Array.from_pandas(column) for name, column in samples.items()})
    table = table.replace_schema_metadata({"eyespy_format_version": str(FORMAT_VERSION)})
    with replacing(path) as draft, draft.open("wb") as stream:
        pyarrow.parquet.write_table(
            table, stream, use_dictionary=False, write_statistics=["time_ms"]
        )


def _import_table(path: Path, name: str, screen_px: tuple[int, int] | None) -> Tables:
    try:
        read = fixation_table.read_fixation_table(path)
    except InputError as fault:
        raise InputError(f"{fault} (It was read as a table, since it is no EDF or ASC.)") from None
    given = read.fixations
    if screen_px and not read.screen_px:
        screen = dict(zip(SCREEN_COLUMNS, screen_px, strict=True))
        given = given.assign(**screen).astype(dict.fromkeys(screen, "Int64"))
    given["recording"] = given["recording"].replace(path.name, name)
    if "participant" not in given:
        given["participant"] = fixation_table.participant_of(name)
    empty = _empty_tables()["fixations"]
    fixations = pd.concat([empty, given], ignore_index=True)
    keys = ["participant", "recording", "trial", "stimulus"]
    groups = fixations.dropna(subset=["trial", "stimulus"], how="all").groupby(
        keys, sort=False, dropna=False
    )
    # A text column that never changes within a trial is one of its variables.
    others = [str(n) for n in given.select_dtypes("str") if n not in fixation_table.COLUMNS]
    variables = [n for n in others if n != "n_fixations" and (groups[n].nunique() <= 1).all()]
    trials = groups[variables].first().assign(n_fixations=groups["x_px"].count()).reset_index()
    tables = {"fixations": fixations, "trials": pd.concat([_empty_tables()["trials"], trials])}
    return tables | {"recordings": _summary(name, tables, {"format": "table"})}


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
