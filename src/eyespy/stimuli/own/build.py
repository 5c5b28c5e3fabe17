"""Build a task from its trial list: every timeline, its files, and a sheet of samples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten

import numpy as np

from eyespy.common.errors import InputError
from eyespy.common.files import digest, write_text
from eyespy.common.progress import track
from eyespy.stimuli.contrast import describe_conditions
from eyespy.stimuli.layout import looks_of
from eyespy.stimuli.own.lists import block_orders, blocks_of, split_into_lists
from eyespy.stimuli.own.media import Media
from eyespy.stimuli.own.orders import order_trials
from eyespy.stimuli.own.resolve import Resolver, scores_areas
from eyespy.stimuli.own.rows import read_rows, setting_place
from eyespy.stimuli.own.sheet import write_trial_sheet
from eyespy.stimuli.render import Look
from eyespy.stimuli.text import render_slide
from eyespy.stimuli.timelines import BUILT, BuiltTask, appearance, record_path, task_recipe
from eyespy.study.catalogue import digest_of
from eyespy.study.folder import Study
from eyespy.study.session import SessionRecord
from eyespy.study.settings.filling import cell, columns_in
from eyespy.study.settings.tasks import TaskTable
from eyespy.study.timeline import PRACTICE, Trial, frame_span

_BRIEF_MS = 200
"""Below this, half a frame more or less is a change of design."""


@dataclass(frozen=True)
class TaskBuild:
    """What the build made of one task."""

    task: str
    record: BuiltTask
    sheet: Path
    notes: list[str]
    """What a person gets, and anything that deserves a second look."""


def stage_task(study: Study, task: str, staging: Path) -> TaskBuild:
    """Work out every trial, with its files in ``staging``. The study is not touched."""
    table = study.settings.task[task]
    for text in (*table.instructions, *table.block_instructions.values()):
        render_slide(text, study.rig.screen.width_px, study.rig.screen.height_px // 40, 0)
    (staging / BUILT).mkdir(exist_ok=True)
    media, rows = Media(study.root, staging), read_rows(study, task)
    for row in rows:
        media.note(row.path)
    trials = []
    for look in _looks(study):
        resolver = Resolver(study, task, media, look)
        for number, row in enumerate(track(rows, f"Building {task} {look.name}"), 1):
            trials.append(resolver.trial(number, row.in_condition(look.name) if look.name else row))
    try:
        lists = split_into_lists(trials, table)
    except ValueError as fault:
        place = setting_place(study, task, "latin_square")
        raise InputError(f"{rows[0].path} ({place}): {fault}") from None
    record = BuiltTask(
        recipe=task_recipe(study, task),
        sources=media.sources,
        files={name: digest(staging / name) for trial in trials for name in trial.timeline.files},
        digest=_design_digest(lists, table, study.settings.stimuli.background_grey),
        n_lists=len(lists) * len(block_orders(len(blocks_of(trials)), table)),
        trials=tuple(trials),
    )
    # Limits that a list cannot keep are refused now, long before a participant is waiting.
    for list_index in range(record.n_lists):
        order_trials(trials, table, list_index, np.random.default_rng(0))
    notes = [
        *_describe(lists, record.n_lists, table),
        *_gaps(trials, table),
        *_running_speech(trials),
        *_between_frames(trials, study.rig.screen.refresh_hz),
        *_changed_after_sessions(study, task, record),
    ]
    return TaskBuild(task, record, study.stimuli / f"{task}_sheet.png", notes)


def _looks(study: Study) -> list[Look]:
    if not study.settings.listed_conditions:
        return [Look("", False, None)]
    return looks_of(study, describe_conditions(study.settings, study.rig, study.root))


def install_tasks(study: Study, builds: Sequence[TaskBuild], staging: Path) -> None:
    """Move staged tasks into the study. Each record follows its files, and old files go last."""
    folder = study.stimuli / BUILT
    before = [record for path in folder.glob("*.json") if (record := BuiltTask.of_file(path))]
    for staged in sorted(staging.glob(f"{BUILT}/*")):
        folder.mkdir(exist_ok=True)
        staged.replace(folder / staged.name)
    for build in builds:
        text = build.record.model_dump_json(exclude_none=True)
        write_text(record_path(study, build.task), text, sync=True)
        write_trial_sheet(build.sheet, study, build.record.trials)
    unused = {name for record in before for name in record.files}
    unused -= {name for build in builds for name in build.record.files}
    for path in folder.glob("*"):
        if f"{BUILT}/{path.name}" in unused:
            path.unlink()


def _design_digest(lists: Sequence[Sequence[Trial]], table: TaskTable, grey: int) -> str:
    arrange = sorted if table.shuffle else list
    return digest_of([arrange(map(appearance, trials)) for trials in lists], table.repeats, grey)


def _describe(lists: Sequence[Sequence[Trial]], n_lists: int, table: TaskTable) -> list[str]:
    tests = [[trial for trial in trials if trial.block != PRACTICE] for trials in lists]
    sizes = " or ".join(map(str, sorted({len(trials) * table.repeats for trials in tests})))
    n_practice, n_orders = len(lists[0]) - len(tests[0]), n_lists // len(lists)
    practice = f"after {n_practice} for practice" if n_practice else "with no practice"
    notes = [f"A person gets {sizes} trials, {practice}."]
    if n_lists > 1:
        orders = f", counting {n_orders} orders of the blocks" if n_orders > 1 else ""
        notes.append(f"There are {n_lists} lists{orders}: test people in multiples of {n_lists}.")
    for column in table.latin_square:
        counts = [Counter(cell(trial.variables, column) for trial in trials) for trials in tests]
        if any(count != counts[0] for count in counts):
            notes.append(
                f"The levels of {column} are balanced only over people, since the number of items "
                f"is no multiple of {len(lists)}."
            )
    return notes


def _gaps(trials: Sequence[Trial], table: TaskTable) -> list[str]:
    """Count the empty cells that leave something out of a trial: they may be slips."""
    effects = {
        column: f"no {show.kind}"
        for show in table.show
        for column in columns_in(getattr(show, show.kind))
    }
    expects = [table.expect, *(listen.expect for listen in table.listen)]
    effects |= dict.fromkeys(columns_in(expects), "no right answer")
    tests = [trial.variables for trial in trials if trial.block != PRACTICE]
    empty = {column: sum(not cell(row, column) for row in tests) for column in effects}
    return [
        f"Where {column} is empty ({n_empty} of {len(tests)} rows), it gives {effects[column]}."
        for column, n_empty in empty.items()
        if 0 < n_empty < len(tests) or (n_empty and not _is_in_practice(column, trials))
    ]


def _running_speech(trials: Sequence[Trial]) -> list[str]:
    """Say what speech is scored against where no setting does."""
    trial = next((trial for trial in trials if scores_areas(trial.timeline.listen)), None)
    if not trial:
        return []
    if texts := [area.text for area, _ in trial.timeline.areas if area.text]:
        return [
            f'The areas\' texts are to be said in order, as in "{shorten(" ".join(texts), 40)}". '
            'For free speech, give them area = "none".'
        ]
    return ["Speech is written down and not scored. To score it, give expect or area_text."]


def _between_frames(trials: Sequence[Trial], refresh_hz: float) -> list[str]:
    """Say what becomes of a prime or a flash that is no whole number of frames long."""
    frame_ms, lengths_ms = 1000 / refresh_hz, set()
    for shown in (shown for trial in trials for shown in trial.timeline.show):
        if shown.to_ms is not None and (asked_ms := shown.to_ms - shown.from_ms) < _BRIEF_MS:
            first, last = frame_span(shown, 0, frame_ms)
            lengths_ms.add((round(asked_ms, 1), round((last - first) * frame_ms, 1)))
    changed = [f"{a:g} ms lasts {got:g}" for a, got in sorted(lengths_ms) if abs(a - got) >= 1]
    if not changed:
        return []
    return [f"Things stay for whole frames, so at {refresh_hz:g} Hz {', '.join(changed[:5])}."]


def _is_in_practice(column: str, trials: Sequence[Trial]) -> bool:
    return any(cell(trial.variables, column) for trial in trials if trial.block == PRACTICE)


def _changed_after_sessions(study: Study, task: str, record: BuiltTask) -> list[str]:
    earlier = BuiltTask.of_file(record_path(study, task))
    if earlier is None or earlier.digest == record.digest:
        return []
    starts = (SessionRecord.open(folder).start for folder in study.session_folders())
    if not any(start.kind == "real" and start.task == task for start in starts):
        return []
    return [
        "WARNING: real sessions have been recorded, and this build changes the trials. Sessions "
        "of different builds are not pooled. To go back, undo the edit and build again."
    ]
