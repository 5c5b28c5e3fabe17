"""Each trial's areas, from the recording's messages or from the user's table."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.files import folded
from eyespy.common.table_files import plain_name
from eyespy.common.wording import how_many
from eyespy.recordings.dataviewer.areas import (
    TimedArea,
    one_by_one,
    parse_area,
    read_ias,
    screen_by_screen,
)
from eyespy.recordings.dataviewer.commands import commands, first_word, spelt_path
from eyespy.recordings.shapes import read_shapes
from eyespy.recordings.trials import Trials
from eyespy.sessions.adopted.files import Files, listed
from eyespy.sessions.adopted.screens import named_by, without_suffix
from eyespy.sessions.shape import AREAS
from eyespy.study.keys import SessionKey


def sent_areas(trials: Trials, files: Files) -> list[list[TimedArea]]:
    """Return each trial's areas as the messages and their files give them."""

    def read(path: Path) -> list[TimedArea]:
        areas, bad_lines = read_ias(path)
        if bad_lines:
            count = how_many(len(bad_lines), "line")
            files.note(f"{path.name}: {count} gave no area, first line {bad_lines[0]}.")
        return areas

    areas, malformed = [], []
    for share in trials.share([(c.position, c) for c in commands(trials.messages, "IAREA")]):
        from_messages, in_turn = [], []
        for _, time_ms, _, rest in share:
            word, path = first_word(rest)
            if word == "FILE" and path:
                found = files.read(files.find(spelt_path(path), "area file"), read)
                in_turn.append((time_ms, found or []))
            elif area := parse_area(rest):
                from_messages.append((time_ms, area))
            else:
                malformed.append(rest)
        areas.append(screen_by_screen(in_turn) + one_by_one(from_messages))
    if malformed:
        count = how_many(len(malformed), "IAREA message")
        files.note(f"{count} gave no area, first {malformed[0][:80]!r}.")
    return areas


def listed_areas(
    path: Path,
    stimuli: Sequence[str | None],
    variables: pd.DataFrame,
    key: SessionKey,
    files: Files,
) -> list[list[TimedArea]]:
    """Return each trial's areas from a table of shapes, numbered in the table's order."""
    shapes = read_shapes(path)
    lines: dict[str, list[int]] = defaultdict(list)
    for line, shape in shapes.items():
        lines[folded(spelt_path(shape.stimulus or ""))].append(line)
    for_all = lines.pop("", [])
    named = {without_suffix(name): own for name, own in lines.items()} | lines
    own_lines = {stimulus: named_by(stimulus, named) or [] for stimulus in stimuli}
    if without := [name for name, own in own_lines.items() if name and not own and not for_all]:
        files.note(f"{path.name} has no area for {listed(without)}.")
    limits = {column for shape in shapes.values() for column, _ in shape.only_for}
    facts = variables.assign(trial=range(1, len(stimuli) + 1), **key._asdict())
    known = {plain_name(str(name)): [*map(_loose, values)] for name, values in facts.items()}
    if unknown := sorted(limits - set(known)):
        raise InputError(
            f"{path}: its column {unknown[0]} is no variable of {key}. Remove that column."
        )
    areas = []
    for row, stimulus in enumerate(stimuli):
        own = (shapes[line] for line in sorted(own_lines[stimulus] + for_all))
        held = (s for s in own if all(known[name][row] == _loose(v) for name, v in s.only_for))
        areas.append([TimedArea(number, shape) for number, shape in enumerate(held, 1)])
    return areas


def _loose(value: object) -> str:
    return folded(str(value)).removesuffix(".0")


def areas_table(areas: list[list[TimedArea]]) -> pd.DataFrame:
    """Join the trials' areas. Times stay on the tracker's clock."""
    rows = []
    for trial, of_trial in enumerate(areas, 1):
        for area_id, shape, *span_ms in sorted(of_trial, key=lambda area: area.area_id):
            x_px, y_px = zip(*shape.corners_px, strict=True)
            box_px = min(x_px), min(y_px), max(x_px), max(y_px)
            points = None
            if shape.kind == "polygon":
                points = " ".join(f"{x:g},{y:g}" for x, y in shape.corners_px)
            names = shape.name, shape.text, shape.kind
            rows.append((trial, area_id, *names, *box_px, points, *span_ms))
    return pd.DataFrame(rows, columns=list(AREAS))
