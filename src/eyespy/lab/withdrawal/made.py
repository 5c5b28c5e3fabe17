"""What eyespy made from one person's data: results, imports, maps, models and exports."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from eyespy.common.errors import InputError
from eyespy.common.files import digest, folded, write_text
from eyespy.common.older_outputs import OLDER
from eyespy.common.outputs import RECEIPT, Receipt
from eyespy.common.places import noted_in
from eyespy.lab.withdrawal.mentions import Mentions
from eyespy.lab.withdrawal.unlisting import rows_of
from eyespy.study.adoption import ADOPTION, SHOWN, Adoption
from eyespy.study.folder import Study

_POOLING = ("analyze", "heatmap", "classify", "attend", "export")
"""Their numbers may rest on a person whom they do not name."""
_EXPORTED = (".wav", ".textgrid")


@dataclass
class Made:
    receipts: list[Receipt] = field(default_factory=list)
    """Of the results that go as a whole."""
    files: list[Path] = field(default_factory=list)
    """Those results' files that nobody has changed."""
    folders: list[Path] = field(default_factory=list)
    """The person's own in exports, which otherwise stay."""
    tables: list[Path] = field(default_factory=list)
    """Tables that stay, without the person's rows."""
    changed: list[Path] = field(default_factory=list)
    """Results that somebody has changed, and that have no rows to take out."""
    exports: list[Receipt] = field(default_factory=list)
    """Those with a folder for each person."""


def find_made(study: Study, code: str, mentions: Mentions, beside: list[Path]) -> Made:
    """``beside`` lists all in the study that is neither a session nor cached."""
    made, receipts = Made(), _receipts(study, beside)
    for receipt in receipts:
        if receipt.command == "export" and any("/" in name for name in receipt.files):
            made.exports.append(receipt)
        elif _rests_on(receipt, mentions):
            made.receipts.append(receipt)
            for name in (*receipt.files, *receipt.edited):
                path = receipt.folder / name
                if receipt.is_unchanged(name):
                    made.files.append(path)
                elif path.exists():
                    (made.tables if lists(path, code) else made.changed).append(path)
    if all(receipt.folder != study.results for receipt in receipts):  # they lost their record
        made.tables += [path for path in study.results.glob("*.csv") if lists(path, code)]
    outside = (path for receipt in made.exports for path in receipt.folder.glob("*"))
    for path in dict.fromkeys((*beside, *outside)):
        if path.name == "clips.csv" and lists(path, code):
            made.tables.append(path)
        elif path.name == "participants.tsv" and _is_bids(path.parent) and lists(path, code):
            made.tables.append(path)
            subjects = rows_of(path, code)["participant_id"]
            made.folders += [
                each for each in path.parent.glob("sub-*") if each.name in set(subjects)
            ]
        elif folded(path.name) == folded(code) and _has_exports(path):
            made.folders.append(path)
    return made


def own_pictures(
    study: Study, theirs: Iterable[Path], others: Iterable[Path], made: Made
) -> list[Path]:
    """Return the adopted pictures that nobody else saw, with their exported copies.

    A screenshot can show a person's code, face or typing.
    """

    def shown(folders: Iterable[Path]) -> set[Path]:
        records = (Adoption.read(f) for f in folders if (f / ADOPTION).exists())
        paths = (study.root / copy for record in records for copy in record.files.values())
        return {path for path in paths if path.parent == study.stimuli / SHOWN and path.is_file()}

    try:
        own = sorted(shown(theirs) - shown(others))
    except InputError:  # with a damaged record, nobody knows who saw what
        return []
    marks = set(map(digest, own))
    copies = ((r, name) for r in made.exports for name in r.files if r.files[name] in marks)
    return [*own, *(each.folder / name for each, name in copies if each.is_unchanged(name))]


def _receipts(study: Study, beside: list[Path]) -> list[Receipt]:
    paths = (path for path in (*beside, *noted_in(study.root)) if path.name.endswith(RECEIPT))
    found = {path: Receipt.read(path) for path in paths}
    for command, (record, _) in OLDER.items():
        older = (Receipt.of(path.parent, command) for path in beside if path.name == record)
        found |= {receipt.path: receipt for receipt in older}
    return [receipt for receipt in found.values() if receipt.files]


def _rests_on(receipt: Receipt, mentions: Mentions) -> bool:
    if receipt.command in _POOLING and (
        receipt.command == "analyze"
        or not receipt.path.exists()
        or any(not source.startswith("data/") for source in receipt.sources)
    ):
        return True
    paths = [receipt.folder / name for name in (*receipt.files, *receipt.edited)]
    return (
        mentions.in_text(" ".join(f"{source}/" for source in receipt.sources))
        or any(map(mentions.in_name, paths))
        or any(map(mentions.in_file, paths))
    )


def lists(table: Path, code: str) -> bool:
    with suppress(InputError):
        return table.suffix in (".csv", ".tsv") and len(rows_of(table, code)) > 0
    return False


def _has_exports(folder: Path) -> bool:
    return any(file.suffix.lower() in _EXPORTED for file in folder.rglob("*"))


def _is_bids(folder: Path) -> bool:
    return (folder / "dataset_description.json").is_file()


def tidy_exports(made: Made, code: str, folders: Iterable[Path]) -> None:
    """Take the person out of the exports' receipts, and of the notes in a BIDS README."""
    for receipt in made.exports:
        there = {
            name: mark for name, mark in receipt.files.items() if (receipt.folder / name).exists()
        }
        replace(receipt, files=there).write()
    for folder in filter(_is_bids, folders):
        if (readme := folder / "README").is_file():
            names = (code, *(each.name for each in made.folders if each.parent == folder))
            note = rf"(?mi)^- (\S+/)?({'|'.join(map(re.escape, names))}) .*\n?"
            write_text(readme, re.sub(note, "", readme.read_text("utf-8")))
