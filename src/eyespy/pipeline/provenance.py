"""The record that an analysis leaves beside its results."""

import json
import re
from pathlib import Path, PureWindowsPath
from typing import Any

PROVENANCE = "provenance.json"
REAL = "Real data"
# Sound devices are often called after their owners.
_PRIVATE = ("backup_folder", "address", "microphone", "loudspeaker")


def shareable(settings: Any) -> Any:
    """Return dumped settings without what says where, or on whose computer, the study lies."""
    if isinstance(settings, dict):
        return {key: "" if key in _PRIVATE else shareable(each) for key, each in settings.items()}
    if isinstance(settings, list):
        return list(map(shareable, settings))
    if isinstance(settings, str) and re.match(r"([A-Za-z]:|~\w*|\.\.)?[/\\].", settings):
        return PureWindowsPath(settings).name
    return settings


def read_provenance(results: Path) -> dict[str, Any]:
    """Return the record, or nothing if it is missing or damaged."""
    try:
        return dict(json.loads((results / PROVENANCE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def stored_banner(results: Path) -> str:
    """Return what figures must say of these results, such as "Simulated data"."""
    data = str(read_provenance(results).get("data", REAL))
    return "" if data == REAL else data
