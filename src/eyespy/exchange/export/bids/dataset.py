"""A study as a BIDS data set: gaze, trials and answers, and never audio."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from eyespy import __version__
from eyespy.common.files import write_text
from eyespy.common.progress import track
from eyespy.exchange.export.bids.gaze import MISSING, write_gaze, write_json
from eyespy.exchange.export.bids.pictures import Pictures
from eyespy.exchange.export.folder import exporting
from eyespy.exchange.export.tsv import write_tsv
from eyespy.pipeline.session_steps import SessionSteps
from eyespy.pipeline.steps import StudyTables, study_tables
from eyespy.sessions.readers import read_session, settings_as_run
from eyespy.study.folder import Study
from eyespy.study.geometry import Geometry
from eyespy.study.keys import FIRST_SESSION
from eyespy.study.participants import participant_table
from eyespy.study.session import JOURNAL

BIDS_VERSION = "1.11.0"
_OLDEST_YEARS = 89
_OF_TRIAL = {
    "trial": "The trial's number in its session",
    "block": "practice or test",
    "stimulus": "The name of what was shown",
    "label": "The right answer",
    "stimulus_type": "The stimulus's type in the study's list",
    "condition": "The viewing condition",
    "excluded": "Why the study's analysis leaves the trial out",
    "gaze_excluded": "Why the study's analysis leaves the trial's gaze out",
}
_FILLED = {
    "trial_type": {"Description": "The trial's condition, or else its task"},
    "response_time": {
        "Description": "From the stimulus's onset to the first answer; n/a if that was late, "
        "empty or doubtful, or its start was",
        "Units": "s",
    },
    "stim_file": {"Description": "The picture; where it is transparent, the screen showed"},
}
_OF_ANSWER = {
    "answer": "Answer {}, as recognised or reviewed; n/a if empty or doubtful",
    "status": "accepted, doubtful, empty, reviewed, or timed with no word, for answer {}",
    "response_time": "From the prompt to answer {}; n/a if late, empty or doubtful",
    "answer_time": "From the stimulus's onset to the start of answer {}",
    "onset_doubtful": "true if the start of answer {} could not be timed reliably",
    "beep_time": "From the stimulus's onset to beep {}",
}
# What these columns hold is laid down by the standard.
_STANDARD = ("onset", "duration", "trial_type", "response_time", "stim_file", "channel", "hed")
# The standard keeps gaze-on-screen for screens whose size and distance are known.
_UNMEASURED_SCREEN = {
    "SampleCoordinateSystem": "custom",
    "SampleCoordinateSystemDescription": "Pixels from the top left corner of a screen whose size "
    "and distance were not recorded",
}
_PERSONAL = {
    "code": {"Description": "The participant's code in the study"},
    "age": {"Description": f"Age; {_OLDEST_YEARS} also stands for any higher", "Units": "year"},
    "sex": {"Description": "Sex, as entered"},
    "vision_correction": {"Description": "Glasses or lenses worn"},
    "dominant_eye": {"Description": "The dominant eye"},
}


def export_bids(study: Study | Path | str, out: Path | str) -> Path:
    """Write the sessions that the analysis uses to ``out``, a new or empty folder, and return it.

    Each recording is a run, with a row of events for each trial. Trials that the analysis leaves
    out stay in, with the reason; the README lists the sessions that are left out.
    """
    study, out = study if isinstance(study, Study) else Study.open(study), Path(out)
    with exporting(study, out) as draft:
        tables, notes, pictures = study_tables(study), [], Pictures(study.root, draft / "stimuli")
        keys = [steps.header.key for steps in tables.sessions]
        labels = _labels(sorted({key.participant for key in keys}))
        visits = _labels(sorted({key.session for key in keys}), "ses")
        tasks = _labels(sorted({key.task for key in keys}), "task")
        for steps, key in zip(track(tables.sessions, "Exporting sessions"), keys, strict=True):
            folders = [labels[key.participant]]
            if set(visits) != {FIRST_SESSION}:
                folders.append(visits[key.session])
            stem = draft.joinpath(*folders, "beh", "_".join([*folders, tasks[key.task]]))
            said = _write_session(stem, steps, tables.roll.banner, pictures)
            notes += [f"{folders[0]} {key.folder_name}: {note}" for note in said]
        _write_participants(draft, study, labels)
        _write_description(draft, tables, notes)
    return out


def _labels(codes: list[str], entity: str = "sub") -> dict[str, str]:
    """BIDS allows only ASCII letters and digits. Codes that then coincide are numbered."""
    plain = {code: re.sub("[^A-Za-z0-9]", "", code) for code in codes}
    counts = Counter(label.lower() for label in plain.values())
    labels = {}
    for code, label in plain.items():
        if not label or counts[label.lower()] > 1:
            label = next(
                f"{label}x{n}" for n in range(1, 10**6) if not counts[f"{label.lower()}x{n}"]
            )
            counts[label.lower()] += 1
        labels[code] = f"{entity}-{label}"
    return labels


def _trials(steps: SessionSteps, pictures: Pictures) -> pd.DataFrame:
    """Return one row a trial, with its answers side by side and their times in seconds."""
    trials, answers, events = map(steps.joined.table, ("trials", "answers", "events"))
    table = trials[["recording", "start_ms", "end_ms", *_OF_TRIAL]].set_index("trial", drop=False)
    for prompt, rows in answers.groupby("prompt") if len(answers) else ():
        rows = rows.set_index("trial")
        sure = rows["status"] != "doubtful"
        table[f"answer_{prompt}"] = rows["answer"].where(sure)
        table[f"status_{prompt}"] = rows["status"]
        table[f"response_time_{prompt}"] = (rows["response_ms"].where(sure) / 1000).round(4)
        table[f"answer_time_{prompt}"] = (rows["onset_ms"].where(sure) / 1000).round(4)
        table[f"onset_doubtful_{prompt}"] = rows["onset_doubtful"]
    beeps = events[(events["event_kind"] == "sound") & events["event"].str.fullmatch(r"BEEP \d+")]
    for name, rows in beeps.drop_duplicates(["trial", "event"]).groupby("event"):
        seconds = (rows.set_index("trial")["time_ms"] / 1000).round(4)
        table[f"beep_time_{str(name).split()[-1]}"] = seconds
    first = table.reindex(columns=["answer_time_1", "response_time_1"])
    return table.assign(
        trial_type=trials["condition"].fillna(trials["task"]).to_numpy(),
        response_time=first["answer_time_1"].where(first["response_time_1"].notna()),
        stim_file=trials["image"].map(pictures.copy, "ignore").to_numpy(),
    )


def _variables(variables: pd.DataFrame, taken: Collection[str]) -> pd.DataFrame:
    """Return the trial variables under names that mean nothing else in an events file."""
    table = variables.set_index("trial")
    names: list[str] = []
    for name in table:
        name = re.sub(r"\W", "_", str(name))
        while name in taken or name in names or name.lower() in _STANDARD:
            name = f"var_{name}"
        names.append(name)
    return table.set_axis(names, axis=1)


def _presentation(geometry: Geometry) -> dict[str, Any]:
    shown = {
        "ScreenDistance": MISSING,
        "ScreenOrigin": ["top", "left"],
        "ScreenResolution": list(geometry.screen_px),
        "ScreenSize": MISSING,
    }
    if not (screen := geometry.screen):
        return shown
    return shown | {
        "ScreenDistance": screen.distance_mm / 1000,
        "ScreenSize": [round(screen.width_mm / 1000, 6), round(screen.height_mm / 1000, 6)],
        "ScreenRefreshRate": screen.refresh_hz
        if "refresh_hz" in screen.model_fields_set
        else MISSING,
    }


def _write_session(stem: Path, steps: SessionSteps, banner: str, pictures: Pictures) -> list[str]:
    """Write a run for each recording, and the trials that have none as behaviour alone."""
    session, rig = (
        read_session(steps.study, steps.folder),
        settings_as_run(steps.study, steps.folder)[1],
    )
    task = {"TaskName": session.key.task, "TaskDescription": banner or None}
    trials = _trials(steps, pictures)
    untimed = trials.drop(columns=["recording", "start_ms", "end_ms"])
    variables = _variables(session.variables, untimed.columns)
    columns = _describe(untimed) | {name: {"Description": "A trial variable"} for name in variables}
    untimed = untimed.join(variables)
    shown = _presentation(session.geometry)
    system = {} if session.geometry.screen else _UNMEASURED_SCREEN
    if (steps.folder / JOURNAL).exists():
        shown["SoftwareName"] = "eyespy"
    for number, recording in enumerate(session.recordings, 1):
        rows = trials[trials["recording"] == recording.name].dropna(subset="start_ms")
        if recording.samples.empty or rows.empty:
            continue
        part = session.recording_facts.get(recording.name, {}).get("part", number)
        run = stem.with_name(f"{stem.name}_run-{part}")
        model = (
            rig.tracker.model if rig and "tracker" in rig.model_fields_set else recording.tracker
        )
        model = "Simulated" if steps.header.kind == "simulated" else model
        write_gaze(run, recording, task | system | {"ManufacturersModelName": model})
        first_ms = recording.samples["time_ms"].iloc[0]
        times_ms = {
            "onset": rows["start_ms"] - first_ms,
            "duration": rows["end_ms"] - rows["start_ms"],
        }
        events = pd.concat(
            [(pd.DataFrame(times_ms) / 1000).round(4), untimed.loc[rows.index]], axis=1
        )
        write_tsv(run.with_name(f"{run.name}_events.tsv"), events)
        sidecar = {**task, "StimulusPresentation": shown, **columns}
        write_json(run.with_name(f"{run.name}_events.json"), sidecar)
        untimed = untimed.drop(index=rows.index)
    if len(untimed):
        write_tsv(stem.with_name(f"{stem.name}_beh.tsv"), untimed)
        write_json(stem.with_name(f"{stem.name}_beh.json"), {**task, **columns})
    return list(steps.shape().notes)


def _describe(trials: pd.DataFrame) -> dict[str, Any]:
    described: dict[str, Any] = {name: {"Description": text} for name, text in _OF_TRIAL.items()}
    for name in trials.columns.difference([*_OF_TRIAL, *_FILLED], sort=False):
        kind, _, prompt = name.rpartition("_")
        units = {"Units": "s"} if kind.endswith("time") else {}
        described[name] = {"Description": _OF_ANSWER[kind].format(prompt), **units}
    return described | _FILLED


def _write_participants(out: Path, study: Study, labels: dict[str, str]) -> None:
    """Only the standard columns go out: a lab's own may hold anything about a person."""
    table = pd.DataFrame({"participant_id": labels.values(), "code": labels.keys()})
    known = participant_table(study, table["code"]).filter(items=_PERSONAL)
    table = table.merge(known, how="left").dropna(axis=1, how="all")
    if "age" in table:
        table["age"] = table["age"].clip(upper=_OLDEST_YEARS)
    write_tsv(out / "participants.tsv", table)
    described: dict[str, dict[str, Any]] = {
        name: dict(about) for name, about in _PERSONAL.items() if name in table
    }
    if "sex" in table:
        # The standard's own levels apply unless the sidecar lists others.
        described["sex"]["Levels"] = {value: value for value in table["sex"].dropna()}
    write_json(out / "participants.json", described)


def _write_description(out: Path, tables: StudyTables, notes: list[str]) -> None:
    banner, root = tables.roll.banner, tables.study.root
    name = f"{root.name} ({banner.lower()})" if banner else root.name
    description = {
        "Name": name,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "eyespy", "Version": __version__}],
    }
    write_json(out / "dataset_description.json", description)
    unused = [
        (key.participant, key.folder_name, why.sentence) for key, why in tables.unused.items()
    ]
    left_out = [f"{who} {task}: {why}" for who, task, why in unused]
    paragraphs = [
        f"# {name}",
        f"Exported by eyespy {__version__}. There is no audio, because voices identify people.",
        "Each run is one recording. Its onsets count from its first gaze sample, and rows of n/a "
        "fill the pauses between trials. eye1 is the left eye and eye2 the right. Trials with no "
        "gaze are in the _beh.tsv files. Spoken answers were recognised by a program unless their "
        "status is 'reviewed'.",
    ]
    for title, lines in (("Sessions left out", left_out), ("Faults in the recordings", notes)):
        if lines:
            paragraphs += [f"## {title}", "\n".join(f"- {line}" for line in lines)]
    write_text(out / "README", "\n\n".join(paragraphs) + "\n")
