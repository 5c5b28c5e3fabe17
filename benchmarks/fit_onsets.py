"""Choose the murmur's constants in speech/timing/edges.py: ``python -m benchmarks.fit_onsets``.

Only the speakers of wuw and timit who are not held out are heard. The depth is the greatest
whose mean error is within 0.5 ms of the least, since depth keeps weak consonants. The limit is the
least at which the signal alone flags at most 4% of onsets, which leaves room for those that are
flagged for what was said before them.
"""

import math

import pandas as pd

from benchmarks import voices
from eyespy.speech.audio import read_audio
from eyespy.speech.listening import Listening, Window
from eyespy.speech.timing import edges
from eyespy.speech.timing.spectra import RATE_HZ
from eyespy.speech.timing.utterances import find_utterances


def measured(truth: pd.DataFrame, depth_db: int) -> pd.DataFrame:
    """Time the utterance nearest to each mark."""
    edges.MURMUR_DEPTH_DB, edges.MURMUR_MS = depth_db, math.inf
    rows = []
    for row in truth.itertuples():
        samples = read_audio(row.path, RATE_HZ).samples
        (found,) = find_utterances(samples, Listening((Window(1, 0, math.inf),)))
        error_ms, poor, murmur_ms = min(
            (abs(onset_ms - row.onset_ms), poor, each.whole.edges.murmur_ms)
            for each in found
            for onset_ms, poor in [each.whole.edges.onset(row.word)]
        )
        rows.append({"error_ms": error_ms, "poor": poor, "murmur_ms": murmur_ms})
    return pd.DataFrame(rows)


def main() -> None:
    truth = pd.concat(map(voices.truth, ("wuw", "timit"))).query("not held_out")
    tables = {depth_db: measured(truth, depth_db) for depth_db in range(34, 56, 3)}
    errors_ms = pd.Series({db: table["error_ms"].mean() for db, table in tables.items()})
    depth_db = errors_ms.index[errors_ms < errors_ms.min() + 0.5].max()
    best = tables[depth_db]
    limit_ms = next(
        ms for ms in range(20, 400, 20) if (best["poor"] | (best["murmur_ms"] > ms)).mean() <= 0.04
    )
    print(errors_ms.round(1).to_string())
    print(f"MURMUR_DEPTH_DB = {depth_db}\nMURMUR_MS = {limit_ms}")


if __name__ == "__main__":
    main()
