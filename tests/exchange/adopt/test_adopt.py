import gzip
import json
import shutil
import tomllib

import pandas as pd
import pytest

import eyespy
from eyespy.cli.app import main
from eyespy.common.errors import InputError
from eyespy.recordings.asc import writer as asc_writer
from eyespy.sessions.readers import read_session
from eyespy.study.adoption import Adoption
from eyespy.study.folder import Study
from tests.exchange.adopt import labs
from tests.exchange.adopt.labs import builder_project, builder_session, contents, put, recording
from tests.exchange.test_bids import require_valid


@pytest.fixture
def source(tmp_path):
    return builder_project(tmp_path / "old lab")


@pytest.fixture
def study(tmp_path):
    return tmp_path / "étude"


def shape(study, participant, session="1"):
    opened = Study.open(study)
    return read_session(opened, opened.session_folder(participant, "adopted", session))


def keys(study):
    return [
        path.relative_to(study / "data").as_posix() for path in Study.open(study).adopted_folders()
    ]


def test_a_builder_project_needs_no_options_and_is_left_untouched(source, study):
    before = contents(source)
    adopted = eyespy.adopt(source, study)
    assert contents(source) == before
    counts = adopted.sessions[["trials", "with_picture", "with_areas", "with_audio"]]
    assert counts.to_numpy().tolist() == [[2, 2, 2, 2]] * 2
    assert '"DISPLAY_ITEM"' in str(adopted)
    assert not any(b"old lab" in content for content in contents(study).values())
    assert len(list(study.rglob("*.png"))) == 2
    shutil.rmtree(source)
    for seed, name in enumerate(("s1", "s2"), 1):
        session = shape(study, name)
        assert session.areas["left_px"].tolist() == [seed, seed]
        own = before[source / f"results/{name}/recorded_audio/trial2.wav"]
        assert (study / session.audio["file"][1]).read_bytes() == own


def test_study_toml_holds_the_choices_and_nothing_of_the_digit_study(source, study):
    eyespy.adopt(source, study, stimulus="item", onset="CUE", expect="item", language="de")
    text = (study / "study.toml").read_text("utf-8")
    assert tomllib.loads(text) == {
        "format_version": 1,
        "title": "étude",
        "tasks": ["adopted"],
        "adopt": {"stimulus": "item", "onset": "CUE", "expect": "item", "read_aloud": False},
        "answers": {"language": "de"},
    }
    assert not (study / "rig.toml").exists()
    assert shape(study, "s1").trials["onset_tracker_ms"].tolist() == [110_300, 120_300]


def test_a_second_run_adds_what_is_new_by_the_same_choices(source, study):
    late = source / "results/s1/recorded_audio/trial2.wav"
    content = late.read_bytes()
    late.unlink()
    assert "trial2.wav" in str(eyespy.adopt(source, study, stimulus="item", participant=r"s(\d)"))
    assert shape(study, "1").audio["trial"].tolist() == [1]
    with (study / "study.toml").open("a") as file:
        file.write("# mine\n[exclude]\nstimuli = ['thing1']\n")
    text = (study / "study.toml").read_bytes()
    put(late, content)
    builder_session(source, "s3", 3)
    again = eyespy.adopt(source, study)
    assert again.sessions[["participant", "new"]].to_numpy().tolist() == [["1", False], ["3", True]]
    assert shape(study, "1").audio["trial"].tolist() == [1, 2]
    assert shape(study, "3").trials["stimulus"].tolist() == ["thing1", "thing2"]
    assert (study / "study.toml").read_bytes() == text
    before = contents(study)
    assert eyespy.adopt(source, study).n_unchanged == 3
    assert contents(study) == before
    eyespy.adopt(source, study, read_aloud=True)
    assert "# mine" in (study / "study.toml").read_text("utf-8")
    assert Study.open(study).settings.adopt.read_aloud


def test_an_edf_its_asc_and_renamed_copies_are_one_recording(source, study):
    asc = builder_session(source, "s1", 1, asc_writer)
    put(source / "backup/a.asc.gz", gzip.compress(asc.read_bytes()))
    shutil.copy(source / "results/s1/s1.edf", source / "s1 - Copy.EDF")
    put(source / "results/s2/s2.asc", recording(2, writer=asc_writer)[:3000])
    adopted = eyespy.adopt(source, study)
    assert (keys(study), adopted.failed) == (["s1/adopted", "s2/adopted"], {})
    assert sorted(path.name for path in study.rglob("s?.*")) == ["s1.edf", "s2.edf"]


def test_two_recordings_of_one_name_wait_for_a_pattern(tmp_path, study):
    source = tmp_path / "source"
    for seed, name in enumerate(("P1/day01/gaze", "P1/day02/gaze", "P2/day01/other")):
        put(source / f"{name}.edf", recording(seed, lambda _, n=seed: [(n, "GO")]))
    adopted = eyespy.adopt(source, study)
    assert keys(study) == ["other/adopted"]
    assert len(adopted.failed) == 2
    assert all("--participant" in why for why in adopted.failed.values())
    adopted = eyespy.adopt(source, study, participant=r"(?P<participant>P\d)/day(?P<session>\d+)")
    assert keys(study) == ["P1/adopted", "P1/adopted.2", "other/adopted"]
    assert "stays so" in str(adopted)


def test_a_later_recording_never_replaces_one_of_its_name(source, study, tmp_path):
    eyespy.adopt(source, study)
    before = contents(study)
    put(tmp_path / "more/S1.edf", recording(9))
    with pytest.raises(InputError, match="never overwritten"):
        eyespy.adopt(tmp_path / "more", study)
    assert contents(study) == before


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"stimulus": "itme"}, "Did you mean 'item'"),
        ({"onset": "DISPLAY_ITME"}, "Did you mean 'DISPLAY_ITEM'"),
        ({"participant": "("}, "not a regular expression"),
        ({"participant": "nobody"}, "finds no participant"),
        ({"expect": "item", "read_aloud": True}, "exclude each other"),
        ({"images": "nowhere"}, "--images"),
        ({"language": "German"}, "the code of a language"),
    ],
)
def test_a_wrong_option_changes_nothing(source, study, options, said):
    with pytest.raises(InputError, match=said):
        eyespy.adopt(source, study, **options)
    assert not study.exists()
    eyespy.adopt(source, study)
    before = contents(study)
    with pytest.raises(InputError, match=said):
        eyespy.adopt(source, study, **options)
    assert contents(study) == before


def test_the_study_may_not_lie_in_the_source(source):
    with pytest.raises(InputError, match="inside"):
        eyespy.adopt(source, source / "study")
    assert not (source / "study").exists()


def test_an_unreadable_file_is_named_and_the_rest_goes_on(source, study, capsys):
    put(source / "eeg.edf", b"0       " + b" " * 300)
    put(source / "results/s1/._s1.edf", b"a resource fork")
    with pytest.raises(SystemExit, match=r"eeg\.edf.*European") as stopped:
        main(["adopt", str(source), str(study)])
    assert "._s1" not in str(stopped.value)
    assert "Adopted 2 new recordings" in capsys.readouterr().out


def test_a_screen_can_be_given_for_a_file_without_one(tmp_path, study):
    file = put(tmp_path / "source/p.edf", recording(1, screen=False))
    with pytest.raises(InputError, match="--screen"):
        eyespy.adopt(file.parent, study)
    main(["adopt", str(file), str(study), "--screen", "800x600"])
    assert shape(study, "p").geometry.screen_px == (800, 600)
    main(["import", str(file), "--out", str(tmp_path / "tables"), "--screen", "800x600"])
    assert set(pd.read_csv(tmp_path / "tables/fixations.csv")["screen_height_px"]) == {600}


def test_a_script_with_its_own_audio_message_pictures_and_areas(tmp_path, study):
    source = tmp_path / "source"
    for seed, name in enumerate(("anna", "ben")):
        put(source / f"data/{name}.edf", recording(seed, lambda _: [(40, "15 MIC_ON")]))
        for trial in (1, 2):
            labs.wav(source / f"data/{name}_mic_recorded/thing{trial}.wav", 10 * seed + trial)
            labs.picture(source / f"screens/thing{trial}.png", 100)
    table = put(tmp_path / "words.csv", "area,text,left,top,right,bottom\nw,cat,0,0,512,768\n")
    assert "--stimulus item --images" in str(eyespy.adopt(source, study))
    eyespy.adopt(
        source,
        study,
        stimulus="item",
        images="screens",
        areas=table,
        audio_start="MIC_ON",
        audio_file="{item}.wav",
    )
    own = (source / "data/ben_mic_recorded/thing1.wav").read_bytes()
    shutil.rmtree(source)
    table.unlink()
    session = shape(study, "ben")
    assert session.audio["start_ms"].tolist() == [25, 25]
    assert (study / session.audio["file"][0]).read_bytes() == own
    assert session.areas["text"].tolist() == ["cat", "cat"]
    assert session.trials["image"].tolist() == [f"stimuli/images/thing{n}.png" for n in (1, 2)]


def test_pictures_of_one_name_and_other_content_are_both_kept(tmp_path, study):
    source = tmp_path / "source"
    folders = {1: "faint", 2: "clear"}
    put(source / "p.edf", recording(1, lambda n: [(5, f"!V IMGLOAD FILL {folders[n]}/7.png")]))
    for number, folder in folders.items():
        labs.picture(source / folder / "7.png", 100 * number)
    eyespy.adopt(source, study)
    copies = [(study / image).read_bytes() for image in shape(study, "p").trials["image"]]
    assert copies == [(source / folder / "7.png").read_bytes() for folder in folders.values()]


def test_a_copy_that_is_cut_short_leaves_no_session(source, study, monkeypatch):
    eyespy.adopt(source, study, participant="s1")
    before = contents(study)

    def full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Adoption, "write", full)
        with pytest.raises(OSError, match="No space"):
            eyespy.adopt(source / "results/s2/s2.edf", study, participant="s2")
    assert not (study / "data/s2").exists()
    assert contents(study) == before


def test_a_withdrawn_recording_never_comes_back(source, study, tmp_path):
    eyespy.adopt(source, study)
    said = str(eyespy.withdraw_participant(study, "s1", ask=lambda _: True))
    assert "originals remain" in said
    assert not any("s1" in str(path.relative_to(study)) for path in study.rglob("*"))
    asc = builder_session(tmp_path / "converted", "s1", 1, asc_writer)
    shutil.move(asc, source / "renamed.asc")
    assert eyespy.adopt(source, study).n_withdrawn == 1
    (source / "results/s1/s1.edf").unlink()
    assert eyespy.adopt(source, study).n_withdrawn == 1
    assert keys(study) == ["s2/adopted"]


def test_status_rate_heatmap_and_bids_know_a_second_session(tmp_path, study, capsys):
    source = builder_project(tmp_path / "source", ("a_1", "a_2", "b_1"))
    eyespy.adopt(source, study, participant=r"(?P<participant>[ab])_(?P<session>\d)")
    main(["rate", str(study), "adopted", *("--participant", "b", "--rating", "poor")])
    main(
        ["rate", str(study), "adopted", *("--participant", "a", "--rating", "good"), "--session=2"]
    )
    with pytest.raises(InputError, match="--session"):
        eyespy.rate_session(study, "adopted", "b", "good", session=2)
    status = eyespy.study_status(study).sessions
    assert status[["participant", "session", "trials", "rating"]].to_numpy().tolist() == [
        ["a", "1", 2, "unrated"],
        ["a", "2", 2, "good"],
        ["b", "1", 2, "poor"],
    ]
    main(["status", str(study)])
    assert "2024-05-06 07:08" in capsys.readouterr().out

    maps = eyespy.heatmaps(study, tmp_path / "maps", by="relation").table
    assert maps[["relation", "n_fixations"]].to_numpy().tolist() == [["A", 4], ["B", 4]]

    out = eyespy.export(study, tmp_path / "bids", "bids")
    stem = out / "sub-a/ses-2/beh/sub-a_ses-2_task-adopted_run-1_events"
    events = pd.read_csv(f"{stem}.tsv", sep="\t")
    assert events["onset"].tolist() == [0.1, 10.1]
    assert events["relation"].tolist() == ["A", "B"]
    shown = json.loads(stem.with_suffix(".json").read_bytes())["StimulusPresentation"]
    assert (shown["ScreenResolution"], shown["ScreenSize"]) == ([1024, 768], "n/a")
    assert "b adopted: rated poor" in (out / "README").read_text("utf-8")
    assert not list(out.rglob("*.wav"))
    require_valid(out)
    lengths = "width_mm = 400\nheight_mm = 300\ndistance_mm = 650\n"
    put(study / "rig.toml", f"[screen]\nwidth_px = 1024\nheight_px = 768\n{lengths}")
    out = eyespy.export(study, tmp_path / "measured", "bids")
    sidecars = {path.name[-11:]: json.loads(path.read_bytes()) for path in out.rglob("*.json")}
    assert sidecars["physio.json"]["SampleCoordinateSystem"] == "gaze-on-screen"
    assert sidecars["physio.json"]["ManufacturersModelName"] == "EyeLink 1000 Plus"


def test_part_of_a_project_is_told_to_name_the_whole(source, study):
    assert "whole folder" in str(eyespy.adopt(source / "results", study))
    assert eyespy.adopt(source, study).sessions["with_picture"].tolist() == [2, 2]


def test_digits_as_right_answers_bring_their_words_and_other_answers_do_not(tmp_path):
    def messages(trial):
        return [(5, f"!V ARECSTART 0 {trial}.wav"), (9, f"!V TRIAL_VAR digit {trial}")]

    put(tmp_path / "source/p.edf", recording(1, messages))
    for trial in (1, 2):
        labs.wav(tmp_path / f"source/{trial}.wav", trial)
    for variable, n_words in (("digit", 10), ("item", 0)):
        eyespy.adopt(tmp_path / "source", tmp_path / variable, expect=variable, language="en")
        assert len(Study.open(tmp_path / variable).settings.answers.words) == n_words


def test_classify_takes_a_trial_variable(tmp_path, study):
    for seed in range(4):
        put(tmp_path / f"source/p{seed}.edf", recording(seed))
    eyespy.adopt(tmp_path / "source", study, stimulus="item")
    main(["classify", str(study), "--label", "relation", "--out", str(tmp_path / "out")])
    predictions = pd.read_csv(tmp_path / "out/predictions.csv")
    assert predictions["truth"].tolist() == ["A", "B"] * 4


def test_wavs_that_only_a_variable_names_bring_the_option_that_times_them(tmp_path, study):
    def messages(trial):
        return [(10, "mic on"), (900, f"!V TRIAL_VAR mic.clip take{trial}.wav")]

    put(tmp_path / "lab/p1.edf", recording(1, messages))
    for trial in (1, 2):
        labs.wav(tmp_path / f"lab/take{trial}.wav", trial)

    assert "--audio-start" in str(eyespy.adopt(tmp_path / "lab", study))
    again = eyespy.adopt(tmp_path / "lab", study, audio_start="mic on")
    assert "--audio-start" not in str(again)
    assert again.sessions["with_audio"].tolist() == [2]


def test_a_blank_screen_brings_the_end_and_pictures_stand_in_for_draw_lists(tmp_path, study):
    messages = [(10, "!V DRAW_LIST gone.vcl"), (600, "BLANK_SCREEN")]
    put(tmp_path / "lab/p1.edf", recording(1, lambda _: messages))
    for trial in (1, 2):
        labs.picture(tmp_path / f"lab/screens/thing{trial}.png", 100)

    first = str(eyespy.adopt(tmp_path / "lab", study))
    options = {"stimulus": "item", "images": "screens", "end": "BLANK_SCREEN"}
    again = str(eyespy.adopt(tmp_path / "lab", study, **options))

    # The last sample is at 999 ms, and the trial's result comes 9 ms after it.
    assert 'about 408 ms after the message "BLANK_SCREEN"' in first and "gone.vcl" in first
    assert "--end" not in again and "gone.vcl" not in again and "Read 1 of those again" in again


def test_a_missing_area_file_is_not_taken_from_the_same_persons_other_day(tmp_path, study):
    source = builder_project(tmp_path / "lab", ["p1_1", "p1_2"])
    (source / "runtime/dataviewer").rename(source / "areas")
    (source / "areas/p1_2/aoi/IA_1.ias").unlink()
    eyespy.adopt(source, study, participant=r"(?P<participant>p\d)_(?P<session>\d)")

    areas = [shape(study, "p1", day).areas[["trial", "left_px"]] for day in "12"]
    assert [each.to_numpy().tolist() for each in areas] == [[[1, 1], [2, 1]], [[2, 2]]]


def test_no_wav_is_taken_from_a_day_whose_recording_is_gone(tmp_path, study):
    source = builder_project(tmp_path / "lab", ["p1_1", "p1_2"])
    (source / "results").rename(source / "sessions")
    for name in ("p1_1/p1_1.edf", "p1_2/recorded_audio/trial1.wav"):
        (source / "sessions" / name).unlink()
    eyespy.adopt(source, study, participant=r"(?P<participant>p\d)_(?P<session>\d)")

    assert shape(study, "p1", "2").audio["trial"].tolist() == [2]


def test_an_area_of_a_table_holds_only_in_its_trial(tmp_path, study):
    put(tmp_path / "source/p1.edf", recording(1))
    (table := tmp_path / "areas.csv").write_text(
        "area,trial,left,top,right,bottom\nfirst,1,0,0,9,9\nsecond,2,0,0,9,9\nboth,,0,0,5,5\n"
    )
    eyespy.adopt(tmp_path / "source", study, areas=table)
    found = shape(study, "p1").areas[["trial", "area"]].to_numpy().tolist()
    assert found == [[1, "first"], [1, "both"], [2, "second"], [2, "both"]]
