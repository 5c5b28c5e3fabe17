import numpy as np
import pandas as pd

from eyespy.learning.recipes import Recipe
from eyespy.learning.saved import Description
from eyespy.report.learning.paper import curve_figure, pairs_figure

ABOUT = Description.model_construct(recipe=Recipe((400, 400), bins=(4,)), label="art", banner="")


def test_each_pairs_accuracy_stands_in_its_cell():
    pairs = pd.DataFrame({"a": list("xxy"), "b": list("yzz"), "correct": [5, 8, 10], "total": 10})
    texts = pairs_figure(pairs, ABOUT).axes[0].texts
    found = {text.get_position(): text.get_text() for text in texts}
    assert found == {(0, 0): "50", (0, 1): "80", (1, 1): "100"}


def test_the_marked_bins_are_the_fixated_places_along_the_drawn_curve():
    places_px = np.array([[100.0, 100], [300, 100]])
    screen, vector = curve_figure(places_px, ABOUT).axes
    bins = [int(line[0, 0]) for line in vector.collections[0].get_segments()]
    assert screen.lines[0].get_xydata()[bins].tolist() == places_px.tolist()
