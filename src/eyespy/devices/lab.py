"""The lab's real devices. Their libraries are optional and slow, so they are imported late."""

import contextlib
import ctypes
import importlib
import io
import sys
import time
from types import ModuleType

from eyespy.common.errors import DeviceError
from eyespy.devices.interfaces import Clock, Display, Keys
from eyespy.study.settings.rig import Screen

_PER_MONITOR_DPI = 2
_INSTALL = 'Install it from the eyespy folder with: pip install ".[{}]"'


class SystemClock:
    """A clock that is never set back, unlike PsychoPy's on Linux, which is the time of day."""

    def __init__(self) -> None:
        self._origin_s = time.perf_counter()

    def now_ms(self) -> float:
        return 1000 * (time.perf_counter() - self._origin_s)

    def sleep_ms(self, duration_ms: float) -> None:
        time.sleep(max(0, duration_ms) / 1000)


def wrong_size(found_px: tuple[int, int], screen: Screen) -> str:
    """Return what is wrong with a monitor of this resolution, if anything is."""
    if found_px == (screen.width_px, screen.height_px):
        return ""
    return (
        f"The monitor shows {found_px[0]}x{found_px[1]} pixels and rig.toml says "
        f"{screen.width_px}x{screen.height_px}, so sizes in degrees would be wrong. Set that "
        "resolution, or correct [screen] and build the stimuli again."
    )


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
        raise DeviceError(f"A live session needs {fault.name}. {_INSTALL.format('lab')}") from None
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
        raise DeviceError(f"A live session needs sounddevice. {_INSTALL.format('lab')}") from None
    except OSError as fault:
        raise DeviceError(f"{fault}. On Debian and Ubuntu, install libportaudio2.") from None
    module: ModuleType = sounddevice
    return module


def load_pylink() -> ModuleType:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # It prints a banner.
            pylink = importlib.import_module("pylink")
    except ImportError:
        raise DeviceError(
            f"The tracker needs SR Research's pylink. {_INSTALL.format('eyelink')} "
            "To try a task without a tracker, add --dummy."
        ) from None
    if not hasattr(pylink, "EyeLink"):
        raise DeviceError(
            "The installed 'pylink' is another package than SR Research's. Uninstall it, then: "
            "pip install sr-research-pylink"
        )
    return pylink
