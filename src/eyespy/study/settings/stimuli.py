"""The parts of study.toml that decide how the stimuli look."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from eyespy.study.settings.base import Angle, Grey, Name, Positive, Section

SHOWN_FOLDERS = ("manual", "viewing")
"""The folders of stimuli/ with built images that belong to no condition."""


class Stimuli(Section):
    background_grey: Grey = 240
    """The grey of every screen, from 0 (black) to 255 (white)."""
    size_deg: Angle = 22.64
    """The longer side of a stimulus's bounding box. It must fit into the calibrated area."""
    fill_screen: bool = False
    """If true, size_deg is ignored and each stimulus is as large as the screen allows, with its
    aspect kept. Its edges then lie outside the calibrated area."""
    manual_size_deg: Angle = 0.8
    """The longer side of the manual task's small image."""
    smoothing: Literal["contour", "disk"] = "contour"
    """How smoothed conditions are made: contour keeps every stroke; disk is the thesis's filter."""
    disk_radius_deg: Annotated[float, Field(gt=0, le=5)] = 0.88
    """The radius of that disk, which also blurs photographs in a smoothed condition."""


class Condition(Section):
    name: Name
    """What the results call it."""
    ink_grey: Grey | None = Field(None, examples=[210])
    """The ink's grey. Photographs fade to match. With neither this nor a contrast, ink is black
    (white on a dark background) and photographs stay as they are."""
    contrast: Annotated[float, Field(gt=0, le=1)] | None = Field(None, examples=[0.15])
    """In place of ink_grey: the Michelson contrast to aim for, where 0.15 means 15%."""
    smoothed: bool = False
    """true smooths the outline of ink, and blurs photographs."""
    weight: Positive = 1
    """This condition's share of the participants, relative to the others."""

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if self.ink_grey is not None and self.contrast is not None:
            raise ValueError(f"{self.name} has both ink_grey and contrast; keep one")
        if self.name.lower() in (*SHOWN_FOLDERS, "originals"):
            raise ValueError(f"stimuli/{self.name} has another use; rename the condition")
        return self


THESIS_CONDITIONS = (
    *(Condition(name=f"U-FG{grey}", ink_grey=grey) for grey in (0, 120, 180, 210, 228)),
    *(Condition(name=f"S-FG{grey}", ink_grey=grey, smoothed=True) for grey in (0, 210)),
)
