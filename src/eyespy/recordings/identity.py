"""Which files hold one and the same recording, and whose a recording is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyespy.common.errors import InputError
from eyespy.common.files import composed
from eyespy.recordings.model import Recording

Marks = NDArray[np.uint64]
_SAMPLED_EVERY_MS = 250
_SHARED, _MANY = 0.7, 20
_AS_FULL = 0.98  # a link copy may start a few samples before its EDF


@dataclass(frozen=True)
class Content:
    """What stays of a recording through conversion, with one eye, in HREF, or over the link."""

    marks: tuple[Marks, Marks, Marks]
    """Hashes of its fixations, of some samples' gaze, and of those samples' pupil sizes."""
    date: str
    """Empty if it is not the tracker's."""
    told: frozenset[str]
    """What the experiment said of its trials. Empty for a link copy, which has its own notes."""
    amount: int
    """How many positions of gaze it has."""
    n_fixations: int
    n_faults: int

    def fits(self, other: "Content") -> bool:
        """Made-up recordings can share their gaze, and differ only in date or trials."""
        same_date = self.date == other.date or not (self.date and other.date)
        unshared = min(len(self.told - other.told), len(other.told - self.told))
        return same_date and unshared <= self.n_faults + other.n_faults


def content_of(recording: Recording) -> Content:
    samples, fixations = recording.samples, recording.fixations
    steps = samples["time_ms"].to_numpy() // _SAMPLED_EVERY_MS
    some = np.flatnonzero(np.diff(steps, prepend=-1))
    kinds: tuple[list[Marks], ...] = ([], [], [])
    for side, eye in enumerate(("left", "right")):
        own = np.flatnonzero(fixations["eye"] == eye)
        kinds[0].append(_marks(side, fixations, own, "start_ms", "x_px", "y_px"))
        kinds[1].append(_marks(side, samples, some, "time_ms", f"{eye}_x_px", f"{eye}_y_px"))
        kinds[2].append(_marks(side, samples, some, "time_ms", f"{eye}_pupil"))
    first, second, third = (np.unique(np.concatenate(each)) for each in kinds)
    is_link, told = _is_link_copy(recording), trial_messages(recording)
    return Content(
        (first, second, third),
        "" if is_link else started(recording),
        frozenset(() if is_link else told.str.replace(r"[^!-~]", "", regex=True).str[:80]),
        int(samples["left_x_px"].count() + samples["right_x_px"].count()),
        len(fixations),
        len(recording.damage),
    )


def trial_messages(recording: Recording) -> pd.Series:
    texts = recording.messages["text"]
    return texts[texts.str.match(r"TRIALID|!V |var ")]


def _is_link_copy(recording: Recording) -> bool:
    header = "\n".join(recording.header)
    return recording.format == "asc" and "BY eyespy" in header and "CONVERTED FROM" not in header


def _marks(side: int, table: pd.DataFrame, rows: NDArray[np.intp], time: str, *names: str) -> Marks:
    """An ASC has whole ms and tenths of a pixel, and the link has finer ones."""
    values = np.array([table[name].to_numpy()[rows] for name in (time, *names)], float)
    values[1:] += 0.05
    whole = np.floor(values[:, np.isfinite(values).all(axis=0)]).astype(np.int64).view(np.uint64)
    marks = np.full(whole.shape[1], side, np.uint64)
    for column in whole:
        marks = pd.util.hash_array(marks) ^ column
    return marks


def same_recordings(contents: Sequence[Content]) -> list[tuple[int, int]]:
    """Return the pairs in which most of one's gaze is also the other's, at the same times."""
    pairs = set()
    for kind in range(3) if len(contents) > 1 else ():
        sizes = np.array([len(each.marks[kind]) for each in contents])
        marks = np.concatenate([each.marks[kind] for each in contents])
        table = pd.DataFrame({"mark": marks, "owner": np.repeat(np.arange(len(sizes)), sizes)})
        table = table[table["mark"].duplicated(keep=False)]
        shared = table.merge(table, on="mark").groupby(["owner_x", "owner_y"]).size()
        for a, b, count in shared.reset_index().to_numpy().tolist():
            one, other = contents[a], contents[b]
            # Samples decide only where something better is missing, or if they are many.
            better = any(len(one.marks[n]) and len(other.marks[n]) for n in range(kind))
            telling = not better or (kind == 1 and count >= _MANY)
            if a < b and telling and count > _SHARED * min(sizes[a], sizes[b]) and one.fits(other):
                pairs.add((a, b))
    return sorted(pairs)


def grouped(n_files: int, pairs: Sequence[tuple[int, int]]) -> list[list[int]]:
    """Return the files that ``pairs`` connect, group by group."""
    groups = {number: [number] for number in range(n_files)}
    for a, b in pairs:
        joined = sorted({*groups[a], *groups[b]})
        groups |= dict.fromkeys(joined, joined)
    return [group for number, group in groups.items() if number == group[0]]


def fullest(contents: Sequence[Content]) -> list[int]:
    """Return which copies of one recording are as good as any."""
    most = max(each.amount for each in contents), max(each.n_fixations for each in contents)
    flaws = [
        (each.amount < _AS_FULL * most[0], each.n_fixations < _AS_FULL * most[1], each.n_faults)
        for each in contents
    ]
    return [number for number, own in enumerate(flaws) if own == min(flaws)]


def started(recording: Recording) -> str:
    """Return the date in the header as ISO 8601, or an empty string."""
    hit = re.search(r"^DATE: *(.+)", "\n".join(recording.header), re.MULTILINE)
    try:
        return datetime.strptime(hit[1].strip() if hit else "", "%a %b %d %H:%M:%S %Y").isoformat()
    except ValueError:
        return ""


def participant_of(name: str) -> str:
    """Return a file's name without its extensions."""
    return composed(Path(name.removesuffix(".gz")).stem)


def find_person(pattern: str, texts: Sequence[str]) -> tuple[str, str | None] | None:
    """Return the participant and any session from the first of ``texts`` that the pattern fits.

    The participant is the group of that name, the only group, or the whole match. With only a
    group ``session``, it is the name of the file.
    """
    try:
        hits = (re.search(composed(pattern), composed(text)) for text in texts)
        hit = next(filter(None, hits), None)
    except re.error as fault:
        raise InputError(
            f"--participant {pattern}: it is no regular expression ({fault})."
        ) from None
    if hit is None:
        return None
    groups = hit.groupdict() or {"participant": hit[1] if hit.re.groups else hit[0]}
    participant = groups.get("participant", participant_of(hit.string))
    return (participant, groups.get("session")) if participant else None


def with_people(table: pd.DataFrame, pattern: str, source: Path) -> pd.DataFrame:
    """Cut the participants' names down to the people, as in P01 from P01_run2.

    What was one name stays a recording of its own, so that its trials stay apart.
    """
    if table.empty:
        return table
    names = table.reindex(columns=["participant"])["participant"].astype("str")
    found = {name: find_person(pattern, [name]) for name in names.dropna().unique()}
    people = {name: person for name, person in found.items() if person}
    if not found or len(people) < len(found):
        example = next((f"'{name}'" for name in found if name not in people), "it")
        raise InputError(
            f"{source}: the pattern {pattern} finds no participant in {example}. Correct "
            "--participant."
        )
    table = table.assign(participant=names.map({name: who for name, (who, _) in people.items()}))
    if "session" not in table and any(session for _, session in people.values()):
        table["session"] = names.map({name: session for name, (_, session) in people.items()})
    if "recording" in table and (names.groupby(table["recording"]).nunique() > 1).any():
        table["recording"] += ", " + names.fillna("")
    return table
