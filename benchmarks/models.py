"""The tests' error rates on simulated studies, and the mixed models' speed beside lme4.

The comparison needs Rscript with lme4 on the PATH.
"""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import eyespy
from benchmarks.harness import Row, time_call
from tests.answers import designs
from tests.gaze import timed
from tests.learning import slow_errors

# The second fit is timed, as ours is, so that loading counts for neither.
LME4 = """
suppressMessages(library(lme4))
a <- commandArgs(TRUE)
d <- read.csv(a[1], colClasses = c(participant = "factor", stimulus = "factor"))
factors <- strsplit(a[3], ",")[[1]]
for (f in factors) if (length(unique(d[[f]])) > 8) d[[f]] <- d[[f]] - mean(d[[f]]) else {
  d[[f]] <- factor(d[[f]]); k <- nlevels(d[[f]])
  contrasts(d[[f]]) <- contr.treatment(k) - (length(factors) > 1) / k
}
fit <- function() suppressMessages(
  if (all(d$y %in% 0:1)) glmer(as.formula(a[2]), d, binomial, nAGQ = 0)
  else lmer(as.formula(a[2]), d))
m <- fit()
cat(system.time(fit())[[1]], coef(summary(m))[, 1:2])
"""


def beside_lme4(work: Path) -> Iterator[Row]:
    (work / "fit.R").write_text(LME4)
    for name, (table, factors) in designs.VARIED.items():
        ours = eyespy.compare(table, "y", factors)
        cost = time_call(lambda t=table, f=factors: eyespy.compare(t, "y", f))
        table.astype({"y": float}).to_csv(work / "rows.csv", index=False)
        command = ["Rscript", "fit.R", "rows.csv", ours["formula"][0], ",".join(factors)]
        seconds, *values = map(float, subprocess.check_output(command, cwd=work).split())
        theirs = np.reshape(values, (2, -1)).T
        worst = np.abs(ours[["estimate", "se"]][: len(theirs)] / theirs - 1).max(axis=None)
        yield Row(name, cost.cpu_s, "CPU s", "lme4", seconds, "2 times")
        yield Row(f"{name}: largest difference", 100 * worst, "%", goal="< 2")


def effect(table: pd.DataFrame) -> pd.Series:
    """A study without a single error has no model, and so finds nothing."""
    return eyespy.compare(table, "y", ["relation"]).reindex([1]).iloc[0]


def rates(name: str, run: Callable[[int], pd.Series], truth: float | None, n: int) -> Iterator[Row]:
    found = pd.DataFrame([run(seed) for seed in range(1000, 1000 + n)])
    goal = "<= 7.5" if truth == 0 else ">= 80"
    yield Row(f"{name}: found in {n} runs", 100 * (found["p"] <= 0.05).mean(), "%", goal=goal)
    if truth:
        covered = (found["low"] <= truth) & (truth <= found["high"])
        yield Row(f"{name}: covered", 100 * covered.mean(), "%", goal=">= 92")
        yield Row(f"{name}: mean estimate", found["estimate"].mean(), f"of {truth}")


def of_gaze(n: int) -> Iterator[Row]:
    """Each null is gaze that depends on time alone, with one answer slower than the other."""
    tests = {
        "paired maps": (timed.paired_p, 0.5, n),
        "pooled test": (lambda seed, pull: timed.pooled(seed, pull)["p"], 0.25, n),
        "cut-off sweep": (lambda seed, pull: timed.sweep_p(seed, pull, n_people=12), 3, n),
        "classify": (slow_errors.chance_p, 0.5, n // 2),
    }
    for name, (p_of, planted, runs) in tests.items():
        for size, count, goal in ((0, runs, "<= 7.5"), (planted, runs // 5, ">= 80")):
            found = np.mean([p_of(seed, size) <= 0.05 for seed in range(1000, 1000 + count)])
            yield Row(f"{name}, effect {size}: found in {count} runs", 100 * found, "%", goal=goal)


def run(work: Path, quick: bool) -> Iterator[Row]:
    n, square, between = 20 if quick else 500, designs.latin_square, designs.between_people
    tables = {
        **{name: (make, 0) for name, make in designs.NULLS.items()},
        "errors of 0.5% in both levels": (lambda s: designs.rare_errors(s, (0.005, 0.005)), 0),
        "42 errors in 720 against none": (lambda s: designs.rare_errors(s, (42 / 720, 0)), None),
        "50 ms, slopes of 50 ms": (lambda s: square(s, effect=50, slope_sd=50), 50),
        "0.8 log odds, slopes of 0.8": (
            lambda s: square(s, binary=True, effect=0.8, slope_sd=0.8),
            0.8,
        ),
        "0.8 log odds, 42 against 11": (lambda s: between(s, effect=0.8), 0.8),
    }
    with threadpool_limits(1):
        if shutil.which("Rscript"):
            yield from beside_lme4(work)
        for name, (make, truth) in tables.items():
            yield from rates(
                name, lambda s, make=make: effect(make(s)), truth, n if truth == 0 else n * 2 // 5
            )
        yield from rates("slow errors", lambda s: designs.time_effect(designs.slow_errors(s)), 0, n)
        yield from rates(
            "150 ms in the tail",
            lambda s: designs.time_effect(designs.slow_tail(s)),
            150,
            n * 2 // 5,
        )
        yield from of_gaze(n)
