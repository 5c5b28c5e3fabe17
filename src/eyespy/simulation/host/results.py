"""What pylink makes of each result of SR Research's C library: a value, nothing, or an error."""

from collections.abc import Callable
from functools import wraps
from typing import Any

UNKNOWN_COMMAND, ESCAPE, LINK_TERMINATED = 1, 27, -100
_COMMAND = {
    UNKNOWN_COMMAND: "Unknown Command",
    -1: "Unexpected EOL",
    -2: "Syntax error",
    -3: "Bad value",
    -4: "Extra characters at EOL",
    -5: "Error reading configuration file",
    -6: "Configuration matching ID not found",
    -7: "Cannot change or apply command in current mode",
    -8: "Eye Video Feature is not enabled or Eye Video command failed",
    -9: "Requested tracking speed is not available or requires camera upgrade.",
    -10: "File operation error",
    -11: "Calibration point coverage incomplete or Drift correction failed. Re-calibrate",
    -12: "No valid fixation in range",
    -13: "Drift correction angle too large",
    -14: "Incorrect mode or stage for remote cal target or not is correct mode for online drift "
    "correction",
    -15: "EyeLink 3 headband required",
    -16: "Marker camera not enabled",
    -17: "Cannot change edf file compression setting while the file is open.",
    -18: "CR mode is disabled or locked active",
    -19: "Cannot write preamble to EDF file",
    -20: "Macro error",
    -30: "Cyclopean mode not available",
    -31: "Command not supported.",
    LINK_TERMINATED: "Link terminated or tracker not connected",
}
_ERRORS = {
    "doTrackerSetup": {ESCAPE: "Escape key pressed"},
    "doDriftCorrect": {
        ESCAPE: "Escape key pressed",
        -1: "Invalid tracker mode",
        -2: "Tracker not connected",
    },
    "sendCommand": _COMMAND,
    "openDataFile": _COMMAND,
    "closeDataFile": _COMMAND | {LINK_TERMINATED: "Cannot close file"},
    "receiveDataFile": {
        -1: "File size is negative",
        -2: "Cannot create local file",
        -3: "File transfer cancelled",
        -4: "File transfer aborted",
        -5: "Error writing file",
        -6: "Link terminated",
    },
}
_SILENT = ("doTrackerSetup", "bitmapBackdrop", "stopRecording", "setOfflineMode", "exitCalibration")
"""These return None, however badly they fared."""


def as_pylink(call: Callable[..., int]) -> Callable[..., Any]:
    """Turn a method that returns the C library's result into pylink's method of that name."""
    name = call.__name__

    @wraps(call)
    def method(connection: Any, *arguments: Any) -> int | None:
        planted = connection.faults.results.get(name)
        code = planted.pop(0) if planted else call(connection, *arguments)
        if error := _ERRORS.get(name, {}).get(code):
            raise RuntimeError(error)
        return None if name in _SILENT else code

    return method
