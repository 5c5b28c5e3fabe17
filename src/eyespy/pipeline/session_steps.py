"""The three cached steps of one session: reading it with its gaze, its speech, and their join."""

from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from eyespy.common.digests import Digests
from eyespy.common.errors import EyespyError
from eyespy.common.files import folded
from eyespy.common.table_files import write_table
from eyespy.pipeline.cache import Step, Tables, code_digest, key_of
from eyespy.pipeline.session_tables import LONG_TABLES, gaze_tables, joined_tables
from eyespy.pipeline.stored_shape import shape_tables, stored_shape
from eyespy.pipeline.word_hearing import hear_session_words
from eyespy.sessions.edited import with_exclusions, with_gaze_edits
from eyespy.sessions.exclusions import counted
from eyespy.sessions.labels import Labels, read_labels, with_renamed_answers
from eyespy.sessions.pictures import changed_pictures, with_shown_pictures
from eyespy.sessions.readers import Header, read_session, session_inputs
from eyespy.sessions.reasons import Reason
from eyespy.sessions.shape import Session
from eyespy.sessions.sounds import copied_sounds, without_foreign_sounds
from eyespy.speech.recognition.model_files import model_identity
from eyespy.study.folder import Study
from eyespy.study.judgements import DECISIONS, WORD_DECISIONS, judgement_files
from eyespy.study.settings.speech import Answers
from eyespy.study.trial_edits import TrialEdit, read_stimulus_edits, read_trial_edits

_GAZE_SETTINGS = {
    *("eye", "max_gaze_loss", "max_drift_deg", "max_validation_deg"),
    *("sigma_deg", "cutoff", "cleaning"),
}
_UNREAD = (".txt", ".csv")
"""A session's notes and its table of trials are for people."""
_RECORDINGS = (".edf", ".asc")
_READERS = 4  # threads that take digests, and mostly wait for the disk


def digests_of(study: Study) -> Digests:
    return Digests(study.cache / ".digests.json")


def model_of(study: Study, digests: Digests) -> str:
    answers = study.settings.answers.located(study.root)
    names = filter(None, (answers.model, answers.larger_model))
    return " and ".join(model_identity(name, digests.of) for name in names)


def _step(homes: tuple[Path, ...], name: str, *inputs: object) -> Step:
    """Return the step in the first home that has it done, or else in the last."""
    *kept, new = (Step.of(home, name, *inputs) for home in homes)
    return next((step for step in kept if step.done), new)


@dataclass(frozen=True)
class SessionSteps:
    """Where a session's results are cached, given its files and the settings as they are now."""

    study: Study
    folder: Path
    header: Header
    labels: Labels
    homes: tuple[Path, ...]
    """The session's cache, followed by a spare one if it is read-only."""
    digests: dict[str, str]
    """Of the session's files, by name."""
    copies: list[str]
    """The WAVs that may be copies of other trials'."""
    pictures: dict[str, str | None]
    """Those that have changed, each with any that stands in."""
    gaze: Step
    speech_key: str
    join_key: str
    model: str
    """The recogniser's revision or digest."""
    edits: tuple[TrialEdit, ...] = ()
    n_stale_edits: int = 0
    expects: tuple[str, ...] = ()
    """Every right answer of the task, where the study has no word list of its own."""
    model_problem: str = ""
    failure: str = ""

    @property
    def answers(self) -> Answers:
        """The answer settings in force."""
        answers = self.study.settings.answers.located(self.study.root)
        return answers if answers.words else answers.expecting(self.expects)

    @cached_property
    def speech(self) -> Step:
        heard = self.speech_key, self.expects
        return _step(self.homes, "speech", heard, self.model, bool(self.model_problem))

    @cached_property
    def joined(self) -> Step:
        steps = self.speech.folder.name, self.gaze.folder.name
        return _step(self.homes, "joined", steps, self.join_key)

    @property
    def done(self) -> bool:
        return self.joined.done and self.gaze.done and self.speech.done

    @property
    def slow(self) -> bool:
        """Whether what is left is worth starting a process for."""
        return self.header.has_gaze and not (self.gaze.done and self.speech.done)

    def trials_edited(self) -> list[tuple[TrialEdit, int]]:
        """Return each edit with each of the session's trials that it is about."""
        reached = defaultdict(list)
        if self.edits and (table := self.gaze.arrow("shape_area_edits")):
            for row in table.to_pylist():
                reached[row["made"]].append(row["trial"])
        return [(edit, n) for edit in self.edits for n in edit.trials or reached[edit.made]]

    def shape(self) -> Session:
        """Return the analysed session without its recordings, which ``read_session`` gives."""
        return stored_shape(self.gaze)


def plan_steps(
    study: Study, headers: Mapping[Path, Header], spare_cache: Path | None = None
) -> list[SessionSteps]:
    """Name each session's steps by the contents of all that goes into them."""
    digests, labels, settings = digests_of(study), read_labels(study), study.settings
    inputs = {folder: session_inputs(study, folder) for folder in headers}
    read_files = (
        [path for path in files if path.suffix not in _UNREAD or path.parent != folder]
        for folder, (files, _) in inputs.items()
    )
    with ThreadPoolExecutor(_READERS) as readers:
        contents = dict(zip(inputs, readers.map(digests.of_each, read_files), strict=True))
    own_wavs = {
        folder: [file for file in found if file[0].endswith(".wav")]
        for folder, found in contents.items()
        if not inputs[folder][1]
    }
    copied = copied_sounds(own_wavs, {folder: header.seed for folder, header in headers.items()})
    model, limits = model_of(study, digests), settings.analysis.model_dump(include=_GAZE_SETTINGS)
    limits["with_pupil"] = bool(settings.analysis.time_courses)
    recipe = settings.exclude.where, settings.analysis.periods, settings.analysis.time_courses
    larger = settings.answers.located(study.root).larger_model
    recognition = settings.answers, larger and model_identity(larger, digests.of)
    tasks = {header.key.task for header in headers.values()}
    of_stimuli = {task: read_stimulus_edits(study, task) for task in tasks}
    planned = []
    for folder, header in headers.items():
        found, choices = contents[folder], inputs[folder][1]
        homes = tuple(cache / header.key.path for cache in (study.cache, spare_cache) if cache)
        copies = sorted(copied.get(folder, ()))
        pictures = changed_pictures(study, folder, header, digests)
        read = code_digest(), folder.relative_to(study.root).as_posix(), choices, copies
        # Our journal alone places the sound, so a fetched EDF changes no word.
        heard = [file for file in found if choices or not file[0].lower().endswith(_RECORDINGS)]
        own = folded(f"{header.key.path}/")
        own_trials = [name for name in settings.exclude.trials if folded(name).startswith(own)]
        decisions = digests.of_each(
            path
            for name in (DECISIONS, WORD_DECISIONS)
            for path in judgement_files(study, header.key.participant, name)
        )
        of_trials, n_stale_edits = read_trial_edits(study, header.key)
        edits = tuple(sorted(of_trials + of_stimuli[header.key.task], key=lambda e: e.made))
        of_gaze = [edit for edit in edits if edit.change.kind != "exclude"]
        planned.append(
            SessionSteps(
                *(study, folder, header, labels, homes),
                digests=dict(found),
                copies=copies,
                pictures=pictures,
                gaze=_step(homes, "gaze", read, found, limits, pictures, *of_gaze),
                speech_key=key_of(read, heard, recognition),
                join_key=key_of(
                    decisions, settings.exclude.stimuli, own_trials, labels, recipe, *edits
                ),
                model=model,
                edits=edits,
                n_stale_edits=n_stale_edits,
            )
        )
    digests.save()
    return planned


def read_ahead(steps: SessionSteps) -> None:
    """Do the first step alone. `update` meets any fault again, and reports it."""
    with suppress(Exception):
        _read(steps)


def update(steps: SessionSteps) -> SessionSteps:
    """Do the steps that are not cached. A fault is returned, so that other sessions go on."""
    study = steps.study
    try:
        session = steps.shape() if steps.gaze.done else _read(steps)
        if not steps.speech.done:
            steps = _hear(steps, session)
        session = with_renamed_answers(study, steps.folder, session, steps.labels)
        session = with_exclusions(session, steps.edits)
        joined = dict(
            joined_tables(
                study, steps.header, session, steps.gaze, steps.speech, steps.labels, steps.answers
            )
        )
        if len(unheard := steps.gaze.table("unheard")):
            joined["left_out"] = pd.concat([joined["left_out"], unheard], ignore_index=True)
        if not steps.joined.done:
            steps.joined.save(joined, lambda draft: _write_long_tables(draft, joined))
    except (EyespyError, OSError) as fault:
        return replace(steps, failure=str(fault))
    except Exception as fault:
        return replace(steps, failure=f"a fault in eyespy itself; please report it: {fault!r}")
    return steps


def _read(steps: SessionSteps) -> Session:
    study, analysis = steps.study, steps.study.settings.analysis
    whole = with_shown_pictures(read_session(study, steps.folder), steps.pictures)
    whole = with_gaze_edits(whole, steps.edits)
    session = without_foreign_sounds(study.root, steps.folder, whole, steps.digests, steps.copies)
    unheard = whole.audio[~whole.audio["trial"].isin(session.audio["trial"])]
    unheard = unheard.assign(**session.key._asdict(), why=Reason.OTHER_SOUND.value)
    steps.gaze.save(
        {
            **shape_tables(session),
            **gaze_tables(session, analysis),
            "unheard": counted(unheard, "trials' speech", unheard["why"], analysis),
        }
    )
    return replace(session, recordings=())


def _hear(steps: SessionSteps, session: Session) -> SessionSteps:
    if session.prompts.empty:
        steps.speech.save({})
        return steps
    from eyespy.pipeline.hearing import hear_session
    from eyespy.speech.answers import MODEL_PROBLEM

    study = steps.study
    own = study.settings.answers.located(study.root)
    heard = hear_session(study.root, session.audio, session.prompts, steps.answers, bool(own.words))
    words = hear_session_words(study.root, session, own)
    # The result goes under the model that this machine had. Without one, the next run tries again.
    model = model_of(study, digests_of(study))
    problem = heard.attrs[MODEL_PROBLEM] or words.attrs[MODEL_PROBLEM]
    steps = replace(steps, model=model, model_problem=problem)
    if not steps.speech.done:
        steps.speech.save({"heard": heard, "words": words})
    return steps


def _write_long_tables(folder: Path, tables: Tables) -> None:
    for name in LONG_TABLES:
        if name in tables:
            write_table(folder / f"{name}.csv", tables[name])
