import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from eyespy.gaze.maps import Kernel
from eyespy.pipeline.scenes import longest_screen_ms
from eyespy.report.gallery import large_picture
from eyespy.report.people_charts import people_figure
from eyespy.report.scene import Layer, Outline, Scene, paint

SCREEN = (200, 100)


@pytest.fixture
def red(tmp_path):
    Image.new("RGB", (20, 10), "red").save(tmp_path / "red.png")
    return tmp_path / "red.png"


def box_of(picture, colour):
    return Image.fromarray((np.asarray(picture) == colour).all(axis=2)).getbbox()


@pytest.mark.parametrize(
    ("place", "box"),
    [
        ({}, (90, 45, 110, 55)),
        ({"corner_px": (5, 7)}, (5, 7, 25, 17)),
        ({"corner_px": (-10, 0)}, (0, 0, 10, 10)),
        ({"corner_px": (0, 0), "size_px": SCREEN}, (0, 0, 200, 100)),
    ],
)
def test_a_picture_lies_where_its_layer_says(red, place, box):
    assert box_of(paint(Scene(SCREEN, layers=(Layer(red, **place),))), (255, 0, 0)) == box


def test_a_colour_clears_what_was_painted_before_it(red):
    layers = Layer(red, corner_px=(0, 0)), Layer(colour="#0000ff"), Layer(red)
    picture = paint(Scene(SCREEN, layers=layers))
    assert picture.getpixel((0, 0)) == (0, 0, 255)
    assert box_of(picture, (255, 0, 0)) == (90, 45, 110, 55)


@pytest.mark.parametrize(
    ("ink", "grey_ink", "shown"), [(0, True, 150), (0, False, 0), (255, False, 150)]
)
def test_another_programs_ink_is_kept_unless_it_would_be_invisible(tmp_path, ink, grey_ink, shown):
    drawing = Image.new("RGBA", (4, 4))
    drawing.putpixel((1, 1), (ink, ink, ink, 255))
    drawing.save(tmp_path / "ink.png")
    layers = (Layer(tmp_path / "ink.png", corner_px=(0, 0)),)
    assert paint(Scene(SCREEN, 240, layers, grey_ink=grey_ink)).getpixel((1, 1)) == (shown,) * 3


@pytest.mark.parametrize("shape", ["rectangle", "ellipse", "polygon"])
def test_an_area_is_outlined_and_named_where_there_is_no_picture(shape):
    corners = ((20, 10), (120, 60)) if shape != "polygon" else ((20, 10), (120, 10), (70, 60))
    picture = paint(Scene(SCREEN, outlines=(Outline(shape, corners, "HELLO"),)))
    assert box_of(picture, (0, 158, 115)) == (20, 10, 121, 61)
    assert picture.crop((45, 25, 95, 45)).convert("L").getextrema()[0] < 50


def test_the_scene_is_the_longest_time_with_a_picture_inside_the_trial():
    def row(start_ms, end_ms, image):
        return {"start_ms": start_ms, "end_ms": end_ms, "image": image}

    screens = [row(-9000, 100, "cross"), row(100, 700, "text"), row(700, None, None)]
    assert longest_screen_ms(screens, 5000) == 400
    assert longest_screen_ms([*screens, row(4500, 99000, "feedback")], 5000) == 400
    assert longest_screen_ms([*screens, row(4000, None, "question")], 5000) == 4500


def test_a_large_picture_keeps_the_stimulus_and_all_its_gaze_at_full_size(red):
    fixations = pd.DataFrame({"x_px": [500.0], "y_px": [400.0], "duration_ms": [400.0]})
    scene = Scene((1024, 768), layers=(Layer(red, corner_px=(100, 200)),))
    picture = Image.open(io.BytesIO(large_picture(scene, fixations, Kernel((1024, 768)))))
    assert picture.size == (460, 260)  # with 30 px around both
    dark = np.asarray(picture.convert("L"))[:100] < 160  # WebP keeps brightness, and blurs colour
    assert Image.fromarray(dark).getbbox() == (30, 30, 50, 40)
    assert picture.getpixel((430, 230)) != picture.getpixel((430, 100))


def test_each_persons_bar_stands_at_their_median():
    trials = pd.DataFrame({"participant": list("BBBAA"), "x": [1, 2, 9, 4, np.nan]})
    (axes,) = people_figure(trials, {"x": "X"}).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["A", "B"]
    bars = [bar.mean(axis=0).tolist() for bar in axes.collections[0].get_segments()]
    assert np.allclose(bars, [[4, 0], [2, 1]])


def test_coloured_ink_keeps_its_colour(tmp_path):
    word = Image.new("RGBA", (9, 9))
    word.putpixel((4, 4), (0, 0, 255, 255))
    word.save(tmp_path / "blue.png")
    assert paint(Scene.of_picture(tmp_path / "blue.png", (9, 9), 0)).getpixel((4, 4)) == (0, 0, 255)
