"""The entries of a session's journal.

Times that end in ``_local_ms`` are on the experiment computer's clock, which starts anew with
each part of a session.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from eyespy.study.keys import FIRST_SESSION, SessionKey
from eyespy.study.settings.tasks import Task

Kind = Literal["real", "pilot", "simulated"]
Block = Literal["practice", "test"]


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Planned(Entry):
    """One stimulus in a session's order. A practice stimulus may take several trials."""

    block: Literal["tutorial", "practice", "test"]
    list_index: int
    """Its place in its block of stimuli.csv, counted from 1."""
    stimulus: str
    label: str | None
    stimulus_type: str | None
    condition: str | None
    image: str
    """The copy of what is shown, relative to the session folder, with forward slashes."""
    box_px: tuple[int, int, int, int] | None = None
    """Left, top, width and height of the stimulus on the screen."""
    source: str | None = None
    """What the image was made from, as in stimuli.csv."""
    sample_answers: tuple[str, ...] = ()


class SessionStart(Entry):
    entry: Literal["session"] = "session"
    participant: str
    task: Task
    session: str = FIRST_SESSION
    kind: Kind
    """Any session with the dummy tracker or the autopilot is simulated."""
    started: str
    """ISO 8601, with the offset from UTC."""
    seed: int
    condition: str | None
    """None where conditions vary within the participant, and in the manual task."""
    design: dict[str, str]
    """Digests of the stimuli, timing and geometry. Sessions are pooled only if these agree."""
    versions: dict[str, str]
    rotation: int | None = None
    """Which pairing of stimuli and conditions, where conditions vary within the participant."""
    overrides: tuple[str, ...] = ()
    """The safeguards that the experimenter waived."""
    order: tuple[Planned, ...] = ()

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


class Skipped(Entry):
    """The operator skipped a trial at the Host PC."""

    entry: Literal["skipped"] = "skipped"
    block: Block
    list_index: int


class Interrupted(Entry):
    entry: Literal["interrupted"] = "interrupted"
    cause: str
    """For people to read."""


class TrialEnd(Entry):
    """A finished trial. Its TRIALID message gives ``trial``; the last one in the part counts."""

    entry: Literal["trial"] = "trial"
    trial: int
    part: int
    block: Block
    list_index: int
    stimulus: str
    label: str | None
    stimulus_type: str | None
    condition: str | None
    image: str
    """The copy of what was shown, relative to the session folder, with forward slashes."""
    onset_local_ms: float
    offset_local_ms: float
    clock_pairs_ms: tuple[tuple[float, float], ...] = ()
    """Simultaneous readings of the local clock and the tracker's."""
    wav: str | None = None
    audio_start_local_ms: float | None = None
    """When the WAV's first sample reached the microphone."""
    audio_speed: float = 1.0
    """Local milliseconds for each nominal millisecond of the WAV."""
    beeps_local_ms: tuple[float, ...] = ()
    drift_deg: float | None = None
    dropped_frames: int = 0
    audio_overruns: int = 0
    key_answer: str | None = None
    key_local_ms: float | None = None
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
