"""The tables of one session: those of its gaze alone, and those that join everything."""

from dataclasses import replace

import pandas as pd

from eyespy.gaze.maps import Kernel
from eyespy.gaze.pupil_traces import pupil_traces
from eyespy.gaze.selection import passing
from eyespy.gaze.span import trial_measures, trial_sweep
from eyespy.pipeline.area_tables import area_tables, area_totals, with_cleaning, with_spans
from eyespy.pipeline.cache import Step, Tables
from eyespy.pipeline.word_hearing import standing_words
from eyespy.sessions.answer_rows import (
    Decisions,
    answer_rows,
    audio_files,
    exclusion_reasons,
    valid_decisions,
)
from eyespy.sessions.edited import as_moved
from eyespy.sessions.exclusions import LEFT_OUT, counted, why_excluded
from eyespy.sessions.gaze_rows import cut_gaze
from eyespy.sessions.join import (
    in_trials,
    join_events,
    join_eye_events,
    join_fixations,
    join_trials,
)
from eyespy.sessions.labels import Labels, corrections
from eyespy.sessions.readers import Header
from eyespy.sessions.reasons import Reason
from eyespy.sessions.shape import Session
from eyespy.sessions.trial_rows import trial_rows, with_variables
from eyespy.sessions.word_rows import word_rows
from eyespy.speech.recognition.wording import WordList
from eyespy.speech.words.comparing import plain
from eyespy.study.folder import Study
from eyespy.study.geometry import Geometry
from eyespy.study.judgements import read_decisions
from eyespy.study.settings.analysis import Analysis
from eyespy.study.settings.speech import Answers

GAZE_TABLES = ("quality", "recordings", "notes", "measures", "sweep", "pupil")
LONG_TABLES = (
    *("fixations", "saccades", "blinks", "events"),
    *("periods", "areas", "transitions", "looks", "pupil_course"),
)
"""Each session writes its own rows of these, so that the study's file is a cheap concatenation."""
JOINED_TABLES = (
    *LONG_TABLES,
    *("session", "trials", "answers", "area_totals", "transition_totals", "look_totals"),
    *("used", "early", "left_out", "screens", "area_shapes", "audio", "prompts", "variables"),
    "words",
)


def kernel_of(geometry: Geometry, analysis: Analysis) -> Kernel:
    """Return the heat maps' kernel on a session's screen."""
    kernel = Kernel(geometry.screen_px, cutoff=analysis.cutoff)
    return replace(kernel, sigma_px=geometry.size_px(analysis.sigma_deg) or kernel.sigma_px)


def _owned(table: pd.DataFrame, session: Session) -> pd.DataFrame:
    """Put the participant and the task before a table's columns, and the session after them."""
    participant, task, visit = session.key
    head = pd.DataFrame({"participant": participant, "task": task}, table.index, dtype="str")
    return head.join(table).assign(session=pd.Series(visit, table.index, "str"))


def gaze_tables(session: Session, analysis: Analysis) -> Tables:
    """Return all that needs the recordings themselves."""
    found: dict[str, list[pd.DataFrame]] = {}
    who = session.key._asdict()
    for recording in session.recordings:
        tables = cut_gaze(session, recording, analysis)
        if tables:
            tables = with_cleaning(session, recording, tables, analysis)
        if tables and len(session.prompts):
            trials = tables["gaze_trials"].assign(**who)
            tables["pupil"] = pupil_traces(
                recording.samples,
                trials[trials["gaze_excluded"].isna()],
                recording.blinks,
                session.trials["baseline_ms"].fillna(0).median(),
            )
        for name, table in tables.items():
            found.setdefault(name, []).append(table)
    whole = {name: pd.concat(tables, ignore_index=True) for name, tables in found.items()}
    whole["notes"] = pd.DataFrame({"reason": list(session.notes)}, dtype="str")
    for name in {"notes", "quality", "recordings"} & whole.keys():
        whole[name] = _owned(whole[name], session)
    if "fixations" in whole:
        whole["quality"] = with_variables(whole["quality"], session)
        fixations, kernel = whole["fixations"].assign(**who), kernel_of(session.geometry, analysis)
        fixations = as_moved(fixations[why_excluded(fixations).isna()])
        whole["measures"] = trial_measures(fixations, kernel)
        whole["sweep"] = trial_sweep(fixations, kernel)
    return whole


def joined_tables(
    study: Study,
    header: Header,
    session: Session,
    gaze: Step,
    speech: Step,
    labels: Labels,
    listed: Answers,
) -> Tables:
    """Return all that depends on answers, people's decisions, labels or exclusions."""
    analysis, heard = study.settings.analysis, speech.table("heard")
    corrected = corrections(study, session.trials, labels)
    rows = trial_rows(session, study.settings.exclude, corrected)
    decisions = read_decisions(study, session.key)
    valid = valid_decisions(audio_files(study.root, session), decisions)
    open_list = None if study.settings.answers.words else WordList(listed)
    answers = answer_rows(session, rows, heard, valid, open_list)
    trials = join_trials(session, rows, answers, gaze.table("gaze_trials"))
    trials = trials.assign(session=session.key.session)
    for test in study.settings.exclude.where:
        named = passing(with_variables(trials, session), test) & trials["excluded"].isna()
        trials.loc[named, "excluded"] = f"{Reason.LISTED.value}: {test}"
    answers["excluded"] = exclusion_reasons(answers, trials, valid)
    of_trials = {
        "trials": trials,
        "answers": answers,
        "events": join_events(session, trials, answers),
    }
    facts = {"kind": header.kind, "started": header.started, **session.facts}
    if session.prompts["every_word"].any():
        words, facts["n_stale_word_reviews"] = standing_words(study, session, speech.table("words"))
        spoken = word_rows(session, words, study.settings.answers)
        spoken = in_trials(with_spans(session, spoken, trials, gaze), trials)
        of_trials["words"] = spoken.assign(excluded=exclusion_reasons(spoken, trials, valid))
    facts["relabelled"] = "; ".join(sorted(corrected))
    if len(heard):
        facts |= _audit(heard, valid) | {"n_stale_reviews": len(decisions) - len(valid)}
    left_out, totals = [_dropped(session)], {}
    if trials["recording"].notna().any():
        of_trials["fixations"] = join_fixations(session, trials, gaze.table("fixations"))
        for name in ("saccades", "blinks"):
            of_trials[name] = join_eye_events(trials, gaze.table(name), name)
        cleaned, events = gaze.table("cleaned"), of_trials["events"]
        on_areas, unmeasured = area_tables(
            session,
            with_variables(trials, session),
            events,
            cleaned,
            gaze.table("samples"),
            analysis,
        )
        of_trials |= on_areas
        left_out += unmeasured
        totals = area_totals(session, on_areas, bool(cleaned["line"].notna().any()), analysis)
    tables = {name: with_variables(table, session) for name, table in of_trials.items()}
    if (fixations := tables.get("fixations")) is not None:
        tables["used"] = used = as_moved(fixations[fixations["excluded"].isna()])
        left_out.append(counted(fixations, "fixations", fixations["excluded"], analysis))
        if len(session.prompts):
            early, kernel = used[used["phase"] == "bV1"], kernel_of(session.geometry, analysis)
            tables["early"] = trial_measures(early, kernel)
    return (
        tables
        | totals
        | {
            "session": _owned(pd.DataFrame([facts]), session),
            "left_out": pd.concat(left_out, ignore_index=True),
            "variables": session.variables[:0].drop(columns="trial"),
            "screens": in_trials(session.screens, trials),
            "area_shapes": in_trials(session.all_areas, trials),
            "audio": in_trials(session.audio, trials),
            "prompts": in_trials(session.prompts, trials),
        }
    )


def _audit(heard: pd.DataFrame, decisions: Decisions) -> dict[str, int]:
    # An audit of a word that another recogniser gave says nothing of this one's errors.
    accepted = heard[heard["status"] == "accepted"].set_index(["trial", "prompt"])
    audits = [
        decision
        for key, decision in decisions.items()
        if decision.audit and key in accepted.index
        if decision.machine_answer in (accepted["answer"][key], accepted["said"][key])
    ]
    wrong = sum(plain(a.answer or "") != plain(a.machine_answer or "") for a in audits)
    return {"n_audited": len(audits), "n_audited_wrong": wrong}


def _dropped(session: Session) -> pd.DataFrame:
    rows = [("trials", n, why.value, why.code) for why, n in session.dropped_trials.items() if n]
    table = pd.DataFrame(rows, columns=["what", "n", "reason", "code"], dtype="str")
    return _owned(table.astype({"n": int}), session)[LEFT_OUT]
