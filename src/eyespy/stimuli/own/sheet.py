"""A sheet of sample trials with their areas, to be checked by eye."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from eyespy.common.files import replacing
from eyespy.stimuli.sheets import lettering
from eyespy.study.folder import Study
from eyespy.study.timeline import Played, Shown, Timeline, Trial

_N_SAMPLES, _COLUMNS, _MOST_SCREENS = 6, 3, 4
_SCREEN_PX, _GAP_PX, _LINE_PX, _CAPTION_LINES = 640, 12, 15, 3
_AREA_COLOUR, _DOT_COLOUR = "#d55e00", "#0072b2"


def write_trial_sheet(path: Path, study: Study, trials: Sequence[Trial]) -> None:
    """Draw trials from all over the list. A trial gets a tile for each of its screens."""
    tiles = [
        _tile(study, trial, at_ms)
        for trial in _samples(trials)
        for at_ms in _moments(trial.timeline)
    ]
    width, height = (side + _GAP_PX for side in tiles[0].size)
    size = width * min(len(tiles), _COLUMNS), height * -(-len(tiles) // _COLUMNS)
    sheet = Image.new("RGB", (size[0] + _GAP_PX, size[1] + _GAP_PX), "white")
    for at, tile in enumerate(tiles):
        sheet.paste(tile, (_GAP_PX + at % _COLUMNS * width, _GAP_PX + at // _COLUMNS * height))
    with replacing(path) as draft:
        sheet.save(draft, compress_level=3)


def _samples(trials: Sequence[Trial]) -> list[Trial]:
    """Return the first trial, the one that covers most of the screen, and others by lot."""
    covered = [sum(s.box_px[2] * s.box_px[3] for s in trial.timeline.show) for trial in trials]
    drawn = np.random.default_rng(0).permutation(len(trials)).tolist()
    chosen = list(dict.fromkeys([0, int(np.argmax(covered)), *drawn]))[:_N_SAMPLES]
    return [trials[at] for at in sorted(chosen)]


def _showing(timeline: Timeline, at_ms: float) -> list[Shown]:
    return [s for s in timeline.show if s.from_ms <= at_ms and (s.to_ms is None or at_ms < s.to_ms)]


def _moments(timeline: Timeline) -> list[float]:
    """Return the times of the fullest screens: those to which the next one does not just add."""
    starts = sorted({s.from_ms for s in timeline.show if s.areas}) or [0]
    screens = [set(_showing(timeline, at_ms)) for at_ms in starts]
    following = zip(starts, screens, [*screens[1:], None], strict=True)
    return [ms for ms, now, then in following if then is None or not now <= then][:_MOST_SCREENS]


def _tile(study: Study, trial: Trial, at_ms: float) -> Image.Image:
    timeline, rig = trial.timeline, study.rig.screen
    grey, scale = study.settings.stimuli.background_grey, _SCREEN_PX / rig.width_px
    screen = Image.new("RGB", (rig.width_px, rig.height_px), (grey, grey, grey))
    showing = _showing(timeline, at_ms)
    for shown in showing:
        with Image.open(study.stimuli / str(shown.image)) as image:
            screen.paste(image, shown.box_px[:2], image)
    height = round(rig.height_px * scale)
    tile = Image.new("RGB", (_SCREEN_PX, height + _LINE_PX * _CAPTION_LINES), "white")
    tile.paste(screen.resize((_SCREEN_PX, height), Image.Resampling.LANCZOS))
    draw = ImageDraw.Draw(tile)
    draw.rectangle((0, 0, _SCREEN_PX - 1, height - 1), outline="grey")
    for number, (area, shown) in enumerate(timeline.areas, 1):
        if shown in showing:
            left, top, wide, high = (round(value * scale) for value in area.box_px)
            draw.rectangle((left, top, left + wide, top + high), outline=_AREA_COLOUR)
            tile.paste(_AREA_COLOUR, (left + 2, top - 1), lettering(str(number), _SCREEN_PX))
            if area.name != area.text:
                tile.paste(_AREA_COLOUR, (left, top - _LINE_PX), lettering(area.name, _SCREEN_PX))
    if timeline.start_px and timeline.start != "none":
        x, y = (value * scale for value in timeline.start_px)
        draw.circle((x, y), 3, outline=_DOT_COLOUR)
    for at, line in enumerate(_caption(trial, at_ms)):
        tile.paste("black", (0, height + 2 + at * _LINE_PX), lettering(line, _SCREEN_PX))
    return tile


def _caption(trial: Trial, at_ms: float) -> list[str]:
    timeline = trial.timeline
    spans = [_span(_called(shown), shown) for shown in timeline.show]
    spans += [_span("sound" if played.sound else "tone", played) for played in timeline.play]
    ends = " or ".join((*timeline.end, f"{timeline.timeout_ms:g} ms"))
    answer = f"; right answer: {trial.label}" if trial.label else ""
    return [
        f"Trial {trial.row} of the list ({trial.block}), at {at_ms:g} ms: {trial.stimulus}",
        "; ".join(spans),
        f"Starts by {timeline.start}; ends by {ends}{answer}",
    ]


def _called(shown: Shown) -> str:
    if shown.areas[1:] and all(area.text for area in shown.areas):
        return "words"
    return ", ".join(area.name for area in shown.areas) or "item"


def _span(name: str, item: Shown | Played) -> str:
    return f"{name} from {item.from_ms:g}" + ("" if item.to_ms is None else f" to {item.to_ms:g}")
