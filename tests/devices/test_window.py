import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from eyespy.devices.interfaces import ELSEWHERE

pytestmark = pytest.mark.realtime
SIZES = {"full": (1024, 768), "even": (28, 28), "odd": (27, 29), "wide": (701, 500)}


@pytest.fixture(scope="module")
def folder(xvfb, tmp_path_factory):
    folder = tmp_path_factory.mktemp("écran un")
    rng = np.random.default_rng(0)
    for name, (width, height) in SIZES.items():
        noise = rng.integers(256, size=(height, width, 3), dtype=np.uint8)
        Image.fromarray(noise).save(folder / f"{name}.given.png")
    ink = np.dstack([np.full((768, 1024), 228), 255 * rng.integers(2, size=(768, 1024))])
    Image.fromarray(ink.astype(np.uint8)).save(folder / "faint.given.png")
    probe = Path(__file__).with_name("window_probe.py")
    subprocess.run([sys.executable, probe, folder], check=True, timeout=240)
    return folder


@pytest.fixture(scope="module")
def found(folder):
    return json.loads((folder / "found.json").read_text())


def shown(folder, name):
    return np.asarray(Image.open(folder / f"{name}.shown.png").convert("RGB")).astype(int)


@pytest.mark.parametrize("name", SIZES)
def test_a_picture_of_any_size_reaches_the_screen_pixel_for_pixel(folder, name):
    width, height = SIZES[name]
    expected = Image.new("RGB", (1024, 768), (240, 240, 240))
    corner = (1024 - width) // 2, (768 - height) // 2
    expected.paste(Image.open(folder / f"{name}.given.png"), corner)
    assert np.array_equal(shown(folder, name), expected)


def test_faint_ink_on_a_transparent_ground_keeps_its_grey(folder):
    opaque = np.asarray(Image.open(folder / "faint.given.png"))[..., 1] > 0
    assert np.array_equal(shown(folder, "faint")[..., 0], np.where(opaque, 228, 240))


def test_the_gaze_window_shows_only_what_is_near_the_gaze(folder):
    y, x = np.mgrid[:768, :1024] + 0.5
    expected = 240 * np.clip((np.hypot(x - 300, y - 200) - 60) / 20, 0, 1)
    assert np.abs(shown(folder, "window")[..., 0] - expected).max() <= 2
    assert (shown(folder, "blink") == 240).all()


@pytest.mark.parametrize(("name", "centre"), [("target", (100, 700)), ("cross", (512, 384))])
def test_marks_are_centred_on_their_point(folder, name, centre):
    y, x = np.nonzero(shown(folder, name)[..., 0] < 120)
    assert (x.mean() + 0.5, y.mean() + 0.5) == pytest.approx(centre, abs=0.1)


def test_long_text_shrinks_to_stay_on_the_screen(folder):
    y, _ = np.nonzero(shown(folder, "text")[..., 0] < 200)
    assert 0 < y.min() < 200 and 570 < y.max() < 767


def test_cross_hairs_lie_on_the_pupil_when_the_image_is_finer_than_their_grid(folder):
    y, x = np.nonzero((shown(folder, "camera") == 255).all(axis=2))
    assert (x.mean(), y.mean()) == pytest.approx((512, 384), abs=1.5)


def test_without_vsync_frames_keep_the_rigs_pace(found):
    assert not found["has_vsync"]
    assert found["flips_ms"][-1] - found["flips_ms"][0] > 8 * 50


def test_short_taps_and_a_held_key_each_come_once_with_the_time_of_the_press(found):
    names, times_ms = zip(*found["presses"], strict=True)
    assert names == ("7", "0", "4", "space", "c")
    assert found["before_ms"] < min(times_ms) <= max(times_ms) < found["after_ms"] + 400


def test_keys_are_named_by_the_keyboards_layout(found):
    assert found["fr"] == ["a", "q", "y", "w", "comma", "1"]
    assert found["de"] == ["q", "a", "z", "y", "m", "1"]
    # Hebrew has no Q or Y to type, so they stay where the US layout has them.
    assert found["il"] == found["us"] == ["q", "a", "y", "z", "m", "1"]


def test_keys_typed_in_another_window_do_not_count(found):
    assert (found["in_another_window"], found["after_a_click"]) == ([ELSEWHERE] * 2, ["space"])


def test_the_pointer_counts_from_the_top_left(found):
    assert found["pointer_px"] == pytest.approx([200, 100], abs=1)


def test_another_resolution_than_the_rigs_is_refused(found):
    assert "1024x768" in found["refusal"] and "1920x1080" in found["refusal"]
