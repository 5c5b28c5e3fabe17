"""Blocks of trials: what is still to do, repeats, rests, and saving each trial."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from eyespy.devices.disk import require_disk_space
from eyespy.devices.tracker import TrialAborted
from eyespy.study.records import Block, Interrupted, Planned, Skipped, TrialEnd
from eyespy.study.session import SessionRecord
from eyespy.tasks.frames import CutShort
from eyespy.tasks.stage import Stage

Measures = dict[str, Any]
"""Fields of a TrialEnd."""
Trial = Callable[[Stage, Planned, int], Measures]
"""Shows one planned stimulus as the trial of this number."""


@dataclass(frozen=True)
class Practice:
    """When a practice trial comes again."""

    tries: int = 1
    done_well: Callable[[TrialEnd], bool] | None = None
    """Without it, every finished trial is good enough."""
    at_once: bool = True
    """Otherwise it goes to the back of the queue."""
    comment: Callable[[TrialEnd], object] | None = None


def pending(session: SessionRecord, block: Block, rule: Practice | None = None) -> list[Planned]:
    """Return what is left of a block, in the order in which it would have come."""
    rule = rule or Practice()
    trials = [trial for trial in session.trials if trial.block == block]
    tries = Counter(trial.list_index for trial in trials)
    over = {trial.list_index for trial in trials if rule.done_well is None or rule.done_well(trial)}
    over |= {skipped.list_index for skipped in session.of(Skipped) if skipped.block == block}
    left = [
        planned
        for planned in session.start.order
        if planned.block == block
        and planned.list_index not in over
        and tries[planned.list_index] < rule.tries
    ]
    return left if rule.at_once else sorted(left, key=lambda planned: tries[planned.list_index])


def run_practice(stage: Stage, trial: Trial, text: str, rule: Practice) -> None:
    """Run the practice block, until it is done or the experimenter skips the rest."""
    stage.once("practice", partial(_practise, stage, trial, text, rule))


def _practise(stage: Stage, trial: Trial, text: str, rule: Practice) -> None:
    stage.skip_pressed = False
    if pending(stage.log.session, "practice", rule):
        stage.slide(text)
    while not stage.skip_pressed and (left := pending(stage.log.session, "practice", rule)):
        finished = _run_trial(stage, trial, left[0])
        if finished and rule.comment:
            rule.comment(finished)


def run_test(stage: Stage, trial: Trial, text: str) -> None:
    """Run each test trial that is left, once."""
    session = stage.log.session
    queue = deque(pending(session, "test"))
    total = sum(planned.block == "test" for planned in session.start.order)
    every = stage.settings.procedure.rest_every_trials if stage.tracked else 0
    if len(queue) == total and session.trials:
        stage.slide(text)
    while queue:
        _run_trial(stage, trial, queue.popleft())
        done = total - len(queue)
        if queue and every and done % every == 0:
            rest = stage.texts.rest
            stage.slide(rest.replace("{done}", str(done)).replace("{total}", str(total)))


def _run_trial(stage: Stage, trial: Trial, planned: Planned) -> TrialEnd | None:
    """Run a trial until it is finished and on the disk; None if the operator skipped it."""
    log = stage.log
    number = len(log.session.trials) + 1
    while True:
        stage.settle_quit()
        require_disk_space(log.folder)
        try:
            measures = trial(stage, planned, number)
            break
        except (CutShort, TrialAborted) as cause:
            if isinstance(cause, TrialAborted) and cause.skip:
                log.add(Skipped(block=planned.block, list_index=planned.list_index))
                return None
            log.add(Interrupted(cause=f"Trial {number} was cut short by the experimenter."))
            stage.interrupted = True
    finished = TrialEnd(
        trial=number,
        part=stage.part,
        after_interruption=stage.interrupted,
        **planned.model_dump(exclude={"box_px", "source", "sample_answers"}),
        **measures,
    )
    log.add(finished)
    stage.interrupted = False
    if not stage.devices.unattended:
        log.write_trials()
    return finished
