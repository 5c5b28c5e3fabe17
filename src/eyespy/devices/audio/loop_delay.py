"""Finding our own chirps in what the microphone heard."""

import numpy as np

from eyespy.devices.audio.sounds import Playable, Samples

LONGEST_MS = 900


def find_delay(heard: Samples, probe: Playable, starts: list[int]) -> int | None:
    """Return how many samples late ``probe``, played at each of ``starts``, is in ``heard``.

    A delay counts only if every repeat shows it. The first strong arrival is the direct sound,
    even if an echo is louder.
    """
    size = 1 << (len(heard) + len(probe.samples)).bit_length()
    spectrum = np.fft.rfft(heard, size) * np.fft.rfft(probe.samples, size).conj()
    # Leaving out the negative frequencies gives the correlation's envelope.
    match = np.abs(np.fft.ifft(spectrum, size))
    lags = LONGEST_MS * probe.rate_hz // 1000
    shared = np.min([match[start : start + lags] for start in starts], axis=0)
    if shared.max() <= max(6 * float(np.median(shared)), 1e-9):
        return None
    first = int(np.argmax(shared >= 0.5 * shared.max()))
    return first + int(shared[first : first + probe.rate_hz // 2000].argmax())
