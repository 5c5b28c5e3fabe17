"""What each program calls the columns of its fixation export, and their units."""

from collections.abc import Mapping
from dataclasses import dataclass, field

Spellings = Mapping[str, str]
"""A column's names, best first, each with its unit. The unit is empty if the name gives none."""

SCREEN_COLUMNS = ("screen_width_px", "screen_height_px")
RESOLUTION = "px_per_deg"
MS_IN = {"ms": 1, "s": 1000, "us": 1e-3, "ns": 1e-6}
TIMES = ("start_ms", "end_ms", "duration_ms", "trial_ms", "end_trial_ms")
TOP_LEFT, BOTTOM_LEFT, CENTRE = "top left", "bottom left", "centre"


@dataclass(frozen=True)
class Layout:
    """One kind of table. Our own names, such as duration_ms, hold in every kind and come first."""

    numbers: Mapping[str, Spellings]
    texts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    origin: str | None = TOP_LEFT
    repeats: tuple[str, ...] = ()
    """Neighbouring rows that agree in those of these columns that exist are one fixation."""
    remark: str = ""
    """What the user must know about such positions."""


def _position(unit: str, *patterns: str) -> dict[str, dict[str, str]]:
    return {f"{axis}_px": {each.format(axis): unit for each in patterns} for axis in "xy"}


def _timed(*stems: str, bare: tuple[str, ...] = ()) -> dict[str, str]:
    """Case and punctuation do not count, so duration_s also stands for Duration [s]."""
    words = {unit: unit for unit in MS_IN} | {"sec": "s", "seconds": "s", "msec": "ms"}
    words |= {"\u00b5s": "us", "\u03bcs": "us"}
    named = {f"{stem}_{word}": unit for word, unit in words.items() for stem in stems}
    return named | dict.fromkeys(bare, "")


_VIEWER_TIMES = {
    "trial_ms": {"CURRENT_FIX_START": "ms"},
    "end_trial_ms": {"CURRENT_FIX_END": "ms"},
    "pupil": {"CURRENT_FIX_PUPIL": ""},
    "TRIAL_START_TIME": {},
}
_DURATIONS = ("duration", "fixation_duration", "fix_duration", "fix_dur", "dur")
PLAIN = Layout(
    {
        **{f"{a}_px": {f"{a}_share": "share", a: ""} for a in "xy"},
        "start_ms": _timed("start", "start_time", bare=("start",)),
        "end_ms": _timed("end", "end_time", bare=("end",)),
        "duration_ms": {"CURRENT_FIX_DURATION": "ms"} | _timed(*_DURATIONS, bare=_DURATIONS),
        **_VIEWER_TIMES,
    },
    {
        "trial": ("trial_number", "trial_nr", "trial_no", "trial_num", "trial_id"),
        "stimulus": ("stimulus_name", "stimulus_id", "stim", "image", "image_name", "picture"),
    },
    origin=None,
)
DATA_VIEWER = Layout(
    {
        **_position("px", "CURRENT_FIX_{}"),
        "duration_ms": {"CURRENT_FIX_DURATION": "ms"},
        RESOLUTION: {"CURRENT_FIX_X_RESOLUTION": ""},
        **_VIEWER_TIMES,
    }
)
_TOBII_TEXTS = {
    "recording": ("Recording name",),
    "stimulus": ("Presented Stimulus name", "Presented Media name", "MediaName", "StimuliName"),
}
_TOBII_DURATIONS = ("Gaze event duration", "Eye movement event duration", "FixationDuration")
_TOBII_DURATION = _timed(*_TOBII_DURATIONS) | dict.fromkeys(_TOBII_DURATIONS, "ms")
# An export of samples repeats a fixation in each of its rows.
_TOBII_REPEATS = ("Eye movement type index", "FixationIndex", "x_px", "y_px", "duration_ms")
_TOBII_PRO_LAB = Layout(
    {
        # Its export of metrics has shares under the same bare name as its data export has pixels.
        **{
            f"{a}_px": {f"Fixation point {a} [DACS px]": "px", f"Fixation point {a}": ""}
            for a in "xy"
        },
        "duration_ms": _TOBII_DURATION | {"Duration": ""},
        "start_ms": _timed("Recording timestamp"),
        **{
            f"screen_{side}_px": {f"Recording resolution {side}{end}": "" for end in (" [px]", "")}
            for side in ("width", "height")
        },
    },
    _TOBII_TEXTS,
    repeats=_TOBII_REPEATS,
)
_TOBII_STUDIO = Layout(
    {
        **_position("px", "FixationPoint{} (MCSpx)", "MappedFixationPoint{}"),
        "duration_ms": _TOBII_DURATION,
        "start_ms": {"RecordingTimestamp": "ms", "Timestamp": "ms"},
        **{f"corner_{a}_px": {f"MediaPos{a} (ADCSpx)": "px"} for a in "xy"},
    },
    _TOBII_TEXTS,
    repeats=_TOBII_REPEATS,
    remark="Tobii Studio counts pixels from the picture's corner: give its size as --screen.",
)
_GAZEPOINT = Layout(
    {
        **_position("share", "FPOG{}"),
        "start_ms": {"FPOGS": "s"},
        "duration_ms": {"FPOGD": "s"},
        "is_valid": {"FPOGV": ""},
    },
    {"stimulus": ("MEDIA_NAME",)},
    repeats=("FPOGID", "stimulus", "start_ms"),
)
_PUPIL_TIMES = {"start_ms": _timed("start timestamp"), "end_ms": _timed("end timestamp")}
_PUPIL_TEXTS = {"participant": ("wearer name", "recording id"), "recording": ("recording id",)}
_PUPIL_SURFACE = Layout(_position("share", "fixation {} [normalized]") | _PUPIL_TIMES, _PUPIL_TEXTS)
_PUPIL_PICTURE = Layout(
    _position("px", "fixation {} [px]") | _PUPIL_TIMES,
    _PUPIL_TEXTS,
    remark="These are pixels of the reference image, or else of the scene camera, which moves "
    "with the head. Give that picture's size as --screen.",
)
_PUPIL_CORE = Layout(
    {
        **_position("share", "norm_pos_{}"),
        "start_ms": {"start_timestamp": "s"},
        "duration_ms": {"duration": "ms"},
    },
    origin=BOTTOM_LEFT,
    repeats=("fixation_id", "id", "start_ms"),
    remark="These are shares of the surface, or else of the scene camera, which moves with the "
    "head. They are taken to span --screen.",
)
_SMI = Layout(
    {
        **_position("px", "Fixation Position {} [px]", "Position {} [px]"),
        "duration_ms": _timed("Event Duration", "Fixation Duration"),
        "trial_ms": _timed("Event Start Trial Time", "Fixation Start"),
        "end_trial_ms": _timed("Event End Trial Time", "Fixation End"),
    },
    {"eye": ("Eye L/R",)},
    # A fixation in several areas has a row for each.
    repeats=("Index", "trial_ms", "x_px", "y_px", "duration_ms"),
)
LAYOUTS = (
    *(DATA_VIEWER, _TOBII_PRO_LAB, _TOBII_STUDIO, _GAZEPOINT),
    *(_PUPIL_SURFACE, _PUPIL_PICTURE, _PUPIL_CORE, _SMI, PLAIN),
)
"""A table is of the first kind whose x it has."""
