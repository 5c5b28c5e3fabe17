import base64
import io
import re

import matplotlib
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from eyespy.gaze.maps import Kernel, heat_map
from eyespy.gaze.paired import compare_pairs
from eyespy.report.gaze_crowds import circles_mask
from eyespy.report.gaze_images import backdrop, painted, thumbnail, view_box
from eyespy.report.gaze_maps import heat_map_figure, overlay_figure
from eyespy.report.gaze_pairs import pair_figure
from eyespy.report.style import figure_bytes, save_figure
from eyespy.study.settings.analysis import Analysis
from tests.gaze.oracle import reidentified

KERNEL = Kernel((1024, 768))
BLANK = backdrop(None, KERNEL.screen_px)
FIXATIONS = pd.DataFrame(
    {"x_px": [200, 800], "y_px": [100, 600], "duration_ms": [900, 300], "trial_ms": [40, 1234]}
)


def test_users_text_stays_text_and_the_banner_is_on_every_figure():
    title = r"$\oops{ <b> 猫 $"
    figures = (
        heat_map_figure(heat_map(FIXATIONS, KERNEL), BLANK, title, "Simulated data"),
        overlay_figure(FIXATIONS, BLANK, title, "Simulated data"),
    )
    heat, overlay = (figure_bytes(figure, "svg").decode() for figure in figures)
    for svg in (heat, overlay):
        assert r"$\oops{ &lt;b&gt; 猫 $" in svg
        assert "Simulated data" in svg
        assert "2 fixations in 1 trial" in svg
    assert "Peak 900 ms per trial" in heat
    assert ">1234<" in overlay
    assert matplotlib.rcParams["text.parse_math"]


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")]
)
def test_the_suffix_chooses_the_format(tmp_path, suffix, start):
    save_figure(overlay_figure(FIXATIONS, BLANK, "all"), tmp_path / f"figure.{suffix}")
    (saved,) = tmp_path.iterdir()
    assert saved.read_bytes().startswith(start)


def test_the_peak_is_drawn_where_people_looked():
    data = thumbnail(heat_map(FIXATIONS, KERNEL), BLANK, 256)
    grey = np.asarray(Image.open(io.BytesIO(data)).convert("L"))
    assert np.unravel_index(grey.argmin(), grey.shape) == pytest.approx((25, 50), abs=2)
    assert len(data) < 5000


def test_colours_darken_steadily_so_they_need_no_colour_vision():
    ramp = np.linspace(0, 1, 20, dtype=np.float32)[None]
    grey = np.asarray(painted(ramp, backdrop(None, (20, 1))).convert("L"), int)[0]
    assert (np.diff(grey) < 0).all()


def test_faint_ink_is_darkened_and_a_photograph_is_not(tmp_path):
    ink = Image.new("RGBA", (100, 80))
    ink.paste((228, 228, 228, 255), (40, 20, 60, 70))
    ink.save(tmp_path / "ink.png")
    Image.new("RGB", (50, 40), (200, 10, 10)).save(tmp_path / "photo.png")
    under = backdrop(tmp_path / "ink.png", (100, 80))
    assert (under.getpixel((50, 40)), under.getpixel((0, 0))) == ((150,) * 3, (240,) * 3)
    assert view_box(under) == (23, 18, 76, 71)
    assert backdrop(tmp_path / "photo.png", (100, 80)).getpixel((25, 20)) == (200, 10, 10)


@pytest.mark.parametrize(
    ("n_people", "n_fixations", "words"),
    [
        ((12, 8), 120, "outlined: significant"),
        ((3, 0), 18, "confounded with time"),
        ((2, 1), 0, "Nobody has gaze"),
    ],
)
def test_a_pairs_figure_gives_its_counts_and_its_standing(n_people, n_fixations, words):
    fixations, trials = reidentified(np.random.default_rng(0), n_people, answer_pull=0.6)
    (pair,) = compare_pairs(fixations[:n_fixations], trials, KERNEL, Analysis(permutations=99))
    svg = figure_bytes(pair_figure(pair, BLANK), "svg").decode()
    assert "Said first in {} trials, second in {}".format(*n_people) in svg
    assert words in svg


def test_a_16_bit_stimulus_keeps_its_greys_under_a_map(tmp_path):
    Image.fromarray(np.full((4, 4), 100 * 257, np.uint16)).save(tmp_path / "deep.png")
    assert backdrop(tmp_path / "deep.png", (8, 8)).getpixel((4, 4)) == (100, 100, 100)


def as_pixels(figure):
    """Return the screen's part of a figure as it is saved."""
    left, bottom, right, top = figure.axes[0].bbox.extents.round().astype(int)
    saved = np.asarray(Image.open(io.BytesIO(figure_bytes(figure))).convert("RGB"), int)
    return saved[len(saved) - top : len(saved) - bottom, left:right]


def test_a_saved_map_is_the_painted_one_the_right_way_up():
    heat = heat_map(FIXATIONS, KERNEL)
    figure, expected = heat_map_figure(heat, BLANK, "all"), np.asarray(painted(heat.values, BLANK))
    assert (as_pixels(figure) == expected).all()
    svg = figure_bytes(figure, "svg").decode()
    packed, stretch = re.findall(r'base64,([^"]+)"[^>]+matrix\(([^)]+)\)', svg)[-1]
    across, _, _, down = map(float, stretch.split()[:4])
    embedded = np.asarray(Image.open(io.BytesIO(base64.b64decode(packed))))[..., :3]
    assert (embedded[:: int(np.sign(down))] == expected).all()
    assert (across, abs(down)) == pytest.approx((72 / 120,) * 2)


def test_the_scale_runs_from_the_cutoff_to_the_peak():
    figure = heat_map_figure(heat_map(FIXATIONS, Kernel((1024, 768), cutoff=1 / 3)), BLANK, "")
    at_in = {text.get_text(): text.get_position()[0] for text in figure.texts}
    left_in = figure.get_figwidth() - 2.9  # the scale has 2.6 inches for 300 to 900 ms
    assert (at_in["400"], at_in["800"]) == pytest.approx(left_in + 2.6 * np.array([1, 5]) / 6)
    assert "200" not in at_in


def test_circles_add_up_as_layers_of_glass_do():
    rng = np.random.default_rng(0)
    place_px, across_px = rng.integers(0, (200, 150), (12, 2)), rng.integers(5, 90, 12)
    y_px, x_px = np.indices((150, 200))[..., None]
    outside_px = np.hypot(x_px - place_px[:, 0], y_px - place_px[:, 1]) - across_px / 2
    expected = 255 * (1 - 0.8 ** (outside_px < 0).sum(axis=2))
    found = np.asarray(circles_mask(place_px + 0.5, across_px, (200, 150), 0.2))
    off_the_rims = (np.abs(outside_px) > 1.3).all(axis=2)
    assert found[off_the_rims] == pytest.approx(expected[off_the_rims], abs=0.51)


@pytest.mark.parametrize("screen_px", [(1920, 1080), (640, 480)])
def test_a_crowd_looks_as_it_would_if_each_mark_were_drawn(monkeypatch, screen_px):
    rng, n = np.random.default_rng(1), 2400
    x_px, y_px = (rng.normal((0.3, 0.6), 0.12, (n, 2)) * screen_px).T
    crowd = pd.DataFrame({"x_px": x_px, "y_px": y_px, "duration_ms": rng.gamma(3, 100, n)})
    crowd, under = crowd.assign(trial=np.arange(n) // 6), backdrop(None, screen_px)
    quick = as_pixels(overlay_figure(crowd, under, ""))
    monkeypatch.setattr("eyespy.report.gaze_maps._CROWD", n)
    assert np.abs(quick - as_pixels(overlay_figure(crowd, under, ""))).mean() < 1.5


def test_a_sample_of_saccades_is_called_one():
    crowd = pd.DataFrame({"x_px": np.arange(2500) % 1000, "y_px": 50})
    assert "2,000 of the 2,499 saccades" in overlay_figure(crowd, BLANK, "").texts[-1].get_text()
