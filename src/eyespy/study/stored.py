"""Records that are stored as one JSON file, with the version of their format."""

import json
from pathlib import Path
from typing import Self

from eyespy.common.errors import require_known_version
from eyespy.study.records import Entry


class Stored(Entry):
    format_version: int = 1
    """A record's own default is the newest version that it reads."""

    @classmethod
    def of_file(cls, path: Path) -> Self | None:
        """Return the record, or None if it is absent or damaged. A newer format is refused."""
        try:
            stored = dict(json.loads(path.read_bytes()))
            newest = cls.model_fields["format_version"].default
            require_known_version(path, stored.get("format_version"), newest)
            return cls.model_validate(stored)
        except (FileNotFoundError, ValueError, TypeError):
            return None
