"""Trials, their variables and their stimuli, from a recording's messages."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import composed
from eyespy.common.table_files import plain_name, with_composed_text
from eyespy.common.wording import how_many
from eyespy.recordings.dataviewer.commands import commands
from eyespy.recordings.dataviewer.screens import parse_drawing, rarest
from eyespy.recordings.dataviewer.variables import sent_variables
from eyespy.recordings.model import EVENT_COLUMNS, TEXT, Recording
from eyespy.recordings.sampling import recorded_spans
from eyespy.recordings.tries import Rows, Times, Tries

TRIAL_COLUMNS = ("trial", "trial_id", "start_ms", "end_ms", "stimulus", "result")
IMPORT_COLUMNS = (
    *TRIAL_COLUMNS,
    *EVENT_COLUMNS["fixations"],
    *("participant", "recording", "trial_ms", "end_trial_ms", "duration_ms", "n_fixations"),
    *("screen_width_px", "screen_height_px", "px_per_deg"),
)
# Patterns for the messages that start and end a trial: Data Viewer's, then OpenSesame's.
_MARKERS = {
    "TRIALID": ("TRIALID", "TRIAL_RESULT"),
    "start_trial": (r"start_trial\b", r"(?:stop|end)_trial\b"),
}
_Thing = TypeVar("_Thing")


@dataclass(frozen=True)
class Trials:
    """A recording's trials, and the means to share its messages among them."""

    table: pd.DataFrame
    """``trial``, ``trial_id``, ``start_ms``, ``end_ms`` and ``result``."""
    messages: pd.DataFrame
    """In the order sent, which is the index: an offset moves no message to another trial."""
    tries: Tries
    n_unannounced: int = 0
    """Tries that were recorded and ended, but whose start message is missing."""

    @property
    def notes(self) -> list[str]:
        blocks = how_many(self.n_unannounced, "recorded block")
        sentence = f"In no trial, for want of the message that starts one: {blocks}."
        return [*([sentence] if self.n_unannounced else []), *self._variables[1]]

    @property
    def n_started_anew(self) -> int:
        return int(self.tries.anew.sum())

    @property
    def n_never_recorded(self) -> int:
        return int((~self.tries.recorded & ~self.tries.anew).sum()) - self.n_unannounced

    def share(self, sent: Sequence[tuple[int, _Thing]]) -> list[list[_Thing]]:
        """Return each trial's things, given things of one kind with their messages' positions."""
        shares: list[list[_Thing]] = [[] for _ in range(len(self.table))]
        rows, _ = self.tries.owning([position for position, _ in sent])
        for row, (_, thing) in zip(rows.tolist(), sent, strict=True):
            if row >= 0:
                shares[row].append(thing)
        return shares

    def variables(self) -> pd.DataFrame:
        """Return a column of text for each variable. ``notes`` says what is in doubt."""
        return self._variables[0].copy()

    @cached_property
    def _variables(self) -> tuple[pd.DataFrame, list[str]]:
        columns, guessed, doubts = {}, [], []
        by_name, misfits = sent_variables(self.messages)
        for name, sent in by_name.items() if len(self.table) else ():
            rows, is_guess = self.tries.owning([position for position, _ in sent])
            last = dict(zip(rows.tolist(), (value for _, value in sent), strict=True))
            columns[name] = pd.array([last.get(row) or None for row in self.table.index], TEXT)
            if is_guess:
                guessed.append(name)
        if guessed:
            names = ", ".join(guessed)
            doubts.append(f"Sent between trials, and given to the nearer one: {names}.")
        if misfits:
            doubts.append(
                f"Not read, with more values than labels: {how_many(len(misfits), 'message')}, "
                f"first {misfits[0][:80]!r}. In an ASC, put quotation marks round a value with "
                "spaces."
            )
        return with_composed_text(pd.DataFrame(columns, index=self.table.index)), doubts

    def described(self) -> pd.DataFrame:
        """Return the table with each trial's stimulus and variables."""
        variables = self.variables()
        drawn = [(c.position, parse_drawing(*c[1:])) for c in commands(self.messages, "IMGLOAD")]
        pictures = self.share([(at, composed(d.picture)) for at, d in drawn if d and d.picture])
        stimulus = pd.Series(rarest(pictures), dtype=TEXT)
        if stimulus.isna().all() and "stimulus" in variables:
            stimulus = variables.pop("stimulus")
        table = self.table.assign(stimulus=stimulus)[list(TRIAL_COLUMNS)]
        names = column_names(variables.columns, IMPORT_COLUMNS)
        return pd.concat([table, variables.rename(columns=names)], axis=1)


def find_trials(
    recording: Recording, start: str | None = None, end: str | None = None
) -> pd.DataFrame:
    """Return one row a trial, numbered from 1, with its variables as text.

    ``split_trials`` says what a trial is. A variable named like one of our columns gets ``var_``.
    """
    return split_trials(recording, start, end).described()


def split_trials(recording: Recording, start: str | None = None, end: str | None = None) -> Trials:
    """Find the trials.

    One starts at each message that begins with ``start``: by default TRIALID, or else start_trial,
    or else each recording block. It ends at the first ``end`` message, by default TRIAL_RESULT or
    OpenSesame's stop_trial or end_trial, or else where the next one starts. A start with no
    recording is no trial, and nor is one that is repeated before it has ended.
    """
    texts = recording.messages["text"]
    usual = (name for name, (pattern, _) in _MARKERS.items() if texts.str.match(pattern).any())
    marker = start or next(usual, "TRIALID")
    start_pattern, end_pattern = _MARKERS.get(marker, _MARKERS["TRIALID"])
    messages = _in_order_sent(recording.messages, marker)
    starts = marks(messages, start, recording.name) if start else _matches(messages, start_pattern)
    ends = marks(messages, end, recording.name) if end else _matches(messages, end_pattern)
    sent_ms = messages["raw_time_ms"].to_numpy()
    firsts_ms, lasts_ms = recorded_spans(recording)
    if len(starts):
        positions = starts.index.to_numpy()
        start_ms = np.maximum.accumulate(starts["time_ms"].to_numpy())
        end_ms = np.append(start_ms[1:], max(_last_ms(recording), start_ms[-1]))
    else:
        positions, start_ms, end_ms = np.searchsorted(sent_ms, firsts_ms), firsts_ms, lasts_ms
    unannounced = _unannounced(sent_ms, positions, ends.index.to_numpy(), firsts_ms)
    unannounced = unannounced if len(starts) else unannounced[:0]
    ends = ends.assign(position=ends.index)
    side = "left" if len(starts) else "right"
    ends.index = pd.Index(positions.searchsorted(ends.index, side=side) - 1)
    ends = ends[~ends.index.duplicated()].reindex(range(len(positions)))
    ended = ends["position"].notna().to_numpy()
    if len(starts) or end:
        end_ms = np.where(ended, ends["time_ms"], end_ms)
    ids = starts["rest"].reset_index(drop=True).reindex(ends.index)
    anew = np.zeros(len(positions), bool)
    # A message of the user's choice may well come several times before a TRIAL_RESULT.
    if len(starts) and (marker in _MARKERS or end):
        anew = _started_anew(ids.fillna("").to_numpy(object), ended)
    # A file of messages alone cannot say what was recorded.
    recorded = np.ones(len(positions), bool)
    if len(starts) and len(firsts_ms):
        recorded = np.searchsorted(lasts_ms, start_ms, "right") < np.searchsorted(firsts_ms, end_ms)
    last_messages = ends["position"].fillna(-1).to_numpy(int)
    if len(lasts_ms) and not ended.any():
        last_messages = _last_recorded(sent_ms, start_ms, end_ms, lasts_ms)
    tries = Tries(sent_ms, positions, last_messages, ended, anew, recorded)
    columns = {"trial_id": ids, "start_ms": start_ms, "end_ms": end_ms, "result": ends["rest"]}
    table = pd.DataFrame(columns)[tries.counted].reset_index(drop=True)
    table.insert(0, "trial", np.arange(1, len(table) + 1))
    return Trials(table, messages, tries.with_unannounced(unannounced), len(unannounced))


def column_names(variables: Collection[str], ours: Iterable[str]) -> dict[str, str]:
    """Return each variable's column: its name, after ``var_`` if it reads like one of ``ours``."""
    taken, used = set(map(plain_name, ours)), set(variables)
    columns = {}
    for name in variables:
        column = name
        if plain_name(name) in taken:
            while column in used:
                column = f"var_{column}"
            used.add(column)
        columns[name] = column
    return columns


def one_spelling(variables: Iterable[Collection[str]]) -> dict[str, str]:
    """Return the first spelling of each name that other recordings give in another case.

    Names that one recording has side by side are different variables.
    """
    first: dict[str, str] = {}
    others, apart = set(), set()
    for names in variables:
        apart |= {name for name, n in Counter(map(str.casefold, names)).items() if n > 1}
        others |= {name for name in names if first.setdefault(name.casefold(), name) != name}
    return {name: first[name.casefold()] for name in others if name.casefold() not in apart}


def marks(messages: pd.DataFrame, beginning: str, source: str) -> pd.DataFrame:
    """Return ``time_ms`` and the ``rest`` of the messages that begin so, or refuse if none does."""
    hits = messages[messages["text"].str.startswith(beginning)]
    if hits.empty:
        words = messages["text"].str.extract(r"^([A-Za-z]\S*)")[0].dropna().unique()
        hint = spelling_hint(beginning, words)
        raise InputError(f"{source}: no message begins with {beginning!r}. {hint}")
    rest = hits["text"].str.slice(len(beginning))
    # START should not find STARTLE where there are messages whose whole word it is.
    if (whole := ~rest.str.match(r"\w")).any():
        hits, rest = hits[whole], rest[whole]
    return _marks_table(hits, rest)


def trial_at(
    trials: pd.DataFrame, time_ms: pd.Series, *, with_end: bool = False
) -> NDArray[np.int64]:
    """Return the row of the trial that each time is in, or -1."""
    times = time_ms.to_numpy()
    rows = np.searchsorted(trials["start_ms"], times, side="right") - 1
    end_ms = np.append(trials["end_ms"], np.nan)[rows]
    return np.where(times <= end_ms if with_end else times < end_ms, rows, -1)


def in_trials(events: pd.DataFrame, trials: pd.DataFrame, carried: list[str]) -> pd.DataFrame:
    """Add ``trial``, ``trial_ms`` and the ``carried`` columns of the trial in which each starts."""
    time = "start_ms" if "start_ms" in events else "time_ms"
    rows = trial_at(trials, events[time], with_end=time == "time_ms")
    typed = trials.astype({"trial": "Int64"})
    own = {name: typed[name].array.take(rows, allow_fill=True) for name in ["trial", *carried]}
    trial_ms = events[time] - np.append(trials["start_ms"], np.nan)[rows]
    added = pd.DataFrame({"trial_ms": trial_ms} | own, index=events.index)
    return pd.concat([added[["trial"]], events, added.drop(columns="trial")], axis=1)


def _last_ms(recording: Recording) -> float:
    ends = (
        recording.blocks["end_ms"],
        recording.messages["time_ms"],
        recording.fixations["end_ms"],
    )
    lasts = [*(times.max() for times in ends), *(recording.samples["time_ms"].iloc[-1:] + 0.5)]
    return float(np.fmax.reduce(lasts, initial=0))


def _matches(messages: pd.DataFrame, pattern: str) -> pd.DataFrame:
    hits = messages[messages["text"].str.match(pattern)]
    return _marks_table(hits, hits["text"].str.replace(f"^{pattern}", "", regex=True))


def _marks_table(hits: pd.DataFrame, rest: pd.Series) -> pd.DataFrame:
    rest = rest.str.strip()
    return pd.DataFrame({"time_ms": hits["time_ms"], "rest": rest.mask(rest == "")})


def _in_order_sent(messages: pd.DataFrame, start: str) -> pd.DataFrame:
    """Within a millisecond, offsets have lost the order: there a trial's start comes first."""
    delayed = (messages["time_ms"] != messages["raw_time_ms"]).to_numpy()
    if not delayed.any():
        return messages
    rank = np.where(messages["text"].str.startswith(start), -1, 1) * delayed
    return messages.take(np.lexsort((rank, messages["raw_time_ms"]))).reset_index(drop=True)


def _unannounced(sent_ms: Times, starts: Rows, ends: Rows, firsts_ms: Times) -> Rows:
    """Return the first and last message where recording starts and a trial ends with no start."""
    before = np.append(-1, ends[:-1])[: len(ends)]
    since_ms = np.where(before < 0, -np.inf, sent_ms[before])
    block_ms = np.append(firsts_ms, np.inf)[firsts_ms.searchsorted(since_ms, "right")]
    lone = (starts.searchsorted(before) == starts.searchsorted(ends)) & (block_ms < sent_ms[ends])
    return np.column_stack([sent_ms.searchsorted(block_ms[lone]), ends[lone]])


def _started_anew(ids: NDArray[np.object_], ended: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Tell which tries have no end before their id is sent again."""
    repeated = np.append(ids[:-1] == ids[1:], False)
    distinct = ids[~repeated]
    # Where no trial ever ends, ids that name conditions or nothing are repeated by design.
    ids_name_trials = len(set(distinct)) == len(distinct) > len(ids) / 2
    anew: NDArray[np.bool_] = repeated & ~ended & (bool(ended.any()) or ids_name_trials)
    return anew


def _last_recorded(sent_ms: Times, start_ms: Times, end_ms: Times, stops_ms: Times) -> Rows:
    """Return the last message before each try's recording stopped, or -1 if it ran on."""
    stop_ms = stops_ms[np.searchsorted(stops_ms, end_ms, "right") - 1]
    stopped = (stop_ms > start_ms) & (stop_ms <= end_ms)
    return np.where(stopped, np.searchsorted(sent_ms, stop_ms, "right") - 1, -1)
