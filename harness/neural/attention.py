"""Attention within each example of a batch that is laid end to end."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from harness.neural.devices import has_flash, send


def attend(
    query: Tensor, key: Tensor, value: Tensor, asked: Sequence[int], lengths: Sequence[int], dropout: float
) -> Tensor:
    """The tensors are (token, head, feature). Each example has `asked` queries and `lengths` keys."""
    if query.is_cpu and query.requires_grad and query.dtype != torch.float32:
        with torch.autocast("cpu", enabled=False):  # The CPU's backward kernel is at least twice as fast in fp32.
            return attend_apart(query.float(), key.float(), value.float(), asked, lengths, dropout).to(query.dtype)
    if query.is_cpu:
        return attend_apart(query, key, value, asked, lengths, dropout)
    if has_flash(query.device, query.dtype) and not dropout and all(asked) and query.shape[-1] % 8 == 0:
        return attend_flash(query, key, value, asked, lengths)
    return attend_masked(query, key, value, asked, lengths, dropout)


def attend_apart(
    query: Tensor, key: Tensor, value: Tensor, asked: Sequence[int], lengths: Sequence[int], dropout: float
) -> Tensor:
    """One call for each run of examples of the same size: the least arithmetic, which suits a CPU."""
    runs = [(len(list(run)), *sizes) for sizes, run in itertools.groupby(zip(asked, lengths, strict=True))]
    query_rows, key_rows = [n * size for n, size, _ in runs], [n * size for n, _, size in runs]
    outputs = []
    for (n, _, _), *parts in zip(
        runs, query.split(query_rows), key.split(key_rows), value.split(key_rows), strict=True
    ):
        q, k, v = (part.unflatten(0, (n, -1)).transpose(1, 2) for part in parts)
        outputs.append(scaled_dot_product_attention(q, k, v, dropout_p=dropout).transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs)


def attend_flash(query: Tensor, key: Tensor, value: Tensor, asked: Sequence[int], lengths: Sequence[int]) -> Tensor:
    """One kernel, which is told where each example starts. It has no dropout."""
    from torch.nn.attention.varlen import varlen_attn

    askers, owners = (send(np.cumsum([0, *sizes], dtype=np.int32), query.device) for sizes in (asked, lengths))
    mixed = varlen_attn(query, key, value, askers, owners, max(asked), max(lengths))
    assert isinstance(mixed, Tensor)
    return mixed


def attend_masked(
    query: Tensor, key: Tensor, value: Tensor, asked: Sequence[int], lengths: Sequence[int], dropout: float
) -> Tensor:
    """One call with a block-diagonal mask, for any GPU. Its work grows with the square of a pass's tokens."""
    askers, owners = (send(np.repeat(np.arange(len(sizes)), sizes), query.device) for sizes in (asked, lengths))
    q, k, v = (part.transpose(0, 1)[None] for part in (query, key, value))
    return scaled_dot_product_attention(q, k, v, askers[:, None] == owners, dropout)[0].transpose(0, 1)
