"""Which stimuli are taken for what, in the manual, unsmoothed and smoothed groups.

Every function takes rows of answers.csv and pools the prompts. Doubtful answers are left out.
Where a study has irregular stimuli, all but the distributions cover those alone. Ties go to the
name that sorts first.
"""

import pandas as pd

from eyespy.answers.intervals import percent_interval
from eyespy.answers.rates import usable
from eyespy.sessions.answer_rows import EMPTY
from eyespy.sessions.trial_key import TRIAL

_STIMULUS = ["group", "stimulus", "label"]


def _by_label(answers: pd.DataFrame) -> pd.DataFrame:
    """Return the usable rows with each right answer spelt as its label, such as sofa|couch."""
    rows = usable(answers)
    right = rows["correct"].fillna(False) & rows["label"].notna()
    return rows.assign(answer=rows["answer"].mask(right, rows["label"]))


def _settled(answers: pd.DataFrame) -> pd.DataFrame:
    rows = _by_label(answers)
    if (irregular := rows["stimulus_type"].str.lower() == "irregular").any():
        rows = rows[irregular]
    return rows[~rows["doubtful"]]


def _shares(rows: pd.DataFrame, by: list[str], column: str) -> pd.DataFrame:
    """Count the values of ``column`` in each group, commonest first, with their percentages."""
    table = rows.groupby([*by, column], dropna=False).size().rename("n").reset_index()
    table["percent"] = 100 * table["n"] / table.groupby(by, dropna=False)["n"].transform("sum")
    order = [*[True] * len(by), False, True]
    return table.sort_values([*by, "n", column], ascending=order, ignore_index=True)


def _commonest_error(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    shares = _shares(rows, by, "answer")
    return shares[shares["answer"] != shares["label"]].drop_duplicates(by)


def distributions(answers: pd.DataFrame) -> pd.DataFrame:
    """Return how often each stimulus got each answer. An empty answer is written ``()``."""
    rows = _by_label(answers).loc[~pd.col("doubtful")]
    return _shares(rows.fillna({"answer": EMPTY}), _STIMULUS, "answer")


def identifiability(answers: pd.DataFrame) -> pd.DataFrame:
    """Rank the stimuli from least to most identifiable, each with its commonest wrong answer.

    Empty answers are ignored. ``least_of_label`` marks the least identifiable of each label.
    """
    rows = _settled(answers).dropna(subset=["answer", "label"])
    wrong = _commonest_error(rows, _STIMULUS).drop(columns="n")
    table = percent_interval(rows, _STIMULUS, "correct").merge(
        wrong.rename(columns={"answer": "wrong_answer", "percent": "wrong_percent"}), how="left"
    )
    table = table.sort_values(["group", "percent", "stimulus"], ignore_index=True)
    return table.assign(least_of_label=~table.duplicated(["group", "label"]))


def confusion_pairs(answers: pd.DataFrame) -> pd.DataFrame:
    """Return each label's commonest error, its share, and the stimulus that gives most of it.

    Empty answers are ignored. ``stimulus_percent`` is that stimulus's share of the error.
    """
    rows, by = _settled(answers).dropna(subset=["answer", "label"]), ["group", "label"]
    errors = _commonest_error(rows, by)[[*by, "answer"]]
    marked = rows.merge(errors.rename(columns={"answer": "error"}))
    marked["made"] = marked["answer"] == marked["error"]
    sources = _shares(marked[marked["made"]], by, "stimulus").drop_duplicates(by)
    sources = sources.drop(columns="n").rename(columns={"percent": "stimulus_percent"})
    table = errors.merge(percent_interval(marked, by, "made")).merge(sources)
    return table.sort_values(["group", "percent"], ascending=[True, False], ignore_index=True)


def most_confusing(answers: pd.DataFrame) -> pd.DataFrame:
    """Rank the stimuli by how many different wrong answers they got more than once.

    An empty answer counts as one of them.
    """
    shares = _shares(_settled(answers).fillna({"answer": EMPTY}), _STIMULUS, "answer")
    shares = shares[(shares["n"] > 1) & (shares["answer"] != shares["label"])]
    shares["text"] = shares["answer"] + ": " + shares["percent"].map("{:.0f}%".format).astype("str")
    table = shares.groupby(_STIMULUS, dropna=False, as_index=False).agg(
        n_answers=("answer", "size"), answers=("text", ", ".join)
    )
    order = ["group", "n_answers", "stimulus"]
    return table.sort_values(order, ascending=[True, False, True], ignore_index=True)


def reidentified(answers: pd.DataFrame) -> pd.DataFrame:
    """Rank the stimuli by the share of trials with their commonest pair of differing answers.

    The pair, ``a`` and ``b``, is unordered. Trials with an empty answer are ignored.
    """
    rows = _settled(answers).loc[pd.col("spoken")].dropna(subset="answer")
    keys = [*_STIMULUS, *TRIAL]
    first, second = (rows.loc[rows["prompt"] == prompt, [*keys, "answer"]] for prompt in (1, 2))
    trials = first.merge(second, on=keys, suffixes=("_1", "_2"))
    one, two = trials["answer_1"], trials["answer_2"]
    trials = trials.assign(low=one.where(one < two, two), high=two.where(one < two, one))
    changed = trials[one != two].groupby([*_STIMULUS, "low", "high"], dropna=False).size()
    pairs = changed.sort_values(ascending=False, kind="stable").rename("n_changed").reset_index()
    pairs = pairs.drop_duplicates(_STIMULUS).rename(columns={"low": "a", "high": "b"})
    marked = trials.merge(pairs, on=_STIMULUS)
    marked["made"] = (marked["low"] == marked["a"]) & (marked["high"] == marked["b"])
    table = pairs.merge(percent_interval(marked, _STIMULUS, "made"))
    order = ["group", "percent", "stimulus"]
    return table.sort_values(order, ascending=[True, False, True], ignore_index=True)
