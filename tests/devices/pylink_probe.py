"""Runs the driver on SR Research's own dummy connection, in a namespace without a network.

That dummy checks the number and types of arguments, so any mismatch ends this with a TypeError.
"""

import inspect
import itertools
import json
import signal
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

from PIL import Image

from eyespy.common.errors import DeviceError
from eyespy.devices.clock import SystemClock
from eyespy.devices.eyelink import backdrop, calibration
from eyespy.devices.eyelink import link as eyelink_link
from eyespy.devices.eyelink.driver import EyeLinkTracker
from eyespy.devices.eyelink.library import load_pylink
from eyespy.devices.eyelink.names import edf_name
from eyespy.devices.interfaces import KeyPress, QuitRequested
from eyespy.simulation.console import VirtualDisplay
from eyespy.study.settings.rig import Rig

ACCESSORS = {
    "Sample": "getTime getLeftEye getRightEye",
    "SampleData": "getGaze getPupilSize",
    "EndBlinkEvent": "getEye getStartTime getEndTime",
    "EndFixationEvent": "getEye getStartTime getEndTime getAverageGaze getAveragePupilSize",
    "EndSaccadeEvent": "getEye getStartTime getEndTime getStartGaze getEndGaze getPeakVelocity",
}


class Dummy:
    """Notes each call. The vendor's dummy has no version, so it is passed off as an EyeLink II."""

    def __init__(self, pylink):
        self.real, self.called = pylink.EyeLink(None), set()

    def __getattr__(self, name):
        def call(*arguments):
            assert "close" not in self.called
            self.called.add(name)
            result = getattr(self.real, name)(*arguments)
            return 2 if name == "getTrackerVersion" else result

        return call


def check_names(pylink):
    for name in ("ENDBLINK", "ENDSACC", "ENDFIX", "SAMPLE_TYPE", "MISSING_DATA"):
        assert getattr(eyelink_link, name) == getattr(pylink, name), name
    assert backdrop.BX_MAXCONTRAST == pylink.BX_MAXCONTRAST
    keys = {
        "return": "ENTER_KEY",
        "escape": "ESC_KEY",
        "pageup": "PAGE_UP",
        "pagedown": "PAGE_DOWN",
    }
    keys |= {way: f"CURS_{way.upper()}" for way in ("up", "down", "left", "right")}
    for key, name in keys.items():
        assert calibration.KEY_CODES[key] == getattr(pylink, name), name
    for kind, names in ACCESSORS.items():
        assert set(names.split()) <= set(dir(getattr(pylink.tracker, kind))), kind
    for name, theirs in vars(pylink.EyeLinkCustomDisplay).items():
        if callable(theirs) and not name.startswith("_") and name != "draw_cross_hair":
            ours = inspect.signature(getattr(calibration.CalibrationScreen, name))
            ours.bind(*inspect.signature(theirs).parameters)


def main(folder):
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert not routes, "this must run without a network"
    pylink = load_pylink()
    check_names(pylink)
    link, clock = Dummy(pylink), SystemClock()
    module = SimpleNamespace(**vars(pylink) | {"EyeLink": lambda _: link})
    keys = SimpleNamespace(poll=itertools.cycle([[]] * 20 + [[KeyPress("escape", 0)]]).__next__)
    rig, name = Rig(tracker={"address": "unused"}), edf_name("probe")
    tracker = EyeLinkTracker(module, rig, clock, VirtualDisplay(clock, rig.screen), keys)
    tracker.connect()
    tracker.open_file(name, folder / "link.asc")
    tracker.calibrate()
    with suppress(DeviceError):  # The dummy always fails it.
        tracker.drift_correct()
    raised = []
    for keys.poll in (
        lambda: [KeyPress("q", 0)],
        lambda: signal.raise_signal(signal.SIGINT) or [],
        lambda: 1 / 0,
    ):
        try:
            tracker.calibrate()
        except (QuitRequested, KeyboardInterrupt, ZeroDivisionError) as fault:
            raised.append(type(fault).__name__)
    Image.new("L", (30, 20), 100).save(folder / "image.png")
    tracker.begin_trial(1, "status", folder / "image.png")
    tracker.start_recording()
    tracker.poll()
    link.getFloatData()  # The dummy's queue is always empty.
    tracker.show_image("image.png", clock.now_ms() - 5)
    tracker.end_trial({"name": "value"})
    tracker.button()
    tracker.close_file()
    with suppress(DeviceError):  # The dummy sends no file.
        tracker.fetch(name, folder / "probe.edf")
    tracker.close()
    (folder / "found.json").write_text(json.dumps({"called": list(link.called), "raised": raised}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
