"""The areas within one item: a picture's marked parts, or a text's words."""

import re

from eyespy.stimuli.mnist.bitmaps import Size
from eyespy.study.settings.shows import Show
from eyespy.study.timeline import Area, Box


def boxes_within(show: Show, own_size: Size, size: Size) -> list[tuple[str, Box]]:
    """Return the boxes of ``areas_px`` within the picture as it is shown."""
    boxes, scale = [], max(size) / max(own_size)
    for name, sides in show.areas_px.items():
        if sides is None:
            continue
        left, top, right, bottom = sides
        if not (0 <= left < right <= own_size[0] and 0 <= top < bottom <= own_size[1]):
            raise ValueError(
                f"the area {name} is no box within the picture's {own_size[0]} x {own_size[1]} px. "
                "Give left, top, right and bottom, from the picture's top left corner."
            )
        x1, y1, x2, y2 = (round(side * scale) for side in sides)
        boxes.append((name, (x1, y1, max(x2 - x1, 1), max(y2 - y1, 1))))
    return boxes


def moved(inner: Box, outer: Box) -> Box:
    return outer[0] + inner[0], outer[1] + inner[1], inner[2], inner[3]


def word_areas(words: list[tuple[str, Box]], box: Box, target: str | None) -> list[Area]:
    names = [word for word, _ in words]
    if target:
        bare = [re.sub(r"^\W+|\W+$", "", word).casefold() for word in (target, *names)]
        if (times := bare[1:].count(bare[0])) != 1:
            raise ValueError(
                f"the target word {target!r} stands {times} times in the text, not once."
            )
        names[bare[1:].index(bare[0])] = "target"
    return [
        Area(name=name, box_px=moved(inner, box), text=word)
        for name, (word, inner) in zip(names, words, strict=True)
    ]
