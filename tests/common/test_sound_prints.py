import numpy as np
import pytest
import soundfile
import soxr

from eyespy.common.sound_prints import SoundPrint


def trial(seed, seconds):
    """A quiet room, and a buzz at a random moment."""
    rng = np.random.default_rng(seed)
    sound, at = rng.normal(0, 1e-3, seconds * 48000), rng.integers(9600, 48000)
    sound[at : at + 14400] += 0.2 * np.sign(np.sin(np.arange(14400) * rng.uniform(0.02, 0.03)))
    return sound


@pytest.mark.parametrize("seconds", [2, 7])
@pytest.mark.parametrize("rate_hz", [8000, 22050, 44100])
def test_a_print_survives_another_format_but_no_shift_or_other_sound(tmp_path, seconds, rate_hz):
    def saved(sound, hz=rate_hz, name="b.flac"):
        soundfile.write(tmp_path / name, soxr.resample(sound, 48000, hz), hz)
        return SoundPrint.of(tmp_path / name)

    sound = trial(rate_hz, seconds)
    recorded = saved(sound, 48000, "a.wav")
    assert saved(np.column_stack([sound, sound]) / 3).is_like(recorded)
    for other in (np.roll(sound, -48 * 25), sound[48 * 10 :], trial(1, seconds)):
        assert not saved(other).is_like(recorded)
