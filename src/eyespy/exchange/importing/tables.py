"""The tables of one recording or fixation report."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from eyespy.common.errors import InputError
from eyespy.common.files import composed, digest
from eyespy.recordings import fixation_table, identity
from eyespy.recordings.assembly import Found, assemble
from eyespy.recordings.exports.layouts import RESOLUTION, SCREEN_COLUMNS
from eyespy.recordings.model import Recording
from eyespy.recordings.quality import measure_quality, recording_quality
from eyespy.recordings.read import is_recording, read_recording
from eyespy.recordings.trials import (
    TRIAL_COLUMNS,
    find_trials,
    in_trials,
    split_trials,
)

FORMAT_VERSION = 1
_IN_TRIALS = ("saccades", "blinks", "messages", "buttons", "inputs")
_AS_THEY_ARE = ("blocks", "calibrations", "validations", "validation_points", "drift_checks")
_COUNTED = ("fixations", "saccades", "blinks", "messages", "blocks", "trials")
TABLE_NAMES = ("recordings", "fixations", "trials", "quality", *_IN_TRIALS, *_AS_THEY_ARE)
Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Options:
    detect: bool
    trial_start: str | None
    trial_end: str | None
    extras: bool
    screen_px: tuple[int, int] | None
    px_per_deg: float | None
    participant: str | None


@dataclass(frozen=True)
class ReadFile:
    """``content`` is None for a table, whose ``digest`` is that of its fixations."""

    path: Path
    name: str
    tables: Tables
    notes: tuple[str, ...]
    digest: str
    content: identity.Content | None = None


def import_file(path: Path, name: str, out: Path, options: Options) -> ReadFile:
    if path.is_dir():
        raise InputError(f"{path}: there is no .edf or .asc file in it. Name the files.")
    if is_recording(path):
        return _import_recording(path, name, out, options)
    return _import_table(path, name, options)


def samples_path(out: Path, name: str) -> Path:
    return out / "samples" / f"{name}.parquet"


def _import_recording(path: Path, name: str, out: Path, options: Options) -> ReadFile:
    stored = read_recording(path, extras=options.extras)
    stored = replace(stored, screen_px=stored.screen_px or options.screen_px)
    trials = split_trials(stored, options.trial_start, options.trial_end)
    # Arrow writes without the interpreter's lock, so the tables are made meanwhile.
    with ThreadPoolExecutor(1) as writer:
        writing = writer.submit(_write_samples, samples_path(out, name), stored.samples)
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
    return ReadFile(path, name, tables, tuple(notes), digest(path), identity.content_of(stored))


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


def _import_table(path: Path, name: str, options: Options) -> ReadFile:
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
    fixations = pd.concat([empty_tables()["fixations"], given], ignore_index=True)
    keys = ["participant", "recording", "trial", "stimulus"]
    groups = fixations.dropna(subset=["trial", "stimulus"], how="all").groupby(
        keys, sort=False, dropna=False
    )
    # A text column that never changes within a trial is one of its variables.
    others = [str(n) for n in given.select_dtypes("str") if n not in fixation_table.COLUMNS]
    variables = [n for n in others if n != "n_fixations" and (groups[n].nunique() <= 1).all()]
    trials = groups[variables].first().assign(n_fixations=groups["x_px"].count()).reset_index()
    tables = {"fixations": fixations, "trials": pd.concat([empty_tables()["trials"], trials])}
    tables["recordings"] = _summary(name, tables, {"format": "table"})
    return ReadFile(path, name, tables, read.damage, str(rows.sum()))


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
def empty_tables() -> Tables:
    """Return every table with its columns and no rows."""
    recording = assemble("", "", Found(), extras=False)
    return _tables(recording, find_trials(recording))
