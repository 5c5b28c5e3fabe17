"""Which sessions of a study are analysed, and why the others are not."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.files import folded
from eyespy.common.wording import without_folders
from eyespy.sessions.readers import Header, is_session, read_header
from eyespy.sessions.reasons import ROUTINE, Reason
from eyespy.study.folder import Study, is_place_of
from eyespy.study.identity import identity_of
from eyespy.study.judgements import judgement_notes, read_rating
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
    within = str(fault).replace(f"{study.root}{os.sep}", "")
    return objection(Reason.UNREADABLE, fault=without_folders(within))


@dataclass(frozen=True)
class Roll:
    """The sessions to analyse, by folder; why the others are not; and the kind of the data."""

    used: dict[Path, Header]
    objections: dict[SessionKey, Objection]
    kind: Kind
    mixed_designs: bool
    notes: list[str]
    """What is unusual about people's ratings and decisions."""

    @property
    def banner(self) -> str:
        return _BANNERS[self.kind]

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
    headers, against = placed_sessions(study)
    notes = []
    kinds = {header.kind for header in headers.values()}
    kind: Kind = next((kind for kind in _BANNERS if kind in kinds), "real")
    for folder, header in headers.items():
        try:
            notes += [f"{header.key}: {note}" for note in judgement_notes(study, header.key)]
            if why := _objection_to(study, header, kind):
                against[folder] = why
        except InputError as fault:
            against[folder] = unreadable(study, fault)
    unlike = _unlike_most({key: each for key, each in headers.items() if key not in against})
    for folder, differences in unlike.items():
        # Pixels of two different screens cannot share a map.
        if not study.settings.analysis.pool_designs or "geometry" in differences:
            against[folder] = objection(Reason.OTHER_DESIGN, what=" and ".join(differences))
    return Roll(
        used={folder: header for folder, header in headers.items() if folder not in against},
        objections={
            headers[folder].key if folder in headers else folder_key(study, folder): why
            for folder, why in against.items()
        },
        kind=kind,
        mixed_designs=any(folder not in against for folder in unlike),
        notes=notes,
    )


def folder_key(study: Study, folder: Path) -> SessionKey:
    """Name a folder that is not used by where it lies, as lab2/P02 verbal."""
    place = folder.parent.relative_to(study.data).as_posix()
    return SessionKey.of_folder(folder)._replace(participant=place)


def placed_sessions(study: Study) -> tuple[dict[Path, Header], dict[Path, Objection]]:
    """Return one folder for each session, at any depth of data/, and what is amiss with others."""
    headers, against = {}, {}
    for folder in study.data.glob("[!.]*/*/"):
        if SessionKey.of_folder(folder).task in study.settings.tasks and not is_session(folder):
            against[folder] = unreadable(study, f"the folder has no {JOURNAL}")
    for folder in study.recorded_folders():
        try:
            header = read_header(folder)
            used = study.session_folder(*header.key)
        except (InputError, OSError) as fault:
            against[folder] = unreadable(study, fault)
            continue
        if not is_place_of(folder, header.key):
            against[folder] = objection(Reason.MISPLACED, folder=f"data/{header.key.path}")
        elif not folder.samefile(used):
            is_copy = identity_of(folder) == identity_of(used)
            against[folder] = objection(
                Reason.SECOND_FOLDER,
                what="the same session" if is_copy else "another session under the same code",
                folder=used.relative_to(study.root).as_posix(),
            )
        else:
            headers[folder] = header
    return dict(sorted(headers.items(), key=lambda item: item[1].key)), against


def _objection_to(study: Study, header: Header, kind: Kind) -> Objection | None:
    key = header.key
    if header.kind != kind:
        return objection(Reason.OTHER_KIND, kind=header.kind, others=kind)
    if folded(key.participant) in map(folded, study.settings.exclude.participants):
        return objection(Reason.LISTED)
    rating = read_rating(study, key)
    if rating and rating.grade != "good":
        return objection(Reason.RATED, grade=rating.grade)
    return None


def _unlike_most(headers: dict[Path, Header]) -> dict[Path, list[str]]:
    """Name what sets a session apart from its task's commonest design; the earliest wins a tie.

    The tasks with gaze share their maps, so they must also share a screen.
    """
    designs: dict[str, Counter[frozenset[tuple[str, str]]]] = defaultdict(Counter)
    scripts: dict[str, Counter[str]] = defaultdict(Counter)
    screens: Counter[str] = Counter()
    for header in sorted(headers.values(), key=lambda header: header.started):
        design = dict(header.design)
        if "script" in design:  # release 0.1.0 recorded none
            scripts[header.key.task][design.pop("script")] += 1
        screens[design["geometry"]] += header.has_gaze
        designs[header.key.task][frozenset(design.items())] += 1
    unlike = {}
    for folder, header in headers.items():
        usual = dict(designs[header.key.task].most_common(1)[0][0])
        if header.has_gaze:
            usual["geometry"] = screens.most_common(1)[0][0]
        if "script" in header.design:
            usual["script"] = scripts[header.key.task].most_common(1)[0][0]
        if differing := usual.items() ^ header.design.items():
            unlike[folder] = sorted({name for name, _ in differing})
    return unlike
