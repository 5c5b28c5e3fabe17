"""Writing down each call of pylink and its reply, while `doctor --bundle` asks for that."""

import reprlib
from typing import Any

from eyespy.devices.interfaces import Clock
from eyespy.devices.tracker import CALL_LOG

_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 200
_BRIEF.maxtuple = 12


class LoggedLink:
    def __init__(self, link: Any, clock: Clock) -> None:
        self._logged, self._clock = link, clock

    def __getattr__(self, name: str) -> Any:
        def call(*arguments: object) -> object:
            start_ms, reply = self._clock.now_ms(), None
            try:
                reply = getattr(self._logged, name)(*arguments)
            except RuntimeError as fault:
                reply = fault
                raise
            finally:
                took_ms = self._clock.now_ms() - start_ms
                told = name, _BRIEF.repr(arguments), _BRIEF.repr(reply)
                CALL_LOG.debug("%.1f\t%.1f\t%s\t%s\t%s", start_ms, took_ms, *told)
            return reply

        return call
