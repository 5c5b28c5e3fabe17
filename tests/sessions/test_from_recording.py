"""Made-up recordings, with a step every 100 ms, read into the one shape."""

import numpy as np
import pytest
import soundfile
from PIL import Image

from eyespy.common.errors import InputError
from eyespy.sessions.gaze_rows import cut_gaze
from eyespy.sessions.reasons import Reason
from eyespy.sessions.variables import result_names
from eyespy.study.settings.analysis import Analysis
from tests.recordings import made
from tests.sessions.adopted import adopt


@pytest.fixture
def source(tmp_path):
    (folder := tmp_path / "source").mkdir()
    return folder


@pytest.fixture
def read(source, tmp_path):
    def session(trials, settings=""):
        steps = [f"TRIALID {n}; {trial}; TRIAL_RESULT 0" for n, trial in enumerate(trials)]
        (source / "a.asc").write_text(made.scripted(";".join(steps)))
        return adopt(tmp_path / "study", source / "a.asc", settings)

    return session


def picture(path, size=(1024, 768)):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", size).save(path)


def wav(path, length_ms):
    soundfile.write(path, np.zeros(8 * length_ms), 8000)


def cells(table, names):
    """Paths are cut to their last part, and what is missing is a dash."""
    rows = table[names.split()].astype(object).where(table.notna(), "-").to_numpy().tolist()
    return [[c.rpartition("/")[2] if isinstance(c, str) else c for c in row] for row in rows]


def noted(session, words):
    return any(words in note for note in session.notes)


TIMES = "onset_tracker_ms baseline_ms end_ms"


def test_the_onset_is_the_first_screen_or_else_the_start_of_recording(read):
    session = read(
        [
            "[; !V CLEAR 0 0 0; 16 !V IMGLOAD FILL a.png; ]",
            "[; !V CLEAR 0 0 0; !V VFRAME 1; ]",
            "[; -8 !V DRAW_LIST gone.vcl; wait; ]",
            "!V IMGLOAD FILL a.png; [; wait; ]",
        ]
    )

    assert cells(session.trials, TIMES) == [
        [384, 184, 216],
        [800, 0, 400],
        [1508, 108, 292],
        [2100, 0, 300],
    ]
    assert session.notes[-3:-1] == (
        "Not found, 1 draw list: gone.vcl. A draw list names a trial's pictures; --images can "
        "stand in for it.",
        "Not found, 1 picture: a.png.",
    )
    assert session.geometry.px_per_deg == 40


def test_named_messages_bound_the_time_of_interest(read):
    trials = ["[; OFF; 5 ON; ON; OFF; OFF; ]", "[; ONLY; ]", "[; ON 2; ]"]

    session = read(trials, 'onset = "ON"\nend = "OFF"')

    assert cells(session.trials, f"trial {TIMES}") == [[1, 395, 195, 205], [3, 1700, 100, 200]]
    assert session.dropped_trials == {Reason.NO_ONSET_MESSAGE: 1}
    assert noted(session, "'ON': trial 2") and noted(session, "their end: trial 3")
    assert set(session.events["trial"]) == set(session.variables["trial"]) == {1, 3}


def test_a_trial_with_no_end_stops_with_its_recording(source, tmp_path):
    script = "[; start_trial 1; ]; rest; [; start_trial 2; wait; ]; bye"
    (source / "a.asc").write_text(made.scripted(script))

    session = adopt(tmp_path / "study", source / "a.asc")

    assert cells(session.trials, TIMES) == [[200, 0, 100], [600, 0, 200]]


def test_gaze_is_lost_only_while_it_is_recorded_and_the_recorded_eye_is_used(source, tmp_path):
    text = "".join(
        f"MSG {ms} TRIALID {eye}\n"
        + made.block(ms, ms + 100, [f"{ms + 2 * n}\t5.0\t5.0\t9.0\t..." for n in range(50)], eye)
        + f"MSG {ms + 900} TRIAL_RESULT 0\n"
        for ms, eye in ((1000, "LEFT"), (2000, "RIGHT"))
    )
    (source / "a.asc").write_text(text)
    session = adopt(tmp_path / "study", source / "a.asc")

    gaze = cut_gaze(session, session.recordings[0], Analysis())["gaze_trials"]

    assert cells(gaze, "eye gaze_loss") == [["left", 0], ["right", 0]]


def test_tries_that_are_no_trials_are_counted(read):
    session = read(["[; ]; TRIALID 0; [; ]", "wait", "wait"])

    assert session.dropped_trials == {Reason.STARTED_ANEW: 1, Reason.NEVER_RECORDED: 2}


@pytest.mark.parametrize(
    ("trial", "settings", "fault"),
    [
        ("wait", "", "no trial in it was recorded"),
        ("[; var item a; ]", 'stimulus = "itme"', "Did you mean 'item'"),
        ("[; SHOWN; ]", 'onset = "SHOWM"', "Did you mean 'SHOWN'"),
        ("[; ]", 'images = "gone"', "no such folder"),
    ],
)
def test_a_choice_that_does_not_fit_is_named(read, trial, settings, fault):
    with pytest.raises(InputError, match=fault):
        read([trial], settings)


def test_screens_last_until_they_are_hidden(read, source):
    picture(source / "cross.png", (10, 10))
    for name in "ab":
        picture(source / f"pics/{name}.png", (40, 20))
    (source / "1.vcl").write_text("0 CLEAR 9 9 9\n-50 IMGLOAD CENTER pics/a.png 100 200\n")
    cross = "[; !V IMGLOAD TOP_LEFT cross.png 5 6"

    session = read(
        [
            f"{cross}; !V DRAW_LIST 1.vcl; !V IMGLOAD FILL gone.png; ]",
            f"{cross}; !V CLEAR 0 0 0; 110 !V IMGLOAD FILL pics\\b.png; ]",
        ]
    )

    assert cells(session.screens, "start_ms end_ms image colour left_px top_px width_px") == [
        [0, 100, "cross.png", "-", 5, 6, 10],
        [100, 200, "-", "#090909", 0, 0, 1024],
        [150, 200, "a.png", "-", 80, 190, 40],
        [0, 90, "cross.png", "-", 5, 6, 10],
        [90, 400, "b.png", "-", 0, 0, 1024],
    ]
    assert session.trials["stimulus"].tolist() == ["pics/a.png", "pics/b.png"]
    assert cells(session.trials, "image") == [["a.png"], ["b.png"]]


def test_a_rest_screen_between_trials_is_nobodys_stimulus(source, tmp_path):
    trial = "!V IMGLOAD FILL rest{0}.png; TRIALID {0}; [; !V IMGLOAD FILL a.png; ]; TRIAL_RESULT"
    (source / "a.asc").write_text(made.scripted(";".join(map(trial.format, (1, 2)))))

    assert set(adopt(tmp_path / "study", source / "a.asc").trials["stimulus"]) == {"a.png"}


def test_a_picture_announced_after_the_recording_is_its_backdrop(read, source):
    picture(source / "a.png")

    session = read(["[; ]; !V IMGLOAD FILL a.png"])

    assert cells(session.screens, "start_ms end_ms image") == [[0, 300, "a.png"]]


def test_damaged_files_are_named_and_the_rest_goes_on(read, source):
    for name in ("a.png", "a.wav", "a.ias"):
        (source / name).write_text("damaged")
    commands = "IMGLOAD FILL a.png", "ARECSTART 0 a.wav", "IAREA FILE a.ias", "IAREA ELLIPSE 1"

    session = read(["[;" + "".join(f"!V {command};" for command in commands) + "]"])

    assert len(session.trials) == 1
    assert session.screens.empty and session.audio.empty and session.prompts.empty
    assert all(noted(session, name) for name in ("a.png: ", "a.wav: ", "a.ias: ", "ELLIPSE 1"))


def test_areas_count_from_the_onset(read, source):
    (source / "a.ias").write_text("-100 -250 RECTANGLE 2 1 2 3 4 dog\n")

    session = read(["[; 10 !V IAREA FILE a.ias; !V IAREA FREEHAND 1 0,5 9,1 4,8.5; ]"])

    assert cells(session.areas, " ".join(session.areas.columns[1:])) == [
        [1, "1", "-", "polygon", 0, 1, 9, 8.5, "0,5 9,1 4,8.5", "-", "-"],
        [2, "dog", "dog", "rectangle", 1, 2, 3, 4, "-", 190, 340],
    ]


@pytest.mark.parametrize("chosen", ['stimulus = "Item"', ""])
def test_given_pictures_and_areas_follow_the_stimulus(read, tmp_path, chosen):
    picture(tmp_path / "study/pics/Cat.png", (2048, 768))
    picture(tmp_path / "study/pics/dog.jpg", (24, 68))
    rows = ["stimulus,text,left,top,right,bottom", "cat,the,5,0,9,9", ",menu,0,0,1,1"]
    rows += ["dog.jpg,woof,0,0,9,9", "cat,the,0,0,5,9"]
    (tmp_path / "study/areas.csv").write_text("\n".join(rows))

    session = read(
        ["[; ]; var item cat.bmp", "[; ]; var item dog"],
        f'images = "pics"\nareas = "areas.csv"\n{chosen}',
    )

    assert cells(session.screens, "image left_px top_px width_px height_px") == [
        ["Cat.png", 0, 192, 1024, 384],
        ["dog.jpg", 500, 350, 24, 68],
    ]
    assert cells(session.areas, "trial area_id text left_px") == [
        [1, 1, "the", 5],
        [1, 2, "menu", 0],
        [1, 3, "the", 0],
        [2, 1, "menu", 0],
        [2, 2, "woof", 0],
    ]
    assert noted(session, "centred")


def test_a_given_picture_keeps_the_place_that_a_message_gives(read, tmp_path):
    picture(tmp_path / "study/pics/a.png", (40, 20))

    session = read(
        ["[; !V IMGLOAD TOP_LEFT C:\\x\\a.png 7 8; ]; var item a", "[; ]; var item b"],
        'images = "pics"\nstimulus = "item"',
    )

    assert cells(session.screens, "image left_px top_px") == [["a.png", 7, 8]]
    assert noted(session, "No picture is named after the stimulus b.")


def test_audio_starts_at_its_message_less_the_offset(read, source):
    wav(source / "my 1.wav", 250)
    wav(source / "3.wav", 1000)
    wav(source / "5.wav", 1000)

    session = read(
        [
            "[; 52 !V ARECSTART 0 my 1.wav; !V ARECSTOP 1999 my 1.wav; ]; var name sofa",
            "[; !V ARECSTART 0 gone.wav; ]",
            "[; !V ARECSTART 80 3.wav; !V ARECSTOP 7999 3.wav; ]; var name .",
            "[; !V ARECSTART 0 gone too.wav; ]",
            "[; !V ARECSTART 0 5.wav; !V ARECSTOP 999 5.wav; ]",
        ],
        'expect = "name"',
    )

    assert cells(session.audio, "trial file start_ms end_ms") == [
        [1, "my 1.wav", 48, 298],
        [3, "3.wav", 90, 1090],
    ]
    assert cells(session.prompts, "trial opens_ms closes_ms expect every_word") == [
        [1, 0, 500, "sofa", False],
        [3, 0, 500, "-", False],
    ]
    assert session.trials["label"][0] == "sofa"
    assert noted(session, "2 audio files: gone.wav, gone too.wav")
    assert noted(session, "5.wav is left out") and not noted(session, "my 1.wav")


@pytest.mark.parametrize(
    ("message", "more", "settings"),
    [
        ("MIC {}.wav", "wait", ""),
        ("MIC", "var clip {}.wav", ""),
        ("MIC", "!V ARECSTART 0 {}.wav", ""),
        ("MIC", "wait", 'audio_file = "{trial}.wav"'),
    ],
)
def test_a_named_message_starts_the_audio(read, source, message, more, settings):
    for number in (1, 2):
        wav(source / f"{number}.wav", 100)
    sound = "var sound beep.wav; !V APLAYSTART 0 1 library/beep.wav"
    trials = [f"[; 7 {message}; {more}; {sound}; ]".format(n) for n in (1, 2)]

    session = read(trials, f'audio_start = "MIC"\n{settings}')

    assert cells(session.audio, "file start_ms") == [["1.wav", 93], ["2.wav", 93]]


def test_an_overwritten_take_is_not_heard(read, source):
    wav(source / "a.wav", 100)

    session = read(["[; !V ARECSTART 0 a.wav; ]"] * 2)

    assert session.audio["trial"].tolist() == [2]
    assert noted(session, "more than once")


def test_one_long_take_serves_the_trials_that_it_covers(read, source):
    wav(source / "a.wav", 800)
    wav(source / "b.wav", 10)

    session = read(["!V ARECSTART 0 a.wav; [; !V ARECSTART 0 b.wav; ]", "[; ]", "[; ]"])

    assert cells(session.audio, "trial file start_ms") == [[1, "a.wav", -100], [2, "a.wav", -600]]
    assert noted(session, "covers more of the trial: b.wav")


def test_windows_become_prompts(read, source):
    wav(source / "a.wav", 100)
    listen = "[[task.adopted.listen]]\nwindow_ms = "
    settings = f'{listen}[0, 150]\nexpect = "{{a}}|x"\n{listen}[200, 300]\nevery_word = true'

    session = read(["[; !V ARECSTART 0 a.wav; ]; var a 7"], settings)

    assert cells(session.prompts, "prompt opens_ms closes_ms expect every_word") == [
        [1, 0, 150, "7|x", False],
        [2, 200, 300, "-", True],
    ]


def test_events_are_screens_sounds_buttons_and_the_experimenters_messages(read):
    session = read(
        [
            "RECCFG CR 500 2 1 L; [; !V IMGLOAD FILL a.png; -50 !V APLAYSTART 0 1 lib/beep.wav;"
            "BUTTON 5 1; BUTTON 5 0; 3 phase cue; !V CLEAR 0 0 0; ]; var a 1; !V TRIAL END"
        ]
    )

    assert cells(session.events, "time_ms kind name") == [
        [0, "screen", "a.png"],
        [150, "sound", "beep.wav"],
        [200, "button", "5"],
        [397, "message", "phase cue"],
        [500, "screen", "blank"],
    ]


def test_variables_fill_our_columns_or_step_aside(read):
    session = read(["[; ]; var Condition 02; var block Practice; var label a; var eye b", "[; ]"])

    assert cells(session.trials, "condition block label") == [
        ["02", "practice", "a"],
        ["-", "test", "-"],
    ]
    assert list(session.variables) == ["trial", "var_eye"]


def test_a_clash_is_judged_without_case_or_punctuation():
    clashing = ["Session", "Response.MS", "answer_3", "onset_12_ms", "Block"]

    names = result_names([*clashing, "block", "word"])

    assert names == {name: f"var_{name}" for name in clashing} | {"block": "block", "word": "word"}


@pytest.mark.parametrize(("width_px", "used"), [(1024, True), (1920, False)])
def test_a_rig_of_the_recordings_size_gives_the_geometry(read, tmp_path, width_px, used):
    (tmp_path / "study").mkdir()
    rig = f"[screen]\nwidth_px = {width_px}\nwidth_mm = {width_px * 304.8 / 768}\n"
    (tmp_path / "study/rig.toml").write_text(rig)

    assert (read(["[; ]"]).geometry.screen is not None) == used


@pytest.mark.parametrize(
    ("trials", "settings", "stimuli"),
    [
        (["+ a", "+ b", "+ a slow", "+ b"], "", "a b a b"),
        (["+ a ok", "+ b ok", "+ a no", "+ b ok"], "", "a b a b"),
        (["+ a", "+", "+ b", "+"], "", "a + b +"),
        (["up a", "up b", "down c", "down d"], "", "a b c d"),
        (["a KEY x", "a KEY y", "b KEY z"], 'end = "KEY"', "a a b"),
    ],
)
def test_no_cross_cue_or_feedback_passes_for_the_stimulus(read, trials, settings, stimuli):
    steps = [[s if s == "KEY" else f"!V IMGLOAD FILL {s}" for s in t.split()] for t in trials]
    session = read([f"[; {'; '.join(each)}; ]" for each in steps], settings)

    assert session.trials["stimulus"].tolist() == stimuli.split()


def test_a_variable_called_practice_marks_the_practice_trials(read):
    session = read([f"[; var Practice {value}; ]" for value in ("yes", "no", "True", "0", "")])

    assert session.trials["block"].tolist() == ["practice", "test", "practice", "test", "test"]


def test_an_amount_of_practice_marks_none(read):
    session = read([f"[; var practice {amount}; ]" for amount in (0, 1, 2)])

    assert session.trials["block"].tolist() == ["test"] * 3
