"""Continuous speech: every word, and how it compares with the expected one."""

from typing import get_args

import pandas as pd

from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section
from eyespy.sessions.trial_key import TRIAL
from eyespy.speech.words.comparing import Match

PLACE = 36
TITLE = "Every word"

_MINUTE_MS = 60_000


def applies(study: StudyData) -> bool:
    return study.has_words


def build(study: StudyData) -> Section:
    table = study.sessions.table("words")
    used = table[table["excluded"].isna()]
    n_stale = int(study.session_facts["n_stale_word_reviews"].sum())
    stale = f"Decisions on words that were made on other recordings are ignored: {n_stale}."
    return Section(
        tables={"words": table, "words_by_participant": by_participant(used)},
        values={
            "n_words": len(used),
            "n_doubtful": study.n_doubtful_words,
            "n_reviewed": (used["status"] == "reviewed").sum(),
            "n_poor_onsets": used["onset_doubtful"].sum(),
            "compared": used["match"].notna().any(),
            "model": study.settings.answers.model,
        },
        warnings=[stale] if n_stale else [],
    )


def by_participant(words: pd.DataFrame) -> pd.DataFrame:
    """Count each person's words. A doubtful one is neither right nor wrong.

    The pace counts every spoken word, from the first onset to the last offset of each prompt.
    """
    doubtful = words["status"] == "doubtful"
    counts = {f"n_{match}": words["match"].eq(match) & ~doubtful for match in get_args(Match)}
    counts = {"n_spoken": words["onset_ms"].notna(), **counts, "n_doubtful": doubtful}
    who = ["participant", "session", "task"]
    table = words[who].assign(**counts).groupby(who).sum()
    prompts = words.groupby([*TRIAL, "prompt"])
    lasted_ms = (prompts["offset_ms"].max() - prompts["onset_ms"].min()).groupby(who).sum()
    pace = (table["n_spoken"] * _MINUTE_MS / lasted_ms).round(1)
    return table.assign(words_per_minute=pace).reset_index()
