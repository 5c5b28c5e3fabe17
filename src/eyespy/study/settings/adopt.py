"""The part of study.toml that says how to read another program's recordings."""

import re
from typing import Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from eyespy.study.settings.base import Section

ADOPTED_TASK = "adopted"


class Adopt(Section):
    participant: str | None = Field(None, examples=["(?P<participant>s[0-9]+)_(?P<session>[12])"])
    """A regular expression that finds the participant, and perhaps the session, in a recording's
    path. Without it, the participant is the file's name. It acts when a recording is adopted."""
    stimulus: str | None = Field(None, examples=["item"])
    """The trial variable that names the stimulus. Without it, the picture shown does."""
    onset: str | None = Field(None, examples=["DISPLAY_TEXT"])
    """How the message begins that times count from. Without it, they count from the first screen,
    or else from the start of recording."""
    end: str | None = Field(None, examples=["KEY_PRESSED"])
    """How the message begins that ends the time of interest. Without it, the trial's end does."""
    trial_start: str | None = Field(None, examples=["TRIALID"])
    """How the message begins that starts a trial, if it is not TRIALID or start_trial."""
    trial_end: str | None = Field(None, examples=["TRIAL_RESULT"])
    """Likewise for the message that ends a trial."""
    audio_start: str | None = Field(None, examples=["MIC_ON"])
    """How the message begins that marks a WAV's first sample, if it is not ARECSTART."""
    audio_file: str | None = Field(None, examples=["trial_{trial}.wav"])
    """The WAV's name, if that message does not give it. {name} stands for a trial variable."""
    images: str | None = Field(None, examples=["stimuli/images"])
    """A folder in the study with a picture named after each stimulus."""
    areas: str | None = Field(None, examples=["stimuli/areas.csv"])
    """A table in the study with each stimulus's areas, in reading order."""
    expect: str | None = Field(None, examples=["name"])
    """The trial variable that holds the right spoken answer."""
    read_aloud: bool = False
    """If true, the areas' texts were read aloud in order."""
    screen_px: tuple[PositiveInt, PositiveInt] | None = Field(None, examples=[[1920, 1080]])
    """The screen's width and height, for a recording that does not give them."""

    @field_validator("participant")
    @classmethod
    def _has_known_groups(cls, pattern: str | None) -> str | None:
        try:
            groups = set(re.compile(pattern or "").groupindex)
        except re.error as fault:
            raise ValueError(f"it is not a regular expression: {fault}") from None
        if groups - {"participant", "session"}:
            raise ValueError("its groups may be named participant and session; rename the others")
        return pattern

    @model_validator(mode="after")
    def _one_kind_of_speech(self) -> Self:
        if self.expect and self.read_aloud:
            raise ValueError("expect and read_aloud exclude each other; keep one")
        return self
