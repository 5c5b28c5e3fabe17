import numpy as np
import pandas as pd
import pytest
from PIL import Image

from eyespy.common.errors import InputError
from eyespy.gaze.areas import areas_from_map, dwell
from eyespy.gaze.files import read_areas
from eyespy.gaze.maps import Kernel, heat_map

KERNEL = Kernel((400, 300), 10)
FIXATIONS = pd.DataFrame(
    [
        ("cat", 1, 100.0, 50, 100),
        ("cat", 1, 199.9, 60, 200),
        ("cat", 2, 200.0, 60, 300),
        ("dog", 3, 300.0, 200, 400),
    ],
    columns=["stimulus", "trial", "x_px", "y_px", "duration_ms"],
)


def shapes(tmp_path, rows):
    path = tmp_path / "areas.csv"
    path.write_text(f"Name,Stimulus,Shape,Left,Top,Right,Bottom,Points\n{rows}", encoding="utf-8")
    return read_areas(path, KERNEL, ["cat", "dog"])


def test_shapes_have_the_area_that_geometry_gives(tmp_path):
    rows = "a,,,-20,10,30,50\nb,,Circle,100,100,300,200\nc,,,,,,,0 0; 200 0; 0 100"
    sizes = [area.mask.sum() for area in shapes(tmp_path, rows)]
    assert sizes == pytest.approx([30 * 40, np.pi * 100 * 50, 10_000], rel=0.002)


def test_dwell_by_hand(tmp_path):
    rows = "head,CAT,,100,50,200,100\nhead,dog,,250,150,350,250\nhead,dog,,290,190,310,210\n"
    found = dwell(FIXATIONS, shapes(tmp_path, rows + "tail,cat,,200,0,400,300"), KERNEL)
    assert found.to_numpy().tolist() == [
        ["head", 3, 2, 3, 700, 0.75, 0.7, 1, 700 / 3],
        ["tail", 2, 1, 1, 300, 1 / 3, 0.5, 0.5, 150],
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,,elipse,1,1,5,5", "line 2.*Did you mean 'ellipse'"),
        ("a,,,100,100,50,50", "a larger right_px"),
        ("a,,polygon,,,,,1 2; 3 4; 5", "three or more corners"),
        ("a,,,500,10,600,20", "no pixel of the screen"),
        (",,,1,1,5,5", "no name"),
    ],
)
def test_a_bad_shape_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        shapes(tmp_path, row)


@pytest.mark.parametrize(
    ("mode", "ground", "paint"),
    [("L", "black", "white"), ("RGB", "white", "yellow"), ("RGBA", (9, 9, 9, 0), "black")],
)
def test_a_mask_is_whatever_was_painted(tmp_path, mode, ground, paint):
    mask = Image.new(mode, KERNEL.screen_px, ground)
    mask.paste(paint, (100, 50, 200, 100))
    mask.paste(paint, (280, 180, 400, 300))
    mask.save(tmp_path / "Cat.png")
    assert dwell(FIXATIONS, read_areas(tmp_path / "Cat.png", KERNEL), KERNEL)[
        "dwell_ms"
    ].tolist() == [300, 400]
    by_name = read_areas(tmp_path, KERNEL, ["cat", "dog"])
    assert dwell(FIXATIONS, by_name, KERNEL)["dwell_ms"].tolist() == [300, 0]
    with pytest.raises(InputError, match="Paint it at the screen's size"):
        read_areas(tmp_path / "Cat.png", Kernel((800, 600)))


def test_an_area_cut_at_half_the_peak_is_the_gaussians_half_width():
    (area,) = areas_from_map(heat_map(FIXATIONS[3:], KERNEL), 0.5)
    assert area.mask.sum() == pytest.approx(2 * np.pi * np.log(2) * 10**2, rel=0.02)
    assert dwell(FIXATIONS, [area], KERNEL)["dwell_share"].item() == 0.4
