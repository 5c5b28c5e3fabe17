"""Make the sounds of the visual-world template: "Click on the", and the name of each picture.

    pip install piper-tts
    python stimuli/make_sentence_sounds.py

The names are the clips that make_voices.py made, so run that first. The voice is Piper's ljspeech.
"""

import shutil

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from eyespy.speech.clips import FOLDER, RATE_HZ
from eyespy.stimuli.new_study import PICTURES, TEMPLATES

MODEL = "en/en_US/ljspeech/medium/en_US-ljspeech-medium"
SOUNDS = TEMPLATES / "visual-world" / "sounds"
ROOM_S = 0.8
"""From the start of the phrase to the name. Silence before the phrase makes up the length."""


def carrier():
    files = (
        hf_hub_download("rhasspy/piper-voices", MODEL + end) for end in (".onnx", ".onnx.json")
    )
    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)
    said = next(
        iter(PiperVoice.load(*files).synthesize("[[kl\u02c8\u026ak \u0254n \u00f0\u0259]]", steady))
    )
    sound = soxr.resample(said.audio_float_array, said.sample_rate, RATE_HZ)
    loud = np.flatnonzero(np.abs(sound) > 0.02 * np.abs(sound).max())
    sound = sound[max(loud[0] - RATE_HZ // 100, 0) : loud[-1] + RATE_HZ // 100]
    return np.pad(0.5 * sound / np.abs(sound).max(), (round(ROOM_S * RATE_HZ) - len(sound), 0))


if __name__ == "__main__":
    SOUNDS.mkdir(exist_ok=True)
    soundfile.write(SOUNDS / "click-on-the.flac", carrier(), RATE_HZ)
    for picture in PICTURES.glob("*.png"):
        shutil.copyfile(FOLDER / f"{picture.stem}_ljspeech.flac", SOUNDS / f"{picture.stem}.flac")
