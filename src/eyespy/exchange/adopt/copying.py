"""Copying a recording and its files into the study. Nothing there is ever overwritten."""

import filecmp
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from eyespy.common.errors import InputError
from eyespy.common.files import file_stem, folded, replacing
from eyespy.common.holds import rename
from eyespy.common.outputs import scratch_in
from eyespy.exchange.adopt.finding import AUDIO, PICTURE
from eyespy.sessions.adopted.files import NamedFile
from eyespy.study.adoption import SHOWN, SOUNDS, Adoption
from eyespy.study.folder import Study


class Copier:
    """Copies files into a study, and can take back those that it copied last."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._fresh: list[Path] = []
        self._listed: dict[Path, dict[str, Path]] = {}

    def keep(self) -> None:
        """Make final all that has been copied so far."""
        self._fresh.clear()

    @contextmanager
    def tentatively(self) -> Iterator[None]:
        """Take back what is copied in this block, unless ``keep`` is called."""
        earlier = set(self._fresh)
        try:
            yield
        finally:
            while self._fresh and self._fresh[-1] not in earlier:
                self._remove(self._fresh.pop())

    def _remove(self, path: Path) -> None:
        self._listed.clear()
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        with suppress(OSError):  # up to the first folder that holds something else
            for parent in path.relative_to(self._study.root).parents[:-1]:
                (self._study.root / parent).rmdir()

    def store(self, file: Path, folder: Path) -> Path:
        """Return a copy in ``folder``: the one that is there, or a new one under a free name."""
        stem = file_stem(file.stem.lstrip("-"))
        if folder not in self._listed:
            self._listed[folder] = {folded(path.name): path for path in folder.glob("*")}
        there = self._listed[folder]
        name, number = f"{stem}{file.suffix}", 1
        while taken := there.get(folded(name)):
            if filecmp.cmp(file, taken, shallow=False):
                return taken
            number += 1
            name = f"{stem}-{number}{file.suffix}"
        there[folded(name)] = self.copy(file, folder / name)
        return folder / name

    def copy(self, file: Path, target: Path) -> Path:
        with replacing(target) as draft:
            shutil.copyfile(file, draft)
        self._fresh.append(target)
        return target

    def add_session(self, record: Adoption, recording: Path, named: Iterable[NamedFile]) -> None:
        """Make a session's folder, which appears whole or not at all."""
        folder = self._study.session_folder(*record.key)
        if folder.exists():
            raise InputError(
                f"{recording}: its place, {folder}, is taken and is never overwritten. Move that "
                "folder out of the study, or give this recording another name with --participant."
            )
        # The draft lies with the participant, so that a withdrawal also erases a forgotten one.
        for forgotten in folder.parent.glob(".partial-*"):
            shutil.rmtree(forgotten, ignore_errors=True)
        self._fresh.append(folder)
        with scratch_in(folder.parent) as scratch:
            draft = scratch / "session"
            draft.mkdir()
            shutil.copyfile(recording, draft / record.recording)
            files = self._store_named(named, draft, folder)
            record.with_files(files, draft).write(draft)
            rename(draft, folder)

    def add_files(self, record: Adoption, named: Iterable[NamedFile]) -> dict[str, str]:
        """Copy more files for a session that is there, and return where they are."""
        folder = self._study.session_folder(*record.key)
        n_fresh = len(self._fresh)
        files = self._store_named(named, folder, folder)
        del self._fresh[n_fresh:]  # they are the session's, whatever becomes of the new choices
        return files

    def _store_named(self, named: Iterable[NamedFile], draft: Path, folder: Path) -> dict[str, str]:
        files = {}
        for each in named:
            if each.path is None:
                continue
            if each.kind == PICTURE:
                copy = self.store(each.path, self._study.stimuli / SHOWN)
            else:
                inner = SOUNDS if each.kind == AUDIO else "dataviewer"
                copy = folder / inner / self.store(each.path, draft / inner).name
            files[each.spelling] = copy.relative_to(self._study.root).as_posix()
        return files
