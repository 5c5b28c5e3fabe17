"""Right answers, areas and columns that were corrected in a trial list after a session ran."""

from collections import defaultdict
from dataclasses import replace

from eyespy.common.table_files import plain_name
from eyespy.stimuli.timelines import BuiltTask, appearance, record_path
from eyespy.study.folder import Study
from eyespy.study.records import Planned, TrialEnd
from eyespy.study.session import SessionRecord
from eyespy.study.timeline import Trial

CORRECTED = "n_corrected_trials"
"""The session's fact that counts them."""


def corrected_record(study: Study, record: SessionRecord) -> tuple[SessionRecord, int]:
    """Return the record with each trial's row as it is built now, and how many that changes.

    A row that now shows something else is another trial, and corrects nothing.
    """
    task = record.start.task
    built = BuiltTask.of_file(record_path(study, task))
    if built is None or task not in study.settings.listed_tasks:
        return record, 0
    alike: dict[str, list[Trial]] = defaultdict(list)
    for row in built.trials:
        alike[appearance(row)].append(row)
    same_design = built.digest == record.start.design.get("trials")
    plans = {planned.place: planned for planned in record.start.order}

    def corrected(trial: TrialEnd) -> TrialEnd:
        planned = plans[trial.place]
        rows = alike[appearance(planned)]
        if study.settings.listed_conditions:
            rows = [row for row in rows if row.condition == planned.condition]
        options = [(row.row, _with_row(trial, planned, row)) for row in rows]
        if any(option == trial for _, option in options):
            return trial
        # Sorting the list moves a row, which is then known only if no other looks the same.
        moved = options[0][1] if same_design and len(options) == 1 else trial
        return dict(options).get(planned.list_index, moved)

    entries = tuple(corrected(e) if isinstance(e, TrialEnd) else e for e in record.entries)
    n_corrected = sum(new is not old for new, old in zip(entries, record.entries, strict=True))
    return replace(record, entries=entries), n_corrected


def _with_row(trial: TrialEnd, planned: Planned, row: Trial) -> TrialEnd:
    """What a script or the session added or changed stays."""
    before, now, timeline = planned.timeline, row.timeline, trial.timeline
    # A click was recorded by the name that its area had then.
    old_names, new_names = ([area.name for area, _ in one.areas] for one in (before, now))
    renamed = "click" in now.end and old_names != new_names
    is_scored_anew = not renamed and timeline.expect == before.expect
    if is_scored_anew:
        timeline = timeline.model_copy(update={"expect": now.expect})
    if timeline.listen == before.listen:
        timeline = timeline.model_copy(update={"listen": now.listen})
    if "click" not in now.end and timeline.show == before.show:  # they differ only in their areas
        timeline = timeline.model_copy(update={"show": now.show})
    given = {plain_name(name): value for name, value in row.variables.items()}
    kept = {
        name: value
        for name, value in trial.variables.items()
        if plain_name(name) not in given
        or value != planned.variables.get(name)
        or (name in ("list", "repetition") and not given[name])
    }
    label = row.label if is_scored_anew else trial.label
    return trial.model_copy(
        update={"timeline": timeline, "variables": row.variables | kept}
        | {"label": label, "condition": row.condition}
    )
