"""Finding the files that a recording names, wherever they have been moved."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from eyespy.common.files import digest, folded
from eyespy.recordings.identity import participant_of

AUDIO, PICTURE = "audio file", "picture"
# In Experiment Builder's folders, the next folder is named after the session.
_ABOVE_SESSIONS = ("results", "dataviewer")
_REMEDY = "Put the right file beside the recording, and adopt again."
Parts = tuple[str, ...]


@dataclass(frozen=True)
class _Claim:
    owner: Path | None
    """The recording, if only one session can have made the file."""
    folder: Parts
    """The last folder in the name as written, if it has one."""
    fit: tuple[int, ...]
    """The length of the common tail first, and then how near the file is to the recording."""


class Finder:
    """Matches names to files by the longest tail of their path, in any letter case.

    A wrong file is worse than a missing one. So a file in another session's folder is never
    taken, nor one of several that fit equally well. Ask once for every name of every recording:
    from then on, a file that two of them claim goes to the nearer one or to neither.
    """

    def __init__(self, root: Path, files: Iterable[Path], owners: Mapping[Path, str]) -> None:
        """``owners`` gives each recording's participant."""
        self._root = root
        # Every session may have a file of one name, so each is judged by its folder, and once.
        self._parts, self._folders_for = cache(self._parts_of), cache(self._folders_open_to)
        self._digest = cache(digest)
        self._files: dict[str, dict[Parts, list[Path]]] = defaultdict(lambda: defaultdict(list))
        for path in dict.fromkeys(files):
            self._files[folded(path.name)][self._parts(path)[:-1]].append(path)
        self._names = {
            path: {folded(participant_of(path.name)), folded(code)} for path, code in owners.items()
        }
        in_folder: dict[Path, set[str]] = defaultdict(set)
        for path, code in owners.items():
            in_folder[path.parent].add(code)
        for path, names in self._names.items():
            if len(in_folder[path.parent]) == 1:
                names.update(self._parts(path)[-2:-1])
        self._all_names = {_words(name) for names in self._names.values() for name in names}
        self._claims: dict[Path, set[_Claim]] = defaultdict(set)
        self.doubts: dict[tuple[Path, str], str] = {}
        """Why a file of the right name was not taken, by recording and spelling."""

    def locate(self, recording: Path, spelling: str, kind: str) -> Path | None:
        """Return the file that ``spelling``, as written in the recording, stands for."""
        steps = [folded(step) for step in re.split(r"[\\/]+", spelling) if step not in ("", ".")]
        written = tuple(step for step in steps if step != "..")
        named = self._files.get(written[-1], {}) if written else {}
        target = self._followed(recording, steps[:-1])
        if target is not None and target in named:
            fitting = named[target]
        else:
            folders = self._folders_for(recording, written[:-1], frozenset(named))
            fitting = [path for folder in folders for path in named[folder]]
        claims = {path: self._claim(path, recording, written, kind) for path in fitting}
        top = max((claim.fit for claim in claims.values()), default=None)
        best = sorted(path for path, claim in claims.items() if claim.fit == top)
        if len(best) > 1 and len(set(map(self._digest, best))) > 1:
            doubt = f"it could be {self._shown(best)}. {_REMEDY}"
        elif best:
            claim = claims[best[0]]
            self._claims[best[0]].add(claim if claim.owner else replace(claim, fit=()))
            if not any(_bars(other, claim) for other in self._claims[best[0]]):
                return best[0]
            doubt = f"{self._shown(best[:1])} may be another session's or trial's. {_REMEDY}"
        elif steps[:1] == [".."] and os.path.isfile(recording.parent / spelling):  # noqa: PTH113 (never raises)
            doubt = f"it lies outside {self._root}. Adopt the experiment's whole folder."
        elif named:
            doubt = f"{self._shown(min(named.values()))} seems to be another session's. {_REMEDY}"
        else:
            return None
        self.doubts[recording, spelling] = doubt
        return None

    def _parts_of(self, path: Path) -> Parts:
        return tuple(map(folded, steps_from(self._root, path)))

    def _shown(self, paths: Sequence[Path]) -> str:
        return " or ".join(str(Path(*path.parts[-len(self._parts(path)) :])) for path in paths[:3])

    def _followed(self, recording: Path, steps: Sequence[str]) -> Parts | None:
        """Return where a path leads from the recording's folder, unless that is outside."""
        place = list(self._parts(recording)[:-1])
        for step in steps:
            if step != "..":
                place.append(step)
            elif place:
                place.pop()
            else:
                return None
        return tuple(place)

    def _own_names(self, recording: Path, written: Parts) -> set[str]:
        return self._names[recording] | set(_session_folders(written))

    def _folders_open_to(
        self, recording: Path, written: Parts, folders: frozenset[Parts]
    ) -> list[Parts]:
        """Return the ``folders`` that have no step named after another session."""
        own, home = self._own_names(recording, written), self._parts(recording)[:-1]
        own_words = set(map(_words, own))
        # P01 is a sibling of P02, and day1 of day2, even if its recording is not there.
        patterns = {_numberless(name) for name in (*own, *home) if re.search(r"\d", name)}

        def is_foreign(step: str, folder: Parts) -> bool:
            runs = _runs_of_words(step)
            if step in home or step in written or _words(step) in own_words:
                return False
            if _numberless(step) in patterns:  # p01_1 mentions p01, but is not p01_2
                return True
            return runs.isdisjoint(own_words) and (
                not runs.isdisjoint(self._all_names) or step in _session_folders(folder)
            )

        return [each for each in folders if not any(is_foreign(step, each) for step in each)]

    def _claim(self, path: Path, recording: Path, written: Parts, kind: str) -> _Claim:
        parts, own = self._parts(path), self._own_names(recording, written[:-1])
        runs = set().union(*map(_runs_of_words, parts[:-1]))
        mentions = sum(_words(name) in runs for name in own)
        lost_its_folder = any(_words(name) not in runs for name in own.intersection(written[:-1]))
        private = kind == AUDIO or (kind != PICTURE and lost_its_folder)
        tail = common_start(parts[::-1], written[::-1])
        depth = common_start(parts[:-1], self._parts(recording)[:-1])
        return _Claim(recording if private else None, written[-2:-1], (tail, mentions, depth))


def _bars(other: _Claim, claim: _Claim) -> bool:
    if claim.owner and other.owner != claim.owner:
        return other.owner is None or other.fit >= claim.fit
    # faint/7.png and clear/7.png are two pictures, whatever is left of their folders.
    return claim.fit[0] == 1 and all((other.folder, claim.folder, other.folder != claim.folder))


def _session_folders(folder: Parts) -> list[str]:
    """Return the session's name from results/NAME/recorded_audio and the like."""
    return [folder[n + 1] for n in range(len(folder) - 2) if folder[n] in _ABOVE_SESSIONS]


def steps_from(root: Path, path: Path) -> Parts:
    """A file from elsewhere, as from --images, is known by its name alone."""
    return path.relative_to(root).parts if path.is_relative_to(root) else (path.name,)


def common_start(one: Parts, other: Parts) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


def _numberless(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def _words(name: str) -> Parts:
    return tuple(re.findall(r"[^\W_]+", name))


@cache
def _runs_of_words(name: str) -> set[Parts]:
    """Return what a name mentions: p01_mic_recorded mentions p01, but p011 does not."""
    words = _words(name)
    return {words[a:b] for a in range(len(words)) for b in range(a + 1, len(words) + 1)}
