"""Pictures of a stimulus under its gaze: thumbnails, and one large enough to read."""

import functools
import math
from dataclasses import replace

import numpy as np
import pandas as pd
from PIL import Image, ImageColor, ImageDraw

from eyespy.gaze.maps import Kernel, Points, heat_map, map_of_points, split_by, trial_numbers
from eyespy.report.gaze_images import as_webp, drawn_box, painted, thumbnail, view_box
from eyespy.report.scene import Box, Scene, paint
from eyespy.report.style import COLOURS

MOST_PATHS = 4
"""Gaze of more trials than this is drawn as a map, since their paths would hide the stimulus."""
# Green is left for the areas.
_PATH_COLOURS = [ImageColor.getrgb(COLOURS[index]) for index in (1, 0, 3, 4)]
_LARGEST_PX = (990, 740)
_MARGIN_PX = 30
_MAP_OPACITY = 0.6
_RADIUS_PX_PER_ROOT_MS = 0.55


def icon(scene: Scene, side_px: int) -> bytes:
    """Return the square of the screen that holds the stimulus, as WebP."""
    screen = paint(scene)
    return thumbnail(None, screen, side_px, view_box(screen))


def small_picture(
    scene: Scene, points: Points | None, kernel: Kernel, box: Box, side_px: int
) -> bytes:
    """Return the part of the screen in ``box`` as WebP: under its map, or plain and smaller."""
    # Maps are made at about the size at which they are shown.
    shrink = max(1, min(round((box[2] - box[0]) / side_px), int(kernel.sigma_px / 2)))
    left, top, right, bottom = (edge // shrink for edge in box)
    under, box = _shrunk(scene, shrink), (left, top, right, bottom)
    if points is None:
        return thumbnail(None, under, side_px // 3, box)
    small = Kernel(under.size, kernel.sigma_px / shrink, kernel.cutoff)
    points = replace(points, x_px=points.x_px // shrink, y_px=points.y_px // shrink)
    return thumbnail(map_of_points(points, small, "duration"), under, side_px, box)


@functools.lru_cache(maxsize=1)
def _shrunk(scene: Scene, shrink: int) -> Image.Image:
    return paint(scene).reduce(shrink)


def large_picture(scene: Scene, fixations: pd.DataFrame, kernel: Kernel) -> bytes:
    """Return the stimulus under its gaze as WebP, without the screen's blank margins."""
    picture = paint(scene)
    box = _used_box(picture, fixations)
    trials = trial_numbers(fixations)
    n_trials = len(np.unique(trials))
    if n_trials > MOST_PATHS:
        mapped = painted(heat_map(fixations, kernel).values, picture)
        picture = Image.blend(picture, mapped, _MAP_OPACITY)
    elif n_trials:
        points = fixations[["x_px", "y_px", "duration_ms"]].fillna(0).to_numpy(float)
        for rows, colour in zip(split_by(trials, n_trials), _PATH_COLOURS, strict=False):
            _draw_path(picture, points[rows], colour)
    picture = picture.crop(box)
    picture.thumbnail(_LARGEST_PX, Image.Resampling.HAMMING)
    return as_webp(picture)


def _draw_path(picture: Image.Image, points: np.ndarray, colour: tuple[int, ...]) -> None:
    pen = ImageDraw.Draw(picture, "RGBA")
    pen.line(points[:, :2].ravel().tolist(), (*colour, 110))
    for x_px, y_px, duration_ms in points:
        radius_px = max(2, _RADIUS_PX_PER_ROOT_MS * math.sqrt(duration_ms))
        pen.circle((x_px, y_px), radius_px, (*colour, 70), (*colour, 220))


def _used_box(picture: Image.Image, fixations: pd.DataFrame) -> Box:
    """Return the box around all that is drawn and every fixation; on a blank screen, all of it."""
    drawn = drawn_box(picture) or (0, 0, *picture.size)
    corners = np.vstack([np.reshape(drawn, (2, 2)), fixations[["x_px", "y_px"]].to_numpy(float)])
    left, top = np.maximum(corners.min(axis=0) - _MARGIN_PX, 0).astype(int).tolist()
    right, bottom = np.minimum(corners.max(axis=0) + _MARGIN_PX, picture.size).astype(int).tolist()
    return left, top, right, bottom
