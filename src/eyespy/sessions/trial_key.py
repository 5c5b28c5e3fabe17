"""The columns that name a trial in every table."""

import pandas as pd

from eyespy.sessions.columns import SESSION
from eyespy.study.keys import SessionKey

TRIAL = [*SESSION, "trial"]


def trial_key(*tables: pd.DataFrame) -> list[str]:
    """Return the columns to join ``tables`` by. An analyst's own table may have no ``session``."""
    has_sessions = all("session" in table for table in tables)
    return [name for name in TRIAL if has_sessions or name != "session"]


def session_name(participant: str, session: str, task: str) -> str:
    """Return how messages call the session with these values of ``SESSION``."""
    return str(SessionKey(participant, task, session))
