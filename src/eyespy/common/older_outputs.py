"""Which files are eyespy's in a folder without a receipt, as release 0.1.0 left them."""

import json
from pathlib import Path

from eyespy.common.files import digest

_SLACK_S = 2
_PICTURES = " ".join(
    f"*_{kind}.{suffix}"
    for kind in ("overlay", "count", "duration")
    for suffix in ("png", "svg", "pdf")
)
# For each command, the file that shows that it ran, and the others that it may have written.
OLDER = {
    "analyze": ("provenance.json", ""),
    "heatmap": (
        "heatmaps.json",
        f"heatmaps.csv dwell.csv interest_areas.csv similarity.csv {_PICTURES}",
    ),
    "import": (
        "import.json",
        "recordings.csv fixations.csv trials.csv quality.csv saccades.csv blinks.csv messages.csv "
        "buttons.csv inputs.csv blocks.csv calibrations.csv validations.csv validation_points.csv "
        "drift_checks.csv samples/*.parquet",
    ),
    "classify": (
        "accuracy_by_fixations.png",
        "predictions.csv summary.csv confusion.csv accuracy_by_fixations.csv evidence.csv "
        "pairs.csv summary.txt model.safetensors confusion.png evidence.png",
    ),
    "sheets": ("contact_sheet.png", "contact_sheet-[0-9].png contact_sheet-[0-9][0-9].png"),
    "candidates": (
        "candidates.png",
        "candidates.csv candidates-[0-9].png candidates-[0-9][0-9].png",
    ),
    "attend": (
        "glimpse_paths.png",
        "summary.csv accuracy_by_glimpses.csv irregular.csv summary.txt accuracy_by_glimpses.png",
    ),
}


def older_files(folder: Path, command: str) -> dict[str, str]:
    """Return each file's digest, or a blank if it is newer than the run that wrote it."""
    if command not in OLDER or not (record := folder / OLDER[command][0]).is_file():
        return {}
    paths = [path for pattern in OLDER[command][1].split() for path in folder.glob(pattern)]
    names = [path.relative_to(folder).as_posix() for path in paths]
    if command == "analyze":
        try:
            names = list(map(str, json.loads(record.read_bytes())["files"]))
        except (ValueError, TypeError, KeyError):
            return {}
    until_s = record.stat().st_mtime + _SLACK_S
    return {
        name: digest(path) if path.stat().st_mtime <= until_s else ""
        for name in (*names, record.name)
        if (path := folder / name).is_file()
    }
