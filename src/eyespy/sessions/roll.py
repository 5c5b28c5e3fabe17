"""Which sessions of a study are analysed, and why the others are not."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.files import folded
from eyespy.sessions.readers import Header, is_session, read_header
from eyespy.sessions.reasons import ROUTINE, Reason
from eyespy.study.folder import Study
from eyespy.study.judgements import read_rating
from eyespy.study.keys import SessionKey
from eyespy.study.records import Kind
from eyespy.study.session import JOURNAL

_BANNERS: dict[Kind, str] = {"real": "", "pilot": "Pilot data", "simulated": "Simulated data"}


class Objection(NamedTuple):
    """Why one session is not analysed."""

    reason: Reason
    sentence: str

    @property
    def routine(self) -> bool:
        return self.reason in ROUTINE


def objection(reason: Reason, **details: object) -> Objection:
    return Objection(reason, reason.text(**details))


def unreadable(study: Study, fault: object) -> Objection:
    """Paths in the sentence count from the study, so that results do not say where it lies."""
    return objection(Reason.UNREADABLE, fault=str(fault).replace(f"{study.root}{os.sep}", ""))


@dataclass(frozen=True)
class Roll:
    """The sessions to analyse, by folder; why the others are not; and the kind of the data."""

    used: dict[Path, Header]
    objections: dict[SessionKey, Objection]
    banner: str
    mixed_designs: bool

    @property
    def left_out(self) -> pd.DataFrame:
        return objections_table(self.objections)


def objections_table(objections: Mapping[SessionKey, Objection]) -> pd.DataFrame:
    """Return participant, task, reason, code and session."""
    rows = [
        (key.participant, key.task, why.sentence, why.reason.code, key.session)
        for key, why in sorted(objections.items())
    ]
    names = ["participant", "task", "reason", "code", "session"]
    return pd.DataFrame(rows, columns=names, dtype="str")


def call_roll(study: Study) -> Roll:
    """Apply the rules on a session's kind, rating and design, and the list under [exclude].

    Real sessions displace pilots, and both displace simulations.
    """
    headers, against = {}, {}
    for folder in sorted(path for path in study.data.glob("*/*") if path.is_dir()):
        try:
            if is_session(folder):
                headers[folder] = read_header(folder)
            elif SessionKey.of_folder(folder).task in study.settings.tasks:
                against[folder] = unreadable(study, f"the folder has no {JOURNAL}")
        except (InputError, OSError) as fault:
            against[folder] = unreadable(study, fault)
    kinds = {header.kind for header in headers.values()}
    kind: Kind = next((kind for kind in _BANNERS if kind in kinds), "real")
    for folder, header in headers.items():
        if why := _objection_to(study, folder, header, kind):
            against[folder] = why
    unlike = _unlike_most({key: each for key, each in headers.items() if key not in against})
    for folder, differences in unlike.items():
        # Pixels of two different screens cannot share a map.
        if not study.settings.analysis.pool_designs or "geometry" in differences:
            against[folder] = objection(Reason.OTHER_DESIGN, what=" and ".join(differences))
    return Roll(
        used={folder: header for folder, header in headers.items() if folder not in against},
        objections={SessionKey.of_folder(folder): why for folder, why in against.items()},
        banner=_BANNERS[kind],
        mixed_designs=any(folder not in against for folder in unlike),
    )


def _objection_to(study: Study, folder: Path, header: Header, kind: Kind) -> Objection | None:
    key = header.key
    if header.kind != kind:
        return objection(Reason.OTHER_KIND, kind=header.kind, others=kind)
    if folded(key.participant) in map(folded, study.settings.exclude.participants):
        return objection(Reason.LISTED)
    if folder != study.data / key.path:
        return objection(Reason.MISPLACED, folder=f"data/{key.path}")
    try:
        rating = read_rating(study, key)
    except InputError as fault:
        return unreadable(study, fault)
    if rating and rating.grade != "good":
        return objection(Reason.RATED, grade=rating.grade)
    return None


def _unlike_most(headers: dict[Path, Header]) -> dict[Path, list[str]]:
    """Name what sets a session apart from its task's commonest design; the earliest wins a tie.

    The tasks with gaze share their maps, so they must also share a screen.
    """
    designs: dict[str, Counter[frozenset[tuple[str, str]]]] = {}
    screens: Counter[str] = Counter()
    for header in sorted(headers.values(), key=lambda header: header.started):
        screens[header.design["geometry"]] += header.has_gaze
        designs.setdefault(header.key.task, Counter())[frozenset(header.design.items())] += 1
    unlike = {}
    for folder, header in headers.items():
        usual = dict(designs[header.key.task].most_common(1)[0][0])
        if header.has_gaze:
            usual["geometry"] = screens.most_common(1)[0][0]
        if differing := usual.items() ^ header.design.items():
            unlike[folder] = sorted({name for name, _ in differing})
    return unlike
