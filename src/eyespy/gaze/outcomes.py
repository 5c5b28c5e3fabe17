"""Area measures and eye-voice spans as outcomes to model, with one value a trial."""

from collections.abc import Iterator, Sequence

import pandas as pd

from eyespy.answers.models import Outcome
from eyespy.sessions.trial_key import TRIAL

OF_PICTURES = {"dwell_ms": "dwell on", "first_entry_ms": "time to the first look at"}
OF_WORDS = {
    "gaze_duration_ms": "gaze duration on",
    "go_past_ms": "go-past time of",
    "dwell_ms": "total reading time of",
}
_MOST_NAMES = 6
_AREAS = "areas"


def area_outcomes(
    areas: pd.DataFrame, trials: pd.DataFrame, wanted: Sequence[str], *, is_text: bool
) -> Iterator[Outcome]:
    """Yield each measure of each period and area, from rows of areas.csv that count.

    ``wanted`` has areas' names, or ``{variable}`` for the word or the area_id that a trial's
    variable gives. With none, the words of a text count as one area, and other areas count by name
    if there are few names. ``trials`` has the factors and variables.
    """
    if is_text:  # published go-past times are of the first pass, as gaze durations are
        areas = areas.assign(go_past_ms=areas["go_past_ms"].where(areas["gaze_duration_ms"] > 0))
    for name, rows in _chosen(areas, trials, wanted, is_text):
        measures = OF_WORDS if is_text else OF_PICTURES
        for period, own in rows.groupby("period", sort=False):
            means = own.groupby(TRIAL, as_index=False)[list(measures)].mean()
            when = "" if period == "trial" else f" in {period}"
            for measure, words in measures.items():
                column = f"{measure} of {name}{when}"
                values = trials.merge(means[TRIAL].assign(**{column: means[measure]}))
                yield Outcome(column, f"{words} {name}{when}", values, "ms", family=_AREAS)


def _chosen(
    areas: pd.DataFrame, trials: pd.DataFrame, wanted: Sequence[str], is_text: bool
) -> Iterator[tuple[str, pd.DataFrame]]:
    for name in wanted:
        columns = [each for each in trials if f"{{{each}}}".casefold() == name.casefold()]
        if columns:
            variable = columns[0]
            given = (
                areas[TRIAL]
                .merge(trials[[*TRIAL, variable]], "left")[variable]
                .set_axis(areas.index)
            )
            is_it = (_bare(areas["area_text"]) == _bare(given)) | (
                areas["area_id"].astype("str") == given
            )
            yield f"the {variable}", areas[is_it]
        else:
            yield name, areas[areas["area"].astype("str").str.casefold() == name.casefold()]
    if wanted or areas.empty:
        return
    if is_text:
        yield "a word", areas
    elif areas["area"].nunique() <= _MOST_NAMES:
        yield from ((str(name), rows) for name, rows in areas.groupby("area", sort=False))


def _bare(words: pd.Series) -> pd.Series:
    return words.astype("str").str.lower().str.strip(" .,;:!?\"'()\u201c\u201d\u2018\u2019")


def span_outcome(words: pd.DataFrame, trials: pd.DataFrame) -> Outcome:
    """Return each trial's mean eye-voice span, from rows of words.csv that count."""
    means = words.groupby(TRIAL, as_index=False)["onset_span_ms"].mean()
    return Outcome("onset_span_ms", "eye-voice span", trials.merge(means), "ms")
