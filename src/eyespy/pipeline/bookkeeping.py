"""The account of an analysis: its sessions, their quality, and all that it left out."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from eyespy.common.errors import spelling_hint
from eyespy.common.files import folded
from eyespy.common.schemas import PARTICIPANTS
from eyespy.common.wording import how_many
from eyespy.pipeline.steps import StudyTables
from eyespy.sessions.exclusions import LEFT_OUT, first_reason
from eyespy.sessions.exclusions import counted as count
from eyespy.stimuli.contrast import describe_conditions
from eyespy.study.judgements import read_rating
from eyespy.study.keys import SessionKey
from eyespy.study.participants import participant_table
from eyespy.study.settings.stimuli import Condition

_SESSION = ["participant", "task"]
_OF_QUALITY = ["data_loss", "validation_mean_deg", "window_rms_s2s_deg", "window_std_deg"]


def describe_study(sessions: StudyTables, trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the tables of sessions, participants, conditions, recordings and quality."""
    table, quality = sessions.table("session"), sessions.gaze_table("quality")
    ratings = [read_rating(sessions.study, SessionKey(*key)) for key in table[_SESSION].to_numpy()]
    table.insert(5, "rating", [rating.grade if rating else "unrated" for rating in ratings])
    means = pd.DataFrame(columns=[*_SESSION, *_OF_QUALITY], dtype=float)
    if len(quality):
        tests = trials.loc[trials["block"] == "test", [*_SESSION, "trial"]]
        means = (
            quality[quality["chosen"]]
            .merge(tests)
            .groupby(_SESSION)[_OF_QUALITY]
            .mean()
            .reset_index()
        )
    visit = table.pop("session")
    table = table.merge(means.astype(dict.fromkeys(_SESSION, "str")), "left")
    return {
        "sessions": table.assign(session=visit),
        "participants": participant_table(sessions.study, table["participant"])[list(PARTICIPANTS)],
        "conditions": _conditions(sessions, trials),
        "recordings": sessions.gaze_table("recordings"),
        "quality": quality,
    }


def _conditions(sessions: StudyTables, trials: pd.DataFrame) -> pd.DataFrame:
    """Greys are those that were shown; their contrasts follow the rig's newest readings."""
    study, session = sessions.study, sessions
    assert session.rig
    shown = session.settings.conditions
    if any(condition.contrast for condition in shown):
        greys = describe_conditions(session.settings, session.rig, study.root)["ink_grey"]
        shown = tuple(
            Condition(name=c.name, smoothed=c.smoothed, ink_grey=int(grey)) if c.contrast else c
            for c, grey in zip(shown, greys, strict=True)
        )
    settings = session.settings.model_copy(update={"conditions": shown})
    table = describe_conditions(settings, study.rig, study.root)
    people = trials.groupby("condition")["participant"].nunique()
    return table.assign(n_participants=people.reindex(table["condition"], fill_value=0).to_numpy())


def left_out(
    sessions: StudyTables, tables: Mapping[str, pd.DataFrame], pupil: Mapping[str, int]
) -> pd.DataFrame:
    """Return participant, task, what, n and reason for all that does not count."""
    trials, answers = tables["trials"], tables["answers"]
    counted = partial(count, analysis=sessions.settings.analysis)
    unused = pd.concat([sessions.roll.left_out, sessions.failed])
    found = [
        unused.assign(what="sessions", n=1),
        counted(trials, "trials", trials["excluded"]),
        counted(trials, "trials' gaze", trials["gaze_excluded"].where(trials["excluded"].isna())),
        sessions.table("left_out", LEFT_OUT),
        pd.DataFrame({"reason": list(pupil), "n": list(pupil.values()), "what": "trials' pupil"}),
    ]
    if len(answers):
        answers = answers[answers["excluded"].isna()]
        doubtful = answers["status"] == "doubtful"
        untimed = {"late": answers["late"], "doubtful onset": answers["onset_doubtful"]}
        joins = (
            tables["answers_by_stimulus"]
            .dropna(subset="missing")
            .rename(columns={"missing": "task"})
        )
        found += [
            counted(answers, "answers", first_reason({"doubtful and not yet reviewed": doubtful})),
            counted(answers, "response times", first_reason(untimed).mask(doubtful)),
            counted(
                joins, "joins", "no " + joins["task"] + " trial of the same person and stimulus"
            ),
        ]
    table = pd.concat([part.reindex(columns=LEFT_OUT) for part in found], ignore_index=True)
    return table.astype({"n": int})


def warnings_about(sessions: StudyTables, tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Return what a reader must know before trusting the numbers."""
    facts, answers = tables["sessions"], tables["answers"]
    warnings = [
        *sessions.warnings,
        *(
            f"{who} {task} is unfinished."
            for who, task in facts.loc[~facts["finished"], _SESSION].to_numpy()
        ),
        *_unmatched_exclusions(sessions, tables["trials"]),
        *_mostly_missing(tables["trials"]),
    ]
    if names := sorted(set("; ".join(facts["relabelled"]).split("; ")) - {""}):
        warnings.append(
            f"The label or type of {len(names)} of the stimuli, such as {names[0]}, changed after "
            "they were shown. The results follow stimuli.csv as it is now."
        )
    if "problem" in answers:
        faulty = answers.dropna(subset="problem").drop_duplicates([*_SESSION, "trial"])
        for (who, problem), rows in faulty.groupby(
            ["participant", faulty["problem"].str.replace(r"\s*[:(\d].*", "", regex=True)]
        ):
            warnings.append(
                f"{who}: {how_many(len(rows), 'WAV')} {problem}, "
                f"first in trial {rows['trial'].min()}."
            )
    if "n_stale_reviews" in facts:
        for who, n in facts.loc[
            facts["n_stale_reviews"] > 0, ["participant", "n_stale_reviews"]
        ].to_numpy():
            warnings.append(
                f"{who}: {how_many(int(n), 'reviewed answer')} unused, as made on other WAVs."
            )
    return warnings


def _mostly_missing(trials: pd.DataFrame) -> list[str]:
    """A dead microphone would otherwise pass for a person who got everything wrong."""
    tests = trials[trials["excluded"].isna()]
    if tests.empty:
        return ["No test trial counts. Check the lists under [exclude] in study.toml."]
    shares = (
        tests[_SESSION]
        .assign(silent=tests["status_1"] == "empty", blind=tests["gaze_excluded"].notna())
        .groupby(_SESSION)
        .mean()
    )
    faults = {
        "silent": "have no first answer, which counts as wrong. If the equipment failed, rate the "
        "session poor with 'eyespy rate'",
        "blind": "have no usable gaze; left_out.csv says why",
    }
    return [
        f"{who} {task}: {share:.0%} of the test trials {fault}."
        for name, fault in faults.items()
        for (who, task), share in shares.loc[shares[name] > 0.5, name].to_dict().items()
    ]


def _unmatched_exclusions(sessions: StudyTables, trials: pd.DataFrame) -> list[str]:
    """A misspelt exclusion would otherwise leave its data in, unnoticed."""
    exclude = sessions.study.settings.exclude
    paths = trials["participant"] + "/" + trials["task"] + "/" + trials["trial"].astype("str")
    known = [
        (exclude.participants, {path.name for path in sessions.study.data.iterdir()}),
        (exclude.stimuli, set(trials["stimulus"])),
        (exclude.trials, set(paths)),
    ]
    return [
        f"[exclude] names {name}, which is not in the data. {spelling_hint(name, sorted(names))}"
        for listed, names in known
        for name in listed
        if folded(name) not in map(folded, names)
    ]
