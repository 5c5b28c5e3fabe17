"""Precision in degrees, from a few samples and the file's own resolution."""

import pytest

from eyespy.recordings.quality import recording_quality
from tests.recordings import made


def rms_s2s_deg(folder, samples):
    """The file has 40 px a degree across, and 20 down."""
    lines = [f"{time_ms}\t{x_px}\t{y_px}\t900.0\t..." for time_ms, x_px, y_px in samples]
    text = made.block(1000, samples[-1][0] + 1, lines).replace("40.00\t  40.00", "40.00\t  20.00")
    return recording_quality(made.read(folder, text)).loc[0, "rms_s2s_deg"]


def test_each_axis_has_its_own_resolution(tmp_path):
    # Every step is 0.3 degrees across and 0.4 down.
    samples = [(1000 + 2 * n, 500.0 + 12 * (n % 2), 400.0 + 8 * (n % 2)) for n in range(20)]
    assert rms_s2s_deg(tmp_path, samples) == pytest.approx(0.5)


def test_no_step_bridges_samples_that_are_missing_from_the_file(tmp_path):
    before = [(1000 + 2 * n, 100.0 + 4 * (n % 2), 400.0) for n in range(20)]
    after = [(time_ms + 42, x_px + 600, y_px) for time_ms, x_px, y_px in before]
    assert rms_s2s_deg(tmp_path, before + after) == pytest.approx(0.1)
