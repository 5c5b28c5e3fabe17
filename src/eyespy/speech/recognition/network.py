"""Whisper's network (Radford et al. 2022), arranged for single words.

Whisper expects 30 s of sound, and a word fills a fiftieth of that. Here the layers run on the
word's own frames only. The silence after it and the text before it are the same for every word,
so their attention keys and values are computed once and passed in as a `Memory`.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from eyespy.speech.recognition.model_files import CONFIG, weight_files

_FEW = 8  # lengths are padded to a multiple of this, so that shapes recur


@dataclass(frozen=True)
class Memory:
    """What attention can look at."""

    layers: list[tuple[Tensor, Tensor]]
    """Keys and values, shaped (heads, clips, positions, width of a head)."""
    log_weight: Tensor
    """For each position, the logarithm of how many like it that it stands for."""

    @classmethod
    def of_clips(cls, parts: Sequence["Memory"]) -> "Memory":
        """Join the memories of clips of one length."""
        if len(parts) == 1:
            return parts[0]
        return cls(_joined(parts, 1), parts[0].log_weight)

    def select(self, clips: list[int] | slice, positions: slice = slice(None)) -> "Memory":
        layers = [(k[:, clips, positions], v[:, clips, positions]) for k, v in self.layers]
        return Memory(layers, self.log_weight[positions])


def _joined(memories: Sequence[Memory], axis: int) -> list[tuple[Tensor, Tensor]]:
    return [
        (torch.cat([k for k, _ in layer], axis), torch.cat([v for _, v in layer], axis))
        for layer in zip(*(memory.layers for memory in memories), strict=True)
    ]


def best_arithmetic() -> tuple[torch.device, torch.dtype]:
    """Return where to compute, and in 16 bits only if the processor has instructions for it."""
    if torch.cuda.is_available():
        return torch.device("cuda"), torch.float32
    native = torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.device("cpu"), torch.bfloat16 if native else torch.float32


class Whisper:
    """One model, from weights in the layout that the transformers library saves."""

    def __init__(self, folder: Path, device: torch.device, dtype: torch.dtype) -> None:
        config = json.loads((folder / CONFIG).read_bytes())
        self._device, self._dtype = device, dtype
        self.mel_bins: int = config["num_mel_bins"]
        self.positions: int = config["max_source_positions"]
        self._longest_text: int = config["max_target_positions"]
        self._heads: int = config["encoder_attention_heads"]
        self._encoder = [f"encoder.layers.{n}." for n in range(config["encoder_layers"])]
        self._decoder = [f"decoder.layers.{n}." for n in range(config["decoder_layers"])]
        self.decoder_shape = len(self._decoder), self._heads
        self._weights: dict[str, Tensor] = {}
        # Workers share a mapped file, but its pages would stay in memory beside converted weights.
        backend = "mmap" if dtype == torch.float32 else "pread"
        for shard in weight_files(folder):
            with safe_open(shard, "pt", backend=backend) as file:
                for name in file.keys():  # noqa: SIM118 (not a dict)
                    tensor = file.get_tensor(name).to(device, dtype)
                    self._weights[name.removeprefix("model.")] = tensor

    def encode(
        self, mel: Tensor, silence: Memory | None = None, positions: Tensor | None = None
    ) -> tuple[Memory, Memory]:
        """Hear log-mel spectrograms shaped (clips, bins, frames), two frames to a position.

        ``positions`` may rise in strides: each then stands for those up to the next one, and past
        the end of ``mel`` its last sound goes on. Returns the encoder's own memory, and the memory
        for the decoder.
        """
        x = mel.to(self._device, self._dtype).mT
        for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
            weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
            windows = functional.pad(x, (0, 0, 1, 1)).unfold(1, 3, stride).flatten(2)
            x = functional.gelu(functional.linear(windows, weight.flatten(1), bias))
        if positions is None:
            positions = torch.arange(x.shape[1])
        else:
            x = x[:, positions.clamp(max=x.shape[1] - 2)]  # the very last one sees the padding
        x = x.float() + self._weights["encoder.embed_positions.weight"][positions]
        log_weight = positions.diff(append=positions[-1:] + 1).log().to(self._device, self._dtype)
        own = Memory([], log_weight)
        for depth, layer in enumerate(self._encoder):
            normal = self._norm(x, f"{layer}self_attn_layer_norm")
            own.layers.append(self._keys_values(normal, f"{layer}self_attn"))
            x = x + self._attend(normal, f"{layer}self_attn", depth, own, silence)
            x = x + self._feed_forward(x, layer)
        x = self._norm(x, "encoder.layer_norm")
        heard = [self._keys_values(x, f"{layer}encoder_attn") for layer in self._decoder]
        return own, Memory(heard, log_weight)

    def decode(
        self,
        tokens: Tensor,
        heard: Memory,
        silence: Memory | None = None,
        preamble: Memory | None = None,
        past: Memory | None = None,
    ) -> tuple[Tensor, Memory]:
        """Read tokens shaped (clips, length) after the shared ``preamble`` and their own ``past``.

        Returns the probabilities of the next token, and the decoder's own memory.
        """
        shared, known = (len(each.log_weight) if each else 0 for each in (preamble, past))
        length = tokens.shape[1]
        future = torch.full((length, known + length), -torch.inf).triu(known + 1)
        positions = range(shared + known, shared + known + length)
        x, own = self._read(tokens, positions, future, heard, silence, preamble, past)
        return self._next_token(x[:, -1]), own

    def decode_each(
        self, tokens: Tensor, heard: Memory, silence: Memory, preambles: Sequence[Memory]
    ) -> Tensor:
        """Do as `decode` would for each preamble and its one token, shaped (clips, preambles).

        The weights are read only once. Returns probabilities shaped (preambles, clips, tokens).
        """
        lengths = [len(preamble.log_weight) for preamble in preambles]
        apart = torch.eye(len(preambles)).log()
        visible = apart.repeat_interleave(torch.tensor(lengths), 1).repeat(len(tokens), 1)
        joined = Memory(_joined(preambles, 2), visible.to(self._device, self._dtype))
        x, _ = self._read(tokens, lengths, apart, heard, silence, joined)
        return self._next_token(x).transpose(0, 1)

    def follow(
        self, texts: Sequence[Sequence[int]], start: Sequence[int], heard: Memory, silence: Memory
    ) -> list[float]:
        """Return each text's log probability for one clip after ``start``, but for a constant.

        The constant is that of the tokens with which they all begin.
        """
        x = self._read_whole([(*start, *text[:-1]) for text in texts], heard, silence)
        same = len(list(takewhile(lambda row: len(set(row)) == 1, zip(*texts, strict=False))))
        places = [(n, at) for n, text in enumerate(texts) for at in range(same, len(text))]
        rows, columns = torch.tensor(places, dtype=torch.long).view(-1, 2).T
        states = functional.pad(x[rows, columns + len(start) - 1], (0, 0, 0, -len(rows) % _FEW))
        chances = self._next_token(states)[range(len(rows)), [texts[n][at] for n, at in places]]
        return torch.zeros(len(texts)).index_add(0, rows, chances.log()).tolist()

    def attention(self, tokens: Sequence[int], heard: Memory, silence: Memory) -> Tensor:
        """Return where in one clip the decoder listens as it reads a text.

        These are logits, shaped (layers, heads, tokens, positions).
        """
        queries: list[Tensor] = []
        self._read_whole([tokens], heard, silence, queries)
        pairs = zip(queries, heard.layers, strict=True)
        logits = torch.stack(
            [each[:, 0].float() @ keys[:, 0].float().mT for each, (keys, _) in pairs]
        )
        return logits[:, :, : len(tokens)].mul(queries[0].shape[-1] ** -0.5).cpu()

    def _read_whole(
        self,
        texts: Sequence[Sequence[int]],
        heard: Memory,
        silence: Memory,
        queries: list[Tensor] | None = None,
    ) -> Tensor:
        """Read texts side by side. What pads their ends is in no token's past."""
        length = min(math.ceil(max(map(len, texts)) / _FEW) * _FEW, self._longest_text)
        tokens = torch.tensor([(*text, *[0] * (length - len(text))) for text in texts])
        future = torch.full((length, length), -torch.inf).triu(1)
        return self._read(tokens, range(length), future, heard, silence, None, None, queries)[0]

    def _read(
        self,
        tokens: Tensor,
        positions: Sequence[int],
        mask: Tensor,
        heard: Memory,
        silence: Memory | None,
        preamble: Memory | None,
        past: Memory | None = None,
        queries: list[Tensor] | None = None,
    ) -> tuple[Tensor, Memory]:
        """``queries`` collects those that each layer puts to the sound."""
        x = self._weights["decoder.embed_tokens.weight"][tokens.to(self._device)].float()
        x = x + self._weights["decoder.embed_positions.weight"][list(positions)]
        mask = mask.to(self._device, self._dtype)
        own = Memory([], mask.new_zeros(mask.shape[1]))
        for depth, layer in enumerate(self._decoder):
            normal = self._norm(x, f"{layer}self_attn_layer_norm")
            keys, values = self._keys_values(normal, f"{layer}self_attn")
            if past:
                old_keys, old_values = past.layers[depth]
                keys, values = torch.cat([old_keys, keys], 2), torch.cat([old_values, values], 2)
            own.layers.append((keys, values))
            x = x + self._attend(normal, f"{layer}self_attn", depth, own, preamble, mask)
            normal = self._norm(x, f"{layer}encoder_attn_layer_norm")
            if queries is not None:
                queries.append(self._project(normal, f"{layer}encoder_attn.q_proj"))
            x = x + self._attend(normal, f"{layer}encoder_attn", depth, heard, silence)
            x = x + self._feed_forward(x, layer)
        return x, own

    def _next_token(self, x: Tensor) -> Tensor:
        vocabulary = self._weights["decoder.embed_tokens.weight"]
        logits = functional.linear(self._norm(x, "decoder.layer_norm"), vocabulary).float()
        return torch.softmax(logits, -1, out=logits).cpu()

    def _linear(self, x: Tensor, name: str) -> Tensor:
        weight, bias = self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias")
        return functional.linear(x, weight, bias)

    def _norm(self, x: Tensor, name: str) -> Tensor:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return functional.layer_norm(x.to(self._dtype), x.shape[-1:], weight, bias)

    def _feed_forward(self, x: Tensor, layer: str) -> Tensor:
        wide = self._linear(self._norm(x, f"{layer}final_layer_norm"), f"{layer}fc1")
        return self._linear(functional.gelu(wide), f"{layer}fc2")

    def _project(self, x: Tensor, name: str) -> Tensor:
        by_head = self._linear(x, name).view(*x.shape[:2], self._heads, -1).permute(2, 0, 1, 3)
        return by_head.contiguous()

    def _keys_values(self, x: Tensor, name: str) -> tuple[Tensor, Tensor]:
        return self._project(x, f"{name}.k_proj"), self._project(x, f"{name}.v_proj")

    def _attend(
        self,
        x: Tensor,
        name: str,
        depth: int,
        own: Memory,
        shared: Memory | None,
        mask: Tensor | float = 0,
    ) -> Tensor:
        """Attend to the positions that all clips share, and to each clip's own."""
        queries = self._project(x, f"{name}.q_proj")
        queries *= queries.shape[-1] ** -0.5
        keys, values = own.layers[depth]
        if keys.shape[1] == 1:  # several texts for one clip are read as one long one
            queries = queries.flatten(1, 2)[:, None]
        logits = (queries @ keys.mT).add_(own.log_weight + mask)
        if shared is None:
            mixed = logits.softmax(-1) @ values
        else:
            # With the clips folded into the queries, nothing shared is copied for each clip.
            shared_keys, shared_values = (each[:, 0] for each in shared.layers[depth])
            far = torch.baddbmm(shared.log_weight, queries.flatten(1, 2), shared_keys.mT)
            weights = torch.cat([logits.flatten(1, 2), far], -1).softmax(-1)
            near, far = weights.tensor_split([keys.shape[2]], -1)
            mixed = near.view(logits.shape) @ values + (far @ shared_values).view(queries.shape)
        return self._linear(mixed.permute(1, 2, 0, 3).reshape(x.shape), f"{name}.out_proj")
