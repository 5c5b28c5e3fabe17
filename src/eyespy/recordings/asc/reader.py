"""Reading ASC, the text that SR Research's edf2asc makes of an EDF."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eyespy.recordings.asc import checks as asc_checks
from eyespy.recordings.asc import events as asc_events
from eyespy.recordings.asc.blocks import Blocks
from eyespy.recordings.asc.lines import TIME, Lines
from eyespy.recordings.asc.samples import SampleColumns, read_samples
from eyespy.recordings.assembly import Columns, Found, Growing, join, mark_missing, select
from eyespy.recordings.sampling import usual_period_ms

LINE_LIMIT_BYTES = 100_000
_SHORTEST_SAMPLE_BYTES = 28
_WORKERS = 2
_BATCH_LINES = 50_000
# The end of an event repeats its start, and updates add nothing to it.
_NOT_NEEDED = rf"^(?:S(?:FIX|SACC|BLINK)\s+[LR]\s+{TIME}\s*$|[#;/]|UFIX|FIXUPDATE)"
_PLAIN = {"inputs": ("INPUT", ("value",)), "buttons": ("BUTTON", ("button", "pressed"))}


def parse_asc(chunks: Iterable[bytes], size_bytes: int = 0, *, extras: bool = False) -> Found:
    """Return all that is sound in an ASC, given as pieces that may end anywhere.

    Knowing ``size_bytes`` saves copying the samples as they grow.
    """
    # Arrow reads the samples without the interpreter's lock, while the next lines are sorted.
    with ThreadPoolExecutor(_WORKERS) as workers:
        parser, rest = _Parser(size_bytes, extras, workers), b""
        for chunk in chunks:
            text = rest + chunk
            ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1
            # What is too long for a line is rubbish, and is not carried along.
            rest = text[ends[-1] if len(ends) else 0 :]
            rest = rest if len(rest) < LINE_LIMIT_BYTES else b"\0"
            if len(ends):
                parser.read(text, ends)
        parser.read_unended(rest)
        return parser.finish()


class _Parser:
    """Block lines and samples are read as they come. The few other lines wait for a batch."""

    def __init__(self, size_bytes: int, extras: bool, workers: Executor) -> None:
        self.extras, self.workers = extras, workers
        self.found = Found()
        self.blocks = Blocks()
        self.n_lines = 0
        self.last_line = b""
        self.header: list[bytes] = []
        self.under_way: deque[Future[tuple[Columns, Lines]]] = deque()
        self.waiting: list[Lines] = []
        self.samples = Growing(size_bytes // _SHORTEST_SAMPLE_BYTES)
        self.messages: list[Columns] = []
        self.texts: list[pa.Array] = []
        self.continuations: dict[int, list[bytes]] = {}
        """Further lines of messages, by the number of the message's own line."""
        self.continued: dict[int, int] = {}
        self.unread: list[NDArray[np.int64]] = []

    def read(self, text: bytes, ends: NDArray[np.int64]) -> None:
        lines = Lines.split(text, ends, self.n_lines + 1)
        is_sample = lines.leading_bytes() - ord("0") < 10
        others = self._read_block_lines(lines[~is_sample])
        groups = list(self._by(lines[is_sample], "layout")) if is_sample.any() else []
        self.under_way.append(self.workers.submit(_read_samples, groups, others, self.extras))
        self._collect(leave=_WORKERS)
        self.n_lines += len(lines)
        self.last_line = lines.text[-1].as_py()

    def _collect(self, leave: int) -> None:
        while len(self.under_way) > leave:
            samples, others = self.under_way.popleft().result()
            if samples:
                self.samples.append(samples)
            self.waiting += [others] * bool(len(others))
        if sum(map(len, self.waiting)) > (_BATCH_LINES if leave else 0):
            lines, self.waiting = Lines.merge(self.waiting), []
            for read in (self._read_messages, self._read_events):
                lines = lines.without(list(read(lines)))
            self._read_leftovers(lines)

    def read_unended(self, line: bytes) -> None:
        """Keep a last line that has no line ending only if nothing can be missing from it."""
        if not line.strip(b"\x1a \t\r"):
            return
        words, before = line.split(), self.last_line.rstrip()
        blocks = self.blocks.blocks
        if line.startswith(b"MSG"):
            whole = len(words) > 2 and (not blocks or blocks[-1].closed)
        elif line.startswith(b"END"):
            whole = len(words) > 2 and (b"RES" not in words or line.rstrip()[-3:-2] == b".")
        elif line[:1].isdigit():
            whole = len(words) == len(before.split()) and len(words[-1]) >= len(before.split()[-1])
            whole = whole and (b"." in words[-1][-2:] or words[-1][-1:].isalpha())
        else:
            whole = line.startswith((b"SFIX", b"SSACC", b"SBLINK", b"**", b"BUTTON"))
        if whole:
            self.read(line + b"\n", np.array([len(line) + 1]))
        if not whole or line.startswith(b"MSG"):
            fate = "its message may be incomplete" if whole else "that line was left out"
            number = self.n_lines + (not whole)
            self.found.damage.append(f"The file stops within line {number:,}: {fate}.")

    def _by(self, lines: Lines, setting: str) -> Iterator[tuple[Any, Lines, NDArray[np.int64]]]:
        """Group lines by a setting of their blocks, so that many small blocks are read as one."""
        stretch = self.blocks.stretch_of(lines.numbers)
        values = [getattr(s, setting) for s in self.blocks.stretches[stretch[0] : stretch[-1] + 1]]
        codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
        if len(codes) == 1:
            yield values[0], lines, stretch
            return
        code_of = np.array([codes[value] for value in values])[stretch - stretch[0]]
        for value, code in codes.items():
            if (rows := code_of == code).any():
                yield value, lines[rows], stretch[rows]

    def _read_block_lines(self, others: Lines) -> Lines:
        """Read the header and the lines about blocks, and return the rest."""
        lines = others[others.match(r"^(?:\*\*|START|END|SAMPLES|EVENTS|PUPIL|V?PRESCALER)")]
        taken = []
        for number, line in zip(lines.numbers.tolist(), lines.text.to_pylist(), strict=True):
            if line.startswith(b"**"):
                self.header += [line[2:].strip()] * (not self.blocks.blocks)
                taken.append(number)
            elif len(line) < 400 and self.blocks.read(number, line.decode("latin-1")):
                taken.append(number)
        return others.without([np.array(taken, np.int64)])

    def _read_messages(self, lines: Lines) -> Iterator[NDArray[np.int64]]:
        numbers, time_ms, text = asc_events.read_messages(lines)
        self.messages.append({"line": numbers, "time_ms": time_ms})
        self.texts.append(text)
        yield numbers

    def _read_events(self, lines: Lines) -> Iterator[NDArray[np.int64]]:
        for kind, keyword in asc_events.KEYWORDS.items():
            if len(chosen := lines[lines.match(f"^{keyword}")]):
                for href, group, _ in self._by(chosen, "href_events"):
                    for events in asc_events.read_events(group, kind, href):
                        asc_events.mend_starts(events, lines, kind)
                        self.found.pieces[kind].append(events)
                        yield events["line"]
        for kind, (keyword, names) in _PLAIN.items():
            self.found.pieces[kind].append(rows := asc_events.read_plain(lines, keyword, names))
            yield rows["line"]

    def _read_leftovers(self, lines: Lines) -> None:
        """Text right after a message continues it. Anything else is damage."""
        lines = lines[~lines.match(_NOT_NEEDED)]
        starts = r"^(?:\d+\t|MSG|(?:[ES](?:FIX|SACC|BLINK)|INPUT|BUTTON|START|END)\s)|[\x00-\x08]"
        could_continue = ~lines.match(f"{starts}|{asc_events.BROKEN_TEXT}")
        unread = ~lines.match(r"^\s*$")
        recent = np.concatenate([[-1], *(piece["line"] for piece in self.messages[-2:])])
        after_message = np.isin(lines.numbers - 1, recent)
        for row in np.flatnonzero(could_continue).tolist():
            number = int(lines.numbers[row])
            if owner := number - 1 if after_message[row] else self.continued.get(number - 1):
                self.continued = {number: owner}
                self.continuations.setdefault(owner, []).append(lines.text[row].as_py())
                unread[row] = False
        self.unread.append(lines.numbers[unread])

    def finish(self) -> Found:
        self._collect(leave=0)
        found = self.found
        found.header = list(filter(None, self.header))
        self._finish_messages()
        samples = self.samples.columns() or {"line": np.empty(0, np.int64), "time_ms": np.empty(0)}
        self._scale(samples)
        stand_ins = asc_checks.mark_lost(samples)
        samples = self._check_times(samples)
        for kind in asc_events.KEYWORDS:
            if found.pieces[kind]:
                events = _in_file_order(found.pieces[kind])
                self._scale(events)
                _mark_missing(events, stand_ins)
                rate_hz = np.array([np.nan, *(block.rate_hz for block in self.blocks.blocks)])
                period_ms = 1000 / rate_hz[self.blocks.stretch_of(events.pop("line"))]
                measured_ms = events["end_ms"] - events["start_ms"] + period_ms
                np.copyto(events["duration_ms"], measured_ms, where=np.isnan(events["duration_ms"]))
                found.pieces[kind] = [events]
        found.damage[:0] = _describe_unread(np.concatenate([[-9], *self.unread])[1:], samples)
        self._name_undeclared_eye(samples)
        del samples["line"]
        found.samples = samples
        self.samples = Growing(0)
        found.blocks = [block for block in self.blocks.blocks if not math.isnan(block.start_ms)]
        return found

    def _finish_messages(self) -> None:
        if not self.messages:
            return
        messages, text = join(self.messages), pa.concat_arrays(self.texts)
        if self.continuations:
            rows = np.isin(messages["line"], list(self.continuations))
            whole = [
                b"".join([start, *more]).replace(b"\r\n", b"\n")
                for start, more in zip(
                    text.filter(rows).to_pylist(), self.continuations.values(), strict=True
                )
            ]
            text = pc.replace_with_mask(text, rows, pa.array(whole, text.type))
        self.found.message_ms, self.found.message_text = messages["time_ms"], text

    def _scale(self, table: Columns) -> None:
        """Divide by the blocks' prescalers, which are 1 unless the converter wrote integers."""
        for word, ends in (("PRESCALER", ("_px", "_px_per_deg")), ("VPRESCALER", ("_deg_s",))):
            scales = np.array([s.prescalers.get(word, 1) for s in self.blocks.stretches])
            if (scales != 1).any():
                for name in [name for name in table if name.endswith(ends)]:
                    table[name] /= scales[self.blocks.stretch_of(table["line"])]

    def _bounds(self, samples: Columns) -> NDArray[np.int64]:
        starts = [stretch.line for stretch in self.blocks.stretches[1:]]
        return np.searchsorted(samples["line"], [*starts, self.n_lines + 1])

    def _without(self, samples: Columns, rows: NDArray[np.int64]) -> Columns:
        if not len(rows):
            return samples
        self.unread.append(samples["line"][rows])
        return select(samples, np.delete(np.arange(len(samples["line"])), rows))

    def _check_times(self, samples: Columns) -> Columns:
        blocks = self.blocks.blocks
        wrong = asc_checks.misplaced(samples["time_ms"], self._bounds(samples), blocks)
        samples = self._without(
            samples, np.union1d(wrong, np.flatnonzero(~(samples["time_ms"] >= 0)))
        )
        time_ms, bounds = samples["time_ms"], self._bounds(samples)
        period_ms = 1000 / np.array([math.nan, *(block.rate_hz for block in blocks)])
        for number, (start, stop) in enumerate(zip([0, *bounds], bounds, strict=False)):
            if stop > start:
                if math.isnan(period_ms[number]):
                    period_ms[number] = usual_period_ms(time_ms[start:stop])
                if period_ms[number] < 1:
                    asc_checks.add_half_ms(time_ms[start:stop])
                if number and math.isnan(blocks[number - 1].start_ms):
                    blocks[number - 1].start_ms = time_ms[start]
        # A file of samples alone does not say where its blocks are, so its gaps mean nothing.
        gaps = asc_checks.gaps(time_ms, bounds, period_ms) if blocks else np.empty(0, np.int64)
        if len(gaps):
            self.found.damage.append(
                f"Samples are absent in {len(gaps):,} place(s) within blocks, first between "
                f"{time_ms[gaps[0]]:.0f} and {time_ms[gaps[0] + 1]:.0f} ms "
                f"(after line {samples['line'][gaps[0]]:,})."
            )
        return self._without(samples, asc_checks.spliced(samples, gaps))

    def _name_undeclared_eye(self, samples: Columns) -> None:
        """Samples of one unnamed eye were read as left; the events may know better."""
        if self.blocks.blocks or "left_pupil" not in samples or "right_pupil" in samples:
            return
        events = [piece for kind in asc_events.KEYWORDS for piece in self.found.pieces[kind]]
        sides = {side for piece in events for side in np.unique(piece["is_right"]).tolist()}
        if sides == {True}:
            for name in [name for name in samples if name.startswith("left_")]:
                samples[name.replace("left_", "right_")] = samples.pop(name)
        elif sides != {False}:
            self.found.damage.append(
                "The file does not say which eye it holds, so it was read as the left. Convert "
                "the EDF again with its events to know."
            )


def _read_samples(
    groups: list[tuple[SampleColumns, Lines, NDArray[np.int64]]], others: Lines, extras: bool
) -> tuple[Columns, Lines]:
    """Return the samples, and ``others`` with the lines that proved not to be samples."""
    pieces, left = [], [others]
    for layout, lines, block in groups:
        if piece := read_samples(lines, layout, block, extras):
            pieces.append(piece)
        if len(piece.get("line", ())) < len(lines):
            left.append(lines.without([piece["line"]] if piece else []))
    return _in_file_order(pieces), Lines.merge(left)


def _in_file_order(pieces: list[Columns]) -> Columns:
    if len(pieces) < 2:
        return pieces[0] if pieces else {}
    table = join(pieces)
    return select(table, np.argsort(table["line"], kind="stable"))


def _mark_missing(events: Columns, stand_ins: set[float]) -> None:
    for name in [name for name in events if name.endswith(("x_px", "x_href"))]:
        for stand_in in {1e8, *stand_ins}:
            mark_missing(events, name, stand_in)
    if "pupil" in events:
        events["pupil"][events["pupil"] <= 0] = np.nan
    if "amplitude_deg" in events:
        # From a missing position the converter works out an amplitude of millions of degrees.
        junk = events["amplitude_deg"] > 1e4
        if "start_x_px" in events:
            junk |= np.isnan(events["start_x_px"] + events["end_x_px"])
        events["amplitude_deg"][junk] = np.nan


def _describe_unread(numbers: NDArray[np.int64], samples: Columns) -> list[str]:
    numbers, notes = np.sort(numbers), []
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1)[:100] + 1) if len(numbers) else []
    for run in runs:
        which = f"Line {run[0]:,} is" if len(run) == 1 else f"Lines {run[0]:,} to {run[-1]:,} are"
        row = np.searchsorted(samples["line"], run[0])
        when = f", after {samples['time_ms'][row - 1]:.0f} ms" if row else ""
        notes.append(f"{which} damaged or in an unknown layout, and left out{when}.")
    return notes
