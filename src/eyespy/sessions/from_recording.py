"""Another program's recording, read into the one shape."""

from pathlib import Path

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.pictures import pictures_in
from eyespy.recordings.angles import usual_px_per_deg
from eyespy.recordings.model import Recording
from eyespy.recordings.read import read_recording
from eyespy.recordings.sampling import recorded_spans
from eyespy.recordings.trials import split_trials
from eyespy.sessions.adopted import areas, own, screens, timing, voice
from eyespy.sessions.adopted.files import FileKind, Files, Locate, NamedFile
from eyespy.sessions.adopted.stimuli import main_pictures, stimulus_names, stimulus_screens
from eyespy.sessions.adopted.variables import result_columns
from eyespy.sessions.reasons import Reason
from eyespy.sessions.shape import Session
from eyespy.study.adoption import Adoption
from eyespy.study.folder import Study
from eyespy.study.geometry import Geometry
from eyespy.study.settings.adopt import Adopt
from eyespy.study.settings.tasks import TaskTable
from eyespy.study.timeline import PRACTICE


def named_files(recording: Recording, choices: Adopt, locate: Locate) -> list[NamedFile]:
    """Return the files that a recording's trials name, also those inside its draw lists."""
    files = Files(locate)
    trials = split_trials(recording, choices.trial_start, choices.trial_end)
    for shown in screens.shown_in(trials, files):
        for picture in shown.pictures:
            files.find(picture, "picture")
    areas.sent_areas(trials, files)
    for share in voice.takes_in(trials, trials.variables(), choices, recording.name, files):
        for take in share:
            if take.file:
                files.find(take.file, "audio file")
    return list(files.named.values())


def read_adopted(study: Study, folder: Path) -> Session:
    """Read an adopted session by the choices in study.toml. Missing files go to its notes."""
    adoption, choices = Adoption.read(folder), study.settings.adopt or Adopt()
    task = study.settings.task.get(adoption.task, TaskTable())
    recording = read_recording(folder / adoption.recording)
    choices = own.own_choices(recording, choices)
    source, pictures = recording.name, _given_pictures(study, choices)
    trials = split_trials(recording, choices.trial_start, choices.trial_end)
    if trials.table.empty or not len(recorded_spans(recording)[0]):
        raise InputError(
            f"{source}: no trial in it was recorded. Check that it is the right file, and name "
            "the messages that bound a trial with --trial-start and --trial-end."
        )

    def locate(spelling: str, kind: FileKind) -> Path | None:
        copy = study.root / study.placed(adoption.files.get(spelling, ""), adoption.key, folder)
        if copy.is_file():
            return copy
        return screens.named_by(spelling, pictures) if kind == "picture" else None

    files = Files(locate)
    variables = trials.variables()
    if recording.fixations.empty:
        files.note(f"{source}: it has no fixations. Convert its EDF again, with events.")
    for doubt in trials.notes:
        files.note(doubt)
    shown = screens.shown_in(trials, files)
    table = timing.timed_trials(recording, trials, [s.first_ms for s in shown], choices, files)
    main = [name and adoption.names.get(name, name) for name in main_pictures(table, shown)]
    stimuli = stimulus_names(
        choices.stimulus or task.item, variables, main, pictures, source, files
    )
    images, drawn = stimulus_screens(table, stimuli, shown, pictures, adoption.screen_px, files)
    if pictures and all(images):
        files.do_without("draw list")
    if choices.areas:
        outlines = areas.listed_areas(
            study.root / choices.areas, stimuli, variables, adoption.key, files
        )
    else:
        outlines = areas.sent_areas(trials, files)
    onset_ms = table["onset_tracker_ms"]
    spans_ms = list(zip(onset_ms, onset_ms + table["end_ms"], strict=True))
    started = voice.takes_in(trials, variables, choices, source, files)
    audio = voice.audio_table(started, spans_ms, files)
    prompts = voice.prompts_table(task.listen, choices, variables, table["end_ms"], source)
    if not (task.listen or choices.expect or choices.read_aloud):
        told = own.own_prompts(variables, source)
        prompts = told if len(told) else prompts
    expects = prompts.groupby("trial")["expect"].first().reindex(table["trial"])
    expects = expects.reset_index(drop=True)
    ours, variables = result_columns(variables, expects, source)
    table = table.assign(stimulus=stimuli, image=_in_study(pd.Series(images), study), **ours)
    kept = table.loc[onset_ms.notna(), "trial"]
    parts = {
        "events": timing.events(recording, trials, [each.events for each in shown]),
        "screens": drawn.assign(image=_in_study(drawn["image"], study)),
        "areas": areas.areas_table(outlines),
        "audio": audio.assign(file=_in_study(audio["file"], study)),
    }
    parts = {name: _from_onset(part, onset_ms) for name, part in parts.items()}
    parts |= {
        "trials": table.drop(columns="last_gaze_ms"),
        "variables": variables.assign(trial=table["trial"]),
        "prompts": prompts[prompts["trial"].isin(audio["trial"])],
    }
    parts = {name: p[p["trial"].isin(kept)].reset_index(drop=True) for name, p in parts.items()}
    dropped = {
        Reason.STARTED_ANEW: trials.n_started_anew,
        Reason.NEVER_RECORDED: trials.n_never_recorded,
        Reason.NO_ONSET_MESSAGE: len(table) - len(kept),
    }
    return Session(
        adoption.key,
        _geometry(study, recording, adoption.screen_px),
        trials=parts["trials"],
        variables=parts["variables"],
        events=parts["events"],
        screens=parts["screens"],
        areas=parts["areas"],
        audio=parts["audio"],
        prompts=parts["prompts"],
        has_gaze=True,
        recordings=(recording,),
        facts={"n_test_trials": int((parts["trials"]["block"] != PRACTICE).sum())},
        notes=(*(f"{source}: {fault}" for fault in recording.damage), *files.notes),
        dropped_trials={reason: count for reason, count in dropped.items() if count},
    )


def _given_pictures(study: Study, choices: Adopt) -> dict[str, Path]:
    if not choices.images:
        return {}
    folder = study.root / choices.images
    if not (pictures := pictures_in(folder) if folder.is_dir() else {}):
        raise InputError(
            f"{folder}: there is no such folder of pictures. Correct images under [adopt] in "
            "study.toml."
        )
    return pictures


def _from_onset(part: pd.DataFrame, onset_ms: pd.Series) -> pd.DataFrame:
    zero_ms = onset_ms.to_numpy()[part["trial"].to_numpy(int) - 1]
    times = [name for name in ("time_ms", "start_ms", "end_ms") if name in part]
    return part.assign(**{name: part[name].to_numpy(float) - zero_ms for name in times})


def _in_study(paths: pd.Series, study: Study) -> pd.Series:
    names = {path: path.relative_to(study.root).as_posix() for path in set(paths.dropna())}
    return paths.map(names)


def _geometry(study: Study, recording: Recording, screen_px: tuple[int, int]) -> Geometry:
    screen = study.given_rig.screen if study.given_rig else None
    if screen and (screen.width_px, screen.height_px) == screen_px:
        return Geometry.of(screen)
    px_per_deg = usual_px_per_deg(recording)
    return Geometry(screen_px, px_per_deg=None if np.isnan(px_per_deg) else px_per_deg)
