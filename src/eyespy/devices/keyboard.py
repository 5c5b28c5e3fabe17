"""The keyboard, through PsychoPy's Psychtoolbox backend, which stamps each press itself."""

import logging
from typing import Any

import pyglet
from psychopy import core
from psychopy.hardware import keyboard

from eyespy.common.errors import DeviceError
from eyespy.devices.desktop import has_focus, name_in_layout
from eyespy.devices.interfaces import ELSEWHERE, Clock, KeyPress
from eyespy.devices.window import PsychopyDisplay

_NAMES = {"enter": "return", "add": "plus", "equal": "plus", "subtract": "minus"}
_LOG = logging.getLogger(__name__)


class PsychopyKeys:
    def __init__(self, clock: Clock, display: PsychopyDisplay) -> None:
        self._clock, self._display = clock, display
        self._held: set[tuple[int, float]] = set()
        self._ignoring = False
        try:
            self._keyboard = keyboard.Keyboard(backend="ptb")
        except OSError as fault:
            raise DeviceError(f"The keyboard cannot be read: {fault}") from None
        if self._keyboard.getBackend() != "ptb":
            raise DeviceError(
                "PsychoPy could not load Psychtoolbox, and without it key presses are lost and "
                'mistimed. Run `python -c "import psychtoolbox"` to see what is missing.'
            )
        # PsychoPy's own test of the focus does not work on Linux, and drops keys without a word.
        self._keyboard.device.muteOutsidePsychopy = False
        self._keyboard.clearEvents()
        self._window = next(iter(pyglet.app.windows))
        self._window.activate()

    def poll(self) -> list[KeyPress]:
        return self._display.pump() + self._new_keys()

    def _new_keys(self) -> list[KeyPress]:
        # One list has only the keys still held and the other only those released, so a short
        # tap is in the second alone and a long press is in both.
        held = self._keyboard.getKeys(waitRelease=False, clear=False)
        released = self._keyboard.getKeys(waitRelease=True, clear=True)
        presses = {(key.code, key.tDown): key for key in (*held, *released)}
        new = [key for identity, key in presses.items() if identity not in self._held]
        self._held = {(key.code, key.tDown) for key in held}
        if not new:
            return []
        warned, self._ignoring = self._ignoring, not any(map(has_focus, pyglet.app.windows))
        if self._ignoring and not warned:
            _LOG.warning("Keys do not count until you click on the experiment's window.")
        zero_ms = self._zero_ms()
        new.sort(key=lambda key: key.tDown)
        return [KeyPress(self._name(key), zero_ms + 1000 * key.tDown) for key in new]

    def _zero_ms(self) -> float:
        """Return our time at PsychoPy's zero. A reading that was held up comes out too late."""
        return min(-1000 * float(core.getTime()) + self._clock.now_ms() for _ in range(3))

    def _name(self, key: Any) -> str:
        if self._ignoring:
            return ELSEWHERE
        name = str(key.name).lower().removeprefix("num_")
        # The top row answers with its digits, even where they need Shift, as on AZERTY.
        if not name.isdigit():
            name = name_in_layout(self._window, key.code) or name
        return _NAMES.get(name, name)
