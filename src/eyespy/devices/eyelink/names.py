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
    """Return ``text`` as one line of printable ASCII, without the % that C would interpret."""
    letters = unicodedata.normalize("NFKD", " ".join(str(text).split()))
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub(r"[^ -$&-~]", "_", bare)


def word(text: object) -> str:
    """Return ``text`` as one word of a message."""
    return plain(text).replace(" ", "_") or "."


def quoted(text: object, longest: int) -> str:
    """Return ``text`` as one argument of a command, which it cannot end or comment out."""
    return "'" + re.sub(r"['\"\\;`]", "_", plain(text))[:longest] + "'"


def message_text(text: str, late_ms: int | None) -> str:
    """Return a message that tells of something ``late_ms`` ago.

    Readers take a leading number for that offset, so text that begins with one gets an offset too.
    """
    text = plain(text)
    if late_ms or re.match(r"[-+]?\d|$", text):
        text = f"{late_ms or 0} {text}"
    return text[:LONGEST_MESSAGE]
