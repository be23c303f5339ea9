"""Logistic regression over frozen span vectors, and a correction for each expression that training has."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from harness.adapter import Context, Labels, Training
from harness.adapters.baselines import is_name
from harness.adapters.span import Span
from harness.errors import HarnessError
from harness.examples import IDIOMATIC, LABELS, Example, Prediction
from harness.files import read_text, write_json
from harness.inputs import Input
from harness.neural.checkpoints import write_tensors
from harness.neural.encoder import Encoder
from harness.neural.span_classifier import NO_SPANS
from harness.neural.states import span_states

WEIGHTS, EXPRESSIONS = "linear.safetensors", "expressions.json"
NAME_SCALE, MIN_NAME_SPREAD = 0.3, 0.1
OWN_SLOPE, OWN_BIAS = 40.0, 30.0
"""The prior variances of an expression's own weights and bias, chosen by simulating one-shot training."""


class FrozenSpan:
    """A row with no span is left out of training, and gets an abstention."""

    def __init__(self, span: Span, context: Context) -> None:
        self.span, self.context, self.encoder = span, context, Encoder(span, context)
        self.tensors: dict[str, Tensor] = {}
        self.known: dict[str, int] = {}
        """By expression, its row of `tensors["own"]`."""

    def _means(self, inputs: Sequence[Input]) -> Tensor:
        """Over the span's tokens, and the three layers around three quarters of the depth."""
        middle, rows = round(self.encoder.depth * 3 / 4), self.encoder.tokenize(inputs, self.span.max_tokens)
        layers = range(middle - 1, min(middle + 1, self.encoder.depth) + 1)
        by_layer = (span_states(self.encoder, rows, layer, also=layers) for layer in layers)
        total = sum(np.stack([own.sum(0) / max(1, len(own)) for own in states]) for states in by_layer)
        return torch.from_numpy(total) / len(layers)

    def _vectors(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        places = {text: i for i, text in enumerate(sorted({example.expression for example in examples}))}
        alone = self._means([Input.alone(text, text) for text in places])
        return {
            "context": self._means(self.span.inputs(examples, self.context)),
            "alone": alone[[places[example.expression] for example in examples]],
            "name": torch.tensor([[float(is_name(example))] for example in examples]),
        }

    def _features(self, vectors: dict[str, Tensor]) -> Tensor:
        """What the sentence does to the expression's vector, whether it is a name, and a constant."""
        z = {key: (own - self.tensors[f"{key}.mean"]) / self.tensors[f"{key}.sd"] for key, own in vectors.items()}
        contrast = (z["context"] - self.span.contrast * z["alone"]) / z["context"].shape[1] ** 0.5
        return torch.cat([contrast, NAME_SCALE * z["name"], torch.ones_like(z["name"])], dim=1).double()

    def fit(self, training: Training) -> "FrozenSpan":
        placed = [row for row in zip(training.examples, training.labels, strict=True) if row[0].spans]
        if not placed:
            raise HarnessError(NO_SPANS)
        vectors = self._vectors([example for example, _ in placed])
        spreads = {key: values.std(0, correction=0) for key, values in vectors.items()}
        # With few expressions some dimensions hardly vary, and would blow up on a new one.
        least = spreads["context"].median().item() / 4 or 1.0
        for key, values in vectors.items():
            self.tensors[f"{key}.mean"] = values.mean(0)
            self.tensors[f"{key}.sd"] = spreads[key].clamp(min=least if key != "name" else MIN_NAME_SPREAD)
        features = self._features(vectors)
        targets = torch.tensor([label == IDIOMATIC for _, label in placed], dtype=torch.float64)
        balance = 0.5 / torch.where(targets > 0, targets.mean(), 1 - targets.mean())
        variances = _variances(features, 1 / self.span.penalty, 100.0)
        shared = logistic(features, targets, variances, torch.zeros_like(targets), balance)

        rows = defaultdict(list)
        for i, (example, _) in enumerate(placed):
            rows[_key(example)].append(i)
        own_weights = []
        for own in rows.values():
            centre = features[own].mean(0)
            centre[-1] = 0
            offsets, variances = features[own] @ shared, _variances(features, OWN_SLOPE, OWN_BIAS)
            weights = logistic(features[own] - centre, targets[own], variances, offsets, torch.ones_like(offsets))
            weights[-1] -= weights @ centre
            own_weights.append(weights)
        self.known = {key: i for i, key in enumerate(rows)}
        self.tensors |= {"shared": shared, "own": torch.stack(own_weights).float()}
        return self

    def label(self, examples: Sequence[Example]) -> Labels:
        found = {}
        if placed := [example for example in examples if example.spans]:
            for example, features in zip(placed, self._features(self._vectors(placed)), strict=True):
                row = self.known.get(_key(example))
                p = (features @ (self.tensors["shared"] + (0 if row is None else self.tensors["own"][row]))).sigmoid()
                found[example] = Prediction(LABELS[bool(p < 0.5)], p.item())
        return [found.get(example) for example in examples]

    def save(self, folder: Path) -> None:
        write_tensors(self.tensors, folder / WEIGHTS)
        write_json(folder / EXPRESSIONS, self.known)

    def load(self, folder: Path) -> "FrozenSpan":
        self.tensors, self.known = load_file(folder / WEIGHTS), json.loads(read_text(folder / EXPRESSIONS))
        return self


def _key(example: Example) -> str:
    return f"{example.language} {example.expression.casefold()}"


def _variances(features: Tensor, slope: float, bias: float) -> Tensor:
    return torch.tensor([slope] * (features.shape[1] - 1) + [bias], dtype=features.dtype)


def logistic(features: Tensor, targets: Tensor, variances: Tensor, offsets: Tensor, row_weights: Tensor) -> Tensor:
    """The likeliest weights under a Gaussian prior, by Newton's method with step halving."""
    scaled = features * variances.sqrt()
    # The solution lies in the span of the rows, so a few rows need only as many coordinates.
    basis = torch.linalg.qr(scaled.T).Q if len(scaled) < scaled.shape[1] else None
    x = scaled if basis is None else scaled @ basis

    def loss(w: Tensor) -> Tensor:
        fit = torch.nn.functional.binary_cross_entropy_with_logits(
            offsets + x @ w, targets, row_weights, reduction="sum"
        )
        return fit + w @ w / 2

    w, identity = x.new_zeros(x.shape[1]), torch.eye(x.shape[1], dtype=x.dtype)
    for _ in range(100):
        p = (offsets + x @ w).sigmoid()
        gradient = x.T @ (row_weights * (p - targets)) + w
        step = torch.linalg.solve(x.T @ (x * (row_weights * p * (1 - p))[:, None]) + identity, gradient)
        if gradient @ step < 1e-10:
            break
        while loss(w - step) > loss(w):
            step /= 2
        w = w - step
    return variances.sqrt() * (w if basis is None else basis @ w)
