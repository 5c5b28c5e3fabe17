"""Moments and periods of a trial, named by its events."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.numbers import parse_numbers
from eyespy.common.table_files import plain_name
from eyespy.gaze.interest.hits import Numbers, numbers
from eyespy.sessions.trial_key import TRIAL
from eyespy.study.settings.analysis import WHOLE_TRIAL, Period

_ANSWER = re.compile(r"(voice|answer)(?: ?(\d+))?( end)?")


def event_ms(
    trials: pd.DataFrame,
    events: pd.DataFrame,
    event: str,
    offset_ms: float | str = 0,
    not_before_ms: Numbers | None = None,
) -> Numbers:
    """Return the time of an event in each trial, from its onset; NaN where it has none.

    The tables are trials.csv and events.csv. ``event`` is ``onset``, ``end``, ``voice`` or
    ``answer`` with perhaps a number and ``end``, or how an event's name begins, in any case. Of
    several such events it is the first, and a whole name or word goes before a part of one.
    ``offset_ms`` is a number, or names a column of ``trials`` as in "{word_onset}".
    """
    name = " ".join(event.casefold().split())
    if name == "onset":
        time_ms = np.zeros(len(trials))
    elif name == "end":
        time_ms = numbers(trials, "shown_ms")
    elif (answer := _ANSWER.fullmatch(name)) and _has_answers(trials):
        time_ms = numbers(trials, f"{'offset' if answer[3] else 'onset'}_{answer[2] or 1}_ms")
    else:
        time_ms = _first_ms(trials, events, name, not_before_ms)
    return time_ms + _offsets_ms(trials, offset_ms)


def _has_answers(trials: pd.DataFrame) -> bool:
    return "status_1" in trials and bool(trials["status_1"].notna().any())


def _first_ms(
    trials: pd.DataFrame, events: pd.DataFrame, name: str, not_before_ms: Numbers | None
) -> Numbers:
    names = events["event"].astype("str").str.casefold().str.replace(r"\s+", " ", regex=True)
    # So "WORD 1" never finds "WORD 10", in a session that has both.
    fits = ((names == name) | names.str.startswith(name + " ")).to_numpy(bool)
    fits = fits if fits.any() else names.str.startswith(name).to_numpy(bool)
    key = [column for column in TRIAL if column in trials and column in events]
    found = trials[key].assign(at=range(len(trials))).merge(events.loc[fits, [*key, "time_ms"]])
    if not_before_ms is not None:
        found = found[found["time_ms"] > not_before_ms[found["at"]]]
    return numbers(found.groupby("at")[["time_ms"]].min().reindex(range(len(trials))), "time_ms")


def _offsets_ms(trials: pd.DataFrame, offset_ms: float | str) -> Numbers | float:
    if not isinstance(offset_ms, str):
        return offset_ms
    name = plain_name(offset_ms)
    columns = [column for column in trials if plain_name(str(column)) in (f"var{name}", name)]
    if not columns:
        return np.nan
    cells = trials[columns[-1]].astype("str")  # variables come after our own columns
    try:
        values = parse_numbers(Path(), {name: cells}, point_is_sure=True)[name]
    except InputError:
        values = pd.to_numeric(cells, errors="coerce")
    return (-1 if offset_ms[0] == "-" else 1) * numbers(values.to_frame(name), name)


def period_spans(
    trials: pd.DataFrame, events: pd.DataFrame, periods: Mapping[str, Period]
) -> pd.DataFrame:
    """Return ``start_ms`` and ``end_ms`` for each trial and period, the whole trial first.

    The end is the first such event after the start's, unless both name one event. A period stops
    at the trial's onset and end. Its times are missing if an event is, or if nothing is left of it.
    """
    spans = []
    for name, period in {WHOLE_TRIAL: Period(), **periods}.items():
        after_ms = None if period.start == period.end else event_ms(trials, events, period.start)
        start_ms = event_ms(trials, events, period.start, period.start_offset_ms).clip(0)
        end_ms = event_ms(trials, events, period.end, period.end_offset_ms, after_ms)
        end_ms = np.minimum(end_ms, numbers(trials, "shown_ms", np.inf))
        start_ms, end_ms = np.where(start_ms < end_ms, [start_ms, end_ms], np.nan)
        named = trials.filter([*TRIAL, "stimulus"])
        spans.append(named.assign(period=name, start_ms=start_ms, end_ms=end_ms))
    return pd.concat(spans, ignore_index=True)


def trim_to_periods(fixations: pd.DataFrame, spans: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each fixation and period that overlap, with ``period``.

    ``trial_ms`` and ``duration_ms`` are those of the part inside. ``spans`` is as ``period_spans``
    gives it.
    """
    key = [name for name in TRIAL if name in fixations and name in spans]
    limits = spans[[*key, "period"]].assign(opens_ms=spans["start_ms"], closes_ms=spans["end_ms"])
    rows = fixations.merge(limits, on=key)
    early_ms = (rows.pop("opens_ms") - rows["trial_ms"]).clip(lower=0)
    late_ms = (rows["trial_ms"] + rows["duration_ms"] - rows.pop("closes_ms")).clip(lower=0)
    rows["trial_ms"] = (rows["trial_ms"] + early_ms).round(2)
    rows["duration_ms"] = (rows["duration_ms"] - early_ms - late_ms).round(2)
    return rows[rows["duration_ms"] > 0].reset_index(drop=True)
