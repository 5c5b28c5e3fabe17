"""Files' digests, worked out again only when the file system says that a file may have changed."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

from eyespy.common.change_times import changed_ns
from eyespy.common.files import digest, write_text

_FINE_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000


class Digests:
    """Remembers each digest in ``memory`` with the file's size, times and inode."""

    def __init__(self, memory: Path) -> None:
        self._memory, self._learnt = memory, False
        self._known: dict[str, list[object]] = {}
        with suppress(OSError, ValueError, TypeError):
            self._known = dict(json.loads(memory.read_bytes()))

    def of(self, path: Path) -> str:
        return self._of(path, path.stat())

    def _of(self, path: Path, stat: os.stat_result) -> str:
        signs = [stat.st_size, stat.st_mtime_ns, changed_ns(path, stat), stat.st_ino]
        key = hashlib.sha256(os.fsencode(path)).hexdigest()[:16]  # a path may name a person
        if (known := self._known.get(key)) and known[1:] == signs:
            return str(known[0])
        # A second write within the same tick of the file system's clock would leave no sign.
        tick_ns = _FINE_TICK_NS if stat.st_mtime_ns % 10**9 else _COARSE_TICK_NS
        has_settled = all(abs(time.time_ns() - ns) > tick_ns for ns in signs[1:3])
        found = digest(path)
        if has_settled:
            self._known[key], self._learnt = [found, *signs], True
        return found

    def of_each(self, paths: Iterable[Path]) -> list[tuple[str, str]]:
        """Return the name and digest of those files that can be read."""
        found = []
        for path in paths:
            with suppress(OSError):
                if S_ISREG((stat := path.stat()).st_mode):
                    found.append((path.name, self._of(path, stat)))
        return found

    def save(self) -> None:
        if self._learnt:
            with suppress(OSError):  # a read-only study
                write_text(self._memory, json.dumps(self._known))
            self._learnt = False
