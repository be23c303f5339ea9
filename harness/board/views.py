"""What a board can be ranked by: a split, or a slice of its expressions."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness.examples import Answer, Split
from harness.task import TRAIN, TaskData


@dataclass(frozen=True)
class View:
    name: str
    split: str
    expressions: NDArray[np.bool_]
    """Which of the split's expressions it holds."""
    rows: int
    note: str = ""


def _labels(split: Split) -> dict[tuple[str, str], set[Answer]]:
    seen = defaultdict(set)
    for example in split.examples:
        seen[example.language, example.expression].add(split.gold(example))
    return seen


def views(data: TaskData) -> list[View]:
    """The ranked split comes first. A slice that is empty or whole is left out."""
    task, found = data.task, []
    trained = _labels(data[TRAIN]) if task.one_shot else {}
    for name in sorted(task.splits, key=lambda name: name != task.ranked):
        split = data[name]
        if split.answers is None:
            continue
        keys, gold = split.expressions, _labels(split)
        slices = {language: ([own == language for own, _ in keys], "") for language, _ in keys}
        if task.kind == "label":
            note = "Expressions that have both labels in this split, where only context helps."
            slices["both labels"] = [len(gold[key]) > 1 for key in keys], note
        if task.one_shot:
            note = "Expressions whose training rows do not all have one label, so that UNATT abstains."
            slices["left open by UNATT"] = [len(trained.get(key, ())) != 1 for key in keys], note
        sizes = np.bincount(split.expression_of_row)
        found.append(View(name, name, np.ones(len(keys), bool), len(split.examples)))
        found += [
            View(f"{name} {title}", name, np.array(held), int(sizes[held].sum()), note)
            for title, (held, note) in slices.items()
            if any(held) and not all(held)
        ]
    return found
