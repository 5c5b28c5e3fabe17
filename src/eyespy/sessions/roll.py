"""Which sessions of a study are analysed, and why the others are not."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from eyespy.common.errors import InputError
from eyespy.common.files import folded
from eyespy.sessions.exclusions import LISTED
from eyespy.study import journal
from eyespy.study.folder import Study
from eyespy.study.judgements import read_rating
from eyespy.study.records import Kind, SessionStart
from eyespy.study.session import JOURNAL, SessionRecord

_BANNERS: dict[Kind, str] = {"real": "", "pilot": "Pilot data", "simulated": "Simulated data"}


@dataclass(frozen=True)
class Roll:
    """The folders to analyse; the others (participant, task, reason); and their kind."""

    used: list[Path]
    left_out: pd.DataFrame
    banner: str
    mixed_designs: bool


def call_roll(study: Study) -> Roll:
    """Apply the rules on a session's kind, rating and design, and the list under [exclude].

    Real sessions displace pilots, and both displace simulations.
    """
    starts, reasons = {}, {}
    for folder in sorted(path for path in study.data.glob("*/*") if path.is_dir()):
        try:
            if (folder / JOURNAL).exists():
                starts[folder] = _read_start(folder)
            elif folder.name in study.settings.tasks:
                reasons[folder] = f"the folder has no {JOURNAL}"
        except (InputError, OSError) as fault:
            reasons[folder] = str(fault)
    kinds = {start.kind for start in starts.values()}
    kind: Kind = next((kind for kind in _BANNERS if kind in kinds), "real")
    for folder, start in starts.items():
        if reason := _objection(study, folder, start, kind):
            reasons[folder] = reason
    unlike = _unlike_most({key: start for key, start in starts.items() if key not in reasons})
    for folder, differences in unlike.items():
        # Pixels of two different screens cannot share a map.
        if not study.settings.analysis.pool_designs or "geometry" in differences:
            reasons[folder] = f"ran with other {' and '.join(differences)} than most sessions"
    return Roll(
        used=[folder for folder in starts if folder not in reasons],
        left_out=reasons_table(reasons),
        banner=_BANNERS[kind],
        mixed_designs=any(folder not in reasons for folder in unlike),
    )


def reasons_table(reasons: dict[Path, str]) -> pd.DataFrame:
    """Return participant, task and reason for each session folder; paths count from the study."""
    rows = [
        (folder.parent.name, folder.name, why.replace(f"{folder.parents[2]}{os.sep}", ""))
        for folder, why in sorted(reasons.items())
    ]
    return pd.DataFrame(rows, columns=["participant", "task", "reason"], dtype="str")


def is_routine(reason: str) -> bool:
    """Tell whether a session was left out as people would expect, so that it needs no warning."""
    return reason == LISTED or bool(
        re.fullmatch(r"rated \w+|a \w+ session beside \w+ ones", reason)
    )


def _read_start(folder: Path) -> SessionStart:
    try:
        return SessionStart.model_validate(journal.read(folder / JOURNAL, limit=1)[0])
    except (IndexError, ValidationError):
        return SessionRecord.open(folder).start  # which explains the fault


def _objection(study: Study, folder: Path, start: SessionStart, kind: Kind) -> str | None:
    if start.kind != kind:
        return f"a {start.kind} session beside {kind} ones"
    if folded(start.participant) in map(folded, study.settings.exclude.participants):
        return LISTED
    if folder != study.data / start.participant / start.task:
        return f"its journal says that it belongs in data/{start.participant}/{start.task}"
    try:
        rating = read_rating(study, start.key)
    except InputError as fault:
        return str(fault)
    return f"rated {rating.grade}" if rating and rating.grade != "good" else None


def _unlike_most(starts: dict[Path, SessionStart]) -> dict[Path, list[str]]:
    """Name what sets a session apart from its task's commonest design; the earliest wins a tie.

    The tasks with gaze share their maps, so they must also share a screen.
    """
    designs: dict[str, Counter[frozenset[tuple[str, str]]]] = {}
    screens: Counter[str] = Counter()
    for start in sorted(starts.values(), key=lambda start: start.started):
        screens[start.design["geometry"]] += start.task != "manual"
        designs.setdefault(start.task, Counter())[frozenset(start.design.items())] += 1
    unlike = {}
    for folder, start in starts.items():
        usual = dict(designs[start.task].most_common(1)[0][0])
        if start.task != "manual":
            usual["geometry"] = screens.most_common(1)[0][0]
        if differing := usual.items() ^ start.design.items():
            unlike[folder] = sorted({name for name, _ in differing})
    return unlike
