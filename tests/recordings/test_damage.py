"""A damaged file gives what is sound and says what was lost; an unreadable one says why."""

import gzip
import zlib
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from eyespy.common.errors import InputError
from eyespy.recordings.asc import writer as asc_writer
from eyespy.recordings.edf import writer as edf_writer
from eyespy.recordings.edf.reader import RefusedError, parse_edf
from eyespy.recordings.read import read_recording
from tests.recordings import made
from tests.recordings.made import read

EDF = made.session(made.HostLike(), n=300)
FILES = {"edf": EDF, "asc": made.session(asc_writer, n=300)}


def packed(content, level=6):
    header, end, body = content.partition(b"ENDP:\n")
    return header.replace(b"FILE\n", b"FILE ZIP\n", 1) + end + zlib.compress(body, level)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damage")


@cache
def whole(folder, kind):
    return read(folder, FILES[kind])


def rows(table):
    return set(pd.util.hash_pandas_object(table, index=False))


@settings(max_examples=100)
@given(st.sampled_from(["edf", "zip", "asc"]), st.floats(0, 1, exclude_max=True))
def test_a_cut_file_gives_a_prefix_or_a_clear_error(folder, kind, share):
    content = packed(EDF) if kind == "zip" else FILES[kind]
    cut = int(share * len(content))
    try:
        recording = read(folder, content[:cut])
    except InputError as fault:
        assert cut < 400
        assert "made.dat" in str(fault)
        return
    expected = whole(folder, "asc" if kind == "asc" else "edf").samples
    assert_array_equal(recording.samples, expected[: len(recording.samples)])
    assert recording.damage or kind == "asc"


def test_each_cut_through_a_small_edf_keeps_every_whole_sample():
    content = made.session(made.HostLike(), [made.RIGHT], 36)
    complete, counts = parse_edf(content).samples, []
    for cut in range(len(content)):
        try:
            found = parse_edf(content[:cut])
        except RefusedError:
            assert cut < content.index(b"ENDP:\n") + 6
            continue
        counts.append(len(found.samples["time_ms"]))
        assert found.damage
        for name, values in found.samples.items():
            assert_array_equal(values, complete[name][: counts[-1]])
    assert counts == sorted(counts)
    assert set(counts) == set(range(37))


@settings(max_examples=120)
@given(
    st.sampled_from(list(FILES)),
    st.sampled_from(["noise", "zeros", "deleted"]),
    st.integers(0, 10**6),
)
def test_damage_in_the_middle_invents_nothing_and_loses_little(folder, kind, how, seed):
    rng, content = np.random.default_rng(seed), FILES[kind]
    size = int(rng.integers(70, 600))
    at = int(rng.integers(900, len(content) - 1500))
    # Deleting whole line lengths from a steady gaze leaves a line that nothing can tell from true.
    assume((kind, how) != ("asc", "deleted") or size % 61)
    filling = {"noise": rng.bytes(size), "zeros": bytes(size), "deleted": b""}[how]

    recording = read(folder, content[:at] + filling + content[at + size :])

    sound = whole(folder, kind)
    for name in ("samples", "fixations", "saccades", "blinks"):
        assert rows(getattr(recording, name)) <= rows(getattr(sound, name))
    assert len(recording.samples) >= len(sound.samples) - size / 20 - 25
    assert recording.damage or len(recording.samples) == len(sound.samples)


def test_whole_samples_deleted_from_an_edf_shift_no_times(folder):
    at = EDF.index(b"\xe7\xc1") + 26 + 23 * 2

    recording = read(folder, EDF[:at] + EDF[at + 23 * 3 :])

    assert_array_equal(recording.samples, whole(folder, "edf").samples[10:])
    assert "do not add up" in recording.damage[0]


def test_a_digit_lost_from_an_asc_line_is_noticed(folder):
    lines = FILES["asc"].splitlines(keepends=True)
    lines[50] = lines[50][:10] + lines[50][11:]

    recording = read(folder, b"".join(lines))

    assert len(recording.samples) == 599
    assert recording.damage[0].startswith("Line 51 is damaged")


def with_extra_fields():
    content = bytearray(made.session(edf_writer))
    content[content.index(b"\xe7\xc1") + 1] |= 0x08
    return bytes(content)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "empty"),
        (b"0       X X X X".ljust(512), "EEG"),
        (b"ncols 4\nnrows 6\n", "neither an EyeLink EDF nor an ASC"),
        (EDF[:60], "header is cut off"),
        (EDF.replace(b"\n", b"\r\n"), "copied as text"),
        (with_extra_fields(), "extra fields.*edf2asc"),
        (b"SR_RESEARCH_COMBFILE\nENDP:\n" + b"\xff" * 99, "COMBFILE.*edf2asc"),
        (packed(EDF)[:900] + bytes(50) + packed(EDF)[950:], "compressed EDF is damaged"),
        (gzip.compress(EDF)[:-8] + bytes(8), "gzip file is damaged"),
        (b"1 1.0 2.0 3.0 4.0 5.0 6.0 7.0\n", "nothing in it can be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_with_its_fault(tmp_path, content, said):
    with pytest.raises(InputError, match=f"made.dat: .*{said}"):
        read(tmp_path, content)


def test_a_compressed_edf_may_not_unpack_past_the_limit(tmp_path):
    with pytest.raises(InputError, match="unpacks to more than 100 MB"):
        read(tmp_path, packed(b"SR_RESEARCH_1000FILE\nENDP:\n" + bytes(101_000_000), 1))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_recording(tmp_path / "absent.edf")
