"""A recording as BIDS eye-tracking files: one physio table and one table of events an eye."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eyespy.common.files import write_text
from eyespy.exchange.export.tsv import write_tsv
from eyespy.recordings.model import Recording

MISSING = "n/a"
_EYE_LABELS = {"left": "eye1", "right": "eye2"}
_EVENT_COLUMNS = {
    "onset": {"Description": "Time on the tracker's clock", "Units": "ms"},
    "duration": {"Description": "Duration", "Units": "s"},
    "trial_type": {"Description": "fixation, saccade or blink, as the tracker parsed them"},
    "message": {"Description": "A message, at the time of what it reports"},
}


def write_json(path: Path, content: dict[str, Any]) -> None:
    """Write a sidecar, without the entries whose value is unknown."""
    known = {key: value for key, value in content.items() if value is not None}
    write_text(path, json.dumps(known, indent=2, ensure_ascii=False) + "\n")


def write_gaze(stem: Path, recording: Recording, about: dict[str, Any]) -> None:
    """Write each eye's files, named after ``stem``. The run starts at the first sample."""
    for eye in recording.eyes:
        name = f"{stem.name}_recording-{_EYE_LABELS[eye]}"
        samples = _on_a_grid(recording, eye)
        write_tsv(stem.with_name(f"{name}_physio.tsv.gz"), samples)
        sidecar = _sidecar(recording, eye, list(samples.columns)) | about
        write_json(stem.with_name(f"{name}_physio.json"), sidecar)
        write_tsv(stem.with_name(f"{name}_physioevents.tsv.gz"), _events(recording, eye))
        sidecar = {
            "TaskName": about.get("TaskName"),
            "Description": f"The tracker's messages, and its events for the {eye} eye",
            "Columns": list(_EVENT_COLUMNS),
            "OnsetSource": "timestamp",
            **_EVENT_COLUMNS,
        }
        write_json(stem.with_name(f"{name}_physioevents.json"), sidecar)


def _on_a_grid(recording: Recording, eye: str) -> pd.DataFrame:
    """Fill the pauses between blocks with empty rows.

    Readers of physio files take a row's time from its number and the sampling frequency. The
    tracker may start a block half a period off that grid; ``timestamp`` keeps the true times.
    """
    time_ms, period_ms = recording.samples["time_ms"].to_numpy(), 1000 / _rate_hz(recording)
    rows = np.floor((time_ms - time_ms[0]) / period_ms + 0.5).astype(np.int64)
    # Two samples that round to one row push the later ones on, so that none is lost.
    counted = np.arange(len(rows))
    rows = np.maximum.accumulate(rows - counted) + counted
    table = {"timestamp": time_ms[0] + np.arange(rows[-1] + 1) * period_ms}
    table["timestamp"][rows] = time_ms
    for theirs, ours in (
        ("x_coordinate", "x_px"),
        ("y_coordinate", "y_px"),
        ("pupil_size", "pupil"),
    ):
        table[theirs] = np.full(rows[-1] + 1, np.nan)
        table[theirs][rows] = recording.samples[f"{eye}_{ours}"]
    return pd.DataFrame(table, copy=False)


def _rate_hz(recording: Recording) -> float:
    return float(recording.blocks["rate_hz"].max())


def _events(recording: Recording, eye: str) -> pd.DataFrame:
    tables = [recording.messages[["time_ms", "text"]].set_axis(["onset", "message"], axis=1)]
    for kind in ("fixation", "saccade", "blink"):
        events = getattr(recording, f"{kind}s")
        events = events[(events["eye"] == eye) & events["start_ms"].notna()]
        timed = pd.DataFrame(
            {"onset": events["start_ms"], "duration": events["duration_ms"] / 1000}
        )
        tables.append(timed.assign(trial_type=kind))
    return pd.concat(tables).sort_values("onset", kind="stable")[list(_EVENT_COLUMNS)]


def _sidecar(recording: Recording, eye: str, columns: list[str]) -> dict[str, Any]:
    block = recording.blocks.iloc[0]
    serial = re.search(r"^SERIAL NUMBER: *(.+)", "\n".join(recording.header), re.MULTILINE)
    return {
        "SamplingFrequency": _rate_hz(recording),
        "StartTime": 0,
        "Columns": columns,
        "PhysioType": "eyetrack",
        "RecordedEye": eye,
        "SampleCoordinateSystem": "gaze-on-screen",
        "Manufacturer": "SR Research",
        "SoftwareVersions": recording.host_version,
        "DeviceSerialNumber": serial[1] if serial else None,
        "EyeTrackingMethod": {"CR": "P-CR", "P": "pupil only"}.get(block["tracking"]),
        **_calibration(recording, eye),
        "timestamp": {"Description": "Time on the tracker's clock", "Units": "ms"},
        "x_coordinate": {"Description": "Gaze, from the left edge", "Units": "pixel"},
        "y_coordinate": {"Description": "Gaze, from the top edge", "Units": "pixel"},
        "pupil_size": {"Description": f"Pupil {block['pupil_measure']}", "Units": "arbitrary"},
    }


def _calibration(recording: Recording, eye: str) -> dict[str, Any]:
    """Describe this eye's calibrations, with the errors of the last one used, if validated."""
    calibrations, validations, points = (
        table[(table["eye"] == eye) & (table["time_ms"] <= recording.blocks["start_ms"].iloc[-1])]
        for table in (recording.calibrations, recording.validations, recording.validation_points)
    )
    described: dict[str, Any] = {"CalibrationCount": len(calibrations)}
    if len(calibrations):
        described["CalibrationType"] = calibrations["layout"].iloc[-1]
        validations = validations[validations["time_ms"] >= calibrations["time_ms"].iloc[-1]]
    if len(validations):
        last = validations.iloc[-1]
        described["AverageCalibrationError"] = last["mean_error_deg"]
        described["MaximalCalibrationError"] = last["max_error_deg"]
        if len(points := points[points["time_ms"] >= last["time_ms"]]):
            described["CalibrationPosition"] = points[["x_px", "y_px"]].to_numpy().tolist()
            described["CalibrationUnit"] = "pixel"
    return described
