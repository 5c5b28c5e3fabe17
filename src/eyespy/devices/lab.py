"""The lab's real devices. Their libraries are optional and slow, so they are imported late."""

import ctypes
import sys
import time
from types import ModuleType

from eyespy.common.errors import DeviceError, install_hint
from eyespy.devices.interfaces import Clock, Display, Keys
from eyespy.study.settings.rig import Screen

_PER_MONITOR_DPI = 2


class SystemClock:
    """A clock that is never set back, unlike PsychoPy's on Linux, which is the time of day."""

    def __init__(self) -> None:
        self._origin_s = time.perf_counter()

    def now_ms(self) -> float:
        return 1000 * (time.perf_counter() - self._origin_s)

    def sleep_ms(self, duration_ms: float) -> None:
        time.sleep(max(0, duration_ms) / 1000)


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
    try:
        from eyespy.devices.keyboard import PsychopyKeys
        from eyespy.devices.window import PsychopyDisplay
    except ModuleNotFoundError as fault:
        raise DeviceError(f"A live session needs {fault.name}. {install_hint('lab')}") from None
    except Exception as fault:  # pyglet's own exceptions cannot be imported without a screen.
        raise DeviceError(
            f"PsychoPy cannot reach a screen with OpenGL ({fault}). Start eyespy from the "
            "desktop; `eyespy simulate` needs no screen."
        ) from None
    display = PsychopyDisplay(screen, clock, background, require_size=require_size)
    try:
        return display, PsychopyKeys(clock, display)
    except BaseException:
        display.close()
        raise


def load_sounddevice() -> ModuleType:
    try:
        import sounddevice
    except ModuleNotFoundError:
        raise DeviceError(f"A live session needs sounddevice. {install_hint('lab')}") from None
    except OSError as fault:
        raise DeviceError(f"{fault}. On Debian and Ubuntu, install libportaudio2.") from None
    module: ModuleType = sounddevice
    return module
