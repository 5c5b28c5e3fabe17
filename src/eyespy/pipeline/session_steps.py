"""The three cached steps of one session: reading it with its gaze, its speech, and their join."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from eyespy.common.errors import EyespyError
from eyespy.common.files import folded
from eyespy.common.table_files import write_table
from eyespy.pipeline.cache import Step, Tables, code_digest, stamps
from eyespy.pipeline.session_tables import LONG_TABLES, gaze_tables, joined_tables
from eyespy.pipeline.stored_shape import shape_tables, stored_shape
from eyespy.sessions.labels import Labels
from eyespy.sessions.readers import Header, read_header, read_session, session_inputs
from eyespy.sessions.shape import Session
from eyespy.study.folder import Study
from eyespy.study.judgements import decisions_file

_GAZE_SETTINGS = {"eye", "max_gaze_loss", "max_drift_deg", "sigma_deg", "cutoff"}
_UNREAD = (".txt", ".csv")
"""A session's notes and its table of trials are for people."""
_RECORDINGS = (".edf", ".asc")


@dataclass(frozen=True)
class SessionSteps:
    """Where a session's results are cached, given its files and the settings as they are now."""

    study: Study
    folder: Path
    header: Header
    gaze: Step
    speech: Step
    joined: Step
    labels: Labels
    model_problem: str = ""
    failure: str = ""

    @classmethod
    def plan(
        cls,
        study: Study,
        folder: Path,
        header: Header | None = None,
        labels: Labels | None = None,
        model_problem: str = "",
    ) -> Self:
        """``labels`` are those of stimuli.csv, which the caller reads once for all sessions."""
        header, labels, settings = header or read_header(folder), labels or {}, study.settings
        home = study.cache / header.key.path
        files, choices = session_inputs(study, folder)
        found = stamps(
            path for path in files if path.parent != folder or path.suffix not in _UNREAD
        )
        limits = settings.analysis.model_dump(include=_GAZE_SETTINGS)
        gaze = Step.of(home, "gaze", code_digest(), found, choices, limits)
        if not choices:  # the journal alone places the sound, so a fetched EDF changes no word
            found = [stamp for stamp in found if not stamp[0].lower().endswith(_RECORDINGS)]
        heard = found, choices, settings.answers, bool(model_problem)
        speech = Step.of(home, "speech", code_digest(), heard)
        own = folded(f"{header.key.path}/")
        own_trials = [name for name in settings.exclude.trials if folded(name).startswith(own)]
        joined = Step.of(
            home,
            "joined",
            (speech.folder.name, gaze.folder.name),
            stamps([decisions_file(study, header.key.participant)]),
            (settings.exclude.stimuli, own_trials, labels),
        )
        return cls(study, folder, header, gaze, speech, joined, labels, model_problem)

    @property
    def done(self) -> bool:
        return self.joined.done and self.gaze.done and self.speech.done

    @property
    def slow(self) -> bool:
        """Whether what is left is worth starting a process for."""
        return self.header.has_gaze and not (self.gaze.done and self.speech.done)

    def shape(self) -> Session:
        """Return the analysed session without its recordings, which ``read_session`` gives."""
        return stored_shape(self.gaze)


def update(steps: SessionSteps) -> SessionSteps:
    """Do the steps that are not cached. A fault is returned, so that other sessions go on."""
    study = steps.study
    try:
        if steps.gaze.done:
            session = steps.shape()
        else:
            session = read_session(study, steps.folder)
            steps.gaze.save(
                {**shape_tables(session), **gaze_tables(session, study.settings.analysis)}
            )
            session = replace(session, recordings=())
        if not steps.speech.done:
            steps = _hear(steps, session)
        heard = steps.speech.table("heard")
        joined = joined_tables(study, steps.header, session, steps.gaze, heard, steps.labels)
        steps.joined.save(joined, lambda draft: _write_long_tables(draft, joined))
    except (EyespyError, OSError) as fault:
        return replace(steps, failure=str(fault))
    except Exception as fault:
        return replace(steps, failure=f"a fault in eyespy itself; please report it: {fault!r}")
    return steps


def _hear(steps: SessionSteps, session: Session) -> SessionSteps:
    if session.prompts.empty:
        steps.speech.save({})
        return steps
    from eyespy.pipeline.hearing import hear_session
    from eyespy.speech.answers import MODEL_PROBLEM

    study = steps.study
    answers = study.settings.answers.located(study.root)
    heard = hear_session(study.root, session.audio, session.prompts, answers)
    # Without a model the result goes under another key, so that the next run tries again.
    if problem := heard.attrs[MODEL_PROBLEM]:
        steps = SessionSteps.plan(study, steps.folder, steps.header, steps.labels, problem)
    steps.speech.save({"heard": heard})
    return steps


def _write_long_tables(folder: Path, tables: Tables) -> None:
    for name in LONG_TABLES:
        if name in tables:
            write_table(folder / f"{name}.csv", tables[name])
