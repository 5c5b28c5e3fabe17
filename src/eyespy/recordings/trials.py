"""Trials, their variables and their stimuli, from a recording's messages."""

import re
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.table_files import plain_name
from eyespy.recordings.model import EVENT_COLUMNS, Recording

TRIAL_COLUMNS = ("trial", "trial_id", "start_ms", "end_ms", "stimulus", "result")
_TAKEN = (
    *TRIAL_COLUMNS,
    *EVENT_COLUMNS["fixations"],
    *("participant", "recording", "trial_ms", "end_trial_ms", "duration_ms", "n_fixations"),
    *("screen_width_px", "screen_height_px"),
)
_IMAGE = re.compile(r"!V IMGLOAD\s+(?:FILL\s+(.+)|\w+\s+(.+?)(?:\s+-?[\d.]+){0,4})", re.DOTALL)
_STIMULUS = "!V IMGLOAD"


def find_trials(
    recording: Recording, start: str | None = None, end: str | None = None
) -> pd.DataFrame:
    """Return one row a trial, numbered from 1, with its ``!V TRIAL_VAR`` variables as text.

    A trial starts at each message that begins with ``start``: by default TRIALID or, without
    those, each recording block. It ends at the first ``end`` message, by default TRIAL_RESULT, or
    else where the next trial starts. A variable named like one of our columns gets ``var_``.
    """
    messages = recording.messages
    starts = _marks(recording, start, "TRIALID")
    last_ms = _last_ms(recording)
    if len(starts):
        start_ms, rows = starts["time_ms"].to_numpy(), starts.index.to_numpy()
        end_ms = np.append(start_ms[1:], max(last_ms, start_ms[-1]))
    else:
        start_ms, end_ms = recorded_spans(recording)
        rows = np.searchsorted(messages["time_ms"], start_ms)
    trials = pd.DataFrame({"trial": np.arange(1, len(rows) + 1)})
    trials["trial_id"] = starts["rest"].reset_index(drop=True)
    ends = _marks(recording, end, "TRIAL_RESULT")
    ends.index = pd.Index(
        np.searchsorted(rows, ends.index, side="left" if len(starts) else "right") - 1
    )
    ends = ends[~ends.index.duplicated()].reindex(trials.index)
    if len(starts) or end:
        end_ms = np.where(ends["time_ms"].isna(), end_ms, ends["time_ms"])
    trials["start_ms"], trials["end_ms"] = start_ms, end_ms
    variables = _variables(messages, rows)
    no_text: list[str | None] = [None] * len(rows)
    stimulus = variables.pop(_STIMULUS, None) or variables.pop("stimulus", no_text)
    trials["stimulus"], trials["result"] = pd.array(stimulus, dtype="str"), ends["rest"]
    taken = set(map(plain_name, _TAKEN))
    named = {
        f"var_{name}" if plain_name(name) in taken else name: pd.array(values, dtype="str")
        for name, values in variables.items()
    }
    return pd.concat([trials, pd.DataFrame(named, index=trials.index)], axis=1)


def recorded_spans(recording: Recording) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the blocks' starts and ends; in a file of samples alone, pauses part the blocks."""
    if len(recording.blocks):
        return recording.blocks["start_ms"].to_numpy(), recording.blocks["end_ms"].to_numpy()
    time_ms = recording.samples["time_ms"].to_numpy()
    firsts = np.flatnonzero(np.diff(time_ms, prepend=-np.inf) > 20)
    lasts = np.append(firsts[1:], len(time_ms))[: len(firsts)] - 1
    return time_ms[firsts], time_ms[lasts] + 0.5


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


def _marks(recording: Recording, named: str | None, default: str) -> pd.DataFrame:
    """Return ``time_ms`` and the ``rest`` of the text, indexed by the message's row."""
    messages, marker = recording.messages, named or default
    hits = messages[messages["text"].str.startswith(marker)]
    rest = hits["text"].str.slice(len(marker))
    # START should not find STARTLE where there are messages whose whole word it is.
    if named and (whole := ~rest.str.match(r"\w")).any():
        hits, rest = hits[whole], rest[whole]
    if named and hits.empty:
        words = messages["text"].str.extract(r"^([A-Za-z]\S*)")[0].dropna().unique()
        raise InputError(
            f"{recording.name}: no message begins with {named!r}. {spelling_hint(named, words)}"
        )
    rest = rest.str.strip()
    return pd.DataFrame({"time_ms": hits["time_ms"], "rest": rest.mask(rest == "")})


def _variables(messages: pd.DataFrame, starts: NDArray[np.int64]) -> dict[str, list[str | None]]:
    """Give each value to the trial before it, unless the experiment sends it ahead of its trial."""
    variables: dict[str, list[str | None]] = {}
    for name, sent in _sent(messages).items() if len(starts) else ():
        rows = [row for row, _ in sent]
        ahead = rows[0] < starts[0] and rows[-1] < starts[-1]
        owners = np.searchsorted(starts, rows, side="right") - (not ahead)
        pairs = list(zip(owners.tolist(), (value for _, value in sent), strict=True))
        if name == _STIMULUS:
            # Of a trial's images the rarest wins, so that a fixation cross never does.
            shown = Counter(value for _, value in pairs)
            pairs = sorted(pairs, key=lambda pair: shown[pair[1]])[::-1]
        by_trial = dict(pairs)
        variables[name] = [by_trial.get(trial) or None for trial in range(len(starts))]
    return variables


def _sent(messages: pd.DataFrame) -> dict[str, list[tuple[int, str]]]:
    """Return each variable's values, with the rows of their messages."""
    texts = messages["text"]
    texts = texts[texts.str.match(r"(?:!V +)?(?:TRIAL_VAR|IMGLOAD)")]
    sent: dict[str, list[tuple[int, str]]] = defaultdict(list)
    labels: list[str] = []
    for row, text in zip(texts.index.tolist(), texts.tolist(), strict=True):
        command, *rest = text.removeprefix("!V").split(maxsplit=2)
        if command == "TRIAL_VAR" and rest:
            sent[rest[0]].append((row, "".join(rest[1:])))
        elif command == "TRIAL_VAR_LABELS":
            labels = " ".join(rest).split()
        elif command == "TRIAL_VAR_DATA":
            for label, value in zip(labels, " ".join(rest).split(), strict=False):
                sent[label].append((row, value))
        elif image := _IMAGE.fullmatch(text[:1000]):
            sent[_STIMULUS].append((row, (image[1] or image[2]).strip('"').replace("\\", "/")))
    return sent
