"""The commands that each model's Host PC takes, and the settings that they leave."""

import math
import re
from dataclasses import dataclass

from eyespy.recordings.items import EYES, Eye, Setup


class HostRefusal(AssertionError):
    """The driver broke the EyeLink call sequence. No handler of tracker faults catches this."""


@dataclass(frozen=True)
class HostModel:
    version: int
    software: str
    rates_hz: str
    """A pattern of the rates that ``sample_rate`` takes; the EyeLink II lacks that command."""

    @property
    def version_text(self) -> str:
        return f"EYELINK {'II' if self.version == 2 else 'CL'} {self.software}"

    @property
    def header_line(self) -> str:
        return f"EYELINK II {'' if self.version == 2 else 'CL '}v{self.software} (simulated)"


MODELS = {
    "EyeLink II": HostModel(2, "2.31", ""),
    "EyeLink 1000": HostModel(3, "4.56", "250|500|1000|2000"),
    "EyeLink 1000 Plus": HostModel(3, "5.50", "250|500|1000|2000"),
    "EyeLink Portable Duo": HostModel(3, "6.14", "250|500|1000|2000"),
}

_NUMBER = r"-?\d+(\.\d+)?"
_SWITCH = "YES|NO|ON|OFF|TRUE|FALSE|0|1"
_QUOTED = r"""'[^']*'|"[^"]*\""""
_EVENTS = "LEFT|RIGHT|FIXATION|FIXUPDATE|SACCADE|BLINK|MESSAGE|BUTTON|INPUT"
_SAMPLES = "LEFT|RIGHT|GAZE|GAZERES|HREF|RAW|PUPIL|AREA|BUTTON|STATUS|INPUT"
_ANY_TIME = {"record_status_message": _QUOTED, "add_file_preamble_text": _QUOTED}


def _list(item: str, count: str = "*") -> str:
    return f"({item})([ ,]+({item})){count}"


def _patterns(model: HostModel) -> dict[str, str]:
    samples = _list(_SAMPLES if model.version == 2 else f"{_SAMPLES}|HTARGET")
    switches = (
        "randomize_calibration_order",
        "randomize_validation_order",
        "enable_automatic_calibration",
        "generate_default_targets",
        "binocular_enabled",
        "select_eye_after_validation",
        "corneal_mode",
    )
    own = {"use_high_speed": _SWITCH} if model.version == 2 else {"sample_rate": model.rates_hz}
    return {
        **_ANY_TIME,
        **own,
        **dict.fromkeys(switches, _SWITCH),
        "screen_pixel_coords": _list(_NUMBER, "{3}"),
        "screen_phys_coords": _list(_NUMBER, "{3}"),
        "screen_distance": _list(_NUMBER, "{0,1}"),
        "calibration_type": "H3|HV3|HV5|HV9|HV13",
        "automatic_calibration_pacing": r"\d+",
        "calibration_area_proportion": _list(_NUMBER, "{1}"),
        "validation_area_proportion": _list(_NUMBER, "{1}"),
        "file_event_filter": _list(_EVENTS),
        "link_event_filter": _list(_EVENTS),
        "file_sample_data": samples,
        "link_sample_data": samples,
        "recording_parse_type": "GAZE|HREF",
        "select_parser_configuration": "0|1",
        "active_eye": "LEFT|RIGHT",
        "pupil_size_diameter": f"AREA|DIAMETER|{_SWITCH}",
        "heuristic_filter": _list("0|1|2|ON|OFF", "{0,1}"),
        "button_function": rf"[1-8] ({_QUOTED})",
        "driftcorrect_cr_disable": "ON|OFF|AUTO",
        "drift_correction_rpt_error": _NUMBER,
        "clear_screen": r"\d+",
    }


class HostSettings:
    """What the driver has set. Until then they are as another lab's experiment left them."""

    def __init__(self, model: HostModel) -> None:
        self.model = model
        self._patterns = _patterns(model)
        self.values = {
            "screen_pixel_coords": "0 0 1279 1023",
            "calibration_area_proportion": "0.88 0.83",
            "automatic_calibration_pacing": "1000",
            "active_eye": "LEFT",
            "select_eye_after_validation": "YES",
            "corneal_mode": "YES",
            "sample_rate": "250",
            "driftcorrect_cr_disable": "ON",
            "drift_correction_rpt_error": "2",
        }

    def apply(self, command: str, offline: bool) -> str | None:
        """Carry out a command and return its name; None if the Host has no such command."""
        name, value = (*re.split(r"\s*=\s*|\s+", command.strip(), maxsplit=1), "")[:2]
        if name not in self._patterns or not re.fullmatch(self._patterns[name], value, re.I):
            return None
        if not offline and name not in _ANY_TIME:
            raise HostRefusal(f"{name} was sent before setOfflineMode")
        if name == "screen_pixel_coords":
            # The targets stay where they were until the calibration's type is set again.
            self.values.pop("calibration_type", None)
        self.values[name] = value if name in _ANY_TIME else value.upper()
        return name

    def is_on(self, name: str) -> bool:
        return self.values.get(name) in ("YES", "ON", "TRUE", "1")

    def numbers(self, name: str) -> list[float]:
        return [float(number) for number in re.split("[ ,]+", self.values[name])]

    def lists(self, name: str, item: str) -> bool:
        return item in re.split("[ ,]+", self.values.get(name, ""))

    @property
    def eyes(self) -> tuple[Eye, ...]:
        both = self.is_on("binocular_enabled")
        return tuple(eye for eye in EYES if both or eye.upper() == self.values["active_eye"])

    @property
    def accept_button(self) -> int | None:
        number, _, function = self.values.get("button_function", "").partition(" ")
        return int(number) if "ACCEPT_TARGET_FIXATION" in function else None

    @property
    def corrects_drift(self) -> bool:
        """The EyeLink II shifts its calibration at a drift check; later models only look."""
        return self.model.version == 2 or self.values.get("driftcorrect_cr_disable") == "OFF"

    @property
    def drift_limit_deg(self) -> float:
        ignores = not self.corrects_drift and self.values["driftcorrect_cr_disable"] == "ON"
        return math.inf if ignores else self.numbers("drift_correction_rpt_error")[0]

    @property
    def saccade_deg_s(self) -> float:
        return 22 if self.is_on("select_parser_configuration") else 30

    def setup(self, px_per_deg: float) -> Setup:
        """Return the layout of a recording that starts now."""
        corneal = self.is_on("corneal_mode")
        fast = self.is_on("use_high_speed") and not corneal
        return Setup(
            eyes=self.eyes,
            rate_hz=500 if fast else int(self.values["sample_rate"]),
            px_per_deg=(px_per_deg, px_per_deg),
            pupil_is_diameter=self.is_on("pupil_size_diameter")
            or self.values.get("pupil_size_diameter") == "DIAMETER",
            corneal=corneal,
        )
