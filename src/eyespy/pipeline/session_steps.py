"""The three cached steps of one session: its speech, its gaze, and their join."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from eyespy.common.errors import EyespyError, InputError
from eyespy.common.files import folded
from eyespy.common.table_files import write_table
from eyespy.gaze.maps import Kernel
from eyespy.gaze.pupil_traces import pupil_traces
from eyespy.gaze.span import trial_measures, trial_sweep
from eyespy.pipeline.cache import Step, Tables, code_digest, stamps
from eyespy.sessions import answer_rows
from eyespy.sessions.exclusions import why_excluded
from eyespy.sessions.facts import counted, describe_recording, describe_session
from eyespy.sessions.gaze_rows import cut_gaze
from eyespy.sessions.join import join_fixations, join_trials
from eyespy.sessions.journal_rows import journal_rows
from eyespy.sessions.labels import Labels, corrections
from eyespy.sessions.parts import read_parts
from eyespy.study import geometry
from eyespy.study.folder import Study
from eyespy.study.judgements import decisions_file, read_decisions
from eyespy.study.session import JOURNAL, SessionRecord

FIXATIONS_CSV = "fixations.csv"


@dataclass(frozen=True)
class SessionSteps:
    """Where a session's results are cached, given its files and the settings as they are now."""

    study: Study
    folder: Path
    speech: Step
    gaze: Step
    joined: Step
    labels: Labels
    model_problem: str = ""
    failure: str = ""

    @classmethod
    def plan(
        cls, study: Study, folder: Path, labels: Labels | None = None, model_problem: str = ""
    ) -> Self:
        """``labels`` are those of stimuli.csv, which the caller reads once for all sessions."""
        participant, settings, labels = folder.parent.name, study.settings, labels or {}
        home = study.cache / participant / folder.name
        wavs = stamps(sorted(folder.glob("*.wav")))
        record = (
            stamps([folder / "study.toml", folder / "rig.toml"]),
            (folder / JOURNAL).stat().st_size,
        )
        speech = Step.of(
            home,
            "speech",
            code_digest("speech"),
            wavs,
            record,
            settings.answers,
            bool(model_problem),
        )
        files = stamps(
            sorted(
                path
                for path in folder.iterdir()
                if path.suffix.lower() in (".edf", ".asc", ".jsonl")
            )
        )
        code = code_digest("study", "recordings", "tables", "gaze", "pipeline/session_steps.py")
        limits = settings.analysis.model_dump(
            include={"eye", "max_gaze_loss", "max_drift_deg", "sigma_deg", "cutoff"}
        )
        gaze = Step.of(home, "gaze", code, files, record, limits)
        exclude = settings.exclude
        own_trials = [
            name for name in exclude.trials if folded(name).startswith(f"{folded(participant)}/")
        ]
        verdicts = stamps([decisions_file(study, participant)] if folder.name == "verbal" else [])
        names = speech.folder.name, gaze.folder.name
        joined = Step.of(home, "joined", names, verdicts, exclude.stimuli, own_trials, labels)
        return cls(study, folder, speech, gaze, joined, labels, model_problem)

    @property
    def done(self) -> bool:
        return (
            self.joined.done
            and self.gaze.done
            and (self.folder.name != "verbal" or self.speech.done)
        )

    @property
    def slow(self) -> bool:
        """Whether what is left is worth starting a process for."""
        task = self.folder.name
        return (task != "manual" and not self.gaze.done) or (
            task == "verbal" and not self.speech.done
        )


def update(steps: SessionSteps) -> SessionSteps:
    """Do the steps that are not cached. A fault is returned, so that other sessions go on."""
    try:
        session = SessionRecord.open(steps.folder)
        if not session.trials:
            raise InputError("no trial was finished")
        if not steps.gaze.done:
            steps.gaze.save(_gaze(steps.study, session))
        if session.start.task == "verbal" and not steps.speech.done:
            steps = _hear(steps, session)
        joined = _join(steps, session)
        steps.joined.save(joined, lambda draft: _write_fixations(draft, joined))
    except (EyespyError, OSError) as fault:
        return replace(steps, failure=str(fault))
    except Exception as fault:
        return replace(steps, failure=f"a fault in eyespy itself; please report it: {fault!r}")
    return steps


def _hear(steps: SessionSteps, session: SessionRecord) -> SessionSteps:
    from eyespy.speech.answers import MODEL_PROBLEM, find_answers

    study, verbal = steps.study, session.settings.verbal
    wavs = {trial.trial: session.folder / trial.wav for trial in session.trials if trial.wav}
    heard = find_answers(list(wavs.values()), verbal, study.settings.answers.located(study.root))
    # Without a model the result goes under another key, so that the next run tries again.
    if problem := heard.attrs[MODEL_PROBLEM]:
        steps = SessionSteps.plan(study, steps.folder, steps.labels, problem)
    numbers = [trial for trial in wavs for _ in verbal.windows_ms]
    steps.speech.save({"heard": heard.assign(trial=numbers)})
    return steps


def kernel_of(study: Study, session: SessionRecord) -> Kernel:
    """Return the heat maps' kernel on the screen that the session ran on."""
    screen, analysis = session.rig.screen, study.settings.analysis
    sigma_px = geometry.size_px(screen, analysis.sigma_deg)
    return Kernel((screen.width_px, screen.height_px), sigma_px, analysis.cutoff)


def _gaze(study: Study, session: SessionRecord) -> Tables:
    if session.start.task == "manual":
        return {}
    who = {"participant": session.start.participant, "task": session.start.task}
    found: dict[str, list[pd.DataFrame]] = {}
    for part in read_parts(session):
        tables = {"notes": pd.DataFrame({"reason": part.notes}, dtype="str")}
        if (gaze := cut_gaze(session, part, study.settings.analysis)) and part.recording:
            recording, trials = part.recording, gaze.trials.assign(**who)
            tables |= {"trials": gaze.trials, "quality": gaze.quality, "fixations": gaze.fixations}
            tables["recordings"] = describe_recording(part, recording)
            if session.start.task == "verbal":
                tables["pupil"] = pupil_traces(
                    recording.samples,
                    trials[trials["gaze_excluded"].isna()],
                    recording.blinks,
                    session.settings.verbal.baseline_ms,
                )
        for name, table in tables.items():
            found.setdefault(name, []).append(table)
    whole = {name: pd.concat(tables, ignore_index=True) for name, tables in found.items()}
    for name in {"notes", "quality", "recordings"} & whole.keys():
        whole[name] = pd.DataFrame(who, whole[name].index).join(whole[name])
    if "fixations" in whole:
        fixations, kernel = whole["fixations"].assign(**who), kernel_of(study, session)
        fixations = fixations[why_excluded(fixations).isna()]
        whole |= {
            "measures": trial_measures(fixations, kernel),
            "sweep": trial_sweep(fixations, kernel),
        }
    return whole


def _join(steps: SessionSteps, session: SessionRecord) -> Tables:
    study, start = steps.study, session.start
    corrected = corrections(study, session, steps.labels)
    rows = journal_rows(session, study.settings.exclude, corrected)
    tables = {"session": describe_session(session).assign(relabelled="; ".join(sorted(corrected)))}
    closes_ms = []
    if start.task == "verbal":
        decisions = read_decisions(study, start.key)
        valid = answer_rows.valid_decisions(session, decisions)
        heard = steps.speech.table("heard")
        tables["answers"] = answer_rows.spoken_answers(session, rows, heard, valid)
        # An audit of a word that another recogniser gave says nothing of this one's errors.
        accepted = heard[heard["status"] == "accepted"].set_index(["trial", "prompt"])["answer"]
        audits = [
            decision
            for key, decision in valid.items()
            if decision.audit and accepted.get(key) == decision.machine_answer
        ]
        tables["session"] = tables["session"].assign(
            n_audited=len(audits),
            n_audited_wrong=sum(audit.answer != audit.machine_answer for audit in audits),
            n_stale_reviews=len(decisions) - len(valid),
        )
        closes_ms = [close_ms for _, close_ms in session.settings.verbal.windows_ms]
    elif start.task == "manual":
        tables["answers"] = answer_rows.keyed_answers(session, rows)
    gaze = None if start.task == "manual" else steps.gaze.table("trials")
    tables["trials"] = join_trials(rows, tables.get("answers"), gaze)
    if gaze is not None and len(gaze):
        fixations = join_fixations(tables["trials"], steps.gaze.table("fixations"), closes_ms)
        tables["fixations"] = fixations
        tables["used"] = used = fixations[fixations["excluded"].isna()]
        tables["left_out"] = counted(fixations, "fixations", fixations["excluded"])
        if closes_ms:
            tables["early"] = trial_measures(
                used[used["phase"] == "bV1"], kernel_of(study, session)
            )
    return tables


def _write_fixations(folder: Path, tables: Tables) -> None:
    """Each session writes its own rows, so that the study's file is a cheap concatenation."""
    if "fixations" in tables:
        write_table(folder / FIXATIONS_CSV, tables["fixations"])
