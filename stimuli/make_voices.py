"""Make the spoken words that eyespy ships, with three of Piper's synthetic voices.

    pip install piper-tts
    python stimuli/make_voices.py [FOLDER]

The voices come from huggingface.co/rhasspy/piper-voices. All three were trained on public-domain
LibriVox readings: ljspeech through the LJ Speech data set. Piper says a single word differently
each time, and sometimes babbles, so each word is made several times and the take that eyespy
recognises best is kept. The clips therefore say nothing about how well real voices are recognised.
Only clips that FOLDER lacks are made: delete one to have it made again.
"""

import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from eyespy.simulation.voices import cut_synthetic
from eyespy.speech.answers import find_answers
from eyespy.speech.clips import FOLDER, RATE_HZ
from eyespy.stimuli.new_study import PICTURES
from eyespy.study.settings.speech import DIGIT_WORDS, Answers
from eyespy.study.settings.tasks import Verbal

SPEAKERS = {
    "cori": "en/en_GB/cori/high/en_GB-cori-high",
    "john": "en/en_US/john/medium/en_US-john-medium",
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
}
COLOURS = "red green blue yellow orange purple pink brown black white grey"
WORDS = [*(words[0] for words in DIGIT_WORDS.values()), "continue", *COLOURS.split()]
WORDS += sorted(picture.stem for picture in PICTURES.glob("*.png"))
TAKES, TRIES, LONGEST_S = 4, 30, 0.8
STYLE = SynthesisConfig(noise_scale=0.5, noise_w_scale=0.7)


def takes_of(voice, word):
    """Yield the takes that have clear edges and the length of one word."""
    for ending in islice(cycle(".!,?"), TRIES):
        said = next(iter(voice.synthesize(word.capitalize() + ending, STYLE)))
        clip = cut_synthetic(said.audio_float_array, said.sample_rate)
        if clip is not None and len(clip) < LONGEST_S * RATE_HZ:
            yield clip * 0.5 / np.abs(clip).max()


def recognise(clips):
    """Return the recogniser's row for each clip, heard as the answer in a short, quiet trial."""
    verbal = Verbal(windows_ms=((0, 1500),), duration_ms=2000, audio_tail_ms=0)
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        wavs = [Path(folder, f"{number}.wav") for number in range(len(clips))]
        for wav, clip in zip(wavs, clips, strict=True):
            trial = rng.normal(0, 1e-3, 2 * RATE_HZ)
            trial[RATE_HZ // 2 :][: len(clip)] += clip / 2
            soundfile.write(wav, trial, RATE_HZ)
        words = {word: (word,) for word in WORDS} | {"grey": ("grey", "gray")}
        return find_answers(wavs, verbal, Answers(words=words))


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for speaker, name in SPEAKERS.items():
        wanted = [word for word in WORDS if not (folder / f"{word}_{speaker}.flac").exists()]
        if not wanted:
            continue
        model, settings = (
            hf_hub_download("rhasspy/piper-voices", name + end) for end in (".onnx", ".onnx.json")
        )
        voice = PiperVoice.load(model, settings)
        takes = [(word, clip) for word in wanted for clip in islice(takes_of(voice, word), TAKES)]
        heard = recognise([clip for _, clip in takes]).assign(word=[word for word, _ in takes])
        right = heard[(heard["answer"] == heard["word"]) & (heard["status"] == "accepted")]
        best = right.loc[right.groupby("word")["confidence"].idxmax()]
        for take, word in best["word"].items():
            soundfile.write(folder / f"{word}_{speaker}.flac", takes[take][1], RATE_HZ)
        lacking = sorted(set(wanted) - set(best["word"]))
        print(f"{speaker}: least confidence {best['confidence'].min():.2f}; lacks {lacking}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else FOLDER)
