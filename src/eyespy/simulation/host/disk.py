"""The Host's disk: its data files, and the state that outlives an experiment's process."""

from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel, ValidationError

from eyespy.common.errors import InputError, require_known_version
from eyespy.common.files import write_text
from eyespy.recordings.edf import writer as edf_writer
from eyespy.recordings.items import Setup

FORMAT_VERSION = 1


class State(BaseModel):
    format_version: int = FORMAT_VERSION
    time_ms: float | None = None
    """The tracker's time when this was saved."""
    open_file: str | None = None
    recording: Setup | None = None


class Disk:
    """Each write is one system call, so a killed process leaves whole records."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        self._state_path = self._folder / "state.json"
        self._stream: BinaryIO | None = None
        self.preamble: list[str] | None = None
        """The header's lines, for as long as the open file has no record."""
        self.state = State()
        if self._state_path.exists():
            try:
                self.state = State.model_validate_json(self._state_path.read_bytes())
            except ValidationError:
                raise InputError(
                    f"{self._state_path}: the dummy tracker's state is damaged. Delete the file."
                ) from None
            require_known_version(self._state_path, self.state.format_version, FORMAT_VERSION)

    def path(self, name: str) -> Path:
        return self._folder / name.upper()

    def save(self, time_ms: float) -> None:
        self.state.time_ms = time_ms
        write_text(self._state_path, self.state.model_dump_json())

    def open(self, name: str, host_line: str, time_ms: float) -> None:
        """Start a file, in place of any other of that name."""
        self.close(time_ms)
        self._folder.mkdir(parents=True, exist_ok=True)
        self.preamble = []
        self.state.open_file = name.upper()
        self.add_preamble(host_line)
        self.save(time_ms)

    def add_preamble(self, line: str) -> None:
        assert self.preamble is not None and self.state.open_file
        self.preamble.append(line)
        header = edf_writer.header(datetime.now(), self.preamble)
        self.path(self.state.open_file).write_bytes(header)

    def write(self, records: bytes) -> None:
        if self.state.open_file:
            self.preamble = None
            self._stream = self._stream or self.path(self.state.open_file).open("ab", buffering=0)
            self._stream.write(records)

    def close(self, time_ms: float) -> None:
        if name := self.state.open_file:
            self.release()
            # The state goes first: a file may lack its end mark, but must never get two.
            self.state.open_file = self.preamble = None
            self.save(time_ms)
            with self.path(name).open("ab") as stream:
                stream.write(edf_writer.end())

    def release(self) -> None:
        """Let go of the file's handle. To the Host the file stays open."""
        if self._stream:
            self._stream.close()
            self._stream = None
