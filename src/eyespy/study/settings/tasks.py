"""The parts of study.toml that order and time the tasks."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from eyespy.study.settings.base import Angle, NotNegative, Positive, Section
from eyespy.study.settings.filling import Fillable
from eyespy.study.settings.shows import Moment, Pitch, Place, Show
from eyespy.study.timeline import LISTEN_ON_MS

Task = Literal["verbal", "manual", "viewing"]
Count = Annotated[int, Field(ge=0)]
Tries = Annotated[int, Field(ge=1)]
# The lower limit catches seconds typed where milliseconds are meant.
Duration = Annotated[float, Field(ge=50, le=600_000)]
Pause = Annotated[float, Field(ge=0, le=60_000)]
SoundLength = Annotated[float, Field(ge=20, le=1000)]
ColumnName = Annotated[str, AfterValidator(lambda name: name.strip("{} "))]
_ONE_OR_MORE = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
_KEY_NAMES = {
    "": "space",
    "spacebar": "space",
    "enter": "return",
    "=": "plus",
    "+": "plus",
    "-": "minus",
    "/": "slash",
    "\\": "backslash",
    ".": "period",
    ",": "comma",
    ";": "semicolon",
    "'": "apostrophe",
    "[": "bracketleft",
    "]": "bracketright",
    "<": "less",
}
"""What people type for a key, and what the keyboard calls it."""


def _key_name(typed: str) -> str:
    name = typed.strip().lower()
    if name in ("escape", "esc"):
        raise ValueError("Escape is the experimenter's key; choose another")
    name = re.sub(r"^num_(?=.)|[ _-]?arrow[ _-]?", "", name)
    if name in ("ctrl", "control", "shift", "alt") or " " in name:
        raise ValueError(
            "give one key: a letter, digit or sign, or a name such as space, return, left, lctrl "
            "or rshift"
        )
    return _KEY_NAMES.get(name, name)


Key = Annotated[str, Field(min_length=1), AfterValidator(_key_name)]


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
    """The pitch of each prompt's beep."""
    beep_ms: SoundLength = 100
    """Its length."""
    error_hz: Pitch = 400
    """The sound that follows a window in which no voice was heard."""
    error_ms: SoundLength = 250
    """Its length."""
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


class Listen(Fillable):
    window_ms: tuple[Moment, Annotated[Moment, Field(gt=0)]] | None = Field(
        None, examples=[[0, 3000]]
    )
    """When the answer window opens and closes, from the trial's onset. Without it, the window is
    the whole trial."""
    expect: str | None = Field(None, examples=["{name}"])
    """The right answer, or several as in "sofa|couch"; {column} comes from the trial's row."""
    every_word: bool = False
    """Time every word that is said in the window, not only the first."""

    @model_validator(mode="after")
    def _opens_first(self) -> Self:
        window = self.window_ms
        if window and "window_ms" not in self.patterns() and window[1] <= window[0]:
            raise ValueError("window_ms is [opens, closes]; it must close after it opens")
        if window and "window_ms" not in self.patterns() and window[1] - window[0] < 50:
            raise ValueError("window_ms is open for under 50 ms; give milliseconds, not seconds")
        return self


class TaskTable(Fillable):
    FOR_ALL_TRIALS = frozenset(
        {
            *("trials", "practice", "fillers", "item", "latin_square", "lists", "blocks"),
            *("block_order", "shuffle", "repeats", "max_run", "min_gap", "instructions"),
            *("block_instructions", "practice_tries", "gaze", "feedback", "show", "listen"),
        }
    )

    trials: str | None = Field(None, examples=["naming.xlsx"])
    """The trial list, with a row for each trial. Paths count from the study's folder."""
    practice: str | None = Field(None, examples=["practice.xlsx"])
    """A list of practice trials. Rows of the trial list whose block is "practice" are too."""
    fillers: str | None = Field(None, examples=["fillers.xlsx"])
    """A list of trials that everybody gets, mixed in with the others."""
    item: ColumnName | None = Field(None, examples=["picture"])
    """The column that names each trial's stimulus."""
    latin_square: Annotated[tuple[ColumnName, ...], _ONE_OR_MORE] = ()
    """The list has a row for each item and level of this column, or of these columns crossed. A
    person gets one row of each item, and the levels rotate over people."""
    lists: ColumnName | None = Field(None, examples=["list"])
    """In place of latin_square: a person gets the rows with one value of this column."""
    blocks: ColumnName | None = Field(None, examples=["block"])
    """Rows with the same value here run together. Without it, the column block, if any."""
    block_order: Literal["listed", "shuffled", "balanced"] = "listed"
    """balanced rotates the blocks over people, in a Williams square."""
    shuffle: bool = True
    """false keeps the rows of each block in the list's order."""
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    """How often each row is run in its block. Practice runs once."""
    max_run: dict[ColumnName, Tries] = Field(default_factory=dict)
    """The most trials in a row with one value of a column, as in { relation = 3 }."""
    min_gap: dict[ColumnName, Tries] = Field(default_factory=dict)
    """The least distance between trials with one value of a column. Neighbours are 1 apart."""
    instructions: Annotated[tuple[str, ...], _ONE_OR_MORE] = ()
    """What the participant reads first, one text a slide."""
    block_instructions: dict[str, str] = Field(default_factory=dict)
    """A slide before the block of each name."""
    practice_tries: Tries = 1
    """A practice trial with a wrong key or click, or no answer, is shown at most this often."""
    gaze: bool = True
    """false runs the task without the eye tracker."""
    start: Literal["gaze", "button", "none"] = "button"
    """A trial starts on a held look at the dot, on the button while looking at it, or at once."""
    start_at_deg: Place = (0, 0)
    """Where that dot is: degrees right of the screen's centre, and degrees below it."""
    start_at_area: Tries | None = Field(None, examples=[1])
    """In place of start_at_deg: the dot is on the area with this id, such as the first word."""
    baseline_ms: Pause = 0
    """Recording begins this long before the onset, or with the earliest [[show]]."""
    blank_ms: Pause = 0
    """An empty screen follows each trial for this long."""
    end: Annotated[tuple[Literal["voice", "key", "button", "click"], ...], _ONE_OR_MORE] = ()
    """What may end a trial before timeout_ms: voice, key, button or click."""
    pause_ms: Annotated[float, Field(ge=50, le=10_000)] = 400
    """The voice ends a trial once it has paused for this long."""
    listen_on_ms: Pause = LISTEN_ON_MS
    """That voice may have been only an "um". So the screen empties, but the microphone waits for
    the answer this much longer, or until its window closes. The wait counts towards blank_ms."""
    timeout_ms: Duration = 5000
    """The longest that a trial lasts, from its onset."""
    keys: dict[str, Key] = Field(default_factory=dict)
    """The key of each answer, as in { word = "j", nonword = "f" }. Without any, Space."""
    expect: str | None = Field(None, examples=["{answer}"])
    """The right answer among keys, or the name of the area to click."""
    feedback: Literal["never", "practice", "always"] = "never"
    """When a sound tells whether the key or click was right."""
    error_sound: bool = False
    """A low tone follows an answer window in which no voice was heard."""
    show: tuple[Show, ...] = ()
    """One table for each picture, text, cross, sound or tone. Later ones are drawn on top."""
    listen: tuple[Listen, ...] = ()
    """One table for each spoken answer of a trial."""

    @field_validator("feedback", mode="before")
    @classmethod
    def _yes_or_no(cls, given: Any) -> Any:
        return ("always" if given else "never") if isinstance(given, bool) else given

    @field_validator("keys", mode="before")
    @classmethod
    def _as_table(cls, given: Any) -> Any:
        """In a plain list, each key is its own answer."""
        return {str(key): key for key in given} if isinstance(given, list) else given

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if self.show and not self.trials:
            raise ValueError('it has no trial list. Add one, as in trials = "trials.xlsx"')
        if self.trials and not (self.show or self.listen):
            raise ValueError("it shows nothing. Add a [[show]] table, with an image or a text")
        if self.latin_square and self.lists:
            raise ValueError("it has both latin_square and lists; keep one")
        if self.latin_square and not self.item:
            raise ValueError("latin_square needs item, the column that tells the items apart")
        if not self.shuffle and (self.max_run or self.min_gap):
            raise ValueError("max_run and min_gap need shuffling; remove them or shuffle = false")
        if not self.gaze and (self.start == "gaze" or "button" in self.end):
            raise ValueError('with gaze = false, start cannot be "gaze" and end cannot be "button"')
        if self.start_at_area and self.start_at_deg != (0, 0):
            raise ValueError("it has both start_at_deg and start_at_area; keep one")
        if "voice" in self.end and not self.listen:
            raise ValueError("the voice can end a trial only if it has a [[listen]] table; add one")
        if self.feedback != "never" and not self.expect:
            raise ValueError(
                "feedback tells whether a key or click was right, so it needs the task's own "
                "expect. Spoken answers are scored only afterwards; for them, remove it"
            )
        if self.error_sound and not self.listen:
            raise ValueError("error_sound follows a missing voice; add a [[listen]], or remove it")
        if len(set(self.keys.values())) < len(self.keys):
            raise ValueError("two answers in keys have the same key; change one")
        return self
