"""Our Whisper layers against the transformers library's, on a small model with random weights."""

import numpy as np
import pytest
import torch
import transformers

from eyespy.speech.recognition.mel import PEAK, log_mel
from eyespy.speech.recognition.network import Whisper
from tests.speech.trials import said

TOKENS = torch.tensor([[3, 9, 4, 7, 5]] * 2)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    torch.manual_seed(0)
    sizes = {"layers": 2, "attention_heads": 4, "ffn_dim": 48}
    config = transformers.WhisperConfig(
        vocab_size=50,
        d_model=32,
        max_source_positions=20,
        init_std=0.2,
        **{f"{part}_{name}": n for part in ("encoder", "decoder") for name, n in sizes.items()},
        **{f"{name}_token_id": 1 for name in ("pad", "bos", "eos", "decoder_start")},
    )
    theirs = transformers.WhisperForConditionalGeneration(config).eval()
    with torch.no_grad():
        for weight in theirs.parameters():  # biases start at zero, which would hide their absence
            weight += 0.1 * torch.randn_like(weight)
    theirs.save_pretrained(folder := tmp_path_factory.mktemp("model"))
    return theirs.requires_grad_(False), Whisper(folder, torch.device("cpu"), torch.float32)


def test_the_next_token_is_as_in_transformers(models):
    theirs, ours = models
    mel = torch.randn(2, 80, 40)
    expected = theirs(mel, decoder_input_ids=TOKENS).logits[:, -1].softmax(1)
    torch.testing.assert_close(ours.decode(TOKENS, ours.encode(mel)[1])[0], expected)


def test_shared_memory_is_exact_when_made_from_the_same_sound(models):
    theirs, ours = models
    mel = torch.randn(1, 80, 40)
    mel[:, :, 23:] = 0  # as the padding of a shorter input is
    expected = theirs(mel, decoder_input_ids=TOKENS[:1]).logits[:, -1].softmax(1)
    whole, whole_heard = ours.encode(mel)
    _, preamble = ours.decode(TOKENS[:1, :3], whole_heard)
    silence, heard_silence = (m.select(slice(None), slice(14, None)) for m in (whole, whole_heard))
    _, heard = ours.encode(mel[:, :, :28].repeat(2, 1, 1), silence)
    found, _ = ours.decode(TOKENS[:, 3:], heard, heard_silence, preamble)
    torch.testing.assert_close(found, expected.repeat(2, 1))


def test_texts_that_are_read_together_do_not_see_each_other(models):
    _, ours = models
    silence = ours.encode(torch.randn(1, 80, 12))[1]
    heard = ours.encode(torch.randn(2, 80, 28))[1]
    preambles = [ours.decode(TOKENS[:1, at], silence)[1] for at in (slice(2), slice(1, 5))]
    tokens = torch.tensor([[6, 8], [2, 11]])
    alone = [ours.decode(tokens[:, [n]], heard, silence, preambles[n])[0] for n in range(2)]
    together = ours.decode_each(tokens, heard, silence, preambles)
    torch.testing.assert_close(together, torch.stack(alone))


@pytest.mark.parametrize("bins", [80, 128])
def test_the_spectrogram_is_as_in_transformers(bins):
    clip = np.pad(said("seven"), 400)
    extractor = transformers.WhisperFeatureExtractor(feature_size=bins)
    expected = extractor(PEAK * clip / np.abs(clip).max(), sampling_rate=16000).input_features[0]
    np.testing.assert_allclose(log_mel(clip, 100, bins, depth=8), expected[:, :100], atol=0.002)


def test_reading_on_from_the_past_is_reading_all_at_once(models):
    _, ours = models
    heard = ours.encode(torch.randn(2, 80, 40))[1]
    _, past = ours.decode(TOKENS[:, :3], heard)
    stepwise, _ = ours.decode(TOKENS[:, 3:], heard, past=past)
    torch.testing.assert_close(stepwise, ours.decode(TOKENS, heard)[0])
