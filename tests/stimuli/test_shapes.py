"""The forward model, enlarging and smoothing."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

from eyespy.stimuli.mnist.bitmaps import crop, fitted, nearest, size_of, topology
from eyespy.stimuli.mnist.digits import EMBEDDED, load_digits
from eyespy.stimuli.mnist.enlarge import enlarge
from eyespy.stimuli.mnist.forward import to_mnist
from eyespy.stimuli.mnist.index import load_index
from eyespy.stimuli.mnist.smoothing import disk_filter, smooth_contour, smooth_disk
from tests.stimuli.archives import overlap, pieces_and_holes, scribble

bitmaps = arrays(bool, st.tuples(st.integers(1, 14), st.integers(1, 14))).filter(np.any).map(crop)


def test_a_scan_of_40_px_becomes_the_means_of_its_2_by_2_blocks():
    scan = np.ones((40, 22), bool)
    # Nine columns of padding a side: cells 4 and 15 are half ink, and the centre of mass is 10.
    expected = np.zeros((28, 28), np.uint8)
    expected[5:25, 9:21] = [128, *[255] * 10, 128]
    assert np.array_equal(to_mnist([scan])[0], expected)


@given(bitmaps)
def test_topology_agrees_with_plain_labelling(bitmap):
    assert topology(nearest(bitmap, (45, 50))) == pieces_and_holes(bitmap)


@given(bitmaps)
def test_smoothing_keeps_the_pieces_holes_and_box_of_any_bitmap(bitmap):
    size = fitted(size_of(bitmap), (200, 200))
    smooth = smooth_contour(bitmap, size)
    assert pieces_and_holes(smooth) == pieces_and_holes(bitmap)
    assert size_of(crop(smooth)) == size


@pytest.mark.parametrize("seed", range(8))
def test_smoothing_keeps_the_ink_of_a_stroke(seed):
    scan = scribble(seed)
    smooth = smooth_contour(scan, fitted(size_of(scan), (575, 575)))
    assert smooth.mean() == pytest.approx(scan.mean(), rel=0.01)


def test_a_stepped_disc_comes_out_round():
    disc = np.hypot(*np.ogrid[-19.5:20, -19.5:20]) <= 20
    circle = np.hypot(*np.ogrid[-299.5:300, -299.5:300]) <= 300
    stepped_error = np.sum(nearest(disc, (600, 600)) ^ circle)
    assert np.sum(smooth_contour(disc, (600, 600)) ^ circle) < stepped_error / 2


def test_the_disk_breaks_a_thin_bridge_that_the_contour_keeps():
    dumbbell = np.ones((12, 48), bool)
    dumbbell[:, 12:36] = np.arange(12)[:, None] == 6
    assert pieces_and_holes(smooth_disk(dumbbell, (576, 144), 22)) == (2, 0)
    assert pieces_and_holes(smooth_contour(dumbbell, (576, 144))) == (1, 0)


def test_the_disk_filter_agrees_with_direct_convolution():
    field = np.random.default_rng(0).random((30, 41), np.float32)
    disk = np.hypot(*np.ogrid[-4:5, -4:5]) <= 4
    expected = ndimage.convolve(field, disk / disk.sum(), mode="constant")
    assert disk_filter(field, 4) == pytest.approx(expected, abs=1e-5)


def test_enlarging_recovers_drawn_scans_at_their_own_resolution():
    scans = [scribble(seed) for seed in range(20)]
    pairs = list(zip(map(enlarge, to_mnist(scans)), scans, strict=True))
    assert np.mean([overlap(*pair) for pair in pairs]) > 0.93
    assert np.mean([abs(max(ours.shape) - max(scan.shape)) <= 1 for ours, scan in pairs]) >= 0.9


@pytest.mark.parametrize("name", ["test-6626", "test-6560"])
def test_faint_digits_stay_in_one_piece(name):
    assert pieces_and_holes(enlarge(load_digits(EMBEDDED)[name].image))[0] == 1


def test_real_scans_are_smoothed_and_recovered(shared_data):
    index = load_index(shared_data / "digits" / "sd19_like_by_class.zip")
    for scan in map(index.scan, range(0, len(index.names), 100)):
        smooth = smooth_contour(scan, fitted(size_of(scan), (575, 575)))
        assert pieces_and_holes(smooth) == pieces_and_holes(scan)
        assert smooth.mean() == pytest.approx(scan.mean(), rel=0.02)
    truth = pd.read_csv(shared_data / "digits" / "truth_dev.csv").query("kind == 'exact'")[1::6]
    images = np.load(shared_data / "digits" / "truth_dev_images.npz")["images"][truth["row"]]
    scans = [index.scan(index.names.tolist().index(path.encode())) for path in truth["zip_path"]]
    assert np.mean(list(map(overlap, map(enlarge, images), scans))) >= 0.93
