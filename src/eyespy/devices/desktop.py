"""What the desktop knows and Psychtoolbox does not: who has the keyboard, and its layout."""

import ctypes
import sys
from typing import Any

_FOLLOWS_POINTER = 1
_CORE_KEYBOARD = 0x100
_KEYCODES = range(8, 256)
_PRINTED_LATIN = range(0x21, 0x100)


def has_focus(window: Any) -> bool:
    """Tell whether typing goes to this pyglet window."""
    if sys.platform == "win32":
        return bool(ctypes.WinDLL("user32").GetForegroundWindow() == window._hwnd)
    if sys.platform == "darwin":
        return bool(window._nswindow.isKeyWindow())
    from pyglet.libs.x11 import xlib

    focused = xlib.Window()
    xlib.XGetInputFocus(window._x_display, ctypes.byref(focused), ctypes.byref(ctypes.c_int()))
    return focused.value in (window._window, window._view, _FOLLOWS_POINTER)


def name_in_layout(window: Any, code: int) -> str | None:
    """Return the letter or sign that X11's layout has on the key with this Psychtoolbox code.

    None leaves the key PsychoPy's name, which follows the layout on Windows and is the US one
    elsewhere. That also serves layouts without Latin letters, which could not type Q or Y.
    """
    if sys.platform != "linux":
        return None
    from pyglet.libs.x11 import xlib

    x11, display = ctypes.CDLL(xlib._lib._name), window._x_display
    state = ctypes.create_string_buffer(32)
    x11.XkbGetState(display, _CORE_KEYBOARD, state)
    group = state.raw[0]
    symbols = {key: x11.XkbKeycodeToKeysym(display, key, group, 0) for key in _KEYCODES}
    symbol = symbols.get(code - 1, 0)
    if symbol not in _PRINTED_LATIN or ord("q") not in symbols.values():
        return None
    return chr(symbol) if chr(symbol).isalpha() else str(xlib.XKeysymToString(symbol).decode())
