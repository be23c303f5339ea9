"""A frozen encoder's hidden states, computed once and memory-mapped from the cache."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from harness.files import digest, locked, whole
from harness.neural.encoder import Encoder
from harness.neural.tokens import Tokens

Vectors = NDArray[np.float32]

VERSION = 1
SHARD_ROWS = 1024
"""Rows are cached in shards, each keyed by its content: an interrupted run loses one at most, and tasks share some."""


def frozen_states(
    encoder: Encoder, rows: Sequence[Tokens], layer: int, *, span_only: bool, also: Collection[int] = ()
) -> list[Vectors]:
    """Each row's vectors at `layer`: all its tokens', or its span's. The layers in `also` are cached on the way."""
    shards = [rows[start : start + SHARD_ROWS] for start in range(0, len(rows), SHARD_ROWS)]
    reads = [[tokens.span if span_only else list(range(len(tokens))) for tokens in shard] for shard in shards]
    model = [VERSION, encoder.pretrained.revision, encoder.compute.identity]
    folders = [
        encoder.context.cache / "states" / digest([model, [(t.ids, t.types) for t in shard], read])[:32]
        for shard, read in zip(shards, reads, strict=True)
    ]
    to_do = [i for i, folder in enumerate(folders) if not _file(folder, layer).exists()]
    for i in encoder.context.track(to_do, "Encoding"):
        with locked(folders[i]):
            if layers := [each for each in {layer, *also} if not _file(folders[i], each).exists()]:
                _encode(encoder, shards[i], reads[i], layers, folders[i])

    vectors: list[Vectors] = []
    for folder, read in zip(folders, reads, strict=True):
        mapped = np.asarray(np.load(_file(folder, layer), mmap_mode="r"))
        vectors += np.split(mapped, np.cumsum([len(own) for own in read[:-1]], dtype=int))
    return vectors


def join(vectors: Sequence[Vectors], device: torch.device) -> Tensor:
    return torch.from_numpy(np.concatenate(vectors)).to(device)


def _file(folder: Path, layer: int) -> Path:
    return folder / f"{layer}.npy"


def _encode(encoder: Encoder, shard: Sequence[Tokens], read: list[list[int]], layers: list[int], folder: Path) -> None:
    pieces: dict[int, dict[int, Tensor]] = {layer: {} for layer in layers}
    for group in encoder.passes(shard):
        for layer, states in encoder.states([shard[i] for i in group], layers, [read[i] for i in group]).items():
            pieces[layer] |= zip(group, states.float().cpu().split([len(read[i]) for i in group]), strict=True)
    for layer, by_row in pieces.items():
        with whole(_file(folder, layer)) as draft:
            np.save(draft, torch.cat([by_row[i] for i in range(len(shard))]).numpy())
