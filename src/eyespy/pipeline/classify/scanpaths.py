"""The scanpaths that ``classify`` and ``predict`` work on, from any source."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from eyespy.common.errors import InputError
from eyespy.common.wording import how_many
from eyespy.gaze.selection import select
from eyespy.learning.scanpaths import ScreenPx
from eyespy.learning.trials import Trials, gather, is_answer, is_timed, with_own_names
from eyespy.pipeline.source import Source, load_source, only_screen
from eyespy.sessions.exclusions import off_screen
from eyespy.study.participants import participant_table

_MARGIN = 0.25  # of the screen's size


@dataclass(frozen=True)
class Selected(Source):
    """A source's chosen fixations, on one screen."""

    screen_px: ScreenPx
    screen_given: bool = True


def selected_source(
    path: Path | str,
    screen_px: ScreenPx | None,
    where: Sequence[str],
    usual_px: ScreenPx | None = None,
    participant: str | None = None,
) -> Selected:
    """Return the source with the fixations that pass ``where``, and a screen.

    A study's fixations get the columns of participants.csv.
    As in the paper, a fixation just off the screen stays and counts at the edge. ``usual_px``
    stands in where neither the source nor ``screen_px`` gives the screen.
    """
    source = load_source(path, screen_px, keep=("off_screen",), participant=participant)
    fixations = with_own_names(source.fixations)
    if source.study is not None:
        people = participant_table(source.study, fixations["participant"]).set_index("code")
        fixations = fixations.join(
            people[people.columns.difference(fixations.columns)], "participant"
        )
    fixations = select(fixations, *where)
    if fixations.empty:
        raise InputError(f"{path}: no usable fixation is selected. Check the file and --where.")
    left_out, notes = dict(source.left_out), source.notes
    given_px = only_screen(path, source, fixations)
    if not (screen_px := given_px or usual_px):
        raise InputError(
            f"{path}: it does not give the screen's size. Add that, as in --screen 1920x1080."
        )
    width, height = screen_px
    outside = off_screen(fixations, screen_px)
    if outside.mean() > _MARGIN:
        raise InputError(
            f"{path}: {outside.mean():.0%} of the fixations are off a screen of "
            f"{width}x{height} px. Check --screen, and that x_px and y_px "
            "are pixels from the top left."
        )
    from_centre = (fixations[["x_px", "y_px"]] / [width, height] - 0.5).abs().max(axis=1)
    far = from_centre > 0.5 + _MARGIN
    if far.any():
        left_out["far off the screen"] = int(far.sum())
    if near := int((outside & ~far).sum()):
        notes += (f"{how_many(near, 'fixation')} just off the screen, counted at its edge.",)
    source = replace(
        source, fixations=fixations[~far], left_out=left_out, screen_px=screen_px, notes=notes
    )
    return Selected(**vars(source), screen_given=bool(given_px))


def scanpaths_of(source: Source, label: str, first: int | None) -> tuple[Trials, list[str]]:
    """Return the source's scanpaths, and what the user should know about them."""
    if first is not None and first < 1:
        raise InputError(f"--first must be at least 1, not {first}.")
    trials = gather(source.fixations, label, first)
    left_out = (source.left_out | trials.left_out).items()
    notes = [*source.notes, *(f"{how_many(n, 'fixation')} left out: {why}." for why, n in left_out)]
    if is_answer(label) and not is_timed(source.fixations):
        notes.append(
            "The table has no phases such as bV1 and no lapse_ms, so every fixation is used, and "
            "some may come after the answer."
        )
    if not len(trials.paths):
        raise InputError(f"No selected fixation comes before {label}. Check --where.")
    return trials, notes
