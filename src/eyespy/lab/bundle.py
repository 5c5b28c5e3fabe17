"""One file with what it takes to mend a lab's rig from afar, and nothing of its participants.

Nothing is read from the study's sessions, and no sound is kept.
"""

import json
import logging
import platform
import re
import sys
import tempfile
import traceback
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib import metadata
from pathlib import Path, PureWindowsPath

from eyespy.common.errors import DeviceError, InputError
from eyespy.common.files import replacing
from eyespy.devices.doctor import Check
from eyespy.devices.lab import load_sounddevice
from eyespy.devices.tracker import CALL_LOG
from eyespy.study.folder import Study
from eyespy.study.settings.base import settings_text

_COMMENT = b"eyespy doctor bundle, format 1"
_CALLS = "tracker-calls.tsv"


def bundled(study: Study, path: Path, check: Callable[[Path], Iterator[Check]]) -> Iterator[Check]:
    """Yield the checks, then save the bundle, however they ended.

    ``check`` gets a folder in which to leave the tracker's test recording.
    """
    _require_free(path)
    lines: list[str] = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / _CALLS).write_text("start_ms\ttook_ms\tcall\targuments\treply\n")
        handler = logging.FileHandler(folder / _CALLS, encoding="utf-8")
        CALL_LOG.addHandler(handler)
        CALL_LOG.setLevel(logging.DEBUG)
        try:
            with closing(handler):
                for found in check(folder):
                    lines.append(str(found))
                    yield found
        except BaseException:
            lines.append(traceback.format_exc())
            raise
        finally:
            CALL_LOG.removeHandler(handler)
            CALL_LOG.setLevel(logging.NOTSET)
            _save(study, path, "\n".join(lines), folder)
    yield Check("bundle", True, f"saved as {path}")


def _require_free(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as earlier:
            if earlier.comment == _COMMENT:
                return
    if path.exists():
        raise InputError(f"{path}: this is there already. Give --bundle a new name, like rig.zip.")


def _without_folders(text: str, study: Study) -> str:
    """A folder's path often holds somebody's name. Python's messages double its backslashes."""
    folders = {
        Path.home(): "~",
        Path(tempfile.gettempdir()): "TEMP",
        Path(sys.prefix): "PYTHON",
        study.root / Path(study.rig.backup_folder).expanduser(): "BACKUP",
        study.root: "STUDY",
    }
    spellings = {
        str(spelt): name
        for folder, name in folders.items()
        for spelt in (folder, folder.absolute(), folder.resolve())
        if len(spelt.parts) > 1
    }
    for spelt in sorted(spellings, key=len, reverse=True):
        pattern = r"[\\/]+".join(map(re.escape, re.split(r"[\\/]+", spelt)))
        text = re.sub(pattern, spellings[spelt], text, flags=re.IGNORECASE)
    return re.sub(r'(?<=File ")[^"\n]*[\\/]', "", text)  # In a traceback.


def _save(study: Study, path: Path, checks: str, folder: Path) -> None:
    try:
        sound: object = load_sounddevice().devices()
    except DeviceError as fault:
        sound = _without_folders(str(fault), study)
    versions = {"python": platform.python_version(), "system": platform.platform()}
    packages = {each.name: each.version for each in metadata.distributions()}
    # Windows's paths take either slash.
    luminance = study.rig.luminance
    luminance = luminance.model_copy(update={"file": PureWindowsPath(luminance.file).name})
    rig = study.rig.model_copy(update={"backup_folder": "", "luminance": luminance})
    texts = {
        "checks.txt": _without_folders(checks, study),
        "rig.toml": settings_text(rig),
        "versions.json": json.dumps(versions | {"packages": packages}, indent=1),
        "sound-devices.json": json.dumps(sound, indent=1, ensure_ascii=False),
    }
    with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.comment = _COMMENT
        for name, text in texts.items():
            bundle.writestr(name, text)
        for kept in sorted(folder.iterdir()):
            bundle.write(kept, kept.name)
