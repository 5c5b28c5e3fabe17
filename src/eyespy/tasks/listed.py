"""A task that runs from a trial list: planning its sessions, and their steps."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from eyespy.common.errors import InputError
from eyespy.stimuli.own.orders import order_trials
from eyespy.stimuli.timelines import open_built
from eyespy.study.folder import Study
from eyespy.study.records import IMAGES, Planned
from eyespy.study.timeline import PRACTICE, Trial
from eyespy.tasks.assignment import Assignment
from eyespy.tasks.blocks import Practice, run_practice, run_test
from eyespy.tasks.checks import check_keys, check_microphone
from eyespy.tasks.session_folder import geometry_digest
from eyespy.tasks.stage import Stage
from eyespy.tasks.trial import TrialRun, TrialScript


def procedure(stage: Stage, trial: TrialScript = TrialRun.run) -> None:
    """Instruct, try each device that the task uses, practise, and run the blocks."""
    table, texts = stage.settings.task[stage.log.start.task], stage.texts
    stage.introduce(table.instructions)
    if stage.tracked:
        stage.calibrate()
    if stage.listens:
        check_microphone(stage)
    check_keys(stage, stage.log.start.keys)
    practice_text = table.block_instructions.get(PRACTICE, texts.practice)
    run_practice(stage, trial, practice_text, Practice(table.practice_tries, at_once=False))
    run_test(stage, trial, texts.test, block_texts=table.block_instructions)
    if stage.tracked:
        stage.calibrate(closing=True)


class Listed:
    def __init__(self, study: Study, name: str) -> None:
        self._table, self._built = study.settings.task[name], open_built(study, name)
        self.study, self.name, self.family, self.has_gaze = study, name, (name,), self._table.gaze
        self.design = {"trials": self._built.digest, "geometry": geometry_digest(study.rig.screen)}

    def assign(self, taken: Sequence[Assignment], rng: np.random.Generator) -> Assignment:
        """Return the first of the lists that the fewest people have had."""
        if self._built.n_lists == 1:
            return Assignment()
        counts = Counter(assignment.trial_list for assignment in taken)
        return Assignment(trial_list=min(range(1, self._built.n_lists + 1), key=counts.__getitem__))

    def named(self, condition: str) -> Assignment:
        raise InputError(
            f"The task {self.name} takes its conditions from its trial list, and hands out its "
            "lists in balance. Leave out --condition."
        )

    def used(self, assignment: Assignment) -> Assignment:
        return assignment

    def order(self, assignment: Assignment, rng: np.random.Generator) -> tuple[Planned, ...]:
        list_index = ((assignment.trial_list or 1) - 1) % self._built.n_lists
        repeats: Counter[tuple[str, int]] = Counter()
        order = []
        for trial in order_trials(self._built.trials, self._table, list_index, rng):
            repeats[trial.block, trial.row] += 1
            order.append(_planned(trial, repeats[trial.block, trial.row]))
        return tuple(order)


def _planned(trial: Trial, repeat: int) -> Planned:
    pictures = [shown for shown in trial.timeline.show if shown.image]
    main = max(pictures, key=lambda shown: (bool(shown.areas), shown.from_ms >= 0), default=None)
    return Planned(
        block=trial.block,
        list_index=trial.row,
        repeat=repeat,
        stimulus=trial.stimulus,
        label=trial.label,
        stimulus_type=None,
        condition=trial.condition,
        image=f"{IMAGES}/{main.image}" if main else None,
        variables=trial.variables,
        timeline=trial.timeline,
    )
