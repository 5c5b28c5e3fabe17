"""Each trial's time of interest, and the events in it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyespy.recordings.dataviewer.audio import played_sounds
from eyespy.recordings.dataviewer.variables import VARIABLE_MESSAGE
from eyespy.recordings.model import Recording
from eyespy.recordings.trials import Trials, marks, recorded_spans, trial_at

Times = NDArray[np.float64]
# What the tracker says of itself, and what only tells Data Viewer how to draw.
_NOT_AN_EVENT = (
    r"!(?:V|CAL|MODE|CMD)\b|(?:RECCFG|ELCLCFG|ELCL_\w+|THRESHOLDS|CAMERA_LENS_FOCAL_LENGTH"
    r"|PUPIL_DATA_TYPE|(?:GAZE|DISPLAY)_COORDS|RETRACE_INTERVAL|TRACKER_TIME|TRIALID"
    r"|TRIAL_RESULT|(?:start|stop|end)_trial)\b|(?:VALIDATE|DRIFTCORRECT) +[LR]+ "
    rf"|{VARIABLE_MESSAGE}|$"
)


def recorded_part(recording: Recording, trials: Trials) -> tuple[Times, Times]:
    """Return when each trial's gaze starts, and when it ends."""
    firsts_ms, lasts_ms = recorded_spans(recording)
    start_ms, end_ms = (trials.table[name].to_numpy() for name in ("start_ms", "end_ms"))
    first = np.searchsorted(lasts_ms, start_ms, side="right").clip(max=len(lasts_ms) - 1)
    last = np.searchsorted(firsts_ms, end_ms) - 1
    # A trial with no end of its own does not reach into the block in which the next one starts.
    last -= ~has_end(trials) & (last > first) & (lasts_ms[last] > end_ms)
    return np.maximum(firsts_ms[first], start_ms), np.minimum(lasts_ms[last], end_ms)


def has_end(trials: Trials) -> NDArray[np.bool_]:
    """Tell which trials a message ends."""
    return trials.tries.ends[trials.tries.counted] >= 0


def first_message_ms(trials: Trials, beginning: str, source: str, after_ms: Times | None) -> Times:
    """Return the time of each trial's first message that begins so; NaN where it has none."""
    found = marks(trials.messages, beginning, source)
    rows, time_ms = trials.tries.following(found.index), found["time_ms"].to_numpy()
    if after_ms is None:
        fits = time_ms < trials.table["end_ms"].to_numpy()[rows]
    else:
        fits = time_ms > after_ms[rows]
    first_ms = np.full(len(trials.table), np.nan)
    fits &= rows >= 0
    np.fmin.at(first_ms, rows[fits], time_ms[fits])
    return first_ms


def events(
    recording: Recording, trials: Trials, screens: list[list[tuple[float, str]]]
) -> pd.DataFrame:
    """Return the screens, sounds, button presses and own messages, on the tracker's clock."""
    played = trials.share([(at, sound) for at, *sound in played_sounds(trials.messages)])
    named = [
        (row + 1, time_ms, kind, name)
        for kind, shares in (("screen", screens), ("sound", played))
        for row, share in enumerate(shares)
        for time_ms, name in share
    ]
    messages = trials.messages[~trials.messages["text"].str.match(_NOT_AN_EVENT)]
    rows = trials.tries.following(messages.index)
    ends_ms = trials.table["end_ms"].to_numpy()[rows]
    rows[np.minimum(messages["time_ms"], messages["raw_time_ms"]).to_numpy() > ends_ms] = -1
    presses = recording.buttons[recording.buttons["pressed"]]
    pressed_in = trial_at(trials.table, presses["time_ms"], with_end=True)
    parts = [
        pd.DataFrame(named, columns=["trial", "time_ms", "kind", "name"]),
        messages[["time_ms"]].assign(trial=rows + 1, kind="message", name=messages["text"]),
        presses[["time_ms"]].assign(trial=pressed_in + 1, kind="button", name=presses["button"]),
    ]
    kinds = {"trial": int, "time_ms": float, "kind": "str", "name": "str"}
    table = pd.concat([part.astype(kinds) for part in parts])
    return table[table["trial"] > 0].sort_values(["trial", "time_ms"], kind="stable")
