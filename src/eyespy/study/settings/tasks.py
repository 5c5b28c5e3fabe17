"""The parts of study.toml that order and time the tasks."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from eyespy.study.settings.base import Angle, NotNegative, Positive, Section

Task = Literal["verbal", "manual", "viewing"]
Count = Annotated[int, Field(ge=0)]
Tries = Annotated[int, Field(ge=1)]
# The lower limit catches seconds typed where milliseconds are meant.
Duration = Annotated[float, Field(ge=50, le=600_000)]
Pause = Annotated[float, Field(ge=0, le=60_000)]
Pitch = Annotated[float, Field(ge=100, le=7000)]
SoundLength = Annotated[float, Field(ge=20, le=1000)]


class Procedure(Section):
    assignment: Literal["between", "within"] = "between"
    """between: a participant has one condition. within: each has all, on different stimuli."""
    rest_every_trials: Count = 25
    """The verbal and viewing tasks offer a rest after this many test trials; 0 for none."""
    drift_limit_deg: Positive = 5
    """A drift error this large demands recalibration, on a tracker that corrects drift."""
    drift_check_limit_deg: Positive = 2
    """The same on a tracker that only checks it: the EyeLink 1000 and later."""


class Verbal(Section):
    windows_ms: tuple[tuple[NotNegative, Positive], ...] = Field(
        ((0, 1500), (4500, 5500)), min_length=1, max_length=2
    )
    """One or two prompts: when the beep sounds and when its answer window closes."""
    duration_ms: Duration = 6000
    """How long the stimulus stays."""
    baseline_ms: Pause = 500
    """Gaze is recorded from this long before the stimulus, as a pupil baseline."""
    audio_tail_ms: Pause = 1000
    """The WAV runs this long past the stimulus, so that a late answer is whole."""
    beep_hz: Pitch = 1000
    beep_ms: SoundLength = 100
    error_hz: Pitch = 400
    """The sound that follows a window in which no voice was heard."""
    error_ms: SoundLength = 250
    gaze_window_deg: Angle | None = Field(None, examples=[2.5])
    """If given, only a window of this radius around the gaze shows the stimulus."""
    gaze_window_edge_deg: Angle = 1
    """The width of that window's soft edge."""
    sample_plays: Count = 2
    """How often each tutorial row of stimuli.csv is played back, with a recorded voice, before
    practice. A file stimuli/voice/ANSWER.wav replaces our recording of that answer."""
    practice_tries: Tries = 5
    """A practice trial repeats until every answer is on time, but is shown at most this often."""

    @model_validator(mode="after")
    def _windows_fit(self) -> Self:
        free_ms = 0.0
        for beep_ms, close_ms in self.windows_ms:
            if beep_ms < free_ms or close_ms <= beep_ms + self.beep_ms:
                raise ValueError(
                    "each pair of windows_ms is [beep, close] in milliseconds; a window must "
                    "outlast its beep and close before the next beep"
                )
            free_ms = close_ms
        if free_ms > self.duration_ms + self.audio_tail_ms:
            raise ValueError(
                "the last of windows_ms closes after the recording ends; close it sooner, or "
                "raise duration_ms or audio_tail_ms"
            )
        if self.duration_ms + self.audio_tail_ms > 100_000:
            raise ValueError("duration_ms and audio_tail_ms may add up to 100000; lower them")
        return self


class Manual(Section):
    cross_ms: Pause = 1000
    """How long the fixation cross stays."""
    timeout_ms: Duration = 10000
    """The longest wait for a key."""
    practice_tries: Tries = 20
    """A practice trial comes back until it is right, but is shown at most this often."""
    feedback: bool = True
    """A sound tells whether each answer was right."""
    keys: dict[str, str] = Field(default_factory=dict)
    """The key of each answer, as in red = "r". Any other answer's key is its initial."""

    def key_of(self, answer: str) -> str:
        """Return the name of the key that gives ``answer``."""
        return self.keys.get(answer, answer[:1]).lower()


class Viewing(Section):
    duration_ms: Duration = 5000
    """How long each picture stays."""
    noise_ms: Pause = 1000
    """How long the noise image stays before and after each picture."""


class Listen(Section):
    window_ms: tuple[float, Positive] | None = Field(None, examples=[[0, 3000]])
    """When the answer window opens and closes, from the trial's onset. Without it, the window is
    the whole trial."""
    expect: str | None = Field(None, examples=["{name}"])
    """The right answer; {column} stands for a variable of the trial."""
    every_word: bool = False
    """Time every word that is said in the window, not only the first."""


class TaskTable(Section):
    item: str | None = Field(None, examples=["picture"])
    """The variable that names each trial's stimulus."""
    listen: tuple[Listen, ...] = ()
    """One table for each spoken answer of a trial."""
