"""A digit classifier that knows only the pixels which its glimpses have shown."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from eyespy.common.progress import track
from eyespy.learning.attention.glimpses import MOST_GLIMPSES, Greys
from eyespy.learning.scanpaths import Floats

_BATCH = 128
_SHIFT_PX = 1


def new_network() -> nn.Module:
    """Return a network from two planes, the ink seen and the pixels seen, to ten logits."""
    return nn.Sequential(
        nn.Conv2d(2, 24, 5, stride=2, padding=2, bias=False),
        nn.BatchNorm2d(24),
        nn.ReLU(inplace=True),
        nn.Conv2d(24, 48, 3, stride=2, padding=1, bias=False),
        nn.BatchNorm2d(48),
        nn.ReLU(inplace=True),
        nn.Conv2d(48, 64, 3, stride=2, padding=1, bias=False),
        nn.BatchNorm2d(64),
        nn.ReLU(inplace=True),
        nn.Flatten(),
        nn.Linear(64 * 4 * 4, 128),
        nn.ReLU(inplace=True),
        nn.Linear(128, 10),
    )


def _view(images: Greys, seen: NDArray[np.bool_]) -> torch.Tensor:
    planes = np.stack([images * seen, seen * np.uint8(128)], axis=-1)
    return torch.from_numpy(planes).permute(0, 3, 1, 2) / 255


def train_network(
    images: Greys, labels: Greys, first_seen: Sequence[Greys], epochs: int, seed: int
) -> nn.Module:
    """Train one network on every policy alike, so that only their glimpses tell policies apart.

    Each digit comes with a random policy's path, cut after a random number of glimpses.
    """
    rng = np.random.default_rng(seed)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = new_network().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    batches = max(1, len(images) // _BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, epochs * batches + 1)
    paths, targets = np.stack(first_seen), torch.from_numpy(labels.astype(np.int64))
    for _ in track(range(epochs), "Epochs"):
        for batch in np.array_split(rng.permutation(len(images)), batches):
            counts = rng.integers(1, MOST_GLIMPSES + 1, (len(batch), 1, 1))
            seen = paths[rng.integers(len(paths), size=len(batch)), batch] < counts
            shift = rng.integers(-_SHIFT_PX, _SHIFT_PX + 1, 2)
            view = _view(np.roll(images[batch], shift, (1, 2)), np.roll(seen, shift, (1, 2)))
            optimiser.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(network(view), targets[batch]))
            optimiser.step()
            schedule.step()
    return network.eval()  # type: ignore[no-any-return]


def beliefs(network: nn.Module, images: Greys, first_seen: Greys) -> Floats:
    """Return each numeral's probability after each glimpse: (digits, glimpses, 10)."""
    found = np.empty((len(images), MOST_GLIMPSES, 10), np.float32)
    with torch.inference_mode():
        for start in range(0, len(images), _BATCH):
            part = slice(start, start + _BATCH)
            for step in range(MOST_GLIMPSES):
                view = _view(images[part], first_seen[part] <= step)
                found[part, step] = network(view).softmax(1).numpy()
    return found
