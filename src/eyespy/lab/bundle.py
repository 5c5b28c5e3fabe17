"""One file with what it takes to mend a lab's rig from afar, and nothing of its participants.

Nothing is read from the study's sessions, and no sound is kept.
"""

import json
import logging
import platform
import tempfile
import traceback
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib import metadata
from pathlib import Path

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


def _save(study: Study, path: Path, checks: str, folder: Path) -> None:
    try:
        sound: object = load_sounddevice().devices()
    except DeviceError as fault:
        sound = str(fault)
    versions = {"python": platform.python_version(), "system": platform.platform()}
    packages = {each.name: each.version for each in metadata.distributions()}
    texts = {
        "checks.txt": checks,
        "rig.toml": settings_text(study.rig.model_copy(update={"backup_folder": ""})),
        "versions.json": json.dumps(versions | {"packages": packages}, indent=1),
        "sound-devices.json": json.dumps(sound, indent=1, ensure_ascii=False),
    }
    with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.comment = _COMMENT
        for name, text in texts.items():
            # A folder's path often holds somebody's name.
            text = text.replace(str(study.root.absolute()), "STUDY").replace(str(Path.home()), "~")
            bundle.writestr(name, text)
        for kept in sorted(folder.iterdir()):
            bundle.write(kept, kept.name)
