"""The one place where degrees of visual angle and pixels are converted."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eyespy.study.settings.rig import Screen


def size_px(screen: Screen, size_deg: float) -> int:
    """Return the whole pixels that span ``size_deg`` at the centre of the screen."""
    size_mm = 2 * screen.distance_mm * math.tan(math.radians(size_deg) / 2)
    return round(size_mm * screen.width_px / screen.width_mm)


def size_deg(screen: Screen, size_px: float) -> float:
    """Return the angle that ``size_px`` spans at the centre of the screen."""
    size_mm = size_px * screen.width_mm / screen.width_px
    return math.degrees(2 * math.atan(size_mm / 2 / screen.distance_mm))


def place_px(screen: Screen, right_deg: float, down_deg: float) -> tuple[int, int]:
    """Return the pixel that lies so far right of the screen's centre, and so far below it."""
    x_mm, y_mm = (screen.distance_mm * math.tan(math.radians(a)) for a in (right_deg, down_deg))
    return (
        round(screen.width_px * (0.5 + x_mm / screen.width_mm)),
        round(screen.height_px * (0.5 + y_mm / screen.height_mm)),
    )


def direction_deg(
    screen: Screen, x_px: ArrayLike, y_px: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return Fick azimuth and elevation of screen points; right and down are positive."""
    x_mm = (np.asarray(x_px, float) / screen.width_px - 0.5) * screen.width_mm
    y_mm = (np.asarray(y_px, float) / screen.height_px - 0.5) * screen.height_mm
    azimuth = np.arctan2(x_mm, screen.distance_mm)
    elevation = np.arctan2(y_mm, np.hypot(screen.distance_mm, x_mm))
    return np.degrees(azimuth), np.degrees(elevation)


@dataclass(frozen=True)
class Geometry:
    """What is known of the screen that a session ran on."""

    screen_px: tuple[int, int]
    screen: Screen | None = None
    """Its size and distance, where a rig gives them."""
    px_per_deg: float | None = None
    """Otherwise the resolution that the recording gives, if any."""

    @classmethod
    def of(cls, screen: Screen) -> Self:
        return cls((screen.width_px, screen.height_px), screen)

    def size_px(self, size_deg: float) -> float | None:
        """Return the pixels that span ``size_deg``, or None if no degree is known."""
        if self.screen:
            return size_px(self.screen, size_deg)
        return round(self.px_per_deg * size_deg) if self.px_per_deg else None
