"""The makes of tracker that eyespy drives. Another make is a folder like eyelink/, named here."""

from functools import partial

from eyespy.devices.eyelink.driver import EyeLinkTracker
from eyespy.devices.eyelink.library import load_pylink
from eyespy.devices.tracker import TrackerDriver
from eyespy.study.settings.rig import TrackerSettings


def load_driver(tracker: TrackerSettings) -> TrackerDriver:
    """Load the vendor's library for this tracker. So far, every model is an EyeLink."""
    return partial(EyeLinkTracker, load_pylink())
