"""Blocks of trials: what is still to do, repeats, rests, and saving each trial."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from eyespy.common.errors import DeviceError
from eyespy.devices.disk import require_disk_space
from eyespy.devices.tracker import TrialAborted
from eyespy.study.records import Interrupted, Planned, Skipped, TrialEnd
from eyespy.study.session import SessionRecord
from eyespy.study.timeline import PRACTICE, is_among
from eyespy.tasks.frames import CutShort
from eyespy.tasks.live_line import live_line
from eyespy.tasks.stage import Stage
from eyespy.tasks.trial import TrialRun, TrialScript


@dataclass(frozen=True)
class Practice:
    """When a practice trial comes again, after a late voice or a wrong key."""

    tries: int = 1
    at_once: bool = True
    """Otherwise it goes to the back of the queue."""
    comment: Callable[[TrialEnd], object] | None = None


def pending_tests(session: SessionRecord) -> list[Planned]:
    over = {entry.place for entry in (*session.trials, *session.of(Skipped))}
    return [planned for planned in session.start.tests if planned.place not in over]


def _pending_practice(session: SessionRecord, rule: Practice) -> list[Planned]:
    """Return what is left of it, in the order in which it would have come."""
    tries = Counter(trial.place for trial in session.trials)
    over = {entry.place for entry in (*filter(_went_well, session.trials), *session.of(Skipped))}
    left = [
        planned
        for planned in session.start.order
        if planned.block == PRACTICE
        if planned.place not in over and tries[planned.place] < rule.tries
    ]
    return left if rule.at_once else sorted(left, key=lambda planned: tries[planned.place])


def _went_well(trial: TrialEnd) -> bool:
    expect = trial.timeline.expect
    return all(trial.on_time) and (expect is None or is_among(trial.key_answer, expect))


def run_practice(stage: Stage, trial: TrialScript, text: str, rule: Practice) -> None:
    """Run the practice block, until it is done or the experimenter skips the rest."""
    stage.once(PRACTICE, partial(_practise, stage, trial, text, rule))


def _practise(stage: Stage, trial: TrialScript, text: str, rule: Practice) -> None:
    stage.skip_pressed = False
    if _pending_practice(stage.log.session, rule):
        stage.slide(text)
    while not stage.skip_pressed and (left := _pending_practice(stage.log.session, rule)):
        finished = _run_trial(stage, trial, left[0])
        if finished and rule.comment:
            rule.comment(finished)


def run_test(
    stage: Stage,
    trial: TrialScript,
    text: str,
    *,
    rests: bool = True,
    block_texts: Mapping[str, str] | None = None,
) -> None:
    """Run each trial that is left of the blocks after practice, once.

    A block's own text comes before it, and again when the session resumes within it.
    """
    session, texts = stage.log.session, stage.texts
    left, tests = pending_tests(session), session.start.tests
    every = stage.settings.procedure.rest_every_trials if rests else 0
    first = len(tests) - len(left)
    if not first and session.trials:
        stage.slide(text)
    for done, planned in enumerate(left, first):
        is_new = done > 0 and tests[done - 1].block != planned.block
        if own_text := (is_new or done == first) and (block_texts or {}).get(planned.block):
            stage.slide(own_text)
        elif is_new:
            stage.slide(texts.next_block)
        elif done > first and every and done % every == 0:
            stage.slide(texts.rest.replace("{done}", str(done)).replace("{total}", str(len(tests))))
        _run_trial(stage, trial, planned)


def _run_trial(stage: Stage, trial: TrialScript, planned: Planned) -> TrialEnd | None:
    """Run a trial until it is finished and on the disk; None if the operator skipped it."""
    log = stage.log
    number = len(log.session.trials) + 1
    while True:
        stage.settle_quit()
        require_disk_space(log.folder)
        if stage.has_audio:
            stage.audio.renew()
        stage.insist_on_triggers()
        stage.triggers.begin_trial(number, planned.variables)
        try:
            finished = _try(TrialRun(stage, planned, number), trial)
            break
        except (CutShort, TrialAborted) as cause:
            if isinstance(cause, TrialAborted) and cause.skip:
                log.add(Skipped(**planned.model_dump(include={"block", "list_index", "repeat"})))
                return None
            log.add(Interrupted(cause=f"Trial {number} was cut short by the experimenter."))
            stage.interrupted = True
    log.add(finished)
    stage.interrupted = False
    if fault := stage.triggers.fault:
        log.add(Interrupted(cause=f"Trial {number} lacks triggers. {fault}"))
    if not stage.devices.unattended:
        log.write_trials(wait=False)
    if stage.devices.tell_operator:
        stage.devices.tell_operator(live_line(stage, finished))
    return finished


def _try(run: TrialRun, trial: TrialScript) -> TrialEnd:
    try:
        return run.finish(trial(run) or {})
    except BaseException:
        run.stage.triggers.cancel()
        run.abandon()
        with suppress(DeviceError):
            if run.stage.has_audio:
                run.stage.audio.silence()
        raise
