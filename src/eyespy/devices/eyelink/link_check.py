"""Whether our reading of a tracker's EDF agrees with the samples that came over its link."""

from pathlib import Path

import numpy as np

from eyespy.common.errors import InputError
from eyespy.study.settings.rig import TrackerSettings

_REPORT = "Convert this tracker's files with SR Research's edf2asc, and report the fault to us."
_FILTERED_PX = 2
"""The Host filters the file's samples more than the link's, so single samples differ a little."""


def compare_with_link(edf: Path, link_asc: Path, settings: TrackerSettings) -> tuple[bool, str]:
    """Return whether the two agree with each other and with the rig, and the finding in words."""
    from eyespy.recordings.read import read_recording  # Brings pandas.

    try:
        recording, link = read_recording(edf), read_recording(link_asc).samples
    except InputError as fault:
        return False, f"{fault} {_REPORT}"
    if recording.damage:
        return False, f"the EDF reads as damaged ({recording.damage[0]}). {_REPORT}"
    if link.empty:
        return False, "no samples came over the link. Check the Host PC's link settings."
    both = link.merge(recording.samples, on="time_ms", suffixes=("_link", ""))
    if len(both) < 0.95 * len(link):
        return False, f"the EDF has {len(both)} of the link's {len(link)} samples. {_REPORT}"
    block = recording.blocks.iloc[0]
    if (block["rate_hz"], block["eyes"]) != (settings.rate_hz, settings.eyes):
        return False, (
            f"it recorded at {block['rate_hz']:g} Hz, eyes: {block['eyes']}, but rig.toml says "
            f"{settings.rate_hz} Hz, eyes: {settings.eyes}. Correct [tracker], or the Host's mount."
        )
    worst_px = 0.0
    for eye in ("left", "right") if settings.eyes == "both" else (settings.eyes,):
        columns = [f"{eye}_x_px", f"{eye}_y_px"]
        linked = both[[f"{column}_link" for column in columns]].to_numpy()
        tracked = np.isfinite(linked).all(axis=1)
        if not tracked.any():
            return False, f"the {eye} eye was not tracked. Seat someone, calibrate, and try again."
        apart_px = np.hypot(*(both[columns].to_numpy() - linked)[tracked].T)
        worst_px = max(worst_px, float(np.median(np.nan_to_num(apart_px, nan=np.inf))))
    if worst_px > _FILTERED_PX:
        return False, f"gaze in the EDF is {worst_px:.1f} px from the link's. {_REPORT}"
    return (
        True,
        f"{len(both):,} samples agree between EDF and link (median {worst_px:.1f} px apart)",
    )
