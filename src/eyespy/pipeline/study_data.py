"""The views of a study's tables that the sections share. Each is made when first asked for."""

from functools import cached_property

import numpy as np
import pandas as pd

from eyespy.answers.rates import usable
from eyespy.common.schemas import conform
from eyespy.pipeline.scenes import Scenes
from eyespy.pipeline.steps import StudyTables
from eyespy.report.figure_store import FigureStore
from eyespy.sessions.columns import ANSWERS
from eyespy.sessions.exclusions import counted
from eyespy.sessions.trial_key import TRIAL
from eyespy.study.keys import SessionKey

_OF_FIXATIONS = [*TRIAL, "stimulus", "x_px", "y_px", "duration_ms", "trial_ms", "phase", "lapse_ms"]


class StudyData:
    """What a section is built from. Sections share these tables, so none may alter one."""

    def __init__(self, sessions: StudyTables, drawn: FigureStore) -> None:
        self.sessions = sessions
        """Any other table, by name."""
        self.drawn = drawn
        self.settings = sessions.settings
        self.kernel = sessions.kernel
        self.rig = sessions.rig
        """None unless eyespy ran the sessions itself."""

    @cached_property
    def session_facts(self) -> pd.DataFrame:
        """One row a session. Which columns it has depends on who recorded it."""
        return self.sessions.table("session")

    @cached_property
    def trials(self) -> pd.DataFrame:
        return self.sessions.table("trials")

    @cached_property
    def used_trials(self) -> pd.DataFrame:
        """The trials that count."""
        return self.trials[self.trials["excluded"].isna()]

    @cached_property
    def gaze_trials(self) -> pd.DataFrame:
        """The trials whose gaze counts."""
        trials = self.used_trials
        return trials[trials["gaze_excluded"].isna() & trials["eye"].notna()]

    @cached_property
    def spoken_gaze_trials(self) -> pd.DataFrame:
        """The trials whose gaze counts, and that asked for a spoken answer."""
        return self.gaze_trials.merge(self.spoken[TRIAL].drop_duplicates())

    @cached_property
    def answers(self) -> pd.DataFrame:
        return conform(self.sessions.table("answers"), ANSWERS)

    # These selections are quick to make, and keeping them would hold the answers three times over.
    @property
    def used_answers(self) -> pd.DataFrame:
        """The answers of the trials that count."""
        return self.answers[self.answers["excluded"].isna()]

    @property
    def spoken(self) -> pd.DataFrame:
        """The spoken answers of the trials that count."""
        return self.answers[pd.col("excluded").isna() & (pd.col("answered_by") == "voice")]

    @property
    def keyed(self) -> pd.DataFrame:
        """The answers by hand of the trials that count."""
        return self.answers[pd.col("excluded").isna() & (pd.col("answered_by") != "voice")]

    @cached_property
    def fixations(self) -> pd.DataFrame:
        """The fixations that count: their trial, stimulus, place, duration and phase."""
        return self.sessions.table("used", _OF_FIXATIONS)

    @cached_property
    def scenes(self) -> Scenes:
        return Scenes(self.sessions)

    @property
    def has_areas(self) -> bool:
        """Whether areas are of interest: they are more than one picture's box, or are asked for."""
        analysis = self.settings.analysis
        return self.scenes.has_areas or bool(analysis.periods or analysis.model_areas)

    @cached_property
    def has_beeps(self) -> bool:
        """Whether a tone tells people when to answer."""
        return bool(self.sessions.table("prompts", ["tone_hz"])["tone_hz"].notna().any())

    @cached_property
    def heard(self) -> pd.DataFrame:
        """The answers that count and that say something: not speech that was only timed."""
        rows = usable(self.answers)
        return rows if rows["answer"].notna().any() or rows["label"].notna().any() else rows[:0]

    @property
    def has_scores(self) -> bool:
        """Whether there are answers, and right answers to hold them against."""
        return bool(self.heard["label"].notna().any())

    @property
    def has_two_answers(self) -> bool:
        return bool((self.spoken["prompt"] == 2).any())

    @property
    def n_doubtful(self) -> int:
        """How many answers a person should check."""
        return int((self.spoken["status"] == "doubtful").sum())

    @property
    def n_doubtful_words(self) -> int:
        """How many words of continuous speech a person should check."""
        return len(self.sessions.doubtful("words"))

    @cached_property
    def has_words(self) -> bool:
        """Whether every word of some speech is timed."""
        return bool(self.sessions.table("prompts", ["every_word"])["every_word"].any())

    @property
    def conditions(self) -> list[str]:
        """The conditions' names as study.toml lists them."""
        return [condition.name for condition in self.settings.conditions]

    def in_order(self, table: pd.DataFrame) -> pd.DataFrame:
        """Sort rows by ``conditions``, with others such as 'all' after them."""
        places = {name: place for place, name in enumerate(self.conditions)}
        order = [places.get(name, len(places)) for name in table["condition"].tolist()]
        return table.iloc[np.argsort(order, kind="stable")].reset_index(drop=True)

    def gaze_of(self, trial: pd.Series) -> tuple[str, pd.DataFrame, pd.DataFrame]:
        """Return the name, the cleaned fixations and the areas of the trial in a table's row."""
        key, number = SessionKey(*trial[list(SessionKey._fields)]), trial["trial"]
        steps = next(steps for steps in self.sessions.sessions if steps.header.key == key)
        fixations, areas = steps.gaze.table("cleaned"), steps.shape().areas
        name = f"{key}, trial {number}"
        return name, fixations[fixations["trial"] == number], areas[areas["trial"] == number]

    def group_name(self, group: str) -> str:
        """Return a group of answers as the report calls it. Most studies smooth nothing."""
        smooths = any(condition.smoothed for condition in self.settings.conditions)
        return "spoken" if group == "unsmoothed" and not smooths else group

    def counted(self, rows: pd.DataFrame, what: str, reasons: pd.Series) -> pd.DataFrame:
        """Count the rows that have one of the sentences of ``Reason``, for left_out.csv."""
        return counted(rows, what, reasons, self.settings.analysis)

    def with_variables(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return rows of trials with ``session`` and the trials' variables as the last columns."""
        names = [name for name in self.sessions.variables if name not in table]
        table = table[[*table.columns.drop("session"), "session"]]
        return table.merge(self.trials[[*TRIAL, *names]], "left", on=TRIAL) if names else table
