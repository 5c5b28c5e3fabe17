"""Files that hold the same recording, or a part of another, count once."""

from dataclasses import replace

import pandas as pd

from eyespy.exchange.importing.tables import ReadFile
from eyespy.recordings import identity


def each_once(files: list[ReadFile]) -> list[ReadFile]:
    """Keep the best copy of each recording, with a note that names the others."""
    firsts: dict[str, int] = {}
    pairs = [(firsts.setdefault(file.digest, n), n) for n, file in enumerate(files)]
    contents = {n: file.content for n, file in enumerate(files) if file.content}
    numbers = list(contents)
    pairs += [(numbers[a], numbers[b]) for a, b in identity.same_recordings([*contents.values()])]
    kept = []
    for group in identity.grouped(len(files), pairs):
        good = group
        if group[0] in contents:
            good = [group[n] for n in identity.fullest([contents[n] for n in group])]
        best = min(
            (files[n] for n in good), key=lambda f: (".edf" not in f.name.lower(), len(f.name))
        )
        if others := [files[n].name for n in group if files[n] is not best]:
            note = f"Not imported, being the same recording: {', '.join(others)}."
            best = replace(best, notes=(*best.notes, note))
        kept.append(best)
    return _without_parts(kept)


def _without_parts(files: list[ReadFile]) -> list[ReadFile]:
    """Drop a table whose people's fixations are all in recordings or in larger tables."""
    if all(file.content for file in files):
        return files
    owners: dict[int, int] = {}
    kept = dict(enumerate(files))
    for n in sorted(kept, key=lambda n: (not files[n].content, -len(files[n].tables["fixations"]))):
        rows = files[n].tables["fixations"][["participant", "x_px", "y_px", "duration_ms"]]
        marks = pd.util.hash_pandas_object(
            rows.dropna(subset="x_px").round(1), index=False
        ).tolist()
        if not files[n].content and len(marks) > 2 and all(mark in owners for mark in marks):
            whole = kept[owners[marks[0]]]
            note = f"Not imported, being a part of it: {kept.pop(n).name}."
            kept[owners[marks[0]]] = replace(whole, notes=(*whole.notes, note))
        else:
            owners.update(dict.fromkeys(marks, n))
    return list(kept.values())
