"""answers.csv, how far its spoken answers can be trusted, and those that do not count."""

import pandas as pd
from scipy import special

from eyespy.common.wording import how_many
from eyespy.pipeline.study_data import StudyData
from eyespy.report.section import Section
from eyespy.sessions.exclusions import first_reason
from eyespy.sessions.reasons import Reason
from eyespy.sessions.trial_key import TRIAL

PLACE = 54
TITLE = "Sessions and quality"

_STATUSES = ["accepted", "empty", "reviewed", "doubtful"]


def applies(study: StudyData) -> bool:
    return True


def build(study: StudyData) -> Section:
    used, spoken = study.used_answers, study.spoken
    doubtful = used["status"] == "doubtful"
    untimed = {Reason.LATE.value: used["late"], Reason.DOUBTFUL_ONSET.value: used["onset_doubtful"]}
    inaudible = {Reason.INAUDIBLE.value: study.answers["excluded"] == Reason.INAUDIBLE.value}
    values = {
        "recognised": study.heard["spoken"].any(),
        "n_spoken": len(spoken),
        "status": spoken["status"].value_counts().reindex(_STATUSES, fill_value=0).to_dict(),
        "n_unanswered": (
            spoken["status"].isin(["empty", "reviewed"]) & spoken["onset_ms"].isna()
        ).sum(),
        "n_doubtful": study.n_doubtful,
        "n_late": spoken["late"].sum(),
        "audit": _audit(study.session_facts),
        "has_words": study.has_words,
        "has_scores": study.has_scores,
        "settings": study.settings.answers,
    }
    return Section(
        tables={"answers": study.answers},
        values=values,
        warnings=[*_faulty_wavs(study.answers), *_stale_reviews(study.session_facts)],
        left_out=[
            study.counted(used, "answers", first_reason({Reason.DOUBTFUL.value: doubtful})),
            study.counted(study.answers, "answers", first_reason(inaudible)),
            study.counted(used, "response times", first_reason(untimed).mask(doubtful)),
        ],
    )


def _audit(sessions: pd.DataFrame) -> dict[str, float] | None:
    """Return the recogniser's errors in the sample that a person checked, with a 95% bound."""
    if "n_audited" not in sessions or not (n := int(sessions["n_audited"].sum())):
        return None
    wrong = int(sessions["n_audited_wrong"].sum())
    bound = special.betaincinv(wrong + 1, n - wrong, 0.95) if wrong < n else 1
    return {"n": n, "wrong": wrong, "share": wrong / n, "bound": float(bound)}


def _faulty_wavs(answers: pd.DataFrame) -> list[str]:
    faulty = answers.dropna(subset="problem").drop_duplicates(TRIAL)
    kinds = faulty["problem"].astype("str").str.replace(r"\s*[:(\d].*", "", regex=True)
    return [
        f"{who}: {how_many(len(rows), 'WAV')} {problem}, first in trial {rows['trial'].min()}."
        for (who, problem), rows in faulty.groupby(["participant", kinds])
    ]


def _stale_reviews(sessions: pd.DataFrame) -> list[str]:
    if "n_stale_reviews" not in sessions:
        return []
    stale = sessions.groupby("participant")["n_stale_reviews"].sum()
    return [
        f"{who}: {how_many(int(n), 'reviewed answer')} unused, as made on other WAVs."
        for who, n in stale[stale > 0].items()
    ]
