"""A user's files, or a Hub data set, as a labelling task."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from harness.errors import HarnessError
from harness.examples import Example, Label, Split
from harness.files import digest
from harness.own_data.rows import read_examples, read_labels
from harness.own_data.settings import SUFFIXES, Settings, read_settings
from harness.own_data.storage import UNSPLIT, read_splits
from harness.task import DEV, TRAIN, Task

TEST = "test"
HELD_OUT = 0.15
"""The share of the expressions for dev, and for test, where the data comes unsplit."""

Labelled = list[tuple[Example, Label | None]]


def locate_data(name: str) -> str | None:
    """The path or Hub name that `--task` stands for, if any. A bare name finds a file in the working folder."""
    for candidate in [name, *(name + suffix for suffix in (".toml", *SUFFIXES))]:
        if Path(candidate).expanduser().exists():
            return candidate
    return name if "/" in name or Path(name).suffix in (".toml", *SUFFIXES) else None


def own_task(given: str) -> Task:
    settings = read_settings(given)
    parts: dict[str, Labelled] = {}
    for part, rows in read_splits(settings).items():
        parts[part] = list(zip(read_examples(rows, settings), read_labels(rows, settings), strict=True))
    if parts.keys() in ({UNSPLIT}, {TRAIN}):
        parts = _by_expression(parts.popitem()[1], settings)
    splits = {name: _split(name, parts.get(name, []), settings) for name in (TRAIN, DEV, TEST)}
    predicted = [name for name in (DEV, TEST) if splits[name].examples]
    if not (scored := [name for name in predicted if splits[name].answers is not None]):
        raise HarnessError(f"{settings.data} has no labelled dev or test rows. For bare ones, use `harness predict`.")
    known = set(splits[TRAIN].expressions)
    return Task(
        settings.name,
        settings.description,
        lambda split, data: splits[split],
        splits=predicted,
        ranked=scored[-1],
        metric=settings.metric,
        glossary=settings.lexicon,
        one_shot=known >= set(splits[scored[-1]].expressions),
        credit=settings.credit,
        location=given,
    )


def _split(name: str, rows: Labelled, settings: Settings) -> Split:
    if twice := [id_ for id_, count in Counter(example.id for example, _ in rows).items() if count > 1]:
        raise HarnessError(f"{settings.data}: two {name} rows have the id {twice[0]}. Give each its own.")
    bare = [example for example, label in rows if label is None]
    if bare and (name != TEST or len(bare) < len(rows)):
        raise HarnessError(
            f"{settings.data}: {len(bare):,} of the {name} rows have no label, such as {bare[0].sentence[:60]!r}. "
            "Label or remove them. Only a whole test split may be unlabelled."
        )
    return Split([example for example, _ in rows], None if bare else {example.id: label for example, label in rows})


def _by_expression(rows: Labelled, settings: Settings) -> dict[str, Labelled]:
    """No expression is in two splits, however it is capitalised or hyphenated, and the rows' order does not count."""

    def key(example: Example) -> str:
        return digest(re.findall(r"\w+", example.expression.casefold()))

    keys: Sequence[str] = sorted({key(example) for example, _ in rows})
    if len(keys) < 3:
        raise HarnessError(
            f"{settings.data} has {len(keys)} of the 3 expressions that a split by expression needs. "
            "Add more, or give a folder of files named train, dev and test."
        )
    size = max(1, round(HELD_OUT * len(keys)))
    place = dict(zip(keys, [TEST] * size + [DEV] * size + [TRAIN] * (len(keys) - 2 * size), strict=True))
    parts: dict[str, Labelled] = {TRAIN: [], DEV: [], TEST: []}
    for row in sorted(rows, key=lambda row: (key(row[0]), row[0].id)):
        parts[place[key(row[0])]].append(row)
    return parts
