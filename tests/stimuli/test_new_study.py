from collections import Counter

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from eyespy.cli.app import main
from eyespy.common.errors import InputError
from eyespy.common.schemas import PARTICIPANTS
from eyespy.common.table_files import read_table
from eyespy.stimuli.mnist.digits import EMBEDDED, load_digits, read_set
from eyespy.stimuli.new_study import init_study
from eyespy.study.catalogue import Catalogue
from eyespy.study.folder import Study


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    root = tmp_path_factory.mktemp("new") / "étude 1"
    main(["init", str(root)])
    return Catalogue.open(Study.open(root))


def test_the_digit_study_has_the_thesis_design(digits):
    digits.require_current()
    test = digits.select("verbal", "test")
    assert test == digits.select("manual", "test")
    assert Counter(row.type for row in test) == {"irregular": 54, "regular": 20}
    assert sorted(row.label for row in test if row.type == "regular") == sorted("0123456789" * 2)
    assert [len(digits.select(task, "practice")) for task in ("verbal", "manual")] == [6, 17]
    tutorials = digits.select("verbal", "tutorial")
    assert [row.sample_answers for row in tutorials] == [("1", "1"), ("2", "7")]
    assert len(digits.enlarged) == 99
    assert read_table(digits.study.root / "participants.csv", PARTICIPANTS).empty
    assert "[contact]" in (digits.study.root / "consent.txt").read_text("utf-8")


def test_every_image_has_its_exact_grey_box_and_centre(digits):
    for row in digits.describe().itertuples():
        image = Image.open(digits.image(row.stimulus, row.condition)).convert("LA")
        grey = int(row.condition.partition("FG")[2])
        left, top, right, bottom = image.getbbox()
        assert image.size == (1024, 768)
        assert {colour for _, colour in image.getcolors()} == {(240, 0), (grey, 255)}
        assert max(right - left, bottom - top) == 575
        assert (left + right, top + bottom) in {(x, y) for x in (1023, 1024) for y in (767, 768)}
        assert (row.left_px, row.top_px, row.width_px) == (left, top, right - left)


def test_unsmoothed_images_have_square_steps_of_a_scan_pixel(digits):
    for condition, fewest, most in (("U-FG0", 20, 90), ("S-FG0", 300, 580)):
        ink = np.asarray(Image.open(digits.image("test-4370", condition)))
        assert fewest < (ink[1:] != ink[:-1]).any(axis=1).sum() < most


def test_the_manual_task_gets_the_mnist_digit_unscaled(digits):
    pixels = np.asarray(Image.open(digits.study.stimuli / "manual/test-4370.png"))
    assert not pixels[..., 0].any()
    assert np.array_equal(pixels[..., 1], load_digits(EMBEDDED)["test-4370"].image)


def test_the_embedded_digits_are_the_thesis_numbers_in_mnist(digits, shared_data):
    published = pd.read_csv(shared_data / "digits" / "irregular_digits.csv")
    images, _ = read_set(shared_data / "digits", "test")
    embedded = load_digits(EMBEDDED)
    for row in published.itertuples():
        assert digits[f"test-{row.thesis_no}"].label == str(row.label)
        assert np.array_equal(embedded[f"test-{row.thesis_no}"].image, images[row.mnist_test_index])


def test_a_study_is_never_overwritten(tmp_path):
    (tmp_path / "participants.csv").write_text("code\nP01\n")
    with pytest.raises(InputError, match="never overwritten"):
        init_study(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["participants.csv"]


def test_the_viewing_template_fills_the_screen_and_keeps_each_aspect(tmp_path):
    catalogue = Catalogue.open(init_study(tmp_path, "viewing"))
    catalogue.require_current()
    assert len(catalogue.select("viewing", "test")) == 6
    boxes = catalogue.describe().set_index("stimulus").loc[:, "left_px":]
    assert boxes.loc["sample-2"].tolist() == [240, 0, 1440, 1080]
    assert boxes.loc["sample-4"].tolist() == [0, 140, 1920, 800]
    noise = np.asarray(Image.open(catalogue.study.stimuli / "viewing/noise.png"))
    assert noise.shape == (1080, 1920)
    assert noise.std() == pytest.approx(256 / 12**0.5, rel=0.01)
