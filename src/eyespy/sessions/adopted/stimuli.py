"""What each trial's stimulus is called, and the picture that stands for it."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from eyespy.common.wording import how_many
from eyespy.recordings.dataviewer.screens import rarest
from eyespy.sessions.adopted import screens
from eyespy.sessions.adopted.files import Files, listed
from eyespy.sessions.adopted.variables import values_of


def main_pictures(table: pd.DataFrame, shown: list[screens.Shown]) -> list[str | None]:
    """Return each trial's own picture. One that came after its end counts only if all did."""
    ends_ms = table["onset_tracker_ms"] + table["end_ms"]
    return rarest(
        [
            [d.picture for d in each.drawings if d.picture and d.time_ms < end_ms] or each.pictures
            for each, end_ms in zip(shown, ends_ms, strict=True)
        ]
    )


def stimulus_names(
    chosen: str | None,
    variables: pd.DataFrame,
    drawn: list[str | None],
    pictures: Mapping[str, Path],
    source: str,
    files: Files,
) -> list[str | None]:
    """Name each trial's stimulus: by the chosen variable, or else by the picture shown."""
    if chosen:
        return values_of(variables, chosen, source)
    if any(drawn):
        return [picture and screens.stimulus_name(picture) for picture in drawn]
    if "stimulus" in variables:
        return values_of(variables, "stimulus", source)
    columns = {name: values_of(variables, name, source) for name in variables} if pictures else {}
    fitting = [n for n, c in columns.items() if all(screens.named_by(v, pictures) for v in c)]
    if len(fitting) == 1:
        return columns[fitting[0]]
    files.note("No picture names the trials' stimuli. Name the variable that does with --stimulus.")
    return drawn


def stimulus_screens(
    table: pd.DataFrame,
    stimuli: list[str | None],
    shown: list[screens.Shown],
    pictures: Mapping[str, Path],
    screen_px: tuple[int, int],
    files: Files,
) -> tuple[list[Path | None], pd.DataFrame]:
    """Return the picture that stands for each trial's stimulus, and the table of screens."""
    images, rows, unplaced = [], [], []
    times = zip(table["onset_tracker_ms"], table["end_ms"], table["last_gaze_ms"], strict=True)
    drawn = main_pictures(table, shown)
    for stimulus, each, picture, (onset_ms, length_ms, last_ms) in zip(
        stimuli, shown, drawn, times, strict=True
    ):
        drawings, end_ms = each.drawings, onset_ms + length_ms
        if each.first_ms >= last_ms:  # announced with the variables, once recording had stopped
            drawings = [d._replace(time_ms=onset_ms) for d in drawings if d.picture]
        painted = screens.painted(drawings, end_ms, screen_px, files)
        given = screens.named_by(stimulus, pictures)
        placed = (name for name in each.pictures if screens.named_by(name, pictures) == given)
        if given and (name := next(placed, None)):
            image = files.find(name, "picture")
        elif image := given:
            painted = screens.centred(given, (onset_ms, end_ms), screen_px, files)
            unplaced += [given.name for row in painted if row[-2:] != screen_px]
        else:
            image = files.find(picture, "picture") if picture else None
        images.append(image if any(image in row for row in painted) else None)
        rows.append(painted)
    absent = [name for name in stimuli if name and not screens.named_by(name, pictures)]
    if pictures and absent:
        files.note(f"No picture is named after the stimulus {listed(absent)}.")
    if unplaced:
        count = how_many(len(set(unplaced)), "picture")
        files.note(f"Taken to be centred, being unlike the screen in size: {count}.")
    return images, screens.screens_table(rows)
