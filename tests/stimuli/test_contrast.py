from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyespy.common.errors import InputError
from eyespy.stimuli.contrast import describe_conditions, display_curve
from eyespy.study.settings.rig import Luminance, Rig
from eyespy.study.settings.study import Settings


def described(conditions, readings=()):
    rig = Rig(luminance=Luminance(readings=readings))
    return describe_conditions(Settings(conditions=conditions), rig, Path("study"))


def power_law(greys, gamma=2.4, black=0.5):
    return [(grey, black + 100 * (grey / 255) ** gamma) for grey in greys]


def test_without_readings_the_contrasts_are_those_of_srgb_and_called_assumed():
    table = describe_conditions(Settings(), Rig(), Path())
    assert table["michelson"][:5].tolist() == pytest.approx(
        [1, 0.645, 0.313, 0.15, 0.058], abs=6e-4
    )
    assert table["assumed"].all()


@given(st.floats(1.5, 3), st.floats(0, 3))
def test_four_readings_recover_a_power_law(gamma, black):
    curve = display_curve(Luminance(readings=power_law([0, 100, 180, 255], gamma, black)), Path())
    expected = np.array(power_law(range(256), gamma, black))[:, 1]
    assert curve.luminance == pytest.approx(expected, abs=0.01)


def test_a_display_that_follows_no_power_law_keeps_its_measured_contrast():
    readings = [(0, 1), (128, 30), (228, 88), (228, 92), (240, 94), (255, 95)]
    table = described([{"name": "A", "ink_grey": 228}], readings)
    assert table["michelson"][0] == pytest.approx(4 / 184)
    assert not table["assumed"][0]


def test_a_contrast_is_solved_for_its_grey():
    # 100 (g / 255) ** 2 is 0.6 of the background's when g = 240 sqrt(0.6) = 185.9.
    table = described([{"name": "A", "contrast": 0.25}], power_law([0, 128, 255], 2, 0))
    assert table["ink_grey"][0] == 186


def test_a_grey_outside_the_readings_is_called_assumed():
    conditions = [{"name": "A", "ink_grey": 60}, {"name": "B", "ink_grey": 200}]
    assert described(conditions, power_law([120, 180, 255]))["assumed"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("contrast", "readings", "message"),
    [
        (0.99, power_law([0, 128, 255], black=5), "this display gives"),
        (0.0001, (), "this display gives"),
        (0.1, power_law([0, 255]), "at least three greys"),
        (0.1, power_law([0, 0.5, 1]), "scale 0 to 255"),
        (0.1, [(0, 1), (128, 25), (180, 4.8), (255, 100)], "grey 180 reads 4.8"),
    ],
)
def test_what_cannot_be_true_is_refused(contrast, readings, message):
    with pytest.raises(InputError, match=message):
        described([{"name": "A", "contrast": contrast}], readings)


def test_readings_from_a_spreadsheet_equal_the_pairs(tmp_path):
    text = "Photometer\n\nGray;Luminance (cd/m²)\n255;98,5\n0;0,3\n128;21,5\n"
    (tmp_path / "light.csv").write_text(text, "utf-16")
    pairs = Luminance(readings=[(0, 0.3), (128, 21.5), (255, 98.5)])
    from_file = display_curve(Luminance(file="light.csv"), tmp_path)
    assert np.array_equal(from_file.luminance, display_curve(pairs, tmp_path).luminance)


def test_on_a_dark_background_the_ink_is_lighter():
    conditions = [{"name": "A", "contrast": 0.9}]
    settings = Settings(stimuli={"background_grey": 0}, conditions=conditions)
    rig = Rig(luminance=Luminance(readings=power_law([0, 64, 128, 255], gamma=2)))
    # 90% over 0.5 cd/m2 is 9.5 cd/m2, and 100 x (grey / 255) ** 2 = 9 at grey 76.5.
    assert describe_conditions(settings, rig, Path())["ink_grey"][0] in (76, 77)
    # sRGB's black has no light, so that every ink has 100% on it.
    with pytest.raises(InputError, match=r"the nearest is 1\.0000"):
        describe_conditions(settings, Rig(), Path())
