import numpy as np
import pandas as pd
import pytest
from PIL import Image

from eyespy.common.errors import InputError
from eyespy.learning.attention.comparison import Looks
from eyespy.learning.attention.glimpses import TopDown, follow
from eyespy.learning.attention.network import beliefs, new_network
from eyespy.pipeline.attend import command as attending
from eyespy.pipeline.attend import gaze as attend_gaze
from eyespy.pipeline.attend.gaze import learn_from_gaze
from eyespy.pipeline.source import Source
from tests.learning.viewers import saved


def blots(count, seed=0):
    """Images of one square of ink, whose grey is the label, and each square's (x, y) centre."""
    rng = np.random.default_rng(seed)
    images, labels = (
        np.zeros((count, 28, 28), np.uint8),
        rng.integers(2, size=count, dtype=np.uint8),
    )
    corners = rng.integers(4, 19, (count, 2))
    for image, label, (left, top) in zip(images, labels, corners, strict=True):
        image[top : top + 6, left : left + 6] = 90 + 165 * label
    return images, labels, corners + 3.0


def gaze_on(names, x_px=5.0, y_px=20.0):
    return pd.DataFrame({"participant": "P1", "stimulus": names, "x_px": x_px, "y_px": y_px})


@pytest.mark.parametrize("policy", ["random", "saliency", "top-down", "product"])
def test_a_pixel_is_seen_from_the_first_glimpse_that_covers_it(policy):
    images, _, centres = blots(20)
    paths = follow(
        policy, images, TopDown.learn(images, np.arange(20), centres), np.random.default_rng(0)
    )
    for corners, first_seen in zip(paths.corners, paths.first_seen, strict=True):
        expected = np.full((28, 28), 12)
        for step, (top, left) in reversed(list(enumerate(corners))):
            expected[top : top + 8, left : left + 8] = step
        assert np.array_equal(first_seen, expected)
        assert (first_seen == 0).sum() == 64 and len(np.unique(corners, axis=0)) == 12


def test_saliency_goes_to_the_ink_and_top_down_to_where_people_looked():
    images, _, centres = blots(400)
    rng, opposite = np.random.default_rng(0), 28 - centres
    top_down = TopDown.learn(images, np.arange(300), opposite[:300])
    for policy, goal in (("saliency", centres), ("top-down", opposite)):
        first = follow(policy, images[300:], top_down, rng).corners[:, 0, ::-1] + 4
        assert np.abs(first - goal[300:]).mean() < 1.5


def test_the_network_knows_nothing_of_unseen_pixels():
    images, network = blots(5)[0], new_network().eval()
    seen = follow("random", images, None, np.random.default_rng(0)).first_seen
    plain, inked = (
        beliefs(network, each, seen) for each in (images, np.where(seen < 3, images, 255))
    )
    assert np.array_equal(plain[:, :3], inked[:, :3])
    assert not np.array_equal(plain[:, 3], inked[:, 3])


def test_glimpsing_stops_at_confidence_or_at_the_last_glimpse():
    found = np.full((2, 12, 10), 0.1)
    found[0, 2, 7], found[0, 5, 1], found[1, -1, 4] = 0.95, 1, 0.5
    answers, glimpses = Looks(None, found).stop(0.9)
    assert (answers.tolist(), glimpses.tolist()) == ([7, 4], [3, 12])
    assert Looks(None, found).answers_within(9).tolist() == [1, 4]


def test_gaze_on_test_digits_teaches_nothing(tmp_path):
    train, taught = blots(50)[:2], gaze_on(["train-1", "train-2", "07_3"])
    tested = gaze_on(["test-1", "test-248", "01_51", "cat"], 25.0, 3.0)
    plain, mixed = (
        learn_from_gaze(saved(table, tmp_path), train, None, ())
        for table in (taught, pd.concat([taught, tested]))
    )
    assert np.array_equal(plain.top_down(train[0]), mixed.top_down(train[0]))
    assert "3 fixations left out: on a test digit." in mixed.notes
    with pytest.raises(InputError, match="never learned from"):
        learn_from_gaze(saved(tested, tmp_path), train, None, ())
    with pytest.raises(InputError, match="where on the screen"):
        learn_from_gaze(saved(taught, tmp_path), train, (1024, 768), ())


def test_rows_given_as_x_are_turned_back(tmp_path):
    images, labels, centres = blots(60)
    names = [f"train-{n}" for n in range(1, 61)]
    right, swapped = (
        learn_from_gaze(saved(gaze_on(names, *places.T), tmp_path), (images, labels), None, ())
        for places in (centres, centres[:, ::-1])
    )
    assert np.array_equal(right.top_down(images), swapped.top_down(images))
    assert "exchanged" in swapped.notes[-1] and "exchanged" not in right.notes[-1]


def test_sideways_gaze_on_tall_digits_is_not_taken_for_swapped(tmp_path):
    images, labels, _ = blots(60)
    images[:, 2:26, 13:15] = 255
    gaze = gaze_on([f"train-{n}" for n in range(1, 61)], np.tile([3.0, 24.0], 30), 14.0)
    lesson = learn_from_gaze(saved(gaze, tmp_path), (images, labels), None, ())
    assert "exchanged" not in lesson.notes[-1]


def test_a_studys_gaze_is_carried_from_the_screen_into_the_digit(tmp_path, monkeypatch):
    images = np.zeros((3, 28, 28), np.uint8)
    images[:, 4:24, 10:20] = 255
    picture = Image.new("RGBA", (1024, 768))
    picture.paste((0, 0, 0, 255), (400, 100, 600, 500))
    picture.save(tmp_path / "digit.png")
    table = gaze_on(["train-1", "train-2", "train-3"], 450.0, 430.0).assign(condition="A")
    monkeypatch.setattr(Source, "image", lambda *_: tmp_path / "digit.png")
    source = Source(table, {}, (1024, 768), study=object())
    monkeypatch.setattr(attend_gaze, "selected_source", lambda *_, **__: source)
    learned = learn_from_gaze("study", (images, np.zeros(3)), None, ()).top_down(images)[0]
    assert np.unravel_index(learned.argmax(), learned.shape) == (20, 12)


def test_attend_beats_random_glimpses_and_writes_its_results(tmp_path, monkeypatch):
    sets = {"train": blots(1500)[:2], "test": blots(300, seed=1)[:2]}
    people = attending._human_rates()
    assert len(people) == 54 and people["human_manual"].mean() == pytest.approx(0.797, abs=0.003)
    monkeypatch.setattr(attending, "read_set", lambda folder, part: sets[part])
    monkeypatch.setattr(attending, "_human_rates", lambda: people[:1].copy())
    gaze = gaze_on([f"train-{n}" for n in range(1, 201)], *blots(1500)[2][:200].T)
    result = attending.attend(
        "mnist", tmp_path, gaze=saved(gaze, tmp_path), epochs=4, confidence=0.8
    )
    first = result.by_glimpses.query("glimpses == 1").set_index("policy")["accuracy"]
    assert first.drop("random").min() > 0.9 > first["random"]
    assert len(pd.read_csv(tmp_path / "summary.csv")) == 4
    assert {path.stem for path in tmp_path.glob("*.png")} == {
        "glimpse_paths",
        "accuracy_by_glimpses",
    }
