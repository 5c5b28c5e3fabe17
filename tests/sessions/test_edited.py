"""Areas after people's edits. The expected boxes are worked out by hand."""

import numpy as np
import pandas as pd

from eyespy.gaze.interest.hits import BOX
from eyespy.sessions.edited import with_gaze_edits
from eyespy.sessions.shape import Session
from eyespy.study.keys import SessionKey
from eyespy.study.trial_edits import Alike, AreaBox, TrialEdit

# A triangle that jumps 100 px to the right.
AREAS = pd.DataFrame(
    [
        (1, 1, "sail", "polygon", 0, 0, 10, 20, "0,0 10,0 0,20"),
        (1, 1, "sail", "polygon", 100, 0, 110, 20, "100,0 110,0 100,20"),
    ],
    columns=["trial", "area_id", "area", "shape", *BOX, "points"],
)


def edited(*changes):
    session = Session(SessionKey("P", "look"), None, pd.DataFrame({"trial": [1, 2]}), areas=AREAS)
    edits = [TrialEdit(task="look", session_mark="", trials=(1,), change=c) for c in changes]
    return with_gaze_edits(session, edits).all_areas


def test_a_resized_area_keeps_its_shape_and_its_path():
    areas = edited(AreaBox(area_id=1, name="sail", box_px=(5, 5, 25, 45)))
    assert areas["points"].tolist() == ["5,5 25,5 5,45", "105,5 125,5 105,45"]
    assert areas[list(BOX)].to_numpy().tolist() == [[5, 5, 25, 45], [105, 5, 125, 45]]


def test_a_move_of_a_drawn_area_follows_its_name_when_an_earlier_one_was_undone():
    areas = edited(
        AreaBox(name="second", box_px=(0, 0, 9, 9)),
        AreaBox(area_id=2, name="first", box_px=(50, 50, 60, 60)),
        AreaBox(area_id=3, name="second", box_px=(1, 1, 10, 10)),
    )
    assert areas[["area_id", "area", *BOX]].iloc[2:].to_numpy().tolist() == [
        [2, "second", 1, 1, 10, 10]
    ]


def test_a_stimulus_area_moves_only_where_the_same_picture_had_it_in_the_same_place():
    trials = pd.DataFrame({"trial": [1, 2, 3, 4], "stimulus": "boat", "recording": "r"})
    trials["image"] = ["P/a.png", "Q/a.png", "P/a.png", "P/b.png"]
    areas = pd.DataFrame({"trial": [1, 2, 3, 4], "area_id": [1, 7, 1, 1], "left_px": [0, 0, 5, 0]})
    areas = areas.assign(area="sail", top_px=0, right_px=10, bottom_px=20)
    edit = TrialEdit(
        task="look",
        alike=Alike(stimulus="boat", picture="a.png", area=("sail", None, 0, 0, 10, 20)),
        change=AreaBox(area_id=1, name="sail", box_px=(2, 0, 10, 20)),
    )
    session = with_gaze_edits(Session(SessionKey("P", "look"), None, trials, areas=areas), [edit])
    assert session.areas["left_px"].tolist() == [2, 2, 5, 0]
    assert session.area_edits["trial"].tolist() == [1, 2]


def test_moving_an_area_back_restores_it():
    for corner_px, size_px in np.random.default_rng(0).integers(1, 500, (5, 2, 2)):
        away = AreaBox(area_id=1, name="sail", box_px=(*corner_px, *(corner_px + size_px)))
        areas = edited(away, AreaBox(area_id=1, name="sail", box_px=(0, 0, 10, 20)))
        pd.testing.assert_frame_equal(areas, edited())
