"""Which figures a report has. One whose data did not change is not drawn again."""

import hashlib
import pickle
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from eyespy.common.files import file_stem, replacing
from eyespy.gaze.paired import Pair
from eyespy.report import answer_charts, gaze_charts
from eyespy.report.content import Content
from eyespy.report.gaze_images import backdrop
from eyespy.report.gaze_pairs import pair_figure
from eyespy.report.style import figure_bytes

_PNG_END = b"IEND\xaeB`\x82"


def pair_name(pair: Pair) -> str:
    return file_stem(f"pair-{pair.stimulus}-{'smoothed' if pair.smoothed else 'unsmoothed'}")


def draw_figures(content: Content, kept: Path) -> dict[str, bytes]:
    """Return each figure as PNG by its name, and leave just these in the folder ``kept``."""
    files = {}
    for name, draw in _recipes(content):
        recipe = pickle.dumps((draw, content.banner, content.versions))
        files[name] = kept / f"{hashlib.sha256(recipe).hexdigest()[:24]}.png"
        if not (files[name].exists() and files[name].read_bytes().endswith(_PNG_END)):
            with replacing(files[name]) as draft:
                draft.write_bytes(figure_bytes(draw(banner=content.banner)))
    for path in set(kept.glob("*.png")) - set(files.values()):
        path.unlink()
    return {name: path.read_bytes() for name, path in files.items()}


def _recipes(content: Content) -> Iterator[tuple[str, "partial[Figure]"]]:
    order = [condition.name for condition in content.settings.conditions]
    groups = [content.group_name(group) for group in ("manual", "unsmoothed", "smoothed")]
    charts: dict[str, partial[Figure]] = {
        "percent_correct": partial(answer_charts.rates_figure, row="condition", order=order),
        "first_answers": partial(answer_charts.first_answers_figure, order=order),
        "gaze_span": partial(gaze_charts.span_figure),
        "cutoff_sweep": partial(gaze_charts.sweep_figure, cutoff=content.kernel.cutoff),
    }
    if {"manual", "verbal"} <= set(content.tables["sessions"]["task"]):
        charts["manual_against_spoken"] = partial(
            answer_charts.rates_figure, row="group", order=groups
        )
    for name, draw in charts.items():
        if content.has(name):
            table = content.tables[name]
            if "group" in table:
                table = table.assign(group=table["group"].map(content.group_name))
            yield name, partial(draw, table)
    if content.pupil and len(content.pupil.tests):
        yield "pupil", partial(gaze_charts.pupil_figure, content.pupil)
    grey = content.settings.stimuli.background_grey
    for pair in content.pairs:
        image = content.images.get((pair.stimulus, pair.condition))
        yield pair_name(pair), partial(_pair_on_stimulus, pair, image, grey)


def _pair_on_stimulus(pair: Pair, image: Path | None, grey: int, banner: str) -> Figure:
    return pair_figure(pair, backdrop(image, pair.kernel.screen_px, grey), banner)
