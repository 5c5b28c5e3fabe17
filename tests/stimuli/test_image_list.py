import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from eyespy.cli.app import main
from eyespy.common.errors import InputError
from eyespy.stimuli.build import build_stimuli
from eyespy.stimuli.naming_settings import naming_settings
from eyespy.stimuli.new_study import init_study
from eyespy.study.catalogue import Catalogue
from eyespy.study.folder import Study
from eyespy.tasks.manual import answers_by_key


def patches(folder, colours):
    for name, colour in colours.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (40, 30), colour).save(folder / name)
    return folder


def centres(catalogue):
    images = {row.name: catalogue.image(row.name, "natural") for row in catalogue.stimuli}
    return {name: Image.open(path).getpixel((512, 384))[:3] for name, path in images.items()}


def test_a_table_of_colour_pictures_becomes_a_study_that_needs_no_edit(tmp_path):
    own = patches(tmp_path / "mine", {"é (1).png": "red", "b/sea.png": "blue", "c.bmp": "red"})
    rows = "File;Label;Type;Credit\né (1).png;red;Easy;me\nb\\sea.png;blue;easy;\nc.bmp;Red;EASY;\n"
    (own / "list.csv").write_text(rows, "utf-16")
    main(["init", str(tmp_path / "s"), "--images", str(own / "list.csv")])
    study = Study.open(tmp_path / "s")
    catalogue = Catalogue.open(study)
    catalogue.require_current()
    assert centres(catalogue) == {"é (1)": (255, 0, 0), "sea": (0, 0, 255), "c": (255, 0, 0)}
    assert [row.label for row in catalogue.stimuli] == ["red", "blue", "red"]
    assert {row.type for row in catalogue.stimuli} == {"easy"}
    assert answers_by_key(study.settings) == {"b": "blue", "r": "red"}
    assert "B for blue, R for red" in study.settings.texts.manual_introduction[1]
    for name in ("study.toml", "consent.txt", "debriefing.txt"):
        assert "digit" not in (study.root / name).read_text("utf-8")
    built = build_stimuli(study)
    assert (built.stimuli["Credit"][0], built.texts_about_digits) == ("me", [])


def test_folders_give_the_labels_and_files_of_one_name_stay_apart(tmp_path):
    files = {"red/1.png": "red", "blue/1.png": "blue", "blue/1.bmp": "navy", "red/.2.png": "red"}
    catalogue = Catalogue.open(init_study(tmp_path / "s", images=patches(tmp_path / "mine", files)))
    assert centres(catalogue) == {
        "blue-1": (0, 0, 128),
        "blue-1-2": (0, 0, 255),
        "red-1": (255, 0, 0),
    }
    assert [row.label for row in catalogue.stimuli] == ["blue", "blue", "red"]


def test_a_drawing_that_is_only_viewed_keeps_its_paper_and_margins(tmp_path):
    page = Image.new("L", (160, 90), 255)
    ImageDraw.Draw(page).rectangle((70, 35, 90, 55), 0)
    page.save(tmp_path / "page.png")
    catalogue = Catalogue.open(init_study(tmp_path / "s", "viewing", tmp_path))
    shown = Image.open(catalogue.image("page", "natural")).convert("LA")
    assert [shown.getpixel(at) for at in ((5, 5), (960, 540))] == [(255, 255), (0, 255)]


@pytest.mark.parametrize(
    ("source", "rows", "message"),
    [
        (".", "", "a.png has no label"),
        ("a.png", "", "this is one image"),
        ("list.csv", "image\na.png", "a.png has no label"),
        ("list.csv", "image,label\nb.png,red", "line 2: there is no file"),
        ("list.csv", "label\nred", "line 2: it names no file"),
        ("list.csv", "image,label", "it has 0 images"),
    ],
)
def test_a_faulty_list_is_refused_before_anything_is_written(tmp_path, source, rows, message):
    (patches(tmp_path, {"a.png": "red"}) / "list.csv").write_text(rows)
    with pytest.raises(InputError, match=message):
        init_study(tmp_path / "s", images=tmp_path / source)
    assert not (tmp_path / "s").exists()


def test_a_damaged_image_is_named_with_the_way_on(tmp_path):
    (tmp_path / "a.png").write_text("not an image")
    with pytest.raises(InputError, match=r"a\.png: it is damaged.*eyespy stimuli build"):
        init_study(tmp_path / "s", "viewing", tmp_path)


def test_keys_are_initials_where_those_differ_and_numerals_are_spoken():
    made = naming_settings(["blue", "black", "lilac", "7", "0", "oh"])
    assert made.manual.keys == {
        "0": "0",
        "7": "7",
        "blue": "b",
        "black": "a",
        "lilac": "l",
        "oh": "o",
    }
    assert (made.answers.words["7"], made.answers.words["0"]) == (("seven",), ("zero",))
    assert naming_settings(f"word{n}" for n in range(37)).tasks == ("verbal",)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.sets(st.text("abé1紅", min_size=1, max_size=3), min_size=1, max_size=36))
def test_every_answer_gets_its_own_key(labels):
    assert set(answers_by_key(naming_settings(labels)).values()) == labels
