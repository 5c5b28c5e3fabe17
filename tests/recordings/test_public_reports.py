"""Files like those that broke other readers. Each test names the public report."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from eyespy.recordings.asc import writer as asc_writer
from eyespy.recordings.edf import writer as edf_writer
from eyespy.recordings.items import Setup
from eyespy.recordings.pyedfread import read_edf
from eyespy.recordings.quality import recording_quality
from eyespy.recordings.trials import find_trials
from tests.recordings import made
from tests.recordings.made import block, read

NAN = np.nan
VALIDATED = "!CAL VALIDATION HV9 LR {} ERROR {} avg. {} max  OFFSET 0.20 deg. 4.0,-3.0 pix."
POINT = "VALIDATE LR {}POINT {} {} at 512,384  OFFSET {} deg.  1.0,2.0 pix."


def test_mne_13567_short_block_then_one_that_starts_lost(tmp_path):
    first = [f"{100 + 2 * n}\t  10.0\t  20.0\t 300.0\t  127.0\t..." for n in range(12)]
    second = ["500\t   .\t   .\t    0.0\t  127.0\t...", "502\t  11.5\t  21.5\t 310.0\t  127.0\t..."]
    text = block(100, 123, first, more="INPUT") + block(500, 503, second, more="INPUT")

    samples = read(tmp_path, text).samples

    assert_array_equal(samples["left_x_px"], [10] * 12 + [NAN, 11.5])
    assert_array_equal(samples["left_pupil"][-2:], [NAN, 310])


def test_mne_13550_empty_first_trial_and_another_eye(tmp_path):
    recording = read(tmp_path, block(1, 2, []) + block(10, 11, ["10 1.0 2.0 3.0 ..."], "RIGHT"))

    assert recording.blocks["eyes"].tolist() == ["left", "right"]
    assert_array_equal(recording.samples, [[10, NAN, NAN, NAN, 1, 2, 3]])
    assert find_trials(recording)["start_ms"].tolist() == [1, 10]


def test_mne_12690_no_end_before_a_recalibration(tmp_path):
    text = block(10, None, ["10 1.0 2.0 3.0 ...", "12 4.0 5.0 6.0 ..."])
    text += "MSG 50 !CAL CALIBRATION HV9 L LEFT GOOD\n" + block(90, 91, ["90 7.0 8.0 9.0 ..."])

    recording = read(tmp_path, text)

    assert recording.blocks[["end_ms", "closed"]].to_numpy().tolist() == [[13, False], [91, True]]
    assert recording.samples["left_x_px"].tolist() == [1, 4, 7]
    assert "Block 1 has no END" in recording.damage[0]


def test_mne_12516_empty_date_and_a_target_that_is_only_declared(tmp_path):
    recording = read(
        tmp_path, "** DATE:\n" + block(10, 11, ["10\t1.0\t2.0\t3.0\t..."], more="HTARGET")
    )

    assert_array_equal(recording.samples, [[10, 1, 2, 3, NAN, NAN, NAN]])
    assert recording.damage == ()


@pytest.mark.parametrize("writer", [asc_writer, edf_writer])
def test_mne_12847_two_eyes_then_one(tmp_path, writer):
    samples = read(tmp_path, made.session(writer, (made.BOTH, made.RIGHT))).samples

    assert samples["left_x_px"][200:].isna().all()
    assert_array_equal(samples["right_x_px"][:200], made.gaze(made.BOTH, 0, 200, 1)[1][:, 1])
    assert_array_equal(samples["right_x_px"][200:], made.gaze(made.RIGHT, 0, 200, 2)[1][:, 0])


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_mne_14000_accents_beside_a_validation(tmp_path, encoding):
    text = f"MSG 1 Größe é\nMSG 2 {VALIDATED.format('LEFT GOOD', 0.4, 0.9)}\n"

    recording = read(tmp_path, text.encode(encoding))

    assert recording.messages["text"][0] == "Größe é"
    assert recording.validations["mean_error_deg"].tolist() == [0.4]


def test_mne_11823_no_status_column(tmp_path):
    lines = ["10\t1.0\t2.0\t3.0\t4.0\t5.0\t6.0", "12\t.\t.\t0.0\t7.0\t8.0\t9.0"]

    samples = read(tmp_path, block(10, 13, lines, "LEFT RIGHT")).samples

    assert_array_equal(samples, [[10, 1, 2, 3, 4, 5, 6], [12, NAN, NAN, NAN, 7, 8, 9]])


def test_pymovements_1086_no_display_coords(tmp_path):
    text = block(10, 11, ["10 1.0 2.0 3.0 ..."])

    assert read(tmp_path, text).screen_px is None
    assert read(tmp_path, "MSG 9 GAZE_COORDS 0.00 0.00 799.00 599.00\n" + text).screen_px == (
        800,
        600,
    )


def test_eyelinker_4_one_eye_back_before_the_other(tmp_path):
    lines = [
        "10\t   .\t   .\t    0.0\t   .\t   .\t    0.0\t.C.C.",
        "EBLINK R 10\t10\t2",
        "12\t   .\t   .\t    0.0\t  400.0\t  300.0\t  900.0\t.C...",
        "EBLINK L 10\t12\t4",
    ]

    recording = read(tmp_path, block(10, 13, lines, "LEFT RIGHT"))

    assert_array_equal(recording.samples.iloc[1], [12, NAN, NAN, NAN, 400, 300, 900])
    assert recording.blinks[["eye", "duration_ms"]].to_numpy().tolist() == [
        ["left", 4],
        ["right", 2],
    ]


def test_eyelinker_5_remote_mode_with_an_input_column(tmp_path):
    line = "10\t  1.0\t  2.0\t  3.0\t  127.0\t... \t 4717.0\t 2908.0\t  611.2 ............."

    row = read(tmp_path, block(10, 11, [line], more="HTARGET INPUT"), extras=True).samples.iloc[0]

    names = ["left_pupil", "input", "target_x", "target_y", "target_distance_mm"]
    assert row[names].tolist() == [3, 127, 4717, 2908, 611.2]


def test_eyelinker_6_href_events(tmp_path):
    lines = [
        "EVENTS HREF LEFT RATE 500.00",
        "EFIX L 10 20 12 -900.0 800.0 512.0 384.0 1000",
        "ESACC L 22 40 20 -900.0 800.0 100.0 200.0 4.40 310 512.0 384.0 650.0 300.0 4.50 300",
    ]

    recording = read(tmp_path, block(10, 41, lines))

    assert recording.fixations.iloc[0].tolist() == ["left", 10, 20, 12, 512, 384, 1000]
    assert recording.saccades.iloc[0].tolist()[4:] == [512, 384, 650, 300, 4.5, 300]


def test_pyedfread_36_doubled_times_at_2000_hz(tmp_path):
    edf = made.session(made.HostLike(), [Setup(("left",), 2000)])
    asc = block(10, 12, [f"{time} 1.0 2.0 3.0 ..." for time in (9, 10, 10, 11, 11)], rate=2000)

    assert_array_equal(read(tmp_path, edf).samples["time_ms"], 105_000 + np.arange(200) / 2)
    assert read(tmp_path, asc).samples["time_ms"].tolist() == [9.5, 10, 10.5, 11, 11.5]


def test_pyedfread_37_no_spare_rows_after_the_samples(tmp_path):
    (path := tmp_path / "a.edf").write_bytes(made.session(edf_writer))

    samples, _, _ = read_edf(path)

    assert len(samples) == 400
    assert samples["time"].iloc[-1] == 110_398


@pytest.mark.parametrize("writer", [asc_writer, edf_writer])
def test_eyelinkio_27_the_validation_error_is_the_trackers_own(tmp_path, writer):
    # The tracker weights its points, so its mean is not the plain mean of 0.6.
    texts = [
        VALIDATED.format("LEFT GOOD", 0.4, 1.0),
        POINT.format("", 0, "LEFT", 0.2),
        POINT.format("", 1, "LEFT", 1.0),
    ]
    content = writer.header(made.WHEN) + b"".join(writer.message(5, text) for text in texts)

    recording = read(tmp_path, content + writer.end())

    assert recording.validations["mean_error_deg"].tolist() == [0.4]
    assert recording.validation_points["error_deg"].tolist() == [0.2, 1.0]


def test_eye2bids_37_a_binocular_calibration_counts_once_for_each_eye(tmp_path):
    texts = [
        "!CAL CALIBRATION HV9 LR LEFT    GOOD",
        "!CAL CALIBRATION HV9 LR RIGHT   GOOD",
        VALIDATED.format("LEFT  GOOD", 0.3, 0.6),
        VALIDATED.format("RIGHT POOR", 1.7, 2.5),
        POINT.format(4, 0, "RIGHT", 2.5),
    ]
    lines = block(10, 11, ["10 1.0 2.0 3.0 4.0 5.0 6.0 ....."], "LEFT RIGHT")

    recording = read(tmp_path, "".join(f"MSG 5 {text}\n" for text in texts) + lines)

    assert recording.calibrations["eye"].tolist() == ["left", "right"]
    quality = recording_quality(recording)[["eye", "validation_mean_deg", "validation_grade"]]
    assert quality.to_numpy().tolist() == [["left", 0.3, "good"], ["right", 1.7, "poor"]]
