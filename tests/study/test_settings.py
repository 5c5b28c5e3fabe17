import math

import pytest

from eyespy.common.errors import InputError
from eyespy.study import geometry
from eyespy.study.settings.base import read_settings, settings_text
from eyespy.study.settings.rig import Rig, Screen
from eyespy.study.settings.study import Settings


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "study.toml").write_text(text, encoding=encoding)
    return read_settings(tmp_path / "study.toml", Settings)


@pytest.mark.parametrize("model", [Settings, Rig])
def test_written_defaults_read_back_equal(tmp_path, model):
    (tmp_path / "file.toml").write_text(settings_text(model()), encoding="utf-8")
    assert read_settings(tmp_path / "file.toml", model) == model()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encoding_and_letter_case_do_not_matter(tmp_path, encoding):
    settings = read(
        tmp_path, 'Title = "Études"\ntasks = ["Verbal"]\n[ANALYSIS]\neye = "Left"', encoding
    )
    assert (settings.title, settings.tasks, settings.analysis.eye) == (
        "Études",
        ("verbal",),
        "left",
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[verbal]\nbeep_hx = 3", "verbal.beep_hx.*Did you mean 'beep_hz'"),
        ("[[conditions]]\nname = 'a'\nwieght = 2", "conditions.1.wieght.*'weight'"),
        ("[[conditions]]\nname = '../a'", "names a folder"),
        ("[analysis]\ncutoff = 0,5", "line 2.*decimals with a point"),
        ("[analysis]\ncutoff = 7", "analysis.cutoff.*found 7"),
        ("title\xa0= 'a'", r"title\\xa0="),
        ("# nothing\n", "holds no settings"),
        ("format_version = 99", "newer eyespy"),
    ],
)
def test_faults_name_the_setting_and_the_remedy(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"(?s)study.toml.*{cause}"):
        read(tmp_path, text)


def test_old_line_ends_and_a_keyword_pasted_from_a_web_page(tmp_path):
    text = '[tracker]\rmodel = "EyeLink\xa01000\xa0Plus "\r'
    (tmp_path / "rig.toml").write_bytes(text.encode())
    assert read_settings(tmp_path / "rig.toml", Rig).tracker.model == "EyeLink 1000 Plus"


def test_the_default_angles_give_the_thesis_pixels():
    settings = Settings()
    angles = (
        settings.stimuli.size_deg,
        settings.analysis.sigma_deg,
        settings.stimuli.manual_size_deg,
    )
    assert [geometry.size_px(Screen(), angle) for angle in angles] == [575, 24, 20]


def test_a_screen_twice_as_wide_as_its_distance_spans_a_right_angle():
    screen = Screen(width_px=1000, height_px=1000, width_mm=800, height_mm=800, distance_mm=400)
    assert geometry.size_deg(screen, 1000) == pytest.approx(90)
    corner = geometry.direction_deg(screen, 1000, 0)
    assert corner == pytest.approx((45, -math.degrees(math.atan(2**-0.5))))


def test_a_study_of_its_own_tasks_inherits_nothing_from_the_digit_study(tmp_path):
    file = tmp_path / "study.toml"
    file.write_text(
        'tasks = ["adopted"]\n[adopt]\nonset = "GO"\n'
        "[[task.adopted.listen]]\nwindow_ms = [0, 1500]\n"
        "[[task.adopted.listen]]\nwindow_ms = [4500, 5500]\n"
    )
    settings = read_settings(file, Settings)
    assert (settings.conditions, settings.answers.words) == ((), {})
    assert settings.task["adopted"].listen[1].window_ms == (4500, 5500)
    file.write_text(settings_text(settings), encoding="utf-8")
    assert read_settings(file, Settings).model_dump() == settings.model_dump()
    assert len(Settings().answers.words) == 10


OWN = """tasks = ["naming"]

[task.naming]
trials = "naming.xlsx"
instructions = '''
Name each picture.
'''
max_run = { relation = 3 }
timeout_ms = "{limit}"

[[task.naming.show]]
image = "{picture}"
at_deg = ["{x}", 2]

[[task.naming.show]]
text = "{{{word}}}"
from_ms = "{soa}"
"""


def test_any_value_may_come_from_the_row_and_is_stored_as_typed(tmp_path):
    settings = read(tmp_path, OWN)
    assert read(tmp_path, settings_text(settings)).model_dump() == settings.model_dump()
    task = settings.task["naming"]
    row = {"Limit": "2500", "picture": "a.png", "x": "-1,5", "word": "{x}", "SOA": "\u2212150"}
    picture, word = (show.filled(row) for show in task.show)
    assert (task.filled(row).timeout_ms, picture.at_deg) == (2500, (-1.5, 2))
    assert (word.text, word.from_ms) == ("{{x}}", -150)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"{limit}"', "3", "line 9, task.naming.timeout_ms: it must be at least 50"),
        ('"{soa}"', '"150 ms"', "line 17, task.naming.show.2.from_ms: give a number"),
        ("from_ms", "form_ms", "line 17, .*Did you mean 'from_ms'"),
        ("relation = 3", "relation = 0", "line 8, task.naming.max_run.relation: .* at least 1"),
        ("{ relation = 3 }", "3", r"line 8, .*give a table, as in \{ name = value \}"),
        ('from_ms = "{soa}"', "tone_hz = 500", "line 15, .*it has text and tone_hz"),
        ('from_ms = "{soa}"', "to_ms = 0", "line 15, .*no later than it starts"),
        ('from_ms = "{soa}"', 'colour = "gren"', "line 17, .*Did you mean 'green'"),
        ("at_deg", 'colour = "red"\nat_deg', "line 11, .*colour does nothing beside image"),
        ("max_run", 'end = "voice"\nmax_run', r"line 3, .*\[\[listen\]\]"),
        ('["naming"]', '["naming", "naming"]', "line 1, tasks: 'naming' is listed twice"),
        ("\n\n[task", '\n[answers]\nlanguage = "xx"\n[task', "line 3, answers.language"),
    ],
)
def test_a_wrong_setting_is_explained_with_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, OWN.replace(old, new, 1))
