import numpy as np
import pandas as pd
import pytest

from eyespy.recordings.detection import detect_fixations
from eyespy.recordings.edf import writer as edf_writer
from eyespy.recordings.items import Setup
from eyespy.recordings.quality import measure_quality, recording_quality
from eyespy.study.settings.rig import Screen
from tests.recordings import made

SETUP = Setup(("left",), 500)


def recorded(folder, *blocks):
    content = edf_writer.header(made.WHEN)
    for start_ms, gaze in blocks:
        time_ms = start_ms + 2 * np.arange(len(gaze))
        content += edf_writer.start_block(start_ms, SETUP)
        content += edf_writer.samples(SETUP, time_ms, *gaze.T, np.full(len(gaze), 900))
        content += edf_writer.end_block(time_ms[-1] + 1, SETUP)
    return made.read(folder, content + edf_writer.end())


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_measures_are_etdqualitizers(tmp_path):
    etdq = pytest.importorskip("ETDQualitizer")
    screen, recording = Screen(), made.read(tmp_path, made.session(edf_writer, [SETUP], 600))
    x, y = recording.samples["left_x_px"].to_numpy(), recording.samples["left_y_px"].to_numpy()
    geometry = etdq.ScreenConfiguration(406.4, 304.8, 1024, 768, 570)
    azimuth, elevation = geometry.pix_to_deg(x - 512, y - 384)

    ours = recording_quality(recording, screen).iloc[0]

    theirs = {
        "rms_s2s_deg": etdq.rms_s2s(azimuth, elevation)[0],
        "std_deg": etdq.std(azimuth, elevation)[0],
        "bcea_deg2": etdq.bcea(azimuth, elevation)[0],
        "data_loss": etdq.data_loss_from_expected(x, y, 1.2, 500) / 100,
        "effective_rate_hz": etdq.effective_frequency(x, y, 1.2),
        "window_rms_s2s_deg": etdq.precision_using_moving_window(
            azimuth, elevation, 100, "RMS-S2S"
        ),
        "window_std_deg": etdq.precision_using_moving_window(azimuth, elevation, 100, "STD"),
    }
    assert ours[list(theirs)].to_dict() == pytest.approx(theirs, rel=1e-9)


def test_white_noise_has_its_known_precision_across_a_blink_and_a_pause(tmp_path):
    # Noise of 2.5 px is 0.1 degree on each axis: its steps have an RMS length of 0.2.
    gaze = np.random.default_rng(1).normal(300, 2.5, (10_000, 2))
    gaze[2000:] += 400
    gaze[1900:2100] = np.nan

    quality = recording_quality(
        recorded(tmp_path, (1000, gaze[:5000]), (90_000, gaze[5000:] - 300))
    ).iloc[0]

    assert quality["rms_s2s_deg"] == pytest.approx(0.2, rel=0.02)
    assert quality["window_std_deg"] == pytest.approx(0.1 * 2**0.5, rel=0.02)
    assert (quality["data_loss"], quality["effective_rate_hz"]) == pytest.approx((0.02, 490))


def test_time_that_was_not_recorded_is_lost_unless_excused(tmp_path):
    recording = recorded(tmp_path, (1000, np.ones((500, 2))))
    spans = pd.DataFrame({"trial": [7, 8], "start_ms": [1500, 5000], "end_ms": [2500, 6000]})

    strict, excused = (measure_quality(recording, spans, recorded_only=b) for b in (False, True))

    assert strict[["trial", "data_loss"]].to_numpy().tolist() == [[7, 0.5], [8, 1]]
    np.testing.assert_array_equal(excused["data_loss"], [0, np.nan])


def test_the_whole_recording_includes_samples_outside_its_blocks(tmp_path):
    lines = [f"{time_ms} 1.0 2.0 3.0" for time_ms in range(10, 30, 2)]

    quality = recording_quality(made.read(tmp_path, made.block(12, 21, lines)))

    assert quality[["n_samples", "data_loss"]].to_numpy().tolist() == [[10, 0]]


def test_a_new_calibration_ends_a_validation(tmp_path):
    text = "MSG 1 !CAL VALIDATION HV9 L LEFT GOOD ERROR 0.4 avg. 0.9 max\n"
    text += made.block(10, 11, ["10 1.0 2.0 3.0"]) + "MSG 20 !CAL CALIBRATION HV9 L LEFT GOOD\n"
    recording = made.read(tmp_path, text + made.block(30, 31, ["30 1.0 2.0 3.0"]))

    quality = measure_quality(recording, recording.blocks[["start_ms", "end_ms"]])

    np.testing.assert_array_equal(quality["validation_mean_deg"], [0.4, np.nan])


@pytest.mark.parametrize("noise_px", [0.3, 3])
def test_detection_finds_known_fixations(tmp_path, noise_px):
    places = np.array([[100, 100], [400, 150], [380, 500], [380, 500]])
    gaze = np.repeat(places, 150, axis=0) + np.random.default_rng(2).normal(0, noise_px, (600, 2))
    gaze[440:460] = np.nan

    found = detect_fixations(recorded(tmp_path, (1000, gaze)))

    np.testing.assert_allclose(found[["x_px", "y_px"]], places, atol=1)
    np.testing.assert_allclose(found["start_ms"], [1000, 1300, 1600, 1920], atol=8)
