"""Areas within a picture, free speech over it, and masks that are gone before it."""

import re
from pathlib import Path

import pandas as pd
import pytest
import soundfile
from PIL import Image

import eyespy
from eyespy.cli.app import main
from eyespy.common.errors import InputError
from eyespy.stimuli.timelines import open_built
from eyespy.study.session import SessionRecord
from tests.pipeline.honest import assert_tells_only_what_ran
from tests.stimuli.studies import written_study

SCENE = """tasks = ["own"]
[task.own]
trials = "naming.xlsx"
timeout_ms = 1600
[[task.own.show]]
text = "####"
from_ms = -100
to_ms = 0
[[task.own.show]]
image = "scene.png"
size_deg = 8
areas_px = { agent = "{agent}", patient = [402, 0, 804, 200] }
[[task.own.listen]]
every_word = true
[analysis]
factors = ["frequency"]
"""


def scenes(folder, agents, settings=SCENE):
    Image.new("RGB", (804, 400), "teal").save(folder / "scene.png")
    rows = [{"agent": box, "frequency": ("high", "low")[n % 2]} for n, box in enumerate(agents)]
    return written_study(folder, settings, rows)


def areas_of(study):
    return [
        [(area.name, area.box_px, area.text) for area, _ in trial.timeline.areas]
        for trial in open_built(study, "own").trials
    ]


def test_areas_follow_their_picture_to_its_size_and_place(tmp_path):
    study = scenes(tmp_path, ["40, 80, 200; 400", None])
    eyespy.build_stimuli(study)
    # 8 degrees are 201 px, a quarter of the file's width. The picture's corner is at (412, 334).
    patient = ("patient", (512, 334, 101, 50), None)
    assert areas_of(study) == [[("agent", (422, 354, 40, 80), None), patient], [patient]]


@pytest.mark.parametrize(
    ("box", "fault"),
    [
        ("0, 0, 805, 10", "no box within the picture's 804 x 400 px"),
        ("300, 100, 50, 50", "no box within"),
        ("1, 2, 3", "four numbers"),
    ],
)
def test_a_box_that_cannot_be_is_refused_with_its_row(tmp_path, box, fault):
    with pytest.raises(InputError, match=f"naming.xlsx, line 2.*{fault}"):
        eyespy.build_stimuli(scenes(tmp_path, [box]))


@pytest.mark.parametrize(
    ("setting", "text", "note"),
    [("", None, "not scored"), ('area_text = "a pond"', "a pond", 'in order, as in "a pond"')],
)
def test_a_files_name_is_never_expected_aloud(tmp_path, capsys, setting, text, note):
    settings = "\n".join(setting if "areas_px" in line else line for line in SCENE.splitlines())
    study = scenes(tmp_path, [None], settings)
    main(["stimuli", "build", str(tmp_path)])
    assert areas_of(study) == [[("image", (412, 334, 201, 100), text)]]
    assert note in capsys.readouterr().out


def test_a_files_name_is_not_expected_where_the_cell_of_expect_is_empty(tmp_path, capsys):
    settings = re.sub(r"areas_px.*\n", "", SCENE).replace("= true", '= true\nexpect = "{agent}"')
    study = scenes(tmp_path, ["a pond", None], settings)
    main(["stimuli", "build", str(tmp_path)])
    assert {area[2] for (area,) in areas_of(study)} == {"scene", None}
    assert "not scored" in capsys.readouterr().out


def test_scenes_are_described_freely_and_an_area_is_corrected_afterwards(tmp_path):
    eyespy.build_stimuli(scenes(tmp_path, ["0, 0, 4, 4"] * 2))
    eyespy.simulate_participants(tmp_path, 3, jobs=1)
    eyespy.build_stimuli(scenes(tmp_path, ["0, 0, 804, 400"] * 2))

    results = eyespy.analyze(tmp_path, jobs=1)

    assert_tells_only_what_ran(tmp_path)
    assert results.table("words")["match"].isna().all()
    means = results.table("area_means").set_index("area")
    assert list(means.index) == ["agent", "patient"] and means["fixated_percent"]["agent"] == 100
    truths = map(pd.read_csv, tmp_path.glob("data/*/own/truth_words.csv"))
    firsts_ms = pd.concat(truth.groupby("trial")["onset_ms"].min() for truth in truths)
    model = results.table("models").query("outcome == 'speech_onset_ms'")["estimate"]
    # The intercept is the first level's mean, and the design is balanced.
    assert model.iloc[0] + model.iloc[1] / 2 == pytest.approx(firsts_ms.mean(), abs=15)


@pytest.mark.parametrize("number", range(3))
def test_the_manuals_recipes_build(tmp_path, number):
    page = (Path(__file__).parents[2] / "docs/recipes.md").read_text(encoding="utf-8")
    settings = re.findall(r"(?s)```toml\n(.*?)```", page)[number].replace("trials.x", "naming.x")
    soundfile.write(tmp_path / "word.wav", [0.1] * 800, 8000)
    row = {"picture": "boat.png", "name": "boat", "prime": "sea", "recording": "word.wav"}
    row |= {"lexicality": "word", "frequency": "high", "event": "easy", "scene": "tree.png"}
    row |= {"agent_box": "0, 0, 9, 9", "patient_box": "9, 9, 20, 20"}
    rows = [row | {"relation": kind, "prime_ms": ms} for kind in "ab" for ms in (33, 67)]
    study = written_study(tmp_path, settings, rows)
    eyespy.build_stimuli(study)
    assert len(open_built(study, study.settings.tasks[0]).trials) == 4


def test_a_simulated_prime_lasts_as_long_as_it_will_in_the_lab(tmp_path):
    settings = SCENE.partition("[[task.own.listen]]")[0].replace("-100", "-50")
    study = scenes(tmp_path, [None], settings.replace("timeout_ms", "gaze = false\ntimeout_ms"))
    eyespy.build_stimuli(study)
    folder = eyespy.simulate_participants(tmp_path, 1, jobs=1)["folder"][0]
    (trial,) = SessionRecord.open(folder).trials
    came_ms, went_ms = trial.shown_local_ms[0]
    assert went_ms - came_ms == pytest.approx(50)


def test_a_time_with_a_point_between_thousands_is_not_taken_for_a_decimal(tmp_path):
    settings = SCENE.replace("naming.xlsx", "list.csv").replace("-100", '"-{mask_ms}"')
    study = scenes(tmp_path, [None], settings)
    (tmp_path / "list.csv").write_text("agent;mask_ms\n;16,7\n;1.500\n")
    with pytest.raises(InputError, match=r"line 3: 1\.500 in column mask_ms"):
        eyespy.build_stimuli(study)
