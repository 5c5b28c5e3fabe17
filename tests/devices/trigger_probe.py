"""Sends markers to an LSL inlet in this process, inside a namespace without a network."""

import fcntl
import json
import socket
import struct
from pathlib import Path

from eyespy.devices.clock import SystemClock
from eyespy.devices.triggers import Triggers
from eyespy.study.settings.rig import TriggerSettings

_SET_FLAGS, _UP = 0x8914, 1


def raise_loopback():
    """A new namespace's only interface is down. Refuse to run in any other."""
    assert not Path("/proc/net/route").read_text().splitlines()[1:], "this needs `unshare -n`"
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))


def inlet_of(name):
    import pylsl

    (stream,) = pylsl.resolve_byprop("name", name, timeout=20)
    inlet = pylsl.StreamInlet(stream, recover=False)
    inlet.open_stream(timeout=20)
    return inlet


def main():
    raise_loopback()
    clock = SystemClock()
    triggers = Triggers(TriggerSettings(lsl_stream="eyespy é"), clock)
    triggers.open()
    found = {"unheard": [triggers.unheard]}
    inlet = inlet_of("eyespy é")
    clock.sleep_ms(300)
    found["unheard"].append(triggers.unheard)
    triggers.begin_trial(7, {"Trigger": "42"})
    onset_ms = clock.now_ms()
    triggers.send("STIMULUS_ON", onset_ms)
    triggers.send("BEEP 1", onset_ms + 150)
    clock.sleep_ms(400)
    triggers.mark("KEY ü", onset_ms + 200)
    samples = [inlet.pull_sample(timeout=10) for _ in range(4)]
    found["markers"] = [(name, 1000 * (stamp - samples[1][1])) for (name,), stamp in samples]
    triggers.close()
    print(json.dumps(found))


if __name__ == "__main__":
    main()
