"""Each form of Data Viewer's areas and screens."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from eyespy.recordings.dataviewer.areas import one_by_one, parse_area, read_ias, screen_by_screen
from eyespy.recordings.dataviewer.screens import parse_drawing, rarest, read_vcl

BOX = ((10, 20), (30, 40))
TRIANGLE = ((1, 2), (30, -4), (5, 60.5))


@pytest.mark.parametrize(
    ("line", "name", "kind", "corners_px"),
    [
        ("RECTANGLE 3.0 10 20 30 40 ", "3", "rectangle", BOX),
        ("RECTANGLE\t3\t30.0\t40.0\t10.0\t20.0\tice cream\t", "ice cream", "rectangle", BOX),
        ("0 ELLIPSE\t3\t10\t20\t30\t40\t1984", "1984", "ellipse", BOX),
        ("FREEHAND 3 1,2 30,-4 5,60.5", "3", "polygon", TRIANGLE),
        ("FREEHAND 3 1, 2 30, -4 5, 60.5 #7", "#7", "polygon", TRIANGLE),
    ],
)
def test_each_shape_is_read(line, name, kind, corners_px):
    area = parse_area(line)

    assert (area.area_id, *area.shape[:3]) == (3, name, kind, corners_px)


@pytest.mark.parametrize("line", ["", "RECTANGLE 1 2 3", "FREEHAND 1 1,2 3,4", "STAR 1 2 3 4 5"])
def test_a_malformed_area_is_none(line):
    assert parse_area(line) is None


def spans(areas):
    return sorted([area.area_id, area.start_ms, area.end_ms] for area in areas)


def test_an_ias_file_times_later_screens_and_moving_areas(tmp_path):
    lines = [
        "# made up",
        "0 RECTANGLE\t1\t-20\t0\t9\t9\tsøde",
        "-1 RECTANGLE\t2\t0\t0\t9\t9",
        "-5000 RECTANGLE\t3\t0\t0\t9\t9",
        "nonsense",
        "-1000 -1500 ELLIPSE 4 0 0 9 9",
        "-1500 -2000 ELLIPSE 4 5 5 14 14",
    ]
    (path := tmp_path / "a.ias").write_bytes("\r\n".join(lines).encode("utf-8-sig"))

    areas, bad_lines = read_ias(path)

    assert (areas[0].shape.text, bad_lines) == ("søde", [5])
    assert_array_equal(
        spans(screen_by_screen([(100, areas)])),
        [[1, np.nan, 5100], [2, np.nan, 5100], [3, 5100, np.nan], [4, 1100, 1600], [4, 1600, 2100]],
    )


def test_a_second_file_replaces_the_first_and_a_lone_offset_delays():
    first, second = (parse_area(f"RECTANGLE {n} 0 0 9 9") for n in (1, 2))

    pages = screen_by_screen([(100, [first]), (900, [second])])
    delayed = screen_by_screen([(100, [parse_area("-300 RECTANGLE 1 0 0 9 9")])])

    assert_array_equal(spans(pages), [[1, np.nan, 900], [2, 900, np.nan]])
    assert_array_equal(spans(delayed), [[1, 400, np.nan]])


def test_a_messages_area_lasts_the_trial_until_its_id_moves():
    sent = {10: "1 0 0 9 9", 20: "1 0 0 9 9", 30: "1 5 5 9 9", 40: "2 0 0 9 9 a", 41: "2 5 5 9 9 b"}

    areas = one_by_one([(ms, parse_area(f"RECTANGLE {rest}")) for ms, rest in sent.items()])

    assert_array_equal(
        [area[2:] for area in areas], [[np.nan, 30], [30, np.nan], *[[np.nan, np.nan]] * 2]
    )


@pytest.mark.parametrize(
    ("rest", "picture", "box"),
    [
        ("FILL my pics\\a 1.png", "my pics/a 1.png", (0, 0, 800, 600)),
        ("CENTER a 2.png 100 200", "a 2.png", (80, 190, 40, 20)),
        ('CENTER "a.png" 100 200 60 50', "a.png", (70, 175, 60, 50)),
        ("CENTER a.png", "a.png", (380, 290, 40, 20)),
        ("TOP_LEFT  -47.png -5 7.5", "-47.png", (-5, 7.5, 40, 20)),
        ("TOP_LEFT a.png 5 7 60 50", "a.png", (5, 7, 60, 50)),
        ("TOP_LEFT a.png 5 7 0 0", "a.png", (5, 7, 40, 20)),
    ],
)
def test_each_form_of_imgload_places_its_picture(rest, picture, box):
    drawing = parse_drawing(0, "IMGLOAD", rest)

    assert (drawing.picture, drawing.box((40, 20), (800, 600))) == (picture, box)


def test_a_draw_list_has_offsets_and_skips_what_it_does_not_know(tmp_path):
    text = "0 CLEAR 255 16 0\n0 DRAWBOX 1 2 3\n0 CLEAR red\n-250 IMGLOAD FILL  b.png\n7\n"
    (path := tmp_path / "a.vcl").write_text(text)

    assert [each[:3] for each in read_vcl(path)] == [(0, None, "#ff1000"), (250, "b.png", None)]


def test_the_rarest_picture_is_the_stimulus():
    assert rarest([["+", "a", "a", "a"], ["+", "b", "c"], []]) == ["a", "b", None]
