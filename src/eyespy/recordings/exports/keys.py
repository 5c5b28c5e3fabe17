"""Whose each row of a table is, and of which trial."""

from pathlib import Path

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.table_files import spelling_in
from eyespy.recordings.exports.layouts import DATA_VIEWER, PLAIN, Layout
from eyespy.recordings.trials import one_spelling

_PEOPLE = tuple(
    f"{word}_{end}"
    for word in (
        *("participant", "subject", "subj", "sub", "observer", "viewer", "person", "ppt"),
        *("respondent", "proband", "patient"),
    )
    for end in ("", "id", "code", "name", "nr", "no", "num", "number")
)
_TRIAL = ("participant", "recording", "session", "stimulus", "trial")
_SESSION_LABEL = "RECORDING_SESSION_LABEL"
_EYES = {"l": "left", "left": "left", "r": "right", "right": "right"}


def with_keys(path: Path, table: pd.DataFrame, layout: Layout) -> tuple[pd.DataFrame, list[str]]:
    """Fill participant, recording, stimulus, trial and eye from the columns that mean them.

    Those columns also stay under their own names, to select by.
    """
    if "recording" not in table:
        # In a report, a column called trial is the experiment's, and may start again in each block.
        if "TRIAL_INDEX" in table:
            table = table.rename(columns={"trial": "var_trial", "TRIAL_INDEX": "trial"})
        elif label := spelling_in(table.columns, ["TRIAL_LABEL"] if layout is DATA_VIEWER else []):
            table = table.rename(columns={"trial": "var_trial"}).assign(trial=table[label])
    sources = {"participant": (*_PEOPLE, "pid", "pp", "user_id"), "recording": (_SESSION_LABEL,)}
    for name in ("participant", "recording", "stimulus", "trial", "eye"):
        spellings = (*sources.get(name, ()), *layout.texts.get(name, ()))
        if name not in table and (column := spelling_in(table.columns, spellings)):
            table[name] = table[column]
    notes = []
    if layout is PLAIN and "participant" not in table and (column := _id_of_people(table)):
        table["participant"] = table[column]
        notes.append(f"Column {column} is the participant. If not, add a column participant.")
    if "participant" in table:
        table["participant"] = _people(path, table["participant"], notes)
    if "eye" in table:
        given = table["eye"].mask(table["eye"] == ".")
        words = given.str.normalize("NFKC").str.lower().str.strip(".")
        table["eye"] = words.map(_EYES).fillna(given).astype("str")
    if "recording" not in table:
        table["recording"] = _recordings(path, table)
    if "trial" in table:
        table = _with_numbered_trials(table)
    elif "end_trial_ms" in table and "trial_ms" in table:
        table["trial"] = _trials_from_times(table)
    if layout is PLAIN and "eye" in table:
        _require_known_eyes(path, table)
    return table, notes


def varies_in_a_trial(table: pd.DataFrame, values: pd.Series) -> bool:
    """Tell a column about fixations from one of the experiment's variables."""
    keys = [table[name] for name in _TRIAL if name in table]
    return bool((values.groupby(keys, dropna=False).nunique() > 1).any())


def _people(path: Path, names: pd.Series, notes: list[str]) -> pd.Series:
    """As in a study, p01 is P01."""
    given = names.dropna().unique()
    if len(given) > 1 and names.isna().any():
        raise InputError(
            f"{path}, line {names.isna().idxmax()}: the row names no participant, and others do. "
            "Fill that column in every row."
        )
    if not (spellings := one_spelling([name] for name in given)):
        return names
    pairs = ", ".join(f"{name} and {first}" for name, first in sorted(spellings.items()))
    notes.append(f"Taken for one participant: {pairs}.")
    return names.replace(spellings)


def _require_known_eyes(path: Path, table: pd.DataFrame) -> None:
    """Trackers disagree on which eye is 0, and both together would count each look twice."""
    unknown = table["eye"].mask(table["eye"].isin(_EYES))
    if unknown.nunique() > 1 and varies_in_a_trial(table, unknown):
        raise InputError(
            f"{path}: its column eye has {' and '.join(unknown.dropna().unique()[:2])} in one "
            "trial. Write left and right there, so that only one eye is counted."
        )


def _id_of_people(table: pd.DataFrame) -> str | None:
    """An id that numbers rows, fixations or stimuli is no person's."""
    if not (column := spelling_in(table.columns, ["id"])):
        return None
    keys = [name for name in ("stimulus", "trial") if name in table]
    n_ids = table[column].nunique()
    if any(n_ids == table[key].nunique() == table.groupby([key, column]).ngroups for key in keys):
        return None
    return column if table.duplicated([column, *keys], keep=False).mean() > 0.5 else None


def _recordings(path: Path, table: pd.DataFrame) -> pd.Series:
    """Where trials are numbered anew in each run or block, each of those is a recording."""
    names = pd.Series(path.name, table.index, "str")
    keys = [name for name in ("participant", "stimulus", "trial") if name in table]
    for part in ("run", "block"):
        column = spelling_in(table.columns, [f"{part}_{end}" for end in ("", "id", "nr", "number")])
        if column and "trial" in table:
            trials = table.groupby([names, *keys], dropna=False)
            if (trials[column].nunique() > 1).any():
                names += f", {part} " + table[column].fillna("")
    return names


def _with_numbered_trials(table: pd.DataFrame) -> pd.DataFrame:
    """Trials that have names are numbered as they come, and keep the name as ``trial_id``."""
    codes, names = pd.factorize(table["trial"].mask(table["trial"] == "."))
    names = names.str.replace(r"^Trial:? *(?=\d+$)", "", regex=True)  # Data Viewer's and SMI's
    if names.str.fullmatch(r"-?\d{1,15}(?:[.,]0*)?").all():
        numbers = names.str.replace(r"[.,]0*$", "", regex=True).astype("int64").to_numpy()
    else:
        numbers = np.arange(1, len(names) + 1)
        table = table.assign(trial_id=table.get("trial_id", table["trial"]))
    return table.assign(trial=pd.array(numbers, dtype="Int64").take(codes, allow_fill=True))


def _trials_from_times(table: pd.DataFrame) -> pd.Series:
    """In a report with no TRIAL_INDEX, a trial starts where the time goes back."""
    person = table["participant"].fillna("") if "participant" in table else table["recording"]
    previous_end_ms = table["end_trial_ms"].groupby(person).shift()
    return (~(table["trial_ms"] >= previous_end_ms)).groupby(person).cumsum().astype("Int64")
