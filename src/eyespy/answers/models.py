"""The outcomes of a study's answers, ready to be modelled."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from eyespy.answers.rates import ordinal
from eyespy.sessions.exclusions import first_reason
from eyespy.sessions.reasons import Reason
from eyespy.sessions.trial_key import TRIAL

_LONG = [
    *("participant", "task", "trial", "stimulus", "stimulus_type", "label", "condition"),
    *("prompt", "answer", "correct", "response_ms", "time_ms", "answered_by", "session"),
]


@dataclass(frozen=True)
class Outcome:
    """Something to model: the column ``name`` of ``rows``, and the words for it."""

    name: str
    title: str
    rows: pd.DataFrame
    unit: str
    """Of an effect. That of a true-or-false outcome is ``LOG_ODDS``."""
    item: str = "stimulus"
    family: str | None = None
    """The p values of a family's outcomes are corrected together."""
    by_factors: bool = True
    """False where only the overall mean is of interest."""


LOG_ODDS = "log odds"


def with_times(answers: pd.DataFrame, prompts: pd.DataFrame, earliest_ms: float) -> pd.DataFrame:
    """Add ``time_ms``, from the window's opening, and ``untimed``: why it is missing.

    Only right answers are timed, because errors are slow and would pass for an effect on speed.
    Late answers stay, or the slowest conditions would lose their tails.
    """
    keys = [*TRIAL, "prompt"]
    opens_ms = answers[keys].merge(prompts[[*keys, "opens_ms"]], "left")["opens_ms"]
    time_ms = (answers["onset_ms"] - opens_ms.fillna(0).to_numpy(float)).round(1)
    untimed = first_reason(
        {
            Reason.DOUBTFUL.value: answers["status"] == "doubtful",
            Reason.NOT_RIGHT.value: ~answers["correct"].fillna(True),
            Reason.DOUBTFUL_ONSET.value: answers["onset_doubtful"].fillna(False),
            Reason.ANTICIPATION.value: time_ms < earliest_ms,
        }
    )
    return answers.assign(time_ms=time_ms.mask(untimed.notna()), untimed=untimed)


def long_table(answers: pd.DataFrame) -> pd.DataFrame:
    """Return one row a settled answer, ready for lme4; ``correct`` is 0 or 1."""
    return answers.loc[answers["status"] != "doubtful", _LONG].astype({"correct": "Int64"})


def answer_outcomes(rows: pd.DataFrame) -> Iterator[Outcome]:
    """Yield each answer's accuracy, the gain from the first to the second, and the first's time.

    ``rows`` are one task's, from ``long_table``. An empty answer is wrong. A trial's two answers
    are mostly the same, so one model of both would count its evidence twice.
    """
    by_prompt = {int(str(prompt)): own for prompt, own in rows.groupby("prompt")}
    whose = {n: f"{ordinal(n)} answer's " if len(by_prompt) > 1 else "" for n in by_prompt}
    for n, own in by_prompt.items():
        name = f"accuracy_{n}"
        yield Outcome(name, f"{whose[n]}accuracy", own.assign(**{name: own["correct"]}), LOG_ODDS)
    if {1, 2} <= by_prompt.keys():
        both = by_prompt[1].merge(by_prompt[2][[*TRIAL, "correct"]], on=TRIAL)
        both["gain_percent"] = 100 * (both["correct_y"] - both["correct_x"])
        title = "gain in accuracy from the first answer to the second"
        yield Outcome("gain_percent", title, both, "percentage points", by_factors=False)
    if 1 in by_prompt:
        yield Outcome("time_ms", f"{whose[1]}response time", by_prompt[1], "ms")
