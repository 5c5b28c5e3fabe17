"""One name for one picture, in all the sessions that showed it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

from eyespy.common.files import digest, folded
from eyespy.exchange.adopt.finding import common_start, steps_from
from eyespy.sessions.adopted.files import NamedFile

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


class Namer:
    """Renames the pictures whose paths as written would split or pool the stimuli.

    A full path differs from one computer to the next. And a script may save other screenshots
    under the same names in each session's folder.
    """

    def __init__(self, root: Path, pictures: Iterable[Path]) -> None:
        self._digest, self._steps = cache(digest), cache(partial(steps_from, root))
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(pictures):
            self._by_name[folded(path.name)].append(path)

    def names(self, named: Iterable[NamedFile]) -> dict[str, str]:
        """Return the new names, by spelling."""
        return {
            spelling: name
            for spelling, kind, path in named
            if kind == "picture" and path and (name := self._name(spelling, path))
        }

    def _name(self, spelling: str, path: Path) -> str | None:
        written = _backwards(tuple(spelling.split("/")))

        def n_shared(file: Path) -> int:
            return common_start(written, _backwards(self._steps(file)))

        tail = n_shared(path)
        rivals = [each for each in self._by_name[folded(path.name)] if n_shared(each) >= tail]
        steps = self._steps(path)[-tail:]
        if any(each != path and self._digest(each) != self._digest(path) for each in rivals):
            # By content, since its folder may name a person who later withdraws.
            return "/".join([self._digest(path)[:8], *steps])
        return "/".join(steps) if _ABSOLUTE.match(spelling) else None


@cache
def _backwards(steps: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(folded, reversed(steps)))
