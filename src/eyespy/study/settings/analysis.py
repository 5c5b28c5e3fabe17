"""The parts of study.toml that steer the analysis."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from eyespy.study.settings.base import Angle, Name, NotNegative, Positive, Section, Share

WHOLE_TRIAL = "trial"
"""The period and the time course that every study has."""
_MOST_BINS = 10_000


def _number_or_variable(given: Any) -> Any:
    if not isinstance(given, str) or re.fullmatch(r"-?\{[^{}]+\}", given):
        return given
    try:
        return float(given)
    except ValueError:
        raise ValueError('give a number, or a trial variable as in "{word_onset}"') from None


Offset = Annotated[float | str, BeforeValidator(_number_or_variable)]
Event = Annotated[str, Field(pattern=r"\S")]


class Period(Section):
    start: Event = "onset"
    """onset, end, voice, voice end, answer 2, or how the name of a row in events.csv begins."""
    start_offset_ms: Offset = 0.0
    """Added to the event's time: a number, or a trial variable as in "{word_onset}"."""
    end: Event = "end"
    """The event that ends the period, named in the same way."""
    end_offset_ms: Offset = 0.0
    """Added to that event's time."""


class TimeCourse(Section):
    lock: Event = "onset"
    """Time zero: onset, end, voice, answer 2, or how the name of a row in events.csv begins."""
    offset_ms: Offset = 0.0
    """Added to the event's time: a number, or a trial variable as in "{word_onset}"."""
    window_ms: tuple[float, float] | None = Field(None, examples=[[-200, 1500]])
    """From time zero. Without it, from the trial's onset to its end."""
    bin_ms: Annotated[float, Field(ge=1)] = 50
    """The length of each step of the curve."""
    denominator: Literal["tracked", "areas", "all"] = "tracked"
    """What looks are a share of: samples with gaze, samples in any area, or all samples."""
    max_loss: Share = 1
    """A trial is left out if more than this share of its window is not in the denominator."""
    areas: tuple[str, ...] = ()
    """The names to count; without any, all. Two names and no factor are tested as a pair."""
    factor: str | None = Field(None, examples=["condition"])
    """A column whose levels are compared over time, in looks and in pupil size."""
    baseline_ms: tuple[float, float] = (-200, 0)
    """The pupil's change is measured from its mean in this window."""

    @model_validator(mode="after")
    def _windows_run_forward(self) -> Self:
        for name in ("window_ms", "baseline_ms"):
            if (window := getattr(self, name)) and window[0] >= window[1]:
                raise ValueError(f"{name} must end after it starts")
        if self.window_ms and self.window_ms[1] - self.window_ms[0] > _MOST_BINS * self.bin_ms:
            raise ValueError(f"window_ms holds over {_MOST_BINS:,} bins; raise bin_ms")
        return self


class Cleaning(Section):
    lines: Literal["vote", "nearest", "off"] = "vote"
    """How fixations are put on the lines of a text. vote corrects vertical drift."""
    drift_target_px: tuple[float, float] | None = Field(None, examples=[[512, 384]])
    """Where people look at each trial's onset. The error there is taken off the trial's gaze."""
    max_shift_deg: Angle = 2
    """A larger error is taken for a look elsewhere, and nothing is shifted."""
    merge_under_ms: NotNegative = 0
    """A shorter fixation joins the one before or after it, if that is near and not as short."""
    merge_within_deg: Angle = 0.5
    """How near that neighbour must be."""
    min_fixation_ms: NotNegative = 0
    """After merging, shorter fixations are left out."""
    max_fixation_ms: Positive | None = Field(None, examples=[800])
    """Longer fixations are left out."""

    @model_validator(mode="after")
    def _limits_leave_room(self) -> Self:
        if self.max_fixation_ms and self.max_fixation_ms <= self.min_fixation_ms:
            raise ValueError("max_fixation_ms must be above min_fixation_ms")
        return self


class Analysis(Section):
    factors: tuple[str, ...] = ()
    """The trial variables to compare, such as ["relation"]. With none, the conditions are."""
    pairs: tuple[tuple[str, str, str], ...] = ()
    """Comparisons as [factor, level, other level], such as [["relation", "related", "unrelated"]].
    A factor with none has every two levels compared; [[conditions]] are compared with the first."""
    model_areas: tuple[str, ...] = ()
    """The areas whose measures are compared: names, or "{column}" for the word or area number in a
    trial's variable. With none, all are, if they are few or are the words of a text."""
    anticipation_ms: NotNegative = 150
    """An answer that begins sooner than this after its window opens is too early to be timed."""
    eye: Literal["auto", "left", "right"] = "auto"
    """The eye that selections use. auto: the right, unless it is missing or validated poorly."""
    max_gaze_loss: Share = 0.5
    """A trial that lost more than this share of its samples is left out of the gaze results."""
    max_drift_deg: Positive = 5
    """Likewise a trial whose drift error was this large."""
    max_validation_deg: Positive | None = Field(None, examples=[1])
    """Likewise a trial whose last validation had a larger mean error, or that had none."""
    pool_designs: bool = False
    """Also analyse sessions that ran with other stimuli or timing than most. The report says so."""
    sigma_deg: Angle = 0.96
    """The standard deviation of a heat map's Gaussian."""
    cutoff: Share = 0.1075
    """A heat map is zero below this share of its peak."""
    before_answer_ms: Positive = 1000
    """Paired heat maps hold the fixations that began this long before an answer."""
    permutations: Annotated[int, Field(ge=99, le=100_000)] = 5000
    """How many shuffles a cluster test makes."""
    seed: Annotated[int, Field(ge=0)] = 0
    """For permutations and random splits."""
    cleaning: Cleaning = Cleaning()
    """How gaze is tidied before it is measured. Recorded values never change."""
    periods: dict[Name, Period] = Field(default_factory=dict)
    """A part of each trial, with its own rows in areas.csv."""
    time_courses: dict[Name, TimeCourse] = Field(default_factory=dict)
    """Looks and pupil size over time, in looks.csv and pupil_course.csv."""

    @property
    def courses(self) -> dict[str, TimeCourse]:
        """The time courses that are given, or else the whole trial's."""
        return self.time_courses or {WHOLE_TRIAL: TimeCourse()}

    @model_validator(mode="after")
    def _whole_trial_keeps_its_name(self) -> Self:
        if WHOLE_TRIAL in map(str.lower, self.periods):
            raise ValueError(f"periods: '{WHOLE_TRIAL}' is from onset to end; rename yours")
        return self


class Exclude(Section):
    participants: tuple[str, ...] = ()
    """Codes of people to leave out, for example ["P07"]."""
    stimuli: tuple[str, ...] = ()
    """Names of stimuli to leave out."""
    trials: tuple[Annotated[str, Field(pattern=r"^[^/]+/[^/]+/\d+$")], ...] = ()
    """Single trials as participant/task/trial, for example ["P03/verbal/17"]."""
    where: tuple[str, ...] = ()
    """Trials that pass any of these tests on trials.csv, for example ["relation=filler"]."""
