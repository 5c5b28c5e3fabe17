"""Where each fixation falls among the spoken answers of its trial."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def add_phases(fixations: pd.DataFrame, closes_ms: Sequence[float | pd.Series]) -> pd.DataFrame:
    """Add ``phase`` and ``lapse_ms``, from trial_ms and each prompt's onset_N_ms and offset_N_ms.

    Each prompt N has the phases bVN and VN, and the last is followed by VN+. ``closes_ms`` gives
    the end of each answer window, for all rows or for each: where an answer is empty, that end
    is the boundary and the lapse is missing.
    """
    start_ms = fixations["trial_ms"]
    tests, phases, lapses = [], [], []
    for prompt, close_ms in enumerate(closes_ms, 1):
        onset_ms, offset_ms = fixations[f"onset_{prompt}_ms"], fixations[f"offset_{prompt}_ms"]
        tests += [start_ms < onset_ms.fillna(close_ms), start_ms < offset_ms]
        phases += [f"bV{prompt}", f"V{prompt}"]
        lapses += [start_ms - onset_ms] * 2
    return fixations.assign(
        phase=np.select(tests, phases, f"V{len(closes_ms)}+"),
        lapse_ms=np.select(tests, lapses, lapses[-1]),
    )
