"""Trial variables, in Data Viewer's two forms and in OpenSesame's."""

import re
from collections import defaultdict

import pandas as pd

from eyespy.recordings.dataviewer.commands import first_word

VARIABLE_MESSAGE = r"(?:!V\s+)?TRIAL_VAR(?:_LABELS|_DATA)?\s|var\s"


def sent_variables(messages: pd.DataFrame) -> tuple[dict[str, list[tuple[int, str]]], list[str]]:
    """Return each variable's values, with the positions of their messages; and the misfits.

    A misfit has more values than labels. One of them holds a space, and nothing says which.
    """
    texts = messages["text"]
    texts = texts[texts.str.match(VARIABLE_MESSAGE)]
    sent: dict[str, list[tuple[int, str]]] = defaultdict(list)
    labels: list[str] = []
    misfits = []
    for position, text in zip(texts.index.tolist(), texts.tolist(), strict=True):
        verb, rest = first_word(text.removeprefix("!V"))
        if verb == "TRIAL_VAR_LABELS":
            labels = _cells(rest)
        elif verb == "TRIAL_VAR_DATA":
            # Only tabs can show a value with spaces and no quotation marks.
            tabbed = [cell.strip().strip('"') for cell in rest.split("\t")]
            values = tabbed if len(tabbed) == len(labels) else _cells(rest)
            if len(values) < len(labels) and "  " in rest:  # an empty one between two spaces
                values = _cells(re.sub(r"(?<= ) ", '"" ', rest))
            if len(values) > len(labels):
                misfits.append(text)
                values = [""] * len(labels)
            for label, value in zip(labels, values, strict=False):
                sent[label].append((position, value))
        else:
            name, value = first_word(rest)
            sent[name].append((position, value))
    return dict(sent), misfits


def _cells(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"(?!\S)|(\S+)', text)]
