"""From what a fitted adapter returns to checked answers by id."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.errors import HarnessError
from harness.examples import LABELS, Answer, Kind, Prediction, Split, label_of

RANKING_LENGTH = 100


def ask(fitted: Any, kind: Kind, split: Split) -> Any:
    examples = list(split.examples)
    return list(fitted.label(examples)) if kind == "label" else fitted.rank(examples, list(split.candidates.values()))


def to_answers(kind: Kind, split: Split, output: Any, seed: int) -> dict[str, Answer]:
    answers = _labels(split, list(output)) if kind == "label" else _rankings(split, output, seed)
    return {example.id: answer for example, answer in zip(split.examples, answers, strict=True)}


def details(kind: Kind, split: Split, output: Any) -> list[dict[str, object]]:
    """Probabilities and evidence, where the adapter gave any."""
    pairs = zip(split.examples, output, strict=True) if kind == "label" else ()
    return [
        {"id": example.id, "label": given.label}
        | ({} if given.probability is None else {"probability": round(float(given.probability), 6)})
        | dict(given.evidence or {})
        for example, given in pairs
        if isinstance(given, Prediction)
    ]


def _labels(split: Split, output: Sequence[Any]) -> list[Answer]:
    if len(output) != len(split.examples):
        raise HarnessError(f"The model gave {len(output)} labels for {len(split.examples)} examples. Give one each.")
    labels: list[Answer] = [label_of(given) for given in output]
    for label in labels:
        if label is not None and not (isinstance(label, str) and label in LABELS):
            raise HarnessError(f"The model gave the label {label!r}. Return 'idiomatic', 'literal' or None.")
    return labels


def _rankings(split: Split, output: Any, seed: int) -> list[Answer]:
    scores, ids = np.asarray(output, dtype=float), list(split.candidates)
    shape = (len(split.examples), len(ids))
    if scores.shape != shape or np.isnan(scores).any():
        raise HarnessError(f"The model must give a number for each example and candidate: shape {shape}, with no NaN.")
    rankings: list[Answer] = []
    for example, row in zip(split.examples, scores, strict=True):
        # Ties fall by lot, drawn anew for each example, so a constant scorer gets chance.
        lots = np.random.default_rng([seed, zlib.crc32(example.id.encode())]).random(len(ids))
        order = (ids[i] for i in np.lexsort((lots, -row)))
        rankings.append(tuple(id_ for id_ in order if not split.is_itself(example, id_))[:RANKING_LENGTH])
    return rankings
