"""The paper's one-dimensional convolutional network. Only this classifier needs torch."""

import math
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from torch.nn import functional

from eyespy.learning.scanpaths import ClassLabels, Floats

_BATCH = 128
_LEAST_EPOCHS = 10


class CurveCnn(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One convolution, a ReLU, two dense layers and a softmax over a feature vector.

    The paper gives that outline, the kernel's length and 1,000 steps (500 epochs of two). The
    widths and the optimiser (SGD with momentum on centred input) are our choice. A table too
    large for ten epochs in ``steps`` gets ten epochs.
    """

    def __init__(
        self,
        filters: int = 8,
        kernel: int = 5,
        hidden: int = 32,
        steps: int = 1000,
        rate: float = 0.01,
        random_state: int = 0,
    ) -> None:
        self.filters = filters
        self.kernel = kernel
        self.hidden = hidden
        self.steps = steps
        self.rate = rate
        self.random_state = random_state

    def fit(self, X: Floats, y: ClassLabels) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.mean_ = np.mean(X, axis=0)
        inputs, targets = self._centred(X), torch.as_tensor(codes)
        generator = torch.Generator().manual_seed(self.random_state)
        shapes = self._shapes()
        layers = [torch.zeros(shape, requires_grad=True) for shape in shapes]
        for weights in layers[::2]:
            torch.nn.init.xavier_uniform_(weights, generator=generator)
        optimiser = torch.optim.SGD(layers, self.rate, momentum=0.9, weight_decay=1e-4, fused=True)
        batches = max(1, len(codes) // _BATCH)
        for _ in range(max(_LEAST_EPOCHS, self.steps // batches)):
            for batch in torch.split(torch.randperm(len(codes), generator=generator), _BATCH)[
                :batches
            ]:
                optimiser.zero_grad()
                loss = functional.cross_entropy(_forward(layers, inputs[batch]), targets[batch])
                torch.autograd.backward(loss)
                optimiser.step()
        self.weights_ = torch.cat([layer.detach().flatten() for layer in layers]).numpy()
        return self

    def class_scores(self, X: Floats) -> Floats:
        """Return the logits, one column a class."""
        check_is_fitted(self)
        shapes = self._shapes()
        parts = torch.split(torch.tensor(self.weights_), [math.prod(shape) for shape in shapes])
        layers = [part.view(shape) for part, shape in zip(parts, shapes, strict=True)]
        batches = torch.split(self._centred(X), 1024)
        return torch.cat([_forward(layers, rows) for rows in batches]).numpy()

    def predict_proba(self, X: Floats) -> Floats:
        return torch.from_numpy(self.class_scores(X)).double().softmax(1).numpy()

    def predict(self, X: Floats) -> ClassLabels:
        best = self.class_scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _centred(self, X: Floats) -> torch.Tensor:
        return torch.as_tensor(np.asarray(X) - self.mean_, dtype=torch.float32)

    def _shapes(self) -> list[tuple[int, ...]]:
        """Return the shapes of each layer's weights and bias."""
        kernel = min(self.kernel, len(self.mean_))
        convolved = self.filters * (len(self.mean_) - kernel + 1)
        sizes = (self.filters, kernel), (self.hidden, convolved), (len(self.classes_), self.hidden)
        return [shape for size in sizes for shape in (size, size[:1])]


def _forward(layers: list[Any], inputs: torch.Tensor) -> torch.Tensor:
    kernels, bias, *dense = layers
    convolved = functional.conv1d(inputs[:, None], kernels[:, None], bias).relu_().flatten(1)
    return functional.linear(functional.linear(convolved, *dense[:2]), *dense[2:])
