"""Data quality of a recording, or of any stretches of it."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from eyespy.recordings.angles import direction_deg, px_per_deg
from eyespy.recordings.model import Recording
from eyespy.recordings.precision import (
    IN_FIXATIONS,
    MEASURES,
    WINDOW_MS,
    Precision,
    within_fixations,
)
from eyespy.recordings.sampling import recorded_spans, usual_period_ms

if TYPE_CHECKING:
    from eyespy.study.settings.rig import Screen

_COLUMNS = ("n_samples", "data_loss", "effective_rate_hz", *MEASURES, *IN_FIXATIONS)
_VALIDATION = {
    "mean_error_deg": "validation_mean_deg",
    "max_error_deg": "validation_max_deg",
    "grade": "validation_grade",
}


def measure_quality(
    recording: Recording,
    spans: pd.DataFrame,
    screen: "Screen | None" = None,
    *,
    recorded_only: bool = False,
) -> pd.DataFrame:
    """Return a row for each span and recorded eye, after the span's own columns.

    A span runs from ``start_ms`` to just before ``end_ms``. ``data_loss`` is the share of the
    samples due in it that are absent or have no gaze; with ``recorded_only``, none is due while the
    tracker was not recording that eye's samples. Angles come from ``screen`` or, without one, from
    the file's own resolution. The validation is the last one before the span's first sample.
    """
    stretches = _Stretches(recording, screen)
    eyes = recording.eyes
    edges_ms = spans[["start_ms", "end_ms"]].to_numpy(float).tolist()
    rows = [
        stretches.measure(eye, start, end, recorded_only) for start, end in edges_ms for eye in eyes
    ]
    values = np.array(rows, float).reshape(-1, len(_COLUMNS) + 1)
    table = spans.iloc[np.repeat(np.arange(len(spans)), len(eyes))].reset_index(drop=True)
    table["eye"] = pd.array(list(eyes) * len(spans), dtype="str")
    table = table.assign(**dict(zip(_COLUMNS, values[:, 1:].T, strict=True)))
    validations = validations_before(recording, table["eye"], values[:, 0])
    in_fixations = [table.pop(name) for name in IN_FIXATIONS]
    return pd.concat([table.astype({"n_samples": "int64"}), validations, *in_fixations], axis=1)


def recording_quality(recording: Recording, screen: "Screen | None" = None) -> pd.DataFrame:
    """Return a row for each eye over all that was recorded, with its last validation before then.

    That is the last one before the final block, so an early attempt that was repeated never counts.
    """
    start_ms, end_ms = recorded_spans(recording)
    # Samples can lie outside the blocks, where a START or an END was lost or is out of place.
    time_ms = recording.samples["time_ms"].to_numpy()
    edges = {
        "start_ms": np.sort(np.append(start_ms, time_ms[:1]))[:1],
        "end_ms": np.sort(np.append(end_ms, time_ms[-1:] + 0.5))[-1:],
    }
    table = measure_quality(recording, pd.DataFrame(edges), screen, recorded_only=True)
    validations = validations_before(recording, table["eye"], np.repeat(start_ms[-1:], len(table)))
    return table.assign(**{str(name): column for name, column in validations.items()})


def validations_before(recording: Recording, eyes: pd.Series, time_ms: np.ndarray) -> pd.DataFrame:
    """Return each eye's validation at its time. One stops counting at the next calibration."""
    validations, rows = recording.validations, np.full(len(eyes), -1)
    for eye in recording.eyes:
        own = np.flatnonzero(validations["eye"] == eye)
        validated_ms = validations["time_ms"].to_numpy()[own]
        calibrated_ms = recording.calibrations["time_ms"][recording.calibrations["eye"] == eye]
        asked = np.flatnonzero(eyes == eye)
        last, calibration = (
            np.searchsorted(times, time_ms[asked], side="right") - 1
            for times in (validated_ms, calibrated_ms)
        )
        stands = np.append(validated_ms, -1)[last] >= np.append(calibrated_ms, 0)[calibration]
        rows[asked] = np.where(stands, np.append(own, -1)[last], -1)
    chosen = validations[list(_VALIDATION)].reindex(rows).reset_index(drop=True)
    return chosen.rename(columns=_VALIDATION)


class _Stretches:
    """A recording's blocks as arrays, to measure many spans quickly."""

    def __init__(self, recording: Recording, screen: "Screen | None") -> None:
        self.screen = screen
        self.columns = {str(name): column.to_numpy() for name, column in recording.samples.items()}
        self.time_ms = self.columns["time_ms"]
        self.start_ms, self.end_ms = recorded_spans(recording)
        blocks = recording.blocks.reindex(range(len(self.start_ms)))
        period_ms = (1000 / blocks["rate_hz"]).fillna(usual_period_ms(self.time_ms))
        self.period_ms, self.eyes = period_ms.tolist(), blocks["eyes"].fillna("both").tolist()
        self.fixations_ms = {
            eye: own[["start_ms", "end_ms"]].to_numpy(float).T
            for eye, own in recording.fixations.groupby("eye")
        }
        self.px_per_deg = px_per_deg(recording, len(blocks))
        # Samples whose block's START was lost go with the block before them.
        self.rows = np.searchsorted(self.time_ms, [-np.inf, *self.start_ms[1:], np.inf])
        filled = np.flatnonzero(np.diff(self.rows)[: len(blocks)])
        self.start_ms, self.end_ms = self.start_ms.copy(), self.end_ms.copy()
        self.end_ms[filled] = np.fmax(self.end_ms[filled], self.time_ms[self.rows[filled + 1] - 1])

    def _blocks(self, start_ms: float, end_ms: float) -> Iterator[int]:
        first, stop = self.start_ms.searchsorted([start_ms, end_ms], side="right")
        for block in range(max(first - 1, 0), stop):
            if self.end_ms[block] >= start_ms and self.rows[block + 1] > self.rows[block]:
                yield block

    def measure(self, eye: str, start_ms: float, end_ms: float, recorded_only: bool) -> list[float]:
        """Return the time of the span's first sample, then the values of the columns."""
        precision, scale, steady = Precision(), None, [np.empty((2, 0))]
        n_rows = n_valid = n_due = 0
        due_ms, first_ms = 0.0, math.inf
        span_rows = self.time_ms.searchsorted([start_ms, end_ms])
        for block in self._blocks(start_ms, end_ms) if end_ms > start_ms else ():
            if self.eyes[block] not in (eye, "both"):
                continue
            rows = slice(*span_rows.clip(*self.rows[block : block + 2]))
            time_ms, period_ms = self.time_ms[rows], self.period_ms[block]
            scale = self.px_per_deg[block] if scale is None else scale
            valid, x_deg, y_deg = direction_deg(self.columns, eye, rows, self.screen, scale)
            window = round(WINDOW_MS / period_ms) if period_ms > 0 else 0
            precision.add(x_deg, y_deg, np.diff(time_ms) < 1.5 * period_ms, window)
            if eye in self.fixations_ms:
                steady.append(within_fixations(time_ms, x_deg, y_deg, *self.fixations_ms[eye]))
            overlap_ms = min(end_ms, self.end_ms[block]) - max(start_ms, self.start_ms[block])
            due = max(len(time_ms), _whole_periods(overlap_ms, period_ms))
            n_rows, n_valid = n_rows + len(time_ms), n_valid + int(np.count_nonzero(valid))
            n_due, due_ms = n_due + due, due_ms + due * period_ms
            first_ms = min([first_ms, *time_ms[:1]])
        if not recorded_only and len(self.time_ms) and self.period_ms and end_ms > start_ms:
            period_ms = due_ms / n_due if n_due else self.period_ms[0]
            n_due, due_ms = (
                max(n_rows, _whole_periods(end_ms - start_ms, period_ms)),
                end_ms - start_ms,
            )
        loss, rate_hz = (1 - n_valid / n_due, 1000 * n_valid / due_ms) if n_due else (math.nan,) * 2
        first_ms = first_ms if n_rows else end_ms
        each = np.hstack(steady)
        medians = np.median(each, axis=1) if each.size else (math.nan, math.nan)
        return [first_ms, n_rows, loss, rate_hz, *precision.measures(), *medians]


def _whole_periods(duration_ms: float, period_ms: float) -> int:
    return int(duration_ms / period_ms) if 0 < duration_ms / period_ms < math.inf else 0
