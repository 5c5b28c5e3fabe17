"""Text that is safe to send to an EyeLink Host PC."""

import base64
import hashlib
import re
import unicodedata

LONGEST_MESSAGE = 119


def edf_name(*identity: object) -> str:
    """Return a legal Host file name that differs for each ``identity``.

    The Host allows eight characters and overwrites silently, so participant codes will not do.
    """
    digest = hashlib.sha256(repr(identity).encode()).digest()
    return f"E{base64.b32encode(digest).decode()[:7]}.EDF"


def plain(text: object) -> str:
    """Return ``text`` as one line of printable letters, without the % that C would interpret."""
    line = unicodedata.normalize("NFC", " ".join(str(text).split()))
    return re.sub(r"[%\x00-\x1f\x7f-\x9f\ud800-\udfff]", "_", line)


def word(text: object) -> str:
    """Return ``text`` as one word of a message."""
    return plain(text).replace(" ", "_") or "."


def quoted(text: object, longest: int) -> str:
    """Return ``text`` as one ASCII argument of a command, which it cannot end or comment out."""
    letters = unicodedata.normalize("NFKD", plain(text))
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return "'" + re.sub(r"[^ -~]|[%'\"\\;`]", "_", bare)[:longest] + "'"


def message_text(text: str, late_ms: int | None) -> str:
    """Return a message that tells of something ``late_ms`` ago.

    Readers take a leading number for that offset, so text that begins with one gets an offset too.
    Text that is too long in UTF-8 ends in a digest of the whole, so that long names stay distinct.
    """
    text = plain(text)
    offset = f"{late_ms or 0} " if late_ms or re.match(r"[-+]?\d|$", text) else ""
    raw, room = text.encode(), LONGEST_MESSAGE - len(offset)
    if len(raw) > room:
        ending = f"~{hashlib.sha256(raw).hexdigest()[:6]}"
        text = raw[: room - len(ending)].decode(errors="ignore") + ending
    return offset + text
