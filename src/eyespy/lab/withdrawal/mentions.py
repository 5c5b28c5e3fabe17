"""Telling whether a name or a file speaks of one participant."""

import re
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from eyespy.common.errors import InputError
from eyespy.common.files import folded
from eyespy.lab.withdrawal.unlisting import rows_of

_TEXTS = (".csv", ".tsv", ".txt", ".md", ".json", ".jsonl", ".html", ".textgrid", ".asc", "")
_ARCHIVES = (".zip", ".xlsx", ".docx", ".ods", ".odt")
_LONGEST = 50_000_000


class Mentions:
    """``names`` are those of the person's recordings. P01 is not mentioned by P010 or P01-b."""

    def __init__(self, code: str, names: Iterable[str], other_codes: Iterable[str]) -> None:
        self._code, self._own = code, {folded(word) for word in (code, *names)}
        longer = {folded(other) for other in other_codes if folded(code) in folded(other)}
        words = sorted(self._own | longer, key=len, reverse=True)
        self._words = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, words))})(?![^\W_])")
        # A code such as 7 or A stands in any text. It counts in paths and in a column of codes.
        self._is_plain = code.isdecimal() or len(code) < 2

    def in_text(self, text: str) -> bool:
        text = folded(text)
        return any(word in text for word in self._own) and any(
            hit[0] in self._own
            and (
                not self._is_plain
                or hit[0] != folded(self._code)
                or text[hit.start() - 1 : hit.end() + 1] == f"/{hit[0]}/"
            )
            for hit in self._words.finditer(text)
        )

    def in_name(self, path: Path) -> bool:
        return self.in_text(path.name) or folded(path.stem) == folded(self._code)

    def in_file(self, path: Path) -> bool:
        suffix = path.suffix.lower()
        with suppress(OSError, InputError, zipfile.BadZipFile, RuntimeError):
            if suffix in _ARCHIVES:
                with zipfile.ZipFile(path) as archive:
                    parts = [name for name in archive.namelist() if name.endswith(".xml")]
                    texts = (archive.open(name).read(_LONGEST) for name in parts)
                    words = (re.sub(rb"<[^<>]*>", b" ", text) for text in texts)
                    if self.in_text(" /".join(archive.namelist())) or any(map(self._in, words)):
                        return True
            elif suffix in _TEXTS:
                with path.open("rb") as stream:
                    if any(map(self._in, iter(lambda: b"".join(stream.readlines(10**7)), b""))):
                        return True
            if self._is_plain and suffix in (".csv", ".tsv", ".xlsx"):
                return len(rows_of(path, self._code)) > 0
        return False

    def _in(self, raw: bytes) -> bool:
        # Without its zeros, UTF-16 spells a code as every other encoding does.
        return self.in_text(raw.replace(b"\0", b"").decode(errors="replace"))
