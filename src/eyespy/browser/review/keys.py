"""A key for each answer of any word list."""

import string
import unicodedata
from collections.abc import Iterable

_PLAIN = "1234567890" + string.ascii_lowercase


def word_keys(words: Iterable[str]) -> dict[str, str]:
    """Return each word's key: its initial, else another of its letters, else any that is free.

    A capital stands for Shift and the letter. The words after the 62nd get no key.
    """
    letters = {
        word: [c for c in unicodedata.normalize("NFKD", word).lower() if c in _PLAIN]
        for word in words
    }
    keys = dict.fromkeys(letters, "")
    for wishes in (
        {word: own for word, own in letters.items() if len(word) == 1},
        {word: own[:1] for word, own in letters.items()},
        letters,
        {word: [*_PLAIN, *string.ascii_uppercase] for word in letters},
    ):
        for word, wished in wishes.items():
            keys[word] = keys[word] or next((c for c in wished if c not in keys.values()), "")
    return keys
