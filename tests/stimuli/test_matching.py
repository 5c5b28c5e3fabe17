import gzip
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

from eyespy.cli.app import main
from eyespy.common.errors import InputError
from eyespy.stimuli.mnist import index
from eyespy.stimuli.mnist.archive import open_archive
from eyespy.stimuli.mnist.forward import to_mnist
from eyespy.stimuli.mnist.matching import match_digits
from tests.stimuli.archives import class_name, nist_png, scribble, write_idx, write_zip

SCANS = [scribble(seed) for seed in range(30)]
BY_CLASS = {class_name(n % 3, n): nist_png(scan) for n, scan in enumerate(SCANS)}


@pytest.fixture
def queries(tmp_path):
    """An original, one that MNIST centred a pixel off, a bolder rescan, and two absent ones."""
    bolder = ndimage.binary_dilation(np.pad(SCANS[9], 1))
    digits = to_mnist([SCANS[4], SCANS[8], bolder, scribble(99), SCANS[5]])
    digits[1] = np.roll(digits[1], -1, axis=1)
    return write_idx(tmp_path, digits, [1, 2, 0, 0, 7])


def matched(queries, archive, method="forward"):
    return match_digits(*queries, archive, queries[0].with_name("out.csv"), method).table


@pytest.mark.parametrize("method", ["forward", "thesis"])
def test_the_command_tells_originals_from_lookalikes(tmp_path, queries, method):
    archive, out = write_zip(tmp_path / "a.zip", BY_CLASS.items()), tmp_path / "é out" / "m.csv"
    options = ["--nist", str(archive), "--out", str(out), "--method", method]
    main(["stimuli", "match", *map(str, queries), *options])
    table = pd.read_csv(out)
    assert table["status"].tolist() == ["exact", "exact", "none", "none", "none"]
    assert table["nist_path"][:3].tolist() == [class_name(1, 4), class_name(2, 8), class_name(0, 9)]
    assert table["nist_path"].isna().tolist() == [False] * 4 + [True]
    assert (table["index"][0], table["number"][0]) == (0, 1)
    assert out.with_name("m_candidates.png").is_file()


@pytest.mark.parametrize("unpacked", [False, True])
def test_a_prefix_is_accepted_and_letters_and_repeats_are_skipped(tmp_path, queries, unpacked):
    absent = nist_png(scribble(99))
    files = BY_CLASS | {
        "by_class/30/train_30/train_30_00000.png": absent,
        "by_class/4f/hsf_0/hsf_0_00000.png": absent,
        "by_class/30/hsf_0/._hsf_0_00000.png": b"resource fork",
        "by_class/30/hsf_0.mit": b"text",
    }
    archive = write_zip(tmp_path / "a.zip", ((f"sd19/42/{n}", png) for n, png in files.items()))
    if unpacked:
        with zipfile.ZipFile(archive) as zipped:
            zipped.extractall(archive := tmp_path / "unpacked")
    table = matched(queries, archive)
    assert table["status"].tolist() == ["exact", "exact", "none", "none", "none"]
    assert table["nist_path"][0] == f"sd19/42/{class_name(1, 4)}"
    assert len(index.load_index(archive).names) == len(SCANS)


def test_by_write_has_no_labels_so_every_digit_field_is_searched(tmp_path, queries):
    writer = "by_write/hsf_0/f0001_41"
    files = {f"{writer}/d0001_41/d0001_41_{n:05}.png": nist_png(s) for n, s in enumerate(SCANS)}
    files[f"{writer}/u0001_41/u0001_41_00000.png"] = nist_png(scribble(99))
    table = matched(queries, write_zip(tmp_path / "a.zip", files.items()))
    assert table["status"].tolist() == ["exact", "exact", "none", "none", "exact"]
    assert table["nist_path"][4].endswith("d0001_41_00005.png")


def test_the_index_is_cached_until_the_archive_changes(tmp_path, queries, monkeypatch):
    archive = write_zip(tmp_path / "a.zip", BY_CLASS.items())
    first = matched(queries, archive)
    with monkeypatch.context() as patch:
        patch.setattr(index, "open_archive", None)
        assert matched(queries, archive).equals(first)
    (cached,) = (tmp_path / "cache").iterdir()
    cached.write_bytes(cached.read_bytes()[:5000])
    assert matched(queries, archive).equals(first)
    write_zip(archive, [*BY_CLASS.items(), (class_name(0, 99), nist_png(scribble(99)))])
    assert matched(queries, archive)["status"][3] == "exact"


def test_damaged_images_are_reported_after_the_rest_is_searched(tmp_path, queries):
    files = BY_CLASS | {
        class_name(1, 1): BY_CLASS[class_name(1, 1)][:80],
        class_name(1, 77): b"",
        class_name(1, 78): nist_png(np.zeros((2, 2), bool)),
    }
    options = ["--nist", str(write_zip(tmp_path / "a.zip", files.items()))]
    with pytest.raises(SystemExit, match=r"2 of its images could not be read.*hsf_0_00001"):
        main(["stimuli", "match", *map(str, queries), *options, "--out", str(tmp_path / "m.csv")])
    assert pd.read_csv(tmp_path / "m.csv")["status"][0] == "exact"


def test_bad_files_are_refused_with_the_cause(tmp_path, queries):
    archive, (images, labels) = write_zip(tmp_path / "a.zip", BY_CLASS.items()), queries
    (cut := tmp_path / "cut.gz").write_bytes(gzip.compress(images.read_bytes())[:-40])
    faults = {
        "images first": ((labels, images), archive),
        "not a whole IDX": ((cut, labels), archive),
        "it has no images": (write_idx(tmp_path, np.zeros((0, 28, 28), "u1"), [], "none"), archive),
        "not a whole zip": (queries, images),
        "no such file": (queries, tmp_path / "absent.zip"),
        "no digit images": (queries, write_zip(tmp_path / "b.zip", [("a.png", b"")])),
    }
    for message, arguments in faults.items():
        with pytest.raises(InputError, match=message):
            matched(*arguments)
    with pytest.raises(InputError, match="would overwrite"):
        match_digits(images, labels, archive, archive)


def test_real_mnist_digits_find_their_real_scans(tmp_path, shared_data):
    folder = shared_data / "digits"
    truth = pd.read_csv(folder / "truth_dev.csv")
    files = write_idx(tmp_path, np.load(folder / "truth_dev_images.npz")["images"], truth["label"])
    table = matched(files, folder / "sd19_like_by_class.zip")
    first = (table["nist_path"] == truth["zip_path"]).groupby(truth["kind"]).mean()
    assert (table["status"] == "exact").equals(truth["kind"] == "exact")
    assert first["exact"] == 1
    assert first["recut"] >= 0.95


def test_a_zip_with_backslashes_gives_the_same_paths(tmp_path, queries):
    files = ((name.replace("/", "\\"), png) for name, png in BY_CLASS.items())
    table = matched(queries, write_zip(tmp_path / "a.zip", files))
    assert (table["status"][0], table["nist_path"][0]) == ("exact", class_name(1, 4))


def test_the_entries_of_letters_are_freed_before_the_images_are_read(tmp_path):
    letters = {f"by_class/4f/hsf_0/hsf_0_{n:05}.png": b"" for n in range(3000)}
    path = write_zip(tmp_path / "a.zip", (letters | BY_CLASS).items())
    tracemalloc.start()
    with open_archive(path) as archive:
        held, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert archive.read(class_name(1, 4)) == BY_CLASS[class_name(1, 4)]
    assert held < peak / 4


def test_every_original_is_found_among_more_scans_than_are_shortlisted(tmp_path):
    scans = [scribble(seed) for seed in range(250)]
    files = ((class_name(0, n), nist_png(scan)) for n, scan in enumerate(scans))
    digits = np.roll(to_mnist(scans[::5]), (1, -1), axis=(1, 2))
    table = matched(write_idx(tmp_path, digits, [0] * 50), write_zip(tmp_path / "a.zip", files))
    assert table["nist_path"].tolist() == [class_name(0, n) for n in range(0, 250, 5)]


def test_a_copy_that_the_user_made_of_a_sheet_is_left_alone(tmp_path, queries):
    (copy := tmp_path / "out_candidates-2026.png").write_bytes(b"mine")
    matched(queries, write_zip(tmp_path / "a.zip", BY_CLASS.items()))
    assert copy.read_bytes() == b"mine"
