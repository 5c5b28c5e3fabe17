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
_QUOTED = re.compile(r"""(?<!\w)(['"]).*?\1(?!\w)""")
_DEVICE_WORDS = """
    alsa array asio audio bluetooth built capture core default definition device digital
    directsound driver external free hands hdmi headphones headset high hw in input internal ks line
    mapper mic microphone microsoft mme out output pipewire primary pulse sound speaker speakers
    stereo usb wasapi wdm windows
    airpods behringer focusrite intel motu nvidia presonus realtek rme scarlett steinberg
"""


def bundled(study: Study, path: Path, check: Callable[[Path], Iterator[Check]]) -> Iterator[Check]:
    """Yield the checks, then save the bundle, however they ended.

    ``check`` gets a folder in which to leave the tracker's test recording.
    """
    _require_free(path)
    lines: list[str] = []
    names = _DeviceNames()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / _CALLS).write_text("start_ms\ttook_ms\tcall\targuments\treply\n")
        handler = logging.FileHandler(folder / _CALLS, encoding="utf-8")
        CALL_LOG.addHandler(handler)
        CALL_LOG.setLevel(logging.DEBUG)
        try:
            with closing(handler):
                for found in check(folder):
                    lines.append(names.masked_in(found))
                    yield found
        except BaseException:
            lines.append(traceback.format_exc())
            raise
        finally:
            CALL_LOG.removeHandler(handler)
            CALL_LOG.setLevel(logging.NOTSET)
            _save(study, path, "\n".join(lines), folder, names)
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
        study.backup_root(study.rig.backup_folder): "BACKUP",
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


class _DeviceNames:
    """A headset is often named after its owner, so each word that we do not know gets a number."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def masked(self, name: str) -> str:
        return re.sub(r"[^\W\d_]+", self._word, name)

    def masked_in(self, check: Check) -> str:
        """A fault of the sound card quotes the names."""
        if check.name not in ("microphone", "loudspeaker"):
            return str(check)
        return _QUOTED.sub(lambda quoted: self.masked(quoted[0]), str(check))

    def _word(self, found: re.Match[str]) -> str:
        if (word := found[0].lower()) in _DEVICE_WORDS.split():
            return found[0]
        return f"<{self._numbers.setdefault(word, len(self._numbers) + 1)}>"


def _save(study: Study, path: Path, checks: str, folder: Path, names: _DeviceNames) -> None:
    try:
        devices = load_sounddevice().devices()
        sound: object = [each | {"name": names.masked(each["name"])} for each in devices]
    except DeviceError as fault:
        sound = _without_folders(str(fault), study)
    versions = {"python": platform.python_version(), "system": platform.platform()}
    packages = {each.name: each.version for each in metadata.distributions()}
    # Windows's paths take either slash.
    luminance = study.rig.luminance
    luminance = luminance.model_copy(update={"file": PureWindowsPath(luminance.file).name})
    chosen = study.rig.audio.model_dump(include={"microphone", "loudspeaker"})
    audio = study.rig.audio.model_copy(update={k: names.masked(str(v)) for k, v in chosen.items()})
    rig = study.rig.model_copy(update={"backup_folder": "", "luminance": luminance, "audio": audio})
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
