"""The entries of a session's journal.

Times that end in ``_local_ms`` are on the experiment computer's clock, which starts anew with
each part of a session.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from eyespy.common.sound_prints import SoundPrint
from eyespy.study.keys import FIRST_SESSION, SessionKey
from eyespy.study.timeline import PRACTICE, Area, Box, ByHand, Span, Timeline

Kind = Literal["real", "pilot", "simulated"]
EventKind = Literal["screen", "sound", "message"] | ByHand
ONSET, OFFSET = "STIMULUS_ON", "STIMULUS_OFF"
WINDOW_VARIABLE, EVERY_WORD = "answer_window_", "words"
"""The recording has each answer window as a variable: opens, closes, its kind, what it expects."""
IMAGES = "images"
"""The folder in a session that holds a copy of all that it shows and plays."""
NO_SCRIPT = "none"
NO_TIMELINE = Timeline.model_construct(timeout_ms=0)
"""Format 1 recorded none. Opening such a journal works them out."""


def differences(design: Mapping[str, str], other: Mapping[str, str]) -> list[str]:
    """Name what keeps two sessions from being pooled. What one did not record cannot."""
    return [name for name in design if other.get(name, design[name]) != design[name]]


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Placed(Entry):
    """What tells one of a session's planned trials from the others."""

    block: str
    list_index: int
    """Its row in the trial list, or in its block of stimuli.csv, counted from 1."""
    repeat: int = 1
    """Counts the times that the order has this row in this block."""

    @property
    def place(self) -> tuple[str, int, int]:
        return self.block, self.list_index, self.repeat


class Planned(Placed):
    """One trial in a session's order. In practice it may be tried several times."""

    stimulus: str
    label: str | None
    stimulus_type: str | None
    condition: str | None
    image: str | None
    """The picture that stands for the stimulus, from the session folder, with forward slashes."""
    box_px: Box | None = None
    """Where the stimulus lies in a preset's screen-sized picture."""
    source: str | None = None
    """What that picture was made from, as in stimuli.csv."""
    is_sample: bool = False
    """It is only played back in a tutorial, with ``sample_answers`` by a recorded voice."""
    sample_answers: tuple[str, ...] = ()
    variables: dict[str, str] = {}
    timeline: Timeline = NO_TIMELINE


class SessionStart(Entry):
    entry: Literal["session"] = "session"
    participant: str
    task: str
    session: str = FIRST_SESSION
    kind: Kind
    """Any session with the dummy tracker or the autopilot is simulated."""
    started: str
    """ISO 8601, with the offset from UTC."""
    seed: int
    condition: str | None
    """None where conditions vary within the participant, or where the task has none."""
    design: dict[str, str]
    """Digests of the stimuli, timing, geometry and script. Only like sessions are pooled."""
    versions: dict[str, str]
    rotation: int | None = None
    """Which pairing of stimuli and conditions, where conditions vary within the participant."""
    overrides: tuple[str, ...] = ()
    """The safeguards that the experimenter waived."""
    trial_list: int | None = None
    """Which of the task's lists, counted from 1."""
    script: str | None = None
    """The file name of the lab's own script, if one runs the session."""
    has_gaze: bool = True
    order: tuple[Planned, ...] = ()
    picture_digests: dict[str, str] = {}
    """Of the session's copies, by their paths in stimuli/. Release 0.1.0 recorded none."""

    @property
    def tests(self) -> list[Planned]:
        """The trials after practice, in every block."""
        return [each for each in self.order if each.block != PRACTICE and not each.is_sample]

    def progress_at(self, trial: Placed) -> str:
        """Return how far into its block a trial is, as in "test 3/48"."""
        block = [planned.place for planned in self.order if planned.block == trial.block]
        return f"{trial.block} {block.index(trial.place) + 1}/{len(block)}"

    @property
    def listens(self) -> bool:
        return any(planned.timeline.listen for planned in self.order)

    @property
    def keys(self) -> dict[str, str]:
        """An answer that each of the task's keys gives."""
        return {key: answer for each in self.tests for key, answer in each.timeline.keys.items()}

    @property
    def key(self) -> SessionKey:
        return SessionKey(self.participant, self.task, self.session)


class PartStart(Entry):
    """The first run of a session, or a resumption. Each has its own recording and clocks."""

    entry: Literal["part"] = "part"
    part: int
    started: str | None = None
    """ISO 8601, with the offset from UTC."""
    rig: dict[str, Any] | None = None
    """The rig's settings, if they are no longer those in the session's rig.toml."""
    edf: str | None = None
    """The recording's name in the session folder, once it has been fetched."""
    link_asc: str | None = None
    """The file of gaze as it came over the link."""
    audio_timing: str | None = None
    """How the audio samples were placed in time."""
    audio_placed: bool | None = None
    """False if only the latency that the sound card reports could place them."""
    loop_delay_ms: float | None = None
    hears_loudspeaker: bool = False
    """The microphone picked up our chirps, so it records any sound that a trial plays."""
    frame_ms: float | None = None

    @property
    def has_gaze(self) -> bool:
        return bool(self.edf or self.link_asc)


class Fetched(Entry):
    """A part's EDF arrived whole from the Host PC."""

    entry: Literal["fetched"] = "fetched"
    part: int
    digest: str


class Calibrated(Entry):
    entry: Literal["calibrated"] = "calibrated"
    part: int
    closing: bool
    """The validation after the last trial."""
    message: str
    error_deg: float | None


class StepDone(Entry):
    """Slides or a practice block that a resumed session does not go through again."""

    entry: Literal["step"] = "step"
    step: str


class Skipped(Placed):
    """The operator skipped a trial at the Host PC."""

    entry: Literal["skipped"] = "skipped"


class Interrupted(Entry):
    entry: Literal["interrupted"] = "interrupted"
    cause: str
    """For people to read."""


class Event(Entry):
    kind: EventKind
    name: str
    """As in the recording's message."""
    local_ms: float


class TrialEnd(Placed):
    """A finished trial. Its TRIALID message gives ``trial``; the last one in the part counts."""

    entry: Literal["trial"] = "trial"
    trial: int
    part: int
    stimulus: str
    label: str | None
    stimulus_type: str | None
    condition: str | None
    image: str | None
    variables: dict[str, str] = {}
    """The row's columns, and the measures that a script returned."""
    timeline: Timeline = NO_TIMELINE
    """As it was run."""
    shown_local_ms: dict[int, Span] = {}
    """The flips at which items came and went, by their place in ``timeline.show``, from 0."""
    events: tuple[Event, ...] = ()
    areas: tuple[Area, ...] = ()
    """Those that a script added."""
    onset_local_ms: float
    offset_local_ms: float
    clock_pairs_ms: tuple[tuple[float, float], ...] = ()
    """Simultaneous readings of the local clock and the tracker's."""
    wav: str | None = None
    wav_print: SoundPrint | None = None
    audio_start_local_ms: float | None = None
    """When the WAV's first sample reached the microphone."""
    audio_speed: float = 1.0
    """Local milliseconds for each nominal millisecond of the WAV."""
    beeps_local_ms: tuple[float, ...] = ()
    """The start of each tone and sound file, in order of time."""
    drift_deg: float | None = None
    dropped_frames: int = 0
    audio_overruns: int = 0
    answered_by: ByHand | None = None
    """Set if the trial asks for an answer by hand, which the next two give if it came."""
    key_answer: str | None = None
    key_local_ms: float | None = None
    ignored_keys_local_ms: tuple[float, ...] = ()
    """Presses since the onset that did not count, because another window had the focus."""
    planned_onset_local_ms: float | None = None
    planned_offset_local_ms: float | None = None
    frame_work_ms: float | None = None
    """The 99th percentile of our own work between one frame and the next, drawing aside."""
    on_time: tuple[bool, ...] = ()
    """For each prompt, whether the live voice key heard an answer in its window."""
    clipped_share: float | None = None
    gaze_lost_share: float | None = None
    """Of the trial's frames, those on which the link gave no gaze."""
    after_interruption: bool = False
    """The stimulus may have been seen already, in a trial that was cut short."""


class SessionEnd(Entry):
    entry: Literal["end"] = "end"
    ended: str


AnyEntry = Annotated[
    SessionStart
    | PartStart
    | Fetched
    | Calibrated
    | StepDone
    | Skipped
    | Interrupted
    | TrialEnd
    | SessionEnd,
    Field(discriminator="entry"),
]
