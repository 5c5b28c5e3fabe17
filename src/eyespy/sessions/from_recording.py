"""Another program's recording, read into the one shape."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.pictures import pictures_in
from eyespy.common.wording import how_many
from eyespy.recordings.angles import px_per_deg
from eyespy.recordings.dataviewer.screens import rarest
from eyespy.recordings.model import Recording
from eyespy.recordings.read import read_recording
from eyespy.recordings.trials import Trials, recorded_spans, split_trials
from eyespy.sessions.adopted import areas, screens, timing, voice
from eyespy.sessions.adopted.files import FileKind, Files, Locate, NamedFile, listed
from eyespy.sessions.adopted.variables import values_of
from eyespy.sessions.reasons import Reason
from eyespy.sessions.shape import Session
from eyespy.sessions.variables import FILLING, result_names
from eyespy.study.adoption import Adoption
from eyespy.study.folder import Study
from eyespy.study.geometry import Geometry
from eyespy.study.settings.adopt import Adopt
from eyespy.study.settings.tasks import TaskTable

__all__ = ["NamedFile", "named_files", "read_adopted"]


def named_files(recording: Recording, choices: Adopt, locate: Locate) -> list[NamedFile]:
    """Return the files that a recording's trials name, also those inside its draw lists."""
    files = Files(locate)
    trials = split_trials(recording, choices.trial_start, choices.trial_end)
    for shown in screens.shown_in(trials, files):
        for picture in shown.pictures:
            files.find(picture, "picture")
    areas.sent_areas(trials, files)
    for share in voice.takes_in(trials, trials.variables()[0], choices, recording.name, files):
        for take in share:
            if take.file:
                files.find(take.file, "audio file")
    return list(files.named.values())


def read_adopted(study: Study, folder: Path) -> Session:
    """Read an adopted session by the choices in study.toml. Missing files go to its notes."""
    adoption, choices = Adoption.read(folder), study.settings.adopt or Adopt()
    task = study.settings.task.get(adoption.task, TaskTable())
    recording = read_recording(folder / adoption.recording)
    source, pictures = recording.name, _given_pictures(study, choices)
    trials = split_trials(recording, choices.trial_start, choices.trial_end)
    if trials.table.empty or not len(recorded_spans(recording)[0]):
        raise InputError(
            f"{source}: no trial in it was recorded. Check that it is the right file, and name "
            "the messages that bound a trial with --trial-start and --trial-end."
        )

    def locate(spelling: str, kind: FileKind) -> Path | None:
        if spelling in adoption.files and (copy := study.root / adoption.files[spelling]).is_file():
            return copy
        return screens.named_by(spelling, pictures) if kind == "picture" else None

    files = Files(locate)
    variables, guessed = trials.variables()
    if guessed:
        files.note(f"Sent between trials, and given to the nearer one: {listed(guessed)}.")
    shown = screens.shown_in(trials, files)
    table = _timed(recording, trials, shown, choices, files)
    stimuli = _stimuli(choices.stimulus or task.item, variables, shown, pictures, source, files)
    images, drawn = _screens(table, stimuli, shown, pictures, adoption.screen_px, files)
    if choices.areas:
        outlines = areas.listed_areas(study.root / choices.areas, stimuli, files)
    else:
        outlines = areas.sent_areas(trials, files)
    onset_ms = table["onset_tracker_ms"]
    spans_ms = list(zip(onset_ms, onset_ms + table["end_ms"], strict=True))
    started = voice.takes_in(trials, variables, choices, source, files)
    audio = voice.audio_table(started, spans_ms, files)
    prompts = voice.prompts_table(task.listen, choices, variables, table["end_ms"], source)
    expects = prompts.groupby("trial")["expect"].first().reset_index(drop=True)
    ours, variables = _result_columns(variables, expects, source)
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
        "trials": table,
        "variables": variables.assign(trial=table["trial"]),
        "prompts": prompts[prompts["trial"].isin(audio["trial"])],
    }
    parts = {name: p[p["trial"].isin(kept)].reset_index(drop=True) for name, p in parts.items()}
    dropped = {
        Reason.STARTED_ANEW: trials.n_started_anew,
        Reason.NEVER_RECORDED: trials.n_never_recorded,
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
        facts={"n_test_trials": int((parts["trials"]["block"] != "practice").sum())},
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


def _timed(
    recording: Recording, trials: Trials, shown: list[screens.Shown], choices: Adopt, files: Files
) -> pd.DataFrame:
    """Return the trials with their times. One that lacks the named onset message has no onset."""
    numbers, source = trials.table["trial"], recording.name
    first_ms, last_ms = timing.recorded_part(recording, trials)
    if choices.onset:
        onset_ms = timing.first_message_ms(trials, choices.onset, source, None)
        if len(without := numbers[np.isnan(onset_ms)]):
            files.note(f"Left out, with no message {choices.onset!r}: trial {listed(without)}.")
    else:
        # A screen that is announced outside the recording gives no time, only a backdrop.
        screen_ms = np.array([each.first_ms for each in shown])
        onset_ms = np.where((screen_ms > first_ms) & (screen_ms < last_ms), screen_ms, first_ms)
    end_ms = np.where(timing.has_end(trials), trials.table["end_ms"], np.fmax(last_ms, onset_ms))
    if choices.end:
        named_ms = timing.first_message_ms(trials, choices.end, source, onset_ms)
        end_ms = np.where(np.isnan(named_ms), end_ms, named_ms)
        if len(without := numbers[np.isnan(named_ms) & ~np.isnan(onset_ms)]):
            files.note(
                f"With no message {choices.end!r} after the onset, these count to their end: "
                f"trial {listed(without)}."
            )
    return trials.table[["trial", "trial_id"]].assign(
        recording=source,
        onset_tracker_ms=onset_ms,
        clock_speed=1.0,
        baseline_ms=np.maximum(onset_ms - first_ms, 0),
        end_ms=end_ms - onset_ms,
        last_gaze_ms=last_ms,
    )


def _stimuli(
    chosen: str | None,
    variables: pd.DataFrame,
    shown: list[screens.Shown],
    pictures: Mapping[str, Path],
    source: str,
    files: Files,
) -> list[str | None]:
    """Name each trial's stimulus: by the chosen variable, or else by the picture shown."""
    if chosen:
        return values_of(variables, chosen, source)
    drawn = rarest([each.pictures for each in shown])
    if any(drawn):
        return [picture and screens.stimulus_name(picture) for picture in drawn]
    if "stimulus" in variables:
        return values_of(variables, "stimulus", source)
    columns = {name: values_of(variables, name, source) for name in variables} if pictures else {}
    fitting = [n for n, c in columns.items() if all(screens.named_by(v, pictures) for v in c)]
    if len(fitting) == 1:
        files.note(f"The variable {fitting[0]} names the pictures, so it is the stimulus.")
        return columns[fitting[0]]
    files.note("No picture names the trials' stimuli. Name the variable that does with --stimulus.")
    return drawn


def _screens(
    table: pd.DataFrame,
    stimuli: list[str | None],
    shown: list[screens.Shown],
    pictures: Mapping[str, Path],
    screen_px: tuple[int, int],
    files: Files,
) -> tuple[list[Path | None], pd.DataFrame]:
    """Return the picture that stands for each trial's stimulus, and the table of screens."""
    images, rows, unplaced = [], [], []
    times = zip(table["onset_tracker_ms"], table["end_ms"], table.pop("last_gaze_ms"), strict=True)
    drawn = rarest([each.pictures for each in shown])
    for stimulus, each, picture, (onset_ms, length_ms, last_ms) in zip(
        stimuli, shown, drawn, times, strict=True
    ):
        drawings, end_ms = each.drawings, onset_ms + length_ms
        if each.first_ms >= last_ms:  # announced with the variables, once recording had stopped
            drawings = [d._replace(time_ms=onset_ms) for d in drawings if d.picture]
        painted = screens.painted(drawings, end_ms, screen_px, files)
        given = screens.named_by(stimulus, pictures)
        placed = (name for name in each.pictures if screens.named_by(name, pictures) == given)
        if given and (name := next(placed, None)):
            image = files.find(name, "picture")
        elif image := given:
            painted = screens.centred(given, (onset_ms, end_ms), screen_px, files)
            unplaced += [given.name for row in painted if row[-2:] != screen_px]
        else:
            image = files.find(picture, "picture") if picture else None
        images.append(image if any(image in row for row in painted) else None)
        rows.append(painted)
    absent = [name for name in stimuli if name and not screens.named_by(name, pictures)]
    if pictures and absent:
        files.note(f"No picture is named after the stimulus {listed(absent)}.")
    if unplaced:
        count = how_many(len(set(unplaced)), "picture")
        files.note(f"Taken to be centred, being unlike the screen in size: {count}.")
    return images, screens.screens_table(rows)


def _result_columns(
    variables: pd.DataFrame, expects: pd.Series, source: str
) -> tuple[dict[str, pd.Series], pd.DataFrame]:
    """Return the columns of ours that variables fill, and the others under their results' names."""
    scored = expects.notna().any()
    names = result_names(list(variables), [n for n in FILLING if not (scored and n == "label")])
    ours = {"block": pd.Series("test", variables.index), "label": expects}
    for sent, column in names.items():
        if column in FILLING:
            ours[column] = pd.Series(values_of(variables, sent, source), dtype="str")
    block = ours["block"].fillna("test")
    ours["block"] = block.mask(block.str.lower() == "practice", "practice")
    others = variables.rename(columns=names)
    return ours, others.drop(columns=list(FILLING), errors="ignore")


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
    scales = px_per_deg(recording, max(len(recording.blocks), 1))
    known = scales[np.isfinite(scales)]
    return Geometry(screen_px, px_per_deg=float(np.median(known)) if known.size else None)
