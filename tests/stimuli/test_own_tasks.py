import shutil
from collections import Counter

import numpy as np
import pytest
import soundfile
from PIL import Image

from eyespy.cli.app import main
from eyespy.common.errors import InputError
from eyespy.stimuli.build import build_stimuli
from eyespy.stimuli.fonts import named_face
from eyespy.stimuli.new_study import init_study, write_template
from eyespy.stimuli.own.orders import order_trials
from eyespy.stimuli.timelines import expected_answers, open_built
from eyespy.study.folder import Study
from eyespy.study.stimulus_table import read_stimuli
from tests.stimuli.studies import PICTURE_WORD, edited, picture_word_rows, written_study

HEAD = 'tasks = ["naming"]\n[task.naming]\ntrials = "naming.xlsx"\n'
SHOW = "[[task.naming.show]]\n"


def built(folder, settings=PICTURE_WORD, rows=None):
    study = written_study(folder, settings, rows)
    build_stimuli(study)
    return open_built(study, "naming")


def changed(at, **cells):
    rows = picture_word_rows()
    rows[at] |= cells
    return rows


def test_a_picture_word_study_from_a_workbook(tmp_path):
    task = built(tmp_path)
    assert (len(task.trials), task.n_lists) == (8, 2)
    first, second = task.trials[:2]
    assert (first.stimulus, first.label, first.block) == ("boat.png", "boat|ship", "test")
    assert first.variables["soa"] == "-150" and second.variables["distractor"] == "null"
    picture, word = first.timeline.show
    # 2 * 570 mm * tan(4 degrees) = 79.7 mm, at 1024 px to 406.4 mm, around (512, 384).
    assert picture.box_px == (412, 284, 201, 201)
    assert Image.open(tmp_path / "stimuli" / picture.image).size == (201, 201)
    assert (picture.from_ms, word.from_ms, first.timeline.timeout_ms) == (0, -150, 3000)
    areas = [(area.name, area.text) for area, _ in first.timeline.areas]
    assert areas == [("target", "boat"), ("text", "ferry")]
    assert expected_answers(Study.open(tmp_path), "naming") == ("boat|ship", "box", "star", "tree")
    assert (tmp_path / "stimuli" / "naming_sheet.png").is_file()


def test_a_picture_without_a_size_is_shown_pixel_for_pixel_at_its_place(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (30, 50, 4), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "Noise.PNG")
    settings = f'{HEAD}{SHOW}image = "{{file}}"\nat_deg = "{{at}}"'
    (shown,) = (
        built(tmp_path, settings, [{"file": "noise", "at": "-10, 5"}]).trials[0].timeline.show
    )
    # 570 mm * tan(10 and 5 degrees) is 253 and 126 px.
    assert shown.box_px == (512 - 253 - 25, 384 + 126 - 15, 50, 30)
    assert (np.asarray(Image.open(tmp_path / "stimuli" / shown.image)) == pixels).all()


def test_word_areas_hold_the_ink_on_the_screen_in_the_rows_colour_and_font(tmp_path):
    shutil.copyfile(named_face("DejaVu Sans Mono").path, tmp_path / "own.ttf")
    settings = HEAD + "start_at_area = 2\n" + SHOW + 'text = "{text}"\ncolour = "{ink}"\n'
    settings += 'font = "own.ttf"\narea = "words"\nwidth_deg = 10\ntarget_word = "wom"\n'
    timeline = built(tmp_path, settings, [{"text": "I ill WOM, go\non", "ink": "#ff0000"}])
    timeline = timeline.trials[0].timeline
    (shown,) = timeline.show
    assert [area.name for area in shown.areas] == ["I", "ill", "target", "go", "on"]
    screen = Image.new("RGBA", (1024, 768))
    screen.paste(Image.open(tmp_path / "stimuli" / shown.image), shown.box_px[:2])
    pixels = np.array(screen)
    assert (pixels[pixels[..., 3] > 0][:, :3] == (255, 0, 0)).all()
    for left, top, width, height in (area.box_px for area in shown.areas):
        assert pixels[top : top + height, left : left + width, 3].any()
        pixels[top : top + height, left : left + width] = 0
    assert not pixels[..., 3].any()
    left, top, width, height = shown.areas[1].box_px
    assert width == pytest.approx(4 * 0.602 * 20, abs=1)  # three letters and a space, at 20 px
    assert timeline.start_px == (left + width // 2, top + height // 2)


def test_sounds_tones_crosses_and_keys(tmp_path):
    samples = np.random.default_rng(0).integers(-9000, 9000, 8000, np.int16)
    soundfile.write(tmp_path / "word.flac", samples, 16000)
    settings = HEAD + 'end = "key"\nkeys = { yes = "J", no = "f" }\nexpect = "{right}"\n'
    settings += f'feedback = "practice"\n{SHOW}cross = true\nfrom_ms = -500\nto_ms = 0\n'
    settings += f'{SHOW}sound = "{{clip}}"\n{SHOW}tone_hz = "{{pitch}}"\nfrom_ms = 700\n'
    rows = [
        {"clip": "word.flac", "pitch": None, "right": "j", "Block": "Practice"},
        {"clip": "word.flac", "pitch": 440, "right": "No", "Block": None},
    ]
    practice, test = (trial.timeline for trial in built(tmp_path, settings, rows).trials)
    assert (practice.expect, practice.feedback, len(practice.play)) == ("yes", True, 1)
    assert (test.expect, test.feedback, test.keys) == ("no", False, {"j": "yes", "f": "no"})
    sound, tone = test.play
    assert (tone.tone_hz, tone.from_ms, tone.to_ms) == (440, 700, 800)
    assert (soundfile.read(tmp_path / "stimuli" / sound.sound, dtype="int16")[0] == samples).all()
    assert (test.show[0].from_ms, test.show[0].to_ms, test.areas) == (-500, 0, [])


def test_fillers_are_dealt_over_the_blocks_and_need_no_ordering_columns(tmp_path):
    (tmp_path / "fillers.csv").write_text("Word;note\nsun;x\nsky;\n")
    (tmp_path / "practice.csv").write_text("word\ntry\n")
    settings = HEAD + 'fillers = "fillers.csv"\npractice = "practice.csv"\nblocks = "part"\n'
    settings += f'lists = "group"\n{SHOW}text = "{{word}}"'
    rows = [{"word": "a", "part": "one", "group": 1}, {"word": "b", "part": "two", "group": 2}]
    task = built(tmp_path, settings, rows)
    assert [(t.stimulus, t.block, t.variables["filler"]) for t in task.trials] == [
        *(("a", "one", "no"), ("b", "two", "no"), ("sun", "one", "yes"), ("sky", "two", "yes")),
        ("try", "practice", ""),
    ]
    assert task.n_lists == 2 and len({tuple(trial.variables) for trial in task.trials}) == 1


def test_given_conditions_go_between_people_and_cross_the_lists(tmp_path):
    settings = PICTURE_WORD.replace("{distractor}", "{condition}")
    settings += '[[conditions]]\nname = "plain"\n[[conditions]]\nname = "faint"\nink_grey = 210'
    task, table = built(tmp_path, settings), Study.open(tmp_path).settings.task["naming"]
    people = [order_trials(task.trials, table, n, np.random.default_rng(n)) for n in range(4)]
    assert task.n_lists == 4
    assert [{t.condition for t in order} for order in people] == [{"plain"}, {"faint"}] * 2
    assert len({(t.condition, t.row) for order in people for t in order}) == 16
    for order, grey in zip(people, (0, 210), strict=False):
        picture, word = order[0].timeline.show
        assert word.areas[0].text == order[0].condition
        assert Image.open(tmp_path / "stimuli" / word.image).getpixel((0, 0))[:3] == (grey,) * 3
        assert np.min(Image.open(tmp_path / "stimuli" / picture.image).convert("RGB")) == grey


def test_a_presets_own_columns_become_variables(tmp_path, capsys):
    study = write_template(tmp_path, "viewing")
    (study.stimuli / "stimuli.csv").write_text("image,Condition,era\npictures/sample-1.png,a,")
    main(["stimuli", "build", str(tmp_path)])
    assert "reaches the results as var_Condition" in capsys.readouterr().out
    assert read_stimuli(study)[1][0].variables == {"var_Condition": "a", "era": ""}


@pytest.mark.parametrize(
    ("old", "new", "rows", "message"),
    [
        ("{distractor}", "{distracter}", None, r"no column 'distracter'.*line 20.*'distractor'"),
        ("", "", changed(2, picture="tre.png"), r"xlsx, line 4 .*no file .*mean 'tree.png'"),
        ("", "", changed(1, distractor="书"), r"line 3 \(study.toml line 19.*has no '书'"),
        ("", "", changed(0, SOA="soon"), r"line 2 \(study.toml line 21.*give a number.*'soon'"),
        ("", "", changed(0, SOA=None), r"line 21.*the cell is empty"),
        ("", "", changed(0, SOA=3000), "start at 3000 ms, but the trial ends"),
        ("", "", changed(3, Relation="Unrelated"), "line 5: 'Unrelated'.*Spell them alike"),
        ("", "", picture_word_rows()[:-1], "box.png has no row with relation = unrelated"),
        ("[0, 0]", "[0, 12]", None, "leaves the screen of 1024 x 768"),
        ("from_ms", 'font = "DejaVu Snas"\nfrom_ms', None, "Did you mean 'DejaVu Sans'"),
        ("from_ms", 'font = "naming.xlsx.ttf"\nfrom_ms', None, "there is no file"),
        ("from_ms", 'colour = "#f0f0f0"\nfrom_ms', None, "the background's grey"),
        ("start", 'expect = "{name}"\nstart', None, r"Put a spoken answer under \[\[listen"),
        ("text =", "sound =", changed(0, distractor="box.png"), "box.png is no WAV"),
        ("start", "repeats = 2\nstart", None, "Loosen it to 4"),
        ('"{name}"', '"name"', None, r'line 25.*For the column, write "\{name\}"'),
        ("", "", changed(1, distractor="#SPILL!"), "line 3: #SPILL! in column distractor"),
    ],
)
def test_a_fault_is_refused_with_its_row_and_setting(tmp_path, old, new, rows, message):
    with pytest.raises(InputError, match=message):
        built(tmp_path, PICTURE_WORD.replace(old, new, 1), rows)
    assert not list((tmp_path / "stimuli").iterdir())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "window_ms",
            "[[task.nameing.listen]]\nwindow_ms",
            "line 24, task.nameing: no task.*mean 'naming'",
        ),
        ("size_deg", "repeats = 2\nsize_deg", "line 15.*Move this one further up"),
        ("[0, 3000]", "[0, 3]", "milliseconds, not seconds"),
        ("size_deg", "to_ms = 0.5\nsize_deg", "milliseconds, not seconds"),
        ("{distractor}", "{distractor)", "line 20.*a brace has no partner"),
        ("start", 'feedback = "always"\nstart', "needs the task's own expect"),
        ("start", 'keys = { yes = "shift" }\nstart', "give one key"),
    ],
)
def test_a_slip_in_the_settings_is_not_passed_over(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        written_study(tmp_path, PICTURE_WORD.replace(old, new, 1))


def test_keys_may_be_typed_as_they_are_printed(tmp_path):
    keys = 'keys = { a = "/", b = "Left Arrow", c = "num_1", d = " " }\n'
    (trial,) = built(tmp_path, f'{HEAD}{keys}{SHOW}text = "{{t}}"', [{"t": "x"}]).trials
    assert trial.timeline.keys == {"slash": "a", "left": "b", "1": "c", "space": "d"}


@pytest.mark.parametrize("name", ["naming.xlsx", "list.csv"])
def test_a_list_needs_no_column_that_a_setting_names(tmp_path, name):
    head, rows = HEAD.replace("naming.xlsx", name), [{"word": "a", "n": 1}, {"word": "b", "n": 2}]
    (tmp_path / "list.csv").write_text("\nword;n\na;1\nb;2\n")
    trials = built(tmp_path, f'{head}{SHOW}text = "+"', rows).trials
    assert [t.variables for t in trials] == [{"word": "a", "n": "1"}, {"word": "b", "n": "2"}]
    with pytest.raises(InputError, match=r"no column 'wrod'.*mean 'word'"):
        built(tmp_path, f'{head}{SHOW}text = "{{wrod}}"', rows)


def test_a_list_of_one_column_keeps_a_word_that_is_its_header(tmp_path):
    rows = [{"word": word} for word in ("cat", "word", "dog")]
    trials = built(tmp_path, f'{HEAD}{SHOW}text = "{{word}}"', rows).trials
    assert [trial.stimulus for trial in trials] == ["cat", "word", "dog"]


def test_a_factor_has_one_spelling(tmp_path):
    settings = f'{HEAD}{SHOW}text = "{{kind}}"\n[analysis]\nfactors = ["kind"]'
    with pytest.raises(InputError, match="Spell them alike"):
        built(tmp_path, settings, [{"kind": "old"}, {"kind": "Old"}])


def test_the_build_says_how_long_a_prime_will_really_last(tmp_path):
    settings = f'{HEAD}{SHOW}text = "x"\nfrom_ms = "-{{soa}}"\nto_ms = 0'
    study = written_study(tmp_path, settings, [{"soa": soa} for soa in (40, 50, 33, 240)])
    study = edited(study, rig={"screen": {"refresh_hz": 60}})
    assert build_stimuli(study).tasks[0].notes[-1].endswith("at 60 Hz 40 ms lasts 33.3.")


def test_the_command_counts_empty_cells(tmp_path, capsys):
    written_study(tmp_path, rows=changed(0, distractor=None, SOA=None))
    main(["stimuli", "build", str(tmp_path)])
    assert "Where distractor is empty (1 of 8 rows), it gives no text" in capsys.readouterr().out


def test_any_change_shows_the_build_as_stale(tmp_path):
    task = built(tmp_path)
    edits = {
        "study.toml": lambda raw: raw.replace(b"= 8", b"= 7"),
        "rig.toml": lambda raw: raw + b"distance_mm = 600",
        **dict.fromkeys(("naming.xlsx", "tree.png"), lambda raw: raw + b" "),
        f"stimuli/{next(iter(task.files))}": lambda raw: raw[:-1],
    }
    for name, edit in edits.items():
        before = (tmp_path / name).read_bytes()
        (tmp_path / name).write_bytes(edit(before))
        with pytest.raises(InputError, match=r"out of date.*stimuli build"):
            open_built(Study.open(tmp_path), "naming")
        (tmp_path / name).write_bytes(before)
    (tmp_path / "tree.png").unlink()
    assert open_built(Study.open(tmp_path), "naming") == task


def test_the_digest_follows_what_people_see_and_old_files_go(tmp_path):
    first = built(tmp_path)
    assert built(tmp_path, rows=changed(0, name="boat|yacht", note="new")).digest == first.digest
    assert built(tmp_path, rows=changed(0, SOA=0)).digest != first.digest
    assert built(tmp_path, PICTURE_WORD + "[stimuli]\nbackground_grey = 200").digest != first.digest
    larger = built(tmp_path, PICTURE_WORD.replace("= 8", "= 9"))
    assert larger.digest != first.digest
    assert len(list((tmp_path / "stimuli" / "built").glob("*.png"))) == len(larger.files) == 6


def test_the_visual_world_template_is_balanced(tmp_path):
    rows = [
        t.variables for t in open_built(init_study(tmp_path, "visual-world"), "visual-world").trials
    ]
    roles = ("target", "competitor", "distractor", "other")
    for relation in ("cohort", "unrelated"):
        displays = [row for row in rows if row["relation"] == relation]
        for role in roles:
            assert len({row[role] for row in displays}) == len(displays) == 16
            assert set(Counter(row[f"{role}_at"] for row in displays).values()) == {4}
        for row in displays:
            assert len({row[f"{role}_at"] for role in roles}) == 4
            assert len({row[role][0] for role in roles}) == 4 - (relation == "cohort")


def test_a_template_overwrites_no_file(tmp_path):
    (tmp_path / "practice.csv").write_text("mine")
    with pytest.raises(InputError, match=r"already has practice\.csv"):
        write_template(tmp_path, "stroop")
