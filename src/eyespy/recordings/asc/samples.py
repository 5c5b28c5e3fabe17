"""The sample lines of an ASC, in every layout."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from eyespy.recordings.asc.lines import NUMBER, PADDED, TIME, Lines, number_table
from eyespy.recordings.assembly import Columns, join
from eyespy.recordings.items import EYES

UNITS = {"GAZE": "px", "HREF": "href", "PUPIL": "raw"}
_TARGET = ("target_x", "target_y", "target_distance_mm")
_FLAGS = r"(?:[A-Z.]{3}|[A-Z.]{5})"
_TARGET_FLAGS = r"(?:\s+[A-Z.]{10,20})?"
_LINE = re.compile(
    rf"{TIME}((?:\s+{NUMBER}){{3,24}}?)(?:\s+({_FLAGS})((?:\s+{NUMBER}){{3}})?)?{_TARGET_FLAGS}\s*",
    re.ASCII,
)
_AS_PRINTED = rf"^{TIME}(?:{PADDED})+(?:\t{_FLAGS} ?(?:{PADDED})*)?{_TARGET_FLAGS}\s*$"
_NOTHING = [" " * width + "." for width in range(8)]


class SampleColumns(NamedTuple):
    """What a block's SAMPLES line declares. With no such line, ``eyes`` may be empty."""

    eyes: tuple[str, ...] = ()
    unit: str = "px"
    options: frozenset[str] = frozenset()


class Shape(NamedTuple):
    """What a line really holds, after its time."""

    n_numbers: int
    n_flags: int
    has_target: bool


def shape_of(line: bytes) -> Shape | None:
    hit = _LINE.fullmatch(line.decode("latin-1")) if len(line) < 400 else None
    return Shape(len(hit[1].split()), len(hit[2] or ""), bool(hit[3])) if hit else None


def commonest_shape(lines: Lines) -> Shape | None:
    shapes = Counter(filter(None, map(shape_of, lines.spread(9).text.to_pylist())))
    if not shapes:
        shapes = Counter(filter(None, map(shape_of, lines.spread(200).text.to_pylist())))
    return shapes.most_common(1)[0][0] if shapes else None


def guess_eye_count(shape: Shape) -> int | None:
    """Return how many eyes an undeclared line holds, or None where that is ambiguous."""
    if shape.n_flags:
        return shape.n_flags // 2
    return {3: 1, 4: 1, 5: 1, 6: 2}.get(shape.n_numbers)


def _names(layout: SampleColumns, shape: Shape) -> list[str | None] | None:
    """Name the numbers before the flags. Columns that fit no declaration stay unread."""
    eyes, unit, options = layout
    usual = [f"{eye}_{of}" for eye in eyes for of in (f"x_{unit}", f"y_{unit}", "pupil")]
    declared = {
        "VEL": [f"{eye}_{axis}_velocity_deg_s" for eye in eyes for axis in "xy"],
        "RES": ["x_px_per_deg", "y_px_per_deg"],
        "INPUT": ["input"],
    }
    more = [name for option, names in declared.items() if option in options for name in names]
    room = shape.n_numbers - len(usual)
    if "HTARGET" in options and not shape.n_flags and room == len(more) + 3:
        more += _TARGET
    if room < 0 or (len(more) != room and shape.n_flags not in (0, 1 + 2 * len(eyes))):
        return None
    return ["time_ms", *usual, *(more if len(more) == room else [None] * room)]


def read_samples(
    lines: Lines, layout: SampleColumns, block: NDArray[np.int64], extras: bool
) -> Columns:
    """Return the sound lines' values, with their ``line`` numbers. All have one declared layout."""
    fitting = _as_printed(lines)
    lines, block = lines[fitting], block[fitting]
    if not len(lines):
        return {}
    if columns := _read_alike(lines, layout, extras, _read_tabbed):
        return columns
    # Something is irregular, so each block is judged by its own lines.
    bounds = [0, *(np.flatnonzero(np.diff(block)) + 1), len(lines)]
    pieces = [
        _read_alike(lines[start:stop], layout, extras, _read_loose)
        for start, stop in pairwise(bounds)
    ]
    return join([piece for piece in pieces if piece])


def _as_printed(lines: Lines) -> NDArray[np.bool_]:
    """Find lines that lost or gained bytes and may still look like numbers."""
    fitting = np.ones(len(lines), bool)
    changes = np.flatnonzero(np.diff(lines.offsets, 2))
    if len(changes) and lines.mostly_match(_AS_PRINTED):
        odd = np.union1d(changes, changes + 1)
        fitting[odd] = lines[odd].match(_AS_PRINTED)
    return fitting


def _read_alike(
    lines: Lines,
    layout: SampleColumns,
    extras: bool,
    read: Callable[[Lines, Shape, dict[int, str]], Columns],
) -> Columns:
    shape = commonest_shape(lines)
    if shape is None:
        return {}
    if not layout.eyes:
        layout = layout._replace(eyes=EYES[: guess_eye_count(shape) or 0])
    names = _names(layout, shape) if layout.eyes else None
    if names is None:
        return {}
    usual = 1 + 3 * len(layout.eyes)
    wanted = {
        at: name
        for at, name in enumerate(names)
        if name and (extras or at < usual or name in _TARGET)
    }
    return read(lines, shape, wanted)


def _read_tabbed(lines: Lines, shape: Shape, wanted: dict[int, str]) -> Columns:
    """Read lines that all have one shape and tabs between fields; return nothing if any differs."""
    first = lines.text[0].as_py()
    if shape_of(first) != shape or first.count(b"\t") < shape.n_numbers + bool(shape.n_flags):
        return {}
    offsets = lines.offsets
    text = lines.text.buffers()[2][offsets[0] : offsets[-1]]
    if shape.has_target or _TARGET[0] in wanted.values():
        # Only a space parts the target's distance from its flags.
        array = np.frombuffer(text, np.uint8).copy()
        gap = len(first) - len(first.rstrip().rstrip(b".ABCDEFGHIJKLMNOPQRSTUVWXYZ")) + 1
        if first[-gap] == ord(" "):
            spaces = offsets[1:] - offsets[0] - gap
            if spaces.min() < 0 or (array[spaces] != ord(" ")).any():
                return {}
            array[spaces] = ord("\t")
        text = pa.py_buffer(array)
    if shape.has_target:
        wanted = wanted | dict(enumerate(_TARGET, shape.n_numbers + 2))
    types = {f"f{at}": pa.float64() for at in wanted}
    try:
        table = pyarrow.csv.read_csv(
            text,
            pyarrow.csv.ReadOptions(
                autogenerate_column_names=True, use_threads=False, block_size=text.size + 1
            ),
            pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False),
            pyarrow.csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=_NOTHING
            ),
        )
    except pa.ArrowException:
        return {}
    values = [column.to_numpy() for column in table.columns]
    # The CSV reader is more liberal than the format: it takes "inf" and "1e300".
    if len(table) != len(lines) or any((np.abs(column) > 1e12).any() for column in values):
        return {}
    return {"line": lines.numbers, **dict(zip(wanted.values(), values, strict=True))}


def _read_loose(lines: Lines, shape: Shape, wanted: dict[int, str]) -> Columns:
    """Read the lines that have this shape, with or without a target, however they are spaced."""
    start = rf"^{TIME}(?:\s+{NUMBER}){{{shape.n_numbers}}}"
    start += rf"\s+[A-Z.]{{{shape.n_flags}}}" if shape.n_flags else ""
    plain = lines.match(rf"{start}{_TARGET_FLAGS}\s*$")
    remote = lines.match(rf"{start}(?:\s+{NUMBER}){{3}}{_TARGET_FLAGS}\s*$") & (shape.n_flags > 0)
    if not (plain | remote).any():
        return {}
    lines, remote = lines[plain | remote], remote[plain | remote]
    words = lines.words()
    table = number_table(words, 0, max(wanted) + 1)
    columns: Columns = {"line": lines.numbers, **{name: table[at] for at, name in wanted.items()}}
    if remote.any():
        targets = np.full((3, len(lines)), np.nan)
        first = shape.n_numbers + 2
        targets[:, remote] = number_table(words.filter(remote), first, first + 3)
        columns |= zip(_TARGET, targets, strict=True)
    return columns
