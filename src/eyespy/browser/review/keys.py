"""A key for each answer of a short word list."""

import string
import unicodedata
from collections.abc import Collection, Mapping

_PLAIN = "1234567890" + string.ascii_lowercase
_MOST_KEYS = 20  # of more, few are the initials that one would guess: typing is surer


def word_keys(words: Collection[str], given: Mapping[str, str]) -> dict[str, str]:
    """Return each word's key: the ``given`` one, else its initial, another letter, or any.

    Only a letter or digit can be given: the other keys work the page. A long list gets no keys.
    """
    if len(words) > _MOST_KEYS:
        return {}
    letters = {
        word: [c for c in unicodedata.normalize("NFKD", word).lower() if c in _PLAIN]
        for word in words
    }
    named = {word: given.get(word, "").lower().removeprefix("num_") for word in words}
    keys = dict.fromkeys(letters, "")
    for wishes in (
        {word: [key] for word, key in named.items() if len(key) == 1 and key.isalnum()},
        {word: own for word, own in letters.items() if len(word) == 1},
        {word: own[:1] for word, own in letters.items()},
        letters,
        {word: list(_PLAIN) for word in letters},
    ):
        for word, wished in wishes.items():
            keys[word] = keys[word] or next((c for c in wished if c not in keys.values()), "")
    return keys
