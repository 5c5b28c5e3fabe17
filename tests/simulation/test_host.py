"""The simulated Host PC, called by hand as a driver would call pylink."""

import threading
from contextlib import nullcontext
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from eyespy.common.errors import InputError
from eyespy.devices.clock import SystemClock
from eyespy.recordings.read import read_recording
from eyespy.simulation.clock import VirtualClock, block_ms
from eyespy.simulation.faults import Timing
from eyespy.simulation.host.commands import HostRefusal
from eyespy.simulation.rigs import dummy_pylink
from eyespy.study.settings.rig import Rig, TrackerSettings

SETTINGS = [
    "screen_pixel_coords = 0 0 1023 767",
    "calibration_type = HV9",
    "binocular_enabled YES",
    "select_eye_after_validation = NO",
    "sample_rate 500",
    "driftcorrect_cr_disable = AUTO",
    "button_function 5 'accept_target_fixation'",
    *(f"{to}_event_filter = FIXATION,SACCADE,BLINK,BUTTON" for to in ("file", "link")),
    *(f"{to}_sample_data = LEFT,RIGHT,GAZE,AREA" for to in ("file", "link")),
]


class Lab:
    def __init__(self, folder, model="EyeLink 1000", **options):
        self.folder, self.clock, self.mouse_px = folder, VirtualClock(), (300, 200)
        mouse = SimpleNamespace(pointer_px=lambda: self.mouse_px)
        rig = Rig(tracker=TrackerSettings(model=model))
        self.pylink = dummy_pylink(rig, folder / "host", self.clock, mouse, **options)
        self.host, self.link = self.pylink.host, self.pylink.EyeLink("simulated")
        self.calls, self.keys = [], []

    def prepared(self, *more, name="A.EDF"):
        self.link.openDataFile(name)
        self.link.setOfflineMode()
        assert not any(self.link.sendCommand(text) for text in (*SETTINGS, *more))
        lab = self

        class Display(self.pylink.EyeLinkCustomDisplay):
            def get_input_key(self):
                key = lab.keys.pop(0) if lab.keys else None
                key = key() if callable(key) else key
                return key and [lab.pylink.KeyInput(ord(key), 0)]

            def __getattr__(self, name):
                return lambda *arguments: lab.calls.append((name, *arguments))

        self.pylink.openGraphicsEx(Display())
        return self

    def record(self, duration_ms):
        for _ in range(duration_ms // 10):
            self.clock.sleep_ms(10)
            assert self.link.isRecording() == 0

    def fetch(self, name="A.EDF"):
        self.link.setOfflineMode()
        self.clock.sleep_ms(500)
        self.link.closeDataFile()
        self.link.receiveDataFile(name, str(self.folder / name))
        return read_recording(self.folder / name)

    def called(self, name):
        return [call[1:] for call in self.calls if call[0] == name]


@pytest.fixture
def lab(tmp_path):
    made = Lab(tmp_path).prepared()
    yield made
    made.host.disk.release()


def start(lab):
    return lab.link.startRecording(1, 1, 1, 1)


@pytest.mark.parametrize("rate_hz", [250, 2000])
def test_the_link_and_the_file_carry_the_same_gaze_and_events(tmp_path, rate_hz):
    lab = Lab(tmp_path).prepared(f"sample_rate {rate_hz}")
    start(lab)
    lab.record(500)
    lab.mouse_px = (700, 500)
    lab.record(2000)
    lab.link.stopRecording()
    items = [(code, lab.link.getFloatData()) for code in iter(lab.link.getNextData, 0)]
    samples = [(s.getTime(), *s.getRightEye().getGaze()) for code, s in items if code == 200]
    ends = [(e.getStartTime(), *e.getAverageGaze()) for code, e in items if code == 8]
    recording = lab.fetch()

    assert recording.damage == ()
    assert len(samples) == pytest.approx(2.5 * rate_hz, abs=2)
    stored = recording.samples[["time_ms", "right_x_px", "right_y_px"]]
    np.testing.assert_allclose(stored, samples, rtol=0, atol=1e-3)
    stored = recording.fixations[["start_ms", "x_px", "y_px"]].to_numpy()
    np.testing.assert_allclose(stored[:, 0], np.sort(np.array(ends)[:, 0]), rtol=0, atol=0.5)
    np.testing.assert_allclose(stored[:, 1:], [(300, 200)] * 2 + [(700, 500)] * 2, atol=0.5)
    assert len(recording.saccades) == 2


def test_the_links_queue_loses_what_is_not_taken_in_time(lab):
    start(lab)
    lab.record(6000)

    assert list(iter(lab.link.getNextData, 0)).count(200) == 2000


def test_settings_that_were_not_sent_are_not_assumed(tmp_path):
    lab = Lab(tmp_path)
    lab.link.openDataFile("A.EDF")
    lab.link.setOfflineMode()
    start(lab)
    lab.record(100)

    assert lab.link.getNewestSample() is None
    assert lab.fetch().samples.empty


def test_the_trackers_clock_has_its_own_rate_and_a_jittered_link(tmp_path):
    lab = Lab(tmp_path, timing=Timing(tracker_ppm=100, link_jitter_ms=2))
    before_ms = np.array([lab.link.trackerTime() for _ in range(500)])
    lab.clock.sleep_ms(100_000)
    after_ms = np.array([lab.link.trackerTime() for _ in range(500)])

    assert after_ms.mean() - before_ms.mean() == pytest.approx(100_010, abs=0.15)
    assert np.ptp(before_ms) == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize(
    ("model", "command", "known"),
    [
        ("EyeLink II", "sample_rate 500", False),
        ("EyeLink II", "file_sample_data = GAZE,HTARGET", False),
        ("EyeLink II", "use_high_speed = YES", True),
        ("EyeLink 1000 Plus", "use_high_speed = YES", False),
        ("EyeLink 1000 Plus", "file_sample_data = GAZE,HTARGET", True),
        ("EyeLink Portable Duo", "sample_rate 300", False),
        ("EyeLink 1000", "calibration_typ = HV9", False),
        ("EyeLink 1000", "record_status_message 'it's'", False),
    ],
)
def test_each_model_takes_only_its_own_commands(tmp_path, model, command, known):
    link = Lab(tmp_path, model).link
    link.setOfflineMode()

    with nullcontext() if known else pytest.raises(RuntimeError, match="Unknown Command"):
        assert link.sendCommand(command) == 0


OUT_OF_ORDER = {
    "starting twice": lambda lab: (start(lab), start(lab)),
    "a setting while recording": lambda lab: (start(lab), lab.link.sendCommand("sample_rate 250")),
    "drift while recording": lambda lab: (start(lab), lab.link.doDriftCorrect(1, 1, 1, 1)),
    "closing while recording": lambda lab: (start(lab), lab.link.closeDataFile()),
    "closing at once": lambda lab: (start(lab), lab.link.stopRecording(), lab.link.closeDataFile()),
    "recording with no file": lambda lab: (lab.link.closeDataFile(), start(lab)),
    "recording straight after set-up": lambda lab: (
        lab.keys.append("o"),
        lab.link.doTrackerSetup(),
        start(lab),
    ),
    "fetching an open file": lambda lab: lab.link.receiveDataFile("A.EDF", str(lab.folder / "a")),
    "coordinates after the targets": lambda lab: (
        lab.link.sendCommand(SETTINGS[0]),
        lab.link.doTrackerSetup(),
    ),
    "set-up with no display": lambda lab: (lab.pylink.closeGraphics(), lab.link.doTrackerSetup()),
    "a second display": lambda lab: lab.pylink.openGraphicsEx(lab.pylink.display),
    "an unguarded callback": lambda lab: (
        lab.keys.append(lambda: 1 / 0),
        lab.link.doTrackerSetup(),
    ),
    "a late preamble": lambda lab: (
        lab.link.sendMessage("x"),
        lab.link.sendCommand("add_file_preamble_text 'x'"),
    ),
    "a long message": lambda lab: lab.link.sendMessage("x" * 121),
    "a burst of messages": lambda lab: [lab.link.sendMessage("x") for _ in range(21)],
    "a message after close": lambda lab: (lab.link.close(), lab.link.sendMessage("x")),
}


@pytest.mark.parametrize("misuse", OUT_OF_ORDER)
def test_a_departure_from_the_call_sequence_is_refused(lab, misuse):
    with pytest.raises(HostRefusal):
        OUT_OF_ORDER[misuse](lab)


def test_wrong_types_and_file_names_fail_as_in_pylink(lab):
    with pytest.raises(TypeError):
        lab.link.doDriftCorrect(512.0, 384, 1, 1)
    with pytest.raises(TypeError):
        lab.link.receiveDataFile("A.EDF", lab.folder / "a path")
    for name in ("NINECHARS.EDF", "A-1.EDF", "A 1.EDF", "É.EDF", ""):
        with pytest.raises(RuntimeError):
            lab.link.openDataFile(name)


def test_the_keyboard_runs_the_camera_a_calibration_and_a_validation(lab):
    lab.keys += ["\r", "c", *" " * 9, "v", *" " * 9, "\r", "o"]
    lab.link.doTrackerSetup()
    recording = lab.fetch()

    # HV9 spans 0.88 of 1024 px and 0.83 of 768 px.
    grid = {(x, y) for x in (61, 512, 963) for y in (65, 384, 703)}
    targets = lab.called("draw_cal_target")
    assert (len(targets), set(targets), targets[0]) == (18, grid, (512, 384))
    assert [line for _, line, _, _ in lab.called("draw_image_line")] == list(range(1, 161))
    assert list(recording.calibrations["eye"]) == ["left", "right"]
    assert list(recording.validations["grade"]) == ["good", "good"]
    errors_deg = recording.validation_points.groupby("eye")["error_deg"].mean()
    assert list(recording.validations["mean_error_deg"]) == pytest.approx(errors_deg, abs=0.01)


def test_a_drift_check_calls_back_in_the_real_order(lab):
    lab.keys.append(" ")

    assert lab.link.doDriftCorrect(512, 384, 1, 1) == 0
    assert lab.calls == [
        ("setup_cal_display",),
        ("draw_cal_target", 512, 384),
        ("play_beep", 3),
        ("play_beep", 2),
        ("erase_cal_target",),
        ("exit_cal_display",),
    ]


def test_exit_calibration_ends_the_set_up_with_pylinks_error(lab):
    lab.keys.append(lab.link.exitCalibration)

    with pytest.raises(RuntimeError, match="Escape key pressed"):
        lab.link.doTrackerSetup()


def test_drift_past_the_limit_demands_a_calibration(tmp_path):
    lab = Lab(tmp_path, attended=True).prepared()
    lab.link.doTrackerSetup()
    lab.host.faults.drift_deg = 3

    with pytest.raises(RuntimeError, match="Escape key pressed"):
        lab.link.doDriftCorrect(512, 384, 1, 1)
    assert lab.link.doDriftCorrect(512, 384, 1, 1) == 0
    recording = lab.fetch()
    assert len(recording.calibrations) == 4
    assert recording.buttons.query("pressed")["button"].tolist() == [5, 5, 5]


@pytest.mark.parametrize(("mode", "x_px"), [("OFF", 300), ("AUTO", 325)])
def test_drift_within_the_limit_is_corrected_or_only_checked(tmp_path, mode, x_px):
    lab = Lab(tmp_path, attended=True).prepared(f"driftcorrect_cr_disable = {mode}")
    lab.host.faults.drift_deg = 1
    lab.link.doDriftCorrect(512, 384, 1, 1)
    lab.link.setOfflineMode()
    start(lab)
    lab.record(100)

    assert lab.fetch().samples["left_x_px"].mean() == pytest.approx(x_px, abs=0.5)


def test_a_lost_link_gives_the_real_codes_until_a_new_connection(lab):
    start(lab)
    lab.record(300)
    lab.host.faults.link_lost = True
    link = lab.link

    assert (link.isConnected(), link.isRecording(), start(lab)) == (0, 3, 3)
    assert link.doDriftCorrect(1, 1, 1, 1) == 0
    for call in (link.closeDataFile, lambda: lab.pylink.EyeLink("simulated")):
        with pytest.raises(RuntimeError):
            call()
    lab.host.faults.link_lost = False
    lab.clock.sleep_ms(700)
    assert link.isConnected() == 0
    lab.link = lab.pylink.EyeLink("simulated")
    assert len(lab.fetch().samples) == pytest.approx(500, abs=1)


def test_the_operator_can_end_a_recording_at_the_host(lab):
    start(lab)
    lab.record(100)
    lab.host.faults.host_abort = 2

    assert [lab.link.isRecording() for _ in range(2)] == [2, -1]
    assert lab.fetch().blocks["closed"].all()


def test_transfers_can_fail_or_fall_short_and_never_replace_a_file(lab):
    lab.fetch()
    size = (lab.folder / "A.EDF").stat().st_size
    lab.host.faults.failed_transfers = lab.host.faults.short_transfers = 1

    with pytest.raises(RuntimeError):
        lab.link.receiveDataFile("A.EDF", str(lab.folder / "A.EDF"))
    assert lab.link.receiveDataFile("A.EDF", str(lab.folder / "A.EDF")) == size
    assert [path.stat().st_size for path in sorted(lab.folder.glob("A*"))] == [size, size // 2]


def test_the_file_and_the_recording_outlive_the_process(lab):
    lab.link.sendMessage("TRIALID 1")
    start(lab)
    lab.record(2500)
    lab.link.setOfflineMode()
    start(lab)
    size = lab.host.disk.path("A.EDF").stat().st_size
    lab.record(2500)
    assert lab.host.disk.path("A.EDF").stat().st_size == size  # No frame waits for the disk.
    killed_ms = lab.link.trackerTime()
    later = Lab(lab.folder)

    assert later.link.isRecording() == 0
    assert later.link.trackerTime() > killed_ms
    recording = later.fetch()
    assert recording.damage == ()
    assert "TRIALID 1" in set(recording.messages["text"])
    assert len(recording.samples) >= 1000


def test_damaged_state_names_the_file(tmp_path):
    (tmp_path / "host").mkdir()
    (tmp_path / "host" / "state.json").write_text("{")

    with pytest.raises(InputError, match=r"state\.json.*Delete"):
        Lab(tmp_path)


def test_a_change_of_mode_takes_10_to_300_ms_and_staying_in_one_takes_none(tmp_path):
    lab, took_ms = Lab(tmp_path).prepared(), []
    for call in [partial(lab.link.startRecording, 1, 1, 1, 1), lab.link.stopRecording] * 30:
        start_ms = lab.clock.now_ms()
        call()
        took_ms.append(lab.clock.now_ms() - start_ms)
    start_ms = lab.clock.now_ms()
    lab.link.setOfflineMode()
    lab.link.close()

    assert 10 <= min(took_ms) < 20 and 200 < max(took_ms) <= 300
    assert lab.clock.now_ms() == start_ms


def test_in_real_time_no_other_thread_runs_while_the_host_blocks():
    clock, ran_ms = SystemClock(), []
    other = threading.Timer(0.1, lambda: ran_ms.append(clock.now_ms()))
    other.start()
    blocked_ms = clock.now_ms()
    block_ms(clock, 400)
    other.join()

    assert not blocked_ms + 50 < ran_ms[0] < blocked_ms + 380
