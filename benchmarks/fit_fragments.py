"""Show what the limit in speech/fragments.py does: ``python -m benchmarks.fit_fragments``.

Each word of the wuw speakers who are not held out is heard whole, with a fifth to a third cut from
one end, and whole but with no silence around it. The limit is the least that stops most fragments.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from benchmarks import single_words, voices
from eyespy.speech import fragments

_CUTS = ("no start", "no end", "recording starts late", "no end")


def cut_words(whole: pd.DataFrame, folder: Path) -> Iterator[dict[str, object]]:
    """Save the fragments and the trimmed words, and yield their rows of the truth."""
    rng = np.random.default_rng(0)
    for n, row in enumerate(whole.itertuples()):
        sound, rate_hz = soundfile.read(row.path)
        start, end = (int(ms * rate_hz / 1000) for ms in (row.onset_ms, row.offset_ms))
        lost, margin = int(rng.uniform(0.2, 0.35) * (end - start)), rate_hz // 100
        room = sound[max(0, start - 40 * margin) : start - 10 * margin]
        room = np.r_[room, room[::-1]]
        fade = np.minimum(1, np.linspace(0, len(sound) / (2 * margin), len(sound)))
        head, tail = sound[: end - lost], sound[start + lost :]
        made = {
            "no start": np.r_[room, tail * fade[: len(tail)]],
            "no end": np.r_[head * fade[: len(head)][::-1], room],
            "recording starts late": tail,
            "whole, trimmed": sound[max(0, start - margin) : end + margin],
        }
        for kind in [_CUTS[n % len(_CUTS)], "whole, trimmed"][: 2 - n % 2]:
            soundfile.write(path := folder / f"{kind} {row.file}", made[kind], rate_hz)
            yield {"file": path.name, "path": path, "word": row.word, "kind": kind}


def main() -> None:
    whole, passed = voices.truth("wuw").query("not held_out"), {}
    with tempfile.TemporaryDirectory() as folder:
        truth = pd.concat([whole, pd.DataFrame(cut_words(whole, Path(folder)))])
        for limit_ms in (-1000, 40, 60, 80):  # the first is no limit
            fragments.LEAST_MS = limit_ms
            found = single_words.heard(truth, voices.answers("wuw"))
            as_listed = found["accepted"] & found["answer"].notna()
            passed[limit_ms] = as_listed.groupby(found["kind"]).sum()
    print(pd.DataFrame(passed).assign(of=truth["kind"].value_counts()).to_string())


if __name__ == "__main__":
    main()
