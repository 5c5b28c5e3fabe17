"""From a table of fixations to scanpaths, each with its label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.table_files import plain_name
from eyespy.learning.scanpaths import COLUMNS, Scanpaths

KEYS = ("participant", "session", "recording", "task", "stimulus", "trial")
# The phases that precede the answer which a label tells of.
_BEFORE = {
    **dict.fromkeys(("answer_1", "correct_1", "status_1"), ("bV1",)),
    **dict.fromkeys(("answer_2", "correct_2", "status_2", "agree", "pair"), ("bV1", "V1", "bV2")),
    "answer": ("bV1", "bV2"),
}
_PHASES = ("bV1", "V1", "V1+", "bV2", "V2", "V2+")


@dataclass(frozen=True)
class Trials:
    """Scanpaths, and one row for each: its keys, n_fixations and, where known, ``truth``."""

    paths: Scanpaths
    table: pd.DataFrame
    left_out: dict[str, int]

    def rows(self, **results: Any) -> pd.DataFrame:
        """Return the table as it is saved, with a column for each of the ``results``.

        Participant and stimulus come first, even if empty, and any session comes last.
        """
        table = self.table.reset_index(drop=True).assign(**results)
        columns = list(dict.fromkeys(["participant", "stimulus", *table.columns]))
        if "session" in columns:
            columns.remove("session")
            columns.append("session")
        return table.reindex(columns=columns)


def with_own_names(fixations: pd.DataFrame) -> pd.DataFrame:
    """Respell the columns and phases that keep later gaze from an answer, however typed."""
    ours = {plain_name(name): name for name in (*_BEFORE, *KEYS, "phase", "lapse_ms")}
    typed = {ours.get(plain_name(name)): name for name in fixations.columns}
    table = fixations.rename(
        columns={name: own for own, name in typed.items() if own and own not in fixations}
    )
    if "phase" in table:
        phases = {phase.lower(): phase for phase in _PHASES}
        table["phase"] = table["phase"].str.lower().map(phases).fillna(table["phase"])
    return table


def gather(fixations: pd.DataFrame, label: str, first: int | None = None) -> Trials:
    """Group fixations, which are in time order, into scanpaths of at most ``first`` fixations.

    If the label tells of a spoken answer, only the gaze before that answer is kept. The table
    need not have the label's column.
    """
    keys = [key for key in KEYS if key in fixations and fixations[key].notna().any()]
    kept = _before_answer(fixations, label, keys)
    left_out = {"not before the answer": len(fixations) - len(kept)}
    if label == "answer" and _has_phases(fixations):
        kept, keys = kept.assign(prompt=np.where(kept["phase"] == "bV1", 1, 2)), [*keys, "prompt"]
    truth = _as_words(kept[label]) if label in kept else pd.Series(None, kept.index, "str")
    # Without a stimulus or a trial, only the label can tell one person's scanpaths apart.
    by = [kept[key] for key in keys] + ([] if {"stimulus", "trial"} & set(keys) else [truth])
    path = kept.groupby(by, sort=False, dropna=False).ngroup().to_numpy()
    table = kept[keys].assign(truth=truth).groupby(path).first()
    if (mixed := truth.groupby(path).nunique() > 1).any():
        where = ", ".join(f"{key} {table[key][mixed.idxmax()]}" for key in keys)
        raise InputError(
            f"{label} changes within one scanpath ({where}), so it cannot be that scanpath's "
            "label. Tell the scanpaths apart in a column called trial, or choose another label."
        )
    points = kept.reindex(columns=list(COLUMNS)).to_numpy(float, na_value=np.nan)
    paths = Scanpaths.pack(
        points[np.argsort(path, kind="stable")],
        np.bincount(path.astype(int)),
        stimuli=table["stimulus"].fillna("") if "stimulus" in table else None,
    )
    if first is not None:
        paths = paths.first(first)
    table = table.assign(n_fixations=paths.lengths)
    return Trials(paths, table, {reason: n for reason, n in left_out.items() if n})


def is_answer(label: str) -> bool:
    """Tell whether the label tells of a spoken answer, which later gaze could give away."""
    return label in _BEFORE


def is_timed(fixations: pd.DataFrame) -> bool:
    """Tell whether the table says which fixations came before an answer."""
    return _has_phases(fixations) or "lapse_ms" in fixations


def _has_phases(fixations: pd.DataFrame) -> bool:
    """Another lab's column of that name may hold something else, such as study and test."""
    return "phase" in fixations and bool(fixations["phase"].isin(_PHASES).any())


def _before_answer(fixations: pd.DataFrame, label: str, keys: list[str]) -> pd.DataFrame:
    """Keep the fixations that began before the answer, and end the last one at its onset."""
    if not is_answer(label) or not is_timed(fixations):
        return fixations
    typed = fixations.reindex(columns=["lapse_ms"])["lapse_ms"]
    lapse_ms = pd.to_numeric(typed.replace(",", ".", regex=True), errors="coerce")
    before = cut = lapse_ms < 0
    if _has_phases(fixations):
        before = fixations["phase"].isin(_BEFORE[label])
        if "V1" in _BEFORE[label]:
            cut = cut & (fixations["phase"] == "bV2")
    elif _BEFORE[label] == ("bV1",):
        # After the first answer the lapse starts again, and counts up to the second.
        trial = fixations.groupby(keys or np.zeros(len(fixations)), dropna=False).ngroup()
        end_ms = lapse_ms + fixations.get("duration_ms", 0)
        later = ~before | (lapse_ms.groupby(trial).diff() < 0) | (end_ms.groupby(trial).shift() > 0)
        before = ~later.groupby(trial).cummax()
    if "duration_ms" in fixations:
        ended_ms = fixations["duration_ms"].clip(upper=-lapse_ms.where(cut))
        fixations = fixations.assign(duration_ms=ended_ms)
    return fixations[before]


def _as_words(column: pd.Series) -> pd.Series:
    """Return labels as text, written as a saved table would have them."""
    words = column.astype("str")
    if pd.api.types.is_bool_dtype(column):
        return words.str.lower()
    return words.str.removesuffix(".0") if pd.api.types.is_float_dtype(column) else words
