"""Simulated devices wired to the real audio class and driver, and sessions to measure them by."""

import numpy as np

from eyespy.devices.audio.sounds import tone
from eyespy.devices.audio.stream import AudioStream
from eyespy.devices.eyelink.driver import EyeLinkTracker
from eyespy.simulation.clock import VirtualClock
from eyespy.simulation.console import VirtualDisplay, VirtualKeys, WatchedDisplay
from eyespy.simulation.faults import Faults, Timing
from eyespy.simulation.rigs import dummy_pylink
from eyespy.simulation.sound import VirtualSounddevice
from eyespy.study.clock_fit import fit_clock
from eyespy.study.settings import rig as settings

NAME = "TEST1.EDF"
APART = {"tracker_ppm": 50, "audio_ppm": -50, "link_jitter_ms": 2}
WITH_TIMESTAMPS = Timing(**APART)
WITHOUT_TIMESTAMPS = Timing(**APART, adc_timestamps=False, unreported_input_ms=80)


class RovingDisplay(VirtualDisplay):
    """Its pointer, which is the dummy's gaze, can be moved."""

    at_px = (512.0, 384.0)

    def pointer_px(self):
        return self.at_px


class Bench:
    def __init__(self, folder, timing=None, *, attended=True, seed=0, audio=None, **tracker):
        self.folder, self.clock, self.faults = folder, VirtualClock(5000), Faults()
        self.rig = settings.Rig(
            tracker=settings.TrackerSettings(**{"address": "simulated"} | tracker),
            audio=settings.Audio(**{"rate_hz": 16000} | (audio or {})),
        )
        self.screen = RovingDisplay(self.clock, self.rig.screen, stride=4)
        self.display, self.keys = WatchedDisplay(self.screen), VirtualKeys(self.clock)
        planted = {"timing": timing, "faults": self.faults}
        self.card = VirtualSounddevice(self.clock, seed=seed, **planted)
        self.pylink = dummy_pylink(
            self.rig, folder / "host", self.clock, self.display, attended=attended, **planted
        )
        self.audio = AudioStream(self.card, self.rig.audio, self.clock)
        self.tracker = EyeLinkTracker(self.pylink, self.rig, self.clock, self.display, self.keys)
        self.link_asc, self.edf = folder / "link.asc", folder / "session" / "test.edf"

    def open(self, calibrate=True):
        self.tracker.connect()
        self.tracker.open_file(NAME, self.link_asc)
        if calibrate:
            self.tracker.calibrate()
        return self.tracker

    def watch(self, duration_ms, frame_ms=20):
        for _ in range(round(duration_ms / frame_ms)):
            self.clock.sleep_ms(frame_ms)
            gaze_px = self.tracker.poll()
        return gaze_px

    def trial(self, number, variables=None):
        self.tracker.begin_trial(number, "status")
        self.tracker.start_recording()
        for self.screen.at_px in ((300.0, 200.0), (700.0, 500.0), (512.0, 384.0)):
            self.watch(400)
        return self.tracker.end_trial(variables or {})

    def finish(self):
        self.tracker.close_file()
        self.tracker.fetch(NAME, self.edf)
        self.tracker.close()

    def click_at(self, at_ms):
        self.card.mouth.say(np.array([0.9], np.float32), at_ms)


def click_ms(clip):
    """Return the local time of the click in a clip, as the analysis would work it out."""
    return clip.start_ms + clip.speed * 1000 * int(clip.samples.argmax()) / clip.rate_hz


def placement_errors_ms(folder, timing, trials, seed=0):
    """Return how far a click late in each trial lands from its true time on the tracker's clock."""
    bench = Bench(folder, timing, seed=seed)
    tracker, pairs, true_ms, found_ms = bench.tracker, [], [], []
    tracker.connect()
    tracker.open_file(NAME, None)
    with bench.audio as audio:
        audio.measure_loop_delay()
        for number in range(1, trials + 1):
            bench.clock.sleep_ms(3000)
            tracker.begin_trial(number, "")
            tracker.start_recording()
            onset_ms = bench.clock.now_ms() + 200
            audio.play(tone(1000, 100, audio.rate_hz), onset_ms)
            bench.click_at(onset_ms + 5400)
            bench.watch(6250, frame_ms=125)
            pairs += tracker.end_trial({}).clock_pairs_ms
            found_ms.append(click_ms(audio.cut(onset_ms, onset_ms + 7000)))
            true_ms.append(bench.pylink.host.clock.at(onset_ms + 5400))
    tracker.close()
    return fit_clock(pairs).to_tracker(np.array(found_ms)) - true_ms
