"""Lines of ASC text in bulk: matching them, and turning their fields into numbers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

TIME = r"\d{1,10}(?:[.,]\d{1,9})?"
NUMBER = r"(?:-?\d{1,12}(?:[.,]\d{0,12})?(?:[eE][+-]?0?\d{1,2})?|\.|-?[Nn]a[Nn]|NA)"
PADDED = r"\t(?:[ \d.-]{7}|[\d.-]{8,}| ?[\d.]+e\+\d+| +\.)"
"""A field as edf2asc prints it, seven characters wide unless it needs more."""


@dataclass(frozen=True)
class Lines:
    """Lines as bytes, each with its line ending, and their numbers in the file."""

    text: pa.Array
    numbers: NDArray[np.int64]

    @classmethod
    def split(cls, text: bytes, ends: NDArray[np.int64], first_number: int) -> Self:
        """Return the lines of ``text`` that stop at ``ends``, without copying it."""
        buffers = [None, pa.py_buffer(np.append(0, ends)), pa.py_buffer(text)]
        numbers = np.arange(first_number, first_number + len(ends))
        return cls(pa.Array.from_buffers(pa.large_binary(), len(ends), buffers), numbers)

    @classmethod
    def merge(cls, parts: list[Self]) -> Self:
        """Return the lines of all the parts, in the order of the file."""
        if len(parts) == 1:
            return parts[0]
        numbers = np.concatenate([part.numbers for part in parts])
        lines = cls(pa.concat_arrays([part.text for part in parts]), numbers)
        return lines if (np.diff(numbers) > 0).all() else lines[np.argsort(numbers)]

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: NDArray[Any] | slice) -> Self:
        if isinstance(rows, slice):
            return type(self)(self.text[rows], self.numbers[rows])
        if rows.dtype != bool:
            return type(self)(self.text.take(rows), self.numbers[rows])
        if rows.all():
            return self
        mask = pa.Array.from_buffers(
            pa.bool_(), len(rows), [None, pa.py_buffer(np.packbits(rows, bitorder="little"))]
        )
        return type(self)(self.text.filter(mask), self.numbers[rows])

    @property
    def offsets(self) -> NDArray[np.int64]:
        first = self.text.offset
        return np.frombuffer(self.text.buffers()[1], np.int64)[first : first + len(self) + 1]

    def leading_bytes(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.text.buffers()[2], np.uint8)[self.offsets[:-1]]

    def without(self, numbers: list[NDArray[np.int64]]) -> Self:
        """Return these lines, less those of them that have the given numbers."""
        kept = np.ones(len(self), bool)
        for some in numbers:
            kept[np.searchsorted(self.numbers, some)] = False
        return self[kept]

    def match(self, pattern: str) -> NDArray[np.bool_]:
        hits = pc.match_substring_regex(self.text, pattern)
        return np.array(hits.to_numpy(zero_copy_only=False))

    def spread(self, most: int) -> Self:
        """Return up to ``most`` lines from all over."""
        return self[np.unique(np.linspace(0, len(self) - 1, most).astype(int))]

    def words(self, max_splits: int | None = None) -> pa.Array:
        trimmed = pc.ascii_rtrim_whitespace(self.text.view(pa.large_string()))
        return pc.ascii_split_whitespace(trimmed, max_splits=max_splits)

    def mostly_match(self, pattern: str) -> bool:
        """Tell whether a program wrote these lines to a pattern, so that a misfit is damage."""
        return len(self) >= 20 and bool(self.spread(64).match(pattern).mean() >= 0.9)


def as_numbers(words: pa.Array) -> NDArray[np.float64]:
    """Convert words that match NUMBER."""
    absent = pc.is_in(words, pa.array([".", "NA"], words.type))
    pointed = pc.replace_substring(pc.if_else(absent, None, words), ",", ".")
    return np.array(pointed.cast(pa.float64()).to_numpy(zero_copy_only=False))


def number_table(words: pa.Array, start: int, stop: int) -> NDArray[np.float64]:
    """Return the fields ``start`` to ``stop`` of every line, with shape (fields, lines)."""
    firsts = words.offsets.to_numpy()[:-1]
    wanted = (firsts + np.arange(start, stop)[:, None]).ravel()
    return as_numbers(words.values.take(wanted)).reshape(stop - start, len(words))
