"""Look up a study's digits in the NIST archive: each one's pin, or else its exact original."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from eyespy.common.errors import InputError
from eyespy.common.outputs import output_folder
from eyespy.common.table_files import write_table
from eyespy.stimuli.mnist.digits import Digit
from eyespy.stimuli.mnist.index import Index, load_index
from eyespy.stimuli.mnist.matching import draw_candidates
from eyespy.stimuli.mnist.originals import Original, is_named
from eyespy.stimuli.mnist.search import search
from eyespy.study.stimulus_table import TABLE, Stimulus


def find_study_originals(
    rows: Sequence[Stimulus], digits: Mapping[str, Digit], nist: Path, stimuli: Path
) -> tuple[dict[str, Original], list[str]]:
    """Return the pinned and the exact originals, and the archive's unreadable images.

    The candidates are drawn on candidates.png in ``stimuli``, and listed in candidates.csv.
    """
    index = load_index(nist)
    images = np.array([digits[row.name].image for row in rows])
    labels = np.array([digits[row.name].label for row in rows], np.uint8)
    ranked = search(index, images, labels, "forward")
    listed = [
        (row.name, rank, index.name(found.at), round(found.distance, 1), found.exact)
        for row, candidates in zip(rows, ranked, strict=True)
        for rank, found in enumerate(candidates, 1)
    ]
    columns = ["stimulus", "rank", "nist_path", "distance", "exact"]
    titles = [(row.name, "pinned" if row.pin else "") for row in rows]
    with output_folder(stimuli, "candidates") as draft:
        write_table(draft / "candidates.csv", pd.DataFrame(listed, columns=columns))
        draw_candidates(draft / "candidates.png", titles, images, ranked, index)
    originals = {}
    for row, label, candidates in zip(rows, labels.tolist(), ranked, strict=True):
        if row.pin:
            at = _pinned(index, label, row.pin, f"{stimuli / TABLE}, line {row.line}")
        elif candidates and candidates[0].exact:
            at = candidates[0].at
        else:
            continue
        originals[row.name] = Original(index.scan(at), index.name(at))
    return originals, index.unreadable


def _pinned(index: Index, label: int, pin: str, where: str) -> int:
    span, stem = index.span(label), PurePosixPath(pin).stem.lower().encode()
    likely = np.strings.find(index.names[span.start : span.stop], stem) >= 0
    named = [span[at] for at in np.flatnonzero(likely) if is_named(index.name(span[at]), pin)]
    if len(named) != 1 or not index.images[named[0]].any():
        raise InputError(
            f"{where}: the pin {pin!r} does not name one readable image of a {label} in the "
            "archive. Copy a nist_path from candidates.csv into the cell, or empty it."
        )
    return named[0]
