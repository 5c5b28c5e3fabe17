import re
import signal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from eyespy.common.errors import DeviceError, InputError
from eyespy.devices.eyelink.backdrop import backdrop_arguments
from eyespy.devices.eyelink.commands import session_commands
from eyespy.devices.eyelink.driver import EyeLinkTracker
from eyespy.devices.eyelink.names import edf_name, message_text, quoted
from eyespy.devices.eyelink.results import drift_error_deg, validation_error_deg
from eyespy.devices.interfaces import Bitmap, QuitRequested, Target, Text
from eyespy.devices.tracker import TrialAborted
from eyespy.recordings.read import read_recording
from eyespy.simulation.host.pylink import Connection
from eyespy.study.settings.base import read_settings
from eyespy.study.settings.rig import Rig, Screen
from tests.devices.bench import NAME, Bench

PROFILES = sorted((Path(__file__).parents[2] / "hardware").glob("*.toml"))


@pytest.fixture(autouse=True)
def close_host_files(monkeypatch):
    """Tests that stop midway leave a simulated Host's file open."""
    made, make = [], Bench.__init__

    def remembered(bench, *arguments, **options):
        make(bench, *arguments, **options)
        made.append(bench)

    monkeypatch.setattr(Bench, "__init__", remembered)
    yield
    for bench in made:
        bench.pylink.host.hang_up()


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def items(bench, kind):
    return [i for _, scene in bench.display.shown for i in scene.items if isinstance(i, kind)]


@pytest.mark.parametrize("profile", PROFILES, ids=lambda path: path.stem)
def test_each_profile_records_and_its_link_file_matches_its_edf(tmp_path, profile):
    tracker = read_settings(profile, Rig).tracker
    assert not tracker.address
    bench = Bench(tmp_path, **tracker.model_dump(exclude={"address"}))
    assert bench.open(calibrate=False).calibrate().error_deg < 1
    assert bench.tracker.drift_correct().error_deg < 2
    for number in (1, 2):
        assert bench.trial(number).gaze_lost_share == 0
    bench.finish()
    edf, link = read_recording(bench.edf), read_recording(bench.link_asc)
    assert not edf.damage and not link.damage
    assert list(edf.blocks.rate_hz) == list(link.blocks.rate_hz) == [tracker.rate_hz] * 2
    assert set(edf.blocks.eyes) == set(link.blocks.eyes) == {tracker.eyes}
    np.testing.assert_allclose(link.samples, edf.samples, atol=0.11, rtol=1e-3)
    columns = ["start_ms", "end_ms", "x_px", "y_px"]
    np.testing.assert_allclose(link.fixations[columns], edf.fixations[columns], atol=0.11, rtol=0)
    assert link.screen_px == edf.screen_px == (1024, 768)


def test_the_four_models_have_profiles():
    assert len({read_settings(path, Rig).tracker.model for path in PROFILES}) == 4


def test_commands_differ_by_model_as_their_hosts_need():
    second = "\n".join(session_commands(Rig(), 2, 5))
    assert "corneal_mode NO\nuse_high_speed = YES" in second
    assert "sample_rate" not in second and "HTARGET" not in second
    assert second.index("screen_pixel_coords = 0 0 1023 767") < second.index("calibration_type")
    assert "screen_phys_coords = -203.2, 152.4, 203.2, -152.4" in second
    rig = Rig(
        tracker={"model": "EyeLink 1000", "eyes": "left", "skip_commands": ["heuristic_filter"]}
    )
    later = "\n".join(session_commands(rig, 4, 2))
    assert later.count("HTARGET") == 2 and "active_eye LEFT\nsample_rate 500" in later
    assert "corneal_mode" not in later and "heuristic_filter" not in later
    assert "HTARGET" not in "".join(session_commands(rig, 3, 2))


def test_a_rate_that_the_model_lacks_is_refused_in_the_rig_file(tmp_path):
    (tmp_path / "rig.toml").write_text("[tracker]\nrate_hz = 1000\n")
    with pytest.raises(InputError, match="reaches 500 Hz"):
        read_settings(tmp_path / "rig.toml", Rig)


@pytest.mark.parametrize(
    ("tracker", "words"),
    [
        ({"address": " "}, "no tracker address"),
        ({"address": "simulated", "model": "EyeLink 1000"}, "Host PC is an EyeLink II"),
    ],
)
def test_no_address_or_another_model_is_refused(bench, tracker, words):
    with pytest.raises(DeviceError, match=words):
        EyeLinkTracker(bench.pylink, Rig(tracker=tracker), bench.clock).connect()


def test_calibration_draws_the_camera_image_and_nine_targets(bench):
    bench.open()
    assert len({target.centre_px for target in items(bench, Target)}) == 9
    assert (items(bench, Bitmap)[0].rgb == 255).all(axis=2).any()
    assert any("C: calibrate" in text.text for text in items(bench, Text))


def test_a_participant_sees_only_the_dot_at_drift_correction(bench):
    tracker = bench.open()
    bench.display.shown.clear()
    assert not tracker.drift_correct().recalibrated
    assert items(bench, object) == [Target((512, 384))]


@pytest.mark.parametrize(
    ("model", "drift_deg", "recalibrated"),
    [("EyeLink II", 3.5, False), ("EyeLink II", 7, True), ("EyeLink 1000", 3.5, True)],
)
def test_drift_past_the_models_limit_brings_a_calibration(tmp_path, model, drift_deg, recalibrated):
    bench = Bench(tmp_path, model=model)
    tracker = bench.open()
    bench.faults.drift_deg = drift_deg
    drift = tracker.drift_correct()
    assert drift.recalibrated == recalibrated
    assert drift.error_deg == pytest.approx(0 if recalibrated else drift_deg, abs=1)


def test_esc_at_the_dot_three_times_opens_set_up_three_times_and_then_runs_the_trial(tmp_path):
    bench = Bench(tmp_path, attended=False)
    tracker = bench.open(calibrate=False)
    script = {"setup": ["c", *"o" * 9], "drift_target": [*["escape"] * 3, "space"]}

    def operate(scene, flip_ms):
        hint = scene.cue.asks == "drift_target" and len(scene.items) > 1
        if script.get(scene.cue.asks) and not hint:
            bench.keys.press(script[scene.cue.asks].pop(0), flip_ms + 400)

    bench.display.watchers.append(operate)
    bench.clock.call_at(bench.clock.now_ms() + 120_000, lambda: bench.keys.press("q"))
    tracker.calibrate()
    bench.display.shown.clear()
    assert tracker.drift_correct().recalibrated
    asked = [scene.cue.asks for _, scene in bench.display.shown]
    assert asked.count("setup") == 3 and not script["drift_target"]
    assert bench.trial(1).gaze_lost_share == 0


def test_the_screen_is_cleared_once_between_the_accepted_dot_and_the_trial(bench):
    tracker = bench.open()
    bench.display.shown.clear()
    tracker.drift_correct()
    assert [len(scene.items) for _, scene in bench.display.shown][-2:] == [1, 0]


@pytest.mark.parametrize(
    ("code", "message"), [(27, ""), (-1, ""), (1000, ""), (0, "drift: 9.0 0.0 225.0")]
)
def test_drift_correction_gives_up_in_the_end(bench, monkeypatch, code, message):
    tracker = bench.open()
    bench.faults.results["doDriftCorrect"] = [code] * 99
    monkeypatch.setattr(Connection, "getCalibrationMessage", lambda _: message)
    with pytest.raises(DeviceError, match="keeps failing"):
        tracker.drift_correct()


@pytest.mark.parametrize("step", ["calibrate", "drift_correct"])
@pytest.mark.parametrize("fault", [QuitRequested, KeyboardInterrupt, ZeroDivisionError])
def test_no_fault_escapes_into_pylink_and_each_is_raised_afterwards(tmp_path, step, fault):
    bench = Bench(tmp_path, attended=False)
    tracker, handler = bench.open(calibrate=False), signal.getsignal(signal.SIGINT)
    if fault is QuitRequested:
        bench.keys.press("q", bench.clock.now_ms() + 200)
    elif fault is KeyboardInterrupt:
        bench.clock.call_at(bench.clock.now_ms() + 200, lambda: signal.raise_signal(signal.SIGINT))
    else:
        bench.display.watchers.append(lambda *_: 1 / 0)
    with pytest.raises(fault):
        getattr(tracker, step)()
    assert signal.getsignal(signal.SIGINT) is handler
    bench.display.watchers.clear()
    for wait_ms, key in ((100, "c"), (11000, "return"), (12000, "o")):
        bench.keys.press(key, bench.clock.now_ms() + wait_ms)
    assert tracker.calibrate().message == "calibration_result: 0"


@pytest.mark.parametrize("step", ["calibrate", "drift_correct", "poll", "button", "close_file"])
def test_a_lost_link_is_named_at_any_step(bench, step):
    tracker = bench.open()
    if step == "poll":
        tracker.start_recording()
    bench.clock.call_at(bench.clock.now_ms() + 50, lambda: setattr(bench.faults, "link_lost", True))
    if step in ("poll", "button"):
        bench.clock.sleep_ms(60)
    with pytest.raises(DeviceError, match=r"link to the tracker was lost.*Ethernet"):
        getattr(tracker, step)()
    tracker.end_trial({"a": 1}, ok=False)
    tracker.close()
    tracker.close()


def test_an_abort_at_the_host_is_not_taken_for_a_lost_link(bench):
    bench.open().start_recording()
    bench.pylink.host.go_offline()
    with pytest.raises(TrialAborted):
        bench.tracker.poll()


def refuse(*_):
    raise RuntimeError("refused")


def test_an_abort_that_pylink_raises_is_not_taken_for_a_lost_link(bench, monkeypatch):
    bench.open().start_recording()
    monkeypatch.setattr(Connection, "isRecording", refuse)
    with pytest.raises(TrialAborted):
        bench.tracker.poll()


@pytest.mark.parametrize(
    ("result", "validation_deg", "drift_deg"),
    [
        ("calibration_result: 0", None, None),
        ("validation_result: 0.43 -9.3 5.6", 0.43, None),
        ("validation_result: 0.43 -9.3 5.6 0.61 2.0 1.5", 0.61, None),
        ("drift_correction: 2.00 30.0 -40.0 0.00 0.0 0.0", None, 2),
        ("DRIFTCORRECT L LEFT at 640,512 OFFSET 2.00 deg. -30.0,-40.0 pix.", None, 2),
        ("drift in another order: 30.0 -40.0 2.00", None, None),
        ("", None, None),
    ],
)
def test_the_hosts_result_gives_an_error_only_if_it_surely_is_one(
    result, validation_deg, drift_deg
):
    assert validation_error_deg(result) == validation_deg
    assert drift_error_deg(result, px_per_deg=25) == drift_deg


def test_the_host_keeps_the_drift_limit_even_if_its_result_is_unreadable(tmp_path, monkeypatch):
    monkeypatch.setattr(Connection, "getCalibrationMessage", lambda _: "done")
    bench = Bench(tmp_path, model="EyeLink 1000")
    tracker = bench.open()
    bench.faults.drift_deg = 3.5
    drift = tracker.drift_correct()
    assert (drift.recalibrated, drift.error_deg) == (True, None)


def test_a_host_that_knows_the_drift_limit_by_its_other_name_gets_it(bench):
    patterns = bench.pylink.host.settings._patterns
    patterns["drift_correction_maxerr"] = patterns.pop("drift_correction_rpt_error")
    bench.open(calibrate=False)
    assert bench.pylink.host.settings.values["drift_correction_maxerr"] == "5"


def test_a_slow_setting_is_sent_again_and_all_refusals_are_named_at_once(bench, monkeypatch):
    send, codes = Connection.sendCommand, {"corneal_mode": [1000, 1000], "screen_distance": [-1]}
    codes["heuristic_filter"] = [-1]

    def answer(link, text):
        waiting = codes.get(text.split()[0])
        return waiting.pop() if waiting else send(link, text)

    monkeypatch.setattr(Connection, "sendCommand", answer)
    with pytest.raises(DeviceError, match=r"screen_distance.*heuristic_filter") as caught:
        bench.open()
    assert "corneal_mode" not in str(caught.value)


def test_a_host_that_cannot_show_the_trial_still_records_it(bench, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Connection, "closeDataFile", refuse)
        bench.open()
    monkeypatch.setattr(Connection, "sendCommand", refuse)
    assert bench.trial(1).gaze_lost_share == 0


def test_the_operators_keys_come_back_on_a_screen_that_pylink_only_cleared(bench):
    screen = bench.open()._graphics()
    with screen.running("heading"):
        screen.clear_cal_display()
        bench.display.shown.clear()
        for _ in range(2000):
            screen.get_input_key()
    assert sum("C: calibrate" in text.text for text in items(bench, Text)) == 1


def test_pylink_never_sees_the_path_of_the_study(tmp_path, monkeypatch):
    receive, given = Connection.receiveDataFile, []
    monkeypatch.setattr(
        Connection, "receiveDataFile", lambda *all: given.append(all[2]) or receive(*all)
    )
    monkeypatch.chdir(tmp_path)
    bench = Bench(Path("Zoë's lab"))
    bench.open(calibrate=False)
    bench.finish()
    assert given == [NAME] and bench.edf.is_file() and Path.cwd() == tmp_path


def test_a_new_process_stops_the_recording_left_running_and_fetches_it(tmp_path):
    killed = Bench(tmp_path)
    killed.open()
    killed.trial(1)
    killed.tracker.begin_trial(2, "")
    killed.tracker.start_recording()
    killed.watch(200)
    bench = Bench(tmp_path)
    bench.tracker.connect()
    bench.tracker.fetch(NAME, bench.edf)
    for path in (bench.edf, bench.link_asc):
        assert "TRIAL_RESULT 0" in set(read_recording(path).messages.text)


@pytest.mark.parametrize("fault", ["failed_transfers", "short_transfers"])
def test_only_a_whole_transfer_is_kept(bench, fault):
    bench.open()
    bench.trial(1)
    setattr(bench.faults, fault, 5)
    with pytest.raises(DeviceError, match="eyespy recover"):
        bench.finish()
    assert not list(bench.edf.parent.iterdir())
    bench.tracker.fetch(NAME, bench.edf)
    assert bench.edf.read_bytes() == bench.pylink.host.disk.path(NAME).read_bytes()


def test_fetching_again_keeps_an_earlier_copy_only_if_it_differs(bench):
    bench.open(calibrate=False).close_file()
    for _ in range(2):
        bench.tracker.fetch(NAME, bench.edf)
    assert len(list(bench.edf.parent.iterdir())) == 1
    bench.edf.write_bytes(b"earlier")
    bench.tracker.fetch(NAME, bench.edf)
    assert [path.read_bytes() for path in bench.edf.parent.glob("*.earlier")] == [b"earlier"]


def test_data_viewer_gets_trials_images_and_variables_at_the_right_times(bench):
    tracker = bench.open()
    tracker.begin_trial(7, "it's'; exit_program\n%s")
    tracker.start_recording()
    flip_ms = bench.clock.now_ms()
    bench.watch(40)
    tracker.show_image(Path("images", "a.png"), flip_ms)
    tracker.interest_area(1, (10.2, 20, 30, 40), "the digit")
    tracker.message("3 cheers")
    tracker.end_trial({"who": "007", "two words": "Zoë\nTRIALID 9", "none": None})
    bench.finish()
    for path in (bench.edf, bench.link_asc):
        messages = read_recording(path).messages.set_index("text").time_ms
        true_ms = bench.pylink.host.clock.at(flip_ms)
        assert messages["!V IMGLOAD CENTER images/a.png 512 384"] == pytest.approx(true_ms, abs=2.5)
        assert {text for text in messages.index if re.match("TRIAL|3|!V [TI][RA]", text)} == {
            "TRIALID 7",
            "!V IAREA RECTANGLE 1 10 20 30 40 the_digit",
            "3 cheers",
            "!V TRIAL_VAR who 007",
            "!V TRIAL_VAR two_words Zoë TRIALID 9",
            "!V TRIAL_VAR none .",
            "TRIAL_RESULT 0",
        }


def test_names_in_any_script_and_of_any_length_stay_distinct():
    names = ["кошка", "мышка", "猫" * 60 + "a", "猫" * 60 + "b", "caf\u00e9", "cafe"]
    assert len({message_text(name, None) for name in names}) == len(names)
    assert message_text("cafe\u0301", None) == "caf\u00e9"


@given(st.text(), st.none() | st.integers(-5000, 5000))
def test_any_text_stays_one_short_harmless_line(text, late_ms):
    assert re.fullmatch(rb"[ -$&-~\x80-\xff]{1,119}", message_text(text, late_ms).encode())
    assert re.fullmatch(r"'[^'\";%\n]{0,70}'", quoted(text, 70))


def test_edf_names_are_legal_and_distinct():
    names = {edf_name(f"Zoë {who}", "verbal", part) for who in range(2000) for part in (1, 2)}
    assert len(names) == 4000
    assert all(re.fullmatch(r"[A-Z][A-Z0-9]{7}\.EDF", name) for name in names)


def test_the_backdrop_is_the_inked_part_at_its_place_on_the_screen(tmp_path):
    image = Image.new("LA", (100, 60))
    image.paste((200, 255), (10, 20, 13, 22))
    image.save(tmp_path / "ink.png")
    rows = [[(200, 200, 200)] * 3] * 2
    found = backdrop_arguments(tmp_path / "ink.png", Screen())
    assert found == (3, 2, rows, 0, 0, 3, 2, 462 + 10, 354 + 20, 4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("eyes", ["both", "right"])
def test_mne_and_pymovements_read_the_links_file(tmp_path, eyes):
    import mne
    import pymovements

    bench = Bench(tmp_path, eyes=eyes)
    bench.open()
    for number in (1, 2):
        bench.trial(number, {"who": "007"})
    bench.finish()
    sent = read_recording(bench.edf).samples.right_x_px.to_numpy()
    raw = mne.io.read_raw_eyelink(bench.link_asc, verbose="error")
    read = raw.get_data("xpos_right")[0]
    # MNE moves later blocks onto the first one's grid of times, by up to a sample.
    assert np.isfinite(read).sum() == pytest.approx(len(sent), abs=1)
    np.testing.assert_allclose(read[:600], sent[:600], atol=0.11)
    assert {"fixation", "saccade"} <= set(raw.annotations.description)
    gaze = pymovements.gaze.from_asc(bench.link_asc)
    np.testing.assert_allclose(np.array(gaze.samples["pixel"].to_list())[:, -2], sent, atol=0.11)
