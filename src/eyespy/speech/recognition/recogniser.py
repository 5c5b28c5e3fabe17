"""Scoring short sounds against a closed list of words with Whisper.

Each sound is decoded with the list as the text before it, which gives the answers' probabilities,
and without, which shows whether it is rather some other word or no speech at all.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from eyespy.speech.recognition import transcriber
from eyespy.speech.recognition.hearing import Hearing
from eyespy.speech.recognition.model_files import kept_while_unchanged
from eyespy.speech.recognition.network import Memory
from eyespy.speech.recognition.script import Tokens
from eyespy.speech.recognition.transcriber import PER_POSITION, Transcriber, batches, positions_for
from eyespy.speech.recognition.vocabulary import Vocabulary
from eyespy.speech.timing.spectra import RATE_HZ, Floats
from eyespy.speech.timing.utterances import Cut
from eyespy.study.settings.speech import Answers

_LONGEST = 160  # positions given to one sound
_WORTH_FOLLOWING = 0.005
_ROOM_FOR_TWO_WORDS = RATE_HZ * 450 // 1000
_RARE, _COMMON = 2e-5, 2e-3  # how often the model writes a word on hearing mere noise
_PROFILE_PARTS = 4


@kept_while_unchanged
def load(folder: Path, answers_json: str) -> "Recogniser":
    """Return the recogniser for these answer settings, made once a process."""
    answers = Answers.model_validate_json(answers_json)
    return Recogniser(transcriber.load(folder, answers.language), answers)


class Recogniser:
    """One model, prepared for one list of answers."""

    @torch.inference_mode()
    def __init__(self, model: Transcriber, answers: Answers) -> None:
        self.transcriber, self._script = model, model.script
        self._network = network = model.network
        self._vocabulary = vocabulary = Vocabulary(model.script, answers)
        # All but the last token of each text, which they share, is read once over the stand-in.
        self._preambles = [
            network.decode(torch.tensor([text[:-1]]), model.silence_after(0))[1]
            for text in (model.script.start, *vocabulary.primers())
        ]

        # "Bye" and "thanks" come to the model whatever it hears; "tree" only if it was said.
        habit = network.decode(torch.tensor([model.script.start]), model.silence_after(0))[0][0]
        self._rival_weight = _RARE / (_RARE + habit)
        self._rival_weight[list(vocabulary.following[()])] = 0
        self._rival_weight[model.script.end_of_text :] = 0
        # For the same reason a synonym such as "oh" counts for less than it seems to.
        self._word_weight = np.ones(len(vocabulary.words), np.float32)
        for tokens, word in vocabulary.spellings.items():
            is_synonym = vocabulary.words[word] not in vocabulary.main_words
            if is_synonym and len(tokens) == 1 and habit[tokens[0]] > _COMMON:
                self._word_weight[word] = 0.7

    @torch.inference_mode()
    def hear(self, cuts: Sequence[Cut], again: bool = False) -> list[Hearing]:
        """Return what each cut sounds like. Cuts of like length are heard together.

        ``again`` alters the sound, so that the mistakes are not those of the first hearing.
        """
        heard: dict[int, Hearing] = {}
        clips = [cut.clip for cut in cuts]
        for batch in batches([min(positions_for(clip), _LONGEST) for clip in clips]):
            encoded = self.transcriber.encode([clips[n] for n in batch], again, _LONGEST)
            heard.update(zip(batch, self._hear([cuts[n] for n in batch], *encoded), strict=True))
        return [heard[index] for index in range(len(cuts))]

    def _hear(self, cuts: Sequence[Cut], states: Tensor, heard: Memory) -> list[Hearing]:
        vocabulary = self._vocabulary
        tokens = torch.full((len(cuts), len(self._preambles)), self._script.start[-1])
        silence = self.transcriber.silence_after(len(heard.log_weight))
        free, *primed = self._network.decode_each(tokens, heard, silence, self._preambles)
        rivals = (torch.stack([free, primed[0]]) * self._rival_weight).topk(2).values.sum((0, 2))
        spelt = np.mean(
            [
                self._spell(text, heard, p)
                for text, p in zip(self._preambles[1:], primed, strict=True)
            ],
            axis=0,
        )
        word_of = np.array(list(vocabulary.spellings.values()))
        spelt *= self._word_weight[word_of]
        spellings = list(vocabulary.spellings)
        long = {
            n: spellings[spelt[n].argmax()]
            for n, cut in enumerate(cuts)
            if cut.core.stop - cut.core.start > _ROOM_FOR_TWO_WORDS
        }
        going_on = self._going_on(heard, long)
        hearings = []
        for n, cut in enumerate(cuts):
            words = np.bincount(word_of, spelt[n], len(vocabulary.words))
            hearings.append(
                Hearing(
                    np.bincount(vocabulary.answer_of, words).astype(np.float32),
                    vocabulary.words[words.argmax()],
                    float(rivals[n]),
                    float(free[n, self._script.annotations].sum()),
                    n in going_on,
                    _profile(states[n].float().cpu().numpy(), cut.core),
                )
            )
        return hearings

    def _spell(self, preamble: Memory, heard: Memory, first_token: Tensor) -> Floats:
        """Return the probability of each spelling, shaped (clips, spellings)."""
        following = self._vocabulary.following
        column = {tokens: n for n, tokens in enumerate(self._vocabulary.spellings)}
        spelt = np.zeros((len(first_token), len(column)), np.float32)
        paths: list[tuple[int, Tokens, float]] = [(n, (), 1.0) for n in range(len(first_token))]
        chances = first_token
        while True:
            longer = []
            for (clip, tokens, chance), next_token in zip(paths, chances.numpy(), strict=True):
                for token in following[tokens]:
                    path, reached = (*tokens, token), chance * next_token[token]
                    if path in column:
                        spelt[clip, column[path]] = reached
                    if path in following and reached > _WORTH_FOLLOWING:
                        longer.append((clip, path, reached))
            if not (paths := longer):
                return spelt
            chances = self._decode(preamble, heard, [p[0] for p in paths], [p[1] for p in paths])

    def _going_on(self, heard: Memory, spelling: dict[int, Tokens]) -> set[int]:
        """Return the clips in which the text is unlikely to end after their spelling."""
        found = set()
        for length in set(map(len, spelling.values())):
            clips = [clip for clip, tokens in spelling.items() if len(tokens) == length]
            chances = self._decode(
                self._preambles[0], heard, clips, [spelling[clip] for clip in clips]
            )
            ends = chances[:, self._script.endings].sum(1).tolist()
            found |= {clip for clip, end in zip(clips, ends, strict=True) if end < 0.25}
        return found

    def _decode(
        self, preamble: Memory, heard: Memory, clips: list[int], written: Sequence[Tokens]
    ) -> Tensor:
        """Return next-token probabilities for some clips, each after tokens of one length."""
        tokens = torch.tensor([(self._script.start[-1], *tokens) for tokens in written])
        silence = self.transcriber.silence_after(len(heard.log_weight))
        return self._network.decode(tokens, heard.select(clips), silence, preamble)[0]


def _profile(states: Floats, core: slice) -> Floats:
    """Average the encoder's states over equal parts of the word, whatever its length."""
    last = min(core.stop / PER_POSITION + 3, len(states))
    first = np.clip(core.start / PER_POSITION - 3, 0, last - 1)
    width = (last - first) / _PROFILE_PARTS
    centres = first + (np.arange(_PROFILE_PARTS)[:, None] + 0.5) * width
    weights = np.exp(-2 * ((np.arange(len(states)) + 0.5 - centres) / width) ** 2).astype("f4")
    profile: Floats = (weights / weights.sum(axis=1, keepdims=True) @ states).ravel()
    return profile
