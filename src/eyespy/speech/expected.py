"""Right answers: reading them for loose files, and scoring by them. Recognition never does."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.schemas import Column
from eyespy.common.table_files import read_table
from eyespy.study.settings.speech import DIGIT_WORDS

_FIGURES = {said[0]: figure for figure, said in DIGIT_WORDS.items()}
_COLUMNS = {"file": Column("text", required=True), "expect": Column("text", required=True)}


def read_expected(path: Path, files: Sequence[Path]) -> dict[Path, str]:
    """Return what each row of the table expects, by its file among ``files``.

    A row gives the end of a path, with or without its suffix, and the longest end that fits
    counts. A row that is about none of the files is kept under its own name.
    """
    rows: dict[tuple[str, ...], str] = {}
    for line, name, expect in read_table(path, _COLUMNS)[list(_COLUMNS)].dropna().itertuples():
        if rows.setdefault(_parts(Path(name.replace("\\", "/"))), expect) != expect:
            raise InputError(
                f"{path}, line {line}: {name} has another answer further up. Keep one row, and "
                "write synonyms as sofa|couch; or add each file's folder, as in P01/trial-1.wav."
            )
    found, unused = {}, dict(rows)
    for file in files:
        whole, bare = _parts(file.absolute()), _parts(file.absolute().with_suffix(""))
        ends = (parts[n:] for n in range(len(whole)) for parts in (whole, bare))
        if end := next((end for end in ends if end in rows), None):
            found[file] = rows[end]
            unused.pop(end, None)
    if not found:
        raise InputError(
            f"{path}: its column 'file' names none of the recordings, such as {files[0].name}. "
            "Correct the names."
        )
    return {Path(*parts): expect for parts, expect in unused.items()} | found


def with_synonyms(expect: str, known: Iterable[Sequence[str]]) -> str:
    """Put first the words of each ``known`` group of synonyms that ``expect`` names."""
    ways = expect.split("|")
    named = (group for group in known if not _keys(group).isdisjoint(_keys(ways)))
    words: dict[str, str] = {}
    for word in chain(*named, ways):
        words.setdefault(_key(word), word)
    return "|".join(words.values())


def is_right(answers: pd.DataFrame, expects: pd.Series) -> pd.Series:
    """Score rows with ``answer``, ``said``, ``status`` and ``onset_ms`` by such as "sofa|couch".

    Silence and unlisted words are wrong. What is doubtful or was only timed is missing.
    """
    given = answers["answer"].fillna(answers["said"])
    correct = [
        answer == expect or _key(answer) in _keys(str(expect).split("|"))
        for answer, expect in zip(given, expects, strict=True)
    ]
    wordless = given.isna() & answers["onset_ms"].notna()
    unscored = (answers["status"] == "doubtful") | expects.isna() | wordless
    return pd.Series(correct, answers.index, "boolean").mask(unscored)


def _keys(words: Iterable[str]) -> set[str]:
    return set(map(_key, words)) - {""}


def _key(word: object) -> str:
    key = word.strip().casefold() if isinstance(word, str) else ""
    return _FIGURES.get(key, key)


def _parts(path: Path) -> tuple[str, ...]:
    return tuple(part.casefold() for part in path.parts)
