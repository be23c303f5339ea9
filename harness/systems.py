"""A system's predictions, wherever they are: in an entry, a run or a file."""

from pathlib import Path

from harness import runs
from harness.errors import HarnessError
from harness.examples import Answer
from harness.files import StrPath
from harness.predictions import read_predictions
from harness.submissions import METADATA, read_metadata, seed_folder
from harness.task import TaskData


def read_system(given: StrPath, data: TaskData, split: str, submissions: Path) -> list[dict[str, Answer]]:
    """For each seed, the answers by id. `given` is an entry's name or folder, a run's folder, or a file."""
    task, path = data.task, Path(given)
    task.check_split(split)
    if not path.exists():
        path = submissions / task.name / path
    if path.is_file():
        return [read_predictions(path, data, split)[1]]
    if (path / METADATA).exists():
        about = read_metadata(path)
    elif (path / runs.RECORD).exists():
        about = runs.read_record(path)
    else:
        raise HarnessError(f"{given} is no file, run or entry of {task.name}. `harness leaderboard` lists the entries.")
    if about["task"] != task.name:
        raise HarnessError(f"{given} is for {about['task']}, not {task.name}. Check --task.")
    if split not in about["splits"]:
        raise HarnessError(f"{given} has no predictions for {split}. Use --split {' or '.join(about['splits'])}.")
    if "seeds" not in about:
        runs.require_full(path, about)
        return [runs.read_answers(path, about, data, split)]
    if (about["task_version"], about["splits"][split]) != (task.version, data[split].gold_digest):
        raise HarnessError(f"{given} was made for another version of {task.name} or its data. Run it again.")
    return [
        read_predictions(path / seed_folder(seed) / task.file_name(split), data, split)[1] for seed in about["seeds"]
    ]
