"""trials.csv, and the account of the sessions, trials and fixations that do not count."""

import pandas as pd

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import folded
from eyespy.gaze.selection import select
from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section
from eyespy.sessions.columns import SESSION
from eyespy.sessions.corrected_rows import CORRECTED
from eyespy.sessions.exclusions import LEFT_OUT
from eyespy.sessions.trial_key import session_name
from eyespy.stimuli.timelines import outdated_builds
from eyespy.study.keys import SessionKey

PLACE = 0
TITLE = ""


def applies(study: StudyData) -> bool:
    return True


def build(study: StudyData) -> Section:
    sessions, trials = study.sessions, study.trials
    blind = trials["gaze_excluded"].where(trials["excluded"].isna())
    return Section(
        tables={"trials": trials},
        warnings=[
            *sessions.warnings,
            *_unfinished(study.session_facts),
            *_unmatched_exclusions(study),
            *filter(None, (_idle_test(trials, test) for test in study.settings.exclude.where)),
            *_mostly_missing(study),
            *_relabelled(study.session_facts),
            *_corrected(study.session_facts),
            *outdated_builds(sessions.study),
        ],
        left_out=[
            pd.concat([sessions.roll.left_out, sessions.failed]).assign(what="sessions", n=1),
            study.counted(trials, "trials", trials["excluded"]),
            study.counted(trials, "trials' gaze", blind),
            sessions.table("left_out", LEFT_OUT),
        ],
    )


def _unfinished(facts: pd.DataFrame) -> list[str]:
    if "finished" not in facts:
        return []
    keys = facts.loc[facts["finished"].eq(False).fillna(False), SESSION].to_numpy()
    return [f"{session_name(*key)} is unfinished." for key in keys]


def _relabelled(facts: pd.DataFrame) -> list[str]:
    listed = facts.get("relabelled", pd.Series()).dropna()
    if not (names := sorted(set("; ".join(listed).split("; ")) - {""})):
        return []
    return [
        f"The label or type of {len(names)} of the stimuli, such as {names[0]}, changed after "
        "they were shown. The results follow stimuli.csv as it is now."
    ]


def _corrected(facts: pd.DataFrame) -> list[str]:
    if CORRECTED not in facts:
        return []
    return [
        f"The right answer or a column of {facts[CORRECTED].sum():.0f} of the trials changed after "
        "they ran. The results follow the trial list as it is now."
    ]


def _mostly_missing(study: StudyData) -> list[str]:
    """A dead microphone would otherwise pass for a person who got everything wrong."""
    trials = study.used_trials
    if trials.empty:
        return ["No test trial counts. Check the lists under [exclude] in study.toml."]
    silent = (
        f"have no first answer{', which counts as wrong' if study.has_scores else ''}. If the "
        "equipment failed, rate the session poor with 'eyespy rate'"
    )
    faults = {
        silent: trials["status_1"].isin(["empty", "reviewed"]) & trials["answer_1"].isna(),
        "have no usable gaze; left_out.csv says why": trials["gaze_excluded"].notna(),
    }
    shares = pd.DataFrame(faults).groupby([trials[name] for name in SESSION]).mean()
    return [
        f"{session_name(*key)}: {share:.0%} of the test trials {fault}."
        for fault in faults
        for key, share in shares[fault].to_dict().items()
        if share > 0.5
    ]


def _unmatched_exclusions(study: StudyData) -> list[str]:
    """A misspelt exclusion would otherwise leave its data in, unnoticed."""
    folder, trials = study.sessions.study, study.trials
    exclude = folder.settings.exclude
    known = [
        (exclude.participants, {path.parent.name for path in folder.recorded_folders()}),
        (exclude.stimuli, set(trials["stimulus"].dropna())),
        (exclude.trials, _trial_paths(trials) if exclude.trials else set()),
    ]
    return [
        f"[exclude] names {name}, which is not in the data. {spelling_hint(name, sorted(names))}"
        for listed, names in known
        for name in listed
        if folded(name) not in map(folded, names)
    ]


def _idle_test(trials: pd.DataFrame, test: str) -> str:
    try:
        select(trials, test)
    except InputError as fault:
        return f"[exclude] has the test {test}, which does not fit trials.csv. {fault}"
    return ""


def _trial_paths(trials: pd.DataFrame) -> set[str]:
    rows = trials[[*SessionKey._fields, "trial"]].to_numpy()
    return {f"{SessionKey(*key).path}/{trial}" for *key, trial in rows}
