"""rig.toml: the screen, tracker, audio devices and room of one lab."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from eyespy.study.settings.base import FORMAT_VERSION, NotNegative, Positive, Section

Pixels = Annotated[int, Field(ge=64, le=16384)]
AreaShare = Annotated[float, Field(ge=0.2, le=1)]
TrackerModel = Literal["EyeLink II", "EyeLink 1000", "EyeLink 1000 Plus", "EyeLink Portable Duo"]


class Screen(Section):
    width_px: Pixels = 1024
    """With height_px, the resolution at which sessions run."""
    height_px: Pixels = 768
    width_mm: Annotated[float, Field(ge=100)] = 406.4
    """With height_mm, the size of the lit area, in millimetres."""
    height_mm: Annotated[float, Field(ge=60)] = 304.8
    distance_mm: Annotated[float, Field(ge=150)] = 570
    """From the eyes to the centre of the screen, in millimetres."""
    refresh_hz: Positive = 120
    """Frames a second."""
    index: Annotated[int, Field(ge=0)] = 0
    """Which monitor the participant sees, counted from 0."""


class TrackerSettings(Section):
    model: TrackerModel = "EyeLink II"
    """EyeLink II, EyeLink 1000, EyeLink 1000 Plus or EyeLink Portable Duo."""
    address: str = ""
    """The Host PC's network address. A real session does not start without it."""
    rate_hz: Literal[250, 500, 1000, 2000] = 500
    """Samples a second: 250 or 500 on the EyeLink II, up to 2000 on the others."""
    eyes: Literal["left", "right", "both"] = "both"
    """left, right or both."""
    corneal_reflection: bool | None = Field(None, examples=[True])
    """EyeLink II only: true tracks pupil and corneal reflection, at 250 Hz. Otherwise it tracks
    the pupil alone."""
    saccade_sensitivity: Literal["high", "normal"] = "high"
    """high (22 deg/s) or normal (30 deg/s)."""
    pupil_size: Literal["area", "diameter"] = "area"
    """area or diameter."""
    calibration: Literal["H3", "HV3", "HV5", "HV9", "HV13"] = "HV9"
    """The calibration's targets: HV9 with a chin rest, HV5 or HV13 with the head free."""
    calibration_area: tuple[AreaShare, AreaShare] = (0.88, 0.83)
    """The shares of the screen's width and height that the calibration targets span."""
    accept_button: Annotated[int, Field(ge=1, le=8)] = 5
    """The button of the Host PC's button box that accepts a target."""
    skip_commands: tuple[str, ...] = ()
    """Names of settings not to send, if your Host PC's software is too old to know them."""

    @property
    def corrects_drift(self) -> bool:
        """Later models only check it."""
        return self.model == "EyeLink II"

    @model_validator(mode="after")
    def _fits_the_model(self) -> Self:
        if self.model != "EyeLink II":
            if self.corneal_reflection is False:
                raise ValueError(
                    "corneal_reflection is for the EyeLink II. Remove it, and choose pupil-only "
                    "tracking on the Host PC"
                )
        elif self.rate_hz > (fastest_hz := 250 if self.corneal_reflection else 500):
            raise ValueError(f"this EyeLink II mode reaches {fastest_hz} Hz; lower rate_hz")
        return self


class Audio(Section):
    microphone: int | str = ""
    """Words from the device's line in `python -m sounddevice`, such as "Scarlett WASAPI", or its
    number there. For ASIO, which that list hides, add the word ASIO. Empty is the default.
    Only the device's first input is recorded."""
    loudspeaker: int | str = ""
    """Named in the same way."""
    rate_hz: Annotated[int, Field(ge=16000, le=192000)] = 48000
    """Samples of sound a second."""
    buffer_ms: Annotated[float, Field(ge=5, le=500)] = 50
    """Raise this if trials report audio overruns. Beeps stay on time whatever its value."""
    loop_delay_ms: Annotated[float, Field(ge=0, le=900)] | None = Field(None, examples=[80.0])
    """From loudspeaker to microphone, as `eyespy doctor` measures it. Each session measures it
    again, and uses this value only if the microphone cannot hear the loudspeaker."""
    output_delay_ms: Annotated[float, Field(ge=-200, le=500)] = 0
    """How long after the picture a beep sounds, measured with a photodiode while this is 0."""


class TriggerSettings(Section):
    lsl_stream: str = ""
    """The name of an LSL stream that gets every event as a marker. Empty is none."""
    serial_port: str = ""
    """A port that gets a byte for each event with a code, such as "COM3". Empty is none."""
    baud: Annotated[int, Field(ge=300, le=4_000_000)] = 115200
    """The port's speed."""
    pulse_ms: Annotated[float, Field(ge=0, le=1000)] = 10
    """A zero follows each code after this long. Use 0 for a box that ends its own pulses."""
    codes: dict[str, Annotated[int, Field(ge=1, le=255)]] = Field(
        default_factory=lambda: {"STIMULUS_ON": 1, "STIMULUS_OFF": 2}
    )
    """By an event's name or first word, such as BEEP or "SHOW 2". A trial list's column `trigger`
    gives the code of each trial's onset."""

    @property
    def is_on(self) -> bool:
        return bool(self.lsl_stream or self.serial_port)


class Luminance(Section):
    readings: tuple[tuple[Annotated[float, Field(ge=0, le=255)], NotNegative], ...] = ()
    """Photometer readings as [grey, cd/m2] pairs, such as [[0, 0.3], [128, 21.5], [255, 98]].
    With none, the screen is assumed to be sRGB."""
    file: str = ""
    """In place of the pairs: a table in the study folder, with columns grey and luminance."""


class Rig(Section):
    format_version: int = FORMAT_VERSION
    """Written by eyespy. Leave it as it is."""
    lighting: str = ""
    """For the methods paragraph: dark, moderate or light."""
    head_restraint: str = ""
    """For the methods paragraph, for example "chin rest"."""
    backup_folder: str = ""
    """A second folder, best on another disk, that gets a verified copy of each session."""
    screen: Screen = Screen()
    """The participant's screen. Sizes in degrees are converted with these values."""
    tracker: TrackerSettings = TrackerSettings()
    audio: Audio = Audio()
    triggers: TriggerSettings = TriggerSettings()
    """Events for an EEG recording."""
    luminance: Luminance = Luminance()
