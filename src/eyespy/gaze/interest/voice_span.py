"""The eye-voice span: how far the eyes were ahead of each word as it was spoken."""

import numpy as np
import pandas as pd

from eyespy.common.schemas import conform
from eyespy.gaze.interest.hits import assign_areas, numbers, require_columns
from eyespy.gaze.interest.measures import area_measures
from eyespy.sessions.columns import SPANS
from eyespy.sessions.trial_key import TRIAL

_LONGEST_SACCADE_MS = 100
"""Through a saccade, the eyes count as still on the last fixation. A longer gap is lost gaze."""


def eye_voice_spans(
    words: pd.DataFrame, fixations: pd.DataFrame, areas: pd.DataFrame
) -> pd.DataFrame:
    """Return the spans of each row of ``words``, which has the columns of words.csv.

    The other tables are those that ``area_measures`` takes. Each span counts from the voice's
    onset. ``onset_span_ms`` goes back to the first fixation on the word, and ``offset_span_ms`` to
    the end of that first run; it is negative if the eyes were still there. ``span_areas`` and
    ``span_letters`` go to the place then fixated, along the text and with its spaces.
    All are missing unless the word was surely right and its onset sure. The first two are also
    missing if the eyes had not been on the word by then.
    """
    require_columns(words, "words", "onset_ms", "area_id")
    key = [name for name in TRIAL if name in words and name in fixations]
    spoken = words[key].assign(
        area_id=words["area_id"].astype("Int64"),
        onset_ms=numbers(words, "onset_ms"),
        row=range(len(words)),
    )
    said = words.reindex(columns=["match", "status", "onset_doubtful"])
    right = (said["match"].eq("right") | ("match" not in words)) & said["status"].ne("doubtful")
    spoken = spoken[right & said["onset_doubtful"].ne(True).fillna(True)]
    spoken = spoken.dropna(subset=["area_id", "onset_ms"])
    seen = area_measures(fixations, areas).astype({"area_id": "Int64"})
    letters = seen.reindex(columns=["area_text"])["area_text"].astype("str").str.len() + 1
    seen = seen.assign(place=seen.groupby(key).cumcount(), n_letters=letters.astype(float))
    seen["letter"] = seen.groupby(key)["n_letters"].cumsum() - seen["n_letters"]
    spoken = spoken.merge(seen, on=[*key, "area_id"]).sort_values("onset_ms")

    looks = fixations[key].assign(
        trial_ms=numbers(fixations, "trial_ms"),
        until_ms=fixations["trial_ms"] + fixations["duration_ms"] + _LONGEST_SACCADE_MS,
    )
    looks[["area_id", "across"]] = assign_areas(fixations, areas)[["area_id", "across"]]
    looks = looks.merge(seen[[*key, "area_id", "place", "letter", "n_letters"]], "left")
    share = 1 - looks["across"] if _runs_leftward(areas) else looks["across"]
    # An area holds its word and one space, taken as half on each side.
    looks["letter"] += np.floor(share * looks["n_letters"] - 0.5)
    looks = looks.astype(spoken[key].dtypes.to_dict()).sort_values("trial_ms")
    then = pd.merge_asof(
        spoken, looks, left_on="onset_ms", right_on="trial_ms", by=key, suffixes=("", "_seen")
    ).set_index("row")
    fixated, tracked = (
        then["first_entry_ms"] < then["onset_ms"],
        then["onset_ms"] < then["until_ms"],
    )
    spans = {
        "onset_span_ms": (then["onset_ms"] - then["first_entry_ms"]).where(fixated),
        "offset_span_ms": (then["onset_ms"] - then["first_exit_ms"]).where(fixated),
        "span_areas": (then["place_seen"] - then["place"]).where(tracked),
        "span_letters": (then["letter_seen"] - then["letter"]).where(tracked),
    }
    table = conform(pd.DataFrame(spans).round(1).reindex(range(len(words))), SPANS)
    return table.set_axis(words.index)


def _runs_leftward(areas: pd.DataFrame) -> bool:
    """Most steps from an area to the next are along a line."""
    return bool(np.sign(np.diff(numbers(areas, "left_px"))).sum() < 0)
