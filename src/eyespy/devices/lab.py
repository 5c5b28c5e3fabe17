"""The lab's real devices. Their libraries are optional and slow, so they are imported late."""

import ctypes
import sys

from eyespy.devices.audio.card import SoundCard
from eyespy.devices.audio.process import CardProcess
from eyespy.devices.interfaces import Clock, Display, Keys
from eyespy.devices.libraries import load_library
from eyespy.study.settings.rig import Screen

_PER_MONITOR_DPI = 2


def open_window(
    screen: Screen, clock: Clock, background: int = 240, *, require_size: bool = True
) -> tuple[Display, Keys]:
    """Open the experiment's window and keyboard. Closing the display closes both.

    A monitor of another resolution than the rig's is refused, since every size in degrees would
    be wrong. With ``require_size=False`` any monitor gets a window of the rig's size instead.
    """
    if sys.platform == "win32":
        # PsychoPy does not ask for this. Without it, Windows reports a scaled desktop as a
        # smaller monitor and stretches the window.
        ctypes.windll.shcore.SetProcessDpiAwareness(_PER_MONITOR_DPI)
    for name in ("psychopy.visual", "psychopy.hardware.keyboard"):
        load_library(name, "lab")
    from eyespy.devices.keyboard import PsychopyKeys
    from eyespy.devices.window import PsychopyDisplay

    display = PsychopyDisplay(screen, clock, background, require_size=require_size)
    try:
        return display, PsychopyKeys(clock, display)
    except BaseException:
        display.close()
        raise


def load_sounddevice() -> SoundCard:
    return CardProcess()
