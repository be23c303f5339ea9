"""The leaderboard: every submission, checked and scored again from its prediction files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from harness import plugins
from harness.errors import HarnessError
from harness.metrics import Scores
from harness.schema import read_checked
from harness.scoring import score_folder
from harness.submissions import METADATA, seed_folder
from harness.task import TaskData


@dataclass(frozen=True)
class Entry:
    task: str
    name: str
    scores: dict[str, Scores]
    """The mean over its seeds, by split and metric. Empty if it was made for other data, so cannot be ranked."""
    metadata: dict[str, Any]


def read_entries(submissions: Path) -> list[Entry]:
    """By task, best first. A broken entry is an error: none is dropped in silence."""
    if not submissions.is_dir():
        raise HarnessError(f"{submissions} does not exist. Make an entry with `harness submit`, or give --submissions.")
    entries, problems = [], []
    for task_folder in _folders(submissions):
        data, found = None, []
        for folder in _folders(task_folder):
            try:
                data = data or TaskData(plugins.task(task_folder.name))
                found.append(_read_entry(folder, data))
            except HarnessError as error:
                problems.append(f"{folder}: {error}")
        if data:
            ranked, metric = data.task.ranked, data.task.metric
            entries += sorted(found, key=lambda entry: -entry.scores.get(ranked, {}).get(metric, -1))
    if problems:
        raise HarnessError("\n".join(["The board was not written. Mend or remove these entries:", *problems]))
    return entries


def _folders(parent: Path) -> list[Path]:
    return sorted((path for path in parent.glob("[!.]*") if path.is_dir()), key=lambda path: path.name)


def _read_entry(folder: Path, data: TaskData) -> Entry:
    task = data.task
    if any(path.is_symlink() for path in [folder, *folder.rglob("*")]):
        raise HarnessError("it holds a link. Replace that with the file itself.")
    metadata = read_checked(folder / METADATA, "submission")
    if (metadata["task"], metadata["name"]) != (task.name, folder.name):
        raise HarnessError(f"its {METADATA} is that of {metadata['task']}/{metadata['name']}. Submit it again.")
    seeds = [folder / seed_folder(seed) for seed in metadata["seeds"]]
    if set(seeds) != set(_folders(folder)):
        raise HarnessError(f"its folders are not those of the seeds in {METADATA}. Submit it again.")
    if metadata["task_version"] != task.version:
        return Entry(task.name, folder.name, {}, metadata)
    for split in metadata["splits"]:
        task.check_split(split)
    if task.ranked not in metadata["splits"]:
        raise HarnessError(f"it has no predictions for {task.ranked}, the ranked split.")
    same = [split for split, gold in metadata["splits"].items() if gold == data[split].gold_digest()]
    scores = _mean([score_folder(seed, data, same) for seed in seeds]) if task.ranked in same else {}
    return Entry(task.name, folder.name, scores, metadata)


def _mean(seeds: Sequence[dict[str, Scores]]) -> dict[str, Scores]:
    return {
        split: {metric: fmean(seed[split][metric] for seed in seeds) for metric in scores}
        for split, scores in seeds[0].items()
    }
