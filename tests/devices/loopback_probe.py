"""Plays beeps through real PortAudio, hears them again, and prints how they were timed."""

import json
import os
import subprocess
import sys

import numpy as np

from eyespy.devices.audio.sounds import tone
from eyespy.devices.audio.stream import AudioStream
from eyespy.devices.clock import SystemClock
from eyespy.devices.lab import load_sounddevice
from eyespy.study.settings.rig import Audio

AFTER_MS = np.array([0, 333.3, 1012.7, 4500])


def measure(trials):
    """Run this file in a process whose microphone is the virtual loudspeaker."""
    env = os.environ | {"PULSE_SOURCE": "spk.monitor"}
    command = [sys.executable, __file__, str(trials)]
    return json.loads(subprocess.check_output(command, env=env, timeout=60 + 30 * trials))


def trial(audio):
    first_ms = audio.clock.now_ms() + audio.lead_ms + 150
    # The virtual loudspeaker is otherwise digitally silent, like a muted microphone.
    audio.play(tone(50, 6500, audio.rate_hz, level=0.001))
    for after_ms in AFTER_MS:
        audio.play(tone(1000, 100, audio.rate_hz), first_ms + after_ms)
    clip = audio.cut(first_ms - 100, first_ms + 4800)
    loud = np.flatnonzero(np.abs(clip.samples) > 500)
    starts = loud[np.diff(loud, prepend=-clip.rate_hz) > clip.rate_hz // 20]
    heard_ms = clip.start_ms + clip.speed * 1000 * starts / clip.rate_hz
    return {"heard_ms": (heard_ms - first_ms).tolist(), "overruns": clip.overruns}


if __name__ == "__main__":
    with AudioStream(load_sounddevice(), Audio(), SystemClock()) as stream:
        found = {"loop_delay_ms": stream.measure_loop_delay(), "timing": stream.timing}
        print(json.dumps(found | {"trials": [trial(stream) for _ in range(int(sys.argv[1]))]}))
