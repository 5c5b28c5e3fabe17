"""[[task.NAME.show]]: one thing that a trial shows or plays."""

from typing import Annotated, Any, Literal, Self

from PIL import ImageColor
from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from eyespy.common.errors import spelling_hint
from eyespy.study.settings.base import Angle
from eyespy.study.settings.filling import Fillable

WORD_AREAS = "words"
NO_AREA = "none"
_PLACED = ("size_deg", "at_deg", "area", "area_text")
_TYPESET = ("font", "colour", "outline", "width_deg", "align", "line_spacing", "word_spacing")
_SETTINGS_OF = {
    "image": (*_PLACED, "areas_px"),
    "text": (*_PLACED, *_TYPESET, "target_word"),
    "cross": (*_PLACED, "colour"),
    "sound": (),
    "tone_hz": (),
}


def _known_colour(colour: str) -> str:
    try:
        ImageColor.getrgb(colour)
    except ValueError:
        hint = spelling_hint(colour, ImageColor.colormap)
        raise ValueError(
            f'give a colour\'s English name, or a code like "#cc0000". {hint}'
        ) from None
    return colour


def _as_numbers(given: Any) -> Any:
    """One cell may hold all the numbers, as in -6, 4."""
    return given.strip("[]() ").replace(";", ",").split(",") if isinstance(given, str) else given


def _as_sides(given: Any) -> Any:
    """An empty cell means that this picture has no such area."""
    if given == "":
        return None
    sides = _as_numbers(given)
    if isinstance(sides, list | tuple) and len(sides) != 4:
        raise ValueError("give four numbers with commas between: left, top, right, bottom")
    return sides


Colour = Annotated[str, AfterValidator(_known_colour)]
Moment = Annotated[float, Field(ge=-60_000, le=600_000)]
Pitch = Annotated[float, Field(ge=100, le=7000)]
Offset = Annotated[float, Field(gt=-80, lt=80)]
Place = Annotated[tuple[Offset, Offset], BeforeValidator(_as_numbers)]
Sides = Annotated[tuple[float, float, float, float] | None, BeforeValidator(_as_sides)]


class Show(Fillable):
    image: str | None = Field(None, examples=["{picture}"])
    """A picture file. Each [[show]] has one of image, text, cross, sound and tone_hz."""
    text: str | None = Field(None, examples=["{word}"])
    """Words to show. They wrap, and are never cropped or shrunk."""
    cross: bool = False
    """true shows a fixation cross."""
    sound: str | None = Field(None, examples=["{recording}"])
    """A sound file: WAV, FLAC, Ogg or MP3."""
    tone_hz: Pitch | None = Field(None, examples=[1000])
    """The pitch of a tone to play."""
    from_ms: Moment = 0
    """When it starts, from the trial's onset. A negative time is before the onset."""
    to_ms: Moment | None = Field(None, examples=[500])
    """When it stops. Without it, what is seen stays to the trial's end, a sound plays whole,
    and a tone lasts 100 ms."""
    size_deg: Angle | None = Field(None, examples=[8])
    """A picture's longer side (without it, pixel for pixel), a cross's width (0.6), or the
    font's size (0.8)."""
    at_deg: Place = (0, 0)
    """Its centre: degrees right of the screen's centre, and degrees below it."""
    area: str | None = Field(None, examples=["target"])
    """The name of its interest area; "words" for an area around each word; "none" for none."""
    area_text: str | None = Field(None, examples=["{name}"])
    """What is said for that area. Without it, the text itself or the picture's file name;
    but a file's name is never expected aloud."""
    areas_px: dict[str, Sides] = Field(default_factory=dict, examples=[{"agent": "{agent_box}"}])
    """Areas within a picture, by name. Each is left, top, right, bottom, in the file's own
    pixels."""
    font: str | None = Field(None, examples=["DejaVu Sans Mono"])
    """A font file in the study, or the name of an installed font. Without it, DejaVu Sans."""
    colour: Colour | None = Field(None, examples=["red"])
    """Of a text or a cross: a name, or a code like "#cc0000". Without it, black; or white
    on a dark background."""
    outline: Colour | None = Field(None, examples=["white"])
    """A rim of this colour keeps letters legible on a picture."""
    width_deg: Angle | None = Field(None, examples=[24])
    """Lines wrap at this width. Without it, at the width of the calibrated area."""
    align: Literal["centre", "left", "right"] | None = Field(None, examples=["left"])
    """left, centre or right. Without it, a text with width_deg begins at the margin, and any
    other is centred."""
    line_spacing: Annotated[float, Field(ge=1, le=10)] = 2
    """From one line to the next, in font sizes."""
    word_spacing: Annotated[float, Field(ge=1, le=30)] = 1
    """From one word to the next, in spaces."""
    target_word: str | None = Field(None, examples=["{target}"])
    """With area = "words": this word's area is named target."""

    @property
    def kind(self) -> str:
        return self._kinds()[0]

    def _kinds(self) -> list[str]:
        return [kind for kind in _SETTINGS_OF if getattr(self, kind) not in (None, False)]

    @field_validator("area", mode="before")
    @classmethod
    def _keywords(cls, given: Any) -> Any:
        word = NO_AREA if given is False else str(given).strip().lower()
        return word if word in (WORD_AREAS, NO_AREA) else given

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        if len(kinds := self._kinds()) != 1:
            raise ValueError(
                f"it has {' and '.join(kinds) or 'nothing to show'}. Give each [[show]] exactly "
                "one of image, text, cross = true, sound and tone_hz"
            )
        for name in (*_SETTINGS_OF["text"], "areas_px"):
            usual = type(self).model_fields[name].get_default(call_default_factory=True)
            if getattr(self, name) != usual and name not in _SETTINGS_OF[self.kind]:
                raise ValueError(f"{name} does nothing beside {self.kind}; remove it")
        if self.area == WORD_AREAS and self.kind != "text":
            raise ValueError('area = "words" is for a text; give this area another name')
        if self.target_word and self.area != WORD_AREAS:
            raise ValueError('target_word needs area = "words"')
        times = self.from_ms, self.to_ms
        if self.to_ms is not None and str not in map(type, times) and self.to_ms <= self.from_ms:
            raise ValueError(
                f"it would stop (to_ms = {self.to_ms:g}) no later than it starts (from_ms = "
                f"{self.from_ms:g}). Both count from the trial's onset"
            )
        if self.to_ms is not None and str not in map(type, times) and self.to_ms < self.from_ms + 4:
            raise ValueError("it would last under 4 ms; give milliseconds, not seconds")
        return self
