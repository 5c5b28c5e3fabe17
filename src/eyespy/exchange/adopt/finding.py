"""Finding the files that a recording names, wherever they have been moved."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from eyespy.common.files import digest, folded
from eyespy.recordings.fixation_table import participant_of

AUDIO, PICTURE = "audio file", "picture"
# In Experiment Builder's folders, the next folder is named after the session.
_ABOVE_SESSIONS = ("results", "dataviewer")
Parts = tuple[str, ...]


@dataclass(frozen=True)
class _Claim:
    recording: Path
    written: Parts
    private: bool
    """Only one session can have made the file."""
    tail: int
    nearness: tuple[int, int]


class Finder:
    """Matches names to files by the longest tail of their path, in any letter case.

    A wrong file is worse than a missing one. So a file in another session's folder is never
    taken, nor one of several that fit equally well. Ask once for every name of every recording:
    from then on, a file that two of them claim goes to the nearer one or to neither.
    """

    def __init__(self, root: Path, files: Iterable[Path], owners: Mapping[Path, str]) -> None:
        """``owners`` gives each recording's participant."""
        self._root = root
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in dict.fromkeys(files):
            self._by_name[folded(path.name)].append(path)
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
        named = self._by_name.get(written[-1], []) if written else []
        target = self._followed(recording, steps)
        fitting = [path for path in named if self._parts(path) == target] or [
            path for path in named if not self._is_foreign(path, recording, written)
        ]
        claims = {path: self._claim(path, recording, written, kind) for path in fitting}
        top = max(((claim.tail, claim.nearness) for claim in claims.values()), default=None)
        best = [path for path, claim in claims.items() if (claim.tail, claim.nearness) == top]
        if not best:
            doubt = named and f"{self._shown(named[:1])} seems to be another session's"
        elif len(best) > 1 and len(set(map(digest, best))) > 1:
            doubt = f"it could be {self._shown(best)}"
        else:
            self._claims[best[0]].add(claims[best[0]])
            if not any(_bars(other, claims[best[0]]) for other in self._claims[best[0]]):
                return best[0]
            doubt = f"{self._shown(best[:1])} may as well belong to another session or trial"
        if doubt:
            self.doubts[recording, spelling] = doubt
        return None

    def _parts(self, path: Path) -> Parts:
        inside = path.is_relative_to(self._root)
        return tuple(map(folded, path.relative_to(self._root).parts if inside else [path.name]))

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

    def _is_foreign(self, path: Path, recording: Path, written: Parts) -> bool:
        """Tell whether one of the file's folders is named after another session."""
        own, home = self._own_names(recording, written), self._parts(recording)[:-1]
        parts = self._parts(path)
        # P01 is a sibling of P02, and day1 of day2, even if its recording is not there.
        patterns = {_numberless(name) for name in (*own, *home) if re.search(r"\d", name)}
        for folder in set(parts[:-1]) - {*home, *written}:
            runs = _runs_of_words(folder)
            if runs.isdisjoint(map(_words, own)) and (
                not runs.isdisjoint(self._all_names)
                or _numberless(folder) in patterns
                or folder in _session_folders(parts)
            ):
                return True
        return False

    def _claim(self, path: Path, recording: Path, written: Parts, kind: str) -> _Claim:
        parts, own = self._parts(path), self._own_names(recording, written)
        runs = set().union(*map(_runs_of_words, parts[:-1]))
        mentions = sum(_words(name) in runs for name in own)
        lost_its_folder = not mentions and not own.isdisjoint(written[:-1])
        return _Claim(
            recording,
            written,
            private=kind == AUDIO or (kind != PICTURE and lost_its_folder),
            tail=_common_start(parts[::-1], written[::-1]),
            nearness=(mentions, _common_start(parts[:-1], self._parts(recording)[:-1])),
        )


def _bars(other: _Claim, claim: _Claim) -> bool:
    if claim.private and other.recording != claim.recording:
        return (other.tail, other.nearness) >= (claim.tail, claim.nearness)
    # faint/7.png and clear/7.png are two pictures, whatever is left of their folders.
    folders = {each.written[-2:-1] for each in (other, claim)}
    return claim.tail == 1 and len(folders) == 2 and () not in folders


def _session_folders(parts: Parts) -> list[str]:
    """Return the session's name from results/NAME/recorded_audio/... and the like."""
    return [parts[n + 1] for n in range(len(parts) - 3) if parts[n] in _ABOVE_SESSIONS]


def _common_start(one: Parts, other: Parts) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


def _numberless(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def _words(name: str) -> Parts:
    return tuple(re.findall(r"[^\W_]+", name))


def _runs_of_words(name: str) -> set[Parts]:
    """Return what a name mentions: p01_mic_recorded mentions p01, but p011 does not."""
    words = _words(name)
    return {words[a:b] for a in range(len(words)) for b in range(a + 1, len(words) + 1)}
