import gzip
import re
import struct
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from eyespy.recordings.asc import reader as asc_reader
from eyespy.recordings.asc import writer as asc_writer
from eyespy.recordings.asc.reader import parse_asc
from eyespy.recordings.assembly import assemble
from eyespy.recordings.edf import writer as edf_writer
from eyespy.recordings.items import Saccade, Setup
from eyespy.recordings.pyedfread import read_edf
from tests.recordings import made
from tests.recordings.made import block, read

NAN = np.nan
ASC = made.session(asc_writer, (made.BOTH, made.RIGHT, made.BOTH), 60)
TABLES = ("samples", "fixations", "saccades", "blinks", "buttons", "blocks")
SAVED = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "utf-16": lambda text: text.decode().encode("utf-16"),
    "gzip": gzip.compress,
    "spaces": lambda text: text.replace(b"\t", b" "),
    "no padding": lambda text: re.sub(rb"\t +", b"\t", text),
    "decimal commas": lambda text: re.sub(rb"(\d)\.(\d)", rb"\1,\2", text),
    "no flags": lambda text: re.sub(rb"\t\.{3,5}\n", b"\n", text),
    "a number for missing": lambda text: text.replace(b"\t   .\t   .", b"\t-9999.0\t-9999.0"),
    "NaN for missing": lambda text: text.replace(b"\t   .\t   .", b"\t    NaN\t    NaN"),
    "blank lines": lambda text: text.replace(b"\n", b"\n\n"),
    "a message a sample": lambda text: re.sub(rb"(?m)^(\d+)\t.*\n", rb"\g<0>MSG\t\1 frame\n", text),
}


@pytest.mark.parametrize("how", SAVED)
def test_an_asc_gives_the_same_however_it_was_saved(tmp_path, how):
    clean, other = read(tmp_path, ASC), read(tmp_path, SAVED[how](ASC))

    for name in TABLES:
        assert_frame_equal(getattr(other, name), getattr(clean, name))
    assert other.damage == ()


@settings(max_examples=10)
@given(st.integers(200, 4000))
def test_chunks_may_end_anywhere(size):
    text = ASC + b"MSG 200000 first\n  1 2\n>>>>>>> third\n"
    pieces = (text[at : at + size] for at in range(0, len(text), size))

    whole = assemble("", "", parse_asc([text]), extras=False)
    with patch.object(asc_reader, "_BATCH_LINES", 0):
        chunked = assemble("", "", parse_asc(pieces), extras=False)

    for name in (*TABLES, "messages"):
        assert_frame_equal(getattr(chunked, name), getattr(whole, name))
    assert chunked.messages["text"].iloc[-1] == "first\n  1 2\n>>>>>>> third"


def test_velocity_resolution_and_input_follow_both_eyes(tmp_path):
    line = "\t".join(["10", *(f"{n}.0" for n in range(1, 14)), "....."])

    row = read(tmp_path, block(10, 11, [line], "LEFT RIGHT", "VEL RES INPUT"), extras=True).samples

    assert row.iloc[0].tolist() == [10, *range(1, 14)]
    assert list(row)[9:] == [
        "right_x_velocity_deg_s",
        "right_y_velocity_deg_s",
        "x_px_per_deg",
        "y_px_per_deg",
        "input",
    ]


@pytest.mark.parametrize(("kind", "unit"), [("HREF", "href"), ("PUPIL", "raw")])
def test_other_coordinates_never_pass_for_pixels(tmp_path, kind, unit):
    samples = read(tmp_path, block(10, 11, ["10\t-5.0\t6.0\t7.0\t..."], kind=kind)).samples

    assert_array_equal(samples[["left_x_px", f"left_x_{unit}", "left_pupil"]], [[NAN, -5, 7]])


def test_a_prescaler_divides_positions(tmp_path):
    recording = read(
        tmp_path,
        block(10, 13, ["PRESCALER 10", "10 5125 3840 900", "EFIX L 10 12 4 5125 3840 900"]),
    )

    assert recording.samples.iloc[0].tolist()[1:4] == [512.5, 384, 900]
    assert recording.fixations["x_px"][0] == 512.5


def test_an_unnamed_eye_is_taken_from_the_events_or_reported(tmp_path):
    text = "10\t1.0\t2.0\t3.0\t...\n"

    assert "which eye" in read(tmp_path, text).damage[0]
    assert read(tmp_path, text + "EFIX R 10 12 4 1.0 2.0 3\n").samples["right_x_px"][0] == 1


def test_junk_in_a_saccade_is_not_passed_on(tmp_path):
    lines = ["SSACC L 10", "ESACC L 4294967295 20 23 . . 5.0 6.0 2.3e+006 102"]

    saccade = read(tmp_path, block(10, 21, lines)).saccades.iloc[0]

    assert_array_equal(saccade.tolist()[1:], [10, 20, 12, NAN, NAN, 5, 6, NAN, 102])


def test_offsets_are_subtracted_and_the_raw_message_is_kept(tmp_path):
    text = (
        "MSG 100 -12 shown\nMSG 110 16 heard\nMSG 120 42\nMSG 130 1700000000 wall clock\nMSG 140\n"
    )

    messages = read(tmp_path, text).messages

    assert messages["time_ms"].tolist() == [94, 112, 120, 130, 140]
    assert messages["text"].tolist() == ["heard", "shown", "42", "1700000000 wall clock", ""]
    assert messages.iloc[0].tolist()[2:] == [110, "16 heard"]


def test_remote_samples_in_an_edf(tmp_path):
    targets = [(4717, -2908, 6112, 0), (-32768, -32768, -32768, 1)]
    samples = b"".join(made.remote_sample(10 + n, 500, each) for n, each in enumerate(targets))

    table = read(tmp_path, edf_writer.header(made.WHEN) + samples + edf_writer.end()).samples

    assert_array_equal(table.filter(like="target"), [[4717, -2908, 611.2], [NAN] * 3])
    assert table["left_x_px"].tolist() == [500, 500]


def test_a_saccade_starts_when_its_start_record_says(tmp_path):
    content = bytearray(edf_writer.event(made.RIGHT, Saccade("right", 10, 90, 1, 2, 3, 4, 5)))
    content[content.index(b"\x46\xc0\x21") + 6] = 80

    recording = read(tmp_path, edf_writer.header(made.WHEN) + content + edf_writer.end())

    assert recording.saccades["start_ms"].tolist() == [10]


def test_pyedfreads_tables_keep_the_eyes_apart(tmp_path):
    (path := tmp_path / "a.edf").write_bytes(made.session(edf_writer))

    samples, events, messages = read_edf(path, message_filter=["DISPLAY", "TRIALID"])

    _, x, _, pupil = made.gaze(made.BOTH, 0, 200, 1)
    assert_array_equal(samples[["gx_left", "gx_right"]][:200], x)
    assert_array_equal(samples["pa_right"][:200], np.nan_to_num(pupil[:, 1]))
    assert events.groupby(["type", "eye"]).size().tolist() == [2, 2, 4, 4, 2, 2]
    assert (events["contains_blink"] == (events["type"] == "saccade")).all()
    first = events.iloc[0]
    assert first[["type", "gavx", "gavy", "ava", "trial"]].tolist() == [
        "fixation",
        500.5,
        400.5,
        1001,
        1,
    ]
    assert messages["trial"].tolist() == [-1, 1, 2]
    assert read_edf(path, ignore_samples=True)[0].empty


def test_an_edf_has_a_stand_in_of_its_own_for_lost_href(tmp_path):
    values = [(100, -7936, 900), (-7936, -7936, 0), (-7936, 200, 900), (1, 2, 900)]
    samples = (struct.pack(">HIhhH", 0xA901, 10 + n, *row) for n, row in enumerate(values))

    recording = read(tmp_path, edf_writer.header(made.WHEN) + b"".join(samples) + edf_writer.end())

    assert_array_equal(recording.samples["left_x_href"], [100, NAN, -7936, 1])


def test_pyedfreads_ftime_switches_the_half_millisecond(tmp_path):
    (path := tmp_path / "a.edf").write_bytes(made.session(edf_writer, [Setup(("left",), 2000)]))

    times = [read_edf(path, ftime=ftime)[0]["time"][1] for ftime in (True, False)]

    assert times == [105_000.5, 105_000]
