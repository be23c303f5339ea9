"""Intervals and paired tests, by a bootstrap that resamples expressions and seeds.

Errors cluster by expression, so resampling rows would give intervals that are far too narrow.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from harness.examples import Kind
from harness.metrics import Counts, metric_of

RESAMPLES = 2000
LEVEL = 0.95


@dataclass(frozen=True)
class Estimate:
    value: float
    """The mean over seeds."""
    low: float
    high: float
    spread: float | None
    """The standard deviation over seeds, if there are several."""
    draws: Counts = field(repr=False, compare=False)


@dataclass(frozen=True)
class Difference:
    value: float
    low: float
    high: float
    p: float
    """Two-sided, and not corrected for other comparisons."""


@lru_cache(maxsize=64)
def _times_drawn(items: int, resamples: int, seed: int) -> Counts:
    """How often each resample (row) draws each item. NumPy promises never to change RandomState's stream."""
    drawn = np.random.RandomState(seed).randint(items, size=(resamples, items), dtype=np.int32)
    cells = drawn + items * np.arange(resamples)[:, None]
    return np.bincount(cells.ravel(), minlength=resamples * items).reshape(resamples, items).astype(float)


def _interval(draws: Counts) -> tuple[float, float]:
    """The percentile interval, between the nearest draws as `numpy.quantile` has it, at a tenth of its cost."""
    places = np.array([1 - LEVEL, 1 + LEVEL]) / 2 * (len(draws) - 1)
    low, high = np.interp(places, np.arange(len(draws)), np.sort(draws))
    return float(low), float(high)


def estimate(kind: Kind, metric: str, counts: Counts, resamples: int = RESAMPLES) -> Estimate:
    """`counts` is by seed and expression.

    Every system meets the same resamples of the expressions, so differences are paired. Two systems' seeds have
    nothing to do with each other, so each system draws its own.
    """
    seeds, expressions, _ = counts.shape
    by_seed = metric_of(kind, metric, counts.sum(1))
    draws = metric_of(kind, metric, _times_drawn(expressions, resamples, 0) @ counts)
    if seeds > 1:
        draws = draws * _times_drawn(seeds, resamples, zlib.crc32(counts.round(6).astype("<f8").tobytes())).T
    draws = draws.sum(0) / seeds
    return Estimate(float(by_seed.mean()), *_interval(draws), float(by_seed.std(ddof=1)) if seeds > 1 else None, draws)


def difference(first: Estimate, other: Estimate) -> Difference:
    """How far `other` is above `first`."""
    gaps = other.draws - first.draws
    beyond = min(np.sum(gaps <= 1e-12), np.sum(gaps >= -1e-12))
    return Difference(other.value - first.value, *_interval(gaps), min(1.0, float(2 * (beyond + 1) / (len(gaps) + 1))))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction for making all these comparisons at once."""
    corrected, highest = [0.0] * len(p_values), 0.0
    for place, i in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        corrected[i] = highest = min(1.0, max(highest, (len(p_values) - place) * p_values[i]))
    return corrected


def contributions(kind: Kind, metric: str, first: Counts, other: Counts) -> Counts:
    """For each expression, what `first` would gain with `other`'s answers on that expression alone."""
    ours, theirs = first.mean(0), other.mean(0)
    return metric_of(kind, metric, ours.sum(0) - ours + theirs) - metric_of(kind, metric, ours.sum(0))
