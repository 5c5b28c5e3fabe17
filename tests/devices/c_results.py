"""One table of results of SR Research's C library, and what a link makes of each of them.

Run as a program, this puts the table to real pylink, whose C functions `c_source` stands in for.
"""

import json
import os
import sys
from pathlib import Path

ANY = (*range(-130, 131), 1000)
COUNTS = (0, 1, 2, 3, 200)
# Each call of the driver: the C function behind it, its arguments, and that function's results.
# Without a function, the call is made as it is, on a link with nothing to report.
CALLS = {
    "doDriftCorrect": ("do_drift_correct", (512, 384, 1, 1), ANY),
    "doTrackerSetup": ("do_tracker_setup", (), ANY),
    "exitCalibration": ("exit_calibration", (), ANY),
    "sendCommand": ("eyecmd_printf", ("clear_screen 0",), ANY),
    "sendMessage": ("eyelink_send_message_ex", ("TRIALID 1",), ANY),
    "openDataFile": ("open_data_file", ("A.EDF",), ANY),
    "closeDataFile": ("close_data_file", (), ANY),
    "receiveDataFile": ("receive_data_file_feedback64", ("A.EDF", "a.edf"), ANY),
    "setOfflineMode": ("set_offline_mode", (), ANY),
    "startRecording": ("start_recording", (1, 1, 1, 1), ANY),
    "isRecording": ("check_recording", (), ANY),
    "stopRecording": ("stop_recording", (), ANY),
    "bitmapBackdrop": ("el_bitmap_to_backdrop", (1, 1, [[(0, 0, 0)]], 0, 0, 1, 1, 0, 0, 4), ANY),
    "isConnected": ("eyelink_is_connected", (), (-1, 0, 1, 2)),
    "getTrackerVersion": ("eyelink_get_tracker_version", (), COUNTS),
    "getNextData": ("eyelink_get_next_data", (), COUNTS),
    "getFloatData": (None, (), [None]),
    "getNewestSample": (None, (), [None]),
    "getLastButtonPress": (None, (), [None]),
    "getCalibrationMessage": (None, (), [None]),
    "getTrackerVersionString": (None, (), [None]),
    "trackerTime": (None, (), [None]),
    "close": (None, (), [None]),
}
_BY_TYPE = ("getTrackerVersionString", "trackerTime")  # The values are each tracker's own.


def c_source():
    """Return C functions that answer with a number from the environment, if there is one."""
    functions = (
        f'long {name}() {{ char *given = getenv("C_{name}"); '
        f"return given ? atol(given) : {-1 if call == 'isConnected' else 0}; }}"
        for call, (name, _, _) in CALLS.items()
        if name
    )
    return "\n".join(["#include <stdlib.h>", *functions, ""])


def outcomes(link, plant):
    """Return what each call returns or raises, after `plant(call, code)`."""
    found = {}
    for call, (function, arguments, codes) in CALLS.items():
        for code in codes:
            if function:
                plant(call, code)
            try:
                value = getattr(link, call)(*arguments)
                outcome = repr(type(value) if call in _BY_TYPE else value)
            except Exception as fault:
                outcome = repr(fault)
            found[f"{call} {code}"] = outcome
        if function:
            plant(call, None)
    return found


def plant_in_c(call, code):
    name = f"C_{CALLS[call][0]}"
    if code is None:
        del os.environ[name]
    else:
        os.environ[name] = str(code)


if __name__ == "__main__":
    assert not Path("/proc/net/route").read_text().splitlines()[1:], "this needs `unshare -n`"
    import pylink

    Path(sys.argv[1]).write_text(json.dumps(outcomes(pylink.EyeLink(None), plant_in_c)))
