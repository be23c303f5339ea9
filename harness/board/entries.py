"""Every submission, checked and scored again from its prediction files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from harness import plugins
from harness.board.views import View, views
from harness.errors import HarnessError
from harness.metrics import Counts, Scores, score_counts, tally
from harness.predictions import read_predictions
from harness.statistics import Estimate, difference, estimate
from harness.submissions import METADATA, read_metadata, seed_folder
from harness.task import Reported, Task, TaskData


@dataclass(frozen=True)
class Standing:
    """An entry's headline metric in one view."""

    value: float
    low: float
    high: float
    spread: float | None
    level_with_best: bool
    """Whether the 95% interval of its paired difference from the best entry holds zero."""


@dataclass(frozen=True)
class Entry:
    task: str
    name: str
    scores: dict[str, Scores]
    """The mean over its seeds, by split and metric. Empty if it was made for other data, so cannot be ranked."""
    standings: dict[str, Standing]
    """By view."""
    metadata: dict[str, Any]


@dataclass(frozen=True)
class Board:
    task: Task
    views: Sequence[View]
    entries: Sequence[Entry]
    """Best first."""
    official: Sequence[Reported]


_Read = tuple[dict[str, Any], dict[str, Counts]]
"""An entry's metadata and, by split, its counts for each seed and expression."""


def read_boards(submissions: Path, given: Sequence[Task] = ()) -> list[Board]:
    """A broken entry is an error: none is dropped in silence."""
    if not submissions.is_dir():
        raise HarnessError(f"{submissions} does not exist. Make an entry with `harness submit`, or give --submissions.")
    boards, problems, tasks = [], [], {task.name: task for task in given}
    for task_folder in _folders(submissions):
        data, read = None, []
        for path in sorted(task_folder.glob("[!.]*"), key=lambda path: path.name):
            try:
                data = data or TaskData(tasks.get(task_folder.name) or plugins.task(task_folder.name))
                read.append(_read_entry(path, data))
            except HarnessError as error:
                problems.append(f"{path}: {error}")
        if data and not problems:
            boards.append(_board(data, read))
    if problems:
        raise HarnessError("\n".join(["The board was not written. Mend or remove these entries:", *problems]))
    return boards


def _folders(parent: Path) -> list[Path]:
    return sorted((path for path in parent.glob("[!.]*") if path.is_dir()), key=lambda path: path.name)


def _read_entry(folder: Path, data: TaskData) -> _Read:
    task = data.task
    if any(path.is_symlink() for path in [folder.parent, folder, *folder.rglob("*")]):
        raise HarnessError("it holds a link. Replace that with the file itself.")
    if not folder.is_dir():
        raise HarnessError("an entry is a folder. Make one from this file with `harness submit`.")
    metadata = read_metadata(folder)
    if (metadata["task"], metadata["name"]) != (task.name, folder.name):
        raise HarnessError(f"its {METADATA} is that of {metadata['task']}/{metadata['name']}. Submit it again.")
    seeds = [folder / seed_folder(seed) for seed in metadata["seeds"]]
    if set(seeds) != set(_folders(folder)):
        raise HarnessError(f"its folders are not those of the seeds in {METADATA}. Submit it again.")
    if metadata["task_version"] != task.version:
        return metadata, {}
    if task.ranked not in metadata["splits"] or task.ranked in (metadata["trained_on"] or ()):
        raise HarnessError(f"it needs predictions for {task.ranked}, the ranked split, and no training on it.")
    counts = {}
    for split, gold in metadata["splits"].items():
        task.check_split(split)
        if gold == data[split].gold_digest:
            answers = [read_predictions(seed / task.file_name(split), data, split)[1] for seed in seeds]
            if data[split].answers is not None:
                counts[split] = np.stack([tally(task.kind, data[split], own) for own in answers])
    return metadata, counts if task.ranked in counts else {}


def _board(data: TaskData, read: Sequence[_Read]) -> Board:
    task, shown = data.task, views(data)
    standings: list[dict[str, Standing]] = [{} for _ in read]
    for view in shown:
        estimates = {
            i: estimate(task.kind, task.metric, counts[view.split][:, view.expressions])
            for i, (_, counts) in enumerate(read)
            if view.split in counts
        }
        if estimates:
            best = max(estimates.values(), key=lambda own: round(own.value, 12))
            for i, own in estimates.items():
                standings[i][view.name] = _standing(own, best)
    entries = [
        Entry(
            task.name,
            metadata["name"],
            {split: _mean(data, split, own) for split, own in counts.items()},
            found,
            metadata,
        )
        for (metadata, counts), found in zip(read, standings, strict=True)
    ]
    entries.sort(key=lambda entry: -entry.standings[task.ranked].value if entry.scores else 1)
    return Board(task, shown, entries, task.official(data.folder) if task.official else ())


def _standing(own: Estimate, best: Estimate) -> Standing:
    """Rounded, so that the last bits of a machine's arithmetic do not reach the files."""
    value, low, high = (round(number, 8) for number in (own.value, own.low, own.high))
    spread = None if own.spread is None else round(own.spread, 8)
    return Standing(value, low, high, spread, difference(best, own).high >= -1e-12)


def _mean(data: TaskData, split: str, counts: Counts) -> Scores:
    seeds = [score_counts(data.task.kind, data[split], own, data.task.metric) for own in counts]
    return {metric: fmean(seed[metric] for seed in seeds) for metric in seeds[0]}
