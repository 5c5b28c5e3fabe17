"""Simulated long tables for the mixed models: the designs that labs run."""

import numpy as np
import pandas as pd

from eyespy.answers.compare import compare
from eyespy.answers.models import answer_outcomes, long_table, with_times
from eyespy.common.schemas import conform
from eyespy.sessions.columns import ANSWERS
from eyespy.sessions.trial_key import TRIAL


def latin_square(
    seed, *, people=24, items=60, levels=2, effect=0.0, slope_sd=0.0, binary=False, keep=1.0
):
    """Each person sees each item once. The effect and its slopes are those of level B.

    Times have SDs of 100 ms (people), 60 (items) and 180 (trials); log odds 0.7, 0.7 about 1.5.
    """
    rng = np.random.default_rng(seed)
    person, item = np.indices((people, items)).reshape(2, -1)
    level = (person + item) % levels
    by_person, by_item, middle = (0.7, 0.7, 1.5) if binary else (100, 60, 800)
    slope = effect + rng.normal(0, slope_sd, people)[person] + rng.normal(0, slope_sd, items)[item]
    mean = middle + rng.normal(0, by_person, people)[person] + rng.normal(0, by_item, items)[item]
    mean += slope * ((level == 1) - 0.5)
    y = rng.logistic(size=len(mean)) < mean if binary else mean + rng.normal(0, 180, len(mean))
    table = pd.DataFrame({"participant": person, "stimulus": item, "y": y})
    table = table.assign(
        relation=np.array(list("ABCD"))[level],
        group=np.where(person < 0.4 * people, "old", "young"),
        frequency=rng.normal(3, 1, items).round(2)[item],
        soa=rng.choice(["0", "150"], len(table)),
    )
    return table[rng.random(len(table)) < keep]


def between_people(seed, *, sizes=(42, 11), effect=0.0):
    """74 digits whose two error rates differ widely, in a direction that a coin decides."""
    rng = np.random.default_rng(seed)
    person, item = np.indices((sum(sizes), 74)).reshape(2, -1)
    second = person >= sizes[0]
    mean = rng.normal(1, 1.6, 74)[item] + rng.normal(0, 0.3, sum(sizes))[person]
    mean += (effect + rng.normal(0, 1.1, 74)[item]) * (second - 0.5)
    return pd.DataFrame({"participant": person, "stimulus": item}).assign(
        relation=np.where(second, "B", "A"), y=rng.logistic(size=len(mean)) < mean
    )


# Each is a table and its factors.
VARIED = {
    "times with slopes": (latin_square(1, effect=40, slope_sd=50), ["relation"]),
    "times, singular": (latin_square(2, people=12, items=20, effect=40), ["relation"]),
    "times, unbalanced, three levels": (
        latin_square(3, levels=3, effect=60, slope_sd=80, keep=0.6),
        ["relation"],
    ),
    "times, two by two": (latin_square(4, effect=40, slope_sd=50), ["relation", "soa"]),
    "times, groups and a quantity": (
        latin_square(5, people=30, keep=0.8),
        ["group", "frequency"],
    ),
    "times, large": (
        latin_square(6, people=100, items=200, effect=20, slope_sd=40),
        ["relation"],
    ),
    "accuracy with slopes": (latin_square(7, binary=True, effect=0.6, slope_sd=0.8), ["relation"]),
    "accuracy, singular": (
        latin_square(8, binary=True, people=12, items=24, effect=0.8),
        ["relation"],
    ),
    "accuracy, unbalanced, mixed": (
        latin_square(9, binary=True, people=40, effect=0.6, slope_sd=0.5, keep=0.7),
        ["relation", "group"],
    ),
    "accuracy, 42 against 11": (between_people(10, effect=0.6), ["relation"]),
}


def rare_errors(seed, rates):
    """Levels A and B have these error rates, in people and items that differ."""
    table, rng = latin_square(seed), np.random.default_rng([seed, 1])
    prone = rng.lognormal(-0.18, 0.6, 24)[table["participant"]]
    prone *= rng.lognormal(-0.18, 0.6, 60)[table["stimulus"]]
    return table.assign(
        y=rng.random(len(table)) >= np.where(table["relation"] == "A", *rates) * prone
    )


NULLS = {
    "times, slopes of 50 ms": lambda seed: latin_square(seed, slope_sd=50),
    "times, slopes of 100 ms": lambda seed: latin_square(seed, slope_sd=100),
    "accuracy, slopes of 0.8": lambda seed: latin_square(seed, binary=True, slope_sd=0.8),
    "accuracy, 42 against 11": between_people,
}


def as_answers(table, *, correct=True):
    """Return a table's rows as in answers.csv, with y as the onset and a window of 1,500 ms."""
    rows = table.astype({"participant": str, "stimulus": str}).assign(
        task="naming", session="1", trial=table["stimulus"], prompt=1, answered_by="voice"
    )
    rows = rows.assign(status="accepted", onset_ms=table["y"], late=table["y"] > 1500)
    return conform(rows.assign(correct=correct, condition=rows["relation"]), ANSWERS)


def time_effect(answers):
    """Return the row of models.csv for level B's response time."""
    prompts = answers[[*TRIAL, "prompt"]].assign(opens_ms=0)
    *_, times = answer_outcomes(long_table(with_times(answers, prompts, 150)))
    return compare(times.rows, times.name, ["condition"]).iloc[1]


def slow_errors(seed):
    """Right answers are equally fast. Errors take 250 ms longer, and are 10% against 30%."""
    table = latin_square(seed)
    chance = np.where(table["relation"] == "B", 0.3, 0.1)
    wrong = np.random.default_rng([seed, 2]).random(len(table)) < chance
    return as_answers(table.assign(y=table["y"] + 250 * wrong), correct=~wrong)


def slow_tail(seed):
    """Level B's exponential tail is 150 ms longer, so more of its answers are late."""
    table = latin_square(seed)
    tail_ms = np.random.default_rng([seed, 3]).exponential(150 + 150 * (table["relation"] == "B"))
    return as_answers(table.assign(y=table["y"] + tail_ms))
