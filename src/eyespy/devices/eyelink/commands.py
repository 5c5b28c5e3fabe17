"""The settings that each EyeLink model is sent, in order."""

import re

from eyespy.study.settings.rig import Rig, TrackerModel

_BY_HOST_SOFTWARE: dict[int, TrackerModel] = {
    3: "EyeLink 1000",
    4: "EyeLink 1000",
    5: "EyeLink 1000 Plus",
    6: "EyeLink Portable Duo",
}


def host_software(version_text: str) -> int:
    """Return the major version that ends a text such as 'EYELINK CL 5.15'; 0 if none does."""
    found = re.search(r"(\d+)(\.\d+)+\S*\s*$", version_text)
    return int(found[1]) if found else 0


def identify(version: int, software: int) -> TrackerModel | None:
    """Return the model with this tracker version and Host software, if it is one of ours."""
    if version == 2:
        return "EyeLink II"
    return _BY_HOST_SOFTWARE.get(software) if version == 3 else None


def screen_corners(rig: Rig) -> str:
    return f"0 0 {rig.screen.width_px - 1} {rig.screen.height_px - 1}"


def session_commands(rig: Rig, software: int, drift_limit_deg: float) -> list[str]:
    """Return every setting that we rely on, since the Host keeps those of its last user."""
    screen, tracker = rig.screen, rig.tracker
    second = tracker.model == "EyeLink II"
    target = "HTARGET," if not second and software >= 4 else ""
    half_width, half_height = screen.width_mm / 2, screen.height_mm / 2
    if second:
        mode = [
            f"corneal_mode {_yes(bool(tracker.corneal_reflection))}",
            f"use_high_speed = {_yes(tracker.rate_hz == 500)}",
        ]
    else:
        mode = [f"sample_rate {tracker.rate_hz}"]
    commands = [
        f"screen_pixel_coords = {screen_corners(rig)}",
        f"screen_phys_coords = {-half_width:.1f}, {half_height:.1f}, {half_width:.1f}, "
        f"{-half_height:.1f}",
        f"screen_distance = {screen.distance_mm:.0f}",
        "calibration_area_proportion {:g} {:g}".format(*tracker.calibration_area),
        "validation_area_proportion {:g} {:g}".format(*tracker.calibration_area),
        "generate_default_targets = YES",
        # This computes the targets, so it follows the coordinates and the area.
        f"calibration_type = {tracker.calibration}",
        "randomize_calibration_order = YES",
        "randomize_validation_order = YES",
        "enable_automatic_calibration = YES",
        "automatic_calibration_pacing = 1000",
        "file_event_filter = LEFT,RIGHT,FIXATION,SACCADE,BLINK,MESSAGE,BUTTON,INPUT",
        "link_event_filter = LEFT,RIGHT,FIXATION,SACCADE,BLINK,BUTTON,FIXUPDATE,INPUT",
        f"file_sample_data = LEFT,RIGHT,GAZE,HREF,RAW,AREA,{target}GAZERES,BUTTON,STATUS,INPUT",
        f"link_sample_data = LEFT,RIGHT,GAZE,GAZERES,AREA,{target}STATUS,INPUT",
        "recording_parse_type = GAZE",
        f"select_parser_configuration {int(tracker.saccade_sensitivity == 'high')}",
        f"binocular_enabled {_yes(tracker.eyes == 'both')}",
        *([] if tracker.eyes == "both" else [f"active_eye {tracker.eyes.upper()}"]),
        *mode,
        f"pupil_size_diameter {tracker.pupil_size.upper()}",
        "heuristic_filter 1 2",
        "select_eye_after_validation = NO",
        f"button_function {tracker.accept_button} 'accept_target_fixation'",
        # Left at ON, this lets any drift pass. AUTO checks the drift, and OFF also corrects it.
        f"driftcorrect_cr_disable = {'OFF' if second else 'AUTO'}",
        f"drift_correction_rpt_error = {drift_limit_deg:g}",
    ]
    return [command for command in commands if command.split()[0] not in tracker.skip_commands]


def _yes(flag: bool) -> str:
    return "YES" if flag else "NO"


def other_wordings(command: str) -> list[str]:
    """The reference gives the drift limit one name, and a real Host's messages another."""
    other = command.replace("drift_correction_rpt_error", "drift_correction_maxerr")
    return [other] if other != command else []
