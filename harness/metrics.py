"""Metrics, computed from counts. Counts add up over rows, so any group of expressions is scored by summing theirs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness.examples import LABELS, Answer, Example, Kind, Split

Counts = NDArray[np.float64]
Scores = dict[str, float]

HITS_AT = (1, 10)
SLICED = ("macro_f1", "accuracy", "mrr")


@dataclass(frozen=True)
class Tally:
    """A row of counts for each (language, expression).

    Labels: the confusion matrix (gold by predicted, flattened), then the rows answered.
    Rankings: the rows, the sum of reciprocal ranks, the hits, then the rows answered.
    """

    kind: Kind
    expressions: list[tuple[str, str]]
    counts: Counts


def best_rank(split: Split, example: Example, ranking: Answer) -> float:
    """The place of the first right answer, not counting the expression itself. Infinite if there is none."""
    right = split.gold(example) or ()
    others = (candidate for candidate in ranking or () if not split.is_itself(example, candidate))
    return next((rank for rank, candidate in enumerate(others, 1) if candidate in right), np.inf)


def _row_counts(kind: Kind, split: Split, example: Example, answer: Answer) -> list[float]:
    if kind == "rank":
        rank = best_rank(split, example, answer)
        return [1, 1 / rank, *(rank <= k for k in HITS_AT), answer is not None]
    gold = LABELS.index(split.gold(example))
    predicted = gold if answer == LABELS[gold] else 1 - gold  # An abstention counts as the wrong label.
    return [*(cell == 2 * gold + predicted for cell in range(4)), answer is not None]


def tally(kind: Kind, split: Split, answers: Mapping[str, Answer]) -> Tally:
    expressions = sorted({(e.language, e.expression) for e in split.examples})
    index = {key: i for i, key in enumerate(expressions)}
    rows = np.array([_row_counts(kind, split, e, answers[e.id]) for e in split.examples], dtype=float)
    counts = np.zeros((len(expressions), rows.shape[1]))
    np.add.at(counts, [index[e.language, e.expression] for e in split.examples], rows)
    return Tally(kind, expressions, counts)


def _ratio(part: Counts, total: Counts) -> Counts:
    return part / np.where(total == 0, 1, total)


def confusion(counts: Counts) -> Counts:
    return counts[..., :4].reshape(*counts.shape[:-1], 2, 2)


def metrics(kind: Kind, counts: Counts) -> dict[str, Counts]:
    """Every metric of summed counts. Leading axes are kept, so many groups are scored at once."""
    if kind == "rank":
        names = ["mrr", *(f"hits_at_{k}" for k in HITS_AT), "coverage"]
        return {name: counts[..., i] / counts[..., 0] for i, name in enumerate(names, 1)}
    matrix = confusion(counts)
    right, gold, predicted = matrix.diagonal(0, -2, -1), matrix.sum(-1), matrix.sum(-2)
    by_label = {
        "precision": _ratio(right, predicted),
        "recall": _ratio(right, gold),
        "f1": _ratio(2 * right, gold + predicted),
    }
    return {
        # As in scikit-learn, a label that is neither gold nor predicted is left out of the mean.
        "macro_f1": by_label["f1"].sum(-1) / (gold + predicted > 0).sum(-1),
        "accuracy": right.sum(-1) / gold.sum(-1),
        "coverage": counts[..., 4] / gold.sum(-1),
        **{f"{name}_{label}": values[..., i] for i, label in enumerate(LABELS) for name, values in by_label.items()},
    }


def score_answers(kind: Kind, split: Split, answers: Mapping[str, Answer]) -> Scores:
    """The metrics over all rows and, where there are several languages, the main ones for each as `METRIC/LANGUAGE`."""
    counted = tally(kind, split, answers)
    scores = {name: float(value) for name, value in metrics(kind, counted.counts.sum(0)).items()}
    languages = np.array([language for language, _ in counted.expressions])
    if len(set(languages)) > 1:
        for language in sorted(set(languages)):
            sliced = metrics(kind, counted.counts[languages == language].sum(0))
            scores |= {f"{name}/{language}": float(sliced[name]) for name in SLICED if name in sliced}
    return scores


def show(metric: str, value: float) -> str:
    """MRR as a fraction, the rest as percentages."""
    return f"{value:.3f}" if metric.startswith("mrr") else f"{100 * value:.2f}"
