"""Saved results of analysis steps, found again by a digest of all that went into them."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd
import pyarrow as pa

import eyespy
from eyespy.common.errors import EyespyError
from eyespy.common.holds import rename
from eyespy.common.memory import release_memory
from eyespy.common.outputs import scratch_in

Tables = Mapping[str, pd.DataFrame]
_CONTENTS = "contents.json"


class Replaced(EyespyError):
    """A step was read after a newer one took its place."""


@cache
def code_digest() -> str:
    """Return a digest of the package's source, so that changed code never reuses a result."""
    package = Path(eyespy.__file__).parent
    names = sorted(
        path.relative_to(package).as_posix()
        for path in package.rglob("*")
        if path.suffix in (".py", ".html", ".css")
    )
    # A checkout on Windows is the same code.
    sources = ((package / name).read_bytes().replace(b"\r\n", b"\n") for name in names)
    return hashlib.sha256(b"".join(sources)).hexdigest()


def key_of(*inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs, default=repr).encode()).hexdigest()[:16]


def stamps(paths: Iterable[Path]) -> list[tuple[str, int, int]]:
    """Return the name, size and time of last change of those files that exist."""
    found = []
    for path in paths:
        with suppress(FileNotFoundError, NotADirectoryError):
            stat = path.stat()
            found.append((path.name, stat.st_size, stat.st_mtime_ns))
    return found


@dataclass(frozen=True)
class Step:
    """A folder of Arrow tables. It exists only whole, and reading it runs no code."""

    folder: Path

    @classmethod
    def of(cls, parent: Path, name: str, *inputs: object) -> "Step":
        return cls(parent / f"{name}-{key_of(*inputs)}")

    @property
    def done(self) -> bool:
        """Whether every file is as it was saved. A step that was damaged is done again."""
        try:
            saved = list(map(tuple, json.loads((self.folder / _CONTENTS).read_bytes())))
            return saved == stamps(self.folder / name for name, *_ in saved)
        except (OSError, ValueError, TypeError):
            return False

    def save(self, tables: Tables, more: Callable[[Path], None] | None = None) -> None:
        """Store ``tables``, and whatever ``more`` writes, in place of this step's older results."""
        parent, name = self.folder.parent, self.folder.name.rpartition("-")[0]
        with scratch_in(parent) as scratch:
            draft = scratch / "new"
            draft.mkdir()
            for key, table in tables.items():
                arrow = pa.Table.from_pandas(table, preserve_index=False, nthreads=1)
                with pa.ipc.new_file(str(draft / f"{key}.arrow"), arrow.schema) as writer:
                    writer.write(arrow)
            if more:
                more(draft)
            (draft / _CONTENTS).write_bytes(json.dumps(stamps(draft.iterdir())).encode())
            for old in parent.glob(f"{name}-*"):
                rename(old, scratch / old.name)
            rename(draft, self.folder)
        release_memory()  # or it lies idle beside the speech model

    def arrow(self, name: str, columns: list[str] | None = None) -> pa.Table | None:
        """Return a table, or those of its ``columns`` that it has; None if it was not made."""
        if (path := self.folder / f"{name}.arrow").exists():
            table = pa.ipc.open_file(path.read_bytes()).read_all()
            if not columns:
                return table
            table = table.select([name for name in columns if name in table.column_names])
            # A copy lets go of the other columns' bytes.
            return table.take(pa.arange(0, len(table)))
        if not self.folder.exists():
            raise Replaced(
                f"{self.folder}: another analysis has replaced these results. Run this one again."
            )
        return None

    def table(self, name: str) -> pd.DataFrame:
        return gather([self], name)


def gather(
    steps: Iterable[Step],
    name: str,
    columns: list[str] | None = None,
    spellings: Mapping[str, str] | None = None,
    *,
    coded: bool = False,
) -> pd.DataFrame:
    """Join one table of many steps, passing over those that lack it. ``spellings`` renames.

    ``coded`` gives text as categories, which take a fraction of the memory.
    """
    wanted = columns and [
        *columns,
        *(own for own, to in (spellings or {}).items() if to in columns),
    ]
    found = [table for step in steps if (table := step.arrow(name, wanted)) is not None]
    if spellings:
        found = [t.rename_columns([spellings.get(n, n) for n in t.column_names]) for t in found]
    found = [table.select(columns) if columns else table for table in found]
    if not found:
        return pd.DataFrame(columns=columns)
    # pandas would join a column's pieces anew for each selection of rows.
    whole = pa.concat_tables(found, promote_options="permissive").combine_chunks()
    del found
    release_memory()
    return whole.to_pandas(strings_to_categorical=coded)
