import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, features
from scipy import ndimage

from eyespy.stimuli import fonts
from eyespy.stimuli.ink import ink_of
from eyespy.stimuli.text import TextStyle, render_slide, render_text

SAMPLES = {
    "Latin": ("DejaVu Serif Italic", "fjord Ågot jiffy, off Ýf jf (wharf) Über quaff gypsy", 10),
    "Hebrew": ("DejaVu Sans", "הַיֶּלֶד קָרָא ספר ארוך, ואחר כך הלך לישון.", 8),
    "Arabic": ("DejaVu Sans", "قَرَأَ الولد كتابًا طويلًا، ثم ذهب إلى النوم.", 8),
    "Chinese": ("Noto Sans CJK SC", "孩子|读了|一本|很长的|书\uff0c|然后|就去|睡觉了。", 8),
}


def style(font="DejaVu Sans", size_px=32, width_px=900, **more):
    return TextStyle(fonts.named_face(font), size_px, "black", width_px, **more)


def ink(image):
    return np.asarray(image.getchannel("A"), int)


def drawn_whole(line, font, size_px, **options):
    """The oracle: a whole text as Pillow draws it, with FreeType, FriBiDi and Raqm."""
    if not features.check("raqm"):
        pytest.skip("Pillow, the oracle, shapes text only where FriBiDi is installed")
    face, canvas = fonts.named_face(font), Image.new("L", (30 * size_px, 5 * size_px))
    letters = ImageFont.truetype(face.path, size_px, index=face.number)
    ImageDraw.Draw(canvas).text((2 * size_px, size_px), line, 255, letters, **options)
    return np.asarray(canvas.crop(canvas.getbbox()), int)


@pytest.mark.parametrize("script", SAMPLES)
@pytest.mark.parametrize("size_px", [13, 24, 57])
def test_each_area_holds_all_of_its_words_ink_and_no_other(script, size_px):
    font, sentence, n_words = SAMPLES[script]
    from_right = script in ("Hebrew", "Arabic")
    image, words = render_text(sentence, style(font, size_px, 9 * size_px, align="margin"))
    assert [word for word, _ in words] == sentence.replace("|", " ").split()
    assert len(words) == n_words
    inside = 0
    for word, (left, top, width, height) in words:
        held = ink(image)[top : top + height, left : left + width].sum()
        alone = drawn_whole(word, font, 8 * size_px, direction="rtl" if from_right else "ltr")
        assert held == np.sum(ink_of(word, fonts.named_face(font), size_px, from_right).mask)
        assert held == pytest.approx(alone.sum() / 64, rel=0.03)  # Pillow hints; we do not
        inside += held
    assert inside == ink(image).sum()
    boxes = [box for _, box in words]
    assert len({top for _, top, _, _ in boxes}) > 1
    for (x, y, width, height), (next_x, next_y, next_width, _) in zip(boxes, boxes[1:]):  # noqa: RUF007, B905
        if next_y == y:
            assert next_x + next_width == x if from_right else next_x == x + width
        else:
            assert next_y == y + height


@pytest.mark.parametrize(
    "line",
    [
        "ذهب الولد إلى المدرسة.",
        "הוא גר בעיר New York, מאז 1999 (בערך).",
        "She said שלום לכם, and left - 12 times.",
        "ראיתי את Apollo 11 אתמול",
        "ב-1999 עלה ה-iPhone ב-12.5%!",
        "لَا، ثمنه ٢٥٠ دينارًا (تقريبًا)؟",
    ],
)
def test_a_line_looks_as_the_shaping_library_draws_it_whole(line):
    image = render_text(line, style(size_px=48, width_px=2000)).image
    ours, whole = ink(image.crop(image.getbbox())), drawn_whole(line, "DejaVu Sans", 48)
    assert ours.shape[0] == pytest.approx(whole.shape[0], abs=2)
    assert ours.shape[1] == pytest.approx(whole.shape[1], abs=6)

    def marks(pixels):
        labels, _ = ndimage.label(pixels > 100, np.ones((3, 3)))
        return sorted((x.start, y.start, y.stop) for y, x in ndimage.find_objects(labels))

    # Every stroke and dot has a twin at its height, and within the rounding of the spaces.
    for x, top, bottom in marks(whole):
        twins = (np.abs(np.subtract(marks(ours), (x, top, bottom))) <= (6, 2, 2)).all(axis=1)
        assert twins.any()


def test_unmarked_chinese_has_an_area_a_character_with_its_punctuation():
    words = render_text("他说“好”。用iPad", style("Noto Sans CJK SC")).words
    assert [word for word, _ in words] == ["他", "说", "“好”。", "用", "iPad"]
    spaced = render_text("我们 喜欢 读书", style("Noto Sans CJK SC")).words
    assert [word for word, _ in spaced] == ["我们", "喜欢", "读书"]


def test_words_share_a_baseline_whatever_their_letters():
    bottoms = {render_text(word, style()).image.getbbox()[3] for word in ("mix", "hill", "NZ")}
    assert len(bottoms) == 1


@pytest.mark.parametrize(
    ("words", "options", "reason"),
    [
        ("a 书", {}, r"no '书' \(U\+4E66\). font = "),
        ("unbreakable", {"width_px": 100}, "never cropped or shrunk"),
        ("Ågy\nÅgy", {"line_spacing": 1}, "Raise line_spacing to 1.2"),
    ],
)
def test_what_cannot_be_set_is_refused(words, options, reason):
    with pytest.raises(ValueError, match=reason):
        render_text(words, style(**options))


def test_a_slide_finds_a_font_for_its_letters():
    one, other = (ink(render_slide(word, 600, 30, 0)) for word in ("书", "水"))
    assert one.sum() != other.sum()  # as two empty boxes would be
