"""The pictures that a data set's events name."""

import re
import shutil
from pathlib import Path

from eyespy.common.files import digest


class Pictures:
    """Copies each picture into ``folder`` once, however many sessions hold it."""

    def __init__(self, study_folder: Path, folder: Path) -> None:
        self._root, self._folder = study_folder, folder
        self._names: dict[str, str] = {}

    def copy(self, image: str) -> str | None:
        """Return the copy's name, given a path from the study; None if the picture is gone."""
        if not (path := self._root / image).is_file():
            return None
        if (mark := digest(path)) not in self._names:
            stem = re.sub(r"[^A-Za-z0-9-]+", "_", path.stem)
            self._names[mark] = f"{stem}_{mark[:8]}{path.suffix.lower()}"
            self._folder.mkdir(exist_ok=True)
            shutil.copyfile(path, self._folder / self._names[mark])
        return self._names[mark]
