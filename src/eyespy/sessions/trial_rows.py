"""What every result row says of its trial: who, what was shown, and whether it counts."""

from collections.abc import Sequence

import pandas as pd

from eyespy.common.files import folded
from eyespy.sessions.exclusions import first_reason
from eyespy.sessions.labels import Labels
from eyespy.sessions.reasons import Reason
from eyespy.sessions.shape import Session
from eyespy.study.settings.analysis import Exclude
from eyespy.study.timeline import PRACTICE


def trial_rows(session: Session, exclude: Exclude, corrected: Labels) -> pd.DataFrame:
    """Return the session's trials with their owner, corrected labels and ``excluded``."""
    trials = session.trials.assign(**session.key._asdict())
    for stimulus, now in corrected.items():
        trials.loc[trials["stimulus"] == stimulus, ["label", "stimulus_type"]] = now
    paths = f"{session.key.path}/" + trials["trial"].astype("str")
    listed = _among(paths, exclude.trials) | _among(trials["stimulus"], exclude.stimuli)
    practice = trials["block"] == PRACTICE
    reasons = first_reason({Reason.LISTED.value: listed, Reason.PRACTICE.value: practice})
    return trials.assign(excluded=trials.get("excluded", reasons).fillna(reasons))


def _among(names: pd.Series, listed: Sequence[str]) -> pd.Series:
    return names.map(folded, na_action="ignore").isin(set(map(folded, listed)))


def with_variables(rows: pd.DataFrame, session: Session) -> pd.DataFrame:
    """Close a table that has a ``trial`` column with the session and the trial's variables."""
    rows = rows.assign(session=session.key.session)
    return rows.merge(session.variables, "left", on="trial", validate="many_to_one")
