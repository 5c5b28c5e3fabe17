import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw, ImageOps

from eyespy.common.errors import InputError
from eyespy.stimuli.build import build_stimuli
from eyespy.stimuli.new_study import write_template
from eyespy.stimuli.own_images import ink_share, is_ink_drawing, read_picture
from eyespy.stimuli.sample_pictures import sample_picture
from eyespy.study.catalogue import Catalogue, ink_box
from tests.stimuli.archives import pieces_and_holes
from tests.stimuli.studies import edited

SETTINGS = {
    "stimuli": {"size_deg": 8},
    "answers": {"words": {"red": ["red"], "black": ["black"]}},
    "conditions": [
        {"name": "plain"},
        {"name": "faint", "ink_grey": 120},
        {"name": "soft", "smoothed": True},
    ],
}
SIDE_PX = 201  # 2 x 570 mm x tan 4 degrees, at 1024 px for 406.4 mm


def ring(side=120, width=12):
    image = Image.new("L", (3 * side, 3 * side), 255)
    ImageDraw.Draw(image).ellipse((side / 2, side / 2, 2.5 * side, 2 * side), None, 0, 3 * width)
    return image.reduce(3)


def own_study(root, files, table):
    study = edited(write_template(root, "digits"), SETTINGS)
    for name, image in files.items():
        (study.stimuli / name).parent.mkdir(exist_ok=True)
        image.save(study.stimuli / name)
    (study.stimuli / "stimuli.csv").write_text(table, "utf-8")
    return study


def shown(study, name, condition):
    return Image.open(Catalogue.open(study).image(name, condition)).convert("RGBA")


def test_pictures_keep_their_colours_and_fade_towards_the_background(tmp_path):
    files = {"my pics/é.png": Image.new("RGB", (60, 30), (200, 0, 40)), "ring.png": ring()}
    study = own_study(tmp_path, files, "Image,Label\nmy pics\\é.png,Red\nstimuli/ring.png,black\n")
    # The ring alone would be ink, but here it is one picture among others.
    assert build_stimuli(study).stimuli["source"].tolist() == ["own-picture"] * 2
    assert shown(study, "é", "plain").getpixel((512, 384)) == (200, 0, 40, 255)
    assert shown(study, "é", "faint").getpixel((512, 384)) == (220, 120, 140, 255)
    assert shown(study, "é", "soft").getpixel((412, 335)) == (200, 0, 40, 255)
    assert shown(study, "ring", "soft") != shown(study, "ring", "plain")
    assert ink_box(Catalogue.open(study).image("é", "plain")) == (411, 334, SIDE_PX, 100)
    assert Image.open(Catalogue.open(study).study.stimuli / "manual/é.png").size == (20, 10)
    ring().save(study.stimuli / "my pics" / "é.png")
    with pytest.raises(InputError, match=r"é\.png has changed"):
        Catalogue.open(study).require_current()


def test_drawings_take_the_ink_of_each_condition(tmp_path):
    files = {"a.jpg": ring(), "hairline.png": ring(1200, 1)}
    study = own_study(tmp_path, files, "stimulus,label,image\n../A?,red,a.jpg\n,red,hairline.png\n")
    assert build_stimuli(study).stimuli["source"].tolist() == ["own-ink"] * 2
    for name in ("../A?", "hairline"):
        image = shown(study, name, "faint")
        assert {colour[::3] for _, colour in image.getcolors()} == {(240, 0), (120, 255)}
        assert pieces_and_holes(np.asarray(image)[..., 3] > 0) == (1, 1)
        assert image.crop(image.getbbox()).width == SIDE_PX


def test_ink_is_found_on_dark_transparent_and_noisy_paper():
    scanned = np.asarray(ring()) * 0.75 + 35 + np.random.default_rng(0).normal(0, 4, (120, 120))
    white_on_nothing = Image.merge("LA", [Image.new("L", (120, 120), 255), ImageOps.invert(ring())])
    for image in (ImageOps.invert(ring()), white_on_nothing, Image.fromarray(scanned.astype("u1"))):
        assert is_ink_drawing(image.convert("RGBA"))
        agreement = (ink_share(image.convert("RGBA")) > 0.5) == (np.asarray(ring()) < 128)
        assert agreement.mean() > 0.995


def test_tones_and_colours_are_never_taken_for_ink():
    shaded = ring()
    shaded.paste(128, (50, 40, 70, 60))
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (99, 99), np.uint8))
    coloured, grey = (ImageOps.colorize(ring(), ink, "white") for ink in ("navy", "grey"))
    photograph = ImageOps.autocontrast(sample_picture(0).convert("L"))
    for image in (shaded, noise, coloured, grey, photograph, Image.new("L", (9, 9))):
        assert not is_ink_drawing(image.convert("RGBA"))


def test_a_colour_profile_is_applied(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # A profile whose red and blue primaries have changed places.
    swapped = srgb.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    Image.new("RGB", (4, 4), (200, 0, 0)).save(tmp_path / "a.png", icc_profile=swapped)
    assert read_picture(tmp_path / "a.png").getpixel((0, 0)) == pytest.approx(
        (0, 0, 200, 255), abs=2
    )


def test_a_camera_rotation_and_16_bit_greys_are_honoured(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "turned.jpg", exif=exif)
    Image.fromarray(np.full((4, 4), 100 * 257, np.uint16)).save(tmp_path / "deep.png")
    assert read_picture(tmp_path / "turned.jpg").size == (20, 40)
    assert read_picture(tmp_path / "deep.png").getpixel((0, 0)) == (100, 100, 100, 255)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("plain/a.png,", "a folder that the build writes"),
        ("absent.png,", "line 2: there is no file"),
        ("stimuli.csv,", "Save it again as PNG"),
        ("blank.png,ink", "no ink"),
    ],
)
def test_unusable_images_are_refused_and_left_alone(tmp_path, row, message):
    files = {"plain/a.png": ring(), "blank.png": Image.new("L", (9, 9), 255)}
    study = own_study(tmp_path, files, f"image,show_as,label\n{row},red\n")
    with pytest.raises(InputError, match=message):
        build_stimuli(study)
    assert Image.open(study.stimuli / "plain" / "a.png").tobytes() == ring().tobytes()


def test_the_build_names_the_texts_that_are_left_from_the_digit_study(tmp_path):
    study = own_study(tmp_path, {"a.png": ring()}, "image,label\na.png,red\n")
    assert build_stimuli(study).texts_about_digits == ["verbal_introduction", "manual_introduction"]
