"""Who and what the results rest on, and who and what is out. It opens the report."""

import pandas as pd

from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section
from eyespy.sessions.reasons import Reason
from eyespy.study.judgements import read_rating
from eyespy.study.timeline import PRACTICE

PLACE = 4
TITLE = ""

_MOST_NAMED = 60


def applies(study: StudyData) -> bool:
    return True


def build(study: StudyData) -> Section:
    used = study.used_trials.groupby("task").agg(
        n_people=("participant", "nunique"),
        n_stimuli=("stimulus", "nunique"),
        n_trials=("trial", "size"),
    )
    out = pd.DataFrame([*_sessions(study), *_trials(study)], columns=["task", "name", "why"])
    tasks = out.groupby(["name", "why"], sort=False)["task"].agg(", ".join).reset_index()
    rows = [
        {"task": task, "why": why, "names": own["name"][:_MOST_NAMED], "n": len(own)}
        for (task, why), own in tasks.groupby(["task", "why"], sort=False)
    ]
    return Section(values={"used": used.reset_index(), "out": rows, "most": _MOST_NAMED})


def _sessions(study: StudyData) -> list[tuple[str, str, str]]:
    rows = []
    for key, why in sorted(study.sessions.unused.items()):
        rating = read_rating(study.sessions.study, key) if why.reason is Reason.RATED else None
        note = f": \u201c{rating.note}\u201d" if rating and rating.note else ""
        rows.append((key.folder_name, key.participant, why.sentence + note))
    return rows


def _trials(study: StudyData) -> list[tuple[str, str, str]]:
    """Name each stimulus that is out altogether, and count each person's other trials."""
    trials = study.trials[study.trials["block"] != PRACTICE]
    is_out = trials["excluded"].notna()
    whole = is_out.groupby([trials["task"], trials["stimulus"]]).transform("all").eq(True)
    stimuli = trials.loc[whole, ["task", "stimulus", "excluded"]].drop_duplicates()
    single = trials[is_out & ~whole].groupby(["task", "participant", "excluded"])["trial"]
    blind = trials[~is_out].groupby(["task", "participant"])["gaze_excluded"].agg(["count", "size"])
    return [
        *((task, f"stimulus {name}", why) for task, name, why in stimuli.to_numpy()),
        *(
            (str(task), f"{who} ({_numbers(numbers.tolist())})", str(why))
            for (task, who, why), numbers in single
        ),
        *(
            (task, f"the gaze of {who}", "no trial has usable gaze")
            for task, who in blind.index[blind["count"] == blind["size"]]
        ),
    ]


def _numbers(trials: list[int]) -> str:
    if len(trials) > 3:
        return f"{len(trials)} trials"
    return f"trial{'s' * (len(trials) > 1)} {', '.join(map(str, trials))}"
