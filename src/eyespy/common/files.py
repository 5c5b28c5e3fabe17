"""Reading text, writing whole files, and names that are safe on every system."""

import hashlib
import locale
import re
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eyespy.common.errors import InputError
from eyespy.common.holds import flush_to_disk, rename

_NAME = re.compile(r"\w(?:[\w.+\- ]{0,78}[\w+\-])?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
WESTERN = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "windows-1252")
# The bytes of a Western word also spell one in Central Europe's code page, so that page counts
# only as the computer's own.
_ENCODINGS = (
    *WESTERN,
    *("windows-1251", "windows-1253", "windows-1254", "windows-1255", "windows-1256"),
    *("cp932", "gb18030", "cp949", "big5", locale.getencoding()),
)


def decode(raw: bytes, encodings: tuple[str, ...] = _ENCODINGS) -> str:
    """Return the text in ``raw``, saved as Unicode or in one of Windows's code pages."""
    import chardet

    found = chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=encodings)
    return raw.decode(found["encoding"] or "utf-8", errors="replace")


def read_bytes(path: Path, limit_mb: float) -> bytes:
    """Return a user's file, refusing one that is missing or larger than ``limit_mb``."""
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Name a file in it.")
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the name and the folder.")
    if (size_mb := path.stat().st_size / 1e6) > limit_mb:
        raise InputError(
            f"{path}: the file has {size_mb:,.0f} MB and the limit is {limit_mb:,.0f} MB. "
            "Check that it is the right file, or split it."
        )
    return path.read_bytes()


@contextmanager
def replacing(path: Path, *, sync: bool = False) -> Iterator[Path]:
    """Yield a temporary path that becomes ``path`` only if the block ends without a fault.

    The temporary name keeps the suffix, for writers that choose a format by it. ``sync`` also
    waits for the disk: use it for whatever cannot be made again.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".partial-{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield draft
        if sync:
            flush_to_disk(draft)
        rename(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str, *, sync: bool = False) -> None:
    """Write UTF-8 text, so that readers find the old file or the whole new one."""
    with replacing(path, sync=sync) as draft:
        draft.write_bytes(text.encode())


def keep_as_earlier(path: Path) -> None:
    """Rename a file that is about to be replaced, and that may be the one that somebody wants."""
    rename(path, path.with_name(f"{path.name}.{digest(path)[:8]}.earlier"))


def digest(path: Path) -> str:
    """Return the SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def composed(name: str) -> str:
    """Return a name with its accents in the usual one of Unicode's two forms."""
    return unicodedata.normalize("NFC", name)


def folded(name: str) -> str:
    """Return a name as Windows and macOS compare it: without case, and with accents in one form."""
    return composed(name).casefold()


def is_safe_name(name: str) -> bool:
    """Tell whether ``name`` can be one file or folder name on Windows, macOS and Linux."""
    return bool(_NAME.fullmatch(name)) and not _WINDOWS_DEVICE.fullmatch(name)


def require_safe_name(name: str, what: str) -> str:
    """Return ``name``, or refuse it if it cannot name a file; ``what`` says what it names."""
    if not is_safe_name(name):
        raise InputError(
            f"{name!r} cannot be {what}, because it also names a file. Use up to 80 letters, "
            "digits, '_' and '-', beginning with a letter or digit, and no name that Windows "
            "reserves, such as CON or NUL."
        )
    return name


def file_stem(text: str) -> str:
    """Return a safe file name for any text. Texts that had to change get distinct names."""
    if is_safe_name(text):
        return text
    kept = re.sub(r"[^\w+\-]+", "_", text).strip("_+-")[:60]
    return f"{kept}_{hashlib.sha256(text.encode()).hexdigest()[:8]}"
