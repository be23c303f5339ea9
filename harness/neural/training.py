"""The one training loop."""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from harness.errors import HarnessError
from harness.examples import LABELS, Prediction
from harness.files import whole
from harness.neural.devices import Compute
from harness.progress import say, track

MAX_GRADIENT_NORM = 1.0
SECONDS_BETWEEN_CHECKPOINTS = 180
DIVERGED = "Training diverged: the model no longer gives numbers. Lower learning_rate."


def as_predictions(logits: Tensor) -> list[Prediction]:
    if not logits.isfinite().all():
        raise HarnessError(DIVERGED)
    return [Prediction(LABELS[p < 0.5], p) for p in logits.float().softmax(-1)[:, 0].tolist()]


def shuffled_batches(rows: Sequence[int], epochs: int, size: int, seed: int) -> list[list[int]]:
    generator = random.Random(seed)
    orders = [generator.sample(rows, len(rows)) for _ in range(epochs)]
    return [order[start : start + size] for order in orders for start in range(0, len(order), size)]


def warm_up_and_decay(peak: float, warmup: float, steps: int) -> Callable[[int], float]:
    """A linear rise over the first `warmup` share of the steps, then a linear fall to zero."""
    rising = round(warmup * steps)
    return lambda step: peak * ((step + 1) / rising if step < rising else (steps - step) / (steps - rising))


def train(
    parameters: Mapping[str, nn.Parameter],
    batches: Sequence[list[int]],
    losses: Callable[[list[int]], Iterable[Tensor]],
    rate: Callable[[int], float],
    compute: Compute,
    seed: int,
    checkpoints: Path | None = None,
) -> Iterator[int]:
    """Take an Adam step for each batch, and yield the number taken so far.

    `losses` gives a batch's loss in parts, each of which is freed before the next is computed. With `checkpoints`, a
    run that is started again continues, and ends with the weights of an unbroken one.
    """
    optimizer = torch.optim.AdamW(list(parameters.values()), weight_decay=0.0, fused=True)
    file = checkpoints / "training.safetensors" if checkpoints else None
    first = _restore(file, parameters, optimizer) if file and file.exists() else 0
    saved = time.monotonic()
    with compute.repeatable():
        for step in track(range(first, len(batches)), "Training"):
            torch.manual_seed(seed * 1_000_003 + step)  # So dropout needs no saved state.
            for loss in losses(batches[step]):
                loss.backward()
            nn.utils.clip_grad_norm_(parameters.values(), MAX_GRADIENT_NORM, foreach=compute.device.type != "mps")
            optimizer.param_groups[0]["lr"] = rate(step)
            optimizer.step()
            optimizer.zero_grad()
            if file and time.monotonic() - saved >= SECONDS_BETWEEN_CHECKPOINTS:
                _save(file, step + 1, parameters, optimizer)
                saved = time.monotonic()
            yield step + 1
    if not all(parameter.isfinite().all() for parameter in parameters.values()):
        raise HarnessError(DIVERGED)


def _save(file: Path, steps: int, parameters: Mapping[str, nn.Parameter], optimizer: torch.optim.Optimizer) -> None:
    tensors = {"steps": torch.tensor(steps)} | {f"weights/{name}": weight.data for name, weight in parameters.items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"adam/{index}/{key}": value for key, value in state.items()}
    with whole(file) as draft:
        save_file(tensors, draft)


def _restore(file: Path, parameters: Mapping[str, nn.Parameter], optimizer: torch.optim.Optimizer) -> int:
    tensors, state = load_file(file), optimizer.state_dict()
    for name, parameter in parameters.items():
        parameter.data.copy_(tensors[f"weights/{name}"])
    for name, tensor in tensors.items():
        if name.startswith("adam/"):
            _, index, key = name.split("/")
            state["state"].setdefault(int(index), {})[key] = tensor.clone()
    optimizer.load_state_dict(state)
    say(f"Continuing from step {int(tensors['steps'])}")
    return int(tensors["steps"])
