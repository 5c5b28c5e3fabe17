"""Deciding what becomes of each recording: new, known, withdrawn or refused."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from eyespy.common import pictures
from eyespy.common.errors import InputError
from eyespy.common.files import digest, folded, is_safe_name
from eyespy.common.progress import track
from eyespy.common.wording import how_many
from eyespy.exchange.adopt.copying import Copier
from eyespy.exchange.adopt.finding import Finder
from eyespy.exchange.adopt.naming import Namer
from eyespy.exchange.adopt.source import Original, files_under, read_originals
from eyespy.exchange.adopt.summary import Adopted, hints
from eyespy.recordings.identity import participant_of, started
from eyespy.recordings.read import SUFFIXES
from eyespy.sessions.adopted.files import NamedFile
from eyespy.sessions.from_recording import named_files, read_adopted
from eyespy.sessions.shape import Session
from eyespy.study.adoption import Adoption, read_withdrawn
from eyespy.study.folder import Study
from eyespy.study.keys import SessionKey
from eyespy.study.settings.adopt import Adopt

_MOST_DOUBTS = 3


@dataclass
class Intake:
    study: Study
    copier: Copier
    done: Adopted
    confirm: Callable[[Session], None]
    """Called whenever the choices have proved good for a recording."""
    read_all: bool
    """The choices are new, so they are also tried on the recordings that the study has."""

    def __post_init__(self) -> None:
        self._choices = self.study.settings.adopt or Adopt()
        self._hints: list[str] | None = None
        self._pictures: list[Path] = []
        self._known: dict[str, Adoption] = {}
        for folder in self.study.adopted_folders():
            record = Adoption.read(folder)
            self._known |= dict.fromkeys(record.digests, record)

    def take(self, source: Path, given_pictures: Sequence[Path]) -> None:
        """Adopt from a folder, or one recording with what lies around it."""
        root = source if source.is_dir() else source.parent
        own = self.study.root.resolve()
        files = [path for path in files_under(root) if not path.is_relative_to(own)]
        self._pictures = [path for path in files if path.suffix.lower() in pictures.SUFFIXES]
        self._namer = Namer(root, self._pictures)
        wanted = files if source.is_dir() else [source]
        originals, unread = read_originals(root, wanted, self._choices.participant)
        if originals and not any(original.key for original in originals):
            raise InputError(
                f"{source}: the pattern {self._choices.participant} finds no participant in any "
                f"path, such as {originals[0].path.relative_to(root).as_posix()}. Correct "
                "--participant."
            )
        self._report_unread(unread, originals)
        finder = Finder(root, [*files, *given_pictures], _owners(files, originals))
        for original in originals:  # so that the finder knows every claim before it grants one
            with suppress(InputError):
                named_files(
                    original.recording, self._choices, partial(finder.locate, original.path)
                )
        for original in track(self._admitted(originals, root), "Adopting"):
            try:
                self._take_one(original, finder)
            except InputError as fault:
                self.done.failed[original.path] = self._explained(fault, original)
        if not (len(self.done.sessions) or self.done.n_unchanged or self.done.n_withdrawn):
            raise InputError(
                "\n".join(["nothing was adopted.", *self.done.failed.values(), *self.done.notes])
                if originals or unread
                else f"{source}: there is no .edf or .asc file in it. Name the folder that holds "
                "the recordings, at any depth."
            )
        self.done.hints += self._hints or []
        screens = {Adoption.read(folder).screen_px for folder in self.study.adopted_folders()}
        if len(screens) > 1:
            sizes = ", ".join(f"{width}x{height}" for width, height in sorted(screens))
            self.done.notes.append(
                f"The recordings have different screens ({sizes}). Only those with the commonest "
                "are analysed, so give the others a study of their own."
            )

    def _explained(self, fault: InputError, original: Original) -> str:
        """Name the original, since its copy is gone."""
        said = str(fault).removeprefix(f"{original.path}: ").removeprefix(f"{original.path.name}: ")
        return f"{original.path}: {said}"

    def _report_unread(self, unread: dict[Path, str], originals: Sequence[Original]) -> None:
        read = {(each.path.parent, folded(participant_of(each.path.name))) for each in originals}
        for path, why in unread.items():
            if (path.parent, folded(participant_of(path.name))) in read:
                self.done.notes.append(f"{path.name} cannot be read, so its namesake is used.")
            else:
                self.done.failed[path] = why

    def _record_of(self, original: Original) -> Adoption | None:
        return next(filter(None, map(self._known.get, sorted(original.digests))), None)

    def _admitted(self, originals: Sequence[Original], root: Path) -> list[Original]:
        """Return the known recordings, and the new ones that have a key of their own."""
        withdrawn = read_withdrawn(self.study.root)
        codes = {folded(code): code for code in self.study.codes()}
        admitted, by_key = [], defaultdict(list)
        for original in originals:
            if original.digests & withdrawn:
                self.done.n_withdrawn += 1
            elif self._record_of(original):
                admitted.append(original)
            elif key := original.key:
                # Windows and macOS would give p01 and P01 one folder.
                code = codes.setdefault(folded(key.participant), key.participant)
                key = key._replace(participant=code)
                by_key[folded(key.path)].append(replace(original, key=key))
            else:
                self.done.notes.append(
                    f"{original.path.relative_to(root).as_posix()} is passed over: the pattern "
                    f"{self._choices.participant} finds no participant in that path."
                )
        for first, *rivals in by_key.values():
            if not rivals:
                admitted.append(first)
                continue
            for original in (first, *rivals):
                self.done.failed[original.path] = (
                    f"{original.path}: {len(rivals) + 1} different recordings would all be "
                    f"{first.key}. Tell them apart with --participant: '(?P<participant>[^/]+)/"
                    "[^/]+$' takes the folder's name, and a group (?P<session>...) the visit."
                )
        return admitted

    def _take_one(self, original: Original, finder: Finder) -> None:
        known = self._record_of(original)
        # Files that were copied before stay as they are.
        had = {
            spelling: path
            for spelling, copy in (known.files if known else {}).items()
            if (path := self.study.root / copy).is_file()
        }

        def locate(spelling: str, kind: str) -> Path | None:
            return had.get(spelling) or finder.locate(original.path, spelling, kind)

        named = named_files(original.recording, self._choices, locate)
        wanted = [each for each in named if each.spelling not in had]
        key = self._renew(known, original, wanted) if known else self._add(original, wanted)
        doubts = [
            f"{each.spelling} was not taken, because {doubt}"
            for each in wanted
            if each.path is None and (doubt := finder.doubts.get((original.path, each.spelling)))
        ]
        self.done.tell(key, *doubts[:_MOST_DOUBTS])
        if more := doubts[_MOST_DOUBTS:]:
            self.done.tell(key, f"Likewise for {how_many(len(more), 'more file')}.")

    def _add(self, original: Original, named: Sequence[NamedFile]) -> SessionKey:
        assert original.key
        recording, name = original.recording, original.path.name
        screen_px = recording.screen_px or self._choices.screen_px
        if screen_px is None:
            raise InputError(
                "it does not give the screen's size. Add it, as in --screen 1920x1080."
            )
        record = Adoption(
            **original.key._asdict(),
            kind="simulated" if "(simulated)" in " ".join(recording.header) else "real",
            started=started(recording),
            recording=name if is_safe_name(name) else f"recording.{recording.format}",
            screen_px=screen_px,
            files={},
            names=self._namer.names(named),
            digests=tuple(sorted(original.digests)),
        )
        with self.copier.tentatively():
            self.copier.add_session(record, original.path, named)
            self._try(record.key, original, new=True)
        stems = {folded(participant_of(path.name)) for path in (original.path, *original.twins)}
        if len(stems) > 1:
            names = ", ".join(path.name for path in (original.path, *original.twins))
            self.done.tell(record.key, f"These hold one and the same recording: {names}.")
        return record.key

    def _renew(
        self, record: Adoption, original: Original, named: Sequence[NamedFile]
    ) -> SessionKey:
        key, folder = record.key, self.study.session_folder(*record.key)
        if original.key and folded(original.key.path) != folded(key.path):
            self.done.notes.append(
                f"{original.path.name} was adopted as {key}, and stays so. To make it "
                f"{original.key}, delete {folder} and adopt again."
            )
        elif digest(original.path) not in record.digests:
            self.done.tell(
                key,
                f"{original.path.name} is another copy of its recording. To use that one, "
                f"delete {folder} and adopt again.",
            )
        files = self.copier.add_files(record, named)
        digests = tuple(sorted(original.digests.union(record.digests)))
        if files or digests != record.digests:
            names = record.names | self._namer.names(named)
            update = {"names": names, "digests": digests}
            record.with_files(files, folder).model_copy(update=update).write(folder)
        if named or self.read_all:
            self._try(key, original, new=False)
        else:
            self.done.n_unchanged += 1
        return key

    def _try(self, key: SessionKey, original: Original, *, new: bool) -> None:
        """Read a session as the analysis will, so that a wrong choice shows now."""
        folder = self.study.session_folder(*key)
        session, record = read_adopted(self.study, folder), Adoption.read(folder)
        if record.n_trials != len(session.trials):
            record.model_copy(update={"n_trials": len(session.trials)}).write(folder)
        self.confirm(session)
        self.done.add(session, new=new)
        if self._hints is None:
            self._hints = hints(session, original.recording, self._choices, self._pictures)


def _owners(files: Sequence[Path], originals: Sequence[Original]) -> dict[Path, str]:
    """Return every recording's participant. One that is not adopted still owns its files."""
    twins = {twin for original in originals for twin in original.twins}
    recordings = [path for path in files if path.name.lower().endswith(SUFFIXES)]
    owners = {path: participant_of(path.name) for path in recordings if path not in twins}
    for original in originals:
        key = original.key
        owners[original.path] = key.participant if key else participant_of(original.path.name)
    return owners
