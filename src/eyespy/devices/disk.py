"""Room on the disk for a session."""

import shutil
from pathlib import Path

from eyespy.common.errors import DeviceError

NEEDED_MB = 500


def free_mb(folder: Path) -> float:
    """Return the free space where ``folder`` is, or will be."""
    folder = folder.absolute()
    return shutil.disk_usage(next(p for p in (folder, *folder.parents) if p.exists())).free / 1e6


def require_disk_space(folder: Path) -> None:
    if (found_mb := free_mb(folder)) < NEEDED_MB:
        raise DeviceError(
            f"{folder}: the disk has {found_mb:,.0f} MB free and a session needs {NEEDED_MB} MB. "
            "Delete or move other files."
        )
