"""How often and how quickly people answer rightly.

Every function takes rows of answers.csv and uses those that are not excluded. A doubtful answer
is neither right nor wrong: it stays out of each rate, and enters the worst and best cases.
"""

from collections.abc import Sequence

import pandas as pd

from eyespy.answers.intervals import amount_interval, percent_interval

BY_HAND = "manual"
"""The group, and the condition, of all answers that were given by hand."""
GROUPS = (BY_HAND, "unsmoothed", "smoothed")
_ORDINALS = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth"}


def ordinal(prompt: int) -> str:
    return _ORDINALS.get(prompt, f"no. {prompt}")


def usable(answers: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that count, with ``spoken``, ``group``, ``doubtful`` and ``empty``.

    The group is manual, smoothed or unsmoothed. A doubtful row's guess is removed, and an unlisted
    word is its own answer. A task whose speech was only timed has no rows: its silences alone would
    pass for all its answers.
    """
    timed_only = answers["task"].isin(answers.loc[answers["status"] == "timed", "task"])
    answers = answers.assign(answer=answers["answer"].fillna(answers["said"]))
    rows = answers[answers["excluded"].isna() & ~(timed_only & (answers["answered_by"] == "voice"))]
    manual, doubtful = rows["answered_by"] != "voice", rows["status"] == "doubtful"
    spoken_group = rows["smoothed"].fillna(False).map({True: "smoothed", False: "unsmoothed"})
    return rows.assign(
        spoken=~manual,
        group=spoken_group.astype("str").mask(manual, BY_HAND),
        condition=rows["condition"].mask(manual, BY_HAND),
        stimulus_type=rows["stimulus_type"].fillna("untyped"),
        doubtful=doubtful,
        empty=rows["answer"].isna() & ~doubtful,
        answer=rows["answer"].mask(doubtful),
    )


def _rate(rows: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    rows = rows[rows["label"].notna()]
    cases = rows.groupby(list(by), dropna=False).agg(
        n_correct=("correct", "sum"), n_doubtful=("doubtful", "sum"), size=("doubtful", "size")
    )
    cases["worst_percent"] = 100 * cases["n_correct"] / cases["size"]
    cases["best_percent"] = 100 * (cases["n_correct"] + cases["n_doubtful"]) / cases["size"]
    table = percent_interval(rows, by, "correct").merge(
        cases.drop(columns="size").reset_index(), on=list(by), how="right"
    )
    return table.fillna({"n": 0, "n_participants": 0}).astype({"n": int, "n_participants": int})


def _with_all(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """Add a copy of the rows under the name 'all', so that grouping also gives the total.

    A study's own name 'all' gets quotation marks.
    """
    own = rows.assign(**{column: rows[column].mask(rows[column] == "all", "'all'")})
    return pd.concat([own, rows.assign(**{column: "all"})], ignore_index=True)


def _slim(answers: pd.DataFrame) -> pd.DataFrame:
    return usable(answers).fillna({"condition": "no condition"})[
        [
            *("participant", "session", "spoken", "group", "condition", "stimulus", "label"),
            *("stimulus_type", "prompt", "answer", "correct", "doubtful", "empty", "response_ms"),
        ]
    ]


def percent_correct(answers: pd.DataFrame, *, spoken: bool = True) -> pd.DataFrame:
    """Return spoken or keyed accuracy by condition and stimulus type. An empty answer is wrong.

    ``answers`` is first, second and so on, or both: all the prompts pooled.
    """
    rows = _slim(answers).loc[pd.col("spoken") == spoken]
    kinds = [rows.assign(answers=rows["prompt"].map(ordinal))]
    if rows["prompt"].nunique() > 1:
        kinds.append(rows.assign(answers="both"))
    every = _with_all(_with_all(pd.concat(kinds), "condition"), "stimulus_type")
    return _rate(every, ["condition", "stimulus_type", "answers"])


def first_answers(answers: pd.DataFrame) -> pd.DataFrame:
    """Return first-answer accuracy and time by condition, beside the answers by hand.

    Empty answers are left out, and so are the times of late answers and of doubtful onsets.
    """
    rows = _with_all(
        _slim(answers).loc[(pd.col("prompt") == 1) & ~pd.col("empty")], "stimulus_type"
    )
    by = ["condition", "stimulus_type"]
    times = amount_interval(rows, by, "response_ms").drop(columns="n_participants")
    names = {"n": "n_timed", "mean": "time_ms", "low": "time_low_ms", "high": "time_high_ms"}
    return _rate(rows, by).merge(times.rename(columns=names), on=by, how="outer")


def manual_against_spoken(answers: pd.DataFrame) -> pd.DataFrame:
    """Return accuracy of keyed, first and second answers; empty ones are left out.

    Smoothed and unsmoothed conditions are pooled apart. ``same_as_keyed_percent`` is how often
    a spoken answer equals the same person's keyed answer to the same stimulus in that session.
    """
    rows = _slim(answers).loc[~pd.col("empty")]
    manual = ~rows["spoken"]
    same_showing = ["participant", "session", "stimulus"]
    keyed = rows[manual].dropna(subset="stimulus").drop_duplicates(same_showing)
    key = rows[same_showing].merge(keyed, how="left")["answer"].set_axis(rows.index)
    rows = rows.assign(
        answers=rows["prompt"].map(ordinal).astype("str").mask(manual, "keyed"),
        same=100.0
        * (rows["answer"] == key).astype(float).mask(manual | key.isna() | rows["doubtful"]),
    )
    rows, by = _with_all(rows, "stimulus_type"), ["group", "stimulus_type", "answers"]
    same = rows.groupby(by)["same"].mean().rename("same_as_keyed_percent")
    return _rate(rows, by).merge(same.reset_index(), on=by, how="left")


def stimulus_rates(answers: pd.DataFrame) -> pd.DataFrame:
    """Return each stimulus's accuracy in each group, prompts pooled. An empty answer is wrong."""
    return _rate(_slim(answers), ["group", "stimulus", "stimulus_type", "label"])


def keyed_beside_spoken(answers: pd.DataFrame) -> pd.DataFrame:
    """Return each stimulus's ``percent`` in each spoken group, beside its ``keyed_percent``."""
    table = stimulus_rates(answers)[["group", "stimulus", "percent"]]
    by_hand = table["group"] == BY_HAND
    keyed = table.loc[by_hand, ["stimulus", "percent"]].rename(columns={"percent": "keyed_percent"})
    return table[~by_hand].merge(keyed).dropna()
