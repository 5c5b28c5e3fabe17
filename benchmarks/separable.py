"""The six map measures as a skilled analyst would write them: a matrix product for each map.

It is tuned with single precision, tables of Gaussians, and work only inside the lit box.
Usage: ``python benchmarks/separable.py FIXATIONS OUT``.
"""

import sys

import numpy as np
import pandas as pd
from scipy import ndimage

WIDTH, HEIGHT, SIGMA_PX, CUTOFF = 1024, 768, 24, 0.1075
_DISTANCE = np.abs(np.arange(WIDTH) - np.arange(WIDTH)[:, None]) / SIGMA_PX
BELLS = np.where(_DISTANCE <= 4, np.exp(-0.5 * _DISTANCE**2), 0).astype(np.float32)


def arrays(fixations: pd.DataFrame) -> list[np.ndarray]:
    kinds = {"x_px": int, "y_px": int, "duration_ms": np.float32}
    return [fixations[name].to_numpy().astype(kind) for name, kind in kinds.items()]


def heat(x_px: np.ndarray, y_px: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if len(weights) < 2000:
        return (BELLS[y_px, :HEIGHT].T * weights) @ BELLS[x_px]
    pixels = np.bincount(y_px * WIDTH + x_px, weights, HEIGHT * WIDTH).astype(np.float32)
    return BELLS[:HEIGHT, :HEIGHT] @ pixels.reshape(HEIGHT, WIDTH) @ BELLS


def measures(x_px: np.ndarray, y_px: np.ndarray, duration_ms: np.ndarray) -> list[float]:
    """Return filled area, box area and SD of the count map, and then of the duration map."""
    found = []
    for weights in (np.ones_like(duration_ms), duration_ms):
        values = heat(x_px, y_px, weights)
        lit = values >= CUTOFF * (peak := values.max())
        rows, columns = np.flatnonzero(lit.any(axis=1)), np.flatnonzero(lit.any(axis=0))
        box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        kept = values[box][lit[box]] / peak
        dark = ndimage.label(~np.pad(lit[box], 1))[0]
        sd = np.sqrt(kept @ kept / values.size - (kept.sum() / values.size) ** 2)
        found += [np.count_nonzero(dark != 1), lit[box].size, sd]
    return found


def by_trial(fixations: pd.DataFrame) -> pd.DataFrame:
    columns, trials = arrays(fixations), fixations.groupby(["participant", "trial"]).indices
    return pd.DataFrame([measures(*(each[own] for each in columns)) for own in trials.values()])


if __name__ == "__main__":
    by_trial(pd.read_csv(sys.argv[1])).to_csv(sys.argv[2])
