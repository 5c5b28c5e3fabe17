"""The stimuli's sizes on this rig, and whether they fit where gaze is calibrated."""

import math
from collections.abc import Mapping

import pandas as pd

from eyespy.common.errors import InputError
from eyespy.stimuli.contrast import plain_ink_grey
from eyespy.stimuli.mnist.bitmaps import Size
from eyespy.stimuli.render import Layout, Look
from eyespy.study.folder import Study
from eyespy.study.geometry import size_deg, size_px


def plan_layout(study: Study, conditions: pd.DataFrame) -> Layout:
    """Convert the settings to pixels; ``conditions`` is from ``describe_conditions``."""
    style, screen, source = study.settings.stimuli, study.rig.screen, study.root / "study.toml"
    side_px, small_px = size_px(screen, style.size_deg), size_px(screen, style.manual_size_deg)
    if min(side_px, small_px) < 4 or small_px > 0.7 * min(screen.width_px, screen.height_px):
        raise InputError(
            f"{source}: on this rig size_deg is {side_px} px and manual_size_deg is {small_px} px. "
            "Both need at least 4 px, and the small image at most 70% of the screen. Correct "
            "them, or the screen's size and distance in rig.toml."
        )
    screen_px = screen.width_px, screen.height_px
    return Layout(
        screen_px=screen_px,
        limit_px=screen_px if style.fill_screen else (side_px, side_px),
        small_px=small_px,
        background_grey=style.background_grey,
        plain_ink_grey=plain_ink_grey(style.background_grey),
        disk=style.smoothing == "disk",
        disk_radius_px=size_px(screen, style.disk_radius_deg),
        looks=looks_of(study, conditions),
    )


def looks_of(study: Study, conditions: pd.DataFrame) -> list[Look]:
    looks = [
        Look(name, smoothed, None if pd.isna(grey) else int(grey))
        for name, smoothed, grey in conditions[["condition", "smoothed", "ink_grey"]].to_numpy()
    ]
    background = study.settings.stimuli.background_grey
    if blank := [look.name for look in looks if look.ink_grey == background]:
        raise InputError(
            f"{study.root / 'study.toml'}: the ink of {blank[0]} has the background's grey, so "
            "nothing would be seen. Change its ink_grey, or background_grey."
        )
    return looks


def calibrated_px(study: Study) -> Size:
    across, down = study.rig.tracker.calibration_area
    return int(across * study.rig.screen.width_px), int(down * study.rig.screen.height_px)


def _largest_px(study: Study, size: Size) -> int:
    """Return the longest side at which a stimulus of this aspect stays in the calibrated area."""
    return min(
        room * max(size) // side for room, side in zip(calibrated_px(study), size, strict=True)
    )


def fits(study: Study, size: Size) -> bool:
    """Tell whether a stimulus with the aspect of ``size`` can be shown as large as is asked."""
    style = study.settings.stimuli
    return style.fill_screen or size_px(study.rig.screen, style.size_deg) <= _largest_px(
        study, size
    )


def too_large(study: Study, sizes: Mapping[str, Size]) -> InputError:
    """Return the refusal of stimuli that do not fit, with the largest size at which all do."""
    name = min(sizes, key=lambda name: _largest_px(study, sizes[name]))
    largest_px, (width_px, height_px) = _largest_px(study, sizes[name]), calibrated_px(study)
    largest_deg = math.floor(100 * size_deg(study.rig.screen, largest_px)) / 100
    return InputError(
        f"{study.root / 'study.toml'}: at size_deg = {study.settings.stimuli.size_deg:g}, "
        f"{name!r} leaves the calibrated area of {width_px} x {height_px} px, where gaze is "
        f"measured well. The largest size that fits is size_deg = {largest_deg:g} "
        f"({largest_px} px)."
    )
