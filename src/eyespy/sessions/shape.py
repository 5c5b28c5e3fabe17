"""The one shape of a session, whoever recorded it and whatever its task was.

Each trial's onset is on the tracker's clock. Every other time counts from that onset, so a session
without a tracker has the same tables. Paths count from the study folder, with forward slashes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from eyespy.common.schemas import FLAG, INTEGER, NUMBER, TEXT, Schema, conform
from eyespy.recordings.model import Recording
from eyespy.sessions.reasons import Reason
from eyespy.study.geometry import Geometry
from eyespy.study.keys import SessionKey

# A reader may add columns of its own, such as dropped_frames. They reach trials.csv.
TRIALS: Schema = {
    "trial": INTEGER,
    "block": TEXT,  # "practice" is left out of the results; any other name counts
    "stimulus": TEXT,
    "label": TEXT,  # the right answer
    "stimulus_type": TEXT,
    "condition": TEXT,
    "smoothed": FLAG,
    "image": TEXT,  # the picture that stands for the stimulus, if there is one
    "recording": TEXT,  # the name of the recording that holds the trial's gaze, if one does
    "onset_tracker_ms": NUMBER,
    "clock_speed": NUMBER,  # tracker ms for each ms of the times below
    "baseline_ms": NUMBER,  # how long gaze was recorded before the onset
    "end_ms": NUMBER,
    "drift_deg": NUMBER,
}
EVENTS: Schema = {
    "trial": INTEGER,
    "time_ms": NUMBER,
    "kind": TEXT,  # screen, sound, key, button or message
    "name": TEXT,
}
# Rows are painted in order. One with a colour and no image clears the screen.
SCREENS: Schema = {
    "trial": INTEGER,
    "start_ms": NUMBER,
    "end_ms": NUMBER,
    "image": TEXT,
    "colour": TEXT,  # as #rrggbb
    "left_px": NUMBER,
    "top_px": NUMBER,
    "width_px": NUMBER,
    "height_px": NUMBER,
}
# An area that moves has several rows. Without times it lasts the whole trial.
AREAS: Schema = {
    "trial": INTEGER,
    "area_id": INTEGER,  # in reading order
    "area": TEXT,
    "text": TEXT,
    "shape": TEXT,  # rectangle, ellipse or polygon
    "left_px": NUMBER,
    "top_px": NUMBER,
    "right_px": NUMBER,
    "bottom_px": NUMBER,
    "points": TEXT,  # a polygon's corners, as "x,y x,y ..."
    "start_ms": NUMBER,
    "end_ms": NUMBER,
}
AUDIO: Schema = {
    "trial": INTEGER,
    "file": TEXT,
    "start_ms": NUMBER,  # of the first sample; missing if it cannot be placed
    "end_ms": NUMBER,
    "speed": NUMBER,  # ms of the trial for each nominal ms of the file
}
# What to listen for: one row for each spoken answer that a trial asks for.
PROMPTS: Schema = {
    "trial": INTEGER,
    "prompt": INTEGER,  # from 1
    "opens_ms": NUMBER,
    "closes_ms": NUMBER,
    "expect": TEXT,
    "every_word": FLAG,
    "tone_hz": NUMBER,  # a tone that sounds as the window opens
    "tone_ms": NUMBER,
    "error_hz": NUMBER,  # a sound that may follow the window, for want of an answer
    "error_ms": NUMBER,
    "unplayed_hz": NUMBER,  # that sound's pitch, where the answer came and it did not follow
    "played_from_ms": NUMBER,  # when the microphone may have heard sound files from a loudspeaker
    "played_to_ms": NUMBER,
}
# One row for each answer that a trial asks for by hand. ``answer`` is missing if none came.
PRESSES: Schema = {
    "trial": INTEGER,
    "prompt": INTEGER,
    "answered_by": TEXT,  # key, button or click
    "answer": TEXT,
    "time_ms": NUMBER,
    "expect": TEXT,  # where the trial's label does not say it
}
# Fixations that a person put on a line of text, counted from 1.
MENDED_LINES: Schema = {"trial": INTEGER, "start_tracker_ms": NUMBER, "line": INTEGER}
SCHEMAS: Mapping[str, Schema] = {
    "trials": TRIALS,
    "variables": {"trial": INTEGER},
    "events": EVENTS,
    "screens": SCREENS,
    "areas": AREAS,
    "audio": AUDIO,
    "prompts": PROMPTS,
    "presses": PRESSES,
    "drawn_areas": AREAS,
    "mended_lines": MENDED_LINES,
    "area_edits": {"trial": INTEGER, "made": TEXT},
}


@dataclass(frozen=True)
class Session:
    """One person's run of one task. A part that the session lacks is a table with no rows."""

    key: SessionKey
    geometry: Geometry
    trials: pd.DataFrame
    variables: pd.DataFrame = field(default_factory=pd.DataFrame)
    """``trial``, and a column of text for each variable under the name that results give it."""
    events: pd.DataFrame = field(default_factory=pd.DataFrame)
    screens: pd.DataFrame = field(default_factory=pd.DataFrame)
    areas: pd.DataFrame = field(default_factory=pd.DataFrame)
    audio: pd.DataFrame = field(default_factory=pd.DataFrame)
    prompts: pd.DataFrame = field(default_factory=pd.DataFrame)
    presses: pd.DataFrame = field(default_factory=pd.DataFrame)
    drawn_areas: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Drawn afterwards. They have no place in the reading order of ``areas``."""
    mended_lines: pd.DataFrame = field(default_factory=pd.DataFrame)
    area_edits: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The trials that each edit of a stimulus's areas has reached."""
    has_gaze: bool = False
    """Whether gaze was meant to be recorded. Its recordings may still have been lost."""
    recordings: tuple[Recording, ...] = ()
    facts: Mapping[str, object] = field(default_factory=dict)
    """What the reader knows of the session as a whole: columns of sessions.csv."""
    recording_facts: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    """Likewise for recordings.csv, by the recording's name."""
    notes: tuple[str, ...] = ()
    """What was wrong with the files, in sentences."""
    dropped_trials: Mapping[Reason, int] = field(default_factory=dict)
    """Counts of the tries that have no row in ``trials``."""

    @property
    def all_areas(self) -> pd.DataFrame:
        return pd.concat([self.areas, self.drawn_areas], ignore_index=True)

    def __post_init__(self) -> None:
        for name, schema in SCHEMAS.items():
            object.__setattr__(self, name, conform(getattr(self, name), schema))
