"""Each trial's time of interest, and the events in it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyespy.recordings.dataviewer.audio import played_sounds
from eyespy.recordings.dataviewer.variables import VARIABLE_MESSAGE
from eyespy.recordings.model import Recording
from eyespy.recordings.sampling import recorded_spans
from eyespy.recordings.trials import Trials, marks, trial_at
from eyespy.recordings.tries import Times
from eyespy.sessions.adopted.files import Files, listed
from eyespy.study.settings.adopt import Adopt

# What the tracker says of itself, and what only tells Data Viewer how to draw.
_NOT_AN_EVENT = (
    r"!(?:V|CAL|MODE|CMD)\b|(?:RECCFG|ELCLCFG|ELCL_\w+|THRESHOLDS|CAMERA_LENS_FOCAL_LENGTH"
    r"|PUPIL_DATA_TYPE|(?:GAZE|DISPLAY)_COORDS|RETRACE_INTERVAL|TRACKER_TIME|TRIALID"
    r"|TRIAL_RESULT|(?:start|stop|end)_trial)\b|(?:VALIDATE|DRIFTCORRECT) +[LR]+ "
    rf"|{VARIABLE_MESSAGE}|$"
)


def timed_trials(
    recording: Recording, trials: Trials, screens_ms: list[float], choices: Adopt, files: Files
) -> pd.DataFrame:
    """Return the trials with their times. One that lacks the named onset message has no onset."""
    numbers, source = trials.table["trial"], recording.name
    first_ms, last_ms = _recorded_part(recording, trials)
    if choices.onset:
        onset_ms = _first_message_ms(trials, choices.onset, source, None)
        if len(without := numbers[np.isnan(onset_ms)]):
            files.note(f"Left out, with no message {choices.onset!r}: trial {listed(without)}.")
    else:
        # A screen that is announced outside the recording gives no time, only a backdrop.
        screen_ms = np.array(screens_ms)
        onset_ms = np.where((screen_ms > first_ms) & (screen_ms < last_ms), screen_ms, first_ms)
    end_ms = np.where(_ended(trials), trials.table["end_ms"], np.fmax(last_ms, onset_ms))
    if choices.end:
        named_ms = _first_message_ms(trials, choices.end, source, onset_ms)
        end_ms = np.where(np.isnan(named_ms), end_ms, named_ms)
        if len(without := numbers[np.isnan(named_ms) & ~np.isnan(onset_ms)]):
            files.note(
                f"With no message {choices.end!r} after the onset, these count to their end: "
                f"trial {listed(without)}."
            )
    return trials.table[["trial", "trial_id"]].assign(
        recording=source,
        onset_tracker_ms=onset_ms,
        clock_speed=1.0,
        baseline_ms=np.maximum(onset_ms - first_ms, 0),
        end_ms=end_ms - onset_ms,
        last_gaze_ms=last_ms,
    )


def _recorded_part(recording: Recording, trials: Trials) -> tuple[Times, Times]:
    """Return when each trial's gaze starts, and when it ends."""
    firsts_ms, lasts_ms = recorded_spans(recording)
    start_ms, end_ms = (trials.table[name].to_numpy() for name in ("start_ms", "end_ms"))
    first = np.searchsorted(lasts_ms, start_ms, side="right").clip(max=len(lasts_ms) - 1)
    last = np.searchsorted(firsts_ms, end_ms) - 1
    # A trial with no end of its own does not reach into the block in which the next one starts.
    last -= ~_ended(trials) & (last > first) & (lasts_ms[last] > end_ms)
    return np.maximum(firsts_ms[first], start_ms), np.minimum(lasts_ms[last], end_ms)


def _ended(trials: Trials) -> NDArray[np.bool_]:
    """Tell which trials a message ends."""
    return trials.tries.ended[trials.tries.counted]


def _first_message_ms(trials: Trials, beginning: str, source: str, after_ms: Times | None) -> Times:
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
    played = trials.share([(at, (ms, file)) for at, ms, file in played_sounds(trials.messages)])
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
