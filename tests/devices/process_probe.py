"""A lab's script with no `if __name__` guard, which holds Python's lock while it records."""

import json

import numpy as np

from eyespy.devices.audio.sounds import tone
from eyespy.devices.audio.stream import AudioStream
from eyespy.devices.clock import SystemClock
from eyespy.devices.lab import load_sounddevice
from eyespy.simulation.clock import block_ms
from eyespy.study.settings.rig import Audio

clock = SystemClock()
with AudioStream(load_sounddevice(), Audio(buffer_ms=150), clock) as audio:
    first_ms = clock.now_ms() + audio.lead_ms + 100
    audio.play(tone(50, 4000, audio.rate_hz, level=0.001))  # Silence would pass for a muted one.
    for after_ms in (0, 1500):
        audio.play(tone(1000, 100, audio.rate_hz), first_ms + after_ms)
    for _ in range(5):
        block_ms(clock, 400)
    clip = audio.cut(first_ms - 100, first_ms + 2200)
    audio.renew()
loud = np.flatnonzero(np.abs(clip.samples) > 500)
starts = loud[np.diff(loud, prepend=-clip.rate_hz) > clip.rate_hz // 20]
apart_ms = np.diff(1000 * starts / clip.rate_hz).tolist()
print(json.dumps({"apart_ms": apart_ms, "lost": clip.overruns, "reopened": audio.reopenings}))
