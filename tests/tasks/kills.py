"""Killing sessions at random moments, in processes of their own, and resuming them."""

import multiprocessing
import time
from dataclasses import dataclass

import numpy as np

from eyespy.study import journal
from eyespy.tasks.planning import open_task, plan_session
from tests.tasks.virtual import Lab, assert_whole


@dataclass
class Tally:
    kills: int = 0
    sessions: int = 0
    trials_checked: int = 0
    """Finished trials that were on the disk at a kill, and the same after resuming."""


def _take_session(root, task, code, resume, last_trial, due):
    def announce(scene, flip_ms):
        if (scene.cue.trial or 0) == last_trial:
            due.set()

    summary = Lab(root).run(task, code, watch=announce, dummy=True, resume=resume)
    assert not summary.faults, summary.faults


def kill_and_resume(root, n_kills, seed=0):
    """Take people through the study's tasks in turn until ``n_kills`` kills have landed.

    A kill comes up to 30 ms after a random trial's onset or the first screen, which on the virtual
    clock is a trial or two.
    """
    method = "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "spawn"
    context = multiprocessing.get_context(method)
    context.set_forkserver_preload(["tests.tasks.kills"])
    lab, rng, tally = Lab(root), np.random.default_rng(seed), Tally()
    tasks = lab.study.settings.tasks
    first = open_task(lab.study, tasks[0]).assign([], np.random.default_rng(0))
    n_test = len(plan_session(open_task(lab.study, tasks[0]), "P", "real", first, 0).tests)
    while tally.kills < n_kills or tally.sessions % len(tasks):
        task, code = tasks[tally.sessions % len(tasks)], f"P{tally.sessions // len(tasks) + 1:02}"
        folder, at_kills = root / "data" / code / task, []
        for attempt in range(3):
            done = len(lab.session(task, code).trials) if attempt else 0
            doomed = attempt < 2 and tally.kills < n_kills
            last_trial = rng.choice([0, *range(done + 1, n_test + 1)]) if doomed else -1
            due = context.Event()
            arguments = (root, task, code, attempt > 0, last_trial, due)
            process = context.Process(target=_take_session, args=arguments)
            process.start()
            while process.is_alive():
                if due.wait(0.05):
                    time.sleep(rng.uniform(0, 0.03))
                    process.kill()
                    break
            process.join()
            if process.exitcode == 0:
                break
            assert process.exitcode != 1, "the session failed by itself"
            tally.kills += 1
            trials = lab.session(task, code).trials
            wavs = {t.wav: (folder / t.wav).read_bytes() for t in trials if t.wav}
            at_kills.append((journal.read(folder / "journal.jsonl"), wavs))
            tally.trials_checked += len(trials)
        assert_whole(lab.session(task, code))
        for entries, wavs in at_kills:
            assert journal.read(folder / "journal.jsonl")[: len(entries)] == entries
            assert all((folder / name).read_bytes() == sound for name, sound in wavs.items())
        tally.sessions += 1
    return tally
