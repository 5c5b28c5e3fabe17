"""Ordering 1,000 trials within tight limits, beside reshuffling until they hold."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tests.tasks.test_orders import TIGHT, keeps, trials_of

from benchmarks.harness import Row, time_call
from eyespy.stimuli.own.orders import order_trials
from eyespy.study.settings.tasks import TaskTable


def reshuffles_succeed(rows: list[dict], limits: dict, within_s: float) -> bool:
    rng, deadline = np.random.default_rng(0), time.process_time() + within_s
    while time.process_time() < deadline:
        if keeps([rows[at] for at in rng.permutation(len(rows))], **limits):
            return True
    return False


def run(work: Path, quick: bool) -> Iterator[Row]:
    for name, (rows, limits) in TIGHT.items():
        trials, table = trials_of(rows), TaskTable(**limits)
        seeds = np.random.default_rng(0).spawn(3 if quick else 20)
        costs = [
            time_call(lambda a=(trials, table, 0, rng): order_trials(*a)).cpu_s for rng in seeds
        ]
        yield Row(f"{name}, slowest of {len(costs)} seeds", max(costs), "CPU s", goal="under 1")
        yield Row(f"{name}, found by reshuffling", reshuffles_succeed(rows, limits, 1), "in 1 s")
