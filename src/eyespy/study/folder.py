"""The study folder: where everything is, and its settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from eyespy.common.errors import InputError
from eyespy.common.files import folded, require_safe_name
from eyespy.study.adoption import ADOPTION
from eyespy.study.identity import folders_with_records, identity_of
from eyespy.study.keys import FIRST_SESSION, SessionKey
from eyespy.study.session import JOURNAL
from eyespy.study.settings.base import read_settings
from eyespy.study.settings.rig import Rig
from eyespy.study.settings.study import Settings

SET_ASIDE = "set-aside"
DUMMY_HOST = ".dummy-host"
"""The simulated Host PC's disk, inside the study, so that it outlives a killed session."""


def _is_study(folder: Path) -> bool:
    """A session's folder has a study.toml too: the copy of the settings as run."""
    return (folder / "study.toml").is_file() and not (folder / JOURNAL).exists()


@dataclass(frozen=True)
class Study:
    """A study folder with its validated study.toml and rig.toml."""

    root: Path
    settings: Settings
    given_rig: Rig | None
    """A study that only analyses needs none."""

    @classmethod
    def open(cls, folder: Path | str) -> Self:
        root = Path(folder)
        if not _is_study(root):
            around = next(filter(_is_study, root.resolve().parents), None)
            if around and root.exists():
                raise InputError(f"{root}: this is only a part of a study. Name {around} itself.")
            raise InputError(
                f"{root}: this is not a study folder, because it has no study.toml. "
                "Check the path, or make a study with 'eyespy init'."
            )
        settings = read_settings(root / "study.toml", Settings)
        rig = root / "rig.toml"
        return cls(root, settings, read_settings(rig, Rig) if rig.exists() else None)

    @property
    def rig(self) -> Rig:
        if self.given_rig is None:
            raise InputError(
                f"{self.root / 'rig.toml'}: there is no such file, and this command needs the "
                "lab's screen and devices. Copy one from a study that 'eyespy init' made."
            )
        return self.given_rig

    @property
    def stimuli(self) -> Path:
        return self.root / "stimuli"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def cache(self) -> Path:
        """Saved analysis steps, in one folder a participant."""
        return self.results / ".cache"

    def backup_root(self, backup_folder: str) -> Path:
        """Return the place that a rig's ``backup_folder`` names."""
        return self.root / Path(backup_folder).expanduser()

    def review_folder(self, participant: str) -> Path:
        return self.root / "review" / require_safe_name(participant, "a participant's code")

    def session_folder(self, participant: str, task: str, session: str = FIRST_SESSION) -> Path:
        """Return where a session lies, even in data/lab2/, or else where a new one goes."""
        require_safe_name(participant, "a participant's code")
        require_safe_name(session, "a session's name")
        key = SessionKey(participant, task, session)
        usual = self.data / key.path
        if usual.exists():
            return usual
        return next(
            (f for f in self.recorded_folders() if is_place_of(f, key) and _holds(f, key)), usual
        )

    def placed(self, path: str, key: SessionKey, folder: Path) -> str:
        """Return a path from the study as it is now that its session lies in ``folder``."""
        inner = path.removeprefix(f"data/{key.path}/")
        return path if inner == path else (folder / inner).relative_to(self.root).as_posix()

    def recorded_folders(self) -> list[Path]:
        """Return the folder of every session under data/, at any depth."""
        return list(folders_with_records(self.data))

    def codes(self) -> list[str]:
        """Return the participants' codes that are taken, as their sessions' records spell them."""
        identities = filter(None, map(identity_of, self.recorded_folders()))
        found = {folded(home.name): home.name for home in self.data.glob("[!.]*/")}
        found |= {folded(each.key.participant): each.key.participant for each in identities}
        return sorted(found.values())

    def session_folders(self) -> list[Path]:
        """Return those that have a journal, sorted by participant and task."""
        return [folder for folder in self.recorded_folders() if (folder / JOURNAL).exists()]

    def adopted_folders(self) -> list[Path]:
        """Return the folders of the sessions that another program ran, sorted likewise."""
        return [folder for folder in self.recorded_folders() if (folder / ADOPTION).exists()]


def is_place_of(folder: Path, key: SessionKey) -> bool:
    """Tell whether a folder is named for a session, at whatever depth and in whatever case."""
    return folded(SessionKey.of_folder(folder).path) == folded(key.path)


def _holds(folder: Path, key: SessionKey) -> bool:
    return (identity := identity_of(folder)) is not None and identity.key == key
